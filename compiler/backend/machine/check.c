/* Checks the rules that machine.h states. */
#include "backend/machine/internal.h"

typedef struct {
    MachineProgram *program;
    const char *pass;
    const MachineBlock *block;
    const MachineInstruction *instruction;
} Checker;

static void require(const Checker *checker, bool condition, const char *fault)
{
    if (condition)
        return;
    Text text = {.arena = checker->program->scratch};
    if (checker->instruction)
        machine_print_instruction(&text, checker->instruction);
    machine_internal_error(checker->program, "after %s, %s in block %u: %s", checker->pass, fault,
                           checker->block->index, text_string(&text));
}

static void check_edges(const Checker *checker, MachineGraph graph)
{
    const MachineBlock *block = checker->block;
    for (uint32_t i = 0; i < block->predecessors[graph].count; i++) {
        const MachineBlock *from = block->predecessors[graph].items[i];
        require(checker, block->index != 0, "a predecessor");
        require(checker, machine_block_at(checker->program, from->index) == from,
                "a predecessor that is not placed");
        bool is_matched = false;
        for (uint32_t j = 0; j < from->successors[graph].count; j++)
            is_matched |= from->successors[graph].items[j] == block;
        require(checker, is_matched, "an edge that its other end lacks");
    }
    for (uint32_t i = 0; i < block->successors[graph].count; i++) {
        const MachineBlock *to = block->successors[graph].items[i];
        require(checker, machine_block_at(checker->program, to->index) == to,
                "a successor that is not placed");
    }
}

static void check_register(const Checker *checker, unsigned file, unsigned reg, unsigned size)
{
    require(checker, file < MACHINE_MAX_FILES && checker->program->target->files[file].name,
            "an unknown file");
    require(checker, size && reg + size <= MACHINE_MAX_UNITS, "a register outside its file");
}

static MachineClass checked_class(const Checker *checker, MachineValue value)
{
    require(checker, value && value < checker->program->values.count, "an unknown value");
    return machine_value(checker->program, value)->class;
}

static void check_operand(const Checker *checker, const MachineOperand *operand)
{
    bool is_allocated = checker->program->is_allocated;
    if (machine_is_register(operand))
        check_register(checker, operand->file,
                       operand->is_fixed || is_allocated || !operand->value ? operand->reg : 0,
                       operand->size);
    if (is_allocated)
        return;
    require(checker, !operand->modifiers || !machine_is_pseudo(checker->instruction), "a modifier");
    if (operand->kind != MACHINE_OPERAND_VALUE) {
        require(checker, !operand->value, "a value in an operand of another kind");
        return;
    }
    MachineClass class = checked_class(checker, operand->value);
    require(checker, operand->file == class.file && operand->offset + operand->size <= class.size,
            "an operand outside its value");
}

static void check_definition(const Checker *checker, const MachineDefinition *definition)
{
    bool is_allocated = checker->program->is_allocated;
    check_register(checker, definition->file, definition->is_fixed || is_allocated ? definition->reg : 0,
                   definition->size);
    if (is_allocated)
        return;
    if (!definition->value) {
        require(checker, definition->is_fixed && !definition->tie, "a definition of nothing");
        return;
    }
    MachineClass class = checked_class(checker, definition->value);
    require(checker, definition->file == class.file && definition->size == class.size,
            "a definition unlike its value");
    require(checker, definition->tie <= checker->instruction->operand_count, "a tie to no operand");
    if (machine_is_tied(definition)) {
        const MachineOperand *operand = &checker->instruction->operands[definition->tie - 1];
        require(checker, !machine_is_register(operand) || operand->size == class.size,
                "a tie between unlike sizes");
    }
}

static void check_source(const Checker *checker, const MachineDefinition *definition,
                         const MachineOperand *source)
{
    const MachineFile *files = checker->program->target->files;
    require(checker,
            !machine_is_register(source) ||
                files[source->file].unit_bits == files[definition->file].unit_bits,
            "a copy between unlike units");
}

static void check_whole_source(const Checker *checker, const MachineDefinition *definition,
                               const MachineOperand *source)
{
    check_source(checker, definition, source);
    require(checker, !machine_is_register(source) || source->size == definition->size,
            "a copy between unlike sizes");
}

static void check_pseudo(const Checker *checker, const MachineInstruction *instruction)
{
    unsigned defined = 0;
    unsigned read = 0;
    machine_foreach_definition (definition, instruction)
        defined += definition->size;
    machine_foreach_operand (operand, instruction)
        read += operand->size;

    switch (instruction->opcode) {
    case MACHINE_PHI:
        require(checker, !instruction->previous || instruction->previous->opcode == MACHINE_PHI,
                "a late phi");
        require(checker,
                instruction->definition_count == 1 && !instruction->definitions->is_fixed &&
                    instruction->operand_count ==
                        checker->block->predecessors[machine_phi_graph(instruction)].count,
                "a phi unlike its block's edges");
        machine_foreach_operand (operand, instruction)
            check_whole_source(checker, instruction->definitions, operand);
        break;
    case MACHINE_COPY:
        require(checker, instruction->definition_count == instruction->operand_count, "an unbalanced copy");
        for (unsigned i = 0; i < instruction->operand_count; i++)
            check_whole_source(checker, &instruction->definitions[i], &instruction->operands[i]);
        break;
    case MACHINE_COLLECT:
        require(checker, instruction->definition_count == 1 && defined == read, "parts that do not add up");
        machine_foreach_operand (operand, instruction)
            check_source(checker, instruction->definitions, operand);
        break;
    case MACHINE_SPLIT:
        require(checker, instruction->operand_count == 1 && defined == read, "parts that do not add up");
        machine_foreach_definition (definition, instruction)
            check_source(checker, definition, instruction->operands);
        break;
    case MACHINE_INPUT:
        require(checker, !checker->block->index && !instruction->previous, "a late input");
        break;
    default: break;
    }
}

/* Before allocation: what may stand before the logical start, and after the logical end and a terminator. */
static void check_order(Checker *checker)
{
    const MachineInstruction *early = NULL;
    bool has_ended = false;
    machine_foreach_instruction (instruction, checker->block) {
        checker->instruction = instruction;
        bool is_per_invocation = instruction->opcode != MACHINE_PHI && instruction->opcode != MACHINE_INPUT &&
                                 machine_is_per_invocation(instruction);
        require(checker, !early || !(instruction->flags & MACHINE_LOGICAL_START), "a late logical start");
        has_ended |= (instruction->flags & MACHINE_LOGICAL_END) != 0;
        require(checker, !has_ended || !is_per_invocation, "work after the logical end");
        require(checker,
                !instruction->previous || !(instruction->previous->flags & MACHINE_TERMINATOR) ||
                    instruction->flags & MACHINE_TERMINATOR,
                "work after a terminator");
        if (is_per_invocation)
            early = instruction;
    }
}

static void check_block(Checker *checker)
{
    const MachineBlock *block = checker->block;
    check_edges(checker, MACHINE_LOGICAL);
    check_edges(checker, MACHINE_LINEAR);
    const MachineInstruction *previous = NULL;
    machine_foreach_instruction (instruction, block) {
        require(checker, instruction->block == block && instruction->previous == previous, "a broken list");
        checker->instruction = previous = instruction;
        machine_foreach_operand (operand, instruction)
            check_operand(checker, operand);
        machine_foreach_definition (definition, instruction)
            check_definition(checker, definition);
        check_pseudo(checker, instruction);
    }
    require(checker, block->last == previous, "a broken list");
    if (!checker->program->is_allocated)
        check_order(checker);
}

void machine_check(MachineProgram *program, const char *pass)
{
    if (!program->job->optimizer->check)
        return;
    machine_foreach_block (block, program)
        check_block(&(Checker){program, pass, block, NULL});
    /* Liveness fails on a use that some path reaches without a definition. */
    if (!program->is_allocated)
        machine_compute_liveness(program);
}
