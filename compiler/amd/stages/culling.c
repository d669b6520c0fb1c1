/* The tests by which a shader drops a triangle that the rasterizer would find no sample in. Each may keep one
 * that it cannot judge, such as one with NaN: the rasterizer tests again. */
#include "amd/stages/frame.h"

#include <math.h>

/* Testing fewer triangles costs more than it saves. */
enum { LEAST_PRIMITIVES = 16 };

/* Part of the shader runs twice, the second time in other lanes. */
static bool may_be_split(const Lowering *lowering)
{
    return !lowering->usage.system_values[LOWER_SUBGROUP_LANE] &&
           !(lowering->usage.intrinsics & AMD_ID(COUNT_BELOW)) &&
           !(lowering->reconverges_maximally && lowering->observes_subgroups);
}

bool amd_would_cull(const AmdProgram *program)
{
    const AmdNeighbours *neighbours = amd_neighbours(program);
    unsigned inputs = neighbours->knows_fragment ? __builtin_popcountll(neighbours->fragment_slots) : 0;
    /* The driver then fetches all attributes first, in code of its own. */
    bool has_late_fetch = program->job->state->late_attributes && program->launch.vertex_buffers;
    return program->chip->most_inputs_to_cull && inputs <= program->chip->most_inputs_to_cull &&
           program->launch.primitive_vertices == 3 && !program->writes_memory && !has_late_fetch &&
           may_be_split(program->lowering);
}

IrValue *amd_culling_is_on(AmdFrame *frame)
{
    IrBuilder *builder = &frame->builder;
    IrValue *has_enough = amd_argument_has(frame, AMD_ARGUMENT_GROUP_INFO,
                                           (512U - LEAST_PRIMITIVES) << AMD_GROUP_PRIMITIVES_BIT);
    IrValue *tests =
        emit(builder, IR_BCSEL, has_enough,
             emit_word(builder, AMD_CULL_FRONT | AMD_CULL_BACK | AMD_CULL_SMALL), emit_word(builder, 0));
    IrValue *settings = amd_build_argument(builder, AMD_ARGUMENT_CULL_SETTINGS, 0);
    return emit_int(builder, IR_INE, emit(builder, IR_IAND, settings, tests), 0);
}

static IrValue *as_float(IrBuilder *builder, IrValue *word)
{
    return word->type->kind == IR_TYPE_FLOAT ? word : emit_convert(builder, IR_BITS_FLOAT, 32, word);
}

static IrValue *number(IrBuilder *builder, double value)
{
    return ir_float_constant(builder->shader, ir_float_type(builder->shader, 32), value);
}

AmdCorner amd_project(AmdFrame *frame, IrValue *const *position)
{
    IrBuilder *builder = &frame->builder;
    IrValue *axes[4];
    for (unsigned i = 0; i < 4; i++)
        axes[i] = position[i] ? as_float(builder, position[i]) : number(builder, i == 3);
    if (ir_is_constant(axes[3], AMD_FLOAT_ONE))
        return (AmdCorner){axes[0], axes[1], axes[3]};
    IrValue *scale = emit(builder, IR_FRCP, axes[3]), *x = emit(builder, IR_FMUL, axes[0], scale);
    return (AmdCorner){x, emit(builder, IR_FMUL, axes[1], scale), axes[3]};
}

IrValue *amd_negative_distances(AmdFrame *frame, const AmdOutputs *outputs)
{
    IrBuilder *builder = &frame->builder;
    IrValue *bits = NULL;
    for (unsigned i = 0; i < 8; i++) {
        IrValue *distance = outputs->slots[LOWER_SLOT_DISTANCES0 + i / 4][i % 4];
        if (!distance)
            continue;
        IrValue *bit = emit(builder, IR_BCSEL, emit_float(builder, IR_FLT, as_float(builder, distance), 0),
                            emit_word(builder, 1U << i), emit_word(builder, 0));
        if (!ir_is_constant(bit, 0))
            bits = bits ? emit(builder, IR_IOR, bits, bit) : bit;
    }
    return bits;
}

static IrValue *of_three(IrBuilder *builder, IrOp op, IrValue *a, IrValue *b, IrValue *c)
{
    return emit(builder, op, emit(builder, op, a, b), c);
}

/* Each corner behind the eye mirrors the triangle. */
static IrValue *faces_away(AmdFrame *frame, const AmdCorner *corners, IrValue *const *is_behind)
{
    IrBuilder *builder = &frame->builder;
    IrValue *dx[2], *dy[2];
    for (unsigned i = 0; i < 2; i++) {
        dx[i] = emit(builder, IR_FSUB, corners[i + 1].x, corners[0].x);
        dy[i] = emit(builder, IR_FSUB, corners[i + 1].y, corners[0].y);
    }
    IrValue *product = emit(builder, IR_FMUL, dx[1], dy[0]);
    IrValue *area = emit(builder, IR_FFMA, emit(builder, IR_FNEG, dx[0]), dy[1], product);
    IrValue *is_mirrored = of_three(builder, IR_IXOR, is_behind[0], is_behind[1], is_behind[2]);
    area = emit(builder, IR_BCSEL, is_mirrored, emit(builder, IR_FNEG, area), area);

    IrValue *is_counterclockwise = emit(builder, IR_FLT, number(builder, 0), area);
    IrValue *is_front =
        emit(builder, IR_IEQ, is_counterclockwise,
             amd_argument_has(frame, AMD_ARGUMENT_CULL_SETTINGS, AMD_FRONT_IS_COUNTERCLOCKWISE));
    IrValue *culls_front = amd_argument_has(frame, AMD_ARGUMENT_CULL_SETTINGS, AMD_CULL_FRONT);
    IrValue *is_culled = emit(builder, IR_BCSEL, is_front, culls_front,
                              amd_argument_has(frame, AMD_ARGUMENT_CULL_SETTINGS, AMD_CULL_BACK));
    is_culled = emit(builder, IR_IOR, is_culled, emit_float(builder, IR_FEQ, area, 0));
    return emit(builder, IR_IAND, is_culled,
                emit_float(builder, IR_FLT, emit(builder, IR_FABS, area), INFINITY));
}

typedef struct {
    IrValue *low[2], *high[2];
} Box;

/* Samples lie halfway between whole numbers, so none is between two ends that round alike. The box is widened
 * by the rasterizer's precision. */
static IrValue *misses_all_samples(AmdFrame *frame, const Box *box)
{
    enum { EXPONENT_BIT = 23, EXPONENT_BIAS = 127 };
    IrBuilder *builder = &frame->builder;
    IrValue *exponent = emit_int(builder, IR_ISHR, amd_build_argument(builder, AMD_ARGUMENT_CULL_SETTINGS, 0),
                                 AMD_CULL_PRECISION_BIT);
    IrValue *precision =
        as_float(builder, emit_int(builder, IR_ISHL, emit_int(builder, IR_IADD, exponent, EXPONENT_BIAS),
                                   EXPONENT_BIT));
    IrValue *misses[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        IrValue *scale = as_float(builder, amd_build_argument(builder, AMD_ARGUMENT_VIEWPORT, axis));
        IrValue *centre = as_float(builder, amd_build_argument(builder, AMD_ARGUMENT_VIEWPORT, 2 + axis));
        IrValue *low =
            emit(builder, IR_FSUB, emit(builder, IR_FFMA, box->low[axis], scale, centre), precision);
        IrValue *high =
            emit(builder, IR_FADD, emit(builder, IR_FFMA, box->high[axis], scale, centre), precision);
        low = emit(builder, IR_FROUND_EVEN, low);
        misses[axis] = emit(builder, IR_FEQ, low, emit(builder, IR_FROUND_EVEN, high));
    }
    return emit(builder, IR_IOR, misses[0], misses[1]);
}

static IrValue *box_is_empty(AmdFrame *frame, const AmdCorner *corners)
{
    IrBuilder *builder = &frame->builder;
    Box box;
    box.low[0] = of_three(builder, IR_NMIN, corners[0].x, corners[1].x, corners[2].x);
    box.high[0] = of_three(builder, IR_NMAX, corners[0].x, corners[1].x, corners[2].x);
    box.low[1] = of_three(builder, IR_NMIN, corners[0].y, corners[1].y, corners[2].y);
    box.high[1] = of_three(builder, IR_NMAX, corners[0].y, corners[1].y, corners[2].y);
    IrValue *is_before = emit_float(builder, IR_FLT, emit(builder, IR_NMIN, box.high[0], box.high[1]), -1);
    IrValue *is_after =
        emit(builder, IR_FLT, number(builder, 1), emit(builder, IR_NMAX, box.low[0], box.low[1]));
    IrValue *is_outside = emit(builder, IR_IOR, is_before, is_after);

    amd_if(frame, amd_argument_has(frame, AMD_ARGUMENT_CULL_SETTINGS, AMD_CULL_SMALL));
    IrValue *is_empty = emit(builder, IR_IOR, is_outside, misses_all_samples(frame, &box));
    amd_end_if(frame);
    return amd_phi(frame, is_empty, is_outside);
}

IrValue *amd_may_be_visible(AmdFrame *frame, const AmdCorner *corners, IrValue *const *distances)
{
    IrBuilder *builder = &frame->builder;
    IrValue *is_behind[3];
    for (unsigned i = 0; i < 3; i++)
        is_behind[i] = emit_float(builder, IR_FLT, corners[i].w, 0);
    IrValue *is_ahead = emit(builder, IR_FLT, number(builder, 0),
                             of_three(builder, IR_NMAX, corners[0].w, corners[1].w, corners[2].w));
    if (distances[0]) {
        IrValue *all_negative = of_three(builder, IR_IAND, distances[0], distances[1], distances[2]);
        is_ahead = emit(builder, IR_IAND, is_ahead, emit_int(builder, IR_IEQ, all_negative, 0));
    }
    /* The corners do not bound a triangle that reaches behind the eye. */
    IrValue *has_no_box = of_three(builder, IR_IOR, is_behind[0], is_behind[1], is_behind[2]);

    amd_if(frame,
           emit(builder, IR_IAND, is_ahead, emit(builder, IR_INOT, faces_away(frame, corners, is_behind))));
    IrValue *is_visible =
        emit(builder, IR_IOR, has_no_box, emit(builder, IR_INOT, box_is_empty(frame, corners)));
    amd_end_if(frame);
    return amd_phi(frame, is_visible, emit_bool(builder, false));
}
