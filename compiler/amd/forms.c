/* Turns each allocated instruction into an item, with the fields of its shortest encoding on this chip. */
#include "amd/items.h"

static unsigned register_number(unsigned file, unsigned reg)
{
    return file == AMD_VECTOR_FILE ? AMD_VGPR + reg : reg;
}

static unsigned source_number(AmdInstruction *result, const MachineOperand *operand, AmdType type)
{
    if (machine_is_register(operand))
        return register_number(operand->file, operand->reg);
    unsigned source = amd_inline_constant(operand->bits, type);
    if (source == AMD_LITERAL)
        result->literal = type == AMD_F64 ? operand->bits >> 32 : operand->bits;
    return source;
}

/* What goes in a field that has no operand. */
static unsigned absent_source(const MachineInstruction *instruction, unsigned index)
{
    enum { P10, P20, P0 };
    static const uint8_t parameter_of_vertex[] = {P0, P10, P20};
    AmdFormat format = amd_format(instruction);
    if ((format == AMD_SMEM || amd_is_flat(format)) && index == 1 && instruction->operand_count)
        return AMD_NULL;
    if (amd_opcode(instruction) == AMD_V_INTERP_MOV_F32 && index == 0)
        return parameter_of_vertex[amd_fields(instruction)->vertex];
    return 0;
}

static void exchange_sources(AmdInstruction *instruction)
{
    uint16_t first = instruction->sources[0];
    instruction->sources[0] = instruction->sources[1];
    instruction->sources[1] = first;
}

static void shorten_multiply_add(const AmdGeneration *generation, AmdInstruction *instruction)
{
    uint16_t *sources = instruction->sources;
    if (sources[1] < AMD_VGPR)
        exchange_sources(instruction);
    bool is_single = instruction->opcode == AMD_V_FMA_F32;
    if (sources[1] >= AMD_VGPR && sources[2] == instruction->destination &&
        amd_generation_has(generation, amd_accumulating_opcode(instruction->opcode))) {
        instruction->opcode = amd_accumulating_opcode(instruction->opcode);
        sources[2] = 0;
    } else if (is_single && sources[1] >= AMD_VGPR && sources[2] == AMD_LITERAL) {
        instruction->opcode = AMD_V_FMAAK_F32;
    } else if (is_single && sources[2] >= AMD_VGPR &&
               (sources[0] == AMD_LITERAL) != (sources[1] == AMD_LITERAL)) {
        if (sources[0] == AMD_LITERAL)
            exchange_sources(instruction);
        instruction->opcode = AMD_V_FMAMK_F32;
    }
    instruction->format = amd_info(instruction)->format;
}

/* An addition with one negated source is a subtraction, which may then need no modifier. */
static void form_subtraction(AmdInstruction *instruction)
{
    enum { FIRST = 1, SECOND = 2 };
    AmdFields *fields = &instruction->fields;
    if (instruction->opcode != AMD_V_ADD_F32 && instruction->opcode != AMD_V_ADD_F16)
        return;
    if (fields->negate == FIRST && !fields->absolute)
        exchange_sources(instruction);
    else if (fields->negate != SECOND)
        return;
    instruction->opcode = instruction->opcode == AMD_V_ADD_F32 ? AMD_V_SUB_F32 : AMD_V_SUB_F16;
    fields->negate = 0;
}

static bool is_beyond_halves(unsigned reg, AmdType type)
{
    return amd_type_is_half(type) && reg >= AMD_VGPR + AMD_VGPR_COUNT / 2;
}

static bool needs_all_register_bits(const AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    return is_beyond_halves(instruction->destination, info->result) ||
           is_beyond_halves(instruction->sources[0], info->sources[0]) ||
           is_beyond_halves(instruction->sources[1], info->sources[1]);
}

/* The short formats have no modifiers, a VGPR as second source, and vcc for every mask. */
void amd_shorten_vector(const AmdGeneration *generation, AmdInstruction *instruction)
{
    form_subtraction(instruction);
    const AmdFields *fields = &instruction->fields;
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdOpcode opcode = instruction->opcode;
    AmdFormat shortest = amd_shortest_format(generation, opcode);
    instruction->format = AMD_VOP3;
    if (fields->negate || fields->absolute || fields->clamp || fields->omod || fields->opsel ||
        (generation->has_half_registers && needs_all_register_bits(instruction)))
        return;
    if (amd_accumulating_opcode(opcode)) {
        shorten_multiply_add(generation, instruction);
        return;
    }
    if (shortest == AMD_VOP3 ||
        (info->result == AMD_MASK && instruction->destination != AMD_VCC &&
         instruction->destination != AMD_EXEC) ||
        (info->sources[2] == AMD_MASK && instruction->sources[2] != AMD_VCC) ||
        (info->properties & AMD_CARRIES && instruction->carry != AMD_VCC))
        return;
    if (info->format != AMD_VOP1 && instruction->sources[1] < AMD_VGPR) {
        if (instruction->sources[0] < AMD_VGPR || !amd_swapped_opcode(opcode))
            return;
        instruction->opcode = amd_swapped_opcode(opcode);
        exchange_sources(instruction);
    }
    instruction->format = shortest;
}

static void take_modifiers(AmdInstruction *result, const MachineInstruction *instruction)
{
    AmdFields *fields = &result->fields;
    for (unsigned i = 0; i < MIN(instruction->operand_count, 3); i++) {
        MachineOperand operand = instruction->operands[i];
        if (!operand.modifiers && fields->extension != AMD_SDWA)
            continue;
        fields->negate |= !!(operand.modifiers & AMD_NEGATE) << i;
        fields->absolute |= !!(operand.modifiers & (AMD_ABSOLUTE | AMD_NEGATE_HIGH)) << i;
        if (fields->extension == AMD_SDWA && operand.kind != MACHINE_OPERAND_UNDEFINED) {
            fields->sdwa.select[i] = amd_part(operand);
            fields->sdwa.sign_extend |= !!(operand.modifiers & AMD_SIGN_EXTEND) << i;
            fields->sdwa.result_select =
                fields->sdwa.unused_bits == AMD_UNUSED_PRESERVE ? AMD_WORD_1 : AMD_DWORD;
        } else if (fields->extension == AMD_PLAIN) {
            fields->opsel |= (amd_part(operand) == AMD_WORD_1) << i;
            fields->opsel_high |= !!(operand.modifiers & AMD_OPSEL_HIGH) << i;
        }
    }
    if (amd_type_is_packed(amd_info(result)->result) && instruction->operand_count == 2)
        fields->opsel_high |= 1 << 2; /* as assemblers set the unused bit */
}

static void shorten_scalar(AmdInstruction *instruction)
{
    bool is_short = (int16_t)instruction->literal == (int32_t)instruction->literal;
    if (instruction->opcode == AMD_S_MOV_B32 && instruction->sources[0] == AMD_LITERAL && is_short)
        *instruction = (AmdInstruction){.opcode = AMD_S_MOVK_I32,
                                        .format = AMD_SOPK,
                                        .wave_size = instruction->wave_size,
                                        .destination = instruction->destination,
                                        .fields.immediate = instruction->literal & 0xffff};
}

static void take_addresses(const AmdGeneration *generation, AmdInstruction *result,
                           const MachineInstruction *instruction)
{
    unsigned count = instruction->operand_count - AMD_DATA_OPERAND - 1;
    bool is_consecutive = true;
    for (unsigned i = 0; i < count; i++) {
        result->addresses[i] = instruction->operands[AMD_DATA_OPERAND + 1 + i].reg;
        is_consecutive &= result->addresses[i] == instruction->operands[0].reg + 1 + i;
    }
    result->further_addresses = is_consecutive && generation->layouts[AMD_MIMG].address_words ? 0 : count;
}

/* What selection says in RDNA2's terms. */
static void adapt_memory(const AmdGeneration *generation, AmdInstruction *instruction)
{
    AmdFields *fields = &instruction->fields;
    if (instruction->format == AMD_SCRATCH)
        fields->memory.has_offset = instruction->sources[0] >= AMD_VGPR;
    if (!generation->has_scopes)
        return;
    if (instruction->format != AMD_MIMG && instruction->sources[2] == AMD_ZERO)
        instruction->sources[2] = AMD_NULL;
    bool is_atomic = amd_has(instruction->opcode, AMD_ATOMIC);
    if (is_atomic || fields->memory.glc)
        fields->memory.scope = MAX(fields->memory.scope, AMD_SCOPE_DEVICE);
    fields->memory.glc &= is_atomic;
    fields->memory.dlc = false;
    if (instruction->opcode == AMD_BUFFER_GL0_INV)
        *instruction = (AmdInstruction){.opcode = AMD_GLOBAL_INV,
                                        .format = AMD_GLOBAL,
                                        .wave_size = instruction->wave_size,
                                        .sources[1] = AMD_NULL,
                                        .fields.memory.scope = AMD_SCOPE_DEVICE};
}

/* The attachment's format tells the chip that the words hold pairs, and every export has the valid mask. */
static void make_export_plain(AmdFields *fields)
{
    if (fields->export.compressed)
        fields->export.mask = (fields->export.mask & 1) | (fields->export.mask >> 1 & 2);
    if (fields->immediate == AMD_EXPORT_NULL)
        fields->immediate = AMD_EXPORT_COLOR;
    fields->export.compressed = fields->export.valid_mask = false;
}

static void choose_form(const AmdProgram *program, const MachineInstruction *instruction,
                        AmdInstruction *result)
{
    result->opcode = amd_opcode_for_wave(amd_opcode(instruction), program->wave_size);
    result->format = amd_format(instruction);
    result->fields = *amd_fields(instruction);
    const AmdOpcodeInfo *info = amd_info(result);
    const AmdGeneration *generation = program->chip->generation;
    bool is_export = result->format == AMD_EXP_FORMAT;
    for (unsigned i = 0; i < (is_export ? 4U : 3U); i++) {
        if (i < instruction->operand_count && instruction->operands[i].kind != MACHINE_OPERAND_UNDEFINED)
            result->sources[i] =
                source_number(result, &instruction->operands[i], is_export ? AMD_B32 : info->sources[i]);
        else
            result->sources[i] = absent_source(instruction, i);
    }
    if (instruction->definition_count)
        result->destination =
            register_number(instruction->definitions[0].file, instruction->definitions[0].reg);
    else if (instruction->operand_count > AMD_DATA_OPERAND && !is_export)
        result->destination = register_number(instruction->operands[AMD_DATA_OPERAND].file,
                                              instruction->operands[AMD_DATA_OPERAND].reg);
    if (info->properties & AMD_CARRIES)
        result->carry = instruction->definitions[1].reg;

    if (amd_takes_modifiers(result->format) || result->format == AMD_VINTERP)
        take_modifiers(result, instruction);
    if ((amd_is_short_vector(result->format) || result->format == AMD_VOP3) && !result->fields.extension)
        amd_shorten_vector(generation, result);
    else if (result->format == AMD_SOP1)
        shorten_scalar(result);
    else if (result->format == AMD_MIMG)
        take_addresses(generation, result, instruction);
    else if (is_export && program->chip->has_plain_exports)
        make_export_plain(&result->fields);
    if (amd_is_vector_memory(result->format))
        adapt_memory(generation, result);
}

/* The instruction is formed in its place: copying one that was just written field by field is slow. */
static AmdInstruction *add_item(AmdProgram *program, AmdItems *items, const MachineInstruction *source)
{
    AmdItem *item = &items->items[items->count++];
    item->source = source;
    item->counts = AMD_NO_WAITS;
    item->instruction.wave_size = program->wave_size;
    return &item->instruction;
}

static void add_split_barrier(AmdProgram *program, AmdItems *items, const MachineInstruction *source)
{
    AmdInstruction *signal = add_item(program, items, source), *wait = add_item(program, items, source);
    signal->opcode = AMD_S_BARRIER_SIGNAL;
    signal->format = AMD_SOP1;
    signal->sources[0] = AMD_MINUS_ONE;
    wait->opcode = AMD_S_BARRIER_WAIT;
    wait->format = AMD_SOPP;
    wait->fields.immediate = UINT16_MAX;
}

static void add_items(AmdProgram *program, AmdItems *items, const MachineInstruction *source)
{
    unsigned opcode = amd_opcode(source);
    if (opcode == AMD_FENCE)
        add_item(program, items, source)->format = AMD_NO_FORMAT;
    else if (opcode == AMD_S_BARRIER && !amd_chip_has(program, opcode))
        add_split_barrier(program, items, source);
    else if (opcode != AMD_BUFFER_GL1_INV || amd_chip_has(program, opcode))
        choose_form(program, source, add_item(program, items, source));
}

void amd_choose_forms(AmdProgram *program)
{
    Arena *arena = program->machine->arena;
    program->items = arena_array(arena, AmdItems, program->machine->blocks.count);
    machine_foreach_block (block, program->machine) {
        AmdItems *items = &program->items[block->index];
        machine_foreach_instruction (instruction, block)
            items->capacity += 1 + (amd_opcode(instruction) == AMD_S_BARRIER);
        items->items = arena_array(arena, AmdItem, items->capacity);
        machine_foreach_instruction (instruction, block)
            add_items(program, items, instruction);
        amd_foreach_item (item, program, block) {
            if (item->instruction.opcode)
                amd_find_accesses(&item->instruction, &item->accesses);
        }
    }
}
