/* Marks with (jp) each place at which parked fibers resume.
 *
 * A divergent branch parks the fibers that are bound for the later address. So does any forward branch that
 * passes over a place where others are parked, since those have to run first. */
#include "adreno/generator.h"

#include <string.h>

typedef struct {
    AdrenoGenerator *generator;
    AdrenoLines *lines;
    uint32_t *positions; /* by label: the line of its instruction */
    /* By label: the nearest line after its loop at which fibers may wait while it goes round; 0 if none. */
    uint32_t *loop_exits;
    Words parked; /* lines, the nearest last */
} Marker;

static uint32_t next_instruction(const AdrenoLines *lines, uint32_t line)
{
    while (adreno_is_label(&lines->items[line]))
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
    array_push(marker->generator->shader->scratch, parked, 0);
    memmove(&parked->items[place + 1], &parked->items[place], (parked->count - 1 - place) * sizeof(uint32_t));
    parked->items[place] = line;
    marker->lines->items[line].instruction.flags |= FLAG_JP;

    AdrenoFootprint *footprint = &marker->generator->launch->footprint;
    footprint->branch_stack = MAX(footprint->branch_stack, parked->count);
}

/* Returns whether a loop turned out to go round with fibers parked that the walk had not known of. */
static bool walk(Marker *marker)
{
    const AdrenoLines *lines = marker->lines;
    bool must_repeat = false;
    for (uint32_t i = 0; i < lines->count; i++) {
        const AdrenoLine *line = &lines->items[i];
        uint32_t label = line->label;
        if (nearest_parked(marker) == i)
            marker->parked.count--;
        if (adreno_is_label(line) && marker->loop_exits[label])
            park(marker, marker->loop_exits[label]);
        if (!adreno_is_branch(line))
            continue;

        uint32_t target = marker->positions[label];
        if (line->instruction.flags & FLAG_DIVERGENT || target > nearest_parked(marker))
            park(marker, target > i ? target : next_instruction(lines, i + 1));
        uint32_t *exit = &marker->loop_exits[label];
        if (target <= i && marker->parked.count && (!*exit || nearest_parked(marker) < *exit)) {
            *exit = nearest_parked(marker);
            must_repeat = true;
        }
    }
    return must_repeat;
}

void adreno_mark_join_points(AdrenoGenerator *generator)
{
    Arena *scratch = generator->shader->scratch;
    AdrenoLines *lines = &generator->lines;
    Marker marker = {generator, lines, .positions = adreno_find_labels(scratch, lines),
                     .loop_exits = arena_array(scratch, uint32_t, lines->label_count)};
    for (uint32_t label = 0; label < lines->label_count; label++)
        marker.positions[label] = next_instruction(lines, marker.positions[label]);
    while (walk(&marker)) {
    }
}
