/* Unrolls short loops that run a known number of times. The copies stay inside the old construct, which has
 * no back edge any more, so other breaks still have somewhere to go; the dead-branch pass drops it if it can.
 */
#include "ir/builder.h"
#include "ir/loops.h"
#include "opt/control_flow.h"
#include "opt/passes.h"
#include "opt/ssa.h"

enum {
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
    const IrLoop *loop;
    uint32_t size;         /* in instructions */
    uint32_t cost;         /* in scalar operations that each copy keeps */
    uint32_t array_length; /* of a local array that the counter indexes */
    uint32_t branches;
    bool has_loads; /* from buffers or images */
} Body;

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

/* During measure(), an instruction's note says whether each copy of it will be a constant. */
static bool will_be_constant(const IrLoop *loop, const IrValue *value)
{
    return value->op == IR_CONSTANT || (ir_loop_contains(loop->header, value->block) && value->note.number);
}

static bool is_counted(const IrLoop *loop, const IrValue *phi)
{
    const IrValue *next = ir_operand(phi, !loop->entry_edge);
    if (ir_operand(phi, loop->entry_edge)->op != IR_CONSTANT || !ir_op_is_arithmetic(next->op))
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

static void note_indexed_array(Body *body, const IrValue *access)
{
    const IrType *type = ir_operand(access, 0)->type->element;
    for (uint32_t i = 1; i < access->operand_count; i++) {
        const IrValue *index = ir_operand(access, i);
        if (index->block && will_be_constant(body->loop, index))
            body->array_length = MAX(body->array_length, type->length);
        type = ir_member_type(type, type->kind == IR_TYPE_STRUCT ? index->bits : 0);
    }
}

static bool is_buffer(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPhysicalStorageBuffer;
}

static void measure_instruction(Body *body, IrValue *instruction)
{
    bool has_constant_operands = true;
    for (uint32_t i = 0; instruction->op != IR_PHI && i < instruction->operand_count; i++)
        has_constant_operands &= will_be_constant(body->loop, ir_operand(instruction, i));
    instruction->note.number =
        instruction->op == IR_PHI
            ? instruction->block == body->loop->header && is_counted(body->loop, instruction)
            : has_constant_operands && ir_op_is_arithmetic(instruction->op);
    body->size += instruction->op != IR_PHI && instruction->op != IR_JUMP;
    body->cost += instruction->note.number ? 0 : cost_of(instruction);
    body->branches += instruction->op == IR_BRANCH || instruction->op == IR_SWITCH;
    if (instruction->op == IR_ACCESS && ir_storage_is_private(instruction->type->storage))
        note_indexed_array(body, instruction);
    bool is_memory_access =
        instruction->op == IR_INTRINSIC || instruction->op == IR_SPIRV ||
        (instruction->op == IR_LOAD && is_buffer(ir_operand(instruction, 0)->type->storage));
    body->has_loads |= is_memory_access && instruction->uses && ir_effects(instruction) & IR_EFFECT_GUARDED;
}

static void measure(Body *body)
{
    const IrFunction *function = body->loop->header->function;
    for (uint32_t i = body->loop->header->index;
         i < body->loop->header->merge->index && body->size <= MOST_INSTRUCTIONS; i++) {
        ir_foreach_instruction (instruction, function->blocks.items[i])
            measure_instruction(body, instruction);
    }
}

static bool unrolls_like_driver(const Optimizer *optimizer)
{
    return opt_is_for_machine(optimizer) || (optimizer->recipe && optimizer->recipe->unrolls);
}

static uint32_t most_trips(const Body *body, const Optimizer *optimizer)
{
    uint32_t size = MAX(body->size, 1);
    /* Drivers do worse with a nest of loops of which only the inner one is unrolled. */
    bool is_simple = !body->loop->header->loop && body->loop->header->merge->predecessors.count == 1;
    if (!unrolls_like_driver(optimizer))
        return is_simple ? MIN(SPIRV_TRIPS, SPIRV_INSTRUCTIONS / size) : 0;
    uint32_t trips = USUAL_TRIPS;
    if (ir_block_control(body->loop->header) & SpvLoopControlUnrollMask)
        trips = ASKED_TRIPS;
    else if (optimizer->options & OPT_BIT(UNROLL_LOADS) && body->has_loads && body->branches == 1)
        trips = TRIPS_FOR_LOADS;
    return MIN(trips, MOST_INSTRUCTIONS / size);
}

/* A loop over a whole local array is worth any cost, since the array can then live in registers. */
static bool is_worth_it(const Body *body, uint32_t trips, const Optimizer *optimizer)
{
    if (!unrolls_like_driver(optimizer) || ir_block_control(body->loop->header) & SpvLoopControlUnrollMask ||
        trips == body->array_length)
        return true;
    return trips * body->cost <= MAX(most_trips(body, optimizer), USUAL_TRIPS) * COST_PER_TRIP;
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

static void unroll(const IrLoop *loop, const IrCountedExit *exit)
{
    const IrBlock *test = exit->test;
    IrBlock *header = loop->header, *merge = header->merge, *first = NULL, *latch = NULL;
    IrFunction *function = header->function;
    IrShader *shader = function->shader;
    ssa_close_loop(header);
    /* Only the last copy takes the test's way out, and it takes no other. */
    for (uint32_t i = header->index; i < merge->index; i++) {
        if (function->blocks.items[i] != test->successors.items[exit->successor])
            share_runs(function->blocks.items[i], exit->tests - (i > test->index));
    }

    for (uint32_t count = 1; count <= exit->tests; count++) {
        uint32_t edge = latch ? ir_predecessor_index(header, latch) : loop->entry_edge;
        ir_foreach_phi (phi, header)
            phi->note.value = ir_operand(phi, edge);
        IrBlock *copy = cfg_copy_blocks(function, function, header->index, merge->index);
        cfg_drop_construct(copy);
        bool condition = (count == exit->tests) == (exit->successor == 0);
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
    IrLoop loop;
    if (!ir_find_loop(header, &loop) || !has_plain_shape(header) || header->first->op != IR_PHI ||
        ir_block_control(header) & SpvLoopControlDontUnrollMask)
        return false;
    Body body = {.loop = &loop};
    measure(&body);
    uint32_t trips = most_trips(&body, optimizer);
    for (IrCountedExit exit = {0}; trips && ir_next_counted_exit(&loop, trips, &exit);) {
        if (is_worth_it(&body, exit.trips, optimizer)) {
            unroll(&loop, &exit);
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
