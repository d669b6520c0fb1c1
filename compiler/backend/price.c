/* A wave pays for each block that any of its invocations runs. The profile tells that for the waves of the
 * GPU that counted; for waves of another size it gives two bounds. */
#include "backend/price.h"

#include "backend/lower/lower.h"
#include "backend/machine/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const BackendJob *job;
    const VkrefitCounts *counts;
    bool is_upper_bound;
} Pricer;

/* The invocations that a wave of `size` holds on average. None holds two workgroups. */
static double filling(const BackendJob *job, uint32_t size)
{
    VkrefitStage stage = job->lowering->stage;
    const uint32_t *sides = job->lowering->workgroup_size;
    double group = (double)sides[0] * sides[1] * sides[2];
    bool has_groups =
        stage == VKREFIT_STAGE_COMPUTE || stage == VKREFIT_STAGE_TASK || stage == VKREFIT_STAGE_MESH;
    return has_groups && group > 0 ? group / ceil(group / size) : size;
}

static double waves_of(const Pricer *pricer, VkrefitBlockCount count)
{
    double size = filling(pricer->job, pricer->job->subgroup_size);
    double invocations = (double)count.invocations, waves = (double)count.waves;
    if (!pricer->counts->subgroup_size)
        return pricer->is_upper_bound ? invocations : invocations / size;
    double measured = filling(pricer->job, pricer->counts->subgroup_size), resized = waves * measured / size;
    /* At best, neighbouring waves agree. */
    if (size >= measured)
        return pricer->is_upper_bound ? waves : resized;
    return pricer->is_upper_bound ? fmin(invocations, resized) : fmax(waves, invocations / size);
}

static int compare_to_block(const void *id, const void *block)
{
    return ORDER(*(const uint32_t *)id, ((const VkrefitBlockCount *)block)->id);
}

static double runs_of_id(const Pricer *pricer, uint32_t id)
{
    const VkrefitCounts *counts = pricer->counts;
    const VkrefitBlockCount *found = counts->block_count ? bsearch(&id, counts->blocks, counts->block_count,
                                                                   sizeof *found, compare_to_block)
                                                         : NULL;
    return found ? waves_of(pricer, *found) : 0;
}

/* Each call site gets the share of a function's blocks that it has of its calls. */
static double runs_of_origin(const Pricer *pricer, const IrOrigin *origin)
{
    const IrSource *source = &pricer->job->shader->source;
    double runs = runs_of_id(pricer, origin->label) / MAX(origin->copies, 1);
    for (; origin->call && runs > 0; origin = &source->origins.items[origin->call]) {
        double calls = runs_of_id(pricer, source->functions.items[origin->function].id);
        runs *= calls > 0 ? runs_of_id(pricer, source->origins.items[origin->call].label) / calls : 0;
    }
    return runs;
}

/* A block that the compiler made up runs as often as the busiest that leads to it or, after a loop, as the
 * one before that loop. */
static double runs_of_made_up(const MachineBlock *block, const double *runs, double last_at_its_depth)
{
    double most = -1;
    array_foreach (MachineBlock *const, from, &block->predecessors[MACHINE_LINEAR]) {
        if ((*from)->index < block->index && (*from)->loop_depth <= block->loop_depth)
            most = fmax(most, runs[(*from)->index]);
    }
    return most < 0 ? last_at_its_depth : most;
}

static const double *runs_of_blocks(const Pricer *pricer, double entries)
{
    const MachineProgram *program = pricer->job->machine;
    const IrShader *shader = pricer->job->shader;
    double *runs = arena_array(shader->arena, double, program->blocks.count);
    double *last_at_depth = arena_array(shader->arena, double, program->blocks.count + 1);
    last_at_depth[0] = entries;
    array_foreach (MachineBlock *const, item, &program->blocks) {
        const MachineBlock *block = *item;
        const IrOrigin *origin = &shader->source.origins.items[block->origin];
        runs[block->index] = origin->label ? runs_of_origin(pricer, origin)
                                           : runs_of_made_up(block, runs, last_at_depth[block->loop_depth]);
        last_at_depth[block->loop_depth] = runs[block->index];
    }
    return runs;
}

static uint64_t resident_waves(const BackendJob *job)
{
    for (uint32_t i = 0; i < job->statistics.count; i++) {
        if (strcmp(job->statistics.items[i].name, job->target->family->waves->name) == 0)
            return MAX(job->statistics.items[i].value, 1);
    }
    return 1;
}

static uint64_t executed_cycles(const Pricer *pricer)
{
    const BackendJob *job = pricer->job;
    double entries =
        waves_of(pricer, (VkrefitBlockCount){0, pricer->counts->invocations, pricer->counts->waves});
    const double *runs = runs_of_blocks(pricer, entries);
    double cycles = 0, resident = (double)resident_waves(job);
    array_foreach (const CodeEntry, entry, &job->instructions) {
        /* A preamble runs once for each draw, which is next to nothing. */
        if (entry->block && entry->block->program != job->machine)
            continue;
        double stalls = entry->stalls[CODE_STALL_SHORT] + entry->stalls[CODE_STALL_LONG];
        cycles += (entry->block ? runs[entry->block->index] : entries) * (entry->cycles + stalls / resident);
    }
    return (uint64_t)fmin(ceil(cycles), 0x1p62);
}

void price_profile(BackendJob *job, const VkrefitCounts *counts)
{
    const VkrefitCounter figures[] = {
        {"Invocations", counts->invocations},
        {"Executed cycles", executed_cycles(&(Pricer){job, counts, false})},
        {"Executed cycles at most", executed_cycles(&(Pricer){job, counts, true})},
    };
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        array_push(job->shader->arena, &job->statistics, figures[i]);
}
