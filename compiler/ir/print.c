#include "ir/print.h"

#include "ir/float_bits.h"

#include <inttypes.h>

typedef struct {
    Text text;
    uint32_t *numbers; /* by value index; 0 until first printed */
    uint32_t last_number;
} Printer;

static void print_type(Text *text, const IrType *type)
{
    switch (type->kind) {
    case IR_TYPE_VOID: text_format(text, "void"); break;
    case IR_TYPE_BOOL: text_format(text, "bool"); break;
    case IR_TYPE_INT: text_format(text, "i%u", type->bit_size); break;
    case IR_TYPE_FLOAT: text_format(text, "f%u", type->bit_size); break;
    case IR_TYPE_STRUCT: text_format(text, "struct%u", type->index); break;
    case IR_TYPE_OPAQUE: text_format(text, "%s", type->spirv->name); break;
    case IR_TYPE_VECTOR:
    case IR_TYPE_MATRIX:
        print_type(text, type->element);
        text_format(text, "x%u", type->length);
        break;
    case IR_TYPE_ARRAY:
    case IR_TYPE_RUNTIME_ARRAY:
        print_type(text, type->element);
        text_format(text, type->length ? "[%u]" : "[]", type->length);
        break;
    case IR_TYPE_POINTER:
        print_type(text, type->element);
        text_format(text, "*");
        break;
    }
}

static void print_constant(Text *text, const IrValue *constant)
{
    const IrType *type = constant->type;
    if (constant->op != IR_CONSTANT) {
        text_format(text, "%s", ir_op_name(constant->op));
    } else if (type->kind == IR_TYPE_BOOL) {
        text_format(text, constant->bits ? "true" : "false");
    } else if (type->kind == IR_TYPE_INT) {
        text_format(text, constant->bits < 0x10000 ? "%" PRIu64 : "0x%" PRIx64, constant->bits);
    } else if (type->kind == IR_TYPE_FLOAT) {
        text_float(text, ir_float_from_bits(constant->bits, type->bit_size), type->bit_size == 64 ? 17 : 9);
    } else if (type->scalar_count > 16) {
        text_format(text, "{...}");
    } else {
        for (uint32_t i = 0; i < constant->operand_count; i++) {
            text_format(text, i ? ", " : "{");
            print_constant(text, ir_operand(constant, i));
        }
        text_format(text, "}");
    }
}

static void print_reference(Printer *printer, const IrValue *value)
{
    if (!value) {
        text_format(&printer->text, "(missing)");
    } else if (ir_is_closed_constant(value)) {
        print_constant(&printer->text, value);
    } else {
        uint32_t *number = &printer->numbers[value->index];
        if (!*number)
            *number = ++printer->last_number;
        text_format(&printer->text, "%%%u", *number);
    }
}

static void print_literals(Text *text, const uint32_t *literals, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        text_format(text, "%s%u%s", i ? ", " : " (", literals[i], i + 1 == count ? ")" : "");
}

static void print_operation(Text *text, const IrValue *value)
{
    if (value->op == IR_SPIRV || value->op == IR_EXIT) {
        text_format(text, "%s", value->spirv->name);
        print_literals(text, value->spirv->literals, value->spirv->literal_count);
    } else if (value->op == IR_INTRINSIC) {
        uint32_t count = IR_INTRINSIC_LITERALS;
        while (count && !value->intrinsic->literals[count - 1])
            count--;
        text_format(text, "%s", value->intrinsic->info->name);
        print_literals(text, value->intrinsic->literals, count);
    } else {
        text_format(text, "%s", ir_op_name(value->op));
        if (value->op == IR_EXTRACT || value->op == IR_INSERT)
            text_format(text, ".%u", value->member);
        else if (value->op == IR_CALL)
            text_format(text, " f%u", value->function->index);
    }
}

static void print_flags(Text *text, unsigned flags)
{
    static const char *const names[] = {"no_contraction", "relaxed",  "non_uniform", "pinned",
                                        "in_bounds",      "volatile", "read_only",   "coherent"};
    for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
        if (flags >> i & 1)
            text_format(text, " !%s", names[i]);
    }
}

static void print_successors(Text *text, const IrBlock *block)
{
    for (uint32_t i = 0; i < block->successors.count; i++) {
        text_format(text, i ? ", " : " -> ");
        if (i && block->last->op == IR_SWITCH)
            text_format(text, "%" PRIu64 ": ", block->last->cases[i - 1]);
        text_format(text, "b%u", block->successors.items[i]->index);
    }
}

static void print_definition(Printer *printer, const IrValue *value)
{
    Text *text = &printer->text;
    if (value->type->kind != IR_TYPE_VOID) {
        print_reference(printer, value);
        text_format(text, ":");
        print_type(text, value->type);
        text_format(text, " = ");
    }
    print_operation(text, value);
    for (uint32_t i = 0; i < value->operand_count; i++) {
        text_format(text, i ? ", " : " ");
        if (value->op == IR_PHI)
            text_format(text, "b%u: ", value->block->predecessors.items[i]->index);
        print_reference(printer, ir_operand(value, i));
    }
    if (ir_op_is_terminator(value->op))
        print_successors(text, value->block);
    print_flags(text, value->flags);
    text_format(text, "\n");
}

static void print_definitions(Printer *printer, const IrValues *values)
{
    for (uint32_t i = 0; i < values->count; i++)
        print_definition(printer, values->items[i]);
}

static void print_block(Printer *printer, const IrBlock *block)
{
    Text *text = &printer->text;
    text_format(text, "b%u:", block->index);
    if (block->construct)
        text_format(text, block->construct == IR_LOOP ? " loop" : " selection");
    if (block->merge)
        text_format(text, " merge b%u", block->merge->index);
    if (block->continue_target)
        text_format(text, " continue b%u", block->continue_target->index);
    text_format(text, "\n");
    ir_foreach_instruction (instruction, block) {
        text_format(text, "    ");
        print_definition(printer, instruction);
    }
}

const char *ir_print(IrShader *shader)
{
    Printer printer = {
        .text = {.arena = shader->arena},
        .numbers = arena_array(shader->scratch, uint32_t, shader->value_count),
    };
    print_definitions(&printer, &shader->open_constants);
    print_definitions(&printer, &shader->variables);
    ir_foreach_function (function, shader) {
        text_format(&printer.text, "function f%u\n", function->index);
        print_definitions(&printer, &function->parameters);
        ir_foreach_block (block, function)
            print_block(&printer, block);
    }
    return text_string(&printer.text);
}
