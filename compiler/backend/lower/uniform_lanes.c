/* Subgroup operations and atomics whose operands are the same for all lanes. Needs the divergence. */
#include "backend/lower/passes.h"
#include "opt/control_flow.h"

enum { CONDITION_DEPTH = 4 };

/* What is known of an instruction before any is replaced. */
typedef struct {
    IrValue *instruction;
    bool has_uniform_value, has_uniform_lane, has_uniform_distance;
} Candidate;

static IrValue *count_lanes(const Lowering *lowering, IrBuilder *builder, LowerIntrinsic id,
                            IrValue *condition)
{
    IrValue *words[4];
    lower_ballot(lowering, builder, condition, words);
    IrValue *count = lower_count_ballot(lowering, builder, words, id != LOWER_REDUCE);
    return id == LOWER_INCLUSIVE_SCAN ? emit(builder, IR_IADD, count, emit_bool_to_word(builder, condition))
                                      : count;
}

/* A reduction or scan over the whole subgroup, from a count of lanes. NULL if it needs more. */
static IrValue *combine_by_counting(const Lowering *lowering, IrBuilder *builder, LowerIntrinsic id, IrOp op,
                                    IrValue *value, bool is_uniform)
{
    if (is_uniform && id != LOWER_EXCLUSIVE_SCAN && op != IR_IADD && op != IR_FADD && op != IR_IXOR)
        return op == IR_IMUL || op == IR_FMUL ? NULL : value;
    if (id != LOWER_REDUCE && !lowering->options.has_lane_count && !lower_has_workgroup(lowering))
        return NULL; /* the lane's number may be out of reach */
    if (op == IR_IADD && value->op == IR_BCSEL && value->type->bit_size == 32 &&
        ir_is_constant(ir_operand(value, 1), 1) && ir_is_constant(ir_operand(value, 2), 0))
        return count_lanes(lowering, builder, id, ir_operand(value, 0));
    if (!is_uniform || (op != IR_IADD && op != IR_FADD && op != IR_IXOR))
        return NULL;

    IrValue *count = count_lanes(lowering, builder, id, emit_bool(builder, true));
    if (op == IR_FADD) /* 0 lanes give 0, even for an infinity */
        return id == LOWER_EXCLUSIVE_SCAN
                   ? NULL
                   : emit(builder, IR_FMUL, emit_convert(builder, IR_U2F, value->type->bit_size, count),
                          value);
    count = op == IR_IXOR ? emit_int(builder, IR_IAND, count, 1) : count;
    return emit(builder, IR_IMUL, emit_convert(builder, IR_U2U, value->type->bit_size, count), value);
}

static IrValue *simplify(const Lowering *lowering, const Candidate *candidate)
{
    const IrValue *instruction = candidate->instruction;
    IrBuilder builder = ir_builder_before(candidate->instruction);
    IrValue *value = ir_operand(instruction, 0);
    LowerIntrinsic id = lower_id(instruction);
    if (id >= LOWER_REDUCE)
        return lower_literal(instruction, 1)
                   ? NULL
                   : combine_by_counting(lowering, &builder, id, lower_literal(instruction, 0), value,
                                         candidate->has_uniform_value);
    if (candidate->has_uniform_value)
        return value;
    if (id == LOWER_SHUFFLE && candidate->has_uniform_lane && lowering->options.habits.reads_uniform_lanes)
        return lower_build(&builder, LOWER_READ_LANE, value->type,
                           (LowerArguments){.operands = {value, ir_operand(instruction, 1)}});
    if (id == LOWER_SHUFFLE && candidate->has_uniform_distance)
        return lower_build(
            &builder, id, value->type,
            (LowerArguments){.operands = {value, ir_operand(instruction, 1)}, .literals = {true}});
    return NULL;
}

/* ---- One atomic for the whole subgroup ---- */

static bool follows_from_ids(const IrValue *value, unsigned depth)
{
    if (!ir_op_is_arithmetic(value->op))
        return value->op == IR_CONSTANT || lower_id(value) == LOWER_SYSTEM_VALUE;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (!depth || !follows_from_ids(ir_operand(value, i), depth - 1))
            return false;
    }
    return true;
}

static bool picks_one_lane(const Lowering *lowering, const IrValue *condition, unsigned depth)
{
    for (unsigned side = 0; side < 2 && (condition->op == IR_IAND || condition->op == IR_IEQ); side++) {
        const IrValue *part = ir_operand(condition, side);
        if (condition->op == IR_IAND
                ? depth && picks_one_lane(lowering, part, depth - 1)
                : lower_is_divergent(lowering, part) && follows_from_ids(part, CONDITION_DEPTH) &&
                      !lower_is_divergent(lowering, ir_operand(condition, !side)))
            return true;
    }
    return lower_id(condition) == LOWER_ELECT;
}

static bool runs_in_one_lane(const Lowering *lowering, const IrBlock *block)
{
    for (const IrBlock *header = block->header; header; header = header->header) {
        if (header->last->op == IR_BRANCH && ir_dominates(header->successors.items[0], block) &&
            picks_one_lane(lowering, ir_operand(header->last, 0), CONDITION_DEPTH))
            return true;
    }
    const uint32_t *size = lowering->workgroup_size;
    return lower_has_workgroup(lowering) && size[0] * size[1] * size[2] == 1;
}

static bool is_worth_combining(const Lowering *lowering, const IrValue *atomic)
{
    LowerAccess access = lower_access(atomic);
    if (!lowering->options.habits.combines_atomics || access.size != 4 || access.atomic > LOWER_ATOMIC_XOR)
        return false;
    for (uint32_t i = 0; i + 1 < atomic->operand_count; i++) {
        if (lower_is_divergent(lowering, ir_operand(atomic, i)))
            return false;
    }
    /* Shared memory counts its lanes by itself. */
    bool counts = access.space == LOWER_SPACE_SHARED && ir_is_constant(access.data[0], 1);
    return !counts && !runs_in_one_lane(lowering, atomic->block);
}

/* Puts the instruction in an if. Returns what its users now get, which is the first of the next block. */
static IrValue *guard(IrValue *instruction, IrValue *condition)
{
    if (instruction->block->construct == IR_LOOP)
        cfg_isolate_loop_header(instruction->block);
    IrBlock *header = instruction->block, *merge = cfg_split_block(instruction),
            *arm = ir_new_block(header->function);
    ir_unlink(instruction);
    ir_insert(arm, NULL, instruction);
    ir_jump(arm, merge);
    ir_branch(header, condition, arm, merge);
    header->construct = IR_SELECTION;
    header->merge = merge;
    IrValue *phi = ir_phi(merge, instruction->type);
    ir_replace_uses(instruction, phi);
    ir_set_operand(phi, 0, instruction);
    return phi;
}

static IrValue *combine(const Lowering *lowering, IrBuilder *builder, LowerIntrinsic id, IrOp op,
                        IrValue *value, bool is_uniform)
{
    IrValue *counted = combine_by_counting(lowering, builder, id, op, value, is_uniform);
    return counted ? counted
                   : lower_build(builder, id, value->type,
                                 (LowerArguments){.operands = {value}, .literals = {op}});
}

static IrValue *ask(IrBuilder *builder, LowerIntrinsic id)
{
    return lower_build(builder, id, ir_bool_type(builder->shader), (LowerArguments){0});
}

static void combine_atomic(const Lowering *lowering, const Candidate *candidate)
{
    static const IrOp ops[] = {
        [LOWER_ATOMIC_ADD] = IR_IADD,  [LOWER_ATOMIC_IMIN] = IR_IMIN, [LOWER_ATOMIC_IMAX] = IR_IMAX,
        [LOWER_ATOMIC_UMIN] = IR_UMIN, [LOWER_ATOMIC_UMAX] = IR_UMAX, [LOWER_ATOMIC_AND] = IR_IAND,
        [LOWER_ATOMIC_OR] = IR_IOR,    [LOWER_ATOMIC_XOR] = IR_IXOR};
    IrValue *atomic = candidate->instruction, *data = lower_access(atomic).data[0];
    IrOp op = ops[lower_access(atomic).atomic];
    bool is_read = atomic->uses;
    IrBuilder builder = ir_builder_before(atomic);
    if (lowering->stage == VKREFIT_STAGE_FRAGMENT) { /* a helper's atomic does nothing */
        guard(atomic, emit(&builder, IR_INOT, ask(&builder, LOWER_IS_HELPER)));
        builder = ir_builder_before(atomic);
    }
    IrValue *below =
        is_read ? combine(lowering, &builder, LOWER_EXCLUSIVE_SCAN, op, data, candidate->has_uniform_value)
                : NULL;
    /* The last lane of a scan has the total. */
    IrValue *total = below && lower_id(below) == LOWER_EXCLUSIVE_SCAN && !candidate->has_uniform_value
                         ? lower_read_last_lane(lowering, &builder, emit(&builder, op, below, data))
                         : combine(lowering, &builder, LOWER_REDUCE, op, data, candidate->has_uniform_value);
    ir_set_operand(atomic, atomic->operand_count - 1, total);
    IrValue *old = guard(atomic, ask(&builder, LOWER_ELECT));
    if (!is_read)
        return;
    builder.block = old->block;
    builder.before = old->next;
    IrValue *first = lower_build(&builder, LOWER_READ_FIRST, old->type, (LowerArguments){.operands = {old}});
    ir_replace_uses(old, emit(&builder, op, first, below));
    ir_set_operand(first, 0, old);
}

/* ---- The pass ---- */

static bool is_candidate(const Lowering *lowering, const IrValue *instruction)
{
    unsigned id = lower_id(instruction);
    if (id == LOWER_ATOMIC)
        return lowering->options.habits.combines_atomics;
    return id >= LOWER_ANY && id <= LOWER_EXCLUSIVE_SCAN && id != LOWER_BALLOT;
}

static bool has_uniform_distance(const Lowering *lowering, const IrValue *instruction)
{
    const IrValue *distance =
        lower_id(instruction) == LOWER_SHUFFLE ? lower_distance_of(ir_operand(instruction, 1)) : NULL;
    return distance && !lower_is_divergent(lowering, distance);
}

bool lower_has_lane_operations(Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (is_candidate(lowering, instruction))
                return true;
        }
    }
    return false;
}

bool lower_simplify_uniform_lanes(Lowering *lowering)
{
    ARRAY(Candidate) candidates = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            bool is_atomic = lower_id(instruction) == LOWER_ATOMIC;
            if (!is_candidate(lowering, instruction) ||
                (is_atomic && !is_worth_combining(lowering, instruction)))
                continue;
            bool ends_uniform =
                !lower_is_divergent(lowering, ir_operand(instruction, instruction->operand_count - 1));
            bool starts_uniform = !lower_is_divergent(lowering, ir_operand(instruction, 0));
            array_push(lowering->shader->scratch, &candidates,
                       (Candidate){instruction, is_atomic ? ends_uniform : starts_uniform, ends_uniform,
                                   has_uniform_distance(lowering, instruction)});
        }
    }
    /* Last first, so that each split moves only a short tail. */
    while (candidates.count) {
        const Candidate *candidate = &array_pop(&candidates);
        IrValue *simpler = NULL;
        if (lower_id(candidate->instruction) == LOWER_ATOMIC)
            combine_atomic(lowering, candidate);
        else
            simpler = simplify(lowering, candidate);
        if (simpler)
            ir_replace(candidate->instruction, simpler);
    }
    return true;
}
