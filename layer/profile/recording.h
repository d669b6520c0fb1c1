/* What a command buffer does, as far as a profile cares. A primary one also gets commands of ours: after each
 * pass, it copies the counters that the pass used. */
#pragma once

#include "counters.h"

/* Labels may span command buffers, so they are whole only at the submission. */
typedef struct {
    uint32_t closed;  /* how many of those from before this command buffer have ended */
    const char *path; /* of those that it began; may be NULL */
} Label;

/* A pipeline or a shader object in a pass. */
typedef struct {
    uint64_t key;
    Profiled *object;
    uint64_t draws, dispatches;
    uint64_t vertices;
    bool has_unknown_vertices;
    const char *upper_bound;
    ARRAY(const Label *) labels;
    uint32_t index; /* in its pass */
} Use;

/* A stage's counters after a pass. Pipelines share them if they share a library. */
typedef struct {
    uint64_t key;
    Counters *counters;
    size_t offset; /* in the pass's snapshot */
    ARRAY(const Use *) users;
} Reading;

typedef struct {
    const Label *label;
    VkExtent2D extent; /* of a render pass */
    bool resumes;
    ARRAY(Use *) uses;
    ARRAY(Reading *) readings;
    HashSet by_key; /* both */
    size_t size;
    Range *snapshot; /* NULL if the pass is suspended, or in a secondary command buffer */
} Pass;

/* It does not change after vkEndCommandBuffer, and submissions share it by counting references. */
typedef struct {
    atomic_uint references;
    Profiler *profiler;
    ARRAY(Pass *) passes; /* those that have work */
    uint32_t closed_labels;
    LabelStack open_labels;
    Arena arena;
} Recording;

typedef enum { POINT_GRAPHICS, POINT_COMPUTE, POINT_RAY_TRACING, POINT_COUNT } BindPoint;

/* All that vkBeginCommandBuffer resets. */
typedef struct {
    Recording *recording;
    Pass *pass;         /* NULL between passes */
    const Label *label; /* NULL until it is needed */
    bool is_rendering, will_suspend, is_suspended, has_rendered;

    Profiled *bound[POINT_COUNT];
    Profiled *shaders[VKREFIT_STAGE_FRAGMENT + 1]; /* by VkrefitStage, in place of a graphics pipeline */
    bool has_bound_twin;
    bool must_stay_bound;   /* transform feedback has begun in this pass */
    unsigned dynamic_tests; /* FragmentTest bits */
    unsigned queries;
} CommandState;

typedef struct CommandBuffer {
    Object object;
    Profiler *profiler;
    bool is_secondary;
    struct CommandBuffer *next, **link; /* in its pool */
    CommandState state;
} CommandBuffer;

static inline VkCommandBuffer command_buffer_handle(const CommandBuffer *commands)
{
    return (VkCommandBuffer)(uintptr_t)commands->object.handle;
}

/* NULL unless it is being followed. */
CommandBuffer *command_buffer_of(Profiler *profiler, VkCommandBuffer handle);

Recording *recording_keep(Recording *recording);
void recording_release(Recording *recording);

#define UNKNOWN_VERTICES UINT64_MAX

typedef struct {
    uint64_t draws, dispatches, vertices;
    const char *upper_bound;
} Work;

/* `object` may be NULL. */
void recording_add_work(CommandBuffer *commands, Profiled *object, Work work);
/* Call the first before the driver begins a render pass, and the second after it has ended it. */
void recording_begin_rendering(CommandBuffer *commands, VkExtent2D extent, VkRenderingFlags flags);
void recording_end_rendering(CommandBuffer *commands);
void recording_begin_label(CommandBuffer *commands, const char *name);
void recording_end_label(CommandBuffer *commands);

/* Our commands. The copies go between two barriers. */
void record_barrier(const Profiler *profiler, VkCommandBuffer commands, bool is_before_copies);
void record_copy(const Profiler *profiler, VkCommandBuffer commands, const Range *source, const Range *target,
                 size_t offset, size_t size);
/* All of a pass's readings. */
void record_snapshot(const Profiler *profiler, VkCommandBuffer commands, const Pass *pass,
                     const Range *target, size_t offset);
