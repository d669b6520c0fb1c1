#include "expression.h"

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/float_bits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* ---- Building ---- */

Program *program_start(Setup setup)
{
    static Program program;
    arena_free(&program.arena);
    arena_free(&program.scratch);
    program = (Program){
        .setup = setup, .arena = {.failure = &program.failure}, .scratch = {.failure = &program.failure}};
    program.setup.size = setup.size ? setup.size : 32;
    program.setup.lanes = setup.lanes ? setup.lanes : 1;

    IrShader *shader = program.shader = ir_new_shader(&program.arena, &program.scratch);
    memset(shader->float_modes, setup.mode, sizeof shader->float_modes);
    static const SpvCapability sizes[] = {SpvCapabilityFloat16, SpvCapabilityFloat64, SpvCapabilityInt8,
                                          SpvCapabilityInt16, SpvCapabilityInt64};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
        array_push(shader->arena, &shader->capabilities, sizes[i]);
    program.function = ir_new_function(shader, ir_void_type(shader));
    ir_new_block(program.function);
    return &program;
}

static const IrType *type_of(Program *program, RuleType type)
{
    return ir_vector_type(program->shader, type.kind, type.size, program->setup.lanes);
}

IrValue *program_parameter(Program *program, const char *name, RuleType type)
{
    IrValues *parameters = &program->function->parameters;
    for (uint32_t i = 0; i < parameters->count; i++) {
        if (parameters->items[i]->type == type_of(program, type) &&
            strcmp(parameters->items[i]->annotations->name, name) == 0)
            return parameters->items[i];
    }
    IrValue *parameter = ir_new_value(program->shader, IR_PARAMETER, type_of(program, type), 0);
    parameter->annotations =
        arena_copy(&program->arena, &(IrAnnotations){.name = name}, 1, sizeof(IrAnnotations));
    parameter->member = parameters->count;
    array_push(&program->arena, parameters, parameter);
    return parameter;
}

IrValue *program_build(Program *program, const RuleInstance *instance, IrValue **variables)
{
    const Rule *rule = instance->rule;
    IrBuilder builder = ir_builder_at_end(program->function->blocks.items[0]);
    builder.flags = program->setup.flags;
    builder.freedoms = IR_FREEDOM_ALL & ~program->setup.withheld;
    IrValue *values[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= rule->pattern; i++) {
        const RuleNode *node = &rule->nodes[i];
        const IrType *type = type_of(program, instance->types[i]);
        IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS];
        for (unsigned operand = 0; operand < IR_MAX_ARITHMETIC_OPERANDS; operand++)
            operands[operand] = values[node->operands[operand]];
        if (node->form == RULE_VARIABLE)
            values[i] = variables[node->first_equal];
        else if (node->form == RULE_OPERATION)
            values[i] = ir_build(&builder, node->op, type, ir_op_operand_count(node->op), operands);
        else
            values[i] = ir_constant(program->shader, type, rule_node_bits(rule, instance->types, i));
    }
    return values[rule->pattern];
}

void program_finish(Program *program, IrValue *result, IrValue *also_used)
{
    static const IrIntrinsicInfo sink = {.name = "sink", .effects = IR_EFFECT_WRITES};
    IrBuilder builder = ir_builder_at_end(program->function->blocks.items[0]);
    result->flags |= program->setup.root_flags;
    program->sink = ir_intrinsic(&builder, &(IrIntrinsic){.info = &sink}, NULL, also_used ? 2 : 1,
                                 (IrValue *[]){result, also_used});
    ir_build(&builder, IR_RETURN, NULL, 0, NULL);
}

static IrValue *build_text(Program *program, const char *expression)
{
    const char *text = test_format("test: %s => %s", expression, expression);
    Rules rules = rules_parse_files(test_arena(), &(VkrefitRuleFile){"test", text, strlen(text)}, 1);
    RuleInstances instances = prove_list_instances(&program->arena, rules.items[0]);
    assert_true(instances.count > 0);
    const RuleInstance *instance = instances.items;
    while (instance + 1 < instances.items + instances.count &&
           instance[1].largest_size <= program->setup.size)
        instance++;

    IrValue *variables[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= instance->rule->pattern; i++) {
        if (instance->rule->nodes[i].form == RULE_VARIABLE)
            variables[i] = program_parameter(program, instance->rule->nodes[i].name, instance->types[i]);
    }
    return program_build(program, instance, variables);
}

Program *program_parse(const char *expression, Setup setup)
{
    Program *program = program_start(setup);
    IrValue *result = build_text(program, expression);
    program_finish(program, result, setup.also_used ? build_text(program, setup.also_used) : NULL);
    return program;
}

/* ---- Optimizing ---- */

const RuleSet *built_in_rules(void)
{
    static const RuleSet *rules;
    if (!rules)
        rules = rules_load(test_arena(), NULL, 0, (VkrefitNames){0});
    return rules;
}

static void optimize(void *argument)
{
    Program *program = argument;
    const Setup *setup = &program->setup;
    const RuleSet *rules = built_in_rules();
    if (setup->rules || setup->disabled_rule) {
        VkrefitRuleFile file = {"user.rules", setup->rules, setup->rules ? strlen(setup->rules) : 0};
        rules = rules_load(&program->arena, &file, 1,
                           (VkrefitNames){&setup->disabled_rule, !!setup->disabled_rule});
    }
    bool is_free = setup->is_fast || (setup->options & MACHINE && !setup->is_strict);
    program->optimizer = (Optimizer){
        .rules = rules,
        .rule_counts = arena_array(&program->arena, uint32_t, rules_count(rules)),
        .options = setup->options,
        .freedoms = is_free ? IR_FREEDOM_ALL : 0,
        .disabled_passes = {&setup->disabled_pass, !!setup->disabled_pass},
        .check = true,
    };
    opt_main(program->shader, &program->optimizer);
    if (setup->stops_after_main)
        return;
    if (setup->options & MACHINE)
        opt_lower(program->shader, &program->optimizer);
    opt_late(program->shader, &program->optimizer);
}

const char *program_optimize(Program *program)
{
    return failure_guard(&program->failure, optimize, program) ? NULL : program->failure.reason;
}

uint32_t program_rule_count(const Program *program, const char *rule)
{
    const Optimizer *optimizer = &program->optimizer;
    return test_counter(rules_list_fired(test_arena(), optimizer->rules, optimizer->rule_counts), rule);
}

const char *optimized(const char *expression, Setup setup)
{
    Program *program = program_parse(expression, setup);
    const char *failure = program_optimize(program);
    return failure ? failure : program_text(program);
}

/* ---- Reading ---- */

static void write_constant(Text *text, const IrType *type, uint64_t bits)
{
    if (type->scalar_kind == IR_TYPE_BOOL) {
        text_format(text, "%s", bits ? "true" : "false");
    } else if (type->scalar_kind == IR_TYPE_INT) {
        text_format(text, "%" PRId64, ir_sign_extend(bits, type->bit_size));
    } else {
        double number = ir_float_from_bits(bits, type->bit_size);
        text_float(text, number, 9);
        text_format(text, "%s", number == trunc(number) && fabs(number) < 1e9 ? ".0" : "");
    }
}

static void write_value(Text *text, const IrValue *value)
{
    if (value->op == IR_PARAMETER) {
        text_format(text, "%s", value->annotations->name);
    } else if (value->op == IR_CONSTANT) {
        write_constant(text, value->type, ir_lane_bits(value, 0));
    } else {
        text_format(text, "(%s", ir_op_name(value->op));
        for (uint32_t i = 0; i < value->operand_count; i++) {
            text_format(text, " ");
            write_value(text, ir_operand(value, i));
        }
        text_format(text, ")");
    }
}

const char *program_text(const Program *program)
{
    Text text = {.arena = test_arena()};
    write_value(&text, ir_operand(program->sink, 0));
    return text_string(&text);
}

typedef struct {
    uint64_t bits;
    bool is_defined;
} Result;

static Result result_of(const IrValue *value, const uint64_t *parameters, const Result *results)
{
    if (value->op == IR_PARAMETER)
        return (Result){parameters[value->member], true};
    return value->op == IR_CONSTANT ? (Result){ir_lane_bits(value, 0), true} : results[value->index];
}

static Result run_instruction(const Program *program, const IrValue *instruction, const Result *operands)
{
    if (instruction->op == IR_BCSEL && operands[0].is_defined)
        return operands[operands[0].bits ? 1 : 2];
    const IrType *sizing = ir_operand(instruction, ir_op_sizing_operand(instruction->op))->type;
    IrEvaluation evaluation = {instruction->op,
                               sizing->bit_size,
                               instruction->type->bit_size,
                               program->setup.mode,
                               instruction->type->scalar_kind == IR_TYPE_FLOAT ? program->setup.mode : 0,
                               {0}};
    Result result = {.is_defined = true};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        evaluation.operands[i] = operands[i].bits;
        result.is_defined &= operands[i].is_defined;
    }
    bool is_defined = ir_evaluate(&evaluation, &result.bits);
    /* The original must depend on no undefined value and on no NaN's bits. The optimized program may compute
     * one, if that does no harm. */
    if (program->optimizer.rules)
        return (Result){
            is_defined ? result.bits : UINT64_C(0x5a5a5a5a5a5a5a5b) & ir_mask(evaluation.result_size), true};
    bool reads_nan =
        instruction->op == IR_FLOAT_BITS && isnan(ir_float_from_bits(result.bits, evaluation.size));
    result.is_defined &= is_defined && !reads_nan;
    return result;
}

bool program_evaluate(const Program *program, const uint64_t *parameters, uint64_t *bits)
{
    Result *results = arena_array(program->shader->scratch, Result, program->shader->value_count);
    ir_foreach_instruction (instruction, program->sink->block) {
        if (!ir_op_is_arithmetic(instruction->op))
            continue;
        Result operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            operands[i] = result_of(ir_operand(instruction, i), parameters, results);
        results[instruction->index] = run_instruction(program, instruction, operands);
    }
    Result result = result_of(ir_operand(program->sink, 0), parameters, results);
    *bits = result.bits;
    return result.is_defined;
}
