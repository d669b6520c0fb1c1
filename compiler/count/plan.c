/* Chooses the counters. Blocks that must run equally often, for invocations and for waves, form a group, and
 * one of them is probed. Some counts follow from others: a function runs once for each call, a loop's header
 * once for each entry and each back edge, and the invocations of one arm are those of the branch less the
 * other arm's. Waves obey no such rule at a branch, since a wave may take both arms. They are taken to
 * reconverge at merge blocks. */
#include "count/count.h"

#include <stdlib.h>

enum { MOST_COUNTERS = 1 << 14 };

typedef ARRAY(struct Group *) Groups;

typedef struct Group {
    uint32_t label; /* of its first block */
    bool runs_once, heads_loop, repeats_in_step;
    const struct Group *branch, *other_arm; /* its invocations are the difference, if these are set */
    const struct Group *entry, *back_edge;  /* its invocations and waves are the sum, if these are set */
    Groups callers;                         /* likewise, if there are any */
    uint32_t invocations, waves;            /* values */
} Group;

typedef struct Block {
    const uint32_t *first, *end, *merge, *terminator;
    ARRAY(struct Block *) successors; /* each once */
    struct Block *last_predecessor;   /* among the forward edges */
    uint32_t predecessor_count;
    struct Block *header; /* of the construct that merges here */
    uint32_t place;       /* in structured order, from 1 */
    uint32_t farthest;    /* of a header: the last place that its construct branches to */
    bool is_visited, is_reachable, is_in_loop;
    bool repeats;  /* it heads a loop whose back edge may be taken */
    bool can_stop; /* fewer invocations may leave it than enter */
    Group *entry;  /* what runs as often as its forward edges do, or NULL */
    Group *group;
} Block;

typedef ARRAY(Block *) Blocks;

typedef struct {
    Groups groups; /* for each call that is made as often as some group runs */
    bool runs_once;
} Calls;

typedef struct {
    uint32_t id;
    const Group *group;
} Member;

typedef struct {
    const CountModule *module;
    Arena *arena;
    Block **blocks; /* by label */
    Calls *calls;   /* by function */
    Groups groups;
    Words function_ends; /* in `groups`; callers come first */
    ARRAY(Member) members;
} Planner;

/* ---- The graph ---- */

static bool can_stop(const CountModule *module, const uint32_t *instruction)
{
    return spirv_opcode(instruction) == SpvOpFunctionCall ? module->functions[instruction[3]]->can_stop
                                                          : count_is_stop(instruction);
}

static Blocks read_blocks(Planner *planner, const CountFunction *function)
{
    Blocks blocks = {0};
    Block *block = NULL;
    count_foreach (instruction, function->first, function->end) {
        SpvOp opcode = spirv_opcode(instruction);
        if (opcode == SpvOpLabel) {
            block = planner->blocks[instruction[1]] = arena_new(planner->arena, Block);
            block->first = instruction;
            array_push(planner->arena, &blocks, block);
        }
        if (!block || opcode == SpvOpLine || opcode == SpvOpNoLine)
            continue;
        if (opcode == SpvOpSelectionMerge || opcode == SpvOpLoopMerge)
            block->merge = instruction;
        block->can_stop |= can_stop(planner->module, instruction);
        block->terminator = instruction;
        block->end = instruction + spirv_length(instruction);
    }
    if (!blocks.count)
        failure_raise(planner->arena->failure, VKREFIT_UNSUPPORTED, "a function has no body");
    return blocks;
}

static void read_successors(Planner *planner, Block *block)
{
    uint32_t own = block->first[1];
    Words labels =
        bitset_has(&planner->module->live, own) ? count_successors(planner->module, own) : (Words){0};
    array_foreach (const uint32_t, label, &labels) {
        Block *successor = planner->blocks[*label];
        if (successor->last_predecessor != block)
            array_push(planner->arena, &block->successors, successor);
        successor->last_predecessor = block;
    }
}

/* The merge block, the continue target and then the successors; NULL past the last. */
static Block *child_of(const Planner *planner, const Block *block, uint32_t index)
{
    uint32_t structural = block->merge ? 1 + (spirv_opcode(block->merge) == SpvOpLoopMerge) : 0;
    if (index < structural)
        return planner->blocks[block->merge[1 + index]];
    return index - structural < block->successors.count ? block->successors.items[index - structural] : NULL;
}

/* A reverse postorder in which each construct is the stretch from its header up to its merge block. */
static Blocks structured_order(Planner *planner, Blocks blocks)
{
    typedef struct {
        Block *block;
        uint32_t next_child;
    } Visit;
    ARRAY(Visit) path = {0};
    Block **end = arena_array(planner->arena, Block *, blocks.count) + blocks.count, **first = end;
    array_push(planner->arena, &path, (Visit){blocks.items[0], 0});
    while (path.count) {
        Visit *visit = &path.items[path.count - 1];
        Block *child = child_of(planner, visit->block, visit->next_child++);
        if (!child) {
            *--first = array_pop(&path).block;
        } else if (!child->is_visited) {
            child->is_visited = true;
            array_push(planner->arena, &path, (Visit){child, 0});
        }
    }
    for (Block **block = first; block < end; block++)
        (*block)->place = block - first + 1;
    return (Blocks){first, end - first, end - first};
}

/* Follows the forward edges, and returns the last place that they lead to. */
static uint32_t leave_block(Block *block)
{
    bool leaves_function = !block->successors.count && spirv_opcode(block->terminator) != SpvOpUnreachable;
    uint32_t farthest = leaves_function || block->can_stop ? UINT32_MAX : 0;
    array_foreach (Block *const, item, &block->successors) {
        Block *successor = *item;
        if (successor->place <= block->place)
            continue;
        successor->is_reachable = true;
        successor->predecessor_count++;
        successor->last_predecessor = block;
        farthest = MAX(farthest, successor->place);
    }
    return farthest;
}

static void find_loops(Blocks order)
{
    array_foreach (Block *const, block, &order) {
        array_foreach (Block *const, successor, &(*block)->successors)
            (*successor)->repeats |= (*successor)->place <= (*block)->place;
    }
}

static void find_constructs(Planner *planner, Blocks order)
{
    Blocks open = {0};
    order.items[0]->is_reachable = true;
    array_foreach (Block *const, item, &order) {
        Block *block = *item;
        uint32_t farthest = 0;
        while (open.count && planner->blocks[open.items[open.count - 1]->merge[1]]->place <= block->place) {
            Block *header = array_pop(&open);
            farthest = header->farthest = MAX(header->farthest, farthest);
        }
        Block *outer = open.count ? open.items[open.count - 1] : NULL;
        if (outer)
            outer->farthest = MAX(outer->farthest, farthest);
        if (!block->is_reachable)
            continue;
        block->is_in_loop = block->repeats || (outer && outer->is_in_loop);
        if (block->merge) {
            planner->blocks[block->merge[1]]->header = block;
            array_push(planner->arena, &open, outer = block);
        }
        farthest = leave_block(block);
        if (outer)
            outer->farthest = MAX(outer->farthest, farthest);
    }
}

/* ---- Groups ---- */

static bool passes_all_on(const Block *block)
{
    return block->successors.count == 1 && !block->can_stop;
}

static Group *find_entry(const Block *block)
{
    const Block *header = block->header;
    if (header && header->farthest <= block->place)
        return header->repeats ? header->entry : header->group;
    /* A wave may leave a loop in several parts. */
    if (header && header->repeats)
        return NULL;
    bool follows = block->predecessor_count == 1 && passes_all_on(block->last_predecessor);
    return follows ? block->last_predecessor->group : NULL;
}

static bool is_arm(const Block *block)
{
    return block->predecessor_count == 1 && !block->repeats;
}

/* A loop's header is left out, since its count may itself come from the arms'. */
static void derive_from_other_arm(const Block *block)
{
    const Block *branch = block->last_predecessor;
    if (!is_arm(block) || branch->successors.count != 2 || branch->can_stop || branch->group->heads_loop)
        return;
    const Block *other = branch->successors.items[branch->successors.items[0] == block];
    if (is_arm(other) && other->place < block->place && other->group->label == other->first[1]) {
        block->group->branch = branch->group;
        block->group->other_arm = other->group;
    }
}

static void derive_loop_header(const Block *block)
{
    const Block *header = passes_all_on(block) ? block->successors.items[0] : NULL;
    if (header && header->place <= block->place && header->entry && header->group != block->group) {
        header->group->entry = header->entry;
        header->group->back_edge = block->group;
        block->group->repeats_in_step = header->entry->runs_once;
    }
}

static void note_calls(Planner *planner, const Block *block, bool runs_once)
{
    Group *group = block->group;
    count_foreach (instruction, block->first, block->end) {
        if (spirv_opcode(instruction) == SpvOpFunctionCall) {
            Calls *calls = &planner->calls[instruction[3]];
            calls->runs_once = runs_once && planner->module->functions[instruction[3]]->call_sites == 1;
            if (group)
                array_push(planner->arena, &calls->groups, group);
        }
        if (can_stop(planner->module, instruction))
            group = NULL;
    }
}

static Group *new_group(Planner *planner, const Block *block, bool runs_once)
{
    Group *group = arena_new(planner->arena, Group);
    *group = (Group){block->first[1], runs_once, .heads_loop = block->repeats};
    array_push(planner->arena, &planner->groups, group);
    return group;
}

/* NULL unless it follows from the callers'. */
static Group *group_of_calls(Planner *planner, const CountFunction *function, const Block *first)
{
    Groups callers = planner->calls[function->first[2]].groups;
    if (!callers.count || callers.count != function->call_sites)
        return NULL;
    if (callers.count == 1)
        return callers.items[0];
    Group *sum = new_group(planner, first, false);
    sum->callers = callers;
    return sum;
}

static void group_function(Planner *planner, const CountFunction *function)
{
    Blocks blocks = read_blocks(planner, function);
    array_foreach (Block *const, block, &blocks)
        read_successors(planner, *block);
    Blocks order = structured_order(planner, blocks);
    find_loops(order);
    find_constructs(planner, order);

    Calls calls = planner->calls[function->first[2]];
    array_foreach (Block *const, item, &order) {
        Block *block = *item;
        if (!block->is_reachable)
            continue;
        bool runs_once = calls.runs_once && !block->is_in_loop;
        block->group = block->entry =
            block->place == 1 ? group_of_calls(planner, function, block) : find_entry(block);
        if (!block->group || block->repeats) {
            block->group = new_group(planner, block, runs_once);
            derive_from_other_arm(block);
        }
        derive_loop_header(block);
        note_calls(planner, block, runs_once);
        array_push(planner->arena, &planner->members, (Member){block->first[1], block->group});
    }
    array_push(planner->arena, &planner->members, (Member){function->first[2], order.items[0]->group});
    array_push(planner->arena, &planner->function_ends, planner->groups.count);
}

/* ---- Values ---- */

static uint32_t new_counter(CountPlan *plan, bool is_wanted)
{
    return is_wanted ? plan->layout.counter_count++ : VKREFIT_NO_VALUE;
}

static uint32_t derive(Arena *arena, CountPlan *plan, uint32_t left, uint32_t right, bool is_subtracted)
{
    if (left == VKREFIT_NO_VALUE)
        return VKREFIT_NO_VALUE;
    array_push(arena, &plan->derived, (VkrefitDerivedValue){left, right, is_subtracted});
    return plan->layout.counter_count + plan->layout.derived_count++;
}

static void assign_counters(Planner *planner, CountPlan *plan, bool measures_waves)
{
    array_foreach (Group *const, item, &planner->groups) {
        Group *group = *item;
        bool is_sum = group->entry || group->callers.count;
        group->invocations = new_counter(plan, !is_sum && !group->branch);
        group->waves = new_counter(plan, !is_sum && measures_waves);
        if (item == planner->groups.items)
            plan->layout.helpers =
                new_counter(plan, measures_waves && planner->module->entry.stage == VKREFIT_STAGE_FRAGMENT);
        if (group->invocations != VKREFIT_NO_VALUE || group->waves != VKREFIT_NO_VALUE)
            array_push(planner->arena, &plan->probes,
                       (CountProbe){group->label, group->invocations, group->waves, group->runs_once,
                                    group->repeats_in_step});
    }
}

static void derive_sum(Arena *arena, CountPlan *plan, Group *sum, const Group *left, const Group *right)
{
    sum->invocations = derive(arena, plan, left->invocations, right->invocations, false);
    sum->waves = derive(arena, plan, left->waves, right->waves, false);
}

/* For one function's groups. Its loops' headers depend on later blocks, so they come last. */
static void derive_values(Arena *arena, CountPlan *plan, Groups groups)
{
    array_foreach (Group *const, item, &groups) {
        Group *group = *item;
        for (uint32_t i = 1; i < group->callers.count; i++)
            derive_sum(arena, plan, group, i == 1 ? group->callers.items[0] : group, group->callers.items[i]);
        if (group->branch)
            group->invocations =
                derive(arena, plan, group->branch->invocations, group->other_arm->invocations, true);
    }
    array_foreach (Group *const, header, &groups) {
        if ((*header)->entry)
            derive_sum(arena, plan, *header, (*header)->entry, (*header)->back_edge);
    }
}

static int compare_ids(const void *first, const void *second)
{
    return ORDER(((const VkrefitBlockValues *)first)->id, ((const VkrefitBlockValues *)second)->id);
}

CountPlan count_plan(const CountModule *module, bool measures_waves)
{
    Arena *arena = module->arena;
    Planner planner = {module, arena, .blocks = arena_array(arena, Block *, module->bound),
                       .calls = arena_array(arena, Calls, module->bound)};
    planner.calls[module->entry.instruction[2]].runs_once = true;
    for (uint32_t i = module->reached.count; i-- > 0;)
        group_function(&planner, module->reached.items[i]);

    CountPlan plan = {0};
    assign_counters(&planner, &plan, measures_waves);
    for (uint32_t i = 0, start = 0; i < planner.function_ends.count; start = planner.function_ends.items[i++])
        derive_values(
            arena, &plan,
            (Groups){planner.groups.items + start, .count = planner.function_ends.items[i] - start});
    if (plan.layout.counter_count > MOST_COUNTERS)
        failure_raise(arena->failure, VKREFIT_UNSUPPORTED, "it needs %u counters, past the limit of %d",
                      plan.layout.counter_count, MOST_COUNTERS);
    plan.layout.invocations = planner.groups.items[0]->invocations;
    plan.layout.waves = planner.groups.items[0]->waves;
    array_foreach (const Member, member, &planner.members)
        array_push(arena, &plan.blocks,
                   (VkrefitBlockValues){member->id, member->group->invocations, member->group->waves});
    array_sort(&plan.blocks, compare_ids);
    plan.layout.block_count = plan.blocks.count;
    return plan;
}
