/* Inputs, outputs and built-ins. */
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
    for (const IrDecoration *decoration = ir_first_decoration(annotations, member);
         decoration && decoration->member == member; decoration = decoration->next) {
        switch (decoration->kind) {
        case SpvDecorationLocation: walk->location = decoration->literals[0]; break;
        case SpvDecorationComponent: scalar->index = decoration->literals[0]; break;
        case SpvDecorationBuiltIn:
            scalar->built_in = decoration->literals[0];
            walk->built_in_index = 0;
            break;
        case SpvDecorationFlat: scalar->is_flat = true; break;
        case SpvDecorationNoPerspective: scalar->is_linear = true; break;
        case SpvDecorationCentroid: scalar->is_centroid = true; break;
        case SpvDecorationSample: scalar->is_sample = true; break;
        case SpvDecorationPerVertexKHR:
            if (scalar->is_per_vertex)
                break;
            /* fall through */
        case SpvDecorationExplicitInterpAMD:
        case SpvDecorationPerPrimitiveEXT:
            ir_unsupported(walk->translator->shader, "%s",
                           spirv_enumerant_name("Decoration", decoration->kind));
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

void translate_lay_out_interface(Translator *translator, Variable *variable)
{
    const IrValue *declaration = variable->declaration;
    const IrType *type = declaration->type->element;
    if (type->scalar_count > TRANSLATE_SCALAR_LIMIT)
        ir_unsupported(translator->shader, "a location past %d", LOWER_LOCATION_COUNT - 1);
    variable->interface = arena_array(translator->arena, InterfaceScalar, type->scalar_count);
    Walk walk = {.translator = translator, .next = variable->interface};
    InterfaceScalar scalar = {.built_in = SpvBuiltInMax, .is_relaxed = declaration->flags & IR_FLAG_RELAXED};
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

/* 4 * slot + component. */
static uint32_t find_place(const Translator *translator, const InterfaceScalar *scalar)
{
    uint32_t distance = scalar->index;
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
    case SpvBuiltInCullDistance: distance += translator->lowering->clip_distance_count; /* fall through */
    case SpvBuiltInClipDistance:
        if (distance >= 8)
            ir_unsupported(translator->shader, "more than 8 clip and cull distances");
        return 4 * LOWER_SLOT_DISTANCES0 + distance;
    default:
        ir_unsupported(translator->shader, "built-in %s", spirv_enumerant_name("BuiltIn", scalar->built_in));
    }
}

/* ---- Built-in inputs ---- */

static IrValue *local_id(Translator *translator, unsigned axis)
{
    if (translator->lowering->workgroup_size[axis] == 1)
        return emit_word(translator->builder, 0);
    return lower_build(translator->builder, LOWER_SYSTEM_VALUE, ir_int_type(translator->shader, 32),
                       (LowerArguments){.literals = {LOWER_LOCAL_ID, axis},
                                        .bound = translator->lowering->workgroup_size[axis]});
}

IrValue *translate_local_index(Translator *translator)
{
    IrBuilder *builder = translator->builder;
    IrValue *index = local_id(translator, 2);
    for (unsigned axis = 2; axis-- > 0;) {
        index = emit_int(builder, IR_IMUL, index, translator->lowering->workgroup_size[axis]);
        index = emit(builder, IR_IADD, index, local_id(translator, axis));
    }
    return index;
}

static IrValue *subgroup_size(Translator *translator)
{
    uint32_t size = translator->lowering->options.subgroup_size;
    return size ? emit_word(translator->builder, size)
                : emit_system_value(translator->builder, LOWER_SUBGROUP_SIZE, 0);
}

static IrValue *subgroup_count(Translator *translator)
{
    IrBuilder *builder = translator->builder;
    const uint32_t *size = translator->lowering->workgroup_size;
    IrValue *lanes = subgroup_size(translator);
    return emit(builder, IR_USHR, emit_int(builder, IR_IADD, lanes, size[0] * size[1] * size[2] - 1),
                emit(builder, IR_UFIND_MSB, lanes));
}

static IrValue *subgroup_mask(Translator *translator, SpvBuiltIn built_in, unsigned word)
{
    IrBuilder *builder = translator->builder;
    if (word >= translator->lowering->options.ballot_words)
        return emit_word(builder, 0);
    IrValue *lane = emit_system_value(builder, LOWER_SUBGROUP_LANE, 0);
    IrValue *below = lower_lanes_below(builder, lane, word);
    IrValue *up_to = lower_lanes_below(builder, emit_int(builder, IR_IADD, lane, 1), word);
    IrValue *all = lower_lanes_below(builder, subgroup_size(translator), word);
    switch (built_in) {
    case SpvBuiltInSubgroupEqMask: return emit(builder, IR_IXOR, up_to, below);
    case SpvBuiltInSubgroupGeMask: return emit(builder, IR_IXOR, all, below);
    case SpvBuiltInSubgroupGtMask: return emit(builder, IR_IXOR, all, up_to);
    case SpvBuiltInSubgroupLeMask: return up_to;
    default: return below;
    }
}

static IrValue *sample_position(IrBuilder *builder, IrValue *sample, unsigned axis)
{
    return lower_build(builder, LOWER_SAMPLE_POSITION, ir_float_type(builder->shader, 32),
                       (LowerArguments){.operands = {sample}, .literals = {axis}});
}

/* NULL for those that come as varyings. */
static IrValue *built_in_input(Translator *translator, SpvBuiltIn built_in, unsigned index)
{
    static const struct {
        SpvBuiltIn built_in;
        LowerSystemValue value;
    } plain[] = {
        {SpvBuiltInVertexIndex, LOWER_VERTEX_INDEX},
        {SpvBuiltInInstanceIndex, LOWER_INSTANCE_INDEX},
        {SpvBuiltInBaseVertex, LOWER_BASE_VERTEX},
        {SpvBuiltInBaseInstance, LOWER_BASE_INSTANCE},
        {SpvBuiltInDrawIndex, LOWER_DRAW_INDEX},
        {SpvBuiltInViewIndex, LOWER_VIEW_INDEX},
        {SpvBuiltInFragCoord, LOWER_FRAG_COORD},
        {SpvBuiltInFrontFacing, LOWER_FRONT_FACING},
        {SpvBuiltInSampleId, LOWER_SAMPLE_ID},
        {SpvBuiltInShadingRateKHR, LOWER_SHADING_RATE},
        {SpvBuiltInWorkgroupId, LOWER_WORKGROUP_ID},
        {SpvBuiltInNumWorkgroups, LOWER_WORKGROUP_COUNT},
        {SpvBuiltInSubgroupId, LOWER_SUBGROUP_ID},
        {SpvBuiltInSubgroupLocalInvocationId, LOWER_SUBGROUP_LANE},
    };
    IrBuilder *builder = translator->builder;
    const uint32_t *size = translator->lowering->workgroup_size;
    for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
        if (plain[i].built_in == built_in)
            return emit_system_value(builder, plain[i].value, index);
    }
    switch (built_in) {
    case SpvBuiltInDeviceIndex: return emit_word(builder, 0);
    case SpvBuiltInSampleMask:
        return index ? emit_word(builder, 0) : emit_system_value(builder, LOWER_SAMPLE_MASK_IN, 0);
    case SpvBuiltInSamplePosition:
        return sample_position(builder, emit_system_value(builder, LOWER_SAMPLE_ID, 0), index);
    case SpvBuiltInHelperInvocation:
        return lower_build(builder, LOWER_IS_HELPER, ir_bool_type(builder->shader), (LowerArguments){0});
    case SpvBuiltInWorkgroupSize: return emit_word(builder, size[index]);
    case SpvBuiltInLocalInvocationId: return local_id(translator, index);
    case SpvBuiltInLocalInvocationIndex: return translate_local_index(translator);
    case SpvBuiltInGlobalInvocationId:
        return emit(
            builder, IR_IADD,
            emit_int(builder, IR_IMUL, emit_system_value(builder, LOWER_WORKGROUP_ID, index), size[index]),
            local_id(translator, index));
    case SpvBuiltInSubgroupSize: return subgroup_size(translator);
    case SpvBuiltInNumSubgroups: return subgroup_count(translator);
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask: return subgroup_mask(translator, built_in, index);
    default: return NULL;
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
        offset[axis] = is_sample
                           ? emit_float(builder, IR_FADD, sample_position(builder, operand[0], axis), -0.5)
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
    if (function == GLSLstd450InterpolateAtSample || function == GLSLstd450InterpolateAtOffset)
        move_barycentrics(translator, barycentrics, function == GLSLstd450InterpolateAtSample, moved);
    else if (function == GLSLstd450InterpolateAtCentroid || (scalar->is_centroid && !scalar->is_sample))
        barycentrics += LOWER_PERSPECTIVE_CENTROID - LOWER_PERSPECTIVE_CENTER;
    else if (scalar->is_sample)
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
        IrValue *value = built_in_input(translator, scalar->built_in, scalar->index);
        if (value && type->bit_size == 64)
            return emit(builder, IR_PACK64, value, built_in_input(translator, scalar->built_in, 1));
        if (value)
            return value;
        lowering->clip_distance_count =
            declared_distances(translator, SpvStorageClassInput, SpvBuiltInClipDistance);
        lowering->cull_distance_count =
            declared_distances(translator, SpvStorageClassInput, SpvBuiltInCullDistance);
    }

    uint32_t place = find_place(translator, scalar);
    LowerIntrinsic id = lowering->stage == VKREFIT_STAGE_VERTEX ? LOWER_ATTRIBUTE : LOWER_FLAT_INPUT;
    if (scalar->is_per_vertex)
        id = LOWER_VERTEX_INPUT;
    if (id == LOWER_FLAT_INPUT && is_float && type->bit_size < 64 && !scalar->is_flat)
        return emit_convert(builder, IR_F2F, type->bit_size, interpolate(translator, scalar, place));
    if (type->bit_size < 64) {
        const IrType *word = ir_vector_type(translator->shader, type->kind, 32, 1);
        IrValue *value = lower_build(builder, id, word,
                                     (LowerArguments){.literals = {place / 4, place % 4, scalar->vertex}});
        return emit_convert(builder, is_float ? IR_F2F : IR_U2U, type->bit_size, value);
    }
    IrValue *words[2];
    for (unsigned i = 0; i < 2; i++, place++)
        words[i] = lower_build(builder, id, ir_int_type(translator->shader, 32),
                               (LowerArguments){.literals = {place / 4, place % 4, scalar->vertex}});
    return emit_from_words(builder, words, type);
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

static void write_output(Translator *translator, const InterfaceScalar *scalar, IrValue *local,
                         Bitset *written)
{
    IrBuilder *builder = translator->builder;
    IrValue *words[2] = {ir_load(builder, local)};
    builder->flags = scalar->is_relaxed ? IR_FLAG_RELAXED : 0;
    unsigned count = 1;
    if (scalar->type->bit_size == 64)
        count = emit_to_words(builder, words[0], words);
    else if (scalar->type->kind == IR_TYPE_INT)
        words[0] = emit_convert(builder, scalar->is_signed ? IR_I2I : IR_U2U, 32, words[0]);
    else if (translator->lowering->stage != VKREFIT_STAGE_FRAGMENT)
        words[0] = emit_convert(builder, IR_F2F, 32, words[0]);
    else if (scalar->is_relaxed && scalar->built_in == SpvBuiltInMax &&
             translator->lowering->options.relaxed_to_16_bits)
        words[0] = emit_convert(builder, IR_F2F, 16, words[0]);

    for (uint32_t i = 0, place = find_place(translator, scalar); i < count; i++, place++) {
        if (bitset_add(written, place))
            lower_build(builder, LOWER_OUTPUT, NULL,
                        (LowerArguments){.operands = {words[i]}, .literals = {place / 4, place % 4}});
    }
}

void translate_write_outputs(Translator *translator)
{
    Lowering *lowering = translator->lowering;
    if (lowering->stage == VKREFIT_STAGE_VERTEX) {
        lowering->clip_distance_count = written_distances(translator, SpvBuiltInClipDistance);
        lowering->cull_distance_count = written_distances(translator, SpvBuiltInCullDistance);
    }
    Bitset written = bitset_new(translator->arena, 4 * LOWER_SLOT_COUNT);
    for (uint32_t i = 0; i < translator->outputs.count; i++) {
        const Variable *variable = translator->outputs.items[i];
        for (uint32_t j = 0; j < variable->declaration->type->element->scalar_count; j++) {
            if (variable->scalars[j])
                write_output(translator, &variable->interface[j], variable->scalars[j], &written);
        }
    }
}
