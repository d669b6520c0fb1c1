/* Computes RelaxedPrecision floats in 16 bits, and lets images take and give such floats. */
#include "backend/lower/passes.h"
#include "ir/float_bits.h"

static bool is_float(const IrValue *value, unsigned bit_size)
{
    return value->type->scalar_kind == IR_TYPE_FLOAT && value->type->bit_size == bit_size;
}

static IrValue *narrow(IrBuilder *builder, IrValue *value)
{
    if (value->op == IR_F2F && is_float(ir_operand(value, 0), 16))
        return ir_operand(value, 0);
    if (value->op == IR_UNDEFINED)
        return ir_undefined(builder->shader, ir_float_type(builder->shader, 16));
    builder->flags |= IR_FLAG_RELAXED;
    return emit_convert(builder, IR_F2F, 16, value);
}

static bool is_widened_or_constant(const IrValue *value)
{
    return value->op == IR_CONSTANT || (value->op == IR_F2F && is_float(ir_operand(value, 0), 16));
}

static bool can_narrow(const IrValue *instruction)
{
    if (!(instruction->flags & IR_FLAG_RELAXED) || !is_float(instruction, 32))
        return false;
    /* A select gains nothing unless its operands are narrow already. */
    if (instruction->op == IR_BCSEL)
        return is_widened_or_constant(ir_operand(instruction, 1)) &&
               is_widened_or_constant(ir_operand(instruction, 2));
    IrOp op = instruction->op;
    return ir_op_is_float(op) && ir_op_table[op].result == 'f' && op != IR_FMULZ && op != IR_FFMAZ;
}

static void narrow_arithmetic(IrValue *instruction)
{
    IrBuilder builder = ir_builder_before(instruction);
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        IrValue *operand = ir_operand(instruction, i);
        operands[i] = is_float(operand, 32) ? narrow(&builder, operand) : operand;
    }
    ir_replace(instruction,
               emit_convert(&builder, IR_F2F, 32, emit_folded(&builder, instruction->op, operands)));
}

static bool is_only_narrowed(const IrValue *value)
{
    for (const IrUse *use = value->uses; use; use = use->next) {
        if (use->user->op != IR_F2F || !is_float(use->user, 16))
            return false;
    }
    return true;
}

/* Makes `value` an f16, and removes the conversions that read it. */
static void take_over_conversions(IrValue *value)
{
    value->type = ir_float_type(value->block->function->shader, 16);
    value->declared_type = NULL;
    ir_foreach_use (use, value)
        ir_replace(use->user, value);
}

static bool narrow_phi(IrValue *phi)
{
    if (!phi->uses || !is_only_narrowed(phi))
        return false;
    take_over_conversions(phi);
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        IrBuilder builder = ir_builder_at_end(phi->block->predecessors.items[i]);
        ir_set_operand(phi, i, narrow(&builder, ir_operand(phi, i)));
    }
    return true;
}

/* ---- Images: the texture unit converts for free ---- */

bool lower_is_loose_narrowing(const IrValue *value)
{
    if (value->op != IR_F2F || value->type->bit_size != 16)
        return false;
    bool has_rounding =
        ir_float_mode(value->block->function->shader, 16) & (IR_FLOAT_ROUND_TO_EVEN | IR_FLOAT_ROUND_TO_ZERO);
    return value->flags & IR_FLAG_RELAXED || (value->freedoms & IR_FREEDOM_ALL && !has_rounding);
}

static bool narrow_texel(IrValue *texel)
{
    if (!is_float(texel, 32) || texel->type->lanes == 1)
        return false;
    ir_foreach_use (lane, texel) {
        if (lane->user->op != IR_EXTRACT)
            return false;
        ir_foreach_use (use, lane->user) {
            if (!lower_is_loose_narrowing(use->user))
                return false;
        }
    }
    texel->type = ir_vector_type(texel->block->function->shader, IR_TYPE_FLOAT, 16, texel->type->lanes);
    ir_foreach_use (use, texel)
        take_over_conversions(use->user);
    return true;
}

static bool fits_half(const IrValue *value)
{
    if (value->op != IR_CONSTANT)
        return value->op == IR_UNDEFINED || is_widened_or_constant(value);
    double number = ir_float_from_bits(value->bits, 32);
    return ir_float_from_bits(ir_float_to_bits(number, 16), 16) == number;
}

static bool narrow_store(IrValue *store)
{
    LowerImage image = lower_image(store);
    bool gains = false;
    for (uint32_t i = 0; i < image.data_count; i++) {
        if (!is_float(image.data[i], 32) || !fits_half(image.data[i]))
            return false;
        gains |= image.data[i]->op == IR_F2F;
    }
    if (!gains || image.dimension == LOWER_BUFFER)
        return false;
    IrBuilder builder = ir_builder_before(store);
    for (uint32_t i = 0; i < image.data_count; i++)
        ir_set_operand(store, store->operand_count - image.data_count + i, narrow(&builder, image.data[i]));
    return true;
}

static bool moves_texel(unsigned id)
{
    return (id >= LOWER_SAMPLE && id <= LOWER_FETCH) || id == LOWER_IMAGE_LOAD || id == LOWER_IMAGE_STORE;
}

static bool narrow_image(IrValue *access)
{
    return lower_id(access) == LOWER_IMAGE_STORE ? narrow_store(access) : narrow_texel(access);
}

bool lower_narrow_texels(Lowering *lowering)
{
    if (!ir_has_capability(lowering->shader, SpvCapabilityFloat16))
        return false;
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block)
            progress |= moves_texel(lower_id(instruction)) && narrow_image(instruction);
    }
    return progress;
}

/* ---- RelaxedPrecision ---- */

static void narrow_colors(Lowering *lowering)
{
    Bitset relaxed = bitset_new(lowering->shader->scratch, 4 * LOWER_SLOT_COUNT);
    array_foreach (const LowerOutput, output, &lowering->held_outputs) {
        if (output->is_relaxed && output->place < 4 * LOWER_LOCATION_COUNT)
            bitset_add(&relaxed, output->place);
    }
    const IrBlocks *blocks = &lowering->function->blocks;
    ir_foreach_instruction (write, blocks->items[blocks->count - 1]) {
        if (lower_id(write) != LOWER_OUTPUT || !is_float(ir_operand(write, 0), 32) ||
            !bitset_has(&relaxed, 4 * lower_literal(write, 0) + lower_literal(write, 1)))
            continue;
        IrBuilder builder = ir_builder_before(write);
        builder.flags = IR_FLAG_RELAXED;
        ir_set_operand(write, 0, ir_convert(&builder, IR_F2F, 16, ir_operand(write, 0)));
    }
}

bool lower_relax_outputs(Lowering *lowering)
{
    if (lowering->options.relaxed_to_16_bits && lowering->stage == VKREFIT_STAGE_FRAGMENT)
        narrow_colors(lowering);
    return lowering->options.relaxed_to_16_bits;
}

bool lower_relaxed_precision(Lowering *lowering)
{
    bool progress = false;
    IrValues sources = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (can_narrow(instruction)) {
                narrow_arithmetic(instruction);
                progress = true;
            } else if (instruction->op == IR_PHI ? is_float(instruction, 32)
                                                 : moves_texel(lower_id(instruction))) {
                array_push(lowering->shader->scratch, &sources, instruction);
            }
        }
    }
    while (sources.count) {
        IrValue *source = array_pop(&sources);
        progress |= source->op == IR_PHI ? narrow_phi(source) : narrow_image(source);
    }
    return progress;
}
