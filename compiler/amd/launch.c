/* Lays out a program's arguments, descriptors and parameters. */
#include "amd/program.h"

#include <vulkan/vulkan_core.h>

enum { GRAPHICS_USER_SGPRS = 32, COMPUTE_USER_SGPRS = 16, INLINE_PUSH_BYTES = 256, MAX_SET_SIZE = 1 << 30 };

typedef struct {
    AmdLaunch *launch;
    const Lowering *lowering;
    Arena *arena;
    unsigned next[2];    /* the first free register of each file */
    uint64_t push_words; /* read at constant offsets */
    bool needs_push_address;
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

static bool is_address(AmdArgumentKind kind)
{
    return kind == AMD_ARGUMENT_SCRATCH_BASE || kind == AMD_ARGUMENT_TABLE || kind == AMD_ARGUMENT_SET ||
           kind == AMD_ARGUMENT_PUSH_ADDRESS;
}

static void add_argument(Planner *planner, unsigned file, AmdArgument argument)
{
    argument.size = is_address(argument.kind) ? 2 : 1;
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

static unsigned descriptor_size(uint32_t type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return AMD_IMAGE_DESCRIPTOR_SIZE + AMD_SAMPLER_DESCRIPTOR_SIZE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return AMD_IMAGE_DESCRIPTOR_SIZE;
    case LOWER_RESOURCE_HEAP:
    case LOWER_SAMPLER_HEAP: return 1;
    default: return AMD_BUFFER_DESCRIPTOR_SIZE;
    }
}

/* Returns a bit for each set in use. */
static uint32_t place_bindings(Planner *planner)
{
    const Lowering *lowering = planner->lowering;
    AmdBindingPlace *places = arena_array(planner->arena, AmdBindingPlace, lowering->bindings.count);
    uint32_t sets = 0;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < lowering->bindings.count; i++) {
        const LowerBinding *binding = &lowering->bindings.items[i];
        if (i > 0 && binding->set != binding[-1].set)
            offset = 0;
        if (binding->is_used && binding->set >= AMD_MAX_SETS)
            ir_unsupported(lowering->shader, "descriptor set %u", binding->set);
        if (binding->is_used && offset > MAX_SET_SIZE)
            ir_unsupported(lowering->shader, "a descriptor set of more than 1 GiB");
        if (binding->is_used)
            sets |= 1U << binding->set;
        places[i] = (AmdBindingPlace){offset, descriptor_size(binding->type)};
        offset += (uint64_t)places[i].stride *
                  (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : binding->count);
    }
    planner->launch->bindings = places;
    return sets;
}

static void find_push_words(Planner *planner)
{
    if (!(planner->lowering->usage.spaces & 1 << LOWER_SPACE_PUSH))
        return;
    ir_foreach_block (block, planner->lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) != LOWER_LOAD)
                continue;
            LowerAccess access = lower_access(instruction);
            if (access.space != LOWER_SPACE_PUSH)
                continue;
            uint64_t start = access.offset->bits + access.constant_offset;
            if (access.offset->op != IR_CONSTANT || access.size < 4 ||
                start + 4 * access.count > INLINE_PUSH_BYTES)
                planner->needs_push_address = true;
            else
                planner->push_words |= (uint64_t)lower_used_lanes(instruction) << start / 4;
        }
    }
}

static void add_user_sgprs(Planner *planner)
{
    const LowerUsage *usage = &planner->lowering->usage;
    uint8_t needed[LOWER_SYSTEM_VALUE_COUNT] = {
        [LOWER_BASE_VERTEX] =
            usage->system_values[LOWER_BASE_VERTEX] | usage->system_values[LOWER_VERTEX_INDEX],
        [LOWER_BASE_INSTANCE] =
            usage->system_values[LOWER_BASE_INSTANCE] | usage->system_values[LOWER_INSTANCE_INDEX],
        [LOWER_DRAW_INDEX] = usage->system_values[LOWER_DRAW_INDEX],
        [LOWER_VIEW_INDEX] = usage->system_values[LOWER_VIEW_INDEX],
        [LOWER_HEAP_ADDRESS] = usage->system_values[LOWER_HEAP_ADDRESS],
        [LOWER_LAST_VERTEX] = usage->system_values[LOWER_LAST_VERTEX],
        [LOWER_WORKGROUP_COUNT] = usage->system_values[LOWER_WORKGROUP_COUNT],
    };
    if (usage->intrinsics & UINT64_C(1) << LOWER_ATTRIBUTE)
        needed[LOWER_BASE_VERTEX] = needed[LOWER_BASE_INSTANCE] = 1;
    unsigned end =
        planner->lowering->stage == VKREFIT_STAGE_COMPUTE ? COMPUTE_USER_SGPRS : GRAPHICS_USER_SGPRS;
    for (unsigned value = 0; value < LOWER_SYSTEM_VALUE_COUNT; value++)
        end -= __builtin_popcount(needed[value]);

    uint32_t sets = place_bindings(planner);
    find_push_words(planner);
    unsigned push_room = planner->needs_push_address || planner->push_words ? 2 : 0;
    uint64_t table_readers = UINT64_C(1) << LOWER_ATTRIBUTE | UINT64_C(1) << LOWER_SAMPLE_POSITION;
    add_scalar(planner, AMD_ARGUMENT_SCRATCH_BASE, 0);
    if (usage->intrinsics & table_readers || usage->spaces & 1 << LOWER_SPACE_CONSTANT ||
        planner->next[AMD_SCALAR_FILE] + 2 * __builtin_popcount(sets) + push_room > end)
        add_scalar(planner, AMD_ARGUMENT_TABLE, 0);
    for (; sets && planner->next[AMD_SCALAR_FILE] + 2 + push_room <= end; sets &= sets - 1)
        add_scalar(planner, AMD_ARGUMENT_SET, __builtin_ctz(sets));

    unsigned inline_room = end - planner->next[AMD_SCALAR_FILE] - (planner->needs_push_address ? 2 : 0);
    bool words_fit = (unsigned)__builtin_popcountll(planner->push_words) <= inline_room;
    if (planner->needs_push_address || !words_fit)
        add_scalar(planner, AMD_ARGUMENT_PUSH_ADDRESS, 0);
    for (uint64_t words = words_fit ? planner->push_words : 0; words; words &= words - 1)
        add_scalar(planner, AMD_ARGUMENT_PUSH_WORD, __builtin_ctzll(words));
    for (unsigned value = 0; value < LOWER_SYSTEM_VALUE_COUNT; value++)
        add_system_value(planner, AMD_SCALAR_FILE, value, needed[value]);
}

static void add_parameter(AmdLaunch *launch, LowerSlot slot)
{
    launch->parameters[launch->parameter_count++] = slot;
}

static void plan_vertex(Planner *planner)
{
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_VERTEX_INDEX, 1);
    planner->next[AMD_VECTOR_FILE] = 3;
    add_system_value(planner, AMD_VECTOR_FILE, LOWER_INSTANCE_INDEX, 1);
    for (LowerSlot slot = 0; slot < LOWER_SLOT_COUNT; slot++) {
        IrValue *const *outputs = planner->lowering->usage.outputs[slot];
        bool may_be_read =
            slot < LOWER_LOCATION_COUNT || slot == LOWER_SLOT_LAYER || slot == LOWER_SLOT_VIEWPORT;
        if (may_be_read && (outputs[0] || outputs[1] || outputs[2] || outputs[3]))
            add_parameter(planner->launch, slot);
    }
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
    if (used[LOWER_SAMPLE_ID] || used[LOWER_SHADING_RATE] || used[LOWER_SAMPLE_MASK_IN])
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
        if (usage->inputs[slot] | usage->vertex_inputs[slot])
            add_parameter(planner->launch, slot);
    }
}

static void plan_compute(Planner *planner)
{
    const uint8_t *used = planner->lowering->usage.system_values;
    add_system_value(planner, AMD_SCALAR_FILE, LOWER_WORKGROUP_ID, used[LOWER_WORKGROUP_ID]);
    if (used[LOWER_SUBGROUP_ID])
        add_scalar(planner, AMD_ARGUMENT_WORKGROUP_INFO, 0);
    unsigned ids = used[LOWER_LOCAL_ID];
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
    Planner planner = {.launch = &program->launch, .lowering = lowering, .arena = lowering->shader->arena};
    program->launch.lowering = lowering;
    choose_float_modes(&program->launch, lowering->shader);
    add_user_sgprs(&planner);
    if (lowering->stage == VKREFIT_STAGE_VERTEX)
        plan_vertex(&planner);
    else if (lowering->stage == VKREFIT_STAGE_FRAGMENT)
        plan_fragment(&planner);
    else
        plan_compute(&planner);
    add_scalar(&planner, AMD_ARGUMENT_SCRATCH_OFFSET, 0);

    if (program->launch.parameter_count > MAX_PARAMETERS)
        ir_unsupported(lowering->shader, "more than %d varying locations", MAX_PARAMETERS);
    if (lowering->shared_size > program->chip->lds_size)
        ir_unsupported(lowering->shader, "more than %u KiB of shared memory", program->chip->lds_size / 1024);
}
