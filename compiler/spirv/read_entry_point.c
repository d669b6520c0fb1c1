/* Entry points, and their execution modes. */
#include "spirv/fast_math.h"
#include "spirv/reader.h"

#include <string.h>

static unsigned float_mode_of(SpvExecutionMode mode)
{
    switch (mode) {
    case SpvExecutionModeDenormFlushToZero: return IR_FLOAT_FLUSH_DENORMALS;
    case SpvExecutionModeDenormPreserve: return IR_FLOAT_KEEP_DENORMALS;
    case SpvExecutionModeRoundingModeRTE: return IR_FLOAT_ROUND_TO_EVEN;
    case SpvExecutionModeRoundingModeRTZ: return IR_FLOAT_ROUND_TO_ZERO;
    case SpvExecutionModeSignedZeroInfNanPreserve: return IR_FLOAT_KEEP_SPECIALS;
    default: return 0;
    }
}

static size_t float_size_index(uint32_t bit_size)
{
    return MIN(bit_size / 32, 2);
}

void read_float_modes(Reader *reader, uint32_t entry_function)
{
    const SpirvModule *module = reader->module;
    const uint32_t *end = module->words + module->word_count, *at = module->words + SPIRV_HEADER_WORDS;
    for (; at < end && spirv_opcode(at) != SpvOpTypeFunction; at += spirv_length(at)) {
        if (spirv_opcode(at) == SpvOpExecutionMode && float_mode_of(at[2]) &&
            (!entry_function || at[1] == entry_function))
            reader->shader->float_modes[float_size_index(at[3])] |= float_mode_of(at[2]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(reader->shader->default_freedoms); i++) {
        bool keeps_specials = reader->shader->float_modes[i] & IR_FLOAT_KEEP_SPECIALS;
        reader->shader->default_freedoms[i] =
            (IR_FREEDOM_ALL | IR_FREEDOM_REORDER) &
            ~(keeps_specials ? IR_FREEDOM_NNAN | IR_FREEDOM_NINF | IR_FREEDOM_NSZ : 0);
    }
}

/* Once an entry point gives any type a default, the others have no freedom. */
static void apply_fast_math_defaults(Reader *reader, const IrEntryPoint *entry)
{
    if (!ir_find_mode(entry, SpvExecutionModeFPFastMathDefault))
        return;
    uint8_t freedoms[3] = {0};
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        const IrExecutionMode *mode = &entry->modes.items[i];
        if (mode->mode != SpvExecutionModeFPFastMathDefault || mode->operands.count < 2)
            continue;
        const IrValue *target = mode->operands.items[0], *flags = mode->operands.items[1];
        if (target->op == IR_NAMED_TYPE && target->named_type->kind == IR_TYPE_FLOAT &&
            flags->op == IR_CONSTANT)
            freedoms[float_size_index(target->named_type->bit_size)] = spirv_freedoms_of_mode(flags->bits);
    }
    reader->shader->has_fast_math_defaults = true;
    for (size_t i = 0; i < ARRAY_SIZE(freedoms); i++)
        reader->shader->default_freedoms[i] &= freedoms[i];
}

static IrExecutionMode read_mode(Reader *reader, const uint32_t *instruction)
{
    IrExecutionMode mode = {.mode = instruction[2]};
    if (spirv_opcode(instruction) == SpvOpExecutionMode) {
        mode.literals = instruction + 3;
        mode.literal_count = spirv_length(instruction) - 3;
        return mode;
    }
    for (uint32_t i = 3; i < spirv_length(instruction); i++)
        array_push(reader->shader->arena, &mode.operands, reader_any_operand(reader, instruction[i]));
    return mode;
}

void read_entry_point(Reader *reader, const uint32_t *instruction, const Instructions *modes)
{
    Arena *arena = reader->shader->arena;
    IrEntryPoint entry = {
        .model = instruction[1],
        .stage = spirv_stage_of(instruction[1]),
        .function = reader_function(reader, instruction[2]),
        .name = (const char *)&instruction[3],
    };
    if (entry.stage == VKREFIT_STAGE_ANY)
        ir_unsupported(reader->shader, "%s shaders", spirv_enumerant_name("ExecutionModel", entry.model));
    for (uint32_t i = 3 + spirv_string_words(strlen(entry.name)); i < spirv_length(instruction); i++)
        array_push(arena, &entry.interface, reader_value(reader, instruction[i]));
    for (uint32_t i = 0; i < modes->count; i++) {
        if (modes->items[i][1] == instruction[2])
            array_push(arena, &entry.modes, read_mode(reader, modes->items[i]));
    }
    /* Selects, merged branches and many rules would need proofs about poison. */
    if (ir_find_mode(&entry, SpvExecutionModeArithmeticPoisonKHR))
        ir_unsupported(reader->shader, "arithmetic that gives poison (ArithmeticPoisonKHR)");
    apply_fast_math_defaults(reader, &entry);
    array_push(arena, &reader->shader->entry_points, entry);
}
