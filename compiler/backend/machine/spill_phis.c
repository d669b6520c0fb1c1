/* All phis of a block, and their operands, are in registers at once. Where that leaves too little room, this
 * turns phis into variables, which can be spilled one by one. A phi shares its variable with the values that
 * it could share a register with, so that they share a slot too, and nothing is copied from memory to memory.
 */
#include "backend/machine/coalesce.h"

typedef struct {
    MachineProgram *program;
    unsigned file;
    MachineGraph graph;
    const MachineMember *members;
    bool *is_variable; /* by the value that names a group */
    uint32_t *marks;   /* by value: the last edge that writes it */
    uint32_t edge_count;
    uint32_t value_count; /* that these tables cover */
} Converter;

static MachineClass class_of(const Converter *converter, MachineValue value)
{
    return machine_value(converter->program, value)->class;
}

static bool is_partial(const Converter *converter, const MachineInstruction *phi)
{
    machine_foreach_operand (operand, phi) {
        if (operand->value && operand->size != class_of(converter, operand->value).size)
            return true;
    }
    return false;
}

/* Returns whether some of the block's phis cannot stay, and marks their groups once those are known. */
static bool find_excess(const Converter *converter, const MachineBlock *block, MachineUnits room)
{
    MachineUnits taken = {0};
    bool has_excess = false;
    machine_foreach_phi (phi, block) {
        MachineValue value = phi->definitions->value;
        if (phi->definitions->file != converter->file)
            continue;
        machine_add_units(&taken, class_of(converter, value), 1);
        if (taken.all <= room.all && taken.low <= room.low && !is_partial(converter, phi))
            continue;
        has_excess = true;
        if (converter->is_variable)
            converter->is_variable[converter->members[value].parent] = true;
    }
    return has_excess;
}

static void rename_value(const Converter *converter, MachineValue *value)
{
    if (converter->is_variable[converter->members[*value].parent])
        *value = converter->members[*value].parent;
}

static bool is_converted(const Converter *converter, const MachineInstruction *phi)
{
    return converter->is_variable && converter->is_variable[phi->definitions->value];
}

static void copy_to(MachineBuilder *builder, MachineValue to, MachineOperand from)
{
    MachineInstruction *copy = machine_emit(builder, MACHINE_COPY, 1, 1);
    copy->operands[0] = from;
    machine_set_definition(copy, 0, to);
}

/* Lets the phi read a copy of its operand, in the phi's own class. */
static void isolate_operand(const Converter *converter, MachineBuilder *builder, MachineInstruction *phi,
                            uint32_t edge)
{
    MachineClass class = class_of(converter, phi->definitions->value);
    phi->operands[edge] = machine_use(converter->program, machine_copy(builder, class, phi->operands[edge]));
}

static void isolate_from_other_files(const Converter *converter, const MachineBlock *block)
{
    machine_foreach_phi (phi, block) {
        MachineGraph graph = machine_phi_graph(phi);
        for (unsigned i = 0; phi->definitions->file != converter->file && i < phi->operand_count; i++) {
            if (!phi->operands[i].value || phi->operands[i].file != converter->file)
                continue;
            MachineBuilder builder = machine_at_exit(block->predecessors[graph].items[i], graph);
            isolate_operand(converter, &builder, phi, i);
        }
    }
}

/* The copies are not parallel, so a variable that is both read and written here is put aside first. */
static void copy_on_edge(Converter *converter, const MachineBlock *block, uint32_t edge)
{
    uint32_t mark = ++converter->edge_count;
    bool has_copies = false;
    machine_foreach_phi (phi, block) {
        if (is_converted(converter, phi) && phi->operands[edge].value != phi->definitions->value) {
            converter->marks[phi->definitions->value] = mark;
            has_copies = true;
        }
    }
    if (!has_copies)
        return;
    MachineBuilder builder =
        machine_at_exit(block->predecessors[converter->graph].items[edge], converter->graph);
    machine_foreach_phi (phi, block) {
        if (phi->definitions->file != converter->file)
            continue;
        MachineValue value = phi->operands[edge].value;
        if (value < converter->value_count && converter->marks[value] == mark)
            isolate_operand(converter, &builder, phi, edge);
    }
    machine_foreach_phi (phi, block) {
        if (converter->marks[phi->definitions->value] == mark)
            copy_to(&builder, phi->definitions->value, phi->operands[edge]);
    }
}

static void choose_variables(Converter *converter, MachineUnits room)
{
    MachineProgram *program = converter->program;
    converter->members = machine_coalesce_phis(program, converter->file);
    converter->value_count = program->values.count;
    converter->is_variable = arena_array(program->scratch, bool, program->values.count);
    converter->marks = arena_array(program->scratch, uint32_t, program->values.count);
    machine_foreach_block (block, program)
        find_excess(converter, block, room);
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            machine_foreach_operand (operand, instruction)
                rename_value(converter, &operand->value);
            machine_foreach_definition (definition, instruction)
                rename_value(converter, &definition->value);
        }
    }
}

void machine_replace_lone_phis(MachineBlock *block)
{
    MachineBuilder builders[MACHINE_GRAPHS] = {0};
    machine_foreach_phi (phi, block) {
        MachineGraph graph = machine_phi_graph(phi);
        if (phi->operand_count != 1 || block->predecessors[graph].items[0]->successors[graph].count == 1)
            continue;
        if (!builders[graph].block)
            builders[graph] = machine_at_entry(block, graph);
        machine_remove(phi);
        machine_insert(block, builders[graph].before, phi);
        phi->opcode = MACHINE_COPY;
    }
}

void machine_limit_phis(MachineProgram *program, unsigned file, MachineUnits room)
{
    Converter converter = {program, file, .graph = machine_file_graph(program, file)};
    bool has_excess = false;
    machine_foreach_block (block, program)
        has_excess |= find_excess(&converter, block, room);
    if (has_excess)
        choose_variables(&converter, room);
    machine_foreach_block (block, program)
        isolate_from_other_files(&converter, block);
    machine_foreach_block (block, program) {
        for (uint32_t edge = 0; has_excess && edge < block->predecessors[converter.graph].count; edge++)
            copy_on_edge(&converter, block, edge);
        machine_foreach_phi (phi, block) {
            if (is_converted(&converter, phi))
                machine_remove(phi);
        }
    }
}
