/* Lays the allocated blocks out as straight code, with as few branches as their order allows. */
#include "adreno/machine.h"

enum {
    FRAME_LINES = 8,     /* around a program */
    MOST_PREDICATED = 8, /* instructions in an if that costs less without its branches */
};

typedef struct {
    AdrenoGenerator *generator;
    AdrenoCode code;
    uint32_t location;
    /* By block index. */
    uint32_t first_label;
    uint32_t *destinations; /* the block that a jump to this one may go to instead */
    uint32_t *entries;      /* how many edges then lead to it */
} Flattener;

static AdrenoLine *emit(Flattener *flattener, AdrenoInstruction instruction)
{
    AdrenoCode *code = &flattener->code;
    array_push(flattener->generator->arena, &code->lines,
               (AdrenoLine){instruction, false, flattener->location});
    return &code->lines.items[code->lines.count - 1];
}

static void emit_label(Flattener *flattener, uint32_t label)
{
    emit(flattener, (AdrenoInstruction){.opcode = A6_LABEL, .offset = (int32_t)label});
}

static void emit_move(Flattener *flattener, AdrenoOperand to, AdrenoOperand from)
{
    emit(flattener,
         (AdrenoInstruction){
             .opcode = A6_MOV, .type = A6_U32, .source_type = A6_U32, .destination = to, .sources = {from}});
}

/* Returns the label, for the caller to place. */
static uint32_t emit_skip(Flattener *flattener, AdrenoOpcode opcode, AdrenoOperand predicate)
{
    uint32_t label = flattener->code.label_count++;
    AdrenoLine *line = emit(
        flattener, (AdrenoInstruction){.opcode = opcode, .offset = (int32_t)label, .sources = {predicate}});
    line->is_divergent = opcode == A6_BR || opcode == A6_GETONE;
    return label;
}

/* ---- Instructions ---- */

static AdrenoOperand opposite(AdrenoOperand predicate)
{
    predicate.negate = !predicate.negate;
    return predicate;
}

static void expand_vote(Flattener *flattener, AdrenoOperand result, AdrenoOpcode skip,
                        AdrenoOperand predicate)
{
    emit_move(flattener, result, adreno_immediate(0, false));
    uint32_t label = emit_skip(flattener, skip, predicate);
    emit_move(flattener, result, adreno_immediate(1, false));
    emit_label(flattener, label);
}

static void expand_ballot(Flattener *flattener, const AdrenoInstruction *macro)
{
    for (unsigned i = 0; i < 4; i++)
        emit_move(flattener, adreno_register(FIRST_FREE_SHARED + i, false), adreno_immediate(0, false));
    uint32_t label = emit_skip(flattener, A6_BR, opposite(macro->sources[0]));
    emit(flattener, (AdrenoInstruction){.opcode = A6_MOVMSK,
                                        .repeat = 3,
                                        .destination = adreno_register(FIRST_FREE_SHARED, false)});
    emit_label(flattener, label);
    for (unsigned i = 0; i < 4; i++)
        emit_move(flattener, adreno_register(macro->destination.value + i, false),
                  adreno_register(FIRST_FREE_SHARED + i, false));
}

/* A move to a shared register takes the first active fiber's value. */
static void expand_read(Flattener *flattener, AdrenoInstruction macro)
{
    AdrenoOperand shared = adreno_register(FIRST_FREE_SHARED, false), result = macro.destination;
    if (macro.opcode == MACRO_READ_FIBER) {
        macro.sources[1].is_half = false;
        emit(flattener, (AdrenoInstruction){.opcode = A6_MOVS,
                                            .type = A6_U32,
                                            .source_type = A6_U32,
                                            .destination = shared,
                                            .sources = {macro.sources[0], macro.sources[1]}});
    } else if (macro.opcode == MACRO_READ_IF) {
        uint32_t label = emit_skip(flattener, A6_BR, opposite(macro.sources[1]));
        emit_move(flattener, shared, macro.sources[0]);
        emit_label(flattener, label);
    } else {
        emit_move(flattener, shared, macro.sources[0]);
    }
    emit_move(flattener, result, shared);
}

static void flatten_instruction(Flattener *flattener, const MachineInstruction *source)
{
    AdrenoInstruction instruction = adreno_instruction(source);
    AdrenoOperand result = instruction.destination, predicate = opposite(instruction.sources[0]);
    flattener->location = source->location;
    switch (instruction.opcode) {
    case MACRO_ELECT: expand_vote(flattener, result, A6_GETONE, (AdrenoOperand){0}); break;
    case MACRO_ANY: expand_vote(flattener, result, A6_BALL, predicate); break;
    case MACRO_ALL: expand_vote(flattener, result, A6_BANY, predicate); break;
    case MACRO_BALLOT: expand_ballot(flattener, &instruction); break;
    case MACRO_READ_FIRST:
    case MACRO_READ_IF:
    case MACRO_READ_FIBER: expand_read(flattener, instruction); break;
    case A6_SAMGP0:
        for (; instruction.opcode <= A6_SAMGP3; instruction.opcode++)
            emit(flattener, instruction);
        break;
    case A6_DSXPP:
    case A6_DSYPP:
        emit(flattener, instruction);
        emit(flattener, instruction)->instruction.flags |= A6_PROJECTIVE;
        break;
    default: emit(flattener, instruction);
    }
}

/* ---- Blocks ---- */

static uint32_t successor(const MachineBlock *block, unsigned index)
{
    return block->successors[MACHINE_LOGICAL].items[index]->index;
}

/* An empty block is passed over, unless it jumps back: fibers have to meet again before the next iteration.
 */
static void skip_empty_blocks(Flattener *flattener, const MachineProgram *program)
{
    flattener->destinations = arena_array(program->arena, uint32_t, program->blocks.count);
    machine_foreach_block_reverse (block, program) {
        bool is_skipped = !block->first && successor(block, 0) > block->index;
        flattener->destinations[block->index] =
            is_skipped ? flattener->destinations[successor(block, 0)] : block->index;
    }
    flattener->entries = arena_array(program->arena, uint32_t, program->blocks.count);
    machine_foreach_block (block, program) {
        for (unsigned i = 0; i < block->successors[MACHINE_LOGICAL].count; i++)
            flattener->entries[flattener->destinations[successor(block, i)]] +=
                flattener->destinations[block->index] == block->index;
    }
}

static uint32_t next_laid_out(const Flattener *flattener, const MachineProgram *program, uint32_t index)
{
    do
        index++;
    while (index < program->blocks.count && flattener->destinations[index] != index);
    return index;
}

static void emit_jump(Flattener *flattener, uint32_t target, uint32_t following)
{
    if (target != following)
        emit(flattener,
             (AdrenoInstruction){.opcode = A6_JUMP, .offset = (int32_t)(flattener->first_label + target)});
}

static void invert(AdrenoInstruction *branch)
{
    if (branch->opcode != A6_BR) {
        branch->opcode = branch->opcode == A6_BRAO ? A6_BRAA : A6_BRAO;
        branch->sources[1] = opposite(branch->sources[1]);
    }
    branch->sources[0] = opposite(branch->sources[0]);
}

/* Returns the next block to lay out. */
static uint32_t flatten_branch(Flattener *flattener, const MachineBlock *block, uint32_t following)
{
    const MachineProgram *program = block->program;
    AdrenoInstruction branch = adreno_instruction(block->last);
    uint32_t taken = flattener->destinations[block->last->target->index];
    uint32_t other = flattener->destinations[block->index + 1];
    if (taken == other) {
        emit_jump(flattener, taken, following);
        return following;
    }
    if (taken == following) {
        invert(&branch);
        taken = other;
        other = following;
    }
    /* A break just before the jump back becomes one branch back. */
    const MachineBlock *latch = program->blocks.items[other];
    if (other == following && !latch->first && taken == next_laid_out(flattener, program, following) &&
        flattener->entries[other] == 1) {
        invert(&branch);
        other = following = taken;
        taken = flattener->destinations[successor(latch, 0)];
    }

    bool is_divergent = branch.mode;
    branch.mode = 0;
    branch.offset = (int32_t)(flattener->first_label + taken);
    flattener->location = block->last->location;
    emit(flattener, branch)->is_divergent = is_divergent;
    emit_jump(flattener, other, following);
    return following;
}

static void flatten_body(Flattener *flattener, const MachineBlock *block)
{
    machine_foreach_instruction (instruction, block) {
        if (!machine_is_pseudo(instruction) && !(instruction->flags & MACHINE_TERMINATOR))
            flatten_instruction(flattener, instruction);
    }
}

/* Its instructions, or more than MOST_PREDICATED if one needs control flow of its own. */
static uint32_t predicated_size(const MachineBlock *arm)
{
    uint32_t size = 0;
    for (const MachineInstruction *member = arm->first; member && size <= MOST_PREDICATED;
         member = member->next) {
        unsigned opcode = adreno_opcode_of(member);
        bool is_plain =
            opcode < A6_OPCODE_COUNT && adreno_category(opcode) != 0 && adreno_category(opcode) != 7;
        size += is_plain ? 1 : MOST_PREDICATED + 1;
    }
    return size;
}

static bool should_predicate(const Flattener *flattener, const MachineBlock *header)
{
    AdrenoInstruction branch = adreno_instruction(header->last);
    if (branch.opcode != A6_BR || !branch.mode || branch.sources[0].value != A6_P0 ||
        header->last->target->index != header->index + 2)
        return false;
    MachineBlock *const *arms = &header->program->blocks.items[header->index + 1];
    uint32_t size = predicated_size(arms[0]) + predicated_size(arms[1]);
    if (!size || size > MOST_PREDICATED || successor(arms[0], 0) != header->index + 3 ||
        successor(arms[1], 0) != header->index + 3 ||
        !adreno_pass_is_enabled(flattener->generator, "adreno_predication"))
        return false;
    /* Where the region has to be padded, only one arm in a loop is worth that. */
    return !flattener->generator->chip->nops_after_prede ||
           (header->loop_depth && (!arms[0]->first || !arms[1]->first));
}

static void emit_padding(Flattener *flattener, unsigned cycles)
{
    if (cycles)
        emit(flattener, (AdrenoInstruction){.opcode = A6_NOP, .repeat = cycles - 1});
}

static void flatten_predicated(Flattener *flattener, const MachineBlock *header)
{
    const AdrenoChip *chip = flattener->generator->chip;
    MachineBlock *const *arms = &header->program->blocks.items[header->index + 1];
    AdrenoOperand predicate = adreno_instruction(header->last).sources[0];
    bool is_first = true;
    uint32_t label = 0;
    for (unsigned i = 0; i < 2; i++) {
        if (!arms[i]->first)
            continue;
        /* The branch would be taken to the second arm. */
        AdrenoOpcode opcode = predicate.negate == (i == 0) ? A6_PREDT : A6_PREDF;
        uint32_t next_label = emit_skip(flattener, opcode, is_first ? predicate : (AdrenoOperand){0});
        if (!is_first) {
            emit_label(flattener, label);
            emit_padding(flattener, chip->nops_after_else);
        }
        flatten_body(flattener, arms[i]);
        label = next_label;
        is_first = false;
    }
    emit_label(flattener, label);
    emit(flattener, (AdrenoInstruction){.opcode = A6_PREDE});
    emit_padding(flattener, chip->nops_after_prede);
}

static void flatten_program(Flattener *flattener, const MachineProgram *program)
{
    flattener->first_label = flattener->code.label_count;
    flattener->code.label_count += program->blocks.count;
    skip_empty_blocks(flattener, program);

    for (uint32_t index = flattener->destinations[0]; index < program->blocks.count;) {
        const MachineBlock *block = program->blocks.items[index];
        emit_label(flattener, flattener->first_label + index);
        flatten_body(flattener, block);
        bool is_header = block->successors[MACHINE_LOGICAL].count == 2;
        if (is_header && should_predicate(flattener, block)) {
            flatten_predicated(flattener, block);
            block = program->blocks.items[index + 2];
            is_header = false;
        }
        index = next_laid_out(flattener, program, block->index);
        if (is_header)
            index = flatten_branch(flattener, block, index);
        else if (block->successors[MACHINE_LOGICAL].count)
            emit_jump(flattener, flattener->destinations[successor(block, 0)], index);
    }
}

/* ---- The whole program ---- */

/* Spills follow the shader's own private memory. */
static void set_spill_address(Flattener *flattener, const MachineProgram *program)
{
    const AdrenoContext *context = program->context;
    AdrenoLaunch *launch = flattener->generator->launch;
    uint32_t start = (flattener->generator->lowering->scratch_size + 3) / 4 * 4;
    launch->private_size = MAX(launch->private_size, start + context->spill_size);
    if (context->spill_size)
        emit_move(flattener, adreno_register(context->spill_register, false),
                  adreno_immediate(start + SPILL_REACH, false));
}

static void add_dispatch_base(Flattener *flattener)
{
    AdrenoGenerator *generator = flattener->generator;
    for (unsigned axis = 0; axis < 3 && generator->chip->has_scalar_alu; axis++) {
        if (!(generator->launch->workgroup_id_mask >> axis & 1))
            continue;
        AdrenoOperand id = adreno_register(A6_FIRST_SHARED + axis, false);
        uint32_t base =
            generator->launch->push_words + adreno_driver_value(generator, LOWER_WORKGROUP_ID, axis);
        emit(flattener,
             (AdrenoInstruction){.opcode = A6_ADD_U,
                                 .destination = id,
                                 .sources = {id, {.kind = OPERAND_CONST, .value = (int32_t)base}}});
    }
}

/* Enough, unless there are macros. */
static uint32_t count_lines(const MachineProgram *program)
{
    uint32_t count = FRAME_LINES;
    machine_foreach_block (block, program) {
        count += 2;
        machine_foreach_instruction (instruction, block)
            count++;
    }
    return count;
}

AdrenoCode adreno_flatten(AdrenoGenerator *generator, MachineProgram *preamble, MachineProgram *body)
{
    Flattener flattener = {.generator = generator};
    array_reserve(generator->arena, &flattener.code.lines,
                  count_lines(body) + (preamble ? count_lines(preamble) : 0));

    if (preamble) {
        uint32_t label = emit_skip(&flattener, A6_SHPS, (AdrenoOperand){0});
        emit(&flattener, (AdrenoInstruction){.opcode = A6_GETONE, .offset = (int32_t)label})->is_divergent =
            true;
        set_spill_address(&flattener, preamble);
        flatten_program(&flattener, preamble);
        flattener.location = 0;
        emit(&flattener, (AdrenoInstruction){.opcode = A6_SHPE, .flags = A6_SS | A6_SY});
        emit_label(&flattener, label);
    }
    add_dispatch_base(&flattener);
    set_spill_address(&flattener, body);
    flatten_program(&flattener, body);
    emit(&flattener, (AdrenoInstruction){.opcode = A6_END});
    return flattener.code;
}
