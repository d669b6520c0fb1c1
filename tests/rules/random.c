/* Seeded random expressions, made by nesting the built-in rules' own patterns so that rules meet each other.
 */
#include "expression.h"
#include "ir/float_bits.h"
#include "operation.h"
#include "suites.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { INPUTS = 12, MOST_PARAMETERS = 32 };

typedef struct {
    uint64_t seed;
    RuleInstances patterns;
    Program *program;
} Generator;

/* The one lowering that changes values in all machine code is that of these two. */
static bool has_exp_or_log(const Rule *rule)
{
    for (unsigned i = 0; i <= rule->pattern; i++) {
        if (rule->nodes[i].op == IR_FEXP || rule->nodes[i].op == IR_FLOG)
            return true;
    }
    return false;
}

static Generator new_generator(uint64_t seed)
{
    Generator generator = {.seed = seed};
    const Rules *rules = &built_in_rules()->rules;
    for (uint32_t i = 0; i < rules->count; i++) {
        Rule *plain = arena_copy(test_arena(), rules->items[i], 1, sizeof(Rule));
        plain->needs = plain->modes = 0;
        RuleInstances instances = prove_list_instances(test_arena(), plain);
        for (unsigned pick = 0; pick < 4 && !has_exp_or_log(plain); pick++)
            array_push(test_arena(), &generator.patterns,
                       instances.items[test_random(&generator.seed) % instances.count]);
    }
    return generator;
}

static const RuleInstance *random_pattern(Generator *generator)
{
    return &generator->patterns.items[test_random(&generator->seed) % generator->patterns.count];
}

static IrValue *build_pattern(Generator *generator, const RuleInstance *pattern, unsigned depth);

static IrValue *build_value(Generator *generator, RuleType type, bool is_constant, unsigned depth)
{
    static const char *const names[] = {"a", "b", "c"};
    Program *program = generator->program;
    unsigned choice = test_random(&generator->seed) % 8;
    if (is_constant || choice == 0)
        return ir_constant(program->shader, ir_vector_type(program->shader, type.kind, type.size, 1),
                           random_value(&generator->seed, type));
    for (unsigned attempt = 0; attempt < 100 && depth && choice < 5; attempt++) {
        const RuleInstance *pattern = random_pattern(generator);
        RuleType result = pattern->types[pattern->rule->pattern];
        if (result.kind == type.kind && result.size == type.size)
            return build_pattern(generator, pattern, depth - 1);
    }
    return program_parameter(program, names[test_random(&generator->seed) % ARRAY_SIZE(names)], type);
}

static IrValue *build_pattern(Generator *generator, const RuleInstance *pattern, unsigned depth)
{
    IrValue *variables[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= pattern->rule->pattern; i++) {
        const RuleNode *node = &pattern->rule->nodes[i];
        if (rule_declares_variable(pattern->rule, i))
            variables[i] = build_value(generator, pattern->types[i], node->guards & RULE_GUARD_CONST, depth);
    }
    return program_build(generator->program, pattern, variables);
}

static Program *generate(Generator *generator, Setup setup)
{
    generator->program = program_start(setup);
    program_finish(generator->program, build_pattern(generator, random_pattern(generator), 2), NULL);
    return generator->program;
}

static bool are_equal(const IrType *type, uint64_t a, uint64_t b)
{
    return a == b || (type->scalar_kind == IR_TYPE_FLOAT && isnan(ir_float_from_bits(a, type->bit_size)) &&
                      isnan(ir_float_from_bits(b, type->bit_size)));
}

static void check_values(Generator *generator, Program *program)
{
    const IrValues *parameters = &program->function->parameters;
    uint64_t inputs[INPUTS][MOST_PARAMETERS], expected[INPUTS];
    bool is_defined[INPUTS];
    for (unsigned run = 0; run < INPUTS; run++) {
        for (uint32_t i = 0; i < parameters->count; i++) {
            const IrType *type = parameters->items[i]->type;
            inputs[run][i] = random_value(&generator->seed, (RuleType){type->scalar_kind, type->bit_size});
        }
        is_defined[run] = program_evaluate(program, inputs[run], &expected[run]);
    }
    const char *before = program_text(program), *failure = program_optimize(program);
    if (failure)
        fail_msg("%s: %s", before, failure);
    for (unsigned run = 0; run < INPUTS; run++) {
        uint64_t result;
        if (is_defined[run] && (!program_evaluate(program, inputs[run], &result) ||
                                !are_equal(ir_operand(program->sink, 0)->type, result, expected[run])))
            fail_msg("in mode %u %s gives 0x%" PRIx64 ", but %s gives 0x%" PRIx64, program->setup.mode,
                     before, expected[run], program_text(program), result);
    }
}

/* VKREFIT_TEST_ROUNDS asks for a longer run. */
static unsigned rounds(void)
{
    const char *wanted = getenv("VKREFIT_TEST_ROUNDS");
    return wanted ? strtoul(wanted, NULL, 10) : 10000;
}

/* The evaluator drops NaNs in fmin and fmax as hardware does, which is more than the prover asks. */
TEST(rules_without_freedoms_keep_every_value)
{
    const OptOptions approximations =
        OPT_BIT(LOWER_FFMA16) * 7 | OPT_BIT(UNFUSED_FFMA) | OPT_BIT(LOWER_FDIV) | OPT_BIT(LOWER_FPOW);
    Generator generator = new_generator(1);
    for (unsigned round = rounds(); round; round--) {
        Setup setup = {.is_strict = true};
        if (round % 2)
            setup.options =
                (test_random(&generator.seed) & ir_mask(OPT_OPTION_COUNT) & ~approximations) | MACHINE;
        if (round % 3 == 0)
            setup.mode = test_random(&generator.seed) & RULE_FLOAT_MODES;
        check_values(&generator, generate(&generator, setup));
    }
}

TEST(rules_settle_under_any_options)
{
    Generator generator = new_generator(2);
    for (unsigned round = rounds(); round; round--) {
        Setup setup = {.is_fast = true, .options = test_random(&generator.seed) & ir_mask(OPT_OPTION_COUNT)};
        Program *program = generate(&generator, setup);
        const char *before = program_text(program), *failure = program_optimize(program);
        if (failure)
            fail_msg("%s with options 0x%" PRIx64 ": %s", before, setup.options, failure);
    }
}

int test_random_expressions(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_without_freedoms_keep_every_value),
        cmocka_unit_test(rules_settle_under_any_options),
    };
    return cmocka_run_group_tests_name("random expressions", tests, NULL, NULL);
}
