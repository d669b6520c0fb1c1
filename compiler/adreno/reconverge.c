/* Marks with (jp) each place at which parked fibers resume.
 *
 * A divergent branch parks the fibers that are bound for the later address. So does any forward branch that
 * passes over a place where others are parked, since those have to run first. */
#include "adreno/generator.h"

#include <string.h>

typedef struct {
    AdrenoGenerator *generator;
    AdrenoCode *code;
    uint32_t *positions; /* by label: its line */
    /* By label: the nearest line after its loop at which fibers may wait while it goes round; 0 if none. */
    uint32_t *loop_exits;
    Words parked; /* lines, the nearest last */
} Marker;

static uint32_t next_instruction(const AdrenoCode *code, uint32_t line)
{
    while (code->lines.items[line].instruction.opcode == A6_LABEL)
        line++;
    return line;
}

static uint32_t nearest_parked(const Marker *marker)
{
    return marker->parked.count ? marker->parked.items[marker->parked.count - 1] : UINT32_MAX;
}

static void park(Marker *marker, uint32_t line)
{
    Words *parked = &marker->parked;
    uint32_t place = parked->count;
    while (place && parked->items[place - 1] < line)
        place--;
    if (place && parked->items[place - 1] == line)
        return;
    array_push(marker->generator->arena, parked, 0);
    memmove(&parked->items[place + 1], &parked->items[place], (parked->count - 1 - place) * sizeof(uint32_t));
    parked->items[place] = line;
    marker->code->lines.items[line].instruction.flags |= A6_JP;

    AdrenoFootprint *footprint = &marker->generator->launch->footprint;
    footprint->branch_stack = MAX(footprint->branch_stack, parked->count);
    if (parked->count > ADRENO_BRANCH_STACK)
        ir_unsupported(marker->generator->shader, "divergent control flow more than %d deep",
                       ADRENO_BRANCH_STACK);
}

/* Returns whether a loop turned out to go round with fibers parked that the walk had not known of. */
static bool walk(Marker *marker)
{
    const AdrenoCode *code = marker->code;
    bool must_repeat = false;
    for (uint32_t i = 0; i < code->lines.count; i++) {
        const AdrenoLine *line = &code->lines.items[i];
        uint32_t label = line->instruction.offset;
        if (nearest_parked(marker) == i)
            marker->parked.count--;
        if (line->instruction.opcode == A6_LABEL && marker->loop_exits[label])
            park(marker, marker->loop_exits[label]);
        if (!adreno_is_branch(&line->instruction))
            continue;

        uint32_t target = marker->positions[label];
        if (line->is_divergent || target > nearest_parked(marker))
            park(marker, target > i ? target : next_instruction(code, i + 1));
        uint32_t *exit = &marker->loop_exits[label];
        if (target <= i && marker->parked.count && (!*exit || nearest_parked(marker) < *exit)) {
            *exit = nearest_parked(marker);
            must_repeat = true;
        }
    }
    return must_repeat;
}

void adreno_mark_join_points(AdrenoGenerator *generator, AdrenoCode *code)
{
    Marker marker = {generator, code, .positions = arena_array(generator->arena, uint32_t, code->label_count),
                     .loop_exits = arena_array(generator->arena, uint32_t, code->label_count)};
    for (uint32_t i = 0; i < code->lines.count; i++) {
        if (code->lines.items[i].instruction.opcode == A6_LABEL)
            marker.positions[code->lines.items[i].instruction.offset] = next_instruction(code, i);
    }
    while (walk(&marker)) {
    }
}
