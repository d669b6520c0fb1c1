/* Rejected modules on a device, beside other stages, and in bulk. */
#include "mutation.h"
#include "spirv/grammar.h"
#include "suites.h"

enum { VULKAN_1_0 = 1 << 22, VULKAN_1_2 = 1 << 22 | 2 << 12 };

/* The same module, but rejected: it declares a capability that Vulkan lacks. */
static SpirvModule rejected(SpirvModule module)
{
    Arena *arena = test_arena();
    Words words = {0};
    for (uint32_t i = 0; i < module.word_count; i++) {
        if (i == SPIRV_HEADER_WORDS) {
            array_push(arena, &words, 2 << SpvWordCountShift | SpvOpCapability);
            array_push(arena, &words, SpvCapabilityAtomicStorage);
        }
        array_push(arena, &words, module.words[i]);
    }
    return (SpirvModule){.words = words.items, .word_count = words.count};
}

static VkrefitPipeline *optimize(VkrefitStageInfo stage, VkrefitDevice device)
{
    return vkrefit_optimize(test_compiler(NULL),
                            &(VkrefitPipelineInfo){&stage, 1, device, .validate_output = true});
}

static void assert_tolerated_on(VkrefitDevice device, SpirvModule module, const char *complaint)
{
    VkrefitPipeline *valid = optimize(test_stage(module), (VkrefitDevice){0});
    VkrefitPipeline *tolerated = optimize(test_stage(module), device);
    assert_non_null(vkrefit_stage_result(tolerated, 0)->validator_message);
    assert_contains(vkrefit_stage_result(tolerated, 0)->validator_message, complaint);
    assert_same_machine_code(valid, tolerated, 0, complaint);
    vkrefit_pipeline_destroy(valid);
    vkrefit_pipeline_destroy(tolerated);
}

TEST(what_is_beyond_the_device_is_tolerated)
{
    SpirvModule scalar = test_glsl("comp", "#extension GL_EXT_scalar_block_layout : require\n"
                                           "layout(scalar, binding = 0) buffer B { vec3 a, b; };"
                                           "void main() { a = b; }");
    assert_tolerated_on((VkrefitDevice){.api_version = VULKAN_1_2}, scalar, "layout");
    assert_tolerated_on((VkrefitDevice){.api_version = VULKAN_1_0}, scalar, "version");
}

TEST(the_code_keeps_its_byte_order)
{
    SpirvModule module = rejected(test_assemble(compute_text));
    uint32_t *swapped = arena_array(test_arena(), uint32_t, module.word_count);
    for (uint32_t i = 0; i < module.word_count; i++)
        swapped[i] = __builtin_bswap32(module.words[i]);
    module.words = swapped;
    const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(test_stage(module), NULL), 0);
    assert_non_null(result->validator_message);
    assert_memory_equal(result->code, swapped, module.word_count * sizeof *swapped);
}

TEST(source_lines_survive)
{
    SpirvModule module = test_assemble(edited(
        fragment_text, "%chosen = ",
        "%line = OpExtInst %void %debug DebugLine %source %uint_1 %uint_1 %uint_0 %uint_0\n%chosen = "));
    assert_non_null(vkrefit_stage_result(test_optimize(test_stage(module), NULL), 0)->validator_message);
    VkrefitGenerateInfo request = {vkrefit_target_name(0), .listing = true, .source_lines = true};
    assert_contains(test_generate(module, NULL, request)->listing, "first line");
}

TEST(a_broken_entry_point_spares_the_others)
{
    const char *text = edited(compute_text, "OpEntryPoint", "OpEntryPoint Vertex %bad \"bad\"\nOpEntryPoint");
    VkrefitStageInfo stage = test_stage(test_assemble(test_format(
        "%s%%bad = OpFunction %%void None %%signature\n%%only = OpLabel\nOpKill\nOpFunctionEnd", text)));
    assert_int_equal(vkrefit_stage_result(test_optimize(stage, NULL), 0)->status, VKREFIT_INVALID);
    stage.entry = "main";
    assert_same_machine_code(test_optimize(test_stage(test_assemble(compute_text)), NULL),
                             test_optimize(stage, NULL), 0, "another entry point");
}

static VkrefitPipeline *link_stages(SpirvModule vertex, SpirvModule fragment)
{
    VkrefitStageInfo stages[] = {test_stage(vertex), test_stage(fragment)};
    return vkrefit_optimize(test_compiler(NULL),
                            &(VkrefitPipelineInfo){stages, 2, .link = true, .validate_output = true});
}

TEST(neighbours_are_costed_linked_and_written_alone)
{
    SpirvModule vertex =
        test_glsl("vert", "layout(location = 0) out int five; layout(location = 1) out float unread;"
                          "void main() { five = 5; unread = sin(float(gl_VertexIndex)); }");
    SpirvModule fragment =
        test_glsl("frag", "layout(location = 0) flat in int five; layout(location = 0) out int color;"
                          "void main() { color = five; }");
    VkrefitPipeline *valid = link_stages(vertex, fragment);
    VkrefitPipeline *mixed[] = {link_stages(vertex, rejected(fragment)),
                                link_stages(rejected(vertex), fragment)};
    assert_lacks(test_result_text(vkrefit_stage_result(valid, 0)), " Sin ");
    assert_lacks(test_result_text(vkrefit_stage_result(valid, 1)), "OpLoad");
    assert_contains(test_result_text(vkrefit_stage_result(mixed[0], 0)), " Sin ");
    assert_contains(test_result_text(vkrefit_stage_result(mixed[1], 1)), "OpLoad");
    for (size_t i = 0; i < 2; i++) {
        assert_null(vkrefit_stage_result(mixed[i], i)->validator_message);
        assert_same_machine_code(valid, mixed[i], 0, "a rejected stage");
        assert_same_machine_code(valid, mixed[i], 1, "a rejected stage");
        vkrefit_pipeline_destroy(mixed[i]);
    }
    vkrefit_pipeline_destroy(valid);
}

TEST(mutants_find_no_fault)
{
    enum { ROUNDS = 4000 };
    SpirvModule modules[] = {rejected(test_assemble(fragment_text)), rejected(test_assemble(compute_text))};
    unsigned fates[MUTANT_FATE_COUNT] = {0};
    Arena *arena = test_arena();
    uint64_t seed = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        VkrefitError error;
        MutantFate fate = mutant_fate(test_compiler(NULL), mutate(arena, modules[round % 2], &seed), &error);
        if (fate == MUTANT_FAULT)
            fail_msg("round %u: %s", round, error.message);
        fates[fate]++;
        arena_reset(arena);
    }
    assert_in_range(fates[MUTANT_TOLERATED], ROUNDS / 10, ROUNDS / 2);
    assert_in_range(fates[MUTANT_INVALID], ROUNDS / 2, ROUNDS);
}

/* What the repair refuses of valid modules, it would refuse of tolerable ones. */
TEST(the_corpus_survives_rejection)
{
    TestPaths corpus = test_corpus();
    size_t refused = 0;
    for (size_t i = 0; i < corpus.count; i++) {
        VkrefitPipeline *pipeline =
            optimize(test_stage(rejected(test_load(corpus.items[i]))), (VkrefitDevice){0});
        if (!vkrefit_stage_result(pipeline, 0)->validator_message) {
            print_message("%s is not tolerated\n", corpus.items[i]);
            refused++;
        }
        vkrefit_pipeline_destroy(pipeline);
    }
    assert_int_equal(refused, 0);
}

int run_pipeline_tests(void)
{
    const struct CMUnitTest pipelines[] = {
        cmocka_unit_test(what_is_beyond_the_device_is_tolerated),
        cmocka_unit_test(the_code_keeps_its_byte_order),
        cmocka_unit_test(source_lines_survive),
        cmocka_unit_test(a_broken_entry_point_spares_the_others),
        cmocka_unit_test(neighbours_are_costed_linked_and_written_alone),
        cmocka_unit_test(mutants_find_no_fault),
        cmocka_unit_test(the_corpus_survives_rejection),
    };
    return cmocka_run_group_tests(pipelines, NULL, NULL);
}
