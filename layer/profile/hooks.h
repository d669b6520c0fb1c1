/* The functions that a profile hooks, and those that it only calls. No other mode touches any of them. */
#pragma once

#include "../dispatch.h"

/* X(name). */
#define PROFILE_HOOKS(X)                                                                                     \
    X(GetDeviceQueue)                                                                                        \
    X(GetDeviceQueue2)                                                                                       \
    X(QueueSubmit)                                                                                           \
    X(QueueSubmit2)                                                                                          \
    X(QueueSubmit2KHR)                                                                                       \
    X(QueuePresentKHR)                                                                                       \
    X(CreateSwapchainKHR)                                                                                    \
    X(AllocateCommandBuffers)                                                                                \
    X(FreeCommandBuffers)                                                                                    \
    X(DestroyCommandPool)                                                                                    \
    X(BeginCommandBuffer)                                                                                    \
    X(EndCommandBuffer)                                                                                      \
    X(CmdExecuteCommands)                                                                                    \
    X(CmdDebugMarkerBeginEXT)                                                                                \
    X(CmdDebugMarkerEndEXT)                                                                                  \
    X(CmdBeginRenderPass)                                                                                    \
    X(CmdBeginRenderPass2)                                                                                   \
    X(CmdBeginRenderPass2KHR)                                                                                \
    X(CmdBeginRendering)                                                                                     \
    X(CmdBeginRenderingKHR)                                                                                  \
    X(CmdEndRenderPass)                                                                                      \
    X(CmdEndRenderPass2)                                                                                     \
    X(CmdEndRenderPass2KHR)                                                                                  \
    X(CmdEndRendering)                                                                                       \
    X(CmdEndRenderingKHR)                                                                                    \
    X(CmdEndRendering2EXT)                                                                                   \
    X(CmdEndRendering2KHR)                                                                                   \
    X(CmdBindPipeline)                                                                                       \
    X(CmdBindPipelineShaderGroupNV)                                                                          \
    X(CmdBindShadersEXT)                                                                                     \
    X(CmdBeginQuery)                                                                                         \
    X(CmdEndQuery)                                                                                           \
    X(CmdBeginQueryIndexedEXT)                                                                               \
    X(CmdEndQueryIndexedEXT)                                                                                 \
    X(CmdBeginTransformFeedbackEXT)                                                                          \
    X(CmdBeginTransformFeedback2EXT)                                                                         \
    X(CmdSetDepthTestEnable)                                                                                 \
    X(CmdSetDepthTestEnableEXT)                                                                              \
    X(CmdSetDepthWriteEnable)                                                                                \
    X(CmdSetDepthWriteEnableEXT)                                                                             \
    X(CmdSetDepthBoundsTestEnable)                                                                           \
    X(CmdSetDepthBoundsTestEnableEXT)                                                                        \
    X(CmdSetStencilTestEnable)                                                                               \
    X(CmdSetStencilTestEnableEXT)                                                                            \
    X(CmdSetAlphaToCoverageEnableEXT)                                                                        \
    X(CmdSetAttachmentFeedbackLoopEnableEXT)                                                                 \
    X(CmdDraw)                                                                                               \
    X(CmdDrawIndexed)                                                                                        \
    X(CmdDrawMultiEXT)                                                                                       \
    X(CmdDrawMultiIndexedEXT)                                                                                \
    X(CmdDrawIndirect)                                                                                       \
    X(CmdDrawIndexedIndirect)                                                                                \
    X(CmdDrawIndirectCount)                                                                                  \
    X(CmdDrawIndirectCountKHR)                                                                               \
    X(CmdDrawIndirectCountAMD)                                                                               \
    X(CmdDrawIndexedIndirectCount)                                                                           \
    X(CmdDrawIndexedIndirectCountKHR)                                                                        \
    X(CmdDrawIndexedIndirectCountAMD)                                                                        \
    X(CmdDrawIndirectByteCountEXT)                                                                           \
    X(CmdDrawIndirectByteCount2EXT)                                                                          \
    X(CmdDrawIndirect2KHR)                                                                                   \
    X(CmdDrawIndexedIndirect2KHR)                                                                            \
    X(CmdDrawIndirectCount2KHR)                                                                              \
    X(CmdDrawIndexedIndirectCount2KHR)                                                                       \
    X(CmdDrawMeshTasksEXT)                                                                                   \
    X(CmdDrawMeshTasksIndirectEXT)                                                                           \
    X(CmdDrawMeshTasksIndirectCountEXT)                                                                      \
    X(CmdDrawMeshTasksIndirect2EXT)                                                                          \
    X(CmdDrawMeshTasksIndirectCount2EXT)                                                                     \
    X(CmdDrawMeshTasksNV)                                                                                    \
    X(CmdDrawMeshTasksIndirectNV)                                                                            \
    X(CmdDrawMeshTasksIndirectCountNV)                                                                       \
    X(CmdDispatch)                                                                                           \
    X(CmdDispatchBase)                                                                                       \
    X(CmdDispatchBaseKHR)                                                                                    \
    X(CmdDispatchIndirect)                                                                                   \
    X(CmdDispatchIndirect2KHR)                                                                               \
    X(CmdTraceRaysKHR)                                                                                       \
    X(CmdTraceRaysIndirectKHR)                                                                               \
    X(CmdTraceRaysIndirect2KHR)                                                                              \
    X(CmdExecuteGeneratedCommandsEXT)                                                                        \
    X(CmdExecuteGeneratedCommandsNV)                                                                         \
    PROFILE_LABEL_HOOKS(X)

/* Their extension is an instance's. */
#define PROFILE_LABEL_HOOKS(X)                                                                               \
    X(CmdBeginDebugUtilsLabelEXT)                                                                            \
    X(CmdEndDebugUtilsLabelEXT)                                                                              \
    X(QueueBeginDebugUtilsLabelEXT)                                                                          \
    X(QueueEndDebugUtilsLabelEXT)

#define PROFILE_CALLS(X)                                                                                     \
    X(CreateBuffer)                                                                                          \
    X(DestroyBuffer)                                                                                         \
    X(GetBufferMemoryRequirements)                                                                           \
    X(AllocateMemory)                                                                                        \
    X(FreeMemory)                                                                                            \
    X(BindBufferMemory)                                                                                      \
    X(MapMemory)                                                                                             \
    X(GetBufferDeviceAddress)                                                                                \
    X(GetBufferDeviceAddressKHR)                                                                             \
    X(CreateCommandPool)                                                                                     \
    X(ResetCommandPool)                                                                                      \
    X(CreateFence)                                                                                           \
    X(DestroyFence)                                                                                          \
    X(ResetFences)                                                                                           \
    X(WaitForFences)                                                                                         \
    X(GetFenceStatus)                                                                                        \
    X(CmdPipelineBarrier)                                                                                    \
    X(CmdCopyBuffer)

#define DECLARE_PROFILE_HOOK(name) DECLARE_HOOK(name, )
PROFILE_HOOKS(DECLARE_PROFILE_HOOK)

#define DECLARE_PROFILE_POINTER(name) DECLARE_POINTER(name, )
typedef struct {
    PROFILE_HOOKS(DECLARE_PROFILE_POINTER)
    PROFILE_CALLS(DECLARE_PROFILE_POINTER)
} ProfileFunctions;
