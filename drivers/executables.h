/* What VK_KHR_pipeline_executable_properties says of a pipeline, as the programs of its stages. */
#pragma once

#include "record/model.h"

#include <vulkan/vulkan_core.h>

typedef struct {
    VkDevice device;
    PFN_vkGetPipelineExecutablePropertiesKHR get_properties;
    PFN_vkGetPipelineExecutableStatisticsKHR get_statistics;
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get_texts; /* NULL if no listings are wanted */
} ExecutableSource;

/* Adds to each of the `count` stages that `pipeline` was made of a program that starts as `common`, and its
 * variants. They have no assessment yet. */
void driver_read_executables(Arena *arena, const ExecutableSource *source, VkPipeline pipeline,
                             RecordProgram common, RecordStage *stages, size_t count);
