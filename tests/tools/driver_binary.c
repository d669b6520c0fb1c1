/* with-driver CHIP driver-binary FILE.spv
 *
 * Prints the code that RADV or Turnip makes of a vertex, fragment or compute module, and what the driver
 * would set up to run it, as tests/simulator/binary.h reads it. No query of Vulkan's gives all that, so it is
 * taken from a pipeline cache. */
#include "driver_binary.h"

#include "drivers/worker/builder.h"
#include "drivers/worker/interface.h"
#include "tool.h"

#include <stdio.h>
#include <string.h>

static const DriverDevice *device;
static VkPipelineCache cache;

uint64_t binary_statistic(const DriverBinary *binary, const char *name)
{
    const VkrefitCounter *counter = record_counter(binary->program->statistics, name);
    REQUIRE(counter);
    return counter->value;
}

uint64_t binary_read(const DriverBinary *binary, size_t offset, unsigned size)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < size && offset + i < binary->cache.size; i++)
        number |= (uint64_t)((const uint8_t *)binary->cache.data)[offset + i] << 8 * i;
    return number;
}

void binary_print_words(const DriverBinary *binary, const char *key, size_t offset, size_t size)
{
    enum { LINE_BYTES = 48 };
    for (size_t line = 0; line < size; line += LINE_BYTES) {
        fputs(key, stdout);
        for (size_t i = line; i < MIN(line + LINE_BYTES, size); i += 4)
            printf(" %08" PRIx64, binary_read(binary, offset + i, 4));
        putchar('\n');
    }
}

static VkResult create_graphics(VkDevice handle, VkPipelineCache no_cache, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos,
                                const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    (void)no_cache;
    return device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
}

static VkResult create_compute(VkDevice handle, VkPipelineCache no_cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos,
                               const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    (void)no_cache;
    return device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
}

static DriverBinary compile(Arena *arena, RecordStage *stage, bool wants_listing)
{
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    REQUIRE(DEVICE_FUNCTION(device->handle, vkCreatePipelineCache)(device->handle, &info, NULL, &cache) ==
            VK_SUCCESS);
    DriverDevice caching = *device;
    caching.vk.CreateGraphicsPipelines = create_graphics;
    caching.vk.CreateComputePipelines = create_compute;
    builder_compile(arena, &caching,
                    &(DriverRequest){.pipeline.stages = {stage, 1},
                                     .codes = &(Bytes){stage->info.code, stage->info.code_size},
                                     .listings = wants_listing});

    PFN_vkGetPipelineCacheData get_data = DEVICE_FUNCTION(device->handle, vkGetPipelineCacheData);
    size_t size = 0;
    REQUIRE(get_data(device->handle, cache, &size, NULL) == VK_SUCCESS);
    void *data = arena_allocate(arena, size, 1);
    REQUIRE(get_data(device->handle, cache, &size, data) == VK_SUCCESS);
    return (DriverBinary){stage->result.programs.items, {data, size}};
}

static void print_layout(Arena *arena, const VkrefitStageInfo *stage)
{
    Interface interface = {0};
    interface_add(arena, &interface, stage);
    array_foreach (const VkrefitBinding, binding, &interface.bindings)
        printf("binding %x %x %x %x\n", binding->set, binding->binding, binding->type, binding->count);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: driver-binary FILE.spv\n");
        return TOOL_CANNOT_RUN;
    }
    Arena arena = {.failure = &tool_failure};
    RecordStage stage = {0};
    const char *error = tool_read_stage(&arena, argv[1], &stage.info);
    if (error)
        tool_fail(error);
    device = tool_open_device();
    bool is_radv = device->driver.driverID == VK_DRIVER_ID_MESA_RADV;
    REQUIRE(is_radv || device->driver.driverID == VK_DRIVER_ID_MESA_TURNIP);

    /* RADV caches nothing that it keeps a listing of. */
    DriverBinary binary = compile(&arena, &stage, !is_radv);
    if (binary.program->reason)
        tool_fail(binary.program->reason);
    printf("driver %s %s\n", device->driver.driverName, device->driver.driverInfo);
    print_layout(&arena, &stage.info);
    (is_radv ? print_radv_binary : print_turnip_binary)(&binary);
    arena_free(&arena);
    return 0;
}
