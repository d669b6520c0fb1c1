/* Turns parallel copies into the target's moves and swaps, and spills into its stores and loads. */
#include "backend/machine/internal.h"

typedef struct {
    MachineOperand to, from; /* done once `to` has no size */
} Transfer;

typedef struct {
    MachineBuilder builder;
    const MachineTarget *target;
    ARRAY(Transfer) transfers;
    uint16_t readers[MACHINE_MAX_FILES][MACHINE_MAX_UNITS]; /* among the pending transfers */
} Sequencer;

static MachineOperand part_of(const Sequencer *sequencer, MachineOperand whole, unsigned file,
                              unsigned offset, unsigned size)
{
    if (machine_is_register(&whole))
        return machine_register(whole.file, whole.reg + offset, size);
    unsigned unit_bits = sequencer->target->files[file].unit_bits;
    if (whole.kind == MACHINE_OPERAND_CONSTANT) {
        whole.bits = offset * unit_bits < 64 ? whole.bits >> offset * unit_bits : 0;
        whole.bits &= UINT64_MAX >> (64 - size * unit_bits);
    } else if (offset) {
        machine_internal_error(sequencer->builder.program, "a special operand is wider than a move");
    }
    whole.size = size;
    return whole;
}

static bool is_in_place(const Transfer *transfer)
{
    return machine_is_register(&transfer->from) && transfer->from.file == transfer->to.file &&
           transfer->from.reg == transfer->to.reg;
}

static void count_readers(Sequencer *sequencer, const MachineOperand *from, int change)
{
    for (unsigned i = 0; machine_is_register(from) && i < from->size; i++)
        sequencer->readers[from->file][from->reg + i] += change;
}

static bool can_move_pair(const Sequencer *sequencer, const MachineOperand *place, unsigned offset)
{
    return !machine_is_register(place) ||
           (sequencer->target->files[place->file].widest_move > 1 && (place->reg + offset) % 2 == 0);
}

static bool follows(const MachineOperand *first, const MachineOperand *second)
{
    return machine_is_register(first) && machine_is_register(second) && first->size == 1 &&
           second->size == 1 && first->file == second->file && first->reg + 1 == second->reg;
}

static void add_transfer(Sequencer *sequencer, Transfer transfer)
{
    count_readers(sequencer, &transfer.from, 1);
    if (sequencer->transfers.count) {
        Transfer *last = &sequencer->transfers.items[sequencer->transfers.count - 1];
        if (follows(&last->to, &transfer.to) && follows(&last->from, &transfer.from) &&
            can_move_pair(sequencer, &last->to, 0) && can_move_pair(sequencer, &last->from, 0)) {
            last->to.size = last->from.size = 2;
            return;
        }
    }
    array_push(sequencer->builder.program->scratch, &sequencer->transfers, transfer);
}

static void add_copy(Sequencer *sequencer, const MachineDefinition *definition, unsigned to_offset,
                     MachineOperand from, unsigned from_offset, unsigned size)
{
    if (from.kind == MACHINE_OPERAND_UNDEFINED || definition->reg == MACHINE_NO_REGISTER)
        return;
    MachineOperand to = machine_register(definition->file, definition->reg + to_offset, size);
    for (unsigned done = 0, step; done < size; done += step) {
        bool is_pair = done + 1 < size && can_move_pair(sequencer, &to, done) &&
                       can_move_pair(sequencer, &from, from_offset + done);
        step = is_pair ? 2 : 1;
        Transfer transfer = {part_of(sequencer, to, to.file, done, step),
                             part_of(sequencer, from, to.file, from_offset + done, step)};
        if (!is_in_place(&transfer))
            add_transfer(sequencer, transfer);
    }
}

static void finish(Sequencer *sequencer, Transfer *transfer)
{
    count_readers(sequencer, &transfer->from, -1);
    transfer->to.size = 0;
}

/* Emits every move whose destination nothing needs any more, and drops what is done. */
static void emit_free_moves(Sequencer *sequencer)
{
    for (uint32_t before = 0; before != sequencer->transfers.count;) {
        before = sequencer->transfers.count;
        sequencer->transfers.count = 0;
        for (uint32_t i = 0; i < before; i++) {
            Transfer *transfer = &sequencer->transfers.items[i];
            const uint16_t *readers = &sequencer->readers[transfer->to.file][transfer->to.reg];
            if (!transfer->to.size)
                continue;
            if (is_in_place(transfer)) {
                finish(sequencer, transfer);
            } else if (!readers[0] && !readers[transfer->to.size - 1]) {
                sequencer->target->move(&sequencer->builder, transfer->to, transfer->from);
                finish(sequencer, transfer);
            } else {
                sequencer->transfers.items[sequencer->transfers.count++] = *transfer;
            }
        }
    }
}

static bool contains(const MachineOperand *place, unsigned file, unsigned reg)
{
    return machine_is_register(place) && place->file == file && reg - place->reg < place->size;
}

static bool is_overwritten(const Sequencer *sequencer, const MachineOperand *place)
{
    unsigned units = 0;
    for (uint32_t i = 0; machine_is_register(place) && i < sequencer->transfers.count; i++) {
        for (unsigned unit = 0; unit < place->size; unit++)
            units += contains(&sequencer->transfers.items[i].to, place->file, place->reg + unit);
    }
    return units == place->size;
}

/* A swap may only disturb a source that gets a new value anyway. */
static Transfer *find_swap(const Sequencer *sequencer, unsigned size)
{
    for (uint32_t i = 0; i < sequencer->transfers.count; i++) {
        Transfer *transfer = &sequencer->transfers.items[i];
        if (transfer->to.size == size && is_overwritten(sequencer, &transfer->from))
            return transfer;
    }
    return NULL;
}

static void emit_swap(Sequencer *sequencer, Transfer *swap)
{
    MachineOperand ends[2] = {swap->to, swap->from};
    sequencer->target->swap(&sequencer->builder, ends[0], ends[1]);
    finish(sequencer, swap);
    for (uint32_t i = 0; i < sequencer->transfers.count; i++) {
        Transfer *transfer = &sequencer->transfers.items[i];
        MachineOperand *from = &transfer->from;
        if (!transfer->to.size || !machine_is_register(from))
            continue;
        unsigned side = contains(&ends[1], from->file, from->reg);
        if (!contains(&ends[side], from->file, from->reg))
            continue;
        count_readers(sequencer, from, -1);
        *from = machine_register(ends[!side].file, ends[!side].reg + from->reg - ends[side].reg, from->size);
        count_readers(sequencer, from, 1);
    }
}

/* Returns whether there was a pair of registers to halve. */
static bool halve_pairs(Sequencer *sequencer)
{
    uint32_t count = sequencer->transfers.count;
    for (uint32_t i = 0; i < count; i++) {
        Transfer *transfer = &sequencer->transfers.items[i];
        if (transfer->to.size == 1 || !machine_is_register(&transfer->from))
            continue;
        transfer->to.size = transfer->from.size = 1;
        Transfer high = *transfer;
        high.to.reg++;
        high.from.reg++;
        array_push(sequencer->builder.program->scratch, &sequencer->transfers, high);
    }
    return sequencer->transfers.count != count;
}

/* What no move can resolve is cycles. Once only single units are left, they are a permutation. */
static void emit_transfers(Sequencer *sequencer)
{
    for (emit_free_moves(sequencer); sequencer->transfers.count; emit_free_moves(sequencer)) {
        Transfer *swap = find_swap(sequencer, 2);
        if (!swap && halve_pairs(sequencer))
            continue;
        if (!swap)
            swap = find_swap(sequencer, 1);
        if (!swap)
            machine_internal_error(sequencer->builder.program, "a parallel copy writes a register twice");
        emit_swap(sequencer, swap);
    }
}

static void lower(Sequencer *sequencer, const MachineInstruction *instruction)
{
    const MachineDefinition *definitions = instruction->definitions;
    const MachineOperand *operands = instruction->operands;
    unsigned offset = 0;
    switch (instruction->opcode) {
    case MACHINE_COPY:
        for (unsigned i = 0; i < instruction->operand_count; i++)
            add_copy(sequencer, &definitions[i], 0, operands[i], 0, definitions[i].size);
        break;
    case MACHINE_COLLECT:
        for (unsigned i = 0; i < instruction->operand_count; offset += operands[i++].size)
            add_copy(sequencer, definitions, offset, operands[i], 0, operands[i].size);
        break;
    case MACHINE_SPLIT:
        for (unsigned i = 0; i < instruction->definition_count; offset += definitions[i++].size)
            add_copy(sequencer, &definitions[i], 0, operands[0], offset, definitions[i].size);
        break;
    case MACHINE_SPILL:
        sequencer->target->spill(&sequencer->builder,
                                 machine_register(operands->file, operands->reg, operands->size),
                                 instruction->fields[0]);
        break;
    case MACHINE_RELOAD:
        sequencer->target->reload(&sequencer->builder,
                                  machine_register(definitions->file, definitions->reg, definitions->size),
                                  instruction->fields[0]);
        break;
    default: break;
    }
    emit_transfers(sequencer);
}

void machine_lower_pseudo_instructions(MachineProgram *program)
{
    Sequencer *sequencer = arena_new(program->scratch, Sequencer);
    sequencer->target = program->target;
    machine_foreach_block (block, program) {
        machine_foreach_instruction_safe (instruction, block) {
            if (!machine_is_pseudo(instruction) || instruction->opcode == MACHINE_INPUT)
                continue;
            sequencer->builder = machine_before(instruction);
            lower(sequencer, instruction);
            machine_remove(instruction);
        }
    }
}
