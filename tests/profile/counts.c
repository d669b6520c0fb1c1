#include "counts.h"

#include "record/format.h"
#include "scene.h"

#include <sys/wait.h>

Profile profile_of(void (*game)(void))
{
    Profile profile = {.outcome = launch_finish(launch_start(game))};
    if (WIFEXITED(profile.outcome.status) && WEXITSTATUS(profile.outcome.status) == SCENE_SKIPPED) {
        print_message("%s", profile.outcome.errors);
        skip();
    }
    if (profile.outcome.status)
        fail_msg("the game ended with status %d:\n%s", profile.outcome.status, profile.outcome.errors);
    json_foreach (line, events(profile.outcome, "submission"))
        array_push(test_arena(), &profile.submissions, record_read_submission(test_arena(), line));
    return profile;
}

Profile profile_of_unchanged(void (*game)(void))
{
    Profile profile = profile_of(game);
    set_variable("VKREFIT_DISABLE", "1");
    assert_string_equal(profile.outcome.errors, launch(game).errors);
    set_variable("VKREFIT_DISABLE", NULL);
    return profile;
}

const RecordPass *pass_at(Profile profile, size_t submission, size_t pass)
{
    assert_true(submission < profile.submissions.count);
    assert_true(pass < profile.submissions.items[submission].passes.count);
    return &profile.submissions.items[submission].passes.items[pass];
}

const RecordStageCounts *stage_of(const RecordPass *pass, size_t work, VkrefitStage stage)
{
    assert_true(work < pass->work.count);
    array_foreach (const RecordStageCounts, counts, &pass->work.items[work].stages) {
        if (counts->stage == stage)
            return counts;
    }
    fail_msg("work %zu has no counts of a %s stage", work, vkrefit_stage_name(stage));
    return NULL;
}
