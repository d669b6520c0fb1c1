/* Hooks for commands: passes, labels, what is bound, the state that decides on early tests, and work. */
#include "recording.h"

#define LIST(...) __VA_ARGS__

/* Defines the hook of a command. `before` and `after` run around the driver's, and may use `commands`. Each
 * list starts with a comma, unless it is empty. */
#define HOOK(name, parameters, arguments, before, after)                                                     \
    VKAPI_ATTR void VKAPI_CALL hook_##name(VkCommandBuffer handle LIST parameters)                           \
    {                                                                                                        \
        Profiler *profiler = profiler_of(handle);                                                            \
        CommandBuffer *commands = command_buffer_of(profiler, handle);                                       \
        if (commands)                                                                                        \
            before;                                                                                          \
        profiler->next.name(handle LIST arguments);                                                          \
        if (commands)                                                                                        \
            after;                                                                                           \
    }
#define BEFORE(name, parameters, arguments, action) HOOK(name, parameters, arguments, action, (void)0)
#define AFTER(name, parameters, arguments, action) HOOK(name, parameters, arguments, (void)0, action)

/* ---- What is bound ---- */

static Profiled *find_object(const CommandBuffer *commands, ObjectKind kind, uint64_t handle)
{
    const Created *created = objects_find(commands->profiler->device, kind, handle);
    return created ? created->profiled : NULL;
}

/* POINT_COUNT for one that is not followed. */
static BindPoint point_of(VkPipelineBindPoint point)
{
    switch (point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS: return POINT_GRAPHICS;
    case VK_PIPELINE_BIND_POINT_COMPUTE: return POINT_COMPUTE;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR: return POINT_RAY_TRACING;
    default: return POINT_COUNT;
    }
}

static void bind_pipeline(CommandBuffer *commands, BindPoint point, VkPipeline pipeline)
{
    CommandState *state = &commands->state;
    if (point != POINT_COUNT)
        state->bound[point] = find_object(commands, OBJECT_PIPELINE, HANDLE_BITS(pipeline));
    if (point == POINT_GRAPHICS) {
        memset(state->shaders, 0, sizeof state->shaders);
        state->has_bound_twin = false;
    }
}

static void bind_shaders(CommandBuffer *commands, uint32_t count, const VkShaderStageFlagBits *stages,
                         const VkShaderEXT *shaders)
{
    CommandState *state = &commands->state;
    for (uint32_t i = 0; i < count; i++) {
        Profiled *shader = shaders ? find_object(commands, OBJECT_SHADER, HANDLE_BITS(shaders[i])) : NULL;
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT) {
            state->bound[POINT_COMPUTE] = shader;
            continue;
        }
        for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage <= VKREFIT_STAGE_FRAGMENT; stage++) {
            if (describe_stage_bit(stage) == stages[i])
                state->shaders[stage] = shader;
        }
        state->bound[POINT_GRAPHICS] = NULL;
        state->has_bound_twin &= stages[i] != VK_SHADER_STAGE_FRAGMENT_BIT;
    }
}

/* ---- Early tests ---- */

static void set_test(CommandBuffer *commands, FragmentTest test, bool is_on)
{
    commands->state.dynamic_tests = (commands->state.dynamic_tests & ~test) | (is_on ? test : 0);
}

/* Binds the game's fragment shader or its twin. Returns NULL, or why hidden fragments will be counted. */
static const char *order_tests(CommandBuffer *commands, const char *ban)
{
    CommandState *state = &commands->state;
    const Profiled *object =
        state->bound[POINT_GRAPHICS] ? state->bound[POINT_GRAPHICS] : state->shaders[VKREFIT_STAGE_FRAGMENT];
    if (!object || !object->has_late_tests)
        return NULL;
    unsigned on = object->tests.on | (object->tests.dynamic & state->dynamic_tests);
    const char *obstacle =
        early_tests_obstacle(object->stages[VKREFIT_STAGE_FRAGMENT]->layout.effects, on, state->queries);
    if (!obstacle && state->must_stay_bound)
        obstacle = "the draw uses transform feedback";
    if (!obstacle)
        obstacle = object->early_twin ? ban : "the driver did not make it with early tests";
    if (state->has_bound_twin != !obstacle) {
        state->has_bound_twin = !obstacle;
        uint64_t wanted = obstacle ? object->handle : object->early_twin;
        const ProfileFunctions *next = &commands->profiler->next;
        if (object->is_shader)
            next->CmdBindShadersEXT(command_buffer_handle(commands), 1,
                                    &(VkShaderStageFlagBits){VK_SHADER_STAGE_FRAGMENT_BIT},
                                    &(VkShaderEXT){(VkShaderEXT)wanted});
        else
            next->CmdBindPipeline(command_buffer_handle(commands), VK_PIPELINE_BIND_POINT_GRAPHICS,
                                  (VkPipeline)wanted);
    }
    return on & FRAGMENT_CAN_HIDE ? obstacle : NULL;
}

/* Vulkan forbids binding a pipeline during it. */
static void begin_transform_feedback(CommandBuffer *commands)
{
    commands->state.must_stay_bound = true;
    order_tests(commands, NULL);
}

/* ---- Work ---- */

static void add_draws(CommandBuffer *commands, uint32_t count, uint64_t vertices, const char *early_tests_ban)
{
    CommandState *state = &commands->state;
    Work work = {count, 0, vertices, order_tests(commands, early_tests_ban)};
    recording_add_work(commands, state->bound[POINT_GRAPHICS], work);
    for (size_t stage = 0; stage < ARRAY_SIZE(state->shaders); stage++)
        recording_add_work(commands, state->shaders[stage], work);
}

static void draw(CommandBuffer *commands, uint64_t vertices)
{
    add_draws(commands, 1, vertices, NULL);
}

static void dispatch(CommandBuffer *commands, BindPoint point)
{
    recording_add_work(commands, commands->state.bound[point], (Work){.dispatches = 1});
}

/* They were prepared for the game's own pipeline. */
static void execute_generated(CommandBuffer *commands, BindPoint point)
{
    if (point == POINT_GRAPHICS)
        add_draws(commands, 1, UNKNOWN_VERTICES, "the GPU generates the draws");
    else if (point != POINT_COUNT)
        dispatch(commands, point);
}

static BindPoint point_of_stages(VkShaderStageFlags stages)
{
    if (stages & VK_SHADER_STAGE_COMPUTE_BIT)
        return POINT_COMPUTE;
    return stages & VK_SHADER_STAGE_RAYGEN_BIT_KHR ? POINT_RAY_TRACING : POINT_GRAPHICS;
}

/* ---- The hooks ---- */

// clang-format off
#define BEGIN_RENDER_PASS(name, Contents) \
    BEFORE(name, (, const VkRenderPassBeginInfo *info, Contents contents), (, info, contents), \
           recording_begin_rendering(commands, info->renderArea.extent, 0))
#define BEGIN_RENDERING(name) \
    BEFORE(name, (, const VkRenderingInfo *info), (, info), \
           recording_begin_rendering(commands, info->renderArea.extent, info->flags))
#define END_RENDERING(name, parameters, arguments) \
    AFTER(name, parameters, arguments, recording_end_rendering(commands))

BEGIN_RENDER_PASS(CmdBeginRenderPass, VkSubpassContents)
BEGIN_RENDER_PASS(CmdBeginRenderPass2, const VkSubpassBeginInfo *)
BEGIN_RENDER_PASS(CmdBeginRenderPass2KHR, const VkSubpassBeginInfo *)
BEGIN_RENDERING(CmdBeginRendering)
BEGIN_RENDERING(CmdBeginRenderingKHR)
END_RENDERING(CmdEndRenderPass, (), ())
END_RENDERING(CmdEndRenderPass2, (, const VkSubpassEndInfo *info), (, info))
END_RENDERING(CmdEndRenderPass2KHR, (, const VkSubpassEndInfo *info), (, info))
END_RENDERING(CmdEndRendering, (), ())
END_RENDERING(CmdEndRenderingKHR, (), ())
END_RENDERING(CmdEndRendering2EXT, (, const VkRenderingEndInfoKHR *info), (, info))
END_RENDERING(CmdEndRendering2KHR, (, const VkRenderingEndInfoKHR *info), (, info))

BEFORE(CmdBeginDebugUtilsLabelEXT, (, const VkDebugUtilsLabelEXT *label), (, label),
       recording_begin_label(commands, label->pLabelName))
BEFORE(CmdDebugMarkerBeginEXT, (, const VkDebugMarkerMarkerInfoEXT *marker), (, marker),
       recording_begin_label(commands, marker->pMarkerName))
BEFORE(CmdEndDebugUtilsLabelEXT, (), (), recording_end_label(commands))
BEFORE(CmdDebugMarkerEndEXT, (), (), recording_end_label(commands))

BEFORE(CmdBindPipeline, (, VkPipelineBindPoint point, VkPipeline pipeline), (, point, pipeline),
       bind_pipeline(commands, point_of(point), pipeline))
BEFORE(CmdBindPipelineShaderGroupNV, (, VkPipelineBindPoint point, VkPipeline pipeline, uint32_t group),
       (, point, pipeline, group), bind_pipeline(commands, point_of(point), pipeline))
BEFORE(CmdBindShadersEXT, (, uint32_t count, const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders),
       (, count, stages, shaders), bind_shaders(commands, count, stages, shaders))

BEFORE(CmdBeginQuery, (, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags), (, pool, query, flags),
       commands->state.queries++)
BEFORE(CmdBeginQueryIndexedEXT, (, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags, uint32_t index),
       (, pool, query, flags, index), commands->state.queries++)
BEFORE(CmdEndQuery, (, VkQueryPool pool, uint32_t query), (, pool, query), commands->state.queries--)
BEFORE(CmdEndQueryIndexedEXT, (, VkQueryPool pool, uint32_t query, uint32_t index), (, pool, query, index),
       commands->state.queries--)
BEFORE(CmdBeginTransformFeedbackEXT,
       (, uint32_t first, uint32_t count, const VkBuffer *buffers, const VkDeviceSize *offsets),
       (, first, count, buffers, offsets), begin_transform_feedback(commands))
BEFORE(CmdBeginTransformFeedback2EXT,
       (, uint32_t first, uint32_t count, const VkBindTransformFeedbackBuffer2InfoEXT *infos),
       (, first, count, infos), begin_transform_feedback(commands))

#define SET_TEST(name, test) BEFORE(name, (, VkBool32 is_on), (, is_on), set_test(commands, test, is_on))

SET_TEST(CmdSetDepthTestEnable, FRAGMENT_DEPTH_TEST)
SET_TEST(CmdSetDepthTestEnableEXT, FRAGMENT_DEPTH_TEST)
SET_TEST(CmdSetDepthWriteEnable, FRAGMENT_DEPTH_WRITE)
SET_TEST(CmdSetDepthWriteEnableEXT, FRAGMENT_DEPTH_WRITE)
SET_TEST(CmdSetDepthBoundsTestEnable, FRAGMENT_BOUNDS_TEST)
SET_TEST(CmdSetDepthBoundsTestEnableEXT, FRAGMENT_BOUNDS_TEST)
SET_TEST(CmdSetStencilTestEnable, FRAGMENT_STENCIL_TEST)
SET_TEST(CmdSetStencilTestEnableEXT, FRAGMENT_STENCIL_TEST)
SET_TEST(CmdSetAlphaToCoverageEnableEXT, FRAGMENT_ALPHA_TO_COVERAGE)
BEFORE(CmdSetAttachmentFeedbackLoopEnableEXT, (, VkImageAspectFlags aspects), (, aspects),
       set_test(commands, FRAGMENT_DEPTH_FEEDBACK, aspects & ~VK_IMAGE_ASPECT_COLOR_BIT))

#define DRAW(name, parameters, arguments) BEFORE(name, parameters, arguments, draw(commands, UNKNOWN_VERTICES))
#define DRAW_INDIRECT(name) \
    DRAW(name, (, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride), \
         (, buffer, offset, count, stride))
#define DRAW_INDIRECT_COUNT(name) \
    DRAW(name, (, VkBuffer buffer, VkDeviceSize offset, VkBuffer count, VkDeviceSize count_offset, uint32_t most, \
                uint32_t stride), (, buffer, offset, count, count_offset, most, stride))
#define DRAW_BY_ADDRESS(name, Info) DRAW(name, (, const Info *info), (, info))

BEFORE(CmdDraw, (, uint32_t vertices, uint32_t instances, uint32_t first_vertex, uint32_t first_instance),
       (, vertices, instances, first_vertex, first_instance), draw(commands, (uint64_t)vertices * instances))
BEFORE(CmdDrawIndexed,
       (, uint32_t indices, uint32_t instances, uint32_t first_index, int32_t offset, uint32_t first_instance),
       (, indices, instances, first_index, offset, first_instance), draw(commands, (uint64_t)indices * instances))
BEFORE(CmdDrawMultiEXT,
       (, uint32_t count, const VkMultiDrawInfoEXT *draws, uint32_t instances, uint32_t first, uint32_t stride),
       (, count, draws, instances, first, stride), add_draws(commands, count, UNKNOWN_VERTICES, NULL))
BEFORE(CmdDrawMultiIndexedEXT,
       (, uint32_t count, const VkMultiDrawIndexedInfoEXT *draws, uint32_t instances, uint32_t first,
        uint32_t stride, const int32_t *offset),
       (, count, draws, instances, first, stride, offset), add_draws(commands, count, UNKNOWN_VERTICES, NULL))
BEFORE(CmdDrawMeshTasksEXT, (, uint32_t x, uint32_t y, uint32_t z), (, x, y, z), draw(commands, (uint64_t)x * y * z))
BEFORE(CmdDrawMeshTasksNV, (, uint32_t count, uint32_t first), (, count, first), draw(commands, count))
DRAW_INDIRECT(CmdDrawIndirect)
DRAW_INDIRECT(CmdDrawIndexedIndirect)
DRAW_INDIRECT(CmdDrawMeshTasksIndirectEXT)
DRAW_INDIRECT(CmdDrawMeshTasksIndirectNV)
DRAW_INDIRECT_COUNT(CmdDrawIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawIndirectCountKHR)
DRAW_INDIRECT_COUNT(CmdDrawIndirectCountAMD)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCountKHR)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCountAMD)
DRAW_INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountEXT)
DRAW_INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountNV)
DRAW_BY_ADDRESS(CmdDrawIndirect2KHR, VkDrawIndirect2InfoKHR)
DRAW_BY_ADDRESS(CmdDrawIndexedIndirect2KHR, VkDrawIndirect2InfoKHR)
DRAW_BY_ADDRESS(CmdDrawMeshTasksIndirect2EXT, VkDrawIndirect2InfoKHR)
DRAW_BY_ADDRESS(CmdDrawIndirectCount2KHR, VkDrawIndirectCount2InfoKHR)
DRAW_BY_ADDRESS(CmdDrawIndexedIndirectCount2KHR, VkDrawIndirectCount2InfoKHR)
DRAW_BY_ADDRESS(CmdDrawMeshTasksIndirectCount2EXT, VkDrawIndirectCount2InfoKHR)
DRAW(CmdDrawIndirectByteCountEXT,
     (, uint32_t instances, uint32_t first, VkBuffer counter, VkDeviceSize place, uint32_t offset, uint32_t stride),
     (, instances, first, counter, place, offset, stride))
DRAW(CmdDrawIndirectByteCount2EXT,
     (, uint32_t instances, uint32_t first, const VkBindTransformFeedbackBuffer2InfoEXT *counter, uint32_t offset,
      uint32_t stride), (, instances, first, counter, offset, stride))

#define DISPATCH(name, parameters, arguments) BEFORE(name, parameters, arguments, dispatch(commands, POINT_COMPUTE))
#define DISPATCH_BASE(name) \
    DISPATCH(name, (, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, uint32_t y, uint32_t z), \
             (, base_x, base_y, base_z, x, y, z))
#define TRACE(name, parameters, arguments) BEFORE(name, parameters, arguments, dispatch(commands, POINT_RAY_TRACING))

typedef const VkStridedDeviceAddressRegionKHR *Table;

DISPATCH(CmdDispatch, (, uint32_t x, uint32_t y, uint32_t z), (, x, y, z))
DISPATCH_BASE(CmdDispatchBase)
DISPATCH_BASE(CmdDispatchBaseKHR)
DISPATCH(CmdDispatchIndirect, (, VkBuffer buffer, VkDeviceSize offset), (, buffer, offset))
DISPATCH(CmdDispatchIndirect2KHR, (, const VkDispatchIndirect2InfoKHR *info), (, info))
TRACE(CmdTraceRaysKHR, (, Table raygen, Table miss, Table hit, Table callable, uint32_t x, uint32_t y, uint32_t z),
      (, raygen, miss, hit, callable, x, y, z))
TRACE(CmdTraceRaysIndirectKHR, (, Table raygen, Table miss, Table hit, Table callable, VkDeviceAddress address),
      (, raygen, miss, hit, callable, address))
TRACE(CmdTraceRaysIndirect2KHR, (, VkDeviceAddress address), (, address))

BEFORE(CmdExecuteGeneratedCommandsEXT, (, VkBool32 is_prepared, const VkGeneratedCommandsInfoEXT *info),
       (, is_prepared, info), execute_generated(commands, point_of_stages(info->shaderStages)))
BEFORE(CmdExecuteGeneratedCommandsNV, (, VkBool32 is_prepared, const VkGeneratedCommandsInfoNV *info),
       (, is_prepared, info), execute_generated(commands, point_of(info->pipelineBindPoint)))
// clang-format on
