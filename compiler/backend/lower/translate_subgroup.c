/* Subgroup operations, in terms of the few that chips have. */
#include "backend/lower/translate.h"

enum { BALLOT_WORDS = LOWER_MAX_SUBGROUP_SIZE / 32 };

IrValue *lower_find_ballot_bit(IrBuilder *builder, IrValue *const *words, unsigned count, bool is_highest)
{
    /* An empty word gives -1, which the or keeps, and which loses either comparison. */
    IrValue *found = NULL;
    for (unsigned i = 0; i < count; i++) {
        IrValue *bit = emit_int(builder, IR_IOR,
                                emit(builder, is_highest ? IR_UFIND_MSB : IR_FIND_LSB, words[i]), 32 * i);
        found = found ? emit(builder, is_highest ? IR_IMAX : IR_UMIN, found, bit) : bit;
    }
    return found;
}

IrValue *lower_lanes_below(IrBuilder *builder, IrValue *lane, unsigned word)
{
    IrValue *count =
        word ? emit_int(builder, IR_IMAX, emit_int(builder, IR_IADD, lane, -32 * word), 0) : lane;
    IrValue *some =
        emit(builder, IR_INOT,
             emit(builder, IR_ISHL, emit_word(builder, ~0U), emit_int(builder, IR_IAND, count, 31)));
    return emit(builder, IR_BCSEL, emit_int(builder, IR_ULT, count, 32), some, emit_word(builder, ~0U));
}

void lower_ballot(const Lowering *lowering, IrBuilder *builder, IrValue *condition, IrValue **words)
{
    unsigned count = lowering->options.ballot_words;
    IrValue *ballot =
        lower_build(builder, LOWER_BALLOT, ir_vector_type(builder->shader, IR_TYPE_INT, 32, count),
                    (LowerArguments){.operands = {condition}});
    for (unsigned i = 0; i < BALLOT_WORDS; i++)
        words[i] = i < count ? ir_extract(builder, ballot, i) : emit_word(builder, 0);
}

IrValue *lower_move_lanes(IrBuilder *builder, LowerIntrinsic id, LowerArguments arguments)
{
    IrValue *value = arguments.operands[0], *words[2];
    unsigned count = emit_to_words(builder, value, words);
    for (unsigned i = 0; i < count; i++) {
        arguments.operands[0] = words[i];
        words[i] = lower_build(builder, id, words[i]->type, arguments);
    }
    return emit_from_words(builder, words, value->type);
}

static IrValue *own_lane(IrBuilder *builder)
{
    return emit_system_value(builder, LOWER_SUBGROUP_LANE, 0);
}

IrValue *lower_count_ballot(const Lowering *lowering, IrBuilder *builder, IrValue *const *words,
                            bool is_below)
{
    unsigned word_count = lowering->options.ballot_words;
    if (is_below && lowering->options.has_lane_count)
        return lower_build(builder, LOWER_COUNT_BELOW, words[0]->type,
                           (LowerArguments){.operands = {words[0], word_count > 1 ? words[1] : NULL}});
    IrValue *count = NULL;
    for (unsigned i = 0; i < word_count; i++) {
        IrValue *word =
            is_below ? emit(builder, IR_IAND, words[i], lower_lanes_below(builder, own_lane(builder), i))
                     : words[i];
        IrValue *own = emit(builder, IR_BIT_COUNT, word);
        count = count ? emit(builder, IR_IADD, count, own) : own;
    }
    return count;
}

IrValue *lower_distance_of(const IrValue *lane)
{
    for (unsigned side = 0; side < 2 && (lane->op == IR_IADD || lane->op == IR_IXOR); side++) {
        const IrValue *own = ir_operand(lane, side);
        if (lower_id(own) == LOWER_SYSTEM_VALUE && lower_literal(own, 0) == LOWER_SUBGROUP_LANE)
            return ir_operand(lane, !side);
    }
    return NULL;
}

IrValue *lower_read_last_lane(const Lowering *lowering, IrBuilder *builder, IrValue *value)
{
    IrValue *active[BALLOT_WORDS];
    lower_ballot(lowering, builder, emit_bool(builder, true), active);
    IrValue *last = lower_find_ballot_bit(builder, active, lowering->options.ballot_words, true);
    return lower_move_lanes(builder, LOWER_READ_LANE, (LowerArguments){.operands = {value, last}});
}

static IrValue *vote(IrBuilder *builder, LowerIntrinsic id, IrValue *condition)
{
    return lower_build(builder, id, ir_bool_type(builder->shader), (LowerArguments){.operands = {condition}});
}

static IrValue *all_equal(Translator *translator, IrValue *value)
{
    IrBuilder *builder = translator->builder;
    IrValue **lanes = translate_scalars(translator, value), *is_same = emit_bool(builder, true);
    for (unsigned i = 0; i < value->type->lanes; i++) {
        IrValue *first =
            lower_move_lanes(builder, LOWER_READ_FIRST, (LowerArguments){.operands = {lanes[i]}});
        IrOp compare = value->type->scalar_kind == IR_TYPE_FLOAT ? IR_FEQ : IR_IEQ;
        is_same = emit(builder, IR_IAND, emit(builder, compare, first, lanes[i]), is_same);
    }
    return vote(builder, LOWER_ALL, is_same);
}

/* Whether any of a ballot's bits from that of `lane` on is set, under `mask`. */
static IrValue *test_ballot(Translator *translator, IrValue *const *words, IrValue *lane, uint32_t mask)
{
    IrBuilder *builder = translator->builder;
    IrValue *word = words[0];
    for (unsigned i = 1; i < translator->lowering->options.ballot_words; i++)
        word = emit(builder, IR_BCSEL, emit_int(builder, IR_UGE, lane, 32 * i), words[i], word);
    word = emit(builder, IR_USHR, word, emit_int(builder, IR_IAND, lane, 31));
    return emit_int(builder, IR_INE, emit_int(builder, IR_IAND, word, mask), 0);
}

static IrValue *quad_any(Translator *translator, IrValue *condition)
{
    IrBuilder *builder = translator->builder;
    translator->lowering->requires_full_quads = true;
    if (translator->lowering->options.has_quad_vote)
        return vote(builder, LOWER_QUAD_ANY, condition);
    /* Unlike a swap within the quad, a ballot leaves out inactive lanes. */
    IrValue *words[BALLOT_WORDS];
    lower_ballot(translator->lowering, builder, condition, words);
    return test_ballot(translator, words, emit_int(builder, IR_IAND, own_lane(builder), ~3U), 0xf);
}

/* Floats match as they compare: one zero with the other, and NaN with nothing. */
static void partition(Translator *translator, IrValue *value, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    IrValue *words[2 * IR_MAX_LANES + 1], *is_alone = emit_bool(builder, false);
    unsigned count = 0, ballot_words = translator->lowering->options.ballot_words;
    bool is_float = value->type->scalar_kind == IR_TYPE_FLOAT;
    *builder = emit_exactly(*builder);
    for (unsigned i = 0; i < value->type->lanes; i++) {
        IrValue *x = translate_scalars(translator, value)[i];
        if (is_float) {
            is_alone = emit(builder, IR_IOR, emit(builder, IR_FNEU, x, x), is_alone);
            x = emit_float(builder, IR_FADD, x, 0);
        }
        count += emit_to_words(builder, x, words + count);
    }
    if (is_float)
        words[count++] = emit(builder, IR_BCSEL, is_alone, own_lane(builder), emit_word(builder, ~0U));
    IrValue *ballot = lower_build_match(
        builder, ir_vector_type(builder->shader, IR_TYPE_INT, 32, ballot_words), count, words);
    for (unsigned i = 0; i < BALLOT_WORDS; i++)
        result[i] = i < ballot_words ? ir_extract(builder, ballot, i) : emit_word(builder, 0);
}

/* The present instruction's ballot, without the lanes past the subgroup. */
static IrValue **subgroup_ballot(Translator *translator)
{
    IrBuilder *builder = translator->builder;
    IrValue **words =
        arena_copy(translator->arena, translate_operand(translator, 1), BALLOT_WORDS, sizeof *words);
    IrValue *end = translate_subgroup_size(translator);
    for (unsigned i = 0; i < translator->lowering->options.ballot_words; i++)
        words[i] = emit(builder, IR_IAND, words[i], lower_lanes_below(builder, end, i));
    return words;
}

static IrValue *count_ballot_bits(Translator *translator)
{
    IrBuilder *builder = translator->builder;
    SpvGroupOperation operation = translator->instruction->spirv->literals[0];
    if (operation == SpvGroupOperationReduce)
        return lower_count_ballot(translator->lowering, builder, subgroup_ballot(translator), false);
    IrValue **words = translate_operand(translator, 1);
    IrValue *below = lower_count_ballot(translator->lowering, builder, words, true);
    if (operation == SpvGroupOperationExclusiveScan)
        return below;
    return emit(builder, IR_IADD, below,
                emit_bool_to_word(builder, test_ballot(translator, words, own_lane(builder), 1)));
}

/* Only lanes with the same `key`, if there is one, are combined. */
static IrValue *reduce(IrBuilder *builder, LowerIntrinsic id, IrOp op, uint32_t cluster, IrValue *key,
                       IrValue *value)
{
    const IrType *type = value->type;
    IrOp resize = type->kind == IR_TYPE_FLOAT ? IR_F2F : op == IR_IMIN || op == IR_IMAX ? IR_I2I : IR_U2U;
    if (cluster == 1)
        return value;
    if (type->kind == IR_TYPE_BOOL && id == LOWER_REDUCE && !cluster && !key && op != IR_IXOR)
        return vote(builder, op == IR_IAND ? LOWER_ALL : LOWER_ANY, value);

    IrValue *wide = type->kind == IR_TYPE_BOOL
                        ? emit_bool_to_word(builder, value)
                        : emit_convert(builder, resize, MAX(type->bit_size, 32), value);
    IrValue *result = lower_build(builder, id, wide->type,
                                  (LowerArguments){.operands = {wide, key}, .literals = {op, cluster}});
    if (type->kind == IR_TYPE_BOOL)
        return emit_from_bits(builder, result, type);
    /* The first lane gets the wide identity, whose low bits are not the narrow one. */
    if (id == LOWER_EXCLUSIVE_SCAN && resize == IR_I2I && type->bit_size < 32) {
        IrValue *identity = ir_constant(builder->shader, type, lower_identity(op, type->bit_size));
        result = emit(builder, op, result, emit_convert(builder, IR_I2I, 32, identity));
    }
    return emit_convert(builder, resize, type->bit_size, result);
}

/* IR_CONSTANT if the instruction is no reduction or scan. */
static IrOp reduction_op(SpvOp opcode)
{
    static const IrOp ops[] = {IR_IADD, IR_FADD, IR_IMUL, IR_FMUL, IR_IMIN, IR_UMIN, IR_NMIN, IR_IMAX,
                               IR_UMAX, IR_NMAX, IR_IAND, IR_IOR,  IR_IXOR, IR_IAND, IR_IOR,  IR_IXOR};
    static const IrOp older_ops[] = {IR_IADD, IR_FADD, IR_NMIN, IR_UMIN, IR_IMIN, IR_NMAX, IR_UMAX, IR_IMAX};
    if (opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformLogicalXor)
        return ops[opcode - SpvOpGroupNonUniformIAdd];
    if (opcode >= SpvOpGroupIAddNonUniformAMD && opcode <= SpvOpGroupSMaxNonUniformAMD)
        return older_ops[opcode - SpvOpGroupIAddNonUniformAMD];
    return opcode >= SpvOpGroupIAdd && opcode <= SpvOpGroupSMax ? older_ops[opcode - SpvOpGroupIAdd]
                                                                : IR_CONSTANT;
}

/* The largest subgroup that the program may run in. */
static uint32_t most_lanes(const Translator *translator)
{
    const LowerOptions *options = &translator->lowering->options;
    return options->subgroup_size ? options->subgroup_size : 32 * options->ballot_words;
}

/* The cluster size in an operand; 0 for the whole subgroup. */
static uint32_t cluster_size(Translator *translator, uint32_t operand)
{
    uint32_t size = translate_constant(translator, operand);
    if (size & (size - 1))
        ir_fail(translator->shader, VKREFIT_INVALID, "a cluster of %u lanes, which is no power of two", size);
    return size < most_lanes(translator) ? size : 0;
}

static void translate_reduction(Translator *translator, IrOp op, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    SpvGroupOperation operation = instruction->spirv->literals[0];
    bool is_clustered = operation == SpvGroupOperationClusteredReduce,
         is_partitioned = operation >= SpvGroupOperationPartitionedReduceEXT;
    if (translate_constant(translator, 0) != SpvScopeSubgroup ||
        instruction->operand_count != 2U + (is_clustered || is_partitioned))
        translate_refuse(translator);
    IrValue *key = NULL;
    if (is_partitioned) { /* a part is known by its first lane */
        key = lower_find_ballot_bit(translator->builder, translate_operand(translator, 2),
                                    translator->lowering->options.ballot_words, false);
        operation -= SpvGroupOperationPartitionedReduceEXT;
    }
    LowerIntrinsic id = operation == SpvGroupOperationInclusiveScan   ? LOWER_INCLUSIVE_SCAN
                        : operation == SpvGroupOperationExclusiveScan ? LOWER_EXCLUSIVE_SCAN
                                                                      : LOWER_REDUCE;
    uint32_t cluster = is_clustered ? cluster_size(translator, 2) : 0;
    for (unsigned i = 0; i < instruction->type->lanes; i++)
        result[i] = reduce(translator->builder, id, op, cluster, key, translate_operand(translator, 1)[i]);
}

static IrValue *rotate_in_span(IrBuilder *builder, IrValue *value, int32_t distance, uint32_t span)
{
    return lower_move_lanes(builder, LOWER_ROTATE,
                            (LowerArguments){.operands = {value}, .literals = {distance, span}});
}

/* `cluster` is 0 for the whole subgroup. Returns NULL if the target has no rotation to build this from. */
static IrValue *rotate_by_constant(Translator *translator, IrValue *value, uint32_t delta, uint32_t cluster)
{
    IrBuilder *builder = translator->builder;
    uint32_t size = cluster ? cluster : most_lanes(translator);
    uint32_t spans = translator->lowering->options.rotation_spans & -size, span = spans & -spans;
    int32_t ahead = delta % size, behind = ahead - (int32_t)size;
    if (!ahead)
        return value;
    if (!span)
        return NULL;
    if (span == size || !cluster)
        return rotate_in_span(builder, value, ahead <= -behind ? ahead : behind, span);
    IrValue *stays_ahead =
        emit_int(builder, IR_ULT, emit_int(builder, IR_IAND, own_lane(builder), size - 1), -behind);
    IrValue *from_ahead = rotate_in_span(builder, value, ahead, span);
    return emit(builder, IR_BCSEL, stays_ahead, from_ahead, rotate_in_span(builder, value, behind, span));
}

static IrValue *rotate(Translator *translator, IrValue *value)
{
    IrBuilder *builder = translator->builder;
    IrValue *delta = emit_convert(builder, IR_U2U, 32, ir_operand(translator->instruction, 2));
    uint32_t cluster = translator->instruction->operand_count > 3 ? cluster_size(translator, 3) : 0;
    IrValue *result =
        delta->op == IR_CONSTANT ? rotate_by_constant(translator, value, delta->bits, cluster) : NULL;
    if (result)
        return result;
    IrValue *own = own_lane(builder),
            *size = cluster ? emit_word(builder, cluster) : translate_subgroup_size(translator);
    IrValue *lane =
        emit(builder, IR_IAND, emit(builder, IR_IADD, own, delta), emit_int(builder, IR_IADD, size, -1));
    if (cluster)
        lane = emit(builder, IR_IOR, lane, emit_int(builder, IR_IAND, own, -cluster));
    return lower_move_lanes(builder, LOWER_SHUFFLE, (LowerArguments){.operands = {value, lane}});
}

/* Chooses the intrinsic and all arguments but the value. Returns false if the instruction is no such move. */
static bool plan_move(IrBuilder *builder, SpvOp opcode, IrValue *last, LowerIntrinsic *id,
                      LowerArguments *arguments)
{
    IrValue **lane = &arguments->operands[1];
    if (opcode == SpvOpGroupNonUniformBroadcastFirst || opcode == SpvOpSubgroupFirstInvocationKHR) {
        *id = LOWER_READ_FIRST;
        return true;
    }
    if (last->type->kind != IR_TYPE_INT)
        return false;
    last = emit_convert(builder, IR_U2U, 32, last);
    *id = LOWER_SHUFFLE;
    switch (opcode) {
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpSubgroupReadInvocationKHR: *id = LOWER_READ_LANE; /* fall through */
    case SpvOpGroupNonUniformShuffle: *lane = last; return true;
    case SpvOpGroupNonUniformShuffleXor: *lane = emit(builder, IR_IXOR, own_lane(builder), last); return true;
    case SpvOpGroupNonUniformShuffleUp: *lane = emit(builder, IR_ISUB, own_lane(builder), last); return true;
    case SpvOpGroupNonUniformShuffleDown:
        *lane = emit(builder, IR_IADD, own_lane(builder), last);
        return true;
    case SpvOpGroupNonUniformQuadBroadcast:
        if (last->op == IR_CONSTANT) {
            *id = LOWER_QUAD_BROADCAST;
            arguments->literals[0] = last->bits % 4;
        } else {
            *lane = emit(builder, IR_IOR, emit_int(builder, IR_IAND, own_lane(builder), ~3U), last);
        }
        return true;
    case SpvOpGroupNonUniformQuadSwap:
        *id = LOWER_QUAD_SWAP;
        arguments->literals[0] = last->bits % 3 + 1;
        return last->op == IR_CONSTANT;
    default: return false;
    }
}

static bool translate_move(Translator *translator, IrValue *last, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    LowerIntrinsic id;
    LowerArguments arguments = {0};
    if (!plan_move(translator->builder, opcode, last, &id, &arguments))
        return false;
    bool has_scope = opcode < SpvOpSubgroupBallotKHR;
    for (unsigned i = 0; i < instruction->type->lanes; i++) {
        arguments.operands[0] = translate_operand(translator, has_scope)[i];
        result[i] = lower_move_lanes(translator->builder, id, arguments);
    }
    return true;
}

bool translate_subgroup(Translator *translator, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    if (!instruction->operand_count)
        return false;
    IrValue *last = ir_operand(instruction, instruction->operand_count - 1);
    switch (opcode) {
    case SpvOpGroupNonUniformElect: result[0] = vote(builder, LOWER_ELECT, NULL); break;
    case SpvOpGroupNonUniformAll:
    case SpvOpSubgroupAllKHR: result[0] = vote(builder, LOWER_ALL, last); break;
    case SpvOpGroupNonUniformAny:
    case SpvOpSubgroupAnyKHR: result[0] = vote(builder, LOWER_ANY, last); break;
    case SpvOpGroupNonUniformAllEqual:
    case SpvOpSubgroupAllEqualKHR: result[0] = all_equal(translator, last); break;
    case SpvOpGroupNonUniformBallot:
    case SpvOpSubgroupBallotKHR: lower_ballot(translator->lowering, builder, last, result); break;
    case SpvOpGroupNonUniformInverseBallot:
        result[0] = test_ballot(translator, translate_operand(translator, 1), own_lane(builder), 1);
        break;
    case SpvOpGroupNonUniformBallotBitExtract:
        result[0] = test_ballot(translator, translate_operand(translator, 1),
                                emit_convert(builder, IR_U2U, 32, last), 1);
        break;
    case SpvOpGroupNonUniformBallotBitCount:
        result[0] = emit_convert(builder, IR_U2U, instruction->type->bit_size, count_ballot_bits(translator));
        break;
    case SpvOpGroupNonUniformBallotFindLSB:
    case SpvOpGroupNonUniformBallotFindMSB:
        result[0] = lower_find_ballot_bit(builder, subgroup_ballot(translator),
                                          translator->lowering->options.ballot_words,
                                          opcode == SpvOpGroupNonUniformBallotFindMSB);
        result[0] = emit_convert(builder, IR_U2U, instruction->type->bit_size, result[0]);
        break;
    case SpvOpGroupNonUniformQuadAnyKHR: result[0] = quad_any(translator, last); break;
    case SpvOpGroupNonUniformQuadAllKHR:
        result[0] = emit(builder, IR_INOT, quad_any(translator, emit(builder, IR_INOT, last)));
        break;
    case SpvOpGroupNonUniformPartitionEXT: partition(translator, last, result); break;
    case SpvOpGroupNonUniformRotateKHR:
        for (unsigned i = 0; i < instruction->type->lanes; i++)
            result[i] = rotate(translator, translate_operand(translator, 1)[i]);
        break;
    default:
        if (reduction_op(opcode) != IR_CONSTANT)
            translate_reduction(translator, reduction_op(opcode), result);
        else if (!translate_move(translator, last, result))
            return false;
        break;
    }
    translator->lowering->observes_subgroups = true;
    return true;
}
