#include "drivers/worker/builder.h"

#include "record/describe.h"
#include "record/state.h"

#include <time.h>

/* Vulkan makes and ends all objects but pipelines by functions of these shapes. */
typedef VkResult VKAPI_PTR Create(VkDevice, const void *, const VkAllocationCallbacks *, uint64_t *);
typedef void VKAPI_PTR Destroy(VkDevice, uint64_t, const VkAllocationCallbacks *);

static const char *noun_of(VkObjectType type)
{
    switch (type) {
    case VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION: return "SamplerYcbcrConversion";
    case VK_OBJECT_TYPE_SAMPLER: return "Sampler";
    case VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT: return "DescriptorSetLayout";
    case VK_OBJECT_TYPE_PIPELINE_LAYOUT: return "PipelineLayout";
    case VK_OBJECT_TYPE_RENDER_PASS: return "RenderPass";
    case VK_OBJECT_TYPE_SHADER_MODULE: return "ShaderModule";
    default: return "Pipeline";
    }
}

static PFN_vkVoidFunction find_function(const Builder *builder, const char *verb, VkObjectType type,
                                        const char *suffix)
{
    const DriverDevice *device = builder->device;
    return device->vk.GetDeviceProcAddr(
        device->handle, arena_format(builder->arena, "vk%s%s%s", verb, noun_of(type), suffix));
}

static uint64_t cpu_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Asks for statistics, and takes back what the game asked of its caches and of other pipelines. */
static void set_flags(const Builder *builder, const void *chain, VkPipelineCreateFlags *flags)
{
    const VkFlags64 unwanted =
        VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
        VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT | VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR |
        VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR |
        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
        VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    VkFlags wanted = 0;
    if (builder->device->vk.GetPipelineExecutableStatisticsKHR)
        wanted =
            VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
            (builder->request->listings ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0);
    VkPipelineCreateFlags2CreateInfo *wide =
        (void *)chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
    if (wide)
        wide->flags = (wide->flags & ~unwanted) | wanted;
    *flags = (*flags & ~unwanted) | wanted;
}

static VkResult create_pipeline(Builder *builder, void *info, VkPipeline *pipeline)
{
    const DriverDevice *device = builder->device;
    /* All kinds start alike. */
    VkComputePipelineCreateInfo *start = info;
    set_flags(builder, start->pNext, &start->flags);
    switch (start->sType) {
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
        return device->vk.CreateGraphicsPipelines(device->handle, VK_NULL_HANDLE, 1, info, NULL, pipeline);
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return device->vk.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, info, NULL, pipeline);
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        needs_require(builder, "ray tracing", "rayTracingPipeline");
        return device->vk.CreateRayTracingPipelinesKHR(device->handle, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                       info, NULL, pipeline);
    default:
        return device->vk.CreateRayTracingPipelinesNV(device->handle, VK_NULL_HANDLE, 1, info, NULL,
                                                      pipeline);
    }
}

static VkResult create_object(const Builder *builder, const void *info, uint64_t *handle)
{
    VkStructureType kind = *(const VkStructureType *)info;
    bool is_second = kind == VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2;
    PFN_vkVoidFunction create =
        find_function(builder, "Create", state_object_type(kind), is_second ? "2" : "");
    if (!create && is_second)
        create = find_function(builder, "Create", state_object_type(kind), "2KHR");
    return create ? ((Create *)create)(builder->device->handle, info, NULL, handle)
                  : VK_ERROR_EXTENSION_NOT_PRESENT;
}

uint64_t builder_create(Builder *builder, void *info)
{
    Made made = {.type = state_object_type(*(const VkStructureType *)info)};
    needs_check_info(builder, info);
    uint64_t start = cpu_time_us();
    VkPipeline pipeline = VK_NULL_HANDLE;
    bool is_pipeline = made.type == VK_OBJECT_TYPE_PIPELINE;
    VkResult result =
        is_pipeline ? create_pipeline(builder, info, &pipeline) : create_object(builder, info, &made.handle);
    if (is_pipeline || made.type == VK_OBJECT_TYPE_SHADER_MODULE)
        builder->time_us += cpu_time_us() - start;
    if (result != VK_SUCCESS)
        failure_raise(builder->arena->failure, VKREFIT_FAILED, "the driver refuses the Vk%s: %s",
                      noun_of(made.type), registry_name(registry_results, result));
    made.handle = is_pipeline ? HANDLE_BITS(pipeline) : made.handle;
    array_push(builder->arena, &builder->made, made);
    return made.handle;
}

void builder_add_caveat(Builder *builder, const char *caveat)
{
    if (!builder->caveat)
        builder->caveat = caveat;
    else if (!strstr(builder->caveat, caveat))
        builder->caveat = arena_format(builder->arena, "%s; %s", builder->caveat, caveat);
}

VkShaderModule builder_module(Builder *builder, size_t stage)
{
    Bytes code = builder->request->codes[stage];
    needs_check_module(builder, code);
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size, .pCode = code.data};
    return (VkShaderModule)builder_create(builder, &info);
}

void builder_read(Builder *builder, VkPipeline pipeline, RecordStage *stages, size_t count)
{
    const DriverDevice *device = builder->device;
    RecordProgram common = {RECORD_DEVICE_TARGET, .time_us = builder->time_us, .caveat = builder->caveat,
                            .driver = arena_new(builder->arena, RecordDriver)};
    builder->time_us = 0;
    ExecutableSource source = {
        device->handle, device->vk.GetPipelineExecutablePropertiesKHR,
        device->vk.GetPipelineExecutableStatisticsKHR,
        builder->request->listings ? device->vk.GetPipelineExecutableInternalRepresentationsKHR : NULL};
    if (source.get_statistics) {
        driver_read_executables(builder->arena, &source, pipeline, common, stages, count);
        return;
    }
    common.status = RECORD_OK;
    for (size_t i = 0; i < count; i++, common.time_us = 0)
        array_push(builder->arena, &stages[i].result.programs, common);
}

static void build(void *context)
{
    Builder *builder = context;
    if (builder->request->objects.count)
        remake_pipeline(builder);
    else
        derive_pipeline(builder, VK_NULL_HANDLE);
}

void builder_refuse(Arena *arena, DriverRequest *request, const Failure *failure)
{
    RecordProgram refusal = {RECORD_DEVICE_TARGET, .status = record_status_of(failure->status),
                             .reason = arena_text(arena, failure->reason)};
    array_foreach (RecordStage, stage, &request->pipeline.stages) {
        stage->result.programs.count = 0;
        array_push(arena, &stage->result.programs, refusal);
    }
}

bool builder_compile(Arena *arena, const DriverDevice *device, DriverRequest *request)
{
    Failure failure = {0};
    Arena own = {.failure = &failure};
    Builder builder = {&own, device, .request = request};
    bool is_built = failure_guard(&failure, build, &builder);
    arena_adopt(arena, &own);
    builder.arena = arena;
    while (builder.made.count) {
        Made made = array_pop(&builder.made);
        ((Destroy *)find_function(&builder, "Destroy", made.type, ""))(device->handle, made.handle, NULL);
    }
    if (!is_built)
        builder_refuse(arena, request, &failure);
    return is_built;
}
