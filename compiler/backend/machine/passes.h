/* The shared passes over the machine IR, in the order in which a target lists them: see backend/passes.h. */
#pragma once

#include "backend/machine/machine.h"

typedef void MachinePass(MachineProgram *program);

/* Reuses the results of equal instructions. What reads or writes an ordering
 * class, a variable or an unmanaged register, or has a fixed definition that is used, is left alone. */
MachinePass machine_number_values;

/* Also drops unused inputs. */
MachinePass machine_remove_dead_code;

/* How often each value is an operand, in program->arena: for a target's peephole pass. */
uint32_t *machine_count_uses(const MachineProgram *program);

/* Sets live sets, loop depths, `is_killed`, `is_unused` and every `demand`. The passes below keep them up to
 * date. A target that changes an operand in between must call it again. */
MachinePass machine_compute_liveness;

/* Reorders the blocks that need more than program->budget so that they need less. Leaves program->demand up
 * to date, for the target to choose its occupancy by. Needs liveness. */
MachinePass machine_reduce_demand;

/* Reorders each block to hide latency and form clauses. No block's demand grows past program->budget. */
MachinePass machine_schedule;

/* Brings the demand in `file` down to program->limit, and sets its `spill_area` and `spilled_values`. Only
 * needed where the size of one file's spill area decides another's limit: machine_allocate() spills too. */
void machine_spill(MachineProgram *program, unsigned file);

/* Spills, gives every operand and definition its `reg`, and has the target replace all pseudo-instructions
 * but MACHINE_INPUT. Values mean nothing afterwards. */
MachinePass machine_allocate;

/* ---- For the target's own passes ---- */

/* If optimizer->check is set, raises VKREFIT_FAILED on a broken program, naming the pass that it follows. */
void machine_check(MachineProgram *program, const char *pass);

/* A forward data-flow problem over the linear graph, as for waits and hazards. */
typedef struct {
    size_t state_size;
    const void *entry; /* the state at the program's start; NULL for zeroes */
    /* Takes `state` from the block's start to its end. It may run several times for a block in a loop, and
     * may change the block (as by adding waits) if running again on its own output is right. */
    void (*transfer)(void *context, MachineBlock *block, void *state);
    /* Merges a predecessor's state into `state`, and returns whether that changed. Must converge. */
    bool (*join)(void *context, void *state, const void *incoming);
    void *context;
} MachineFlow;

void machine_flow_forward(MachineProgram *program, const MachineFlow *flow);

/* A dump, for debugging and tests. */
void machine_print(Text *text, const MachineProgram *program);
void machine_print_instruction(Text *text, const MachineInstruction *instruction);
