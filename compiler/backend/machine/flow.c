/* Forward data flow. Blocks run in order; a back edge that brings news starts its loop again. */
#include "backend/machine/internal.h"

#include <string.h>

void **machine_solve_flow(MachineProgram *program, const MachineFlow *flow, MachineGraph graph)
{
    Arena *scratch = program->scratch;
    void **starts = arena_array(scratch, void *, program->blocks.count);
    bool *is_pending = arena_array(scratch, bool, program->blocks.count);
    void *state = arena_allocate(scratch, 1, flow->state_size);
    starts[0] = arena_copy(scratch, flow->entry ? flow->entry : state, 1, flow->state_size);
    is_pending[0] = true;

    for (uint32_t next = 0; next < program->blocks.count;) {
        MachineBlock *block = program->blocks.items[next++];
        if (!is_pending[block->index])
            continue;
        is_pending[block->index] = false;
        memcpy(state, starts[block->index], flow->state_size);
        flow->transfer(flow->context, block, state);

        for (uint32_t i = 0; i < block->successors[graph].count; i++) {
            uint32_t to = block->successors[graph].items[i]->index;
            if (!starts[to])
                starts[to] = arena_copy(scratch, state, 1, flow->state_size);
            else if (!flow->join(flow->context, starts[to], state))
                continue;
            is_pending[to] = true;
            next = MIN(next, to);
        }
    }
    return starts;
}

void machine_flow_forward(MachineProgram *program, const MachineFlow *flow)
{
    machine_solve_flow(program, flow, MACHINE_LINEAR);
}
