/* Runs a binary of RADV's. Its arguments lie as in Mesa's radv_shader_args.c and the ISA guides' "Wave State
 * Initialization", whatever our own convention is. */
#include "wave.h"

#include "simulator/binary.h"

/* Mesa's gl_varying_slot. */
enum {
    MESA_DISTANCES0 = 17,
    MESA_DISTANCES1,
    MESA_PRIMITIVE_ID = 21,
    MESA_LAYER,
    MESA_VIEWPORT,
    MESA_LOCATIONS = 32
};

enum { NGG_SYSTEM_SGPRS = 8 };

typedef struct {
    Simulation *simulation;
    const SimulatorBinary *binary;
    unsigned generation;
    AmdLaunch launch;
    unsigned first_user_sgpr, next_sgpr;
} Adoption;

static uint32_t number(const Adoption *adoption, const char *key)
{
    return binary_number(adoption->binary, key);
}

static void add(Adoption *adoption, unsigned reg, AmdArgumentKind kind, uint32_t index, uint32_t component)
{
    array_push(adoption->simulation->arena, &adoption->launch.arguments,
               (AmdArgument){kind, index, component, reg, kind == AMD_ARGUMENT_TABLE ? 2 : 1});
    if (reg < AMD_VGPR)
        adoption->next_sgpr = MAX(adoption->next_sgpr, reg + 1 + (kind == AMD_ARGUMENT_TABLE));
}

static void add_value(Adoption *adoption, unsigned reg, LowerSystemValue value, unsigned component)
{
    add(adoption, reg, AMD_ARGUMENT_SYSTEM_VALUE, value, component);
}

/* Gives the first of the user SGPRs of that name, and returns how many there are. */
static unsigned find_sgprs(const Adoption *adoption, const char *key, unsigned *first)
{
    const BinaryLine *line = binary_next(adoption->binary, key, NULL);
    *first = line ? adoption->first_user_sgpr + line->numbers.items[0] : 0;
    return line ? line->numbers.items[1] : 0;
}

static void add_sgprs(Adoption *adoption, const char *key, AmdArgumentKind kind, uint32_t index)
{
    for (unsigned first, count = find_sgprs(adoption, key, &first), i = 0; i < count; i++)
        add(adoption, first + i, kind, index + i, 0);
}

static void add_resources(Adoption *adoption)
{
    add(adoption, 0, AMD_ARGUMENT_TABLE, 0, 0);
    for (const BinaryLine *set = NULL; (set = binary_next(adoption->binary, "set", set));)
        add(adoption, adoption->first_user_sgpr + set->numbers.items[1], AMD_ARGUMENT_SET,
            set->numbers.items[0], 0);
    add_sgprs(adoption, "set_table", AMD_ARGUMENT_SET_TABLE, 0);
    add_sgprs(adoption, "push_address", AMD_ARGUMENT_PUSH_ADDRESS, 0);
    add_sgprs(adoption, "view", AMD_ARGUMENT_SYSTEM_VALUE, LOWER_VIEW_INDEX);
    Words masks = binary_words(adoption->simulation->arena, adoption->binary, "inline_push_words");
    unsigned reg;
    find_sgprs(adoption, "push_words", &reg);
    for (unsigned word = 0; word < 32 * masks.count; word++) {
        if (masks.items[word / 32] >> word % 32 & 1)
            add(adoption, reg++, AMD_ARGUMENT_PUSH_WORD, word, 0);
    }
}

static void add_scratch_offset(Adoption *adoption)
{
    if (adoption->generation == 2)
        add(adoption, adoption->next_sgpr, AMD_ARGUMENT_SCRATCH_OFFSET, 0, 0);
}

static void adopt_compute(Adoption *adoption)
{
    static const char *const ids[] = {"reads_workgroup_x", "reads_workgroup_y", "reads_workgroup_z"};
    for (unsigned first, count = find_sgprs(adoption, "stage_0", &first), i = 0; i < count; i++)
        add_value(adoption, first + i, LOWER_WORKGROUP_COUNT, i);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (adoption->generation < 4 && number(adoption, ids[axis]))
            add_value(adoption, adoption->next_sgpr, LOWER_WORKGROUP_ID, axis);
        if (adoption->generation == 2 || !axis)
            add_value(adoption, AMD_VGPR + axis, LOWER_LOCAL_ID, axis);
    }
    if (adoption->generation < 4 && number(adoption, "reads_workgroup_info"))
        add(adoption, adoption->next_sgpr, AMD_ARGUMENT_WORKGROUP_INFO, 0, 0);
    add_scratch_offset(adoption);
}

static void add_pixel_vgprs(Adoption *adoption)
{
    /* By the bits of SPI_PS_INPUT_ADDR. The world has no pull model and no stipple, so those stay unwritten.
     */
    static const struct {
        uint8_t count;
        uint8_t kind, index, first_component;
    } inputs[] = {
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_PERSPECTIVE_SAMPLE, 0},
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_PERSPECTIVE_CENTER, 0},
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_PERSPECTIVE_CENTROID, 0},
        {.count = 3},
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_LINEAR_SAMPLE, 0},
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_LINEAR_CENTER, 0},
        {2, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_LINEAR_CENTROID, 0},
        {.count = 1},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_FRAG_COORD, 0},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_FRAG_COORD, 1},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_FRAG_COORD, 2},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_FRAG_COORD, 3},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_FRONT_FACING, 0},
        {1, AMD_ARGUMENT_ANCILLARY, 0, 0},
        {1, AMD_ARGUMENT_SYSTEM_VALUE, LOWER_SAMPLE_MASK_IN, 0},
        {1, WAVE_ARGUMENT_PIXEL, 0, 0},
    };
    for (unsigned bit = 0, reg = AMD_VGPR; bit < ARRAY_SIZE(inputs); bit++) {
        unsigned index = inputs[bit].index;
        if (index == LOWER_SAMPLE_MASK_IN && number(adoption, "reads_inner_coverage"))
            index = LOWER_FULLY_COVERED;
        for (unsigned i = 0; number(adoption, "pixel_inputs") >> bit & 1 && i < inputs[bit].count;
             i++, reg++) {
            if (inputs[bit].kind)
                add(adoption, reg, inputs[bit].kind, index, inputs[bit].first_component + i);
        }
    }
}

static void add_parameter_if(AmdLaunch *launch, bool condition, LowerSlot slot)
{
    if (condition)
        launch->parameters[launch->parameter_count++] = slot;
}

static void adopt_fragment(Adoption *adoption)
{
    AmdLaunch *launch = &adoption->launch;
    enum { FOUR_SAMPLES = 4, EVERY_SAMPLE = 1 << 6, TOPOLOGY_BIT = 22 };
    uint32_t topology = simulator_system_value(adoption->simulation, 0, LOWER_LAST_VERTEX, 0);
    add_sgprs(adoption, "pixel_state", WAVE_ARGUMENT_CONSTANT,
              FOUR_SAMPLES | EVERY_SAMPLE | topology << TOPOLOGY_BIT);
    add(adoption, adoption->next_sgpr, AMD_ARGUMENT_PRIMITIVE_MASK, 0, 0);
    if (number(adoption, "has_interlock") && adoption->generation == 2)
        add(adoption, adoption->next_sgpr, AMD_ARGUMENT_COLLISION, 0, 0);
    if (number(adoption, "reads_first_corners"))
        add(adoption, adoption->next_sgpr, AMD_ARGUMENT_FIRST_CORNERS, 0, 0);
    add_scratch_offset(adoption);
    add_pixel_vgprs(adoption);

    add_parameter_if(launch, number(adoption, "input_distances") & 15, LOWER_SLOT_DISTANCES0);
    add_parameter_if(launch, number(adoption, "input_distances") >> 4, LOWER_SLOT_DISTANCES1);
    add_parameter_if(launch, number(adoption, "reads_point_coord"), LOWER_SLOT_POINT_COORD);
    for (unsigned location = 0; location < LOWER_LOCATION_COUNT; location++)
        add_parameter_if(launch, number(adoption, "input_locations") >> location & 1, location);
    add_parameter_if(launch, number(adoption, "reads_primitive_id"), LOWER_SLOT_PRIMITIVE_ID);
    add_parameter_if(launch, number(adoption, "reads_viewport"), LOWER_SLOT_VIEWPORT);
    /* Its attachments have 32 bits. */
    for (unsigned i = 0; i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++)
        launch->colors[i] = number(adoption, "color_formats") >> 4 * i & 15 ? AMD_COLOR_32 : AMD_COLOR_NONE;
}

static LowerSlot slot_of(const Adoption *adoption, uint32_t varying)
{
    switch (varying) {
    case MESA_DISTANCES0: return LOWER_SLOT_DISTANCES0;
    case MESA_DISTANCES1: return LOWER_SLOT_DISTANCES1;
    case MESA_PRIMITIVE_ID: return LOWER_SLOT_PRIMITIVE_ID;
    case MESA_LAYER: return LOWER_SLOT_LAYER;
    case MESA_VIEWPORT: return LOWER_SLOT_VIEWPORT;
    default:
        if (varying < MESA_LOCATIONS)
            simulator_skip(adoption->simulation, "Mesa's varying %u", varying);
        return varying - MESA_LOCATIONS;
    }
}

static void adopt_exports(Adoption *adoption)
{
    AmdLaunch *launch = &adoption->launch;
    for (const BinaryLine *line = NULL; (line = binary_next(adoption->binary, "parameter", line));)
        launch->parameters[line->numbers.items[0] % LOWER_SLOT_COUNT] =
            slot_of(adoption, line->numbers.items[1]);
    launch->vertex_parameter_count = number(adoption, "vertex_parameters");
    if (adoption->generation > 2 && number(adoption, "primitive_parameters"))
        launch->vertex_parameter_count = MAX(launch->vertex_parameter_count, 1);
    launch->parameter_count = launch->vertex_parameter_count + number(adoption, "primitive_parameters");
    uint8_t *position = launch->positions;
    *position++ = LOWER_SLOT_POSITION;
    if (number(adoption, "writes_point_size") || number(adoption, "writes_layer") ||
        number(adoption, "writes_viewport") || number(adoption, "writes_shading_rate"))
        *position++ = LOWER_SLOT_POINT_SIZE;
    *position++ = LOWER_SLOT_DISTANCES0;
    *position = LOWER_SLOT_DISTANCES1;
}

static void adopt_vertex(Adoption *adoption)
{
    AmdLaunch *launch = &adoption->launch;
    if (!number(adoption, "is_ngg"))
        simulator_skip(adoption->simulation, "RADV's legacy vertex stage");
    launch->hardware_stage = AMD_NGG;
    launch->is_passthrough = number(adoption, "is_passthrough");
    launch->culls = number(adoption, "culls");
    launch->max_vertices = number(adoption, "max_vertices");
    launch->max_primitives = number(adoption, "max_primitives");
    launch->vertex_buffers = number(adoption, "vertex_buffers");
    add(adoption, 2, AMD_ARGUMENT_GROUP_INFO, 0, 0);
    add(adoption, 3, AMD_ARGUMENT_WAVE_INFO, 0, 0);
    add(adoption, 5, adoption->generation == 2 ? AMD_ARGUMENT_SCRATCH_OFFSET : AMD_ARGUMENT_ATTRIBUTE_OFFSET,
        0, 0);
    add_sgprs(adoption, "stage_0", AMD_ARGUMENT_VERTEX_BUFFERS, 0);
    add_sgprs(adoption, "cull_settings", AMD_ARGUMENT_CULL_SETTINGS, 0);
    add_sgprs(adoption, "viewport", AMD_ARGUMENT_VIEWPORT, 0);
    add_sgprs(adoption, "shared_layout", WAVE_ARGUMENT_CONSTANT, 0);
    add_sgprs(adoption, "ngg_state", AMD_ARGUMENT_STATE, 0);
    add_sgprs(adoption, "queries", AMD_ARGUMENT_QUERIES, 0);
    for (unsigned first, count = find_sgprs(adoption, "stage_1", &first), i = 0; i < count; i++)
        add_value(adoption, first + i,
                  !i                                               ? LOWER_BASE_VERTEX
                  : i == 1 && number(adoption, "needs_draw_index") ? LOWER_DRAW_INDEX
                                                                   : LOWER_BASE_INSTANCE,
                  0);

    bool is_packed = adoption->generation > 3;
    for (unsigned word = 0; word < (is_packed ? 1U : 2U); word++)
        add(adoption, AMD_VGPR + word, AMD_ARGUMENT_VERTICES, word, 0);
    add_value(adoption, AMD_VGPR + (is_packed ? 1 : 2), LOWER_PRIMITIVE_ID, 0);
    if (!is_packed)
        add(adoption, AMD_VGPR + 3, AMD_ARGUMENT_INVOCATION, 0, 0);
    add_value(adoption, AMD_VGPR + (is_packed ? 3 : 5), LOWER_VERTEX_INDEX, 0);
    add_value(adoption, AMD_VGPR + (is_packed ? 4 : 8), LOWER_INSTANCE_INDEX, 0);
    adopt_exports(adoption);
}

void wave_run_binary(Simulation *simulation, const void *opaque)
{
    const SimulatorBinary *binary = opaque;
    BackendJob job = *binary->job;
    const AmdLaunch *ours = job.launch;
    Lowering lowering = *ours->lowering;
    lowering.shared_size = binary_number(binary, "shared_size");
    lowering.usage.system_values[LOWER_LOCAL_ID] = 7;
    lowering.usage.system_values[LOWER_WORKGROUP_ID] = binary_number(binary, "reads_workgroup_z") ? 7 : 3;
    Adoption adoption = {
        .simulation = simulation,
        .binary = binary,
        .generation = wave_generation_number(((const AmdChip *)job.target->chip)->generation),
        .launch = {.lowering = &lowering,
                   .hardware_stage = ours->hardware_stage,
                   .first_stage = lowering.stage,
                   .workgroup_size = binary_number(binary, "workgroup_size"),
                   .primitive_vertices = ours->primitive_vertices,
                   .bindings = ours->bindings,
                   .vgpr_count = binary_number(binary, "vgprs"),
                   .shared_vgpr_count = binary_number(binary, "shared_vgprs"),
                   .scratch_size = binary_number(binary, "scratch_size") / simulation->subgroup_size},
        .first_user_sgpr = simulation->stage == VKREFIT_STAGE_VERTEX ? NGG_SYSTEM_SGPRS : 0,
    };
    for (unsigned i = 0; i < 2; i++) {
        uint32_t mode = binary_number(binary, "float_mode") >> 2 * i;
        adoption.launch.float_modes[i] =
            (AmdFloatMode){.keeps_denormals = mode >> 4 & 3, .rounds_to_zero = mode & 3};
    }
    add_resources(&adoption);
    (simulation->stage == VKREFIT_STAGE_VERTEX     ? adopt_vertex
     : simulation->stage == VKREFIT_STAGE_FRAGMENT ? adopt_fragment
                                                   : adopt_compute)(&adoption);
    job.launch = &adoption.launch;
    job.code = binary_words(simulation->arena, binary, "code");
    simulation->is_foreign = true;
    wave_run_job(simulation, &job);
}
