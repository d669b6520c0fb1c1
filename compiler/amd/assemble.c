/* Encodes the program into job->code and job->instructions, and resolves its jumps. */
#include "amd/assess.h"
#include "amd/items.h"

enum { LONG_JUMP_WORDS = 11, BRANCH_REACH = INT16_MAX };

typedef struct {
    const MachineBlock *target;
    uint32_t base;    /* the offset that it counts from: after the branch, or after s_getpc_b64 */
    uint32_t literal; /* the offset of a long jump's distance; else 0 */
} Jump;

typedef struct {
    AmdProgram *program;
    /* NULL while all jumps are short. Else the offset of each block and of the end if all were long. */
    uint32_t *bounds;
    ARRAY(Jump) jumps;
    Words end_literals; /* where those of AMD_REACHES_END are; each holds the offset that it counts from */
    uint32_t last_pc;   /* what the last s_getpc_b64 gave */
} Assembler;

static void append_encoded(Assembler *assembler, const MachineInstruction *source,
                           const AmdInstruction *instruction)
{
    const AmdProgram *program = assembler->program;
    Arena *arena = program->machine->arena;
    Words *code = &program->job->code;
    const AmdTiming *timing = amd_timing(program, instruction->opcode);
    unsigned operations = amd_count_operations(instruction, timing->unit);
    array_push(arena, &program->job->instructions,
               (CodeEntry){.offset = code->count,
                           .origin = source->origin,
                           .block = source->block,
                           .unit = timing->unit,
                           .cycles = timing->machine.issue,
                           .operations = operations});
    array_reserve(arena, code, code->count + AMD_MAX_INSTRUCTION_WORDS);
    unsigned size = amd_encode(program->chip->generation, instruction, code->items + code->count);
    if (!size)
        machine_internal_error(program->machine, "%s has no %s", program->chip->processor,
                               amd_info(instruction)->name);
    code->count += size;
    if (instruction->opcode == AMD_S_GETPC_B64)
        assembler->last_pc = code->count;
    if (amd_details(source)->marks & AMD_REACHES_END && instruction->opcode == AMD_S_ADD_U32) {
        code->items[code->count - 1] = assembler->last_pc;
        array_push(program->machine->scratch, &assembler->end_literals, code->count - 1);
    }
}

static void append(Assembler *assembler, const MachineInstruction *source, AmdInstruction instruction)
{
    append_encoded(assembler, source, &instruction);
}

static AmdInstruction scalar(AmdOpcode opcode, unsigned destination, unsigned a, unsigned b)
{
    return (AmdInstruction){.opcode = opcode,
                            .format = amd_opcodes[opcode].format,
                            .destination = destination,
                            .sources = {a, b}};
}

static AmdInstruction control(AmdOpcode opcode, int32_t immediate)
{
    return (AmdInstruction){
        .opcode = opcode, .format = amd_opcodes[opcode].format, .fields.immediate = immediate};
}

static void append_dependency_wait(Assembler *assembler, const MachineInstruction *source,
                                   unsigned dependencies)
{
    append(assembler, source, control(AMD_S_WAITCNT_DEPCTR, UINT16_MAX & ~dependencies));
}

/* A branch over a computed jump. It may change scc, which no block reads on entry. The hazards of SGPRs are
 * not followed through it, so it waits for each one that it writes. */
static void append_long_jump(Assembler *assembler, const MachineInstruction *branch)
{
    const AmdProgram *program = assembler->program;
    bool waits = program->chip->hazards & (AMD_HAZARD_MASK_WRITE | AMD_HAZARD_SGPR_READ),
         is_conditional = amd_opcode(branch) != AMD_S_BRANCH;
    unsigned low = AMD_SPARE_PAIR, high = low + 1,
             sign = branch->target->index <= branch->block->index ? AMD_MINUS_ONE : AMD_ZERO;
    Words *code = &program->job->code;
    uint32_t start = code->count;
    if (is_conditional)
        append(assembler, branch, control(amd_inverse_opcode(amd_opcode(branch)), 0));
    append(assembler, branch, scalar(AMD_S_GETPC_B64, low, 0, 0));
    array_push(program->machine->scratch, &assembler->jumps,
               (Jump){branch->target, code->count, code->count + waits + 1});
    if (waits)
        append_dependency_wait(assembler, branch, AMD_SCALAR_SGPR_WRITES);
    append(assembler, branch, scalar(AMD_S_ADD_U32, low, low, AMD_LITERAL));
    if (program->chip->generation->has_scopes) { /* s_getpc_b64 gives only 48 bits there */
        append(assembler, branch, scalar(AMD_S_SEXT_I32_I16, high, high, 0));
        append_dependency_wait(assembler, branch, AMD_SCALAR_SGPR_WRITES);
    }
    append(assembler, branch, scalar(AMD_S_ADDC_U32, high, high, sign));
    if (waits)
        append_dependency_wait(assembler, branch, AMD_SCALAR_SGPR_WRITES);
    append(assembler, branch, scalar(AMD_S_SETPC_B64, 0, low, 0));
    if (is_conditional)
        code->items[start] |= code->count - start - 1;
}

static void append_jump(Assembler *assembler, const AmdItem *item)
{
    const MachineInstruction *branch = item->source;
    BackendJob *job = assembler->program->job;
    const uint32_t *bounds = assembler->bounds;
    uint32_t from = branch->block->index, to = branch->target->index;
    if (bounds && bounds[MAX(to, from + 1)] - bounds[MIN(to, from)] > BRANCH_REACH) {
        append_long_jump(assembler, branch);
    } else {
        append(assembler, branch, item->instruction);
        array_push(assembler->program->machine->scratch, &assembler->jumps,
                   (Jump){branch->target, job->code.count, 0});
    }
    job->instructions.items[job->instructions.count - 1].target = branch->target;
}

static void append_item(Assembler *assembler, const AmdItem *item)
{
    const MachineInstruction *source = item->source;
    if (amd_has_wait(&item->counts)) {
        AmdInstruction waits[AMD_COUNTER_COUNT];
        unsigned count = amd_spell_waits(assembler->program->chip->generation, item->counts, waits);
        for (unsigned i = 0; i < count; i++)
            append(assembler, source, waits[i]);
    }
    if (item->separator)
        append(assembler, source, control(item->separator, 0));
    if (item->dependencies)
        append_dependency_wait(assembler, source, item->dependencies);
    if (item->delay)
        append(assembler, source, control(AMD_S_DELAY_ALU, item->delay));
    if (item->frees_vgprs) {
        append(assembler, source, control(AMD_S_NOP, 0)); /* a hazard, by ACO's and LLVM's code */
        append(assembler, source, control(AMD_S_SENDMSG, AMD_MESSAGE_FREE_VGPRS));
    }
    if (item->clause)
        append(assembler, source, control(AMD_S_CLAUSE, item->clause - 1));
    if (source->target)
        append_jump(assembler, item);
    else if (item->instruction.opcode)
        append_encoded(assembler, source, &item->instruction);
}

static void encode_blocks(Assembler *assembler)
{
    const AmdProgram *program = assembler->program;
    program->job->code.count = program->job->instructions.count = assembler->jumps.count = 0;
    assembler->end_literals.count = 0;
    machine_foreach_block (block, program->machine) {
        block->offset = program->job->code.count;
        amd_foreach_item (item, program, block)
            append_item(assembler, item);
    }
}

static uint32_t *bound_offsets(const AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    uint32_t *bounds = arena_array(machine->scratch, uint32_t, machine->blocks.count + 1), growth = 0;
    machine_foreach_block (block, machine) {
        bounds[block->index] = block->offset + growth;
        machine_foreach_instruction (instruction, block)
            growth += instruction->target ? LONG_JUMP_WORDS : 0;
    }
    bounds[machine->blocks.count] = program->job->code.count + growth;
    return bounds;
}

/* Enough for most programs, so that the lists need not grow. */
static void reserve_room(const AmdProgram *program)
{
    size_t count = 0;
    machine_foreach_block (block, program->machine)
        count += program->items[block->index].count;
    count += count / (program->chip->has_dual_issue ? 2 : 4);
    array_reserve(program->machine->arena, &program->job->instructions, count);
    array_reserve(program->machine->arena, &program->job->code, 2 * count);
}

void amd_assemble(AmdProgram *program)
{
    Assembler assembler = {.program = program};
    reserve_room(program);
    encode_blocks(&assembler);
    if (program->job->code.count > BRANCH_REACH) {
        assembler.bounds = bound_offsets(program);
        encode_blocks(&assembler);
    }

    Words *code = &program->job->code;
    array_foreach (const uint32_t, literal, &assembler.end_literals)
        code->items[*literal] = 4 * (code->count - code->items[*literal]);
    array_foreach (const Jump, jump, &assembler.jumps) {
        uint32_t *words = program->job->code.items, distance = jump->target->offset - jump->base;
        if (jump->literal)
            words[jump->literal] = 4 * distance; /* in bytes */
        else
            words[jump->base - 1] |= distance & 0xffff; /* in words */
    }
}

void amd_decode_entry(const AmdProgram *program, const CodeEntry *entry, AmdInstruction *instruction)
{
    const Words *code = &program->job->code;
    if (!amd_decode(program->chip->generation, program->wave_size, code->items + entry->offset,
                    code->count - entry->offset, instruction))
        machine_internal_error(program->machine, "the word %08x at byte %u does not decode",
                               code->items[entry->offset], 4 * entry->offset);
}
