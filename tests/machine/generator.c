/* Seeded random toy programs that use everything the machine IR allows. */
#include "toy.h"

enum { DEEPEST = 4, MOST_PHIS = 12 };

/* A way into a block, with the values that are defined on it. */
typedef struct {
    MachineBlock *block;
    Words values;
} Path;

typedef struct {
    ARRAY(Path) exits;
} Loop;

typedef struct {
    MachineProgram *program;
    MachineBuilder *builder;
    uint64_t random;
    Words values;   /* that may be used here */
    unsigned reach; /* how many of the newest are picked from */
    unsigned half_share;
    int size_left;
    unsigned depth;
    Loop *loop;
} Generator;

static void generate_statements(Generator *generator, unsigned count);

static unsigned below(Generator *generator, unsigned limit)
{
    return test_random(&generator->random) % limit;
}

static bool one_in(Generator *generator, unsigned count)
{
    return below(generator, count) == 0;
}

static MachineClass class_of(const Generator *generator, MachineValue value)
{
    return machine_value(generator->program, value)->class;
}

static MachineClass random_class(Generator *generator, unsigned file)
{
    unsigned count = one_in(generator, 4) ? 1 + below(generator, 4) : 1;
    if (file == TOY_SCALAR)
        return TOY_UNIFORM(count);
    return below(generator, 8) < generator->half_share ? TOY_HALF : TOY_FULL(count);
}

static void offer(Generator *generator, MachineValue value)
{
    array_push(generator->program->arena, &generator->values, value);
}

/* A value that a result in `file` can be made from, of `size` units unless that is 0; else a constant. */
static MachineOperand pick_from(Generator *generator, const Words *values, unsigned file, unsigned size)
{
    for (unsigned attempt = 0; attempt < 12; attempt++) {
        MachineValue value =
            values->items[values->count - 1 - below(generator, MIN(values->count, generator->reach))];
        MachineClass class = class_of(generator, value);
        if ((class.file == file || (file == TOY_VECTOR && one_in(generator, 3))) &&
            (!size || class.size == size))
            return machine_use(generator->program, value);
    }
    return machine_constant(below(generator, 3) * UINT64_C(0x123456789abcdef), size ? size : 1);
}

static MachineOperand pick(Generator *generator, unsigned file, unsigned size)
{
    return pick_from(generator, &generator->values, file, size);
}

static MachineOperand pick_part(Generator *generator, unsigned file)
{
    MachineOperand operand = pick(generator, file, 0);
    if (operand.value && operand.size >= 4 && one_in(generator, 3)) {
        operand.offset = 2 * below(generator, operand.size / 2);
        operand.size = 2;
    }
    return operand;
}

static void constrain(Generator *generator, MachineInstruction *instruction)
{
    MachineDefinition *definition = instruction->definitions;
    bool can_be_flag =
        definition->file == TOY_SCALAR && definition->size == 1 && instruction->definition_count == 1;
    switch (below(generator, 12)) {
    case 0: definition->is_early = true; break;
    case 1:
    case 2:
    case 3:
        instruction->operands[0] = pick(generator, definition->file, definition->size);
        definition->tie = 1;
        definition->is_tie_optional = one_in(generator, 3);
        return;
    case 4:
    case 5:
        definition->is_fixed = can_be_flag;
        definition->reg = TOY_FLAG;
        break;
    case 6:
        if (definition->file == TOY_SCALAR)
            machine_value(generator->program, definition->value)->hint = TOY_HINTED;
        break;
    default: break;
    }
    MachineOperand *last = &instruction->operands[instruction->operand_count - 1];
    if (last->value && last->file == TOY_SCALAR && last->size == 1 && one_in(generator, 3))
        *last = machine_use_fixed(generator->program, last->value, one_in(generator, 4) ? 1 : TOY_FLAG);
}

static void generate_operation(Generator *generator)
{
    unsigned file = one_in(generator, 4) ? TOY_SCALAR : TOY_VECTOR;
    ToyOpcode opcode = file == TOY_SCALAR || below(generator, 5) ? TOY_MIX
                       : one_in(generator, 2)                    ? TOY_SAMPLE
                                                                 : TOY_LOAD;
    MachineInstruction *instruction =
        toy_emit(generator->builder, opcode, 1 + one_in(generator, 5), 1 + below(generator, 3));
    instruction->fields[0] = below(generator, 2);
    machine_foreach_operand (operand, instruction)
        *operand = pick_part(generator, file);

    /* Now and then a value gets a second definition. */
    MachineOperand old = pick(generator, file, 0);
    bool is_again = old.value && old.file == file && one_in(generator, 12) &&
                    machine_value(generator->program, old.value)->definition->opcode == TOY_MIX;
    machine_set_definition(instruction, 0,
                           is_again ? old.value
                                    : machine_new_value(generator->program, random_class(generator, file)));
    if (instruction->definition_count > 1 && one_in(generator, 2))
        instruction->definitions[1] = machine_register_definition(TOY_SCALAR, TOY_FLAG, 1);
    else if (instruction->definition_count > 1)
        machine_define(instruction, 1, random_class(generator, file));
    constrain(generator, instruction);
    machine_foreach_definition (definition, instruction) {
        if (definition->value)
            offer(generator, definition->value);
    }
}

static void generate_collect(Generator *generator)
{
    unsigned file = one_in(generator, 4) ? TOY_SCALAR : TOY_VECTOR;
    unsigned part_size = file == TOY_SCALAR || one_in(generator, 4) ? 1 : 2;
    unsigned count = part_size == 1 ? 2U << below(generator, 2) : 2 + below(generator, 3);
    MachineOperand parts[4];
    for (unsigned i = 0; i < count; i++)
        parts[i] = pick(generator, file, part_size);
    MachineClass class = file == TOY_SCALAR ? TOY_UNIFORM(count) : TOY_FULL(count * part_size / 2);
    offer(generator, machine_collect(generator->builder, class, parts, count));
}

static void generate_split(Generator *generator)
{
    MachineOperand vector = pick(generator, TOY_VECTOR, 0);
    if (!vector.value || vector.size == 1)
        return;
    MachineClass class = vector.file == TOY_SCALAR ? TOY_UNIFORM(1)
                         : vector.size == 2        ? TOY_HALF
                                                   : TOY_FULL(1);
    MachineValue parts[4];
    machine_split(generator->builder, vector.value, class, parts);
    for (unsigned i = 0; i < vector.size / class.size; i++)
        offer(generator, parts[i]);
}

static void generate_copy(Generator *generator)
{
    MachineClass class = random_class(generator, below(generator, TOY_FILES));
    offer(generator, machine_copy(generator->builder, class, pick(generator, class.file, class.size)));
}

static void generate_constant(Generator *generator)
{
    MachineInstruction *instruction = toy_emit(generator->builder, TOY_MIX, 1, 0);
    instruction->flags = MACHINE_REMATERIALIZABLE;
    instruction->fields[0] = below(generator, 8);
    offer(generator, machine_define(instruction, 0, random_class(generator, below(generator, TOY_FILES))));
}

static void generate_store(Generator *generator)
{
    MachineInstruction *store = toy_emit(generator->builder, TOY_STORE, 0, 1 + below(generator, 3));
    machine_foreach_operand (operand, store)
        *operand = pick_part(generator, TOY_VECTOR);
}

/* ---- Control flow ---- */

static Path current_path(const Generator *generator)
{
    uint32_t count = generator->values.count;
    uint32_t *copy = arena_copy(generator->program->arena, generator->values.items, count, sizeof *copy);
    return (Path){generator->builder->block, {copy, count, count}};
}

/* Goes on in `block`, with the first `value_count` values. */
static MachineBlock *start_block(Generator *generator, MachineBlock *block, uint32_t value_count)
{
    if (!block)
        block = machine_new_block(generator->program);
    machine_place_block(block);
    generator->builder->block = block;
    generator->values.count = value_count;
    return block;
}

static void generate_phis(Generator *generator, const Path *paths, unsigned path_count, unsigned file)
{
    for (unsigned count = below(generator, one_in(generator, 4) ? MOST_PHIS : 3); count--;) {
        MachineClass class = random_class(generator, file);
        MachineInstruction *phi = machine_emit(generator->builder, MACHINE_PHI, 1, path_count);
        for (unsigned i = 0; i < path_count; i++)
            phi->operands[i] = pick_from(generator, &paths[i].values, file, class.size);
        offer(generator, machine_define(phi, 0, class));
    }
}

static void jump(Generator *generator, MachineBlock *to)
{
    toy_emit(generator->builder, TOY_JUMP, 0, 0)->target = to;
    machine_add_edges(generator->builder->block, to);
}

static void jump_if_clear(Generator *generator, MachineOperand condition, unsigned bits, MachineBlock *to)
{
    MachineInstruction *branch = toy_emit(generator->builder, TOY_JUMP_IF_CLEAR, 0, 1);
    branch->operands[0] =
        condition.value ? machine_use_fixed(generator->program, condition.value, TOY_FLAG) : condition;
    branch->fields[0] = bits;
    branch->target = to;
    MachineBlock *from = generator->builder->block;
    machine_add_edges(from, start_block(generator, NULL, generator->values.count));
    machine_add_edges(from, to);
}

static void generate_uniform_if(Generator *generator)
{
    uint32_t count = generator->values.count;
    MachineBlock *otherwise = machine_new_block(generator->program);
    MachineBlock *merge = machine_new_block(generator->program);
    jump_if_clear(generator, pick(generator, TOY_SCALAR, 1), 1, otherwise);
    Path paths[2];
    for (unsigned side = 0; side < 2; side++) {
        generate_statements(generator, below(generator, 12));
        paths[side] = current_path(generator);
        jump(generator, merge);
        start_block(generator, side ? merge : otherwise, count);
    }
    generate_phis(generator, paths, 2, TOY_SCALAR);
    generate_phis(generator, paths, 2, TOY_VECTOR);
}

/* Switches off the lanes that fail a random test, and returns the block that did. */
static MachineBlock *diverge(Generator *generator)
{
    MachineInstruction *ballot = toy_emit(generator->builder, TOY_BALLOT, 1, 1);
    ballot->operands[0] = pick(generator, TOY_VECTOR, 2);
    MachineValue mask = machine_define(ballot, 0, TOY_UNIFORM(1));
    toy_emit(generator->builder, TOY_IF, 0, 1)->operands[0] = machine_use(generator->program, mask);
    MachineBlock *head = generator->builder->block;
    machine_add_edges(head, start_block(generator, NULL, generator->values.count));
    return head;
}

/* The wave goes on into a new block, where the uniform values from the last one still hold. */
static void fall_through(Generator *generator, uint32_t value_count)
{
    Path from = current_path(generator);
    machine_add_edge(from.block, start_block(generator, NULL, value_count), MACHINE_LINEAR);
    for (uint32_t i = value_count; i < from.values.count; i++) {
        if (class_of(generator, from.values.items[i]).file == TOY_SCALAR)
            offer(generator, from.values.items[i]);
    }
}

static void generate_divergent_if(Generator *generator)
{
    uint32_t count = generator->values.count;
    MachineBlock *head = diverge(generator);
    generate_statements(generator, below(generator, 12));
    Path paths[2] = {current_path(generator)};
    fall_through(generator, count);
    machine_add_edge(head, generator->builder->block, MACHINE_LOGICAL);
    toy_emit(generator->builder, TOY_ELSE, 0, 0);
    generate_statements(generator, below(generator, 8));
    paths[1] = current_path(generator);
    fall_through(generator, count);
    machine_add_edge(paths[0].block, generator->builder->block, MACHINE_LOGICAL);
    machine_add_edge(paths[1].block, generator->builder->block, MACHINE_LOGICAL);
    generate_phis(generator, paths, 2, TOY_VECTOR);
    toy_emit(generator->builder, TOY_END_IF, 0, 0);
}

static void generate_break(Generator *generator)
{
    uint32_t count = generator->values.count;
    MachineBlock *head = diverge(generator);
    generate_statements(generator, below(generator, 3));
    toy_emit(generator->builder, TOY_BREAK, 0, 0);
    Path path = current_path(generator);
    array_push(generator->program->arena, &generator->loop->exits, path);
    fall_through(generator, count);
    machine_add_edge(head, generator->builder->block, MACHINE_LOGICAL);
    toy_emit(generator->builder, TOY_END_IF, 0, 0);
}

static void generate_loop(Generator *generator)
{
    MachineProgram *program = generator->program;
    uint32_t count = generator->values.count;
    toy_emit(generator->builder, TOY_LOOP, 0, 0);
    Path entry = current_path(generator);
    MachineBlock *header = start_block(generator, NULL, count);
    machine_add_edges(entry.block, header);
    MachineInstruction *counter = machine_emit(generator->builder, MACHINE_PHI, 1, 2);
    counter->operands[0] = machine_constant(below(generator, 4), 1);
    MachineOperand rounds = machine_use(program, machine_define(counter, 0, TOY_UNIFORM(1)));
    generate_phis(generator, (Path[]){entry, entry}, 2, TOY_SCALAR);
    generate_phis(generator, (Path[]){entry, entry}, 2, TOY_VECTOR);

    Loop *outer = generator->loop;
    Loop loop = {0};
    generator->loop = &loop;
    Path done = current_path(generator);
    done.block = machine_new_block(program);
    jump_if_clear(generator, rounds, UINT16_MAX, done.block);
    generate_statements(generator, below(generator, 16));
    generator->loop = outer;

    machine_foreach_instruction (phi, header) {
        if (phi->opcode == MACHINE_PHI)
            phi->operands[1] = pick(generator, phi->definitions->file, phi->definitions->size);
    }
    MachineInstruction *decrement = toy_emit(generator->builder, TOY_DECREMENT, 1, 1);
    decrement->operands[0] = rounds;
    counter->operands[1] = machine_use(program, machine_define(decrement, 0, TOY_UNIFORM(1)));
    jump(generator, header);

    start_block(generator, done.block, count);
    array_push(program->arena, &loop.exits, done);
    MachineBlock *exit = start_block(generator, NULL, count);
    machine_add_edge(done.block, exit, MACHINE_LINEAR);
    for (uint32_t i = 0; i < loop.exits.count; i++)
        machine_add_edge(loop.exits.items[i].block, exit, MACHINE_LOGICAL);
    generate_phis(generator, loop.exits.items, loop.exits.count, TOY_VECTOR);
    toy_emit(generator->builder, TOY_END_LOOP, 0, 0);
}

static void generate_control_flow(Generator *generator)
{
    static void (*const kinds[])(Generator *) = {generate_uniform_if, generate_divergent_if, generate_loop,
                                                 generate_break};
    if (generator->depth == DEEPEST)
        return;
    generator->depth++;
    kinds[below(generator, ARRAY_SIZE(kinds) - !generator->loop)](generator);
    generator->depth--;
}

static void generate_statements(Generator *generator, unsigned count)
{
    static void (*const kinds[])(Generator *) = {
        generate_operation, generate_operation, generate_operation, generate_operation,    generate_operation,
        generate_operation, generate_collect,   generate_split,     generate_split,        generate_copy,
        generate_constant,  generate_store,     generate_store,     generate_control_flow,
    };
    for (; count && generator->size_left > 0; count--, generator->size_left--)
        kinds[below(generator, ARRAY_SIZE(kinds))](generator);
}

void toy_generate(Toy *toy, uint64_t seed, unsigned size)
{
    Generator generator = {
        .program = toy->program, .builder = &toy->builder, .random = seed, .size_left = size};
    generator.reach = 4 << below(&generator, 8);
    generator.half_share = below(&generator, 7);
    offer(&generator, machine_add_input(toy->program, TOY_FULL(1), 2));
    offer(&generator, machine_add_input(toy->program, TOY_UNIFORM(2), 2));
    for (unsigned i = 0; i < 3; i++)
        offer(&generator,
              machine_add_input(toy->program, random_class(&generator, TOY_VECTOR), MACHINE_NO_REGISTER));
    generate_statements(&generator, size);
    for (unsigned i = 0; i < 4; i++)
        generate_store(&generator);
}
