/* A list scheduler that cannot run out of registers. It knows the demand at each instruction in the old
 * order, and lets another go first only if all that it passes still fit. So the oldest one can always go
 * next. */
#include "backend/machine/dependencies.h"

#include "util/bitset.h"

enum {
    WINDOW = 256, /* how far an instruction may move up */
    MOST_CANDIDATES = 24,
    LONG_LATENCY = 10, /* from here on, the hardware waits; below, the code may have to be padded */
    MEMORY_LATENCY = 20,
    QUEUES = 4,
    SCHEDULED = INT32_MIN / 2, /* a level that no sum makes matter */
};

typedef struct {
    uint32_t height;          /* cycles from its start to the block's end */
    uint32_t padded_until;    /* in issue cycles */
    uint32_t waits_until;     /* in cycles that include waiting */
    uint32_t awaited[QUEUES]; /* the number of the last producer in each queue */
    uint32_t blocked_by;      /* 1 + a node that has no room for its results */
    bool leads_to_memory;
} Progress;

typedef struct {
    uint32_t issued, completed; /* counts */
    uint32_t empty_at;
} Queue;

typedef struct {
    MachineDependencies graph;
    MachineDemand budget;
    bool has_budget;
    ARRAY(Progress) progress;
    ARRAY(int32_t)
    levels[MACHINE_MAX_FILES]; /* no less than the demand at each node, if the rest keep their order */
    Bitset ready;

    uint32_t oldest;
    uint32_t issue_cycle, cycle;
    uint32_t work_left; /* issue cycles */
    unsigned clause;
    Queue queues[QUEUES];
} Scheduler;

static bool is_long(MachineTiming timing)
{
    return timing.queue || timing.latency >= LONG_LATENCY;
}

static void find_heights(Scheduler *scheduler)
{
    const MachineDependencies *graph = &scheduler->graph;
    Progress *progress = scheduler->progress.items;
    scheduler->work_left = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        MachineTiming timing = graph->nodes.items[i].timing;
        bool has_result = graph->nodes.items[i].instruction->definition_count;
        progress[i] = (Progress){
            .height = has_result ? timing.latency : timing.issue,
            .leads_to_memory = has_result && timing.latency >= MEMORY_LATENCY,
        };
        scheduler->work_left += timing.issue;
    }
    for (uint32_t i = graph->edges.count; i--;) {
        const MachineEdge *edge = &graph->edges.items[i];
        unsigned distance = MAX(edge->latency, graph->nodes.items[edge->from].timing.issue);
        progress[edge->from].height = MAX(progress[edge->from].height, progress[edge->to].height + distance);
        progress[edge->from].leads_to_memory |= progress[edge->to].leads_to_memory && edge->carries_value;
    }
}

static void find_levels(Scheduler *scheduler)
{
    MachineDependencies *graph = &scheduler->graph;
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        array_reserve(graph->program->scratch, &scheduler->levels[file], graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        MachineDemand peak = machine_append_node(graph, i);
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
            scheduler->levels[file].items[i] = peak.units[file];
    }
    machine_undo_order(graph);
}

static uint32_t cycles_until(uint32_t now, uint32_t then)
{
    return then > now ? then - now : 0;
}

static uint32_t waiting_time(const Scheduler *scheduler, const Progress *progress)
{
    uint32_t until = progress->waits_until;
    for (unsigned i = 1; until && i < QUEUES; i++) {
        if (progress->awaited[i] > scheduler->queues[i].completed)
            until = MAX(until, scheduler->queues[i].empty_at);
    }
    return cycles_until(scheduler->cycle, until);
}

/* Higher is better; among equals the oldest wins. */
static uint64_t rank(const Scheduler *scheduler, uint32_t index)
{
    const MachineNode *node = &scheduler->graph.nodes.items[index];
    const Progress *progress = &scheduler->progress.items[index];
    if (node->instruction->opcode == MACHINE_SPLIT)
        return UINT64_MAX;

    /* Padding is code, and waiting is not. */
    uint32_t padding = cycles_until(scheduler->issue_cycle, progress->padded_until);
    uint32_t waiting = waiting_time(scheduler, progress);
    uint64_t stall = MIN(UINT16_MAX - 1, padding * 4 + waiting);
    bool joins_clause = node->timing.clause && node->timing.clause == scheduler->clause;
    bool is_urgent = progress->leads_to_memory || progress->height * 2 >= scheduler->work_left;
    return (UINT16_MAX - stall) << 40 | (uint64_t)joins_clause << 32 | (is_urgent ? progress->height : 0);
}

/* If `index` cannot go first, returns 1 + the node to wait for. */
static uint32_t find_obstacle(const Scheduler *scheduler, uint32_t index)
{
    const MachineDependencies *graph = &scheduler->graph;
    const MachineNode *node = &graph->nodes.items[index];
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(graph, node, change);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        const int32_t *levels = scheduler->levels[file].items;
        int32_t budget = scheduler->budget.units[file];
        for (uint32_t i = index; change[file] > 0 && i-- > scheduler->oldest;) {
            if (levels[i] + change[file] > budget)
                return i + 1;
        }
        int32_t peak = machine_peak_at(graph, node, file, change[file]);
        if (peak > budget && peak > (int32_t)graph->demand.units[file])
            return scheduler->oldest + 1;
    }
    return 0;
}

static uint32_t best_candidate(const Scheduler *scheduler)
{
    uint32_t best = scheduler->oldest;
    uint64_t highest = rank(scheduler, best);
    Bitset window = {scheduler->ready.words, MIN(scheduler->graph.nodes.count, best + WINDOW)};
    unsigned count = 1;
    for (uint32_t i = bitset_next(&window, best + 1); i < window.size && count < MOST_CANDIDATES;
         i = bitset_next(&window, i + 1)) {
        if (scheduler->progress.items[i].blocked_by > scheduler->oldest)
            continue;
        count++;
        uint64_t value = rank(scheduler, i);
        if (value > highest) {
            highest = value;
            best = i;
        }
    }
    return best;
}

static uint32_t choose(Scheduler *scheduler)
{
    for (;;) {
        uint32_t best = best_candidate(scheduler);
        uint32_t obstacle =
            scheduler->has_budget && best != scheduler->oldest ? find_obstacle(scheduler, best) : 0;
        if (!obstacle)
            return best;
        scheduler->progress.items[best].blocked_by = obstacle;
    }
}

static void update_levels(Scheduler *scheduler, uint32_t index)
{
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(&scheduler->graph, &scheduler->graph.nodes.items[index], change);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        int32_t *levels = scheduler->levels[file].items;
        for (uint32_t i = scheduler->oldest; change[file] && i < index; i++)
            levels[i] += change[file];
        levels[index] = SCHEDULED;
    }
}

static void pass_time(Scheduler *scheduler, const Progress *progress)
{
    uint32_t padding = cycles_until(scheduler->issue_cycle, progress->padded_until);
    scheduler->issue_cycle += padding;
    scheduler->cycle += padding;
    scheduler->cycle += waiting_time(scheduler, progress);
    for (unsigned i = 1; i < QUEUES; i++) {
        if (progress->awaited[i] > scheduler->queues[i].completed)
            scheduler->queues[i].completed = scheduler->queues[i].issued;
    }
}

static void issue(Scheduler *scheduler, uint32_t index)
{
    MachineDependencies *graph = &scheduler->graph;
    MachineTiming timing = graph->nodes.items[index].timing;
    pass_time(scheduler, &scheduler->progress.items[index]);
    Queue *queue = &scheduler->queues[timing.queue];
    queue->issued++;
    queue->empty_at = MAX(queue->empty_at, scheduler->cycle + timing.latency);

    for (uint32_t i = graph->nodes.items[index].successors; i; i = graph->edges.items[i - 1].next) {
        const MachineEdge *edge = &graph->edges.items[i - 1];
        Progress *later = &scheduler->progress.items[edge->to];
        if (edge->latency && is_long(timing)) {
            later->waits_until = MAX(later->waits_until, scheduler->cycle + edge->latency);
            later->awaited[timing.queue] = queue->issued;
        } else if (edge->latency) {
            later->padded_until = MAX(later->padded_until, scheduler->issue_cycle + edge->latency);
        }
        if (!--graph->nodes.items[edge->to].waiting_for)
            bitset_add(&scheduler->ready, edge->to);
    }
    scheduler->issue_cycle += timing.issue;
    scheduler->cycle += timing.issue;
    scheduler->work_left -= timing.issue;
    if (!machine_is_pseudo(graph->nodes.items[index].instruction))
        scheduler->clause = timing.clause;
}

static void schedule_block(Scheduler *scheduler, MachineBlock *block)
{
    MachineDependencies *graph = &scheduler->graph;
    if (block->first == block->last)
        return;
    machine_find_dependencies(graph, block);
    array_reserve(graph->program->scratch, &scheduler->progress, graph->nodes.count);
    scheduler->ready = bitset_new(graph->program->scratch, graph->nodes.count);
    find_heights(scheduler);
    if (scheduler->has_budget)
        find_levels(scheduler);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (!graph->nodes.items[i].waiting_for)
            bitset_add(&scheduler->ready, i);
    }

    scheduler->clause = 0;
    for (scheduler->oldest = 0; scheduler->oldest < graph->nodes.count;
         scheduler->oldest = bitset_next(&scheduler->ready, scheduler->oldest)) {
        uint32_t next = choose(scheduler);
        if (scheduler->has_budget)
            update_levels(scheduler, next);
        machine_append_node(graph, next);
        bitset_remove(&scheduler->ready, next);
        issue(scheduler, next);
    }
    machine_apply_order(graph);
}

void machine_schedule(MachineProgram *program, MachineDemand budget)
{
    if (!opt_pass_is_enabled(program->job->optimizer, "machine_schedule"))
        return;
    machine_compute_liveness(program);
    Scheduler scheduler = {.graph = machine_start_dependencies(program), .has_budget = true};
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        scheduler.budget.units[file] = MIN(budget.units[file], machine_spill_threshold(program, file));
    machine_foreach_block (block, program)
        schedule_block(&scheduler, block);
    machine_check(program, "scheduling");
}

void machine_reschedule(MachineProgram *program)
{
    if (!opt_pass_is_enabled(program->job->optimizer, "machine_reschedule"))
        return;
    arena_reset(program->scratch);
    Scheduler scheduler = {.graph = machine_start_dependencies(program)};
    machine_foreach_block (block, program)
        schedule_block(&scheduler, block);
    machine_check(program, "scheduling after allocation");
}
