/* Lays out a program's arguments, descriptors and parameters. */
#include "amd/stages/intrinsics.h"

#include <vulkan/vulkan_core.h>

enum {
    GRAPHICS_USER_SGPRS = 32,
    MERGED_SYSTEM_SGPRS = 8, /* that come before them */
    COMPUTE_USER_SGPRS = 16,
    INLINE_PUSH_BYTES = 256,
    PUSH_WORDS_BESIDE_ADDRESS = 8,
    MAX_SET_SIZE = 1 << 30,
};

typedef struct {
    const AmdProgram *program;
    AmdLaunch *launch;
    const Lowering *lowering;
    Arena *arena;
    unsigned next[2];    /* the first free register of each file */
    uint64_t push_words; /* read at constant offsets */
    bool needs_push_address;
    uint32_t sets;  /* a bit for each in use */
    uint64_t kinds; /* the bits 1 << AmdArgumentKind of the other arguments in use */
} Planner;

const AmdArgument *amd_find_argument(const AmdLaunch *launch, AmdArgumentKind kind, uint32_t index,
                                     uint32_t component)
{
    array_foreach (const AmdArgument, argument, &launch->arguments) {
        if (argument->kind == kind && argument->index == index && argument->component == component)
            return argument;
    }
    return NULL;
}

AmdVertexField amd_vertex_field(const AmdChip *chip, const AmdLaunch *launch, unsigned vertex)
{
    if (chip->has_packed_geometry_ids || launch->is_passthrough)
        return (AmdVertexField){vertex / 3, vertex % 3 * chip->index_bits, chip->index_bits - 1};
    return (AmdVertexField){vertex / 2, vertex % 2 * 16, 16};
}

static void add_argument(Planner *planner, unsigned file, AmdArgument argument)
{
    argument.size = argument.kind <= AMD_ARGUMENT_TABLE ? 2 : 1;
    argument.reg = planner->next[file] + (file == AMD_VECTOR_FILE ? AMD_VGPR : 0);
    planner->next[file] += argument.size;
    array_push(planner->arena, &planner->launch->arguments, argument);
}

static void add_scalar(Planner *planner, AmdArgumentKind kind, uint32_t index)
{
    add_argument(planner, AMD_SCALAR_FILE, (AmdArgument){.kind = kind, .index = index});
}

static void add_system_value(Planner *planner, unsigned file, LowerSystemValue value, unsigned components)
{
    for (unsigned i = 0; i < 4; i++) {
        if (components >> i & 1)
            add_argument(planner, file,
                         (AmdArgument){.kind = AMD_ARGUMENT_SYSTEM_VALUE, .index = value, .component = i});
    }
}

/* Where multisampled images are compressed, each sampled image has a second descriptor for its FMASK. */
static unsigned descriptor_size(const AmdChip *chip, uint32_t type)
{
    unsigned image = chip->has_fmask ? 2 * AMD_IMAGE_DESCRIPTOR_SIZE : AMD_IMAGE_DESCRIPTOR_SIZE;
    switch (type) {
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return image + AMD_IMAGE_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return image;
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return AMD_IMAGE_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
    case LOWER_RESOURCE_HEAP:
    case LOWER_SAMPLER_HEAP: return 1;
    default: return AMD_BUFFER_DESCRIPTOR_SIZE;
    }
}

static AmdArgumentKind base_of(const LowerBinding *binding)
{
    switch (binding->type) {
    case AMD_DRIVER_BUFFERS: return binding->binding;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return AMD_ARGUMENT_DYNAMIC_BUFFERS;
    default: return AMD_ARGUMENT_SET;
    }
}

/* `end` is that of the bindings before it. */
static void place_binding(Planner *planner, const LowerBinding *binding, AmdBindingPlace *place,
                          uint64_t *end)
{
    if (binding->is_used && *end > MAX_SET_SIZE)
        ir_unsupported(planner->lowering->shader, "a descriptor set of more than 1 GiB");
    if (binding->is_used && place->base == AMD_ARGUMENT_SET)
        planner->sets |= 1U << binding->set;
    else if (binding->is_used)
        planner->kinds |= UINT64_C(1) << place->base;
    if (place->stride >= AMD_IMAGE_DESCRIPTOR_SIZE)
        *end = round_up(*end, AMD_IMAGE_DESCRIPTOR_SIZE);
    place->offset = *end;
    *end += ((uint64_t)place->stride * binding->count + 15) & ~UINT64_C(15);
}

static bool is_large(const AmdChip *chip, const LowerBinding *binding)
{
    return descriptor_size(chip, binding->type) >= AMD_IMAGE_DESCRIPTOR_SIZE;
}

/* Large descriptors are aligned to 32 bytes. A set has them together, and ends with the kind of its last
 * binding. */
static void place_bindings(Planner *planner)
{
    const Lowering *lowering = planner->lowering;
    const AmdChip *chip = planner->program->chip;
    AmdBindingPlace *places = arena_array(planner->arena, AmdBindingPlace, lowering->bindings.count);
    uint64_t set_ends[AMD_MAX_SETS] = {0}, dynamic_end = 0;
    const LowerBinding *lasts[AMD_MAX_SETS + 1] = {0}; /* the driver's own buffers are in no set */
    array_foreach (const LowerBinding, binding, &lowering->bindings) {
        const LowerBinding **last = &lasts[MIN(binding->set, AMD_MAX_SETS)];
        *last = !*last || binding->binding > (*last)->binding ? binding : *last;
    }
    for (unsigned is_like_last = 0; is_like_last < 2; is_like_last++) {
        for (uint32_t i = 0; i < lowering->bindings.count; i++) {
            const LowerBinding *binding = &lowering->bindings.items[i];
            AmdBindingPlace *place = &places[i];
            place->stride = descriptor_size(chip, binding->type);
            place->base = base_of(binding);
            if ((is_large(chip, binding) == is_large(chip, lasts[MIN(binding->set, AMD_MAX_SETS)])) !=
                is_like_last)
                continue;
            if (place->base == AMD_ARGUMENT_DYNAMIC_BUFFERS)
                place_binding(planner, binding, place, &dynamic_end);
            else if (place->base != AMD_ARGUMENT_SET)
                place_binding(planner, binding, place, &(uint64_t){0});
            else if (binding->set < AMD_MAX_SETS)
                place_binding(planner, binding, place, &set_ends[binding->set]);
            else if (binding->is_used)
                ir_unsupported(lowering->shader, "descriptor set %u", binding->set);
        }
    }
    planner->launch->bindings = places;
}

static void note_push_words(Planner *planner, const IrValue *load)
{
    LowerAccess access = lower_access(load);
    if (access.space != LOWER_SPACE_PUSH)
        return;
    uint64_t start = access.offset->bits + access.constant_offset;
    if (access.offset->op != IR_CONSTANT || access.size < 4 || start + 4 * access.count > INLINE_PUSH_BYTES)
        planner->needs_push_address = true;
    else
        planner->push_words |= (uint64_t)lower_used_lanes(load) << start / 4;
}

static void find_arguments(Planner *planner)
{
    VkrefitStage stage = planner->lowering->stage;
    if (!(planner->lowering->usage.spaces & 1 << LOWER_SPACE_PUSH) && stage >= VKREFIT_STAGE_FRAGMENT)
        return;
    ir_foreach_block (block, planner->lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == LOWER_LOAD)
                note_push_words(planner, instruction);
            else if (amd_is_argument(instruction))
                planner->kinds |= UINT64_C(1) << lower_literal(instruction, 0);
        }
    }
}

static void add_if_used(Planner *planner, AmdArgumentKind kind)
{
    if (planner->kinds >> kind & 1)
        add_scalar(planner, kind, 0);
}

static void add_draw_values(Planner *planner)
{
    static const LowerSystemValue values[] = {LOWER_BASE_VERTEX,   LOWER_DRAW_INDEX,  LOWER_BASE_INSTANCE,
                                              LOWER_HEAP_ADDRESS,  LOWER_LAST_VERTEX, LOWER_WORKGROUP_COUNT,
                                              LOWER_PATCH_VERTICES};
    const uint8_t *used = planner->lowering->usage.system_values;
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        add_system_value(planner, AMD_SCALAR_FILE, values[i], used[values[i]]);
    if (planner->lowering->stage != VKREFIT_STAGE_FRAGMENT)
        add_system_value(planner, AMD_SCALAR_FILE, LOWER_VIEW_INDEX, used[LOWER_VIEW_INDEX]);
}

/* Sets and push constants get the user SGPRs that are left below `end`. */
static void add_resources(Planner *planner, unsigned end)
{
    bool has_push = planner->needs_push_address || planner->push_words;
    if (planner->next[AMD_SCALAR_FILE] + __builtin_popcount(planner->sets) + has_push > end) {
        add_scalar(planner, AMD_ARGUMENT_SET_TABLE, 0);
    } else {
        for (uint32_t sets = planner->sets; sets; sets &= sets - 1)
            add_scalar(planner, AMD_ARGUMENT_SET, __builtin_ctz(sets));
    }

    unsigned room = end - MIN(planner->next[AMD_SCALAR_FILE], end);
    if (planner->needs_push_address || (unsigned)__builtin_popcountll(planner->push_words) > room) {
        add_scalar(planner, AMD_ARGUMENT_PUSH_ADDRESS, 0);
        room = MIN(room - MIN(room, 1), PUSH_WORDS_BESIDE_ADDRESS);
    }
    for (uint64_t words = planner->push_words; words && room; words &= words - 1, room--)
        add_scalar(planner, AMD_ARGUMENT_PUSH_WORD, __builtin_ctzll(words));
}

static void add_user_sgprs(Planner *planner)
{
    static const AmdArgumentKind others[] = {AMD_ARGUMENT_DYNAMIC_BUFFERS, AMD_ARGUMENT_FEEDBACK_BUFFERS,
                                             AMD_ARGUMENT_FEEDBACK_STATE,  AMD_ARGUMENT_QUERIES,
                                             AMD_ARGUMENT_STATE,           AMD_ARGUMENT_RING_ENTRY,
                                             AMD_ARGUMENT_CULL_SETTINGS};
    AmdHardwareStage stage = planner->launch->hardware_stage;
    place_bindings(planner);
    find_arguments(planner);
    add_scalar(planner, stage == AMD_COMPUTE ? AMD_ARGUMENT_SCRATCH_BASE : AMD_ARGUMENT_TABLE, 0);
    if (stage == AMD_COMPUTE)
        add_if_used(planner, AMD_ARGUMENT_TABLE);
    unsigned end = stage == AMD_COMPUTE ? COMPUTE_USER_SGPRS : GRAPHICS_USER_SGPRS;
    if (stage >= AMD_LEGACY_GEOMETRY) {
        planner->next[AMD_SCALAR_FILE] = MERGED_SYSTEM_SGPRS;
        end += MERGED_SYSTEM_SGPRS;
    }
    add_if_used(planner, AMD_ARGUMENT_VERTEX_BUFFERS);
    add_draw_values(planner);
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        add_if_used(planner, others[i]);
    for (unsigned i = 0; i < 4 && planner->kinds >> AMD_ARGUMENT_VIEWPORT & 1; i++)
        add_scalar(planner, AMD_ARGUMENT_VIEWPORT, i);
    add_resources(planner, end);
}

static void add_parameter(AmdLaunch *launch, LowerSlot slot)
{
    launch->parameters[launch->parameter_count++] = slot;
}

/* An argument whose register the hardware fixes, if the program uses it. */
static void add_at(Planner *planner, unsigned reg, AmdArgumentKind kind, uint32_t index)
{
    if (planner->kinds >> kind & 1)
        array_push(planner->arena, &planner->launch->arguments,
                   (AmdArgument){kind, index, .reg = reg, .size = 1});
}

static void add_value_at(Planner *planner, unsigned vgpr, LowerSystemValue value, unsigned component)
{
    if (planner->lowering->usage.system_values[value] >> component & 1)
        array_push(planner->arena, &planner->launch->arguments,
                   (AmdArgument){AMD_ARGUMENT_SYSTEM_VALUE, value, component, AMD_VGPR + vgpr, 1});
}

/* The VGPRs of a vertex or evaluation shader, from `first` on. */
static void add_vertex_vgprs(Planner *planner, unsigned first)
{
    add_value_at(planner, first, LOWER_VERTEX_INDEX, 0);
    add_value_at(planner, first + (planner->program->chip->has_packed_geometry_ids ? 1 : 3),
                 LOWER_INSTANCE_INDEX, 0);
    if (planner->launch->first_stage != VKREFIT_STAGE_TESS_EVALUATION)
        return;
    add_value_at(planner, first, LOWER_TESS_COORD, 0);
    add_value_at(planner, first + 1, LOWER_TESS_COORD, 1);
    add_at(planner, AMD_VGPR + first + 2, AMD_ARGUMENT_PATCH_IN_GROUP, 0);
    add_at(planner, AMD_VGPR + first + 3, AMD_ARGUMENT_PATCH_ID, 0);
}

static void plan_legacy_vertex(Planner *planner)
{
    const Lowering *lowering = planner->lowering;
    unsigned buffers = 0;
    array_foreach (const LowerCapture, capture, &lowering->captures)
        buffers |= 1U << capture->buffer;
    if (buffers) {
        add_scalar(planner, AMD_ARGUMENT_FEEDBACK_INFO, 0);
        add_scalar(planner, AMD_ARGUMENT_FEEDBACK_VERTEX, 0);
    }
    for (; buffers; buffers &= buffers - 1)
        add_scalar(planner, AMD_ARGUMENT_FEEDBACK_OFFSET, __builtin_ctz(buffers));
    add_if_used(planner, AMD_ARGUMENT_PATCH_OFFSET);
    add_at(planner, AMD_VGPR, AMD_ARGUMENT_VERTICES, 0);
    add_value_at(planner, 2, LOWER_PRIMITIVE_ID, 0);
    add_vertex_vgprs(planner, 0);
}

static void plan_hull(Planner *planner)
{
    add_at(planner, 2, AMD_ARGUMENT_PATCH_OFFSET, 0);
    add_at(planner, 3, AMD_ARGUMENT_WAVE_INFO, 0);
    add_at(planner, 4, AMD_ARGUMENT_LEVELS_OFFSET, 0);
    add_at(planner, 5, AMD_ARGUMENT_HULL_WAVE, 0);
    add_at(planner, AMD_VGPR, AMD_ARGUMENT_PATCH_ID, 0);
    add_at(planner, AMD_VGPR + 1, AMD_ARGUMENT_HULL_IDS, 0);
    add_at(planner, AMD_VGPR + 3, AMD_ARGUMENT_THREAD, 0);
    add_vertex_vgprs(planner, 2);
}

static void plan_geometry(Planner *planner)
{
    bool is_packed = planner->program->chip->has_packed_geometry_ids;
    add_at(planner, 2, AMD_ARGUMENT_GROUP_INFO, 0);
    add_at(planner, 2, AMD_ARGUMENT_EMITTED_OFFSET, 0);
    add_at(planner, 3, AMD_ARGUMENT_WAVE_INFO, 0);
    add_at(planner, 4, AMD_ARGUMENT_PATCH_OFFSET, 0);
    add_at(planner, 5, AMD_ARGUMENT_ATTRIBUTE_OFFSET, 0);
    unsigned vertices = MAX(planner->lowering->modes.input_vertices, planner->launch->primitive_vertices);
    unsigned last = amd_vertex_field(planner->program->chip, planner->launch, vertices - 1).word;
    for (unsigned word = 0; word <= last; word++)
        add_at(planner, AMD_VGPR + (is_packed || word == 2 ? 2 * word : word), AMD_ARGUMENT_VERTICES, word);
    add_value_at(planner, is_packed ? 1 : 2, LOWER_PRIMITIVE_ID, 0);
    add_at(planner, AMD_VGPR + 3, AMD_ARGUMENT_INVOCATION, 0);
    add_vertex_vgprs(planner, is_packed ? 3 : 5);
}

/* The VGPRs come in the order of the bits of SPI_PS_INPUT_ENA. */
static void plan_fragment(Planner *planner)
{
    static const LowerSystemValue barycentrics[] = {LOWER_PERSPECTIVE_SAMPLE,   LOWER_PERSPECTIVE_CENTER,
                                                    LOWER_PERSPECTIVE_CENTROID, LOWER_LINEAR_SAMPLE,
                                                    LOWER_LINEAR_CENTER,        LOWER_LINEAR_CENTROID};
    const LowerUsage *usage = &planner->lowering->usage;
    const uint8_t *used = usage->system_values;
    add_scalar(planner, AMD_ARGUMENT_PRIMITIVE_MASK, 0);
    if (usage->has_interlock && !amd_chip_has(planner->program, AMD_S_WAIT_EVENT))
        add_scalar(planner, AMD_ARGUMENT_COLLISION, 0);
    if (used[LOWER_FIRST_CORNER])
        add_scalar(planner, AMD_ARGUMENT_FIRST_CORNERS, 0);

    /* The hardware needs at least one pair, and a perspective one to give w. */
    bool has_perspective = used[LOWER_PERSPECTIVE_SAMPLE] || used[LOWER_PERSPECTIVE_CENTROID];
    bool has_linear = used[LOWER_LINEAR_SAMPLE] || used[LOWER_LINEAR_CENTER] || used[LOWER_LINEAR_CENTROID];
    bool needs_center = !has_perspective && (!has_linear || used[LOWER_FRAG_COORD] & 8);
    for (unsigned i = 0; i < ARRAY_SIZE(barycentrics); i++) {
        if (used[barycentrics[i]] || (needs_center && barycentrics[i] == LOWER_PERSPECTIVE_CENTER))
            add_system_value(planner, AMD_VECTOR_FILE, barycentrics[i], 3);
    }
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_FRAG_COORD, used[LOWER_FRAG_COORD]);
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_FRONT_FACING, used[LOWER_FRONT_FACING]);
    if (used[LOWER_SAMPLE_ID] || used[LOWER_SHADING_RATE] || used[LOWER_SAMPLE_MASK_IN] ||
        used[LOWER_VIEW_INDEX] || usage->inputs[LOWER_SLOT_LAYER])
        add_argument(planner, AMD_VECTOR_FILE, (AmdArgument){.kind = AMD_ARGUMENT_ANCILLARY});
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_SAMPLE_MASK_IN, used[LOWER_SAMPLE_MASK_IN]);
    /* The hardware puts either in the one register. */
    if (used[LOWER_SAMPLE_MASK_IN] && used[LOWER_FULLY_COVERED])
        ir_unsupported(planner->lowering->shader, "inner coverage together with the sample mask");
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_FULLY_COVERED, used[LOWER_FULLY_COVERED]);

    for (LowerSlot slot = 0; slot < LOWER_SLOT_COUNT; slot++) {
        /* The hardware either passes a parameter's three vertices through or takes their differences. */
        if (usage->inputs[slot] && usage->vertex_inputs[slot])
            ir_unsupported(planner->lowering->shader, "a location with both per-vertex and other inputs");
        if (slot != LOWER_SLOT_LAYER && usage->inputs[slot] | usage->vertex_inputs[slot])
            add_parameter(planner->launch, slot);
    }
}

static void plan_compute(Planner *planner, const AmdChip *chip)
{
    const uint8_t *used = planner->lowering->usage.system_values;
    if (!chip->has_ids_in_trap_sgprs)
        add_system_value(planner, AMD_SCALAR_FILE, LOWER_WORKGROUP_ID, used[LOWER_WORKGROUP_ID]);
    if (used[LOWER_SUBGROUP_ID] && !chip->has_ids_in_trap_sgprs)
        add_scalar(planner, AMD_ARGUMENT_WORKGROUP_INFO, 0);
    unsigned ids = chip->has_packed_local_id ? 0 : used[LOWER_LOCAL_ID];
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_LOCAL_ID, ids | ids >> 1 | ids >> 2 | 1);
}

static void choose_float_modes(AmdLaunch *launch, IrShader *shader)
{
    unsigned sizes = launch->lowering->usage.float_sizes, single = ir_float_mode(shader, 32);
    unsigned other =
        (sizes & 16 ? ir_float_mode(shader, 16) : 0) | (sizes & 64 ? ir_float_mode(shader, 64) : 0);
    if ((other & IR_FLOAT_FLUSH_DENORMALS && other & IR_FLOAT_KEEP_DENORMALS) ||
        (other & IR_FLOAT_ROUND_TO_ZERO && other & IR_FLOAT_ROUND_TO_EVEN))
        ir_unsupported(shader, "different float controls for 16 and 64 bits");
    launch->float_modes[0] =
        (AmdFloatMode){single & IR_FLOAT_KEEP_DENORMALS, single & IR_FLOAT_ROUND_TO_ZERO};
    launch->float_modes[1] =
        (AmdFloatMode){!(other & IR_FLOAT_FLUSH_DENORMALS), other & IR_FLOAT_ROUND_TO_ZERO};
}

void amd_plan_launch(AmdProgram *program)
{
    enum { MAX_PARAMETERS = 32 };
    Lowering *lowering = program->lowering;
    Planner planner = {.program = program,
                       .launch = &program->launch,
                       .lowering = lowering,
                       .arena = lowering->shader->arena};
    program->launch.lowering = lowering;
    choose_float_modes(&program->launch, lowering->shader);
    add_user_sgprs(&planner);
    switch (program->launch.hardware_stage) {
    case AMD_COMPUTE: plan_compute(&planner, program->chip); break;
    case AMD_PIXEL: plan_fragment(&planner); break;
    case AMD_LEGACY_VERTEX: plan_legacy_vertex(&planner); break;
    case AMD_HULL: plan_hull(&planner); break;
    default: plan_geometry(&planner);
    }
    if (program->launch.hardware_stage < AMD_LEGACY_GEOMETRY) {
        add_scalar(&planner, AMD_ARGUMENT_SCRATCH_OFFSET, 0);
    } else if (!program->chip->has_own_flat_scratch) {
        planner.kinds |= UINT64_C(1) << AMD_ARGUMENT_SCRATCH_OFFSET;
        add_at(&planner, 5, AMD_ARGUMENT_SCRATCH_OFFSET, 0);
    }

    if (program->launch.parameter_count > MAX_PARAMETERS)
        ir_unsupported(lowering->shader, "more than %d varying locations", MAX_PARAMETERS);
    if (lowering->shared_size > program->chip->lds_size)
        ir_unsupported(lowering->shader, "more than %u KiB of shared memory", program->chip->lds_size / 1024);
}
