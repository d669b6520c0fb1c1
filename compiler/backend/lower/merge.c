/* Joins a block's loads, and its stores, of neighbouring words into accesses of up to four. */
#include "backend/lower/passes.h"
#include "backend/lower/places.h"
#include "ir/facts.h"

#include <stdlib.h>
#include <string.h>

/* Accesses may be joined if all of this is equal. */
typedef struct {
    uint32_t id, flags;
    LowerBase base;
    uint32_t epoch; /* the time of the last access that they must not pass */
} Group;

typedef struct {
    Group group;
    int64_t offset; /* from the base */
    uint32_t position;
    IrValue *instruction;
    bool is_repeated; /* the group has another entry at this offset */
} Entry;

typedef struct {
    LowerStores stores;
    int64_t lowest, highest; /* offsets of the stores from that base since the last other one */
    LowerStores accesses;    /* loads too */
} Region;

typedef struct {
    const Lowering *lowering;
    LowerRegions regions;
    Region *by_region;
    IrFactsCache facts;
    ARRAY(Entry) entries;
    uint32_t time, read_time, write_time; /* the last two of what is no access */
} Merger;

static void separate(Region *region, bool writes, uint32_t time)
{
    lower_note_store(&region->accesses, NULL, time);
    if (writes)
        lower_note_store(&region->stores, NULL, time);
}

/* A load moves up past stores, and a store down past both kinds, if they are at other offsets from its base.
 */
static uint32_t note_place(Merger *merger, const LowerPlace *place, bool is_load)
{
    Region *region = &merger->by_region[place->region];
    bool continues = lower_is_same_base(&region->stores.base, &place->base);
    if (is_load && continues && place->offset >= region->lowest && place->offset <= region->highest)
        separate(region, true, merger->time);
    lower_note_store(&region->accesses, &place->base, merger->time);
    if (is_load)
        return MAX(merger->write_time, lower_last_clobber(&region->stores, &place->base));
    region->lowest = continues ? MIN(region->lowest, place->offset) : place->offset;
    region->highest = continues ? MAX(region->highest, place->offset) : place->offset;
    lower_note_store(&region->stores, &place->base, merger->time);
    return MAX(merger->read_time, region->accesses.other_time);
}

static void note_access(Merger *merger, IrValue *instruction)
{
    LowerAccess access = lower_access(instruction);
    LowerPlace place = lower_place_of(&merger->regions, &access);
    if (access.id == LOWER_ATOMIC || access.count != 1 ||
        access.flags & (LOWER_ACCESS_VOLATILE | LOWER_ACCESS_SINGLE) ||
        (access.size < 4 && !merger->lowering->options.habits.merges_small_accesses)) {
        separate(&merger->by_region[place.region], ir_effects(instruction) & IR_EFFECT_WRITES, merger->time);
        return;
    }
    uint32_t epoch =
        place.region == LOWER_UNCHANGING_REGION ? 0 : note_place(merger, &place, access.id == LOWER_LOAD);
    array_push(merger->lowering->shader->scratch, &merger->entries,
               (Entry){{access.id, access.flags, place.base, epoch},
                       place.offset,
                       merger->time,
                       .instruction = instruction});
}

static void find_entries(Merger *merger, IrBlock *block)
{
    merger->entries.count = 0;
    ir_foreach_instruction (instruction, block) {
        if (instruction->op != IR_INTRINSIC)
            continue;
        merger->time++;
        if (lower_is_access(lower_id(instruction)))
            note_access(merger, instruction);
        else if (ir_effects(instruction) & IR_EFFECT_WRITES)
            merger->read_time = merger->write_time = merger->time;
        else if (ir_effects(instruction) & IR_EFFECT_READS)
            merger->read_time = merger->time;
    }
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    int order = memcmp(&a->group, &b->group, sizeof a->group);
    if (order)
        return order;
    return a->offset != b->offset ? ORDER(a->offset, b->offset) : ORDER(a->position, b->position);
}

/* How many bytes from the first entry on one access may cover. */
static uint32_t reach(Merger *merger, const Entry *first)
{
    if (first->group.base.space != LOWER_SPACE_UNIFORM || !merger->lowering->options.uniform_rows)
        return 16;
    int32_t addend;
    LowerAccess access = lower_access(first->instruction);
    if (ir_value_facts(&merger->facts, lower_variable_offset(merger->lowering, &access, &addend)).zeros %
            16 ==
        15)
        return 16 - (first->offset & 15);
    return access.alignment;
}

/* Bytes and halves are joined only into whole, aligned words. */
static uint32_t measure_small_run(const Entry *entries, uint32_t count)
{
    LowerAccess first = lower_access(entries->instruction);
    uint32_t size = first.size, length = 1;
    if (first.alignment < 4 || first.constant_offset % 4 || entries->is_repeated)
        return 1;
    while (length < MIN(count, 16 / size) &&
           !memcmp(&entries->group, &entries[length].group, sizeof entries->group) &&
           entries[length].offset == entries->offset + (int64_t)length * size && !entries[length].is_repeated)
        length++;
    return MAX(length * size / 4 * 4 / size, 1);
}

/* Entries at one offset always share a run. Only a load of what never changes may have a hole. */
static uint32_t measure_run(Merger *merger, const Entry *entries, uint32_t count)
{
    if (entries->group.base.size < 4)
        return measure_small_run(entries, count);
    uint32_t bytes = reach(merger, entries), length = 1;
    bool may_skip = entries->group.flags & LOWER_ACCESS_READ_ONLY;
    for (; length < count && !memcmp(&entries->group, &entries[length].group, sizeof entries->group);
         length++) {
        int64_t step = entries[length].offset - entries[length - 1].offset;
        if (step % 4 || step > (may_skip ? 8 : 4) || entries[length].offset - entries->offset >= bytes)
            break;
    }
    return length;
}

/* A load takes the place of the earliest, and a store that of the latest. */
static void merge_run(const Merger *merger, const Entry *run, uint32_t length)
{
    bool is_load = run->group.id == LOWER_LOAD;
    const Entry *anchor = run;
    for (uint32_t i = 1; i < length; i++) {
        if ((run[i].position < anchor->position) == is_load)
            anchor = &run[i];
    }
    IrBuilder builder = ir_builder_before(anchor->instruction);
    LowerAccess access = lower_access(run->instruction), last = lower_access(run[length - 1].instruction);
    if (is_load && access.offset != lower_access(anchor->instruction).offset) {
        int32_t addend;
        IrValue *base = lower_variable_offset(merger->lowering, &access, &addend);
        access.offset = emit_int(&builder, IR_IADD, base, addend);
    }
    access.count = (run[length - 1].offset - run->offset) / 4 + 1;
    access.limit = MAX(access.limit, last.limit);
    uint32_t size = access.size, mask = ir_mask(8 * size);
    access.size = 4;
    for (uint32_t i = 0; i < length && !is_load; i++) {
        uint32_t offset = run[i].offset - run->offset;
        IrValue *data = lower_access(run[i].instruction).data[0], **word = &access.data[offset / 4];
        if (size < 4)
            data = emit_int(&builder, IR_ISHL, emit_int(&builder, IR_IAND, data, mask), offset % 4 * 8);
        *word = offset % 4 ? emit(&builder, IR_IOR, *word, data) : data;
    }

    IrValue *merged = lower_build_access(&builder, &access);
    for (uint32_t i = 0; i < length && is_load; i++) {
        uint32_t offset = run[i].offset - run->offset;
        IrValue *data = ir_extract(&builder, merged, offset / 4);
        if (size < 4)
            data = emit_int(&builder, IR_IAND, emit_int(&builder, IR_USHR, data, offset % 4 * 8), mask);
        ir_replace_uses(run[i].instruction, data);
    }
    for (uint32_t i = 0; i < length; i++)
        ir_remove(run[i].instruction);
}

bool lower_merge_accesses(Lowering *lowering)
{
    Merger merger = {lowering, lower_find_regions(lowering), .facts = {.arena = lowering->shader->scratch}};
    merger.by_region = arena_array(lowering->shader->scratch, Region, merger.regions.region_count);
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        find_entries(&merger, block);
        if (merger.entries.count < 2)
            continue;
        array_sort(&merger.entries, compare_entries);
        for (Entry *entry = merger.entries.items + 1; entry < merger.entries.items + merger.entries.count;
             entry++) {
            if (entry[-1].offset == entry->offset &&
                !memcmp(&entry[-1].group, &entry->group, sizeof entry->group))
                entry[-1].is_repeated = entry->is_repeated = true;
        }
        for (uint32_t i = 0, length; i < merger.entries.count; i += length) {
            length = measure_run(&merger, &merger.entries.items[i], merger.entries.count - i);
            if (length > 1)
                merge_run(&merger, &merger.entries.items[i], length);
            progress |= length > 1 && merger.entries.items[i].group.base.size < 4;
        }
    }
    return progress;
}
