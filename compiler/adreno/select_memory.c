/* Instruction selection: buffers, shared, private and global memory, and barriers. */
#include "adreno/select.h"

enum { IMMEDIATE_LIMIT = 256, RELATIVE_REACH = 512 };

SelectDescriptor select_descriptor(Selector *selector, const IrValue *descriptor)
{
    LowerDescriptor parts = lower_descriptor(descriptor);
    return (SelectDescriptor){selector->generator->launch->bindings.items[parts.binding].base,
                              parts.is_non_uniform, select_operand(selector, parts.element)};
}

static bool is_small_constant(MachineOperand operand)
{
    return operand.kind == MACHINE_OPERAND_CONSTANT && operand.bits < IMMEDIATE_LIMIT;
}

MachineOperand select_bind(Selector *selector, AdrenoInstruction *form, const IrValue *descriptor)
{
    if (!descriptor)
        return machine_constant(0, FULL);
    SelectDescriptor bound = select_descriptor(selector, descriptor);
    form->flags |= A6_BINDLESS;
    form->base = bound.base;
    if (is_small_constant(bound.index))
        return bound.index;
    form->mode = bound.is_non_uniform ? A6_INDEX_NONUNIFORM : A6_INDEX_UNIFORM;
    return select_in_register(selector, bound.index);
}

static MachineInstruction *emit_memory(Selector *selector, const AdrenoInstruction *form,
                                       MachineOperand address, MachineOperand data, MachineOperand descriptor)
{
    bool has_result = !adreno_has_trait(form->opcode, TRAIT_STORE);
    MachineInstruction *instruction = adreno_emit(&selector->builder, form, has_result, A6_MAX_SOURCES);
    instruction->operands[SOURCE_ADDRESS] = address;
    instruction->operands[SOURCE_DATA] = data;
    instruction->operands[SOURCE_DESCRIPTOR] = descriptor;
    return instruction;
}

/* ---- Push constants, uniform buffers and constant data ---- */

static MachineOperand *new_lanes(Selector *selector)
{
    return arena_array(selector->program->scratch, MachineOperand, IR_MAX_LANES);
}

/* `first` is the component of the const file at which the offset is zero. */
static MachineOperand *load_consts(Selector *selector, const IrValue *value, const LowerAccess *access,
                                   int32_t first)
{
    MachineOperand *lanes = new_lanes(selector);
    first += (int32_t)(access->constant_offset / 4);
    if (access->offset->op == IR_CONSTANT) {
        first += (int32_t)access->offset->bits * (access->alignment == 16 ? 4 : 1);
        for (unsigned i = 0; i < access->count; i++)
            lanes[i] = select_special(first + i, FULL);
        return lanes;
    }

    MachineOperand index = select_half(selector, access->offset);
    if (first < -RELATIVE_REACH || first + IR_MAX_LANES > RELATIVE_REACH) {
        index = select_alu(selector, A6_ADD_U, HALF, index, machine_constant((uint16_t)first, HALF));
        first = 0;
    }
    MachineOperand address = select_address(selector, FILE_A0, select_in_register(selector, index));
    for (unsigned i = 0; i < access->count; i++) {
        if (!(lower_used_lanes(value) >> i & 1))
            continue;
        MachineOperand source = select_special(SPECIAL_RELATIVE | ((first + i) & SPECIAL_INDEX), FULL);
        AdrenoInstruction form = adreno_move_form(FULL, &source);
        MachineInstruction *move = adreno_emit(&selector->builder, &form, 1, ADDRESS_OPERAND + 1);
        move->operands[0] = source;
        move->operands[ADDRESS_OPERAND] = address;
        lanes[i] = select_define_lanes(selector, move, FULL, 1)[0];
    }
    return lanes;
}

static MachineOperand *load_row(Selector *selector, const IrValue *descriptor, MachineOperand row,
                                unsigned first, unsigned count)
{
    AdrenoInstruction form = {
        .opcode = A6_LDC, .type = A6_U32, .last_dimension = first, .last_component = count - 1};
    MachineOperand index = select_bind(selector, &form, descriptor);
    if (!is_small_constant(row))
        row = select_in_register(selector, row);
    return select_define_lanes(selector, emit_memory(selector, &form, row, machine_undefined(0), index), FULL,
                               count);
}

/* ldc reads rows, so a word whose place in its row is not known has to be picked from all four. */
static MachineOperand load_any_word(Selector *selector, const IrValue *descriptor, MachineOperand word)
{
    MachineOperand row = select_alu(selector, A6_SHR_B, FULL, word, machine_constant(2, FULL));
    const MachineOperand *words = load_row(selector, descriptor, row, 0, 4);
    MachineOperand is_odd = select_alu(selector, A6_AND_B, FULL, word, machine_constant(1, FULL));
    MachineOperand is_high = select_alu(selector, A6_AND_B, FULL, word, machine_constant(2, FULL));
    MachineOperand low = select_alu(selector, A6_SEL_B32, FULL, words[1], is_odd, words[0]);
    MachineOperand high = select_alu(selector, A6_SEL_B32, FULL, words[3], is_odd, words[2]);
    return select_alu(selector, A6_SEL_B32, FULL, high, is_high, low);
}

static MachineOperand *load_uniform(Selector *selector, const IrValue *value, const LowerAccess *access)
{
    const AdrenoGenerator *generator = selector->generator;
    if (access->space == LOWER_SPACE_PUSH)
        return load_consts(selector, value, access, 0);
    if (generator->places[value->index] & PLACE_PROMOTED && !selector->in_preamble)
        return load_consts(selector, value, access, generator->const_indices[value->index]);

    MachineOperand offset = select_operand(selector, access->offset);
    if (access->alignment == 16)
        return load_row(selector, access->descriptor, offset, access->constant_offset / 4, access->count);
    MachineOperand *lanes = new_lanes(selector);
    for (unsigned i = 0; i < access->count; i++) {
        uint32_t words = access->constant_offset / 4 + i;
        lanes[i] = load_any_word(
            selector, access->descriptor,
            words ? select_alu(selector, A6_ADD_U, FULL, offset, machine_constant(words, FULL)) : offset);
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
        [LOWER_SPACE_STORAGE] = {A6_LDIB, A6_STIB},
        [LOWER_SPACE_GLOBAL] = {A6_LDG, A6_STG},
        [LOWER_SPACE_SHARED] = {A6_LDL, A6_STL},
        [LOWER_SPACE_SCRATCH] = {A6_LDP, A6_STP},
    };
    AdrenoInstruction form = {
        .opcode = opcodes[access->space][access->id == LOWER_STORE],
        .type = access->size == 4   ? A6_U32
                : access->size == 2 ? A6_U16
                                    : A6_U8,
        .last_component = access->count - 1,
        .offset = (int32_t)access->constant_offset,
        .destination.is_half = access->size < 4,
    };
    if (access->space == LOWER_SPACE_STORAGE && form.offset) {
        form.offset /= (int32_t)access->size;
        form.flags = A6_HAS_OFFSET;
    }
    return form;
}

static MachineOperand descriptor_of(Selector *selector, AdrenoInstruction *form, const LowerAccess *access)
{
    return access->descriptor ? select_bind(selector, form, access->descriptor) : machine_undefined(0);
}

static MachineOperand *load_memory(Selector *selector, const LowerAccess *access)
{
    AdrenoInstruction form = transfer_form(access);
    MachineOperand address = address_of(selector, access);
    bool is_read_only = access->flags == LOWER_ACCESS_READ_ONLY;
    MachineInstruction *load;
    if (form.opcode == A6_LDIB && is_read_only && selector->generator->chip->has_buffer_offsets) {
        /* Through the texture cache, which stores would not update. */
        form.opcode = A6_ISAM;
        form.flags |= A6_VECTOR | A6_LINEAR;
        form.write_mask = (1U << access->count) - 1;
        load = select_emit_texture(selector, form, access->descriptor, NULL, address, machine_undefined(0));
    } else {
        MachineOperand descriptor = descriptor_of(selector, &form, access);
        load = emit_memory(selector, &form, address, machine_undefined(0), descriptor);
        load->reads = is_read_only ? 0 : order_of(access->space);
        load->writes = access->flags & LOWER_ACCESS_VOLATILE ? load->reads : 0;
    }

    MachineOperand *lanes =
        select_define_lanes(selector, load, access->size < 4 ? HALF : FULL, access->count);
    if (access->size == 2)
        lanes[0] = select_convert(selector, A6_U16, A6_U32, lanes[0]);
    else if (access->size == 1)
        lanes[0] = select_alu(selector, A6_AND_B, FULL, lanes[0], machine_constant(0xff, HALF));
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
    MachineInstruction *store = emit_memory(selector, &form, address, data, descriptor);
    store->writes = order_of(access->space);
    store->reads = ORDER_FIBERS;
}

/* `form` has the first atomic of its family. */
static void choose_atomic(AdrenoInstruction *form, LowerAtomic atomic)
{
    static const AdrenoOpcode opcodes[] = {
        [LOWER_ATOMIC_ADD] = A6_BUFFER_ATOMIC_ADD,
        [LOWER_ATOMIC_IMIN] = A6_BUFFER_ATOMIC_MIN,
        [LOWER_ATOMIC_IMAX] = A6_BUFFER_ATOMIC_MAX,
        [LOWER_ATOMIC_UMIN] = A6_BUFFER_ATOMIC_MIN,
        [LOWER_ATOMIC_UMAX] = A6_BUFFER_ATOMIC_MAX,
        [LOWER_ATOMIC_AND] = A6_BUFFER_ATOMIC_AND,
        [LOWER_ATOMIC_OR] = A6_BUFFER_ATOMIC_OR,
        [LOWER_ATOMIC_XOR] = A6_BUFFER_ATOMIC_XOR,
        [LOWER_ATOMIC_EXCHANGE] = A6_BUFFER_ATOMIC_XCHG,
        [LOWER_ATOMIC_COMPARE_EXCHANGE] = A6_BUFFER_ATOMIC_CMPXCHG,
    };
    form->opcode += opcodes[atomic] - A6_BUFFER_ATOMIC_ADD;
    form->type = atomic == LOWER_ATOMIC_IMIN || atomic == LOWER_ATOMIC_IMAX ? A6_S32 : A6_U32;
}

MachineOperand select_buffer_atomic(Selector *selector, AdrenoInstruction form, LowerAtomic atomic,
                                    const IrValue *descriptor, MachineOperand address, IrValue *const *data)
{
    form.opcode = A6_BUFFER_ATOMIC_ADD;
    choose_atomic(&form, atomic);
    MachineOperand index = select_bind(selector, &form, descriptor);
    /* One run of registers holds the result and then the operands. */
    unsigned count = atomic == LOWER_ATOMIC_COMPARE_EXCHANGE ? 3 : 2;
    MachineOperand parts[3] = {machine_undefined(FULL)};
    for (unsigned i = 1; i < count; i++)
        parts[i] = select_operand(selector, data[i - 1]);
    MachineInstruction *instruction =
        emit_memory(selector, &form, address, select_collect(selector, parts, count), index);
    instruction->writes = ORDER_BUFFERS;
    instruction->reads = ORDER_FIBERS;
    MachineOperand result = select_define_lanes(selector, instruction, FULL, count)[0];
    instruction->definitions[0].tie = SOURCE_DATA + 1;
    return result;
}

static MachineOperand select_atomic(Selector *selector, const LowerAccess *access)
{
    if (access->size != 4)
        lower_refuse(selector->generator->shader, "Int64Atomics");
    MachineOperand address = address_of(selector, access);
    if (access->space == LOWER_SPACE_STORAGE)
        return select_buffer_atomic(selector, (AdrenoInstruction){0}, access->atomic, access->descriptor,
                                    address, access->data);

    AdrenoInstruction form = {.opcode = access->space == LOWER_SPACE_SHARED ? A6_SHARED_ATOMIC_ADD
                                                                            : A6_GLOBAL_ATOMIC_ADD};
    choose_atomic(&form, access->atomic);
    unsigned count = access->atomic == LOWER_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    MachineOperand parts[2];
    for (unsigned i = 0; i < count; i++)
        parts[i] = select_operand(selector, access->data[i]);
    MachineOperand data = select_collect(selector, parts, count);
    MachineInstruction *instruction = emit_memory(selector, &form, address, data, machine_undefined(0));
    instruction->writes = order_of(access->space);
    instruction->reads = ORDER_FIBERS;
    return select_define_lanes(selector, instruction, FULL, 1)[0];
}

void select_access(Selector *selector, const IrValue *value)
{
    LowerAccess access = lower_access(value);
    if (access.id == LOWER_STORE)
        store_memory(selector, &access);
    else if (access.id == LOWER_ATOMIC)
        selector->operands[value->index] = select_atomic(selector, &access);
    else if (adreno_is_uniform_space(access.space))
        select_set_lanes(selector, value, load_uniform(selector, value, &access));
    else
        select_set_lanes(selector, value, load_memory(selector, &access));
}

void select_buffer_size(Selector *selector, const IrValue *value)
{
    AdrenoInstruction form = {.opcode = A6_RESINFO, .type = A6_U32};
    MachineOperand none = machine_undefined(0), index = select_bind(selector, &form, ir_operand(value, 0));
    MachineOperand elements =
        select_define_lanes(selector, emit_memory(selector, &form, none, none, index), FULL, 3)[0];
    MachineOperand shift = machine_constant(selector->generator->chip->has_16_bit_storage ? 1 : 2, FULL);
    selector->operands[value->index] = select_alu(selector, A6_SHL_B, FULL, elements, shift);
}

static void emit_barrier(Selector *selector, AdrenoOpcode opcode, uint32_t flags)
{
    MachineInstruction *barrier =
        adreno_emit(&selector->builder, &(AdrenoInstruction){.opcode = opcode, .flags = flags}, 0, 0);
    barrier->writes = ORDER_BUFFERS | ORDER_SHARED;
}

void select_barrier(Selector *selector, const IrValue *value)
{
    uint32_t kinds = lower_literal(value, 0), spaces = lower_literal(value, 1);
    if (spaces && kinds & (LOWER_BARRIER_ACQUIRE | LOWER_BARRIER_RELEASE)) {
        bool is_global = spaces & ~(1U << LOWER_SPACE_SHARED);
        emit_barrier(selector, A6_FENCE,
                     A6_FENCE_READS | A6_FENCE_WRITES | (is_global ? A6_FENCE_GLOBAL | A6_FENCE_LOCAL : 0));
    }
    if (kinds & LOWER_BARRIER_WORKGROUP && selector->generator->lowering->stage == VKREFIT_STAGE_COMPUTE) {
        emit_barrier(selector, A6_BAR, A6_FENCE_GLOBAL);
        selector->generator->has_barrier = true;
    }
}
