/* Selects the intrinsics of the driver's fixed code. */
#include "amd/select.h"
#include "amd/stages/intrinsics.h"

/* Words need no conversion, so only the used ones are loaded. A typed load starts at the first channel. */
static void select_fetch(AmdSelector *selector, const IrValue *value)
{
    static const uint16_t typed_loads[] = {AMD_TBUFFER_LOAD_FORMAT_X, AMD_TBUFFER_LOAD_FORMAT_XY,
                                           AMD_TBUFFER_LOAD_FORMAT_XYZ, AMD_TBUFFER_LOAD_FORMAT_XYZW};
    MachineBuilder *builder = &selector->builder;
    AmdBufferFormat format = {lower_literal(value, 0), lower_literal(value, 1), lower_literal(value, 2)};
    bool is_typed = format.bits != 32;
    unsigned used = amd_loaded_lanes(value), first = is_typed ? 0 : __builtin_ctz(used),
             count = 32 - __builtin_clz(used) - first;
    AmdOpcode opcode = is_typed ? typed_loads[count - 1] : amd_load_opcode(AMD_MUBUF, 4 * count);
    uint32_t offset = lower_literal(value, 3) + 4 * first,
             max_offset = amd_max_offset(selector->program, amd_opcodes[opcode].format);
    MachineOperand excess = amd_constant(offset & ~max_offset);
    if (excess.bits)
        excess = amd_copy_to(builder, AMD_SCALAR_FILE, excess);

    MachineOperand index = amd_get_vector(selector, ir_operand(value, 1));
    MachineOperand result =
        amd_compute(builder, opcode, index, amd_get(selector, ir_operand(value, 0)), excess);
    AmdFields *fields = amd_fields(builder->block->last);
    fields->immediate = offset & max_offset;
    fields->memory.has_index = true;
    fields->memory.format =
        is_typed ? amd_encode_buffer_format(selector->program->chip->generation, format) : 0;
    amd_split(selector, result, amd_lanes_of(selector, value) + first);
}

/* A scalar instruction whose result has no other use is repeated with m0 as its result, and then dies. */
void amd_set_m0(AmdSelector *selector, const IrValue *value)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand m0 = amd_sgpr(AMD_M0, 1), source = amd_get_scalar(selector, value);
    const MachineInstruction *definition = source.value && value->op != IR_PHI
                                               ? machine_value(selector->machine, source.value)->definition
                                               : NULL;
    if (definition && ir_has_one_use(value) && definition->block == builder->block &&
        amd_format(definition) == AMD_SOP2 && !definition->reads && definition->definitions[0].size == 1)
        amd_emit_list(builder, amd_opcode(definition), m0, definition->operands, definition->operand_count);
    else
        amd_emit(builder, AMD_S_MOV_B32, m0, source);
    builder->block->last->writes |= AMD_ORDER_EXPORT;
}

/* s_bfe_u64 takes its size from bits 16 to 22, and its offset from the lowest six. */
static MachineOperand select_first_lanes(AmdSelector *selector, const IrValue *value)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand word = amd_get_scalar(selector, ir_operand(value, 0)), zero = amd_constant(0);
    unsigned bit = lower_literal(value, 0);
    if (word.kind == MACHINE_OPERAND_CONSTANT)
        return machine_constant((UINT64_C(1) << (word.bits >> bit & 63)) - 1,
                                amd_mask_size(selector->program));
    if (selector->program->wave_size == 64)
        return amd_compute(builder, AMD_S_BFE_U64, amd_all_lanes(selector->program),
                           amd_compute(builder, AMD_S_LSHL_B32, word, amd_constant(16 - bit)));
    MachineOperand halves[2];
    if (bit)
        word = amd_compute(builder, AMD_S_LSHR_B32, word, amd_constant(bit));
    amd_split(selector, amd_compute(builder, AMD_S_BFM_B64, word, zero), halves);
    return halves[0];
}

static MachineOperand select_ring(AmdSelector *selector, const IrValue *value)
{
    enum { STRIDE_BIT = 16 };
    MachineOperand words[4];
    amd_split(selector, amd_get(selector, ir_operand(value, 0)), words);
    words[0] = amd_add_constant(selector, words[0], lower_literal(value, 2));
    words[1] =
        amd_integer(selector, AMD_V_OR_B32, words[1], amd_constant(lower_literal(value, 0) << STRIDE_BIT));
    if (lower_literal(value, 1))
        words[2] = amd_constant(lower_literal(value, 1));
    return amd_collect(selector, AMD_SCALAR_FILE, words, 4);
}

static void select_ring_store(AmdSelector *selector, const IrValue *value)
{
    enum { DESCRIPTOR, INDEX, OFFSET, SCALAR_OFFSET, DATA };
    MachineOperand words[4], operands[AMD_DATA_OPERAND + 2] = {0};
    unsigned count = value->operand_count - DATA;
    for (unsigned i = 0; i < count; i++) {
        const IrValue *word = ir_operand(value, DATA + i);
        words[i] = word->op == IR_UNDEFINED && count > 1 ? machine_undefined(1) : amd_get(selector, word);
    }
    bool has_index = ir_operand(value, INDEX)->op != IR_UNDEFINED;
    uint32_t offset = lower_literal(value, 0), max_offset = amd_max_offset(selector->program, AMD_MUBUF);
    MachineOperand address = amd_get(selector, ir_operand(value, has_index ? INDEX : OFFSET));
    if (!has_index && address.kind == MACHINE_OPERAND_CONSTANT && offset + address.bits <= max_offset)
        offset += address.bits;
    else
        operands[0] = amd_copy_to(&selector->builder, AMD_VECTOR_FILE,
                                  amd_add_constant(selector, address, offset & ~max_offset));
    operands[1] = amd_get(selector, ir_operand(value, DESCRIPTOR));
    operands[2] = amd_get_scalar(selector, ir_operand(value, SCALAR_OFFSET));
    operands[AMD_DATA_OPERAND] = amd_collect(selector, AMD_VECTOR_FILE, words, count);

    AmdAccess access = {amd_store_opcode(AMD_MUBUF, 4 * count),
                        operands,
                        AMD_DATA_OPERAND + 1,
                        count,
                        AMD_ORDER_MEMORY,
                        LOWER_ACCESS_COHERENT,
                        false};
    AmdFields *fields = amd_fields(amd_emit_access(selector, value, &access));
    fields->immediate = offset & max_offset;
    fields->memory.has_index = has_index;
    fields->memory.has_offset = !has_index && amd_is_vector(operands[0]);
}

static void select_message(AmdSelector *selector, const IrValue *value)
{
    amd_set_m0(selector, ir_operand(value, 0));
    MachineInstruction *message =
        amd_emit_immediate(&selector->builder, AMD_S_SENDMSG, lower_literal(value, 0));
    message->reads = AMD_ORDER_EXEC;
    message->writes = AMD_ORDER_MEMORY | AMD_ORDER_EXPORT;
}

/* Each is done before the next starts. ds_ordered_count has its addend where others have their address. */
static void select_gds(AmdSelector *selector, const IrValue *value)
{
    MachineBuilder *builder = &selector->builder;
    AmdOpcode opcode = lower_literal(value, 0);
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    MachineOperand operands[AMD_DATA_OPERAND] = {0}, word = amd_get_vector(selector, ir_operand(value, 1));
    if (info->sources[0] && info->sources[1])
        operands[0] = amd_copy_to(builder, AMD_VECTOR_FILE, amd_constant(0));
    operands[info->sources[1] != AMD_NONE] = word;
    amd_set_m0(selector, ir_operand(value, 0));
    MachineOperand result =
        info->result ? amd_new_value(selector->machine, AMD_VECTOR_FILE, amd_type_size(info->result))
                     : amd_absent();
    MachineInstruction *instruction = amd_emit_list(builder, opcode, result, operands, AMD_DATA_OPERAND);
    instruction->writes = AMD_ORDER_SHARED | AMD_ORDER_EXPORT;
    amd_fields(instruction)->immediate = lower_literal(value, 1);
    amd_fields(instruction)->memory.gds = true;
    if (!info->result)
        return;
    amd_emit_immediate(builder, AMD_FENCE, AMD_ORDER_SHARED)->writes = AMD_ORDER_SHARED;
    MachineOperand words[2];
    amd_split(selector, result, words);
    amd_set(selector, value, words[0]);
}

static void select_ordered_add(AmdSelector *selector, const IrValue *value)
{
    MachineOperand operands[AMD_DATA_OPERAND + 2] = {
        amd_copy_to(&selector->builder, AMD_VECTOR_FILE, amd_constant(0))};
    operands[1] = amd_full_address(selector, amd_get(selector, ir_operand(value, 0)));
    operands[AMD_DATA_OPERAND] = amd_collect(
        selector, AMD_VECTOR_FILE,
        AMD_OPERANDS(amd_get(selector, ir_operand(value, 1)), amd_get(selector, ir_operand(value, 2))));
    AmdAccess access = {
        AMD_GLOBAL_ATOMIC_ORDERED_ADD_B64, operands, AMD_DATA_OPERAND + 1, 2, AMD_ORDER_MEMORY, 0, false};
    MachineInstruction *instruction = amd_emit_access(selector, value, &access);
    amd_fields(instruction)->immediate = lower_literal(value, 0);
    amd_split(selector, amd_result(instruction), amd_lanes_of(selector, value));
}

void amd_select_driver_intrinsic(AmdSelector *selector, const IrValue *value)
{
    switch (lower_id(value)) {
    case AMD_INTRINSIC_RING: amd_set(selector, value, select_ring(selector, value)); break;
    case AMD_INTRINSIC_RING_STORE: select_ring_store(selector, value); break;
    case AMD_INTRINSIC_EXPORT: amd_select_export(selector, value); break;
    case AMD_INTRINSIC_MESSAGE: select_message(selector, value); break;
    case AMD_INTRINSIC_FETCH: select_fetch(selector, value); break;
    case AMD_INTRINSIC_FIRST_LANES: amd_set(selector, value, select_first_lanes(selector, value)); break;
    case AMD_INTRINSIC_GDS: select_gds(selector, value); break;
    case AMD_INTRINSIC_ORDERED_ADD: select_ordered_add(selector, value); break;
    default:
        amd_set(selector, value, amd_argument(selector, lower_literal(value, 0), lower_literal(value, 1), 0));
    }
}
