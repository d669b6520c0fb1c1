#include "game.h"

#include <dlfcn.h>
#include <sys/mman.h>

Shaders shaders;

static Shader shader_of(const uint32_t *code, size_t word_count)
{
    size_t size = word_count * sizeof *code;
    return (Shader){code, size, record_module_hash(code, size)};
}

static Shader compile(const char *stage, const char *source)
{
    SpirvModule module = test_glsl(stage, source);
    return shader_of(module.words, module.word_count);
}

void shaders_set_up(void)
{
    shaders.vertex =
        compile("vert", "layout(location = 0) in vec4 position;\n"
                        "layout(location = 0) out vec4 shade;\n"
                        "layout(set = 1, binding = 2) uniform Scale { float scale; };\n"
                        "void main() { vec4 p = position * scale; gl_Position = p; shade = p; }");
    shaders.fragment = compile("frag", "layout(location = 0) in vec4 shade;\n"
                                       "layout(location = 0) out vec4 color;\n"
                                       "void main() { vec4 c = shade * 1.5; color = c; }");
    shaders.compute = compile("comp", "layout(constant_id = 7) const uint factor = 1;\n"
                                      "layout(binding = 0) buffer Data { uint value; };\n"
                                      "void main() { uint v = value; value = v * factor + 1; }");
    shaders.other_compute = compile("comp", "layout(binding = 0) buffer Data { uint value; };\n"
                                            "void main() { uint v = 1000; value += v; }");
    shaders.scalar_compute = compile("comp", "#extension GL_EXT_scalar_block_layout : require\n"
                                             "layout(scalar, binding = 0) buffer Data { vec3 v[2]; };\n"
                                             "void main() { v[0] = v[1]; }");
    shaders.mesh = compile("mesh", "#extension GL_EXT_mesh_shader : require\n"
                                   "layout(triangles, max_vertices = 3, max_primitives = 1) out;\n"
                                   "void main() { uint none = 0; SetMeshOutputsEXT(none, none); }");
    shaders.raygen = compile("rgen", "#extension GL_EXT_ray_tracing : require\n"
                                     "layout(binding = 0) buffer Data { uint value; };\n"
                                     "void main() { uint x = gl_LaunchIDEXT.x; value = x; }");
    shaders.truncated = shader_of(shaders.compute.code, shaders.compute.size / sizeof(uint32_t) - 3);
}

Game game_start(GameInfo info)
{
    Game game;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = info.api_version ? info.api_version : VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = info.instance_chain,
        .pApplicationInfo = &application,
        .enabledLayerCount = info.layer ? 1 : 0,
        .ppEnabledLayerNames = &info.layer,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    assert_int_equal(vkCreateInstance(&instance, NULL, &game.instance), VK_SUCCESS);
    assert_int_equal(vkEnumeratePhysicalDevices(game.instance, &(uint32_t){1}, &game.physical), VK_SUCCESS);

    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = info.device_chain,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = info.device_extension ? 1 : 0,
        .ppEnabledExtensionNames = &info.device_extension,
    };
    assert_int_equal(vkCreateDevice(game.physical, &device, NULL, &game.device), VK_SUCCESS);
    return game;
}

void game_end(Game game, size_t records)
{
    wait_for_records(records, true);
    vkDestroyDevice(game.device, NULL);
    vkDestroyInstance(game.instance, NULL);
}

Mock *driver(void)
{
    Mock *found = dlsym(dlopen(MOCK_LIBRARY, RTLD_NOW), MOCK_SYMBOL);
    assert_non_null(found);
    return found;
}

static MockRequest watched;

static VkResult watch(const MockRequest *request)
{
    watched = *request;
    return VK_SUCCESS;
}

void watch_driver(void)
{
    driver()->judge = watch;
}

MockRequest last_request(void)
{
    return watched;
}

VkShaderModuleCreateInfo module_info(Shader shader)
{
    return (VkShaderModuleCreateInfo){
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .pCode = shader.code, .codeSize = shader.size};
}

VkPipelineShaderStageCreateInfo chained_stage(VkShaderStageFlagBits stage, const void *chain)
{
    return (VkPipelineShaderStageCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .pNext = chain,
                                             .stage = stage,
                                             .pName = "main"};
}

VkPipelineShaderStageCreateInfo module_stage(Game game, VkShaderStageFlagBits stage, Shader shader)
{
    VkPipelineShaderStageCreateInfo info = chained_stage(stage, NULL);
    VkShaderModuleCreateInfo module = module_info(shader);
    assert_int_equal(vkCreateShaderModule(game.device, &module, NULL, &info.module), VK_SUCCESS);
    return info;
}

VkComputePipelineCreateInfo compute_info(VkPipelineShaderStageCreateInfo stage)
{
    return (VkComputePipelineCreateInfo){.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = stage};
}

VkPipeline create_compute(Game game, const VkComputePipelineCreateInfo *info)
{
    VkPipeline pipeline;
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 1, info, NULL, &pipeline),
                     VK_SUCCESS);
    return pipeline;
}

VkPipeline create_graphics(Game game, const VkGraphicsPipelineCreateInfo *info)
{
    VkPipeline pipeline;
    assert_int_equal(vkCreateGraphicsPipelines(game.device, VK_NULL_HANDLE, 1, info, NULL, &pipeline),
                     VK_SUCCESS);
    return pipeline;
}

VkPipeline make_compute(Game game, Shader shader, uint32_t constant)
{
    VkSpecializationMapEntry entry = {.constantID = 7, .size = sizeof constant};
    VkSpecializationInfo specialization = {1, &entry, sizeof constant, &constant};
    VkComputePipelineCreateInfo info = compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shader));
    info.stage.pSpecializationInfo = &specialization;
    VkPipeline pipeline = create_compute(game, &info);
    vkDestroyShaderModule(game.device, info.stage.module, NULL);
    return pipeline;
}

VkGraphicsPipelineCreateInfo graphics_info(Game game)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        module_stage(game, VK_SHADER_STAGE_VERTEX_BIT, shaders.vertex),
        module_stage(game, VK_SHADER_STAGE_FRAGMENT_BIT, shaders.fragment)};
    return (VkGraphicsPipelineCreateInfo){.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .stageCount = 2,
                                          .pStages = read_only(stages, sizeof stages)};
}

void set_name(Game game, VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type,
                                          handle, name};
    PFN_vkVoidFunction set = vkGetInstanceProcAddr(game.instance, "vkSetDebugUtilsObjectNameEXT");
    assert_int_equal(((PFN_vkSetDebugUtilsObjectNameEXT)set)(game.device, &info), VK_SUCCESS);
}

const void *read_only(const void *data, size_t size)
{
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(page != MAP_FAILED);
    memcpy(page, data, size);
    assert_int_equal(mprotect(page, size, PROT_READ), 0);
    return page;
}

void compute_game(void)
{
    Game game = game_start((GameInfo){0});
    make_compute(game, shaders.compute, 3);
    game_end(game, 1);
}

void graphics_game(void)
{
    Game game = game_start((GameInfo){0});
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    info.pNext = &(VkPipelineRenderingCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){VK_FORMAT_R8G8B8A8_UNORM},
    };
    create_graphics(game, &info);
    game_end(game, 1);
}
