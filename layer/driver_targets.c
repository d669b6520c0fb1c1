#include "driver_targets.h"

#include "chain.h"
#include "device_traits.h"
#include "drivers/executables.h"
#include "drivers/identity.h"
#include "drivers/meaning.h"
#include "executables.h"
#include "process.h"

#define EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME
#define FEATURES VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR

static bool is_live(const char *target)
{
    return strcmp(target, RECORD_DEVICE_TARGET) == 0;
}

static bool wants_statistics(const Session *session)
{
    VkrefitNames targets = session->setup->driver_targets;
    for (size_t i = 0; i < targets.count; i++) {
        if (is_live(targets.names[i]))
            return true;
    }
    return false;
}

bool driver_targets_prepare_device(const Instance *instance, VkPhysicalDevice physical, Device *device,
                                   VkDeviceCreateInfo *info, Arena *arena)
{
    if (!wants_statistics(device->session))
        return false;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceProperties properties = device_properties(instance, physical, &driver);
    device->driver = driver_identify(&device->arena, &properties, &driver);
    device->lacks_statistics = "the driver lacks " EXTENSION;
    if (!executables_in_driver(instance, physical)) {
        if (session_first_time(device->session, (uintptr_t)device->lacks_statistics))
            process_say("the target `driver` gives nothing on %s: %s", properties.deviceName,
                        device->lacks_statistics);
        return false;
    }
    VkDeviceCreateInfo changed = *info;
    bool is_the_games = device_enables_extension(info, EXTENSION);
    if (!device->driver ||
        !device_enable_feature(
            arena, &changed, FEATURES,
            offsetof(VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo)) ||
        !device_enable_extension(arena, &changed, EXTENSION)) {
        device->lacks_statistics =
            "the game switches statistics off behind a struct that this build does not know";
        return false;
    }
    device->lacks_statistics = NULL;
    device->hides_executables = !is_the_games;
    bool differs = changed.pNext != info->pNext || !is_the_games;
    *info = changed;
    return differs;
}

void driver_targets_give_up(Device *device)
{
    device->lacks_statistics = "the driver refused a device with " EXTENSION;
}

const char *driver_targets_ask(Arena *arena, void *create_info)
{
    const VkFlags statistics = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    /* All kinds start alike. */
    const VkComputePipelineCreateInfo *start = create_info;
    VkFlags64 flags = describe_flags(start->pNext, start->flags);
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(start->pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    if (flags & statistics)
        return NULL;
    if (flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR || (binaries && binaries->binaryCount))
        return "asking for statistics would change the keys of the game's pipeline "
               "binaries" DRIVER_TARGETS_OFFLINE;
    return chain_change_pipeline_flags(arena, create_info, 0, statistics)
               ? NULL
               : "the pipeline's flags are chained behind a struct that this build does not "
                 "know" DRIVER_TARGETS_OFFLINE;
}

/* A record may outlive its device. */
static const RecordDriver *copy_driver(Arena *arena, const RecordDriver *driver)
{
    if (!driver)
        return NULL;
    RecordDriver copy = {
        .name = arena_text(arena, driver->name),
        .version = arena_text(arena, driver->version),
        .device = arena_text(arena, driver->device),
        .chip = arena_text(arena, driver->chip),
        .settings = arena_text(arena, driver->settings),
    };
    return arena_copy(arena, &copy, 1, sizeof copy);
}

static void add_to_each_stage(Description *pipeline, RecordProgram program)
{
    array_foreach (RecordStage, stage, &pipeline->record.stages)
        array_push(&pipeline->arena, &stage->result.programs, program);
}

static void add_live_programs(Device *device, Description *pipeline, uint64_t handle, const char *obstacle)
{
    Arena *arena = &pipeline->arena;
    RecordPipeline *record = &pipeline->record;
    RecordProgram common = {RECORD_DEVICE_TARGET, .status = RECORD_UNSUPPORTED,
                            .driver = copy_driver(arena, device->driver)};
    common.reason = device->lacks_statistics ? device->lacks_statistics : obstacle;
    if (!common.reason && !device->next.GetPipelineExecutableStatisticsKHR)
        common.reason = "the driver lacks the functions of " EXTENSION;
    if (common.reason) {
        add_to_each_stage(pipeline, common);
        return;
    }
    ExecutableSource source = {device->handle, device->next.GetPipelineExecutablePropertiesKHR,
                               device->next.GetPipelineExecutableStatisticsKHR, NULL};
    driver_read_executables(arena, &source, (VkPipeline)handle, common, record->stages.items,
                            record->stages.count);
    array_foreach (RecordStage, stage, &record->stages) {
        if (arena->exhausted)
            stage->result.programs.count = 0;
        array_foreach (RecordProgram, program, &stage->result.programs) {
            program->is_of_substitute = program->driver && stage->substituted;
            driver_explain_program(arena, program);
        }
    }
}

void driver_targets_add_programs(Device *device, Description *pipeline, uint64_t handle, const char *obstacle)
{
    VkrefitNames targets = device->session->setup->driver_targets;
    for (size_t i = 0; i < targets.count; i++) {
        if (is_live(targets.names[i]))
            add_live_programs(device, pipeline, handle, obstacle);
        else
            add_to_each_stage(pipeline, (RecordProgram){targets.names[i], .status = RECORD_PENDING,
                                                        .reason = "give this target to `vkrefit compile`"});
    }
}
