/* Which value has which register while the allocator is at one instruction, and eviction to make room. */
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
    uint16_t old_reg; /* if `is_touched`: `reg` before any moves for this instruction */
    uint8_t phases;   /* MachinePhases */
    bool is_touched;
    bool is_fixed;
    bool is_pinned; /* has evicted others, so is not evicted in turn */
    uint32_t end;   /* the position of its last use */
} MachineAssignment;

/* For how many instructions the operands of an asynchronous one had better stay as they are. */
enum { MACHINE_BUSY_DISTANCE = 24 };

typedef struct MachineReservation {
    struct MachineReservation *next;
    uint32_t start, end, busy_until;
} MachineReservation;

typedef struct {
    uint32_t before, after; /* assignments; 0 if free */
    uint32_t busy_until;    /* the position up to which an asynchronous instruction may still use it */
    uint32_t taken_until;   /* while planning: it is reserved from now until at least this position */
    /* In the order of their starts. The allocator drops those that it has passed. */
    MachineReservation *reservations;
    MachineReservation *recent; /* while planning: the last one that is past */
} MachineUnit;

typedef struct {
    MachineProgram *program;
    MachineAssignment *assignments;
    MachineUnit *units[MACHINE_MAX_FILES];
    MachineDemand bound; /* grows toward program->limit only when it has to */
    uint32_t position;
    MachineDemand turn; /* with `rotates_registers`: where the search for a free one starts */
    Words touched;      /* assignments that were moved or fixed for this instruction */
    Words evicted;
} MachineRegisters;

/* Sets `bound` to all that is as cheap as `demand`. */
void machine_raise_bound(MachineRegisters *registers, unsigned file, unsigned demand);

static inline void machine_set_owner(MachineRegisters *registers, const MachineAssignment *assignment,
                                     unsigned phases, uint32_t owner)
{
    MachineUnit *units = &registers->units[assignment->class.file][assignment->reg];
    for (unsigned i = 0; i < assignment->class.size; i++) {
        if (phases & MACHINE_BEFORE)
            units[i].before = owner;
        if (phases & MACHINE_AFTER)
            units[i].after = owner;
    }
}

static inline void machine_occupy(MachineRegisters *registers, uint32_t id, unsigned reg)
{
    MachineAssignment *assignment = &registers->assignments[id];
    assignment->reg = reg;
    machine_set_owner(registers, assignment, assignment->phases, id);
}

static inline void machine_release(MachineRegisters *registers, uint32_t id, unsigned phases)
{
    MachineAssignment *assignment = &registers->assignments[id];
    machine_set_owner(registers, assignment, assignment->phases & phases, 0);
    assignment->phases &= ~phases;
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

static inline bool machine_is_free(const MachineRegisters *registers, const MachineAssignment *assignment,
                                   unsigned reg)
{
    const MachineUnit *units = &registers->units[assignment->class.file][reg];
    for (unsigned i = 0; i < assignment->class.size; i++) {
        if ((units[i].after && assignment->phases & MACHINE_AFTER) ||
            (units[i].before && assignment->phases & MACHINE_BEFORE))
            return false;
    }
    return true;
}

/* What one copy costs, where a wait for a busy register costs 1. */
enum { MACHINE_COPY_COST = 4 };

/* Whether an assignment in `reg` would be gone before the next reservation there. */
bool machine_fits_gap(const MachineRegisters *registers, const MachineAssignment *assignment, unsigned reg);

/* With `rotates_registers`: the next free place for it, which uses up the turn; else MACHINE_NO_REGISTER. */
unsigned machine_find_next_free(MachineRegisters *registers, const MachineAssignment *assignment);

/* Gives an assignment without a register the best free one, moving others if there is none. */
void machine_assign(MachineRegisters *registers, uint32_t id);

/* Puts an assignment in `reg`. Those in the way wait for machine_assign_evicted(). */
void machine_claim(MachineRegisters *registers, uint32_t id, unsigned reg, bool is_fixed);
void machine_assign_evicted(MachineRegisters *registers);

/* The units that machine_claim() would evict, weighted by how hard they are to place; UINT32_MAX if it
 * cannot. */
uint32_t machine_eviction_cost(const MachineRegisters *registers, const MachineAssignment *assignment,
                               unsigned reg);

/* Ends the moves for one instruction. */
void machine_forget_moves(MachineRegisters *registers);
