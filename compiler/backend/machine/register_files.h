/* Who lives where while the allocator is at one instruction, and how room is made. */
#pragma once

#include "backend/machine/internal.h"

/* A register can hold a dying operand before the instruction, and a definition after it. */
typedef enum {
    MACHINE_BEFORE = 1 << 0,
    MACHINE_AFTER = 1 << 1,
    MACHINE_THROUGH = MACHINE_BEFORE | MACHINE_AFTER,
} MachinePhases;

/* A live value, under its own number, or a definition or copied operand of the current instruction. */
typedef struct {
    MachineClass class;
    uint16_t reg;
    uint16_t origin; /* if `is_touched`: `reg` before any moves for this instruction */
    uint8_t phases;  /* MachinePhases */
    bool is_touched;
    bool is_fixed;
    bool is_settled; /* has displaced others, so is not displaced in turn */
    uint32_t end;    /* the position of its last use */
} MachineTenant;

/* For how many instructions the operands of an asynchronous one had better stay as they are. */
enum { MACHINE_BUSY_DISTANCE = 24 };

typedef struct MachineReservation {
    struct MachineReservation *next;
    uint32_t start, end, busy_until;
} MachineReservation;

typedef struct {
    uint32_t before, after; /* tenants; 0 if free */
    uint32_t busy_until;    /* the position up to which an asynchronous instruction may still use it */
    MachineReservation
        *reservations;          /* in the order of their starts; the allocator drops those it has passed */
    MachineReservation *recent; /* while planning: the last one that is past */
} MachineUnit;

typedef struct {
    MachineProgram *program;
    MachineTenant *tenants;
    MachineUnit *units[MACHINE_MAX_FILES];
    MachineDemand bound; /* grows toward program->limit only when it has to */
    uint32_t position;
    Words touched; /* tenants that were moved or fixed for this instruction */
    Words homeless;
} MachineRegisters;

/* Sets `bound` to all that is as cheap as `demand`. */
void machine_raise_bound(MachineRegisters *registers, unsigned file, unsigned demand);

static inline void machine_set_owner(MachineRegisters *registers, const MachineTenant *tenant,
                                     unsigned phases, uint32_t owner)
{
    MachineUnit *units = &registers->units[tenant->class.file][tenant->reg];
    for (unsigned i = 0; i < tenant->class.size; i++) {
        if (phases & MACHINE_BEFORE)
            units[i].before = owner;
        if (phases & MACHINE_AFTER)
            units[i].after = owner;
    }
}

static inline void machine_occupy(MachineRegisters *registers, uint32_t id, unsigned reg)
{
    MachineTenant *tenant = &registers->tenants[id];
    tenant->reg = reg;
    machine_set_owner(registers, tenant, tenant->phases, id);
}

static inline void machine_vacate(MachineRegisters *registers, uint32_t id, unsigned phases)
{
    MachineTenant *tenant = &registers->tenants[id];
    machine_set_owner(registers, tenant, tenant->phases & phases, 0);
    tenant->phases &= ~phases;
}

static inline unsigned machine_class_bound(const MachineRegisters *registers, MachineClass class)
{
    unsigned bound = registers->bound.units[class.file];
    return class.limit ? MIN(bound, class.limit) : bound;
}

static inline bool machine_is_in_bounds(const MachineRegisters *registers, MachineClass class, int reg)
{
    return reg >= 0 && !(reg & (class.alignment - 1)) &&
           (unsigned)reg + class.size <= machine_class_bound(registers, class);
}

static inline bool machine_is_free(const MachineRegisters *registers, const MachineTenant *tenant,
                                   unsigned reg)
{
    const MachineUnit *units = &registers->units[tenant->class.file][reg];
    for (unsigned i = 0; i < tenant->class.size; i++) {
        if ((units[i].after && tenant->phases & MACHINE_AFTER) ||
            (units[i].before && tenant->phases & MACHINE_BEFORE))
            return false;
    }
    return true;
}

/* What one copy costs, where a wait for a busy register costs 1. */
enum { MACHINE_COPY_COST = 4 };

/* Whether a tenant in `reg` would be gone before the next reservation there. */
bool machine_is_harmless(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg);

/* Gives a tenant without a register the best free one, moving others if there is none. */
void machine_house(MachineRegisters *registers, uint32_t id);

/* Puts a tenant in `reg`. Those in the way wait for machine_house_displaced(). */
void machine_claim(MachineRegisters *registers, uint32_t id, unsigned reg, bool is_fixed);
void machine_house_displaced(MachineRegisters *registers);

/* The units that machine_claim() would displace, weighted by how hard they are to house; UINT32_MAX if it
 * cannot. */
uint32_t machine_displacement(const MachineRegisters *registers, const MachineTenant *tenant, unsigned reg);

/* Ends the moves for one instruction. */
void machine_forget_moves(MachineRegisters *registers);
