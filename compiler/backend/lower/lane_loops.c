/* What a chip cannot do for all lanes at once becomes a loop that serves some of them on each trip. */
#include "backend/lower/passes.h"

/* header: ...; if (done) { finish; break; } else { latch; continue; } rest: ... */
typedef struct {
    IrBuilder before, body, finish;
    IrBlock *latch;
} LaneLoop;

/* Splits the block in front of `instruction`. */
static LaneLoop begin_loop(IrValue *instruction)
{
    IrBlock *block = instruction->block;
    IrFunction *function = block->function;
    IrBlock *header = ir_new_block(function), *finish = ir_new_block(function);
    IrBlock *latch = ir_new_block(function), *rest = ir_new_block(function);
    ir_move_tail(instruction, rest);
    if (block->construct == IR_SELECTION) {
        rest->construct = IR_SELECTION;
        rest->merge = block->merge;
        block->construct = IR_NO_CONSTRUCT;
        block->merge = NULL;
    }
    finish->origin = block->origin; /* each lane gets there once */
    header->construct = IR_LOOP;
    header->merge = rest;
    header->continue_target = latch;
    ir_jump(block, header);
    ir_jump(finish, rest);
    ir_jump(latch, header);
    LaneLoop loop = {ir_builder_at_end(block), ir_builder_at_end(header), ir_builder_at_end(finish), latch};
    loop.before.origin = loop.body.origin = loop.finish.origin = instruction->origin;
    return loop;
}

static void end_loop(LaneLoop *loop, IrValue *is_done)
{
    ir_branch(loop->body.block, is_done, loop->finish.block, loop->latch);
}

/* A value that the loop carries; carry_on() gives that of the next trip. */
static IrValue *carried(LaneLoop *loop, IrValue *start)
{
    IrValue *phi = ir_phi(loop->body.block, start->type);
    ir_set_operand(phi, 0, start);
    return phi;
}

static IrValue *carry_on(IrValue *phi, IrValue *next)
{
    ir_set_operand(phi, 1, next);
    return next;
}

static IrValue *read_first(IrBuilder *builder, IrValue *value)
{
    return lower_move_lanes(builder, LOWER_READ_FIRST, (LowerArguments){.operands = {value}});
}

static IrValue *elect(IrBuilder *builder)
{
    return lower_build(builder, LOWER_ELECT, ir_bool_type(builder->shader), (LowerArguments){0});
}

/* The last active lane of the invocation's cluster has the result. */
static IrValue *spread_total(const Lowering *lowering, IrBuilder *builder, IrValue *inclusive,
                             uint32_t cluster)
{
    IrValue *active[4];
    unsigned words = lowering->options.ballot_words;
    lower_ballot(lowering, builder, emit_bool(builder, true), active);
    for (unsigned i = 0; cluster && i < words; i++) {
        IrValue *last =
            emit_int(builder, IR_IOR, emit_system_value(builder, LOWER_SUBGROUP_LANE, 0), cluster - 1);
        active[i] = emit(builder, IR_IAND, active[i],
                         lower_lanes_below(builder, emit_int(builder, IR_IADD, last, 1), i));
    }
    return lower_move_lanes(
        builder, cluster ? LOWER_SHUFFLE : LOWER_READ_LANE,
        (LowerArguments){.operands = {inclusive, lower_find_ballot_bit(builder, active, words, true)}});
}

/* Each trip adds the first lane's value for all lanes that are left, and that lane leaves. */
static void lower_scan(const Lowering *lowering, IrValue *scan)
{
    IrOp op = lower_literal(scan, 0);
    uint32_t cluster = lower_literal(scan, 1);
    LaneLoop loop = begin_loop(scan);
    IrBuilder *body = &loop.body, after = ir_builder_before(scan);
    IrValue *sum =
        carried(&loop, ir_constant(body->shader, scan->type, lower_identity(op, scan->type->bit_size)));
    IrValue *next = emit(body, op, sum, read_first(body, ir_operand(scan, 0)));
    if (cluster) {
        IrValue *own = emit_int(&loop.before, IR_IAND,
                                emit_system_value(&loop.before, LOWER_SUBGROUP_LANE, 0), -cluster);
        next = emit(body, IR_BCSEL, emit(body, IR_IEQ, read_first(body, own), own), next, sum);
    }
    carry_on(sum, next);
    end_loop(&loop, elect(body));
    if (lower_id(scan) == LOWER_REDUCE)
        ir_replace(scan, spread_total(lowering, &after, next, cluster));
    else
        ir_replace(scan, lower_id(scan) == LOWER_INCLUSIVE_SCAN ? next : sum);
}

/* The first lane hands its value to all that want it, and takes what it wants from a later one. So only lanes
 * that are still in the loop are read. */
static void lower_shuffle(IrValue *shuffle)
{
    IrValue *value = ir_operand(shuffle, 0), *wanted = ir_operand(shuffle, 1);
    LaneLoop loop = begin_loop(shuffle);
    IrBuilder *body = &loop.body;
    IrValue *own = emit_system_value(&loop.before, LOWER_SUBGROUP_LANE, 0);
    IrValue *earlier = carried(&loop, value);
    IrValue *is_wanted = emit(body, IR_IEQ, read_first(body, own), wanted);
    earlier = carry_on(earlier, emit(body, IR_BCSEL, is_wanted, read_first(body, value), earlier));
    IrValue *later = lower_move_lanes(body, LOWER_READ_LANE,
                                      (LowerArguments){.operands = {value, read_first(body, wanted)}});
    IrValue *result = emit(body, IR_BCSEL, emit(body, IR_ULT, own, wanted), later, earlier);
    end_loop(&loop, elect(body));
    ir_replace(shuffle, result);
}

/* Each trip serves the lanes that have the first lane's key, as if they were the whole subgroup. */
static void lower_partition(IrValue *instruction)
{
    bool is_match = lower_id(instruction) == LOWER_MATCH;
    LaneLoop loop = begin_loop(instruction);
    IrBuilder *body = &loop.body;
    IrValue *is_served = emit_bool(body, true);
    for (uint32_t i = !is_match; i < instruction->operand_count; i++) {
        IrValue *word = ir_operand(instruction, i);
        is_served = emit(body, IR_IAND, emit(body, IR_IEQ, word, read_first(body, word)), is_served);
    }
    LowerArguments arguments = {.operands = {is_match ? emit_bool(body, true) : ir_operand(instruction, 0)},
                                .literals = {lower_literal(instruction, 0)}};
    ir_replace(instruction, lower_build(&loop.finish, is_match ? LOWER_BALLOT : lower_id(instruction),
                                        instruction->type, arguments));
    end_loop(&loop, is_served);
}

/* What a 64-bit atomic makes of the words `old`. */
static void combine_words(IrBuilder *builder, const LowerAccess *access, IrValue *const *old,
                          IrValue **result)
{
    IrValue *const *data = access->data;
    if (access->atomic == LOWER_ATOMIC_ADD) {
        result[0] = emit(builder, IR_IADD, old[0], data[0]);
        IrValue *carry = emit_bool_to_word(builder, emit(builder, IR_ULT, result[0], old[0]));
        result[1] = emit(builder, IR_IADD, emit(builder, IR_IADD, old[1], data[1]), carry);
        return;
    }
    bool is_signed = access->atomic == LOWER_ATOMIC_IMIN || access->atomic == LOWER_ATOMIC_IMAX;
    bool is_minimum = access->atomic == LOWER_ATOMIC_IMIN || access->atomic == LOWER_ATOMIC_UMIN;
    IrValue *is_less = emit(builder, IR_IAND, emit(builder, IR_IEQ, old[1], data[1]),
                            emit(builder, IR_ULT, old[0], data[0]));
    is_less = emit(builder, IR_IOR, emit(builder, is_signed ? IR_ILT : IR_ULT, old[1], data[1]), is_less);
    for (unsigned i = 0; i < 2; i++)
        result[i] =
            emit(builder, IR_BCSEL, is_less, is_minimum ? old[i] : data[i], is_minimum ? data[i] : old[i]);
}

/* Each trip serves the lanes whose memory still holds what they last saw. */
static void lower_wide_atomic(IrValue *atomic)
{
    LowerAccess access = lower_access(atomic), load = access, swap = access;
    LaneLoop loop = begin_loop(atomic);
    IrBuilder *body = &loop.body;
    load.id = LOWER_LOAD;
    load.size = 4;
    load.count = 2;
    IrValue *seen = lower_build_access(&loop.before, &load), **expected = &swap.data[2];
    for (unsigned i = 0; i < 2; i++)
        expected[i] = carried(&loop, ir_extract(&loop.before, seen, i));
    combine_words(body, &access, expected, swap.data);
    swap.atomic = LOWER_ATOMIC_COMPARE_EXCHANGE;
    IrValue *found = lower_build_access(body, &swap), *is_same[2];
    for (unsigned i = 0; i < 2; i++)
        is_same[i] = emit(body, IR_IEQ, carry_on(expected[i], ir_extract(body, found, i)), expected[i]);
    end_loop(&loop, emit(body, IR_IAND, is_same[0], is_same[1]));
    while (atomic->uses)
        ir_replace(atomic->uses->user, ir_operand(expected[atomic->uses->user->member], 1));
    ir_remove(atomic);
}

/* In reverse, so that splitting a block moves each instruction once. */
static IrValues find_intrinsics(const Lowering *lowering,
                                bool (*is_wanted)(const Lowering *, const IrValue *))
{
    IrValues found = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_reverse (instruction, block) {
            if (instruction->op == IR_INTRINSIC && is_wanted(lowering, instruction))
                array_push(lowering->shader->scratch, &found, instruction);
        }
    }
    return found;
}

static bool is_scan(const IrValue *instruction)
{
    return lower_id(instruction) >= LOWER_REDUCE && lower_id(instruction) <= LOWER_EXCLUSIVE_SCAN;
}

static bool is_partitioned(const Lowering *lowering, const IrValue *instruction)
{
    (void)lowering;
    return lower_id(instruction) == LOWER_MATCH || (is_scan(instruction) && instruction->operand_count > 1);
}

static bool is_missing_scan(const Lowering *lowering, const IrValue *instruction)
{
    return is_scan(instruction) && (lowering->options.lower_scans || instruction->type->bit_size == 64);
}

static bool is_shuffle(const Lowering *lowering, const IrValue *instruction)
{
    (void)lowering;
    return lower_id(instruction) == LOWER_SHUFFLE;
}

static bool is_wide_arithmetic(const Lowering *lowering, const IrValue *instruction)
{
    if (!lowering->options.lower_wide_atomics || lower_id(instruction) != LOWER_ATOMIC)
        return false;
    LowerAccess access = lower_access(instruction);
    return access.size == 8 &&
           1U << access.atomic & (1U << LOWER_ATOMIC_ADD | 1U << LOWER_ATOMIC_IMIN | 1U << LOWER_ATOMIC_IMAX |
                                  1U << LOWER_ATOMIC_UMIN | 1U << LOWER_ATOMIC_UMAX);
}

bool lower_lane_loops(Lowering *lowering)
{
    IrValues atomics = find_intrinsics(lowering, is_wide_arithmetic);
    for (uint32_t i = 0; i < atomics.count; i++)
        lower_wide_atomic(atomics.items[i]);
    IrValues partitions = find_intrinsics(lowering, is_partitioned);
    for (uint32_t i = 0; i < partitions.count; i++)
        lower_partition(partitions.items[i]);
    IrValues scans = find_intrinsics(lowering, is_missing_scan), shuffles = {0};
    for (uint32_t i = 0; i < scans.count; i++)
        lower_scan(lowering, scans.items[i]);
    if (lowering->options.lower_shuffles)
        shuffles = find_intrinsics(lowering, is_shuffle);
    for (uint32_t i = 0; i < shuffles.count; i++)
        lower_shuffle(shuffles.items[i]);
    return atomics.count || partitions.count || scans.count || shuffles.count;
}

static bool is_non_uniform(const IrValue *value)
{
    return lower_id(value) == LOWER_DESCRIPTOR && lower_descriptor(value).is_non_uniform;
}

static bool has_non_uniform_descriptor(const Lowering *lowering, const IrValue *instruction)
{
    (void)lowering;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (is_non_uniform(ir_operand(instruction, i)))
            return true;
    }
    return false;
}

/* Each trip serves the lanes that have the first lane's descriptors. */
static void lower_descriptors(IrValue *instruction)
{
    LaneLoop loop = begin_loop(instruction);
    IrValue *is_served = NULL, *element = NULL, *first = NULL;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!is_non_uniform(ir_operand(instruction, i)))
            continue;
        LowerDescriptor descriptor = lower_descriptor(ir_operand(instruction, i));
        if (descriptor.element != element) {
            element = descriptor.element;
            first = read_first(&loop.body, element);
            IrValue *is_same = emit(&loop.body, IR_IEQ, element, first);
            is_served = is_served ? emit(&loop.body, IR_IAND, is_served, is_same) : is_same;
        }
        descriptor.element = first;
        descriptor.is_non_uniform = false;
        ir_set_operand(instruction, i, lower_build_descriptor(&loop.finish, &descriptor));
    }
    ir_unlink(instruction);
    ir_insert(loop.finish.block, loop.finish.before, instruction);
    end_loop(&loop, is_served);
}

bool lower_needs_descriptor_loops(Lowering *lowering)
{
    return lowering->options.lower_non_uniform && find_intrinsics(lowering, has_non_uniform_descriptor).count;
}

bool lower_find_uniform_descriptors(Lowering *lowering)
{
    lower_close_loops(lowering);
    lower_find_divergence(lowering);
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (!is_non_uniform(instruction) || lower_is_divergent(lowering, instruction))
                continue;
            LowerDescriptor descriptor = lower_descriptor(instruction);
            IrBuilder builder = ir_builder_before(instruction);
            descriptor.is_non_uniform = false;
            ir_replace(instruction, lower_build_descriptor(&builder, &descriptor));
        }
    }
    return lower_open_uniform_loops(lowering);
}

bool lower_descriptor_loops(Lowering *lowering)
{
    IrValues users = find_intrinsics(lowering, has_non_uniform_descriptor);
    for (uint32_t i = 0; i < users.count; i++) {
        array_push(lowering->shader->arena, &lowering->remark_sites,
                   (RemarkSite){REMARK_DIVERGENT_DESCRIPTOR, .origin = users.items[i]->origin});
        lower_descriptors(users.items[i]);
    }
    return users.count;
}
