/* Instruction selection: the walk over the IR, and control flow. */
#include "adreno/select.h"

#include <string.h>

static void select_intrinsic(Selector *selector, const IrValue *value)
{
    MachineOperand *result = &selector->operands[value->index];
    unsigned id = lower_id(value);
    switch (id) {
    case LOWER_OUTPUT:
        selector->outputs[lower_literal(value, 0)][lower_literal(value, 1)] = ir_operand(value, 0);
        break;
    case LOWER_DESCRIPTOR: break;
    case LOWER_SYSTEM_VALUE:
    case LOWER_ATTRIBUTE:
    case LOWER_FLAT_INPUT:
    case LOWER_INTERPOLATE:
    case LOWER_INTERPOLATE_AT:
    case LOWER_IS_HELPER:
    case ADRENO_DRIVER_VALUE:
    case ADRENO_RAW_INPUT: *result = select_input(selector, value); break;
    case LOWER_LOAD:
    case LOWER_STORE:
    case LOWER_ATOMIC: select_access(selector, value); break;
    case LOWER_BUFFER_SIZE: select_buffer_size(selector, value); break;
    case LOWER_BARRIER: select_barrier(selector, value); break;
    case LOWER_DISCARD:
    case LOWER_DEMOTE: select_kill(selector, value); break;
    default:
        if (id >= LOWER_SAMPLE && id <= LOWER_IMAGE_SAMPLES)
            select_image(selector, value);
        else
            *result = select_fiber_operation(selector, value);
    }
}

static void select_instruction(Selector *selector, const IrValue *value)
{
    MachineOperand *result = &selector->operands[value->index];
    selector->builder.location = value->origin;
    selector->position++;
    if (ir_op_is_arithmetic(value->op)) {
        *result = select_arithmetic(selector, value);
    } else if (value->op == IR_INTRINSIC) {
        select_intrinsic(selector, value);
    } else if (value->op == IR_EXTRACT) {
        *result = selector->lanes[ir_operand(value, 0)->index][value->member];
    } else if (value->op == IR_PHI) {
        MachineInstruction *phi = machine_emit(&selector->builder, MACHINE_PHI, 1, value->operand_count);
        *result =
            machine_use(selector->program, machine_define(phi, 0, adreno_class(select_width(value), 1)));
    } else if (value->op == IR_COPY) {
        *result = select_operand(selector, ir_operand(value, 0));
    } else {
        ir_internal_error(selector->generator->shader, "%s is left after lowering", ir_op_name(value->op));
    }
}

static Selector *new_selector(AdrenoGenerator *generator)
{
    Arena *arena = generator->arena, *scratch = generator->shader->scratch;
    Selector *selector = arena_new(scratch, Selector);
    selector->generator = generator;
    selector->program = machine_new_program(generator->job, &adreno_machine);
    selector->program->context =
        arena_copy(arena, &(AdrenoContext){.generator = generator}, 1, sizeof(AdrenoContext));
    selector->builder = (MachineBuilder){selector->program, selector->program->blocks.items[0], NULL, 0};
    selector->operands = arena_array(scratch, MachineOperand, generator->shader->value_count);
    selector->lanes = arena_array(scratch, MachineOperand *, generator->shader->value_count);
    selector->halves = arena_array(scratch, MachineValue, generator->shader->value_count);
    selector->folds_modifiers = adreno_pass_is_enabled(generator, "adreno_modifiers");
    return selector;
}

static MachineProgram *finish(Selector *selector)
{
    MachineProgram *program = selector->program;
    arena_reset(program->scratch);
    machine_check(program, "instruction selection");
    return program;
}

/* ---- The main program ---- */

/* The branch is taken to the false arm. */
static void select_branch(Selector *selector, const IrValue *branch, MachineBlock *if_false)
{
    const IrValue *condition = ir_operand(branch, 0);
    AdrenoInstruction form = {.opcode = A6_BR,
                              .mode = lower_is_divergent(selector->generator->lowering, branch)};
    MachineOperand predicates[2];
    unsigned count = 1;
    selector->builder.location = branch->origin;
    if ((condition->op == IR_IAND || condition->op == IR_IOR) && select_is_open(selector, condition) &&
        ir_has_one_use(condition)) {
        form.opcode = condition->op == IR_IAND ? A6_BRAO : A6_BRAA;
        predicates[0] = select_predicate(selector, ir_operand(condition, 0), true);
        predicates[1] = select_predicate(selector, ir_operand(condition, 1), true);
        count = 2;
    } else {
        predicates[0] = select_predicate(selector, condition, true);
        machine_value(selector->program, predicates[0].value)->hint = 0; /* predication takes only p0.x */
    }

    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, 0, count);
    instruction->flags = MACHINE_TERMINATOR;
    instruction->target = if_false;
    for (unsigned i = 0; i < count; i++) {
        instruction->operands[i] = predicates[i];
        instruction->operands[i].modifiers ^= MODIFIER_NEGATE;
    }
}

static void select_block(Selector *selector, const IrBlock *block)
{
    MachineBlock **blocks = selector->program->blocks.items;
    selector->builder.block = blocks[block->index];
    memset(selector->copies, 0, sizeof selector->copies);
    memset(selector->addresses, 0, sizeof selector->addresses);
    ir_foreach_instruction (value, block) {
        if (value->op == IR_BRANCH)
            select_branch(selector, value, blocks[block->successors.items[1]->index]);
        else if (value->op == IR_RETURN)
            select_end(selector);
        else if (value->op != IR_JUMP && selector->generator->places[value->index] & PLACE_MAIN)
            select_instruction(selector, value);
    }
}

static void connect_block(Selector *selector, const IrBlock *block)
{
    MachineBlock **blocks = selector->program->blocks.items;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        machine_add_edges(blocks[block->predecessors.items[i]->index], blocks[block->index]);

    MachineInstruction *instruction = blocks[block->index]->first;
    ir_foreach_phi (phi, block) {
        for (uint32_t i = 0; i < phi->operand_count; i++)
            instruction->operands[i] = select_operand(selector, ir_operand(phi, i));
        instruction = instruction->next;
    }
}

MachineProgram *adreno_select_main(AdrenoGenerator *generator)
{
    IrFunction *function = generator->lowering->function;
    Selector *selector = new_selector(generator);
    while (selector->program->blocks.count < function->blocks.count)
        machine_place_block(machine_new_block(selector->program));

    select_prologue(selector);
    ir_foreach_block (block, function)
        select_block(selector, block);
    ir_foreach_block (block, function)
        connect_block(selector, block);
    return finish(selector);
}

/* ---- The preamble ---- */

enum { STC_REACH = 256, IMMEDIATE_ROWS = 256 };

/* Values on their way to consecutive components of the const file. */
typedef struct {
    MachineOperand parts[4];
    uint32_t first, count;
} PendingStore;

static void flush_store(Selector *selector, PendingStore *store)
{
    if (!store->count)
        return;
    bool is_far = store->first >= STC_REACH;
    AdrenoInstruction form = {.opcode = A6_STC,
                              .type = A6_U32,
                              .last_component = store->count - 1,
                              .offset = (int32_t)(store->first % STC_REACH),
                              .flags = is_far ? A6_PLUS_A1 : 0};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {select_collect(selector, store->parts, store->count)};
    if (is_far)
        operands[ADDRESS_OPERAND] =
            select_address(selector, FILE_A1, machine_constant(store->first - form.offset, HALF));
    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, 0, ARRAY_SIZE(operands));
    memcpy(instruction->operands, operands, sizeof operands);
    store->count = 0;
}

/* The const file has 32 bits a component, and narrows them for an instruction that reads a half. */
static void store_result(Selector *selector, PendingStore *store, const IrValue *value)
{
    MachineOperand result = select_operand(selector, value);
    if (result.size == HALF) {
        bool is_float = value->type->kind == IR_TYPE_FLOAT;
        result = select_convert(selector, is_float ? A6_F16 : A6_U16, is_float ? A6_F32 : A6_U32, result);
    }
    if (!store->count)
        store->first = selector->generator->const_indices[value->index];
    store->parts[store->count++] = result;
    if (store->count == ARRAY_SIZE(store->parts))
        flush_store(selector, store);
}

static void copy_range(Selector *selector, const AdrenoRange *range)
{
    AdrenoInstruction form = {.opcode = A6_LDC_K, .type = A6_U32, .last_component = range->row_count - 1};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {machine_constant(range->first_row, FULL)};
    if (range->first_row >= IMMEDIATE_ROWS)
        operands[SOURCE_ADDRESS] = select_in_register(selector, operands[SOURCE_ADDRESS]);
    operands[SOURCE_DESCRIPTOR] = select_bind(selector, &form, range->descriptor);
    operands[ADDRESS_OPERAND] = select_address(selector, FILE_A1, machine_constant(range->first_const, HALF));
    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, 0, ARRAY_SIZE(operands));
    memcpy(instruction->operands, operands, sizeof operands);
}

/* The main program's inputs are already loaded when the preamble runs. They are live throughout, and a last
 * copy brings back any that had to move. */
static void end_preamble(Selector *selector)
{
    const AdrenoLaunch *launch = selector->generator->launch;
    uint32_t count = launch->inputs.count;
    MachineInstruction *copy = count ? machine_emit(&selector->builder, MACHINE_COPY, count, count) : NULL;
    MachineInstruction *end =
        adreno_emit(&selector->builder, &(AdrenoInstruction){.opcode = A6_END}, 0, count);
    end->flags = MACHINE_TERMINATOR;
    for (uint32_t i = 0; i < count; i++) {
        const AdrenoPort *port = &launch->inputs.items[i];
        unsigned width = port->is_half ? HALF : FULL, reg = port->first_register * width;
        MachineClass class = adreno_class(width, adreno_mask_length(port->mask));
        copy->flags = MACHINE_BARRIER;
        copy->operands[i] = machine_use(selector->program, machine_add_input(selector->program, class, reg));
        end->operands[i] = machine_use(selector->program, machine_define(copy, i, class));
        copy->definitions[i].is_fixed = true;
        copy->definitions[i].reg = reg;
    }
}

MachineProgram *adreno_select_preamble(AdrenoGenerator *generator)
{
    Selector *selector = new_selector(generator);
    selector->in_preamble = true;
    for (uint32_t i = 0; i < generator->ranges.count; i++)
        copy_range(selector, &generator->ranges.items[i]);

    PendingStore store = {0};
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            if (generator->places[value->index] & PLACE_PREAMBLE)
                select_instruction(selector, value);
            if (generator->places[value->index] & PLACE_STORED)
                store_result(selector, &store, value);
        }
    }
    flush_store(selector, &store);
    end_preamble(selector);
    return finish(selector);
}
