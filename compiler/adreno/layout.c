/* Lays the allocated blocks out as straight code, with as few branches as their order allows. */
#include "adreno/machine.h"

enum { FRAME_LINES = 8 /* around a program */ };

typedef struct {
    AdrenoGenerator *generator;
    AdrenoLineBuilder builder;
    const MachineProgram *program;
    uint32_t first_label; /* that of the program's first block; the others follow */
    /* By block index. */
    uint32_t *destinations; /* the block that a jump to this one may go to instead */
    uint32_t *entries;      /* how many edges then lead to it */
} Layout;

/* ---- Blocks and branches ---- */

/* An empty block is passed over, unless it jumps back: fibers have to meet again before the next iteration.
 */
static void skip_empty_blocks(Layout *layout)
{
    const MachineProgram *program = layout->program;
    layout->destinations = arena_array(program->scratch, uint32_t, program->blocks.count);
    machine_foreach_block_reverse (block, program) {
        bool is_skipped = !block->first && adreno_successor(block, 0) > block->index;
        layout->destinations[block->index] =
            is_skipped ? layout->destinations[adreno_successor(block, 0)] : block->index;
    }
    layout->entries = arena_array(program->scratch, uint32_t, program->blocks.count);
    machine_foreach_block (block, program) {
        if (layout->destinations[block->index] != block->index)
            continue;
        for (unsigned i = 0; i < block->successors[MACHINE_LOGICAL].count; i++)
            layout->entries[layout->destinations[adreno_successor(block, i)]]++;
    }
}

static uint32_t next_laid_out(const Layout *layout, uint32_t index)
{
    do
        index++;
    while (index < layout->program->blocks.count && layout->destinations[index] != index);
    return index;
}

/* A jump or a copy in a block that lowering made up may have no origin, and goes with the line before it. */
static void charge_to(Layout *layout, uint32_t origin)
{
    if (origin)
        layout->builder.source.origin = origin;
}

/* The lines that follow run as often as the block. */
static void enter_block(Layout *layout, const MachineBlock *block)
{
    layout->builder.source.block = block;
    charge_to(layout, block->last ? block->last->origin : block->origin);
}

static void add_jump(Layout *layout, uint32_t target, uint32_t following)
{
    if (target != following)
        adreno_add_branch(&layout->builder, (AdrenoInstruction){.opcode = OP_JUMP},
                          layout->first_label + target);
}

static void invert(AdrenoInstruction *branch)
{
    if (branch->opcode != OP_BR) {
        branch->opcode = branch->opcode == OP_BRAO ? OP_BRAA : OP_BRAO;
        branch->sources[1] = adreno_opposite(branch->sources[1]);
    }
    branch->sources[0] = adreno_opposite(branch->sources[0]);
}

/* Returns the next block to lay out. */
static uint32_t add_branch(Layout *layout, const MachineBlock *block, uint32_t following)
{
    AdrenoInstruction branch = adreno_instruction(block->last);
    uint32_t taken = layout->destinations[block->last->target->index];
    uint32_t other = layout->destinations[block->index + 1];
    if (taken == other) {
        add_jump(layout, taken, following);
        return following;
    }
    if (taken == following) {
        invert(&branch);
        taken = other;
        other = following;
    }
    /* A break just before the jump back becomes one branch back. */
    const MachineBlock *latch = layout->program->blocks.items[other];
    if (other == following && !latch->first && taken == next_laid_out(layout, following) &&
        layout->entries[other] == 1) {
        invert(&branch);
        other = following = taken;
        taken = layout->destinations[adreno_successor(latch, 0)];
    }

    adreno_add_branch(&layout->builder, branch, layout->first_label + taken);
    layout->builder.source.block = layout->program->blocks.items[block->index + 1];
    add_jump(layout, other, following);
    return following;
}

static void add_instructions(Layout *layout, const MachineBlock *block)
{
    layout->builder.source.block = block;
    machine_foreach_instruction (instruction, block) {
        if (machine_is_pseudo(instruction) || instruction->flags & MACHINE_TERMINATOR)
            continue;
        charge_to(layout, instruction->origin);
        AdrenoInstruction result = adreno_instruction(instruction);
        if (adreno_has_aliases(instruction))
            adreno_add_aliases(&layout->builder, instruction, &result);
        adreno_add_line(&layout->builder, result);
    }
    enter_block(layout, block);
}

/* ---- Predication ---- */

static bool is_predicated(const AdrenoGenerator *generator, const MachineBlock *header)
{
    return header->program == generator->body && generator->predicated.size &&
           bitset_has(&generator->predicated, header->index);
}

static void add_padding(Layout *layout, unsigned cycles)
{
    if (cycles)
        adreno_add_line(&layout->builder, (AdrenoInstruction){.opcode = OP_NOP, .repeat = cycles - 1});
}

static void add_predicated(Layout *layout, const MachineBlock *header)
{
    AdrenoLineBuilder *builder = &layout->builder;
    const AdrenoDelays *delays = &layout->generator->chip->delays;
    MachineBlock *const *arms = &layout->program->blocks.items[header->index + 1];
    /* The branch would be taken to the second arm. */
    AdrenoOperand predicate = adreno_instruction(header->last).sources[0];
    AdrenoOpcode opcodes[2] = {predicate.negate ? OP_PREDT : OP_PREDF,
                               predicate.negate ? OP_PREDF : OP_PREDT};

    unsigned first = arms[0]->first ? 0 : 1;
    uint32_t label = adreno_add_skip(builder, (AdrenoInstruction){opcodes[first], .sources = {predicate}});
    add_instructions(layout, arms[first]);
    enter_block(layout, header);
    if (arms[0]->first && arms[1]->first) {
        uint32_t end = adreno_add_skip(builder, (AdrenoInstruction){.opcode = opcodes[1]});
        adreno_add_label(builder, label);
        add_padding(layout, delays->after_else);
        add_instructions(layout, arms[1]);
        enter_block(layout, header);
        label = end;
    }
    adreno_add_label(builder, label);
    adreno_add_line(builder, (AdrenoInstruction){.opcode = OP_PREDE});
    add_padding(layout, delays->after_prede);
}

/* ---- Programs ---- */

/* Spills follow the shader's own private memory. */
static void set_spill_address(Layout *layout)
{
    const AdrenoContext *context = adreno_context(layout->program);
    AdrenoLaunch *launch = layout->generator->launch;
    uint32_t start = round_up(layout->generator->lowering->scratch_size, 4);
    launch->private_size = MAX(launch->private_size, start + context->spill_size);
    if (context->spill_size)
        adreno_add_move(&layout->builder, adreno_register(context->spill_register, false),
                        adreno_immediate(start + SPILL_REACH));
}

static void add_program(Layout *layout, const MachineProgram *program)
{
    layout->program = program;
    layout->first_label = layout->builder.lines->label_count;
    layout->builder.lines->label_count += program->blocks.count;
    skip_empty_blocks(layout);
    set_spill_address(layout);

    /* The preamble may begin by putting the main program's inputs aside. */
    charge_to(layout, layout->generator->body->blocks.items[0]->origin);
    for (uint32_t index = layout->destinations[0]; index < program->blocks.count;) {
        const MachineBlock *block = program->blocks.items[index];
        charge_to(layout, block->origin);
        adreno_add_label(&layout->builder, layout->first_label + index);
        add_instructions(layout, block);
        if (is_predicated(layout->generator, block)) {
            add_predicated(layout, block);
            block = program->blocks.items[index + 2];
        }
        index = next_laid_out(layout, block->index);
        if (block->successors[MACHINE_LOGICAL].count == 2)
            index = add_branch(layout, block, index);
        else if (block->successors[MACHINE_LOGICAL].count)
            add_jump(layout, layout->destinations[adreno_successor(block, 0)], index);
    }
}

static bool belongs_to_fiber(AdrenoOperand operand)
{
    return adreno_is_relative(operand) || (operand.kind == OPERAND_REGISTER && !adreno_is_shared(operand) &&
                                           operand.value != REGISTER_A1 && operand.value != REGISTER_NONE);
}

/* The lines so far are the preamble. With nothing of a fiber's in it, it needs no wave. */
static void try_running_early(AdrenoGenerator *generator)
{
    array_foreach (const AdrenoLine, line, &generator->lines) {
        const AdrenoOperand *sources = line->instruction.sources;
        if ((line->instruction.opcode != OP_ALIAS && belongs_to_fiber(line->instruction.destination)) ||
            belongs_to_fiber(sources[0]) || belongs_to_fiber(sources[1]) || belongs_to_fiber(sources[2]))
            return;
    }
    generator->launch->has_early_preamble = true;
    /* There a1.x is the scalar ALU's: the bit of (r) makes a move mova1.u. */
    array_foreach (AdrenoLine, line, &generator->lines)
        line->instruction.sources[0].steps = line->instruction.destination.value == REGISTER_A1;
}

/* The first wave of a draw runs it, with one fiber. */
static void add_preamble(Layout *layout, const MachineProgram *preamble)
{
    AdrenoLineBuilder *builder = &layout->builder;
    uint32_t label = adreno_add_skip(builder, (AdrenoInstruction){.opcode = OP_SHPS});
    adreno_add_branch(builder, (AdrenoInstruction){.opcode = OP_GETONE, .flags = FLAG_DIVERGENT}, label);
    array_foreach (const AdrenoInstruction, access, &layout->generator->descriptor_accesses)
        adreno_add_line(builder, *access);
    adreno_add_fixed_consts(layout->generator, builder);
    if (preamble)
        add_program(layout, preamble);
    builder->source = (AdrenoLine){0};
    array_foreach (const AdrenoInstruction, alias, &layout->generator->target_aliases)
        adreno_add_line(builder, *alias);
    if (layout->generator->chip->has_early_preamble)
        try_running_early(layout->generator);
    adreno_add_line(builder, (AdrenoInstruction){.opcode = OP_SHPE, .flags = FLAG_SS | FLAG_SY});
    adreno_add_label(builder, label);
}

/* The scalar ALU adds it to the workgroup's id in place. */
static void add_dispatch_base(Layout *layout)
{
    AdrenoGenerator *generator = layout->generator;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!(generator->launch->workgroup_id_mask >> axis & 1))
            continue;
        AdrenoOperand id = adreno_register(REGISTER_FIRST_SHARED + axis, false);
        uint32_t index =
            generator->launch->push_words + adreno_driver_value(generator, LOWER_WORKGROUP_ID, axis);
        AdrenoOperand base = {.kind = OPERAND_CONST, .value = (int32_t)index};
        adreno_add_line(&layout->builder,
                        (AdrenoInstruction){OP_ADD_U, .destination = id, .sources = {id, base}});
    }
}

/* Most often enough. */
static uint32_t count_lines(const MachineProgram *program)
{
    return FRAME_LINES + 2 * program->blocks.count + program->values.count;
}

void adreno_lay_out(AdrenoGenerator *generator)
{
    const MachineProgram *preamble = generator->preamble;
    generator->lines = (AdrenoLines){.arena = generator->arena};
    array_reserve(generator->arena, &generator->lines,
                  count_lines(generator->body) + (preamble ? count_lines(preamble) : 0));

    generator->job->machine = generator->body;
    Layout layout = {generator, .builder.lines = &generator->lines};
    generator->has_preamble = preamble || adreno_has_fixed_consts(generator) ||
                              generator->target_aliases.count || generator->descriptor_accesses.count;
    if (generator->has_preamble)
        add_preamble(&layout, preamble);
    if (generator->chip->has_scalar_alu)
        add_dispatch_base(&layout);
    add_program(&layout, generator->body);
    if (generator->launch->handed_over)
        adreno_add_line(&layout.builder, (AdrenoInstruction){.opcode = OP_CHMASK});
    adreno_add_line(&layout.builder, (AdrenoInstruction){.opcode = adreno_last_opcode(generator->launch)});
}
