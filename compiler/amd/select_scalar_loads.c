/* Selects what the scalar unit loads: descriptors, and read-only memory at uniform addresses. */
#include "amd/select.h"

enum {

    MAX_WORDS = 16,
    /* Loads merge with those within so many instructions. Further would hold too many SGPRs. */
    MERGE_DISTANCE = 160,
    MAX_CANDIDATES = 24,
};

/* By the number of words. */
static const struct {
    uint16_t from_address, from_buffer;
} loads[MAX_WORDS + 1] = {
    [1] = {AMD_S_LOAD_DWORD, AMD_S_BUFFER_LOAD_DWORD},
    [2] = {AMD_S_LOAD_DWORDX2, AMD_S_BUFFER_LOAD_DWORDX2},
    [4] = {AMD_S_LOAD_DWORDX4, AMD_S_BUFFER_LOAD_DWORDX4},
    [8] = {AMD_S_LOAD_DWORDX8, AMD_S_BUFFER_LOAD_DWORDX8},
    [16] = {AMD_S_LOAD_DWORDX16, AMD_S_BUFFER_LOAD_DWORDX16},
};

/* From a 64-bit address or a buffer descriptor. `offset` is an SGPR or a constant. */
static MachineOperand load_scalar(AmdSelector *selector, MachineOperand base, MachineOperand offset,
                                  uint32_t constant_offset, unsigned size)
{
    if (offset.kind == MACHINE_OPERAND_CONSTANT) {
        constant_offset += offset.bits;
        offset = amd_constant(0);
    }
    if (constant_offset > amd_max_offset(selector->program, AMD_SMEM)) {
        offset = amd_copy_to(&selector->builder, AMD_SCALAR_FILE,
                             amd_add_constant(selector, offset, constant_offset));
        constant_offset = 0;
    }
    AmdOpcode opcode = base.size == 2 ? loads[size].from_address : loads[size].from_buffer;
    MachineOperand result = amd_compute(&selector->builder, opcode, base,
                                        offset.kind == MACHINE_OPERAND_CONSTANT ? amd_absent() : offset);
    amd_fields(selector->builder.block->last)->immediate = constant_offset;
    return result;
}

MachineOperand amd_load_from_table(AmdSelector *selector, uint32_t offset, unsigned size)
{
    return load_scalar(selector, amd_argument(selector, AMD_ARGUMENT_TABLE, 0, 0), amd_constant(0), offset,
                       size);
}

void amd_select_descriptor(AmdSelector *selector, const IrValue *value)
{
    LowerDescriptor descriptor = lower_descriptor(value);
    const AmdLaunch *launch = &selector->program->launch;
    AmdBindingPlace place = launch->bindings[descriptor.binding];
    uint32_t set = selector->lowering->bindings.items[descriptor.binding].set;
    MachineOperand base = amd_find_argument(launch, AMD_ARGUMENT_SET, set, 0)
                              ? amd_argument(selector, AMD_ARGUMENT_SET, set, 0)
                              : amd_load_from_table(selector, AMD_TABLE_SETS + 8 * set, 2);

    MachineOperand offset = amd_get_scalar(selector, descriptor.element);
    if (offset.kind == MACHINE_OPERAND_CONSTANT)
        offset = amd_constant(offset.bits * place.stride);
    else if (place.stride > 1)
        offset = amd_compute(&selector->builder, AMD_S_MUL_I32, offset, amd_constant(place.stride));
    if (descriptor.kind == LOWER_SAMPLER && place.stride > AMD_IMAGE_DESCRIPTOR_SIZE)
        place.offset += AMD_IMAGE_DESCRIPTOR_SIZE;
    bool is_image = descriptor.kind == LOWER_SAMPLED_IMAGE || descriptor.kind == LOWER_STORAGE_IMAGE;
    unsigned size = is_image ? AMD_IMAGE_DESCRIPTOR_SIZE : AMD_BUFFER_DESCRIPTOR_SIZE;
    amd_set(selector, value, load_scalar(selector, base, offset, place.offset, size / 4));
}

bool amd_may_wrap(AmdSelector *selector, const LowerAccess *access)
{
    return access->space == LOWER_SPACE_STORAGE &&
           ir_value_facts(&selector->facts, access->offset).high > INT32_MAX;
}

/* Where the sum may wrap, adds the constant to the offset first. */
static MachineOperand load_words(AmdSelector *selector, const LowerAccess *access, uint32_t constant_offset,
                                 unsigned size)
{
    MachineOperand base = amd_access_base(selector, access),
                   offset = amd_get_scalar(selector, access->offset);
    if (amd_may_wrap(selector, access))
        return load_scalar(selector, base, amd_add_constant(selector, offset, constant_offset), 0, size);
    return load_scalar(selector, base, offset, constant_offset, size);
}

MachineOperand amd_access_base(AmdSelector *selector, const LowerAccess *access)
{
    if (access->space == LOWER_SPACE_PUSH)
        return amd_argument(selector, AMD_ARGUMENT_PUSH_ADDRESS, 0, 0);
    if (access->space == LOWER_SPACE_CONSTANT)
        return amd_load_from_table(selector, AMD_TABLE_CONSTANT_DATA, AMD_BUFFER_DESCRIPTOR_SIZE / 4);
    if (access->space != LOWER_SPACE_GLOBAL)
        return amd_get(selector, access->descriptor);

    bool is_uniform = !lower_is_divergent(selector->lowering, access->address[0]) &&
                      !lower_is_divergent(selector->lowering, access->address[1]);
    MachineOperand words[2];
    for (unsigned i = 0; i < 2; i++)
        words[i] = (is_uniform ? amd_get_scalar : amd_get)(selector, access->address[i]);
    return amd_collect(selector, is_uniform ? AMD_SCALAR_FILE : AMD_VECTOR_FILE, words, 2);
}

static bool take_inline_push_words(AmdSelector *selector, const IrValue *value, const LowerAccess *access)
{
    if (access->space != LOWER_SPACE_PUSH || access->offset->op != IR_CONSTANT)
        return false;
    uint32_t first = (access->offset->bits + access->constant_offset) / 4;
    unsigned used = lower_used_lanes(value);
    for (unsigned i = 0; i < access->count; i++) {
        if (!(used >> i & 1))
            continue;
        if (!amd_find_argument(&selector->program->launch, AMD_ARGUMENT_PUSH_WORD, first + i, 0))
            return false;
        amd_lanes_of(selector, value)[i] = amd_argument(selector, AMD_ARGUMENT_PUSH_WORD, first + i, 0);
    }
    return true;
}

/* A load, and the words from `start` up to `end` that are used of it. */
typedef struct {
    const IrValue *value;
    uint32_t base, start, end;
    bool is_merged;
} Span;

static Span span_of(const IrValue *load, const LowerAccess *access)
{
    unsigned used = amd_loaded_lanes(load);
    uint32_t base = access->constant_offset / 4;
    return (Span){load, base, base + __builtin_ctz(used), base + 32 - __builtin_clz(used), false};
}

static unsigned find_neighbours(AmdSelector *selector, const IrValue *value, const LowerAccess *access,
                                Span *spans)
{
    unsigned count = 0;
    for (unsigned distance = 0; value && distance < MERGE_DISTANCE && count < MAX_CANDIDATES;
         distance++, value = value->next) {
        if (lower_id(value) != LOWER_LOAD || ir_operand(value, 0) != access->offset)
            continue;
        LowerAccess other = lower_access(value);
        if (other.space == access->space && other.descriptor == access->descriptor && other.size == 4 &&
            other.flags == access->flags && (!distance || !selector->values[value->index].lanes))
            spans[count++] = span_of(value, &other);
    }
    return count;
}

static unsigned load_size(unsigned words)
{
    return words <= 2 ? words : words <= 4 ? 4 : words <= 8 ? 8 : 16;
}

/* Grows the first span by its neighbours, nearest first, while at least half of what is loaded gets used. */
static Span merge_spans(Span *spans, unsigned count)
{
    Span whole = spans[0];
    unsigned used = whole.end - whole.start;
    spans[0].is_merged = true;
    for (;;) {
        Span *best = NULL;
        uint32_t best_length = MAX_WORDS + 1;
        for (Span *span = spans; span < spans + count; span++) {
            uint32_t length = MAX(whole.end, span->end) - MIN(whole.start, span->start);
            if (!span->is_merged && length < best_length && 2 * (used + span->end - span->start) >= length) {
                best = span;
                best_length = length;
            }
        }
        if (!best)
            return whole;
        best->is_merged = true;
        used += best->end - best->start;
        whole.start = MIN(whole.start, best->start);
        whole.end = MAX(whole.end, best->end);
    }
}

/* Reading past the end is harmless: buffers are checked word by word, and push constants are padded. */
static void load_with_neighbours(AmdSelector *selector, const IrValue *value, const LowerAccess *access)
{
    Span spans[MAX_CANDIDATES];
    unsigned count = find_neighbours(selector, value, access, spans);
    Span whole = merge_spans(spans, count);
    MachineOperand words[MAX_WORDS];
    amd_split(selector, load_words(selector, access, 4 * whole.start, load_size(whole.end - whole.start)),
              words);
    for (const Span *span = spans; span < spans + count; span++) {
        for (uint32_t word = span->start; span->is_merged && word < span->end; word++)
            amd_lanes_of(selector, span->value)[word - span->base] = words[word - whole.start];
    }
}

static void load_exactly(AmdSelector *selector, const IrValue *value, const LowerAccess *access)
{
    for (unsigned done = 0, size; done < access->count; done += size) {
        size = access->count - done == 3 ? 2 : access->count - done;
        MachineOperand words = load_words(selector, access, access->constant_offset + 4 * done, size);
        amd_split(selector, words, amd_lanes_of(selector, value) + done);
    }
}

/* The scalar cache does not see vector stores, so only memory that nothing writes qualifies. */
bool amd_select_scalar_load(AmdSelector *selector, const IrValue *value, const LowerAccess *access)
{
    bool is_constant = access->space == LOWER_SPACE_PUSH || access->flags == LOWER_ACCESS_READ_ONLY;
    bool is_on_chip = access->space == LOWER_SPACE_SHARED || access->space == LOWER_SPACE_SCRATCH;
    if (!is_constant || is_on_chip || access->size != 4 || lower_is_divergent(selector->lowering, value))
        return false;
    if (selector->values[value->index].lanes || take_inline_push_words(selector, value, access))
        return true;
    /* With robust access, a word before the buffer's start must not take its neighbours out of bounds. */
    bool is_robust = selector->program->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    if (access->space == LOWER_SPACE_GLOBAL || (is_robust && amd_may_wrap(selector, access)))
        load_exactly(selector, value, access);
    else
        load_with_neighbours(selector, value, access);
    return true;
}
