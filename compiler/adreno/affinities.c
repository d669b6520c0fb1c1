/* Tells the allocator which values had best share their registers, by Turnip's rules. */
#include "adreno/machine.h"
#include "backend/machine/internal.h"

/* Where a value that is a part of a vector is read, while that vector lives. */
typedef struct {
    MachineValue vector;
    uint8_t offset;
    bool was_released; /* which made it a variable, though it never changes */
} Home;

/* A result best takes the register of a source that dies: that binds no order after allocation. */
static void suggest_source(MachineInstruction *instruction)
{
    MachineDefinition *definition = instruction->definitions;
    if (adreno_category(adreno_opcode_of(instruction)) > CATEGORY_SFU || instruction->definition_count != 1 ||
        !definition->value)
        return;
    for (unsigned i = 0; i < instruction->operand_count && !definition->tie; i++) {
        const MachineOperand *operand = &instruction->operands[i];
        if (operand->is_killed && operand->file == definition->file && operand->size == definition->size) {
            definition->tie = i + 1;
            definition->is_tie_optional = true;
        }
    }
}

/* ---- Parts that outlive the making of their vector stay in it, and need no copy ---- */

static bool can_stay(const MachineInstruction *collect, const MachineOperand *part, Home home)
{
    const MachineProgram *program = collect->block->program;
    const MachineValueInfo *info = machine_value(program, part->value);
    return part->value && !part->is_killed && !home.vector && (!info->is_variable || home.was_released) &&
           info->class.size == part->size &&
           (info->definition->block == collect->block ||
            !machine_set_contains(program, &collect->block->live_out, part->value));
}

static void house_parts(const MachineInstruction *collect, Home *homes)
{
    MachineValue vector = collect->definitions->value;
    if (machine_value(collect->block->program, vector)->crossing_index || collect->definitions->is_unused)
        return;
    unsigned offset = 0;
    machine_foreach_operand (part, collect) {
        if (can_stay(collect, part, homes[part->value]))
            homes[part->value] = (Home){vector, offset, homes[part->value].was_released};
        offset += part->size;
    }
}

/* Defines again the parts that are still needed, where the vector dies. */
static void release_parts(MachineBuilder builder, const MachineInstruction *collect, Home *homes)
{
    MachineValue vector = collect->definitions->value;
    bool has_parts = false;
    machine_foreach_operand (part, collect)
        has_parts |= homes[part->value].vector == vector;
    if (!has_parts)
        return;
    MachineInstruction *split = machine_emit(&builder, MACHINE_SPLIT, collect->operand_count, 1);
    split->operands[0] = machine_use(builder.program, vector);
    for (unsigned i = 0, offset = 0; i < collect->operand_count; offset += collect->operands[i++].size) {
        const MachineOperand *part = &collect->operands[i];
        if (homes[part->value].vector == vector && homes[part->value].offset == offset) {
            machine_set_definition(split, i, part->value);
            homes[part->value] = (Home){.was_released = true};
        } else {
            machine_define(split, i, adreno_class(part->size, 1));
        }
    }
}

/* An instruction that overwrites its operand needs one that is a whole value. */
static bool is_overwritten(const MachineInstruction *instruction, const MachineOperand *operand)
{
    return instruction->definition_count && machine_is_tied(instruction->definitions) &&
           operand == &instruction->operands[instruction->definitions->tie - 1];
}

/* Returns whether it changed an operand. */
static bool read_at_home(MachineInstruction *instruction, Home *homes)
{
    bool has_changed = false;
    machine_foreach_operand (operand, instruction) {
        MachineValue part = operand->value;
        Home home = homes[part];
        if (!home.vector)
            continue;
        if (operand->is_killed || is_overwritten(instruction, operand) || operand->is_fixed)
            homes[part].vector = 0;
        if (is_overwritten(instruction, operand) || operand->is_fixed)
            continue;
        operand->value = home.vector;
        operand->offset = home.offset;
        operand->is_killed = false;
        has_changed = true;
    }
    return has_changed;
}

void adreno_find_affinities(MachineProgram *program)
{
    machine_need_liveness(program);
    uint32_t value_count = program->values.count;
    Home *homes = arena_array(program->scratch, Home, value_count);
    bool has_changed = false;
    machine_foreach_block (block, program) {
        machine_foreach_instruction_safe (instruction, block) {
            if (instruction->opcode == MACHINE_PHI)
                continue;
            has_changed |= read_at_home(instruction, homes);
            machine_foreach_operand (operand, instruction) {
                const MachineInstruction *collect = machine_value(program, operand->value)->definition;
                if (operand->is_killed && operand->size > HALF && collect->opcode == MACHINE_COLLECT)
                    release_parts(is_overwritten(instruction, operand) ? machine_before(instruction)
                                                                       : machine_after(instruction),
                                  collect, homes);
            }
            if (instruction->opcode == MACHINE_COLLECT)
                house_parts(instruction, homes);
            suggest_source(instruction);
        }
    }
    program->has_liveness &= !has_changed;
}
