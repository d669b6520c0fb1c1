/* Instruction selection: operands, and what each source of an instruction accepts. */
#include "adreno/select.h"
#include "ir/float_bits.h"

enum {
    COPY_LIFETIME = 48, /* instructions of the IR; after that, a new copy is cheaper than the register */
    LARGEST_IMMEDIATE = 511,
};

bool select_is_open(const Selector *selector, const IrValue *value)
{
    return value->block &&
           selector->generator->places[value->index] & (selector->in_preamble ? PLACE_PREAMBLE : PLACE_MAIN);
}

MachineOperand select_operand(Selector *selector, const IrValue *value)
{
    unsigned width = select_width(value);
    if (value->op == IR_CONSTANT)
        return machine_constant(value->bits, width);
    if (value->op == IR_UNDEFINED)
        return machine_undefined(width);
    if (selector->in_preamble || !(selector->generator->places[value->index] & PLACE_STORED))
        return selector->operands[value->index];
    bool is_widened = width == HALF && value->type->kind == IR_TYPE_FLOAT;
    return adreno_special(
        selector->generator->const_indices[value->index] | (is_widened ? SPECIAL_WIDENED : 0), width);
}

static bool is_same(MachineOperand a, MachineOperand b)
{
    return a.kind == b.kind && a.size == b.size && a.bits == b.bits && a.value == b.value;
}

static MachineOperand emit_move(Selector *selector, AdrenoInstruction form, MachineClass class,
                                MachineOperand source)
{
    MachineInstruction *move = select_emit(selector, form, 1, 1, &source);
    if (source.kind != MACHINE_OPERAND_VALUE && class.file == FILE_MAIN)
        move->flags = MACHINE_REMATERIALIZABLE;
    move->reads = class.file == FILE_MAIN ? 0 : ORDER_LOCAL;
    return machine_use(selector->program, machine_define(move, 0, class));
}

static MachineOperand copy_to_register(Selector *selector, MachineOperand operand)
{
    for (const SelectCopy *copy = selector->copies; copy < selector->copies + SELECT_COPIES; copy++) {
        if (is_same(copy->original, operand) && selector->position - copy->position < COPY_LIFETIME)
            return copy->copy;
    }
    AdrenoInstruction form = adreno_move_form(operand.size, &operand);
    MachineOperand copy = emit_move(selector, form, adreno_class(operand.size, 1), operand);
    selector->copies[selector->next_copy++ % SELECT_COPIES] = (SelectCopy){operand, copy, selector->position};
    return copy;
}

MachineOperand select_in_register(Selector *selector, MachineOperand operand)
{
    if (operand.kind == MACHINE_OPERAND_UNDEFINED)
        operand = machine_constant(0, operand.size);
    MachineOperand result =
        operand.kind == MACHINE_OPERAND_VALUE ? operand : copy_to_register(selector, operand);
    result.modifiers = operand.modifiers | (operand.size == HALF ? MODIFIER_HALF : 0);
    return result;
}

MachineOperand select_register(Selector *selector, const IrValue *value)
{
    return select_in_register(selector, select_operand(selector, value));
}

MachineOperand select_collect(Selector *selector, const MachineOperand *parts, unsigned count)
{
    if (count == 1)
        return select_in_register(selector, parts[0]);
    unsigned width = parts[0].size;
    MachineValue vector = machine_collect(&selector->builder, adreno_class(width, count), parts, count);
    MachineOperand result = machine_use(selector->program, vector);
    result.modifiers = width == HALF ? MODIFIER_HALF : 0;
    return result;
}

/* Only the latest value of an address register is ever used again, so no two are live at once. */
MachineOperand select_address(Selector *selector, unsigned number, MachineOperand value)
{
    SelectCopy *latest = number == REGISTER_A0 ? &selector->a0 : &selector->a1;
    if (is_same(latest->original, value))
        return latest->copy;
    AdrenoType type = number == REGISTER_A0 ? TYPE_S16 : TYPE_U16;
    AdrenoInstruction form = {
        .opcode = OP_MOV, .type = type, .source_type = type, .destination.is_half = true};
    latest->original = value;
    value.modifiers = MODIFIER_HALF;
    MachineValue address = emit_move(selector, form, (MachineClass){FILE_ADDRESS, 1, 1, 0}, value).value;
    MachineDefinition *definition = machine_value(selector->program, address)->definition->definitions;
    definition->is_fixed = true;
    definition->reg = number - REGISTER_A0;
    latest->copy = machine_use_fixed(selector->program, address, definition->reg);
    return latest->copy;
}

MachineOperand select_define(Selector *selector, MachineInstruction *instruction, unsigned width)
{
    return machine_use(selector->program, machine_define(instruction, 0, adreno_class(width, 1)));
}

MachineOperand *select_new_lanes(Selector *selector)
{
    return arena_array(selector->program->scratch, MachineOperand, IR_MAX_LANES);
}

MachineOperand *select_define_lanes(Selector *selector, MachineInstruction *instruction, unsigned width,
                                    unsigned count)
{
    MachineValue parts[SELECT_LONGEST_RUN] = {machine_define(instruction, 0, adreno_class(width, count))};
    if (count > 1)
        machine_split(&selector->builder, parts[0], adreno_class(width, 1), parts);
    MachineOperand *lanes = select_new_lanes(selector);
    for (unsigned i = 0; i < IR_MAX_LANES; i++)
        lanes[i] = i < count ? machine_use(selector->program, parts[i]) : machine_undefined(width);
    return lanes;
}

void select_set_lanes(Selector *selector, const IrValue *value, MachineOperand *lanes)
{
    selector->lanes[value->index] = lanes;
    selector->operands[value->index] = lanes[0];
}

/* ---- Sources of categories 1 to 4 ---- */

static bool as_table_entry(MachineOperand *source)
{
    uint32_t sign = source->size == HALF ? 0x8000 : 0x80000000;
    for (unsigned entry = 0; entry < FLOAT_TABLE_SIZE; entry++) {
        const AdrenoFloat *number = &adreno_float_table[entry];
        if ((source->bits & ~sign) != (source->size == HALF ? number->half : number->single))
            continue;
        if (source->bits & sign && !(source->modifiers & MODIFIER_ABSOLUTE))
            source->modifiers ^= MODIFIER_NEGATE;
        source->modifiers = (source->modifiers & ~MODIFIER_ABSOLUTE) | MODIFIER_FLOAT_TABLE;
        source->bits = entry;
        return true;
    }
    return false;
}

static bool as_immediate(AdrenoOpcode opcode, MachineOperand *source)
{
    if (source->kind != MACHINE_OPERAND_CONSTANT)
        return false;
    if (adreno_format(opcode) == FORMAT_SHIFT)
        return source->bits < SHIFT_IMMEDIATE_LIMIT;
    if (adreno_has_trait(opcode, TRAIT_FLOAT))
        return as_table_entry(source);
    int32_t number = source->size == HALF ? (int16_t)source->bits : (int32_t)source->bits;
    if (number < -LARGEST_IMMEDIATE || number > LARGEST_IMMEDIATE)
        return false;
    source->bits = (uint32_t)number;
    return true;
}

/* A half is narrowed from its const as a float or as an integer, whichever the instruction works on. */
static bool as_const(Selector *selector, AdrenoOpcode opcode, MachineOperand *source)
{
    bool widens = source->size == HALF && adreno_has_trait(opcode, TRAIT_FLOAT);
    if (source->kind == MACHINE_OPERAND_SPECIAL)
        return widens == !!(source->bits & SPECIAL_WIDENED);
    if (source->kind != MACHINE_OPERAND_CONSTANT)
        return false;
    uint32_t bits = widens ? ir_float_to_bits(ir_float_from_bits(source->bits, 16), 32) : source->bits;
    int32_t index = adreno_literal(selector->generator, bits);
    if (index < 0)
        return false;
    source->kind = MACHINE_OPERAND_SPECIAL;
    source->bits = (uint32_t)index;
    return true;
}

/* One source may be an immediate, and one a const or a shared register. */
static void fit_two_sources(Selector *selector, AdrenoOpcode opcode, MachineOperand *sources)
{
    bool has_immediate = false, has_const = false;
    for (unsigned i = 0; i < adreno_source_count(opcode); i++) {
        if (!has_immediate && as_immediate(opcode, &sources[i]))
            has_immediate = true;
        else if (!has_const && as_const(selector, opcode, &sources[i]))
            has_const = true;
        else
            sources[i] = select_in_register(selector, sources[i]);
    }
}

static bool is_shared_register(MachineOperand source)
{
    return source.kind == MACHINE_OPERAND_SPECIAL && source.bits & SPECIAL_SHARED;
}

/* The middle source is always a plain register. */
static void fit_three_sources(Selector *selector, AdrenoOpcode opcode, MachineOperand *sources)
{
    if (adreno_has_trait(opcode, TRAIT_COMMUTATIVE) && sources[1].kind != MACHINE_OPERAND_VALUE) {
        MachineOperand middle = sources[0];
        sources[0] = sources[1];
        sources[1] = middle;
    }
    bool is_shift = adreno_format(opcode) == FORMAT_SHIFT;
    for (unsigned i = 0; i < 3; i++) {
        bool fits = i != 1 && (is_shift ? is_shared_register(sources[i]) || as_immediate(opcode, &sources[i])
                                        : as_const(selector, opcode, &sources[i]));
        if (!fits)
            sources[i] = select_in_register(selector, sources[i]);
    }
}

MachineOperand select_emit_alu(Selector *selector, AdrenoInstruction form, unsigned result,
                               MachineOperand *sources)
{
    unsigned count = adreno_source_count(form.opcode);
    for (unsigned i = 0; i < count; i++) {
        if (sources[i].kind == MACHINE_OPERAND_UNDEFINED)
            sources[i] = machine_constant(0, sources[i].size);
        if (sources[i].size == HALF)
            sources[i].modifiers |= MODIFIER_HALF;
    }
    switch (adreno_category(form.opcode)) {
    case CATEGORY_ALU2: fit_two_sources(selector, form.opcode, sources); break;
    case CATEGORY_ALU3: fit_three_sources(selector, form.opcode, sources); break;
    default: sources[0] = select_in_register(selector, sources[0]);
    }

    form.destination.is_half = result == HALF;
    MachineInstruction *instruction = select_emit(selector, form, 1, count, sources);
    if (result != TO_PREDICATE)
        return select_define(selector, instruction, result);
    instruction->reads = ORDER_LOCAL;
    return machine_use(selector->program,
                       machine_define(instruction, 0, (MachineClass){FILE_PREDICATE, 1, 1, 0}));
}

MachineOperand select_compare(Selector *selector, AdrenoOpcode opcode, AdrenoCondition condition,
                              unsigned result, MachineOperand a, MachineOperand b)
{
    return select_emit_alu(selector, (AdrenoInstruction){.opcode = opcode, .mode = condition}, result,
                           (MachineOperand[MAX_SOURCES]){a, b});
}

MachineOperand select_convert(Selector *selector, AdrenoType from, AdrenoType to, MachineOperand source)
{
    unsigned width = adreno_width(adreno_type_is_half(to));
    AdrenoInstruction form = {
        .opcode = OP_MOV, .type = to, .source_type = from, .destination.is_half = width == HALF};
    if (adreno_type_is_float(to) && from != TYPE_F16)
        form.mode = to == TYPE_F16 && ir_float_mode(selector->generator->shader, 16) & IR_FLOAT_ROUND_TO_ZERO
                        ? ROUND_TO_ZERO
                        : ROUND_TO_EVEN;
    if (source.kind != MACHINE_OPERAND_SPECIAL || source.size == HALF)
        source = select_in_register(selector, source);
    return emit_move(selector, form, adreno_class(width, 1), source);
}

MachineOperand select_narrow(Selector *selector, MachineOperand source)
{
    if (source.kind == MACHINE_OPERAND_CONSTANT)
        return machine_constant(source.bits & 0xffff, HALF);
    if (source.kind == MACHINE_OPERAND_VALUE) {
        const MachineInstruction *producer = machine_value(selector->program, source.value)->definition;
        AdrenoInstruction form = adreno_form(producer);
        if (adreno_opcode_of(producer) == OP_MOV &&
            (form.source_type == TYPE_U16 || form.source_type == TYPE_S16) &&
            !adreno_type_is_float(form.type))
            return machine_use(selector->program, producer->operands[0].value);
    }
    return select_convert(selector, TYPE_U32, TYPE_U16, source);
}
