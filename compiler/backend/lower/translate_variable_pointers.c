/* Pointers that are chosen at run time. One is an offset into shared memory, or into a binding that is known.
 */
#include "backend/lower/translate.h"

#define NULL_OFFSET UINT32_MAX

static _Noreturn void refuse(const Translator *translator)
{
    ir_unsupported(translator->shader,
                   "a variable pointer that may point into either of two bindings or layouts");
}

bool translate_is_variable_pointer(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER &&
           (type->storage == SpvStorageClassStorageBuffer || type->storage == SpvStorageClassWorkgroup);
}

static bool points_nowhere(const IrValue *value)
{
    return value->op == IR_NULL || value->op == IR_UNDEFINED;
}

/* Any pointer into the same memory as the operands from `first` on, of which a loop may make some later. */
static Pointer common_pointer(Translator *translator, uint32_t first)
{
    const IrValue *instruction = translator->instruction;
    for (uint32_t i = first; i < instruction->operand_count; i++) {
        IrValue *operand = ir_operand(instruction, i);
        if (operand->op != IR_VARIABLE && !translator->values[operand->index].pointer)
            continue;
        Pointer pointer = *translate_pointer(translator, operand);
        translator->mixes_shared |= pointer.space == LOWER_SPACE_SHARED;
        pointer.stride = 1;
        pointer.count = pointer.constant = 0;
        /* The choice may differ between invocations, with no decoration. */
        pointer.is_non_uniform = pointer.element;
        return pointer;
    }
    translate_refuse(translator);
}

typedef struct {
    IrValue *offset, *element;
} Position;

static Position position_of(Translator *translator, IrValue *value, const Pointer *common)
{
    IrBuilder *builder = translator->builder;
    if (points_nowhere(value))
        return (Position){emit_word(builder, NULL_OFFSET), emit_word(builder, 0)};
    const Pointer *pointer = translate_pointer(translator, value);
    bool is_same_memory = pointer->space == LOWER_SPACE_SHARED ||
                          pointer->variable->declaration == common->variable->declaration;
    if (!is_same_memory || pointer->is_descriptor_array || pointer->layout != common->layout ||
        pointer->flags != common->flags || pointer->matrix_stride != common->matrix_stride ||
        pointer->is_row_major != common->is_row_major)
        refuse(translator);
    return (Position){
        emit_int(builder, IR_IADD, translate_dynamic_offset(builder, pointer), pointer->constant),
        pointer->element ? pointer->element : emit_word(builder, 0)};
}

void translate_pointer_phi(Translator *translator)
{
    IrBlock *block = translator->instruction->block;
    const IrType *word = ir_int_type(translator->shader, 32);
    Pointer pointer = common_pointer(translator, 0);
    pointer.index = ir_phi(block, word);
    if (pointer.element)
        pointer.element = ir_phi(block, word);
    translate_define_pointer(translator, &pointer);
}

void translate_fill_pointer_phi(Translator *translator)
{
    const IrValue *phi = translator->instruction;
    const Pointer *pointer = translator->values[phi->index].pointer;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        *translator->builder = ir_builder_before(phi->block->predecessors.items[i]->last);
        Position position = position_of(translator, ir_operand(phi, i), pointer);
        ir_set_operand(pointer->index, i, position.offset);
        if (pointer->element)
            ir_set_operand(pointer->element, i, position.element);
    }
}

bool translate_pointer_pair(Translator *translator, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    uint32_t first = opcode == SpvOpSelect;
    if ((!first && (opcode < SpvOpPtrEqual || opcode > SpvOpPtrDiff)) ||
        !translate_is_variable_pointer(ir_operand(instruction, first)->type))
        return false;

    Pointer pointer = common_pointer(translator, first);
    Position a = position_of(translator, ir_operand(instruction, first), &pointer);
    Position b = position_of(translator, ir_operand(instruction, first + 1), &pointer);
    if (opcode == SpvOpSelect) {
        IrValue *condition = ir_operand(instruction, 0);
        pointer.index = emit(builder, IR_BCSEL, condition, a.offset, b.offset);
        if (pointer.element)
            pointer.element = emit(builder, IR_BCSEL, condition, a.element, b.element);
        translate_define_pointer(translator, &pointer);
    } else if (opcode == SpvOpPtrDiff) {
        IrValue *stride = emit_word(builder, translate_pointer_stride(translator, &pointer, 0));
        IrValue *distance = emit(builder, IR_IDIV, emit(builder, IR_ISUB, a.offset, b.offset), stride);
        result[0] = emit_convert(builder, IR_I2I, instruction->type->bit_size, distance);
    } else {
        IrValue *is_equal = emit(builder, IR_IAND, emit(builder, IR_IEQ, a.offset, b.offset),
                                 emit(builder, IR_IEQ, a.element, b.element));
        result[0] = opcode == SpvOpPtrEqual ? is_equal : emit(builder, IR_INOT, is_equal);
    }
    return true;
}
