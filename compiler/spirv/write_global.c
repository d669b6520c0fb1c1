/* Types, constants and global variables. The recursion here is bounded by the depth of types. */
#include "ir/evaluate.h"
#include "spirv/writer.h"

#include <string.h>

static void push(Writer *writer, Words *words, uint32_t word)
{
    array_push(writer->arena, words, word);
}

static uint32_t *type_slot(Writer *writer, const IrType *type)
{
    array_reserve(writer->arena, &writer->type_ids, writer->shader->type_count);
    return &writer->type_ids.items[type->index];
}

static SpvOp describe_opaque_type(Writer *writer, const IrType *type, Words *words)
{
    const IrSpirvForm *form = type->spirv;
    for (uint32_t i = 0, literal = 0; i <= type->operand_count; i++) {
        while (literal < (i < type->operand_count ? form->operand_positions[i] : form->literal_count))
            push(writer, words, form->literals[literal++]);
        if (i < type->operand_count)
            push(writer, words, writer_global(writer, type->operands[i], sign_of(form->operand_types[i])));
    }
    return form->opcode;
}

static SpvOp describe_type(Writer *writer, const IrType *type, Words *words)
{
    switch (type->kind) {
    case IR_TYPE_VOID: return SpvOpTypeVoid;
    case IR_TYPE_BOOL: return SpvOpTypeBool;
    case IR_TYPE_INT:
        push(writer, words, type->bit_size);
        push(writer, words, type->is_signed);
        return SpvOpTypeInt;
    case IR_TYPE_FLOAT: push(writer, words, type->bit_size); return SpvOpTypeFloat;
    case IR_TYPE_VECTOR:
    case IR_TYPE_MATRIX:
        push(writer, words, writer_type(writer, type->element));
        push(writer, words, type->length);
        return type->kind == IR_TYPE_VECTOR ? SpvOpTypeVector : SpvOpTypeMatrix;
    case IR_TYPE_ARRAY:
        push(writer, words, writer_type(writer, type->element));
        push(writer, words, writer_global(writer, type->length_value, SIGN_FREE));
        return SpvOpTypeArray;
    case IR_TYPE_RUNTIME_ARRAY:
        push(writer, words, writer_type(writer, type->element));
        return SpvOpTypeRuntimeArray;
    case IR_TYPE_STRUCT:
        for (uint32_t i = 0; i < type->length; i++)
            push(writer, words, writer_type(writer, type->members[i]));
        return SpvOpTypeStruct;
    case IR_TYPE_POINTER:
        push(writer, words, type->storage);
        if (ir_type_is_untyped_pointer(type))
            return SpvOpTypeUntypedPointerKHR;
        push(writer, words, writer_type(writer, type->element));
        return SpvOpTypePointer;
    default: return describe_opaque_type(writer, type, words);
    }
}

/* What an OpDecorateId names must be declared before its target. */
static void declare_decoration_operands(Writer *writer, const IrAnnotations *annotations)
{
    const IrDecoration *decoration = annotations ? annotations->decorations : NULL;
    for (; decoration; decoration = decoration->next) {
        if (decoration->operand && decoration->operand->op == IR_CONSTANT)
            writer_global(writer, decoration->operand, SIGN_FREE);
    }
}

static void declare_type(Writer *writer, const IrType *type, uint32_t id)
{
    Words words = {0};
    push(writer, &words, id);
    declare_decoration_operands(writer, type->annotations);
    SpvOp opcode = describe_type(writer, type, &words);
    writer_emit(writer, &writer->globals, opcode, words.items, words.count);
    writer_annotate(writer, id, type->annotations);
}

uint32_t writer_type(Writer *writer, const IrType *type)
{
    uint32_t id = *type_slot(writer, type);
    if (id)
        return id;
    id = new_id(writer);
    *type_slot(writer, type) = id;

    writer->type_depth++;
    if (type->is_forward) {
        EMIT(writer, globals, SpvOpTypeForwardPointer, id, type->storage);
        array_push(writer->arena, &writer->announced_pointers, type);
    } else {
        declare_type(writer, type, id);
    }
    /* Only types may refer to a pointer that is merely announced. */
    while (writer->type_depth == 1 && writer->announced_pointers.count) {
        const IrType *pointer = array_pop(&writer->announced_pointers);
        declare_type(writer, pointer, *type_slot(writer, pointer));
    }
    writer->type_depth--;
    return id;
}

uint32_t writer_type_of(Writer *writer, const IrValue *value, Sign sign)
{
    bool is_signed = sign == SIGN_SIGNED && has_sign(value);
    return writer_type(writer, is_signed ? ir_signed_type(writer->shader, value->type) : value->type);
}

static bool same_signature(const IrFunction *a, const IrFunction *b)
{
    bool same = a->return_type == b->return_type && a->parameters.count == b->parameters.count;
    for (uint32_t i = 0; same && i < a->parameters.count; i++)
        same = a->parameters.items[i]->declared_type == b->parameters.items[i]->declared_type;
    return same;
}

uint32_t writer_function_type(Writer *writer, const IrFunction *function)
{
    for (uint32_t i = 0; i < writer->function_types.count; i++) {
        if (same_signature(writer->function_types.items[i].example, function))
            return writer->function_types.items[i].id;
    }
    Words words = {0};
    push(writer, &words, new_id(writer));
    push(writer, &words, writer_type(writer, function->return_type));
    for (uint32_t i = 0; i < function->parameters.count; i++)
        push(writer, &words, writer_type(writer, function->parameters.items[i]->declared_type));
    writer_emit(writer, &writer->globals, SpvOpTypeFunction, words.items, words.count);
    array_push(writer->arena, &writer->function_types, (FunctionType){words.items[0], function});
    return words.items[0];
}

GlobalIds *writer_global_ids(Writer *writer, const IrValue *value)
{
    /* Notes are garbage at first: trust one only if the entry that it names points back. */
    uint32_t slot = value->note.number;
    if (slot >= writer->global_ids.count || writer->global_ids.items[slot].value != value) {
        slot = ((IrValue *)value)->note.number = writer->global_ids.count;
        array_push(writer->arena, &writer->global_ids, (GlobalIds){.value = value});
    }
    return &writer->global_ids.items[slot];
}

void writer_declare_constant(Writer *writer, const IrValue *constant, Sign sign, uint32_t id)
{
    const IrType *type = constant->type;
    uint32_t type_id = writer_type_of(writer, constant, sign);
    if (constant->op != IR_CONSTANT) {
        EMIT(writer, globals, constant->op == IR_NULL ? SpvOpConstantNull : SpvOpUndef, type_id, id);
    } else if (type->kind == IR_TYPE_BOOL) {
        EMIT(writer, globals, constant->bits ? SpvOpConstantTrue : SpvOpConstantFalse, type_id, id);
    } else if (type->lanes == 1) {
        uint64_t bits =
            sign == SIGN_SIGNED ? (uint64_t)ir_sign_extend(constant->bits, type->bit_size) : constant->bits;
        writer_emit(writer, &writer->globals, SpvOpConstant, (uint32_t[]){type_id, id, bits, bits >> 32},
                    type->bit_size > 32 ? 4 : 3);
    } else {
        uint32_t *words = arena_array(writer->arena, uint32_t, 2 + constant->operand_count);
        words[0] = type_id;
        words[1] = id;
        for (uint32_t i = 0; i < constant->operand_count; i++)
            words[2 + i] = writer_global(writer, ir_operand(constant, i),
                                         type->lanes ? sign : sign_of(ir_member_type(type, i)));
        writer_emit(writer, &writer->globals, SpvOpConstantComposite, words, 2 + constant->operand_count);
    }
}

uint32_t writer_global(Writer *writer, const IrValue *value, Sign sign)
{
    if (value->op == IR_NAMED_TYPE)
        return writer_type(writer, value->named_type);
    if (value->op == IR_NAMED_FUNCTION)
        return writer->function_ids.items[value->function->index];
    if (value->op == IR_SPIRV && sign == SIGN_FREE)
        sign = sign_of(value->declared_type);
    bool is_signed = sign == SIGN_SIGNED && has_sign(value);
    uint32_t id = writer_global_ids(writer, value)->by_sign[is_signed];
    if (id)
        return id;

    id = new_id(writer);
    writer_global_ids(writer, value)->by_sign[is_signed] = id;
    if (value->op == IR_STRING)
        *writer_with_string(writer, &writer->sources, SpvOpString, 1, value->string, strlen(value->string)) =
            id;
    else if (ir_is_closed_constant(value))
        writer_declare_constant(writer, value, is_signed ? SIGN_SIGNED : SIGN_UNSIGNED, id);
    else
        ir_internal_error(writer->shader, "a %s is used but was not declared", ir_op_name(value->op));
    return id;
}

void write_global_opaque(Writer *writer, Words *section, const IrValue *value)
{
    const Selected *choice = spirv_select_opaque(writer->shader, value);
    uint32_t id = new_id(writer);
    Words words = {0};
    push(writer, &words, writer_type(writer, value->declared_type));
    push(writer, &words, id);
    if (choice->set) {
        push(writer, &words, writer_import(writer, choice->set));
        push(writer, &words, choice->set_opcode);
    }
    for (uint32_t i = 0; i < choice->word_count; i++) {
        const SelectedWord *word = &choice->words[i];
        push(writer, &words, word->value ? writer_global(writer, word->value, word->sign) : word->literal);
    }
    writer_emit(writer, section, choice->opcode, words.items, words.count);
    writer_annotate(writer, id, value->annotations);
    writer_global_ids(writer, value)->by_sign[value->declared_type->is_signed] = id;
}

static uint32_t initializer_id(Writer *writer, const IrValue *variable)
{
    const IrType *type = ir_variable_type(variable);
    if (variable->type->storage != SpvStorageClassWorkgroup)
        return writer_global(writer, ir_operand(variable, 0), sign_of(type));
    /* Vulkan takes only this spelling of zero here. */
    uint32_t type_id = writer_type(writer, type), id = new_id(writer);
    EMIT(writer, globals, SpvOpConstantNull, type_id, id);
    return id;
}

void write_global_variable(Writer *writer, const IrValue *variable)
{
    uint32_t type = writer_type(writer, variable->type), id = new_id(writer);
    uint32_t words[5] = {type, id, variable->type->storage}, count = 3;
    if (variable->named_type)
        words[count++] = writer_type(writer, variable->named_type);
    if (variable->operand_count)
        words[count++] = initializer_id(writer, variable);
    declare_decoration_operands(writer, variable->annotations);
    SpvOp opcode = ir_type_is_untyped_pointer(variable->type) ? SpvOpUntypedVariableKHR : SpvOpVariable;
    writer_emit(writer, &writer->globals, opcode, words, count);
    writer_annotate(writer, id, variable->annotations);
    writer_decorate_flags(writer, id, variable->flags);
    writer_global_ids(writer, variable)->by_sign[0] = id;
}
