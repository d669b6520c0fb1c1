#include "backend/machine/machine.h"

/* A loop is taken to run 8 times, and one inside another 4 times. */
uint64_t code_weight(const CodeEntry *entry)
{
    enum { MAX_DEPTH = 8 };
    uint32_t depth = entry->block ? entry->block->loop_depth : 0;
    return depth ? UINT64_C(2) << 2 * MIN(depth, MAX_DEPTH) : 1;
}

static void charge(CodeCost *cost, const CodeEntry *entry, uint64_t runs)
{
    cost->cycles[entry->unit] += runs * entry->cycles;
    cost->total_cycles += runs * entry->cycles;
    for (unsigned kind = 0; kind < CODE_STALL_COUNT; kind++)
        cost->stalls[kind] += runs * entry->stalls[kind];
}

CodeCost code_cost(const CodeList *list)
{
    CodeCost cost = {0};
    array_foreach (const CodeEntry, entry, list)
        charge(&cost, entry, code_weight(entry));
    return cost;
}

CodeCost code_static_cost(const CodeList *list, uint32_t first, uint32_t end)
{
    CodeCost cost = {0};
    for (uint32_t i = first; i < end; i++)
        charge(&cost, &list->items[i], 1);
    return cost;
}
