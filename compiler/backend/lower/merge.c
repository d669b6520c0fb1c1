/* Joins a block's loads, and its stores, of neighbouring words into accesses of up to four. */
#include "backend/lower/passes.h"
#include "ir/facts.h"

#include <stdlib.h>
#include <string.h>

/* Memory of different classes never overlaps. */
typedef enum { BUFFERS, SHARED, SCRATCH, UNCHANGING, CLASS_COUNT } MemoryClass;

/* Accesses may be joined if all of this is equal. Values are given by their indices. */
typedef struct {
    uint32_t id, space, flags, base, resource[2];
    uint32_t epoch; /* changes at all that they must not pass */
} Group;

typedef struct {
    Group group;
    int64_t offset; /* from the base */
    uint32_t position;
    IrValue *instruction;
} Entry;

typedef struct {
    const Lowering *lowering;
    IrFactsCache facts;
    ARRAY(Entry) entries;
    uint32_t load_epochs[CLASS_COUNT], store_epochs[CLASS_COUNT];
    Group last_stores[CLASS_COUNT];
} Merger;

static MemoryClass class_of(const LowerAccess *access)
{
    if (access->id == LOWER_LOAD && access->flags & LOWER_ACCESS_READ_ONLY)
        return UNCHANGING;
    return access->space == LOWER_SPACE_SHARED    ? SHARED
           : access->space == LOWER_SPACE_SCRATCH ? SCRATCH
                                                  : BUFFERS;
}

/* The offset without a constant that is added to it. With robust access, a sum that wraps decides which words
 * are in bounds, so it is left alone. */
static IrValue *find_base(const Merger *merger, const LowerAccess *access, int32_t *addend)
{
    bool is_robust =
        merger->lowering->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS && access->descriptor;
    for (unsigned side = 0; side < 2 && access->offset->op == IR_IADD && !is_robust; side++) {
        if (ir_operand(access->offset, side)->op == IR_CONSTANT) {
            *addend = (int32_t)ir_operand(access->offset, side)->bits;
            return ir_operand(access->offset, 1 - side);
        }
    }
    *addend = 0;
    return access->offset;
}

static Entry describe(const Merger *merger, IrValue *instruction, const LowerAccess *access)
{
    int32_t addend;
    const IrValue *base = find_base(merger, access, &addend);
    Entry entry = {
        .group = {.id = access->id, .space = access->space, .flags = access->flags, .base = base->index},
        .offset = (int64_t)access->constant_offset + addend,
        .instruction = instruction,
    };
    for (unsigned i = 0; i < 2; i++) {
        const IrValue *resource = access->descriptor ? access->descriptor : access->address[i];
        entry.group.resource[i] = resource ? resource->index : 0;
    }
    return entry;
}

static void separate(Merger *merger, MemoryClass class, bool writes)
{
    merger->load_epochs[class] += writes;
    merger->store_epochs[class]++;
}

static void note_access(Merger *merger, IrValue *instruction, uint32_t position)
{
    LowerAccess access = lower_access(instruction);
    MemoryClass class = class_of(&access);
    if (access.id == LOWER_ATOMIC || access.size != 4 || access.count != 1 ||
        access.flags & LOWER_ACCESS_VOLATILE) {
        if (class != UNCHANGING)
            separate(merger, class, ir_effects(instruction) & IR_EFFECT_WRITES);
        return;
    }
    Entry entry = describe(merger, instruction, &access);
    entry.position = position;
    if (access.id == LOWER_LOAD) {
        separate(merger, class, false);
        entry.group.epoch = merger->load_epochs[class];
    } else {
        merger->load_epochs[class]++;
        merger->store_epochs[class] +=
            memcmp(&entry.group, &merger->last_stores[class], sizeof entry.group) != 0;
        merger->last_stores[class] = entry.group;
        entry.group.epoch = merger->store_epochs[class];
    }
    array_push(merger->lowering->shader->scratch, &merger->entries, entry);
}

static void find_entries(Merger *merger, IrBlock *block)
{
    uint32_t position = 0;
    merger->entries.count = 0;
    ir_foreach_instruction (instruction, block) {
        unsigned id = lower_id(instruction), effects = id == LOWER_NO_INTRINSIC ? 0 : ir_effects(instruction);
        if (lower_is_access(id)) {
            note_access(merger, instruction, position++);
        } else if (effects & (IR_EFFECT_READS | IR_EFFECT_WRITES)) {
            for (MemoryClass class = 0; class < UNCHANGING; class ++)
                separate(merger, class, effects & IR_EFFECT_WRITES);
        }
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
    if (first->group.space != LOWER_SPACE_UNIFORM || !merger->lowering->options.uniform_rows)
        return 16;
    int32_t addend;
    LowerAccess access = lower_access(first->instruction);
    if (ir_value_facts(&merger->facts, find_base(merger, &access, &addend)).zeros % 16 == 15)
        return 16 - (first->offset & 15);
    return access.alignment;
}

/* Entries at one offset always share a run. Only a load of what never changes may have a hole. */
static uint32_t measure_run(Merger *merger, const Entry *entries, uint32_t count)
{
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
        IrValue *base = find_base(merger, &access, &addend);
        access.offset = emit_int(&builder, IR_IADD, base, addend);
    }
    access.count = (run[length - 1].offset - run->offset) / 4 + 1;
    access.limit = MAX(access.limit, last.limit);
    for (uint32_t i = 0; i < length && !is_load; i++)
        access.data[(run[i].offset - run->offset) / 4] = lower_access(run[i].instruction).data[0];

    IrValue *merged = lower_build_access(&builder, &access);
    for (uint32_t i = 0; i < length && is_load; i++)
        ir_replace_uses(run[i].instruction, ir_extract(&builder, merged, (run[i].offset - run->offset) / 4));
    for (uint32_t i = 0; i < length; i++)
        ir_remove(run[i].instruction);
}

bool lower_merge_accesses(Lowering *lowering)
{
    Merger merger = {.lowering = lowering, .facts = {.arena = lowering->shader->scratch}};
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        find_entries(&merger, block);
        if (merger.entries.count < 2)
            continue;
        array_sort(&merger.entries, compare_entries);
        for (uint32_t i = 0, length; i < merger.entries.count; i += length) {
            length = measure_run(&merger, &merger.entries.items[i], merger.entries.count - i);
            if (length > 1)
                merge_run(&merger, &merger.entries.items[i], length);
            progress |= length > 1;
        }
    }
    return progress;
}
