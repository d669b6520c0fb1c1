/* Seeded mutants of the built-in rules. One that a plain evaluation here shows to be false must not pass. */
#include "expression.h"
#include "ir/float_bits.h"
#include "operation.h"
#include "opt/prove/query.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MUTANTS = 200, ONE_FOR_Z3_IN = 5, SAMPLES = 150, MOST_INSTANCES = 12 };

typedef ARRAY(const char *) Texts;

/* ---- Mutating ---- */

/* Each rule as a file of its own, with its section. */
static Texts list_built_in_rules(void)
{
    Texts rules = {0};
    for (size_t i = 0; i < rules_built_in_file_count; i++) {
        char *text = arena_string(test_arena(), rules_built_in_files[i].text, rules_built_in_files[i].size),
             *rest;
        const char *section = "";
        for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            if (line[0] == '[')
                section = line;
            else if (line[0] != '#' && strstr(line, "=>"))
                array_push(test_arena(), &rules, test_format("%s\n%s", section, line));
        }
    }
    return rules;
}

static const char *pick(uint64_t *seed, const char *const *choices)
{
    size_t count = 0;
    while (choices[count])
        count++;
    return choices[test_random(seed) % count];
}

static const char *other_operation(uint64_t *seed, const IrOpInfo *info)
{
    while (true) {
        const IrOpInfo *other =
            &ir_op_table[IR_FIRST_ARITHMETIC + test_random(seed) % (IR_OP_COUNT - IR_FIRST_ARITHMETIC)];
        if (other->result == info->result && strcmp(other->operands, info->operands) == 0)
            return other->name;
    }
}

/* NULL if the word is of no kind that is changed. */
static const char *other_word(uint64_t *seed, const char *word)
{
    for (IrOp op = IR_FIRST_ARITHMETIC; op < IR_OP_COUNT; op++) {
        if (strcmp(word, ir_op_name(op)) == 0)
            return other_operation(seed, &ir_op_table[op]);
    }
    if (strstr(" nsz nnan ninf recip contract reassoc ", test_format(" %s ", word)))
        return pick(seed, (const char *[]){"nsz", "nnan", "ninf", "recip", "contract", NULL});
    if (strcmp(word, "except") == 0)
        return "also";
    if (strcmp(word, "where") == 0 || strcmp(word, "needs") == 0)
        return "#";
    if (strchr("-0123456789$", word[0]))
        return strchr(word, '.')
                   ? pick(seed, (const char *[]){"0.0", "-0.0", "1.0", "-1.0", "2.0", "inf", NULL})
                   : pick(seed, (const char *[]){"0", "1", "-1", "2", "31", "0xfffe", "$bits", NULL});
    return word[1] ? NULL : pick(seed, (const char *[]){"a", "b", "c", NULL});
}

static const char *mutate(uint64_t *seed, const char *rule)
{
    static const char separators[] = " ():@";
    const char *body = strchr(rule, ':'), *start = body + test_random(seed) % strlen(body);
    start += strspn(start, separators);
    while (!strchr(separators, start[-1]))
        start--;
    size_t length = strcspn(start, separators);
    const char *other = length ? other_word(seed, arena_string(test_arena(), start, length)) : NULL;
    return other ? test_format("%.*s%s%s", (int)(start - rule), rule, other, start + length) : NULL;
}

typedef struct {
    Failure failure;
    Arena arena;
    VkrefitRuleFile file;
    RuleInstances instances;
} Mutant;

static void parse(void *argument)
{
    Mutant *mutant = argument;
    mutant->instances =
        prove_list_instances(&mutant->arena, rules_parse_files(&mutant->arena, &mutant->file, 1).items[0]);
}

/* ---- A second opinion, which speaks only where there is no doubt ---- */

typedef struct {
    const RuleInstance *instance;
    bool is_loose; /* the rule may round otherwise */
    uint64_t values[RULE_MAX_NODES];
} Run;

static double number(const Run *run, unsigned node)
{
    RuleType type = run->instance->types[node];
    return type.kind == IR_TYPE_FLOAT ? ir_float_from_bits(run->values[node], type.size) : 1;
}

static bool evaluate(Run *run, unsigned index)
{
    const RuleInstance *instance = run->instance;
    const RuleNode *node = &instance->rule->nodes[index];
    RuleType type = instance->types[index],
             sizing = instance->types[node->operands[ir_op_sizing_operand(node->op)]];
    IrEvaluation evaluation = {node->op,
                               sizing.size,
                               type.size,
                               rule_type_mode(sizing, instance->modes),
                               rule_type_mode(type, instance->modes),
                               {0}};
    bool reads_nan = false;
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        evaluation.operands[i] = run->values[node->operands[i]];
        reads_nan |= isnan(number(run, node->operands[i]));
    }
    if (rule_node_is_idle_conversion(instance->rule, instance->types, index))
        evaluation.mode = evaluation.result_mode = 0;
    if (!ir_evaluate(&evaluation, &run->values[index]))
        return false;
    bool has_choice = node->op == IR_FMIN || node->op == IR_FMAX || node->op == IR_FLOAT_BITS
                          ? reads_nan
                          : (node->op == IR_FSIGN || node->op == IR_FPOW) && number(run, index) == 0;
    bool may_jump = run->is_loose && (node->op == IR_FMOD || node->op == IR_FREM);
    return !has_choice && !may_jump;
}

/* A loose rule gets values on which nothing overflows, and little is rounded. */
static uint64_t draw(const Run *run, uint64_t *seed, RuleType type)
{
    static const double tame[] = {0, -0.0, 1, -1, 2, -2, 0.5, 4, INFINITY, NAN};
    if (!run->is_loose || type.kind != IR_TYPE_FLOAT)
        return random_value(seed, type);
    return ir_float_to_bits(tame[test_random(seed) % ARRAY_SIZE(tame)], type.size);
}

static bool run_is_clear(Run *run, uint64_t *seed)
{
    const RuleInstance *instance = run->instance;
    const Rule *rule = instance->rule;
    for (unsigned i = 0; i < rule->node_count; i++) {
        const RuleNode *node = &rule->nodes[i];
        if (node->form == RULE_VARIABLE)
            run->values[i] =
                node->first_equal < i ? run->values[node->first_equal] : draw(run, seed, instance->types[i]);
        else if (node->form != RULE_OPERATION)
            run->values[i] = rule_node_bits(rule, instance->types, i);
        else if (!evaluate(run, i))
            return false;
        bool is_excused = (isnan(number(run, i)) && rule->needs & (IR_FREEDOM_NNAN | IR_FREEDOM_REASSOC)) ||
                          (isinf(number(run, i)) && rule->needs & (IR_FREEDOM_NINF | IR_FREEDOM_REASSOC));
        if (is_excused && i <= rule->replacement)
            return false;
    }
    for (unsigned i = 0; i < rule->condition_count; i++) {
        if (!run->values[rule->conditions[i]])
            return false;
    }
    return true;
}

static bool sides_differ(const Run *run)
{
    const Rule *rule = run->instance->rule;
    double before = number(run, rule->pattern), after = number(run, rule->replacement);
    if (run->values[rule->pattern] == run->values[rule->replacement] || (isnan(before) && isnan(after)))
        return false;
    if (run->instance->types[rule->pattern].kind != IR_TYPE_FLOAT)
        return true;
    if (before == after)
        return !(rule->needs & (IR_FREEDOM_NSZ | IR_FREEDOM_REASSOC));
    return !run->is_loose || !(fabs(before - after) < 0.05 * fmax(1, fmin(fabs(before), fabs(after))));
}

static const RuleInstance *find_false_instance(const RuleInstances *instances, uint64_t *seed)
{
    for (uint32_t i = 0; i < MIN(instances->count, MOST_INSTANCES); i++) {
        Run run = {.instance = &instances->items[i]};
        run.is_loose =
            run.instance->rule->needs & (IR_FREEDOM_CONTRACT | IR_FREEDOM_RECIP | IR_FREEDOM_REASSOC);
        for (unsigned sample = 0; sample < SAMPLES; sample++) {
            if (run_is_clear(&run, seed) && sides_differ(&run))
                return run.instance;
        }
    }
    return NULL;
}

/* Calls `check` for each false mutant. VKREFIT_TEST_ROUNDS sets their number. */
static void for_false_mutants(unsigned share, void (*check)(Mutant *, const RuleInstance *, void *),
                              void *context)
{
    const char *rounds = getenv("VKREFIT_TEST_ROUNDS");
    Texts rules = list_built_in_rules();
    uint64_t seed = share;
    for (unsigned left = (rounds ? strtoul(rounds, NULL, 10) : DEFAULT_MUTANTS) / share; left;) {
        /* Most of what can go wrong has to do with freedoms, so every other rule is one that needs some. */
        const char *rule = rules.items[test_random(&seed) % rules.count];
        const char *text = left % 2 || strstr(rule, " needs ") ? mutate(&seed, rule) : NULL;
        Mutant mutant = {.arena.failure = &mutant.failure, .file = {"mutant", text, text ? strlen(text) : 0}};
        const RuleInstance *instance = text && failure_guard(&mutant.failure, parse, &mutant)
                                           ? find_false_instance(&mutant.instances, &seed)
                                           : NULL;
        if (instance) {
            check(&mutant, instance, context);
            left--;
        }
        arena_free(&mutant.arena);
    }
}

/* ---- The prover's two halves, each without the other's help ---- */

static const char *find_nothing(void *user, const char *script)
{
    (void)user;
    (void)script;
    return "unknown";
}

static void expect_refusal(void *text, const VkrefitProof *proof)
{
    if (proof->verdict != VKREFIT_DISPROVED && proof->verdict != VKREFIT_INAPPLICABLE)
        fail_msg("%s\nis false, but has the verdict %d: %s", (const char *)text, proof->verdict,
                 proof->detail);
}

static void prove_by_testing(Mutant *mutant, const RuleInstance *instance, void *context)
{
    (void)instance;
    (void)context;
    VkrefitProveInfo info = {&mutant->file, 1, .solve = find_nothing, .report = expect_refusal,
                             .user = (void *)mutant->file.text};
    VkrefitError error;
    assert_true(vkrefit_prove(&info, &error));
}

TEST(the_tester_refutes_every_false_mutant)
{
    for_false_mutants(1, prove_by_testing, NULL);
}

static void write_queries(Mutant *mutant, const RuleInstance *instance, void *file)
{
    Readings readings = prove_list_readings(&mutant->arena, instance);
    for (uint32_t i = 0; i < readings.formulas.count; i++) {
        for (Opening opening = 0; opening <= OPEN_NOTHING; opening++) {
            const char *query =
                prove_write_query(&mutant->arena, readings.formulas.items[i], (Goal){.opening = opening});
            if (query)
                fprintf(file, "(reset)\n(echo \"mutant %s\")\n%s", strchr(mutant->file.text, '\n') + 1,
                        query);
        }
    }
}

TEST(z3_proves_no_false_mutant)
{
    if (system("z3 --version >/dev/null 2>&1") != 0) {
        print_message("z3 is not installed\n");
        skip();
    }
    FILE *file = tmpfile();
    assert_non_null(file);
    for_false_mutants(ONE_FOR_Z3_IN, write_queries, file);
    assert_int_equal(fflush(file), 0);

    /* A limit on steps, unlike one on time, gives the same answers on every machine. */
    FILE *answers = popen(test_format("z3 -smt2 rlimit=100000 /dev/fd/%d", fileno(file)), "r");
    assert_non_null(answers);
    const char *mutant = NULL;
    unsigned queries = 0, refuted = 0;
    for (char line[2048]; fgets(line, sizeof line, answers);) {
        if (strncmp(line, "mutant", strlen("mutant")) == 0) {
            mutant = test_format("%s", line);
            queries++;
        }
        refuted += strcmp(line, "sat\n") == 0;
        if (strcmp(line, "unsat\n") == 0)
            fail_msg("z3 proves the false %s", mutant);
    }
    pclose(answers);
    fclose(file);
    print_message("z3 refutes %u of %u queries, and gives up on the others\n", refuted, queries);
    assert_true(refuted > queries / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tester_refutes_every_false_mutant),
        cmocka_unit_test(z3_proves_no_false_mutant),
    };
    return cmocka_run_group_tests_name("mutation", tests, NULL, NULL);
}
