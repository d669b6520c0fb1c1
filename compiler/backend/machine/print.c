/* The machine IR as text, the same for every target. */
#include "backend/machine/passes.h"

#include <inttypes.h>

static const char *const pseudo_names[MACHINE_FIRST_TARGET_OPCODE] = {
    [MACHINE_PHI] = "phi",       [MACHINE_COPY] = "copy",   [MACHINE_COLLECT] = "collect",
    [MACHINE_SPLIT] = "split",   [MACHINE_INPUT] = "input", [MACHINE_SPILL] = "spill",
    [MACHINE_RELOAD] = "reload",
};

static void print_register(Text *text, const MachineProgram *program, unsigned file, unsigned reg,
                           unsigned size)
{
    text_format(text, "%s%u", program->target->files[file].name, reg);
    if (size > 1)
        text_format(text, "-%u", reg + size - 1);
}

static void print_definition(Text *text, const MachineProgram *program, const MachineDefinition *definition)
{
    if (definition->value && !program->is_allocated)
        text_format(text, "%%%u:", definition->value);
    if (definition->is_fixed || program->is_allocated)
        print_register(text, program, definition->file, definition->reg, definition->size);
    else
        text_format(text, "%s*%u", program->target->files[definition->file].name, definition->size);
    if (definition->tie)
        text_format(text, "(tie %u)", definition->tie - 1);
    if (definition->is_early)
        text_format(text, "(early)");
}

static void print_value(Text *text, const MachineProgram *program, const MachineOperand *operand)
{
    text_format(text, "%%%u", operand->value);
    if (operand->value < program->values.count &&
        operand->size != machine_value(program, operand->value)->class.size)
        text_format(text, "[%u+%u]", operand->offset, operand->size);
    if (operand->is_fixed) {
        text_format(text, ":");
        print_register(text, program, operand->file, operand->reg, operand->size);
    }
}

static void print_operand(Text *text, const MachineProgram *program, const MachineOperand *operand)
{
    if (operand->kind == MACHINE_OPERAND_VALUE && !program->is_allocated)
        print_value(text, program, operand);
    else if (machine_is_register(operand))
        print_register(text, program, operand->file, operand->reg, operand->size);
    else if (operand->kind == MACHINE_OPERAND_UNDEFINED)
        text_format(text, "undefined");
    else
        text_format(text, "%s0x%" PRIx64, operand->kind == MACHINE_OPERAND_SPECIAL ? "special " : "",
                    operand->bits);
    if (operand->modifiers)
        text_format(text, "{%x}", operand->modifiers);
}

void machine_print_instruction(Text *text, const MachineInstruction *instruction)
{
    const MachineProgram *program = instruction->block->program;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        print_definition(text, program, &instruction->definitions[i]);
        text_format(text, i + 1 < instruction->definition_count ? ", " : " = ");
    }
    text_format(text, "%s",
                machine_is_pseudo(instruction) ? pseudo_names[instruction->opcode]
                                               : program->target->opcode_name(instruction->opcode));
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        text_format(text, i ? ", " : " ");
        print_operand(text, program, &instruction->operands[i]);
    }
    if (instruction->target)
        text_format(text, " -> block %u", instruction->target->index);
    for (unsigned i = 0; i < MACHINE_FIELDS && instruction->opcode != MACHINE_INPUT; i++) {
        if (instruction->fields[i])
            text_format(text, " f%u=0x%x", i, instruction->fields[i]);
    }
}

void machine_print(Text *text, const MachineProgram *program)
{
    static const char *const graph_names[MACHINE_GRAPHS] = {"logical", "linear"};
    machine_foreach_block (block, program) {
        text_format(text, "block %u:", block->index);
        for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
            if (block->predecessors[graph].count)
                text_format(text, " %s from", graph_names[graph]);
            for (uint32_t i = 0; i < block->predecessors[graph].count; i++)
                text_format(text, " %u", block->predecessors[graph].items[i]->index);
        }
        text_format(text, "\n");
        machine_foreach_instruction (instruction, block) {
            text_format(text, "    ");
            machine_print_instruction(text, instruction);
            text_format(text, "\n");
        }
    }
}
