/* Chooses the short divergent ifs whose arms run under a predicate, in place of branches. */
#include "adreno/machine.h"

enum { MOST_PREDICATED = 8 /* instructions in an if that costs less without its branches */ };

/* Its instructions, or more than MOST_PREDICATED if one needs control flow of its own. */
static uint32_t predicated_size(const MachineBlock *arm)
{
    uint32_t size = 0;
    machine_foreach_instruction (instruction, arm) {
        AdrenoCategory category = adreno_category(adreno_opcode_of(instruction));
        if (++size > MOST_PREDICATED || category == CATEGORY_FLOW || category == CATEGORY_BARRIER ||
            category == CATEGORY_PSEUDO)
            return MOST_PREDICATED + 1;
    }
    return size;
}

static bool should_predicate(const AdrenoChip *chip, const MachineBlock *header)
{
    AdrenoInstruction branch = adreno_instruction(header->last);
    if (branch.opcode != OP_BR || !(branch.flags & FLAG_DIVERGENT) ||
        branch.sources[0].value != REGISTER_P0 || header->last->target->index != header->index + 2)
        return false;
    MachineBlock *const *arms = &header->program->blocks.items[header->index + 1];
    uint32_t size = predicated_size(arms[0]) + predicated_size(arms[1]);
    if (!size || size > MOST_PREDICATED || adreno_successor(arms[0], 0) != header->index + 3 ||
        adreno_successor(arms[1], 0) != header->index + 3)
        return false;
    /* Where the region has to be padded, only one arm in a loop is worth that. */
    return !chip->delays.after_prede || (header->loop_depth && (!arms[0]->first || !arms[1]->first));
}

void adreno_choose_predication(AdrenoGenerator *generator)
{
    generator->predicated = bitset_new(generator->arena, generator->body->blocks.count);
    machine_foreach_block (block, generator->body) {
        if (block->successors[MACHINE_LOGICAL].count == 2 && should_predicate(generator->chip, block))
            bitset_add(&generator->predicated, block->index);
    }
}
