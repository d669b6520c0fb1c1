/* The register allocator's state, and its work on one instruction. */
#pragma once

#include "backend/machine/plan.h"
#include "backend/machine/register_history.h"

/* Moments in the history. */
typedef struct {
    uint32_t entry;
    uint32_t exits[MACHINE_GRAPHS]; /* where each graph's edges leave */
} MachineBlockMoments;

/* An operand that is read from a copy, since its value is needed later or has to be in two places. */
typedef struct {
    MachineOperand *operand;
    MachineOperand source;
    uint32_t id; /* of its assignment */
} MachineDuplicate;

typedef struct {
    MachineDefinition to;
    MachineOperand from;
} MachineMove;

typedef struct {
    MachineProgram *program;
    MachineRegisters registers;
    const MachineMember *members;
    const MachineInterval *intervals;
    MachineBlockMoments *blocks;
    MachineHistory history;
    Words returning; /* live at a block's start, and not yet in the registers that they have there */

    /* For the current instruction. */
    uint32_t next_id;
    uint32_t *definition_ids; /* 0 for one that needs no register */
    ARRAY(MachineDuplicate) duplicates;
    ARRAY(MachineMove) moves;
} MachineAllocator;

static inline MachineAssignment *machine_assignment(const MachineAllocator *allocator, uint32_t id)
{
    return &allocator->registers.assignments[id];
}

static inline bool machine_needs_register(const MachineAllocator *allocator, uint32_t id)
{
    return id && machine_assignment(allocator, id)->reg == MACHINE_NO_REGISTER;
}

/* Makes assignment `id` stand for `value`, with no register yet. */
MachineAssignment *machine_reset_assignment(MachineAllocator *allocator, uint32_t id, MachineValue value,
                                            unsigned phases);

/* Records where the values that were moved are now, and ends the moves. */
void machine_finish_moves(MachineAllocator *allocator);

/* Raises program->used. */
void machine_note_used(MachineProgram *program, const MachineDefinition *definition);

/* These gather a parallel copy, leaving out what is in place; machine_emit_moves() emits it. */
void machine_add_move(MachineAllocator *allocator, MachineClass class, unsigned reg, MachineOperand from);
void machine_move_value(MachineAllocator *allocator, MachineValue value, unsigned to, unsigned from);
void machine_emit_moves(MachineAllocator *allocator, MachineBuilder builder);

/* Gives an assignment `reg` if that is within bounds and free. */
bool machine_try_register(MachineAllocator *allocator, uint32_t id, unsigned reg);

/* MACHINE_NO_REGISTER if there is no plan. */
int machine_planned_register(const MachineAllocator *allocator, MachineValue value);

/* A group goes where its first value does, planned or not. */
void machine_begin_group(const MachineAllocator *allocator, const MachineDefinition *definition);

/* For an assignment whose plan, if any, has failed. `tied` may be NULL. */
void machine_choose_register(MachineAllocator *allocator, uint32_t id, MachineValue value,
                             const MachineOperand *tied);

/* Of any instruction but a phi. */
void machine_allocate_instruction(MachineAllocator *allocator, MachineInstruction *instruction);
