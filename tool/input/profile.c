#include "input/profile.h"

#include "base/arenas.h"

#include <stdlib.h>

static int compare_ids(const void *first, const void *second)
{
    return ORDER(((const VkrefitBlockCount *)first)->id, ((const VkrefitBlockCount *)second)->id);
}

static void add_blocks(ProfileStage *sum, const VkrefitCounts *counts)
{
    uint32_t known = sum->blocks.count, at = 0;
    for (size_t i = 0; i < counts->block_count; i++) {
        const VkrefitBlockCount *block = &counts->blocks[i];
        while (at < known && sum->blocks.items[at].id < block->id)
            at++;
        if (at < known && sum->blocks.items[at].id == block->id) {
            sum->blocks.items[at].invocations += block->invocations;
            sum->blocks.items[at].waves += block->waves;
        } else {
            array_push(command_arena(), &sum->blocks, *block);
        }
    }
    if (sum->blocks.count > known)
        array_sort(&sum->blocks, compare_ids);
    sum->counts.blocks = sum->blocks.items;
    sum->counts.block_count = sum->blocks.count;
}

static void add_stage(ProfileStage *sum, const RecordStageCounts *stage)
{
    sum->counts.invocations += stage->counts.invocations;
    sum->counts.waves += stage->counts.waves;
    sum->counts.helpers += stage->counts.helpers;
    sum->counts.subgroup_size = MAX(sum->counts.subgroup_size, stage->counts.subgroup_size);
    add_blocks(sum, &stage->counts);
    if (!sum->upper_bound)
        sum->upper_bound = arena_text(command_arena(), stage->upper_bound);
    sum->is_estimate |= stage->is_estimate;
}

static void add_work(Profile *profile, const RecordWork *work)
{
    HashSlot *slot = hash_set_number_slot(command_arena(), &profile->pipelines, work->pipeline);
    if (!slot->item)
        slot->item = arena_copy(command_arena(), &(ProfilePipeline){.hash = work->pipeline}, 1,
                                sizeof(ProfilePipeline));
    ProfilePipeline *sum = slot->item;
    sum->calls += work->draws + work->dispatches;
    if (!sum->label && work->labels.count)
        sum->label = arena_text(command_arena(), work->labels.names[0]);
    array_foreach (const RecordStageCounts, stage, &work->stages)
        add_stage(&sum->stages[stage->stage], stage);
}

void profile_add(Profile *profile, const Json *line)
{
    Arena arena = TOOL_ARENA;
    RecordSubmission submission = record_read_submission(&arena, line);
    profile->is_present = true;
    profile->submissions += submission.passes.count > 0;
    array_foreach (const RecordPass, pass, &submission.passes) {
        array_foreach (const RecordWork, work, &pass->work)
            add_work(profile, work);
    }
    arena_free(&arena);
}
