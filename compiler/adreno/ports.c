/* Tells the launch where the allocator has put the inputs and outputs. */
#include "adreno/machine.h"

void adreno_record_ports(AdrenoGenerator *generator)
{
    const MachineProgram *program = generator->body;
    AdrenoLaunch *launch = generator->launch;
    const MachineInstruction *entry = program->blocks.items[0]->first;
    uint32_t count = entry && entry->opcode == MACHINE_INPUT ? entry->definition_count : 0;
    /* Inputs that nothing reads are gone. The others are still in order, and known by their values. */
    uint32_t source = 0;
    for (uint32_t i = 0; i < count; i++) {
        while (generator->input_values.items[source] != entry->definitions[i].value)
            source++;
        AdrenoPort *port = &launch->inputs.items[i];
        *port = launch->inputs.items[source];
        port->first_register = entry->definitions[i].reg / adreno_width(port->is_half);
    }
    launch->inputs.count = count;

    const MachineInstruction *end = program->blocks.items[program->blocks.count - 1]->last;
    for (uint32_t i = 0; i < launch->outputs.count; i++) {
        AdrenoPort *port = &launch->outputs.items[i];
        port->first_register = end->operands[i].reg / adreno_width(port->is_half);
    }
}
