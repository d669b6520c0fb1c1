/* After allocation, when it is known which blocks stayed empty: removes the branches and the writes of exec
 * that do nothing. The graph's edges stay, and still cover every path. */
#include "amd/program.h"

#include <string.h>

/* An arm of at most so many cheap instructions costs less to run with no lane than to skip. */
enum { MAX_UNSKIPPED = 12, ROUNDS = 3 };

typedef struct {
    MachineProgram *machine;
    MachineBlock **landing; /* for each block and one more, the first from there on that is not empty */
    bool *is_target;
    bool *needs_exec;
    bool *keeps_exec; /* an earlier round found no write of it in the block */
    bool has_changed; /* in this round */
} Simplifier;

static void drop(Simplifier *simplifier, MachineInstruction *instruction)
{
    machine_remove(instruction);
    simplifier->has_changed = true;
}

static bool is_opcode(const MachineInstruction *instruction, unsigned opcode)
{
    return instruction && amd_opcode(instruction) == opcode;
}

static bool falls_through(const MachineBlock *block)
{
    return !is_opcode(block->last, AMD_S_BRANCH) && !is_opcode(block->last, AMD_S_ENDPGM);
}

/* Going backward, a forward jump's target has been threaded already. */
static void thread_jumps(Simplifier *simplifier)
{
    machine_foreach_block_reverse (block, simplifier->machine) {
        MachineBlock *next = simplifier->landing[block->index + 1];
        while (block->last && block->last->target && block->last->target->index > block->index) {
            MachineInstruction *branch = block->last;
            branch->target = simplifier->landing[branch->target->index];
            const MachineInstruction *onward = branch->target->first;
            if (branch->target != next && is_opcode(onward, AMD_S_BRANCH))
                branch->target = onward->target;
            if (branch->target != next)
                break;
            drop(simplifier, branch);
        }
        simplifier->landing[block->index] = block->first ? block : next;
    }
}

/* Only the early exit is jumped to from within blocks. */
static void remove_unreachable(Simplifier *simplifier)
{
    const MachineBlock *early_exit = amd_program(simplifier->machine)->early_exit;
    memset(simplifier->is_target, 0, simplifier->machine->blocks.count * sizeof(bool));
    if (early_exit)
        simplifier->is_target[early_exit->index] = true;
    bool is_reached = true;
    machine_foreach_block (block, simplifier->machine) {
        is_reached |= simplifier->is_target[block->index];
        while (!is_reached && block->first)
            drop(simplifier, block->first);
        for (const MachineInstruction *jump = block->last; jump && jump->target; jump = jump->previous)
            simplifier->is_target[simplifier->landing[jump->target->index]->index] = true;
        is_reached &= falls_through(block);
    }
}

/* Whether the wave may run from `start` up to `end` with no lane on. Scalar loads and reads of a lane could
 * then see anything, and a loop might not end. */
static bool is_cheap_to_run(const Simplifier *simplifier, MachineBlock *start, const MachineBlock *end)
{
    unsigned count = 0;
    for (MachineBlock *block = start; block->index < end->index;
         block = simplifier->landing[block->index + 1]) {
        machine_foreach_instruction (instruction, block) {
            AmdFormat format = amd_format(instruction);
            bool is_arithmetic = amd_is_vector_alu(format) || amd_is_scalar_alu(format);
            if (++count > MAX_UNSKIPPED || !is_arithmetic || amd_opcode_info(instruction)->result == AMD_S32)
                return false;
        }
    }
    return true;
}

static void simplify_branch(Simplifier *simplifier, MachineInstruction *branch)
{
    MachineBlock *next = simplifier->landing[branch->block->index + 1],
                 *target = simplifier->landing[branch->target->index];
    if (is_opcode(branch, AMD_S_BRANCH) || target->index <= branch->block->index)
        return;
    if (is_opcode(next->first, AMD_S_BRANCH) && !simplifier->is_target[next->index] &&
        simplifier->landing[next->index + 1] == target) {
        amd_set_opcode(branch, amd_inverse_opcode(amd_opcode(branch)));
        branch->target = next->first->target;
        drop(simplifier, next->first);
    } else if (is_opcode(branch, AMD_S_CBRANCH_EXECZ) && is_cheap_to_run(simplifier, next, target)) {
        for (MachineBlock *block = next; block->index < target->index;
             block = simplifier->landing[block->index + 1])
            block->runs_with = branch->block->runs_with;
        drop(simplifier, branch);
    }
}

/* Saving exec, running an empty arm and switching to the other lanes is one instruction. */
static void fuse_empty_break(Simplifier *simplifier, MachineInstruction *save)
{
    MachineBlock *next = simplifier->landing[save->block->index + 1];
    MachineInstruction *inversion = next ? next->first : NULL;
    if (!inversion || !(amd_details(inversion)->marks & AMD_ENDS_BREAK) ||
        simplifier->is_target[next->index] ||
        !amd_same_source(amd_result(save), inversion->operands[0], true) ||
        !amd_same_source(save->operands[0], inversion->operands[1], true))
        return;
    inversion->operands[0] = amd_exec(amd_program(simplifier->machine));
    drop(simplifier, save);
}

static bool reads_exec(const MachineInstruction *instruction)
{
    if (!amd_is_scalar(amd_format(instruction)) || amd_has(amd_opcode(instruction), AMD_READS_EXEC))
        return true;
    machine_foreach_operand (operand, instruction) {
        if (machine_is_register(operand) && operand->reg == AMD_EXEC)
            return true;
    }
    return false;
}

static void remove_dead_exec_writes(Simplifier *simplifier)
{
    bool is_needed = false;
    machine_foreach_block_reverse (block, simplifier->machine) {
        bool writes_exec = false;
        machine_foreach_instruction_reverse (instruction, block) {
            if (is_needed && simplifier->keeps_exec[block->index] &&
                !(instruction->flags & MACHINE_TERMINATOR))
                break;
            const MachineBlock *target = instruction->target;
            if (is_opcode(instruction, AMD_S_BRANCH) || is_opcode(instruction, AMD_S_ENDPGM))
                is_needed = false;
            if (target)
                is_needed |= target->index <= block->index || simplifier->needs_exec[target->index];
            if (instruction->definition_count && instruction->definitions[0].file == AMD_SCALAR_FILE &&
                instruction->definitions[0].reg == AMD_EXEC) {
                bool is_tested = is_opcode(instruction->next, AMD_S_CBRANCH_SCC0);
                if (!is_needed && !is_tested) {
                    drop(simplifier, instruction);
                    continue;
                }
                is_needed = false;
                writes_exec = true;
            }
            is_needed = is_needed || reads_exec(instruction);
        }
        simplifier->needs_exec[block->index] = is_needed;
        simplifier->keeps_exec[block->index] = !writes_exec;
    }
}

void amd_simplify_branches(AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    uint32_t count = machine->blocks.count;
    Simplifier simplifier = {machine,
                             arena_array(machine->scratch, MachineBlock *, count + 1),
                             arena_array(machine->scratch, bool, count),
                             arena_array(machine->scratch, bool, count),
                             arena_array(machine->scratch, bool, count),
                             true};
    for (unsigned round = 0; round < (count > 1 ? ROUNDS : 1) && simplifier.has_changed; round++) {
        simplifier.has_changed = false;
        thread_jumps(&simplifier);
        remove_unreachable(&simplifier);
        thread_jumps(&simplifier);
        remove_unreachable(&simplifier);
        machine_foreach_block_reverse (block, machine) {
            if (block->last && block->last->target)
                simplify_branch(&simplifier, block->last);
            else if (is_opcode(block->last, AMD_S_AND_SAVEEXEC_MASK) ||
                     is_opcode(block->last, AMD_S_ANDN1_SAVEEXEC_MASK))
                fuse_empty_break(&simplifier, block->last);
            MachineBlock *landing = block->first ? block : simplifier.landing[block->index + 1];
            simplifier.landing[block->index] = landing;
            simplifier.is_target[landing->index] |= simplifier.is_target[block->index];
        }
        remove_dead_exec_writes(&simplifier);
    }
    thread_jumps(&simplifier);
}
