/* Origins, as a target sees them: after the optimizer, the trip through SPIR-V and the optimizer again. */
#include "passes_test.h"

#include "spirv/grammar.h"
#include "util/text.h"

#include <string.h>

static const char declarations[] = "#version 460\nlayout(local_size_x = 8) in;\n"
                                   "layout(binding = 0) buffer B { int i[64]; } b;\n#line 1\n";

static SpirvModule with_lines(const char *source)
{
    return test_glsl_with("--target-env vulkan1.2 -g", "comp", test_format("%s%s", declarations, source));
}

static IrShader *read_as_target(SpirvModule written)
{
    SpirvModule copy = spirv_copy(test_arena(), &written);
    IrShader *shader = spirv_read_for_target(test_arena(), test_arena(), &copy, &(VkrefitStageInfo){0},
                                             TEST_DESCRIPTOR_SIZES);
    return test_optimize_ir(shader, OPT_BIT(MACHINE_CODE), NULL);
}

static IrShader *for_target(SpirvModule module)
{
    return read_as_target(spirv_write(optimized_ir(module, 0)));
}

/* As "inner:2 outer:5 main:9", with "/4" after an origin that has four copies. */
static void describe(Text *text, const IrSource *source, uint32_t first)
{
    for (uint32_t at = first; at; at = source->origins.items[at].call) {
        const IrOrigin *origin = &source->origins.items[at];
        const char *name = source->functions.items[origin->function].name;
        text_format(text, "%s%.*s", at == first ? "" : " ", (int)strcspn(name, "("), name);
        if (ir_origin_location(source, at))
            text_format(text, ":%u", ir_origin_location(source, at)->line);
        if (origin->copies != 1)
            text_format(text, "/%u", origin->copies);
    }
}

static bool stores(const IrValue *instruction, uint64_t marker)
{
    const IrValue *value = instruction->op == IR_STORE ? ir_operand(instruction, 1) : NULL;
    return value && value->op == IR_CONSTANT && value->bits == marker;
}

/* A line for each store of `marker`: its origin, and after a bar that of its block. */
static const char *origins_of_stores(const IrShader *shader, uint64_t marker)
{
    Text text = {.arena = test_arena()};
    ir_foreach_block (block, shader->entry_points.items[0].function) {
        ir_foreach_instruction (instruction, block) {
            if (!stores(instruction, marker))
                continue;
            describe(&text, &shader->source, instruction->origin);
            text_format(&text, " | ");
            describe(&text, &shader->source, block->origin);
            text_format(&text, "\n");
        }
    }
    return text_string(&text);
}

static const IrValue *find(const IrShader *shader, IrOp op, uint64_t marker)
{
    ir_foreach_block (block, shader->entry_points.items[0].function) {
        ir_foreach_instruction (instruction, block) {
            if (op == IR_STORE ? stores(instruction, marker) : instruction->op == op)
                return instruction;
        }
    }
    fail_msg("there is no %s", ir_op_name(op));
    return NULL;
}

/* From the module's own words: the label of the block that stores the constant `marker`. */
static uint32_t label_of_store(SpirvModule module, uint32_t marker)
{
    uint32_t label = 0, constant = 0;
    const uint32_t *end = module.words + module.word_count;
    for (const uint32_t *at = module.words + SPIRV_HEADER_WORDS; at < end; at += spirv_length(at)) {
        if (spirv_opcode(at) == SpvOpConstant && at[3] == marker)
            constant = at[2];
        else if (spirv_opcode(at) == SpvOpLabel)
            label = at[1];
        else if (spirv_opcode(at) == SpvOpStore && at[2] == constant)
            return label;
    }
    return 0;
}

static uint32_t label_of(const IrShader *shader, uint32_t origin)
{
    return shader->source.origins.items[origin].label;
}

static const char nested_calls[] = "void inner(int k) {\n"
                                   "    if (b.i[k] > 0)\n"
                                   "        b.i[k + 1] = 101;\n"
                                   "}\n"
                                   "void outer(int k) {\n"
                                   "    inner(k);\n"
                                   "    b.i[k + 2] = 102;\n"
                                   "    inner(k + 3);\n"
                                   "}\n"
                                   "void main() {\n"
                                   "    outer(10);\n"
                                   "    outer(20);\n"
                                   "}";

static void assert_nested_calls(const IrShader *shader)
{
    assert_string_equal(origins_of_stores(shader, 101), "inner:3 outer:6 main:11 | inner outer:6 main:11\n"
                                                        "inner:3 outer:8 main:11 | inner outer:8 main:11\n"
                                                        "inner:3 outer:6 main:12 | inner outer:6 main:12\n"
                                                        "inner:3 outer:8 main:12 | inner outer:8 main:12\n");
    assert_contains(origins_of_stores(shader, 102), "outer:7 main:11 |");
    assert_contains(origins_of_stores(shader, 102), "outer:7 main:12 |");
}

TEST(each_copy_of_a_function_knows_its_calls)
{
    assert_nested_calls(for_target(with_lines(nested_calls)));
}

TEST(a_call_that_only_the_target_inlines_extends_the_chain)
{
    IrShader *shader = test_read(with_lines(nested_calls));
    ir_foreach_function (function, shader) {
        if (strncmp(function->annotations->name, "outer", strlen("outer")) == 0)
            function->control |= SpvFunctionControlDontInlineMask;
    }
    test_optimize_ir(shader, 0, NULL);
    assert_int_equal(count_instructions(shader, IR_CALL, 0), 2);
    assert_nested_calls(read_as_target(spirv_write(shader)));
}

TEST(without_lines_there_are_still_functions_and_blocks)
{
    SpirvModule module = test_glsl("comp", test_format("%s%s", declarations, nested_calls));
    const IrShader *shader = for_target(module);
    assert_count(origins_of_stores(shader, 101), "inner outer main | inner outer main\n", 4);
    assert_int_equal(label_of(shader, find(shader, IR_STORE, 101)->block->origin),
                     label_of_store(module, 101));
}

TEST(unrolled_copies_share_the_runs_of_their_block)
{
    SpirvModule module = with_lines("void row(int k) {\n"
                                    "    for (int j = 0; j < 3; j++)\n"
                                    "        if (b.i[k + j] > 0)\n"
                                    "            b.i[j] = 101;\n"
                                    "}\n"
                                    "void main() {\n"
                                    "    for (int i = 0; i < 5; i++) {\n"
                                    "        row(8 * i);\n"
                                    "        b.i[50 + i] = 102;\n"
                                    "    }\n"
                                    "    for (int i = 0; i < b.i[63]; i++)\n"
                                    "        b.i[i] = 103;\n"
                                    "}");
    const IrShader *shader = for_target(module);
    assert_count(origins_of_stores(shader, 101), "row:4/15 main:8 | row/15 main:8\n", 15);
    assert_count(origins_of_stores(shader, 102), "main:9/5 |", 5);
    assert_string_equal(origins_of_stores(shader, 103), "main:12 | main\n");
    for (uint32_t marker = 101; marker <= 103; marker++)
        assert_int_equal(label_of(shader, find(shader, IR_STORE, marker)->origin),
                         label_of_store(module, marker));
    assert_int_equal(label_of(shader, find(shader, IR_STORE, 103)->block->origin),
                     label_of_store(module, 103));
}

TEST(straight_copies_run_as_often_as_the_block_before_the_loop)
{
    SpirvModule module = with_lines("void main() {\n"
                                    "    b.i[0] = 101;\n"
                                    "    for (int i = 1; i < 9; i++)\n"
                                    "        b.i[i] = 102;\n"
                                    "}");
    const IrShader *shader = for_target(module);
    assert_count(origins_of_stores(shader, 102), "main:4/8 | main\n", 8);
    assert_int_equal(label_of(shader, find(shader, IR_STORE, 102)->block->origin),
                     label_of_store(module, 101));
}

TEST(rewritten_and_hoisted_arithmetic_keeps_its_line)
{
    SpirvModule module = with_lines("void main() {\n"
                                    "    int x = b.i[1];\n"
                                    "    b.i[2] = 101;\n"
                                    "    if (x > 5)\n"
                                    "        x = x * 8;\n"
                                    "    b.i[0] = x;\n"
                                    "}");
    const IrShader *shader = for_target(module);
    const IrValue *shift = find(shader, IR_ISHL, 0);
    assert_int_equal(ir_origin_location(&shader->source, shift->origin)->line, 5);
    assert_int_not_equal(label_of(shader, shift->origin), label_of_store(module, 101));
    assert_int_equal(label_of(shader, shift->block->origin), label_of_store(module, 101));
}

TEST(code_after_an_early_return_keeps_its_own_block)
{
    SpirvModule module = with_lines("void search() {\n"
                                    "    for (int i = 0; i < b.i[63]; i++)\n"
                                    "        if (b.i[i] == 7) return;\n"
                                    "    b.i[0] = 101;\n"
                                    "}\n"
                                    "void main() { search(); b.i[1] = 102; }");
    const IrShader *shader = for_target(module);
    const IrBlock *rest = find(shader, IR_STORE, 101)->block;
    assert_int_equal(label_of(shader, rest->origin), label_of_store(module, 101));
    assert_int_equal(rest->dominator->origin, 0);
}

int run_origin_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_copy_of_a_function_knows_its_calls),
        cmocka_unit_test(a_call_that_only_the_target_inlines_extends_the_chain),
        cmocka_unit_test(without_lines_there_are_still_functions_and_blocks),
        cmocka_unit_test(unrolled_copies_share_the_runs_of_their_block),
        cmocka_unit_test(straight_copies_run_as_often_as_the_block_before_the_loop),
        cmocka_unit_test(rewritten_and_hoisted_arithmetic_keeps_its_line),
        cmocka_unit_test(code_after_an_early_return_keeps_its_own_block),
    };
    return cmocka_run_group_tests_name("origins", tests, NULL, NULL);
}
