/* Selects the vector unit's loads, stores and atomics, and barriers. */
#include "amd/select.h"

enum { MAX_PAIR_IMMEDIATE = 255 };

/* The sources of a memory instruction, with room for its data and the mask of live lanes. */
typedef struct {
    MachineOperand operands[AMD_DATA_OPERAND + 2];
    uint32_t immediate;
} Address;

/* Leaves in `immediate` what an instruction can hold, and returns the rest of the offset. */
static MachineOperand split_offset(AmdSelector *selector, const LowerAccess *access, uint32_t limit,
                                   uint32_t *immediate)
{
    MachineOperand offset = amd_get(selector, access->offset);
    uint32_t constant = access->constant_offset;
    if (offset.kind == MACHINE_OPERAND_CONSTANT) {
        constant += offset.bits;
        offset = amd_constant(0);
    }
    *immediate = constant & limit;
    return amd_add_constant(selector, offset, constant & ~limit);
}

static Address buffer_address(AmdSelector *selector, const LowerAccess *access)
{
    Address address = {{amd_absent(), amd_access_base(selector, access), amd_constant(0)}, 0};
    bool must_add = !amd_is_vector(amd_get(selector, access->offset)) && amd_may_wrap(selector, access);
    MachineOperand offset = split_offset(
        selector, access, must_add ? 0 : amd_max_offset(selector->program, AMD_MUBUF), &address.immediate);
    /* The bounds check leaves the scalar offset out. */
    bool is_robust = selector->program->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    if (amd_is_constant(offset, 0))
        return address;
    if (is_robust || amd_is_vector(offset))
        address.operands[0] = amd_copy_to(&selector->builder, AMD_VECTOR_FILE, offset);
    else
        address.operands[2] = amd_copy_to(&selector->builder, AMD_SCALAR_FILE, offset);
    return address;
}

static Address global_address(AmdSelector *selector, const LowerAccess *access)
{
    MachineBuilder *builder = &selector->builder;
    Address address = {0};
    MachineOperand offset =
        split_offset(selector, access, amd_max_offset(selector->program, AMD_GLOBAL), &address.immediate);
    MachineOperand base = amd_access_base(selector, access);
    if (!amd_is_vector(base)) {
        address.operands[0] = amd_copy_to(builder, AMD_VECTOR_FILE, offset);
        address.operands[1] = base;
    } else if (amd_is_constant(offset, 0)) {
        address.operands[0] = base;
    } else {
        MachineOperand words[2];
        words[0] = amd_compute(builder, AMD_V_ADD_CO_U32, amd_get(selector, access->address[0]), offset);
        MachineOperand carry = machine_use(selector->machine, builder->block->last->definitions[1].value);
        words[1] = amd_compute(builder, AMD_V_ADD_CO_CI_U32, amd_constant(0),
                               amd_get(selector, access->address[1]), carry);
        address.operands[0] = amd_collect(selector, AMD_VECTOR_FILE, words, 2);
    }
    return address;
}

static Address scratch_address(AmdSelector *selector, const LowerAccess *access)
{
    Address address = {0};
    MachineOperand offset =
        split_offset(selector, access, amd_max_offset(selector->program, AMD_SCRATCH), &address.immediate);
    if (amd_is_vector(offset))
        address.operands[0] = offset;
    else if (!amd_is_constant(offset, 0))
        address.operands[1] = amd_copy_to(&selector->builder, AMD_SCALAR_FILE, offset);
    return address;
}

static AmdOpcode vector_opcode(const LowerAccess *access, AmdFormat format)
{
    if (access->id == LOWER_ATOMIC)
        return amd_atomic_opcode(format, access->atomic, access->size);
    unsigned bytes = access->size < 4 ? access->size : 4 * access->count;
    return access->id == LOWER_LOAD ? amd_load_opcode(format, bytes) : amd_store_opcode(format, bytes);
}

static MachineOperand collect_data(AmdSelector *selector, IrValue *const *data, unsigned count)
{
    MachineOperand words[4];
    for (unsigned i = 0; i < count; i++)
        words[i] = amd_get(selector, data[i]);
    return amd_collect(selector, AMD_VECTOR_FILE, words, count);
}

/* A store of a byte or a half ignores the bits above, so they need not be cleared. */
static IrValue *without_extension(IrValue *data, unsigned size)
{
    uint64_t kept = ir_mask(8 * size);
    if (data->op == IR_IAND && ir_operand(data, 1)->op == IR_CONSTANT &&
        (ir_operand(data, 1)->bits & kept) == kept)
        data = ir_operand(data, 0);
    return size < 4 && (data->op == IR_U2U || data->op == IR_I2I) ? ir_operand(data, 0) : data;
}

MachineInstruction *amd_emit_access(AmdSelector *selector, const IrValue *value, AmdAccess *access)
{
    if (!amd_chip_has(selector->program, access->opcode))
        machine_fail(selector->machine, VKREFIT_UNSUPPORTED, "a float atomic (%s), which the chip lacks",
                     amd_opcodes[access->opcode].name);
    bool is_atomic = amd_has(access->opcode, AMD_ATOMIC),
         writes = is_atomic || amd_has(access->opcode, AMD_STORES);
    bool returns = access->order == AMD_ORDER_SHARED ? access->size : !writes || (is_atomic && value->uses);
    MachineOperand result =
        returns ? amd_new_value(selector->machine, AMD_VECTOR_FILE, access->size) : amd_absent();
    MachineInstruction *instruction;
    if (access->order != AMD_ORDER_SCRATCH &&
        (writes || (!access->is_for_helpers && amd_helpers_skip(selector, value))))
        instruction = amd_emit_for_live_lanes(selector, access->opcode, result, access->operands,
                                              access->operand_count);
    else
        instruction = amd_emit_list(&selector->builder, access->opcode, result, access->operands,
                                    access->operand_count);

    if (writes || access->flags & LOWER_ACCESS_VOLATILE)
        instruction->writes |= access->order;
    else if (!(access->flags & LOWER_ACCESS_READ_ONLY) || access->order == AMD_ORDER_SHARED)
        instruction->reads |= access->order;
    if (access->order != AMD_ORDER_MEMORY)
        return instruction;

    /* On an atomic, glc asks for the old value, which replaces the data. On a load it passes the first cache,
     * and dlc the second. */
    AmdFields *fields = amd_fields(instruction);
    bool is_coherent = access->flags & (LOWER_ACCESS_COHERENT | LOWER_ACCESS_VOLATILE);
    fields->memory.glc = is_atomic ? returns : is_coherent;
    fields->memory.dlc = !writes && is_coherent;
    if (is_atomic && returns)
        instruction->definitions[0].tie = AMD_DATA_OPERAND + 1;
    return instruction;
}

static void take_result(AmdSelector *selector, const IrValue *value, const MachineInstruction *instruction,
                        unsigned first)
{
    if (!instruction->definition_count)
        return;
    MachineOperand words[4], result = amd_result(instruction);
    amd_split(selector, result, words);
    for (unsigned i = 0; i < result.size && first + i < value->type->lanes; i++)
        amd_lanes_of(selector, value)[first + i] = words[i];
}

static Address vector_address(AmdSelector *selector, const LowerAccess *access, AmdFormat format)
{
    switch (format) {
    case AMD_SCRATCH: return scratch_address(selector, access);
    case AMD_GLOBAL: return global_address(selector, access);
    default: return buffer_address(selector, access);
    }
}

static void select_vector_access(AmdSelector *selector, const IrValue *value, const LowerAccess *access,
                                 unsigned first)
{
    bool is_scratch = access->space == LOWER_SPACE_SCRATCH;
    bool is_global = access->space == LOWER_SPACE_GLOBAL || access->space == LOWER_SPACE_PUSH;
    AmdFormat format = is_scratch ? AMD_SCRATCH : is_global ? AMD_GLOBAL : AMD_MUBUF;
    Address address = vector_address(selector, access, format);
    AmdAccess machine = {.opcode = vector_opcode(access, format),
                         .operands = address.operands,
                         .operand_count = AMD_DATA_OPERAND,
                         .order = is_scratch ? AMD_ORDER_SCRATCH : AMD_ORDER_MEMORY,
                         .flags = access->flags};
    machine.size = amd_type_size(amd_opcodes[machine.opcode].result);
    if (access->id != LOWER_LOAD)
        address.operands[machine.operand_count++] = collect_data(selector, access->data, machine.size);

    MachineInstruction *instruction = amd_emit_access(selector, value, &machine);
    amd_fields(instruction)->immediate = address.immediate;
    amd_fields(instruction)->memory.has_offset = format == AMD_MUBUF && amd_is_vector(address.operands[0]);
    take_result(selector, value, instruction, first);
}

/* ---- Shared memory ---- */

/* The widest access that the alignment allows. One of two words or pairs needs only their own alignment. As
 * in RADV, a load takes at most two words. */
static AmdOpcode shared_opcode(const LowerAccess *access, unsigned words, unsigned alignment,
                               uint32_t immediate)
{
    bool is_load = access->id == LOWER_LOAD;
    if (access->size == 1)
        return is_load ? AMD_DS_READ_U8 : AMD_DS_WRITE_B8;
    if (access->size == 2)
        return is_load ? AMD_DS_READ_U16 : AMD_DS_WRITE_B16;
    if (!is_load && words >= 3 && alignment == 16)
        return words == 4 ? AMD_DS_WRITE_B128 : AMD_DS_WRITE_B96;
    if (!is_load && words == 4 && alignment == 8 && immediate % 8 == 0 && immediate / 8 < MAX_PAIR_IMMEDIATE)
        return AMD_DS_WRITE2_B64;
    if (words >= 2 && alignment >= 8)
        return is_load ? AMD_DS_READ_B64 : AMD_DS_WRITE_B64;
    if (words >= 2 && immediate / 4 < MAX_PAIR_IMMEDIATE)
        return is_load ? AMD_DS_READ2_B32 : AMD_DS_WRITE2_B32;
    return is_load ? AMD_DS_READ_B32 : AMD_DS_WRITE_B32;
}

/* Accesses the words from `done` on, as many as one instruction can. Returns how many that is. */
static unsigned select_shared_part(AmdSelector *selector, const IrValue *value, LowerAccess access,
                                   unsigned done, unsigned first)
{
    uint32_t immediate;
    access.constant_offset += 4 * done;
    MachineOperand operands[AMD_DATA_OPERAND + 1] = {
        amd_copy_to(&selector->builder, AMD_VECTOR_FILE,
                    split_offset(selector, &access, amd_max_offset(selector->program, AMD_DS), &immediate))};
    unsigned alignment = done ? MIN(access.alignment, 4 * (done & -done)) : access.alignment;
    AmdOpcode opcode = access.id == LOWER_ATOMIC
                           ? amd_shared_atomic_opcode(access.atomic, access.size, value->uses)
                           : shared_opcode(&access, access.count - done, alignment, immediate);
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    unsigned result_size = amd_type_size(info->result), data_size = amd_type_size(info->sources[1]);
    unsigned words = MAX(result_size, data_size + amd_type_size(info->sources[2]));
    for (unsigned i = 0; i < 2 && info->sources[1 + i]; i++) {
        bool compares_first = access.id == LOWER_ATOMIC && info->sources[2] &&
                              !selector->program->chip->generation->compares_second;
        unsigned part = compares_first ? !i : i;
        operands[1 + i] = collect_data(selector, access.data + done + part * data_size, data_size);
    }
    if (amd_has(opcode, AMD_TWO_OFFSETS)) {
        immediate /= 2 * words;
        immediate |= (immediate + 1) << 8;
    }

    AmdAccess machine = {opcode,       operands, AMD_DATA_OPERAND, result_size, AMD_ORDER_SHARED,
                         access.flags, true};
    MachineInstruction *instruction = amd_emit_access(selector, value, &machine);
    amd_fields(instruction)->immediate = immediate;
    take_result(selector, value, instruction, first + done);
    return words;
}

/* Drops the unused words at both ends of a load. Returns the first lane that is left. */
static unsigned trim_load(const IrValue *value, LowerAccess *access)
{
    unsigned used = amd_loaded_lanes(value), first = __builtin_ctz(used);
    access->count = 32 - __builtin_clz(used) - first;
    access->constant_offset += 4 * first;
    if (first)
        access->alignment = MIN(access->alignment, 4 * (first & -first));
    return first;
}

void amd_select_access(AmdSelector *selector, const IrValue *value)
{
    LowerAccess access = lower_access(value);
    if (access.id == LOWER_LOAD && amd_select_scalar_load(selector, value, &access))
        return;
    if (access.id == LOWER_STORE)
        access.data[0] = without_extension(access.data[0], access.size);
    unsigned first = access.id == LOWER_LOAD ? trim_load(value, &access) : 0;
    if (access.space != LOWER_SPACE_SHARED) {
        select_vector_access(selector, value, &access, first);
        return;
    }
    unsigned done = 0;
    do
        done += select_shared_part(selector, value, access, done, first);
    while (access.id != LOWER_ATOMIC && done < access.count);
}

/* ---- Barriers ---- */

static void emit_ordered(AmdSelector *selector, unsigned opcode, int32_t immediate)
{
    amd_emit_immediate(&selector->builder, opcode, immediate)->writes = AMD_ORDER_MEMORY | AMD_ORDER_SHARED;
}

/* A workgroup runs on one compute unit and shares its caches, and a wave's own accesses stay in order. */
void amd_select_barrier(AmdSelector *selector, const IrValue *value)
{

    unsigned kind = lower_literal(value, 0), spaces = lower_literal(value, 1);
    bool has_other_waves = amd_waves_per_workgroup(selector->program) > 1;
    bool orders_memory = spaces & ~(1U << LOWER_SPACE_SHARED),
         is_device = orders_memory && kind & LOWER_BARRIER_DEVICE;
    unsigned order = 0;
    if (has_other_waves && spaces & 1 << LOWER_SPACE_SHARED)
        order |= AMD_ORDER_SHARED;
    if (is_device || (has_other_waves && orders_memory))
        order |= AMD_ORDER_MEMORY;

    emit_ordered(selector, AMD_FENCE, order);
    if (has_other_waves && kind & LOWER_BARRIER_WORKGROUP)
        emit_ordered(selector, AMD_S_BARRIER, 0);
    if (is_device && kind & LOWER_BARRIER_ACQUIRE) {
        emit_ordered(selector, AMD_BUFFER_GL1_INV, 0);
        emit_ordered(selector, AMD_BUFFER_GL0_INV, 0);
    }
}
