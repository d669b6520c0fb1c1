/* Makes one instruction of two reads, or two writes, of shared words at the same address register. */
#include "amd/program.h"

enum { WINDOW = 16, MAX_PAIR_OFFSET = 4 * 255, BASE_STEP = 512, MAX_DISTANCE = 64 };

typedef struct {
    MachineInstruction *access;
    uint32_t position;
} Candidate;

static bool may_pair(const MachineInstruction *first, const MachineInstruction *second)
{
    int32_t a = amd_fields(first)->immediate, b = amd_fields(second)->immediate;
    return first->opcode == second->opcode && first->writes == second->writes && a != b &&
           MAX(a, b) - (MIN(a, b) & -BASE_STEP) <= MAX_PAIR_OFFSET &&
           amd_same_source(first->operands[0], second->operands[0], false);
}

/* Reads move up to the first and writes down to the second. Each offset has eight bits, in words. */
static void pair(MachineInstruction *first, MachineInstruction *second)
{
    bool is_read = first->definition_count;
    MachineBuilder builder = machine_before(is_read ? first : second);
    int32_t a = amd_fields(first)->immediate, b = amd_fields(second)->immediate;
    int32_t base = MAX(a, b) > MAX_PAIR_OFFSET ? MIN(a, b) & -BASE_STEP : 0;
    MachineOperand address =
        base ? amd_compute(&builder, AMD_V_ADD_NC_U32, amd_constant(base), first->operands[0])
             : first->operands[0];
    MachineOperand result = is_read ? amd_new_value(builder.program, AMD_VECTOR_FILE, 2) : amd_absent();
    MachineInstruction *both = amd_emit(&builder, is_read ? AMD_DS_READ2_B32 : AMD_DS_WRITE2_B32, result,
                                        address, first->operands[1], second->operands[1]);
    amd_fields(both)->immediate = (a - base) / 4 | (b - base) / 4 << 8;
    both->reads = first->reads | second->reads;
    both->writes = first->writes;
    MachineInstruction *split = is_read ? machine_emit(&builder, MACHINE_SPLIT, 2, 1) : NULL;
    machine_remove(first);
    machine_remove(second);
    if (split) {
        split->operands[0] = result;
        machine_set_definition(split, 0, first->definitions[0].value);
        machine_set_definition(split, 1, second->definitions[0].value);
    }
}

static void pair_in_block(MachineBlock *block)
{
    Candidate window[WINDOW];
    unsigned count = 0;
    uint32_t position = 0;
    machine_foreach_instruction_safe (instruction, block) {
        unsigned opcode = amd_opcode(instruction), i = 0;
        bool is_candidate = opcode == AMD_DS_WRITE_B32 || (opcode == AMD_DS_READ_B32 && !instruction->writes);
        position++;
        while (is_candidate && i < count &&
               !(position - window[i].position <= MAX_DISTANCE && may_pair(window[i].access, instruction)))
            i++;
        if (is_candidate && i < count) {
            pair(window[i].access, instruction);
            window[i] = window[--count];
            continue;
        }
        /* Nothing passes a write, and a write passes nothing. */
        bool holds_write = count && window[0].access->writes;
        if (instruction->writes & (AMD_ORDER_SHARED | AMD_ORDER_EXEC) ||
            (holds_write && amd_format(instruction) == AMD_DS))
            count = 0;
        if (is_candidate)
            window[count < WINDOW ? count++ : position % WINDOW] = (Candidate){instruction, position};
    }
}

void amd_pair_shared_accesses(AmdProgram *program)
{
    if (!program->lowering->shared_size)
        return;
    machine_foreach_block (block, program->machine)
        pair_in_block(block);
    program->job->changes |= AMD_PAIRED_ACCESSES;
}
