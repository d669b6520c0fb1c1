/* Registers and consts, with the rules for when they may be read and overwritten. */
#include "adreno/wave.h"

#include <stdarg.h>
#include <stdio.h>

static const char *describe(const Wave *wave)
{
    Text text = {.arena = wave->core->simulation->arena};
    text_format(&text, "%u: ", wave->address);
    if (wave->instruction)
        adreno_print(&text, wave->core->chip->generation, wave->instruction);
    return text_string(&text);
}

void wave_reject(const Wave *wave, const char *format, ...)
{
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    simulator_fail(wave->core->simulation, "%s, at %s", problem, describe(wave));
}

void wave_skip(const Wave *wave)
{
    simulator_skip(wave->core->simulation, "not simulated: %s", describe(wave));
}

void wave_require(const Wave *wave, bool has_feature, const char *feature)
{
    if (!has_feature)
        wave_reject(wave, "this chip has no %s", feature);
}

typedef struct {
    Cell *first;
    unsigned count;
    bool is_special, is_shared;
} Cells;

static Cells find_cells(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component)
{
    Fiber *fiber = &wave->fibers[lane];
    unsigned number = reg.value + component, count = reg.is_half ? 1 : 2;
    if (reg.kind == OPERAND_RELATIVE_REGISTER)
        number += (int16_t)fiber->specials[0].bits;
    else if (reg.value >= REGISTER_A0 && number < REGISTER_NONE)
        return (Cells){&fiber->specials[number - REGISTER_A0], 1, true, false};
    else if (adreno_is_shared(reg) && number < REGISTER_SHARED_END)
        return (Cells){&wave->shared[(number - REGISTER_FIRST_SHARED) * count], count, false, true};
    if (number >= REGISTER_COUNT || number * count >= 8 * wave->core->launch->footprint.registers)
        wave_reject(wave, "register %u is beyond those that the shader has", number);
    return (Cells){&fiber->cells[number * count], count, false, false};
}

static uint32_t cell_bits(Cells cells)
{
    return cells.first->bits | (cells.count == 2 ? (uint32_t)cells.first[1].bits << 16 : 0);
}

uint32_t fiber_peek(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component)
{
    return cell_bits(find_cells(wave, lane, reg, component));
}

bool wave_is_scalar_alu(const Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (!wave->core->chip->has_scalar_alu || !adreno_is_shared(instruction->destination) ||
        adreno_is_asynchronous(instruction->opcode) || instruction->opcode == OP_MOVMSK)
        return false;
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        if (instruction->sources[i].kind == OPERAND_REGISTER && !adreno_is_shared(instruction->sources[i]))
            return false;
    }
    return true;
}

static void check_result(const Wave *wave, const Cell *cell, bool is_half, const char *action)
{
    if (cell->result_waits[WAIT_SY] == wave->waits[WAIT_SY])
        wave_reject(wave, "missing (sy) before %s a result", action);
    if (cell->result_waits[WAIT_SS] == wave->waits[WAIT_SS] &&
        !(cell->is_scalar_result && cell->is_written_as_half == is_half && wave_is_scalar_alu(wave)))
        wave_reject(wave, "missing (ss) before %s a result", action);
}

static unsigned needed_delay(const Wave *wave, unsigned source, Cells cells, bool is_other_width)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    const AdrenoDelays *delays = &wave->core->chip->delays;
    if (cells.is_special || adreno_category(opcode) == CATEGORY_FLOW || adreno_is_asynchronous(opcode))
        return delays->longest;
    unsigned delay = is_other_width ? delays->longest : delays->alu;
    switch (opcode) {
    case OP_MADSH_M16:
    case OP_MAD_U24:
    case OP_MAD_S24:
    case OP_MAD_F16:
    case OP_MAD_F32: return source == 2 ? delay - delays->late_addend : delay;
    default: return delay;
    }
}

static uint32_t read_register(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned source,
                              unsigned component)
{
    Cells cells = find_cells(wave, lane, reg, component);
    uint32_t now = wave->fibers[lane].clock + wave->step;
    for (const Cell *cell = cells.first; cell < cells.first + cells.count; cell++) {
        check_result(wave, cell, reg.is_half, "reading");
        if (!cell->written_at || now >= cell->written_at + wave->core->chip->delays.longest)
            continue;
        unsigned delay = needed_delay(wave, source, cells, cell->is_written_as_half != reg.is_half);
        if (now < cell->written_at + delay)
            wave_reject(wave, "missing delay: source %u is read after %d of %u cycles", source + 1,
                        (int)(now - cell->written_at), delay);
    }
    return cell_bits(cells);
}

uint32_t wave_collect(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component)
{
    Cells cells = find_cells(wave, lane, reg, component);
    for (unsigned i = 0; i < cells.count; i++)
        check_result(wave, &cells.first[i], reg.is_half, "collecting");
    return cell_bits(cells);
}

uint32_t wave_read_special(Wave *wave, unsigned lane, unsigned number)
{
    return read_register(wave, lane, adreno_register(number, true), 0, 0);
}

static uint32_t read_const(Wave *wave, uint32_t index, bool is_half)
{
    const Core *core = wave->core;
    const AdrenoInstruction *instruction = wave->instruction;
    if (index >= CONST_COUNT)
        return 0;
    if (wave->is_in_preamble || !wave->first_invocation) {
        if (core->const_waits[index][WAIT_SS] == wave->waits[WAIT_SS])
            wave_reject(wave, "missing (ss) before reading a const");
        if (core->const_waits[index][WAIT_SY] == wave->waits[WAIT_SY])
            wave_reject(wave, "missing (sy) before reading a const");
    }
    if (!is_half)
        return core->consts[index];
    bool is_float = instruction->opcode == OP_MOV ? instruction->source_type == TYPE_F16
                                                  : adreno_has_trait(instruction->opcode, TRAIT_FLOAT);
    return is_float ? wave_resize_float(core->consts[index], false, true) : core->consts[index] & 0xffff;
}

uint32_t fiber_read(Wave *wave, unsigned lane, unsigned source, unsigned component)
{
    AdrenoOperand operand = wave->instruction->sources[source];
    component += operand.steps ? wave->step : 0;
    switch (operand.kind) {
    case OPERAND_IMMEDIATE: return (operand.value + component) & (operand.is_half ? 0xffff : UINT32_MAX);
    case OPERAND_FLOAT:
        return operand.is_half ? adreno_float_table[operand.value].half
                               : adreno_float_table[operand.value].single;
    case OPERAND_CONST: return read_const(wave, operand.value + component, operand.is_half);
    case OPERAND_RELATIVE_CONST: {
        int16_t index = (int16_t)read_register(wave, lane, adreno_register(REGISTER_A0, true), source, 0);
        return read_const(wave, operand.value + component + index, operand.is_half);
    }
    case OPERAND_RELATIVE_REGISTER:
        read_register(wave, lane, adreno_register(REGISTER_A0, true), source, 0);
        return read_register(wave, lane, operand, source, component);
    case OPERAND_REGISTER: return read_register(wave, lane, operand, source, component);
    default: wave_reject(wave, "source %u is absent", source + 1);
    }
}

void wave_preload(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component, uint32_t bits,
                  bool is_pending)
{
    Cells cells = find_cells(wave, lane, reg, component);
    for (unsigned i = 0; i < cells.count; i++)
        cells.first[i] =
            (Cell){.bits = bits >> 16 * i, .result_waits[WAIT_SY] = is_pending ? wave->waits[WAIT_SY] : 0};
}

static void check_overwrite(const Wave *wave, const Cell *cell, bool is_half)
{
    check_result(wave, cell, is_half, "overwriting");
    if (cell->source_waits[WAIT_SS] == wave->waits[WAIT_SS] ||
        cell->source_waits[WAIT_EITHER] == wave->waits[WAIT_EITHER])
        wave_reject(wave, "missing (ss) before overwriting a source");
}

void fiber_write(Wave *wave, unsigned lane, AdrenoOperand destination, unsigned component, uint32_t bits)
{
    if (destination.kind == OPERAND_REGISTER && destination.value == REGISTER_NONE)
        return;
    AdrenoOpcode opcode = wave->instruction->opcode;
    Cells cells = find_cells(wave, lane, destination, component);
    if (cells.is_shared && lane != wave_next_active(wave, 0))
        return;
    if (cells.is_shared && opcode != OP_MOV && opcode != OP_MOVMSK)
        wave_require(wave, wave->core->chip->has_scalar_alu, "scalar ALU");

    bool is_sy = adreno_has_trait(opcode, TRAIT_SY);
    bool is_late = cells.is_shared || adreno_is_asynchronous(opcode);
    for (unsigned i = 0; i < cells.count; i++) {
        check_overwrite(wave, &cells.first[i], destination.is_half);
        Cell cell = {.bits = bits >> 16 * i, .is_written_as_half = destination.is_half};
        if (is_sy)
            cell.result_waits[WAIT_SY] = wave->waits[WAIT_SY];
        if (cells.is_shared || (is_late && !is_sy))
            cell.result_waits[WAIT_SS] = wave->waits[WAIT_SS];
        if (!is_late)
            cell.written_at = wave->fibers[lane].clock + wave->step + 1;
        cell.is_scalar_result = cells.is_shared && wave_is_scalar_alu(wave);
        cells.first[i] = cell;
    }
}

void wave_write_const(Wave *wave, uint32_t index, uint32_t bits)
{
    if (!wave->is_in_preamble || index >= CONST_COUNT)
        wave_reject(wave, "const %u cannot be written here", index);
    WaitKind kind = wave->instruction->opcode == OP_STC ? WAIT_SS : WAIT_SY;
    wave->core->consts[index] = bits;
    wave->core->const_waits[index][kind] = wave->waits[kind];
}

static void hold(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned count)
{
    WaitKind kind = adreno_has_trait(wave->instruction->opcode, TRAIT_SY) ? WAIT_EITHER : WAIT_SS;
    for (unsigned component = 0; component < count; component++) {
        Cells cells = find_cells(wave, lane, reg, component);
        for (unsigned i = 0; i < cells.count; i++)
            cells.first[i].source_waits[kind] = wave->waits[kind];
    }
}

void wave_hold_sources(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (wave_is_scalar_alu(wave))
        return;
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        AdrenoOperand source = instruction->sources[i];
        if (source.kind == OPERAND_REGISTER)
            hold(wave, lane, source,
                 adreno_source_size(instruction, i) + (source.steps ? instruction->repeat : 0));
    }
    if (adreno_reads_a1(instruction))
        hold(wave, lane, adreno_register(REGISTER_A1, true), 1);
}
