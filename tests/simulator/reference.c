/* Values and control flow. Of the blocks that invocations wait at, the first in the function's order runs
 * next, so that they meet again as early as the structure allows. */
#include "simulator/reference.h"

#include "ir/cfg.h"
#include "ir/evaluate.h"

#include <string.h>

enum { LANE_STEP_LIMIT = 3000000, SCALAR_LIMIT = 1 << 22 };

void reference_refuse(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    bool is_opaque = instruction->op == IR_SPIRV || instruction->op == IR_EXIT;
    simulator_skip(reference->simulation, "the reference lacks %s",
                   is_opaque ? instruction->spirv->name : ir_op_name(instruction->op));
}

void reference_doubt(Reference *reference, uint32_t lane)
{
    reference->is_doubtful[lane] = true;
    reference->world->has_doubtful_branch = reference->world->is_beyond_lavapipe = true;
}

static Scalar *flatten_constant(const IrValue *value, Scalar *next)
{
    if (value->op == IR_CONSTANT && value->operand_count) {
        for (uint32_t i = 0; i < value->operand_count; i++)
            next = flatten_constant(ir_operand(value, i), next);
        return next;
    }
    for (uint32_t i = 0; i < value->type->scalar_count; i++)
        *next++ =
            value->op == IR_CONSTANT || value->op == IR_NULL ? (Scalar){.bits = value->bits} : UNKNOWN_SCALAR;
    return next;
}

Scalar *reference_scalars(Reference *reference, const IrValue *value, uint32_t lane)
{
    Storage *storage = &reference->values[value->index];
    uint64_t count = value->type->scalar_count;
    bool is_constant = value->op <= IR_UNDEFINED;
    if (!storage->scalars) {
        uint64_t total = is_constant ? count : count * reference->simulation->invocation_count;
        if (total > SCALAR_LIMIT || (value->op == IR_SPIRV && !value->block))
            simulator_skip(reference->simulation, "a value is too large or not worked out");
        storage->scalars = arena_array(reference->arena, Scalar, total);
        if (is_constant)
            flatten_constant(value, storage->scalars);
    }
    return is_constant ? storage->scalars : storage->scalars + lane * count;
}

Scalar *reference_operand(Reference *reference, uint32_t index)
{
    return reference_scalars(reference, ir_operand(reference->instruction, index), reference->lane);
}

Scalar *reference_result(Reference *reference)
{
    return reference_scalars(reference, reference->instruction, reference->lane);
}

bool reference_integer(Reference *reference, uint32_t index, uint32_t member, InputUse use, int64_t *value)
{
    Scalar scalar = world_resolve(reference->world, reference_operand(reference, index)[member], use);
    unsigned size = ir_operand(reference->instruction, index)->type->bit_size;
    *value = size > 1 ? ir_sign_extend(scalar.bits, size) : (int64_t)scalar.bits;
    return scalar.error == 0;
}

static uint32_t first_scalar(const IrType *type, uint32_t member)
{
    if (type->kind != IR_TYPE_STRUCT)
        return member * type->element->scalar_count;
    uint32_t first = 0;
    for (uint32_t i = 0; i < member; i++)
        first += type->members[i]->scalar_count;
    return first;
}

static bool is_logical_pointer(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER && type->storage != SpvStorageClassPhysicalStorageBuffer;
}

/* The Scalar of a variable is made when it is first copied. */
static void copy_value(Reference *reference, Scalar *to, const IrValue *value, uint32_t lane)
{
    if (value->op == IR_VARIABLE && is_logical_pointer(value->type)) {
        Place place = reference_place(reference, value);
        *to = (Scalar){.bits = (uintptr_t)arena_copy(reference->arena, &place, 1, sizeof place)};
    } else {
        memcpy(to, reference_scalars(reference, value, lane), value->type->scalar_count * sizeof *to);
    }
}

static void execute_arithmetic(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    Scalar *result = reference_result(reference);
    for (unsigned lane = 0; lane < instruction->type->lanes; lane++) {
        Number operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            operands[i] = number_operand(reference, i, lane);
        /* A test for NaN is not in doubt because of rounding. */
        bool is_self_test = (instruction->op == IR_FNEU || instruction->op == IR_FEQ) &&
                            ir_operand(instruction, 0) == ir_operand(instruction, 1);
        if (is_self_test && !scalar_is_unknown(number_as_float(reference, operands[0]).scalar))
            result[lane] = (Scalar){.bits = instruction->op == IR_FEQ};
        else
            result[lane] =
                number_compute(reference, instruction->op, instruction->type->bit_size, operands).scalar;
    }
}

static void discard(Reference *reference, bool goes_on)
{
    reference->world->expected_discards |= UINT64_C(1) << reference->lane % 64;
    reference->is_helper[reference->lane] = true;
    reference->is_gone[reference->lane] = !goes_on;
}

static void execute_opaque(Reference *reference)
{
    const IrSpirvForm *form = reference->instruction->spirv;
    if (form->opcode == SpvOpDemoteToHelperInvocation)
        discard(reference, true);
    else if (form->opcode == SpvOpIsHelperInvocationEXT)
        *reference_result(reference) = (Scalar){.bits = reference->is_helper[reference->lane]};
    else if (form->set && !strncmp(form->set, "NonSemantic.", strlen("NonSemantic.")))
        return;
    else if (form->is_glsl ? !reference_glsl(reference)
                           : !reference_algebra(reference) && !reference_image(reference) &&
                                 !reference_trinary(reference) && !reference_emission(reference) &&
                                 !reference_memory(reference))
        reference_refuse(reference);
}

static void execute_lane(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    const IrValue *first = instruction->operand_count ? ir_operand(instruction, 0) : NULL;
    Scalar *result = reference_result(reference);
    Place place;
    switch (instruction->op) {
    case IR_CONSTRUCT:
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            copy_value(reference, result, ir_operand(instruction, i), reference->lane);
            result += ir_operand(instruction, i)->type->scalar_count;
        }
        break;
    case IR_EXTRACT:
        memcpy(result, reference_operand(reference, 0) + first_scalar(first->type, instruction->member),
               instruction->type->scalar_count * sizeof *result);
        break;
    case IR_INSERT:
        copy_value(reference, result, first, reference->lane);
        copy_value(reference, result + first_scalar(first->type, instruction->member),
                   ir_operand(instruction, 1), reference->lane);
        break;
    case IR_COPY: copy_value(reference, result, first, reference->lane); break;
    case IR_VARIABLE:
        place = reference_place(reference, instruction);
        for (uint32_t i = 0, count = place.type->scalar_count; i < count; i++)
            place.variable->scalars[reference->lane * count + i] =
                first ? reference_operand(reference, 0)[i] : UNKNOWN_SCALAR;
        break;
    case IR_ACCESS:
        place = reference_place(reference, first);
        for (uint32_t i = 1; i < instruction->operand_count; i++)
            reference_step(reference, &place, i);
        reference_define_place(reference, &place);
        break;
    case IR_LOAD:
        if (first->type->storage == SpvStorageClassUniformConstant &&
            reference_place(reference, first).is_in_heap && instruction->type->kind != IR_TYPE_OPAQUE) {
            place = reference_heap_data(reference, first, instruction->type);
            reference_load(reference, &place, result);
        } else if (first->type->storage == SpvStorageClassUniformConstant) {
            place = reference_handle(reference, first, instruction->type);
            reference_define_place(reference, &place);
        } else {
            place = reference_typed_place(reference, first, instruction->type);
            reference_load(reference, &place, result);
        }
        break;
    case IR_STORE:
        place = reference_typed_place(reference, first, ir_operand(instruction, 1)->type);
        reference_store(reference, &place, reference_operand(reference, 1));
        break;
    case IR_SPIRV: execute_opaque(reference); break;
    default: execute_arithmetic(reference); break;
    }
}

static void run_function(Reference *reference, IrFunction *function, Lanes lanes, const IrValue *call);

static void execute(Reference *reference, const IrValue *instruction, Lanes lanes)
{
    reference->instruction = instruction;
    reference->lanes = lanes;
    reference->lane_steps += lanes.count;
    if (++reference->steps > SIMULATOR_STEP_LIMIT / 50 || reference->lane_steps > LANE_STEP_LIMIT)
        simulator_skip(reference->simulation, "the run is too long");
    if (instruction->op == IR_SPIRV && reference_across_lanes(reference))
        return;
    for (uint32_t i = 0; i < lanes.count; i++) {
        reference->lane = lanes.items[i];
        for (uint32_t j = 0; instruction->op == IR_CALL && j < instruction->operand_count; j++)
            copy_value(
                reference,
                reference_scalars(reference, instruction->function->parameters.items[j], reference->lane),
                ir_operand(instruction, j), reference->lane);
        if (instruction->op != IR_CALL && !ir_op_is_terminator(instruction->op))
            execute_lane(reference);
    }
    if (instruction->op == IR_CALL)
        run_function(reference, instruction->function, lanes, instruction);
}

/* Phis take their values all at once. */
static void enter(Reference *reference, const IrBlock *from, const IrBlock *to)
{
    Scalar buffer[1024];
    uint32_t edge = ir_predecessor_index(to, from);
    for (unsigned pass = 0; pass < 2; pass++) {
        Scalar *next = buffer;
        ir_foreach_phi (phi, to) {
            uint32_t count = phi->type->scalar_count;
            if (count > buffer + ARRAY_SIZE(buffer) - next)
                simulator_skip(reference->simulation, "the phis of a block are too large");
            if (pass == 0)
                copy_value(reference, next, ir_operand(phi, edge), reference->lane);
            else
                memcpy(reference_scalars(reference, phi, reference->lane), next, count * sizeof *next);
            next += count;
        }
    }
}

/* NULL if the lane leaves the function. */
static IrBlock *choose_successor(Reference *reference, const IrBlock *block, const IrValue *call)
{
    const IrValue *terminator = block->last;
    int64_t selector = 0;
    if (terminator->op == IR_BRANCH || terminator->op == IR_SWITCH) {
        if (!reference_integer(reference, 0, 0, USE_INDEX, &selector)) {
            if (block->loop || block->construct == IR_LOOP)
                reference->world->has_doubtful_loop = true;
            reference_doubt(reference, reference->lane);
        }
    }
    switch (terminator->op) {
    case IR_JUMP: return block->successors.items[0];
    case IR_BRANCH: return block->successors.items[selector ? 0 : 1];
    case IR_SWITCH:
        for (uint32_t i = 1; i < block->successors.count; i++) {
            if (!((terminator->cases[i - 1] ^ selector) & ir_mask(ir_operand(terminator, 0)->type->bit_size)))
                return block->successors.items[i];
        }
        return block->successors.items[0];
    case IR_RETURN:
        if (terminator->operand_count)
            copy_value(reference, reference_scalars(reference, call, reference->lane),
                       ir_operand(terminator, 0), reference->lane);
        return NULL;
    case IR_EXIT:
        if (reference_emission(reference))
            return NULL;
        if (terminator->spirv->opcode != SpvOpKill && terminator->spirv->opcode != SpvOpTerminateInvocation)
            reference_refuse(reference);
        discard(reference, false);
        return NULL;
    default: simulator_skip(reference->simulation, "the run reaches OpUnreachable");
    }
}

static void drop_gone(const Reference *reference, Lanes *lanes)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lanes->count; i++) {
        if (!reference->is_gone[lanes->items[i]])
            lanes->items[kept++] = lanes->items[i];
    }
    lanes->count = kept;
}

/* Like a profile's counters, it leaves helpers out. */
static void tell_observer(const Reference *reference, const IrBlock *block, Lanes lanes)
{
    const Simulation *simulation = reference->simulation;
    const IrSource *source = &reference->shader->source;
    const IrOrigin *origin = &source->origins.items[block->origin];
    SimulatorObserver *observer = simulation->observer;
    Lanes live = {.items = arena_array(reference->arena, uint32_t, lanes.count)};
    for (uint32_t i = 0; i < lanes.count; i++) {
        if (!reference->is_helper[lanes.items[i]])
            live.items[live.count++] = lanes.items[i];
    }
    if (origin->label)
        observer->enter(observer, simulation->stage, origin->label, live.items, live.count);
    if (!block->index)
        observer->enter(observer, simulation->stage, source->functions.items[origin->function].id, live.items,
                        live.count);
}

static void run_function(Reference *reference, IrFunction *function, Lanes lanes, const IrValue *call)
{
    ir_order_blocks(function);
    IrBlock **next = arena_array(reference->arena, IrBlock *, reference->simulation->invocation_count);
    Lanes active = {.items = arena_array(reference->arena, uint32_t, lanes.count)};
    for (uint32_t i = 0; i < lanes.count; i++)
        next[lanes.items[i]] = function->blocks.items[0];
    for (;;) {
        IrBlock *block = NULL;
        for (uint32_t i = 0; i < lanes.count; i++) {
            IrBlock *waiting = reference->is_gone[lanes.items[i]] ? NULL : next[lanes.items[i]];
            if (waiting && (!block || waiting->index < block->index)) {
                block = waiting;
                active.count = 0;
            }
            if (waiting && waiting == block)
                active.items[active.count++] = lanes.items[i];
        }
        if (!block)
            return;
        if (reference->simulation->observer)
            tell_observer(reference, block, active);
        for (const IrValue *instruction = ir_first_non_phi(block); instruction;
             instruction = instruction->next) {
            execute(reference, instruction, active);
            if (instruction->op == IR_CALL)
                drop_gone(reference, &active);
        }
        for (uint32_t i = 0; i < active.count; i++) {
            reference->lane = active.items[i];
            next[reference->lane] = choose_successor(reference, block, call);
            if (next[reference->lane])
                enter(reference, block, next[reference->lane]);
        }
    }
}

bool reference_run(ReferenceStage *stage, HashSet *races)
{
    Simulation *simulation = &stage->simulation;
    IrShader *shader = stage->shader;
    Arena *arena = simulation->arena;
    uint32_t count = simulation->invocation_count;
    Reference reference = {
        .simulation = simulation,
        .stage = stage,
        .world = simulation->world,
        .shader = shader,
        .arena = arena,
        .values = arena_array(arena, Storage, shader->value_count),
        .is_gone = arena_array(arena, bool, count),
        .is_helper = arena_array(arena, bool, count),
        .is_doubtful = arena_array(arena, bool, count),
        .races = races,
        .workgroup_fences = arena_allocate(arena, count, sizeof *reference.workgroup_fences),
        .fences = arena_allocate(arena, count, sizeof *reference.fences),
    };
    Lanes lanes = {arena_array(arena, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++) {
        lanes.items[i] = i;
        reference.is_helper[i] = simulation->helpers >> i % 64 & 1;
    }
    run_function(&reference, shader->entry_points.items[0].function, lanes, NULL);
    reference_put_out(&reference);
    return !reference.found_race;
}
