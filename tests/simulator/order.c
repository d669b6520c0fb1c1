/* The order of accesses to memory that other workgroups see. No other workgroup runs, so no result would show
 * a missing wait. Instead the reference notes for each word how many fences its invocations had passed, and
 * the machine must not let an access pass an atomic that a fence separates from it. */
#include "simulator/world.h"

void world_note_order(Word *word, WorldDirection direction, uint32_t fences, WorldSharing sharing)
{
    WordOrder *order = &word->orders[direction];
    order->first_fences = order->is_noted ? MIN(order->first_fences, fences) : fences;
    order->last_fences = MAX(order->last_fences, fences);
    order->sharing = order->is_noted ? MIN(order->sharing, sharing) : sharing;
    order->is_noted = true;
}

void world_check_order(Simulation *simulation, const Word *word, WorldDirection direction)
{
    const SimulatorAccess *access = &simulation->access;
    const WordOrder *order = &word->orders[direction];
    if (access->pending && direction == WORLD_WRITE)
        access->pending->is_awaited |= word->writes.count == 1 && word->writes.is_handed_over;
    if (!access->pending || !order->sharing || simulation->world->has_doubtful_branch)
        return;
    bool is_write = direction == WORLD_WRITE, is_atomic = order->sharing == WORLD_ATOMIC;
    if (access->is_cached)
        simulator_fail(simulation, "a coherent %s stops at a cache", is_write ? "store" : "load");
    /* An atomic releases the writes before it, and acquires for the reads after it. */
    uint32_t *pending = &(is_write ? access->pending->writes : access->pending->reads)[word->is_texel];
    if (*pending && *pending <= order->first_fences && (is_atomic || !is_write))
        simulator_fail(simulation, is_write ? "an atomic may pass a store before the memory barrier"
                                            : "a load may pass an atomic before the memory barrier");
    if (is_write || (is_atomic && access->returns))
        *pending = MIN(*pending ? *pending : UINT32_MAX, order->last_fences + 1);
}
