/* Encodes the code, and lists it from the encoded words. */
#include "adreno/generator.h"

/* The instruction cache fetches lines of 16 words, and the decoder reads up to 4 past the end. */
enum { WORD_ALIGNMENT = 16, TRAILING_NOPS = 4 };

const uint32_t *adreno_assemble(AdrenoGenerator *generator, const AdrenoCode *code)
{
    uint32_t *addresses = arena_array(generator->arena, uint32_t, code->label_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->lines.count; i++) {
        const AdrenoInstruction *instruction = &code->lines.items[i].instruction;
        if (instruction->opcode == A6_LABEL)
            addresses[instruction->offset] = count;
        else
            count++;
    }

    uint32_t padded =
        MAX((count + WORD_ALIGNMENT - 1) / WORD_ALIGNMENT * WORD_ALIGNMENT, count + TRAILING_NOPS);
    uint32_t *words = arena_array(generator->arena, uint32_t, 2 * padded);
    uint32_t *locations = arena_array(generator->arena, uint32_t, padded);
    generator->job->code = (Words){words, 2 * padded, 2 * padded};
    for (uint32_t i = 0, address = 0; i < code->lines.count; i++) {
        AdrenoInstruction instruction = code->lines.items[i].instruction;
        if (instruction.opcode == A6_LABEL)
            continue;
        if (adreno_is_branch(&instruction))
            instruction.offset = (int32_t)(addresses[instruction.offset] - address);
        uint64_t word;
        if (!adreno_encode(&instruction, &word))
            ir_internal_error(generator->shader, "an operand of %s does not fit",
                              adreno_opcodes[instruction.opcode].name);
        words[2 * address] = (uint32_t)word;
        words[2 * address + 1] = word >> 32;
        locations[address++] = code->lines.items[i].location;
    }
    return locations;
}

AdrenoInstruction adreno_decode_at(const AdrenoGenerator *generator, uint32_t address)
{
    const uint32_t *words = &generator->job->code.items[2 * address];
    AdrenoInstruction instruction;
    if (!adreno_decode((uint64_t)words[1] << 32 | words[0], &instruction))
        ir_internal_error(generator->shader, "word %u does not decode", address);
    return instruction;
}

static void describe_registers(Text *text, const char *role, const AdrenoPort *port)
{
    text_format(text, "; %s %sr%u.%c, mask 0x%x: ", role, port->is_half ? "h" : "", port->first_register / 4,
                "xyzw"[port->first_register % 4], port -> mask);
}

static void describe_input(Text *text, const AdrenoLaunch *launch, const AdrenoPort *port)
{
    static const char *const names[LOWER_SYSTEM_VALUE_COUNT] = {
        [LOWER_VERTEX_INDEX] = "vertex index", [LOWER_INSTANCE_INDEX] = "instance index",
        [LOWER_VIEW_INDEX] = "view index",     [LOWER_FRAG_COORD] = "fragment position",
        [LOWER_FRONT_FACING] = "facing",       [LOWER_SAMPLE_ID] = "sample index",
        [LOWER_SAMPLE_MASK_IN] = "coverage",   [LOWER_LOCAL_ID] = "local id",
    };
    describe_registers(text, "input", port);
    if (port->kind == ADRENO_INPUT_ATTRIBUTE) {
        text_format(text, "attribute %u\n", port->index);
    } else if (port->kind == ADRENO_INPUT_SYSTEM) {
        text_format(text, "%s\n", names[port->index] ? names[port->index] : "barycentrics");
    } else {
        const AdrenoPrefetch *prefetch = &launch->prefetches.items[port->index];
        text_format(text, "prefetch of texture %u at varying %u\n", prefetch->texture, prefetch->varying);
    }
}

static void describe_output(Text *text, const AdrenoPort *port)
{
    static const char *const names[LOWER_SLOT_COUNT] = {
        [LOWER_SLOT_POSITION] = "position",
        [LOWER_SLOT_POINT_SIZE] = "point size",
        [LOWER_SLOT_DISTANCES0] = "distances 0",
        [LOWER_SLOT_DISTANCES1] = "distances 1",
        [LOWER_SLOT_LAYER] = "layer",
        [LOWER_SLOT_VIEWPORT] = "viewport",
        [LOWER_SLOT_SHADING_RATE] = "shading rate",
        [LOWER_SLOT_DEPTH] = "depth",
        [LOWER_SLOT_STENCIL] = "stencil",
        [LOWER_SLOT_SAMPLE_MASK] = "sample mask",
    };
    describe_registers(text, "output", port);
    if (names[port->index])
        text_format(text, "%s\n", names[port->index]);
    else
        text_format(text, "location %u\n", port->index);
}

static void describe_launch(Text *text, const AdrenoLaunch *launch)
{
    for (uint32_t i = 0; i < launch->inputs.count; i++)
        describe_input(text, launch, &launch->inputs.items[i]);
    for (uint32_t i = 0; i < launch->outputs.count; i++)
        describe_output(text, &launch->outputs.items[i]);
    for (uint32_t i = 0; i < launch->literals.count; i += 4) {
        text_format(text, "; c%u =", (launch->first_literal + i) / 4);
        for (uint32_t j = i; j < MIN(i + 4, launch->literals.count); j++)
            text_format(text, " 0x%08x", launch->literals.items[j]);
        text_append(text, "\n", 1);
    }
}

void adreno_write_listing(AdrenoGenerator *generator, const uint32_t *locations)
{
    BackendJob *job = generator->job;
    Text text = {.arena = generator->arena};
    MachineSourceQuoter quoter = {.job = job, .comment = "; "};
    describe_launch(&text, generator->launch);
    for (uint32_t address = 0; address < job->code.count / 2; address++) {
        AdrenoInstruction instruction = adreno_decode_at(generator, address);
        machine_quote_source(&quoter, &text, locations[address]);
        adreno_print(&text, &instruction);
        text_append(&text, "\n", 1);
    }
    job->listing = text_string(&text);
}
