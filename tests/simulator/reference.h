/* The interpreter of unoptimized IR. It runs all invocations in step, and knows nothing of the lowering. */
#pragma once

#include "simulator/world.h"

typedef struct Variable Variable;

/* Where a scalar of an input or output lies. */
typedef struct {
    const IrType *type; /* the scalar or vector that holds it, as declared */
    SpvBuiltIn built_in;
    uint32_t member; /* of a built-in */
    uint32_t location, component;
    bool is_flat, is_linear, is_centroid, is_sample;
    bool is_patch;   /* or of a mesh's primitive */
    unsigned vertex; /* in an array of vertices or primitives. Such an input of a fragment counts as flat */
    bool is_captured;
    uint32_t stream, buffer, stride, offset;
} Located;

/* A pointer, image or sampler. */
typedef struct Place {
    Variable *variable; /* NULL for a buffer address */
    const IrType *type;
    SimulatorResource resource, sampler;
    uint64_t offset; /* bytes with an explicit layout, else scalars */
    uint32_t matrix_stride;
    bool is_row_major;
    bool chooses_descriptor; /* with its next index */
    bool is_lost;            /* an index was unknown or out of bounds */
    bool is_in_heap;         /* `offset` is that of a descriptor */
    bool is_coherent;
    bool is_texel;
    SimulatorTexel texel;
} Place;

struct Variable {
    const IrValue *declaration;
    Scalar *scalars;    /* for each invocation in turn, or each group that shares it; NULL in a buffer */
    uint32_t sharers;   /* the size of such a group, or 0 */
    Located *locations; /* of an input's or output's scalars */
};

typedef struct {
    Scalar *scalars; /* for each invocation in turn; a constant has one set */
    Place *places;
    Variable *variable;
} Storage;

typedef struct {
    uint32_t *items, count;
} Lanes;

typedef struct {
    Simulation *simulation;
    const ReferenceStage *stage;
    World *world;
    IrShader *shader;
    Arena *arena;
    Storage *values;
    Scalar *shared_blocks; /* the words of those with an explicit layout */
    bool *is_gone, *is_helper;
    bool *is_doubtful; /* took a branch that could have gone either way, so all that it does is unknown */
    uint64_t steps, lane_steps;

    HashSet *races, accesses;
    uint32_t epoch; /* counts barriers */
    uint32_t (
        *fences)[2][2]; /* of the device that a lane has passed: by WorldDirection, for buffers and images */
    uint32_t (*workgroup_fences)[2]; /* likewise those that release to the workgroup */
    bool found_race, shared_is_doubtful;

    struct Emission *emissions; /* of a geometry shader, by lane */
    uint32_t counts[3];         /* of a mesh, or of a task shader's launch */
    bool has_counts, writes_clip_distances;
    ARRAY(Located) captures;

    /* What is being executed. */
    const IrValue *instruction;
    Lanes lanes;
    uint32_t lane;
} Reference;

/* ---- reference.c ---- */

Scalar *reference_scalars(Reference *reference, const IrValue *value, uint32_t lane);
/* Of the present instruction and lane; they may be unresolved. */
Scalar *reference_operand(Reference *reference, uint32_t index);
Scalar *reference_result(Reference *reference);
/* An operand's scalar as an exact integer; false if it is not one. */
bool reference_integer(Reference *reference, uint32_t index, uint32_t member, InputUse use, int64_t *value);
_Noreturn void reference_refuse(Reference *reference);
void reference_doubt(Reference *reference, uint32_t lane);

/* ---- reference_numbers.c ---- */

/* A typed Scalar. */
typedef struct {
    Scalar scalar;
    unsigned size;
} Number;

Number number_operand(Reference *reference, uint32_t index, uint32_t member);
Number number_float(double value, unsigned size);
double number_value(Number number);
/* A float that is `value` give or take `error`, once rounded. */
Number number_near(Reference *reference, double value, double error, unsigned size);
/* The IR's arithmetic. `result_size` matters to conversions only. */
Number number_compute(Reference *reference, IrOp op, unsigned result_size, const Number *operands);
#define compute(reference, op, ...)                                                                          \
    number_compute(reference, op, 0, (const Number[IR_MAX_ARITHMETIC_OPERANDS]){__VA_ARGS__})
#define convert(reference, op, size, number)                                                                 \
    number_compute(reference, op, size, (const Number[IR_MAX_ARITHMETIC_OPERANDS]){number})
/* Resolves a float, and widens its error to what flushing and RelaxedPrecision may do to it. */
Number number_as_float(Reference *reference, Number number);

/* ---- reference_memory.c ---- */

static inline Scalar *reference_own_scalars(const Variable *variable, uint32_t lane)
{
    return variable->scalars +
           lane / MAX(variable->sharers, 1) * variable->declaration->type->element->scalar_count;
}

Variable *reference_variable(Reference *reference, const IrValue *declaration);
Place reference_place(Reference *reference, const IrValue *pointer);
/* An untyped pointer is taken to point to `type`. */
Place reference_typed_place(Reference *reference, const IrValue *pointer, const IrType *type);
/* Plain data among the descriptors of a heap. */
Place reference_heap_data(Reference *reference, const IrValue *pointer, const IrType *type);
/* The image, sampler or buffer whose descriptor a pointer leads to. */
Place reference_handle(Reference *reference, const IrValue *pointer, const IrType *type);
/* Makes `place` the present instruction's result. */
void reference_define_place(Reference *reference, const Place *place);
/* Counts the fence that the present instruction has in this operand and the next, in one direction. */
void reference_pass_fence(Reference *reference, uint32_t scope_operand, WorldDirection direction);
void reference_step(Reference *reference, Place *place, uint32_t operand);
void reference_load(Reference *reference, const Place *place, Scalar *result);
void reference_store(Reference *reference, const Place *place, const Scalar *values);

/* ---- reference_interface.c ---- */

void reference_fill_input(Reference *reference, Variable *variable);
void reference_interpolate(Reference *reference);

/* By 4 * slot + component; of size 0 where nothing is known. */
typedef struct {
    Number numbers[STAGE_LINK_PLACES];
} OutputWords;

/* The outputs that the lane has for one vertex, patch or primitive. A geometry shader's are then undefined.
 */
void reference_take_outputs(Reference *reference, uint32_t lane, bool is_patch, uint32_t element,
                            OutputWords *words);
void reference_find_captures(Reference *reference);

/* ---- reference_stages.c ---- */

/* Returns false unless it is one of a tessellation or geometry shader. */
bool reference_stage_built_in(const Reference *reference, const Located *located, uint32_t lane,
                              uint64_t *bits);
Scalar reference_stage_input(Reference *reference, const Located *located, uint32_t lane, const IrType *type);
void reference_transfer_payload(Reference *reference, Variable *variable);
/* Leaves the stage's results in the world. */
void reference_put_out(Reference *reference);

/* ---- Opaque instructions: these return false for what is not theirs. The last runs all lanes. ---- */

bool reference_emission(Reference *reference);
bool reference_algebra(Reference *reference);
bool reference_trinary(Reference *reference);
bool reference_glsl(Reference *reference);
bool reference_memory(Reference *reference);
bool reference_image(Reference *reference);
bool reference_across_lanes(Reference *reference);

Number reference_dot(Reference *reference, const Number *a, const Number *b, unsigned count);
/* Fills `numbers` with all scalars of an operand, and returns how many. */
unsigned reference_numbers(Reference *reference, uint32_t index, Number *numbers);
void reference_bitcast(Reference *reference);
