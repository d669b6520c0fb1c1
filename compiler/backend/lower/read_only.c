/* Marks loads from bindings that the shader never writes. SPIR-V lets a compiler assume that two variables do
 * not overlap unless they are decorated Aliased. A buffer address may lead anywhere. */
#include "backend/lower/passes.h"

static LowerBinding *binding_of(const Lowering *lowering, const IrValue *descriptor)
{
    return &lowering->bindings.items[lower_descriptor(descriptor).binding];
}

static bool is_unchanging(const Lowering *lowering, const IrValue *descriptor, uint32_t flags)
{
    return descriptor && !flags && !binding_of(lowering, descriptor)->may_change;
}

static void mark_load(const Lowering *lowering, IrValue *load, bool writes_memory)
{
    IrBuilder builder = ir_builder_before(load);
    if (lower_id(load) == LOWER_LOAD) {
        LowerAccess access = lower_access(load);
        if (access.space == LOWER_SPACE_GLOBAL ? writes_memory || access.flags
                                               : !is_unchanging(lowering, access.descriptor, access.flags))
            return;
        access.flags = LOWER_ACCESS_READ_ONLY;
        ir_replace(load, lower_build_access(&builder, &access));
    } else {
        LowerImage image = lower_image(load);
        uint32_t residency = image.flags & LOWER_ACCESS_RESIDENCY;
        if (!is_unchanging(lowering, image.image, image.flags & ~residency))
            return;
        image.flags = LOWER_ACCESS_READ_ONLY | residency;
        ir_replace(load, lower_build_image(&builder, &image, load->type));
    }
}

bool lower_find_read_only(Lowering *lowering)
{
    IrValues loads = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            unsigned id = lower_id(instruction);
            const IrValue *written = NULL;
            if (id == LOWER_STORE || id == LOWER_ATOMIC)
                written = lower_access(instruction).descriptor;
            else if (id == LOWER_IMAGE_STORE || id == LOWER_IMAGE_ATOMIC)
                written = lower_image(instruction).image;
            else if ((id == LOWER_LOAD || id == LOWER_IMAGE_LOAD) &&
                     ir_effects(instruction) & IR_EFFECT_READS)
                array_push(lowering->shader->scratch, &loads, instruction);
            if (written)
                binding_of(lowering, written)->may_change = true;
        }
    }
    if (loads.count)
        lower_find_usage(lowering);
    for (uint32_t i = 0; i < loads.count; i++)
        mark_load(lowering, loads.items[i], lowering->usage.writes_memory);
    return loads.count;
}
