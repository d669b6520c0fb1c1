/* Gives a load what an earlier access to its place has loaded or stored, and drops stores that change nothing
 * or that are overwritten unread. */
#include "backend/lower/passes.h"
#include "backend/lower/places.h"

/* The last access to a place. */
typedef struct {
    LowerPlace place;
    IrValue *access;
    uint32_t time;
} Known;

typedef struct {
    LowerStores stores;
    uint32_t read_time;
} Region;

typedef struct {
    LowerRegions regions;
    Arena *arena;
    Region *by_region;
    HashSet known;
    uint32_t time, fence_time; /* nothing from before a fence is known */
    bool progress;
} Forwarder;

static bool is_at(const void *item, const void *key)
{
    const LowerPlace *a = &((const Known *)item)->place, *b = key;
    return a->offset == b->offset && lower_is_same_base(&a->base, &b->base);
}

static Known *find_known(Forwarder *forwarder, const LowerPlace *place)
{
    uint32_t hash = hash_combine(hash_combine(place->base.variable, place->offset), place->base.resource[0]);
    HashSlot *slot = hash_set_slot(forwarder->arena, &forwarder->known, hash, is_at, place);
    if (!slot->item)
        slot->item = arena_copy(forwarder->arena, &(Known){.place = *place}, 1, sizeof(Known));
    return slot->item;
}

static bool still_holds(const Forwarder *forwarder, const Known *known, const IrBlock *block)
{
    const LowerStores *stores = &forwarder->by_region[known->place.region].stores;
    return known->time > MAX(forwarder->fence_time, lower_last_clobber(stores, &known->place.base)) &&
           ir_dominates(known->access->block, block);
}

static IrValue *content_of(const Known *known)
{
    return lower_id(known->access) == LOWER_STORE ? lower_access(known->access).data[0] : known->access;
}

static void forward_to(IrValue *load, const Known *known)
{
    IrBuilder builder = ir_builder_before(load);
    IrValue *value = content_of(known);
    if (value != known->access && known->place.base.size < 4)
        value = emit_int(&builder, IR_IAND, value, (1U << 8 * known->place.base.size) - 1);
    ir_replace(load, value);
}

static void visit_access(Forwarder *forwarder, IrValue *instruction)
{
    LowerAccess access = lower_access(instruction);
    LowerPlace place = lower_place_of(&forwarder->regions, &access);
    Region *region = &forwarder->by_region[place.region];
    uint32_t now = ++forwarder->time;
    if (access.id == LOWER_ATOMIC || access.flags || access.count != 1) {
        region->read_time = now;
        lower_note_store(&region->stores, NULL, now);
        return;
    }

    Known *known = find_known(forwarder, &place);
    bool holds = still_holds(forwarder, known, instruction->block);
    if (holds && (access.id == LOWER_LOAD || content_of(known) == access.data[0])) {
        if (access.id == LOWER_LOAD)
            forward_to(instruction, known);
        else
            ir_remove(instruction);
        forwarder->progress = true;
        return;
    }
    if (holds && region->read_time < known->time && known->access->block == instruction->block) {
        ir_remove(known->access);
        forwarder->progress = true;
    }
    if (access.id == LOWER_LOAD)
        region->read_time = now;
    else
        lower_note_store(&region->stores, &place.base, now);
    *known = (Known){place, instruction, now};
}

static bool writes(const IrValue *instruction)
{
    return instruction->op == IR_INTRINSIC && ir_effects(instruction) & IR_EFFECT_WRITES;
}

/* For each block, the index of the first from there on that writes. */
static const uint32_t *find_next_writers(const IrFunction *function)
{
    uint32_t *next = arena_array(function->shader->scratch, uint32_t, function->blocks.count);
    uint32_t writer = UINT32_MAX;
    ir_foreach_block_reverse (block, function) {
        for (const IrValue *value = block->first; value && writer != block->index; value = value->next)
            writer = writes(value) ? block->index : writer;
        next[block->index] = writer;
    }
    return next;
}

bool lower_forward_memory(Lowering *lowering)
{
    Forwarder forwarder = {lower_find_regions(lowering), .arena = lowering->shader->scratch};
    forwarder.by_region = arena_array(forwarder.arena, Region, forwarder.regions.region_count);
    const uint32_t *next_writers = NULL;
    ir_foreach_block (block, lowering->function) {
        if (block->continue_target && forwarder.known.count) {
            next_writers = next_writers ? next_writers : find_next_writers(lowering->function);
            if (!block->merge || next_writers[block->index] < block->merge->index)
                forwarder.fence_time = ++forwarder.time;
        }
        ir_foreach_instruction_safe (instruction, block) {
            unsigned effects = instruction->op == IR_INTRINSIC ? ir_effects(instruction) : 0;
            if (effects & IR_EFFECT_READS && lower_is_access(lower_id(instruction)))
                visit_access(&forwarder, instruction);
            else if (effects & IR_EFFECT_WRITES)
                forwarder.fence_time = ++forwarder.time;
        }
    }
    return forwarder.progress;
}
