/* Adds an invocation's tallies to memory, when it ends. An atomic instruction costs much the same for one
 * invocation as for all. So the tallies are summed over the subgroup, eight counters at a time, and each
 * invocation adds another of those sums. */
#include "count/emitter.h"

enum {
    BATCH_SIZE = 8,
    SAFE_TO_SUM = 0xffffff, /* for 128 invocations */
    FIELD_BITS = 8,         /* hold the sum of what is at most 1 in each */
    FIELDS_IN_WORD = 32 / FIELD_BITS,
};

typedef enum {
    SLOT_SUM,       /* of its variable over the subgroup */
    SLOT_MOST,      /* its greatest value there */
    SLOT_SMALL_SUM, /* a sum that fits in a field */
    SLOT_ANY,       /* 1 if such a sum is not 0 */
    /* In a wave that ends all at once, the entry point's counts follow from who is there. */
    SLOT_PRESENT,
    SLOT_WAVE,
    SLOT_HELPERS,
} SlotKind;

/* What one counter gets. */
typedef struct {
    SlotKind kind;
    uint32_t variable;
} Slot;

static bool is_small(Slot slot)
{
    return slot.kind == SLOT_SMALL_SUM || slot.kind == SLOT_ANY;
}

static bool is_large(Slot slot)
{
    return slot.kind == SLOT_SUM || slot.kind == SLOT_MOST;
}

/* `index` is for the counters alone. */
static uint32_t point_at(Emitter *emitter, uint32_t member, uint32_t index)
{
    bool is_counter = member == MEMBER_COUNTERS;
    uint32_t type = TYPE(Pointer, SpvStorageClassPhysicalStorageBuffer,
                         is_counter ? emitter->counter_type : emitter->uint_type);
    const uint32_t chain[] = {VALUE(Bitcast, memory_pointer, emitter->address), constant(emitter, member),
                              index};
    return builder_define(&emitter->builder, &emitter->builder.code, SpvOpAccessChain, type, chain,
                          2 + is_counter);
}

static uint32_t add_atomically(Emitter *emitter, uint32_t index, uint32_t amount)
{
    uint32_t pointer = point_at(emitter, MEMBER_COUNTERS, index);
    return VALUE(AtomicIAdd, counter, pointer, emitter->atomic_scope,
                 constant(emitter, SpvMemorySemanticsMaskNone), amount);
}

static uint32_t is_not_zero(Emitter *emitter, uint32_t value)
{
    return VALUE(INotEqual, bool, value, constant(emitter, 0));
}

/* The function (counter, amount). */
static uint32_t emit_add(Emitter *emitter)
{
    uint32_t function = emitter->builder.bound++, parameters[2];
    begin_function(emitter, function, emitter->void_type, parameters, ARRAY_SIZE(parameters));
    uint32_t counter = parameters[0], amount = parameters[1];
    uint32_t added = builder_if(&emitter->builder, is_not_zero(emitter, amount));
    if (emitter->info->has_64_bit_atomics) {
        add_atomically(emitter, counter, VALUE(UConvert, counter, amount));
    } else {
        uint32_t one = constant(emitter, 1), low = VALUE(IAdd, uint, counter, counter);
        uint32_t sum = VALUE(IAdd, uint, add_atomically(emitter, low, amount), amount);
        uint32_t carried = builder_if(&emitter->builder, VALUE(ULessThan, bool, sum, amount));
        add_atomically(emitter, VALUE(IAdd, uint, low, one), one);
        builder_end_if(&emitter->builder, carried);
    }
    builder_end_if(&emitter->builder, added);
    end_function(emitter, 0);
    return function;
}

/* The function (first counter, count, BATCH_SIZE sums, rank, invocations). With too few invocations, each
 * adds several sums. */
static uint32_t emit_add_batch(Emitter *emitter, uint32_t add)
{
    enum { FIRST, COUNT, SUMS, RANK = SUMS + BATCH_SIZE, INVOCATIONS, PARAMETER_COUNT };
    uint32_t function = emitter->builder.bound++, parameters[PARAMETER_COUNT];
    begin_function(emitter, function, emitter->void_type, parameters, PARAMETER_COUNT);
    uint32_t next = builder_add_variable(&emitter->builder, SpvStorageClassPrivate, emitter->uint_type, 0);
    PUT(code, Store, next, parameters[RANK]);
    /* Lavapipe 22 also runs lanes that hold no invocation. They must get out of the loop. */
    uint32_t step = VALUE(Select, uint, is_not_zero(emitter, parameters[INVOCATIONS]),
                          parameters[INVOCATIONS], parameters[COUNT]);
    BuilderLoop loop = builder_do(&emitter->builder);
    uint32_t index = VALUE(Load, uint, next), amount = constant(emitter, 0);
    for (uint32_t i = BATCH_SIZE; i--;) /* the zeros of a short batch first, so that they fold away */
        amount = VALUE(Select, uint, VALUE(IEqual, bool, index, constant(emitter, i)), parameters[SUMS + i],
                       amount);
    VALUE(FunctionCall, void, add, VALUE(IAdd, uint, parameters[FIRST], index), amount);
    index = VALUE(IAdd, uint, index, step);
    PUT(code, Store, next, index);
    builder_while(&emitter->builder, loop, VALUE(ULessThan, bool, index, parameters[COUNT]));
    end_function(emitter, 0);
    return function;
}

/* ---- A batch ---- */

static uint32_t sum_of(Emitter *emitter, uint32_t value)
{
    return VALUE(GroupNonUniformIAdd, uint, emitter->subgroup_scope, SpvGroupOperationReduce, value);
}

/* Neighbouring slots may have one variable. */
static bool starts_variable(const Slot *slots, uint32_t index)
{
    return index == 0 || slots[index].variable != slots[index - 1].variable;
}

/* Takes from the variable as much as cannot make the sum overflow. */
static uint32_t take_part(Emitter *emitter, uint32_t variable)
{
    uint32_t value = VALUE(Load, uint, variable), most = constant(emitter, SAFE_TO_SUM);
    uint32_t part = VALUE(Select, uint, VALUE(ULessThan, bool, value, most), value, most);
    PUT(code, Store, variable, VALUE(ISub, uint, value, part));
    return part;
}

static void sum_large(Emitter *emitter, const Slot *slots, uint32_t count, uint32_t *sums)
{
    for (uint32_t i = 0, part = 0; i < count; i++) {
        if (!is_large(slots[i]))
            continue;
        part = starts_variable(slots, i) ? take_part(emitter, slots[i].variable) : part;
        sums[i] = slots[i].kind == SLOT_SUM ? sum_of(emitter, part)
                                            : VALUE(GroupNonUniformUMax, uint, emitter->subgroup_scope,
                                                    SpvGroupOperationReduce, part);
    }
}

/* Several share one sum, as fields of a word. */
static void sum_small(Emitter *emitter, const Slot *slots, uint32_t count, uint32_t *sums)
{
    uint32_t words[BATCH_SIZE / FIELDS_IN_WORD] = {0}, fields[BATCH_SIZE], field_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (is_small(slots[i]) && starts_variable(slots, i)) {
            uint32_t *word = &words[field_count / FIELDS_IN_WORD],
                     value = VALUE(Load, uint, slots[i].variable);
            uint32_t shift = constant(emitter, field_count++ % FIELDS_IN_WORD * FIELD_BITS);
            *word =
                *word ? VALUE(BitwiseOr, uint, *word, VALUE(ShiftLeftLogical, uint, value, shift)) : value;
        }
        fields[i] = field_count - 1;
    }
    for (uint32_t i = 0; i < divide_up(field_count, FIELDS_IN_WORD); i++)
        words[i] = sum_of(emitter, words[i]);
    uint32_t zero = constant(emitter, 0), one = constant(emitter, 1), size = constant(emitter, FIELD_BITS);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_small(slots[i]))
            continue;
        sums[i] = VALUE(BitFieldUExtract, uint, words[fields[i] / FIELDS_IN_WORD],
                        constant(emitter, fields[i] % FIELDS_IN_WORD * FIELD_BITS), size);
        if (slots[i].kind == SLOT_ANY)
            sums[i] = VALUE(Select, uint, is_not_zero(emitter, sums[i]), one, zero);
    }
}

static uint32_t holds_any(Emitter *emitter, const Slot *slots, uint32_t count)
{
    uint32_t any = VALUE(Load, uint, slots[0].variable);
    for (uint32_t i = 1; i < count; i++)
        any = VALUE(BitwiseOr, uint, any, VALUE(Load, uint, slots[i].variable));
    return is_not_zero(emitter, any);
}

/* Helpers need not take part in a ballot, but they are the rest of each quad that has an invocation. */
uint32_t count_helpers(Emitter *emitter, uint32_t counting)
{
    uint32_t quads = counting;
    for (uint32_t shift = 1; shift <= 2; shift++)
        quads = VALUE(BitwiseOr, ballot, quads,
                      VALUE(ShiftRightLogical, ballot, quads, ballot_constant(emitter, shift)));
    quads = VALUE(BitwiseAnd, ballot, quads, ballot_constant(emitter, 0x11111111));
    uint32_t lanes = VALUE(IMul, ballot, quads, ballot_constant(emitter, 0xf));
    return count_bits(emitter, SpvGroupOperationReduce, VALUE(BitwiseXor, ballot, lanes, counting));
}

/* The entry point's variable is 1 until its batch has been added once. */
static uint32_t sum_entry(Emitter *emitter, Slot slot, uint32_t present)
{
    uint32_t entered = VALUE(Load, uint, slot.variable);
    if (slot.kind == SLOT_WAVE)
        return entered;
    return VALUE(IMul, uint, entered,
                 slot.kind == SLOT_HELPERS ? count_helpers(emitter, present)
                                           : count_bits(emitter, SpvGroupOperationReduce, present));
}

/* The sums and the ranks come from one block, and so from the same invocations. */
static void add_sums(Emitter *emitter, uint32_t add_batch, const Slot *slots, uint32_t first, uint32_t count)
{
    uint32_t arguments[3 + BATCH_SIZE + 2] = {add_batch, constant(emitter, first)}, *sums = arguments + 3;
    arguments[2] = constant(emitter, count);
    uint32_t present = VALUE(GroupNonUniformBallot, ballot, emitter->subgroup_scope, boolean(emitter, true));
    for (uint32_t i = 0; i < BATCH_SIZE; i++)
        sums[i] = i < count && !is_small(slots[i]) && !is_large(slots[i])
                      ? sum_entry(emitter, slots[i], present)
                      : constant(emitter, 0);
    sum_large(emitter, slots, count, sums);
    sum_small(emitter, slots, count, sums);
    sums[BATCH_SIZE] = count_bits(emitter, SpvGroupOperationExclusiveScan, present);
    sums[BATCH_SIZE + 1] = count_bits(emitter, SpvGroupOperationReduce, present);
    builder_define(&emitter->builder, &emitter->builder.code, SpvOpFunctionCall, emitter->void_type,
                   arguments, ARRAY_SIZE(arguments));
}

/* The test lets a driver drop all this for blocks that specialization has removed. */
static void flush_batch(Emitter *emitter, uint32_t add_batch, const Slot *slots, uint32_t first,
                        uint32_t count)
{
    bool has_large = false;
    for (uint32_t i = 0; i < count; i++)
        has_large |= is_large(slots[i]);
    uint32_t flushed = builder_if(&emitter->builder, holds_any(emitter, slots, count));
    BuilderLoop loop = has_large ? builder_do(&emitter->builder) : (BuilderLoop){0};
    add_sums(emitter, add_batch, slots, first, count);
    for (uint32_t i = 0; has_large && i < count; i++) {
        if (!is_large(slots[i]))
            PUT(code, Store, slots[i].variable, constant(emitter, 0));
    }
    if (has_large)
        builder_while(&emitter->builder, loop, holds_any(emitter, slots, count));
    builder_end_if(&emitter->builder, flushed);
}

/* ---- The whole ---- */

static void fill_slots(Slot *slots, const Tally *tally)
{
    const CountProbe *probe = tally->probe;
    SlotKind kind = probe->runs_once ? SLOT_SMALL_SUM : SLOT_SUM;
    if (probe->invocations != VKREFIT_NO_VALUE)
        slots[probe->invocations] = (Slot){kind, tally->runs};
    if (probe->waves != VKREFIT_NO_VALUE)
        slots[probe->waves] = tally->runs_as_first
                                  ? (Slot){kind, tally->runs_as_first}
                                  : (Slot){probe->runs_once ? SLOT_ANY : SLOT_MOST, tally->runs};
}

/* By counter. */
static const Slot *list_slots(Emitter *emitter)
{
    const VkrefitCounterLayout *layout = emitter->layout;
    Slot *slots = arena_array(emitter->builder.arena, Slot, layout->counter_count);
    array_foreach (const Tally, tally, &emitter->tallies)
        fill_slots(slots, tally);
    fill_slots(slots, &emitter->helpers);
    if (layout->waves == VKREFIT_NO_VALUE || slots[layout->waves].kind != SLOT_ANY)
        return slots;
    slots[layout->invocations].kind = SLOT_PRESENT;
    slots[layout->waves].kind = SLOT_WAVE;
    if (layout->helpers != VKREFIT_NO_VALUE)
        slots[layout->helpers] = (Slot){SLOT_HELPERS, slots[layout->waves].variable};
    return slots;
}

static void note_subgroup_size(Emitter *emitter)
{
    uint32_t size = count_bits(emitter, SpvGroupOperationReduce, ballot_constant(emitter, UINT32_MAX));
    uint32_t pointer = point_at(emitter, MEMBER_SUBGROUP_SIZE, 0);
    uint32_t noted = VALUE(Load, uint, pointer, SpvMemoryAccessAlignedMask, 4);
    uint32_t stored = builder_if(&emitter->builder, VALUE(INotEqual, bool, noted, size));
    PUT(code, Store, pointer, size, SpvMemoryAccessAlignedMask, 4);
    builder_end_if(&emitter->builder, stored);
}

static void flush_together(Emitter *emitter, uint32_t add_batch, const Slot *slots)
{
    note_subgroup_size(emitter);
    for (uint32_t first = 0, all = emitter->layout->counter_count, count; first < all; first += count) {
        count = MIN(BATCH_SIZE, all - first);
        /* Flushing a batch may empty its variables, so none is in two. */
        if (first + count < all && !starts_variable(slots, first + count))
            count--;
        flush_batch(emitter, add_batch, slots + first, first, count);
    }
}

void emit_flush(Emitter *emitter)
{
    const Slot *slots = list_slots(emitter);
    uint32_t add = emit_add(emitter),
             add_batch = emitter->info->has_subgroups ? emit_add_batch(emitter, add) : 0;
    begin_function(emitter, emitter->flush, emitter->void_type, NULL, 0);
    uint32_t is_on = VALUE(Load, uint, point_at(emitter, MEMBER_IS_ON, 0), SpvMemoryAccessAlignedMask, 4);
    is_on = is_not_zero(emitter, is_on);
    uint32_t flushed = builder_if(&emitter->builder,
                                  VALUE(LogicalAnd, bool, is_on, VALUE(Load, bool, emitter->is_counting)));
    if (add_batch)
        flush_together(emitter, add_batch, slots);
    for (uint32_t i = 0; !add_batch && i < emitter->layout->counter_count; i++) {
        uint32_t counter = constant(emitter, i);
        VALUE(FunctionCall, void, add, counter, VALUE(Load, uint, slots[i].variable));
    }
    builder_end_if(&emitter->builder, flushed);
    PUT(code, Store, emitter->is_counting, boolean(emitter, false));
    end_function(emitter, 0);
}
