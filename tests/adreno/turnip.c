/* Runs a binary of Turnip's, with its descriptors and driver parameters where Mesa's tu_descriptor_set.cc and
 * ir3_shader.h have them. */
#include "adreno/wave.h"

#include "simulator/binary.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

/* The listing does not give these, so they are generous. */
enum { PRIVATE_SIZE = 1 << 13 };

typedef struct {
    Simulation *simulation;
    const SimulatorBinary *binary;
    AdrenoLaunch launch;
} Adoption;

typedef struct {
    const char *name;
    uint8_t index;
} Name;

static const Name system_values[] = {
    {"SYSTEM_VALUE_VERTEX_ID", LOWER_VERTEX_INDEX},
    {"SYSTEM_VALUE_INSTANCE_ID", LOWER_INSTANCE_INDEX},
    {"SYSTEM_VALUE_VIEW_INDEX", LOWER_VIEW_INDEX},
    {"SYSTEM_VALUE_FRAG_COORD", LOWER_FRAG_COORD},
    {"SYSTEM_VALUE_FRONT_FACE", LOWER_FRONT_FACING},
    {"SYSTEM_VALUE_SAMPLE_ID", LOWER_SAMPLE_ID},
    {"SYSTEM_VALUE_SAMPLE_MASK_IN", LOWER_SAMPLE_MASK_IN},
    {"SYSTEM_VALUE_FRAG_SHADING_RATE", LOWER_SHADING_RATE},
    {"SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL", LOWER_PERSPECTIVE_CENTER},
    {"SYSTEM_VALUE_BARYCENTRIC_PERSP_CENTROID", LOWER_PERSPECTIVE_CENTROID},
    {"SYSTEM_VALUE_BARYCENTRIC_PERSP_SAMPLE", LOWER_PERSPECTIVE_SAMPLE},
    {"SYSTEM_VALUE_BARYCENTRIC_LINEAR_PIXEL", LOWER_LINEAR_CENTER},
    {"SYSTEM_VALUE_BARYCENTRIC_LINEAR_CENTROID", LOWER_LINEAR_CENTROID},
    {"SYSTEM_VALUE_BARYCENTRIC_LINEAR_SAMPLE", LOWER_LINEAR_SAMPLE},
    {"SYSTEM_VALUE_LOCAL_INVOCATION_ID", LOWER_LOCAL_ID},
    {"SYSTEM_VALUE_WORKGROUP_ID", LOWER_WORKGROUP_ID},
    {0},
};

/* A number after the name adds to its index. */
static const Name slots[] = {
    {"VERT_ATTRIB_GENERIC", 0},
    {"VARYING_SLOT_VAR", 0},
    {"FRAG_RESULT_DATA", 0},
    {"FRAG_RESULT_DUAL_SRC_BLEND", 1},
    {"VARYING_SLOT_POS", LOWER_SLOT_POSITION},
    {"VARYING_SLOT_PSIZ", LOWER_SLOT_POINT_SIZE},
    {"VARYING_SLOT_CLIP_DIST", LOWER_SLOT_DISTANCES0},
    {"VARYING_SLOT_LAYER", LOWER_SLOT_LAYER},
    {"VARYING_SLOT_VIEWPORT", LOWER_SLOT_VIEWPORT},
    {"VARYING_SLOT_VIEW_INDEX", LOWER_SLOT_VIEW_INDEX},
    {"VARYING_SLOT_PRIMITIVE_ID", LOWER_SLOT_PRIMITIVE_ID},
    {"VARYING_SLOT_PRIMITIVE_SHADING_RATE", LOWER_SLOT_SHADING_RATE},
    {"VARYING_SLOT_PNTC", LOWER_SLOT_POINT_COORD},
    {"FRAG_RESULT_DEPTH", LOWER_SLOT_DEPTH},
    {"FRAG_RESULT_STENCIL", LOWER_SLOT_STENCIL},
    {"FRAG_RESULT_SAMPLE_MASK", LOWER_SLOT_SAMPLE_MASK},
    {0},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static uint8_t look_up(const Adoption *adoption, const Name *names, const char *name)
{
    while (names->name && !starts_with(name, names->name))
        names++;
    if (!names->name)
        simulator_skip(adoption->simulation, "the world has no %s", name);
    return names->index + strtoul(name + strlen(names->name), NULL, 10);
}

static void adopt_input(Adoption *adoption, const BinaryLine *line)
{
    Arena *arena = adoption->simulation->arena;
    AdrenoLaunch *launch = &adoption->launch;
    const uint32_t *numbers = line->numbers.items, mask = numbers[2], location = numbers[3];
    bool is_system = starts_with(line->name, "SYSTEM_VALUE");
    /* Those that are listed with no register are there only for the prefetches. */
    if (starts_with(line->name, "SYSTEM_VALUE_BARYCENTRIC") &&
        (numbers[0] == REGISTER_NONE || (!numbers[0] && !launch->prefetch_barycentrics)))
        launch->prefetch_barycentrics = look_up(adoption, system_values, line->name);
    if (numbers[0] == REGISTER_NONE && !starts_with(line->name, "VARYING"))
        return;
    uint8_t index = look_up(adoption, is_system ? system_values : slots, line->name);
    if (starts_with(line->name, "VARYING")) {
        for (unsigned component = 0; mask >> component; component++) {
            while (launch->varyings.count <= location + component)
                array_push(arena, &launch->varyings, (AdrenoVarying){0});
            launch->varyings.items[location + component] = (AdrenoVarying){index, component, false};
        }
    } else if (is_system && index == LOWER_WORKGROUP_ID) {
        launch->workgroup_id_mask = mask;
    } else {
        /* The listing does not say so. */
        bool is_half = is_system && (index == LOWER_FRONT_FACING || index == LOWER_SAMPLE_ID);
        array_push(arena, &launch->inputs,
                   (AdrenoPort){is_system ? ADRENO_INPUT_SYSTEM : ADRENO_INPUT_ATTRIBUTE, index, numbers[0],
                                mask, is_half, 0});
    }
}

static void adopt_prefetch(Adoption *adoption, const uint32_t *numbers)
{
    AdrenoLaunch *launch = &adoption->launch;
    array_push(
        adoption->simulation->arena, &launch->inputs,
        (AdrenoPort){ADRENO_INPUT_PREFETCH, launch->prefetches.count, numbers[0], numbers[2], numbers[1], 0});
    array_push(adoption->simulation->arena, &launch->prefetches,
               (AdrenoPrefetch){numbers[3], numbers[4], numbers[5], numbers[6], numbers[7],
                                numbers[1] ? TYPE_F16 : TYPE_F32});
}

/* The listing does not say which components the shader writes. Those are as in ours. */
static void adopt_output(Adoption *adoption, const BinaryLine *line, uint32_t aliases)
{
    const AdrenoLaunch *ours = adoption->binary->job->launch;
    AdrenoPort port = {.index = look_up(adoption, slots, line->name),
                       .first_register = line->numbers.items[0],
                       .is_half = line->numbers.items[1]};
    port.aliased_mask = port.index < ADRENO_COLOUR_COUNT ? aliases >> 4 * port.index & 15 : 0;
    array_foreach (const AdrenoPort, own, &ours->outputs) {
        if (own->index == port.index && port.first_register != REGISTER_NONE)
            port.mask = (own->mask | own->aliased_mask) & ~port.aliased_mask;
    }
    array_push(adoption->simulation->arena, &adoption->launch.outputs, port);
}

/* On the a7xx a storage buffer has a descriptor for 16 bits, and one for 32. */
static void lay_out_descriptors(Adoption *adoption)
{
    const Lowering *lowering = adoption->binary->job->lowering;
    const AdrenoChip *chip = adoption->launch.chip;
    uint32_t next = 0;
    array_foreach (const LowerBinding, binding, &lowering->bindings) {
        bool has_two =
            binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ||
            (binding->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER && chip->generation == ADRENO_A7XX);
        if (binding > lowering->bindings.items && binding->set != binding[-1].set)
            next = 0;
        array_push(adoption->simulation->arena, &adoption->launch.bindings,
                   (AdrenoBinding){binding->set, binding->binding, binding->count, binding->set, next,
                                   1U + has_two});
        next += binding->count << has_two;
    }
}

static void list_driver_values(Adoption *adoption)
{
    static const struct {
        VkrefitStage stage;
        uint8_t word, value, count;
    } parameters[] = {
        {VKREFIT_STAGE_VERTEX, 0, LOWER_DRAW_INDEX, 1},
        {VKREFIT_STAGE_VERTEX, 1, LOWER_BASE_VERTEX, 1},
        {VKREFIT_STAGE_VERTEX, 2, LOWER_BASE_INSTANCE, 1},
        {VKREFIT_STAGE_FRAGMENT, 0, LOWER_SUBGROUP_SIZE, 1},
        {VKREFIT_STAGE_COMPUTE, 0, LOWER_WORKGROUP_COUNT, 3},
        {VKREFIT_STAGE_COMPUTE, 4, LOWER_WORKGROUP_ID, 3},
        {VKREFIT_STAGE_COMPUTE, 7, LOWER_SUBGROUP_SIZE, 1},
        {VKREFIT_STAGE_COMPUTE, 11, LOWER_SUBGROUP_ID, 1},
    };
    enum { WORDS = 12 };
    AdrenoDriverValue *values = arena_array(adoption->simulation->arena, AdrenoDriverValue, WORDS);
    for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
        for (unsigned k = 0; parameters[i].stage == adoption->simulation->stage && k < parameters[i].count;
             k++)
            values[parameters[i].word + k] = (AdrenoDriverValue){parameters[i].value, k};
    }
    adoption->launch.driver_values.items = values;
    adoption->launch.driver_values.count = WORDS;
}

/* What the driver writes itself. It gives a draw's parameters that way on any chip. */
static uint32_t *fill_consts(const Adoption *adoption)
{
    Simulation *simulation = adoption->simulation;
    const AdrenoLaunch *launch = &adoption->launch;
    uint32_t *consts = memset(arena_array(simulation->arena, uint32_t, CONST_COUNT), 0x7b, 4 * CONST_COUNT);
    const BinaryLine *line = binary_next(adoption->binary, "push_consts", NULL);
    for (uint32_t i = 0; line && !launch->chip->push_constant_copies && i < line->numbers.items[1]; i++)
        consts[line->numbers.items[0] + i] = simulator_load(simulation, SIMULATOR_PUSH_CONSTANTS, 4 * i, 4);
    bool has_preamble = launch->chip->loads_consts_in_preamble;
    line = has_preamble && simulation->stage != VKREFIT_STAGE_VERTEX
               ? NULL
               : binary_next(adoption->binary, "driver_params", NULL);
    for (uint32_t i = 0; line && i < MIN(line->numbers.items[1], launch->driver_values.count); i++)
        consts[line->numbers.items[0] + i] =
            wave_usual_driver_value(simulation, launch->driver_values.items[i]);
    for (line = NULL; !has_preamble && (line = binary_next(adoption->binary, "literals", line));)
        memcpy(consts + line->numbers.items[0], line->numbers.items + 1, 4 * sizeof *consts);
    return consts;
}

/* Notes its use of private memory, and returns the components of colours that alias.rt supplies. */
static uint32_t scan_code(AdrenoLaunch *launch, Words code)
{
    uint32_t aliases = 0;
    for (uint32_t i = 0; i < code.count; i += 2) {
        AdrenoInstruction instruction;
        if (!adreno_decode(launch->chip->generation, (uint64_t)code.items[i + 1] << 32 | code.items[i],
                           &instruction))
            continue;
        if (instruction.opcode == OP_STP)
            launch->private_size = PRIVATE_SIZE;
        if (instruction.opcode == OP_ALIAS && instruction.mode == ALIAS_TARGET)
            aliases |= 1U << instruction.destination.value;
    }
    return aliases;
}

void adreno_run_binary(Simulation *simulation, const void *opaque)
{
    const SimulatorBinary *binary = opaque;
    BackendJob job = *binary->job;
    const AdrenoChip *chip = job.target->chip;
    Adoption adoption = {
        simulation,
        binary,
        {.chip = chip,
         .footprint = {.registers = binary_number(binary, "registers"),
                       .branch_stack = chip->branch_stack,
                       .shared_size = simulation->stage == VKREFIT_STAGE_COMPUTE ? chip->shared_memory : 0},
         .has_early_preamble = binary_number(binary, "has_early_preamble")}};
    job.code = binary_words(simulation->arena, binary, "code");
    uint32_t aliases = scan_code(&adoption.launch, job.code);
    array_foreach (const BinaryLine, line, &binary->lines) {
        if (strcmp(line->key, "input") == 0)
            adopt_input(&adoption, line);
        else if (strcmp(line->key, "output") == 0)
            adopt_output(&adoption, line, aliases);
        else if (strcmp(line->key, "prefetch") == 0)
            adopt_prefetch(&adoption, line->numbers.items);
    }
    lay_out_descriptors(&adoption);
    list_driver_values(&adoption);
    adoption.launch.constant_data = binary_words(simulation->arena, binary, "constant_data");
    job.launch = &adoption.launch;
    simulation->is_foreign = true;
    AdrenoProgram program = wave_job_program(simulation->arena, &job);
    program.consts = fill_consts(&adoption);
    adreno_run_program(simulation, &program);
}
