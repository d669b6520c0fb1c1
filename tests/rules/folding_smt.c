/* The opcode table's two meanings, C and SMT-LIB, must agree. */
#include "ir/float_bits.h"
#include "operation.h"
#include "suites.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CASES_PER_OPERATION = 150 };

typedef ARRAY(IrEvaluation) Evaluations;

static void write_agreement(Text *script, const Operation *operation, const char *const *operands)
{
    const IrEvaluation *evaluation = &operation->evaluation;
    uint64_t result;
    bool is_defined = ir_evaluate(evaluation, &result);
    text_format(script, "(simplify (and (= %s ", is_defined ? "true" : "false");
    smt_write_defined(script, evaluation, operands);
    text_format(script, ")");
    if (is_defined && ir_op_table[evaluation->op].smt) {
        text_format(script, " (= ");
        smt_write_constant(script, operation->result, result);
        text_format(script, " ");
        smt_write_value(script, evaluation, operands);
        text_format(script, ")");
    }
    text_format(script, "))\n");
}

static void add_case(Text *script, Evaluations *cases, const Operation *operation)
{
    const IrEvaluation *evaluation = &operation->evaluation;
    if (evaluation->op == IR_FLOAT_BITS &&
        isnan(ir_float_from_bits(evaluation->operands[0], evaluation->size)))
        return;
    const char *operands[IR_MAX_ARITHMETIC_OPERANDS];
    for (unsigned i = 0; i < ir_op_operand_count(evaluation->op); i++) {
        Text constant = {.arena = script->arena};
        smt_write_constant(&constant, operation->operands[i], evaluation->operands[i]);
        operands[i] = smt_operand(script->arena, evaluation, i, text_string(&constant));
    }
    write_agreement(script, operation, operands);
    array_push(script->arena, cases, *evaluation);
}

static Evaluations write_cases(Text *script)
{
    Evaluations cases = {0};
    for (int flushes = 0; flushes <= IR_FLOAT_FLUSH_DENORMALS; flushes++) {
        uint64_t seed = 1;
        text_format(script, "(push)\n");
        smt_write_prelude(script, (uint8_t[]){flushes, flushes, flushes});
        for (IrOp op = IR_FIRST_ARITHMETIC; op < IR_OP_COUNT; op++) {
            bool has_meaning = ir_op_table[op].smt || ir_op_table[op].smt_defined;
            for (unsigned i = 0; i < CASES_PER_OPERATION && has_meaning; i++) {
                Operation operation = random_operation(&seed, op);
                if ((operation.evaluation.result_mode & IR_FLOAT_FLUSH_DENORMALS) == flushes)
                    add_case(script, &cases, &operation);
            }
        }
        text_format(script, "(pop)\n");
    }
    return cases;
}

TEST(folding_agrees_with_z3)
{
    if (system("z3 --version >/dev/null 2>&1") != 0) {
        print_message("z3 is not installed\n");
        skip();
    }
    Text script = {.arena = test_arena()};
    Evaluations cases = write_cases(&script);
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_true(fputs(script.items, file) >= 0 && fflush(file) == 0);

    FILE *answers = popen(test_format("z3 -smt2 /dev/fd/%d", fileno(file)), "r");
    assert_non_null(answers);
    unsigned wrong = 0;
    for (uint32_t i = 0; i < cases.count; i++) {
        char answer[1024] = "";
        if ((!fgets(answer, sizeof answer, answers) || strcmp(answer, "true\n") != 0) && wrong++ < 40)
            print_error("%s: %s", describe_operation(&cases.items[i]), answer);
    }
    pclose(answers);
    fclose(file);
    assert_int_equal(wrong, 0);
}

int test_folding_against_smt(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(folding_agrees_with_z3)};
    return cmocka_run_group_tests_name("folding against SMT", tests, NULL, NULL);
}
