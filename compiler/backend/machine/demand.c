/* Register demand: how many units each block needs at once, from its live sets. */
#include "backend/machine/internal.h"

bool machine_tie_needs_copy(const MachineInstruction *instruction, const MachineDefinition *definition)
{
    const MachineProgram *program = instruction->block->program;
    const MachineOperand *operand = &instruction->operands[definition->tie - 1];
    if (!operand->value || !operand->is_killed || operand->is_fixed || definition->is_fixed)
        return true;
    MachineClass from = machine_value(program, operand->value)->class;
    MachineClass to = machine_value(program, definition->value)->class;
    return from.file != to.file || from.size != to.size || from.alignment < to.alignment ||
           (to.limit && from.limit != to.limit);
}

MachineOverhead machine_overhead(const MachineInstruction *instruction)
{
    const MachineProgram *program = instruction->block->program;
    const MachineFile *files = program->target->files;
    MachineOverhead overhead = {0};
    machine_foreach_definition (definition, instruction) {
        bool is_tied = machine_is_tied(definition);
        if (!(is_tied | definition->is_early | definition->is_unused) || !definition->value ||
            (definition->is_fixed && definition->reg >= files[definition->file].allocatable))
            continue;
        unsigned units = machine_footprint(machine_value(program, definition->value)->class);
        if (is_tied ? machine_tie_needs_copy(instruction, definition) : definition->is_early)
            overhead.before.units[definition->file] += units;
        if (definition->is_unused && !machine_is_copy(instruction))
            overhead.after.units[definition->file] += units;
    }
    machine_foreach_operand (operand, instruction) {
        if (operand->is_fixed && operand->value && operand->reg < files[operand->file].allocatable)
            overhead.before.units[operand->file] += operand->size;
    }
    return overhead;
}

static inline void set_live(const MachineProgram *program, bool *live, MachineDemand *demand,
                            MachineValue value, bool is_live)
{
    if (!value || live[value] == is_live)
        return;
    live[value] = is_live;
    MachineClass class = machine_value(program, value)->class;
    demand->units[class.file] += is_live ? machine_footprint(class) : -machine_footprint(class);
}

static void raise_peak(MachineDemand *peak, const MachineDemand *demand, const MachineDemand *extra)
{
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        peak->units[file] = MAX(peak->units[file], demand->units[file] + extra->units[file]);
}

/* Steps back over all phis at once. */
static void measure_phis(MachineBlock *block, bool *live, MachineDemand *demand)
{
    MachineDemand unused = {0};
    machine_foreach_phi (phi, block) {
        MachineDefinition *definition = phi->definitions;
        definition->is_unused = !live[definition->value];
        if (definition->is_unused)
            unused.units[definition->file] +=
                machine_footprint(machine_value(block->program, definition->value)->class);
    }
    block->entry_demand = *demand;
    raise_peak(&block->demand, demand, &unused);
    machine_foreach_phi (phi, block)
        set_live(block->program, live, demand, phi->definitions->value, false);
    machine_foreach_phi (phi, block) {
        machine_foreach_operand (operand, phi)
            operand->is_killed =
                operand->value && !machine_set_contains(block->program, &block->live_in, operand->value);
    }
}

void machine_measure_block(MachineBlock *block, bool *live)
{
    const MachineProgram *program = block->program;
    const Words *touched = &block->touched_values;
    for (uint32_t i = 0; i < touched->count; i++)
        live[touched->items[i]] = machine_set_contains(program, &block->live_out, touched->items[i]);
    MachineDemand demand = block->exit_demand;
    block->demand = demand;

    machine_foreach_instruction_reverse (instruction, block) {
        if (instruction->opcode == MACHINE_PHI)
            break;
        MachineDemand after = demand;
        bool is_constrained = false;
        machine_foreach_definition (definition, instruction) {
            definition->is_unused = definition->value && !live[definition->value];
            is_constrained |= definition->is_unused | definition->is_early | (definition->tie != 0);
            set_live(program, live, &demand, definition->value, false);
        }
        machine_foreach_operand (operand, instruction) {
            operand->is_killed = operand->value && !live[operand->value];
            is_constrained |= operand->is_fixed;
        }
        machine_foreach_operand (operand, instruction)
            set_live(program, live, &demand, operand->value, true);

        MachineOverhead overhead = {0};
        if (is_constrained) {
            overhead = machine_overhead(instruction);
            raise_peak(&block->demand, &after, &overhead.after);
        }
        raise_peak(&block->demand, &demand, &overhead.before);
    }
    measure_phis(block, live, &demand);
    for (uint32_t i = 0; i < touched->count; i++)
        live[touched->items[i]] = false;
}

static void add_to_demand(const MachineProgram *program, MachineDemand *demand, Words values, int sign)
{
    for (uint32_t i = 0; i < values.count; i++) {
        MachineClass class = machine_value(program, values.items[i])->class;
        demand->units[class.file] += sign * machine_footprint(class);
    }
}

static void find_exit_demands(MachineProgram *program)
{
    MachineDemand demand = {0};
    const MachineSet *above = &(MachineSet){0};
    machine_foreach_block (block, program) {
        add_to_demand(program, &demand, machine_set_list(program, &block->live_out, above), 1);
        add_to_demand(program, &demand, machine_set_list(program, above, &block->live_out), -1);
        block->exit_demand = demand;
        above = &block->live_out;
    }
}

void machine_sum_up_demand(MachineProgram *program)
{
    program->demand = (MachineDemand){0};
    machine_foreach_block (block, program)
        raise_peak(&program->demand, &block->demand, &(MachineDemand){0});
}

void machine_measure_program(MachineProgram *program)
{
    bool *live = arena_array(program->scratch, bool, program->values.count);
    find_exit_demands(program);
    machine_foreach_block (block, program)
        machine_measure_block(block, live);
    machine_sum_up_demand(program);
}
