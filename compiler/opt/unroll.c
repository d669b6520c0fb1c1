/* Unrolls loops, or peels their first trips. The copies stay inside the old construct, which has no back edge
 * any more, so breaks still have somewhere to go; the dead-branch pass drops it if it can. */
#include "opt/unroll.h"

#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"
#include "opt/ssa.h"

enum { MOST_VALUES_IN_SHADER = 1 << 20 };

/* Drivers unroll by themselves, knowing their registers, so emitted SPIR-V loses only the tiniest loops. */
enum { SPIRV_TRIPS = 4, SPIRV_INSTRUCTIONS = 64 };

/* ---- Choosing loops ---- */

static bool only_goes_on_or_breaks(const IrBlock *block, const IrBlock *merge)
{
    return block->last->op == IR_JUMP || block->successors.items[0] == merge ||
           block->successors.items[1] == merge;
}

/* A copy of the body is a plain row of blocks only if nothing in it skips to the continue target. */
static bool has_plain_shape(const IrBlock *header)
{
    const IrBlock *target = header->continue_target;
    if (!target || !only_goes_on_or_breaks(header, header->merge))
        return false;
    const IrBlock *source = target->predecessors.items[0];
    return target->predecessors.count == 1 &&
           (source == header || (source->header == header && !source->construct &&
                                 only_goes_on_or_breaks(source, header->merge)));
}

static uint32_t size_of(const IrBlock *header)
{
    uint32_t size = 0;
    for (uint32_t i = header->index; i < header->merge->index && size <= SPIRV_INSTRUCTIONS; i++) {
        ir_foreach_instruction (instruction, header->function->blocks.items[i])
            size += instruction->op != IR_PHI && instruction->op != IR_JUMP;
    }
    return size;
}

static UnrollPlan plan_for_spirv(const IrLoop *loop, const Optimizer *optimizer)
{
    if (optimizer->recipe && optimizer->recipe->unrolls)
        return (UnrollPlan){.exit = unroll_plan_as_driver(loop, optimizer).exit};
    const IrBlock *header = loop->header;
    UnrollPlan plan = {0};
    /* Drivers do worse with a nest of loops of which only the inner one is unrolled. */
    if (header->loop || header->merge->predecessors.count != 1)
        return plan;
    uint32_t size = size_of(header), trips = MIN(SPIRV_TRIPS, SPIRV_INSTRUCTIONS / MAX(size, 1));
    return trips && ir_next_counted_exit(loop, IR_COUNT_BY_RUNNING, trips, &plan.exit) ? plan
                                                                                       : (UnrollPlan){0};
}

/* ---- Unrolling ---- */

static void empty_header(IrBlock *header)
{
    ir_remove_terminator(header);
    for (IrValue *instruction; (instruction = ir_first_non_phi(header));)
        ir_replace(instruction, ir_undefined(header->function->shader, instruction->type));
    header->continue_target = NULL;
    header->control = (Words){0};
}

static uint32_t shared_origin(IrShader *shader, uint32_t origin, uint32_t copies)
{
    IrOrigin shared = shader->source.origins.items[origin];
    shared.copies *= copies;
    return origin && copies > 1 ? ir_add_origin(shader->arena, &shader->source, shared) : origin;
}

/* Notes in a block's origins that so many copies will share its runs. */
static void share_runs(IrBlock *block, uint32_t copies)
{
    IrShader *shader = block->function->shader;
    uint32_t original = block->origin, shared = block->origin = shared_origin(shader, original, copies);
    ir_foreach_instruction (instruction, block) {
        if (instruction->origin != original) {
            original = instruction->origin;
            shared = shared_origin(shader, original, copies);
        }
        instruction->origin = shared;
    }
}

/* The copies of a loop's body so far. */
typedef struct {
    const IrLoop *loop;
    IrBlock *first, *latch;
} Copies;

static IrValue *incoming(const Copies *copies, const IrValue *phi)
{
    return ir_operand(phi, copies->latch ? ir_predecessor_index(phi->block, copies->latch)
                                         : copies->loop->entry_edge);
}

/* The caller has set the notes of the header's phis. */
static IrBlock *copy_body(const IrLoop *loop)
{
    IrBlock *header = loop->header;
    IrBlock *copy = cfg_copy_blocks(header->function, header->function, header->index, header->merge->index);
    cfg_drop_construct(copy);
    return copy;
}

static IrBlock *copy_of(const IrBlock *block)
{
    return block->last->note.value->block;
}

static void append_trip(Copies *copies)
{
    IrBlock *header = copies->loop->header;
    ir_foreach_phi (phi, header)
        phi->note.value = incoming(copies, phi);
    IrBlock *copy = copy_body(copies->loop);
    if (copies->latch)
        ir_redirect(copies->latch, header, copy);
    copies->first = copies->first ? copies->first : copy;
    copies->latch = copy_of(copies->loop->latch);
}

static void decide_test(IrValue *branch, const IrCountedExit *exit, bool leaves)
{
    IrShader *shader = branch->block->function->shader;
    ir_set_operand(branch, 0, ir_constant(shader, ir_bool_type(shader), leaves == (exit->successor == 0)));
}

static void unroll(const IrLoop *loop, const IrCountedExit *exit)
{
    const IrBlock *test = exit->test;
    IrBlock *header = loop->header;
    ssa_close_loop(header);
    /* Only the last copy takes the test's way out, and it takes no other. */
    for (uint32_t i = header->index; i < header->merge->index; i++) {
        IrBlock *block = header->function->blocks.items[i];
        if (block != test->successors.items[exit->successor] || exit->is_bound)
            share_runs(block,
                       exit->tests - (i > test->index && block != test->successors.items[exit->successor]));
    }

    Copies copies = {.loop = loop};
    for (uint32_t count = 1; count <= exit->tests; count++) {
        append_trip(&copies);
        if (count == exit->tests || !exit->is_bound)
            decide_test(test->last->note.value, exit, count == exit->tests);
    }
    ir_redirect(copies.latch, header, header->merge);
    empty_header(header);
    ir_jump(header, copies.first);
}

/* After `trips`, what the counter indexes in the invocation's own memory is out of bounds. */
static void drop_excess_accesses(const IrLoop *loop, uint32_t trips)
{
    IrShader *shader = loop->header->function->shader;
    for (uint32_t i = loop->header->index; i < loop->header->merge->index; i++) {
        ir_foreach_instruction_safe (instruction, loop->header->function->blocks.items[i]) {
            const IrValue *pointer =
                instruction->op == IR_LOAD || instruction->op == IR_STORE ? ir_operand(instruction, 0) : NULL;
            uint32_t in_bounds = pointer ? unroll_trips_in_bounds(loop, pointer) : 0;
            if (in_bounds && in_bounds <= trips && ir_storage_is_private(pointer->type->storage) &&
                !(instruction->flags & IR_FLAG_VOLATILE))
                ir_replace(instruction, ir_undefined(shader, instruction->type));
        }
    }
}

/* Points a back edge at a new header, whose phis are in the notes of the old one's. */
static void hand_over(IrBlock *latch, IrBlock *header, IrBlock *heir)
{
    IrValues values = {0};
    ir_foreach_phi (phi, header)
        array_push(header->function->shader->scratch, &values,
                   ir_operand(phi, ir_predecessor_index(header, latch)));
    ir_redirect(latch, header, heir);
    uint32_t next = 0;
    ir_foreach_phi (phi, header)
        ir_set_operand(phi->note.value, heir->predecessors.count - 1, values.items[next++]);
}

/* The last copy is a loop again. */
static void append_rest(Copies *copies)
{
    const IrLoop *loop = copies->loop;
    IrBlock *header = loop->header, *merge = header->merge, *rest = ir_new_block(header->function);
    ir_foreach_phi (phi, header) {
        IrValue *copy = phi->note.value = ir_phi(rest, phi->type);
        copy->flags = phi->flags;
        copy->declared_type = phi->declared_type;
    }
    uint32_t other_exits = merge->predecessors.count;
    ir_jump(rest, copy_body(loop));

    hand_over(copies->latch, header, rest);
    hand_over(copy_of(loop->latch), header, rest);
    rest->origin = header->origin;
    rest->construct = IR_LOOP;
    rest->continue_target = copy_of(header->continue_target);
    array_push(header->function->shader->arena, &rest->control, SpvLoopControlDontUnrollMask);

    uint32_t exits = merge->predecessors.count - other_exits;
    rest->merge =
        cfg_gather_edges(merge,
                         arena_copy(header->function->shader->scratch,
                                    merge->predecessors.items + other_exits, exits, sizeof(IrBlock *)),
                         exits);
}

static void peel(const IrLoop *loop, uint32_t trips)
{
    IrBlock *header = loop->header;
    ssa_close_loop(header);
    for (uint32_t i = header->index; i < header->merge->index; i++)
        share_runs(header->function->blocks.items[i], trips + 1);
    Copies copies = {.loop = loop};
    for (uint32_t count = 0; count < trips; count++)
        append_trip(&copies);
    drop_excess_accesses(loop, trips);
    append_rest(&copies);
    empty_header(header);
    ir_jump(header, copies.first);
}

/* A loop gets its plain shape in lowering, but by then its arrays are gone. So its controls keep the plan. */
static void postpone(IrBlock *header, const UnrollPlan *plan)
{
    Arena *arena = header->function->shader->arena;
    header->control = (Words){0};
    array_push(arena, &header->control, plan->exit.test ? SpvLoopControlUnrollMask : UNROLL_PLANNED_PEELING);
    if (!plan->exit.test)
        array_push(arena, &header->control, plan->peeled_trips);
}

static bool try_to_unroll(IrBlock *header, const Optimizer *optimizer)
{
    IrLoop loop;
    bool is_for_machine = opt_is_for_machine(optimizer);
    if (!ir_find_loop(header, &loop) || header->first->op != IR_PHI ||
        ir_block_control(header) & SpvLoopControlDontUnrollMask)
        return false;
    UnrollPlan plan = (is_for_machine ? unroll_plan_as_driver : plan_for_spirv)(&loop, optimizer);
    if (!has_plain_shape(header)) {
        if (is_for_machine && (plan.exit.test || plan.peeled_trips))
            postpone(header, &plan);
        return false;
    }
    if (plan.exit.test)
        unroll(&loop, &plan.exit);
    else if (plan.peeled_trips)
        peel(&loop, plan.peeled_trips);
    return plan.exit.test || plan.peeled_trips;
}

bool opt_unroll_loops(IrFunction *function, Optimizer *optimizer)
{
    /* A loop around one that has just been unrolled waits for the next run, when its size is known. */
    uint32_t nearest_unrolled = UINT32_MAX;
    for (uint32_t i = function->blocks.count; i-- > 0;) {
        IrBlock *block = function->blocks.items[i];
        if (block->construct == IR_LOOP && block->merge && block->merge->index < nearest_unrolled &&
            function->shader->value_count < MOST_VALUES_IN_SHADER && try_to_unroll(block, optimizer))
            nearest_unrolled = i;
    }
    return nearest_unrolled != UINT32_MAX;
}
