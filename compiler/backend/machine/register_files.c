#include "backend/machine/register_files.h"

void machine_raise_bound(MachineRegisters *registers, unsigned file, unsigned demand)
{
    const MachineProgram *program = registers->program;
    unsigned limit = program->limit.units[file];
    unsigned bound = MIN(demand, limit);
    if (bound && program->target->headroom)
        bound = MAX(bound, program->target->headroom(program, file, bound));
    registers->bound.units[file] = MAX(registers->bound.units[file], MIN(bound, limit));
}

static uint32_t next_reservation(const MachineRegisters *registers, const MachineAssignment *assignment,
                                 unsigned reg)
{
    MachineUnit *units = &registers->units[assignment->class.file][reg];
    uint32_t start = UINT32_MAX;
    for (unsigned i = 0; i < assignment->class.size; i++) {
        while (units[i].reservations && units[i].reservations->start <= registers->position)
            units[i].reservations = units[i].reservations->next;
        if (units[i].reservations)
            start = MIN(start, units[i].reservations->start);
    }
    return start;
}

bool machine_fits_gap(const MachineRegisters *registers, const MachineAssignment *assignment, unsigned reg)
{
    return next_reservation(registers, assignment, reg) >= assignment->end;
}

/* Of the gaps between reservations that are long enough, the shortest leaves most for others. If none is, the
 * longest puts the copy off. */
static uint64_t gap_cost(const MachineRegisters *registers, const MachineAssignment *assignment, unsigned reg)
{
    uint32_t start = next_reservation(registers, assignment, reg);
    uint64_t is_busy = registers->units[assignment->class.file][reg].busy_until > registers->position;
    if (start < assignment->end)
        return (MACHINE_COPY_COST + is_busy) << 32 | (assignment->end - start);
    return is_busy << 32 | (start - assignment->end);
}

static unsigned find_free(const MachineRegisters *registers, const MachineAssignment *assignment)
{
    enum { FITTING_TRIES = 3 };
    unsigned tries = 0;
    unsigned best = MACHINE_NO_REGISTER;
    uint64_t least = UINT64_MAX;
    unsigned bound = machine_class_bound(registers, assignment->class);
    unsigned end = bound - MIN(bound, assignment->class.size - 1U), step = assignment->class.alignment;
    const MachineUnit *units = registers->units[assignment->class.file];
    uint32_t is_needed_after = assignment->phases & MACHINE_AFTER ? UINT32_MAX : 0;
    for (unsigned reg = 0; reg < end; reg += step) {
        /* The first test alone passes over most. */
        if (units[reg].after & is_needed_after || !machine_is_free(registers, assignment, reg))
            continue;
        uint64_t cost = gap_cost(registers, assignment, reg);
        if (cost < least) {
            least = cost;
            best = reg;
        }
        if (cost <= UINT32_MAX && ++tries == FITTING_TRIES)
            break;
    }
    return best;
}

unsigned machine_find_next_free(MachineRegisters *registers, const MachineAssignment *assignment)
{
    MachineClass class = assignment->class;
    unsigned bound = machine_class_bound(registers, class), best = MACHINE_NO_REGISTER;
    uint32_t *turn = &registers->turn.units[class.file], longest = 0;
    unsigned reg = round_up(*turn, class.alignment);
    for (unsigned tried = 0; tried < bound && class.size <= bound && longest < assignment->end;
         tried += class.alignment, reg += class.alignment) {
        reg = reg + class.size > bound ? 0 : reg;
        uint32_t gap_end =
            machine_is_free(registers, assignment, reg) ? next_reservation(registers, assignment, reg) : 0;
        if (gap_end > longest) {
            longest = gap_end;
            best = reg;
        }
    }
    if (best != MACHINE_NO_REGISTER)
        *turn = best + class.size;
    return best;
}

static MachineAssignment *touch(MachineRegisters *registers, uint32_t id)
{
    MachineAssignment *assignment = &registers->assignments[id];
    if (!assignment->is_touched) {
        assignment->is_touched = true;
        assignment->old_reg = assignment->reg;
        array_push(registers->program->scratch, &registers->touched, id);
    }
    return assignment;
}

static void unassign(MachineRegisters *registers, uint32_t id)
{
    MachineAssignment *assignment = touch(registers, id);
    if (assignment->reg != MACHINE_NO_REGISTER)
        machine_set_owner(registers, assignment, assignment->phases, 0);
    assignment->reg = MACHINE_NO_REGISTER;
}

static void evict(MachineRegisters *registers, uint32_t id)
{
    if (!id)
        return;
    if (registers->assignments[id].is_fixed)
        machine_internal_error(registers->program, "two values are fixed to one register");
    unassign(registers, id);
    array_push(registers->program->scratch, &registers->evicted, id);
}

void machine_claim(MachineRegisters *registers, uint32_t id, unsigned reg, bool is_fixed)
{
    MachineAssignment *assignment = &registers->assignments[id];
    unassign(registers, id);
    const MachineUnit *units = &registers->units[assignment->class.file][reg];
    for (unsigned i = 0; i < assignment->class.size; i++) {
        if (assignment->phases & MACHINE_BEFORE)
            evict(registers, units[i].before);
        if (assignment->phases & MACHINE_AFTER)
            evict(registers, units[i].after);
    }
    machine_occupy(registers, id, reg);
    assignment->is_pinned = true;
    assignment->is_fixed = is_fixed;
}

uint32_t machine_eviction_cost(const MachineRegisters *registers, const MachineAssignment *assignment,
                               unsigned reg)
{
    const MachineUnit *units = &registers->units[assignment->class.file][reg];
    uint32_t cost = 0;
    for (unsigned i = 0; i < assignment->class.size; i++) {
        uint32_t before = assignment->phases & MACHINE_BEFORE ? units[i].before : 0;
        uint32_t after = assignment->phases & MACHINE_AFTER ? units[i].after : 0;
        uint32_t owners[2] = {before, after != before ? after : 0};
        for (unsigned phase = 0; phase < 2; phase++) {
            const MachineAssignment *owner = &registers->assignments[owners[phase]];
            if (!owners[phase] || (i && owner->reg != reg + i))
                continue;
            if (owner->is_pinned)
                return UINT32_MAX;
            /* One that is no smaller is likely to find no room either, unless it may go higher. */
            bool is_as_hard = owner->class.size >= assignment->class.size && owner->phases & MACHINE_AFTER &&
                              (owner->class.limit || !assignment->class.limit);
            cost += owner->class.size * (is_as_hard ? 4 : 1);
        }
    }
    return cost;
}

static unsigned find_cheapest_window(const MachineRegisters *registers, const MachineAssignment *assignment)
{
    unsigned best = MACHINE_NO_REGISTER;
    uint32_t least = UINT32_MAX;
    unsigned bound = machine_class_bound(registers, assignment->class);
    for (unsigned reg = 0; reg + assignment->class.size <= bound; reg += assignment->class.alignment) {
        uint32_t cost = machine_eviction_cost(registers, assignment, reg);
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

/* Dying operands and definitions share the bottom, then come those that must be low, and the best aligned
 * first within each: this wastes less than the spiller's margin. */
static uint64_t packing_key(const MachineAssignment *assignment, uint32_t id)
{
    uint64_t group = assignment->phases != MACHINE_THROUGH ? 0 : assignment->class.limit ? 1 : 2;
    return group << 60 | (uint64_t)(UINT8_MAX - assignment->class.alignment) << 48 |
           (uint64_t)assignment->reg << 32 | id;
}

/* The last resort: packs a whole file anew. */
static void repack(MachineRegisters *registers, unsigned file)
{
    MachineProgram *program = registers->program;
    uint64_t keys[4 * MACHINE_MAX_UNITS];
    uint32_t count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < registers->evicted.count; i++) {
        uint32_t id = registers->evicted.items[i];
        if (registers->assignments[id].class.file == file)
            keys[count++] = packing_key(&registers->assignments[id], id);
        else
            registers->evicted.items[kept++] = id;
    }
    registers->evicted.count = kept;
    for (unsigned i = 0; i < 2 * registers->bound.units[file]; i++) {
        const MachineUnit *unit = &registers->units[file][i / 2];
        uint32_t id = i % 2 ? unit->after : unit->before;
        if (id && !registers->assignments[id].is_fixed) {
            keys[count++] = packing_key(&registers->assignments[id], id);
            unassign(registers, id);
        }
    }

    sort_keys(program->scratch, keys, count);
    for (uint32_t i = 0; i < count; i++) {
        const MachineAssignment *assignment = &registers->assignments[(uint32_t)keys[i]];
        unsigned reg = 0;
        while (machine_is_in_bounds(registers, assignment->class, reg) &&
               !machine_is_free(registers, assignment, reg))
            reg += assignment->class.alignment;
        if (!machine_is_in_bounds(registers, assignment->class, reg))
            machine_fail(program, VKREFIT_UNSUPPORTED, "too few registers in the file '%s'",
                         program->target->files[file].name);
        machine_occupy(registers, (uint32_t)keys[i], reg);
    }
}

static uint32_t *largest_evicted(const MachineRegisters *registers)
{
    uint32_t *largest = registers->evicted.items;
    for (uint32_t i = 1; i < registers->evicted.count; i++) {
        if (registers->assignments[registers->evicted.items[i]].class.size >
            registers->assignments[*largest].class.size)
            largest = &registers->evicted.items[i];
    }
    return largest;
}

void machine_assign_evicted(MachineRegisters *registers)
{
    enum { LONGEST_CHAIN = 6 };
    for (unsigned chain = 0; registers->evicted.count;) {
        uint32_t *entry = largest_evicted(registers);
        uint32_t id = *entry;
        const MachineAssignment *assignment = &registers->assignments[id];
        unsigned file = assignment->class.file;
        bool can_grow = registers->bound.units[file] < registers->program->limit.units[file];

        unsigned reg = find_free(registers, assignment);
        bool is_free = reg != MACHINE_NO_REGISTER;
        if (!is_free && (chain++ < LONGEST_CHAIN || !can_grow))
            reg = find_cheapest_window(registers, assignment);

        if (reg != MACHINE_NO_REGISTER) {
            *entry = array_pop(&registers->evicted);
            if (is_free)
                machine_occupy(registers, id, reg);
            else
                machine_claim(registers, id, reg, false);
        } else if (can_grow) {
            machine_raise_bound(registers, file, registers->bound.units[file] + 1);
        } else {
            repack(registers, file);
        }
    }
}

void machine_assign(MachineRegisters *registers, uint32_t id)
{
    const MachineAssignment *assignment = &registers->assignments[id];
    unsigned reg = registers->program->target->rotates_registers
                       ? machine_find_next_free(registers, assignment)
                       : find_free(registers, assignment);
    if (reg != MACHINE_NO_REGISTER) {
        machine_occupy(registers, id, reg);
        return;
    }
    evict(registers, id);
    machine_assign_evicted(registers);
}

void machine_forget_moves(MachineRegisters *registers)
{
    while (registers->touched.count) {
        MachineAssignment *assignment = &registers->assignments[array_pop(&registers->touched)];
        assignment->is_touched = assignment->is_fixed = assignment->is_pinned = false;
    }
}
