/* Modules that are damaged, foreign, too new or invalid for the device. */
#include "suites.h"

#include <string.h>

enum { VULKAN_1_0 = 1 << 22, VULKAN_1_1 = 1 << 22 | 1 << 12, VULKAN_1_2 = 1 << 22 | 2 << 12 };

static SpirvModule sample(void)
{
    return compute_module("", "", "", "OpStore %word %uint_1\n OpReturn");
}

static uint32_t *copy_of(SpirvModule module)
{
    return arena_copy(test_arena(), module.words, module.word_count, sizeof(uint32_t));
}

static const VkrefitStageResult *optimize_bytes(const void *code, size_t size)
{
    return vkrefit_stage_result(test_optimize((VkrefitStageInfo){.code = code, .code_size = size}, NULL), 0);
}

static void assert_refused(const VkrefitStageResult *result, VkrefitStatus status, const char *cause)
{
    assert_int_equal(result->status, status);
    assert_contains(result->reason, cause);
    assert_lacks(result->reason, "\n");
    assert_null(result->code);
}

TEST(other_formats_are_named)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"// a shader\r\n#version 450\r\nvoid main() {}\r\n", "GLSL"},
        {"\xef\xbb\xbf#version 450\n", "GLSL"},
        {"  OpCapability Shader\n", "SPIR-V assembly"},
        {"DXBC\x01\x02\x03\x04", "DXBC"},
        {"float4 main() : SV_Target { return 0; }", "text"},
        {"\x7f"
         "ELF\x02\x01\x01",
         "magic number"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(optimize_bytes(cases[i][0], strlen(cases[i][0])), VKREFIT_INVALID, cases[i][1]);
}

TEST(every_truncation_is_invalid)
{
    SpirvModule module = sample();
    for (size_t size = 0; size < module.word_count * sizeof(uint32_t); size++)
        assert_int_equal(optimize_bytes(module.words, size)->status, VKREFIT_INVALID);
    assert_refused(optimize_bytes(module.words, module.word_count * sizeof(uint32_t) - 4), VKREFIT_INVALID,
                   "truncated");
}

TEST(byte_order_and_alignment_do_not_matter)
{
    SpirvModule module = sample();
    size_t size = module.word_count * sizeof(uint32_t);
    char *swapped = (char *)arena_allocate(test_arena(), size + 1, 1) + 1;
    for (size_t i = 0; i < size; i++)
        swapped[i] = ((const char *)module.words)[i ^ 3];
    assert_string_equal(test_result_text(optimize_bytes(swapped, size)), test_optimized_text(module, NULL));
}

TEST(what_the_grammar_lacks_is_unsupported)
{
    static const struct {
        uint32_t word, value;
        const char *cause;
    } cases[] = {
        {1, 0x20000, "SPIR-V 2.0"},
        {3, 0x400000, "id bound"},
        {5, 2 << 16 | 0xfff0, "opcode 65520"},
        {6, 99999, "Capability 99999"},
    };
    SpirvModule module = sample();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint32_t *words = copy_of(module);
        words[cases[i].word] = cases[i].value;
        assert_refused(optimize_bytes(words, module.word_count * sizeof *words), VKREFIT_UNSUPPORTED,
                       cases[i].cause);
    }
}

TEST(an_unknown_source_language_is_accepted)
{
    SpirvModule module = compute_module("", "OpSource GLSL 12345", "", "OpReturn");
    uint32_t *words = copy_of(module), at = 0;
    while (words[at + 1] != 12345)
        at++;
    words[at] = 9999;
    assert_int_equal(optimize_bytes(words, module.word_count * sizeof *words)->status, VKREFIT_OK);
}

TEST(the_validator_gives_the_reason)
{
    SpirvModule module = compute_module("", "", "", "%sum = OpFAdd %uint %uint_1 %uint_1\n OpReturn");
    const VkrefitStageResult *result = optimize_bytes(module.words, module.word_count * sizeof(uint32_t));
    assert_refused(result, VKREFIT_INVALID, "FAdd");
    assert_int_equal(result->stage, VKREFIT_STAGE_COMPUTE);
    assert_string_equal(result->entry, "main");
}

TEST(validation_follows_the_device)
{
    SpirvModule scalar = test_glsl("comp", "#extension GL_EXT_scalar_block_layout : require\n"
                                           "layout(scalar, binding = 0) buffer B { vec3 a, b; };"
                                           "void main() { a = b; }");
    VkrefitError error;
    assert_true(spirv_validate(test_arena()->failure, &scalar, (VkrefitDevice){0}, &error));
    assert_true(spirv_validate(test_arena()->failure, &scalar,
                               (VkrefitDevice){VULKAN_1_2, VKREFIT_FEATURE_SCALAR_BLOCK_LAYOUT}, &error));
    assert_false(spirv_validate(test_arena()->failure, &scalar, (VkrefitDevice){VULKAN_1_2, 0}, &error));
    assert_contains(error.message, "layout");

    SpirvModule newer = test_glsl_with("--target-env spirv1.4 -V", "comp", "void main() {}");
    assert_false(spirv_validate(test_arena()->failure, &newer, (VkrefitDevice){VULKAN_1_0, 0}, &error));
    assert_false(spirv_validate(test_arena()->failure, &newer, (VkrefitDevice){VULKAN_1_1, 0}, &error));
    assert_true(spirv_validate(test_arena()->failure, &newer,
                               (VkrefitDevice){VULKAN_1_1, VKREFIT_FEATURE_SPIRV_1_4}, &error));
}

TEST(deep_types_are_refused)
{
    const char *types = "%type0 = OpTypeArray %uint %uint_1\n";
    for (int i = 1; i < 200; i++)
        types = test_format("%s%%type%d = OpTypeArray %%type%d %%uint_1\n", types, i, i - 1);
    SpirvModule module = compute_module("", "", types, "OpReturn");
    assert_refused(optimize_bytes(module.words, module.word_count * sizeof(uint32_t)), VKREFIT_UNSUPPORTED,
                   "limit of 128");
}

TEST(damage_never_gives_an_internal_error)
{
    SpirvModule module =
        test_glsl("frag", "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;"
                          "layout(binding = 0) uniform sampler2D image;"
                          "float f(int n) { for (int i = 0; i < n; i++) if (v[i] > 0) return v.x; return 1; }"
                          "void main() { color = texture(image, v.zy) * f(int(v.w)); }");
    uint64_t seed = 1;
    unsigned accepted = 0;
    for (int round = 0; round < 1000; round++) {
        uint32_t *words = copy_of(module);
        words[test_random(&seed) % module.word_count] += (uint32_t)(test_random(&seed) % 7) - 3;
        const VkrefitStageResult *result = optimize_bytes(words, module.word_count * sizeof *words);
        if (result->status == VKREFIT_FAILED)
            fail_msg("round %d: %s", round, result->reason);
        accepted += result->status == VKREFIT_OK;
    }
    assert_in_range(accepted, 100, 900);
}

int run_bad_input_tests(void)
{
    const struct CMUnitTest bad_input[] = {
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(every_truncation_is_invalid),
        cmocka_unit_test(byte_order_and_alignment_do_not_matter),
        cmocka_unit_test(what_the_grammar_lacks_is_unsupported),
        cmocka_unit_test(an_unknown_source_language_is_accepted),
        cmocka_unit_test(the_validator_gives_the_reason),
        cmocka_unit_test(validation_follows_the_device),
        cmocka_unit_test(deep_types_are_refused),
        cmocka_unit_test(damage_never_gives_an_internal_error),
    };
    return cmocka_run_group_tests(bad_input, NULL, NULL);
}
