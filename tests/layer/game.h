/* The Vulkan that the tests' games share. */
#pragma once

#include "launch.h"
#include "mock_driver.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define LAYER_NAME "VK_LAYER_REFIT_recompiler"

typedef struct {
    const uint32_t *code;
    size_t size;
    uint64_t hash;
} Shader;

/* Compiled once, by shaders_set_up(). `compute` has the specialization constant 7. */
typedef struct {
    Shader vertex, fragment, compute, other_compute, scalar_compute, mesh, raygen, truncated;
} Shaders;
extern Shaders shaders;
void shaders_set_up(void);

typedef struct {
    uint32_t api_version; /* 0: Vulkan 1.3 */
    const char *layer, *device_extension;
    const void *instance_chain, *device_chain;
} GameInfo;

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
} Game;

Game game_start(GameInfo info);
/* Waits until the log has so many finished records, and destroys the device and the instance. */
void game_end(Game game, size_t records);

#define DEVICE_FUNCTION(game, name) ((PFN_##name)vkGetDeviceProcAddr((game).device, #name))

Mock *driver(void);
/* Makes the mock keep its last request, for last_request(). */
void watch_driver(void);
MockRequest last_request(void);

VkShaderModuleCreateInfo module_info(Shader shader);
VkPipelineShaderStageCreateInfo chained_stage(VkShaderStageFlagBits stage, const void *chain);
VkPipelineShaderStageCreateInfo module_stage(Game game, VkShaderStageFlagBits stage, Shader shader);
VkComputePipelineCreateInfo compute_info(VkPipelineShaderStageCreateInfo stage);

/* These expect success. */
VkPipeline create_compute(Game game, const VkComputePipelineCreateInfo *info);
VkPipeline create_graphics(Game game, const VkGraphicsPipelineCreateInfo *info);
/* With `constant` as the specialization constant. The module is destroyed at once. */
VkPipeline make_compute(Game game, Shader shader, uint32_t constant);
/* Vertex and fragment stages, with no other state. */
VkGraphicsPipelineCreateInfo graphics_info(Game game);

void set_name(Game game, VkObjectType type, uint64_t handle, const char *name);

/* A copy in a page that cannot be written. */
const void *read_only(const void *data, size_t size);
/* A pointer that cannot be followed. */
#define GARBAGE ((void *)(uintptr_t)0xbad0)

/* Games that several suites launch. Each makes a single pipeline. */
void compute_game(void);
void graphics_game(void);
