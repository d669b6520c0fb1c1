/* Float controls, fused and mixed arithmetic, and integers of every size. */
#include "lower/features.h"

#define FMA INSTRUCTION(FROM("SPV_KHR_fma", 6030), 4427)
#define FLOAT_MODE(capability, mode, bits)                                                                   \
    "spirv_execution_mode(" FROM("SPV_KHR_float_controls", capability) ", " #mode ", " #bits ");"

/* The results pass through integer arithmetic, so that they are compared bit by bit. */
static const char fused[] =
    FMA "float fused(float, float, float);" FMA "f16vec2 fused(f16vec2, f16vec2, f16vec2);"
        "uint single(uint a, uint b, uint c) {"
        "return floatBitsToUint(fused(uintBitsToFloat(a), uintBitsToFloat(b), uintBitsToFloat(c))) * 3; }"
        "uint halves(uint a, uint b, uint c) { f16vec2 r = fused(unpackFloat2x16(a), unpackFloat2x16(b), "
        "unpackFloat2x16(c));"
        "return float16BitsToUint16(r.x) * 3u + float16BitsToUint16(r.y) * 99991u; }";

TEST(fma_rounds_once)
{
    assert_right_on(
        ON_ALL,
        compute_module(
            fused,
            "for (uint k = 0; k < 20; k++) { a = a * 1664525 + 1013904223; b = b * 22695477 + a / 7; uint c "
            "= a * b >> 3 ^ b;"
            "put(single(a & 0x87ffffff | 0x38000000, b & 0x8fffffff | 0x40000000, c & 0xffffffff >> k % 2 * "
            "4 ^ 0x40000000));"
            "put(single(a & 0x87ffffff | 0x38000000, b & 0x80ffffff | 0x40000000, c & 0x87ffffff | "
            "0x38000000));"
            "uint x = a >> 20, y = b >> 20; put(single(0x3f800000 + x, 0x3f800000 + y, 0xbf800000 + x + y + "
            "c % 3));"
            "put(single(0x3f800800, 0x3f800800 + (y << 12), c & 0x8fffffff | 0x10000000));" /* halfway, but
                                                                                               for the addend
                                                                                             */
            "put(single(0x7f000000 + x, 0x40000000 + y, 0xff700000));" /* the product overflows */
            "put(halves(a & 0x8fff8fff | 0x30003000, b & 0x8fff87ff | 0x40004000, c & 0xbfff8fff | "
            "0x04003000)); }"));
    assert_right_on(ON_ALL, compute_module(fused, "put(floatBitsToUint(fused(a % 3, b % 3, i % 2) + 1));"));
    assert_count(listing_on("navi21", compute_module(fused, "put(single(a, b, i));")), "v_fma", 1);
}

TEST(mixed_dot_products)
{
    static const char dots[] = INSTRUCTION(
        FROM("SPV_VALVE_mixed_float_dot_product", 6912),
        6916) "float dot2add(f16vec2, f16vec2, float);" INSTRUCTION(FROM("SPV_VALVE_mixed_float_dot_product",
                                                                         6913),
                                                                    6917) "float16_t dot2add16(f16vec2, "
                                                                          "f16vec2, float16_t);";
    assert_right_on(
        ON_ALL,
        fragment_module(
            dots,
            "f16vec4 h = f16vec4(v); o[0].xy = vec2(dot2add(h.xy, h.zw, v.x), dot2add16(h.xz, h.wy, h.y));"));
}

TEST(bit_operations_of_every_size)
{
    static const char *const types[] = {"uint8_t", "uint16_t", "uint64_t"};
    for (unsigned i = 0; i < ARRAY_SIZE(types); i++) {
        const char *declarations = test_format(
            "#define T %s\n#define BITS %u\n"
            "spirv_instruction(id = 201) T insert(T, T, uint, uint); spirv_instruction(id = 202) T "
            "signedField(T, uint, uint);"
            "spirv_instruction(id = 203) T field(T, uint, T); spirv_instruction(id = 204) T reverse(T);"
            "spirv_instruction(id = 205) uint count(T); uint fold(T x) { return uint(x) + uint(uint64_t(x) "
            ">> 32) * 3; }",
            types[i], i == 2 ? 64 : 8 << i);
        assert_right_on(ON_ALL,
                        compute_module(declarations,
                                       "T x = T(packUint2x32(uvec2(a, b))), y = T(packUint2x32(uvec2(b, "
                                       "a))); uint size = i % (BITS + 1), at = b % (BITS + 1 - size);"
                                       "put(fold(insert(x, y, at, size))); put(fold(signedField(x, at, "
                                       "size))); put(fold(field(x, at, T(size))));"
                                       "put(fold(insert(x, y, 3, 4))); put(fold(signedField(x, 2, BITS - "
                                       "3))); put(fold(reverse(x))); put(count(x));"));
    }
}

TEST(small_integers_that_the_optimizer_narrows_again)
{
    assert_right_on(
        ON_ALL,
        compute_module("", "float16_t n = 0.0hf; for (int k = 0; k < 32; k++)"
                           "n = (a >> k & 1) != 0 ? int16BitsToFloat16(float16BitsToInt16(n) + 1s) : n;"
                           "put(uint(float16BitsToInt16(n) != 15s));"));
    assert_right_on(
        ON_ALL, compute_module(
                    "", "f16vec2 h = unpackFloat2x16(a & 0x3fff3fff); u16vec2 u = float16BitsToUint16(h);"
                        "uint16_t m = b % 2 == 0 ? u.x : 7us; put(uint(m == u.y)); put(uint(m < 999us));"
                        "put(uint(float(m))); put(uint(int16_t(m) < 0s)); put(min(m, u.y)); put(m & u.y);"));
}

TEST(a_rule_may_narrow_what_the_target_cannot_compute)
{
    static const char rule[] = "narrow: (ult (u2u@32 a@16) (u2u@32 b@16)) => (ult a b)  if machine_code\n";
    SimulatorSetup setup = {.target = "navi21", .run = wave_run_job};
    setup.compiler = test_compiler(&(VkrefitCompilerInfo){
        .rule_files = &(VkrefitRuleFile){"rules", rule, sizeof rule - 1}, .rule_file_count = 1});
    SpirvModule module = compute_module("", "u16vec2 u = float16BitsToUint16(unpackFloat2x16(a & 0x3fff3fff) "
                                            "* 2.0hf); put(uint(uint(u.x) < uint(u.y)));");
    assert_int_equal(simulator_check_module(&setup, module).verdict, SIMULATOR_RIGHT);
}

static SpirvModule with_fast_math(unsigned by_default, unsigned of_result, const char *code)
{
    return test_assemble(test_format(
        "OpCapability Shader\n OpCapability FloatControls2\n OpExtension \"SPV_KHR_float_controls2\"\n"
        "OpMemoryModel Logical GLSL450\n OpEntryPoint Fragment %%main \"main\" %%in %%out\n"
        "OpExecutionMode %%main OriginUpperLeft\n OpExecutionModeId %%main FPFastMathDefault %%float %%mode\n"
        "OpDecorate %%in Location 0\n OpDecorate %%out Location 0\n OpDecorate %%r FPFastMathMode !%u\n"
        "%%void = OpTypeVoid\n %%fn = OpTypeFunction %%void\n %%float = OpTypeFloat 32\n %%uint = OpTypeInt "
        "32 0\n"
        "%%bool = OpTypeBool\n %%vec2 = OpTypeVector %%float 2\n %%mode = OpConstant %%uint %u\n"
        "%%zero = OpConstant %%float 0\n %%two = OpConstant %%float 2\n"
        "%%input = OpTypePointer Input %%vec2\n %%output = OpTypePointer Output %%float\n"
        "%%in = OpVariable %%input Input\n %%out = OpVariable %%output Output\n"
        "%%main = OpFunction %%void None %%fn\n %%entry = OpLabel\n %%v = OpLoad %%vec2 %%in\n"
        "%%a = OpCompositeExtract %%float %%v 0\n %%b = OpCompositeExtract %%float %%v 1\n"
        "%s\n OpStore %%out %%r\n OpReturn\n OpFunctionEnd\n",
        of_result, by_default, code));
}

/* What RADV 26.1 makes of each. */
TEST(fast_math_flags_steer_selection)
{
    enum { NUMBERS = 0x3, NSZ = 0x4, CONTRACT = 0x10000, ALL = 0x7000f };
    static const char doubled[] = "%s = OpFAdd %float %a %b\n %r = OpFMul %float %s %two",
                      zeroed[] = "%r = OpFMul %float %a %zero",
                      multiply_add[] = "%s = OpFMul %float %a %b\n %r = OpFAdd %float %s %two",
                      legacy[] = "%x = OpFOrdEqual %bool %a %zero\n %y = OpFOrdEqual %bool %b %zero\n"
                                 "%p = OpSelect %float %y %zero %a\n %q = OpSelect %float %x %zero %b\n"
                                 "%r = OpFMul %float %p %q";
    static const struct {
        const char *code, *part;
        unsigned by_default, of_result, count;
    } rows[] = {
        {doubled, "mul:2", 0, NSZ, 1},
        {doubled, "mul:2", ALL, ALL & ~NSZ, 0},
        {zeroed, "v_mul", 0, NSZ | NUMBERS, 0},
        {zeroed, "v_mul", ALL, NSZ, 1},
        {zeroed, "v_mul", ALL, NUMBERS, 1},
        {multiply_add, "v_fma", CONTRACT, CONTRACT, 1},
        {multiply_add, "v_fma", ALL, NSZ | NUMBERS, 0},
        {multiply_add, "v_fma", 0, ALL, 0},
        {legacy, "v_mul_legacy", NSZ, NSZ, 1},
        {legacy, "v_mul_legacy", NSZ, 0, 0},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        SpirvModule module = with_fast_math(rows[i].by_default, rows[i].of_result, rows[i].code);
        assert_count(listing_on("navi21", module), rows[i].part, rows[i].count);
        assert_right_on(ON_CHIPS, module);
    }
}

TEST(float_modes_count_only_where_they_are_used)
{
    static const char modes[] = FLOAT_MODE(4468, 4463, 16) FLOAT_MODE(4467, 4462, 64);
    SpirvModule converts = compute_module(
        modes, "put(float16BitsToUint16(float16_t(uintBitsToFloat(a & 0x83ffffff | 0x3c000000))));");
    assert_same_on(ON_CHIPS, converts,
                   compute_module("", "put(a >> 16 & 0x8000 | ((a & 0x03ffffff | 0x04000000) >> 13));"));
    assert_refused_on("a660", fragment_module(modes, "o[0].x = float16_t(v.x) * float16_t(v.y);"),
                      "rounds toward zero");
    assert_right_on(ON_CHIPS, compute_module(FLOAT_MODE(4464, 4459, 32), "put(a * b);"));
    assert_refused_on("a660", fragment_module(FLOAT_MODE(4464, 4459, 32), "o[0] = v * v;"), "denormals");
}

int run_arithmetic_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fma_rounds_once),
        cmocka_unit_test(mixed_dot_products),
        cmocka_unit_test(bit_operations_of_every_size),
        cmocka_unit_test(small_integers_that_the_optimizer_narrows_again),
        cmocka_unit_test(a_rule_may_narrow_what_the_target_cannot_compute),
        cmocka_unit_test(fast_math_flags_steer_selection),
        cmocka_unit_test(float_modes_count_only_where_they_are_used),
    };
    return cmocka_run_group_tests_name("arithmetic", tests, NULL, NULL);
}
