/* One instruction as text, in the very spelling of Mesa's disassembler, so that the two can be compared. */
#include "adreno/formats.h"
#include "ir/float_bits.h"

#include <math.h>
#include <string.h>

static const char *const type_names[] = {
    [TYPE_F16] = "f16", [TYPE_F32] = "f32", [TYPE_U16] = "u16", [TYPE_U32] = "u32",
    [TYPE_S16] = "s16", [TYPE_S32] = "s32", [TYPE_U8] = "u8",   [TYPE_U8_32] = "u8_32",
};

static const char *const component_names[] = {"x", "y", "z", "w"};

static void put(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

static void put_if(Text *text, bool condition, const char *string)
{
    if (condition)
        put(text, string);
}

static void print_relative(Text *text, AdrenoOperand operand, bool spells_zero)
{
    text_format(text, "%s%c<a0.x", operand.is_half ? "h" : "",
                operand.kind == OPERAND_RELATIVE_CONST ? 'c' : 'r');
    if (operand.value || spells_zero)
        text_format(text, " + %d", operand.value);
    put(text, ">");
}

void adreno_print_place(Text *text, AdrenoOperand operand)
{
    if (adreno_is_relative(operand)) {
        print_relative(text, operand, false);
        return;
    }
    bool is_const = operand.kind == OPERAND_CONST;
    put_if(text, operand.is_half, "h");
    int number = operand.value / 4;
    const char *component = component_names[operand.value % 4];
    if (!is_const && (number == REGISTER_A0 / 4 || number == REGISTER_P0 / 4))
        text_format(text, "%c0.%s", number == REGISTER_A0 / 4 ? 'a' : 'p', component);
    else
        text_format(text, "%c%d.%s", is_const ? 'c' : 'r', number, component);
}

static void print_modifiers(Text *text, AdrenoOperand operand)
{
    put_if(text, operand.is_last, "(last)");
    if (operand.negate || operand.absolute)
        text_format(text, "(%s%s)", operand.absolute ? "abs" : "", operand.negate ? "neg" : "");
    put_if(text, operand.steps, "(r)");
}

static void print_operand(Text *text, AdrenoOperand operand)
{
    print_modifiers(text, operand);
    if (operand.kind == OPERAND_FLOAT)
        text_format(text, "%s(%s)", operand.is_half ? "h" : "",
                    operand.value < FLOAT_TABLE_SIZE ? adreno_float_table[operand.value].name : "?");
    else if (operand.kind == OPERAND_IMMEDIATE)
        text_format(text, operand.is_half ? "h(%d)" : "%d", operand.value);
    else
        adreno_print_place(text, operand);
}

static void print_next(Text *text, AdrenoOperand operand)
{
    if (operand.kind == OPERAND_NONE)
        return;
    put(text, ", ");
    print_operand(text, operand);
}

/* Mesa leaves out the `h` of some operands. */
static AdrenoOperand as_full(AdrenoOperand operand)
{
    operand.is_half = false;
    return operand;
}

static bool saturates_early(const AdrenoInstruction *instruction)
{
    AdrenoFormat format = adreno_format(instruction->opcode);
    return format == FORMAT_COMPARE || format == FORMAT_VARYING || format == FORMAT_SPECIAL;
}

static void print_prefixes(Text *text, const AdrenoInstruction *instruction)
{
    unsigned flags = instruction->flags;
    put_if(text, flags & FLAG_SY, "(sy)");
    put_if(text, flags & FLAG_SS, "(ss)");
    put_if(text, flags & FLAG_EQ, "(eq)");
    put_if(text, flags & FLAG_JP, "(jp)");
    put_if(text, flags & FLAG_EOLM, "(eolm)");
    put_if(text, flags & FLAG_EOGM, "(eogm)");
    put_if(text, flags & FLAG_SAT && saturates_early(instruction), "(sat)");
    if (instruction->repeat && instruction->opcode != OP_MOVMSK &&
        adreno_format(instruction->opcode) != FORMAT_DOT)
        text_format(text, "(rpt%d)", instruction->repeat);
    if (instruction->nops)
        text_format(text, "(nop%d) ", instruction->nops);
    put_if(text, flags & FLAG_UL, "(ul)");
}

static void print_flow(Text *text, const AdrenoInstruction *instruction)
{
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instruction->opcode];
    put(text, info->name);
    if (instruction->opcode == OP_GETLAST)
        text_format(text, ".w%d", 2 << instruction->mode);
    for (unsigned i = 0; i < info->source_count; i++) {
        text_format(text, "%s %s", i ? "," : "", instruction->sources[i].negate ? "!" : "");
        adreno_print_place(text, instruction->sources[i]);
    }
    if (info->traits & TRAIT_TARGET)
        text_format(text, "%s #%d", info->source_count ? "," : "", instruction->offset);
}

static void print_float(Text *text, uint32_t bits, unsigned bit_size)
{
    double value = ir_float_from_bits(bits, bit_size);
    put(text, bit_size == 16 ? "h(" : "(");
    if (value == trunc(value) && isfinite(value))
        text_format(text, "%.0f.0", value);
    else
        text_float(text, value, bit_size == 16 ? 5 : 9);
    put(text, ")");
}

static void print_move_immediate(Text *text, uint32_t bits, AdrenoType type)
{
    switch (type) {
    case TYPE_F16: print_float(text, bits & 0xffff, 16); break;
    case TYPE_F32: print_float(text, bits, 32); break;
    case TYPE_U32: text_format(text, bits > 0x1000 ? "0x%x" : "%u", bits); break;
    case TYPE_S16: text_format(text, "%d", (int16_t)bits); break;
    case TYPE_S32: text_format(text, "%d", (int32_t)bits); break;
    default: text_format(text, "%u", bits);
    }
}

/* "a0.x" or "a1.x" for the moves that have a name of their own, else NULL. */
static const char *address_destination(const AdrenoInstruction *instruction)
{
    AdrenoOperand destination = instruction->destination;
    if (instruction->opcode != OP_MOV || destination.kind != OPERAND_REGISTER ||
        instruction->type != instruction->source_type)
        return NULL;
    if (destination.value == REGISTER_A0 && instruction->type == TYPE_S16)
        return "a0.x";
    return destination.value == REGISTER_A1 && instruction->type == TYPE_U16 ? "a1.x" : NULL;
}

static void print_move(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const roundings[] = {"", "(even)", "(pos_infinity)", "(neg_infinity)"};
    const AdrenoOperand *sources = instruction->sources;
    const char *address = address_destination(instruction);
    bool converts = instruction->opcode == OP_MOV && instruction->type != instruction->source_type;
    if (address)
        text_format(text, "mova%s%s ", address[1] == '1' ? "1" : "", sources[0].steps ? ".u" : "");
    else
        text_format(text, "%s.%s%s ", converts ? "cov" : adreno_opcodes[instruction->opcode].name,
                    type_names[instruction->source_type], type_names[instruction->type]);
    put(text, roundings[instruction->mode]);
    put_if(text, instruction->flags & FLAG_SAT, "(sat)");
    if (address)
        put(text, address);
    else
        adreno_print_place(text, instruction->destination);

    print_next(text, sources[2]);
    put(text, ", ");
    if (sources[0].kind == OPERAND_IMMEDIATE)
        print_move_immediate(text, sources[0].value, instruction->source_type);
    else
        print_operand(text, sources[0]);
    print_next(text, sources[1]);
}

static void print_alu_source(Text *text, AdrenoOpcode opcode, AdrenoOperand source)
{
    /* Category 3 alone spells out an offset of zero. */
    if (adreno_is_relative(source) && adreno_category(opcode) == CATEGORY_ALU3) {
        put(text, ", ");
        print_modifiers(text, source);
        print_relative(text, source, true);
        return;
    }
    bool has_no_width = adreno_format(opcode) == FORMAT_SHIFT && source.kind == OPERAND_IMMEDIATE;
    print_next(text, has_no_width ? as_full(source) : source);
}

static void print_alu(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const conditions[] = {".lt", ".le", ".gt", ".ge", ".eq", ".ne", ".6", ".7"};
    AdrenoFormat format = adreno_format(instruction->opcode);
    AdrenoOperand destination = instruction->destination;
    put(text, adreno_opcodes[instruction->opcode].name);
    if (format == FORMAT_DOT)
        text_format(text, ".%s.%s", instruction->mode == DOT_MIXED ? "mixed" : "unsigned",
                    instruction->flags & FLAG_HIGH ? "high" : "low");
    text_format(text, "%s ", format == FORMAT_COMPARE ? conditions[instruction->mode] : "");
    put_if(text, instruction->flags & FLAG_SAT && !saturates_early(instruction), "(sat)");
    put_if(text, instruction->flags & FLAG_EI, "(ei)");
    /* Mesa gives the scalar ALU's predicates the width of their sources. */
    put_if(text, destination.is_uniform, instruction->sources[0].is_half ? "hu" : "u");
    adreno_print_place(text, destination);
    for (unsigned i = 0; i < MAX_SOURCES; i++)
        print_alu_source(text, instruction->opcode, instruction->sources[i]);
}

static void print_texture_suffixes(Text *text, const AdrenoInstruction *instruction)
{
    unsigned flags = instruction->flags;
    AdrenoTextureModeInfo mode = adreno_texture_mode(instruction);
    if (instruction->opcode == OP_BRCST)
        text_format(text, ".w%d", 2 << instruction->mode);
    put_if(text, flags & FLAG_3D, ".3d");
    put_if(text, flags & FLAG_ARRAY, ".a");
    put_if(text, flags & FLAG_OFFSETS, ".o");
    put_if(text, flags & FLAG_PROJECTIVE, ".p");
    put_if(text, flags & FLAG_SHADOW, ".s");
    put_if(text, flags & FLAG_VECTOR, ".v");
    put_if(text, mode.has_index_registers, mode.is_uniform ? ".s2en.uniform" : ".s2en.nonuniform");
    if (mode.is_bindless)
        text_format(text, ".base%d", instruction->base);
    put_if(text, instruction->opcode == OP_ISAM && !(flags & FLAG_LINEAR), ".1d");
    put_if(text, flags & FLAG_CLAMP, ".clp");
}

/* Whether the word has a field for the member of AdrenoInstruction at `offset`. */
static bool has_number(AdrenoGeneration generation, const AdrenoInstruction *instruction, size_t offset)
{
    adreno_foreach_field (field, instruction->opcode) {
        if (field->kind == FIELD_NUMBER && field->target == offset &&
            adreno_field_is_present(field, generation, instruction))
            return true;
    }
    return false;
}

static void print_texture(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    put(text, adreno_opcodes[opcode].name);
    print_texture_suffixes(text, instruction);
    if (instruction->type == TYPE_RESIDENCY)
        put(text, ".rck ");
    else if (opcode == OP_DSXPP || opcode == OP_DSYPP)
        put(text, " ");
    else
        text_format(text, " (%s)", type_names[instruction->type]);
    put(text, "(");
    for (unsigned i = 0; i < 4; i++)
        put_if(text, instruction->write_mask >> i & 1, component_names[i]);
    put(text, ")");
    adreno_print_place(text, instruction->destination);

    print_next(text, instruction->sources[SOURCE_ADDRESS]);
    if (instruction->flags & FLAG_HAS_OFFSET && instruction->offset)
        text_format(text, "+%d", instruction->offset);
    print_next(text, instruction->sources[SOURCE_DATA]);
    print_next(text, instruction->sources[SOURCE_DESCRIPTOR]);
    if (adreno_has_trait(opcode, TRAIT_SAMPLER) &&
        has_number(generation, instruction, offsetof(AdrenoInstruction, sampler)))
        text_format(text, ", s#%d", instruction->sampler);
    if (adreno_has_trait(opcode, TRAIT_TEXTURE) &&
        has_number(generation, instruction, offsetof(AdrenoInstruction, texture)))
        text_format(text, ", t#%d", instruction->texture);
    put_if(text, adreno_reads_a1(instruction), ", a1.x");
}

static void print_shape(Text *text, const AdrenoInstruction *instruction)
{
    bool is_wide = adreno_data_words(instruction) == 2;
    text_format(text, ".%s.%dd.%s%s.%d", instruction->flags & FLAG_TYPED ? "typed" : "untyped",
                instruction->last_dimension + 1, is_wide ? "u64" : type_names[instruction->type],
                instruction->flags & FLAG_RESIDENCY ? ".rck" : "", instruction->last_component + 1);
}

static void print_descriptor_access(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const modes[] = {".imm", ".uniform", ".nonuniform", ".3"};
    const AdrenoOperand *sources = instruction->sources;
    if (instruction->opcode == OP_LDC)
        text_format(text, "%s.offset%d.%d", instruction->flags & FLAG_TO_SHARED ? ".u" : "",
                    instruction->last_dimension, instruction->last_component + 1);
    else if (instruction->opcode == OP_LDC_K)
        text_format(text, ".%d.k", instruction->last_component + 1);
    else
        print_shape(text, instruction);
    put(text, modes[instruction->mode]);
    if (instruction->flags & FLAG_BINDLESS)
        text_format(text, ".base%d", instruction->base);
    put(text, " ");

    if (instruction->opcode == OP_LDC_K)
        put(text, "c[a1.x]");
    else
        adreno_print_place(text,
                           instruction->opcode == OP_STIB ? sources[SOURCE_DATA] : instruction->destination);
    print_next(text, sources[SOURCE_ADDRESS]);
    if (instruction->offset)
        text_format(text, "+%d", instruction->offset);
    print_next(text, sources[SOURCE_DESCRIPTOR]);
}

/* An a6xx counts elements: it shifts the index by `mode`, and then adds the offset. */
static void print_index(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction)
{
    Text index = {.arena = text->arena};
    print_operand(&index, instruction->sources[SOURCE_DESCRIPTOR]);
    const char *name = text_string(&index);
    int offset = instruction->offset, shift = instruction->mode,
        size = __builtin_ctz(adreno_type_size(instruction->type));
    if (generation == ADRENO_A7XX)
        text_format(text, "+%s+%d", name, offset);
    else if (!offset)
        text_format(text, shift + size ? "+(%s<<%d)" : "+%s", name, shift + size);
    else if (!shift)
        text_format(text, "+((%s+%d)<<%d)", name, offset, size);
    else
        text_format(text, "+(((%s<<%d)+%d)<<%d)", name, shift, offset, size);
}

static void print_address(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    put(text, adreno_has_trait(opcode, TRAIT_GLOBAL)  ? "g["
              : adreno_has_trait(opcode, TRAIT_LOCAL) ? "l["
                                                      : "p[");
    print_operand(text, instruction->sources[SOURCE_ADDRESS]);
    if (opcode == OP_LDG_A || opcode == OP_STG_A)
        print_index(text, generation, instruction);
    else if (instruction->offset)
        text_format(text, "%+d", instruction->offset);
    put(text, "]");
}

static void print_address_access(Text *text, AdrenoGeneration generation,
                                 const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    const AdrenoOperand *sources = instruction->sources;
    text_format(text, ".%s ", type_names[instruction->type]);
    if (opcode == OP_STC || opcode == OP_STSC) {
        if (!(instruction->flags & FLAG_PLUS_A1))
            text_format(text, "c[%d]", instruction->offset);
        else
            text_format(text, instruction->offset ? "c[a1.x+%d]" : "c[a1.x]", instruction->offset);
        print_next(text, as_full(sources[SOURCE_ADDRESS]));
    } else if (adreno_has_trait(opcode, TRAIT_STORE)) {
        print_address(text, generation, instruction);
        print_next(text, adreno_has_trait(opcode, TRAIT_GLOBAL) ? sources[SOURCE_DATA]
                                                                : as_full(sources[SOURCE_DATA]));
    } else {
        adreno_print_place(text, adreno_has_trait(opcode, TRAIT_LOCAL) ? as_full(instruction->destination)
                                                                       : instruction->destination);
        put(text, ", ");
        print_address(text, generation, instruction);
    }
    text_format(text, ", %d", (uint8_t)(instruction->last_component + 1));
}

static void print_memory(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction)
{
    static const char *const shuffles[] = {"0", "xor", "up", "down", "4", "5", "rup", "rdown"};
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instruction->opcode];
    put(text, info->name);
    switch (info->format) {
    case FORMAT_LOAD:
    case FORMAT_STORE:
    case FORMAT_INDEXED_LOAD:
    case FORMAT_INDEXED_STORE:
    case FORMAT_CONST_FETCH:
    case FORMAT_CONST_STORE: print_address_access(text, generation, instruction); return;
    case FORMAT_SHARED_ATOMIC:
    case FORMAT_GLOBAL_ATOMIC:
        print_shape(text, instruction);
        put(text, info->format == FORMAT_SHARED_ATOMIC ? ".l " : ".g ");
        break;
    case FORMAT_SHUFFLE:
        text_format(text, ".%s.%s ", shuffles[instruction->mode], type_names[instruction->type]);
        break;
    case FORMAT_FIBER_ID: text_format(text, ".%s ", type_names[instruction->type]); break;
    default: print_descriptor_access(text, instruction); return;
    }
    adreno_print_place(text, instruction->destination);
    if (info->format == FORMAT_SHARED_ATOMIC) {
        put(text, ", ");
        print_address(text, generation, instruction);
    } else {
        print_next(text, instruction->sources[SOURCE_ADDRESS]);
    }
    print_next(text, instruction->sources[SOURCE_DATA]);
}

static void print_alias(Text *text, const AdrenoInstruction *instruction)
{
    AdrenoOperand place = instruction->destination, source = instruction->sources[0];
    unsigned bit_size = source.is_half ? 16 : 32;
    text_format(text, ".%s.%c%u.%u ", instruction->mode == ALIAS_TARGET ? "rt" : "tex",
                instruction->type == ALIAS_BITS ? 'b' : 'f', bit_size, instruction->last_component);
    if (instruction->mode == ALIAS_TARGET)
        text_format(text, "rt%d.%s", place.value / 4, component_names[place.value % 4]);
    else
        adreno_print_place(text, place);
    put(text, ", ");
    if (source.kind != OPERAND_IMMEDIATE)
        adreno_print_place(text, source);
    else if (instruction->type == ALIAS_BITS)
        text_format(text, "%s(0x%x)", source.is_half ? "h" : "", (uint32_t)source.value);
    else
        print_float(text, source.value, bit_size);
}

static void print_barrier(Text *text, const AdrenoInstruction *instruction)
{
    put(text, adreno_opcodes[instruction->opcode].name);
    if (instruction->opcode == OP_ALIAS)
        print_alias(text, instruction);
    put_if(text, instruction->flags & FLAG_FENCE_GLOBAL, ".g");
    put_if(text, instruction->flags & FLAG_FENCE_LOCAL, ".l");
    put_if(text, instruction->flags & FLAG_FENCE_READS, ".r");
    put_if(text, instruction->flags & FLAG_FENCE_WRITES, ".w");
}

void adreno_print(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction)
{
    print_prefixes(text, instruction);
    if (instruction->opcode == OP_MOVMSK) {
        text_format(text, "movmsk.w%d ", 32 * (instruction->repeat + 1));
        adreno_print_place(text, instruction->destination);
        return;
    }
    switch (adreno_category(instruction->opcode)) {
    case CATEGORY_FLOW: print_flow(text, instruction); break;
    case CATEGORY_MOVE: print_move(text, instruction); break;
    case CATEGORY_TEXTURE: print_texture(text, generation, instruction); break;
    case CATEGORY_MEMORY: print_memory(text, generation, instruction); break;
    case CATEGORY_BARRIER: print_barrier(text, instruction); break;
    default: print_alu(text, instruction);
    }
}
