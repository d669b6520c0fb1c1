/* Types, constants and global variables. */
#include "ir/evaluate.h"
#include "spirv/reader.h"

static const IrType *numeric_type(Reader *reader, IrTypeKind kind, uint32_t bit_size, uint32_t lanes,
                                  bool is_signed)
{
    const IrType *type = ir_vector_type(reader->shader, kind, bit_size, lanes);
    return is_signed ? ir_signed_type(reader->shader, type) : type;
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
        /* Games specialize arrays that they do not use to no elements, and drivers let them. */
        type.length = MAX(length, 1);
        type.length_value = ir_constant(reader->shader, type.length_value->type, type.length);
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
    const IrType *pointee = reader_type(reader, instruction[3]);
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
    if (operation.opcode == SpvOpTypeImage || operation.opcode == SpvOpTypeSampledImage)
        type.element = operands[0]->named_type;
    return type.spirv->literal_count ? ir_new_type(reader->shader, &type) : unique_opaque_type(reader, &type);
}

static const IrType *read_type(Reader *reader, const uint32_t *instruction)
{
    IrType type = {.annotations = reader_annotations(reader, instruction[1])};
    switch (spirv_opcode(instruction)) {
    case SpvOpTypeVoid: return ir_void_type(reader->shader);
    case SpvOpTypeBool: return ir_bool_type(reader->shader);
    case SpvOpTypeInt: return numeric_type(reader, IR_TYPE_INT, instruction[2], 1, instruction[3]);
    case SpvOpTypeFloat:
        if (spirv_length(instruction) > 3)
            ir_unsupported(reader->shader, "floats that are not IEEE 754's");
        return numeric_type(reader, IR_TYPE_FLOAT, instruction[2], 1, false);
    case SpvOpTypeVector: {
        const IrType *lane = reader_type(reader, instruction[2]);
        if (lane->lanes != 1)
            ir_unsupported(reader->shader, "a vector of pointers");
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
    case SpvOpTypePointer: return read_pointer_type(reader, instruction, type);
    default:
        /* Loads and stores take their type from the pointer. */
        if ((int)spirv_opcode(instruction) == SPIRV_OP_TYPE_UNTYPED_POINTER)
            ir_unsupported(reader->shader, "untyped pointers");
        return read_opaque_type(reader, instruction, type);
    }
}

static IrValue *keep_open(Reader *reader, const Operation *operation)
{
    IrValue *constant = reader_opaque(reader, IR_SPIRV, operation);
    array_push(reader->shader->arena, &reader->shader->open_constants, constant);
    return constant;
}

static IrValue *read_scalar(Reader *reader, const Operation *operation)
{
    uint64_t bits = operation->opcode == SpvOpConstantTrue || operation->opcode == SpvOpSpecConstantTrue;
    for (uint32_t i = 0; i < MIN(operation->operand_count, 2); i++)
        bits |= (uint64_t)operation->operands[i] << 32 * i;
    return ir_constant(reader->shader, operation->type, bits);
}

static IrValue *read_specialized_scalar(Reader *reader, const Operation *operation)
{
    const Notes *notes = reader->ids[operation->id].notes;
    const IrDecoration *spec_id =
        notes ? ir_find_decoration(&notes->annotations, IR_NO_MEMBER, SpvDecorationSpecId) : NULL;
    const VkrefitStageInfo *stage = reader->stage;
    for (size_t i = 0; spec_id && i < stage->specialization_count; i++) {
        uint64_t bits = stage->specializations[i].bits;
        if (stage->specializations[i].id == spec_id->literals[0])
            return ir_constant(reader->shader, operation->type,
                               operation->type->kind == IR_TYPE_BOOL ? bits != 0 : bits);
    }
    return spec_id && stage->keep_specialization ? keep_open(reader, operation)
                                                 : read_scalar(reader, operation);
}

static bool is_closed(const IrValue *constant)
{
    return constant->op == IR_CONSTANT || constant->op == IR_NULL || constant->op == IR_UNDEFINED;
}

static IrValue *read_composite(Reader *reader, const Operation *operation)
{
    if (!ir_type_is_composite(operation->type) || operation->operand_count != operation->type->length)
        return keep_open(reader, operation);
    IrValue **members = arena_array(reader->scratch, IrValue *, operation->operand_count);
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        members[i] = reader_value(reader, operation->operands[i]);
        if (!is_closed(members[i]))
            return keep_open(reader, operation);
    }
    return ir_composite_constant(reader->shader, operation->type, members);
}

/* What does not fold, such as a division by zero, is left for the driver to evaluate. */
static IrValue *read_constant_operation(Reader *reader, const Operation *operation)
{
    Operation inner = *operation;
    inner.opcode = operation->operands[0];
    inner.operands++;
    inner.operand_count--;

    IrBlock nowhere = {0};
    reader->builder = (IrBuilder){.shader = reader->shader, .block = &nowhere};
    reader->evaluates_constants = true;
    IrValue *result = reader_lift(reader, &inner);
    reader->evaluates_constants = false;
    reader->builder.block = NULL;
    ir_foreach_instruction_reverse (leftover, &nowhere)
        ir_remove(leftover);
    return result && is_closed(result) ? result : keep_open(reader, operation);
}

static bool is_read_only(const Reader *reader, const IrValue *variable)
{
    const IrType *block = variable->type->element;
    while (block && (block->kind == IR_TYPE_ARRAY || block->kind == IR_TYPE_RUNTIME_ARRAY))
        block = block->element;
    uint32_t built_in =
        ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, SpvBuiltInMax);
    switch (variable->type->storage) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassPushConstant:
    case SpvStorageClassShaderRecordBufferKHR: return true;
    case SpvStorageClassUniform:
        return !ir_find_decoration(block->annotations, IR_NO_MEMBER, SpvDecorationBufferBlock);
    case SpvStorageClassInput:
        /* A demotion changes the one; a ray-tracing call may change the ray's and the subgroup's built-ins.
         */
        return built_in != SpvBuiltInHelperInvocation &&
               !ir_has_capability(reader->shader, SpvCapabilityRayTracingKHR) &&
               !ir_has_capability(reader->shader, SpvCapabilityRayTracingNV);
    default: return false;
    }
}

/* Using such an input makes a fragment shader run for each sample, even if the value goes nowhere. */
static bool turns_on_sample_shading(const IrValue *variable)
{
    uint32_t built_in =
        ir_decoration_literal(variable->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, SpvBuiltInMax);
    return variable->type->storage == SpvStorageClassInput &&
           (built_in == SpvBuiltInSampleId || built_in == SpvBuiltInSamplePosition ||
            ir_find_decoration(variable->annotations, IR_NO_MEMBER, SpvDecorationSample));
}

static IrValue *read_variable(Reader *reader, const Operation *operation)
{
    IrShader *shader = reader->shader;
    IrValue *variable = ir_new_value(shader, IR_VARIABLE, operation->type, operation->operand_count - 1);
    if (variable->operand_count)
        ir_set_operand(variable, 0, reader_value(reader, operation->operands[1]));
    variable->annotations = reader_annotations(reader, operation->id);
    const Notes *notes = reader->ids[operation->id].notes;
    variable->flags = notes ? notes->flags : 0;

    SpvStorageClass storage = operation->type->storage;
    bool is_shared = storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
                     storage == SpvStorageClassWorkgroup;
    if (is_read_only(reader, variable))
        variable->flags |= IR_FLAG_READ_ONLY;
    else if (is_shared && shader->has_volatile_members)
        variable->flags |= IR_FLAG_VOLATILE;
    if (ir_find_decoration(variable->annotations, IR_NO_MEMBER, SpvDecorationVolatile) ||
        (reader->for_writing && turns_on_sample_shading(variable)))
        variable->flags = (variable->flags & ~IR_FLAG_READ_ONLY) | IR_FLAG_VOLATILE;
    array_push(shader->arena, &shader->variables, variable);
    return variable;
}

static IrValue *read_value(Reader *reader, const Operation *operation)
{
    switch (operation->opcode) {
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: return read_scalar(reader, operation);
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: return read_specialized_scalar(reader, operation);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: return read_composite(reader, operation);
    case SpvOpSpecConstantOp: return read_constant_operation(reader, operation);
    case SpvOpConstantNull: return ir_zero(reader->shader, operation->type);
    case SpvOpUndef: return ir_undefined(reader->shader, operation->type);
    case SpvOpVariable: return read_variable(reader, operation);
    default:
        ir_unsupported(reader->shader, "%s outside a function",
                       spirv_find_instruction(operation->opcode)->name);
    }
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
    IrValue *value = read_value(reader, &operation);
    reader_define(reader, &operation, value);
    const Notes *notes = reader->ids[operation.id].notes;
    if (notes && opcode != SpvOpVariable &&
        ir_decoration_literal(&notes->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0) ==
            SpvBuiltInWorkgroupSize)
        reader->shader->workgroup_size = value;
}
