/* Inputs and outputs. */
#include "backend/lower/translate.h"

#include <spirv/unified1/GLSL.std.450.h>

/* ---- Locations ---- */

typedef struct {
    Translator *translator;
    InterfaceScalar *next;
    uint32_t location, built_in_index;
} Walk;

static void apply_decorations(Walk *walk, InterfaceScalar *scalar, const IrAnnotations *annotations,
                              int32_t member)
{
    const Lowering *lowering = walk->translator->lowering;
    for (const IrDecoration *decoration = ir_first_decoration(annotations, member);
         decoration && decoration->member == member; decoration = decoration->next) {
        switch (decoration->kind) {
        case SpvDecorationLocation: walk->location = decoration->literals[0]; break;
        case SpvDecorationComponent: scalar->index = decoration->literals[0]; break;
        case SpvDecorationBuiltIn:
            scalar->built_in = decoration->literals[0];
            walk->built_in_index = 0;
            break;
        case SpvDecorationStream: scalar->stream = decoration->literals[0]; break;
        case SpvDecorationFlat: scalar->is_flat = true; break;
        case SpvDecorationNoPerspective: scalar->is_linear = true; break;
        case SpvDecorationCentroid: scalar->is_centroid = true; break;
        case SpvDecorationSample: scalar->is_sample = true; break;
        case SpvDecorationPerVertexKHR:
            if (!scalar->is_per_vertex)
                lower_refuse(lowering->shader, "PerVertexKHR");
            break;
        case SpvDecorationPerPrimitiveEXT:
            if (!lowering->options.has_primitive_inputs && lowering->stage != VKREFIT_STAGE_MESH)
                lower_refuse(lowering->shader, "PerPrimitiveEXT");
            scalar->is_flat = true;
            break;
        case SpvDecorationExplicitInterpAMD: lower_refuse(lowering->shader, "ExplicitInterpAMD");
        default: break;
        }
    }
}

/* `scalar` has the qualifiers so far, and its index is the first component. */
static void lay_out(Walk *walk, const IrType *type, InterfaceScalar scalar)
{
    if (!type->lanes) {
        if (!ir_type_is_composite(type))
            translate_refuse(walk->translator);
        for (uint32_t i = 0; i < type->length; i++) {
            InterfaceScalar member = scalar;
            if (type->kind == IR_TYPE_STRUCT)
                apply_decorations(walk, &member, type->annotations, i);
            lay_out(walk, ir_member_type(type, i), member);
        }
        return;
    }
    uint32_t component = scalar.index;
    scalar.type = (type->lanes > 1 ? type->element : type)->signless;
    scalar.is_signed = type->is_signed;
    for (unsigned lane = 0; lane < type->lanes; lane++) {
        scalar.index =
            scalar.built_in == SpvBuiltInMax ? 4 * walk->location + component : walk->built_in_index++;
        component += type->bit_size == 64 ? 2 : 1;
        *walk->next++ = scalar;
    }
    if (scalar.built_in != SpvBuiltInMax)
        return;
    uint32_t taken = (component + 3) / 4;
    if (walk->location >= LOWER_LOCATION_COUNT || walk->location + taken > LOWER_LOCATION_COUNT)
        ir_unsupported(walk->translator->shader, "a location past %d", LOWER_LOCATION_COUNT - 1);
    walk->location += taken;
}

/* An array with an element for each vertex of the primitive, all at the same locations. */
static void lay_out_vertices(Walk *walk, const IrType *type, InterfaceScalar scalar)
{
    if (type->kind != IR_TYPE_ARRAY || type->length > 3)
        ir_unsupported(walk->translator->shader, "a per-vertex input that is no array of at most 3");
    uint32_t location = walk->location;
    for (; scalar.vertex < type->length; scalar.vertex++) {
        walk->location = location;
        lay_out(walk, type->element, scalar);
    }
}

void translate_lay_out_interface(Translator *translator, Variable *variable, const IrType *type)
{
    const IrValue *declaration = variable->declaration;
    if (type->scalar_count > TRANSLATE_SCALAR_LIMIT)
        ir_unsupported(translator->shader, "a location past %d", LOWER_LOCATION_COUNT - 1);
    variable->interface = arena_array(translator->arena, InterfaceScalar, type->scalar_count);
    Walk walk = {.translator = translator, .next = variable->interface};
    InterfaceScalar scalar = {.built_in = SpvBuiltInMax, .is_relaxed = declaration->flags & IR_FLAG_RELAXED};
    scalar.packs_distances = variable->kind != VARIABLE_INDEXED && translator->lowering->gathers_outputs;
    scalar.is_per_vertex =
        translator->lowering->options.has_barycentrics &&
        ir_find_decoration(declaration->annotations, IR_NO_MEMBER, SpvDecorationPerVertexKHR);
    apply_decorations(&walk, &scalar, declaration->annotations, IR_NO_MEMBER);
    if (ir_decoration_literal(declaration->annotations, IR_NO_MEMBER, SpvDecorationIndex, 0)) {
        translator->lowering->has_dual_source = true;
        walk.location++;
    }
    (scalar.is_per_vertex ? lay_out_vertices : lay_out)(&walk, type, scalar);
}

static uint32_t declared_distances(const Translator *translator, SpvStorageClass storage, SpvBuiltIn built_in)
{
    const IrValues *variables = &translator->shader->variables;
    for (uint32_t i = 0; i < variables->count; i++) {
        const IrValue *variable = variables->items[i];
        if (variable->type->storage == storage &&
            ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, SpvBuiltInMax) ==
                built_in)
            return variable->type->element->length;
    }
    return 0;
}

static uint32_t place_distance(const Translator *translator, const InterfaceScalar *scalar)
{
    const Lowering *lowering = translator->lowering;
    bool is_cull = scalar->built_in == SpvBuiltInCullDistance;
    uint32_t distance =
        scalar->index + (is_cull && scalar->packs_distances ? lowering->clip_distance_count : 0);
    if (distance >= 8)
        ir_unsupported(translator->shader, "more than 8 clip and cull distances");
    return 4 * (is_cull && !scalar->packs_distances ? LOWER_SLOT_CULL_DISTANCES0 : LOWER_SLOT_DISTANCES0) +
           distance;
}

uint32_t translate_find_place(const Translator *translator, const InterfaceScalar *scalar)
{
    switch (scalar->built_in) {
    case SpvBuiltInMax: return scalar->index;
    case SpvBuiltInPosition: return 4 * LOWER_SLOT_POSITION + scalar->index;
    case SpvBuiltInPointSize: return 4 * LOWER_SLOT_POINT_SIZE;
    case SpvBuiltInLayer: return 4 * LOWER_SLOT_LAYER;
    case SpvBuiltInViewportIndex: return 4 * LOWER_SLOT_VIEWPORT;
    case SpvBuiltInPrimitiveShadingRateKHR: return 4 * LOWER_SLOT_SHADING_RATE;
    case SpvBuiltInPrimitiveId: return 4 * LOWER_SLOT_PRIMITIVE_ID;
    case SpvBuiltInPointCoord: return 4 * LOWER_SLOT_POINT_COORD + scalar->index;
    case SpvBuiltInFragDepth: return 4 * LOWER_SLOT_DEPTH;
    case SpvBuiltInFragStencilRefEXT: return 4 * LOWER_SLOT_STENCIL;
    case SpvBuiltInSampleMask: return 4 * LOWER_SLOT_SAMPLE_MASK + scalar->index % 4;
    case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: return place_distance(translator, scalar);
    case SpvBuiltInTessLevelOuter: return 4 * LOWER_SLOT_OUTER_LEVELS + scalar->index % 4;
    case SpvBuiltInTessLevelInner: return 4 * LOWER_SLOT_INNER_LEVELS + scalar->index % 4;
    case SpvBuiltInPrimitivePointIndicesEXT:
    case SpvBuiltInPrimitiveLineIndicesEXT:
    case SpvBuiltInPrimitiveTriangleIndicesEXT: return 4 * LOWER_SLOT_INDICES + scalar->index % 4;
    case SpvBuiltInCullPrimitiveEXT: return 4 * LOWER_SLOT_CULL_PRIMITIVE;
    default: lower_refuse(translator->shader, spirv_enumerant_name("BuiltIn", scalar->built_in));
    }
}

/* ---- Attributes and varyings ---- */

/* Moves the barycentrics from the pixel's centre along their slopes. */
static void move_barycentrics(Translator *translator, LowerSystemValue center, bool is_sample,
                              IrValue **moved)
{
    IrBuilder *builder = translator->builder;
    IrValue **operand = translate_operand(translator, 1), *offset[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        offset[axis] = is_sample ? emit_float(builder, IR_FADD,
                                              translate_sample_position(builder, operand[0], axis), -0.5)
                                 : emit_convert(builder, IR_F2F, 32, operand[axis]);
    }
    for (unsigned i = 0; i < 2; i++) {
        IrValue *start = moved[i] = emit_system_value(builder, center, i);
        for (unsigned axis = 0; axis < 2; axis++) {
            IrValue *slope = translate_derivative(builder, start, axis, false);
            moved[i] = emit(builder, IR_FADD, moved[i], emit(builder, IR_FMUL, slope, offset[axis]));
        }
    }
}

/* The barycentrics that the present instruction asks for. Fills `moved` if they are no system value. */
static LowerSystemValue choose_barycentrics(Translator *translator, const InterfaceScalar *scalar,
                                            IrValue **moved)
{
    const IrValue *instruction = translator->instruction;
    uint32_t function = instruction->op == IR_SPIRV ? instruction->spirv->set_opcode : GLSLstd450Bad;
    LowerSystemValue barycentrics = scalar->is_linear ? LOWER_LINEAR_CENTER : LOWER_PERSPECTIVE_CENTER;
    if (translate_is_single_sampled(translator) && function != GLSLstd450InterpolateAtOffset)
        return barycentrics;
    if (function == GLSLstd450InterpolateAtSample || function == GLSLstd450InterpolateAtOffset)
        move_barycentrics(translator, barycentrics, function == GLSLstd450InterpolateAtSample, moved);
    else if (function == GLSLstd450InterpolateAtCentroid || (scalar->is_centroid && !scalar->is_sample))
        barycentrics += LOWER_PERSPECTIVE_CENTROID - LOWER_PERSPECTIVE_CENTER;
    else if (scalar->is_sample || translator->lowering->job->state->sample_shading)
        barycentrics += LOWER_PERSPECTIVE_SAMPLE - LOWER_PERSPECTIVE_CENTER;
    return barycentrics;
}

static IrValue *interpolate(Translator *translator, const InterfaceScalar *scalar, uint32_t place)
{
    IrValue *moved[2] = {0};
    LowerSystemValue barycentrics = choose_barycentrics(translator, scalar, moved);
    if (moved[0])
        return lower_build(
            translator->builder, LOWER_INTERPOLATE_AT, moved[0]->type,
            (LowerArguments){.operands = {moved[0], moved[1]}, .literals = {place / 4, place % 4}});
    return lower_build(translator->builder, LOWER_INTERPOLATE, ir_float_type(translator->shader, 32),
                       (LowerArguments){.literals = {place / 4, place % 4, barycentrics}});
}

static IrValue *choose_of_three(IrBuilder *builder, LowerSystemValue index, IrValue *const *values)
{
    IrValue *number = emit_system_value(builder, index, 0), *result = values[0];
    for (unsigned i = 1; i < 3; i++)
        result = emit(builder, IR_BCSEL, emit_int(builder, IR_IEQ, number, i), values[i], result);
    return result;
}

/* One component of BaryCoord. A line's second vertex is both p1 and p2. */
static IrValue *vertex_weight(Translator *translator, InterfaceScalar scalar)
{
    IrBuilder *builder = translator->builder;
    IrValue *corners[3] = {0}, *rotated[3];
    scalar.is_linear = scalar.built_in == SpvBuiltInBaryCoordNoPerspKHR;
    LowerSystemValue barycentrics = choose_barycentrics(translator, &scalar, corners + 1);
    for (unsigned i = 0; i < 2; i++) {
        if (!corners[1 + i])
            corners[1 + i] = emit_system_value(builder, barycentrics, i);
    }
    IrValue *sum = emit(builder, IR_FADD, corners[1], corners[2]);
    IrValue *zero = ir_zero(builder->shader, sum->type),
            *one = ir_float_constant(builder->shader, sum->type, 1);
    corners[0] = emit(builder, IR_FSUB, one, sum);
    unsigned vertex = scalar.index % 3;
    for (unsigned first = 0; first < 3; first++)
        rotated[first] = corners[(first + vertex) % 3];
    IrValue *const point[] = {one, zero, zero}, *const line[] = {corners[0], sum, zero};
    IrValue *const weights[] = {point[vertex], line[vertex],
                                choose_of_three(builder, LOWER_FIRST_CORNER, rotated)};
    return choose_of_three(builder, LOWER_LAST_VERTEX, weights);
}

const IrType *translate_word_type(const Translator *translator, const IrType *type)
{
    bool is_float = type->kind == IR_TYPE_FLOAT && type->bit_size < 64;
    return ir_vector_type(translator->shader, is_float ? IR_TYPE_FLOAT : IR_TYPE_INT, 32, 1);
}

IrValue *translate_from_input_words(IrBuilder *builder, IrValue *const *words, const IrType *type)
{
    return words[0]->type->kind == IR_TYPE_FLOAT ? emit_convert(builder, IR_F2F, type->bit_size, words[0])
                                                 : emit_from_words(builder, words, type);
}

IrValue *translate_input(Translator *translator, const InterfaceScalar *scalar)
{
    IrBuilder *builder = translator->builder;
    Lowering *lowering = translator->lowering;
    const IrType *type = scalar->type;
    bool is_float = type->kind == IR_TYPE_FLOAT;
    if (lowering->options.has_barycentrics &&
        (scalar->built_in == SpvBuiltInBaryCoordKHR || scalar->built_in == SpvBuiltInBaryCoordNoPerspKHR))
        return emit_convert(builder, IR_F2F, type->bit_size, vertex_weight(translator, *scalar));
    if (scalar->built_in != SpvBuiltInMax) {
        IrValue *value = translate_built_in(translator, scalar->built_in, scalar->index);
        if (value && type->bit_size == 64)
            return emit(builder, IR_PACK64, value, translate_built_in(translator, scalar->built_in, 1));
        if (value)
            return value;
        lowering->clip_distance_count =
            declared_distances(translator, SpvStorageClassInput, SpvBuiltInClipDistance);
        lowering->cull_distance_count =
            declared_distances(translator, SpvStorageClassInput, SpvBuiltInCullDistance);
    }

    uint32_t place = translate_find_place(translator, scalar);
    LowerIntrinsic id = lowering->stage == VKREFIT_STAGE_VERTEX ? LOWER_ATTRIBUTE : LOWER_FLAT_INPUT;
    if (scalar->is_per_vertex)
        id = LOWER_VERTEX_INPUT;
    if (id == LOWER_FLAT_INPUT && is_float && type->bit_size < 64 && !scalar->is_flat)
        return emit_convert(builder, IR_F2F, type->bit_size, interpolate(translator, scalar, place));
    IrValue *words[2];
    for (unsigned i = 0; i < (type->bit_size == 64 ? 2 : 1); i++, place++)
        words[i] = lower_build(builder, id, translate_word_type(translator, type),
                               (LowerArguments){.literals = {place / 4, place % 4, scalar->vertex}});
    return translate_from_input_words(builder, words, type);
}

/* ---- Outputs ---- */

/* A built-in array counts, whole, once any of it is written. */
static uint32_t written_distances(const Translator *translator, SpvBuiltIn built_in)
{
    uint32_t count = 0;
    bool is_written = false;
    for (uint32_t i = 0; i < translator->outputs.count; i++) {
        const Variable *variable = translator->outputs.items[i];
        for (uint32_t j = 0; j < variable->declaration->type->element->scalar_count; j++) {
            if (variable->interface[j].built_in == built_in) {
                count++;
                is_written |= variable->scalars[j] != NULL;
            }
        }
    }
    return is_written ? count : 0;
}

/* Whether nothing after a fragment shader looks at this channel of a colour. */
static bool is_unused_color(const Lowering *lowering, const InterfaceScalar *scalar)
{
    enum { ALPHA = 3 };
    const VkrefitState *state = lowering->job->state;
    if (lowering->stage != VKREFIT_STAGE_FRAGMENT || !lowering->options.knows_attachments ||
        scalar->built_in != SpvBuiltInMax || (scalar->index == ALPHA && state->alpha_to_coverage))
        return false;
    uint32_t location = scalar->index / 4,
             attachment = lowering->has_dual_source && location == 1 ? 0 : location;
    return attachment >= VKREFIT_MAX_COLOR_ATTACHMENTS ||
           (state->has_color_formats && !state->color_formats[attachment]) ||
           state->unused_channels[attachment] >> scalar->index % 4 & 1;
}

LowerOutput translate_output(const Translator *translator, const Variable *variable, uint32_t index)
{
    const InterfaceScalar *scalar = &variable->interface[index];
    return (LowerOutput){variable->scalars[index], translate_find_place(translator, scalar),
                         scalar->is_signed, scalar->is_relaxed, scalar->stream};
}

void translate_hold_outputs(Translator *translator)
{
    Lowering *lowering = translator->lowering;
    if (lowering->stage != VKREFIT_STAGE_FRAGMENT) {
        lowering->clip_distance_count = written_distances(translator, SpvBuiltInClipDistance);
        lowering->cull_distance_count = written_distances(translator, SpvBuiltInCullDistance);
    }
    for (uint32_t i = 0; i < translator->outputs.count; i++) {
        const Variable *variable = translator->outputs.items[i];
        for (uint32_t j = 0; j < variable->declaration->type->element->scalar_count; j++) {
            if (variable->scalars[j] && !is_unused_color(lowering, &variable->interface[j]))
                array_push(translator->shader->arena, &lowering->held_outputs,
                           translate_output(translator, variable, j));
        }
    }
}
