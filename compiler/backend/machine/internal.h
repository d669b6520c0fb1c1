/* What the passes in this folder share with each other, but not with the targets. */
#pragma once

#include "backend/machine/live_sets.h"
#include "backend/machine/passes.h"
#include "util/sort.h"

enum { MACHINE_LONG_LATENCY = 10 };

/* The units that a value of `class` keeps others from using, at worst. */
static inline unsigned machine_footprint(MachineClass class)
{
    return (class.size + class.alignment - 1) & -class.alignment;
}

static inline bool machine_same_class(const MachineProgram *program, MachineValue a, MachineValue b)
{
    MachineClass left = machine_value(program, a)->class;
    MachineClass right = machine_value(program, b)->class;
    return left.file == right.file && left.size == right.size && left.alignment == right.alignment &&
           left.limit == right.limit;
}

typedef struct {
    uint32_t all, low; /* `low` counts only values whose class has a limit */
} MachineUnits;

static inline void machine_add_units(MachineUnits *units, MachineClass class, int sign)
{
    units->all += sign * machine_footprint(class);
    units->low += class.limit ? sign * machine_footprint(class) : 0;
}

static inline MachineGraph machine_value_graph(const MachineProgram *program, MachineValue value)
{
    return machine_file_graph(program, machine_value(program, value)->class.file);
}

static inline MachineGraph machine_phi_graph(const MachineInstruction *phi)
{
    return machine_file_graph(phi->block->program, phi->definitions[0].file);
}

#define machine_foreach_phi(phi, block)                                                                      \
    IR_FOREACH_SAFE(MachineInstruction, phi, (block)->first, next, phi->opcode == MACHINE_PHI)

/* Whether the instruction does nothing but move its operands to its definitions. */
static inline bool machine_is_copy(const MachineInstruction *instruction)
{
    return instruction->opcode >= MACHINE_COPY && instruction->opcode <= MACHINE_SPLIT;
}

/* Whether it must share a register with an operand, and not only prefers to. */
static inline bool machine_is_tied(const MachineDefinition *definition)
{
    return definition->tie && !definition->is_tie_optional;
}

/* Whether nothing is scheduled across it. Spill slots are in no ordering class. */
static inline bool machine_is_fence(const MachineInstruction *instruction)
{
    return instruction->flags &
               (MACHINE_BARRIER | MACHINE_TERMINATOR | MACHINE_LOGICAL_END | MACHINE_LOGICAL_START) ||
           (instruction->opcode >= MACHINE_INPUT && instruction->opcode <= MACHINE_RELOAD);
}

static inline bool machine_has_side_effect(const MachineInstruction *instruction)
{
    return instruction->flags & MACHINE_SIDE_EFFECT || machine_is_fence(instruction) || instruction->writes ||
           !instruction->definition_count;
}

/* Whether it splits a result that may still be on its way: to overwrite an unused part is to wait for it. */
bool machine_splits_pending_result(const MachineInstruction *instruction);

/* Whether an operand or definition is in a file that is not uniform. */
bool machine_is_per_invocation(const MachineInstruction *instruction);

/* After the block's phis and inputs and, for the logical graph, after its MACHINE_LOGICAL_START. */
MachineBuilder machine_at_entry(MachineBlock *block, MachineGraph graph);

/* Sets every value's `definition` and `is_variable` anew, since targets edit programs freely. */
void machine_find_definitions(MachineProgram *program);

/* Whether a definition with a binding tie cannot simply take over its operand's register. */
bool machine_tie_needs_copy(const MachineInstruction *instruction, const MachineDefinition *definition);

/* What an instruction adds to the demand, on top of all that is live before it or after it. */
typedef struct {
    MachineDemand before; /* early definitions, and copies of tied and fixed operands */
    MachineDemand after;  /* unused definitions */
} MachineOverhead;

MachineOverhead machine_overhead(const MachineInstruction *instruction);

/* Resets the scratch arena, and computes liveness unless it still holds. */
void machine_need_liveness(MachineProgram *program);

/* Sets program->demand from the blocks'. */
void machine_sum_up_demand(MachineProgram *program);

/* Sets one block's `is_killed`, `is_unused` and `demand` from its live_out. `live` has an entry for each
 * value, false before and after. */
void machine_measure_block(MachineBlock *block, bool *live);

/* The same for all blocks, and the program. Needs the live sets. */
void machine_measure_program(MachineProgram *program);

/* Positions count instructions through all blocks, from 1. */
typedef struct {
    uint32_t start, end;
} MachineInterval;

/* For each value, in the scratch arena: its first and last live position. Needs liveness. */
MachineInterval *machine_intervals(const MachineProgram *program);

/* machine_flow_forward() over either graph. Returns each block's state at its start; NULL if not reached. */
void **machine_solve_flow(MachineProgram *program, const MachineFlow *flow, MachineGraph graph);

/* The greatest demand that needs no spilling, and whether there is any to do. Both need liveness. */
unsigned machine_spill_threshold(const MachineProgram *program, unsigned file);
bool machine_must_spill(const MachineProgram *program, unsigned file);

/* Turns them into copies: the edge into a block with one predecessor may have no room for those. */
void machine_replace_lone_phis(MachineBlock *block);

/* For spilling: leaves no block more phis in `file` than fit `room`, and no other file's phi an operand in
 * it. Needs liveness. */
void machine_limit_phis(MachineProgram *program, unsigned file, MachineUnits room);

/* Set in the allocator's own copies, which define no value but carry their operands elsewhere. */
enum { MACHINE_FIELD_IS_MOVE = 0 };

/* Follows the contents of all registers, to see that each operand finds its value. Runs before copies are
 * lowered, when their unused definitions have no register. */
void machine_check_allocation(MachineProgram *program);

/* Has the target replace pseudo-instructions by real ones. */
void machine_lower_pseudo_instructions(MachineProgram *program);
