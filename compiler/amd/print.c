/* One instruction as text, in the syntax that LLVM's assembler reads and its disassembler writes. */
#include "amd/generation.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Text *text;
    const AmdGeneration *generation;
    const AmdInstruction *instruction;
    const AmdFields *fields;
    bool has_operand;
} Printer;

static void put(Printer *printer, const char *string)
{
    text_append(printer->text, string, strlen(string));
}

static void put_if(Printer *printer, bool condition, const char *string)
{
    if (condition)
        put(printer, string);
}

static void begin_operand(Printer *printer)
{
    put(printer, printer->has_operand ? ", " : " ");
    printer->has_operand = true;
}

static void print_register(Printer *printer, unsigned first, unsigned size)
{
    char file = first >= AMD_VGPR ? 'v' : 's';
    unsigned index = first % AMD_VGPR;
    if (first == AMD_M0 || first == AMD_NULL) {
        put(printer, first == AMD_M0 ? "m0" : "null");
    } else if (file == 's' && first >= AMD_TRAP_SGPR && first < AMD_M0) {
        text_format(printer->text, "ttmp%u", first - AMD_TRAP_SGPR);
    } else if (file == 's' && first >= AMD_VCC) {
        put(printer, first >= AMD_EXEC ? "exec" : "vcc");
        put_if(printer, size == 1, first & 1 ? "_hi" : "_lo");
    } else if (size == 1) {
        text_format(printer->text, "%c%u", file, index);
    } else {
        text_format(printer->text, "%c[%u:%u]", file, index, index + size - 1);
    }
}

static void print_value(Printer *printer, unsigned source, unsigned size)
{
    static const char *const floats[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                         "-2.0", "4.0",  "-4.0", "0.15915494"};
    if (source == AMD_SCC)
        put(printer, "src_scc");
    else if (source == AMD_POPS_EXITING_WAVE)
        put(printer, "src_pops_exiting_wave_id");
    else if (!amd_source_is_constant(source))
        print_register(printer, source, size);
    else if (source == AMD_LITERAL)
        text_format(printer->text, "0x%x", printer->instruction->literal);
    else if (source == AMD_HALF + ARRAY_SIZE(floats) - 1 && size == 2)
        put(printer, "0.15915494309189532");
    else if (source >= AMD_HALF)
        put(printer, floats[source - AMD_HALF]);
    else
        text_format(printer->text, "%d", (int32_t)amd_constant_bits(source, 0, AMD_B32));
}

static void print_operand(Printer *printer, unsigned source, unsigned size)
{
    if (size) {
        begin_operand(printer);
        print_value(printer, source, size);
    }
}

static void print_operand_or_off(Printer *printer, unsigned source, unsigned size)
{
    begin_operand(printer);
    if (size && source != AMD_NULL)
        print_value(printer, source, size);
    else
        put(printer, "off");
}

static void print_source(Printer *printer, unsigned index)
{
    const AmdInstruction *instruction = printer->instruction;
    const AmdFields *fields = printer->fields;
    unsigned source = instruction->sources[index], size = amd_source_size(instruction, index);
    if (!size)
        return;
    bool is_packed = amd_type_is_packed(amd_info(instruction)->result);
    bool negate = !is_packed && fields->negate >> index & 1,
         absolute = !is_packed && fields->absolute >> index & 1;
    bool extend = fields->extension == AMD_SDWA && fields->sdwa.sign_extend >> index & 1;
    /* "-1.0" is another constant, not a negated one. */
    bool spell_negation = negate && !absolute && amd_source_is_constant(source);
    begin_operand(printer);
    put_if(printer, negate, spell_negation ? "neg(" : "-");
    put_if(printer, absolute, "|");
    put_if(printer, extend, "sext(");
    print_value(printer, source, size);
    put_if(printer, absolute, "|");
    put_if(printer, extend || spell_negation, ")");
}

static bool compares_into_exec(const AmdInstruction *instruction)
{
    return amd_info(instruction)->format == AMD_VOPC && instruction->destination == AMD_EXEC;
}

static void print_operands(Printer *printer)
{
    const AmdInstruction *instruction = printer->instruction;
    if (!compares_into_exec(instruction))
        print_operand(printer, instruction->destination, amd_destination_size(instruction));
    if (amd_has(instruction->opcode, AMD_CARRIES))
        print_operand(printer, instruction->carry, instruction->wave_size / 32);
    for (unsigned i = 0; i < 3; i++)
        print_source(printer, i);
}

static void print_wait(Printer *printer)
{
    AmdWait wait = printer->fields->wait;
    if (wait.vm != AMD_MAX_VM_COUNT)
        text_format(printer->text, " vmcnt(%u)", wait.vm);
    if (wait.export != AMD_MAX_EXPORT_COUNT)
        text_format(printer->text, " expcnt(%u)", wait.export);
    if (wait.lgkm != AMD_MAX_LGKM_COUNT)
        text_format(printer->text, " lgkmcnt(%u)", wait.lgkm);
}

static void print_message(Printer *printer)
{
    bool is_legacy = !amd_generation_has(printer->generation, AMD_S_SENDMSG_RTN_B64);
    int stream = printer->fields->immediate >> AMD_MESSAGE_STREAM_BIT;
    begin_operand(printer);
    switch (printer->fields->immediate - (stream << AMD_MESSAGE_STREAM_BIT)) {
    case AMD_MESSAGE_LEVELS: put(printer, "sendmsg(MSG_HS_TESSFACTOR)"); break;
    case AMD_MESSAGE_FREE_VGPRS:
        put(printer, is_legacy ? "sendmsg(MSG_GS_DONE, GS_OP_NOP)" : "sendmsg(MSG_DEALLOC_VGPRS)");
        break;
    case AMD_MESSAGE_CUT: text_format(printer->text, "sendmsg(MSG_GS, GS_OP_CUT, %d)", stream); break;
    case AMD_MESSAGE_EMIT: text_format(printer->text, "sendmsg(MSG_GS, GS_OP_EMIT, %d)", stream); break;
    case AMD_MESSAGE_ORDERED_DONE: put(printer, "sendmsg(MSG_ORDERED_PS_DONE)"); break;
    case AMD_MESSAGE_ALLOCATE: put(printer, "sendmsg(MSG_GS_ALLOC_REQ)"); break;
    case AMD_MESSAGE_GET_TIME: put(printer, "sendmsg(MSG_RTN_GET_REALTIME)"); break;
    default: text_format(printer->text, "%d", printer->fields->immediate);
    }
}

static void print_delay(Printer *printer)
{
    static const char *const waits[16] = {"NO_DEP",
                                          "VALU_DEP_1",
                                          "VALU_DEP_2",
                                          "VALU_DEP_3",
                                          "VALU_DEP_4",
                                          "TRANS32_DEP_1",
                                          "TRANS32_DEP_2",
                                          "TRANS32_DEP_3",
                                          "FMA_ACCUM_CYCLE_1",
                                          "SALU_CYCLE_1",
                                          "SALU_CYCLE_2",
                                          "SALU_CYCLE_3",
                                          "",
                                          "",
                                          "",
                                          ""};
    unsigned bits = printer->fields->immediate, skip = bits >> 4 & 7, second = bits >> 7 & 0xf;
    text_format(printer->text, " instid0(%s)", waits[bits & 0xf]);
    if (skip == 1)
        put(printer, " | instskip(NEXT)");
    else if (skip)
        text_format(printer->text, " | instskip(SKIP_%u)", skip - 1);
    if (second)
        text_format(printer->text, " | instid1(%s)", waits[second]);
}

static void print_control(Printer *printer, const char *label)
{
    enum { MAX_INLINE = 64 };
    int immediate = printer->fields->immediate;
    switch (printer->instruction->opcode) {
    case AMD_S_ENDPGM:
    case AMD_S_BARRIER: break;
    case AMD_S_WAITCNT: print_wait(printer); break;
    case AMD_S_SENDMSG: print_message(printer); break;
    case AMD_S_DELAY_ALU: print_delay(printer); break;
    case AMD_S_BARRIER_WAIT:
        text_format(printer->text, immediate > MAX_INLINE ? " 0x%x" : " %d", immediate);
        break;
    case AMD_S_NOP:
    case AMD_S_SLEEP:
    case AMD_S_SETPRIO: text_format(printer->text, " %d", immediate); break;
    default:
        if (label)
            text_format(printer->text, " %s", label);
        else
            text_format(printer->text, amd_has(printer->instruction->opcode, AMD_BRANCHES) ? " %d" : " 0x%x",
                        immediate);
    }
}

static void print_hardware_register(Printer *printer)
{
    enum { MODE = 1, FLAT_SCRATCH = 20, POPS_PACKER = 25 };
    static const char *const names[64] = {
        [MODE] = "MODE", [FLAT_SCRATCH] = "FLAT_SCR_LO", "FLAT_SCR_HI", [POPS_PACKER] = "POPS_PACKER"};
    unsigned bits = printer->fields->immediate, offset = bits >> 6 & 31, size = (bits >> 11 & 31) + 1;
    begin_operand(printer);
    if (names[bits & 63])
        text_format(printer->text, "hwreg(HW_REG_%s", names[bits & 63]);
    else
        text_format(printer->text, "hwreg(%u", bits & 63);
    if (size != 32)
        text_format(printer->text, ", %u, %u", offset, size);
    put(printer, ")");
}

static void print_scalar_immediate(Printer *printer)
{
    AmdOpcode opcode = printer->instruction->opcode;
    if (opcode == AMD_S_SETREG_B32)
        print_hardware_register(printer);
    print_operand(printer, printer->instruction->destination, 1);
    if (opcode == AMD_S_GETREG_B32)
        print_hardware_register(printer);
    else if (opcode != AMD_S_SETREG_B32)
        text_format(printer->text, ", 0x%x", printer->fields->immediate & 0xffff);
}

static void print_bit_list(Printer *printer, const char *name, unsigned bits, unsigned count, unsigned usual)
{
    if (((bits ^ usual) & ((1U << count) - 1)) == 0)
        return;
    text_format(printer->text, " %s:", name);
    for (unsigned i = 0; i < count; i++)
        text_format(printer->text, "%c%u", i ? ',' : '[', bits >> i & 1);
    put(printer, "]");
}

static void print_half_selection(Printer *printer)
{
    const AmdOpcodeInfo *info = amd_info(printer->instruction);
    const AmdFields *fields = printer->fields;
    unsigned count = info->sources[2] ? 3 : 2;
    if (printer->instruction->format == AMD_VOP3) {
        bool is_permute = info->sources[2] == AMD_S32;
        unsigned bits = is_permute ? fields->opsel : (fields->opsel & 7) | (fields->opsel >> 3) << count;
        print_bit_list(printer, "op_sel", bits, is_permute ? 2 : count + 1, 0);
        return;
    }
    bool is_packed = amd_type_is_packed(info->result) || info->result == AMD_B32;
    print_bit_list(printer, "op_sel", fields->opsel, count, 0);
    print_bit_list(printer, "op_sel_hi", fields->opsel_high, count, is_packed ? 7 : 0);
    if (is_packed) {
        print_bit_list(printer, "neg_lo", fields->negate, count, 0);
        print_bit_list(printer, "neg_hi", fields->absolute, count, 0);
    }
}

static void print_sdwa(Printer *printer)
{
    static const char *const parts[8] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
    static const char *const unused[4] = {"PAD", "SEXT", "PRESERVE"};
    const AmdFields *fields = printer->fields;
    text_format(printer->text, " dst_sel:%s dst_unused:UNUSED_%s", parts[fields->sdwa.result_select],
                unused[fields->sdwa.unused_bits]);
    for (unsigned i = 0; i < 2 && amd_info(printer->instruction)->sources[i]; i++)
        text_format(printer->text, " src%u_sel:%s", i, parts[fields->sdwa.select[i]]);
}

static void print_dpp(Printer *printer)
{
    static const char *const rows[8] = {"shl", "shr", "ror", [5] = "share", "xmask"};
    const AmdFields *fields = printer->fields;
    unsigned control = fields->dpp.control;
    if (control < AMD_DPP_ROW_SHL)
        text_format(printer->text, " quad_perm:[%u,%u,%u,%u]", control & 3, control >> 2 & 3,
                    control >> 4 & 3, control >> 6);
    else if (control == AMD_DPP_ROW_MIRROR || control == AMD_DPP_ROW_HALF_MIRROR)
        put(printer, control == AMD_DPP_ROW_MIRROR ? " row_mirror" : " row_half_mirror");
    else
        text_format(printer->text, " row_%s:%u", rows[control >> 4 & 7], control & 0xf);
    text_format(printer->text, " row_mask:0x%x bank_mask:0x%x", fields->dpp.row_mask, fields->dpp.bank_mask);
    put_if(printer, fields->dpp.bound_control, " bound_ctrl:1");
    put_if(printer, fields->dpp.fetch_inactive, " fi:1");
}

static void print_vector_arithmetic(Printer *printer)
{
    static const char *const output_modifiers[] = {"", " mul:2", " mul:4", " div:2"};
    const AmdInstruction *instruction = printer->instruction;
    const AmdFields *fields = printer->fields;
    if (fields->extension)
        put(printer, fields->extension == AMD_SDWA ? "_sdwa" : "_dpp");
    else if (amd_is_short_vector(amd_shortest_format(printer->generation, instruction->opcode)) &&
             !amd_has(instruction->opcode, AMD_ONE_FORM))
        put(printer, instruction->format == AMD_VOP3 ? "_e64" : "_e32");
    print_operands(printer);
    if (instruction->format == AMD_VOP3 || instruction->format == AMD_VOP3P)
        print_half_selection(printer);
    put_if(printer, fields->clamp, " clamp");
    put(printer, output_modifiers[fields->omod]);
    if (fields->extension == AMD_SDWA)
        print_sdwa(printer);
    else if (fields->extension == AMD_DPP)
        print_dpp(printer);
    else if (instruction->format == AMD_VINTERP)
        text_format(printer->text, " wait_exp:%u", fields->wait_export);
}

static void print_interpolation(Printer *printer)
{
    static const char *const parameters[4] = {", p10", ", p20", ", p0"};
    put_if(printer, printer->instruction->format == AMD_VINTRP, "_e32");
    print_operands(printer);
    if (printer->instruction->opcode == AMD_V_INTERP_MOV_F32)
        put(printer, parameters[printer->instruction->sources[0] & 3]);
    unsigned channel = printer->fields->immediate;
    text_format(printer->text, ", attr%u.%c", channel / 4, "xyzw"[channel % 4]);
    if (printer->instruction->format == AMD_VINTRP)
        return;
    const AmdFields *fields = printer->fields;
    if (printer->generation->has_scopes)
        text_format(printer->text, " wait_va_vdst:%u wait_vm_vsrc:%u", fields->parameter.wait_vector,
                    fields->parameter.skips_memory);
    else
        text_format(printer->text, " wait_vdst:%u", fields->parameter.wait_vector);
}

static void print_offset(Printer *printer, const char *name, int offset)
{
    if (offset)
        text_format(printer->text, " %s:%d", name, offset);
}

static void print_hint_and_scope(Printer *printer)
{
    static const char *const loads[8] = {NULL, "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"};
    static const char *const stores[8] = {NULL, "NT", "HT", "RT_WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
    static const char *const atomics[8] = {NULL,         "RETURN",   "NT",         "NT_RETURN",
                                           "CASCADE_RT", "RESERVED", "CASCADE_NT", "RESERVED"};
    static const char *const scopes[] = {"", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"};
    const AmdFields *fields = printer->fields;
    unsigned hint = fields->memory.glc | fields->memory.slc << 1 | fields->memory.dlc << 2;
    if (hint && amd_has(printer->instruction->opcode, AMD_ATOMIC))
        text_format(printer->text, " th:TH_ATOMIC_%s", atomics[hint]);
    else if (hint && amd_has(printer->instruction->opcode, AMD_STORES))
        text_format(printer->text, " th:TH_STORE_%s", stores[hint]);
    else if (hint)
        text_format(printer->text, " th:TH_LOAD_%s", loads[hint]);
    put(printer, scopes[fields->memory.scope]);
}

static void print_cache_policy(Printer *printer)
{
    if (printer->generation->has_scopes) {
        print_hint_and_scope(printer);
        return;
    }
    put_if(printer, printer->fields->memory.glc, " glc");
    put_if(printer, printer->fields->memory.slc, " slc");
    put_if(printer, printer->fields->memory.dlc, " dlc");
}

static void print_scalar_memory(Printer *printer)
{
    const AmdInstruction *instruction = printer->instruction;
    int offset = printer->fields->immediate;
    print_operand(printer, instruction->destination, amd_destination_size(instruction));
    if (!amd_source_size(instruction, 0))
        return;
    print_source(printer, 0);
    bool has_offset = offset || printer->generation->has_scopes;
    if (instruction->sources[1] != AMD_NULL || !has_offset)
        print_source(printer, 1);
    if (has_offset)
        text_format(printer->text, instruction->sources[1] == AMD_NULL ? ", 0x%x" : " offset:0x%x", offset);
    print_cache_policy(printer);
}

static void print_shared_memory(Printer *printer)
{
    int offset = printer->fields->immediate;
    print_operands(printer);
    if (amd_has(printer->instruction->opcode, AMD_TWO_OFFSETS)) {
        print_offset(printer, "offset0", offset & 0xff);
        print_offset(printer, "offset1", offset >> 8);
    } else {
        print_offset(printer, "offset", offset);
    }
    put_if(printer, printer->fields->memory.gds, " gds");
}

static void print_buffer_format(Printer *printer)
{
    static const char *const kinds[] = {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"};
    AmdBufferFormat format = amd_decode_buffer_format(printer->generation, printer->fields->memory.format);
    if (format.bits == 8 && format.channels == 1 && format.kind == AMD_UNORM)
        return; /* the assembler's default */
    put(printer, " format:[BUF_FMT_");
    put_if(printer, format.bits == 10, "2_10_10_10_");
    put_if(printer, format.bits == 11, "10_11_11_");
    for (unsigned i = 0; i < format.channels && format.bits % 8 == 0; i++)
        text_format(printer->text, "%u_", format.bits);
    text_format(printer->text, "%s]", kinds[format.kind]);
}

static void print_buffer(Printer *printer)
{
    const AmdInstruction *instruction = printer->instruction;
    const AmdFields *fields = printer->fields;
    if (!amd_destination_size(instruction))
        return;
    print_operand(printer, instruction->destination, amd_destination_size(instruction));
    print_operand_or_off(printer, instruction->sources[0], amd_source_size(instruction, 0));
    print_source(printer, 1);
    print_source(printer, 2);
    if (instruction->format == AMD_MTBUF)
        print_buffer_format(printer);
    put_if(printer, fields->memory.has_index, " idxen");
    put_if(printer, fields->memory.has_offset, " offen");
    print_offset(printer, "offset", fields->immediate);
    print_cache_policy(printer);
}

static void print_flat(Printer *printer)
{
    const AmdInstruction *instruction = printer->instruction;
    AmdAccesses accesses;
    amd_find_accesses(instruction, &accesses);
    if (instruction->opcode == AMD_GLOBAL_INV) {
        print_cache_policy(printer);
        return;
    }
    if (accesses.write_count)
        print_operand(printer, instruction->destination, accesses.writes[0].count);
    print_operand_or_off(printer, instruction->sources[0], amd_source_size(instruction, 0));
    if (amd_has(instruction->opcode, AMD_STORES | AMD_ATOMIC))
        print_operand(printer, instruction->destination, amd_destination_size(instruction));
    print_operand_or_off(printer, instruction->sources[1], amd_source_size(instruction, 1));
    print_offset(printer, "offset", printer->fields->immediate);
    print_cache_policy(printer);
}

static void print_image(Printer *printer)
{
    static const char *const dimensions[] = {"1D",       "2D",       "3D",      "CUBE",
                                             "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"};
    const AmdInstruction *instruction = printer->instruction;
    const AmdFields *fields = printer->fields;
    print_operand(printer, instruction->destination, amd_destination_size(instruction));
    unsigned last = instruction->further_addresses;
    if (last) {
        for (unsigned i = 0; i <= last; i++) {
            put(printer, i ? ", " : ", [");
            print_register(printer, amd_address_register(instruction, i),
                           i < last ? 1 : amd_address_count(instruction) - last);
        }
        put(printer, "]");
    } else {
        print_source(printer, 0);
    }
    print_source(printer, 1);
    print_source(printer, 2);
    text_format(printer->text, " dmask:0x%x dim:SQ_RSRC_IMG_%s", fields->memory.mask,
                dimensions[fields->memory.dimension]);
    put_if(printer, fields->memory.unnormalized, " unorm");
    print_cache_policy(printer);
    put_if(printer, fields->memory.residency, " tfe");
    put_if(printer, fields->memory.has_halves, " d16");
}

static void print_export(Printer *printer)
{
    const AmdFields *fields = printer->fields;
    int target = fields->immediate;
    if (target >= AMD_EXPORT_PARAMETER)
        text_format(printer->text, " param%d", target - AMD_EXPORT_PARAMETER);
    else if (target >= AMD_EXPORT_DUAL_SOURCE)
        text_format(printer->text, " dual_src_blend%d", target - AMD_EXPORT_DUAL_SOURCE);
    else if (target == AMD_EXPORT_PRIMITIVE)
        put(printer, " prim");
    else if (target >= AMD_EXPORT_POSITION)
        text_format(printer->text, " pos%d", target - AMD_EXPORT_POSITION);
    else if (target >= AMD_EXPORT_DEPTH)
        put(printer, target == AMD_EXPORT_DEPTH ? " mrtz" : " null");
    else
        text_format(printer->text, " mrt%d", target);
    for (unsigned i = 0; i < 4; i++) {
        unsigned source = printer->instruction->sources[fields->export.compressed ? i / 2 : i];
        print_operand_or_off(printer, source, fields->export.mask >> i & 1);
    }
    put_if(printer, fields->export.done, " done");
    put_if(printer, fields->export.compressed, " compr");
    put_if(printer, fields->export.valid_mask, " vm");
    put_if(printer, fields->export.has_row, " row_en");
}

enum { MAX_NAME = 64 };

static void rename_part(char *name, AmdRenaming renaming)
{
    char *part = strstr(name, renaming.part);
    if (!part)
        return;
    size_t old_length = strlen(renaming.part), new_length = strlen(renaming.replacement);
    memmove(part + new_length, part + old_length, strlen(part + old_length) + 1);
    memcpy(part, renaming.replacement, new_length);
}

/* `variant` is a further renaming, for this instruction alone. */
static void print_name(Printer *printer, const AmdRenaming *variant)
{
    const AmdGeneration *generation = printer->generation;
    char name[MAX_NAME];
    snprintf(name, sizeof name, "%s", amd_info(printer->instruction)->name);
    for (size_t i = 0; i < ARRAY_SIZE(generation->renamings); i++) {
        for (const AmdRenaming *renaming = generation->renamings[i]; renaming && renaming->part; renaming++)
            rename_part(name, *renaming);
    }
    if (variant)
        rename_part(name, *variant);
    for (char *letter = name; *letter; letter++)
        *letter += *letter >= 'A' && *letter <= 'Z' ? 'a' - 'A' : 0;
    put(printer, name);
    put_if(printer, printer->instruction->opcode == AMD_EXP && generation->has_scopes, "ort");
}

/* The mask of v_dual_cndmask_b32 goes without saying. */
static void print_dual(Printer whole)
{
    for (unsigned i = 0; i < 2; i++) {
        AmdInstruction half = amd_dual_half(whole.instruction, i);
        Printer printer = {whole.text, whole.generation, &half, &half.fields, false};
        put_if(&printer, i, " :: ");
        print_name(&printer, &(AmdRenaming){"V_", "V_DUAL_"});
        print_operand(&printer, half.destination, 1);
        for (unsigned source = 0; source < 3 && amd_info(&half)->sources[source] != AMD_MASK; source++)
            print_source(&printer, source);
    }
}

void amd_print_instruction(Text *text, const AmdGeneration *generation, const AmdInstruction *instruction,
                           const char *label)
{
    Printer printer = {
        .text = text, .generation = generation, .instruction = instruction, .fields = &instruction->fields};
    if (instruction->format == AMD_VOPD) {
        print_dual(printer);
        return;
    }
    print_name(&printer, compares_into_exec(instruction) ? &(AmdRenaming){"CMP", "CMPX"} : NULL);
    switch (instruction->format) {
    case AMD_SOP1:
    case AMD_SOP2:
    case AMD_SOPC:
        print_operands(&printer);
        if (instruction->opcode == AMD_S_SENDMSG_RTN_B64)
            print_message(&printer);
        break;
    case AMD_SOPK: print_scalar_immediate(&printer); break;
    case AMD_SOPP: print_control(&printer, label); break;
    case AMD_SMEM: print_scalar_memory(&printer); break;
    case AMD_LDSDIR:
    case AMD_VINTRP: print_interpolation(&printer); break;
    case AMD_DS: print_shared_memory(&printer); break;
    case AMD_MUBUF:
    case AMD_MTBUF: print_buffer(&printer); break;
    case AMD_MIMG: print_image(&printer); break;
    case AMD_GLOBAL:
    case AMD_SCRATCH: print_flat(&printer); break;
    case AMD_EXP_FORMAT: print_export(&printer); break;
    default: print_vector_arithmetic(&printer);
    }
}
