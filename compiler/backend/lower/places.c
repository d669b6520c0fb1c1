#include "backend/lower/places.h"

#include <string.h>

/* SPIR-V lets a compiler assume that two bindings do not overlap unless they are decorated Aliased. */
enum { SHARED_REGION = LOWER_UNCHANGING_REGION + 1, SCRATCH_REGION, ALIASED_REGION, FIRST_BINDING_REGION };

LowerRegions lower_find_regions(const Lowering *lowering)
{
    return (LowerRegions){lowering, lowering->shader->addressing_model != SpvAddressingModelLogical,
                          FIRST_BINDING_REGION + lowering->bindings.count};
}

static uint32_t region_of(const LowerRegions *regions, const LowerAccess *access)
{
    if (access->id == LOWER_LOAD && access->flags & LOWER_ACCESS_READ_ONLY)
        return LOWER_UNCHANGING_REGION;
    if (access->space == LOWER_SPACE_SHARED || access->space == LOWER_SPACE_SCRATCH)
        return access->space == LOWER_SPACE_SHARED ? SHARED_REGION : SCRATCH_REGION;
    if (regions->has_addresses || !access->descriptor)
        return ALIASED_REGION;
    uint32_t binding = lower_descriptor(access->descriptor).binding;
    return regions->lowering->bindings.items[binding].is_aliased ? ALIASED_REGION
                                                                 : FIRST_BINDING_REGION + binding;
}

/* With robust access, a sum that wraps decides which words are in bounds, so it is left alone. */
IrValue *lower_variable_offset(const Lowering *lowering, const LowerAccess *access, int32_t *addend)
{
    bool is_robust =
        lowering->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS && access->descriptor;
    for (unsigned side = 0; side < 2 && access->offset->op == IR_IADD && !is_robust; side++) {
        if (ir_operand(access->offset, side)->op == IR_CONSTANT) {
            *addend = (int32_t)ir_operand(access->offset, side)->bits;
            return ir_operand(access->offset, 1 - side);
        }
    }
    *addend = 0;
    return access->offset;
}

LowerPlace lower_place_of(const LowerRegions *regions, const LowerAccess *access)
{
    int32_t addend;
    const IrValue *variable = lower_variable_offset(regions->lowering, access, &addend);
    LowerPlace place = {.region = region_of(regions, access),
                        .base = {access->space, access->size, .variable = variable->index},
                        .offset = (int64_t)access->constant_offset + addend};
    for (unsigned i = 0; i < 2; i++) {
        const IrValue *resource = access->descriptor ? access->descriptor : access->address[i];
        place.base.resource[i] = resource ? resource->index : 0;
    }
    return place;
}

bool lower_is_same_base(const LowerBase *a, const LowerBase *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

void lower_note_store(LowerStores *stores, const LowerBase *base, uint32_t time)
{
    if (!base)
        *stores = (LowerStores){.last_time = time, .other_time = time};
    else
        *stores = (LowerStores){*base, time, lower_last_clobber(stores, base)};
}

uint32_t lower_last_clobber(const LowerStores *stores, const LowerBase *base)
{
    return lower_is_same_base(&stores->base, base) ? stores->other_time : stores->last_time;
}
