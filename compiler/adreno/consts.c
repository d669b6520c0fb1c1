/* The const file, and what the preamble puts there: rows of uniform buffers, and the results of work that is
 * the same for a whole draw. */
#include "adreno/stages.h"

#include <stdlib.h>

enum {
    LITERAL_RESERVE = 128, /* components */
    SAFE_SHARE = 100,      /* rows: a fifth of the file */
    MOST_ROWS = 256,       /* that one ldc.k copies */
};

typedef struct {
    uint64_t key; /* from chunk_key() */
    const IrValue *descriptor;
    uint32_t number; /* in the buffer */
    uint32_t first_const;
    uint32_t origin; /* of the block of its first load */
} Chunk;

typedef struct {
    AdrenoGenerator *generator;
    uint32_t room; /* components that are not spoken for */
    HashSet chunk_set;
    ARRAY(Chunk *) chunks;
    IrValues promoted;
} Planner;

/* A graphics stage may take what those compiled before it have left, but for a safe share for each of the
 * rest. A binning shader has the vertex shader's. */
void adreno_share_consts(AdrenoGenerator *generator)
{
    const AdrenoPipeline *pipeline = adreno_pipeline(generator);
    uint32_t rows = generator->chip->graphics_consts;
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage <= VKREFIT_STAGE_FRAGMENT; stage++) {
        if (stage != generator->lowering->stage && backend_find_stage(generator->job->pipeline, stage))
            rows -= stage > generator->lowering->stage ? pipeline->const_rows[stage] : SAFE_SHARE;
    }
    generator->const_limit =
        4 * (generator->lowering->stage == VKREFIT_STAGE_COMPUTE ? generator->chip->compute_consts : rows);
}

void adreno_record_consts(AdrenoGenerator *generator)
{
    if (generator->lowering->stage <= VKREFIT_STAGE_FRAGMENT)
        adreno_pipeline(generator)->const_rows[generator->lowering->stage] =
            adreno_const_rows(generator->launch);
}

/* ---- Rows of uniform buffers ---- */

/* Sorts by buffer, and then by place in it. */
static uint64_t chunk_key(const IrValue *descriptor, uint32_t number)
{
    return (uint64_t)(descriptor ? descriptor->index + 1 : 0) << 32 | number;
}

static Chunk *find_chunk(const Planner *planner, const IrValue *descriptor, uint32_t number)
{
    return hash_set_find_number(&planner->chunk_set, chunk_key(descriptor, number));
}

static Chunk *add_chunk(Planner *planner, const IrValue *descriptor, uint32_t number)
{
    Arena *scratch = planner->generator->shader->scratch;
    Chunk *chunk = arena_new(scratch, Chunk);
    *chunk = (Chunk){chunk_key(descriptor, number), descriptor, .number = number};
    hash_set_number_slot(scratch, &planner->chunk_set, chunk->key)->item = chunk;
    array_push(scratch, &planner->chunks, chunk);
    return chunk;
}

static void promote(Planner *planner, const IrValue *load)
{
    AdrenoGenerator *generator = planner->generator;
    AdrenoExtent extent = generator->extents[load->index];
    if (!extent.chunk_count || extent.chunk_count > generator->const_limit / ADRENO_CHUNK)
        return;
    const IrValue *descriptor = lower_access(load).descriptor;
    uint32_t end = extent.first_chunk + extent.chunk_count, missing = 0;
    for (uint32_t number = extent.first_chunk; number < end; number++)
        missing += !find_chunk(planner, descriptor, number);
    if (missing * ADRENO_CHUNK > planner->room)
        return;

    planner->room -= missing * ADRENO_CHUNK;
    generator->places[load->index] |= PLACE_PROMOTED;
    for (uint32_t number = extent.first_chunk; number < end; number++) {
        Chunk *chunk = find_chunk(planner, descriptor, number);
        if (!chunk)
            chunk = add_chunk(planner, descriptor, number);
        chunk->origin = load->block->origin ? load->block->origin : load->origin;
    }
}

static int compare_chunks(const void *left, const void *right)
{
    return ORDER((*(Chunk *const *)left)->key, (*(Chunk *const *)right)->key);
}

/* Returns the first component after them. */
static uint32_t lay_out_chunks(Planner *planner, uint32_t next)
{
    AdrenoGenerator *generator = planner->generator;
    if (!planner->chunks.count)
        return next;
    array_sort(&planner->chunks, compare_chunks);
    next = round_up(next, ADRENO_CHUNK);
    for (uint32_t i = 0; i < planner->chunks.count; i++, next += ADRENO_CHUNK) {
        Chunk *chunk = planner->chunks.items[i];
        chunk->first_const = next;
        bool continues_range = i && planner->chunks.items[i - 1]->key + 1 == chunk->key &&
                               generator->ranges.items[generator->ranges.count - 1].row_count < MOST_ROWS;
        if (!continues_range)
            array_push(
                generator->arena, &generator->ranges,
                (AdrenoRange){chunk->descriptor, chunk->number * ADRENO_CHUNK_ROWS, 0, next, chunk->origin});
        generator->ranges.items[generator->ranges.count - 1].row_count += ADRENO_CHUNK_ROWS;
    }
    return next;
}

static int32_t promoted_base(const Planner *planner, const IrValue *value)
{
    uint32_t first = planner->generator->extents[value->index].first_chunk;
    const Chunk *chunk = find_chunk(planner, lower_access(value).descriptor, first);
    return (int32_t)chunk->first_const - (int32_t)(first * ADRENO_CHUNK);
}

/* ---- Where each value is computed ---- */

/* Users come first. Those that are not invariant, which include all phis, are in the main program. */
static void place_invariant(Planner *planner, const IrValue *value)
{
    uint8_t *places = planner->generator->places;
    unsigned needed = 0;
    for (const IrUse *use = value->uses; use; use = use->next)
        needed |= adreno_is_invariant(planner->generator, use->user) ? places[use->user->index] : PLACE_MAIN;
    needed &= PLACE_MAIN | PLACE_PREAMBLE;
    if (needed & PLACE_MAIN && planner->room && value->type->lanes == 1 && !adreno_is_given_const(value)) {
        planner->room--;
        needed = PLACE_PREAMBLE | PLACE_STORED;
    }
    places[value->index] |= needed;
}

static void place_values(Planner *planner)
{
    AdrenoGenerator *generator = planner->generator;
    ir_foreach_block_reverse (block, generator->lowering->function) {
        ir_foreach_instruction_reverse (value, block) {
            if (adreno_is_invariant(planner->generator, value))
                place_invariant(planner, value);
            else
                generator->places[value->index] = PLACE_MAIN;
            if (generator->extents && generator->places[value->index] & PLACE_MAIN)
                promote(planner, value);
            if (generator->places[value->index] & PLACE_PREAMBLE)
                array_push(generator->arena, &generator->preamble_values, value);
            if (generator->places[value->index] & PLACE_PROMOTED)
                array_push(generator->shader->scratch, &planner->promoted, value);
        }
    }
}

void adreno_plan_consts(AdrenoGenerator *generator)
{
    AdrenoLaunch *launch = generator->launch;
    generator->places = arena_array(generator->arena, uint8_t, generator->shader->value_count);
    generator->const_indices = arena_array(generator->arena, int32_t, generator->shader->value_count);
    uint32_t next = launch->push_words + launch->driver_values.count;
    if (generator->chip->loads_consts_in_preamble && launch->driver_values.count) {
        launch->push_words = round_up(launch->push_words, ADRENO_CHUNK);
        next = launch->push_words + round_up(launch->driver_values.count, 4);
    }
    /* Aligning the chunks may take the room of one. */
    uint32_t room = generator->const_limit - LITERAL_RESERVE - ADRENO_CHUNK;
    if (next > room)
        ir_unsupported(generator->shader, "%u bytes of push constants", 4 * launch->push_words);
    Planner planner = {generator, .room = room - next};
    place_values(&planner);

    uint32_t first_stored = next;
    for (uint32_t i = generator->preamble_values.count; i-- > 0;) {
        uint32_t index = generator->preamble_values.items[i]->index;
        if (generator->places[index] & PLACE_STORED)
            generator->const_indices[index] = (int32_t)next++;
    }
    next = lay_out_chunks(&planner, next);
    array_foreach (IrValue *, load, &planner.promoted)
        generator->const_indices[(*load)->index] = promoted_base(&planner, *load);
    generator->needs_preamble = next != first_stored;
    launch->first_literal = round_up(next, 4);
    launch->constant_data = generator->lowering->constant_data;
}

/* ---- Literals ---- */

typedef struct {
    uint64_t bits; /* the key */
    int32_t index;
} Literal;

int32_t adreno_literal(AdrenoGenerator *generator, uint32_t bits)
{
    AdrenoLaunch *launch = generator->launch;
    HashSlot *slot = hash_set_number_slot(generator->arena, &generator->literal_indices, bits);
    if (!slot->item) {
        uint32_t index = launch->first_literal + launch->literals.count;
        if (index == generator->const_limit)
            return -1;
        slot->item = arena_copy(generator->arena, &(Literal){bits, (int32_t)index}, 1, sizeof(Literal));
        array_push(generator->arena, &launch->literals, bits);
    }
    return ((const Literal *)slot->item)->index;
}
