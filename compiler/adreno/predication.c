/* Chooses the divergent ifs whose arms run under a predicate, in place of branches. Like Turnip, it takes all
 * short ones, though on some chips the padding costs more cycles than the branches would. */
#include "adreno/machine.h"

/* A wave runs through a predicated arm even if none of its fibers does. */
enum { LONGEST_ARM = 32 };

static bool is_short(const MachineBlock *arm)
{
    const AdrenoGenerator *generator = adreno_context(arm->program)->generator;
    uint32_t length = 0;
    ir_foreach_instruction (value, arm->runs_with) {
        length += generator->places[value->index] & PLACE_MAIN && value->op != IR_EXTRACT &&
                  value->op != IR_FLOAT_BITS && value->op != IR_BITS_FLOAT && value->op != IR_JUMP;
    }
    return length <= LONGEST_ARM;
}

static bool needs_control_flow(const MachineBlock *arm)
{
    machine_foreach_instruction (instruction, arm) {
        AdrenoCategory category = adreno_category(adreno_opcode_of(instruction));
        if (category == CATEGORY_FLOW || category == CATEGORY_BARRIER || category == CATEGORY_PSEUDO)
            return true;
    }
    return false;
}

static bool should_predicate(const MachineBlock *header)
{
    AdrenoInstruction branch = adreno_instruction(header->last);
    if (branch.opcode != OP_BR || !(branch.flags & FLAG_DIVERGENT) ||
        branch.sources[0].value != REGISTER_P0 || header->last->target->index != header->index + 2)
        return false;
    MachineBlock *const *arms = &header->program->blocks.items[header->index + 1];
    return (arms[0]->first || arms[1]->first) && !needs_control_flow(arms[0]) &&
           !needs_control_flow(arms[1]) && is_short(arms[0]) && is_short(arms[1]) &&
           adreno_successor(arms[0], 0) == header->index + 3 &&
           adreno_successor(arms[1], 0) == header->index + 3;
}

void adreno_choose_predication(AdrenoGenerator *generator)
{
    generator->predicated = bitset_new(generator->arena, generator->body->blocks.count);
    machine_foreach_block (block, generator->body) {
        if (block->successors[MACHINE_LOGICAL].count != 2 || !should_predicate(block))
            continue;
        bitset_add(&generator->predicated, block->index);
        array_foreach (MachineBlock *, arm, &block->successors[MACHINE_LOGICAL])
            (*arm)->is_predicated = true;
    }
}
