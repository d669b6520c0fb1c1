/* A Vulkan driver that makes handles and runs nothing. Tests watch and steer it through a Mock. */
#pragma once

#include <vulkan/vk_layer.h>

#include <stdatomic.h>
#include <stdbool.h>

#define MOCK_MAX_STAGES 4

/* One create info, as the driver got it. */
typedef struct {
    const void *info;
    const void *chain;
    VkPipelineCreateFlags flags;
    uint32_t index; /* in its batch */
    uint32_t stage_count;
    uint64_t code[MOCK_MAX_STAGES]; /* each stage's module hash; 0 if it has no code */
    const void *stage_chains[MOCK_MAX_STAGES];
} MockRequest;

typedef struct {
    /* Decides each pipeline's or shader's result; NULL accepts all. */
    VkResult (*judge)(const MockRequest *request);
    bool ignores_stages;     /* for create infos in which they are garbage */
    bool has_executables;    /* VK_KHR_pipeline_executable_properties, with one executable a pipeline */
    bool has_odd_statistics; /* of every format, and under names that no real driver has */
    bool refuses_modules;
    const char *version; /* NULL: "Mock 1.0" */

    atomic_int live_objects, names_set;
} Mock;

#define MOCK_SYMBOL "mock_driver"
