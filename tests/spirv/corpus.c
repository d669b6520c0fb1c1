/* Every module under VKREFIT_CORPUS is optimized, with the checker on, to a valid module. */
#include "suites.h"

TEST(the_corpus_is_optimized)
{
    TestPaths corpus = test_corpus();
    size_t refused = 0;
    for (size_t i = 0; i < corpus.count; i++) {
        VkrefitStageInfo stage = test_stage(test_load(corpus.items[i]));
        stage.keep_entry_points = stage.keep_specialization = true;
        VkrefitPipeline *pipeline = vkrefit_optimize(
            test_compiler(NULL),
            &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1, .validate_output = true});
        const VkrefitStageResult *result = vkrefit_stage_result(pipeline, 0);
        if (result->status != VKREFIT_OK)
            print_message("%s: %s\n", corpus.items[i], result->reason);
        else if (!result->validator_message && count_stray_handles(result))
            fail_msg("%s: an image or sampler is used outside its block", corpus.items[i]);
        refused += result->status != VKREFIT_OK;
        vkrefit_pipeline_destroy(pipeline);
    }
    assert_int_equal(refused, 0);
}

int run_corpus_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_corpus_is_optimized)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
