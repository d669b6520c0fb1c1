/* Compares what the machine wrote with what the reference did. */
#include "simulator/world.h"

#include "differential/lavapipe.h"
#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <stdio.h>
#include <string.h>

typedef enum { UNJUDGED, AGREES, DIFFERS } Finding;

/* Four units in the last place cover what was exact here, but need not be in another order. */
static Finding compare_floats(uint64_t expected_bits, uint64_t actual_bits, unsigned size, double error)
{
    double expected = ir_float_from_bits(expected_bits, size), actual = ir_float_from_bits(actual_bits, size);
    double unit = size == 16 ? 0x1p-10 : size == 32 ? 0x1p-23 : 0x1p-52;
    if (expected_bits != actual_bits && !(fabs(actual - expected) <= 2 * error + 4 * unit * fabs(expected)))
        return DIFFERS;
    return error <= 0.02 * fmax(fabs(expected), 0.25) ? AGREES : UNJUDGED;
}

static uint64_t with_upper_half(Simulation *simulation, const Word *low, uint32_t bits, bool is_actual)
{
    Address address = low->address;
    address.offset += 4;
    const Word *high = world_word(simulation, address, false);
    return (uint64_t)(is_actual ? world_contents(simulation->world, high, high->actual, high->actual_bytes)
                                : high->expected)
               << 32 |
           bits;
}

static Finding compare_word(Simulation *simulation, const Word *word, uint32_t expected, uint32_t actual)
{
    if (word->is_upper_half || (word->unknown_bytes && word->float_size > 16))
        return UNJUDGED;
    if (word->float_size == 64)
        return compare_floats(with_upper_half(simulation, word, expected, false),
                              with_upper_half(simulation, word, actual, true), 64, word->errors[0]);
    if (word->float_size == 32)
        return compare_floats(expected, actual, 32, word->errors[0]);

    Finding finding = UNJUDGED;
    unsigned step = word->float_size == 16 ? 2 : 1;
    for (unsigned byte = 0; byte < 4; byte += step) {
        uint32_t wanted = expected >> 8 * byte & ir_mask(8 * step),
                 got = actual >> 8 * byte & ir_mask(8 * step);
        Finding part = step == 2       ? compare_floats(wanted, got, 16, word->errors[byte / 2])
                       : wanted == got ? AGREES
                                       : DIFFERS;
        if (!(word->unknown_bytes >> byte & ir_mask(step)))
            finding = MAX(finding, part);
    }
    return finding;
}

/* A store of fewer channels than the format has leaves the others undefined. */
static bool may_be_written_freely(Simulation *simulation, const Word *word)
{
    Address first_channel = word->address;
    first_channel.offset = 0;
    return word->address.resource.set == SET_OUTPUTS || simulation->world->has_doubtful_branch ||
           (word->is_texel && world_word(simulation, first_channel, true)->expected_bytes);
}

static void describe(const Word *word, char *text, size_t size)
{
    const Address *at = &word->address;
    if (at->resource.set == SET_OUTPUTS)
        snprintf(text, size, "output %u.%c of invocation %u", at->resource.binding,
                 "xyzw"[at->offset / 4 % 4], at -> resource.element);
    else if (word->is_texel)
        snprintf(text, size, "image %u.%u[%u] at (%d, %d, %d).%c", at->resource.set, at->resource.binding,
                 at->resource.element, (int)at->coordinates[0], (int)at->coordinates[1],
                 (int)at->coordinates[2], "xyzw"[at->offset / 4 % 4]);
    else
        snprintf(text, size, "buffer %u.%u[%u] at %#lx", at->resource.set, at->resource.binding,
                 at->resource.element, (unsigned long)at->offset);
}

uint32_t world_compare(Simulation *simulation, const char *reference_name, uint32_t *unjudged)
{
    const World *world = simulation->world;
    uint64_t wrong = (world->expected_discards ^ world->actual_discards) & ~simulation->helpers &
                     ~world->doubtful_fragments;
    if (wrong)
        simulator_fail(simulation, "invocation %d is %s", __builtin_ctzll(wrong),
                       world->actual_discards & wrong & -wrong ? "discarded" : "not discarded");

    uint32_t compared = 0;
    for (uint32_t i = 0; i < world->words.count; i++) {
        const Word *word = world->words.items[i];
        if (!(word->expected_bytes | word->actual_bytes) ||
            world_is_among(&world->spoiled, word->address.resource) ||
            (!word->expected_bytes && may_be_written_freely(simulation, word)))
            continue;
        uint32_t expected = world_contents(world, word, word->expected, word->expected_bytes);
        uint32_t actual = world_contents(world, word, word->actual, word->actual_bytes);
        Finding finding = compare_word(simulation, word, expected, actual);
        compared += finding == AGREES;
        *unjudged += finding == UNJUDGED && !word->is_upper_half;
        if (finding == DIFFERS) {
            char where[128];
            describe(word, where, sizeof where);
            simulator_fail(simulation, "%s is %#x (%g)%s, but %s has %#x (%g, within %.2g)%s", where, actual,
                           ir_float_from_bits(actual, 32), word->actual_bytes ? "" : ", unwritten",
                           reference_name, expected, ir_float_from_bits(expected, 32), word->errors[0],
                           word->expected_bytes ? "" : ", unwritten");
        }
    }
    return compared;
}

/* ---- Lavapipe ---- */

typedef struct {
    SimulatorResource resources[LAVAPIPE_MOST_BUFFERS + 1];
    LavapipeBuffer buffers[LAVAPIPE_MOST_BUFFERS + 1];
    unsigned count;
} Bindings;

static unsigned find_buffer(const Bindings *bindings, SimulatorResource resource)
{
    unsigned index = 0;
    while (index < bindings->count && memcmp(&bindings->resources[index], &resource, sizeof resource) != 0)
        index++;
    return index;
}

static bool find_bindings(Simulation *simulation, const IrShader *shader, Bindings *bindings)
{
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        const IrValue *variable = shader->variables.items[i];
        const IrType *type = variable->type->element;
        SpvStorageClass storage = variable->type->storage;
        uint32_t built_in =
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0);
        if (!variable->uses || storage == SpvStorageClassPrivate || storage == SpvStorageClassWorkgroup ||
            (built_in >= SpvBuiltInNumWorkgroups && built_in <= SpvBuiltInLocalInvocationIndex))
            continue;
        if ((storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer) ||
            type->kind != IR_TYPE_STRUCT)
            return false;
        SimulatorResource resource = {
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationDescriptorSet, 0),
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBinding, 0), 0};
        unsigned index = find_buffer(bindings, resource);
        if (index == LAVAPIPE_MOST_BUFFERS)
            return false;
        bool is_uniform = storage == SpvStorageClassUniform &&
                          ir_find_decoration(type->annotations, IR_NO_MEMBER, SpvDecorationBlock);
        bindings->resources[index] = resource;
        bindings->buffers[index] = (LavapipeBuffer){
            arena_allocate(simulation->arena, SIMULATOR_BUFFER_SIZE, 1), SIMULATOR_BUFFER_SIZE, is_uniform};
        bindings->count += index == bindings->count;
    }
    return bindings->count;
}

/* The runner wants the buffers in set 0, in a row. */
static SpirvModule renumber(Arena *arena, SpirvModule module, const Bindings *bindings)
{
    enum { HEADER_WORDS = 5, BOUND = 3 };
    uint32_t *words = arena_copy(arena, module.words, module.word_count, sizeof *words);
    uint32_t *sets = arena_array(arena, uint32_t, words[BOUND]);
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t *word = words + HEADER_WORDS; word < words + module.word_count;
             word += *word >> SpvWordCountShift) {
            if ((*word & SpvOpCodeMask) != SpvOpDecorate)
                continue;
            if (pass == 0 && word[2] == SpvDecorationDescriptorSet) {
                sets[word[1]] = word[3];
                word[3] = 0;
            } else if (pass == 1 && word[2] == SpvDecorationBinding) {
                word[3] = find_buffer(bindings, (SimulatorResource){sets[word[1]], word[3], 0});
            }
        }
    }
    module.words = words;
    return module;
}

static uint32_t *word_in(const Bindings *bindings, const Word *word)
{
    unsigned index = find_buffer(bindings, word->address.resource);
    if (index == bindings->count || word->address.offset >= SIMULATOR_BUFFER_SIZE)
        return NULL;
    return (uint32_t *)bindings->buffers[index].data + word->address.offset / 4;
}

bool world_take_from_lavapipe(Simulation *simulation, const IrShader *shader, SpirvModule module)
{
    World *world = simulation->world;
    Bindings bindings = {0};
    if (simulation->stage != VKREFIT_STAGE_COMPUTE || world->is_beyond_lavapipe ||
        world->style->is_displaced || strcmp(shader->entry_points.items[0].name, "main") != 0 ||
        !find_bindings(simulation, shader, &bindings) || !lavapipe_is_available())
        return false;
    for (uint32_t i = 0; i < world->words.count; i++) {
        uint32_t *place = word_in(&bindings, world->words.items[i]);
        if (!place)
            return false;
        *place = world_contents(world, world->words.items[i], 0, 0);
    }
    lavapipe_run(renumber(simulation->arena, module, &bindings), bindings.buffers, bindings.count, 1);
    /* Both results may now be off by the bound. */
    for (uint32_t i = 0; i < world->words.count; i++) {
        Word *word = world->words.items[i];
        word->expected = *word_in(&bindings, word);
        word->errors[0] *= 2;
        word->errors[1] *= 2;
    }
    return true;
}
