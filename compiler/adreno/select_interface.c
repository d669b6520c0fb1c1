/* Instruction selection: inputs, outputs and discards. */
#include "adreno/select.h"

static MachineValue add_input(Selector *selector, AdrenoPort port)
{
    AdrenoGenerator *generator = selector->generator;
    MachineClass class = adreno_class(adreno_width(port.is_half), adreno_mask_length(port.mask));
    bool is_chained =
        port.kind == ADRENO_INPUT_SYSTEM && port.index >= ADRENO_HEADER && port.index <= ADRENO_CHAINED_Z;
    MachineValue value = machine_add_input(
        selector->program, class, is_chained ? FULL * (port.index - ADRENO_HEADER) : MACHINE_NO_REGISTER);
    array_push(generator->arena, &generator->launch->inputs, port);
    array_push(generator->arena, &generator->input_values, value);
    return value;
}

/* At the start, so that the components which are not read take no register. */
static void add_split_input(Selector *selector, AdrenoPort port, MachineValue *parts)
{
    parts[0] = add_input(selector, port);
    MachineBuilder builder = machine_after(selector->program->blocks.items[0]->first);
    builder.origin = selector->builder.origin;
    if (port.mask > 1)
        machine_split(&builder, parts[0], adreno_class(adreno_width(port.is_half), 1), parts);
}

static MachineOperand barycentrics(Selector *selector, LowerSystemValue kind)
{
    if (!selector->barycentrics[kind])
        selector->barycentrics[kind] =
            add_input(selector, (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 3});
    return machine_use(selector->program, selector->barycentrics[kind]);
}

static bool is_barycentric(unsigned kind)
{
    switch (kind) {
    case LOWER_PERSPECTIVE_CENTER:
    case LOWER_PERSPECTIVE_CENTROID:
    case LOWER_PERSPECTIVE_SAMPLE:
    case LOWER_LINEAR_CENTER:
    case LOWER_LINEAR_CENTROID:
    case LOWER_LINEAR_SAMPLE: return true;
    default: return false;
    }
}

static AdrenoPort system_port(unsigned kind)
{
    switch (kind) {
    case LOWER_FRAG_COORD: return (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 0xf};
    case LOWER_LOCAL_ID: return (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 0x7};
    case LOWER_TESS_COORD: return (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 0x3};
    case LOWER_FRONT_FACING:
    case LOWER_SAMPLE_ID: return (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 0x1, .is_half = true};
    default: return (AdrenoPort){ADRENO_INPUT_SYSTEM, kind, .mask = 0x1};
    }
}

static MachineOperand hardware_value(Selector *selector, unsigned kind, unsigned component)
{
    if (is_barycentric(kind)) {
        MachineValue pair[2];
        machine_split(&selector->builder, barycentrics(selector, kind).value, adreno_class(FULL, 1), pair);
        return machine_use(selector->program, pair[component]);
    }
    MachineValue *parts = selector->system_values[kind];
    if (!parts[0])
        add_split_input(selector, system_port(kind), parts);
    return machine_use(selector->program, parts[component]);
}

static MachineOperand select_system_value(Selector *selector, LowerSystemValue kind, unsigned component)
{
    switch (kind) {
    case LOWER_FRONT_FACING:
        return select_compare(selector, OP_CMPS_S, CONDITION_EQ, HALF, hardware_value(selector, kind, 0),
                              machine_constant(0, HALF));
    case LOWER_SAMPLE_ID:
        return select_convert(selector, TYPE_U16, TYPE_U32, hardware_value(selector, kind, 0));
    case LOWER_SUBGROUP_LANE: {
        AdrenoInstruction form = {.opcode = OP_GETFIBERID, .type = TYPE_U32};
        return select_define(selector, select_emit(selector, form, 1, 0, NULL), FULL);
    }
    default: return hardware_value(selector, kind, component);
    }
}

static MachineOperand select_attribute(Selector *selector, unsigned location, unsigned component)
{
    MachineValue *parts = selector->attributes[location];
    if (!parts[0]) {
        unsigned count = adreno_mask_length(selector->generator->lowering->usage.inputs[location]);
        add_split_input(selector, (AdrenoPort){ADRENO_INPUT_ATTRIBUTE, location, .mask = (1U << count) - 1},
                        parts);
    }
    return machine_use(selector->program, parts[component]);
}

static MachineOperand read_varying(Selector *selector, AdrenoOpcode opcode, const IrValue *value,
                                   MachineOperand second)
{
    MachineOperand sources[] = {machine_constant(adreno_varying_location(selector->generator, value), FULL),
                                second};
    MachineInstruction *instruction =
        select_emit(selector, (AdrenoInstruction){.opcode = opcode}, 1, 2, sources);
    instruction->reads = ORDER_FIBERS;
    return select_define(selector, instruction, FULL);
}

MachineOperand select_input(Selector *selector, const IrValue *value)
{
    uint32_t index = lower_literal(value, 0), component = lower_literal(value, 1);
    switch (lower_id(value)) {
    case ADRENO_DRIVER_VALUE: return adreno_special(selector->generator->launch->push_words + index, FULL);
    case ADRENO_RAW_INPUT: return hardware_value(selector, index, component);
    case ADRENO_WORKGROUP_ID:
        selector->generator->launch->workgroup_id_mask |= 1U << component;
        return adreno_special(SPECIAL_SHARED | (REGISTER_FIRST_SHARED + component), FULL);
    case LOWER_SYSTEM_VALUE: return select_system_value(selector, index, component);
    case LOWER_ATTRIBUTE: return select_attribute(selector, index, component);
    case LOWER_FLAT_INPUT:
        return read_varying(selector, OP_FLAT_B, value,
                            machine_constant(adreno_varying_location(selector->generator, value), FULL));
    case LOWER_INTERPOLATE:
        return read_varying(selector, OP_BARY_F, value, barycentrics(selector, lower_literal(value, 2)));
    case LOWER_INTERPOLATE_AT: {
        MachineOperand pair[] = {select_operand(selector, ir_operand(value, 0)),
                                 select_operand(selector, ir_operand(value, 1))};
        return read_varying(selector, OP_BARY_F, value, select_collect(selector, pair, 2));
    }
    default: { /* LOWER_IS_HELPER: a copy, since a later demotion changes the variable */
        MachineOperand copy = machine_use(selector->program, selector->is_helper);
        return machine_use(selector->program, machine_copy(&selector->builder, adreno_class(HALF, 1), copy));
    }
    }
}

MachineOperand *select_prefetch(Selector *selector, const IrValue *value, const AdrenoInstruction *form)
{
    AdrenoLaunch *launch = selector->generator->launch;
    uint32_t index = 0;
    while (index < launch->prefetches.count && selector->generator->prefetched[index] != value)
        index++;
    if (index == launch->prefetches.count)
        return NULL;
    launch->prefetches.items[index].type = form->type;

    /* The hardware interpolates the coordinates with the pair in r0.x, which it expects there. */
    MachineValue pair = barycentrics(selector, launch->prefetch_barycentrics).value;
    machine_foreach_definition (definition, selector->program->blocks.items[0]->first) {
        if (definition->value == pair)
            definition->is_fixed = true;
    }
    MachineValue parts[IR_MAX_LANES] = {0};
    AdrenoPort port = {ADRENO_INPUT_PREFETCH, index, .mask = form->write_mask,
                       .is_half = form->destination.is_half};
    add_split_input(selector, port, parts);

    MachineOperand *lanes = select_new_lanes(selector);
    for (unsigned i = 0; i < adreno_mask_length(port.mask); i++)
        lanes[i] = machine_use(selector->program, parts[i]);
    return lanes;
}

/* A helper is a fiber that covers no sample, or one that was demoted. */
void select_prologue(Selector *selector)
{
    if (!(selector->generator->lowering->usage.intrinsics >> LOWER_IS_HELPER & 1))
        return;
    selector->builder.origin = selector->generator->lowering->function->blocks.items[0]->origin;
    MachineOperand coverage = hardware_value(selector, LOWER_SAMPLE_MASK_IN, 0);
    selector->is_helper =
        select_compare(selector, OP_CMPS_S, CONDITION_EQ, HALF, coverage, machine_constant(0, FULL)).value;
}

void select_kill(Selector *selector, const IrValue *value)
{
    const IrValue *condition = ir_operand(value, 0);
    if (selector->is_helper) {
        MachineOperand either =
            select_alu(selector, OP_OR_B, HALF, machine_use(selector->program, selector->is_helper),
                       select_resized(selector, condition, HALF));
        machine_set_definition(machine_value(selector->program, either.value)->definition, 0,
                               selector->is_helper);
    }
    MachineOperand predicate = select_predicate(selector, condition, false);
    select_emit(selector, (AdrenoInstruction){.opcode = OP_KILL}, 0, 1, &predicate)->writes = ORDER_FIBERS;
}

void select_output(Selector *selector, const IrValue *value)
{
    uint32_t view = lower_id(value) == ADRENO_OUTPUT ? lower_literal(value, 2) : 0;
    uint32_t slot = view ? ADRENO_SLOT_FURTHER_POSITIONS + view - 1 : lower_literal(value, 0);
    selector->outputs[slot][lower_literal(value, 1)] = ir_operand(value, 0);
}

/* Returns a port with no component if the slot is not written. */
static AdrenoPort gather_slot(Selector *selector, unsigned slot, MachineOperand *run)
{
    const IrValue *const *values = selector->outputs[slot];
    AdrenoPort port = {.index = slot, .is_half = true};
    for (unsigned i = 0; i < 4; i++) {
        if (values[i] && values[i]->op != IR_UNDEFINED) {
            port.mask |= 1U << i;
            port.is_half &= select_width(values[i]) == HALF;
        }
    }
    if (!port.mask)
        return port;

    MachineOperand parts[4];
    for (unsigned i = 0; i < 4; i++) {
        parts[i] = port.mask >> i & 1 ? select_operand(selector, values[i])
                                      : machine_undefined(adreno_width(port.is_half));
        if (parts[i].size == HALF && !port.is_half)
            parts[i] = select_convert(selector, TYPE_F16, TYPE_F32, parts[i]);
    }
    *run = select_collect(selector, parts, adreno_mask_length(port.mask));
    return port;
}

/* One port describes all the registers, which the next stage expects where this one got them. */
static unsigned gather_chain(Selector *selector, MachineOperand *runs)
{
    AdrenoLaunch *launch = selector->generator->launch;
    for (unsigned i = 0; i < launch->handed_over; i++)
        runs[i] = machine_use_fixed(selector->program, hardware_value(selector, ADRENO_HEADER + i, 0).value,
                                    FULL * i);
    array_push(selector->generator->arena, &launch->outputs,
               (AdrenoPort){.index = ADRENO_SLOT_CHAIN, .mask = (1U << launch->handed_over) - 1});
    return launch->handed_over;
}

static unsigned gather_slots(Selector *selector, MachineOperand *runs)
{
    AdrenoLaunch *launch = selector->generator->launch;
    for (unsigned slot = 0; slot < ADRENO_SLOT_COUNT; slot++) {
        AdrenoPort port = gather_slot(selector, slot, &runs[launch->outputs.count]);
        if (port.mask)
            array_push(selector->generator->arena, &launch->outputs, port);
    }
    return launch->outputs.count;
}

void select_end(Selector *selector)
{
    selector->builder.origin = selector->builder.block->origin;
    MachineOperand runs[ADRENO_SLOT_COUNT];
    unsigned count = (selector->generator->launch->handed_over ? gather_chain : gather_slots)(selector, runs);
    select_emit(selector, (AdrenoInstruction){.opcode = OP_END}, 0, count, runs)->flags = MACHINE_TERMINATOR;
}
