/* Counts the trips of the loops that are left, for the machine code's blocks. */
#include "backend/lower/passes.h"

bool lower_count_trips(Lowering *lowering)
{
    lowering->trips = arena_array(lowering->shader->arena, IrTrips, lowering->function->blocks.count);
    ir_foreach_block (block, lowering->function)
        lowering->trips[block->index] = ir_count_trips(block);
    return false;
}
