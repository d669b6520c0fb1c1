#include "backend/machine/register_history.h"

MachineHistory machine_start_history(MachineProgram *program)
{
    return (MachineHistory){
        .program = program,
        .locations = arena_array(program->scratch, MachineLocations, program->crossing_values.count),
        .filter = machine_new_filter(program),
    };
}

void machine_record_register(MachineHistory *history, MachineValue value, unsigned reg)
{
    uint32_t index = machine_value(history->program, value)->crossing_index;
    MachineLocations *locations = &history->locations[index];
    if (!index || (locations->count && locations->items[locations->count - 1].reg == reg))
        return;
    array_push(history->program->scratch, &history->changes, value);
    array_push(history->program->scratch, locations, (MachineLocation){machine_now(history), reg});
}

unsigned machine_register_at(const MachineHistory *history, MachineValue value, uint32_t moment)
{
    const MachineLocations *locations =
        &history->locations[machine_value(history->program, value)->crossing_index];
    uint32_t begun = 0;
    for (uint32_t end = locations->count; begun < end;) {
        uint32_t middle = (begun + end) / 2;
        if (locations->items[middle].moment <= moment)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun ? locations->items[begun - 1].reg : MACHINE_NO_REGISTER;
}

Words machine_moved_between(MachineHistory *history, const MachineSet *set, uint32_t one, uint32_t other)
{
    MachineProgram *program = history->program;
    uint32_t start = MIN(one, other);
    uint32_t end = MAX(one, other);
    if (start == end)
        return (Words){0};
    /* Keeps the time linear where many edges span much code. */
    if ((end - start) / (MACHINE_SET_WORD_BITS / 4) >= set->count)
        return machine_set_list(program, set, NULL);

    for (uint32_t i = start; i < end; i++)
        machine_put_in_filter(program, history->filter, history->changes.items[i], true);
    machine_set_filter(program, &history->filtered, set, history->filter);
    for (uint32_t i = start; i < end; i++)
        machine_put_in_filter(program, history->filter, history->changes.items[i], false);
    return machine_set_list(program, &history->filtered, NULL);
}
