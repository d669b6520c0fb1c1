/* Instruction selection: values, and the choice of who selects each instruction. */
#include "amd/select.h"

#include "amd/stages/intrinsics.h"

MachineOperand amd_get(AmdSelector *selector, const IrValue *value)
{
    if (value->op != IR_CONSTANT && value->op != IR_UNDEFINED)
        return selector->values[value->index].operand;
    uint64_t bits = value->op == IR_CONSTANT ? value->bits : 0;
    if (value->type->bit_size == 1)
        return bits ? amd_all_lanes(selector->program) : amd_no_lanes(selector->program);
    return machine_constant(bits, value->type->bit_size == 64 ? 2 : 1);
}

MachineOperand amd_get_if_defined(AmdSelector *selector, const IrValue *value)
{
    return value->op == IR_UNDEFINED ? amd_absent() : amd_get(selector, value);
}

MachineOperand amd_get_vector(AmdSelector *selector, const IrValue *value)
{
    return amd_copy_to(&selector->builder, AMD_VECTOR_FILE, amd_get(selector, value));
}

MachineOperand amd_get_scalar(AmdSelector *selector, const IrValue *value)
{
    MachineOperand operand = amd_get(selector, value);
    return amd_is_vector(operand) ? amd_copy_to(&selector->builder, AMD_SCALAR_FILE, operand) : operand;
}

MachineOperand amd_get_float(AmdSelector *selector, const IrValue *value)
{
    enum { MAX_MODIFIERS = 4 };
    if (value->op != IR_FNEG && value->op != IR_FABS)
        return amd_get(selector, value);
    unsigned modifiers = 0;
    for (unsigned i = 0; i < MAX_MODIFIERS && (value->op == IR_FNEG || value->op == IR_FABS); i++) {
        if (!(modifiers & AMD_ABSOLUTE))
            modifiers ^= value->op == IR_FNEG ? AMD_NEGATE : AMD_ABSOLUTE;
        value = ir_operand(value, 0);
    }
    MachineOperand operand = amd_get(selector, value);
    operand.modifiers = modifiers;
    return operand;
}

void amd_set(AmdSelector *selector, const IrValue *value, MachineOperand operand)
{
    selector->values[value->index].operand = operand;
}

MachineOperand *amd_lanes_of(AmdSelector *selector, const IrValue *value)
{
    AmdSelected *selected = &selector->values[value->index];
    if (!selected->lanes) {
        bool is_scalar = value->type->lanes == 1;
        selected->lanes = is_scalar ? &selected->operand
                                    : arena_array(selector->machine->scratch, MachineOperand, IR_MAX_LANES);
    }
    return selected->lanes;
}

unsigned amd_loaded_lanes(const IrValue *load)
{
    return load->uses ? lower_used_lanes(load) : 1;
}

MachineOperand amd_argument(AmdSelector *selector, AmdArgumentKind kind, uint32_t index, uint32_t component)
{
    const AmdLaunch *launch = &selector->program->launch;
    const AmdArgument *argument = amd_find_argument(launch, kind, index, component);
    if (!argument)
        machine_internal_error(selector->machine, "argument %d (%u, %u) was not planned", kind, index,
                               component);
    MachineOperand *operand = &selector->arguments[argument - launch->arguments.items];
    if (!operand->value) {
        MachineClass class =
            amd_class(argument->reg >= AMD_VGPR ? AMD_VECTOR_FILE : AMD_SCALAR_FILE, argument->size);
        *operand = machine_use(selector->machine,
                               machine_add_input(selector->machine, class, argument->reg % AMD_VGPR));
    }
    return *operand;
}

MachineOperand amd_collect(AmdSelector *selector, unsigned file, const MachineOperand *words, unsigned count)
{
    if (count == 1)
        return amd_copy_to(&selector->builder, file, words[0]);
    MachineValue vector = machine_collect(&selector->builder, amd_class(file, count), words, count);
    machine_foreach_operand (word, selector->builder.block->last)
        *word = file == AMD_VECTOR_FILE ? amd_uniform_source(selector->machine, *word) : *word;
    return machine_use(selector->machine, vector);
}

MachineOperand amd_as_uniform(AmdSelector *selector, MachineOperand operand)
{
    if (!amd_is_vector(operand) || operand.size != 1)
        return operand;
    MachineOperand copy = amd_copy_to(&selector->builder, AMD_SCALAR_FILE, operand);
    amd_details(selector->builder.block->last)->marks |= AMD_COPIES_UNIFORM;
    selector->program->has_uniform_copies = true;
    return copy;
}

void amd_split(AmdSelector *selector, MachineOperand vector, MachineOperand *words)
{
    MachineValue parts[16];
    if (vector.size == 1 || vector.kind != MACHINE_OPERAND_VALUE) {
        for (unsigned i = 0; i < vector.size; i++)
            words[i] = amd_word(vector, i);
        return;
    }
    machine_split(&selector->builder, vector.value, amd_class(vector.file, 1), parts);
    for (unsigned i = 0; i < vector.size; i++)
        words[i] = machine_use(selector->machine, parts[i]);
}

static void select_instruction_intrinsic(AmdSelector *selector, const IrValue *value)
{
    MachineOperand operands[3];
    for (unsigned i = 0; i < value->operand_count; i++)
        operands[i] = amd_get_float(selector, ir_operand(value, i));
    amd_set(selector, value,
            amd_compute_list(&selector->builder, lower_literal(value, 0), operands, value->operand_count));
}

MachineOperand amd_buffer_records(AmdSelector *selector, const IrValue *descriptor)
{
    enum { RECORDS_WORD = 2 };
    return amd_compute(&selector->builder, AMD_S_MOV_B32,
                       amd_word(amd_get(selector, descriptor), RECORDS_WORD));
}

/* It keeps its place among the accesses that it may be timing. */
static void select_clock(AmdSelector *selector, const IrValue *value)
{
    bool asks = !amd_chip_has(selector->program, AMD_S_MEMREALTIME);
    MachineOperand time =
        amd_compute_list(&selector->builder, asks ? AMD_S_SENDMSG_RTN_B64 : AMD_S_MEMREALTIME, NULL, 0);
    amd_fields(selector->builder.block->last)->immediate = asks ? AMD_MESSAGE_GET_TIME : 0;
    selector->builder.block->last->writes = AMD_ORDER_MEMORY | AMD_ORDER_SHARED;
    amd_split(selector, time, amd_lanes_of(selector, value));
}

static void select_intrinsic(AmdSelector *selector, const IrValue *value)
{
    switch (lower_id(value)) {
    case AMD_INTRINSIC_INSTRUCTION: select_instruction_intrinsic(selector, value); break;
    case LOWER_OUTPUT: break; /* exported together, at the end */
    case LOWER_DESCRIPTOR: amd_select_descriptor(selector, value); break;
    case LOWER_LOAD:
    case LOWER_STORE:
    case LOWER_ATOMIC: amd_select_access(selector, value); break;
    case LOWER_BUFFER_SIZE:
        amd_set(selector, value, amd_buffer_records(selector, ir_operand(value, 0)));
        break;
    case LOWER_BARRIER:
        if (lower_literal(value, 0) & LOWER_BARRIER_INTERLOCK)
            amd_select_interlock(selector, value);
        else
            amd_select_barrier(selector, value);
        break;
    case LOWER_CLOCK: select_clock(selector, value); break;
    case LOWER_DISCARD:
    case LOWER_DEMOTE: amd_select_discard(selector, value); break;
    case LOWER_IS_HELPER: amd_select_is_helper(selector, value); break;
    case LOWER_SYSTEM_VALUE:
    case LOWER_SAMPLE_POSITION: amd_select_input(selector, value); break;
    case LOWER_FLAT_INPUT:
        (lower_literal(value, 0) == LOWER_SLOT_LAYER ? amd_select_input : amd_select_varying)(selector,
                                                                                              value);
        break;
    case LOWER_VERTEX_INPUT:
    case LOWER_INTERPOLATE:
    case LOWER_INTERPOLATE_AT: amd_select_varying(selector, value); break;
    default:
        if (amd_is_driver_intrinsic(lower_id(value)))
            amd_select_driver_intrinsic(selector, value);
        else if (lower_is_image(lower_id(value)))
            amd_select_image(selector, value);
        else
            amd_select_across_lanes(selector, value);
    }
}

static void keep_uniform_results_scalar(AmdSelector *selector, const IrValue *load)
{
    if (!load->uses || lower_is_divergent(selector->lowering, load))
        return;
    MachineOperand *lanes = amd_lanes_of(selector, load);
    for (unsigned i = 0; i < load->type->lanes; i++)
        lanes[i] = amd_as_uniform(selector, lanes[i]);
}

static void select_instruction(AmdSelector *selector, const IrValue *value)
{
    if (value->op == IR_INTRINSIC) {
        select_intrinsic(selector, value);
        if (lower_id(value) == LOWER_LOAD || lower_is_image(lower_id(value)))
            keep_uniform_results_scalar(selector, value);
    } else if (value->op == IR_EXTRACT) {
        amd_set(selector, value, amd_lanes_of(selector, ir_operand(value, 0))[value->member]);
    } else if (!ir_op_is_arithmetic(value->op)) {
        machine_internal_error(selector->machine, "%s was not lowered", ir_op_name(value->op));
    } else if (value->type->bit_size == 1 || value->op == IR_BCSEL) {
        amd_select_boolean(selector, value);
    } else {
        amd_select_arithmetic(selector, value);
    }
}

void amd_select_block(AmdSelector *selector, IrBlock *block)
{
    ir_foreach_instruction (instruction, block) {
        selector->builder.origin = instruction->origin;
        if (instruction->op != IR_PHI && instruction != block->last)
            select_instruction(selector, instruction);
        if (instruction == selector->last_helper_use)
            selector->last_helper_use = NULL;
    }
}

void amd_select_instructions(AmdProgram *program)
{
    MachineProgram *machine = machine_new_program(program->job, &amd_machine_target);
    machine->context = program;
    program->job->machine = program->machine = machine;
    program->timings = arena_array(machine->arena, AmdTiming, AMD_PSEUDO + 1);

    AmdSelector *selector = arena_new(machine->scratch, AmdSelector);
    selector->program = program;
    selector->lowering = program->lowering;
    selector->machine = machine;
    selector->builder = (MachineBuilder){.program = machine, .block = machine->blocks.items[0]};
    selector->values = arena_array(machine->scratch, AmdSelected, program->job->shader->value_count);
    selector->arguments = arena_array(machine->scratch, MachineOperand, program->launch.arguments.count);
    selector->facts.arena = machine->scratch;
    selector->epoch = 1;

    amd_start_helpers(selector);
    amd_start_varyings(selector);
    amd_select_function(selector);
    amd_export_outputs(selector);
    amd_emit_immediate(&selector->builder, AMD_S_ENDPGM, 0)->flags |= MACHINE_TERMINATOR;
}
