#include "journal.h"

#include "process.h"
#include "record/files.h"
#include "record/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool give_up(Journal *journal, const VkrefitError *error)
{
    if (!atomic_exchange(&journal->broken, true))
        process_say("%s; the program runs on, with no more logging", error->message);
    return false;
}

/* `vkrefit run` learns from a file of its own where the logs went. */
static void tell_launcher(const char *log_path)
{
    const char *path = secure_getenv("VKREFIT_RUN_FILE");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file >= 0) {
        dprintf(file, "%s%c", log_path, '\0');
        close(file);
    }
}

/* Needs the journal's lock. */
static bool open_capture(Journal *journal)
{
    if (journal->broken || journal->capture)
        return !journal->broken;
    VkrefitError error;
    const Settings *settings = journal->settings;
    if (settings->folder && settings->folder_is_default)
        file_make_private_folders(settings->folder);
    if (settings->folder)
        journal->capture = capture_open(settings->folder, settings->program, &error);
    else
        error_set(&error, "there is no capture folder: set VKREFIT_DIR, XDG_STATE_HOME or HOME");
    if (journal->capture)
        tell_launcher(capture_path(journal->capture));
    return journal->capture || give_up(journal, &error);
}

bool journal_store(Journal *journal, const Description *pipeline)
{
    pthread_mutex_lock(&journal->lock);
    bool open = open_capture(journal);
    pthread_mutex_unlock(&journal->lock);
    VkrefitError error;
    return open && ((capture_store_modules(journal->capture, &pipeline->record, &error) &&
                     capture_store_state(journal->capture, pipeline->create_info, &error) &&
                     capture_store_state(journal->capture, pipeline->application, &error)) ||
                    give_up(journal, &error));
}

static const char *now_text(Arena *arena)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char seconds[32];
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    return arena_format(arena, "%s.%06ldZ", seconds, now.tv_nsec / 1000);
}

/* Needs the journal's lock. */
static bool write_line(Journal *journal, const char *line)
{
    VkrefitError error;
    return open_capture(journal) &&
           (capture_append(journal->capture, line, &error) || give_up(journal, &error));
}

static void announce(Journal *journal, const Settings *settings)
{
    Arena arena = {0};
    RecordProcess process = {
        .program = settings->program,
        .run = secure_getenv("VKREFIT_RUN_ID"),
        .started = now_text(&arena),
        .version = VKREFIT_VERSION,
        .validator = vkrefit_validator_version(),
        .settings_file = settings->file,
        .mode = settings->profile      ? "profile"
                : settings->substitute ? "substitute"
                                       : "log",
        .frames = settings->frames_text,
        .pid = getpid(),
        .settings = &settings->compiler,
    };
    write_line(journal, record_write_event(&arena, &(RecordEvent){EVENT_PROCESS, .process = process}, NULL));
    journal->announced = settings;
    arena_free(&arena);
}

bool journal_append(Journal *journal, const Settings *settings, const char *line)
{
    pthread_mutex_lock(&journal->lock);
    if (journal->announced != settings)
        announce(journal, settings);
    bool written = write_line(journal, line);
    pthread_mutex_unlock(&journal->lock);
    return written;
}

bool journal_append_record(Journal *journal, const Settings *settings, const RecordPipeline *pipeline)
{
    Arena arena = {0};
    bool written = journal_append(journal, settings, record_write(&arena, pipeline, NULL));
    arena_free(&arena);
    return written;
}

Blob *journal_line_of(const RecordEvent *event)
{
    Arena arena = {0};
    size_t length;
    const char *text = record_write_event(&arena, event, &length);
    Blob *line = text ? blob_create(text, length + 1) : NULL;
    arena_free(&arena);
    return line;
}

void journal_summarize(Journal *journal, bool quiet)
{
    size_t pipelines = journal->pipelines, substituted = journal->substituted, pending = journal->pending;
    size_t stages = journal->stages;
    /* A thread that is stuck in a write must not hold up the exit. */
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += (long)MILLISECONDS(50);
    limit.tv_sec += limit.tv_nsec / (long)MILLISECONDS(1000);
    limit.tv_nsec %= (long)MILLISECONDS(1000);
    if (pipelines == 0 || journal->broken || pthread_mutex_timedlock(&journal->lock, &limit) != 0)
        return;

    Arena arena = {0};
    RecordSummary summary = {pipelines, substituted, stages - substituted, pending, now_text(&arena)};
    bool written = write_line(
        journal, record_write_event(&arena, &(RecordEvent){EVENT_SUMMARY, .summary = summary}, NULL));
    pthread_mutex_unlock(&journal->lock);

    const char *rest = pending ? arena_format(&arena, "; %zu left for 'vkrefit compile'", pending) : NULL;
    if (written && !quiet)
        process_say("%zu pipeline%s seen, with %zu stage%s: %zu substituted, %zu passed through%s; log: %s",
                    pipelines, pipelines == 1 ? "" : "s", stages, stages == 1 ? "" : "s", substituted,
                    stages - substituted, rest ? rest : "", capture_path(journal->capture));
    arena_free(&arena);
}

/* The child gets a log of its own. */
void journal_after_fork(Journal *journal)
{
    capture_close(journal->capture);
    *journal =
        (Journal){.next = journal->next, .settings = journal->settings, .lock = PTHREAD_MUTEX_INITIALIZER};
}
