/* Regrouping under `fast`, and what is given to a driver. */
#include "passes_test.h"

#include "ir/float_bits.h"

#include <string.h>

typedef struct {
    const char *text, *unimproved;
    SpirvModule module;
} Output;

static size_t variant_named(const char *name)
{
    size_t variant = 0;
    while (strcmp(vkrefit_variant_name(variant), name) != 0)
        variant++;
    return variant;
}

static Output for_driver(SpirvModule module, VkrefitMath math, size_t variant)
{
    VkrefitStageInfo stage = test_stage(module);
    stage.keep_specialization = true;
    VkrefitPipelineInfo info = {&stage, 1, .validate_output = true, .keep_unimproved = true,
                                .variant = variant};
    VkrefitPipeline *pipeline = vkrefit_optimize(test_compiler(&(VkrefitCompilerInfo){.math = math}), &info);
    const VkrefitStageResult *result = vkrefit_stage_result(pipeline, 0);
    Output output = {test_result_text(result), arena_text(test_arena(), result->unimproved),
                     test_result_module(result)};
    output.module = spirv_copy(test_arena(), &output.module);
    vkrefit_pipeline_destroy(pipeline);
    return output;
}

static SpirvModule fragment(const char *source)
{
    return test_glsl("frag",
                     test_format("layout(location = 0) in vec4 a; layout(location = 1) in vec4 b;\n"
                                 "layout(location = 0) out vec4 color;\n"
                                 "layout(binding = 0) uniform U { mat4 m, n; float s, t; int i; } u;\n%s",
                                 source));
}

static const char *fast(const char *variant, const char *body)
{
    SpirvModule module = fragment(test_format("void main() { %s }", body));
    return for_driver(module, VKREFIT_MATH_FAST, variant_named(variant)).text;
}

TEST(lanes_share_a_product_of_scalars)
{
    assert_count(fast("default", "color = a * b.x * b.y * b.z;"), "OpFMul", 6);
}

TEST(a_common_factor_is_taken_out)
{
    const char *body = "color.x = a.x * a.y * b.w + a.z * a.w * b.w + b.x * b.y * b.w;";
    assert_count(fast("default", body), "OpFMul", 4);
    assert_count(fast("default", "color.x = dot(normalize(a.xyz), b.xyz);"), "OpFMul", 7);
}

/* Either would save an instruction. */
TEST(sums_that_may_cancel_or_are_divided_stay_whole)
{
    assert_lacks(fast("default", "color.xy = vec2(a.x - a.y, a.x + a.y) * b.x;"), "OpFMul");
    assert_count(fast("default", "color.xy = vec2(a.x - 1.0, a.x + 1.0) / b.x;"), "OpFDiv", 1);
}

/* The id that the first line with `words` defines. */
static const char *result_of(const char *text, const char *words)
{
    const char *id = strstr(text, words);
    assert_non_null(id);
    while (id[-1] != '\n')
        id--;
    id += strspn(id, " ");
    return arena_string(test_arena(), id, strcspn(id, " "));
}

/* Turned round, it is +0 too where its operands are equal, and the quotient is then the other infinity. */
TEST(a_difference_in_a_divisor_keeps_its_order)
{
    const char *bodies[] = {"color.w = (a.x - a.w) / (sin(a.y) - low);",
                            "color.w = smoothstep(low, sin(a.y), a.x);"};
    for (size_t i = 0; i < ARRAY_SIZE(bodies); i++) {
        const char *text = fast(
            "default", test_format("float low = cos(a.z); color.xyz = a.xyz * b.x * b.y; %s", bodies[i]));
        assert_contains(
            text, test_format("OpFSub %%float %s %s", result_of(text, " Sin "), result_of(text, " Cos ")));
    }
}

TEST(constants_and_uniforms_are_grouped)
{
    const char *text = fast("preamble", "color.x = 3.0 * a.x * u.s * a.y * 5.0 * u.t;");
    assert_contains(text, "%float_15");
    assert_count(text, "OpFMul", 4);
    assert_lacks(text, "%float_3");
}

TEST(matrices_are_multiplied_first_only_where_that_is_free)
{
    assert_count(fast("default", "color = u.m * u.n * u.m * a;"), "OpFMul", 3 * 16);
    assert_count(fast("default", "color = a * (u.m * u.n);"), "OpFMul", 2 * 16);
    const char *kept = fast("preamble", "color = u.m * u.n * a;");
    assert_true(test_count(kept, "OpMatrixTimesMatrix") == 1 || test_count(kept, "OpFMul") >= 64);
}

TEST(exact_precise_and_position_keep_their_arithmetic)
{
    SpirvModule module = fragment("void main() { color = u.m * u.n * a * b.x * b.y; }");
    for (size_t variant = 0; vkrefit_variant_name(variant); variant++) {
        const char *text = for_driver(module, VKREFIT_MATH_EXACT, variant).text;
        assert_count(text, "OpMatrixTimesMatrix", 1);
        assert_count(text, "OpVectorTimesScalar", 2);
    }
    assert_count(fast("default", "precise vec4 c = a * b.x * b.y; color = c;"), "OpVectorTimesScalar", 2);

    VkrefitStageInfo stages[] = {
        test_stage(test_glsl("vert", "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a;\n"
                                     "layout(binding = 0) uniform U { mat4 m, n; } u;\n"
                                     "void main() { gl_Position = u.m * u.n * p; a = u.n * u.m * p; }")),
        test_stage(test_glsl("frag", "layout(location = 0) in vec4 a; layout(location = 0) out vec4 color;\n"
                                     "void main() { color = a; }"))};
    const VkrefitCompiler *compiler = test_compiler(&(VkrefitCompilerInfo){.math = VKREFIT_MATH_FAST});
    VkrefitPipeline *pipeline = vkrefit_optimize(compiler, &(VkrefitPipelineInfo){stages, 2, .link = true});
    const char *vertex = test_result_text(vkrefit_stage_result(pipeline, 0));
    assert_count(vertex, "OpMatrixTimesMatrix", 1);
    assert_count(vertex, "OpFMul", 2 * 16);
    vkrefit_pipeline_destroy(pipeline);
}

/* x * y * w + z * z * w, each operation with this fast-math mode. */
static unsigned products_under(const char *mode)
{
    const char *decorations = "";
    for (const char *id = "pqrst"; *id; id++)
        decorations = test_format("%sOpDecorate %%%c FPFastMathMode %s\n", decorations, *id, mode);
    SpirvModule module = test_assemble(test_format(
        "OpCapability Shader\nOpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"\n"
        "OpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %%main \"main\" %%in %%out\n"
        "OpExecutionMode %%main OriginUpperLeft\nOpDecorate %%in Location 0\nOpDecorate %%out Location 0\n%s"
        "%%void = OpTypeVoid\n%%function = OpTypeFunction %%void\n%%float = OpTypeFloat 32\n"
        "%%vec4 = OpTypeVector %%float 4\n%%input = OpTypePointer Input %%vec4\n"
        "%%output = OpTypePointer Output %%float\n%%in = OpVariable %%input Input\n"
        "%%out = OpVariable %%output Output\n%%main = OpFunction %%void None %%function\n%%entry = OpLabel\n"
        "%%v = OpLoad %%vec4 %%in\n%%x = OpCompositeExtract %%float %%v 0\n"
        "%%y = OpCompositeExtract %%float %%v 1\n%%z = OpCompositeExtract %%float %%v 2\n"
        "%%w = OpCompositeExtract %%float %%v 3\n%%p = OpFMul %%float %%x %%y\n%%q = OpFMul %%float %%p %%w\n"
        "%%r = OpFMul %%float %%z %%z\n%%s = OpFMul %%float %%r %%w\n%%t = OpFAdd %%float %%q %%s\n"
        "OpStore %%out %%t\nOpReturn\nOpFunctionEnd",
        decorations));
    return test_count(for_driver(module, VKREFIT_MATH_FAST, VKREFIT_VARIANT_DEFAULT).text, "OpFMul");
}

TEST(factoring_needs_its_freedoms)
{
    assert_int_equal(products_under("NotNaN|NotInf|NSZ|AllowContract|AllowReassoc|AllowTransform"), 3);
    assert_int_equal(products_under("NotNaN|NSZ|AllowContract|AllowReassoc|AllowTransform"), 4);
    assert_int_equal(products_under("NotNaN|NotInf|AllowContract|AllowReassoc|AllowTransform"), 4);
    assert_int_equal(products_under("NotNaN|NotInf|NSZ|AllowContract"), 4);
}

TEST(fma_and_relaxed_precision_stay)
{
    const char *text = fast("default", "color = fma(a * b.x * b.y, b, a);");
    assert_count(text, " Fma ", 1);
    assert_count(text, "OpFMul", 5);
    text = fast("default", "mediump vec4 p = a, q = b; mediump vec4 r = p * q.x * q.y; color = r;");
    assert_count(text, "OpFMul", 5);
    assert_true(test_count(text, "RelaxedPrecision") >= 5);
}

TEST(what_a_rounding_would_upset_is_left_alone)
{
    assert_count(fast("default", "color = floor(a * b.x * b.y);"), "OpVectorTimesScalar", 2);
    assert_count(fast("default", "color = fract(sin(abs(a * b.x * b.y)) * 43758.5);"), "OpVectorTimesScalar",
                 3);
    assert_count(fast("default", "color = sqrt(1.0 - a * b.x * b.y);"), "OpVectorTimesScalar", 2);
    assert_count(fast("default", "color = sqrt(a * b.x * b.y);"), "OpFMul", 5);
    /* Together the constants would overflow. */
    assert_lacks(fast("default", "color = a * 1e30 * b.x * b.y * 1e30;"), "0x1p+128");
}

/* ---- Random polynomials of small whole numbers, which no grouping rounds ---- */

enum { INPUTS = 6, VALUES = 240 };

typedef struct {
    double value;
    double bound; /* on any partial result, in any grouping */
} Known;

static const char *random_polynomials(uint64_t seed, const char *type, Known *known)
{
    const char *globals = "", *body = "";
    for (unsigned i = 0; i < VALUES; i++) {
        unsigned kind = test_random(&seed) % 5, a = i - 1 - test_random(&seed) % MIN(MAX(i, 1), 4),
                 b = test_random(&seed) % MAX(i, 1);
        if (i < INPUTS) {
            known[i] = (Known){(double)(test_random(&seed) % 11) - 5, 5};
            globals = test_format("%slayout(constant_id = %u) const %s k%u = %g;\n", globals, i, type, i,
                                  known[i].value);
            body = test_format("%s%s v%u = k%u;\n", body, type, i, i);
            continue;
        }
        if ((known[a].bound + 3) * (known[b].bound + 3) > 1 << 22) {
            a %= INPUTS;
            b %= INPUTS;
        }
        Known x = known[a], y = kind == 4 ? (Known){3, 3} : known[b];
        const Known results[] = {{x.value + y.value, x.bound + y.bound},
                                 {x.value - y.value, x.bound + y.bound},
                                 {x.value * y.value, x.bound * y.bound}};
        known[i] = results[MIN(kind, 2)];
        body = test_format("%s%s v%u = v%u %c %s;\n", body, type, i, a, "+-***"[kind],
                           kind == 4 ? "3" : test_format("v%u", b));
        if (i % 4 == 0)
            body = test_format("%sresults[%u] = v%u;\n", body, i, i);
    }
    return test_format("%slayout(binding = 0) buffer B { %s results[]; };\nvoid main() {\n%s}", globals, type,
                       body);
}

/* With the constants at their defaults, folding gives each result. */
static void assert_results(SpirvModule module, const Known *known)
{
    unsigned stores = 0;
    ir_foreach_instruction (store, optimized_ir(module, 0)->functions->blocks.items[0]) {
        if (store->op != IR_STORE)
            continue;
        const IrValue *value = ir_operand(store, 1);
        assert_int_equal(value->op, IR_CONSTANT);
        double number =
            value->type->kind == IR_TYPE_INT ? (int32_t)value->bits : ir_float_from_bits(value->bits, 32);
        assert_true(number == known[ir_operand(ir_operand(store, 0), 2)->bits].value);
        stores++;
    }
    assert_int_equal(stores, (VALUES - INPUTS) / 4);
}

TEST(every_variant_keeps_the_values_of_random_polynomials)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        Known known[VALUES];
        SpirvModule module = test_glsl("comp", random_polynomials(seed, seed % 4 ? "float" : "int", known));
        const char *plain = for_driver(module, VKREFIT_MATH_FAST, VKREFIT_VARIANT_PLAIN).text;
        assert_string_not_equal(for_driver(module, VKREFIT_MATH_FAST, variant_named("vector")).text, plain);
        for (size_t variant = 0; vkrefit_variant_name(variant); variant++)
            assert_results(for_driver(module, VKREFIT_MATH_FAST, variant).module, known);
    }
}

/* ---- Doing no harm ---- */

static Output exact(const char *source)
{
    return for_driver(fragment(source), VKREFIT_MATH_EXACT, VKREFIT_VARIANT_DEFAULT);
}

TEST(a_module_that_is_not_improved_comes_back_as_it_came)
{
    Output once = exact("void main() { vec4 c = a + b; color = c * c; }");
    assert_null(once.unimproved);
    Output twice = for_driver(once.module, VKREFIT_MATH_FAST, VKREFIT_VARIANT_DEFAULT);
    assert_contains(twice.unimproved, "no shorter");
    assert_int_equal(twice.module.word_count, once.module.word_count);
    assert_memory_equal(twice.module.words, once.module.words, once.module.word_count * sizeof(uint32_t));

    const char *early =
        "float f(float x) { for (int i = 0; i < u.i; i++) if (x > a[i]) return x; return 0.0; }\n";
    Output kept = exact(test_format("%svoid main() { color = vec4(f(b.x)); }", early));
    assert_contains(kept.unimproved, "early returns");
    assert_contains(kept.text, "OpFunctionCall");
    SpirvModule gaining = fragment(test_format("%svoid main() { color = a * f(b.x) * b.y; }", early));
    assert_null(for_driver(gaining, VKREFIT_MATH_FAST, VKREFIT_VARIANT_DEFAULT).unimproved);

    assert_contains(exact("layout(location = 2) flat in vec4 f;\n"
                          "void main() { vec4 dead = f; color = a; }")
                        .unimproved,
                    "flat input");
    SpirvModule halves =
        test_glsl("frag", "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                          "layout(location = 0) in vec4 a; layout(location = 0) out vec4 color;\n"
                          "void main() { f16vec4 h = f16vec4(a); color = vec4(h * h + h); }");
    assert_contains(for_driver(halves, VKREFIT_MATH_EXACT, VKREFIT_VARIANT_DEFAULT).unimproved, "16-bit");
}

static const char *loop_with(const char *jump)
{
    const char *source =
        test_format("void main() { float x = a.x; for (int i = 0; i < u.i; i++) { %s x = sin(x); }\n"
                    "color = vec4(x); }",
                    jump);
    return test_optimized_text(fragment(source), NULL);
}

TEST(a_value_that_passes_a_flagged_jump_stays_in_one_variable)
{
    const char *jumps[] = {"if (x > a.y) { x = cos(x); if (x > a.z) continue; }",
                           "switch (i) { case 1: x = cos(x); break; case 2: x = tan(x); break; }"};
    for (size_t i = 0; i < ARRAY_SIZE(jumps); i++) {
        const char *text = loop_with(jumps[i]);
        assert_count(text, "OpVariable %_ptr_Function_float", 1);
        assert_lacks(text, "OpPhi %float");
    }
    assert_lacks(loop_with("if (x > a.y) continue;"), "_ptr_Function");
}

int run_regrouping_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_share_a_product_of_scalars),
        cmocka_unit_test(a_common_factor_is_taken_out),
        cmocka_unit_test(sums_that_may_cancel_or_are_divided_stay_whole),
        cmocka_unit_test(a_difference_in_a_divisor_keeps_its_order),
        cmocka_unit_test(constants_and_uniforms_are_grouped),
        cmocka_unit_test(matrices_are_multiplied_first_only_where_that_is_free),
        cmocka_unit_test(exact_precise_and_position_keep_their_arithmetic),
        cmocka_unit_test(factoring_needs_its_freedoms),
        cmocka_unit_test(fma_and_relaxed_precision_stay),
        cmocka_unit_test(what_a_rounding_would_upset_is_left_alone),
        cmocka_unit_test(every_variant_keeps_the_values_of_random_polynomials),
        cmocka_unit_test(a_module_that_is_not_improved_comes_back_as_it_came),
        cmocka_unit_test(a_value_that_passes_a_flagged_jump_stays_in_one_variable),
    };
    return cmocka_run_group_tests_name("regrouping", tests, NULL, NULL);
}
