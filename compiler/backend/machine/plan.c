#include "backend/machine/plan.h"

/* Of one unit's reservations. Spilled values come back so often that to see all would take quadratic time. */
enum { LOOK_AHEAD = 16, MOST_AHEAD = 128 };
enum { TRIES_IF_SPILLING = 16 };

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
            const MachineReservation *other = *skip_past(unit, group->start);
            for (unsigned seen = 0;
                 other && other->start < segment->end && seen < LOOK_AHEAD && cost < enough;
                 other = other->next, seen++) {
                if (other->end > segment->start)
                    cost += MACHINE_COPY_COST;
                else if (other->end < segment->start && other->busy_until > segment->start)
                    cost++;
            }
        }
    }
    return cost;
}

static const MachineSegment *first_segment(const MachineGroup *group)
{
    const MachineSegment *first = group->segments.items;
    for (uint32_t i = 1; i < group->segments.count && first->start != group->start; i++)
        first = &group->segments.items[i];
    return first;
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
    const MachineSegment *first = first_segment(group);
    const MachineUnit *units = registers->units[group->file];
    /* Where values spill, hardly a base is free for all their returns, so the search is cut short. */
    bool spills = registers->program->spilled_values[group->file];
    unsigned tries = spills ? TRIES_IF_SPILLING : UINT32_MAX;
    unsigned least = UINT32_MAX;
    for (int distance = 0; least && tries && distance <= highest - lowest; distance += step) {
        int base = !is_vector && middle - distance >= lowest ? middle - distance : lowest + distance;
        if (units[base + first->offset].taken_until > first->start &&
            least <= (spills ? UINT32_MAX - 1 : MACHINE_COPY_COST))
            continue;
        tries--;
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
        MachineUnit *unit = &registers->units[group->file][group->base + segment->offset + i];
        if (segment->start == group->start)
            unit->taken_until = MAX(unit->taken_until, segment->end);
        MachineReservation **link = skip_past(unit, group->start);
        unsigned passed = 0;
        for (; *link && (*link)->start <= segment->start && passed < MOST_AHEAD; passed++)
            link = &(*link)->next;
        if (passed == MOST_AHEAD)
            continue;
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
        if (!group->has_base && !program->target->rotates_registers)
            choose_base(registers, group);
        for (uint32_t j = 0; group->has_base && j < group->segments.count; j++)
            reserve(registers, group, &group->segments.items[j]);
    }
}
