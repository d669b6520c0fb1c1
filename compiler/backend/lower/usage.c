/* Sums up what the lowered code uses. */
#include "backend/lower/passes.h"

/* Vulkan's implementations offer no more. */
enum { PUSH_CONSTANT_LIMIT = 256 };

static void note_access(LowerUsage *usage, const IrValue *instruction)
{
    LowerAccess access = lower_access(instruction);
    usage->spaces |= 1U << access.space;
    if (access.space == LOWER_SPACE_PUSH) {
        uint32_t end =
            access.offset->op == IR_CONSTANT
                ? (uint32_t)access.offset->bits + access.constant_offset + access.count * access.size
                : MIN(access.limit, PUSH_CONSTANT_LIMIT);
        usage->push_size = MAX(usage->push_size, end);
    }
    if (access.id != LOWER_LOAD &&
        (access.space == LOWER_SPACE_STORAGE || access.space == LOWER_SPACE_GLOBAL))
        usage->writes_memory = true;
}

static void note_intrinsic(Lowering *lowering, const IrValue *instruction)
{
    LowerUsage *usage = &lowering->usage;
    uint32_t first = lower_literal(instruction, 0), second = lower_literal(instruction, 1);
    usage->intrinsics |= UINT64_C(1) << lower_id(instruction);
    switch (lower_id(instruction)) {
    case LOWER_SYSTEM_VALUE: usage->system_values[first] |= 1U << second; break;
    case LOWER_INTERPOLATE:
        usage->system_values[lower_literal(instruction, 2)] = 3;
        usage->inputs[first] |= 1U << second;
        break;
    case LOWER_FLAT_INPUT: usage->flat_inputs[first] |= 1U << second; /* fall through */
    case LOWER_ATTRIBUTE:
    case LOWER_INTERPOLATE_AT: usage->inputs[first] |= 1U << second; break;
    case LOWER_VERTEX_INPUT: usage->vertex_inputs[first] |= 1U << second; break;
    case LOWER_OUTPUT: usage->outputs[first][second] = ir_operand(instruction, 0); break;
    case LOWER_DESCRIPTOR:
        lowering->bindings.items[lower_descriptor(instruction).binding].is_used = true;
        break;
    case LOWER_LOAD:
    case LOWER_STORE:
    case LOWER_ATOMIC: note_access(usage, instruction); break;
    case LOWER_IMAGE_STORE:
    case LOWER_IMAGE_ATOMIC: usage->writes_memory = true; break;
    case LOWER_SAMPLE: usage->needs_helpers |= (ir_effects(instruction) & IR_EFFECT_CONVERGENT) != 0; break;
    case LOWER_QUERY_LOD:
    case LOWER_DERIVATIVE:
    case LOWER_QUAD_BROADCAST:
    case LOWER_QUAD_SWAP: usage->needs_helpers = true; break;
    default: break;
    }
}

void lower_find_usage(Lowering *lowering)
{
    lowering->usage = (LowerUsage){0};
    for (uint32_t i = 0; i < lowering->bindings.count; i++)
        lowering->bindings.items[i].is_used = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) < LOWER_INTRINSIC_COUNT)
                note_intrinsic(lowering, instruction);
        }
    }
}
