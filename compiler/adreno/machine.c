/* The a6xx as the shared scheduler and register allocator see it. */
#include "adreno/machine.h"

#include <string.h>

/* The form's scalars fill the first fields, and the last says whether the destination is a half. */
#define FORM_SIZE offsetof(AdrenoInstruction, destination)
enum { FIELD_IS_HALF = MACHINE_FIELDS - 1 };
_Static_assert(FORM_SIZE <= FIELD_IS_HALF * sizeof(uint32_t), "a form must fit the machine IR's fields");

/* How long the scheduler tries to keep a reader away from an asynchronous result. */
enum { SS_LATENCY = 8, SY_LATENCY = 24 };
enum { QUEUE_SS = 1, QUEUE_SY };

void adreno_set_form(MachineInstruction *instruction, const AdrenoInstruction *form)
{
    instruction->opcode = MACHINE_FIRST_TARGET_OPCODE + form->opcode;
    memcpy(instruction->fields, form, FORM_SIZE);
    instruction->fields[FIELD_IS_HALF] = form->destination.is_half;
}

AdrenoInstruction adreno_form(const MachineInstruction *instruction)
{
    AdrenoInstruction form = {.destination.is_half = instruction->fields[FIELD_IS_HALF]};
    memcpy(&form, instruction->fields, FORM_SIZE);
    return form;
}

MachineInstruction *adreno_emit(MachineBuilder *builder, const AdrenoInstruction *form,
                                unsigned definition_count, unsigned operand_count)
{
    MachineInstruction *instruction = machine_emit(builder, 0, definition_count, operand_count);
    adreno_set_form(instruction, form);
    return instruction;
}

static AdrenoOperand physical_register(unsigned file, unsigned unit, bool is_half)
{
    switch (file) {
    case FILE_MAIN: return adreno_register(is_half ? unit : unit / FULL, is_half);
    case FILE_PREDICATE: return adreno_register(A6_P0 + unit, false);
    default: return adreno_register(file == FILE_A0 ? A6_A0 : A6_A1, true);
    }
}

static AdrenoOperand physical_operand(const MachineOperand *operand)
{
    AdrenoOperand result = {.is_half = operand->modifiers & MODIFIER_HALF};
    if (machine_is_register(operand)) {
        result = physical_register(operand->file, operand->reg, result.is_half);
    } else if (operand->kind == MACHINE_OPERAND_CONSTANT) {
        result.kind = operand->modifiers & MODIFIER_FLOAT_TABLE ? OPERAND_FLOAT : OPERAND_IMMEDIATE;
        result.value = (int32_t)operand->bits;
    } else if (operand->kind == MACHINE_OPERAND_SPECIAL) {
        result.kind = operand->bits & SPECIAL_SHARED     ? OPERAND_REGISTER
                      : operand->bits & SPECIAL_RELATIVE ? OPERAND_RELATIVE_CONST
                                                         : OPERAND_CONST;
        result.value = (int16_t)(operand->bits & SPECIAL_INDEX);
    }
    result.negate = operand->modifiers & MODIFIER_NEGATE;
    result.absolute = operand->modifiers & MODIFIER_ABSOLUTE;
    return result;
}

AdrenoInstruction adreno_instruction(const MachineInstruction *instruction)
{
    AdrenoInstruction result = adreno_form(instruction);
    const MachineDefinition *definition = instruction->definitions;
    if (instruction->definition_count)
        result.destination = physical_register(definition->file, definition->reg, result.destination.is_half);
    for (unsigned i = 0; i < MIN(instruction->operand_count, A6_MAX_SOURCES); i++)
        result.sources[i] = physical_operand(&instruction->operands[i]);
    /* The shared registers are no file here, so a move into one has its number in `offset`. */
    if (result.opcode == A6_MOV && !instruction->definition_count)
        result.destination = adreno_register(result.offset, false);
    if (result.opcode == A6_SWZ)
        result.sources[2] = result.sources[0];
    return result;
}

/* ---- Timing ---- */

unsigned adreno_delay(unsigned reader, unsigned source, bool is_other_width)
{
    unsigned category = reader < A6_OPCODE_COUNT ? adreno_category(reader) : 1;
    if (category == 0 || category > 3)
        return reader == A6_END ? 0 : ADRENO_LONG_DELAY;
    unsigned delay = is_other_width ? ADRENO_LONG_DELAY : ADRENO_ALU_DELAY;
    return source == 2 && adreno_has_trait(reader, TRAIT_LATE_ADDEND) ? delay - 2 : delay;
}

static MachineTiming timing(const MachineInstruction *instruction)
{
    unsigned opcode = adreno_opcode_of(instruction);
    if (opcode >= A6_OPCODE_COUNT || adreno_category(opcode) < 4) {
        uint16_t issue = opcode == A6_SWZ ? 2 : 1;
        return (MachineTiming){.issue = issue, .latency = issue + ADRENO_ALU_DELAY};
    }
    if (adreno_has_trait(opcode, TRAIT_SY))
        return (MachineTiming){.latency = SY_LATENCY, .queue = QUEUE_SY, .is_asynchronous = true};
    return (MachineTiming){.latency = SS_LATENCY, .queue = QUEUE_SS, .is_asynchronous = true};
}

static unsigned latency(const MachineInstruction *producer, const MachineInstruction *reader, unsigned index)
{
    MachineTiming produced = timing(producer);
    if (produced.is_asynchronous)
        return produced.latency;
    const MachineOperand *operand = &reader->operands[index];
    if (operand->file != FILE_MAIN)
        return produced.issue + ADRENO_LONG_DELAY;
    bool is_other_width = !(operand->modifiers & MODIFIER_HALF) != !producer->fields[FIELD_IS_HALF];
    return produced.issue + adreno_delay(adreno_opcode_of(reader), index, is_other_width);
}

static uint32_t resident_fibers(const AdrenoGenerator *generator, uint32_t registers)
{
    AdrenoFootprint footprint = generator->launch->footprint;
    footprint.registers = registers;
    footprint.wave_size = adreno_choose_wave_size(generator, registers);
    return footprint.wave_size * adreno_max_waves(generator->chip, footprint);
}

static unsigned headroom(const MachineProgram *program, unsigned file, unsigned demand)
{
    if (file != FILE_MAIN)
        return program->limit.units[file];
    const AdrenoGenerator *generator = ((const AdrenoContext *)program->context)->generator;
    uint32_t registers = MAX((demand + 4 * FULL - 1) / (4 * FULL), 1);
    uint32_t fibers = resident_fibers(generator, registers);
    while (registers < A6_REGISTER_COUNT / 4 && resident_fibers(generator, registers + 1) >= fibers)
        registers++;
    return registers * 4 * FULL;
}

/* ---- Moves and spills ---- */

AdrenoInstruction adreno_move_form(unsigned width, MachineOperand *source)
{
    AdrenoInstruction form = {.opcode = A6_MOV, .type = A6_U32, .source_type = A6_U32};
    source->modifiers = 0;
    if (width == FULL)
        return form;
    form.destination.is_half = true;
    if (source->kind == MACHINE_OPERAND_SPECIAL) {
        bool is_float = source->bits & SPECIAL_WIDENED;
        form.source_type = is_float ? A6_F32 : A6_U32;
        form.type = is_float ? A6_F16 : A6_U16;
    } else {
        form.source_type = form.type = A6_U16;
        source->modifiers = MODIFIER_HALF;
    }
    return form;
}

static MachineDefinition define(MachineOperand reg)
{
    return machine_register_definition(reg.file, reg.reg, reg.size);
}

static void emit_move(MachineBuilder *builder, MachineOperand to, MachineOperand from)
{
    AdrenoInstruction form = adreno_move_form(to.size, &from);
    MachineInstruction *instruction = adreno_emit(builder, &form, 1, 1);
    instruction->definitions[0] = define(to);
    instruction->operands[0] = from;
}

static void emit_swap(MachineBuilder *builder, MachineOperand a, MachineOperand b)
{
    AdrenoInstruction form = adreno_move_form(a.size, &a);
    form.opcode = A6_SWZ;
    b.modifiers = a.modifiers;
    MachineInstruction *instruction = adreno_emit(builder, &form, 2, 2);
    instruction->definitions[0] = define(a);
    instruction->definitions[1] = define(b);
    instruction->operands[0] = b;
    instruction->operands[1] = a;
}

/* Half registers reach only the lower half of the file, so one beyond is swapped down for the moment. */
static void reach_halves(MachineBuilder *builder, MachineOperand a, MachineOperand b,
                         void (*emit)(MachineBuilder *, MachineOperand, MachineOperand))
{
    if (a.file != FILE_MAIN)
        machine_internal_error(builder->program, "a predicate or an address has to move");
    bool is_register = machine_is_register(&b);
    if (a.size == FULL || (a.reg < A6_REGISTER_COUNT && (!is_register || b.reg < A6_REGISTER_COUNT))) {
        emit(builder, a, b);
        return;
    }
    MachineOperand *far = a.reg >= A6_REGISTER_COUNT ? &a : &b, *other = far == &a ? &b : &a;
    MachineOperand high = machine_register(FILE_MAIN, far->reg & ~1U, FULL);
    MachineOperand low = machine_register(FILE_MAIN, is_register && other->reg < FULL ? FULL : 0, FULL);
    if (is_register && other->reg / FULL == far->reg / FULL)
        other->reg = low.reg + other->reg % FULL;
    far->reg = low.reg + far->reg % FULL;
    emit_swap(builder, low, high);
    reach_halves(builder, a, b, emit);
    emit_swap(builder, low, high);
}

static void move(MachineBuilder *builder, MachineOperand to, MachineOperand from)
{
    reach_halves(builder, to, from, emit_move);
}

static void swap(MachineBuilder *builder, MachineOperand a, MachineOperand b)
{
    reach_halves(builder, a, b, emit_swap);
}

static void transfer_shared(MachineBuilder *builder, AdrenoOpcode opcode, MachineOperand reg, uint32_t slot)
{
    for (unsigned done = 0; done < reg.size; done += FULL) {
        uint32_t shared = FIRST_FREE_SHARED + (slot + done) / FULL;
        MachineOperand part = machine_register(FILE_MAIN, reg.reg + done, FULL);
        MachineOperand source = opcode == A6_STP ? part
                                                 : (MachineOperand){.kind = MACHINE_OPERAND_SPECIAL,
                                                                    .bits = SPECIAL_SHARED | shared};
        AdrenoInstruction form = adreno_move_form(FULL, &source);
        form.offset = opcode == A6_STP ? (int32_t)shared : 0;
        MachineInstruction *instruction = adreno_emit(builder, &form, opcode == A6_LDP, 1);
        instruction->operands[0] = source;
        if (opcode == A6_LDP)
            instruction->definitions[0] = define(part);
        *(opcode == A6_LDP ? &instruction->reads : &instruction->writes) = ORDER_SPILLS;
    }
}

static void transfer_spill(MachineBuilder *builder, AdrenoOpcode opcode, MachineOperand reg, uint32_t slot)
{
    AdrenoContext *context = builder->program->context;
    if (reg.file != FILE_MAIN)
        machine_internal_error(builder->program, "a predicate or an address has to be spilled");
    if (slot + reg.size <= context->shared_spill_units) {
        transfer_shared(builder, opcode, reg, slot);
        return;
    }
    context->spill_size = MAX(context->spill_size, (slot + reg.size) * 2);
    if (context->spill_size > 2 * SPILL_REACH)
        machine_fail(builder->program, VKREFIT_UNSUPPORTED, "more than %d bytes of spilled registers",
                     2 * SPILL_REACH);

    /* An even run of halves moves as full registers: memory holds the same bytes either way. */
    unsigned width = (reg.reg | reg.size | slot) % FULL ? HALF : FULL;
    for (unsigned done = 0; done < reg.size; done += 4 * width) {
        MachineOperand part = machine_register(FILE_MAIN, reg.reg + done, MIN(reg.size - done, 4 * width));
        part.modifiers = width == HALF ? MODIFIER_HALF : 0;
        AdrenoInstruction form = {
            .opcode = opcode,
            .type = width == HALF ? A6_U16 : A6_U32,
            .last_component = part.size / width - 1,
            .offset = (int32_t)(slot + done) * 2 - SPILL_REACH,
            .destination.is_half = width == HALF,
        };
        MachineInstruction *instruction =
            adreno_emit(builder, &form, opcode == A6_LDP, opcode == A6_LDP ? 1 : 2);
        instruction->operands[SOURCE_ADDRESS] =
            machine_register(FILE_MAIN, context->spill_register * FULL, FULL);
        if (opcode == A6_LDP) {
            instruction->definitions[0] = define(part);
            instruction->reads = ORDER_SPILLS;
        } else {
            instruction->operands[SOURCE_DATA] = part;
            instruction->writes = ORDER_SPILLS;
        }
    }
}

static void spill(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    transfer_spill(builder, A6_STP, reg, slot);
}

static void reload(MachineBuilder *builder, MachineOperand reg, uint32_t slot)
{
    transfer_spill(builder, A6_LDP, reg, slot);
}

static const char *opcode_name(unsigned opcode)
{
    opcode -= MACHINE_FIRST_TARGET_OPCODE;
    return opcode < A6_OPCODE_COUNT ? adreno_opcodes[opcode].name : "macro";
}

const MachineTarget adreno_machine = {
    .files =
        {
            [FILE_MAIN] = {"h", A6_REGISTER_COUNT *FULL, 16, FULL, false},
            [FILE_PREDICATE] = {"p", 4, 16, 1, false},
            [FILE_A0] = {"a", 1, 16, 1, false},
            [FILE_A1] = {"b", 1, 16, 1, false},
        },
    .opcode_name = opcode_name,
    .timing = timing,
    .latency = latency,
    .headroom = headroom,
    .move = move,
    .swap = swap,
    .spill = spill,
    .reload = reload,
};
