/* Encodes the program and resolves its branches. */
#include "amd/program.h"

enum { LONG_JUMP_WORDS = 6, BRANCH_REACH = INT16_MAX };

static void append(AmdProgram *program, const MachineInstruction *origin, AmdInstruction instruction)
{
    Arena *arena = program->machine->arena;
    Words *code = &program->job->code;
    array_push(arena, &program->placements, (AmdPlacement){code->count, origin, NULL});
    array_reserve(arena, code, code->count + AMD_MAX_INSTRUCTION_WORDS);
    code->count += amd_encode(&instruction, code->items + code->count);
}

static AmdInstruction scalar(AmdOpcode opcode, unsigned destination, unsigned a, unsigned b)
{
    return (AmdInstruction){.opcode = opcode,
                            .format = amd_opcodes[opcode].format,
                            .destination = destination,
                            .sources = {a, b}};
}

/* A branch over a computed jump. It may change scc, which no block reads on entry. */
static void append_long_jump(AmdProgram *program, const MachineInstruction *branch)
{
    bool is_backward = branch->target->index <= branch->block->index;
    if (amd_opcode(branch) != AMD_S_BRANCH) {
        AmdInstruction skip = scalar(amd_opposite_branch(amd_opcode(branch)), 0, 0, 0);
        skip.fields.immediate = LONG_JUMP_WORDS - 1;
        append(program, branch, skip);
    }
    append(program, branch, scalar(AMD_S_GETPC_B64, AMD_SPARE_PAIR, 0, 0));
    append(program, branch, scalar(AMD_S_ADD_U32, AMD_SPARE_PAIR, AMD_SPARE_PAIR, AMD_LITERAL));
    append(program, branch,
           scalar(AMD_S_ADDC_U32, AMD_SPARE_PAIR + 1, AMD_SPARE_PAIR + 1,
                  is_backward ? AMD_MINUS_ONE : AMD_ZERO));
    append(program, branch, scalar(AMD_S_SETPC_B64, 0, AMD_SPARE_PAIR, 0));
}

/* `bounds`, if given, has the offset of each block and of the end if all branches were long. */
static void encode_blocks(AmdProgram *program, const uint32_t *bounds)
{
    program->job->code.count = program->placements.count = 0;
    machine_foreach_block (block, program->machine) {
        block->offset = program->job->code.count;
        machine_foreach_instruction (instruction, block) {
            const MachineBlock *target = instruction->target;
            if (target && bounds &&
                bounds[MAX(target->index, block->index + 1)] - bounds[MIN(target->index, block->index)] >
                    BRANCH_REACH)
                append_long_jump(program, instruction);
            else
                append(program, instruction, amd_choose_form(instruction));
            if (target)
                program->placements.items[program->placements.count - 1].target = target;
        }
    }
}

static const uint32_t *bound_offsets(const AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    uint32_t *bounds = arena_array(machine->arena, uint32_t, machine->blocks.count + 1), growth = 0;
    machine_foreach_block (block, machine) {
        bounds[block->index] = block->offset + growth;
        machine_foreach_instruction (instruction, block)
            growth += instruction->target ? LONG_JUMP_WORDS : 0;
    }
    bounds[machine->blocks.count] = program->job->code.count + growth;
    return bounds;
}

void amd_assemble(AmdProgram *program)
{
    encode_blocks(program, NULL);
    if (program->job->code.count > BRANCH_REACH)
        encode_blocks(program, bound_offsets(program));

    uint32_t *words = program->job->code.items;
    for (uint32_t i = 0; i < program->placements.count; i++) {
        const AmdPlacement *placement = &program->placements.items[i];
        if (!placement->target)
            continue;
        bool is_long = i > 0 && placement[-1].instruction == placement->instruction;
        if (is_long) /* in bytes, from the s_add_u32 */
            words[placement[-2].offset + 1] = 4 * (placement->target->offset - placement[-2].offset);
        else
            words[placement->offset] |= (placement->target->offset - placement->offset - 1) & 0xffff;
    }
}

AmdInstruction amd_decode_placed(const AmdProgram *program, const AmdPlacement *placement)
{
    const Words *code = &program->job->code;
    AmdInstruction instruction;
    if (!amd_decode(code->items + placement->offset, code->count - placement->offset, &instruction))
        machine_internal_error(program->machine, "the word at byte %u does not decode",
                               4 * placement->offset);
    return instruction;
}
