/* Frames and submissions are numbered for the whole process, since a device may work for another's frames. */
#include "../recorder.h"
#include "submission.h"

#include <unistd.h>

static _Atomic uint64_t presents, submissions;
static atomic_bool has_swapchain;

/* Twice the number of the last frame that was asked about, plus 2, plus 1 if it is counted. */
static _Atomic uint64_t last_choice;

static bool is_chosen(const Settings *settings, uint64_t frame)
{
    if (!settings->trigger)
        return !settings->frames.given || settings_list_has(settings->frames, frame);
    /* A frame is counted whole or not at all. */
    uint64_t choice = last_choice;
    if (choice >> 1 != frame + 1) {
        bool is_counted = settings_list_has(settings->frames, frame) || access(settings->trigger, F_OK) == 0;
        last_choice = choice = (frame + 1) << 1 | is_counted;
    }
    return choice & 1;
}

bool frames_place(const Session *session, RecordSubmission *submission)
{
    submission->number = submissions++;
    submission->frame = presents;
    submission->has_frame = submission->frame > 0;
    return is_chosen(&session->settings, has_swapchain ? submission->frame : submission->number);
}

void frames_note_swapchain(void)
{
    if (!atomic_exchange(&has_swapchain, true))
        last_choice = 0;
}

void frames_present(Session *session)
{
    has_swapchain = true;
    /* This tells a reader that the submissions so far were one frame. */
    if (presents++ == 0 && submissions && is_chosen(&session->settings, 0))
        recorder_add_submission(session, &(RecordSubmission){.number = submissions - 1, .has_frame = true});
}
