/* Selects what the scalar unit loads: descriptors, and read-only memory at uniform addresses. */
#include "amd/select.h"

#include <vulkan/vulkan_core.h>

enum {
    MAX_WORDS = 16,
    /* Loads merge with those within so many instructions. Further would hold too many SGPRs. */
    MERGE_DISTANCE = 160,
    MAX_CANDIDATES = 32,
};

/* By the number of words. */
static const struct {
    uint16_t from_address, from_buffer;
} loads[MAX_WORDS + 1] = {
    [1] = {AMD_S_LOAD_DWORD, AMD_S_BUFFER_LOAD_DWORD},
    [2] = {AMD_S_LOAD_DWORDX2, AMD_S_BUFFER_LOAD_DWORDX2},
    [3] = {AMD_S_LOAD_DWORDX3, AMD_S_BUFFER_LOAD_DWORDX3},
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

MachineOperand amd_full_address(AmdSelector *selector, MachineOperand low)
{
    return amd_collect(selector, AMD_SCALAR_FILE, AMD_OPERANDS(low, amd_constant(AMD_ADDRESS_HIGH)));
}

static MachineOperand raw_descriptor(AmdSelector *selector, MachineOperand low, MachineOperand high,
                                     uint32_t size)
{
    uint32_t format = selector->program->chip->has_fmask ? AMD_RAW_BUFFER_RDNA2 : AMD_RAW_BUFFER;
    return amd_collect(selector, AMD_SCALAR_FILE,
                       AMD_OPERANDS(low, high, amd_constant(size), amd_constant(format)));
}

/* ---- Merging ---- */

/* A load or a descriptor, and the words from `start` up to `end` that are used of it. */
typedef struct {
    const IrValue *value;
    uint32_t base, start, end;
} Span;

typedef struct {
    Span items[MAX_CANDIDATES]; /* the first is the one being selected */
    unsigned count;
} Spans;

static unsigned load_size(unsigned words)
{
    return words <= 2 ? words : words <= 4 ? 4 : words <= 8 ? 8 : 16;
}

/* As in RADV, two loads become one if that fetches at most one word more. `high` starts no earlier. */
static bool try_to_merge(Span *low, const Span *high)
{
    uint32_t end = MAX(low->end, high->end), length = end - low->start;
    if (high->start > low->end + 1 || length > MAX_WORDS ||
        load_size(length) > load_size(low->end - low->start) + load_size(high->end - high->start) + 1)
        return false;
    low->end = end;
    low->value = low->value ? low->value : high->value;
    return true;
}

/* Merges neighbours until none will, and returns the words that are loaded with the first span. */
static Span merge_spans(const Spans *spans)
{
    Span groups[MAX_CANDIDATES];
    unsigned count = spans->count;
    for (unsigned i = 0; i < count; i++) {
        unsigned place = i;
        for (; place && groups[place - 1].start > spans->items[i].start; place--)
            groups[place] = groups[place - 1];
        groups[place] = spans->items[i];
        groups[place].value = i ? NULL : spans->items[0].value;
    }
    for (unsigned before = 0; count != before;) {
        before = count;
        count = 1;
        for (unsigned i = 1; i < before; i++) {
            if (!try_to_merge(&groups[count - 1], &groups[i]))
                groups[count++] = groups[i];
        }
    }
    unsigned own = 0;
    while (own + 1 < count && !groups[own].value)
        own++;
    return groups[own];
}

static bool contains(Span whole, const Span *span)
{
    return span->start >= whole.start && span->end <= whole.end;
}

/* ---- Descriptors ---- */

static AmdBindingPlace place_of(const AmdSelector *selector, const LowerDescriptor *descriptor)
{
    return selector->program->launch.bindings[descriptor->binding];
}

static const LowerBinding *binding_of(const AmdSelector *selector, const LowerDescriptor *descriptor)
{
    return &selector->lowering->bindings.items[descriptor->binding];
}

/* The argument with the address that its place counts from. */
static MachineOperand base_argument(AmdSelector *selector, const LowerDescriptor *descriptor)
{
    AmdArgumentKind kind = place_of(selector, descriptor).base;
    uint32_t set = kind == AMD_ARGUMENT_SET ? binding_of(selector, descriptor)->set : 0;
    if (amd_find_argument(&selector->program->launch, kind, set, 0))
        return amd_argument(selector, kind, set, 0);
    MachineOperand table = amd_full_address(selector, amd_argument(selector, AMD_ARGUMENT_SET_TABLE, 0, 0));
    return load_scalar(selector, table, amd_constant(0), 4 * set, 1);
}

static Span descriptor_span(const AmdSelector *selector, const IrValue *value)
{
    LowerDescriptor descriptor = lower_descriptor(value);
    AmdBindingPlace place = place_of(selector, &descriptor);
    if (descriptor.element->op == IR_CONSTANT)
        place.offset += descriptor.element->bits * place.stride;
    if (descriptor.kind == LOWER_SAMPLER &&
        binding_of(selector, &descriptor)->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
        place.offset += place.stride - AMD_SAMPLER_DESCRIPTOR_SIZE;
    if (descriptor.kind == LOWER_SAMPLE_MAP)
        place.offset += AMD_IMAGE_DESCRIPTOR_SIZE;
    bool is_image = descriptor.kind == LOWER_SAMPLE_MAP || descriptor.kind == LOWER_SAMPLED_IMAGE ||
                    descriptor.kind == LOWER_STORAGE_IMAGE;
    unsigned size = is_image ? AMD_IMAGE_DESCRIPTOR_SIZE : AMD_BUFFER_DESCRIPTOR_SIZE;
    return (Span){value, place.offset / 4, place.offset / 4, place.offset / 4 + size / 4};
}

static bool is_immutable(const AmdSelector *selector, const LowerDescriptor *descriptor)
{
    return descriptor->kind == LOWER_SAMPLER && binding_of(selector, descriptor)->sampler;
}

static MachineOperand immutable_sampler(AmdSelector *selector, const LowerBinding *binding)
{
    uint32_t words[4];
    amd_encode_sampler(selector->program->chip, binding->sampler, words);
    return amd_collect(selector, AMD_SCALAR_FILE,
                       AMD_OPERANDS(amd_constant(words[0]), amd_constant(words[1]), amd_constant(words[2]),
                                    amd_constant(words[3])));
}

static bool may_load_together(const AmdSelector *selector, const LowerDescriptor *first, const IrValue *value)
{
    if (lower_id(value) != LOWER_DESCRIPTOR || selector->values[value->index].operand.value)
        return false;
    LowerDescriptor other = lower_descriptor(value);
    AmdBindingPlace place = place_of(selector, &other);
    return other.element->op == IR_CONSTANT && place.stride > 1 && !is_immutable(selector, &other) &&
           place.base == place_of(selector, first).base &&
           (place.base != AMD_ARGUMENT_SET ||
            binding_of(selector, &other)->set == binding_of(selector, first)->set);
}

static void load_descriptors(AmdSelector *selector, const IrValue *value, MachineOperand base,
                             MachineOperand offset)
{
    LowerDescriptor descriptor = lower_descriptor(value);
    Spans spans = {{descriptor_span(selector, value)}, 1};
    const IrValue *other = may_load_together(selector, &descriptor, value) ? value->next : NULL;
    for (unsigned distance = 0; other && distance < MERGE_DISTANCE && spans.count < MAX_CANDIDATES;
         distance++, other = other->next) {
        if (may_load_together(selector, &descriptor, other))
            spans.items[spans.count++] = descriptor_span(selector, other);
    }
    Span whole = merge_spans(&spans);
    MachineOperand words =
        load_scalar(selector, base, offset, 4 * whole.start, load_size(whole.end - whole.start));
    for (const Span *span = spans.items; span < spans.items + spans.count; span++) {
        MachineOperand part = amd_word(words, span->start - whole.start);
        part.size = span->end - span->start;
        if (contains(whole, span))
            amd_set(selector, span->value, part);
    }
}

void amd_select_descriptor(AmdSelector *selector, const IrValue *value)
{
    if (selector->values[value->index].operand.value)
        return;
    LowerDescriptor descriptor = lower_descriptor(value);
    AmdBindingPlace place = place_of(selector, &descriptor);
    const LowerBinding *binding = binding_of(selector, &descriptor);
    if (is_immutable(selector, &descriptor)) {
        amd_set(selector, value, immutable_sampler(selector, binding));
        return;
    }
    MachineOperand base = base_argument(selector, &descriptor), offset = amd_constant(0);
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
        amd_set(selector, value,
                raw_descriptor(selector, amd_add_constant(selector, base, place.offset),
                               amd_constant(AMD_ADDRESS_HIGH & 0xffff), binding->count));
        return;
    }
    if (descriptor.element->op != IR_CONSTANT)
        offset = amd_get_scalar(selector, descriptor.element);
    if (descriptor.element->op != IR_CONSTANT && place.stride > 1)
        offset = amd_compute(&selector->builder, AMD_S_MUL_I32, offset, amd_constant(place.stride));
    load_descriptors(selector, value, base.size == 2 ? base : amd_full_address(selector, base), offset);
}

/* ---- Memory ---- */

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

static MachineOperand constant_data_descriptor(AmdSelector *selector)
{
    MachineOperand address = amd_new_value(selector->machine, AMD_SCALAR_FILE, 2), halves[2];
    amd_emit_list(&selector->builder, AMD_CONSTANT_ADDRESS, address, NULL, 0);
    amd_split(selector, address, halves);
    return raw_descriptor(selector, halves[0], halves[1], 4 * selector->lowering->constant_data.count);
}

MachineOperand amd_access_base(AmdSelector *selector, const LowerAccess *access)
{
    if (access->space == LOWER_SPACE_PUSH)
        return amd_full_address(selector, amd_argument(selector, AMD_ARGUMENT_PUSH_ADDRESS, 0, 0));
    if (access->space == LOWER_SPACE_CONSTANT)
        return constant_data_descriptor(selector);
    if (access->space != LOWER_SPACE_GLOBAL)
        return amd_get(selector, access->descriptor);

    bool is_uniform = !lower_is_divergent(selector->lowering, access->address[0]) &&
                      !lower_is_divergent(selector->lowering, access->address[1]);
    MachineOperand words[2];
    for (unsigned i = 0; i < 2; i++)
        words[i] = (is_uniform ? amd_get_scalar : amd_get)(selector, access->address[i]);
    return amd_collect(selector, is_uniform ? AMD_SCALAR_FILE : AMD_VECTOR_FILE, words, 2);
}

/* The argument that holds a word of a load, or NULL. */
static const AmdArgument *inline_word(const AmdSelector *selector, const LowerAccess *access, unsigned lane)
{
    if (access->space != LOWER_SPACE_PUSH || access->offset->op != IR_CONSTANT)
        return NULL;
    return amd_find_argument(&selector->program->launch, AMD_ARGUMENT_PUSH_WORD,
                             (access->offset->bits + access->constant_offset) / 4 + lane, 0);
}

/* The lanes that are read, and are no arguments. */
static unsigned lanes_to_load(const AmdSelector *selector, const IrValue *load, const LowerAccess *access)
{
    unsigned lanes = access->space == LOWER_SPACE_PUSH ? lower_used_lanes(load) : amd_loaded_lanes(load);
    for (unsigned i = 0; i < access->count; i++)
        lanes &= inline_word(selector, access, i) ? ~(1U << i) : ~0U;
    return lanes;
}

static void take_inline_words(AmdSelector *selector, const IrValue *load, const LowerAccess *access)
{
    for (unsigned i = 0; i < access->count; i++) {
        const AmdArgument *word = inline_word(selector, access, i);
        if (word)
            amd_lanes_of(selector, load)[i] = amd_argument(selector, word->kind, word->index, 0);
    }
}

static void find_neighbours(AmdSelector *selector, const IrValue *value, const LowerAccess *access,
                            Spans *spans)
{
    for (unsigned distance = 0; value && distance < MERGE_DISTANCE && spans->count < MAX_CANDIDATES;
         distance++, value = value->next) {
        if (lower_id(value) != LOWER_LOAD || ir_operand(value, 0) != access->offset)
            continue;
        LowerAccess other = lower_access(value);
        if (other.space != access->space || other.descriptor != access->descriptor || other.size != 4 ||
            other.flags != access->flags || selector->values[value->index].lanes)
            continue;
        uint32_t lanes = lanes_to_load(selector, value, &other), base = other.constant_offset / 4;
        if (lanes)
            spans->items[spans->count++] =
                (Span){value, base, base + __builtin_ctz(lanes), base + 32 - __builtin_clz(lanes)};
    }
}

/* Reading past the end is harmless: buffers are checked word by word, and push constants are padded. */
static void load_with_neighbours(AmdSelector *selector, const IrValue *value, const LowerAccess *access)
{
    Spans spans = {0};
    find_neighbours(selector, value, access, &spans);
    Span whole = merge_spans(&spans);
    MachineOperand words[MAX_WORDS];
    bool is_exact = whole.end - whole.start == 3 && amd_chip_has(selector->program, AMD_S_LOAD_DWORDX3);
    amd_split(
        selector,
        load_words(selector, access, 4 * whole.start, is_exact ? 3 : load_size(whole.end - whole.start)),
        words);
    for (const Span *span = spans.items; span < spans.items + spans.count; span++) {
        for (uint32_t word = span->start; contains(whole, span) && word < span->end; word++)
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
    /* With robust access, a word before the buffer's start must not take its neighbours out of bounds. */
    bool is_robust = selector->program->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    if (!selector->values[value->index].lanes && lanes_to_load(selector, value, access)) {
        if (access->space == LOWER_SPACE_GLOBAL || (is_robust && amd_may_wrap(selector, access)))
            load_exactly(selector, value, access);
        else
            load_with_neighbours(selector, value, access);
    }
    take_inline_words(selector, value, access);
    return true;
}
