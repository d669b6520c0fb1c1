/* Inputs, outputs and built-ins, as Vulkan's chapter on shader interfaces lays them out. */
#include "simulator/reference.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <spirv/unified1/GLSL.std.450.h>

typedef struct Located {
    const IrType *type; /* the scalar or vector that holds it, as declared */
    SpvBuiltIn built_in;
    uint32_t member; /* of a built-in */
    uint32_t location, component;
    bool is_flat, is_linear, is_centroid, is_sample;
    unsigned vertex; /* of a per-vertex input, which counts as flat */
} Located;

static void qualify(Located *located, const IrAnnotations *annotations, int32_t member)
{
    located->built_in = ir_decoration_literal(annotations, member, SpvDecorationBuiltIn, located->built_in);
    located->location = ir_decoration_literal(annotations, member, SpvDecorationLocation, located->location) +
                        ir_decoration_literal(annotations, member, SpvDecorationIndex, 0);
    located->component =
        ir_decoration_literal(annotations, member, SpvDecorationComponent, located->component);
    located->is_flat |= ir_find_decoration(annotations, member, SpvDecorationFlat) ||
                        ir_find_decoration(annotations, member, SpvDecorationPerPrimitiveEXT);
    located->is_linear |= ir_find_decoration(annotations, member, SpvDecorationNoPerspective) != NULL;
    located->is_centroid |= ir_find_decoration(annotations, member, SpvDecorationCentroid) != NULL;
    located->is_sample |= ir_find_decoration(annotations, member, SpvDecorationSample) != NULL;
}

/* Fills one entry a scalar, and returns the next free location. */
static uint32_t locate(const IrType *type, Located start, Located *entries)
{
    if (type->lanes) {
        unsigned width = type->bit_size == 64 ? 2 : 1;
        for (unsigned i = 0; i < type->lanes; i++) {
            entries[i] = start;
            entries[i].type = type;
            entries[i].member += i;
            entries[i].location += (start.component + i * width) / 4;
            entries[i].component = (start.component + i * width) % 4;
        }
        return entries[type->lanes - 1].location + 1;
    }
    for (uint32_t i = 0; i < type->length; i++) {
        Located member = start;
        if (type->kind == IR_TYPE_STRUCT)
            qualify(&member, type->annotations, i);
        else
            member.member = i;
        start.location = locate(ir_member_type(type, i), member, entries);
        entries += ir_member_type(type, i)->scalar_count;
    }
    return start.location;
}

static Located *locate_variable(Reference *reference, const IrValue *declaration)
{
    Located *entries = arena_array(reference->arena, Located, declaration->type->element->scalar_count);
    Located start = {.built_in = SpvBuiltInMax};
    qualify(&start, declaration->annotations, IR_NO_MEMBER);
    const IrType *type = declaration->type->element;
    if (!ir_find_decoration(declaration->annotations, IR_NO_MEMBER, SpvDecorationPerVertexKHR)) {
        locate(type, start, entries);
        return entries;
    }
    for (start.is_flat = true; start.vertex < type->length; start.vertex++)
        locate(type->element, start, entries + start.vertex * type->element->scalar_count);
    return entries;
}

static bool is_weight(const Located *located)
{
    return located->built_in == SpvBuiltInBaryCoordKHR || located->built_in == SpvBuiltInBaryCoordNoPerspKHR;
}

/* Gives a built-in that is a varying its slot. */
static void find_slot(Reference *reference, Located *located, uint32_t clip_count)
{
    static const struct {
        SpvBuiltIn built_in;
        LowerSlot slot;
    } slots[] = {
        {SpvBuiltInPosition, LOWER_SLOT_POSITION},
        {SpvBuiltInPointSize, LOWER_SLOT_POINT_SIZE},
        {SpvBuiltInClipDistance, LOWER_SLOT_DISTANCES0},
        {SpvBuiltInCullDistance, LOWER_SLOT_DISTANCES0},
        {SpvBuiltInLayer, LOWER_SLOT_LAYER},
        {SpvBuiltInViewportIndex, LOWER_SLOT_VIEWPORT},
        {SpvBuiltInPrimitiveShadingRateKHR, LOWER_SLOT_SHADING_RATE},
        {SpvBuiltInPrimitiveId, LOWER_SLOT_PRIMITIVE_ID},
        {SpvBuiltInPointCoord, LOWER_SLOT_POINT_COORD},
        {SpvBuiltInFragDepth, LOWER_SLOT_DEPTH},
        {SpvBuiltInFragStencilRefEXT, LOWER_SLOT_STENCIL},
        {SpvBuiltInSampleMask, LOWER_SLOT_SAMPLE_MASK},
    };
    if (located->built_in == SpvBuiltInMax || is_weight(located))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
        if (slots[i].built_in == located->built_in) {
            uint32_t member =
                located->member + (located->built_in == SpvBuiltInCullDistance ? clip_count : 0);
            located->location = slots[i].slot + member / 4;
            located->component = member % 4;
            return;
        }
    }
    simulator_skip(reference->simulation, "the reference lacks the built-in %s",
                   spirv_enumerant_name("BuiltIn", located->built_in));
}

/* ---- Inputs ---- */

static uint32_t subgroup_mask(const Simulation *simulation, SpvBuiltIn built_in, uint32_t own, unsigned word)
{
    uint32_t mask = 0;
    for (uint32_t lane = 32 * word; lane < MIN(32 * word + 32, simulation->subgroup_size); lane++) {
        bool holds[] = {lane == own, lane >= own, lane > own, lane <= own, lane < own};
        mask |= (uint32_t)holds[built_in - SpvBuiltInSubgroupEqMask] << lane % 32;
    }
    return mask;
}

/* Derivatives in quads need each four lanes to be a square. The order of the squares is the chip's choice. */
static uint32_t local_id(const Simulation *simulation, uint32_t lane, unsigned axis)
{
    const uint32_t *size = simulation->workgroup_size;
    if (!simulation->has_square_quads)
        return simulator_system_value(simulation, lane, LOWER_LOCAL_ID, axis);
    uint32_t in_slice = lane % (size[0] * size[1]), in_two_rows = in_slice % (2 * size[0]);
    return (const uint32_t[]){in_two_rows / 4 * 2 + lane % 2, in_slice / (2 * size[0]) * 2 + lane / 2 % 2,
                              lane / (size[0] * size[1])}[axis];
}

/* Returns false for a varying. */
static bool read_built_in(const Simulation *simulation, const Located *located, uint32_t lane, uint64_t *bits)
{
    unsigned member = located->member;
    LowerSystemValue value;
    switch (located->built_in) {
    case SpvBuiltInVertexIndex: value = LOWER_VERTEX_INDEX; break;
    case SpvBuiltInInstanceIndex: value = LOWER_INSTANCE_INDEX; break;
    case SpvBuiltInBaseVertex: value = LOWER_BASE_VERTEX; break;
    case SpvBuiltInBaseInstance: value = LOWER_BASE_INSTANCE; break;
    case SpvBuiltInDrawIndex: value = LOWER_DRAW_INDEX; break;
    case SpvBuiltInViewIndex: value = LOWER_VIEW_INDEX; break;
    case SpvBuiltInFragCoord: value = LOWER_FRAG_COORD; break;
    case SpvBuiltInFrontFacing: value = LOWER_FRONT_FACING; break;
    case SpvBuiltInSampleId: value = LOWER_SAMPLE_ID; break;
    case SpvBuiltInSampleMask: value = LOWER_SAMPLE_MASK_IN; break;
    case SpvBuiltInShadingRateKHR: value = LOWER_SHADING_RATE; break;
    case SpvBuiltInFullyCoveredEXT: value = LOWER_FULLY_COVERED; break;
    case SpvBuiltInWorkgroupId: value = LOWER_WORKGROUP_ID; break;
    case SpvBuiltInNumWorkgroups: value = LOWER_WORKGROUP_COUNT; break;
    case SpvBuiltInSubgroupId: value = LOWER_SUBGROUP_ID; break;
    case SpvBuiltInSubgroupSize: value = LOWER_SUBGROUP_SIZE; break;
    case SpvBuiltInSubgroupLocalInvocationId: value = LOWER_SUBGROUP_LANE; break;
    case SpvBuiltInDeviceIndex: *bits = 0; return true;
    case SpvBuiltInHelperInvocation: *bits = simulation->helpers >> lane % 64 & 1; return true;
    case SpvBuiltInLocalInvocationId: *bits = local_id(simulation, lane, member); return true;
    case SpvBuiltInLocalInvocationIndex:
        *bits = 0;
        for (unsigned axis = 3; axis-- > 0;)
            *bits = *bits * simulation->workgroup_size[axis] + local_id(simulation, lane, axis);
        return true;
    case SpvBuiltInNumSubgroups:
        *bits = (simulation->invocation_count - 1) / simulation->subgroup_size + 1;
        return true;
    case SpvBuiltInSamplePosition:
        *bits =
            simulator_sample_position(simulator_system_value(simulation, lane, LOWER_SAMPLE_ID, 0), member);
        return true;
    case SpvBuiltInGlobalInvocationId:
        *bits = simulator_system_value(simulation, lane, LOWER_WORKGROUP_ID, member) *
                    simulation->workgroup_size[member] +
                local_id(simulation, lane, member);
        return true;
    default:
        if (located->built_in < SpvBuiltInSubgroupEqMask || located->built_in > SpvBuiltInSubgroupLtMask)
            return false;
        *bits = subgroup_mask(simulation, located->built_in, lane % simulation->subgroup_size, member);
        return true;
    }
    *bits = simulator_system_value(simulation, lane, value, member);
    return true;
}

static double barycentric(const Reference *reference, uint32_t lane, LowerSystemValue kind,
                          unsigned component)
{
    return ir_float_from_bits(simulator_system_value(reference->simulation, lane, kind, component), 32);
}

/* The vertex of the primitive that lies at a corner. */
static unsigned vertex_at(const Simulation *simulation, uint32_t lane, unsigned corner)
{
    unsigned last = simulator_system_value(simulation, lane, LOWER_LAST_VERTEX, 0);
    return last < 2 ? MIN(corner, last)
                    : (corner + 3 - simulator_system_value(simulation, lane, LOWER_FIRST_CORNER, 0)) % 3;
}

/* At `offset` pixels from where the barycentrics are. */
static Scalar interpolate(Reference *reference, const Located *located, uint32_t lane, LowerSystemValue kind,
                          const double *offset)
{
    if (located->is_linear || located->built_in == SpvBuiltInBaryCoordNoPerspKHR)
        kind += LOWER_LINEAR_CENTER - LOWER_PERSPECTIVE_CENTER;
    double corners[3];
    for (unsigned corner = 0; corner < 3; corner++) {
        if (is_weight(located)) { /* as an input that is 1 at one vertex and 0 at the others */
            corners[corner] = vertex_at(reference->simulation, lane, corner) == located->member;
            continue;
        }
        Address address = world_varying_address(located->location, located->component, corner);
        Scalar scalar =
            world_load(reference->simulation, address, false, ir_float_type(reference->shader, 32));
        corners[corner] = ir_float_from_bits(world_resolve(reference->world, scalar, USE_FLOAT).bits, 32);
    }
    double value = corners[0];
    for (unsigned i = 0; i < 2; i++) {
        double weight = barycentric(reference, lane, kind, i);
        for (unsigned axis = 0; axis < 2; axis++)
            weight += offset[axis] * (barycentric(reference, lane | (axis + 1), kind, i) -
                                      barycentric(reference, lane & ~(axis + 1), kind, i));
        value += weight * (corners[i + 1] - corners[0]);
    }
    Scalar result = number_float(value, located->type->bit_size).scalar;
    if (located->type->bit_size == 16 || offset[0] || offset[1])
        result.error = located->type->bit_size == 16 ? 0x1p-8 : 0x1p-20;
    return result;
}

static Scalar read_input(Reference *reference, const Located *located, uint32_t lane)
{
    Simulation *simulation = reference->simulation;
    const IrType *type = located->type;
    bool is_float = type->scalar_kind == IR_TYPE_FLOAT;
    if (simulation->stage == VKREFIT_STAGE_FRAGMENT && is_float && !located->is_flat) {
        LowerSystemValue kind = located->is_sample     ? LOWER_PERSPECTIVE_SAMPLE
                                : located->is_centroid ? LOWER_PERSPECTIVE_CENTROID
                                                       : LOWER_PERSPECTIVE_CENTER;
        return interpolate(reference, located, lane, kind, (const double[2]){0});
    }
    uint32_t vertex = simulator_system_value(simulation, lane, LOWER_VERTEX_INDEX, 0);
    Address address = simulation->stage == VKREFIT_STAGE_VERTEX
                          ? world_attribute_address(vertex, located->location, located->component)
                          : world_varying_address(located->location, located->component, located->vertex);
    Scalar scalar =
        world_load(simulation, address, false,
                   ir_vector_type(reference->shader, type->scalar_kind, MAX(type->bit_size, 32), 1));
    if (type->bit_size >= 32)
        return scalar;
    uint64_t bits = world_resolve(reference->world, scalar, is_float ? USE_FLOAT : USE_NUMBER).bits;
    return is_float ? number_float(ir_float_from_bits(bits, 32), 16).scalar
                    : (Scalar){.bits = bits & ir_mask(type->bit_size)};
}

static uint32_t count_clip_inputs(Reference *reference)
{
    for (uint32_t i = 0; i < reference->shader->variables.count; i++) {
        const IrValue *variable = reference->shader->variables.items[i];
        if (ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0) ==
            SpvBuiltInClipDistance)
            return variable->type->element->length;
    }
    return 0;
}

void reference_fill_input(Reference *reference, Variable *variable)
{
    uint32_t count = variable->declaration->type->element->scalar_count;
    variable->locations = locate_variable(reference, variable->declaration);
    for (uint32_t i = 0; i < count; i++) {
        Located *located = &variable->locations[i];
        for (uint32_t lane = 0; lane < reference->simulation->invocation_count; lane++) {
            Scalar *scalar = &variable->scalars[lane * count + i];
            *scalar = (Scalar){0};
            if (read_built_in(reference->simulation, located, lane, &scalar->bits)) {
                if (located->type->bit_size == 64)
                    simulator_skip(reference->simulation, "the reference lacks built-ins of 64 bits");
                continue;
            }
            find_slot(reference, located, count_clip_inputs(reference));
            *scalar = read_input(reference, located, lane);
        }
    }
}

void reference_interpolate(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    uint32_t function = instruction->spirv->set_opcode;
    Place place = reference_place(reference, ir_operand(instruction, 0));
    double offset[2] = {0};
    int64_t sample = 0;
    /* The slopes come from the quad. */
    bool is_known = !place.is_lost && (function == GLSLstd450InterpolateAtCentroid ||
                                       reference->lanes.count == reference->simulation->invocation_count);
    for (unsigned axis = 0; axis < 2 && function != GLSLstd450InterpolateAtCentroid; axis++) {
        if (function == GLSLstd450InterpolateAtSample) {
            is_known &= reference_integer(reference, 1, 0, USE_INDEX, &sample);
            offset[axis] = ir_float_from_bits(simulator_sample_position(sample, axis), 32) - 0.5;
        } else {
            Number number = number_as_float(reference, number_operand(reference, 1, axis));
            is_known &= number.scalar.error < 0x1p-20;
            offset[axis] = number_value(number);
        }
    }
    LowerSystemValue kind =
        function == GLSLstd450InterpolateAtCentroid ? LOWER_PERSPECTIVE_CENTROID : LOWER_PERSPECTIVE_CENTER;
    Scalar *result = reference_result(reference);
    reference_load(reference, &place, result);
    for (unsigned i = 0; i < instruction->type->lanes; i++) {
        const Located *located = &place.variable->locations[place.offset + i];
        if (!located->is_flat)
            result[i] =
                is_known ? interpolate(reference, located, reference->lane, kind, offset) : UNKNOWN_SCALAR;
    }
}

/* ---- Outputs ---- */

static void write_output(Reference *reference, const Located *located, uint32_t lane, Scalar value)
{
    const IrType *type = located->type;
    bool is_float = type->scalar_kind == IR_TYPE_FLOAT;
    Number number = {world_resolve(reference->world, value, is_float ? USE_FLOAT : USE_BITS), type->bit_size};
    if (type->bit_size < 32 || (is_float && reference->instruction->flags & IR_FLAG_RELAXED))
        number = convert(reference, is_float ? IR_F2F : type->is_signed ? IR_I2I : IR_U2U, 32, number);
    else if (is_float)
        number = number_as_float(reference, number);
    world_store(reference->simulation, world_output_address(lane, located->location, located->component),
                false, number.size / 8, number.scalar);
}

/* A clip distance that is never written takes no room. */
static uint32_t count_clip_outputs(Reference *reference)
{
    uint32_t count = 0;
    bool is_written = false;
    for (uint32_t i = 0; i < reference->shader->variables.count; i++) {
        const IrValue *declaration = reference->shader->variables.items[i];
        const Variable *variable = reference->values[declaration->index].variable;
        if (!variable || declaration->type->storage != SpvStorageClassOutput)
            continue;
        const Located *entries = locate_variable(reference, declaration);
        for (uint32_t j = 0; j < declaration->type->element->scalar_count; j++) {
            count += entries[j].built_in == SpvBuiltInClipDistance;
            is_written |=
                entries[j].built_in == SpvBuiltInClipDistance && !scalar_is_unknown(variable->scalars[j]);
        }
    }
    return is_written ? count : 0;
}

void reference_write_outputs(Reference *reference)
{
    const Simulation *simulation = reference->simulation;
    uint32_t clip_count = count_clip_outputs(reference);
    for (uint32_t lane = 0;
         lane < simulation->invocation_count && simulation->stage == VKREFIT_STAGE_FRAGMENT; lane++)
        reference->world->doubtful_fragments |= (uint64_t)reference->is_doubtful[lane] << lane;
    for (uint32_t i = 0; i < reference->shader->variables.count; i++) {
        const IrValue *declaration = reference->shader->variables.items[i];
        const Variable *variable = reference->values[declaration->index].variable;
        if (!variable || declaration->type->storage != SpvStorageClassOutput)
            continue;
        reference->instruction = declaration;
        Located *entries = locate_variable(reference, declaration);
        uint32_t count = declaration->type->element->scalar_count;
        for (uint32_t j = 0; j < count * simulation->invocation_count; j++) {
            uint32_t lane = j / count;
            if (scalar_is_unknown(variable->scalars[j]) || reference->is_helper[lane] ||
                reference->is_doubtful[lane])
                continue;
            find_slot(reference, &entries[j % count], clip_count);
            write_output(reference, &entries[j % count], lane, variable->scalars[j]);
        }
    }
}
