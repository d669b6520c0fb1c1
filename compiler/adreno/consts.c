/* The const file, and what the preamble puts there: rows of uniform buffers, and the results of work that is
 * the same for a whole draw. */
#include "adreno/generator.h"

#include <stdlib.h>

enum {
    /* In components. A compute shader has so many, and so do two graphics stages that share their 512 vec4.
     */
    CONST_FILE = 1024,
    LITERAL_RESERVE = 128,
    CHUNK_ROWS = 4, /* ldc.k copies multiples of this */
    CHUNK = 4 * CHUNK_ROWS,
};

typedef struct {
    const IrValue *descriptor;
    uint32_t number; /* in the buffer */
    uint32_t first_const;
} Chunk;

typedef struct {
    AdrenoGenerator *generator;
    uint32_t room; /* components that are not spoken for */
    HashSet chunk_set;
    ARRAY(Chunk *) chunks;
} Planner;

static uint32_t round_up(uint32_t value, uint32_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* ---- Rows of uniform buffers ---- */

static bool is_same_chunk(const void *item, const void *key)
{
    const Chunk *a = item, *b = key;
    return a->descriptor == b->descriptor && a->number == b->number;
}

static uint32_t descriptor_order(const IrValue *descriptor)
{
    return descriptor ? descriptor->index + 1 : 0;
}

static HashSlot *find_chunk(Planner *planner, const IrValue *descriptor, uint32_t number)
{
    Chunk key = {descriptor, number, 0};
    uint32_t hash = hash_combine(descriptor_order(descriptor), number);
    return hash_set_slot(planner->generator->arena, &planner->chunk_set, hash, is_same_chunk, &key);
}

/* The chunks that a load may touch. Returns false if they are better left in memory: ldc fetches an indexed
 * row in fewer instructions than a0.x does. */
static bool find_extent(const LowerAccess *access, uint32_t *first, uint32_t *last)
{
    if (access->offset->op == IR_CONSTANT) {
        uint64_t word = access->offset->bits * (access->alignment / 4) + access->constant_offset / 4;
        *first = word / CHUNK;
        *last = (word + access->count - 1) / CHUNK;
        return word < UINT16_MAX;
    }
    *first = 0;
    *last = (access->limit - 1) / 4 / CHUNK;
    return access->alignment != 16 && access->limit && *last < CONST_FILE / CHUNK;
}

static void promote(Planner *planner, const IrValue *value)
{
    AdrenoGenerator *generator = planner->generator;
    LowerAccess access = lower_access(value);
    uint32_t first, last, missing = 0;
    if ((access.space != LOWER_SPACE_UNIFORM && access.space != LOWER_SPACE_CONSTANT) ||
        !adreno_is_fixed_descriptor(access.descriptor) || !find_extent(&access, &first, &last))
        return;
    for (uint32_t number = first; number <= last; number++)
        missing += !find_chunk(planner, access.descriptor, number)->item;
    if (missing * CHUNK > planner->room)
        return;

    planner->room -= missing * CHUNK;
    generator->places[value->index] |= PLACE_PROMOTED;
    for (uint32_t number = first; number <= last; number++) {
        HashSlot *slot = find_chunk(planner, access.descriptor, number);
        if (slot->item)
            continue;
        slot->item = arena_copy(generator->arena, &(Chunk){access.descriptor, number, 0}, 1, sizeof(Chunk));
        array_push(generator->arena, &planner->chunks, slot->item);
    }
}

static int compare_chunks(const void *left, const void *right)
{
    const Chunk *a = *(Chunk *const *)left, *b = *(Chunk *const *)right;
    uint64_t key_a = (uint64_t)descriptor_order(a->descriptor) << 32 | a->number;
    uint64_t key_b = (uint64_t)descriptor_order(b->descriptor) << 32 | b->number;
    return (key_a > key_b) - (key_a < key_b);
}

/* Returns the first component after them. */
static uint32_t lay_out_chunks(Planner *planner, uint32_t next)
{
    AdrenoGenerator *generator = planner->generator;
    if (!planner->chunks.count)
        return next;
    qsort(planner->chunks.items, planner->chunks.count, sizeof(Chunk *), compare_chunks);
    next = round_up(next, CHUNK);
    for (uint32_t i = 0; i < planner->chunks.count; i++, next += CHUNK) {
        Chunk *chunk = planner->chunks.items[i];
        const Chunk *previous = i ? planner->chunks.items[i - 1] : NULL;
        chunk->first_const = next;
        if (!previous || previous->descriptor != chunk->descriptor || previous->number + 1 != chunk->number)
            array_push(generator->arena, &generator->ranges,
                       (AdrenoRange){chunk->descriptor, chunk->number * CHUNK_ROWS, 0, next});
        generator->ranges.items[generator->ranges.count - 1].row_count += CHUNK_ROWS;
    }
    return next;
}

static int32_t promoted_origin(Planner *planner, const IrValue *value)
{
    LowerAccess access = lower_access(value);
    uint32_t first, last;
    find_extent(&access, &first, &last);
    const Chunk *chunk = find_chunk(planner, access.descriptor, first)->item;
    return (int32_t)chunk->first_const - (int32_t)(first * CHUNK);
}

/* ---- Where each value is computed ---- */

/* Whether the main program reads the value from the const file at no cost, given the chance. */
static bool is_free(const IrValue *value)
{
    while (value->op == IR_FLOAT_BITS || value->op == IR_BITS_FLOAT || value->op == IR_EXTRACT)
        value = ir_operand(value, 0);
    if (lower_id(value) != LOWER_LOAD)
        return lower_id(value) == ADRENO_DRIVER_VALUE || lower_id(value) == LOWER_DESCRIPTOR;
    LowerAccess access = lower_access(value);
    return adreno_is_uniform_space(access.space) && access.offset->op == IR_CONSTANT &&
           adreno_is_fixed_descriptor(access.descriptor);
}

/* Users come first. Those that are not invariant, which include all phis, are in the main program. */
static void place_invariant(Planner *planner, const IrValue *value)
{
    uint8_t *places = planner->generator->places;
    unsigned needed = 0;
    for (const IrUse *use = value->uses; use; use = use->next)
        needed |= places[use->user->index] & PLACE_INVARIANT ? places[use->user->index] : PLACE_MAIN;
    needed &= PLACE_MAIN | PLACE_PREAMBLE;
    if (needed & PLACE_MAIN && planner->room && value->type->lanes == 1 && !is_free(value)) {
        planner->room--;
        needed = PLACE_PREAMBLE | PLACE_STORED;
    }
    places[value->index] |= needed;
}

static void place_values(Planner *planner, bool promotes)
{
    AdrenoGenerator *generator = planner->generator;
    ir_foreach_block_reverse (block, generator->lowering->function) {
        ir_foreach_instruction_reverse (value, block) {
            if (generator->places[value->index] & PLACE_INVARIANT)
                place_invariant(planner, value);
            else
                generator->places[value->index] = PLACE_MAIN;
            if (promotes && lower_id(value) == LOWER_LOAD && generator->places[value->index] & PLACE_MAIN)
                promote(planner, value);
        }
    }
}

void adreno_plan_consts(AdrenoGenerator *generator)
{
    AdrenoLaunch *launch = generator->launch;
    IrFunction *function = generator->lowering->function;
    adreno_find_invariants(generator);
    generator->const_indices = arena_array(generator->arena, int32_t, generator->shader->value_count);
    uint32_t next = launch->push_words + launch->driver_values.count;
    if (next > CONST_FILE - LITERAL_RESERVE - CHUNK)
        ir_unsupported(generator->shader, "%u bytes of push constants", 4 * launch->push_words);
    Planner planner = {generator, .room = CONST_FILE - LITERAL_RESERVE - CHUNK - next};
    place_values(&planner, adreno_pass_is_enabled(generator, "adreno_promote_uniforms"));

    uint32_t first_stored = next;
    ir_foreach_block (block, function) {
        ir_foreach_instruction (value, block) {
            if (generator->places[value->index] & PLACE_STORED)
                generator->const_indices[value->index] = (int32_t)next++;
        }
    }
    next = lay_out_chunks(&planner, next);
    ir_foreach_block (block, function) {
        ir_foreach_instruction (value, block) {
            if (generator->places[value->index] & PLACE_PROMOTED)
                generator->const_indices[value->index] = promoted_origin(&planner, value);
        }
    }
    generator->has_preamble = next != first_stored;
    launch->first_literal = round_up(next, 4);
}

/* ---- Literals ---- */

typedef struct {
    uint32_t bits;
    int32_t index;
} Literal;

static bool is_same_literal(const void *item, const void *key)
{
    return ((const Literal *)item)->bits == *(const uint32_t *)key;
}

int32_t adreno_literal(AdrenoGenerator *generator, uint32_t bits)
{
    AdrenoLaunch *launch = generator->launch;
    HashSlot *slot = hash_set_slot(generator->arena, &generator->literal_indices, hash_combine(0, bits),
                                   is_same_literal, &bits);
    if (!slot->item) {
        uint32_t index = launch->first_literal + launch->literals.count;
        if (index == CONST_FILE)
            return -1;
        slot->item = arena_copy(generator->arena, &(Literal){bits, (int32_t)index}, 1, sizeof(Literal));
        array_push(generator->arena, &launch->literals, bits);
    }
    return ((const Literal *)slot->item)->index;
}
