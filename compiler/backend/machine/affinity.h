/* Coalescing by preference: which register would save a value a copy. Nothing is merged, so nothing can
 * make allocation fail. */
#pragma once

#include "backend/machine/register_files.h"

/* A web is values that follow each other in one register: across a phi, a tie or a copy. */
typedef struct {
    MachineValue web;    /* its last value, or the phi of a loop header */
    uint32_t next_start; /* the position of the web's next definition */

    /* The rest describes the web that this value names. */
    uint32_t first_start;
    MachineValue partner; /* the vector that it is collected into, or the part that it is split into */
    int16_t offset;       /* from the partner's register */
    uint16_t plan;        /* a register */
    bool is_loop_phi;
    bool is_plan_final;
} MachineAffinity;

typedef struct {
    MachineRegisters *registers;
    const MachineInterval *intervals;
    MachineAffinity *values;
} MachineAffinities;

MachineAffinities machine_find_affinities(MachineRegisters *registers, const MachineInterval *intervals);

/* A free register that a plan has for `value`, which `tenant` stands for; or MACHINE_NO_REGISTER. */
unsigned machine_planned_register(const MachineAffinities *affinities, MachineValue value,
                                  const MachineTenant *tenant);

/* If `value` is the first part of a vector, a free register with room for the others around it; else
 * MACHINE_NO_REGISTER. */
unsigned machine_register_in_vector(const MachineAffinities *affinities, MachineValue value,
                                    const MachineTenant *tenant);

/* Makes plans for those that want to follow `value`, which has just got its register. */
void machine_make_plans(MachineAffinities *affinities, MachineValue value);
