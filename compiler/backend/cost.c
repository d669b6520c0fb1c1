#include "backend/machine/machine.h"

/* A loop is taken to run 8 times, and one inside another 4 times. */
uint64_t code_weight(const CodeEntry *entry)
{
    enum { MAX_DEPTH = 8 };
    uint32_t depth = entry->block ? entry->block->loop_depth : 0;
    return depth ? UINT64_C(2) << 2 * MIN(depth, MAX_DEPTH) : 1;
}

CodeCost code_cost(const CodeList *list)
{
    CodeCost cost = {0};
    array_foreach (const CodeEntry, entry, list)
        cost.cycles[entry->unit] += code_weight(entry) * entry->cycles;
    return cost;
}
