/* Predicts which loops a driver unrolls. docs/optimizer.md has the conditions. */
#include "ir/evaluate.h"
#include "opt/unroll.h"

enum {
    USUAL_TRIPS = 32,
    STRAIGHT_TRIPS = 128,
    ASKED_TRIPS = 4096,
    COST_PER_TRIP = 26,
    MOST_INSTRUCTIONS = 1 << 16, /* of one unrolled loop */
};

typedef struct {
    const IrLoop *loop;
    const Optimizer *optimizer;
    uint32_t size;            /* in instructions */
    uint32_t cost;            /* in the scalar operations that each copy keeps */
    uint32_t own_length;      /* of the longest array of the invocation's own that a counter indexes */
    bool indexes_array;       /* of any kind */
    uint32_t trips_in_bounds; /* of all that counters index, or 0 */
    uint32_t trips_in_own_bounds;
    bool indexes_runtime_array, has_loop, has_open_branch;
} Body;

static bool has_option(const Body *body, OptOptions option)
{
    return body->optimizer->options & option;
}

/* ---- Arrays ---- */

static bool is_own(SpvStorageClass storage)
{
    return ir_storage_is_private(storage) || storage == SpvStorageClassInput ||
           storage == SpvStorageClassOutput;
}

static bool is_buffer(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer;
}

/* The innermost array, matrix or vector on the way to `pointer` that a counter indexes, or NULL. Mesa reads a
 * vector of the invocation's own whole, so that does not count. */
static const IrType *counted_array(const IrLoop *loop, const IrValue *pointer, IrCounter *counter)
{
    const IrType *array = NULL;
    for (; pointer->op == IR_ACCESS && !array; pointer = ir_operand(pointer, 0)) {
        const IrType *type = ir_operand(pointer, 0)->type->element;
        bool chooses_descriptor =
            ir_operand(pointer, 0)->op == IR_VARIABLE && is_buffer(pointer->type->storage);
        for (uint32_t i = 1; i < pointer->operand_count && ir_type_is_composite(type); i++) {
            const IrValue *index = ir_operand(pointer, i);
            if ((type->kind != IR_TYPE_VECTOR || !is_own(pointer->type->storage)) &&
                !(chooses_descriptor && i == 1) && ir_find_counter(loop, index, counter))
                array = type;
            type = ir_member_type(type, type->kind == IR_TYPE_STRUCT ? index->bits : 0);
        }
    }
    return array;
}

static uint32_t trips_below(const IrCounter *counter, uint32_t length)
{
    if (!length || counter->next->op != IR_IADD || counter->start->op != IR_CONSTANT ||
        counter->start->bits >= length ||
        ir_sign_extend(counter->step->bits, counter->step->type->bit_size) <= 0)
        return 0;
    return (length - 1 - counter->start->bits) / counter->step->bits + 1;
}

uint32_t unroll_trips_in_bounds(const IrLoop *loop, const IrValue *pointer)
{
    IrCounter counter;
    const IrType *array = counted_array(loop, pointer, &counter);
    return array ? trips_below(&counter, array->length) : 0;
}

static void note_bound(uint32_t *bound, uint32_t trips)
{
    if (trips && (!*bound || trips < *bound))
        *bound = trips;
}

static void note_access(Body *body, const IrValue *pointer)
{
    IrCounter counter;
    const IrType *array = counted_array(body->loop, pointer, &counter);
    SpvStorageClass storage = pointer->type->storage;
    if (!array || storage == SpvStorageClassUniformConstant)
        return;
    if (!array->length) {
        body->indexes_runtime_array = true;
        return;
    }
    if (is_own(storage)) {
        body->own_length = MAX(body->own_length, array->length);
        note_bound(&body->trips_in_own_bounds, trips_below(&counter, array->length));
    }
    body->indexes_array = true;
    note_bound(&body->trips_in_bounds, trips_below(&counter, array->length));
}

static void note_sample(Body *body, const IrValue *fetch)
{
    IrCounter counter;
    if (has_option(body, OPT_BIT(UNROLL_SAMPLES)) && fetch->spirv->literal_count &&
        fetch->spirv->literals[0] & SpvImageOperandsSampleMask &&
        ir_find_counter(body->loop, ir_operand(fetch, fetch->operand_count - 1), &counter))
        note_bound(&body->trips_in_bounds,
                   trips_below(&counter, has_option(body, OPT_BIT(FEW_SAMPLES)) ? 4 : 8));
}

/* ---- Cost ---- */

/* During measure(), an instruction's note says whether each copy of it will be a constant. */
static bool will_be_constant(const Body *body, const IrValue *value)
{
    return value->op == IR_CONSTANT ||
           (ir_loop_contains(body->loop->header, value->block) && value->note.number);
}

static bool follows_from_counters(const Body *body, const IrValue *instruction)
{
    IrCounter counter;
    if (instruction->op == IR_PHI)
        return ir_find_counter(body->loop, instruction, &counter) && counter.start->op == IR_CONSTANT;
    bool is_constant = ir_op_is_arithmetic(instruction->op) || ir_op_rearranges_members(instruction->op);
    for (uint32_t i = 0; is_constant && i < instruction->operand_count; i++)
        is_constant = will_be_constant(body, ir_operand(instruction, i));
    return is_constant;
}

static uint32_t arithmetic_cost(const Body *body, const IrValue *instruction)
{
    bool is_wide = instruction->type->bit_size == 64;
    switch (instruction->op) {
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT: return 0;
    case IR_BCSEL: return !will_be_constant(body, ir_operand(instruction, 0));
    case IR_FFMA: return 2;
    /* A driver decides before indices become byte offsets. */
    case IR_IMUL:
    case IR_ISHL:
        return !instruction->uses || instruction->uses->user->op != IR_INTRINSIC ||
               ir_operand(instruction, 1)->op != IR_CONSTANT;
    case IR_FDIV:
        return is_wide ? 20
                       : 1 + (ir_operand(instruction, 1)->op != IR_CONSTANT && instruction->type->lanes == 1);
    case IR_FSQRT:
    case IR_FRSQ: return is_wide ? 20 : 1;
    case IR_FEXP:
    case IR_FLOG: return 2;
    case IR_FLRP:
    case IR_FPOW: return 3;
    case IR_FMOD: return 4;
    default: return is_wide && ir_op_divides(instruction->op) ? 100 : 1;
    }
}

/* Before translation, by what it expands to. */
static uint32_t opaque_cost(const IrValue *instruction)
{
    const IrType *first = instruction->operand_count ? ir_operand(instruction, 0)->type : NULL;
    if (ir_type_is_handle(instruction->type) || ir_is_spirv(instruction, SpvOpTranspose))
        return 0;
    if (!first || (!first->lanes && first->kind != IR_TYPE_MATRIX))
        return 1;
    switch (instruction->spirv->opcode) {
    case SpvOpExtInst: return 3 * first->scalar_count;
    case SpvOpVectorTimesMatrix:
        return 2 * ir_operand(instruction, 1)->type->scalar_count - instruction->type->scalar_count;
    case SpvOpMatrixTimesMatrix:
        return 2 * first->scalar_count * instruction->type->length - instruction->type->scalar_count;
    case SpvOpMatrixTimesVector:
    case SpvOpDot: return 2 * first->scalar_count - instruction->type->scalar_count;
    default: return first->scalar_count;
    }
}

static const IrValue *previous_work(const IrValue *instruction)
{
    do
        instruction = instruction->previous;
    while (instruction && (instruction->op == IR_FLOAT_BITS || instruction->op == IR_BITS_FLOAT));
    return instruction;
}

/* Translation has made an intrinsic of each lane of a vector's load or store. */
static bool is_further_lane(const IrValue *intrinsic)
{
    const IrValue *last = previous_work(intrinsic);
    return last && last->op == IR_INTRINSIC && last->intrinsic->info == intrinsic->intrinsic->info &&
           intrinsic->type->lanes <= 1 &&
           (!last->operand_count || ir_operand(last, 0) == ir_operand(intrinsic, 0));
}

/* A driver takes an aggregate apart into vectors. */
static uint32_t transfer_cost(const IrType *type)
{
    if (ir_type_is_handle(type))
        return 0;
    const IrType *element = ir_innermost_element(type);
    return MAX(MIN(type->scalar_count, MOST_INSTRUCTIONS) / (element->lanes ? element->lanes : IR_MAX_LANES),
               1);
}

static uint32_t cost_of(const Body *body, const IrValue *instruction)
{
    switch (instruction->op) {
    case IR_LOAD:
    case IR_STORE: return transfer_cost(ir_operand(instruction, 0)->type->element);
    case IR_INTRINSIC: return !is_further_lane(instruction);
    case IR_SPIRV: return opaque_cost(instruction);
    case IR_SWITCH: return instruction->block->successors.count - 1;
    default:
        return ir_op_is_arithmetic(instruction->op)
                   ? arithmetic_cost(body, instruction) * instruction->type->lanes
                   : 0;
    }
}

static void measure_instruction(Body *body, IrValue *instruction)
{
    instruction->note.number = follows_from_counters(body, instruction);
    body->size++;
    body->cost += instruction->note.number ? 0 : cost_of(body, instruction);
    if (instruction->op == IR_LOAD || instruction->op == IR_STORE)
        note_access(body, ir_operand(instruction, 0));
    else if (ir_is_spirv(instruction, SpvOpImageFetch))
        note_sample(body, instruction);
    else if (instruction->op == IR_BRANCH || instruction->op == IR_SWITCH)
        body->has_open_branch |= !will_be_constant(body, ir_operand(instruction, 0));
}

/* Stops at an inner loop unless `may_nest`, so that a deep nest takes linear time. */
static void measure(Body *body, bool may_nest)
{
    const IrBlock *header = body->loop->header;
    for (uint32_t i = header->index; i < header->merge->index && body->size <= MOST_INSTRUCTIONS; i++) {
        IrBlock *block = header->function->blocks.items[i];
        body->has_loop |= block != header && block->continue_target;
        if (body->has_loop && !may_nest)
            return;
        ir_foreach_instruction (instruction, block)
            measure_instruction(body, instruction);
    }
}

/* ---- Ways out ---- */

/* The branch that decides on the edge from `source` to the merge. */
static const IrBlock *test_of(const IrBlock *source)
{
    if (source->last->op != IR_JUMP)
        return source;
    return source->dominator->successors.count > 1 && !source->dominator->construct ? source->dominator
                                                                                    : source->header;
}

/* Whether each break ends an arm of an if that every trip reaches. */
static bool has_plain_breaks(const IrLoop *loop)
{
    const IrBlocks *sources = &loop->header->merge->predecessors;
    for (uint32_t i = 0; i < sources->count; i++) {
        const IrBlock *test = test_of(sources->items[i]);
        if (test->last->op != IR_BRANCH || !ir_dominates(test, loop->latch) ||
            ir_operand(test->last, 0)->op == IR_PHI)
            return false;
    }
    return true;
}

static bool compares_counter(const IrLoop *loop, const IrValue *condition)
{
    IrCounter counter;
    condition = condition->op == IR_INOT ? ir_operand(condition, 0) : condition;
    for (unsigned side = 0; side < 2 && ir_op_is_arithmetic(condition->op) && condition->operand_count == 2;
         side++) {
        if (ir_find_counter(loop, ir_operand(condition, side), &counter))
            return ir_operand(condition, !side)->op != IR_CONSTANT;
    }
    return false;
}

/* ---- The decision ---- */

static bool is_within_budget(const Body *body, uint32_t trips, bool is_exact)
{
    if (ir_block_control(body->loop->header) & SpvLoopControlUnrollMask)
        return true;
    bool is_straight = is_exact && !body->has_open_branch && has_option(body, OPT_BIT(UNROLL_LOADS));
    uint32_t most_trips = is_straight ? STRAIGHT_TRIPS : USUAL_TRIPS;
    return trips <= most_trips && (uint64_t)trips * body->cost <= most_trips * COST_PER_TRIP;
}

/* Constant indices keep an array out of memory, which is worth any cost. */
static bool is_forced(const Body *body, uint32_t trips, bool is_exact)
{
    Body free = *body;
    free.cost = 0;
    return (body->own_length >= trips ||
            (body->indexes_array && has_option(body, OPT_BIT(UNROLL_INDEXING)))) &&
           is_within_budget(&free, trips, is_exact);
}

/* A loop with no count is taken to stay within the arrays that its counter indexes. */
static UnrollPlan plan_peeling(Body *body)
{
    const IrBlocks *sources = &body->loop->header->merge->predecessors;
    if (sources->count > 1 || !compares_counter(body->loop, ir_operand(test_of(sources->items[0])->last, 0)))
        return (UnrollPlan){0};
    measure(body, false);
    const IrBlock *header = body->loop->header;
    /* A runtime array spoils the guess. Turnip guesses again once only the invocation's own arrays are left.
     */
    uint32_t trips = !body->indexes_runtime_array                 ? body->trips_in_bounds
                     : has_option(body, OPT_BIT(UNROLL_INDEXING)) ? body->trips_in_own_bounds
                                                                  : 0;
    if (ir_block_control(header) == UNROLL_PLANNED_PEELING && header->control.count == 2)
        trips = header->control.items[1];
    bool peels = !body->has_loop && is_within_budget(body, trips, false) &&
                 (uint64_t)trips * body->size <= MOST_INSTRUCTIONS;
    return (UnrollPlan){.peeled_trips = peels ? trips : 0};
}

UnrollPlan unroll_plan_as_driver(const IrLoop *loop, const Optimizer *optimizer)
{
    Body body = {.loop = loop, .optimizer = optimizer};
    unsigned methods = IR_COUNT_BY_FIRST_TEST | IR_COUNT_BY_CLAMP | IR_COUNT_BY_UNSIGNED_START |
                       (has_option(&body, OPT_BIT(UNROLL_CONJUNCTS)) ? IR_COUNT_BY_CONJUNCT : 0);
    UnrollPlan plan = {0};
    uint32_t open_exits = loop->header->merge->predecessors.count;
    for (IrCountedExit exit = {0}; ir_next_counted_exit(loop, methods, ASKED_TRIPS, &exit);) {
        open_exits -= !exit.is_bound;
        if (!plan.exit.test || exit.tests < plan.exit.tests)
            plan.exit = exit;
    }
    if (plan.exit.tests == 1)
        return plan;
    if (!has_plain_breaks(loop) || open_exits > 1)
        return (UnrollPlan){0};
    if (!plan.exit.test)
        return plan_peeling(&body);

    /* The driver has moved a first test that it could decide in front of the loop, and counts from there. */
    uint32_t trips = plan.exit.is_bound ? plan.exit.tests - 1 : MAX(plan.exit.trips, 1) - 1;
    measure(&body, trips <= 1);
    bool unrolls = (trips <= 1 || !body.has_loop) &&
                   (uint64_t)plan.exit.tests * body.size <= MOST_INSTRUCTIONS &&
                   (is_within_budget(&body, trips, !open_exits) || is_forced(&body, trips, !open_exits));
    return unrolls ? plan : (UnrollPlan){0};
}
