#include "operation.h"

#include "ir/float_bits.h"

#include <inttypes.h>
#include <math.h>

uint64_t random_value(uint64_t *state, RuleType type)
{
    static const double floats[] = {0, 0, 1, 1, 2, 0.5, 3, 2.5, 0.1, 255, 65504, 2147483648.0, INFINITY, NAN};
    uint64_t bits = test_random(state), shape = test_random(state);
    uint64_t sign = (shape >> 8 & 3) == 0;
    if (type.kind == IR_TYPE_FLOAT && shape % 4 < 2)
        return ir_float_to_bits(floats[bits % ARRAY_SIZE(floats)], type.size) | sign << (type.size - 1);
    unsigned length = (shape >> 16) % (type.size + 1);
    switch (shape >> 4 & 3) {
    case 0: bits = ir_mask(length) + bits % 3; break;
    case 1: bits &= ir_mask(length); break;
    case 2: bits %= 12; break;
    default: break;
    }
    if (type.kind == IR_TYPE_FLOAT)
        return (bits ^ sign << (type.size - 1)) & ir_mask(type.size);
    return (sign ? -bits : bits) & ir_mask(type.size);
}

static RuleType random_type(uint64_t *state, char letter)
{
    uint64_t choice = test_random(state);
    if (letter == 'f' || letter == 'F' || (letter == 'x' && choice % 5 == 1))
        return (RuleType){IR_TYPE_FLOAT, 16 << (choice >> 8) % 3};
    if (letter == 'b' || ((letter == 'l' || letter == 'x') && choice % 5 == 0))
        return (RuleType){IR_TYPE_BOOL, 1};
    return (RuleType){IR_TYPE_INT, letter == 'w' ? 32 : letter == 'q' ? 64 : 8 << (choice >> 8) % 4};
}

static RuleType type_for_letter(uint64_t *state, char letter, RuleType sizing)
{
    if (letter == 'f' || letter == 'i')
        return (RuleType){letter == 'f' ? IR_TYPE_FLOAT : IR_TYPE_INT, sizing.size};
    return letter == 'l' || letter == 'x' ? sizing : random_type(state, letter);
}

static void randomize_operands(uint64_t *state, Operation *operation)
{
    IrOp op = operation->evaluation.op;
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        uint64_t value = random_value(state, operation->operands[i]);
        bool is_count = ir_op_table[op].operands[i] == 'w' && ir_op_table[op].operands[0] != 'w';
        operation->evaluation.operands[i] = is_count ? value % (operation->evaluation.size + 2) : value;
    }
}

Operation random_operation(uint64_t *state, IrOp op)
{
    const IrOpInfo *info = &ir_op_table[op];
    RuleType sizing =
        random_type(state, info->result == 'f' ? 'f' : info->operands[ir_op_sizing_operand(op)]);
    Operation operation = {.result = type_for_letter(state, info->result, sizing)};
    for (unsigned i = 0; i < info->operand_count; i++)
        operation.operands[i] = type_for_letter(state, info->operands[i], sizing);

    unsigned mode = test_random(state) & RULE_FLOAT_MODES;
    operation.evaluation = (IrEvaluation){
        .op = op,
        .size = sizing.size,
        .result_size = operation.result.size,
        .mode = operation.operands[0].kind == IR_TYPE_FLOAT ? mode : 0,
        .result_mode = operation.result.kind == IR_TYPE_FLOAT ? mode : 0,
    };
    randomize_operands(state, &operation);
    return operation;
}

const char *describe_operation(const IrEvaluation *evaluation)
{
    Text text = {.arena = test_arena()};
    text_format(&text, "%s from %u to %u bits in mode %u of", ir_op_name(evaluation->op), evaluation->size,
                evaluation->result_size, evaluation->mode | evaluation->result_mode);
    for (unsigned i = 0; i < ir_op_operand_count(evaluation->op); i++)
        text_format(&text, " 0x%" PRIx64, evaluation->operands[i]);
    return text_string(&text);
}
