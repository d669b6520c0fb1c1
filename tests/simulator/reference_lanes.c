/* What involves several invocations: derivatives, subgroup operations and barriers. */
#include "simulator/reference.h"

enum { MOST_LANES = 128 };

/* The active invocations of one subgroup. */
typedef struct {
    uint32_t base, size;
    bool is_active[MOST_LANES];
    uint32_t first;
    bool is_doubtful; /* which lanes take part is not known */
} Subgroup;

static Number operand_in(Reference *reference, const Subgroup *subgroup, uint32_t lane, uint32_t index,
                         unsigned member)
{
    uint32_t own = reference->lane;
    Number number = number_operand(reference, index, member);
    if (lane >= subgroup->size || !subgroup->is_active[lane] ||
        reference->is_doubtful[subgroup->base + lane]) {
        number.scalar = UNKNOWN_SCALAR;
        return number;
    }
    reference->lane = subgroup->base + lane;
    number = number_operand(reference, index, member);
    reference->lane = own;
    return number;
}

static Number difference(Reference *reference, const Subgroup *subgroup, uint32_t lane, unsigned axis,
                         unsigned member)
{
    return compute(reference, IR_FSUB, operand_in(reference, subgroup, lane | (axis + 1), 0, member),
                   operand_in(reference, subgroup, lane & ~(axis + 1), 0, member));
}

/* Unless it is fine, it may come from either row or column of the quad. */
static Number slope(Reference *reference, const Subgroup *subgroup, unsigned axis, bool is_fine,
                    unsigned member)
{
    uint32_t lane = reference->lane - subgroup->base;
    Number one = difference(reference, subgroup, is_fine ? lane : lane & ~3U, axis, member);
    Number other = difference(reference, subgroup, lane | 3, axis, member);
    if (scalar_is_unknown(other.scalar) ||
        scalar_is_unknown(difference(reference, subgroup, lane & ~3U, axis, member).scalar))
        one.scalar = UNKNOWN_SCALAR;
    else if (!is_fine)
        one.scalar.error =
            MAX(one.scalar.error, other.scalar.error) + fabs(number_value(one) - number_value(other));
    return one;
}

static Number derivative(Reference *reference, const Subgroup *subgroup, SpvOp opcode, unsigned member)
{
    bool is_fine = opcode >= SpvOpDPdxFine && opcode <= SpvOpFwidthFine;
    if (opcode == SpvOpFwidth || opcode == SpvOpFwidthFine || opcode == SpvOpFwidthCoarse)
        return compute(reference, IR_FADD,
                       compute(reference, IR_FABS, slope(reference, subgroup, 0, is_fine, member)),
                       compute(reference, IR_FABS, slope(reference, subgroup, 1, is_fine, member)));
    return slope(reference, subgroup,
                 opcode == SpvOpDPdy || opcode == SpvOpDPdyFine || opcode == SpvOpDPdyCoarse, is_fine,
                 member);
}

static IrOp reduction_of(SpvOp opcode)
{
    switch (opcode) {
    case SpvOpGroupIAddNonUniformAMD:
    case SpvOpGroupNonUniformIAdd: return IR_IADD;
    case SpvOpGroupFAddNonUniformAMD:
    case SpvOpGroupNonUniformFAdd: return IR_FADD;
    case SpvOpGroupNonUniformIMul: return IR_IMUL;
    case SpvOpGroupNonUniformFMul: return IR_FMUL;
    case SpvOpGroupSMinNonUniformAMD:
    case SpvOpGroupNonUniformSMin: return IR_IMIN;
    case SpvOpGroupUMinNonUniformAMD:
    case SpvOpGroupNonUniformUMin: return IR_UMIN;
    case SpvOpGroupFMinNonUniformAMD:
    case SpvOpGroupNonUniformFMin: return IR_NMIN;
    case SpvOpGroupSMaxNonUniformAMD:
    case SpvOpGroupNonUniformSMax: return IR_IMAX;
    case SpvOpGroupUMaxNonUniformAMD:
    case SpvOpGroupNonUniformUMax: return IR_UMAX;
    case SpvOpGroupFMaxNonUniformAMD:
    case SpvOpGroupNonUniformFMax: return IR_NMAX;
    case SpvOpGroupNonUniformBitwiseAnd:
    case SpvOpGroupNonUniformLogicalAnd: return IR_IAND;
    case SpvOpGroupNonUniformBitwiseOr:
    case SpvOpGroupNonUniformLogicalOr: return IR_IOR;
    default: return IR_IXOR;
    }
}

/* Whether a reduction or scan takes `lane` in. */
static bool is_included(Reference *reference, uint32_t own, uint32_t lane)
{
    const IrValue *instruction = reference->instruction;
    int64_t part = -1;
    if (instruction->spirv->literals[0] >= SpvGroupOperationPartitionedReduceEXT &&
        !reference_integer(reference, 2, lane / 32, USE_BITS, &part))
        simulator_skip(reference->simulation, "a partition is not known");
    if (!(part >> lane % 32 & 1))
        return false;
    switch (instruction->spirv->literals[0]) {
    case SpvGroupOperationPartitionedInclusiveScanEXT:
    case SpvGroupOperationInclusiveScan: return lane <= own;
    case SpvGroupOperationPartitionedExclusiveScanEXT:
    case SpvGroupOperationExclusiveScan: return lane < own;
    case SpvGroupOperationClusteredReduce:
        return lane / ir_operand(instruction, 2)->bits == own / ir_operand(instruction, 2)->bits;
    default: return true;
    }
}

static Number reduce(Reference *reference, const Subgroup *subgroup, IrOp op, unsigned member)
{
    unsigned size = reference->instruction->type->bit_size;
    Number sum = {{.bits = lower_identity(op, size)}, size};
    for (uint32_t lane = 0; lane < subgroup->size; lane++) {
        if (subgroup->is_active[lane] && is_included(reference, reference->lane - subgroup->base, lane))
            sum = compute(reference, op, sum, operand_in(reference, subgroup, lane, 1, member));
    }
    return sum;
}

static Scalar vote(Reference *reference, const Subgroup *subgroup, SpvOp opcode, uint32_t operand)
{
    bool is_any = opcode == SpvOpGroupNonUniformAny || opcode == SpvOpSubgroupAnyKHR;
    bool compares = opcode == SpvOpGroupNonUniformAllEqual || opcode == SpvOpSubgroupAllEqualKHR;
    const IrType *type = ir_operand(reference->instruction, operand)->type;
    Number result = {{.bits = !is_any}, 1};
    for (uint32_t lane = 0; lane < subgroup->size; lane++) {
        for (unsigned i = 0; subgroup->is_active[lane] && i < type->lanes; i++) {
            Number value = operand_in(reference, subgroup, lane, operand, i);
            if (compares)
                value = compute(reference, type->scalar_kind == IR_TYPE_FLOAT ? IR_FEQ : IR_IEQ, value,
                                operand_in(reference, subgroup, subgroup->first, operand, i));
            result = compute(reference, is_any ? IR_IOR : IR_IAND, result, value);
        }
    }
    return result.scalar;
}

static Scalar ballot(Reference *reference, const Subgroup *subgroup, uint32_t operand, unsigned word)
{
    Scalar result = {0};
    for (uint32_t lane = 32 * word; lane < MIN(32 * word + 32, subgroup->size); lane++) {
        Scalar bit = subgroup->is_active[lane] ? operand_in(reference, subgroup, lane, operand, 0).scalar
                                               : (Scalar){0};
        result.bits |= bit.bits << lane % 32;
        result.error += bit.error;
    }
    return result;
}

/* Helpers always take part in this. */
static Scalar vote_in_quad(Reference *reference, const Subgroup *subgroup, bool is_any)
{
    uint32_t first = (reference->lane - subgroup->base) & ~3U;
    Number result = {{.bits = !is_any}, 1};
    for (uint32_t lane = first; lane < first + 4; lane++) {
        if (subgroup->base + lane < reference->simulation->invocation_count &&
            reference->is_doubtful[subgroup->base + lane])
            return UNKNOWN_SCALAR;
        if (subgroup->is_active[lane])
            result = compute(reference, is_any ? IR_IOR : IR_IAND, result,
                             operand_in(reference, subgroup, lane, 0, 0));
    }
    return result.scalar;
}

static Scalar partition(Reference *reference, const Subgroup *subgroup, unsigned word)
{
    const IrType *type = ir_operand(reference->instruction, 0)->type;
    Scalar result = {0};
    for (uint32_t lane = 32 * word; lane < MIN(32 * word + 32, subgroup->size); lane++) {
        Number is_same = {{.bits = subgroup->is_active[lane]}, 1};
        for (unsigned i = 0;
             subgroup->is_active[lane] && subgroup->base + lane != reference->lane && i < type->lanes; i++)
            is_same = compute(reference, IR_IAND, is_same,
                              compute(reference, type->scalar_kind == IR_TYPE_FLOAT ? IR_FEQ : IR_IEQ,
                                      operand_in(reference, subgroup, lane, 0, i),
                                      number_operand(reference, 0, i)));
        result.bits |= is_same.scalar.bits << lane % 32;
        result.error += is_same.scalar.error;
    }
    return result;
}

/* `wanted` is the lane whose bit is asked for. */
static Scalar read_ballot(Reference *reference, const Subgroup *subgroup, SpvOp opcode, uint32_t wanted)
{
    Scalar result = opcode == SpvOpGroupNonUniformBallotBitCount ? (Scalar){0} : UNKNOWN_SCALAR;
    for (uint32_t lane = 0; lane < subgroup->size; lane++) {
        int64_t word;
        if (!reference_integer(reference, 1, lane / 32, USE_BITS, &word))
            return UNKNOWN_SCALAR;
        bool is_set = word >> lane % 32 & 1;
        if (opcode == SpvOpGroupNonUniformBallotBitCount)
            result.bits += is_set && is_included(reference, wanted, lane);
        else if (opcode <= SpvOpGroupNonUniformBallotBitExtract)
            result = lane == wanted ? (Scalar){.bits = is_set} : result;
        else if (is_set && (opcode == SpvOpGroupNonUniformBallotFindMSB || scalar_is_unknown(result)))
            result = (Scalar){.bits = lane};
    }
    return result;
}

static Scalar compute_member(Reference *reference, const Subgroup *subgroup, SpvOp opcode, unsigned member)
{
    const IrValue *instruction = reference->instruction;
    uint32_t own = reference->lane - subgroup->base,
             value = opcode < SpvOpSubgroupBallotKHR || opcode == SpvOpGroupNonUniformRotateKHR;
    if (opcode == SpvOpGroupNonUniformPartitionEXT)
        return partition(reference, subgroup, member);
    if (opcode >= SpvOpGroupIAddNonUniformAMD)
        return reduce(reference, subgroup, reduction_of(opcode), member).scalar;
    int64_t last = 0;
    if (instruction->operand_count > value + 1 &&
        !reference_integer(reference, value + 1, 0, USE_INDEX, &last))
        return UNKNOWN_SCALAR;
    uint32_t source;
    switch (opcode) {
    case SpvOpGroupNonUniformElect: return (Scalar){.bits = own == subgroup->first};
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
    case SpvOpGroupNonUniformAllEqual:
    case SpvOpSubgroupAllKHR:
    case SpvOpSubgroupAnyKHR:
    case SpvOpSubgroupAllEqualKHR: return vote(reference, subgroup, opcode, value);
    case SpvOpGroupNonUniformBallot:
    case SpvOpSubgroupBallotKHR: return ballot(reference, subgroup, value, member);
    case SpvOpGroupNonUniformInverseBallot:
    case SpvOpGroupNonUniformBallotBitCount:
    case SpvOpGroupNonUniformBallotFindLSB:
    case SpvOpGroupNonUniformBallotFindMSB: return read_ballot(reference, subgroup, opcode, own);
    case SpvOpGroupNonUniformBallotBitExtract: return read_ballot(reference, subgroup, opcode, last);
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpSubgroupFirstInvocationKHR: source = subgroup->first; break;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpSubgroupReadInvocationKHR:
    case SpvOpGroupNonUniformShuffle: source = last; break;
    case SpvOpGroupNonUniformShuffleXor: source = own ^ last; break;
    case SpvOpGroupNonUniformShuffleUp: source = own - last; break;
    case SpvOpGroupNonUniformShuffleDown: source = own + last; break;
    case SpvOpGroupNonUniformQuadBroadcast:
        source = (uint64_t)last < 4 ? own / 4 * 4 + last : MOST_LANES;
        break;
    case SpvOpGroupNonUniformRotateKHR: {
        uint32_t size = instruction->operand_count > 3 ? ir_operand(instruction, 3)->bits : subgroup->size;
        source = own / size * size + (own + (uint32_t)last) % size;
        break;
    }
    case SpvOpGroupNonUniformQuadSwap: source = own ^ (last + 1); break;
    default: return reduce(reference, subgroup, reduction_of(opcode), member).scalar;
    }
    return operand_in(reference, subgroup, source, value, member).scalar;
}

static bool quad_has_live_lane(const Reference *reference, uint32_t lane)
{
    const bool *quad = &reference->is_helper[lane & ~3U];
    return !quad[0] || !quad[1] || !quad[2] || !quad[3];
}

/* Whether helpers take part in a subgroup operation is up to the chip, unless the shader requires full quads.
 * Even then a quad of nothing but helpers may end. */
static Subgroup find_subgroup(const Reference *reference, uint32_t start)
{
    const IrEntryPoint *entry = &reference->shader->entry_points.items[0];
    bool has_full_quads = ir_find_mode(entry, SpvExecutionModeRequireFullQuadsKHR);
    bool is_exact = has_full_quads || ir_find_mode(entry, SpvExecutionModeMaximallyReconvergesKHR);
    uint32_t size = reference->simulation->subgroup_size, first = reference->lanes.items[start];
    Subgroup subgroup = {.base = first / size * size, .size = size, .first = first % size};
    for (uint32_t i = start; i < reference->lanes.count && reference->lanes.items[i] < subgroup.base + size;
         i++) {
        uint32_t lane = reference->lanes.items[i];
        subgroup.is_active[lane - subgroup.base] = true;
        subgroup.is_doubtful |=
            reference->is_helper[lane] && !(has_full_quads && quad_has_live_lane(reference, lane));
    }
    for (uint32_t i = subgroup.base; i < MIN(subgroup.base + size, reference->simulation->invocation_count);
         i++)
        subgroup.is_doubtful |= reference->is_doubtful[i] || (reference->is_gone[i] && !is_exact);
    return subgroup;
}

static bool is_subgroup_operation(SpvOp opcode)
{
    return (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
           opcode == SpvOpSubgroupBallotKHR || opcode == SpvOpSubgroupFirstInvocationKHR ||
           (opcode >= SpvOpSubgroupAllKHR && opcode <= SpvOpSubgroupReadInvocationKHR) ||
           (opcode >= SpvOpGroupIAddNonUniformAMD && opcode <= SpvOpGroupSMaxNonUniformAMD) ||
           opcode == SpvOpGroupNonUniformPartitionEXT;
}

bool reference_across_lanes(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    for (uint32_t i = 0;
         (opcode == SpvOpControlBarrier || opcode == SpvOpMemoryBarrier) && i < reference->lanes.count; i++) {
        reference->lane = reference->lanes.items[i];
        reference_pass_fence(reference, opcode == SpvOpControlBarrier, WORLD_READ);
        reference_pass_fence(reference, opcode == SpvOpControlBarrier, WORLD_WRITE);
    }
    if (opcode == SpvOpControlBarrier) {
        if (ir_operand(instruction, 0)->bits != SpvScopeWorkgroup)
            return true;
        if (reference->lanes.count != reference->simulation->invocation_count)
            simulator_skip(reference->simulation, "not all invocations reach a barrier");
        reference->epoch++;
        reference->shared_is_doubtful = reference->world->has_doubtful_branch;
        return true;
    }
    bool is_derivative = opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse;
    bool is_quad_vote = opcode == SpvOpGroupNonUniformQuadAllKHR || opcode == SpvOpGroupNonUniformQuadAnyKHR;
    if (!is_derivative && !is_quad_vote && !is_subgroup_operation(opcode))
        return false;

    if (!reference->stage->knows_lanes)
        simulator_skip(reference->simulation, "the subgroups of this stage are the target's choice");
    reference->world->is_beyond_lavapipe = true;
    Subgroup subgroup = {0};
    for (uint32_t i = 0; i < reference->lanes.count; i++) {
        reference->lane = reference->lanes.items[i];
        if (reference->lane >= subgroup.base + subgroup.size)
            subgroup = find_subgroup(reference, i);
        for (unsigned member = 0; member < instruction->type->lanes; member++)
            reference_result(reference)[member] =
                is_derivative  ? derivative(reference, &subgroup, opcode, member).scalar
                : is_quad_vote ? vote_in_quad(reference, &subgroup, opcode == SpvOpGroupNonUniformQuadAnyKHR)
                : subgroup.is_doubtful ? UNKNOWN_SCALAR
                                       : compute_member(reference, &subgroup, opcode, member);
    }
    return true;
}
