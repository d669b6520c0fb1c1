#include "recording.h"

#include <stdlib.h>

enum { MOST_LABELS = 8 };

/* ---- Our commands ---- */

void record_barrier(const Profiler *profiler, VkCommandBuffer commands, bool is_before_copies)
{
    const VkPipelineStageFlags copies = VK_PIPELINE_STAGE_TRANSFER_BIT,
                               all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier before = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
    VkMemoryBarrier after = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                             VK_ACCESS_HOST_READ_BIT};
    if (is_before_copies)
        profiler->next.CmdPipelineBarrier(commands, all, copies, 0, 1, &before, 0, NULL, 0, NULL);
    else
        profiler->next.CmdPipelineBarrier(commands, copies, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &after, 0,
                                          NULL, 0, NULL);
}

void record_copy(const Profiler *profiler, VkCommandBuffer commands, const Range *source, const Range *target,
                 size_t offset, size_t size)
{
    profiler->next.CmdCopyBuffer(commands, source->buffer, target->buffer, 1,
                                 &(VkBufferCopy){source->offset, target->offset + offset, size});
}

void record_snapshot(const Profiler *profiler, VkCommandBuffer commands, const Pass *pass,
                     const Range *target, size_t offset)
{
    array_foreach (Reading *const, reading, &pass->readings) {
        const Counters *counters = (*reading)->counters;
        record_copy(profiler, commands, counters->memory, target, offset + (*reading)->offset,
                    counters->size);
    }
}

/* ---- Recordings. One whose arena is exhausted is not whole, and ends the profile if it is submitted. ----
 */

Recording *recording_keep(Recording *recording)
{
    recording->references++;
    return recording;
}

void recording_release(Recording *recording)
{
    if (!recording || --recording->references)
        return;
    array_foreach (Pass *const, pass, &recording->passes) {
        heap_free(recording->profiler, &recording->profiler->snapshots, (*pass)->snapshot);
        array_foreach (Use *const, use, &(*pass)->uses)
            profiled_release((*use)->object);
    }
    arena_free(&recording->arena);
    free(recording);
}

static const Label *new_label(Arena *arena, uint32_t closed, const char *outer, const char *inner)
{
    return arena_copy(arena, &(Label){closed, labels_join(arena, outer, inner)}, 1, sizeof(Label));
}

static const Label *current_label(CommandState *state)
{
    Recording *recording = state->recording;
    if (!state->label)
        state->label =
            new_label(&recording->arena, recording->closed_labels, recording->open_labels.path, NULL);
    return state->label;
}

static Pass *open_pass(CommandState *state)
{
    if (!state->pass && (state->pass = arena_new(&state->recording->arena, Pass)))
        state->pass->label = current_label(state);
    return state->pass;
}

/* Nothing may be copied inside a render pass, or while one is suspended. */
static void close_pass(CommandBuffer *commands)
{
    Profiler *profiler = commands->profiler;
    Pass *pass = commands->state.pass;
    if (!pass || commands->state.is_rendering || commands->state.is_suspended)
        return;
    commands->state.pass = NULL;
    if (!pass->size || commands->is_secondary)
        return;
    pass->snapshot = heap_allocate(profiler, &profiler->snapshots, pass->size);
    if (!pass->snapshot) {
        commands->state.recording->arena.exhausted = true;
        return;
    }
    record_barrier(profiler, command_buffer_handle(commands), true);
    record_snapshot(profiler, command_buffer_handle(commands), pass, pass->snapshot, 0);
    record_barrier(profiler, command_buffer_handle(commands), false);
}

static void add_reading(Arena *arena, Pass *pass, const Use *use, Counters *counters)
{
    HashSlot *slot = hash_set_number_slot(arena, &pass->by_key, (uintptr_t)counters);
    if (slot && !slot->item) {
        Reading first = {(uintptr_t)counters, counters, .offset = pass->size};
        slot->item = arena_copy(arena, &first, 1, sizeof first);
        if (slot->item && array_push(arena, &pass->readings, slot->item))
            pass->size += counters->size;
    }
    if (slot && slot->item)
        array_push(arena, &((Reading *)slot->item)->users, use);
}

/* NULL when out of memory. */
static Use *use_of(CommandState *state, Profiled *object)
{
    Arena *arena = &state->recording->arena;
    Pass *pass = open_pass(state);
    HashSlot *slot = pass ? hash_set_number_slot(arena, &pass->by_key, (uintptr_t)object) : NULL;
    if (!slot || slot->item)
        return slot ? slot->item : NULL;
    Use *use = arena_new(arena, Use);
    if (arena->exhausted || (!pass->uses.count && !array_push(arena, &state->recording->passes, pass)) ||
        !array_push(arena, &pass->uses, use))
        return NULL;
    *use = (Use){(uintptr_t)object, profiled_keep(object), .index = pass->uses.count - 1};
    slot->item = use;
    for (size_t stage = 0; stage < ARRAY_SIZE(object->stages); stage++) {
        if (object->stages[stage])
            add_reading(arena, pass, use, object->stages[stage]);
    }
    return use;
}

static bool labels_equal(const Label *a, const Label *b)
{
    return a == b || (a->closed == b->closed && strcmp(a->path ? a->path : "", b->path ? b->path : "") == 0);
}

static void add_label(Arena *arena, Use *use, const Label *label)
{
    if (!label || use->labels.count == MOST_LABELS)
        return;
    for (uint32_t i = use->labels.count; i-- > 0;) {
        if (labels_equal(use->labels.items[i], label))
            return;
    }
    array_push(arena, &use->labels, label);
}

static void add_to_use(Use *use, Work work)
{
    use->draws += work.draws;
    use->dispatches += work.dispatches;
    use->has_unknown_vertices |= work.vertices == UNKNOWN_VERTICES;
    use->vertices += work.vertices;
    if (work.upper_bound)
        use->upper_bound = work.upper_bound;
}

void recording_add_work(CommandBuffer *commands, Profiled *object, Work work)
{
    Use *use = object ? use_of(&commands->state, object) : NULL;
    if (!use)
        return;
    add_to_use(use, work);
    add_label(&commands->state.recording->arena, use, current_label(&commands->state));
}

void recording_begin_rendering(CommandBuffer *commands, VkExtent2D extent, VkRenderingFlags flags)
{
    CommandState *state = &commands->state;
    close_pass(commands);
    if (!state->pass && open_pass(state)) {
        state->pass->extent = extent;
        state->pass->resumes = flags & VK_RENDERING_RESUMING_BIT;
    }
    state->is_rendering = state->has_rendered = true;
    state->is_suspended = false;
    state->will_suspend = flags & VK_RENDERING_SUSPENDING_BIT;
}

void recording_end_rendering(CommandBuffer *commands)
{
    commands->state.is_rendering = commands->state.must_stay_bound = false;
    commands->state.is_suspended = commands->state.will_suspend;
    close_pass(commands);
}

void recording_begin_label(CommandBuffer *commands, const char *name)
{
    close_pass(commands);
    labels_push(&commands->state.recording->open_labels, name);
    commands->state.label = NULL;
}

void recording_end_label(CommandBuffer *commands)
{
    close_pass(commands);
    if (!labels_pop(&commands->state.recording->open_labels))
        commands->state.recording->closed_labels++;
    commands->state.label = NULL;
}

/* ---- Secondary command buffers. Each may run many times, so its work goes to the caller's pass. ---- */

static void adopt_pass(CommandState *state, const Pass *pass)
{
    Recording *recording = state->recording;
    if (!state->pass && open_pass(state)) {
        *state->pass = (Pass){new_label(&recording->arena, recording->closed_labels,
                                        recording->open_labels.path, pass->label->path),
                              pass->extent, .resumes = pass->resumes};
    }
    array_foreach (Use *const, item, &pass->uses) {
        const Use *inner = *item;
        Use *use = use_of(state, inner->object);
        if (!use)
            return;
        add_to_use(use, (Work){inner->draws, inner->dispatches,
                               inner->has_unknown_vertices ? UNKNOWN_VERTICES : inner->vertices,
                               inner->upper_bound});
        array_foreach (const Label *const, label, &inner->labels)
            add_label(&recording->arena, use,
                      new_label(&recording->arena, recording->closed_labels, recording->open_labels.path,
                                (*label)->path));
    }
}

static void adopt(CommandState *state, const CommandBuffer *secondary)
{
    if (!secondary || secondary->state.recording->arena.exhausted) {
        state->recording->arena.exhausted = true;
        return;
    }
    array_foreach (Pass *const, pass, &secondary->state.recording->passes)
        adopt_pass(state, *pass);
    if (secondary->state.has_rendered) {
        state->has_rendered = true;
        state->is_suspended = secondary->state.is_suspended;
    }
}

VKAPI_ATTR void VKAPI_CALL hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                                   const VkCommandBuffer *secondaries)
{
    Profiler *profiler = profiler_of(handle);
    CommandBuffer *commands = command_buffer_of(profiler, handle);
    bool one_by_one = commands && !commands->state.is_rendering;
    if (!one_by_one)
        profiler->next.CmdExecuteCommands(handle, count, secondaries);
    for (uint32_t i = 0; commands && i < count; i++) {
        close_pass(commands);
        if (one_by_one)
            profiler->next.CmdExecuteCommands(handle, 1, &secondaries[i]);
        adopt(&commands->state, command_buffer_of(profiler, secondaries[i]));
        close_pass(commands);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL hook_EndCommandBuffer(VkCommandBuffer handle)
{
    Profiler *profiler = profiler_of(handle);
    CommandBuffer *commands = command_buffer_of(profiler, handle);
    if (commands)
        close_pass(commands);
    return profiler->next.EndCommandBuffer(handle);
}
