#include "recorder.h"

#include "process.h"
#include "results.h"
#include "tuning.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define MAX_WORKERS 4
#define MAX_FINISHERS 8
#define WRITER_NICENESS 3
#define WORKER_NICENESS 10

/* While finishing: when the last compile may start, and when to stop waiting for it. */
#define LAST_START MILLISECONDS(700)
#define LAST_WAIT MILLISECONDS(850)

/* The game waits for a writer that is this far behind, so that a kill loses less than a second... */
#define MAX_WRITER_LAG MILLISECONDS(400)
/* ...but for no longer than this at a time, in case the disk hangs. */
#define MAX_GAME_WAIT MILLISECONDS(1000)

typedef struct Job {
    Session *session;
    struct Job *next;
    Description *pipeline; /* or else one of the next two */
    Blob *event;
    Blob *cache_entry; /* under the key `subject` */
    bool refused, is_logged;
    uint64_t subject, key; /* the job is dropped if the subject's last key was the same */
    uint64_t added;
    size_t size;
} Job;

typedef struct {
    Job *first, *last;
    uint64_t size;
    pthread_cond_t changed;
} Queue;

typedef struct {
    Queue to_capture; /* a job stays here until it is on disk */
    Queue to_compile; /* without code, which workers read back from the capture folder */
    Queue to_tune;    /* logged in full; workers turn to these when they have nothing to compile */
    pthread_cond_t progress;
    pthread_t threads[1 + MAX_WORKERS + MAX_FINISHERS];
    unsigned thread_count, running;
    unsigned references; /* threads, the game's while they wait, and `current` */
    bool finishing;
    uint64_t last_start;
} Recorder;

static Recorder *current;

/* ---- Jobs and queues. All but destroy_job() need the lock. ---- */

static void destroy_job(Job *job)
{
    description_destroy(job->pipeline);
    blob_release(job->event);
    blob_release(job->cache_entry);
    free(job);
}

static void push(Queue *queue, Job *job)
{
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    queue->size += job->size;
    pthread_cond_signal(&queue->changed);
}

static Job *pop(Queue *queue)
{
    Job *job = queue->first;
    queue->first = job->next;
    queue->size -= job->size;
    return job;
}

static uint64_t *seen_slot(const Job *job)
{
    return &job->session->seen[job->subject % SESSION_SEEN_SLOTS];
}

/* Lets go of the lock too. The last to leave frees what was not compiled. */
static void release_and_unlock(Recorder *recorder)
{
    bool last = --recorder->references == 0;
    for (Job *job = recorder->to_compile.first; last && job; job = job->next)
        *seen_slot(job) = 0;
    process_unlock();
    if (!last)
        return;
    while (recorder->to_compile.first)
        destroy_job(pop(&recorder->to_compile));
    while (recorder->to_tune.first)
        destroy_job(pop(&recorder->to_tune));
    free(recorder);
}

static void *end_thread(Recorder *recorder)
{
    recorder->running--;
    pthread_cond_broadcast(&recorder->progress);
    release_and_unlock(recorder);
    return NULL;
}

/* ---- The threads ---- */

static void step_back(const char *name, int niceness)
{
    pthread_setname_np(pthread_self(), name);
    process_step_back(0, niceness);
}

static void save_cache_entry(const Job *job)
{
    Session *session = job->session;
    cache_save(&session->cache, job->subject, job->cache_entry);
    /* The workers trim the cache, but without a log or a target they may have no work. */
    if (session->journal->broken || session->settings.queue_limit == 0 || session->setup->targets.count == 0)
        disk_cache_trim(&session->cache.disk);
}

/* Returns whether the job should go on to a worker. */
static bool capture(Job *job)
{
    Journal *journal = job->session->journal;
    const Settings *settings = &job->session->settings;
    if (job->cache_entry)
        save_cache_entry(job);
    if (job->event)
        journal_append(journal, settings, (const char *)job->event->words);
    if (!job->pipeline)
        return false;
    const RecordPipeline *pipeline = &job->pipeline->record;
    bool stored = journal_store(journal, job->pipeline) &&
                  (job->refused || journal_append_record(journal, settings, pipeline));
    description_drop_code(job->pipeline);
    if (!stored || job->refused || record_is_pending(pipeline))
        return stored;
    /* Substituting has given it all its results. */
    journal->pending--;
    job->is_logged = true;
    return job->pipeline->searches.count;
}

/* Needs the lock. Searches have half of the workers' share, so that they never crowd the log out. */
static bool has_room_for(const Recorder *recorder, const Job *job)
{
    uint64_t limit = job->session->settings.queue_limit / 2;
    return recorder->to_compile.size + recorder->to_tune.size + job->size <= limit &&
           (!job->is_logged || recorder->to_tune.size + job->size <= limit / 2);
}

static void *run_writer(void *argument)
{
    Recorder *recorder = argument;
    step_back("vkrefit-log", WRITER_NICENESS);
    process_lock();
    while (recorder->to_capture.first || !recorder->finishing) {
        Job *job = recorder->to_capture.first;
        if (!job) {
            process_wait(&recorder->to_capture.changed);
            continue;
        }
        process_unlock();
        bool compile = capture(job);
        process_lock();
        pop(&recorder->to_capture);
        pthread_cond_broadcast(&recorder->progress);

        /* Each queue has half of the limit. A pipeline that does not fit stays `pending`. */
        job->size = compile ? sizeof *job + description_size(job->pipeline) : 0;
        if (compile && has_room_for(recorder, job))
            push(&recorder->to_compile, job);
        else
            destroy_job(job);
    }
    pthread_cond_broadcast(&recorder->to_compile.changed);
    return end_thread(recorder);
}

static void compile(Job *job)
{
    Session *session = job->session;
    const RecordPipeline *pipeline = &job->pipeline->record;
    if (session->journal->broken || !results_fill(session, job->pipeline) ||
        (job->refused && !results_show_rejection(pipeline)))
        return;
    if (journal_append_record(session->journal, &session->settings, pipeline) && !job->refused)
        session->journal->pending--;
    job->is_logged = !job->refused;
    disk_cache_trim(&session->cache.disk);
}

static void tune(Job *job)
{
    Session *session = job->session;
    if (tuning_search(session, job->pipeline) && !session->journal->broken)
        journal_append_record(session->journal, &session->settings, &job->pipeline->record);
    disk_cache_trim(&session->cache.disk);
}

/* These two take the first job of their queue, and let go of the lock meanwhile. */
static void compile_next(Recorder *recorder)
{
    Job *job = pop(&recorder->to_compile);
    process_unlock();
    if (!job->is_logged)
        compile(job);
    process_lock();
    if (job->is_logged && job->pipeline->searches.count && has_room_for(recorder, job)) {
        push(&recorder->to_tune, job);
        pthread_cond_signal(&recorder->to_compile.changed);
        return;
    }
    process_unlock();
    destroy_job(job);
    process_lock();
}

static void tune_next(Recorder *recorder)
{
    Job *job = pop(&recorder->to_tune);
    process_unlock();
    tune(job);
    destroy_job(job);
    process_lock();
}

static void *run_finisher(void *argument)
{
    Recorder *recorder = argument;
    process_lock();
    while (!recorder->finishing || process_now() < recorder->last_start) {
        if (recorder->to_compile.first) {
            compile_next(recorder);
        } else if (recorder->to_tune.first) {
            tune_next(recorder);
        } else if (recorder->finishing && !recorder->to_capture.first) {
            break;
        } else {
            process_wait(&recorder->to_compile.changed);
        }
    }
    return end_thread(recorder);
}

static void *run_worker(void *recorder)
{
    step_back("vkrefit-compile", WORKER_NICENESS);
    return run_finisher(recorder);
}

static unsigned processor_count(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? (unsigned)CPU_COUNT(&processors) : 1;
}

/* Needs the lock. Starts at least one, and at most `limit`. */
static void start_threads(Recorder *recorder, void *(*function)(void *), unsigned count, unsigned limit)
{
    for (unsigned i = 0; i == 0 || (i < count && i < limit); i++) {
        if (!process_start_thread(&recorder->threads[recorder->thread_count], function, recorder))
            return;
        recorder->thread_count++;
        recorder->running++;
        recorder->references++;
    }
}

/* Needs the lock. */
static Recorder *start_recorder(void)
{
    Recorder *recorder = malloc(sizeof *recorder);
    if (!recorder)
        return NULL;
    *recorder = (Recorder){
        .to_capture.changed = PTHREAD_COND_INITIALIZER,
        .to_compile.changed = PTHREAD_COND_INITIALIZER,
        .to_tune.changed = PTHREAD_COND_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .references = 1,
    };
    start_threads(recorder, run_writer, 1, 1);
    if (recorder->thread_count == 0) {
        free(recorder);
        return NULL;
    }
    start_threads(recorder, run_worker, processor_count() / 2, MAX_WORKERS);
    return recorder;
}

/* ---- The game's side ---- */

static bool writer_is_behind(const Recorder *recorder, uint64_t limit)
{
    const Job *oldest = recorder->to_capture.first;
    return oldest &&
           (recorder->to_capture.size > limit / 2 || process_now() - oldest->added > MAX_WRITER_LAG);
}

static void count_pipeline(Journal *journal, const RecordPipeline *pipeline)
{
    journal->pipelines++;
    journal->pending++;
    journal->stages += pipeline->stages.count;
    for (size_t i = 0; i < pipeline->stages.count; i++)
        journal->substituted += pipeline->stages.items[i].substituted;
}

/* Takes over what `content` points to. */
static void add_job(Job content)
{
    Job *job = malloc(sizeof *job);
    if (!job) {
        description_destroy(content.pipeline);
        blob_release(content.event);
        blob_release(content.cache_entry);
        return;
    }
    *job = content;
    Session *session = job->session;
    process_lock();
    job->key ^= session->fork_count;
    bool wanted = *seen_slot(job) != job->key && (job->cache_entry || !session->journal->broken);
    if (wanted && !current)
        current = start_recorder();
    Recorder *recorder = current;
    if (!wanted || !recorder) {
        process_unlock();
        destroy_job(job);
        if (wanted && !atomic_exchange(&session->journal->broken, true))
            process_say("cannot start a thread; the program runs on, with no more logging");
        return;
    }
    *seen_slot(job) = job->key;
    if (job->pipeline && !job->refused)
        count_pipeline(session->journal, &job->pipeline->record);
    job->added = process_now();
    uint64_t deadline = job->added + MAX_GAME_WAIT;
    push(&recorder->to_capture, job);

    recorder->references++;
    while (writer_is_behind(recorder, session->settings.queue_limit) &&
           process_wait_until(&recorder->progress, deadline)) {
    }
    release_and_unlock(recorder);
}

void recorder_add_pipeline(Session *session, Description *pipeline, bool refused)
{
    /* A pipeline is logged again only if its record would differ. */
    const RecordPipeline *record = &pipeline->record;
    const uint32_t parts[] = {record->device.api_version, record->device.features, refused};
    uint64_t key = XXH3_64bits_withSeed(parts, sizeof parts, record->hash);
    array_foreach (const RecordStage, stage, &record->stages) {
        const RecordProgram *live = record_program(stage, RECORD_DEVICE_TARGET);
        const uint64_t outcome[] = {stage->substituted, stage->replacement, stage->counted,
                                    live && live->status == RECORD_OK};
        key = XXH3_64bits_withSeed(outcome, sizeof outcome, key);
    }
    size_t size = sizeof(Job) + description_size(pipeline) + description_code_size(pipeline);
    add_job((Job){.session = session,
                  .pipeline = pipeline,
                  .refused = refused,
                  .subject = key,
                  .key = key,
                  .size = size});
}

/* Takes over `event`, which may be NULL. */
static void add_event(Session *session, uint64_t subject, Blob *event)
{
    if (event)
        add_job((Job){session, .event = event, .subject = subject,
                      .key = XXH3_64bits(event->words, event->size), .size = sizeof(Job) + event->size});
}

void recorder_add_name(Session *session, RecordName name)
{
    add_event(session, name.pipeline | name.module,
              journal_line_of(&(RecordEvent){EVENT_NAME, .name = name}));
}

void recorder_add_submission(Session *session, const RecordSubmission *submission)
{
    add_event(session, 1, journal_line_of(&(RecordEvent){EVENT_SUBMISSION, .submission = *submission}));
}

void recorder_add_device(Session *session, Blob *event)
{
    add_event(session, 0, event);
}

void recorder_add_cache_entry(Session *session, uint64_t key, Blob *value)
{
    add_job((Job){session, .cache_entry = blob_keep(value), .subject = key, .key = key, .size = value->size});
}

void recorder_finish(void)
{
    uint64_t start = process_now();
    process_lock();
    Recorder *recorder = current;
    current = NULL;
    if (!recorder) {
        process_unlock();
        return;
    }
    recorder->finishing = true;
    recorder->last_start = start + LAST_START;
    /* A thread cannot take back its priority, so new ones help at the game's own. */
    if (recorder->to_capture.first || recorder->to_compile.first || recorder->to_tune.first)
        start_threads(recorder, run_finisher, processor_count(), MAX_FINISHERS);
    pthread_cond_broadcast(&recorder->to_capture.changed);
    pthread_cond_broadcast(&recorder->to_compile.changed);
    while (recorder->running && process_wait_until(&recorder->progress, start + LAST_WAIT)) {
    }
    bool ended = recorder->running == 0;
    process_unlock();

    for (unsigned i = 0; i < recorder->thread_count; i++) {
        if (ended)
            pthread_join(recorder->threads[i], NULL);
        else
            pthread_detach(recorder->threads[i]);
    }
    process_lock();
    release_and_unlock(recorder);
}

/* The jobs are the parent's to finish. */
void recorder_after_fork(void)
{
    current = NULL;
}
