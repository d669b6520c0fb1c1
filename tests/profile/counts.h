/* Running a game under a profile, and reading the counts from its log. */
#pragma once

#include "layer/launch.h"

int profile_set_up(void **state);
#define PROFILE_TEST(function) cmocka_unit_test_setup_teardown(function, profile_set_up, launch_tear_down)

/* Each returns its number of failures. */
int test_instrument(void);
int test_blocks(void);
int test_work(void);
int test_early_tests(void);

typedef struct {
    Outcome outcome;
    ARRAY(RecordSubmission) submissions;
} Profile;

/* Skips the test if the game says that the driver lacks something. */
Profile profile_of(void (*game)(void));
/* The same, and fails unless the game prints the same without the layer. */
Profile profile_of_unchanged(void (*game)(void));

const RecordPass *pass_at(Profile profile, size_t submission, size_t pass);
/* Fails unless the stage is there. */
const RecordStageCounts *stage_of(const RecordPass *pass, size_t work, VkrefitStage stage);
#define assert_invocations(pass, work, stage, count)                                                         \
    assert_int_equal(stage_of(pass, work, VKREFIT_STAGE_##stage)->counts.invocations, count)
