/* A pipeline from the create infos that a capture or an archive holds. The recursion follows objects that
 * name others, of which only libraries can go deep. */
#include "drivers/worker/builder.h"

#include "record/describe.h"
#include "record/state.h"

enum { DEEPEST_LIBRARY = 32, MOST_LIBRARIES = 1 << 16 };

typedef struct {
    VkPipeline handle;
    size_t first_stage, stage_count; /* its own */
} Library;

typedef struct {
    Builder *builder;
    /* A record has a pipeline's own stages, and then each library's. */
    size_t next_stage;
    unsigned depth;
    ARRAY(Library) libraries; /* and last, the pipeline */
    VkPipelineLayout instead_of_heaps;
} Remaker;

static _Noreturn void refuse(const Remaker *remaker, const char *reason)
{
    failure_raise(remaker->builder->arena->failure, VKREFIT_FAILED, "the state is damaged: %s", reason);
}

static void *read_info(const Remaker *remaker, VkObjectType type, uint64_t hash)
{
    const RequestObject *object = request_find_object(remaker->builder->request, type, hash);
    VkrefitError error = {"an object is missing"};
    void *info = object ? state_read(remaker->builder->arena, object->type, object->info, &error) : NULL;
    if (!info)
        refuse(remaker, error.message);
    return info;
}

static void prepare_graphics(VkGraphicsPipelineCreateInfo *info)
{
    /* A game may leave it out only on a device that takes any topology for any other. */
    static const VkPipelineInputAssemblyStateCreateInfo triangles = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    if (!info->pInputAssemblyState)
        info->pInputAssemblyState = &triangles;
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (parts && !(parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                   VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)))
        info->stageCount = 0;
}

/* The state has a conversion's create info in the sampler's chain, as Fossilize has. */
static void prepare_sampler(const Remaker *remaker, VkSamplerCreateInfo *info)
{
    for (VkBaseOutStructure *before = (VkBaseOutStructure *)info; before->pNext; before = before->pNext) {
        VkBaseOutStructure *item = before->pNext;
        if (item->sType == VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO)
            failure_raise(remaker->builder->arena->failure, VKREFIT_UNSUPPORTED,
                          "the state lacks a sampler's YCbCr conversion: capture the program again");
        if (item->sType != VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO)
            continue;
        VkSamplerYcbcrConversionInfo *named =
            arena_new(remaker->builder->arena, VkSamplerYcbcrConversionInfo);
        *named = (VkSamplerYcbcrConversionInfo){VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, item->pNext,
                                                VK_NULL_HANDLE};
        item->pNext = NULL;
        named->conversion = (VkSamplerYcbcrConversion)builder_create(remaker->builder, item);
        before->pNext = (VkBaseOutStructure *)named;
    }
}

/* Where a pipeline's create info has these; zeros for any other. */
typedef struct {
    VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    VkPipelineLayout *layout;
} Parts;

static Parts find_parts(void *create_info)
{
    union {
        VkStructureType type;
        VkGraphicsPipelineCreateInfo graphics;
        VkComputePipelineCreateInfo compute;
        VkRayTracingPipelineCreateInfoKHR rays;
        VkRayTracingPipelineCreateInfoNV rays_nv;
    } *info = create_info;
    switch (info->type) {
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
        return (Parts){(void *)info->graphics.pStages, info->graphics.stageCount, &info->graphics.layout};
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return (Parts){&info->compute.stage, 1, &info->compute.layout};
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        return (Parts){(void *)info->rays.pStages, info->rays.stageCount, &info->rays.layout};
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
        return (Parts){(void *)info->rays_nv.pStages, info->rays_nv.stageCount, &info->rays_nv.layout};
    default: return (Parts){0};
    }
}

static void attach_modules(Remaker *remaker, Parts parts)
{
    const RecordPipeline *pipeline = &remaker->builder->request->pipeline;
    for (uint32_t i = 0; i < parts.stage_count; i++) {
        size_t index = remaker->next_stage++;
        if (index >= pipeline->stages.count || !parts.stages[i].pName ||
            describe_stage_bit(pipeline->stages.items[index].info.stage) != parts.stages[i].stage)
            refuse(remaker, "its stages are not the record's");
        parts.stages[i].module = builder_module(remaker->builder, index);
    }
}

/* A game that maps its shaders' sets and bindings to descriptor heaps, as DXVK does, gives them descriptor
 * sets on a device with no heaps. */
static void replace_heaps(Remaker *remaker, const VkBaseOutStructure *info, Parts parts)
{
    Builder *builder = remaker->builder;
    VkPipelineCreateFlags2CreateInfo *flags =
        (void *)chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
    if (!flags || !(flags->flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT) ||
        driver_device_offers(builder->device, "descriptorHeap"))
        return;
    flags->flags &= ~VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT;
    for (uint32_t i = 0; i < parts.stage_count; i++) {
        for (VkBaseOutStructure *item = (void *)&parts.stages[i]; item && item->pNext; item = item->pNext) {
            if (item->pNext->sType == VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT)
                item->pNext = item->pNext->pNext;
        }
    }
    if (!remaker->instead_of_heaps)
        remaker->instead_of_heaps = derive_layout_of_modules(builder);
    *parts.layout = remaker->instead_of_heaps;
    builder_add_caveat(builder, "descriptor sets stand for VK_EXT_descriptor_heap, which this device lacks");
}

/* Vulkan demands one, and drivers do not check. */
static void check_layout(const Remaker *remaker, const VkComputePipelineCreateInfo *start, Parts parts)
{
    if (parts.stage_count && !*parts.layout &&
        !(describe_flags(start->pNext, start->flags) & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT))
        failure_raise(remaker->builder->arena->failure, VKREFIT_UNSUPPORTED,
                      "the state lacks the pipeline's layout, which a driver needs");
}

/* A library is made for each use, since each has stages of its own in the record. */
static uint64_t make(void *context, VkObjectType type, uint64_t hash)
{
    Remaker *remaker = context;
    Builder *builder = remaker->builder;
    bool is_pipeline = type == VK_OBJECT_TYPE_PIPELINE;
    for (size_t i = 0; !is_pipeline && i < builder->made.count; i++) {
        if (builder->made.items[i].type == type && builder->made.items[i].hash == hash)
            return builder->made.items[i].handle;
    }
    if (++remaker->depth > DEEPEST_LIBRARY || remaker->libraries.count > MOST_LIBRARIES)
        refuse(remaker, "its libraries contain one another");
    void *info = read_info(remaker, type, hash);
    VkStructureType kind = *(const VkStructureType *)info;
    if (kind == VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO)
        prepare_sampler(remaker, info);
    if (kind == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO)
        prepare_graphics(info);
    Parts parts = find_parts(info);
    if (is_pipeline && !parts.layout)
        refuse(remaker, "a library is no pipeline");
    size_t first_stage = remaker->next_stage;
    attach_modules(remaker, parts);
    state_visit(info, &(StateVisitor){.handle = make, .context = remaker});
    if (is_pipeline) {
        check_layout(remaker, info, parts);
        replace_heaps(remaker, info, parts);
    }
    uint64_t handle = builder_create(builder, info);
    builder->made.items[builder->made.count - 1].hash = hash;
    if (is_pipeline)
        array_push(builder->arena, &remaker->libraries,
                   (Library){(VkPipeline)handle, first_stage, parts.stage_count});
    remaker->depth--;
    return handle;
}

/* Vulkan gives statistics only for pipelines. */
static void remake_shader_object(Remaker *remaker, VkShaderCreateInfoEXT *shader)
{
    Builder *builder = remaker->builder;
    state_visit(shader, &(StateVisitor){.handle = make, .context = remaker});
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = shader->setLayoutCount,
        .pSetLayouts = shader->pSetLayouts,
        .pushConstantRangeCount = shader->pushConstantRangeCount,
        .pPushConstantRanges = shader->pPushConstantRanges,
    };
    bool has_layout = !(shader->flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT);
    if (shader->stage != VK_SHADER_STAGE_COMPUTE_BIT || !has_layout)
        builder_add_caveat(builder, "Vulkan gives no statistics for a shader object, so a pipeline with a "
                                    "lone module's state stands for it");
    derive_pipeline(builder,
                    has_layout ? (VkPipelineLayout)builder_create(builder, &layout) : VK_NULL_HANDLE);
}

/* A pipeline that is not optimized at linking runs its libraries' code. Turnip reports it only there. */
static void ask_library(Builder *builder, const Library *library)
{
    RecordStage *stages = builder->request->pipeline.stages.items + library->first_stage;
    for (size_t i = 0; i < library->stage_count; i++) {
        if (stages[i].result.programs.items->status == RECORD_OK)
            return;
    }
    for (size_t i = 0; i < library->stage_count; i++)
        stages[i].result.programs.count = 0;
    builder_read(builder, library->handle, stages, library->stage_count);
}

void remake_pipeline(Builder *builder)
{
    Remaker remaker = {.builder = builder};
    DriverRequest *request = builder->request;
    void *info = read_info(&remaker, VK_OBJECT_TYPE_PIPELINE, request->root);
    if (*(const VkStructureType *)info == VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT) {
        remake_shader_object(&remaker, info);
        return;
    }
    VkPipeline pipeline = (VkPipeline)make(&remaker, VK_OBJECT_TYPE_PIPELINE, request->root);
    builder_read(builder, pipeline, request->pipeline.stages.items, request->pipeline.stages.count);
    for (size_t i = 0; !request->pipeline.link && i + 1 < remaker.libraries.count; i++)
        ask_library(builder, &remaker.libraries.items[i]);
}
