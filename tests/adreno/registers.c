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
    if (wave->is_in_preamble && wave->core->launch->has_early_preamble)
        wave_reject(wave, "an early preamble has no fiber's registers");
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
    if (!wave->core->chip->has_scalar_alu ||
        !(adreno_is_shared(instruction->destination) || instruction->destination.is_uniform) ||
        adreno_is_asynchronous(instruction->opcode) || instruction->opcode == OP_MOVMSK ||
        instruction->opcode == OP_MOVS)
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

const AdrenoDelays *wave_delays(const AdrenoChip *chip)
{
    static const AdrenoDelays first_a6xx = {3, 6, 2, 0, 0}, later_a6xx = {3, 6, 2, 5, 7},
                              a7xx = {2, 5, 1, 5, 7};
    return chip->generation == ADRENO_A7XX ? &a7xx : chip->has_scalar_alu ? &later_a6xx : &first_a6xx;
}

unsigned wave_needed_delay(const AdrenoChip *chip, AdrenoOpcode reader, unsigned source, bool is_other_width)
{
    const AdrenoDelays *delays = wave_delays(chip);
    if (adreno_category(reader) == CATEGORY_FLOW || adreno_is_asynchronous(reader))
        return delays->longest;
    unsigned delay = is_other_width ? delays->longest : delays->alu;
    switch (reader) {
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
        unsigned longest = wave_delays(wave->core->chip)->longest;
        if (!cell->written_at || now >= cell->written_at + longest)
            continue;
        unsigned delay = cells.is_special
                             ? longest
                             : wave_needed_delay(wave->core->chip, wave->instruction->opcode, source,
                                                 cell->is_written_as_half != reg.is_half);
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
    if (wave->is_in_preamble || wave->has_run_preamble) {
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

AdrenoOperand wave_resolve_alias(const Wave *wave, AdrenoOperand source, unsigned component)
{
    source.value += (int32_t)component;
    for (const AdrenoInstruction *alias = wave->instruction - wave->alias_count; alias < wave->instruction;
         alias++) {
        if (alias->destination.value == source.value && alias->destination.is_half == source.is_half)
            return alias->sources[0];
    }
    return source;
}

uint32_t wave_read_neighbour(Wave *wave, unsigned lane, unsigned component)
{
    AdrenoOperand source = wave_resolve_alias(wave, wave->instruction->sources[SOURCE_ADDRESS], component);
    if (source.kind != OPERAND_REGISTER)
        return 0;
    Cells cells = find_cells(wave, lane, source, 0);
    if (cells.first->is_stale)
        wave_reject(wave, "a helper's value is needed that comes after (eq)");
    return cell_bits(cells);
}

uint32_t wave_read_index(Wave *wave, unsigned lane, unsigned component, bool is_uniform)
{
    uint32_t own = fiber_read(wave, lane, SOURCE_DESCRIPTOR, component);
    return is_uniform ? fiber_read(wave, wave_next_active(wave, 0), SOURCE_DESCRIPTOR, component) : own;
}

uint32_t fiber_read(Wave *wave, unsigned lane, unsigned source, unsigned component)
{
    AdrenoOperand operand = wave->instruction->sources[source];
    if (wave->alias_count && operand.kind == OPERAND_REGISTER) {
        operand = wave_resolve_alias(wave, operand, component);
        component = 0;
    }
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
    if ((cell->source_waits[WAIT_SS] == wave->waits[WAIT_SS] &&
         !(cell->is_scalar_source && wave_is_scalar_alu(wave))) ||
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
    if (destination.is_uniform)
        wave_require(wave, wave->core->chip->has_scalar_predicates, "scalar predicates");
    bool is_early_a1 =
        destination.value == REGISTER_A1 && wave->is_in_preamble && wave->core->launch->has_early_preamble;
    if (destination.value == REGISTER_A1 && is_early_a1 != wave->instruction->sources[0].steps)
        wave_reject(wave, "mova1.u belongs in an early preamble, and mova1 elsewhere");
    bool is_late = cells.is_shared || destination.is_uniform || is_early_a1 || adreno_is_asynchronous(opcode);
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
    for (unsigned other = lane & ~3U; wave->has_ended_helpers && !cells.is_shared && other <= (lane | 3);
         other++) {
        if (wave->fibers[other].state == FIBER_RELEASED)
            find_cells(wave, other, destination, component).first->is_stale = true;
    }
}

void wave_write_const(Wave *wave, uint32_t index, uint32_t bits)
{
    if (!wave->is_in_preamble || index >= CONST_COUNT)
        wave_reject(wave, "const %u cannot be written here", index);
    WaitKind kind = wave->instruction->opcode == OP_LDC_K ? WAIT_SY : WAIT_SS;
    wave->core->consts[index] = bits;
    wave->core->const_waits[index][kind] = wave->waits[kind];
}

static void hold(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned count)
{
    WaitKind kind = adreno_has_trait(wave->instruction->opcode, TRAIT_SY) ? WAIT_EITHER : WAIT_SS;
    for (unsigned component = 0; component < count; component++) {
        AdrenoOperand source = wave_resolve_alias(wave, reg, component);
        Cells cells = source.kind == OPERAND_REGISTER ? find_cells(wave, lane, source, 0) : (Cells){0};
        for (Cell *cell = cells.first; cell && cell < cells.first + cells.count; cell++) {
            bool has_other_reader =
                cell->source_waits[WAIT_SS] == wave->waits[WAIT_SS] && !cell->is_scalar_source;
            cell->is_scalar_source = wave_is_scalar_alu(wave) && !has_other_reader;
            cell->source_waits[kind] = wave->waits[kind];
        }
    }
}

void wave_hold_sources(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        AdrenoOperand source = instruction->sources[i];
        if (source.kind == OPERAND_REGISTER)
            hold(wave, lane, source,
                 adreno_source_size(instruction, i) + (source.steps ? instruction->repeat : 0));
    }
    if (adreno_reads_a1(instruction))
        hold(wave, lane, adreno_register(REGISTER_A1, true), 1);
}
