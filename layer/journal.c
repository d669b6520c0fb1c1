#include "journal.h"

#include "process.h"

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
        log_make_private_folders(settings->folder);
    if (settings->folder)
        journal->capture = log_capture_open(settings->folder, settings->program, &error);
    else
        log_fail(&error, "there is no capture folder: set VKREFIT_DIR, XDG_STATE_HOME or HOME");
    if (journal->capture)
        tell_launcher(log_capture_path(journal->capture));
    return journal->capture || give_up(journal, &error);
}

bool journal_store_modules(Journal *journal, const LogPipeline *pipeline)
{
    pthread_mutex_lock(&journal->lock);
    bool open = open_capture(journal);
    pthread_mutex_unlock(&journal->lock);
    VkrefitError error;
    return open &&
           (log_capture_store_modules(journal->capture, pipeline, &error) || give_up(journal, &error));
}

/* Of one width, so that times sort as text. */
static json_object *now_json(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char text[48];
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    snprintf(text + length, sizeof text - length, ".%06ldZ", now.tv_nsec / 1000);
    return json_object_new_string(text);
}

static json_object *process_event(const Settings *settings)
{
    json_object *values = log_settings_json(&settings->compiler);
    log_json_set(values, "mode", log_json_text(settings->substitute ? "substitute" : "log"));
    json_object *event = log_event("process");
    log_json_set(event, "program", log_json_text(settings->program));
    log_json_set(event, "pid", json_object_new_int(getpid()));
    log_json_set(event, "run", log_json_text(secure_getenv("VKREFIT_RUN_ID")));
    log_json_set(event, "started", now_json());
    log_json_set(event, "settings_file", log_json_text(settings->file));
    log_json_set(event, "validator", log_json_text(vkrefit_validator_version()));
    log_json_set(event, "version", log_json_text(VKREFIT_VERSION));
    log_json_set(event, "settings", values);
    return event;
}

/* Needs the journal's lock. */
static bool write_line(Journal *journal, json_object *line)
{
    VkrefitError error;
    bool written = open_capture(journal) &&
                   (log_capture_append(journal->capture, line, &error) || give_up(journal, &error));
    json_object_put(line);
    return written;
}

bool journal_append(Journal *journal, const Settings *settings, json_object *line)
{
    pthread_mutex_lock(&journal->lock);
    if (journal->announced != settings)
        write_line(journal, process_event(settings));
    journal->announced = settings;
    bool written = write_line(journal, line);
    pthread_mutex_unlock(&journal->lock);
    return written;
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

    json_object *event = log_event("summary");
    log_json_set(event, "pipelines", json_object_new_uint64(pipelines));
    log_json_set(event, "substituted", json_object_new_uint64(substituted));
    log_json_set(event, "passed_through", json_object_new_uint64(stages - substituted));
    log_json_set(event, "pending", json_object_new_uint64(pending));
    log_json_set(event, "ended", now_json());
    bool written = write_line(journal, event);
    pthread_mutex_unlock(&journal->lock);
    if (quiet || !written)
        return;

    LogPool pool = {0};
    const char *rest = pending ? log_pool_format(&pool, "; %zu left for 'vkrefit compile'", pending) : NULL;
    process_say("%zu pipeline%s seen, with %zu stage%s: %zu substituted, %zu passed through%s; log: %s",
                pipelines, pipelines == 1 ? "" : "s", stages, stages == 1 ? "" : "s", substituted,
                stages - substituted, rest ? rest : "", log_capture_path(journal->capture));
    log_pool_release(&pool);
}

/* The child gets a log of its own. */
void journal_after_fork(Journal *journal)
{
    log_capture_close(journal->capture);
    *journal =
        (Journal){.next = journal->next, .settings = journal->settings, .lock = PTHREAD_MUTEX_INITIALIZER};
}
