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
    MOST_INSTRUCTIONS = 1 << 14, /* of one unrolled loop */
    MOST_VALUES_IN_SHADER = 1 << 20,
};

/* For machine code, the limits of Mesa's loop unrolling, so that the statistics stand for a driver's. */
enum {
    USUAL_TRIPS = 32,
    TRIPS_FOR_LOADS = 128,
    ASKED_TRIPS = 1024,
    COST_PER_TRIP = 30, /* Mesa has 26, but counts before addresses become arithmetic */
};

/* Drivers unroll by themselves, knowing their registers, so emitted SPIR-V loses only the tiniest loops. */
enum { SPIRV_TRIPS = 4, SPIRV_INSTRUCTIONS = 64 };

typedef struct {
    IrBlock *header, *latch;
    uint32_t entry_edge;
    uint32_t size;         /* in instructions */
    uint32_t cost;         /* in scalar operations that each copy keeps */
    uint32_t array_length; /* of a local array that the counter indexes */
    uint32_t branches;
    bool has_loads; /* from buffers or images */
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

static bool starts_constant(const Loop *loop, const IrValue *phi)
{
    return phi->block == loop->header && ir_operand(phi, loop->entry_edge)->op == IR_CONSTANT;
}

static bool add_to_counter(Counter *counter, IrValue *value, unsigned depth)
{
    if (value->op == IR_CONSTANT || position_of(counter, value) < counter->count)
        return true;
    if (value->op == IR_PHI) {
        if (!starts_constant(counter->loop, value))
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

/* During measure(), an instruction's note says whether each copy of it will be a constant. */
static bool will_be_constant(const Loop *loop, const IrValue *value)
{
    return value->op == IR_CONSTANT || (is_inside(loop, value->block) && value->note.number);
}

static bool is_counted(const Loop *loop, const IrValue *phi)
{
    const IrValue *next = ir_operand(phi, !loop->entry_edge);
    if (!starts_constant(loop, phi) || !ir_op_is_arithmetic(next->op))
        return false;
    for (uint32_t i = 0; i < next->operand_count; i++) {
        if (ir_operand(next, i) != phi && ir_operand(next, i)->op != IR_CONSTANT)
            return false;
    }
    return true;
}

static uint32_t cost_of(const IrValue *instruction)
{
    switch (instruction->op) {
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT: return 0;
    case IR_LOAD:
    case IR_STORE:
    case IR_INTRINSIC: return 1;
    case IR_FLRP: return 3 * instruction->type->lanes;
    case IR_SPIRV:
        return instruction->operand_count ? 2 * MIN(ir_operand(instruction, 0)->type->scalar_count, 16) : 1;
    default: return ir_op_is_arithmetic(instruction->op) ? instruction->type->lanes : 0;
    }
}

static void note_indexed_array(Loop *loop, const IrValue *access)
{
    const IrType *type = ir_operand(access, 0)->type->element;
    for (uint32_t i = 1; i < access->operand_count; i++) {
        const IrValue *index = ir_operand(access, i);
        if (index->block && will_be_constant(loop, index))
            loop->array_length = MAX(loop->array_length, type->length);
        type = ir_member_type(type, type->kind == IR_TYPE_STRUCT ? index->bits : 0);
    }
}

static bool is_buffer(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPhysicalStorageBuffer;
}

static void measure_instruction(Loop *loop, IrValue *instruction)
{
    bool has_constant_operands = true;
    for (uint32_t i = 0; instruction->op != IR_PHI && i < instruction->operand_count; i++)
        has_constant_operands &= will_be_constant(loop, ir_operand(instruction, i));
    instruction->note.number = instruction->op == IR_PHI
                                   ? instruction->block == loop->header && is_counted(loop, instruction)
                                   : has_constant_operands && ir_op_is_arithmetic(instruction->op);
    loop->size += instruction->op != IR_PHI && instruction->op != IR_JUMP;
    loop->cost += instruction->note.number ? 0 : cost_of(instruction);
    loop->branches += instruction->op == IR_BRANCH || instruction->op == IR_SWITCH;
    if (instruction->op == IR_ACCESS && (instruction->type->storage == SpvStorageClassFunction ||
                                         instruction->type->storage == SpvStorageClassPrivate))
        note_indexed_array(loop, instruction);
    bool is_memory_access =
        instruction->op == IR_INTRINSIC || instruction->op == IR_SPIRV ||
        (instruction->op == IR_LOAD && is_buffer(ir_operand(instruction, 0)->type->storage));
    loop->has_loads |= is_memory_access && instruction->uses && ir_effects(instruction) & IR_EFFECT_GUARDED;
}

static void measure(Loop *loop)
{
    const IrFunction *function = loop->header->function;
    for (uint32_t i = loop->header->index; i < loop->header->merge->index && loop->size <= MOST_INSTRUCTIONS;
         i++) {
        ir_foreach_instruction (instruction, function->blocks.items[i])
            measure_instruction(loop, instruction);
    }
}

static uint32_t control_of(const Loop *loop)
{
    return loop->header->control.count ? loop->header->control.items[0] : 0;
}

static uint32_t most_trips(const Loop *loop, const Optimizer *optimizer)
{
    uint32_t size = MAX(loop->size, 1);
    /* Drivers do worse with a nest of loops of which only the inner one is unrolled. */
    bool is_simple = !loop->header->loop && loop->header->merge->predecessors.count == 1;
    if (!opt_is_for_machine(optimizer))
        return is_simple ? MIN(SPIRV_TRIPS, SPIRV_INSTRUCTIONS / size) : 0;
    uint32_t trips = USUAL_TRIPS;
    if (control_of(loop) & SpvLoopControlUnrollMask)
        trips = ASKED_TRIPS;
    else if (optimizer->options & OPT_BIT(UNROLL_LOADS) && loop->has_loads && loop->branches == 1)
        trips = TRIPS_FOR_LOADS;
    return MIN(trips, MOST_INSTRUCTIONS / size);
}

/* A loop over a whole local array is worth any cost, since the array can then live in registers. */
static bool is_worth_it(const Loop *loop, uint32_t trips, const Optimizer *optimizer)
{
    if (!opt_is_for_machine(optimizer) || control_of(loop) & SpvLoopControlUnrollMask ||
        trips == loop->array_length)
        return true;
    return trips * loop->cost <= MAX(most_trips(loop, optimizer), USUAL_TRIPS) * COST_PER_TRIP;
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

static void unroll(const Loop *loop, const IrBlock *test, uint32_t test_count)
{
    IrBlock *header = loop->header, *merge = header->merge, *first = NULL, *latch = NULL;
    IrFunction *function = header->function;
    IrShader *shader = function->shader;
    bool exits_if_true = exit_of(loop, test) == 0;
    ssa_close_loop(header);
    /* Only the last copy takes the test's way out, and it takes no other. */
    for (uint32_t i = header->index; i < merge->index; i++) {
        if (function->blocks.items[i] != test->successors.items[!exits_if_true])
            share_runs(function->blocks.items[i], test_count - (i > test->index));
    }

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
    if (!loop.latch || !has_plain_shape(header) || header->first->op != IR_PHI ||
        control_of(&loop) & SpvLoopControlDontUnrollMask)
        return false;
    loop.entry_edge = !ir_predecessor_index(header, loop.latch);
    measure(&loop);
    uint32_t trips = most_trips(&loop, optimizer);
    for (IrBlock *test = header; trips && is_inside(&loop, test);
         test = ir_block_at(header->function, test->index + 1)) {
        if (test != header && test->header != header)
            continue;
        /* A test in front of the body runs once more than the body does. */
        uint32_t extra = test != loop.latch, count = count_tests(&loop, test, trips + extra);
        if (count && is_worth_it(&loop, count - extra, optimizer)) {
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
