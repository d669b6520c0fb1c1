/* Gathers up to four instructions that do the same to the components of the same vectors, where the first of
 * them stands, as Turnip does for (rptN). Their neighbours then fill each other's delays, and the order that
 * results decides how many registers the schedule takes. */
#include "adreno/generator.h"

#include <string.h>

enum { MOST_COMPONENTS = 4, MOST_SOURCES = 3, ANY_CONSTANT = 0 };

/* What instructions must agree in. */
typedef struct {
    uint32_t op, bit_size;
    uint32_t sources[MOST_SOURCES]; /* the names of their vectors */
} Shape;

typedef struct {
    Shape shape;
    IrValue *last;
    uint32_t name, count;
} Vector;

/* By value index. */
typedef struct {
    uint32_t vector;   /* its name: 1 + the index of its first value */
    uint32_t position; /* in the program; one that has moved has that of its new neighbour */
} Component;

typedef struct {
    const AdrenoGenerator *generator;
    Arena *arena;
    Component *components;
    HashSet open_vectors; /* the latest of each shape */
} Gatherer;

static bool is_cast(const IrValue *value)
{
    return value->op == IR_FLOAT_BITS || value->op == IR_BITS_FLOAT;
}

/* What the preamble hands over comes a scalar at a time. */
static uint32_t vector_of(const Gatherer *gatherer, const IrValue *user, const IrValue *source)
{
    if (!source->block)
        return ANY_CONSTANT;
    const AdrenoGenerator *generator = gatherer->generator;
    if (adreno_is_invariant(generator, source) && !adreno_is_invariant(generator, user) &&
        !adreno_is_given_const(source))
        return 1 + source->index;
    return gatherer->components[source->index].vector;
}

/* What comes round a loop has no vector yet, and is likely to get one if it has the same operation. */
static bool describe_phi(const Gatherer *gatherer, const IrValue *phi, Shape *shape)
{
    if (phi->operand_count != 2)
        return false;
    const IrValue *second = ir_operand(phi, 1);
    shape->sources[0] = vector_of(gatherer, phi, ir_operand(phi, 0));
    shape->sources[1] = phi->block->construct == IR_LOOP ? second->op : vector_of(gatherer, phi, second);
    shape->sources[2] = phi->block->index;
    return true;
}

static bool describe_input(const IrValue *input, Shape *shape)
{
    switch (lower_id(input)) {
    case LOWER_INTERPOLATE: shape->sources[2] = lower_literal(input, 2); break;
    case LOWER_ATTRIBUTE:
    case LOWER_FLAT_INPUT:
    case ADRENO_RAW_INPUT:
    case ADRENO_WORKGROUP_ID: break;
    case LOWER_SYSTEM_VALUE:
        if (lower_literal(input, 0) != LOWER_LOCAL_ID)
            return false;
        break;
    default: return false;
    }
    shape->sources[0] = lower_id(input);
    shape->sources[1] = lower_literal(input, 0);
    return true;
}

/* Returns false for what stays alone. The chip cannot repeat rcp. */
static bool describe(const Gatherer *gatherer, const IrValue *value, Shape *shape)
{
    *shape = (Shape){value->op, value->type->bit_size, {0}};
    if (value->op == IR_PHI)
        return describe_phi(gatherer, value, shape);
    if (!ir_op_is_arithmetic(value->op))
        return describe_input(value, shape);
    if (value->op == IR_FRCP || value->operand_count > MOST_SOURCES)
        return false;
    for (uint32_t i = 0; i < value->operand_count; i++)
        shape->sources[i] = vector_of(gatherer, value, ir_operand(value, i));
    return true;
}

static bool has_shape(const void *vector, const void *shape)
{
    return !memcmp(&((const Vector *)vector)->shape, shape, sizeof(Shape));
}

static HashSlot *slot_for(Gatherer *gatherer, const Shape *shape)
{
    uint32_t hash = hash_combine(shape->op << 8 | shape->bit_size, shape->sources[0]);
    hash = hash_combine(hash, (uint64_t)shape->sources[1] << 32 | shape->sources[2]);
    return hash_set_slot(gatherer->arena, &gatherer->open_vectors, hash, has_shape, shape);
}

/* Nothing moves into a loop. */
static bool can_join(const Vector *vector, IrBlock *block)
{
    IrBlock *home = vector->last->block;
    if (vector->count == MOST_COMPONENTS)
        return false;
    if (home == block)
        return true;
    const IrBlock *loop = ir_innermost_loop(home);
    return ir_dominates(home, block) && (!loop || ir_loop_contains(loop, block));
}

/* Its operands have moved up already, but for the casts and extractions that name their components. Returns
 * the value. */
static IrValue *move_after(Gatherer *gatherer, IrValue *value, IrValue *place)
{
    uint32_t position = gatherer->components[place->index].position;
    for (uint32_t i = 0; i < value->operand_count && value->op != IR_PHI; i++) {
        IrValue *operand = ir_operand(value, i);
        if (operand->block && gatherer->components[operand->index].position > position)
            place = move_after(gatherer, operand, place);
    }
    ir_unlink(value);
    ir_insert(place->block, place->next, value);
    gatherer->components[value->index].position = position;
    return value;
}

static void gather(Gatherer *gatherer, IrValue *value)
{
    Component *component = &gatherer->components[value->index];
    if (is_cast(value) || value->op == IR_EXTRACT) {
        component->vector = vector_of(gatherer, ir_operand(value, 0), ir_operand(value, 0));
        return;
    }
    Shape shape;
    if (!describe(gatherer, value, &shape))
        return;
    HashSlot *slot = slot_for(gatherer, &shape);
    Vector *vector = slot->item;
    if (vector && can_join(vector, value->block)) {
        gatherer->generator->neighbours[value->index] = vector->last;
        vector->last = move_after(gatherer, value, vector->last);
        vector->count++;
        component->vector = vector->name;
        return;
    }
    slot->item = vector = vector ? vector : arena_new(gatherer->arena, Vector);
    *vector = (Vector){shape, value, component->vector, 1};
}

void adreno_gather_vectors(AdrenoGenerator *generator)
{
    Arena *scratch = generator->shader->scratch;
    Gatherer gatherer = {generator, scratch,
                         .components = arena_array(scratch, Component, generator->shader->value_count)};
    generator->neighbours = arena_array(generator->arena, const IrValue *, generator->shader->value_count);
    uint32_t position = 0;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction_safe (value, block) {
            gatherer.components[value->index] = (Component){1 + value->index, ++position};
            gather(&gatherer, value);
        }
    }
}
