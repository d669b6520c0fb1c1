/* Reuses the results of equal instructions that dominate, and looks through plain copies. Selection repeats
 * itself in ways that the optimizer could not see: constants, descriptor loads, moves between files. */
#include "backend/machine/internal.h"

#include <string.h>

/* A block dominates those whose `enter` lies within its own `size` of its own. */
typedef struct {
    uint32_t parent, enter, size, next_child;
} DominatorNode;

typedef struct {
    MachineInstruction *instruction;
    uint32_t mask_epoch, mode_epoch;
} Entry;

typedef struct {
    MachineProgram *program;
    DominatorNode *dominators[MACHINE_GRAPHS];
    MachineValue *replacements;
    uint32_t *uses;
    Entry **spared; /* by value: its only user, which is not among the entries */
    HashSet entries;
    uint32_t mask_epoch; /* counts blocks and writes of the execution mask */
    uint32_t
        mode_epoch; /* counts those writes that are not control flow, such as waking helper invocations */
} Numbering;

static uint32_t find_dominator(const DominatorNode *nodes, const MachineBlock *block, MachineGraph graph)
{
    uint32_t common = block->index;
    for (uint32_t i = block->predecessors[graph].count; i--;) {
        uint32_t other = block->predecessors[graph].items[i]->index;
        if (other >= block->index)
            continue;
        if (common == block->index)
            common = other;
        while (common != other) {
            if (common > other)
                common = nodes[common].parent;
            else
                other = nodes[other].parent;
        }
    }
    return common == block->index ? 0 : common;
}

static DominatorNode *find_dominators(const MachineProgram *program, MachineGraph graph)
{
    DominatorNode *nodes = arena_array(program->scratch, DominatorNode, program->blocks.count);
    machine_foreach_block (block, program)
        nodes[block->index] =
            (DominatorNode){.parent = find_dominator(nodes, block, graph), .size = 1, .next_child = 1};
    for (uint32_t i = program->blocks.count; --i;)
        nodes[nodes[i].parent].size += nodes[i].size;
    for (uint32_t i = 1; i < program->blocks.count; i++) {
        DominatorNode *parent = &nodes[nodes[i].parent];
        nodes[i].enter = parent->enter + parent->next_child;
        parent->next_child += nodes[i].size;
    }
    return nodes;
}

static bool same_operand(const MachineOperand *a, const MachineOperand *b)
{
    return a->kind == b->kind && a->value == b->value && a->bits == b->bits && a->modifiers == b->modifiers &&
           a->size == b->size && a->offset == b->offset && a->is_fixed == b->is_fixed &&
           (!a->is_fixed || a->reg == b->reg);
}

static bool is_equal(const void *item, const void *key)
{
    const MachineInstruction *a = ((const Entry *)item)->instruction;
    const MachineInstruction *b = key;
    if (a->opcode != b->opcode || a->flags != b->flags || a->operand_count != b->operand_count ||
        a->definition_count != b->definition_count || memcmp(a->fields, b->fields, sizeof a->fields) != 0)
        return false;
    for (unsigned i = 0; i < a->operand_count; i++) {
        if (!same_operand(&a->operands[i], &b->operands[i]))
            return false;
    }
    for (unsigned i = 0; i < a->definition_count; i++) {
        if (!machine_same_class(b->block->program, a->definitions[i].value, b->definitions[i].value))
            return false;
    }
    return true;
}

static uint32_t hash_instruction(const MachineInstruction *instruction)
{
    uint64_t sum = instruction->opcode;
    for (unsigned i = 0; i < MACHINE_FIELDS; i++)
        sum = sum * 1021 + instruction->fields[i];
    uint32_t hash = hash_combine(0, sum);
    machine_foreach_operand (operand, instruction)
        hash = hash_combine(hash, operand->bits + operand->value + ((uint64_t)operand->offset << 32));
    return hash;
}

/* Lengthening the life of a value in a fixed register, or in a file of a few, would only cause copies. */
static bool can_share(const Numbering *numbering, const MachineInstruction *instruction)
{
    enum { FEW_REGISTERS = 4 };
    const MachineProgram *program = numbering->program;
    if (machine_has_side_effect(instruction) || instruction->reads & ~program->target->execution_mask ||
        (machine_is_pseudo(instruction) && !machine_is_copy(instruction)) ||
        !instruction->definitions[0].value)
        return false;
    machine_foreach_definition (definition, instruction) {
        if (definition->value && (machine_value(program, definition->value)->is_variable ||
                                  (definition->is_fixed && numbering->uses[definition->value]) ||
                                  program->target->files[definition->file].allocatable <= FEW_REGISTERS))
            return false;
    }
    machine_foreach_operand (operand, instruction) {
        if (operand->kind == MACHINE_OPERAND_REGISTER || machine_value(program, operand->value)->is_variable)
            return false;
    }
    return true;
}

static bool is_available(const Numbering *numbering, const Entry *entry,
                         const MachineInstruction *instruction)
{
    const MachineBlock *from = entry->instruction->block;
    const MachineBlock *to = instruction->block;
    bool has_uniform_result = false;
    machine_foreach_definition (definition, instruction)
        has_uniform_result |=
            definition->value && numbering->program->target->files[definition->file].is_uniform;
    bool is_per_invocation = machine_is_per_invocation(instruction);

    /* A lane mask has bits for the active invocations only. Gathering a vector or making a constant again is
     * cheaper than keeping it. */
    if (instruction->flags & (MACHINE_CONVERGENT | MACHINE_REMATERIALIZABLE) || instruction->reads ||
        (is_per_invocation && has_uniform_result) ||
        (is_per_invocation && instruction->opcode == MACHINE_COLLECT))
        return entry->mask_epoch == numbering->mask_epoch;
    if (is_per_invocation && entry->mode_epoch != numbering->mode_epoch)
        return false;
    const DominatorNode *nodes = numbering->dominators[is_per_invocation ? MACHINE_LOGICAL : MACHINE_LINEAR];
    return nodes[to->index].enter - nodes[from->index].enter < nodes[from->index].size;
}

static bool is_plain_copy(const MachineProgram *program, const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_COPY || instruction->definition_count != 1)
        return false;
    const MachineOperand *source = instruction->operands;
    const MachineDefinition *definition = instruction->definitions;
    return source->value && !source->is_fixed && !definition->is_fixed &&
           machine_same_class(program, source->value, definition->value);
}

static HashSlot *slot_for(Numbering *numbering, const MachineInstruction *instruction)
{
    return hash_set_slot(numbering->program->scratch, &numbering->entries, hash_instruction(instruction),
                         is_equal, instruction);
}

static void replace_value(Numbering *numbering, MachineValue value, MachineValue replacement)
{
    Entry *user = numbering->spared[replacement];
    if (user)
        slot_for(numbering, user->instruction)->item = user;
    numbering->spared[replacement] = NULL;
    numbering->replacements[value] = replacement;
    numbering->uses[replacement] += numbering->uses[value];
}

/* An equal instruction would be a second user. This spares most the search. */
static MachineValue operand_to_itself(const Numbering *numbering, const MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (numbering->uses[operand->value] == 1)
            return operand->value;
    }
    return 0;
}

static void number_instruction(Numbering *numbering, MachineInstruction *instruction)
{
    MachineProgram *program = numbering->program;
    if (is_plain_copy(program, instruction)) {
        replace_value(numbering, instruction->definitions->value, instruction->operands->value);
        machine_remove(instruction);
        return;
    }
    MachineValue own = operand_to_itself(numbering, instruction);
    HashSlot *slot = own ? NULL : slot_for(numbering, instruction);
    Entry *entry = slot ? slot->item : NULL;
    if (entry && is_available(numbering, entry, instruction)) {
        for (unsigned i = 0; i < instruction->definition_count; i++)
            replace_value(numbering, instruction->definitions[i].value,
                          entry->instruction->definitions[i].value);
        machine_remove(instruction);
        return;
    }
    entry = entry ? entry : arena_new(program->scratch, Entry);
    *entry = (Entry){instruction, numbering->mask_epoch, numbering->mode_epoch};
    if (own)
        numbering->spared[own] = entry;
    else
        slot->item = entry;
}

static void replace_operands(const Numbering *numbering, MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (numbering->replacements[operand->value])
            operand->value = numbering->replacements[operand->value];
    }
}

void machine_number_values(MachineProgram *program)
{
    machine_find_definitions(program);
    Numbering numbering = {
        .program = program,
        .dominators = {find_dominators(program, MACHINE_LOGICAL), find_dominators(program, MACHINE_LINEAR)},
        .replacements = arena_array(program->scratch, MachineValue, program->values.count),
        .uses = machine_count_uses(program),
        .spared = arena_array(program->scratch, Entry *, program->values.count),
    };
    machine_foreach_block (block, program) {
        numbering.mask_epoch++;
        machine_foreach_instruction_safe (instruction, block) {
            replace_operands(&numbering, instruction);
            if (instruction->writes & program->target->execution_mask) {
                numbering.mask_epoch++;
                numbering.mode_epoch += !(instruction->flags &
                                          (MACHINE_LOGICAL_START | MACHINE_LOGICAL_END | MACHINE_TERMINATOR));
            }
            if (can_share(&numbering, instruction))
                number_instruction(&numbering, instruction);
        }
    }
    machine_foreach_block (block, program) {
        machine_foreach_phi (phi, block)
            replace_operands(&numbering, phi);
    }
}
