/* A list scheduler that cannot run out of registers. It knows the demand at each instruction in the old
 * order, and lets another go first only if all that it passes still fit. So the oldest one can always go
 * next. */
#include "backend/machine/dependencies.h"

#include "util/bitset.h"

#include <string.h>

enum {
    WINDOW = 192, /* how far an instruction may move up */
    MOST_CANDIDATES = 16,
    MOST_TRIES = 8, /* of candidates that turn out to have no room, for one choice */
    MEMORY_LATENCY = 20,
    QUEUES = 4,
    NO_LOAD = (1 << 24) - 1,
    SCHEDULED = INT32_MIN / 2, /* a level that no sum makes matter */
};

typedef struct {
    uint32_t height; /* cycles from its start to the block's end */
    uint32_t load;   /* the first load that needs its result, or that it is; else NO_LOAD */
    uint32_t waits_until;
    uint32_t awaited[QUEUES]; /* the number of the last producer in each queue */
    uint32_t blocked_by;      /* 1 + a node that has no room for its results */
    bool awaits_queue;
    uint8_t clause;
    bool is_split;
} Progress;

/* No less than the demand at a node, if the rest keep their order. */
typedef struct {
    int32_t units[MACHINE_MAX_FILES];
} Level;

typedef struct {
    uint32_t issued, completed; /* counts */
    uint32_t empty_at;
} Queue;

typedef struct {
    MachineDependencies graph;
    MachineDemand budget;
    bool may_pass_budget; /* in this block */
    ARRAY(Progress) progress;
    ARRAY(Level) levels;
    Bitset ready;

    uint32_t oldest;
    uint32_t load_blocked_by[MACHINE_MAX_FILES]; /* until then, free registers are saved up for that load */
    uint32_t cycle;
    uint32_t work_left; /* issue cycles */
    unsigned clause;
    Queue queues[QUEUES];
} Scheduler;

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
            .load = has_result && timing.latency >= MEMORY_LATENCY ? i : NO_LOAD,
            .clause = timing.clause,
            .is_split = graph->nodes.items[i].instruction->opcode == MACHINE_SPLIT,
        };
        scheduler->work_left += timing.issue;
    }
    for (uint32_t i = graph->edges.count; i--;) {
        const MachineEdge *edge = &graph->edges.items[i];
        unsigned distance = MAX(edge->latency, graph->nodes.items[edge->from].timing.issue);
        progress[edge->from].height = MAX(progress[edge->from].height, progress[edge->to].height + distance);
        if (edge->carries_value)
            progress[edge->from].load = MIN(progress[edge->from].load, progress[edge->to].load);
    }
}

static void find_levels(Scheduler *scheduler)
{
    MachineDependencies *graph = &scheduler->graph;
    array_reserve(graph->program->scratch, &scheduler->levels, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        MachineDemand peak = machine_append_node(graph, i);
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
            scheduler->levels.items[i].units[file] = peak.units[file];
    }
    machine_undo_order(graph);
}

static inline uint32_t waiting_time(const Scheduler *scheduler, const Progress *progress)
{
    uint32_t until = progress->waits_until;
    for (unsigned i = 1; progress->awaits_queue && i < QUEUES; i++) {
        if (progress->awaited[i] > scheduler->queues[i].completed)
            until = MAX(until, scheduler->queues[i].empty_at);
    }
    return MAX(until, scheduler->cycle) - scheduler->cycle;
}

/* Higher is better; among equals the oldest wins. */
static inline uint64_t rank(const Scheduler *scheduler, uint32_t index)
{
    const Progress *progress = &scheduler->progress.items[index];
    if (progress->is_split)
        return UINT64_MAX;

    uint64_t stall = MIN(UINT16_MAX - 1, waiting_time(scheduler, progress));
    bool joins_clause = progress->clause && progress->clause == scheduler->clause;
    bool is_urgent = progress->load != NO_LOAD || progress->height * 2 >= scheduler->work_left;
    return (UINT16_MAX - stall) << 48 | (uint64_t)joins_clause << 47 |
           (uint64_t)(NO_LOAD - progress->load) << 20 |
           (is_urgent ? MIN(progress->height, (1 << 20) - 1) : 0);
}

/* The allocator needs a sixteenth to keep vectors whole. */
static uint32_t usual_allowance(uint32_t budget)
{
    return budget - budget / 16;
}

/* Loads have a better claim than other work. */
static int32_t allowance(const Scheduler *scheduler, uint32_t index, unsigned file)
{
    int32_t budget = scheduler->budget.units[file];
    uint32_t load = scheduler->progress.items[index].load;
    if (scheduler->load_blocked_by[file] > scheduler->oldest)
        return 0;
    bool needs_room_for_load = load != NO_LOAD && load != index;
    return (int32_t)usual_allowance(budget) -
           (needs_room_for_load ? scheduler->graph.nodes.items[load].born[file] : 0);
}

/* If `index` cannot go first, returns 1 + the node to wait for. */
static uint32_t find_obstacle(Scheduler *scheduler, uint32_t index)
{
    const MachineDependencies *graph = &scheduler->graph;
    const MachineNode *node = &graph->nodes.items[index];
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(graph, node, change);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        int32_t peak = machine_peak_at(graph, node, file, change[file]);
        if (peak <= (int32_t)graph->demand.units[file])
            continue;
        const Level *levels = scheduler->levels.items;
        int32_t allowed = allowance(scheduler, index, file);
        uint32_t obstacle = change[file] > 0 ? index : scheduler->oldest;
        while (obstacle > scheduler->oldest && levels[obstacle - 1].units[file] + change[file] <= allowed)
            obstacle--;
        if (obstacle == scheduler->oldest && peak <= allowed)
            continue;
        obstacle = MAX(obstacle, scheduler->oldest + 1);
        if (!allowed)
            return MAX(scheduler->oldest + 1, MIN(obstacle, scheduler->load_blocked_by[file]));
        if (scheduler->progress.items[index].load == index)
            scheduler->load_blocked_by[file] = obstacle;
        return obstacle;
    }
    return 0;
}

typedef struct {
    uint64_t rank;
    uint32_t index;
} Candidate;

/* Of the first ready nodes but the oldest, those that rank higher, in their order. */
typedef struct {
    Candidate items[MOST_CANDIDATES - 1];
    unsigned count, places_left;
    uint32_t next; /* the first node that has not been looked at */
    uint64_t to_beat;
} Candidates;

/* Those that cannot beat the oldest only take up a place. */
static inline void add_candidates(const Scheduler *scheduler, Candidates *candidates)
{
    uint32_t end = MIN(scheduler->graph.nodes.count, scheduler->oldest + WINDOW), index = candidates->next;
    unsigned places = candidates->places_left, count = candidates->count;
    while (places && index < end) {
        uint64_t bits = scheduler->ready.words[index / 64] >> index % 64;
        index = bits ? index + __builtin_ctzll(bits) : (index | 63) + 1;
        if (!bits || index >= end)
            continue;
        if (scheduler->progress.items[index].blocked_by <= scheduler->oldest) {
            candidates->items[count] = (Candidate){rank(scheduler, index), index};
            count += candidates->items[count].rank > candidates->to_beat;
            places--;
        }
        index++;
    }
    candidates->next = index;
    candidates->places_left = places;
    candidates->count = count;
}

static uint32_t choose(Scheduler *scheduler)
{
    Candidates candidates;
    candidates.count = 0;
    candidates.places_left = ARRAY_SIZE(candidates.items);
    candidates.next = scheduler->oldest + 1;
    candidates.to_beat = rank(scheduler, scheduler->oldest);
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        add_candidates(scheduler, &candidates);
        if (!candidates.count)
            break;
        Candidate *best = candidates.items, *end = best + candidates.count;
        for (Candidate *other = best + 1; other < end; other++)
            best = other->rank > best->rank ? other : best;
        uint32_t obstacle = scheduler->may_pass_budget ? find_obstacle(scheduler, best->index) : 0;
        if (!obstacle)
            return best->index;
        scheduler->progress.items[best->index].blocked_by = obstacle;
        memmove(best, best + 1, (end - best - 1) * sizeof *best);
        candidates.count--;
        candidates.places_left++;
    }
    return scheduler->oldest;
}

static void account_for(Scheduler *scheduler, uint32_t index)
{
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(&scheduler->graph, &scheduler->graph.nodes.items[index], change);
    machine_change_demand(&scheduler->graph, &scheduler->graph.nodes.items[index], change);
    Level *levels = scheduler->levels.items;
    for (Level *level = &levels[scheduler->oldest]; level < &levels[index]; level++) {
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
            level->units[file] += change[file];
    }
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        levels[index].units[file] = SCHEDULED;
}

static void pass_time(Scheduler *scheduler, const Progress *progress)
{
    scheduler->cycle += waiting_time(scheduler, progress);
    for (unsigned i = 1; progress->awaits_queue && i < QUEUES; i++) {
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
        if (edge->latency) {
            later->waits_until = MAX(later->waits_until, scheduler->cycle + edge->latency);
            later->awaited[timing.queue] = queue->issued;
            later->awaits_queue |= timing.queue != 0;
        }
        if (!--graph->nodes.items[edge->to].waiting_for)
            bitset_add(&scheduler->ready, edge->to);
    }
    scheduler->cycle += timing.issue;
    scheduler->work_left -= timing.issue;
    if (!machine_is_pseudo(graph->nodes.items[index].instruction))
        scheduler->clause = timing.clause;
}

static void find_order(Scheduler *scheduler)
{
    MachineDependencies *graph = &scheduler->graph;
    find_heights(scheduler);
    if (scheduler->may_pass_budget)
        find_levels(scheduler);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (!graph->nodes.items[i].waiting_for)
            bitset_add(&scheduler->ready, i);
    }

    scheduler->clause = 0;
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        scheduler->load_blocked_by[file] = 0;
    for (scheduler->oldest = 0; scheduler->oldest < graph->nodes.count;
         scheduler->oldest = bitset_next(&scheduler->ready, scheduler->oldest)) {
        uint32_t next = choose(scheduler);
        if (scheduler->may_pass_budget)
            account_for(scheduler, next);
        array_push(graph->program->scratch, &graph->order, next);
        bitset_remove(&scheduler->ready, next);
        issue(scheduler, next);
    }
}

static bool has_choice(const MachineBlock *block)
{
    unsigned count = 0;
    machine_foreach_instruction (instruction, block) {
        count += instruction->opcode != MACHINE_PHI && !machine_is_fence(instruction);
        if (count > 1)
            return true;
    }
    return false;
}

/* False if the block would be within every allowance even if no value died in it. */
static bool may_pass_budget(const Scheduler *scheduler)
{
    const MachineDependencies *graph = &scheduler->graph;
    MachineDemand born = {0};
    MachineDemand most = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const MachineNode *node = &graph->nodes.items[i];
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
            born.units[file] += node->born[file] + node->extra_before[file] + node->extra_after[file];
            most.units[file] = MAX(most.units[file], node->born[file]);
        }
    }
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        uint32_t budget = scheduler->budget.units[file];
        if (born.units[file] &&
            graph->demand.units[file] + born.units[file] + most.units[file] > usual_allowance(budget))
            return true;
    }
    return false;
}

static void schedule_block(Scheduler *scheduler, MachineBlock *block)
{
    MachineDependencies *graph = &scheduler->graph;
    if (!has_choice(block))
        return;
    machine_find_dependencies(graph, block);
    scheduler->may_pass_budget = may_pass_budget(scheduler);
    array_reserve(graph->program->scratch, &scheduler->progress, graph->nodes.count);
    scheduler->ready = bitset_new(graph->program->scratch, graph->nodes.count);
    find_order(scheduler);
    machine_apply_order(graph);
}

void machine_schedule(MachineProgram *program)
{
    machine_need_liveness(program);
    Scheduler scheduler = {.graph = machine_start_dependencies(program)};
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        scheduler.budget.units[file] =
            MIN(program->budget.units[file], machine_spill_threshold(program, file));
    machine_foreach_block (block, program)
        schedule_block(&scheduler, block);
    machine_sum_up_demand(program);
}
