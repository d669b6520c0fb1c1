/* One instruction as text, in the very spelling of Mesa's disassembler, so that the two can be compared. */
#include "adreno/isa.h"
#include "ir/float_bits.h"

#include <math.h>
#include <string.h>

static const char *const type_names[] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8", "u8_32"};

static void put(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

static void put_if(Text *text, bool condition, const char *string)
{
    if (condition)
        put(text, string);
}

static void print_place(Text *text, AdrenoOperand operand)
{
    bool is_const = operand.kind == OPERAND_CONST || operand.kind == OPERAND_RELATIVE_CONST;
    char file = is_const ? 'c' : 'r';
    put_if(text, operand.is_half, "h");
    if (operand.kind == OPERAND_RELATIVE_REGISTER || operand.kind == OPERAND_RELATIVE_CONST) {
        if (operand.value)
            text_format(text, "%c<a0.x + %d>", file, operand.value);
        else
            text_format(text, "%c<a0.x>", file);
        return;
    }
    int number = operand.value / 4;
    char component = "xyzw"[operand.value % 4];
    if (!is_const && (number == A6_A0 / 4 || number == A6_P0 / 4))
        text_format(text, "%c0.%c", number == A6_A0 / 4 ? 'a' : 'p', component);
    else
        text_format(text, "%c%d.%c", file, number, component);
}

static void print_operand(Text *text, AdrenoOperand operand)
{
    if (operand.negate || operand.absolute)
        text_format(text, "(%s%s)", operand.absolute ? "abs" : "", operand.negate ? "neg" : "");
    put_if(text, operand.steps, "(r)");
    if (operand.kind == OPERAND_FLOAT)
        text_format(text, "%s(%s)", operand.is_half ? "h" : "",
                    operand.value < A6_FLOAT_COUNT ? adreno_float_table[operand.value].name : "?");
    else if (operand.kind == OPERAND_IMMEDIATE)
        text_format(text, operand.is_half ? "h(%d)" : "%d", operand.value);
    else
        print_place(text, operand);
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
    AdrenoFormat format = adreno_opcodes[instruction->opcode].format;
    return format == FORMAT_COMPARE || format == FORMAT_VARYING || format == FORMAT_SPECIAL;
}

static void print_prefixes(Text *text, const AdrenoInstruction *instruction)
{
    unsigned flags = instruction->flags;
    put_if(text, flags & A6_SY, "(sy)");
    put_if(text, flags & A6_SS, "(ss)");
    put_if(text, flags & A6_EQ_HELPERS, "(eq)");
    put_if(text, flags & A6_JP, "(jp)");
    put_if(text, flags & A6_SAT && saturates_early(instruction), "(sat)");
    if (instruction->repeat && instruction->opcode != A6_MOVMSK)
        text_format(text, "(rpt%d)", instruction->repeat);
    if (instruction->nops)
        text_format(text, "(nop%d) ", instruction->nops);
    put_if(text, flags & A6_UL, "(ul)");
}

static void print_flow(Text *text, const AdrenoInstruction *instruction)
{
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instruction->opcode];
    put(text, info->name);
    if (instruction->opcode == A6_GETLAST)
        text_format(text, ".w%d", 2 << instruction->mode);
    for (unsigned i = 0; i < info->source_count; i++) {
        text_format(text, "%s %s", i ? "," : "", instruction->sources[i].negate ? "!" : "");
        print_place(text, instruction->sources[i]);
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
    case A6_F16: print_float(text, bits & 0xffff, 16); break;
    case A6_F32: print_float(text, bits, 32); break;
    case A6_U32: text_format(text, bits > 0x1000 ? "0x%x" : "%u", bits); break;
    case A6_S16: text_format(text, "%d", (int16_t)bits); break;
    case A6_S32: text_format(text, "%d", (int32_t)bits); break;
    default: text_format(text, "%u", bits);
    }
}

/* "a0.x" or "a1.x" for the moves that have a name of their own, else NULL. */
static const char *address_destination(const AdrenoInstruction *instruction)
{
    AdrenoOperand destination = instruction->destination;
    if (instruction->opcode != A6_MOV || destination.kind != OPERAND_REGISTER ||
        instruction->type != instruction->source_type)
        return NULL;
    if (destination.value == A6_A0 && instruction->type == A6_S16)
        return "a0.x";
    return destination.value == A6_A1 && instruction->type == A6_U16 ? "a1.x" : NULL;
}

static void print_move(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const roundings[] = {"", "(even)", "(pos_infinity)", "(neg_infinity)"};
    const AdrenoOperand *sources = instruction->sources;
    const char *address = address_destination(instruction);
    bool converts = instruction->opcode == A6_MOV && instruction->type != instruction->source_type;
    if (address)
        text_format(text, "mova%s%s ", address[1] == '1' ? "1" : "", sources[0].steps ? ".u" : "");
    else
        text_format(text, "%s.%s%s ", converts ? "cov" : adreno_opcodes[instruction->opcode].name,
                    type_names[instruction->source_type], type_names[instruction->type]);
    put(text, roundings[instruction->mode]);
    put_if(text, instruction->flags & A6_SAT, "(sat)");
    if (address)
        put(text, address);
    else
        print_place(text, instruction->destination);

    print_next(text, sources[2]);
    put(text, ", ");
    if (sources[0].kind == OPERAND_IMMEDIATE)
        print_move_immediate(text, sources[0].value, instruction->source_type);
    else
        print_operand(text, sources[0]);
    print_next(text, sources[1]);
}

static void print_alu(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const conditions[] = {".lt", ".le", ".gt", ".ge", ".eq", ".ne", ".6", ".7"};
    AdrenoFormat format = adreno_opcodes[instruction->opcode].format;
    AdrenoOperand destination = instruction->destination;
    text_format(text, "%s%s ", adreno_opcodes[instruction->opcode].name,
                format == FORMAT_COMPARE ? conditions[instruction->mode] : "");
    put_if(text, instruction->flags & A6_SAT && !saturates_early(instruction), "(sat)");
    put_if(text, instruction->flags & A6_EI, "(ei)");
    if (adreno_category(instruction->opcode) == 2 && destination.value / 4 == A6_A0 / 4) {
        put(text, "u");
        destination = adreno_register(A6_P0 + destination.value % 4, false);
    }
    print_place(text, destination);
    for (unsigned i = 0; i < A6_MAX_SOURCES; i++) {
        AdrenoOperand source = instruction->sources[i];
        print_next(text,
                   format == FORMAT_SHIFT && source.kind == OPERAND_IMMEDIATE ? as_full(source) : source);
        /* Category 3 alone spells out an offset of zero. */
        if (source.kind >= OPERAND_RELATIVE_REGISTER && !source.value &&
            adreno_category(instruction->opcode) == 3) {
            text->count--;
            put(text, " + 0>");
        }
    }
}

static void print_texture_suffixes(Text *text, const AdrenoInstruction *instruction)
{
    unsigned flags = instruction->flags;
    AdrenoTextureMode mode = instruction->mode;
    if (instruction->opcode == A6_BRCST)
        text_format(text, ".w%d", 2 << instruction->mode);
    put_if(text, flags & A6_3D, ".3d");
    put_if(text, flags & A6_ARRAY, ".a");
    put_if(text, flags & A6_OFFSETS, ".o");
    put_if(text, flags & A6_PROJECTIVE, ".p");
    put_if(text, flags & A6_SHADOW, ".s");
    put_if(text, flags & A6_VECTOR, ".v");
    if (flags & A6_EXTENDED) {
        bool is_uniform =
            mode == A6_TEXTURE_BOUND_UNIFORM || mode == A6_TEXTURE_A1_UNIFORM || mode == A6_TEXTURE_UNIFORM;
        put_if(text, mode < A6_TEXTURE_IMMEDIATE, is_uniform ? ".s2en.uniform" : ".s2en.nonuniform");
        if (mode != A6_TEXTURE_BOUND_UNIFORM && mode != A6_TEXTURE_BOUND_NONUNIFORM)
            text_format(text, ".base%d", instruction->base);
    }
    put_if(text, instruction->opcode == A6_ISAM && !(flags & A6_LINEAR), ".1d");
    put_if(text, flags & A6_CLAMP, ".clp");
}

static void print_texture(Text *text, const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    put(text, adreno_opcodes[opcode].name);
    print_texture_suffixes(text, instruction);
    if (instruction->type == A6_U8_32)
        put(text, ".rck ");
    else if (opcode == A6_DSXPP || opcode == A6_DSYPP)
        put(text, " ");
    else
        text_format(text, " (%s)", type_names[instruction->type]);
    put(text, "(");
    for (unsigned i = 0; i < 4; i++)
        text_append(text, &"xyzw"[i], instruction -> write_mask >> i & 1);
    put(text, ")");
    print_place(text, instruction->destination);

    print_next(text, instruction->sources[SOURCE_ADDRESS]);
    if (instruction->flags & A6_HAS_OFFSET && instruction->offset)
        text_format(text, "+%d", instruction->offset);
    print_next(text, instruction->sources[SOURCE_DATA]);
    print_next(text, instruction->sources[SOURCE_DESCRIPTOR]);
    if (instruction->sources[SOURCE_DESCRIPTOR].kind == OPERAND_NONE) {
        if (adreno_has_trait(opcode, TRAIT_SAMPLER))
            text_format(text, ", s#%d", instruction->sampler);
        if (adreno_has_trait(opcode, TRAIT_TEXTURE) && !adreno_reads_a1(instruction))
            text_format(text, ", t#%d", instruction->texture);
    }
    put_if(text, adreno_reads_a1(instruction), ", a1.x");
}

static void print_shape(Text *text, const AdrenoInstruction *instruction)
{
    AdrenoFormat format = adreno_opcodes[instruction->opcode].format;
    bool is_wide =
        instruction->type == A6_U8 && (format == FORMAT_BUFFER_ATOMIC || format == FORMAT_GLOBAL_ATOMIC);
    text_format(text, ".%s.%dd.%s%s.%d", instruction->flags & A6_TYPED ? "typed" : "untyped",
                instruction->last_dimension + 1, is_wide ? "u64" : type_names[instruction->type],
                instruction->flags & A6_RESIDENCY ? ".rck" : "", instruction->last_component + 1);
}

static void print_descriptor_access(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const modes[] = {".imm", ".uniform", ".nonuniform", ".3"};
    const AdrenoOperand *sources = instruction->sources;
    if (instruction->opcode == A6_LDC)
        text_format(text, "%s.offset%d.%d", instruction->flags & A6_TO_SHARED ? ".u" : "",
                    instruction->last_dimension, instruction->last_component + 1);
    else if (instruction->opcode == A6_LDC_K)
        text_format(text, ".%d.k", instruction->last_component + 1);
    else
        print_shape(text, instruction);
    put(text, modes[instruction->mode]);
    if (instruction->flags & A6_BINDLESS)
        text_format(text, ".base%d", instruction->base);
    put(text, " ");

    if (instruction->opcode == A6_LDC_K)
        put(text, "c[a1.x]");
    else
        print_place(text, instruction->opcode == A6_STIB ? sources[SOURCE_DATA] : instruction->destination);
    print_next(text, sources[SOURCE_ADDRESS]);
    if (instruction->offset)
        text_format(text, "+%d", instruction->offset);
    print_next(text, sources[SOURCE_DESCRIPTOR]);
}

static void print_address(Text *text, const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    bool is_private = opcode == A6_LDP || opcode == A6_STP;
    put(text, adreno_has_trait(opcode, TRAIT_GLOBAL) ? "g[" : is_private ? "p[" : "l[");
    print_operand(text, instruction->sources[SOURCE_ADDRESS]);
    if (instruction->offset)
        text_format(text, "%+d", instruction->offset);
    put(text, "]");
}

static void print_address_access(Text *text, const AdrenoInstruction *instruction)
{
    AdrenoOpcode opcode = instruction->opcode;
    const AdrenoOperand *sources = instruction->sources;
    text_format(text, ".%s ", type_names[instruction->type]);
    if (opcode == A6_STC) {
        if (!(instruction->flags & A6_PLUS_A1))
            text_format(text, "c[%d]", instruction->offset);
        else
            text_format(text, instruction->offset ? "c[a1.x+%d]" : "c[a1.x]", instruction->offset);
        print_next(text, as_full(sources[SOURCE_ADDRESS]));
    } else if (adreno_has_trait(opcode, TRAIT_STORE)) {
        print_address(text, instruction);
        print_next(text, opcode == A6_STG ? sources[SOURCE_DATA] : as_full(sources[SOURCE_DATA]));
    } else {
        print_place(text, opcode == A6_LDL ? as_full(instruction->destination) : instruction->destination);
        put(text, ", ");
        print_address(text, instruction);
    }
    text_format(text, ", %d", (uint8_t)(instruction->last_component + 1));
}

static void print_memory(Text *text, const AdrenoInstruction *instruction)
{
    static const char *const shuffles[] = {"0", "xor", "up", "down", "4", "5", "rup", "rdown"};
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instruction->opcode];
    put(text, info->name);
    switch (info->format) {
    case FORMAT_LOAD:
    case FORMAT_STORE:
    case FORMAT_CONST_STORE: print_address_access(text, instruction); return;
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
    print_place(text, instruction->destination);
    if (info->format == FORMAT_SHARED_ATOMIC) {
        put(text, ", ");
        print_address(text, instruction);
    } else {
        print_next(text, instruction->sources[SOURCE_ADDRESS]);
    }
    print_next(text, instruction->sources[SOURCE_DATA]);
}

static void print_barrier(Text *text, const AdrenoInstruction *instruction)
{
    put(text, adreno_opcodes[instruction->opcode].name);
    put_if(text, instruction->flags & A6_FENCE_GLOBAL, ".g");
    put_if(text, instruction->flags & A6_FENCE_LOCAL, ".l");
    put_if(text, instruction->flags & A6_FENCE_READS, ".r");
    put_if(text, instruction->flags & A6_FENCE_WRITES, ".w");
}

void adreno_print(Text *text, const AdrenoInstruction *instruction)
{
    print_prefixes(text, instruction);
    if (instruction->opcode == A6_MOVMSK) {
        text_format(text, "movmsk.w%d ", 32 * (instruction->repeat + 1));
        print_place(text, instruction->destination);
        return;
    }
    switch (adreno_category(instruction->opcode)) {
    case 0: print_flow(text, instruction); break;
    case 1: print_move(text, instruction); break;
    case 5: print_texture(text, instruction); break;
    case 6: print_memory(text, instruction); break;
    case 7: print_barrier(text, instruction); break;
    default: print_alu(text, instruction);
    }
}
