#include "backend/machine/affinity.h"

enum { LONGEST_PARTNER_CHAIN = 4 };

static MachineAffinity *web_of(const MachineAffinities *affinities, MachineValue value)
{
    return &affinities->values[affinities->values[value].web];
}

/* Only a whole value that dies can hand its register on, and only once. */
static bool is_unattached(const MachineAffinities *affinities, const MachineOperand *operand, unsigned file)
{
    const MachineAffinity *affinity = &affinities->values[operand->value];
    return operand->value && operand->is_killed && operand->file == file && affinity->web == operand->value &&
           !affinity->partner &&
           operand->size == machine_value(affinities->registers->program, operand->value)->class.size;
}

static void join_web(MachineAffinities *affinities, const MachineOperand *operand,
                     const MachineDefinition *definition)
{
    if (definition->value && is_unattached(affinities, operand, definition->file) &&
        operand->size == definition->size && !affinities->values[operand->value].is_loop_phi &&
        !machine_value(affinities->registers->program, operand->value)->is_variable)
        affinities->values[operand->value].web = affinities->values[definition->value].web;
}

static void attach_parts(MachineAffinities *affinities, const MachineInstruction *collect)
{
    int offset = 0;
    machine_foreach_operand (operand, collect) {
        if (collect->definitions->value && is_unattached(affinities, operand, collect->definitions->file)) {
            affinities->values[operand->value].partner = collect->definitions->value;
            affinities->values[operand->value].offset = offset;
        }
        offset += operand->size;
    }
}

/* A vector goes where the first of its parts that has a wish wants to be. */
static void attach_vector(MachineAffinities *affinities, const MachineInstruction *split)
{
    int offset = 0;
    machine_foreach_definition (definition, split) {
        const MachineAffinity *part = &affinities->values[definition->value];
        if (definition->value && (part->web != definition->value || part->partner) &&
            is_unattached(affinities, split->operands, definition->file)) {
            affinities->values[split->operands->value].partner = definition->value;
            affinities->values[split->operands->value].offset = -offset;
        }
        offset += definition->size;
    }
}

static void attach_operands(MachineAffinities *affinities, const MachineInstruction *instruction)
{
    if (instruction->opcode == MACHINE_PHI) {
        machine_foreach_operand (operand, instruction)
            join_web(affinities, operand, instruction->definitions);
    } else if (instruction->opcode == MACHINE_COLLECT) {
        attach_parts(affinities, instruction);
    } else if (instruction->opcode == MACHINE_SPLIT) {
        attach_vector(affinities, instruction);
    } else {
        for (unsigned i = 0; i < instruction->definition_count; i++) {
            const MachineDefinition *definition = &instruction->definitions[i];
            if (instruction->opcode == MACHINE_COPY)
                join_web(affinities, &instruction->operands[i], definition);
            else if (definition->tie)
                join_web(affinities, &instruction->operands[definition->tie - 1], definition);
        }
    }
}

/* Copies on a back edge run most often, so these webs are made first. */
static void attach_back_edges(MachineAffinities *affinities, const MachineBlock *header)
{
    machine_foreach_phi (phi, header)
        affinities->values[phi->definitions->value].is_loop_phi = true;
    machine_foreach_phi (phi, header) {
        for (unsigned i = 0; i < phi->operand_count; i++) {
            if (header->predecessors[machine_phi_graph(phi)].items[i]->index >= header->index)
                join_web(affinities, &phi->operands[i], phi->definitions);
        }
    }
}

MachineAffinities machine_find_affinities(MachineRegisters *registers, const MachineInterval *intervals)
{
    const MachineProgram *program = registers->program;
    MachineAffinities affinities = {registers, intervals,
                                    arena_array(program->scratch, MachineAffinity, program->values.count)};
    for (MachineValue value = 0; value < program->values.count; value++)
        affinities.values[value] = (MachineAffinity){.web = value, .plan = MACHINE_NO_REGISTER};
    machine_foreach_block_reverse (block, program) {
        if (block->loop_end)
            attach_back_edges(&affinities, block);
    }
    machine_foreach_block_reverse (block, program) {
        machine_foreach_instruction_reverse (instruction, block) {
            machine_foreach_definition (definition, instruction) {
                MachineAffinity *web = web_of(&affinities, definition->value);
                affinities.values[definition->value].next_start = web->first_start;
                web->first_start = intervals[definition->value].start;
            }
            attach_operands(&affinities, instruction);
        }
    }
    return affinities;
}

static bool is_available(const MachineRegisters *registers, const MachineTenant *tenant, int reg)
{
    return machine_is_in_bounds(registers, tenant->class, reg) && machine_is_free(registers, tenant, reg);
}

unsigned machine_planned_register(const MachineAffinities *affinities, MachineValue value,
                                  const MachineTenant *tenant)
{
    const MachineAffinity *own = web_of(affinities, value);
    bool has_own = own->plan != MACHINE_NO_REGISTER && is_available(affinities->registers, tenant, own->plan);
    if (has_own && own->is_plan_final)
        return own->plan;

    const MachineAffinity *web = own;
    int offset = 0;
    for (unsigned step = 0; web->partner && step < LONGEST_PARTNER_CHAIN; step++) {
        offset += web->offset;
        web = web_of(affinities, web->partner);
        if (web->plan != MACHINE_NO_REGISTER &&
            is_available(affinities->registers, tenant, web->plan + offset))
            return web->plan + offset;
    }
    return has_own ? own->plan : MACHINE_NO_REGISTER;
}

/* A collect that is still to come and has no plan, and where a value lies in it. */
typedef struct {
    const MachineInstruction *collect;
    MachineValue vector;
    int offset;
} Destination;

static Destination find_destination(const MachineAffinities *affinities, MachineValue value)
{
    const MachineAffinity *web = web_of(affinities, value);
    int offset = 0;
    for (unsigned step = 0; web->partner && step < LONGEST_PARTNER_CHAIN; step++) {
        MachineValue partner = web->partner;
        const MachineInstruction *definition =
            machine_value(affinities->registers->program, partner)->definition;
        offset += web->offset;
        web = web_of(affinities, partner);
        if (definition->opcode != MACHINE_COLLECT)
            continue;
        bool has_plan = web->plan != MACHINE_NO_REGISTER;
        if (has_plan || affinities->intervals[partner].start <= affinities->registers->position)
            break;
        return (Destination){definition, partner, offset};
    }
    return (Destination){0};
}

/* The position from which a part needs its place in the vector. */
static uint32_t arrival(const MachineAffinities *affinities, const MachineOperand *part, MachineValue vector)
{
    const MachineAffinity *affinity = &affinities->values[part->value];
    bool is_born_there =
        affinity->partner == vector && affinity->first_start > affinities->registers->position;
    return is_born_there ? affinity->first_start : affinities->intervals[vector].start;
}

/* The cost of the parts that would find their place taken, if `tenant` is in `reg`. Stops counting at
 * `enough`. */
static unsigned count_conflicts(const MachineAffinities *affinities, Destination destination,
                                const MachineTenant *tenant, unsigned reg, unsigned enough)
{
    const MachineRegisters *registers = affinities->registers;
    MachineClass class = machine_value(registers->program, destination.vector)->class;
    if (!machine_is_in_bounds(registers, class, (int)reg - destination.offset))
        return UINT16_MAX;

    unsigned cost = 0;
    unsigned place = reg - destination.offset;
    uint32_t end = affinities->intervals[destination.vector].end;
    machine_foreach_operand (part, destination.collect) {
        uint32_t needed = arrival(affinities, part, destination.vector);
        bool is_taken = false;
        for (unsigned i = 0; i < part->size; i++, place++) {
            const MachineUnit *unit = &registers->units[class.file][place];
            if (place - reg < tenant->class.size)
                continue;
            is_taken |=
                unit->after && unit->after != part->value && registers->tenants[unit->after].end > needed;
            is_taken |= unit->wanted_at > registers->position && unit->wanted_at < end;
        }
        cost += is_taken * MACHINE_COPY_COST;
        if (cost >= enough)
            break;
    }
    return cost;
}

unsigned machine_register_in_vector(const MachineAffinities *affinities, MachineValue value,
                                    const MachineTenant *tenant)
{
    const MachineRegisters *registers = affinities->registers;
    Destination destination = find_destination(affinities, value);
    if (!destination.collect)
        return MACHINE_NO_REGISTER;

    unsigned best = MACHINE_NO_REGISTER;
    unsigned least = UINT16_MAX;
    unsigned bound = machine_class_bound(registers, tenant->class);
    for (unsigned reg = 0; least && reg + tenant->class.size <= bound; reg += tenant->class.alignment) {
        if (!machine_is_free(registers, tenant, reg))
            continue;
        unsigned cost = machine_harm(registers, tenant, reg) +
                        count_conflicts(affinities, destination, tenant, reg, least);
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

static void want(MachineRegisters *registers, unsigned file, unsigned reg, unsigned size, uint32_t position)
{
    for (unsigned i = 0; i < size; i++) {
        uint32_t *wanted_at = &registers->units[file][reg + i].wanted_at;
        if (*wanted_at <= registers->position || position < *wanted_at)
            *wanted_at = position;
    }
}

void machine_make_plans(MachineAffinities *affinities, MachineValue value)
{
    MachineRegisters *registers = affinities->registers;
    const MachineTenant *tenant = &registers->tenants[value];
    const MachineAffinity *affinity = &affinities->values[value];
    MachineAffinity *web = web_of(affinities, value);
    if (!web->is_plan_final)
        web->plan = tenant->reg;
    web->is_plan_final |= affinity->is_loop_phi;
    if (affinity->next_start > registers->position)
        want(registers, tenant->class.file, web->plan, tenant->class.size, affinity->next_start);

    Destination destination = find_destination(affinities, value);
    if (!destination.collect)
        return;
    unsigned too_many = MACHINE_COPY_COST * (destination.collect->operand_count + 1) / 2;
    if (count_conflicts(affinities, destination, tenant, tenant->reg, too_many) >= too_many)
        return;
    unsigned place = tenant->reg - destination.offset;
    web_of(affinities, destination.vector)->plan = place;
    machine_foreach_operand (part, destination.collect) {
        want(registers, tenant->class.file, place, part->size, arrival(affinities, part, destination.vector));
        place += part->size;
    }
}
