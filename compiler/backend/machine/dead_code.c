/* Removes instructions whose results nothing needs, cycles of phis and variables included. */
#include "backend/machine/internal.h"

/* An instruction that is not yet known to be needed, under one of the values that it defines. */
typedef struct Candidate {
    MachineInstruction *instruction;
    struct Candidate *next;
} Candidate;

typedef struct {
    MachineProgram *program;
    bool *is_needed;
    Candidate **candidates; /* for each value */
    Words work;
    bool is_read[MACHINE_MAX_FILES][MACHINE_MAX_UNITS];
} Marker;

static bool is_needed(const Marker *marker, const MachineInstruction *instruction)
{
    bool defines_value = false;
    machine_foreach_definition (definition, instruction) {
        if (marker->is_needed[definition->value])
            return true;
        defines_value |= definition->value != 0;
    }
    return !defines_value || machine_has_side_effect(instruction);
}

static void mark_operands(Marker *marker, const MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (!operand->value || marker->is_needed[operand->value])
            continue;
        marker->is_needed[operand->value] = true;
        if (marker->candidates[operand->value])
            array_push(marker->program->scratch, &marker->work, operand->value);
    }
}

/* A definition without a value is a mere clobber, unless an operand further down names its register.
 * Call this on all instructions from last to first. */
static bool feeds_register(Marker *marker, const MachineInstruction *instruction)
{
    bool feeds = false;
    machine_foreach_definition (definition, instruction) {
        for (unsigned i = 0; !definition->value && i < definition->size; i++) {
            feeds |= marker->is_read[definition->file][definition->reg + i];
            marker->is_read[definition->file][definition->reg + i] = false;
        }
    }
    machine_foreach_operand (operand, instruction) {
        for (unsigned i = 0; operand->kind == MACHINE_OPERAND_REGISTER && i < operand->size; i++)
            marker->is_read[operand->file][operand->reg + i] = true;
    }
    return feeds;
}

static void drop_unused_inputs(const Marker *marker, MachineInstruction *input)
{
    unsigned count = 0;
    machine_foreach_definition (definition, input) {
        if (definition->is_fixed || marker->is_needed[definition->value])
            input->definitions[count++] = *definition;
    }
    input->definition_count = count;
    input->block->program->has_liveness = false;
}

void machine_remove_dead_code(MachineProgram *program)
{
    Arena *scratch = program->scratch;
    Marker marker = {
        .program = program,
        .is_needed = arena_array(scratch, bool, program->values.count),
        .candidates = arena_array(scratch, Candidate *, program->values.count),
    };
    ARRAY(MachineInstruction *) doubtful = {0};
    machine_foreach_block_reverse (block, program) {
        machine_foreach_instruction_reverse (instruction, block) {
            if (feeds_register(&marker, instruction) || is_needed(&marker, instruction)) {
                mark_operands(&marker, instruction);
                continue;
            }
            array_push(scratch, &doubtful, instruction);
            machine_foreach_definition (definition, instruction) {
                Candidate candidate = {instruction, marker.candidates[definition->value]};
                marker.candidates[definition->value] = arena_copy(scratch, &candidate, 1, sizeof candidate);
            }
        }
    }
    while (marker.work.count) {
        for (const Candidate *item = marker.candidates[array_pop(&marker.work)]; item; item = item->next)
            mark_operands(&marker, item->instruction);
    }

    for (uint32_t i = 0; i < doubtful.count; i++) {
        if (!is_needed(&marker, doubtful.items[i]))
            machine_remove(doubtful.items[i]);
    }
    MachineInstruction *first = program->blocks.items[0]->first;
    if (first && first->opcode == MACHINE_INPUT)
        drop_unused_inputs(&marker, first);
}

uint32_t *machine_count_uses(const MachineProgram *program)
{
    uint32_t *counts = arena_array(program->arena, uint32_t, program->values.count);
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            machine_foreach_operand (operand, instruction)
                counts[operand->value]++;
        }
    }
    counts[0] = 0;
    return counts;
}
