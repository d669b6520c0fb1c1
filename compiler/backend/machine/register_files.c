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

static uint32_t next_reservation(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg)
{
    MachineUnit *units = &registers->units[tenant->class.file][reg];
    uint32_t start = UINT32_MAX;
    for (unsigned i = 0; i < tenant->class.size; i++) {
        while (units[i].reservations && units[i].reservations->start <= registers->position)
            units[i].reservations = units[i].reservations->next;
        if (units[i].reservations)
            start = MIN(start, units[i].reservations->start);
    }
    return start;
}

bool machine_is_harmless(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg)
{
    return next_reservation(registers, tenant, reg) >= tenant->end;
}

/* Of the gaps between reservations that are long enough, the shortest leaves most for others. If none is, the
 * longest puts the copy off. */
static uint64_t harm(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg)
{
    uint32_t start = next_reservation(registers, tenant, reg);
    uint64_t is_busy = registers->units[tenant->class.file][reg].busy_until > registers->position;
    if (start < tenant->end)
        return (MACHINE_COPY_COST + is_busy) << 32 | (tenant->end - start);
    return is_busy << 32 | (start - tenant->end);
}

static unsigned find_free(const MachineRegisters *registers, const MachineTenant *tenant)
{
    enum { HARMLESS_TRIES = 3 };
    unsigned tries = 0;
    unsigned best = MACHINE_NO_REGISTER;
    uint64_t least = UINT64_MAX;
    unsigned bound = machine_class_bound(registers, tenant->class);
    for (unsigned reg = 0; tries < HARMLESS_TRIES && reg + tenant->class.size <= bound;
         reg += tenant->class.alignment) {
        if (!machine_is_free(registers, tenant, reg))
            continue;
        uint64_t cost = harm(registers, tenant, reg);
        tries += cost <= UINT32_MAX;
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

static MachineTenant *touch(MachineRegisters *registers, uint32_t id)
{
    MachineTenant *tenant = &registers->tenants[id];
    if (!tenant->is_touched) {
        tenant->is_touched = true;
        tenant->origin = tenant->reg;
        array_push(registers->program->scratch, &registers->touched, id);
    }
    return tenant;
}

static void lift(MachineRegisters *registers, uint32_t id)
{
    MachineTenant *tenant = touch(registers, id);
    if (tenant->reg != MACHINE_NO_REGISTER)
        machine_set_owner(registers, tenant, tenant->phases, 0);
    tenant->reg = MACHINE_NO_REGISTER;
}

static void displace(MachineRegisters *registers, uint32_t id)
{
    if (!id)
        return;
    if (registers->tenants[id].is_fixed)
        machine_internal_error(registers->program, "two values are fixed to one register");
    lift(registers, id);
    array_push(registers->program->scratch, &registers->homeless, id);
}

void machine_claim(MachineRegisters *registers, uint32_t id, unsigned reg, bool is_fixed)
{
    MachineTenant *tenant = &registers->tenants[id];
    lift(registers, id);
    const MachineUnit *units = &registers->units[tenant->class.file][reg];
    for (unsigned i = 0; i < tenant->class.size; i++) {
        if (tenant->phases & MACHINE_BEFORE)
            displace(registers, units[i].before);
        if (tenant->phases & MACHINE_AFTER)
            displace(registers, units[i].after);
    }
    machine_occupy(registers, id, reg);
    tenant->is_settled = true;
    tenant->is_fixed = is_fixed;
}

uint32_t machine_displacement(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg)
{
    const MachineUnit *units = &registers->units[tenant->class.file][reg];
    uint32_t cost = 0;
    for (unsigned i = 0; i < tenant->class.size; i++) {
        uint32_t before = tenant->phases & MACHINE_BEFORE ? units[i].before : 0;
        uint32_t after = tenant->phases & MACHINE_AFTER ? units[i].after : 0;
        uint32_t owners[2] = {before, after != before ? after : 0};
        for (unsigned phase = 0; phase < 2; phase++) {
            const MachineTenant *owner = &registers->tenants[owners[phase]];
            if (!owners[phase] || (i && owner->reg != reg + i))
                continue;
            if (owner->is_settled)
                return UINT32_MAX;
            /* One that is no smaller is likely to find no room either. */
            bool is_as_hard = owner->class.size >= tenant->class.size && owner->phases & MACHINE_AFTER;
            cost += owner->class.size * (is_as_hard ? 4 : 1);
        }
    }
    return cost;
}

static unsigned find_cheapest_window(const MachineRegisters *registers, const MachineTenant *tenant)
{
    unsigned best = MACHINE_NO_REGISTER;
    uint32_t least = UINT32_MAX;
    unsigned bound = machine_class_bound(registers, tenant->class);
    for (unsigned reg = 0; reg + tenant->class.size <= bound; reg += tenant->class.alignment) {
        uint32_t cost = machine_displacement(registers, tenant, reg);
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

/* Dying operands and definitions share the bottom, then come those that must be low, and the best aligned
 * first within each: this wastes less than the spiller's margin. */
static uint64_t packing_key(const MachineTenant *tenant, uint32_t id)
{
    uint64_t group = tenant->phases != MACHINE_THROUGH ? 0 : tenant->class.limit ? 1 : 2;
    return group << 60 | (uint64_t)(UINT8_MAX - tenant->class.alignment) << 48 | (uint64_t)tenant->reg << 32 |
           id;
}

/* The last resort: packs a whole file anew. */
static void repack(MachineRegisters *registers, unsigned file)
{
    MachineProgram *program = registers->program;
    uint64_t keys[4 * MACHINE_MAX_UNITS];
    uint32_t count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < registers->homeless.count; i++) {
        uint32_t id = registers->homeless.items[i];
        if (registers->tenants[id].class.file == file)
            keys[count++] = packing_key(&registers->tenants[id], id);
        else
            registers->homeless.items[kept++] = id;
    }
    registers->homeless.count = kept;
    for (unsigned i = 0; i < 2 * registers->bound.units[file]; i++) {
        const MachineUnit *unit = &registers->units[file][i / 2];
        uint32_t id = i % 2 ? unit->after : unit->before;
        if (id && !registers->tenants[id].is_fixed) {
            keys[count++] = packing_key(&registers->tenants[id], id);
            lift(registers, id);
        }
    }

    machine_sort_keys(keys, count);
    for (uint32_t i = 0; i < count; i++) {
        const MachineTenant *tenant = &registers->tenants[(uint32_t)keys[i]];
        unsigned reg = 0;
        while (machine_is_in_bounds(registers, tenant->class, reg) &&
               !machine_is_free(registers, tenant, reg))
            reg += tenant->class.alignment;
        if (!machine_is_in_bounds(registers, tenant->class, reg))
            machine_fail(program, VKREFIT_UNSUPPORTED, "too few registers in the file '%s'",
                         program->target->files[file].name);
        machine_occupy(registers, (uint32_t)keys[i], reg);
    }
}

static uint32_t *largest_homeless(const MachineRegisters *registers)
{
    uint32_t *largest = registers->homeless.items;
    for (uint32_t i = 1; i < registers->homeless.count; i++) {
        if (registers->tenants[registers->homeless.items[i]].class.size >
            registers->tenants[*largest].class.size)
            largest = &registers->homeless.items[i];
    }
    return largest;
}

void machine_house_displaced(MachineRegisters *registers)
{
    enum { LONGEST_CHAIN = 6 };
    for (unsigned chain = 0; registers->homeless.count;) {
        uint32_t *entry = largest_homeless(registers);
        uint32_t id = *entry;
        const MachineTenant *tenant = &registers->tenants[id];
        unsigned file = tenant->class.file;
        bool can_grow = registers->bound.units[file] < registers->program->limit.units[file];

        unsigned reg = find_free(registers, tenant);
        bool is_free = reg != MACHINE_NO_REGISTER;
        if (!is_free && (chain++ < LONGEST_CHAIN || !can_grow))
            reg = find_cheapest_window(registers, tenant);

        if (reg != MACHINE_NO_REGISTER) {
            *entry = array_pop(&registers->homeless);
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

void machine_house(MachineRegisters *registers, uint32_t id)
{
    unsigned reg = find_free(registers, &registers->tenants[id]);
    if (reg != MACHINE_NO_REGISTER) {
        machine_occupy(registers, id, reg);
        return;
    }
    displace(registers, id);
    machine_house_displaced(registers);
}

void machine_forget_moves(MachineRegisters *registers)
{
    while (registers->touched.count) {
        MachineTenant *tenant = &registers->tenants[array_pop(&registers->touched)];
        tenant->is_touched = tenant->is_fixed = tenant->is_settled = false;
    }
}
