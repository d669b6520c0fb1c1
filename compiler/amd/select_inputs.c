/* Selects system values, vertex attributes and varyings. */
#include "amd/select.h"

#include <vulkan/vulkan_core.h>

static MachineOperand system_argument(AmdSelector *selector, LowerSystemValue value, unsigned component)
{
    return amd_argument(selector, AMD_ARGUMENT_SYSTEM_VALUE, value, component);
}

static MachineOperand ancillary_bits(AmdSelector *selector, unsigned offset, unsigned size)
{
    return amd_bit_field(selector, amd_argument(selector, AMD_ARGUMENT_ANCILLARY, 0, 0), offset, size, false);
}

/* A shader that runs for each sample sees only its own in the mask. */
static MachineOperand select_sample_mask(AmdSelector *selector)
{
    const uint8_t *used = selector->lowering->usage.system_values;
    MachineOperand coverage = system_argument(selector, LOWER_SAMPLE_MASK_IN, 0);
    const VkrefitState *state = selector->program->job->state;
    if (!used[LOWER_SAMPLE_ID] && !used[LOWER_PERSPECTIVE_SAMPLE] && !used[LOWER_LINEAR_SAMPLE] &&
        (!state->sample_shading || state->samples == 1))
        return coverage;
    MachineOperand own =
        amd_integer(selector, AMD_V_LSHLREV_B32, ancillary_bits(selector, 8, 4), amd_constant(1));
    return amd_integer(selector, AMD_V_AND_B32, own, coverage);
}

static MachineOperand select_lane(AmdSelector *selector)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand low = amd_compute(builder, AMD_V_MBCNT_LO_U32_B32, amd_constant(-1), amd_constant(0));
    return selector->program->wave_size == 32
               ? low
               : amd_compute(builder, AMD_V_MBCNT_HI_U32_B32, amd_constant(-1), low);
}

static MachineOperand select_first_corner(AmdSelector *selector)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand quad = amd_compute(builder, AMD_V_LSHRREV_B32, amd_constant(2), select_lane(selector));
    MachineOperand bit = amd_compute(builder, AMD_V_LSHLREV_B32, amd_constant(1), quad);
    return amd_compute(builder, AMD_V_BFE_U32, amd_argument(selector, AMD_ARGUMENT_FIRST_CORNERS, 0, 0), bit,
                       amd_constant(2));
}

static MachineOperand select_system_value(AmdSelector *selector, LowerSystemValue value, unsigned component)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand step;
    switch (value) {
    case LOWER_VERTEX_INDEX:
    case LOWER_INSTANCE_INDEX:
        step = system_argument(selector,
                               value == LOWER_VERTEX_INDEX ? LOWER_BASE_VERTEX : LOWER_BASE_INSTANCE, 0);
        return amd_compute(builder, AMD_V_ADD_NC_U32, step, system_argument(selector, value, 0));
    case LOWER_FRAG_COORD:
        step = system_argument(selector, value, component);
        return component == 3 ? amd_compute(builder, AMD_V_RCP_F32, step) : step;
    case LOWER_FRONT_FACING:
        return amd_compute(builder, AMD_V_CMP_LT_F32, amd_constant(0), system_argument(selector, value, 0));
    case LOWER_SAMPLE_ID: return ancillary_bits(selector, 8, 4);
    case LOWER_SAMPLE_MASK_IN: return select_sample_mask(selector);
    case LOWER_SHADING_RATE: /* at most 2 by 2 */
        step = ancillary_bits(selector, 2, 1);
        return amd_compute(builder, AMD_V_LSHL_OR_B32, step, amd_constant(2), ancillary_bits(selector, 4, 1));
    case LOWER_SUBGROUP_ID:
        return amd_bit_field(selector, amd_argument(selector, AMD_ARGUMENT_WORKGROUP_INFO, 0, 0), 20, 5,
                             false);

    case LOWER_SUBGROUP_LANE: return select_lane(selector);
    case LOWER_FIRST_CORNER: return select_first_corner(selector);
    default: return system_argument(selector, value, component);
    }
}

/* ---- Attributes ---- */

static VkrefitAttribute find_attribute(const VkrefitState *state, uint32_t location)
{
    for (size_t i = 0; i < state->attribute_count; i++) {
        if (state->attributes[i].location == location)
            return state->attributes[i];
    }
    return (VkrefitAttribute){
        .location = location, .format = VK_FORMAT_R32G32B32A32_UINT, .offset = 16 * location};
}

/* Loads `count` channels of `layout` from `offset` bytes into the attribute. */
static void fetch_channels(AmdSelector *selector, const VkrefitAttribute *attribute, AmdBufferFormat layout,
                           uint32_t offset, unsigned count, MachineOperand *channels)
{
    static const uint16_t typed_loads[] = {AMD_TBUFFER_LOAD_FORMAT_X, AMD_TBUFFER_LOAD_FORMAT_XY,
                                           AMD_TBUFFER_LOAD_FORMAT_XYZ, AMD_TBUFFER_LOAD_FORMAT_XYZW};
    AmdOpcode opcode = layout.bits == 32 ? amd_load_opcode(AMD_MUBUF, 4 * count) : typed_loads[count - 1];
    uint32_t max_offset = amd_max_offset(selector->program, amd_opcodes[opcode].format);
    MachineBuilder *builder = &selector->builder;
    MachineOperand index =
        select_system_value(selector, attribute->per_instance ? LOWER_INSTANCE_INDEX : LOWER_VERTEX_INDEX, 0);
    MachineOperand descriptor = amd_load_from_table(
        selector, AMD_TABLE_VERTEX_BUFFERS + AMD_BUFFER_DESCRIPTOR_SIZE * attribute->binding,
        AMD_BUFFER_DESCRIPTOR_SIZE / 4);
    offset += attribute->offset;
    MachineOperand excess = amd_constant(offset & ~max_offset);
    if (excess.bits)
        excess = amd_copy_to(builder, AMD_SCALAR_FILE, excess);

    MachineOperand result = amd_compute(builder, opcode, index, descriptor, excess);
    AmdFields *fields = amd_fields(builder->block->last);
    fields->immediate = offset & max_offset;
    fields->memory.has_index = true;
    fields->memory.format =
        layout.bits == 32 ? 0 : amd_encode_buffer_format(selector->program->chip->generation, layout);
    amd_split(selector, result, channels);
}

static unsigned swap_red_and_blue(unsigned mask)
{
    return (mask & 0xa) | (mask & 1) << 2 | (mask >> 2 & 1);
}

static void fetch_attribute(AmdSelector *selector, uint32_t location, unsigned used)
{
    VkrefitAttribute attribute = find_attribute(selector->program->job->state, location);
    AmdVertexFormat format = amd_vertex_format(attribute.format);
    AmdBufferFormat layout = format.layout;
    if (!layout.channels)
        machine_fail(selector->machine, VKREFIT_UNSUPPORTED,
                     "the format of the vertex attribute at location %u", location);
    if (attribute.binding >= AMD_MAX_VERTEX_BINDINGS)
        machine_fail(selector->machine, VKREFIT_UNSUPPORTED, "vertex binding %u", attribute.binding);

    bool is_integer = layout.kind == AMD_UINT || layout.kind == AMD_SINT;
    MachineOperand channels[4] = {amd_constant(0), amd_constant(0), amd_constant(0),
                                  amd_constant(is_integer ? 1 : AMD_FLOAT_ONE)};
    used = (format.is_bgr ? swap_red_and_blue(used) : used) & ((1U << layout.channels) - 1);
    unsigned bytes = layout.bits / 8, first = used ? __builtin_ctz(used) : 0,
             end = used ? 32 - __builtin_clz(used) : 0;
    /* Vulkan aligns an attribute to one channel only, but a typed load needs the whole element aligned. */
    bool is_aligned = (attribute.offset | attribute.stride) % (bytes * layout.channels) == 0;
    if (used && layout.bits == 32) {
        fetch_channels(selector, &attribute, layout, 4 * first, end - first, channels + first);
    } else if (used &&
               (layout.bits % 8 ||
                (is_aligned && amd_encode_buffer_format(selector->program->chip->generation, layout)))) {
        fetch_channels(selector, &attribute, layout, 0, end, channels);
    } else {
        layout.channels = 1;
        for (; used; used &= used - 1)
            fetch_channels(selector, &attribute, layout, bytes * __builtin_ctz(used), 1,
                           channels + __builtin_ctz(used));
    }
    for (unsigned i = 0; i < 4; i++)
        selector->attributes[location][i] = channels[format.is_bgr && i % 2 == 0 ? 2 - i : i];
}

void amd_fetch_attributes(AmdSelector *selector)
{
    const Lowering *lowering = selector->lowering;
    for (uint32_t location = 0; lowering->stage == VKREFIT_STAGE_VERTEX && location < LOWER_LOCATION_COUNT;
         location++) {
        if (lowering->usage.inputs[location])
            fetch_attribute(selector, location, lowering->usage.inputs[location]);
    }
}

/* ---- Varyings ---- */

static MachineOperand interpolation_step(AmdSelector *selector, const IrValue *value, AmdOpcode opcode,
                                         const MachineOperand *operands, unsigned count)
{
    unsigned parameter = 0;
    while (selector->program->launch.parameters[parameter] != lower_literal(value, 0))
        parameter++;
    MachineOperand result = amd_compute_list(&selector->builder, opcode, operands, count);
    amd_fields(selector->builder.block->last)->immediate = 4 * parameter + lower_literal(value, 1);
    return result;
}

static MachineOperand interpolate(AmdSelector *selector, const IrValue *value, MachineOperand i,
                                  MachineOperand j)
{
    MachineOperand partial = interpolation_step(selector, value, AMD_V_INTERP_P1_F32, &i, 1);
    MachineOperand result = interpolation_step(selector, value, AMD_V_INTERP_P2_F32,
                                               AMD_OPERANDS(j, amd_absent(), amd_absent(), partial));
    selector->builder.block->last->definitions[0].tie = AMD_DATA_OPERAND + 1;
    return result;
}

static MachineOperand load_sample_position(AmdSelector *selector, const IrValue *value)
{
    MachineOperand offset =
        amd_integer(selector, AMD_V_LSHLREV_B32, amd_constant(3),
                    amd_bit_field(selector, amd_get(selector, ir_operand(value, 0)), 0, 4, false));
    MachineOperand result = amd_compute(&selector->builder, AMD_GLOBAL_LOAD_DWORD,
                                        amd_copy_to(&selector->builder, AMD_VECTOR_FILE, offset),
                                        amd_argument(selector, AMD_ARGUMENT_TABLE, 0, 0));
    amd_fields(selector->builder.block->last)->immediate =
        AMD_TABLE_SAMPLE_POSITIONS + 4 * lower_literal(value, 0);
    return result;
}

static MachineOperand select_value(AmdSelector *selector, const IrValue *value)
{
    MachineOperand i;
    switch (lower_id(value)) {
    case LOWER_SYSTEM_VALUE:
        return select_system_value(selector, lower_literal(value, 0), lower_literal(value, 1));
    case LOWER_ATTRIBUTE: return selector->attributes[lower_literal(value, 0)][lower_literal(value, 1)];
    case LOWER_FLAT_INPUT: return interpolation_step(selector, value, AMD_V_INTERP_MOV_F32, NULL, 0);
    case LOWER_VERTEX_INPUT:
        i = interpolation_step(selector, value, AMD_V_INTERP_MOV_F32, NULL, 0);
        amd_fields(selector->builder.block->last)->vertex = lower_literal(value, 2);
        return i;
    case LOWER_INTERPOLATE:
        i = system_argument(selector, lower_literal(value, 2), 0);
        return interpolate(selector, value, i, system_argument(selector, lower_literal(value, 2), 1));
    case LOWER_INTERPOLATE_AT:
        i = amd_get_vector(selector, ir_operand(value, 0));
        return interpolate(selector, value, i, amd_get_vector(selector, ir_operand(value, 1)));
    default: return load_sample_position(selector, value);
    }
}

void amd_select_input(AmdSelector *selector, const IrValue *value)
{
    amd_set(selector, value, select_value(selector, value));
}
