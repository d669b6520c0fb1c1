/* Writes outputs: where the shader stores them, or all together at its end. */
#include "backend/lower/passes.h"

unsigned lower_output_words(const Lowering *lowering, IrBuilder *builder, const LowerOutput *output,
                            IrValue *value, IrValue **words)
{
    if (value->type->bit_size == 64 || value->type->kind == IR_TYPE_BOOL)
        return emit_to_words(builder, value, words);
    if (value->type->kind == IR_TYPE_INT)
        value = emit_convert(builder, output->is_signed ? IR_I2I : IR_U2U, 32, value);
    else if (lowering->stage != VKREFIT_STAGE_FRAGMENT)
        value = emit_convert(builder, IR_F2F, 32, value);
    words[0] = value;
    return 1;
}

void lower_write_output(const Lowering *lowering, IrBuilder *builder, const LowerOutput *output,
                        IrValue *value, Bitset *written)
{
    IrValue *words[2];
    unsigned count = lower_output_words(lowering, builder, output, value, words);
    for (uint32_t i = 0, place = output->place; i < count; i++, place++) {
        if (!written || bitset_add(written, place))
            lower_build(
                builder, LOWER_OUTPUT, NULL,
                (LowerArguments){.operands = {words[i]}, .literals = {place / 4, place % 4, output->stream}});
    }
}

bool lower_gather_outputs(Lowering *lowering)
{
    const IrBlocks *blocks = &lowering->function->blocks;
    IrBuilder builder = ir_builder_at_end(blocks->items[blocks->count - 1]);
    Bitset written = bitset_new(lowering->shader->scratch, 4 * LOWER_SLOT_COUNT);
    array_foreach (const LowerOutput, output, &lowering->held_outputs) {
        IrValue *value = ir_load(&builder, output->local);
        builder.flags = output->is_relaxed ? IR_FLAG_RELAXED : 0;
        lower_write_output(lowering, &builder, output, value, &written);
    }
    return lowering->held_outputs.count;
}

bool lower_remove_undefined_outputs(Lowering *lowering)
{
    const IrBlocks *blocks = &lowering->function->blocks;
    bool progress = false;
    ir_foreach_instruction_safe (instruction, blocks->items[blocks->count - 1]) {
        if (lower_id(instruction) == LOWER_OUTPUT && ir_operand(instruction, 0)->op == IR_UNDEFINED) {
            ir_remove(instruction);
            progress = true;
        }
    }
    return progress;
}
