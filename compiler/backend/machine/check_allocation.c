/* Runs the allocated program on names instead of numbers. It shares nothing with the allocator. */
#include "backend/machine/internal.h"

/* A unit of a value; 0 if unknown. */
typedef uint64_t Content;

typedef struct {
    MachineProgram *program;
    MachineGraph graph;
    uint32_t bases[MACHINE_MAX_FILES + 1]; /* of each file in a state; those of the other graph are empty */
    bool is_final;
} Checker;

static Content content_of(MachineValue value, unsigned offset)
{
    return value ? (Content)value << 8 | offset : 0;
}

static bool is_tracked(const Checker *checker, unsigned file)
{
    return machine_file_graph(checker->program, file) == checker->graph;
}

static void require(const Checker *checker, bool condition, const MachineInstruction *instruction,
                    const char *fault)
{
    if (condition || !checker->is_final)
        return;
    Text text = {.arena = checker->program->scratch};
    machine_print_instruction(&text, instruction);
    machine_internal_error(checker->program, "register allocation left %s in block %u: %s", fault,
                           instruction->block->index, text_string(&text));
}

static bool holds(const Checker *checker, const Content *state, unsigned file, unsigned reg,
                  const MachineOperand *operand)
{
    for (unsigned i = 0; i < operand->size; i++) {
        if (state[checker->bases[file] + reg + i] != content_of(operand->value, operand->offset + i))
            return false;
    }
    return true;
}

static bool overlap(unsigned a, unsigned a_size, unsigned b, unsigned b_size)
{
    return a < b + b_size && b < a + a_size;
}

static void check_constraints(const Checker *checker, const MachineInstruction *instruction,
                              const MachineDefinition *definition)
{
    const MachineProgram *program = checker->program;
    const MachineValueInfo *info = machine_value(program, definition->value);
    unsigned end = definition->reg + definition->size;
    if (definition->value && !definition->is_fixed && definition->reg != info->hint) {
        require(checker, definition->reg % info->class.alignment == 0, instruction, "a misaligned register");
        require(checker,
                end <= program->limit.units[definition->file] &&
                    (!info->class.limit || end <= info->class.limit),
                instruction, "a register above the limit");
    }
    if (machine_is_tied(definition)) {
        require(checker, instruction->operands[definition->tie - 1].reg == definition->reg, instruction,
                "a broken tie");
    } else if (definition->is_early) {
        machine_foreach_operand (operand, instruction)
            require(checker,
                    !operand->value || operand->file != definition->file ||
                        !overlap(operand->reg, operand->size, definition->reg, definition->size),
                    instruction, "an early definition on an operand");
    }
}

/* The operand that a copy of the allocator's moves to `definition`, or NULL. */
static const MachineOperand *moved_operand(const MachineInstruction *instruction,
                                           const MachineDefinition *definition)
{
    if (instruction->opcode != MACHINE_COPY || !instruction->fields[MACHINE_FIELD_IS_MOVE])
        return NULL;
    return &instruction->operands[definition - instruction->definitions];
}

static void define(const Checker *checker, Content *state, const MachineInstruction *instruction,
                   const MachineDefinition *definition)
{
    const MachineOperand *moved = moved_operand(instruction, definition);
    Content *units = &state[checker->bases[definition->file] + definition->reg];
    if (moved) {
        for (unsigned i = 0; i < definition->size; i++)
            units[i] = content_of(moved->value, moved->offset + i);
        return;
    }
    /* What a variable or phi held before is stale, wherever it was moved to. */
    if (instruction->opcode == MACHINE_PHI ||
        machine_value(checker->program, definition->value)->is_variable) {
        for (uint32_t i = 0; i < checker->bases[MACHINE_MAX_FILES]; i++)
            state[i] = state[i] >> 8 == definition->value ? 0 : state[i];
    }
    check_constraints(checker, instruction, definition);
    for (unsigned i = 0; i < definition->size; i++)
        units[i] = content_of(definition->value, i);
}

static void check_phi_operands(const Checker *checker, const MachineBlock *from, const MachineBlock *to,
                               const Content *state)
{
    const MachineBlocks *predecessors = &to->predecessors[checker->graph];
    for (uint32_t i = 0; i < predecessors->count; i++) {
        if (predecessors->items[i] != from)
            continue;
        machine_foreach_phi (phi, to) {
            const MachineDefinition *definition = phi->definitions;
            if (is_tracked(checker, definition->file) && phi->operands[i].value)
                require(checker, holds(checker, state, definition->file, definition->reg, &phi->operands[i]),
                        phi, "a phi without its operand");
        }
    }
}

static void run_block(void *context, MachineBlock *block, void *state)
{
    const Checker *checker = context;
    machine_foreach_instruction (instruction, block) {
        machine_foreach_operand (operand, instruction) {
            if (instruction->opcode != MACHINE_PHI && operand->value && is_tracked(checker, operand->file))
                require(checker, holds(checker, state, operand->file, operand->reg, operand), instruction,
                        "an operand without its value");
        }
        machine_foreach_definition (definition, instruction) {
            if (is_tracked(checker, definition->file) && definition->reg != MACHINE_NO_REGISTER)
                define(checker, state, instruction, definition);
        }
    }
    for (uint32_t i = 0; checker->is_final && i < block->successors[checker->graph].count; i++)
        check_phi_operands(checker, block, block->successors[checker->graph].items[i], state);
}

static bool keep_common(void *context, void *state, const void *incoming)
{
    const Checker *checker = context;
    Content *units = state;
    bool has_changed = false;
    for (uint32_t i = 0; i < checker->bases[MACHINE_MAX_FILES]; i++) {
        if (units[i] && units[i] != ((const Content *)incoming)[i]) {
            units[i] = 0;
            has_changed = true;
        }
    }
    return has_changed;
}

static MachineDemand highest_registers(const MachineProgram *program)
{
    MachineDemand ends = {0};
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            machine_foreach_definition (definition, instruction) {
                if (definition->reg != MACHINE_NO_REGISTER)
                    ends.units[definition->file] =
                        MAX(ends.units[definition->file], (uint32_t)definition->reg + definition->size);
            }
            machine_foreach_operand (operand, instruction) {
                if (operand->value && instruction->opcode != MACHINE_PHI)
                    ends.units[operand->file] =
                        MAX(ends.units[operand->file], (uint32_t)operand->reg + operand->size);
            }
        }
    }
    return ends;
}

void machine_check_allocation(MachineProgram *program)
{
    MachineDemand ends = highest_registers(program);
    for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
        Checker checker = {.program = program, .graph = graph};
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
            checker.bases[file + 1] =
                checker.bases[file] + (is_tracked(&checker, file) ? ends.units[file] : 0);
        MachineFlow flow = {
            .state_size = (checker.bases[MACHINE_MAX_FILES] + 1) * sizeof(Content),
            .transfer = run_block,
            .join = keep_common,
            .context = &checker,
        };
        void **starts = machine_solve_flow(program, &flow, graph);
        checker.is_final = true;
        machine_foreach_block (block, program) {
            if (starts[block->index])
                run_block(&checker, block, starts[block->index]);
        }
    }
}
