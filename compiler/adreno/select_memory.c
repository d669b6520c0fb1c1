/* Instruction selection: buffers, shared, private and global memory, and barriers. */
#include "adreno/select.h"

enum { IMMEDIATE_LIMIT = 256, RELATIVE_REACH = 512 };

SelectDescriptor select_descriptor(Selector *selector, const IrValue *descriptor)
{
    LowerDescriptor parts = lower_descriptor(descriptor);
    return (SelectDescriptor){selector->generator->launch->bindings.items[parts.binding].base,
                              parts.is_non_uniform, select_operand(selector, parts.element)};
}

MachineOperand select_bind(Selector *selector, AdrenoInstruction *form, const IrValue *descriptor)
{
    if (!descriptor)
        return machine_constant(0, FULL);
    SelectDescriptor bound = select_descriptor(selector, descriptor);
    form->flags |= FLAG_BINDLESS;
    form->base = bound.base;
    if (select_is_constant_below(bound.index, IMMEDIATE_LIMIT))
        return bound.index;
    form->mode = bound.is_non_uniform ? INDEX_NONUNIFORM : INDEX_UNIFORM;
    return select_in_register(selector, bound.index);
}

MachineInstruction *select_emit_memory(Selector *selector, AdrenoInstruction form, MachineOperand address,
                                       MachineOperand data, MachineOperand descriptor)
{
    MachineOperand sources[] = {
        [SOURCE_ADDRESS] = address, [SOURCE_DATA] = data, [SOURCE_DESCRIPTOR] = descriptor};
    return select_emit(selector, form, !adreno_has_trait(form.opcode, TRAIT_STORE), MAX_SOURCES, sources);
}

/* ---- Push constants, uniform buffers and constant data ---- */

static bool has_constant_operand(const Selector *selector, const IrValue *value, IrOp op)
{
    return value->op == op && select_is_open(selector, value) && ir_operand(value, 1)->op == IR_CONSTANT;
}

/* A half that counts words. What is added to it goes to `first`, so that neighbouring rows share a0.x. */
static MachineOperand index_of_row(Selector *selector, const IrValue *row, int32_t *first)
{
    if (has_constant_operand(selector, row, IR_IADD)) {
        *first += 4 * (int16_t)ir_operand(row, 1)->bits;
        row = ir_operand(row, 0);
    }
    if (selector->const_row.value == row)
        return selector->const_row.half;
    bool is_shifted = has_constant_operand(selector, row, IR_ISHL) && ir_operand(row, 1)->bits < 16;
    MachineOperand words =
        select_alu(selector, OP_SHL_B, FULL, select_operand(selector, is_shifted ? ir_operand(row, 0) : row),
                   machine_constant(2 + (is_shifted ? ir_operand(row, 1)->bits : 0), FULL));
    selector->const_row = (SelectIndex){row, .half = select_narrow(selector, words)};
    return selector->const_row.half;
}

static MachineOperand select_const_address(Selector *selector, MachineOperand index, int32_t excess)
{
    if (excess && (selector->far_index.original.value != index.value ||
                   selector->far_index.original.bits != (uint16_t)excess || !index.value)) {
        selector->far_index.original = (MachineOperand){.value = index.value, .bits = (uint16_t)excess};
        selector->far_index.copy =
            select_alu(selector, OP_ADD_U, HALF, index, machine_constant((uint16_t)excess, HALF));
    }
    return select_address(selector, REGISTER_A0,
                          select_in_register(selector, excess ? selector->far_index.copy : index));
}

/* `first` is the component of the const file at which the offset is zero. */
static MachineOperand *load_consts(Selector *selector, const IrValue *value, const LowerAccess *access,
                                   int32_t first)
{
    MachineOperand *lanes = select_new_lanes(selector);
    first += (int32_t)(access->constant_offset / 4);
    if (access->offset->op == IR_CONSTANT) {
        first += (int32_t)access->offset->bits * (access->alignment == ADRENO_ROW ? 4 : 1);
        for (unsigned i = 0; i < access->count; i++)
            lanes[i] = adreno_special(first + i, FULL);
        return lanes;
    }

    MachineOperand index = access->alignment == ADRENO_ROW ? index_of_row(selector, access->offset, &first)
                                                           : select_resized(selector, access->offset, HALF);
    int32_t excess =
        first < -RELATIVE_REACH || first + IR_MAX_LANES > RELATIVE_REACH ? first & -(RELATIVE_REACH / 2) : 0;
    first -= excess;
    selector->generator->has_relative_consts = true;
    MachineOperand address = select_const_address(selector, index, excess);
    for (unsigned i = 0; i < access->count; i++) {
        if (!(lower_used_lanes(value) >> i & 1))
            continue;
        MachineOperand source = adreno_special(SPECIAL_RELATIVE | ((first + i) & SPECIAL_INDEX), FULL);
        AdrenoInstruction form = adreno_move_form(FULL, &source);
        MachineOperand operands[] = {source, [ADDRESS_OPERAND] = address};
        lanes[i] =
            select_define(selector, select_emit(selector, form, 1, ARRAY_SIZE(operands), operands), FULL);
    }
    return lanes;
}

static MachineOperand *load_row(Selector *selector, const IrValue *descriptor, MachineOperand row,
                                unsigned first, unsigned count)
{
    AdrenoInstruction form = {
        .opcode = OP_LDC, .type = TYPE_U32, .last_dimension = first, .last_component = count - 1};
    MachineOperand index = select_bind(selector, &form, descriptor);
    if (!select_is_constant_below(row, IMMEDIATE_LIMIT))
        row = select_in_register(selector, row);
    return select_define_lanes(selector, select_emit_memory(selector, form, row, select_absent(), index),
                               FULL, count);
}

/* ldc reads rows, so a word whose place in its row is not known has to be picked from all four. */
static MachineOperand load_any_word(Selector *selector, const IrValue *descriptor, MachineOperand word)
{
    MachineOperand row = select_alu(selector, OP_SHR_B, FULL, word, machine_constant(2, FULL));
    const MachineOperand *words = load_row(selector, descriptor, row, 0, 4);
    MachineOperand is_odd = select_alu(selector, OP_AND_B, FULL, word, machine_constant(1, FULL));
    MachineOperand is_high = select_alu(selector, OP_AND_B, FULL, word, machine_constant(2, FULL));
    MachineOperand low = select_alu(selector, OP_SEL_B32, FULL, words[1], is_odd, words[0]);
    MachineOperand high = select_alu(selector, OP_SEL_B32, FULL, words[3], is_odd, words[2]);
    return select_alu(selector, OP_SEL_B32, FULL, high, is_high, low);
}

static MachineOperand *load_uniform(Selector *selector, const IrValue *value, const LowerAccess *access)
{
    const AdrenoGenerator *generator = selector->generator;
    if (access->space == LOWER_SPACE_PUSH)
        return load_consts(selector, value, access, 0);
    if (generator->places[value->index] & PLACE_PROMOTED && !selector->in_preamble)
        return load_consts(selector, value, access, generator->const_indices[value->index]);

    MachineOperand offset = select_operand(selector, access->offset);
    if (access->alignment == ADRENO_ROW)
        return load_row(selector, access->descriptor, offset, access->constant_offset / 4, access->count);
    MachineOperand *lanes = select_new_lanes(selector);
    for (unsigned i = 0; i < access->count; i++) {
        uint32_t words = access->constant_offset / 4 + i;
        lanes[i] = load_any_word(
            selector, access->descriptor,
            words ? select_alu(selector, OP_ADD_U, FULL, offset, machine_constant(words, FULL)) : offset);
    }
    return lanes;
}

/* ---- Memory that can be written ---- */

static unsigned order_of(LowerSpace space)
{
    return space == LOWER_SPACE_SHARED    ? ORDER_SHARED
           : space == LOWER_SPACE_SCRATCH ? ORDER_PRIVATE
                                          : ORDER_BUFFERS;
}

static MachineOperand address_of(Selector *selector, const LowerAccess *access)
{
    if (access->space != LOWER_SPACE_GLOBAL)
        return select_register(selector, access->offset);
    MachineOperand words[] = {select_operand(selector, access->address[0]),
                              select_operand(selector, access->address[1])};
    return select_collect(selector, words, 2);
}

static AdrenoInstruction transfer_form(const LowerAccess *access)
{
    static const AdrenoOpcode opcodes[LOWER_SPACE_COUNT][2] = {
        [LOWER_SPACE_STORAGE] = {OP_LDIB, OP_STIB},
        [LOWER_SPACE_GLOBAL] = {OP_LDG, OP_STG},
        [LOWER_SPACE_SHARED] = {OP_LDL, OP_STL},
        [LOWER_SPACE_SCRATCH] = {OP_LDP, OP_STP},
    };
    AdrenoInstruction form = {
        .opcode = opcodes[access->space][access->id == LOWER_STORE],
        .type = access->size == 4   ? TYPE_U32
                : access->size == 2 ? TYPE_U16
                                    : TYPE_U8,
        .last_component = access->count - 1,
        .offset = (int32_t)access->constant_offset,
        .destination.is_half = access->size < 4,
    };
    if (access->space == LOWER_SPACE_STORAGE && form.offset) {
        form.offset /= (int32_t)access->size;
        form.flags = FLAG_HAS_OFFSET;
    }
    return form;
}

static MachineOperand descriptor_of(Selector *selector, AdrenoInstruction *form, const LowerAccess *access)
{
    return access->descriptor ? select_bind(selector, form, access->descriptor) : select_absent();
}

static MachineOperand *load_memory(Selector *selector, const LowerAccess *access)
{
    AdrenoInstruction form = transfer_form(access);
    MachineOperand address = address_of(selector, access);
    bool is_read_only = access->flags == LOWER_ACCESS_READ_ONLY;
    MachineInstruction *load;
    if (form.opcode == OP_LDIB && is_read_only && selector->generator->chip->has_buffer_offsets) {
        /* Through the texture cache, which stores would not update. */
        form.opcode = OP_ISAM;
        form.flags |= FLAG_VECTOR | FLAG_LINEAR;
        form.write_mask = (1U << access->count) - 1;
        load = select_emit_texture(selector, form, access->descriptor, NULL, address, select_absent());
    } else {
        MachineOperand descriptor = descriptor_of(selector, &form, access);
        load = select_emit_memory(selector, form, address, select_absent(), descriptor);
    }
    load->reads = order_of(access->space);
    load->writes = access->flags & LOWER_ACCESS_VOLATILE ? load->reads : 0;

    MachineOperand *lanes =
        select_define_lanes(selector, load, access->size < 4 ? HALF : FULL, access->count);
    if (access->size == 2)
        lanes[0] = select_convert(selector, TYPE_U16, TYPE_U32, lanes[0]);
    else if (access->size == 1)
        lanes[0] = select_alu(selector, OP_AND_B, FULL, lanes[0], machine_constant(0xff, HALF));
    return lanes;
}

static void store_memory(Selector *selector, const LowerAccess *access)
{
    AdrenoInstruction form = transfer_form(access);
    MachineOperand parts[IR_MAX_LANES];
    for (unsigned i = 0; i < access->count; i++) {
        parts[i] = select_operand(selector, access->data[i]);
        if (access->size < 4)
            parts[i] = select_narrow(selector, parts[i]);
    }
    MachineOperand data = select_collect(selector, parts, access->count);
    MachineOperand address = address_of(selector, access);
    MachineOperand descriptor = descriptor_of(selector, &form, access);
    MachineInstruction *store = select_emit_memory(selector, form, address, data, descriptor);
    store->writes = order_of(access->space);
    store->reads = ORDER_FIBERS;
}

/* An image counts as a storage buffer here. */
static void choose_atomic(AdrenoInstruction *form, LowerSpace space, LowerAtomic atomic)
{
    static const struct {
        AdrenoOpcode buffer, shared, global;
        AdrenoType type;
    } atomics[] = {
#define ATOMIC(name, type) {OP_BUFFER_ATOMIC_##name, OP_SHARED_ATOMIC_##name, OP_GLOBAL_ATOMIC_##name, type}
        [LOWER_ATOMIC_ADD] = ATOMIC(ADD, TYPE_U32),
        [LOWER_ATOMIC_IMIN] = ATOMIC(MIN, TYPE_S32),
        [LOWER_ATOMIC_IMAX] = ATOMIC(MAX, TYPE_S32),
        [LOWER_ATOMIC_UMIN] = ATOMIC(MIN, TYPE_U32),
        [LOWER_ATOMIC_UMAX] = ATOMIC(MAX, TYPE_U32),
        [LOWER_ATOMIC_AND] = ATOMIC(AND, TYPE_U32),
        [LOWER_ATOMIC_OR] = ATOMIC(OR, TYPE_U32),
        [LOWER_ATOMIC_XOR] = ATOMIC(XOR, TYPE_U32),
        [LOWER_ATOMIC_EXCHANGE] = ATOMIC(XCHG, TYPE_U32),
        [LOWER_ATOMIC_COMPARE_EXCHANGE] = ATOMIC(CMPXCHG, TYPE_U32),
#undef ATOMIC
    };
    form->opcode = space == LOWER_SPACE_STORAGE  ? atomics[atomic].buffer
                   : space == LOWER_SPACE_SHARED ? atomics[atomic].shared
                                                 : atomics[atomic].global;
    if (form->type != TYPE_WIDE_ATOMIC)
        form->type = atomics[atomic].type;
}

/* The data starts at register `first` of the run. */
static MachineOperand collect_atomic(Selector *selector, const AdrenoInstruction *form, unsigned first,
                                     IrValue *const *data)
{
    MachineOperand parts[SELECT_LONGEST_RUN];
    unsigned count = adreno_source_size(form, SOURCE_DATA);
    for (unsigned i = 0; i < count; i++)
        parts[i] = i < first ? machine_undefined(FULL) : select_operand(selector, data[i - first]);
    return select_collect(selector, parts, count);
}

MachineOperand *select_buffer_atomic(Selector *selector, AdrenoInstruction form, LowerAtomic atomic,
                                     const IrValue *descriptor, MachineOperand address, IrValue *const *data)
{
    choose_atomic(&form, LOWER_SPACE_STORAGE, atomic);
    MachineOperand index = select_bind(selector, &form, descriptor);
    /* One run of registers holds the result and then the operands. */
    MachineOperand run = collect_atomic(selector, &form, adreno_data_words(&form), data);
    MachineInstruction *instruction = select_emit_memory(selector, form, address, run, index);
    instruction->writes = form.flags & FLAG_TYPED ? select_image_order(selector, descriptor) : ORDER_BUFFERS;
    instruction->reads = ORDER_FIBERS;
    MachineOperand *result = select_define_lanes(selector, instruction, FULL, run.size / FULL);
    instruction->definitions[0].tie = SOURCE_DATA + 1;
    return result;
}

static MachineOperand *select_atomic(Selector *selector, const LowerAccess *access)
{
    AdrenoInstruction form = {.type = access->size == 8 ? TYPE_WIDE_ATOMIC : TYPE_U32};
    MachineOperand address = address_of(selector, access);
    if (access->space == LOWER_SPACE_STORAGE)
        return select_buffer_atomic(selector, form, access->atomic, access->descriptor, address,
                                    access->data);

    choose_atomic(&form, access->space, access->atomic);
    MachineOperand data = collect_atomic(selector, &form, 0, access->data);
    MachineInstruction *instruction = select_emit_memory(selector, form, address, data, select_absent());
    instruction->writes = order_of(access->space);
    instruction->reads = ORDER_FIBERS;
    return select_define_lanes(selector, instruction, FULL, adreno_data_words(&form));
}

void select_access(Selector *selector, const IrValue *value)
{
    LowerAccess access = lower_access(value);
    if (access.flags & LOWER_ACCESS_IN_REGISTERS)
        select_array_access(selector, value, &access);
    else if (access.id == LOWER_STORE)
        store_memory(selector, &access);
    else if (access.id == LOWER_ATOMIC)
        select_set_lanes(selector, value, select_atomic(selector, &access));
    else if (adreno_is_uniform_space(access.space))
        select_set_lanes(selector, value, load_uniform(selector, value, &access));
    else
        select_set_lanes(selector, value, load_memory(selector, &access));
}

MachineOperand *select_resource_info(Selector *selector, const IrValue *descriptor, unsigned dimensions)
{
    AdrenoInstruction form = {.opcode = OP_RESINFO, .type = TYPE_U32, .last_dimension = dimensions - 1};
    MachineOperand index = select_bind(selector, &form, descriptor);
    MachineInstruction *query = select_emit_memory(selector, form, select_absent(), select_absent(), index);
    return select_define_lanes(selector, query, FULL, 3);
}

void select_buffer_size(Selector *selector, const IrValue *value)
{
    MachineOperand elements = select_resource_info(selector, ir_operand(value, 0), 1)[0];
    MachineOperand shift = machine_constant(selector->generator->chip->has_16_bit_storage ? 1 : 2, FULL);
    selector->operands[value->index] = select_alu(selector, OP_SHL_B, FULL, elements, shift);
}

static void emit_barrier(Selector *selector, AdrenoOpcode opcode, uint32_t flags)
{
    MachineInstruction *barrier =
        select_emit(selector, (AdrenoInstruction){opcode, .flags = flags}, 0, 0, NULL);
    barrier->writes = ORDER_BUFFERS | ORDER_IMAGES | ORDER_SHARED;
}

void select_barrier(Selector *selector, const IrValue *value)
{
    uint32_t kinds = lower_literal(value, 0), spaces = lower_literal(value, 1);
    if (spaces && kinds & (LOWER_BARRIER_ACQUIRE | LOWER_BARRIER_RELEASE)) {
        bool is_global = spaces & ~(1U << LOWER_SPACE_SHARED);
        bool invalidates = selector->generator->chip->needs_invalidation && is_global &&
                           kinds & LOWER_BARRIER_DEVICE && kinds & LOWER_BARRIER_ACQUIRE;
        uint32_t reads = invalidates ? 0 : FLAG_FENCE_READS | (is_global ? FLAG_FENCE_LOCAL : 0);
        emit_barrier(selector, OP_FENCE, reads | FLAG_FENCE_WRITES | (is_global ? FLAG_FENCE_GLOBAL : 0));
        if (invalidates)
            emit_barrier(selector, OP_CCINV, 0);
    }
    if (adreno_is_workgroup_barrier(selector->generator, value)) {
        emit_barrier(selector, OP_BAR, FLAG_FENCE_GLOBAL);
        selector->generator->has_barrier = true;
    }
}
