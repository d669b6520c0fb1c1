/* Compares what the machine wrote with what the reference did. */
#include "simulator/world.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <stdio.h>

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

/* The format of the attachment that keeps the word in less than 32 bits; else it has no channels. */
static SimulatorFormat narrow_attachment(const World *world, const Word *word)
{
    SimulatorResource resource = word->address.resource;
    if (resource.set != SET_FRAGMENT_OUTPUTS || resource.binding >= VKREFIT_MAX_COLOR_ATTACHMENTS ||
        !world->state->has_color_formats)
        return (SimulatorFormat){0};
    SimulatorFormat format = simulator_format(world->state->color_formats[resource.binding]);
    return format.bits < 32 ? format : (SimulatorFormat){0};
}

/* Both are clamped, and may differ by less than a step of the format. */
static Finding compare_colors(SimulatorFormat format, const Word *word, uint32_t expected, uint32_t actual)
{
    if (word->unknown_bytes)
        return UNJUDGED;
    if (format.kind == SIMULATOR_UINT || format.kind == SIMULATOR_SINT) {
        unsigned bits = format.bits == 10 && word->address.offset == 12 ? 2 : format.bits;
        bool fits = (expected + (format.kind == SIMULATOR_SINT ? 1U << (bits - 1) : 0)) >> bits == 0;
        return !fits ? UNJUDGED : expected == actual ? AGREES : DIFFERS;
    }
    double wanted = float_of_bits(expected), got = float_of_bits(actual),
           step = 0x1p-10 * fabs(wanted) + 0x1p-14;
    if (format.kind != SIMULATOR_FLOAT) {
        double least = format.kind == SIMULATOR_SNORM ? -1 : 0;
        wanted = fmin(fmax(wanted, least), 1);
        got = fmin(fmax(got, least), 1);
        step = 0.6 * (1 - least) / ((1 << format.bits) - 1);
    }
    return !(fabs(wanted) <= 65504)
               ? UNJUDGED
               : compare_floats(bits_of_float(wanted), bits_of_float(got), 32, word->errors[0] + step / 2);
}

/* A store of fewer channels than the format has leaves the others undefined. */
static bool may_be_written_freely(Simulation *simulation, const Word *word)
{
    Address first_channel = word->address;
    first_channel.offset = 0;
    return world_is_output(word->address.resource) || simulation->world->has_doubtful_branch ||
           (word->is_texel && world_word(simulation, first_channel, true)->expected_bytes);
}

static void describe(const Word *word, char *text, size_t size)
{
    const Address *at = &word->address;
    if (world_is_output(at->resource))
        snprintf(text, size, "output %u.%c of %s %u", at->resource.binding, "xyzw"[at->offset / 4 % 4],
                 at -> resource.set == SET_PRIMITIVE_OUTPUTS ? "primitive" : "invocation",
                 at->resource.element);
    else if (at->resource.set == SET_COUNTS)
        snprintf(text, size, "count %u", (unsigned)at->offset / 4);
    else if (word->is_texel)
        snprintf(text, size, "image %u.%u[%u] at (%d, %d, %d).%c", at->resource.set, at->resource.binding,
                 at->resource.element, (int)at->coordinates[0], (int)at->coordinates[1],
                 (int)at->coordinates[2], "xyzw"[at->offset / 4 % 4]);
    else
        snprintf(text, size, "buffer %u.%u[%u] at %#lx", at->resource.set, at->resource.binding,
                 at->resource.element, (unsigned long)at->offset);
}

/* Mesa is asked for triangles, which have no size. RADV drops those that a clip distance hides. */
static bool may_be_dropped(Simulation *simulation, SimulatorResource output)
{
    if (!simulation->is_foreign || output.set != SET_OUTPUTS)
        return false;
    const Word *position = world_word(
                   simulation,
                   world_output_address(simulation, false, output.element, LOWER_SLOT_POSITION, 0), false),
               *distance = world_word(
                   simulation,
                   world_output_address(simulation, false, output.element, LOWER_SLOT_DISTANCES0, 0), false);
    return output.binding == LOWER_SLOT_POINT_SIZE || (distance->expected_bytes && !position->actual_bytes);
}

static bool is_judged(Simulation *simulation, SimulatorResource resource)
{
    const World *world = simulation->world;
    if (may_be_dropped(simulation, resource))
        return false;
    if (resource.set >= SET_BETWEEN_STAGES && resource.set < SET_ATTRIBUTES)
        return false;
    bool is_varying =
        (resource.set == SET_OUTPUTS || resource.set == SET_PRIMITIVE_OUTPUTS) &&
        (resource.binding < LOWER_LOCATION_COUNT || resource.binding == LOWER_SLOT_PRIMITIVE_ID);
    return !(is_varying && world->ignores_varyings) && !world_is_among(&world->spoiled, resource);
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
        if (!(word->expected_bytes | word->actual_bytes) || !is_judged(simulation, word->address.resource) ||
            (!word->expected_bytes && may_be_written_freely(simulation, word)))
            continue;
        uint32_t expected = world_contents(world, word, word->expected, word->expected_bytes);
        uint32_t actual = world_contents(world, word, word->actual, word->actual_bytes);
        SimulatorFormat format = narrow_attachment(world, word);
        if (format.channels && word->address.offset / 4 >= format.channels)
            continue;
        Finding finding = format.channels ? compare_colors(format, word, expected, actual)
                                          : compare_word(simulation, word, expected, actual);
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
