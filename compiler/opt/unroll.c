/* Unrolls short loops that run a known number of times. The copies stay inside the old construct, which has
 * no back edge any more, so other breaks still have somewhere to go; the dead-branch pass drops it if it can.
 */
#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"
#include "opt/ssa.h"

enum {
    MOST_COUNTING_VALUES = 16,
    MOST_VALUES_IN_SHADER = 1 << 20,
};

typedef struct {
    uint32_t trips, instructions; /* after unrolling */
} Budget;

/* Drivers unroll by themselves, knowing their registers, so emitted SPIR-V loses only the tiniest loops. */
static const Budget spirv_budget = {4, 64};
static const Budget machine_budget = {32, 1024};
/* Where the shader asks for it, or where it may turn an array into registers. */
static const Budget generous_budget = {64, 8192};

typedef struct {
    IrBlock *header, *latch;
    uint32_t entry_edge;
    uint32_t size;
    bool indexes_variable;
} Loop;

/* The values that decide an exit. The header's phis may come anywhere, all else after its operands. */
typedef struct {
    const Loop *loop;
    IrValue *values[MOST_COUNTING_VALUES];
    IrValue *results[MOST_COUNTING_VALUES]; /* in the current iteration */
    uint32_t count;
} Counter;

static bool is_inside(const Loop *loop, const IrBlock *block)
{
    return block && block->index >= loop->header->index && block->index < loop->header->merge->index;
}

/* ---- Counting the iterations ---- */

static uint32_t position_of(const Counter *counter, const IrValue *value)
{
    uint32_t position = 0;
    while (position < counter->count && counter->values[position] != value)
        position++;
    return position;
}

static bool add_to_counter(Counter *counter, IrValue *value, unsigned depth)
{
    if (value->op == IR_CONSTANT || position_of(counter, value) < counter->count)
        return true;
    if (value->op == IR_PHI) {
        if (value->block != counter->loop->header ||
            ir_operand(value, counter->loop->entry_edge)->op != IR_CONSTANT)
            return false;
    } else if (!ir_op_is_arithmetic(value->op) || depth == MOST_COUNTING_VALUES) {
        return false;
    }
    for (uint32_t i = 0; value->op != IR_PHI && i < value->operand_count; i++) {
        if (!add_to_counter(counter, ir_operand(value, i), depth + 1))
            return false;
    }
    if (counter->count == MOST_COUNTING_VALUES)
        return false;
    counter->values[counter->count++] = value;
    return true;
}

static bool find_counter(Counter *counter, IrValue *condition)
{
    bool is_known = add_to_counter(counter, condition, 0);
    for (uint32_t i = 0; is_known && i < counter->count; i++) {
        if (counter->values[i]->op == IR_PHI)
            is_known = add_to_counter(counter, ir_operand(counter->values[i], !counter->loop->entry_edge), 0);
    }
    return is_known;
}

static IrValue *result_of(const Counter *counter, IrValue *value)
{
    return value->op == IR_CONSTANT ? value : counter->results[position_of(counter, value)];
}

/* Works out the values of one more iteration. Returns false if one is not known. */
static bool step(Counter *counter, uint32_t edge)
{
    Counter previous = *counter;
    for (uint32_t i = 0; i < counter->count; i++) {
        IrValue *value = counter->values[i], *operands[IR_MAX_ARITHMETIC_OPERANDS];
        if (value->op == IR_PHI) {
            counter->results[i] = result_of(&previous, ir_operand(value, edge));
            continue;
        }
        for (uint32_t j = 0; j < value->operand_count; j++)
            operands[j] = result_of(counter, ir_operand(value, j));
        counter->results[i] = ir_fold(value->block->function->shader, value->op, value->type, operands);
        if (!counter->results[i])
            return false;
    }
    return true;
}

/* Which successor of `block` leaves the loop at once, or -1. */
static int exit_of(const Loop *loop, const IrBlock *block)
{
    for (int i = 0; block->last->op == IR_BRANCH && i < 2; i++) {
        const IrBlock *target = block->successors.items[i];
        if (target == loop->header->merge ||
            (target->last->op == IR_JUMP && target->successors.items[0] == loop->header->merge))
            return i;
    }
    return -1;
}

/* How often `test` runs until it leaves the loop; 0 if that is unknown or more than `most`. */
static uint32_t count_tests(const Loop *loop, const IrBlock *test, uint32_t most)
{
    int exit = exit_of(loop, test);
    Counter counter = {.loop = loop};
    if (exit < 0 || !ir_dominates(test, loop->latch) || !find_counter(&counter, ir_operand(test->last, 0)))
        return 0;
    for (uint32_t count = 1; count <= most; count++) {
        if (!step(&counter, count == 1 ? loop->entry_edge : !loop->entry_edge))
            return 0;
        if (result_of(&counter, ir_operand(test->last, 0))->bits == (exit == 0))
            return count;
    }
    return 0;
}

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
    if (!header->merge || !target || header->predecessors.count != 2 ||
        !only_goes_on_or_breaks(header, header->merge))
        return false;
    const IrBlock *source = target->predecessors.items[0];
    return target->predecessors.count == 1 &&
           (source == header || (source->header == header && !source->construct &&
                                 only_goes_on_or_breaks(source, header->merge)));
}

static bool is_open_access_to_local(const IrValue *instruction)
{
    if (instruction->op != IR_ACCESS || instruction->type->storage != SpvStorageClassFunction)
        return false;
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        if (ir_operand(instruction, i)->block)
            return true;
    }
    return false;
}

static void measure(Loop *loop)
{
    const IrFunction *function = loop->header->function;
    for (uint32_t i = loop->header->index; i < loop->header->merge->index; i++) {
        ir_foreach_instruction (instruction, function->blocks.items[i]) {
            loop->size += instruction->op != IR_PHI && instruction->op != IR_JUMP;
            loop->indexes_variable |= is_open_access_to_local(instruction);
            if (loop->size > generous_budget.instructions)
                return;
        }
    }
}

static uint32_t most_trips(const Loop *loop, const Optimizer *optimizer)
{
    uint32_t control = loop->header->control.count ? loop->header->control.items[0] : 0;
    bool is_for_machine = opt_is_for_machine(optimizer);
    if (control & SpvLoopControlDontUnrollMask ||
        (!is_for_machine && loop->header->merge->predecessors.count > 1))
        return 0;
    Budget budget = is_for_machine ? machine_budget : spirv_budget;
    if (is_for_machine && (control & SpvLoopControlUnrollMask || loop->indexes_variable))
        budget = generous_budget;
    return MIN(budget.trips, budget.instructions / MAX(loop->size, 1));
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

static void unroll(const Loop *loop, const IrBlock *test, uint32_t test_count)
{
    IrBlock *header = loop->header, *merge = header->merge, *first = NULL, *latch = NULL;
    IrFunction *function = header->function;
    IrShader *shader = function->shader;
    bool exits_if_true = exit_of(loop, test) == 0;
    ssa_close_loop(header);

    for (uint32_t count = 1; count <= test_count; count++) {
        uint32_t edge = latch ? ir_predecessor_index(header, latch) : loop->entry_edge;
        ir_foreach_phi (phi, header)
            phi->note.value = ir_operand(phi, edge);
        IrBlock *copy = cfg_copy_blocks(function, function, header->index, merge->index);
        cfg_drop_construct(copy);
        bool condition = (count == test_count) == exits_if_true;
        ir_set_operand(test->last->note.value, 0, ir_constant(shader, ir_bool_type(shader), condition));
        if (latch)
            ir_redirect(latch, header, copy);
        first = first ? first : copy;
        latch = loop->latch->last->note.value->block;
    }
    ir_redirect(latch, header, merge);
    empty_header(header);
    ir_jump(header, first);
}

static bool try_to_unroll(IrBlock *header, const Optimizer *optimizer)
{
    Loop loop = {header, .latch = cfg_back_edge(header)};
    if (!loop.latch || !has_plain_shape(header) || header->first->op != IR_PHI)
        return false;
    loop.entry_edge = !ir_predecessor_index(header, loop.latch);
    measure(&loop);
    uint32_t trips = most_trips(&loop, optimizer);
    for (IrBlock *test = header; trips && is_inside(&loop, test);
         test = ir_block_at(header->function, test->index + 1)) {
        if (test != header && test->header != header)
            continue;
        /* A test in front of the body runs once more than the body does. */
        uint32_t count = count_tests(&loop, test, trips + (test != loop.latch));
        if (count) {
            unroll(&loop, test, count);
            return true;
        }
    }
    return false;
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
