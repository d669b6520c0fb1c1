/* Marks clauses. In one, no other wave's loads come between this wave's, which keeps their cache lines
 * together. That is worth an instruction where neighbours read through the same descriptor or address. */
#include "amd/program.h"

enum { MAX_CLAUSE = 63 };

static unsigned clause_kind(const AmdProgram *program, const MachineInstruction *instruction)
{
    AmdFormat format = amd_format(instruction);
    bool is_access = instruction->operand_count && (format == AMD_SMEM || amd_is_vector_memory(format));
    return is_access ? amd_timing(program, amd_opcode(instruction)).clause : 0;
}

static bool continues_clause(const AmdProgram *program, const MachineInstruction *first,
                             const MachineInstruction *next)
{
    unsigned kind = clause_kind(program, first), base = amd_format(first) == AMD_SMEM ? 0 : 1;
    return kind && clause_kind(program, next) == kind && amd_format(next) == amd_format(first) &&
           amd_same_source(first->operands[base], next->operands[base], true);
}

void amd_form_clauses(AmdProgram *program)
{

    machine_foreach_block (block, program->machine) {
        for (MachineInstruction *first = block->first, *next; first; first = next) {
            unsigned length = 1;
            for (next = first->next; next && length < MAX_CLAUSE && continues_clause(program, first, next);
                 next = next->next)
                length++;
            MachineBuilder builder = machine_before(first);
            if (length > 1)
                amd_emit_immediate(&builder, AMD_S_CLAUSE, length - 1);
        }
    }
}
