/* A pipeline from the create infos that a capture or an archive holds. The recursion follows objects that
 * name others, of which only libraries can go deep. */
#include "drivers/worker/builder.h"

#include "record/describe.h"
#include "record/state.h"

enum { DEEPEST_LIBRARY = 32, MOST_LIBRARIES = 1 << 16 };

typedef struct {
    Builder *builder;
    /* A record has a pipeline's own stages, and then each library's. */
    size_t next_stage;
    unsigned depth, library_count;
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

static void attach_modules(Remaker *remaker, const VkPipelineShaderStageCreateInfo *stages, uint32_t count)
{
    const RecordPipeline *pipeline = &remaker->builder->request->pipeline;
    for (uint32_t i = 0; i < count; i++) {
        size_t index = remaker->next_stage++;
        if (index >= pipeline->stages.count || !stages[i].pName ||
            describe_stage_bit(pipeline->stages.items[index].info.stage) != stages[i].stage)
            refuse(remaker, "its stages are not the record's");
        ((VkPipelineShaderStageCreateInfo *)stages)[i].module = builder_module(remaker->builder, index);
    }
}

static void prepare_graphics(Remaker *remaker, VkGraphicsPipelineCreateInfo *info)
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
    attach_modules(remaker, info->pStages, info->stageCount);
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

static void prepare(Remaker *remaker, void *create_info)
{
    union {
        VkStructureType type;
        VkComputePipelineCreateInfo compute;
        VkRayTracingPipelineCreateInfoKHR rays;
        VkRayTracingPipelineCreateInfoNV rays_nv;
    } *info = create_info;
    switch (info->type) {
    case VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO: prepare_sampler(remaker, create_info); break;
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO: prepare_graphics(remaker, create_info); break;
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        attach_modules(remaker, &info->compute.stage, 1);
        break;
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        attach_modules(remaker, info->rays.pStages, info->rays.stageCount);
        break;
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
        attach_modules(remaker, info->rays_nv.pStages, info->rays_nv.stageCount);
        break;
    default: break;
    }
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
    if (++remaker->depth > DEEPEST_LIBRARY || (is_pipeline && ++remaker->library_count > MOST_LIBRARIES))
        refuse(remaker, "its libraries contain one another");
    void *info = read_info(remaker, type, hash);
    prepare(remaker, info);
    state_visit(info, &(StateVisitor){.handle = make, .context = remaker});
    uint64_t handle = builder_create(builder, info);
    builder->made.items[builder->made.count - 1].hash = hash;
    remaker->depth--;
    return handle;
}

/* Vulkan gives statistics only for pipelines. */
static void remake_shader_object(Remaker *remaker, VkShaderCreateInfoEXT *shader)
{
    Builder *builder = remaker->builder;
    if (shader->flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT)
        failure_raise(builder->arena->failure, VKREFIT_UNSUPPORTED,
                      "Vulkan gives no statistics for a shader object, and one that uses descriptor heaps is "
                      "not made into a pipeline");
    state_visit(shader, &(StateVisitor){.handle = make, .context = remaker});
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = shader->setLayoutCount,
        .pSetLayouts = shader->pSetLayouts,
        .pushConstantRangeCount = shader->pushConstantRangeCount,
        .pPushConstantRanges = shader->pPushConstantRanges,
    };
    if (shader->stage != VK_SHADER_STAGE_COMPUTE_BIT)
        builder->caveat =
            "Vulkan gives no statistics for a shader object: these are of a pipeline library with "
            "its layout, and with a lone module's state";
    derive_pipeline(builder, (VkPipelineLayout)builder_create(builder, &layout));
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
}
