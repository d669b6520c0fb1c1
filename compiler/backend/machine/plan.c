#include "backend/machine/plan.h"

/* Groups are planned in the order of their starts, so each unit's past can be skipped for good. */
static MachineReservation **skip_past(MachineUnit *unit, uint32_t position)
{
    MachineReservation **link = unit->recent ? &unit->recent->next : &unit->reservations;
    for (; *link && (*link)->busy_until <= position; link = &(*link)->next)
        unit->recent = *link;
    return link;
}

/* Stops counting at `enough`. */
static unsigned count_conflicts(const MachineRegisters *registers, const MachineGroup *group, int base,
                                unsigned enough)
{
    unsigned cost = 0;
    for (uint32_t i = 0; i < group->segments.count && cost < enough; i++) {
        const MachineSegment *segment = &group->segments.items[i];
        for (unsigned j = 0; j < segment->size && cost < enough; j++) {
            MachineUnit *unit = &registers->units[group->file][base + segment->offset + j];
            for (const MachineReservation *other = *skip_past(unit, group->start);
                 other && other->start < segment->end; other = other->next) {
                if (other->end > segment->start)
                    cost += MACHINE_COPY_COST;
                else if (other->end < segment->start && other->busy_until > segment->start)
                    cost++;
            }
        }
    }
    return cost;
}

/* Vectors gather at the bottom, and other groups just below the demand, where they break up no run of
 * registers. */
static void choose_base(const MachineRegisters *registers, MachineGroup *group)
{
    int step = group->alignment;
    int lowest = (-group->low + step - 1) & -step;
    int highest = MIN((int)registers->bound.units[group->file] - group->high, group->limit) & -step;
    bool is_vector = group->high - group->low > registers->program->target->files[group->file].widest_move;
    int middle = MIN(highest, ((int)registers->program->demand.units[group->file] - group->high) & -step);
    unsigned least = UINT32_MAX;
    for (int distance = 0; least && distance <= highest - lowest; distance += step) {
        int base = !is_vector && middle - distance >= lowest ? middle - distance : lowest + distance;
        unsigned cost = count_conflicts(registers, group, base, least);
        if (cost < least) {
            least = cost;
            group->base = base;
            group->has_base = true;
        }
    }
}

static void reserve(const MachineRegisters *registers, const MachineGroup *group,
                    const MachineSegment *segment)
{
    MachineReservation *reservations =
        arena_array(registers->program->scratch, MachineReservation, segment->size);
    for (unsigned i = 0; i < segment->size; i++) {
        MachineReservation **link =
            skip_past(&registers->units[group->file][group->base + segment->offset + i], group->start);
        while (*link && (*link)->start <= segment->start)
            link = &(*link)->next;
        reservations[i] =
            (MachineReservation){*link, segment->start, segment->end,
                                 segment->end + (segment->stays_busy ? MACHINE_BUSY_DISTANCE : 0)};
        *link = &reservations[i];
    }
}

void machine_plan_registers(MachineRegisters *registers, const MachineMember *members)
{
    const MachineProgram *program = registers->program;
    ARRAY(uint64_t) keys = {0};
    for (MachineValue value = 1; value < program->values.count; value++) {
        const MachineGroup *group = members[value].group;
        if (!group || !group->segments.count)
            continue;
        bool is_single =
            group->member_count == 1 && group->high <= program->target->files[group->file].widest_move;
        if (group->has_base || !is_single || machine_value(program, value)->is_variable)
            array_push(program->scratch, &keys,
                       (uint64_t)(group->start * 2 + !group->has_base) << 32 | value);
    }
    sort_keys(program->scratch, keys.items, keys.count);
    for (uint32_t i = 0; i < keys.count; i++) {
        MachineGroup *group = members[(uint32_t)keys.items[i]].group;
        if (!group->has_base)
            choose_base(registers, group);
        for (uint32_t j = 0; group->has_base && j < group->segments.count; j++)
            reserve(registers, group, &group->segments.items[j]);
    }
}
