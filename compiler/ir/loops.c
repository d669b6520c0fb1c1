#include "ir/loops.h"

#include "ir/arithmetic.h"

enum { MOST_COUNTING_VALUES = 16 };

bool ir_find_loop(IrBlock *header, IrLoop *loop)
{
    if (header->construct != IR_LOOP || !header->merge || header->predecessors.count != 2)
        return false;
    for (uint32_t edge = 0; edge < 2; edge++) {
        *loop = (IrLoop){header, .latch = header->predecessors.items[edge], .entry_edge = !edge};
        if (ir_dominates(header, loop->latch))
            return true;
    }
    return false;
}

/* The values that decide an exit. The header's phis may come anywhere, all else after its operands. */
typedef struct {
    const IrLoop *loop;
    IrValue *values[MOST_COUNTING_VALUES];
    IrValue *results[MOST_COUNTING_VALUES]; /* in the current iteration */
    uint32_t count;
} Counter;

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
static int exit_of(const IrLoop *loop, const IrBlock *block)
{
    for (int i = 0; block->last->op == IR_BRANCH && i < 2; i++) {
        const IrBlock *target = block->successors.items[i];
        if (target == loop->header->merge ||
            (target->last->op == IR_JUMP && target->successors.items[0] == loop->header->merge))
            return i;
    }
    return -1;
}

/* Fills in the rest of an exit that has its `test`, unless the count is unknown or too high. */
static bool count_exit(const IrLoop *loop, uint32_t most_trips, IrCountedExit *exit)
{
    const IrBlock *test = exit->test;
    int successor = exit_of(loop, test);
    Counter counter = {.loop = loop};
    if (successor < 0 || !ir_dominates(test, loop->latch) ||
        !find_counter(&counter, ir_operand(test->last, 0)))
        return false;
    exit->successor = successor;
    exit->trips = test == loop->latch;
    for (exit->tests = 1; exit->trips <= most_trips; exit->tests++, exit->trips++) {
        if (!step(&counter, exit->tests == 1 ? loop->entry_edge : !loop->entry_edge))
            return false;
        if (result_of(&counter, ir_operand(test->last, 0))->bits == (successor == 0))
            return true;
    }
    return false;
}

bool ir_next_counted_exit(const IrLoop *loop, uint32_t most_trips, IrCountedExit *exit)
{
    const IrBlock *header = loop->header;
    for (uint32_t i = exit->test ? exit->test->index + 1 : header->index; i < header->merge->index; i++) {
        exit->test = header->function->blocks.items[i];
        if ((exit->test == header || exit->test->header == header) && count_exit(loop, most_trips, exit))
            return true;
    }
    return false;
}
