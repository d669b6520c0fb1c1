/* Encodes the code, and makes the list of instructions from what the words read back as. */
#include "adreno/generator.h"

/* The instruction cache fetches lines of 16 words, and the decoder reads up to 4 past the end. */
enum { WORD_ALIGNMENT = 16, TRAILING_NOPS = 4 };

AdrenoInstruction adreno_decode_entry(const BackendJob *job, const CodeEntry *entry)
{
    const AdrenoChip *chip = job->target->chip;
    const uint32_t *halves = &job->code.items[entry->offset];
    AdrenoInstruction instruction;
    if (!adreno_decode(chip->generation, (uint64_t)halves[1] << 32 | halves[0], &instruction))
        ir_internal_error(job->shader, "word %u does not decode", entry->offset / 2);
    return instruction;
}

static CodeUnit unit_of(const AdrenoInstruction *instruction)
{
    switch (adreno_category(instruction->opcode)) {
    case CATEGORY_FLOW:
    case CATEGORY_BARRIER: return CODE_UNIT_CONTROL;
    case CATEGORY_SFU: return CODE_UNIT_TRANSCENDENTAL;
    case CATEGORY_TEXTURE: return CODE_UNIT_TEXTURE;
    case CATEGORY_MEMORY:
        return adreno_has_trait(instruction->opcode, TRAIT_LOCAL) ? CODE_UNIT_SHARED : CODE_UNIT_MEMORY;
    default:
        if (adreno_format(instruction->opcode) == FORMAT_VARYING)
            return CODE_UNIT_INTERPOLATION;
        return adreno_is_shared(instruction->destination) ? CODE_UNIT_SCALAR : CODE_UNIT_ARITHMETIC;
    }
}

/* The code and the list have room for it. */
static CodeEntry *append(AdrenoGenerator *generator, AdrenoLine line)
{
    BackendJob *job = generator->job;
    uint64_t word;
    if (!adreno_encode(generator->chip->generation, &line.instruction, &word))
        ir_internal_error(generator->shader, "%s cannot be encoded",
                          adreno_opcodes[line.instruction.opcode].name);
    AdrenoInstruction *decoded = &generator->decoded[job->instructions.count];
    CodeEntry *entry = &job->instructions.items[job->instructions.count++];
    *entry = (CodeEntry){.offset = job->code.count, .origin = line.origin, .block = line.block};
    job->code.items[job->code.count++] = (uint32_t)word;
    job->code.items[job->code.count++] = word >> 32;

    *decoded = adreno_decode_entry(job, entry);
    entry->unit = unit_of(decoded);
    entry->cycles = adreno_steps(decoded) + decoded->nops;
    return entry;
}

void adreno_assemble(AdrenoGenerator *generator)
{
    BackendJob *job = generator->job;
    const AdrenoLines *lines = &generator->lines;
    uint32_t *addresses = arena_array(generator->shader->scratch, uint32_t, lines->label_count);
    uint32_t count = 0;
    array_foreach (const AdrenoLine, line, lines) {
        if (adreno_is_label(line))
            addresses[line->label] = count;
        else
            count++;
    }

    uint32_t padded = MAX(round_up(count, WORD_ALIGNMENT), count + TRAILING_NOPS);
    array_reserve(generator->arena, &job->code, 2 * padded);
    array_reserve(generator->arena, &job->instructions, padded);
    generator->decoded = arena_array(generator->arena, AdrenoInstruction, padded);
    array_foreach (AdrenoLine, line, lines) {
        if (adreno_is_branch(line))
            line->instruction.offset = (int32_t)(addresses[line->label] - job->instructions.count);
        if (!adreno_is_label(line))
            append(generator, *line);
    }
    while (job->instructions.count < padded)
        append(generator, (AdrenoLine){.instruction.opcode = OP_NOP})->cycles = 0; /* it never runs */
}
