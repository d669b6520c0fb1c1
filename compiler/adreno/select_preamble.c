/* Instruction selection: the preamble, which leaves its results in the const file. */
#include "adreno/select.h"

enum { IMMEDIATE_ROWS = 256 };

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
    AdrenoInstruction form = {.opcode = OP_STC,
                              .type = TYPE_U32,
                              .last_component = store->count - 1,
                              .offset = (int32_t)(store->first % STC_REACH),
                              .flags = is_far ? FLAG_PLUS_A1 : 0};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {select_collect(selector, store->parts, store->count)};
    if (store->count > 1)
        machine_value(selector->program, operands->value)->definition->flags |= ADRENO_UNIFORM;
    if (is_far)
        operands[ADDRESS_OPERAND] =
            select_address(selector, REGISTER_A1, machine_constant(store->first - form.offset, HALF));
    select_emit(selector, form, 0, ARRAY_SIZE(operands), operands);
    store->count = 0;
}

/* The const file has 32 bits a component, and narrows them for an instruction that reads a half. */
static void store_result(Selector *selector, PendingStore *store, const IrValue *value)
{
    MachineOperand result = select_operand(selector, value);
    if (result.size == HALF && value->type->kind == IR_TYPE_FLOAT)
        result = select_convert(selector, TYPE_F16, TYPE_F32, result);
    else if (result.size == HALF)
        result = select_convert(selector, TYPE_U16, TYPE_U32, result);
    if (!store->count)
        store->first = selector->generator->const_indices[value->index];
    store->parts[store->count++] = result;
    if (store->count == ARRAY_SIZE(store->parts))
        flush_store(selector, store);
}

static void copy_range(Selector *selector, const AdrenoRange *range)
{
    selector->builder.origin = range->origin;
    AdrenoInstruction form = {.opcode = OP_LDC_K, .type = TYPE_U32, .last_component = range->row_count - 1};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {machine_constant(range->first_row, FULL)};
    if (range->first_row >= IMMEDIATE_ROWS)
        operands[SOURCE_ADDRESS] = select_in_register(selector, operands[SOURCE_ADDRESS]);
    operands[SOURCE_DESCRIPTOR] = select_bind(selector, &form, range->descriptor);
    operands[ADDRESS_OPERAND] =
        select_address(selector, REGISTER_A1, machine_constant(range->first_const, HALF));
    select_emit(selector, form, 0, ARRAY_SIZE(operands), operands);
}

/* The main program's inputs are already loaded when the preamble runs. They are live throughout, and a last
 * copy brings back any that had to move. */
static void end_preamble(Selector *selector)
{
    const AdrenoLaunch *launch = selector->generator->launch;
    uint32_t count = launch->inputs.count;
    MachineInstruction *copy = count ? machine_emit(&selector->builder, MACHINE_COPY, count, count) : NULL;
    MachineInstruction *end = select_emit(selector, (AdrenoInstruction){.opcode = OP_END}, 0, count, NULL);
    end->flags = MACHINE_TERMINATOR;
    for (uint32_t i = 0; i < count; i++) {
        const AdrenoPort *port = &launch->inputs.items[i];
        unsigned width = adreno_width(port->is_half), reg = port->first_register * width;
        MachineClass class = adreno_class(width, adreno_mask_length(port->mask));
        copy->flags = MACHINE_BARRIER;
        copy->operands[i] = machine_use(selector->program, machine_add_input(selector->program, class, reg));
        end->operands[i] = machine_use(selector->program, machine_define(copy, i, class));
        copy->definitions[i].is_fixed = true;
        copy->definitions[i].reg = reg;
    }
}

void adreno_select_preamble(AdrenoGenerator *generator)
{
    generator->job->machine = NULL;
    if (!generator->needs_preamble)
        return;
    Selector *selector = select_begin(generator);
    selector->in_preamble = true;
    array_foreach (const AdrenoRange, range, &generator->ranges)
        copy_range(selector, range);

    PendingStore store = {0};
    for (uint32_t i = generator->preamble_values.count; i-- > 0;) {
        const IrValue *value = generator->preamble_values.items[i];
        select_instruction(selector, value);
        if (generator->places[value->index] & PLACE_STORED)
            store_result(selector, &store, value);
    }
    flush_store(selector, &store);
    end_preamble(selector);
    generator->job->machine = generator->preamble = selector->program;
}
