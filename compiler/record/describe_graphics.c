/* A graphics pipeline's create info, in which many pointers may be garbage. The conditions here follow
 * "Graphics Pipelines" in the Vulkan specification; where they are intricate, less is read than it allows. */
#include "record/describe_graphics.h"

#include <string.h>

bool graphics_is_dynamic(const Reader *reader, VkDynamicState state)
{
    const VkPipelineDynamicStateCreateInfo *dynamic = reader->info->pDynamicState;
    for (uint32_t i = 0; dynamic && i < dynamic->dynamicStateCount; i++) {
        if (dynamic->pDynamicStates[i] == state)
            return true;
    }
    return false;
}

static void salt(const Reader *reader, uint32_t value)
{
    description_salt(reader->pipeline, &value, sizeof value);
}

/* A value that is set dynamically may be uninitialized here, and would change the hash between runs. */
static uint32_t salt_static(const Reader *reader, VkDynamicState state, uint32_t value)
{
    value = graphics_is_dynamic(reader, state) ? 0 : value;
    salt(reader, value);
    return value;
}

static uint32_t primitive_vertices(VkPrimitiveTopology topology)
{
    switch (topology) {
    case VK_PRIMITIVE_TOPOLOGY_POINT_LIST: return 1;
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP:
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY: return 2;
    default: return 3;
    }
}

static void read_divisor(const VkPipelineVertexInputStateCreateInfo *input, VkrefitAttribute *attribute)
{
    const VkPipelineVertexInputDivisorStateCreateInfo *info =
        chain_find(input->pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO);
    for (uint32_t i = 0; info && i < info->vertexBindingDivisorCount && i < MOST_VERTEX_BINDINGS; i++) {
        const VkVertexInputBindingDivisorDescription *given = &info->pVertexBindingDivisors[i];
        if (given->binding == attribute->binding && given->divisor != 1) {
            attribute->has_divisor = true;
            attribute->divisor = given->divisor;
        }
    }
}

static void read_vertex_input(const Reader *reader)
{
    const VkPipelineInputAssemblyStateCreateInfo *assembly = reader->info->pInputAssemblyState;
    bool dynamic_assembly = graphics_is_dynamic(reader, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY) &&
                            graphics_is_dynamic(reader, VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE);
    /* A dynamic topology stays within the class of the one given here. */
    reader->pipeline->record.state.primitive_vertices =
        assembly ? primitive_vertices(assembly->topology) : VKREFIT_DYNAMIC;
    if (!dynamic_assembly && assembly) {
        salt(reader, assembly->topology);
        salt_static(reader, VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, assembly->primitiveRestartEnable);
    }

    const VkPipelineVertexInputStateCreateInfo *input = reader->info->pVertexInputState;
    if (graphics_is_dynamic(reader, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) || !input)
        return;
    uint32_t count = input->vertexAttributeDescriptionCount;
    VkrefitAttribute *attributes = arena_allocate(&reader->pipeline->arena, count, sizeof *attributes);
    bool dynamic_stride = graphics_is_dynamic(reader, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
    for (uint32_t i = 0; attributes && i < count; i++) {
        const VkVertexInputAttributeDescription *given = &input->pVertexAttributeDescriptions[i];
        attributes[i] = (VkrefitAttribute){.location = given->location,
                                           .binding = given->binding,
                                           .format = given->format,
                                           .offset = given->offset};
        for (uint32_t j = 0; j < input->vertexBindingDescriptionCount && j < MOST_VERTEX_BINDINGS; j++) {
            const VkVertexInputBindingDescription *binding = &input->pVertexBindingDescriptions[j];
            if (binding->binding == given->binding) {
                attributes[i].stride = dynamic_stride ? 0 : binding->stride;
                attributes[i].per_instance = binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
            }
        }
        if (attributes[i].per_instance)
            read_divisor(input, &attributes[i]);
    }
    reader->pipeline->has_vertex_input = true;
    reader->pipeline->record.state.attributes = attributes;
    reader->pipeline->record.state.attribute_count = attributes ? count : 0;
}

static void read_rasterization(const Reader *reader)
{
    const VkPipelineTessellationStateCreateInfo *tessellation = reader->info->pTessellationState;
    RecordPipeline *record = &reader->pipeline->record;
    if (!record->state.primitive_vertices)
        record->state.primitive_vertices = VKREFIT_DYNAMIC;
    if (record_has_stage(record, VKREFIT_STAGE_TESS_CONTROL)) {
        bool is_given =
            !graphics_is_dynamic(reader, VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT) && tessellation;
        record->state.patch_control_points = is_given ? tessellation->patchControlPoints : VKREFIT_DYNAMIC;
        if (is_given)
            salt(reader, tessellation->patchControlPoints);
    }

    const VkPipelineRasterizationStateCreateInfo *state = reader->info->pRasterizationState;
    bool dynamic_discard = graphics_is_dynamic(reader, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
    if ((dynamic_discard && graphics_is_dynamic(reader, VK_DYNAMIC_STATE_POLYGON_MODE_EXT)) || !state)
        return;
    reader->pipeline->discards_primitives =
        salt_static(reader, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, state->rasterizerDiscardEnable);
    salt_static(reader, VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT, state->depthClampEnable);
    salt_static(reader, VK_DYNAMIC_STATE_POLYGON_MODE_EXT, state->polygonMode);
    salt_static(reader, VK_DYNAMIC_STATE_CULL_MODE, state->cullMode);
    salt_static(reader, VK_DYNAMIC_STATE_FRONT_FACE, state->frontFace);
    if (salt_static(reader, VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, state->depthBiasEnable) &&
        !graphics_is_dynamic(reader, VK_DYNAMIC_STATE_DEPTH_BIAS)) {
        const float bias[] = {state->depthBiasConstantFactor, state->depthBiasClamp,
                              state->depthBiasSlopeFactor};
        description_salt(reader->pipeline, bias, sizeof bias);
    }
}

bool graphics_find_subpass(const Reader *reader, Subpass *subpass)
{
    const VkGraphicsPipelineCreateInfo *info = reader->info;
    if (info->renderPass) {
        const RenderPass *pass = reader->describer->find_render_pass(reader->describer, info->renderPass);
        if (!pass || info->subpass >= pass->count)
            return false;
        *subpass = pass->subpasses[info->subpass];
        return true;
    }
    const VkPipelineRenderingCreateInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    subpass->view_mask = rendering ? rendering->viewMask : 0;
    if (!(reader->parts & FRAGMENT_OUTPUT))
        return false;
    if (rendering) {
        for (uint32_t i = 0; i < rendering->colorAttachmentCount && i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++)
            subpass->color_formats[i] = rendering->pColorAttachmentFormats[i];
        subpass->depth_format = rendering->depthAttachmentFormat ? rendering->depthAttachmentFormat
                                                                 : rendering->stencilAttachmentFormat;
    }
    return true;
}

static void salt_stencil(const Reader *reader, const VkStencilOpState *state)
{
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_OP, state->failOp);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_OP, state->passOp);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_OP, state->depthFailOp);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_OP, state->compareOp);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, state->compareMask);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, state->writeMask);
    salt_static(reader, VK_DYNAMIC_STATE_STENCIL_REFERENCE, state->reference);
}

static void salt_depth_stencil(const Reader *reader)
{
    const VkPipelineDepthStencilStateCreateInfo *state = reader->info->pDepthStencilState;
    if (graphics_is_dynamic(reader, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE) || !state)
        return;
    salt(reader, state->depthTestEnable);
    if (state->depthTestEnable) {
        salt_static(reader, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, state->depthWriteEnable);
        salt_static(reader, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, state->depthCompareOp);
    }
    if (salt_static(reader, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, state->stencilTestEnable)) {
        salt_stencil(reader, &state->front);
        salt_stencil(reader, &state->back);
    }
}

static void salt_blending(const Reader *reader)
{
    const VkPipelineColorBlendStateCreateInfo *state = reader->info->pColorBlendState;
    if (graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) || !state)
        return;
    if (salt_static(reader, VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT, state->logicOpEnable))
        salt_static(reader, VK_DYNAMIC_STATE_LOGIC_OP_EXT, state->logicOp);
    for (uint32_t i = 0; state->pAttachments && i < state->attachmentCount; i++) {
        const VkPipelineColorBlendAttachmentState *blend = &state->pAttachments[i];
        salt_static(reader, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, blend->colorWriteMask);
        salt(reader, blend->blendEnable);
        if (blend->blendEnable && !graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT)) {
            const uint32_t equation[] = {blend->srcColorBlendFactor, blend->dstColorBlendFactor,
                                         blend->colorBlendOp,        blend->srcAlphaBlendFactor,
                                         blend->dstAlphaBlendFactor, blend->alphaBlendOp};
            description_salt(reader->pipeline, equation, sizeof equation);
        }
    }
}

static bool reads_source_alpha(VkBlendFactor factor)
{
    return factor == VK_BLEND_FACTOR_SRC_ALPHA || factor == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA ||
           factor == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE || factor == VK_BLEND_FACTOR_SRC1_ALPHA ||
           factor == VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA;
}

static VkColorComponentFlags used_channels(const VkPipelineColorBlendAttachmentState *blend)
{
    VkColorComponentFlags used = blend->colorWriteMask;
    if (!blend->blendEnable || !used)
        return used;
    if (blend->colorBlendOp > VK_BLEND_OP_MAX) /* the advanced ones mix channels */
        return ALL_CHANNELS;
    bool reads_alpha =
        reads_source_alpha(blend->srcColorBlendFactor) || reads_source_alpha(blend->dstColorBlendFactor);
    return reads_alpha ? used | VK_COLOR_COMPONENT_A_BIT : used;
}

static void read_write_masks(const Reader *reader)
{
    const VkPipelineColorBlendStateCreateInfo *state = reader->info->pColorBlendState;
    if (graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) ||
        graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) ||
        graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT) ||
        graphics_is_dynamic(reader, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT) || !state || !state->pAttachments)
        return;
    const VkRenderingAttachmentLocationInfo *moved =
        chain_find(reader->info->pNext, VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO);
    for (uint32_t i = 0; i < state->attachmentCount; i++) {
        bool is_moved = moved && moved->pColorAttachmentLocations && i < moved->colorAttachmentCount;
        uint32_t location = is_moved ? moved->pColorAttachmentLocations[i] : i;
        if (location < VKREFIT_MAX_COLOR_ATTACHMENTS)
            reader->pipeline->output.unused_channels[location] =
                ALL_CHANNELS & ~used_channels(&state->pAttachments[i]);
    }
}

bool graphics_has_color(const Subpass *subpass)
{
    for (size_t i = 0; i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++) {
        if (subpass->color_formats[i] != VK_FORMAT_UNDEFINED)
            return true;
    }
    return false;
}

static void read_fragment_output(const Reader *reader, const Subpass *subpass)
{
    VkrefitState *state = &reader->pipeline->record.state;
    state->has_color_formats = true;
    memcpy(state->color_formats, subpass->color_formats, sizeof state->color_formats);

    if (graphics_has_color(subpass)) {
        salt_blending(reader);
        read_write_masks(reader);
    }

    const VkPipelineMultisampleStateCreateInfo *samples = reader->info->pMultisampleState;
    bool dynamic_samples = graphics_is_dynamic(reader, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT);
    /* The pointer can be ignored only if this is dynamic. */
    state->alpha_to_coverage = graphics_is_dynamic(reader, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) ||
                               (samples && samples->alphaToCoverageEnable);
    if (!dynamic_samples && samples) {
        reader->pipeline->output.samples = samples->rasterizationSamples;
        salt(reader, samples->rasterizationSamples);
        salt(reader, samples->sampleShadingEnable);
        salt_static(reader, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT, samples->alphaToCoverageEnable);
    }
}

static void read_sample_shading(const Reader *reader)
{
    const VkPipelineMultisampleStateCreateInfo *samples = reader->info->pMultisampleState;
    if (graphics_is_dynamic(reader, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT) || !samples)
        return;
    reader->pipeline->record.state.sample_shading =
        samples->sampleShadingEnable && samples->minSampleShading * (float)samples->rasterizationSamples > 1;
}

static void read_state(const Reader *reader)
{
    const VkPipelineDynamicStateCreateInfo *dynamic = reader->info->pDynamicState;
    salt(reader, reader->parts);
    if (reader->parts && dynamic)
        description_salt(reader->pipeline, dynamic->pDynamicStates,
                         dynamic->dynamicStateCount * sizeof(VkDynamicState));
    if ((reader->parts & VERTEX_INPUT) && !record_has_stage(&reader->pipeline->record, VKREFIT_STAGE_MESH))
        read_vertex_input(reader);
    if (reader->parts & PRE_RASTERIZATION)
        read_rasterization(reader);

    Subpass subpass = {0};
    bool has_attachments = reader->parts & ~VERTEX_INPUT && graphics_find_subpass(reader, &subpass);
    VkrefitState *state = &reader->pipeline->record.state;
    state->single_view |= reader->parts & ~VERTEX_INPUT && !subpass.view_mask;
    state->view_mask |= subpass.view_mask;
    if (!(reader->parts & (FRAGMENT_SHADER | FRAGMENT_OUTPUT)) || reader->pipeline->discards_primitives)
        return;
    if (reader->parts & FRAGMENT_SHADER)
        read_sample_shading(reader);
    if (!has_attachments)
        return;
    salt(reader, subpass.depth_format);
    salt(reader, subpass.view_mask);
    if ((reader->parts & FRAGMENT_SHADER) && subpass.depth_format)
        salt_depth_stencil(reader);
    if (reader->parts & FRAGMENT_OUTPUT)
        read_fragment_output(reader, &subpass);
}

Description *describe_graphics_pipeline(Describer *describer, const void *create_info)
{
    const VkGraphicsPipelineCreateInfo *info = create_info;
    const VkPipelineLibraryCreateInfoKHR *libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    VkFlags64 flags = describe_flags(info->pNext, info->flags);
    bool is_library = flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    bool whole = !is_library && !(libraries && libraries->libraryCount);
    Reader reader = {describer, .info = info, .parts = parts ? parts->flags : whole ? ALL_PARTS : 0};

    PipelineSource source = {
        .kind = "graphics",
        .chain = info->pNext,
        .flags = info->flags,
        .stages = info->pStages,
        .stage_count = reader.parts & (PRE_RASTERIZATION | FRAGMENT_SHADER) ? info->stageCount : 0,
        .layout = info->layout,
        .libraries = libraries,
    };
    reader.pipeline = describe_common_parts(describer, &source);
    if (!reader.pipeline)
        return NULL;
    read_state(&reader);

    if (chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV))
        reader.pipeline->keep_original = "the pipeline has shader groups";
    else
        reader.pipeline->record.link =
            whole || (!is_library && flags & VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT);

    RecordPipeline *record = &reader.pipeline->record;
    if (record->link || reader.parts & PRE_RASTERIZATION)
        record->state.late_attributes =
            record_has_stage(record, VKREFIT_STAGE_VERTEX) && !reader.pipeline->has_vertex_input;
    /* A fragment shader from a library was compiled before its output state was known. */
    if (record->link || reader.parts & FRAGMENT_SHADER) {
        VkrefitState *state = &record->state;
        memcpy(state->unused_channels, reader.pipeline->output.unused_channels,
               sizeof state->unused_channels);
        state->samples = reader.pipeline->output.samples;
    }
    graphics_keep_whole_state(&reader);
    return reader.pipeline;
}
