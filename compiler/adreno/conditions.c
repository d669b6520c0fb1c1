/* A branch waits six cycles for its predicate. Where several follow each other and could be decided at once,
 * this computes their predicates together, before the first, so that one wait serves them all. */
#include "adreno/machine.h"

typedef struct {
    MachineProgram *program;
    IrBlock *const *blocks; /* the IR's, which have the same indices */
    MachineBlock *first;    /* of the group; NULL if there is none */
    unsigned predicates;    /* that are live at the end of `first` */
} Group;

static bool is_branch(const MachineInstruction *instruction)
{
    return instruction && instruction->target;
}

static unsigned count_predicates(const MachineBlock *block)
{
    unsigned count = 0;
    machine_foreach_instruction (instruction, block)
        count += instruction->definition_count && instruction->definitions->file == FILE_PREDICATE;
    return count;
}

/* Only p0.x can predicate, so it has to be free for such an if. */
static bool may_be_predicated(const Group *group, const MachineBlock *header)
{
    return adreno_form(header->last).flags & FLAG_DIVERGENT &&
           group->blocks[header->index]->merge->index == header->index + 3 &&
           group->blocks[header->index]->merge->predecessors.count == 2;
}

static bool is_ready_in(const MachineBlock *block, const MachineInstruction *comparison)
{
    machine_foreach_operand (operand, comparison) {
        const MachineValueInfo *info = machine_value(block->program, operand->value);
        if (operand->value && (info->is_variable || info->definition->block->index > block->index))
            return false;
    }
    return true;
}

static bool join_group(Group *group, MachineBlock *block)
{
    const MachineInstruction *branch = block->last;
    const IrBlock *source = group->blocks[block->index];
    if (!group->first || branch->operand_count != 1 ||
        !ir_dominates(group->blocks[group->first->index], source) ||
        source->loop != group->blocks[group->first->index]->loop || may_be_predicated(group, block) ||
        group->predicates == group->program->limit.units[FILE_PREDICATE])
        return false;
    MachineValueInfo *predicate = machine_value(group->program, branch->operands->value);
    MachineInstruction *comparison = predicate->definition;
    if (!is_ready_in(group->first, comparison))
        return false;
    machine_remove(comparison);
    machine_insert(group->first, group->first->last, comparison);
    predicate->hint = MACHINE_NO_REGISTER;
    group->predicates++;
    return true;
}

void adreno_group_conditions(AdrenoGenerator *generator)
{
    Group group = {generator->body, .blocks = generator->lowering->function->blocks.items};
    machine_foreach_block (block, generator->body) {
        unsigned count = count_predicates(block);
        if (!count || (count == 1 && is_branch(block->last) && join_group(&group, block)))
            continue;
        group.first = is_branch(block->last) && !may_be_predicated(&group, block) ? block : NULL;
        group.predicates = group.first ? block->last->operand_count : 0;
    }
}
