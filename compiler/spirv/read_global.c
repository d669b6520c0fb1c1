/* Types and global variables. */
#include "ir/evaluate.h"
#include "spirv/reader.h"

static const IrType *numeric_type(Reader *reader, IrTypeKind kind, uint32_t bit_size, uint32_t lanes,
                                  bool is_signed)
{
    const IrType *type = ir_vector_type(reader->shader, kind, bit_size, lanes);
    return is_signed ? ir_signed_type(reader->shader, type) : type;
}

/* Games specialize arrays to no elements, and drivers let them: Mesa then takes the array to be unsized, and
 * any other length would move or bound what is read through it. SPIR-V forbids only a plain constant of zero,
 * so the driver gets an operation that gives one. */
static IrValue *open_zero(Reader *reader, uint32_t zero_id)
{
    Id *zero = &reader->ids[zero_id];
    const uint32_t sum[] = {SpvOpIAdd, zero_id, zero_id};
    if (!zero->stand_in)
        zero->stand_in = reader_open_constant(reader, &(Operation){SpvOpSpecConstantOp, zero->declared_type,
                                                                   .operands = sum, .operand_count = 3});
    return zero->stand_in;
}

static const IrType *read_array_type(Reader *reader, const uint32_t *instruction, IrType type)
{
    type.kind = IR_TYPE_ARRAY;
    type.element = reader_type(reader, instruction[2]);
    type.length_value = reader_value(reader, instruction[3]);
    if (type.length_value->op == IR_CONSTANT) {
        uint64_t length = type.length_value->bits;
        if (length > INT32_MAX)
            ir_unsupported(reader->shader, "with these specialization constants, an array has %lld elements",
                           (long long)ir_sign_extend(length, type.length_value->type->bit_size));
        if (!length && reader->for_writing) {
            type.length_value = open_zero(reader, instruction[3]);
        } else {
            type.length = MAX(length, 1);
            type.length_value = ir_constant(reader->shader, type.length_value->type, type.length);
        }
    }
    return ir_new_type(reader->shader, &type);
}

static const IrType *read_struct_type(Reader *reader, const uint32_t *instruction, IrType type)
{
    type.kind = IR_TYPE_STRUCT;
    type.length = spirv_length(instruction) - 2;
    const IrType **members = arena_array(reader->shader->arena, const IrType *, type.length);
    for (uint32_t i = 0; i < type.length; i++)
        members[i] = reader_type(reader, instruction[2 + i]);
    type.members = members;

    type.annotations = reader_struct_annotations(reader, instruction[1], type.length);
    return ir_new_type(reader->shader, &type);
}

static const IrType *read_pointer_type(Reader *reader, const uint32_t *instruction, IrType type)
{
    bool is_untyped = spirv_opcode(instruction) == SpvOpTypeUntypedPointerKHR;
    const IrType *pointee = is_untyped ? ir_void_type(reader->shader) : reader_type(reader, instruction[3]);
    if (reader->ids[instruction[1]].kind == ID_TYPE) {
        IrType *announced = (IrType *)reader->ids[instruction[1]].type;
        announced->element = pointee;
        return announced;
    }
    if (!type.annotations || !type.annotations->decorations)
        return ir_pointer_type(reader->shader, instruction[2], pointee);
    type.kind = IR_TYPE_POINTER;
    type.storage = instruction[2];
    type.element = pointee;
    return ir_new_type(reader->shader, &type);
}

static const void *type_operand(const IrType *type, uint32_t index)
{
    const IrValue *operand = type->operands[index];
    return operand->op == IR_NAMED_TYPE ? (const void *)operand->named_type : operand;
}

static bool is_same_opaque_type(const void *item, const void *key)
{
    const IrType *a = item, *b = key;
    bool same = a->spirv->opcode == b->spirv->opcode && a->operand_count == b->operand_count;
    for (uint32_t i = 0; same && i < a->operand_count; i++)
        same = type_operand(a, i) == type_operand(b, i);
    return same;
}

/* Specialization can make two cooperative matrix types equal, and SPIR-V allows only one of them. */
static const IrType *unique_opaque_type(Reader *reader, const IrType *type)
{
    uint32_t hash = type->spirv->opcode;
    for (uint32_t i = 0; i < type->operand_count; i++)
        hash = hash_combine(hash, (uintptr_t)type_operand(type, i));
    HashSlot *slot = hash_set_slot(reader->scratch, &reader->opaque_types, hash, is_same_opaque_type, type);
    if (!slot->item)
        slot->item = ir_new_type(reader->shader, type);
    return slot->item;
}

static const IrType *read_opaque_type(Reader *reader, const uint32_t *instruction, IrType type)
{
    Operation operation = reader_operation(reader, instruction);
    const IrValue *parsed = reader_opaque(reader, IR_SPIRV, &operation);
    IrValue **operands = arena_array(reader->shader->arena, IrValue *, parsed->operand_count);
    for (uint32_t i = 0; i < parsed->operand_count; i++)
        operands[i] = ir_operand(parsed, i);
    type.kind = IR_TYPE_OPAQUE;
    type.spirv = parsed->spirv;
    type.operands = operands;
    type.operand_count = parsed->operand_count;
    if (type.operand_count && operands[0]->op == IR_NAMED_TYPE)
        type.element = operands[0]->named_type;
    bool is_distinct = type.spirv->literal_count || (type.annotations && type.annotations->decorations);
    return is_distinct ? ir_new_type(reader->shader, &type) : unique_opaque_type(reader, &type);
}

static const IrType *read_type(Reader *reader, const uint32_t *instruction)
{
    IrType type = {.annotations = reader_annotations(reader, instruction[1])};
    switch (spirv_opcode(instruction)) {
    case SpvOpTypeVoid: return ir_void_type(reader->shader);
    case SpvOpTypeBool: return ir_bool_type(reader->shader);
    case SpvOpTypeInt: return numeric_type(reader, IR_TYPE_INT, instruction[2], 1, instruction[3]);
    case SpvOpTypeFloat:
        if (spirv_length(instruction) > 3) /* with an encoding */
            return read_opaque_type(reader, instruction, type);
        return numeric_type(reader, IR_TYPE_FLOAT, instruction[2], 1, false);
    case SpvOpTypeVector: {
        const IrType *lane = reader_type(reader, instruction[2]);
        if (lane->lanes != 1 && !ir_type_is_spirv(lane, SpvOpTypeFloat))
            ir_unsupported(reader->shader, "a vector of pointers");
        if (!lane->lanes || instruction[3] > IR_MAX_LANES)
            return read_opaque_type(reader, instruction, type);
        return numeric_type(reader, lane->kind, lane->bit_size, instruction[3], lane->is_signed);
    }
    case SpvOpTypeMatrix:
        type.kind = IR_TYPE_MATRIX;
        type.element = reader_type(reader, instruction[2]);
        type.length = instruction[3];
        return ir_new_type(reader->shader, &type);
    case SpvOpTypeRuntimeArray:
        type.kind = IR_TYPE_RUNTIME_ARRAY;
        type.element = reader_type(reader, instruction[2]);
        return ir_new_type(reader->shader, &type);
    case SpvOpTypeForwardPointer:
        type.kind = IR_TYPE_POINTER;
        type.storage = instruction[2];
        type.is_forward = true;
        return reader->ids[instruction[1]].kind == ID_TYPE ? reader->ids[instruction[1]].type
                                                           : ir_new_type(reader->shader, &type);
    case SpvOpTypeArray: return read_array_type(reader, instruction, type);
    case SpvOpTypeStruct: return read_struct_type(reader, instruction, type);
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR: return read_pointer_type(reader, instruction, type);
    default: return read_opaque_type(reader, instruction, type);
    }
}

static bool is_read_only(const Reader *reader, const IrValue *variable)
{
    switch (variable->type->storage) {
    case SpvStorageClassUniform:
        return !ir_find_decoration(ir_innermost_element(ir_variable_type(variable))->annotations,
                                   IR_NO_MEMBER, SpvDecorationBufferBlock);
    case SpvStorageClassInput:
        /* A demotion changes the one, and a ray-tracing call the built-ins of the ray and the subgroup. */
        return ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0) !=
                   SpvBuiltInHelperInvocation &&
               !ir_has_capability(reader->shader, SpvCapabilityRayTracingKHR) &&
               !ir_has_capability(reader->shader, SpvCapabilityRayTracingNV);
    default: return ir_storage_is_read_only(variable->type->storage);
    }
}

/* Passes take the type of an invocation's own variables from their pointers. Vulkan demands as much. */
static bool must_be_typed(SpvStorageClass storage)
{
    return storage == SpvStorageClassPrivate || storage == SpvStorageClassInput ||
           storage == SpvStorageClassOutput;
}

static IrValue *read_variable(Reader *reader, const Operation *operation)
{
    IrShader *shader = reader->shader;
    SpvStorageClass storage = operation->type->storage;
    if (ir_type_is_untyped_pointer(operation->type) && must_be_typed(storage))
        ir_unsupported(shader, "an untyped %s variable", spirv_enumerant_name("StorageClass", storage));
    bool has_data_type = operation->opcode == SpvOpUntypedVariableKHR && operation->operand_count > 1;
    uint32_t initializer = 1 + has_data_type;
    IrValue *variable =
        ir_new_value(shader, IR_VARIABLE, operation->type, operation->operand_count > initializer);
    if (has_data_type)
        variable->named_type = reader_type(reader, operation->operands[1]);
    if (variable->operand_count)
        ir_set_operand(variable, 0, reader_value(reader, operation->operands[initializer]));
    variable->annotations = reader_annotations(reader, operation->id);
    variable->flags = reader_flags(reader, operation->id);
    if (is_read_only(reader, variable) &&
        !ir_find_decoration(variable->annotations, IR_NO_MEMBER, SpvDecorationVolatile))
        variable->flags |= IR_FLAG_READ_ONLY;
    array_push(shader->arena, &shader->variables, variable);
    return variable;
}

void read_global(Reader *reader, const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    const SpirvInstruction *info = spirv_find_instruction(opcode);
    if (opcode == SpvOpTypeFunction)
        return; /* the writer derives these from the functions */
    if (opcode == SpvOpTypeForwardPointer || (info->has_result && !info->has_type)) {
        const IrType *type = read_type(reader, instruction);
        reader->ids[instruction[1]].kind = ID_TYPE;
        reader->ids[instruction[1]].type = type;
        return;
    }
    Operation operation = reader_operation(reader, instruction);
    bool is_variable = opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR;
    IrValue *value = is_variable ? read_variable(reader, &operation) : read_constant(reader, &operation);
    reader_define(reader, &operation, value);
    const IrDecoration *built_in = reader_decoration(reader, operation.id, SpvDecorationBuiltIn);
    if (!is_variable && built_in && built_in->literals[0] == SpvBuiltInWorkgroupSize)
        reader->shader->workgroup_size = value;
}
