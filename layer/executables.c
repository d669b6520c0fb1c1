#include "executables.h"

#include "log/describe.h"
#include "objects.h"
#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *target;
    VkrefitStage stage;
    VkrefitProgram *program;
} Executable;

struct Executables {
    uint32_t count;
    Executable items[];
};

typedef struct {
    Session *session;
    const LogPipeline *pipeline;
} Request;

void executables_destroy(Executables *executables)
{
    for (uint32_t i = 0; executables && i < executables->count; i++)
        vkrefit_program_destroy(executables->items[i].program);
    free(executables);
}

static void generate(const LogSetup *setup, const VkrefitPipeline *optimized, size_t index,
                     Executables *executables)
{
    const VkrefitStageResult *result = vkrefit_stage_result(optimized, index);
    for (size_t i = 0; result->status == VKREFIT_OK && i < setup->targets.count; i++) {
        VkrefitGenerateInfo info = {.target = setup->targets.names[i], .stage_index = index, .listing = true};
        VkrefitProgram *program = vkrefit_generate(optimized, &info);
        if (program && program->status == VKREFIT_OK)
            executables->items[executables->count++] = (Executable){info.target, result->stage, program};
        else if (program)
            vkrefit_program_destroy(program);
    }
}

static void *compile(void *argument)
{
    const Request *request = argument;
    Session *session = request->session;
    size_t stage_count = request->pipeline->info.stage_count;
    Executables *executables =
        calloc(1, sizeof *executables + stage_count * session->setup->targets.count * sizeof(Executable));
    if (!executables)
        return NULL;
    GuardMarker *marker = guard_enter(&session->guard, request->pipeline);
    VkrefitPipeline *optimized = log_optimize(session->setup, request->pipeline);
    for (size_t i = 0; optimized && i < stage_count; i++)
        generate(session->setup, optimized, i, executables);
    if (optimized)
        vkrefit_pipeline_destroy(optimized);
    guard_leave(marker);
    return executables;
}

/* Compiles the pipeline when it is first asked about. Never NULL. */
static const Executables *executables_of(Device *device, VkPipeline pipeline)
{
    static const Executables none;
    Created *created = objects_find(device, OBJECT_PIPELINE, HANDLE_BITS(pipeline));
    if (!device->offers_executables || !created || !created->description)
        return &none;
    process_lock();
    Executables *executables = created->executables;
    process_unlock();
    if (executables)
        return executables;

    Executables *made = process_call(compile, &(Request){device->session, &created->description->log});
    process_lock();
    if (!created->executables)
        created->executables = made;
    executables = created->executables;
    process_unlock();
    if (made != executables)
        executables_destroy(made);
    return executables ? executables : &none;
}

static uint32_t driver_count(const Device *device, VkPipeline pipeline)
{
    uint32_t count = 0;
    VkPipelineInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
    if (device->driver_has_executables)
        device->next.GetPipelineExecutablePropertiesKHR(device->handle, &info, &count, NULL);
    return count;
}

/* NULL for one of the driver's. */
static const Executable *find_executable(Device *device, const VkPipelineExecutableInfoKHR *info)
{
    uint32_t first = driver_count(device, info->pipeline);
    if (info->executableIndex < first)
        return NULL;
    const Executables *ours = executables_of(device, info->pipeline);
    return info->executableIndex - first < ours->count ? &ours->items[info->executableIndex - first] : NULL;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetPipelineExecutablePropertiesKHR(VkDevice handle, const VkPipelineInfoKHR *info, uint32_t *count,
                                        VkPipelineExecutablePropertiesKHR *properties)
{
    Device *device = device_of(handle);
    uint32_t first = driver_count(device, info->pipeline);
    const Executables *ours = executables_of(device, info->pipeline);
    VkResult result = executables_fit(first + ours->count, count, properties);
    if (!properties)
        return result;

    uint32_t theirs = first < *count ? first : *count;
    VkResult driver_result =
        theirs ? device->next.GetPipelineExecutablePropertiesKHR(handle, info, &theirs, properties)
               : VK_SUCCESS;
    for (uint32_t i = first; i < *count; i++) {
        const Executable *executable = &ours->items[i - first];
        const char *stage = vkrefit_stage_name(executable->stage);
        properties[i].stages = describe_stage_bit(executable->stage);
        properties[i].subgroupSize = executable->program->subgroup_size;
        snprintf(properties[i].name, sizeof properties[i].name, "vkrefit %s %s", executable->target, stage);
        snprintf(properties[i].description, sizeof properties[i].description,
                 "The %s stage as vkrefit compiles it for %s. This device does not run it.", stage,
                 executable->target);
    }
    return driver_result < 0 ? driver_result : result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetPipelineExecutableStatisticsKHR(VkDevice handle, const VkPipelineExecutableInfoKHR *info,
                                        uint32_t *count, VkPipelineExecutableStatisticKHR *statistics)
{
    Device *device = device_of(handle);
    const Executable *executable = find_executable(device, info);
    if (!executable && device->driver_has_executables)
        return device->next.GetPipelineExecutableStatisticsKHR(handle, info, count, statistics);

    VkrefitCounters counters = executable ? executable->program->statistics : (VkrefitCounters){0};
    VkResult result = executables_fit((uint32_t)counters.count, count, statistics);
    for (uint32_t i = 0; statistics && i < *count; i++) {
        snprintf(statistics[i].name, sizeof statistics[i].name, "%s", counters.items[i].name);
        snprintf(statistics[i].description, sizeof statistics[i].description,
                 "%s, from vkrefit's code for %s", counters.items[i].name, executable->target);
        statistics[i].format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
        statistics[i].value.u64 = counters.items[i].value;
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_GetPipelineExecutableInternalRepresentationsKHR(
    VkDevice handle, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
    VkPipelineExecutableInternalRepresentationKHR *texts)
{
    Device *device = device_of(handle);
    const Executable *executable = find_executable(device, info);
    if (!executable && device->driver_has_executables)
        return device->next.GetPipelineExecutableInternalRepresentationsKHR(handle, info, count, texts);

    const char *listing = executable ? executable->program->listing : NULL;
    VkResult result = executables_fit(listing ? 1 : 0, count, texts);
    if (!texts || !listing || *count == 0)
        return result;
    snprintf(texts->name, sizeof texts->name, "Assembly");
    snprintf(texts->description, sizeof texts->description, "vkrefit's machine code for %s",
             executable->target);
    texts->isText = VK_TRUE;
    size_t size = strlen(listing) + 1;
    if (texts->pData && texts->dataSize < size)
        result = VK_INCOMPLETE;
    else
        texts->dataSize = size;
    if (texts->pData)
        snprintf(texts->pData, texts->dataSize, "%s", listing);
    return result;
}
