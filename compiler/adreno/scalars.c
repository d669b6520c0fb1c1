/* Moves the work that is the same for all fibers of a wave to the scalar ALU, and its results to shared
 * registers.
 *
 * A wave runs through the code in the order of its addresses, whichever way its fibers branch. So a live
 * range is one interval of that order, and a linear scan allocates. What finds no register stays with the
 * vector ALU. */
#include "adreno/machine.h"
#include "backend/machine/internal.h"

enum {
    SHARED_COUNT = REGISTER_SHARED_END - REGISTER_FIRST_SHARED,
    NO_REGISTER = SHARED_COUNT,
};

typedef struct {
    uint32_t start, end; /* positions */
    bool is_uniform;
    bool is_loaded;          /* to a fiber's own register, from where scalar readers have to move it */
    bool needs_own_register; /* a reader cannot take a shared one */
    bool is_wanted;          /* in a shared register, if there is room */
    bool is_shared, is_crowded_out;
    bool has_successor;           /* of a phi: its next value has taken its register */
    uint8_t reg;                  /* counted from r48.x */
    uint8_t place;                /* in `partner`, if that is a vector */
    MachineValue partner;         /* a phi or a vector that it had best share a register with */
    MachineValue copy;            /* its latest in a fiber's own register */
    const MachineBlock *moved_in; /* of one that is loaded: the block in which `reg` has it too */
} Value;

typedef struct {
    uint32_t start, end;
} Interval;

typedef struct {
    const AdrenoGenerator *generator;
    MachineProgram *program;
    Value *values;
    uint32_t value_count; /* later ones are copies */
    uint32_t *block_ends; /* positions */
    bool has_work, has_phis, has_sequences;

    bool is_rewriting;
    uint32_t position;
    uint32_t busy_until[SHARED_COUNT];
    unsigned turn;
} Scalarizer;

static Value *value_of(const Scalarizer *scalarizer, MachineValue value)
{
    return &scalarizer->values[value < scalarizer->value_count ? value : 0];
}

static bool is_uniform(const Scalarizer *scalarizer, const MachineOperand *operand)
{
    return operand->value ? value_of(scalarizer, operand->value)->is_uniform
                          : operand->kind != MACHINE_OPERAND_REGISTER || operand->file == FILE_SHARED;
}

/* ---- What is uniform, and for how long it lives ---- */

static bool has_scalar_form(const Scalarizer *scalarizer, const MachineInstruction *instruction)
{
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    if (!instruction->definition_count || instruction->definitions->file == FILE_ADDRESS ||
        (instruction->operand_count > MAX_SOURCES && instruction->opcode != MACHINE_COLLECT) ||
        machine_value(scalarizer->program, instruction->definitions->value)->is_variable)
        return false;
    switch (adreno_format(opcode)) {
    case FORMAT_MOVE:
    case FORMAT_ALU:
    case FORMAT_COMPARE:
    case FORMAT_MAD:
    case FORMAT_SHIFT:
    case FORMAT_SPECIAL:
    case FORMAT_UNIFORM_LOAD: return true;
    default:
        return instruction->opcode == MACHINE_SPLIT ||
               (instruction->opcode == MACHINE_COLLECT && instruction->flags & ADRENO_UNIFORM);
    }
}

static bool computes_uniform(const Scalarizer *scalarizer, const MachineInstruction *instruction)
{
    if (instruction->opcode == MACHINE_PHI) {
        /* Where one phi takes another's value, the copies would have to be parallel. */
        machine_foreach_operand (operand, instruction) {
            const MachineInstruction *source = machine_value(scalarizer->program, operand->value)->definition;
            if (operand->value && source->opcode == MACHINE_PHI && source->block == instruction->block)
                return false;
        }
        return instruction->flags & ADRENO_UNIFORM && instruction->definitions->size == FULL;
    }
    machine_foreach_operand (operand, instruction) {
        if (!is_uniform(scalarizer, operand))
            return false;
    }
    return has_scalar_form(scalarizer, instruction);
}

static bool loads_uniform(const Scalarizer *scalarizer, const MachineInstruction *instruction)
{
    return instruction->opcode == MACHINE_SPLIT
               ? value_of(scalarizer, instruction->operands->value)->is_loaded
               : !machine_is_pseudo(instruction) && instruction->flags & ADRENO_UNIFORM;
}

static void find_uniform_values(Scalarizer *scalarizer)
{
    uint32_t position = 0;
    machine_foreach_block (block, scalarizer->program) {
        machine_foreach_instruction (instruction, block) {
            position++;
            scalarizer->has_sequences |= adreno_has_trait(adreno_opcode_of(instruction), TRAIT_SEQUENCE);
            bool is_loaded = loads_uniform(scalarizer, instruction);
            if (!is_loaded && !computes_uniform(scalarizer, instruction))
                continue;
            scalarizer->has_work |= !is_loaded && !(instruction->flags & MACHINE_REMATERIALIZABLE);
            scalarizer->has_phis |= instruction->opcode == MACHINE_PHI;
            machine_foreach_definition (definition, instruction)
                scalarizer->values[definition->value] =
                    (Value){position, position, .is_uniform = true, .is_loaded = is_loaded};
        }
        scalarizer->block_ends[block->index] = ++position;
    }
    scalarizer->has_work |= scalarizer->program == scalarizer->generator->preamble;
}

/* `loops` are those around the use, outermost first. */
static void extend_life(Value *value, uint32_t position, const Interval *loops, uint32_t depth)
{
    if (!value->is_uniform)
        return;
    while (depth && loops[depth - 1].start > value->start)
        position = loops[--depth].end;
    value->end = MAX(value->end, position);
}

static uint32_t edge_between(const MachineBlock *from, const MachineBlock *to)
{
    uint32_t edge = 0;
    while (to->predecessors[MACHINE_LOGICAL].items[edge] != from)
        edge++;
    return edge;
}

#define foreach_phi_after(phi, block)                                                                        \
    for (uint32_t successor = 0; successor < (block)->successors[MACHINE_LOGICAL].count; successor++)        \
        machine_foreach_phi (phi, (block)->successors[MACHINE_LOGICAL].items[successor])

static void find_intervals(Scalarizer *scalarizer)
{
    ARRAY(Interval) loops = {0};
    uint32_t position = 0;
    machine_foreach_block (block, scalarizer->program) {
        const MachineBlocks *entries = &block->predecessors[MACHINE_LOGICAL];
        if (entries->count && entries->items[entries->count - 1]->index >= block->index)
            array_push(
                scalarizer->program->scratch, &loops,
                (Interval){position + 1, scalarizer->block_ends[entries->items[entries->count - 1]->index]});
        machine_foreach_instruction (instruction, block) {
            position++;
            for (unsigned i = 0; i < instruction->operand_count; i++) {
                Value *value = &scalarizer->values[instruction->operands[i].value];
                bool is_phi = instruction->opcode == MACHINE_PHI;
                if (value->is_uniform && (is_phi || instruction->opcode == MACHINE_COLLECT)) {
                    value->partner = instruction->definitions->value;
                    value->place = is_phi ? 0 : i;
                }
                if (!is_phi)
                    extend_life(value, position, loops.items, loops.count);
            }
        }
        position++;
        if (!block->successors[MACHINE_LOGICAL].count)
            continue;
        foreach_phi_after(phi, block)
            extend_life(&scalarizer->values[phi->operands[edge_between(block, phi->block)].value], position,
                        loops.items, loops.count);
        if (loops.count && loops.items[loops.count - 1].end == position)
            loops.count--;
    }
}

/* ---- What is worth it ---- */

/* Whether it takes the one place that the vector ALU has for a const or a shared register. */
static bool is_broadcast(const Scalarizer *scalarizer, const MachineOperand *operand)
{
    const Value *value = value_of(scalarizer, operand->value);
    return operand->kind == MACHINE_OPERAND_SPECIAL ||
           (operand->kind == MACHINE_OPERAND_REGISTER && operand->file == FILE_SHARED) ||
           (!scalarizer->is_rewriting && value->is_uniform && !value->is_loaded);
}

/* Of an instruction that is not scalar. */
static bool accepts_shared(const Scalarizer *scalarizer, const MachineInstruction *instruction,
                           unsigned index)
{
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    switch (adreno_format(opcode)) {
    case FORMAT_MOVE: return index == 0 && instruction->operand_count == 1;
    case FORMAT_ALU:
    case FORMAT_COMPARE:
        return index < 2 && (adreno_source_count(opcode) == 1 ||
                             !is_broadcast(scalarizer, &instruction->operands[!index]));
    case FORMAT_MAD:
    case FORMAT_SHIFT: return index != 1;
    case FORMAT_CONST_STORE:
    case FORMAT_UNIFORM_COPY: return true;
    default: return false;
    }
}

/* Whether the vector ALU could run it, and write a fiber's own register, with no further move. */
static bool works_as_vector(const Scalarizer *scalarizer, const MachineInstruction *instruction)
{
    if (machine_is_pseudo(instruction))
        return instruction->opcode == MACHINE_PHI;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].value && !accepts_shared(scalarizer, instruction, i))
            return false;
    }
    return adreno_opcode_of(instruction) != OP_LDC;
}

/* Only the middle source of category 3 cannot be shared. */
static void move_uniform_outward(const Scalarizer *scalarizer, MachineInstruction *instruction)
{
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    MachineOperand *sources = instruction->operands;
    if (adreno_category(opcode) != CATEGORY_ALU3 || !adreno_has_trait(opcode, TRAIT_COMMUTATIVE) ||
        !is_uniform(scalarizer, &sources[1]) || is_uniform(scalarizer, &sources[0]))
        return;
    MachineOperand middle = sources[0];
    sources[0] = sources[1];
    sources[1] = middle;
}

static void choose_unit(Scalarizer *scalarizer, MachineInstruction *instruction)
{
    Value *result = &scalarizer->values[instruction->definition_count ? instruction->definitions->value : 0];
    if (result->is_uniform && !result->is_loaded) {
        result->is_wanted = !result->needs_own_register || !works_as_vector(scalarizer, instruction);
        if (result->is_wanted)
            return;
    }
    move_uniform_outward(scalarizer, instruction);
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        Value *source = &scalarizer->values[instruction->operands[i].value];
        if (source->is_uniform && !accepts_shared(scalarizer, instruction, i))
            source->needs_own_register = true;
    }
}

static void choose_units(Scalarizer *scalarizer)
{
    machine_foreach_block_reverse (block, scalarizer->program) {
        machine_foreach_instruction_reverse (instruction, block)
            choose_unit(scalarizer, instruction);
    }
}

/* ---- Registers ---- */

static void occupy(Scalarizer *scalarizer, unsigned reg, unsigned count, uint32_t end)
{
    for (unsigned i = reg; i < reg + count; i++)
        scalarizer->busy_until[i] = MAX(scalarizer->busy_until[i], end);
}

/* They are taken in turn, which leaves the schedulers most freedom. Halves reach only the lower ones. */
static unsigned take_registers(Scalarizer *scalarizer, unsigned size, uint32_t end)
{
    unsigned count = divide_up(size, FULL), limit = size == HALF ? SHARED_COUNT / 2 : SHARED_COUNT;
    for (unsigned tried = 0; tried < limit; tried++) {
        unsigned reg = (scalarizer->turn + tried) % limit, free = 0;
        while (free < count && reg + free < limit &&
               scalarizer->busy_until[reg + free] < scalarizer->position)
            free++;
        if (free < count)
            continue;
        occupy(scalarizer, reg, count, end);
        scalarizer->turn = reg + count;
        return reg;
    }
    return NO_REGISTER;
}

static bool allocate(Scalarizer *scalarizer, MachineValue id, uint32_t end)
{
    Value *value = &scalarizer->values[id];
    if (value->is_wanted && !value->is_shared && !value->is_crowded_out) {
        value->reg = take_registers(scalarizer, machine_value(scalarizer->program, id)->class.size, end);
        value->is_shared = value->reg != NO_REGISTER;
        value->is_crowded_out = !value->is_shared;
    }
    return value->is_shared;
}

/* A part goes straight to its vector, and the next value of a loop's phi replaces the old one if that is
 * dead. */
static bool join_partner(Scalarizer *scalarizer, Value *value, unsigned size)
{
    if (!value->partner || size != FULL)
        return false;
    Value *partner = &scalarizer->values[value->partner];
    if (machine_value(scalarizer->program, value->partner)->definition->opcode == MACHINE_COLLECT
            ? !allocate(scalarizer, value->partner, partner->end)
            : !partner->is_shared || partner->start > value->start || partner->end > value->start ||
                  partner->has_successor)
        return false;
    partner->has_successor = true;
    value->is_shared = true;
    value->reg = partner->reg + value->place;
    occupy(scalarizer, value->reg, 1, value->end);
    return true;
}

/* ---- Rewriting ---- */

static MachineOperand shared_register(unsigned reg, MachineOperand like)
{
    MachineOperand operand = machine_register(FILE_SHARED, reg * FULL, like.size);
    operand.modifiers = like.modifiers;
    return operand;
}

static void define_shared(MachineInstruction *instruction, unsigned reg, unsigned size)
{
    instruction->definitions[0] = machine_register_definition(FILE_SHARED, reg * FULL, size);
    bool is_scalar = !adreno_is_asynchronous(adreno_opcode_of(instruction));
    machine_foreach_operand (operand, instruction)
        is_scalar &= !operand->value;
    instruction->flags = is_scalar ? ADRENO_SCALAR : 0;
}

static MachineOperand as_it_is(const Scalarizer *scalarizer, MachineOperand operand)
{
    const Value *value = value_of(scalarizer, operand.value);
    return value->is_shared ? shared_register(value->reg, operand) : operand;
}

static MachineInstruction *emit_move(MachineBuilder builder, MachineOperand source)
{
    AdrenoInstruction form = adreno_move_form(source.size, &source);
    return adreno_emit(&builder, &form, 1, 1, &source);
}

static void move_to_shared(const Scalarizer *scalarizer, MachineBuilder builder, unsigned reg,
                           MachineOperand source)
{
    const MachineInstruction *definition = machine_value(scalarizer->program, source.value)->definition;
    source = as_it_is(scalarizer, source);
    if (source.value && definition->flags & MACHINE_REMATERIALIZABLE && source.size == FULL &&
        adreno_is_plain_move(definition))
        source = definition->operands[0];
    bool is_there = source.kind == MACHINE_OPERAND_REGISTER && source.reg == reg * FULL;
    if (!is_there && source.kind != MACHINE_OPERAND_UNDEFINED)
        define_shared(emit_move(builder, source), reg, source.size);
}

static MachineOperand copy_to_own_register(Scalarizer *scalarizer, MachineBuilder builder,
                                           MachineOperand operand)
{
    Value *value = value_of(scalarizer, operand.value);
    if (!value->copy || machine_value(scalarizer->program, value->copy)->definition->block != builder.block)
        value->copy = machine_define(emit_move(builder, as_it_is(scalarizer, operand)), 0,
                                     adreno_class(operand.size, 1));
    operand.value = value->copy;
    return operand;
}

static void rewrite_as_vector(Scalarizer *scalarizer, MachineInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        MachineOperand *operand = &instruction->operands[i];
        if (!value_of(scalarizer, operand->value)->is_shared)
            continue;
        *operand = machine_is_pseudo(instruction) || accepts_shared(scalarizer, instruction, i)
                       ? as_it_is(scalarizer, *operand)
                       : copy_to_own_register(scalarizer, machine_before(instruction), *operand);
    }
}

/* It stays for the other readers in the block. */
static unsigned share_loaded(Scalarizer *scalarizer, MachineInstruction *reader, MachineOperand operand)
{
    Value *value = value_of(scalarizer, operand.value);
    if (value->moved_in == reader->block)
        return value->reg;
    value->reg =
        take_registers(scalarizer, FULL, MIN(value->end, scalarizer->block_ends[reader->block->index]));
    if (value->reg != NO_REGISTER) {
        value->moved_in = reader->block;
        move_to_shared(scalarizer, machine_before(reader), value->reg, operand);
    }
    return value->reg;
}

/* Brings the sources to shared registers, unless one is not there for lack of room. */
static bool share_operands(Scalarizer *scalarizer, MachineInstruction *instruction)
{
    uint8_t temporaries[MAX_SOURCES];
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const MachineOperand *operand = &instruction->operands[i];
        const Value *value = value_of(scalarizer, operand->value);
        temporaries[i] = NO_REGISTER;
        if (!operand->value || value->is_shared)
            continue;
        /* Some chips cannot move a half from a fiber to a shared register. */
        if (value->is_crowded_out || operand->size != FULL)
            return false;
        temporaries[i] = value->is_loaded ? share_loaded(scalarizer, instruction, *operand)
                                          : take_registers(scalarizer, FULL, scalarizer->position);
        if (temporaries[i] == NO_REGISTER)
            return false;
    }
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        MachineOperand *operand = &instruction->operands[i];
        if (temporaries[i] != NO_REGISTER && !value_of(scalarizer, operand->value)->is_loaded)
            move_to_shared(scalarizer, machine_before(instruction), temporaries[i], *operand);
        *operand = temporaries[i] != NO_REGISTER ? shared_register(temporaries[i], *operand)
                                                 : as_it_is(scalarizer, *operand);
    }
    return true;
}

/* A step towards the result of `whole`, in the same register. It is returned as a source. */
static MachineOperand emit_step(MachineInstruction *whole, unsigned reg, AdrenoOpcode opcode,
                                MachineOperand a, MachineOperand b)
{
    MachineBuilder builder = machine_before(whole);
    AdrenoInstruction form = {opcode, .destination.is_half = a.size == HALF};
    define_shared(adreno_emit(&builder, &form, 1, 2, (MachineOperand[]){a, b}), reg, a.size);
    return shared_register(reg, (MachineOperand){.size = a.size, .modifiers = a.modifiers & MODIFIER_HALF});
}

static bool takes_several_steps(const MachineInstruction *instruction)
{
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    return adreno_format(opcode) == FORMAT_MAD && opcode != OP_SEL_B16 && opcode != OP_SEL_B32;
}

/* The scalar ALU has no multiply-add or three-way add. Leaves the last addition. */
static void split_into_steps(MachineInstruction *instruction, unsigned reg)
{
    AdrenoInstruction form = adreno_form(instruction);
    MachineOperand *sources = instruction->operands, sixteen = machine_constant(16, FULL);
    if (form.opcode == OP_MADSH_M16) {
        sources[1] = emit_step(instruction, reg, OP_SHR_B, sources[1], sixteen);
        sources[1] = emit_step(instruction, reg, OP_MULL_U, sources[1], sources[0]);
        sources[0] = emit_step(instruction, reg, OP_SHL_B, sources[1], sixteen);
    } else {
        AdrenoOpcode first = adreno_has_trait(form.opcode, TRAIT_FLOAT) ? OP_MUL_F
                             : form.opcode == OP_MAD_S24                ? OP_MUL_S24
                             : form.opcode == OP_MAD_U24                ? OP_MUL_U24
                                                                        : OP_ADD_U;
        sources[0] = emit_step(instruction, reg, first, sources[1], sources[0]);
    }
    sources[1] = sources[2];
    instruction->operand_count = 2;
    form.opcode = adreno_has_trait(form.opcode, TRAIT_FLOAT) ? OP_ADD_F : OP_ADD_U;
    adreno_set_form(instruction, &form);
}

/* Without scalar predicates, a comparison that the vector ALU cannot make takes a second. */
static bool rewrite_comparison(Scalarizer *scalarizer, MachineInstruction *instruction)
{
    if (scalarizer->generator->chip->has_scalar_predicates) {
        if (!share_operands(scalarizer, instruction))
            return false;
        instruction->flags |= ADRENO_SCALAR;
        return true;
    }
    MachineOperand sources[] = {as_it_is(scalarizer, instruction->operands[0]),
                                as_it_is(scalarizer, instruction->operands[1])};
    if (!is_broadcast(scalarizer, &sources[0]) || !is_broadcast(scalarizer, &sources[1]))
        return false;
    unsigned reg = take_registers(scalarizer, FULL, scalarizer->position);
    if (reg == NO_REGISTER)
        return false;
    MachineBuilder builder = machine_before(instruction);
    AdrenoInstruction form = adreno_form(instruction);
    define_shared(adreno_emit(&builder, &form, 1, 2, sources), reg, FULL);
    adreno_set_form(instruction, &(AdrenoInstruction){OP_CMPS_S, .mode = CONDITION_NE});
    instruction->operands[0] = machine_register(FILE_SHARED, reg * FULL, FULL);
    instruction->operands[1] = machine_constant(0, FULL);
    return true;
}

static bool rewrite_split(Scalarizer *scalarizer, MachineInstruction *split)
{
    const Value *vector = &scalarizer->values[split->operands->value];
    for (unsigned i = 0; i < split->definition_count; i++) {
        Value *part = &scalarizer->values[split->definitions[i].value];
        part->is_shared = vector->is_shared;
        part->is_crowded_out = !vector->is_shared;
        part->reg = vector->reg + i;
        occupy(scalarizer, part->reg, vector->is_shared, part->end);
    }
    if (vector->is_shared)
        machine_remove(split);
    return vector->is_shared;
}

static bool rewrite_collect(Scalarizer *scalarizer, MachineInstruction *collect)
{
    const Value *vector = &scalarizer->values[collect->definitions->value];
    if (!allocate(scalarizer, collect->definitions->value, vector->end))
        return false;
    for (unsigned i = 0; i < collect->operand_count; i++)
        move_to_shared(scalarizer, machine_before(collect), vector->reg + i, collect->operands[i]);
    machine_remove(collect);
    return true;
}

static bool has_crowded_operand(const Scalarizer *scalarizer, const MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (value_of(scalarizer, operand->value)->is_crowded_out)
            return true;
    }
    return false;
}

static bool rewrite_as_scalar(Scalarizer *scalarizer, MachineInstruction *instruction)
{
    MachineDefinition definition = instruction->definitions[0];
    Value *result = &scalarizer->values[definition.value];
    if (instruction->opcode == MACHINE_SPLIT)
        return rewrite_split(scalarizer, instruction);
    if (instruction->opcode == MACHINE_COLLECT)
        return rewrite_collect(scalarizer, instruction);
    if (definition.file == FILE_PREDICATE)
        return rewrite_comparison(scalarizer, instruction);

    bool has_steps = takes_several_steps(instruction);
    bool is_from_halves = has_steps && instruction->operands->size == HALF;
    bool has_room = !has_crowded_operand(scalarizer, instruction) &&
                    (!is_from_halves || definition.size == HALF) &&
                    ((!has_steps && join_partner(scalarizer, result, definition.size)) ||
                     allocate(scalarizer, definition.value, result->end));
    if (!has_room || !share_operands(scalarizer, instruction)) {
        result->is_shared = false;
        result->is_crowded_out = true;
        return false;
    }
    if (has_steps)
        split_into_steps(instruction, result->reg);
    if (adreno_opcode_of(instruction) == OP_LDC) {
        AdrenoInstruction form = adreno_form(instruction);
        form.flags |= FLAG_TO_SHARED;
        adreno_set_form(instruction, &form);
    }
    define_shared(instruction, result->reg, definition.size);
    return true;
}

/* The fibers' own phis read the shared registers before the shared phis overwrite them. */
static void leave_block(Scalarizer *scalarizer, MachineBlock *block)
{
    MachineBuilder builder = machine_at_exit(block, MACHINE_LOGICAL);
    foreach_phi_after(phi, block)
    {
        const Value *value = &scalarizer->values[phi->definitions->value];
        uint32_t last_entry =
            scalarizer
                ->block_ends[phi->block->predecessors[MACHINE_LOGICAL].items[phi->operand_count - 1]->index];
        MachineOperand *operand = &phi->operands[edge_between(block, phi->block)];
        if (!allocate(scalarizer, phi->definitions->value, MAX(value->end, last_entry)) &&
            value_of(scalarizer, operand->value)->is_shared)
            *operand = copy_to_own_register(scalarizer, builder, *operand);
    }
    foreach_phi_after(phi, block)
    {
        const Value *value = &scalarizer->values[phi->definitions->value];
        if (value->is_shared)
            move_to_shared(scalarizer, builder, value->reg, phi->operands[edge_between(block, phi->block)]);
    }
}

static void rewrite_block(Scalarizer *scalarizer, MachineBlock *block)
{
    machine_foreach_instruction_safe (instruction, block) {
        scalarizer->position++;
        if (instruction->opcode == MACHINE_PHI)
            continue;
        const Value *result =
            value_of(scalarizer, instruction->definition_count ? instruction->definitions->value : 0);
        if (!result->is_wanted || !rewrite_as_scalar(scalarizer, instruction))
            rewrite_as_vector(scalarizer, instruction);
    }
    scalarizer->position++;
    leave_block(scalarizer, block);
}

static void remove_shared_phis(const Scalarizer *scalarizer)
{
    machine_foreach_block (block, scalarizer->program) {
        machine_foreach_instruction_safe (phi, block) {
            if (phi->opcode == MACHINE_PHI && scalarizer->values[phi->definitions->value].is_shared)
                machine_remove(phi);
        }
    }
}

void adreno_use_scalar_alu(MachineProgram *program)
{
    const AdrenoGenerator *generator = adreno_context(program)->generator;
    if (!generator->chip->has_scalar_alu)
        return;
    Scalarizer scalarizer = {generator, program,
                             .values = arena_array(program->scratch, Value, program->values.count),
                             .value_count = program->values.count,
                             .block_ends = arena_array(program->scratch, uint32_t, program->blocks.count)};
    find_uniform_values(&scalarizer);
    if (!scalarizer.has_work)
        return;
    find_intervals(&scalarizer);
    choose_units(&scalarizer);
    if (scalarizer.has_phis) /* for what comes round a loop */
        choose_units(&scalarizer);

    scalarizer.is_rewriting = true;
    occupy(&scalarizer, 0, adreno_mask_length(generator->launch->workgroup_id_mask), UINT32_MAX);
    if (scalarizer.has_sequences)
        occupy(&scalarizer, FIRST_FREE_SHARED - REGISTER_FIRST_SHARED, SEQUENCE_TEMPORARIES, UINT32_MAX);
    machine_foreach_block (block, program)
        rewrite_block(&scalarizer, block);
    if (scalarizer.has_phis)
        remove_shared_phis(&scalarizer);
    machine_remove_dead_code(program);
}
