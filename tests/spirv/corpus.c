/* Every module under VKREFIT_CORPUS is optimized, with the checker on, to a valid module. */
#include "suites.h"

#include <glob.h>
#include <stdlib.h>

static void the_corpus_is_optimized(void **state)
{
    (void)state;
    const char *folder = getenv("VKREFIT_CORPUS");
    if (!folder) {
        print_message("VKREFIT_CORPUS names no folder of folders of .spv files\n");
        skip();
    }
    glob_t found;
    assert_int_equal(glob(test_format("%s/*/*.spv", folder), 0, NULL, &found), 0);
    size_t refused = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        VkrefitStageInfo stage = test_stage(test_load(found.gl_pathv[i]));
        stage.keep_entry_points = stage.keep_specialization = true;
        VkrefitPipeline *pipeline = vkrefit_optimize(
            test_compiler(NULL),
            &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1, .validate_output = true});
        const VkrefitStageResult *result = vkrefit_stage_result(pipeline, 0);
        if (result->status != VKREFIT_OK)
            print_message("%s: %s\n", found.gl_pathv[i], result->reason);
        else if (!result->validator_message && count_stray_handles(result))
            fail_msg("%s: an image or sampler is used outside its block", found.gl_pathv[i]);
        refused += result->status != VKREFIT_OK;
        vkrefit_pipeline_destroy(pipeline);
    }
    globfree(&found);
    assert_int_equal(refused, 0);
}

int run_corpus_tests(void)
{
    const struct CMUnitTest corpus[] = {cmocka_unit_test(the_corpus_is_optimized)};
    return cmocka_run_group_tests(corpus, NULL, NULL);
}
