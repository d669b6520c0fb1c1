/* Functions of one block, written and read in the rules' own notation. */
#pragma once

#include "opt/prove/prove.h"
#include "support/support.h"

#define MACHINE OPT_BIT(MACHINE_CODE)

/* Zero is exact SPIR-V, on 32-bit scalars that may use every freedom. */
typedef struct {
    unsigned size, lanes;
    OptOptions options;
    bool is_fast; /* implied by MACHINE, unless `is_strict` */
    bool is_strict;
    uint8_t withheld;   /* IrFreedom bits that the instructions lack */
    uint8_t flags;      /* of every instruction */
    uint8_t root_flags; /* of the outermost one */
    uint8_t mode;       /* IrFloatMode bits, for all sizes */
    bool stops_after_main;
    const char *also_used; /* a second expression that the function computes */
    const char *rules;     /* the user's */
    const char *disabled_rule, *disabled_pass;
} Setup;

typedef struct {
    Setup setup;
    Failure failure;
    Arena arena, scratch;
    IrShader *shader;
    IrFunction *function;
    IrValue *sink; /* reads the results */
    Optimizer optimizer;
} Program;

/* The program lives until the next is started. */
Program *program_start(Setup setup);
IrValue *program_parameter(Program *program, const char *name, RuleType type);
/* Builds the pattern of an instance. `variables` holds their values, by node. */
IrValue *program_build(Program *program, const RuleInstance *instance, IrValue **variables);
void program_finish(Program *program, IrValue *result, IrValue *also_used);
/* All of the above. */
Program *program_parse(const char *expression, Setup setup);

/* Returns NULL, or why the compile failed. */
const char *program_optimize(Program *program);
const char *program_text(const Program *program);
uint32_t program_rule_count(const Program *program, const char *rule);
/* The result's first lane for these parameters. False if it is undefined. */
bool program_evaluate(const Program *program, const uint64_t *parameters, uint64_t *result);

const RuleSet *built_in_rules(void);

const char *optimized(const char *expression, Setup setup);
#define assert_becomes(before, after, ...) assert_string_equal(optimized(before, (Setup){__VA_ARGS__}), after)
#define assert_stays(expression, ...) assert_becomes(expression, expression, __VA_ARGS__)
