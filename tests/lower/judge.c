/* The simulators' judge can fail: each test runs one shader against the reference of another. */
#include "lower/execute.h"
#include "support/support.h"

static const char fragment_frame[] = "layout(location = 0) in vec4 x; layout(location = 0) out vec4 o;\n"
                                     "layout(binding = 0) uniform sampler2DArray s;\n"
                                     "layout(binding = 1) uniform sampler2DArray t;\n"
                                     "void main() { %s }\n";
static const char flat_frame[] =
    "layout(location = 0) flat in vec4 x; layout(location = 0) out vec4 o; void main() { %s }";
static const char compute_frame[] =
    "layout(local_size_x = 8) in; layout(binding = 0) buffer B { uint b[]; };\n"
    "void main() { uint i = gl_LocalInvocationIndex; %s }\n";

static SimulatorVerdict judge(const char *frame, const char *reference, const char *program)
{
    const char *stage = frame == compute_frame ? "comp" : "frag";
    const Lowering *lowering = test_lower_glsl(TEST_CHIP_WIDE, stage, test_format(frame, program));
    SimulatorSetup setup = test_lowered_setup(TEST_CHIP_WIDE);
    return simulator_check(&setup, test_glsl(stage, test_format(frame, reference)), lowering, 64).verdict;
}

static void tolerates_rounding_and_no_more(void **state)
{
    (void)state;
    const char *reference = "o = (x + 0.1) * (x.yzwx + 0.3);";
    assert_int_equal(judge(fragment_frame, reference, "o = fma(x + 0.1, x.yzwx + 0.3, vec4(0)) * 1.0000001;"),
                     SIMULATOR_RIGHT);
    assert_int_equal(judge(fragment_frame, reference, "o = (x + 0.10001) * (x.yzwx + 0.3);"),
                     SIMULATOR_WRONG);
}

static void tolerates_regrouping_unless_precise(void **state)
{
    (void)state;
    static const struct {
        const char *reference, *program;
    } pairs[] = {
        {"o = (x * 1048576 - x.xyzw * 1048576) + x.yzwx;",
         "precise vec4 r = (x * 1048576 + x.yzwx) - x * 1048576; o = r;"},
        {"o = ((x + 4096) - (x.yzwx + 4096)) * 0.1;",
         "precise vec4 r = (x + 4096) * 0.1 - (x.yzwx + 4096) * 0.1; o = r;"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        assert_int_not_equal(judge(flat_frame, pairs[i].reference, pairs[i].program), SIMULATOR_WRONG);
    assert_int_equal(
        judge(flat_frame, "precise vec4 r = ((x + 4096) - (x.yzwx + 4096)) * 0.1; o = r;", pairs[1].program),
        SIMULATOR_WRONG);
}

static void sees_missing_outputs_and_discards(void **state)
{
    (void)state;
    assert_int_equal(judge(fragment_frame, "o = x;", "o.xyz = x.xyz;"), SIMULATOR_WRONG);
    assert_int_equal(judge(fragment_frame, "o.xyz = x.xyz;", "o = x;"), SIMULATOR_RIGHT);
    assert_int_equal(judge(fragment_frame, "if (gl_FrontFacing) discard; o = x;", "o = x;"), SIMULATOR_WRONG);
}

static void sees_each_argument_of_a_sample(void **state)
{
    (void)state;
    static const char *const others[] = {
        "o = textureLod(t, x.xyz, x.w);",
        "o = textureLod(s, x.yxz, x.w);",
        "o = textureLod(s, x.xyz + vec3(0, 0, 9), x.w);",
        "o = texture(s, x.xyz, x.w);",
        "o = textureLodOffset(s, x.xyz, x.w, ivec2(0, 1));",
        "o = textureLod(s, x.xyz, x.w).yxzw;",
    };
    assert_int_equal(judge(fragment_frame, "o = texture(s, x.xyz);", "o = textureLod(s, x.xyz, 0);"),
                     SIMULATOR_WRONG);
    assert_int_equal(judge(fragment_frame, "o = texture(s, x.xyz);",
                           "o = textureGrad(s, x.xyz, dFdxCoarse(x.xy), dFdyCoarse(x.xy));"),
                     SIMULATOR_RIGHT);
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        assert_int_equal(judge(fragment_frame, "o = textureLod(s, x.xyz, x.w);", others[i]), SIMULATOR_WRONG);
}

static void sees_wrong_and_stray_stores(void **state)
{
    (void)state;
    assert_int_equal(judge(compute_frame, "b[i] ^= 1;", "b[i] |= 1;"), SIMULATOR_WRONG);
    assert_int_equal(judge(compute_frame, "b[i] = i;", "b[i] = i; b[99] = 1;"), SIMULATOR_WRONG);
    assert_int_equal(judge(compute_frame, "atomicAdd(b[0], i);", "atomicAdd(b[0], 1);"), SIMULATOR_WRONG);
}

static void claims_nothing_of_what_is_undefined(void **state)
{
    (void)state;
    assert_int_equal(judge(compute_frame, "b[0] = i;", "b[0] = 9;"), SIMULATOR_NOT_RUN);
    assert_int_equal(judge(compute_frame, "b[i] = 1 / (i - i);", "b[i] = 9;"), SIMULATOR_NOT_RUN);
    assert_int_equal(judge(fragment_frame, "o = sqrt(-1 - x * x);", "o = x;"), SIMULATOR_NOT_RUN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tolerates_rounding_and_no_more),
        cmocka_unit_test(tolerates_regrouping_unless_precise),
        cmocka_unit_test(sees_missing_outputs_and_discards),
        cmocka_unit_test(sees_each_argument_of_a_sample),
        cmocka_unit_test(sees_wrong_and_stray_stores),
        cmocka_unit_test(claims_nothing_of_what_is_undefined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
