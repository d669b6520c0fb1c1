/* Computes in 32 bits what the target cannot in 8 or 16.
 *
 * A value of a size that the target lacks becomes an i32 whose upper bits mean nothing. They are cleared or
 * filled with the sign only for the operations that would see them. */
#include "backend/lower/passes.h"

typedef struct {
    const LowerOptions *options;
    IrShader *shader;
    const IrType *word;
    uint8_t *sizes; /* by value index: the size of one that was widened, else 0 */
    uint32_t value_count;
} Widening;

static bool is_missing(const Widening *widening, const IrType *type)
{
    return type->kind == IR_TYPE_INT &&
           (type->bit_size == 8 || (type->bit_size == 16 && !widening->options->has_int16));
}

static bool is_widened(const Widening *widening, const IrValue *value)
{
    return value->index < widening->value_count && widening->sizes[value->index];
}

/* An integer's size before this pass. */
static unsigned true_size(const Widening *widening, const IrValue *value)
{
    return is_widened(widening, value) ? widening->sizes[value->index] : value->type->bit_size;
}

static bool is_narrow(const Widening *widening, const IrValue *value)
{
    return value->type->kind == IR_TYPE_INT && true_size(widening, value) < 32;
}

typedef enum { ANY_BITS, ZEROS, SIGN } Extension;

static Extension extension_for(IrOp op)
{
    switch (op) {
    case IR_PHI:
    case IR_BCSEL:
    case IR_IADD:
    case IR_ISUB:
    case IR_IMUL:
    case IR_INEG:
    case IR_IAND:
    case IR_IOR:
    case IR_IXOR:
    case IR_INOT:
    case IR_ISHL:
    case IR_UBFE:
    case IR_IBFE:
    case IR_BFI:
    case IR_BIT_REVERSE:
    case IR_BITS_FLOAT: return ANY_BITS;
    case IR_IABS:
    case IR_ISIGN:
    case IR_IDIV:
    case IR_IMOD:
    case IR_IREM:
    case IR_IMIN:
    case IR_IMAX:
    case IR_ISHR:
    case IR_ILT:
    case IR_IGE:
    case IR_IFIND_MSB:
    case IR_IMUL_HIGH:
    case IR_I2F:
    case IR_I2I: return SIGN;
    default: return ZEROS;
    }
}

static IrValue *extend(const Widening *widening, IrBuilder *builder, IrValue *value, Extension extension)
{
    unsigned size = true_size(widening, value);
    if (value->op == IR_UNDEFINED)
        return ir_undefined(widening->shader, widening->word);
    if (value->type != widening->word)
        return emit_convert(builder, extension == SIGN ? IR_I2I : IR_U2U, 32, value);
    if (extension == ZEROS)
        return emit_int(builder, IR_IAND, value, (1U << size) - 1);
    return extension == SIGN ? emit(builder, IR_IBFE, value, emit_word(builder, 0), emit_word(builder, size))
                             : value;
}

/* Even chips with 16-bit integers lack these. */
static bool needs_words(const IrValue *instruction)
{
    IrOp op = instruction->op;
    if (op == IR_I2F || op == IR_U2F)
        return instruction->type->bit_size != 16;
    if (op == IR_F2I || op == IR_F2U)
        return ir_operand(instruction, 0)->type->bit_size != 16;
    if (op == IR_I2I || op == IR_U2U)
        return instruction->type->bit_size == 64 || ir_operand(instruction, 0)->type->bit_size == 64;
    return ir_op_divides(op) || ir_op_has(op, IR_OP_SPIRV_32) || op == IR_UMUL_HIGH || op == IR_IMUL_HIGH;
}

static bool must_widen(const Widening *widening, const IrValue *instruction)
{
    if (instruction->op != IR_PHI && !ir_op_is_arithmetic(instruction->op))
        return false;
    const IrValue *operand = ir_operand(instruction, instruction->op == IR_BCSEL);
    if (!is_narrow(widening, instruction) && !is_narrow(widening, operand))
        return false;
    return true_size(widening, instruction) == 8 || true_size(widening, operand) == 8 ||
           !widening->options->has_int16 || needs_words(instruction);
}

/* The result as a word or, from a widening conversion, in its own size. */
static IrValue *compute_wide(const Widening *widening, IrBuilder *builder, IrValue *instruction)
{
    IrOp op = instruction->op;
    unsigned size = true_size(widening, instruction);
    Extension extension = extension_for(op);
    if ((op == IR_I2I || op == IR_U2U) && size <= true_size(widening, ir_operand(instruction, 0)))
        extension = ANY_BITS;
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        IrValue *operand = ir_operand(instruction, i);
        operands[i] = is_narrow(widening, operand) ? extend(widening, builder, operand, extension) : operand;
    }
    switch (op) {
    case IR_BITS_FLOAT: return emit_from_bits(builder, operands[0], instruction->type);
    case IR_FLOAT_BITS: return emit_convert(builder, IR_U2U, 32, emit_to_bits(builder, operands[0]));
    case IR_I2F:
    case IR_U2F: return emit_convert(builder, op, size, operands[0]);
    case IR_BIT_REVERSE: return emit_int(builder, IR_USHR, emit(builder, op, operands[0]), 32 - size);
    case IR_UMUL_HIGH:
    case IR_IMUL_HIGH:
        return emit_int(builder, IR_USHR, emit(builder, IR_IMUL, operands[0], operands[1]), size);
    default:
        return ir_op_is_conversion(op) ? emit_convert(builder, op, MAX(size, 32), operands[0])
                                       : emit_folded(builder, op, operands);
    }
}

/* A widened instruction stays, as a copy: its users need its size, until all are done. */
static void widen(Widening *widening, IrValue *instruction)
{
    IrBuilder builder = ir_builder_before(instruction);
    if (instruction->op == IR_PHI) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            builder = ir_builder_at_end(instruction->block->predecessors.items[i]);
            ir_set_operand(instruction, i, extend(widening, &builder, ir_operand(instruction, i), ANY_BITS));
        }
        return;
    }
    IrValue *wide = compute_wide(widening, &builder, instruction);
    if (!is_widened(widening, instruction)) {
        bool is_half = is_narrow(widening, instruction);
        ir_replace(instruction, is_half ? emit_convert(&builder, IR_U2U, 16, wide) : wide);
        return;
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        ir_set_operand(instruction, i, i ? NULL : wide);
    instruction->operand_count = 1;
    instruction->op = IR_COPY;
    instruction->declared_type = NULL;
}

bool lower_widen_integers(Lowering *lowering)
{
    IrShader *shader = lowering->shader;
    Widening widening = {&lowering->options, shader, ir_int_type(shader, 32),
                         arena_array(shader->scratch, uint8_t, shader->value_count), shader->value_count};
    IrValues work = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (must_widen(&widening, instruction))
                array_push(shader->scratch, &work, instruction);
        }
    }
    for (uint32_t i = 0; i < work.count; i++) {
        if (is_missing(&widening, work.items[i]->type)) {
            widening.sizes[work.items[i]->index] = work.items[i]->type->bit_size;
            work.items[i]->type = widening.word;
        }
    }
    for (uint32_t i = 0; i < work.count; i++)
        widen(&widening, work.items[i]);
    for (uint32_t i = 0; i < work.count; i++) {
        if (work.items[i]->op == IR_COPY)
            ir_replace(work.items[i], ir_operand(work.items[i], 0));
    }
    return work.count;
}

/* Rules that drop an extension, or move one past an operation, know nothing of what the target lacks. */
bool lower_widen_strays(Lowering *lowering)
{
    Widening widening = {&lowering->options, lowering->shader, ir_int_type(lowering->shader, 32), NULL, 0};
    bool progress = false, has_64_bits = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (!lower_is_stray(lowering, instruction))
                continue;
            progress = true;
            has_64_bits |=
                instruction->type->bit_size == 64 || ir_operand(instruction, 0)->type->bit_size == 64;
            if (must_widen(&widening, instruction))
                widen(&widening, instruction);
        }
    }
    if (has_64_bits)
        lower_int64(lowering);
    return progress;
}
