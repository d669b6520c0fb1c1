/* Finds the branches that always go one way, given the specialization. An engine's ubershader has hundreds,
 * and a counter for each would cost more than the shader. This is Wegman and Zadeck's conditional constant
 * propagation, on the inlined IR. It leaves floats alone, since a driver may round them otherwise. */
#include "count/count.h"
#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/passes.h"

/* A round follows values once more round each loop. */
enum { MOST_ROUNDS = 16 };

/* Carries a branch's label and condition through inlining. */
static const IrIntrinsicInfo tag = {"branch", IR_EFFECT_WRITES, 0};

typedef struct {
    const SpirvModule *module;
    const VkrefitStageInfo *stage;
    CountDecision *decisions;
    Arena arena, scratch;
    IrShader *shader;
    IrValue **known; /* by instruction: NULL until it is reached, then a constant, or `varying` */
    IrValue *varying;
    Bitset reached; /* of the function's blocks */
    bool has_changed;
} Solver;

static void tag_branches(IrShader *shader, IrFunction *function)
{
    ir_foreach_block (block, function) {
        if (block->last->op != IR_BRANCH && block->last->op != IR_SWITCH)
            continue;
        IrBuilder builder = ir_builder_before(block->last);
        IrIntrinsic intrinsic = {&tag, {shader->source.origins.items[block->origin].label}};
        ir_intrinsic(&builder, &intrinsic, NULL, 1, &block->last->operands->value);
    }
}

static IrValue *value_of(const Solver *solver, IrValue *value)
{
    return value->op == IR_CONSTANT ? value : value->block ? solver->known[value->index] : solver->varying;
}

static IrValue *join(const Solver *solver, IrValue *a, IrValue *b)
{
    return !a || a == b ? b : !b ? a : solver->varying;
}

static bool may_go_to(const Solver *solver, const IrBlock *block, const IrBlock *successor)
{
    const IrValue *last = block->last;
    if (!bitset_has(&solver->reached, block->index))
        return false;
    const IrValue *condition =
        block->successors.count > 1 ? value_of(solver, ir_operand(last, 0)) : solver->varying;
    if (!condition || condition == solver->varying)
        return condition;
    uint32_t taken = last->op == IR_BRANCH && !condition->bits;
    for (uint32_t i = 1; last->op == IR_SWITCH && i < block->successors.count; i++)
        taken = last->cases[i - 1] == condition->bits ? i : taken;
    return block->successors.items[taken] == successor;
}

static IrValue *evaluate_phi(const Solver *solver, const IrValue *phi)
{
    IrValue *result = NULL;
    for (uint32_t i = 0; i < phi->operand_count && result != solver->varying; i++) {
        if (may_go_to(solver, phi->block->predecessors.items[i], phi->block))
            result = join(solver, result, value_of(solver, ir_operand(phi, i)));
    }
    return result;
}

static IrValue *evaluate_arithmetic(const Solver *solver, const IrValue *instruction)
{
    IrOp op = instruction->op;
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    bool is_logic = (op == IR_IAND || op == IR_IOR) && instruction->type->kind == IR_TYPE_BOOL;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        operands[i] = value_of(solver, ir_operand(instruction, i));
        if (is_logic && ir_is_constant(operands[i], op == IR_IOR))
            return operands[i];
        if (op == IR_BCSEL && i == 0 && operands[0]->op == IR_CONSTANT && operands[0]->type->lanes == 1)
            return value_of(solver, ir_operand(instruction, operands[0]->bits ? 1 : 2));
    }
    IrValue *result = ir_op_is_float(op) ? NULL : ir_fold(solver->shader, op, instruction->type, operands);
    return result ? result : solver->varying;
}

static IrValue *evaluate(const Solver *solver, const IrValue *instruction)
{
    if (instruction->op == IR_PHI)
        return evaluate_phi(solver, instruction);
    if (ir_op_is_arithmetic(instruction->op))
        return evaluate_arithmetic(solver, instruction);
    if (instruction->op != IR_COPY && instruction->op != IR_EXTRACT)
        return solver->varying;
    IrValue *source = value_of(solver, ir_operand(instruction, 0));
    if (instruction->op == IR_COPY || source == solver->varying)
        return source;
    return value_of(solver, ir_operand(source, instruction->member));
}

static void visit_block(Solver *solver, IrBlock *block)
{
    array_foreach (IrBlock *const, predecessor, &block->predecessors) {
        if (!bitset_has(&solver->reached, block->index) && may_go_to(solver, *predecessor, block))
            solver->has_changed |= bitset_add(&solver->reached, block->index);
    }
    if (!bitset_has(&solver->reached, block->index))
        return;
    ir_foreach_instruction (instruction, block) {
        IrValue **known = &solver->known[instruction->index], *before = *known;
        if (before != solver->varying)
            *known = join(solver, before, evaluate(solver, instruction));
        solver->has_changed |= *known != before;
    }
}

static void note_decisions(const Solver *solver, const IrBlock *block)
{
    ir_foreach_instruction (instruction, block) {
        if (instruction->op != IR_INTRINSIC)
            continue;
        CountDecision *decision = &solver->decisions[instruction->intrinsic->literals[0]];
        const IrValue *condition = value_of(solver, ir_operand(instruction, 0));
        bool agrees = condition != solver->varying &&
                      (!decision->is_reached || (decision->is_constant && decision->bits == condition->bits));
        *decision = (CountDecision){true, agrees, condition->bits};
    }
}

static void solve_function(Solver *solver, IrFunction *function)
{
    solver->reached = bitset_new(&solver->arena, function->blocks.count);
    bitset_add(&solver->reached, 0);
    solver->has_changed = true;
    for (unsigned round = 0; solver->has_changed; round++) {
        if (round == MOST_ROUNDS)
            ir_unsupported(solver->shader, "constants that take too long to settle");
        solver->has_changed = false;
        ir_foreach_block (block, function)
            visit_block(solver, block);
    }
    bitset_foreach (index, &solver->reached)
        note_decisions(solver, function->blocks.items[index]);
}

static void solve(void *argument)
{
    Solver *solver = argument;
    IrShader *shader = solver->shader =
        spirv_read_for_writing(&solver->arena, &solver->scratch, solver->module, solver->stage);
    Optimizer optimizer = {0};
    ir_foreach_function (function, shader)
        tag_branches(shader, function);
    opt_prepare(shader, &optimizer);
    solver->varying = ir_undefined(shader, ir_void_type(shader));
    solver->known = arena_array(&solver->arena, IrValue *, shader->value_count);
    ir_foreach_function (function, shader)
        solve_function(solver, function);
}

const CountDecision *count_decide_branches(Arena *arena, const SpirvModule *module,
                                           const VkrefitStageInfo *stage)
{
    Failure failure = {0};
    Solver solver = {module, stage, arena_array(arena, CountDecision, module->words[3]),
                     .arena.failure = &failure, .scratch.failure = &failure};
    bool succeeded = failure_guard(&failure, solve, &solver);
    arena_free(&solver.arena);
    arena_free(&solver.scratch);
    return succeeded ? solver.decisions : NULL;
}
