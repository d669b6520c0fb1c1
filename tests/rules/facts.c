/* Whatever is claimed of an operation's result must hold for all values of which its operands' facts hold. */
#include "ir/facts.h"
#include "expression.h"
#include "ir/float_bits.h"
#include "operation.h"
#include "suites.h"

#include <inttypes.h>
#include <math.h>

static bool holds(const IrFacts *facts, uint64_t bits)
{
    if (bits & facts->zeros || ~bits & facts->ones)
        return false;
    if (!facts->is_float)
        return bits >= facts->low && bits <= facts->high;
    double value = ir_float_from_bits(bits, facts->size);
    return isnan(value) ? facts->may_be_nan : value >= facts->least && value <= facts->greatest;
}

/* Facts of `bits` and of a few other values, some of them near it. */
static IrFacts facts_around(uint64_t *seed, RuleType type, uint64_t bits)
{
    bool is_float = type.kind == IR_TYPE_FLOAT;
    IrFacts facts = ir_constant_facts(is_float, type.size, bits);
    for (unsigned others = test_random(seed) % 3; others; others--) {
        uint64_t near = (bits ^ test_random(seed) % 16) & ir_mask(type.size);
        IrFacts other =
            ir_constant_facts(is_float, type.size, test_random(seed) & 1 ? near : random_value(seed, type));
        facts = ir_join_facts(&facts, &other);
    }
    return facts;
}

static void check_operation(uint64_t *seed, IrOp op)
{
    Operation operation = random_operation(seed, op);
    IrEvaluation *evaluation = &operation.evaluation;
    IrFacts operands[IR_MAX_ARITHMETIC_OPERANDS];
    IrFactsQuery query = {.op = op, .result_size = evaluation->result_size};
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        operands[i] = facts_around(seed, operation.operands[i], evaluation->operands[i]);
        query.operands[i] = &operands[i];
    }
    if (ir_op_is_commutative(op) && test_random(seed) % 4 == 0) {
        query.is_square = true;
        query.operands[1] = query.operands[0];
        evaluation->operands[1] = evaluation->operands[0];
    }

    IrFacts facts = ir_operation_facts(&query);
    uint64_t result;
    if (!ir_evaluate(evaluation, &result))
        result = random_value(seed, operation.result);
    if (!holds(&facts, result))
        fail_msg("%s gives 0x%" PRIx64, describe_operation(evaluation), result);
}

TEST(facts_hold_for_every_operation)
{
    uint64_t seed = 1;
    for (IrOp op = IR_FIRST_ARITHMETIC; op < IR_OP_COUNT; op++) {
        for (unsigned round = 0; round < 10000; round++)
            check_operation(&seed, op);
    }
}

static IrFacts facts_of(const char *expression, Setup setup)
{
    Program *program = program_parse(expression, setup);
    return ir_value_facts(&(IrFactsCache){.arena = &program->arena}, ir_operand(program->sink, 0));
}

TEST(facts_say_something)
{
    IrFacts address = facts_of("(iadd (imul (umod a 10) 12) 4)", (Setup){0});
    assert_int_equal(address.low, 4);
    assert_int_equal(address.high, 112);
    assert_int_equal(address.zeros, 0xffffff83);
    assert_int_equal(facts_of("(f2u@32 (fmul (fsat a) 255.0))", (Setup){0}).high, 255);
    assert_int_equal(facts_of("(umod a b)", (Setup){0}).high, UINT32_MAX);

    IrFacts weight = facts_of("(fsub 1.0 (fsat a))", (Setup){0});
    assert_true(weight.least == 0 && weight.greatest == 1 && !weight.may_be_nan);
    IrFacts square = facts_of("(fadd (fmul a a) (fabs b))", (Setup){0});
    assert_true(square.least == 0 && square.may_be_nan);
    /* At 16 bits this may overflow. */
    assert_true(isinf(facts_of("(fmul (fsat a) 1e5)", (Setup){.flags = IR_FLAG_RELAXED}).greatest));
}

int test_facts(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(facts_hold_for_every_operation),
        cmocka_unit_test(facts_say_something),
    };
    return cmocka_run_group_tests_name("facts", tests, NULL, NULL);
}
