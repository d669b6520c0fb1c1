#include "session.h"

#include "optimize.h"
#include "process.h"
#include "record/files.h"
#include "recorder.h"
#include "tuning.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* These lists only grow, at their heads. */
static Session *sessions;
static Journal *journals;
static unsigned instance_count;

static void destroy_session(Session *session)
{
    record_setup_destroy(session->setup);
    arena_free(&session->guard.arena);
    arena_free(&session->texts.arena);
    free(session->seen);
    free(session);
}

/* Needs the lock. */
static Journal *journal_for(Session *session)
{
    const char *folder = session->settings.folder;
    for (Journal *journal = journals; journal; journal = journal->next) {
        const char *other = journal->settings->folder;
        if (strcmp(other ? other : "", folder ? folder : "") == 0)
            return journal;
    }
    Journal *journal = arena_allocate(&session->texts.arena, 1, sizeof *journal);
    if (journal) {
        *journal =
            (Journal){.next = journals, .settings = &session->settings, .lock = PTHREAD_MUTEX_INITIALIZER};
        journals = journal;
    }
    return journal;
}

static void open_cache(Session *session)
{
    Arena *arena = &session->texts.arena;
    const char *base = file_xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    guard_open(&session->guard, base ? arena_format(arena, "%s/guard", base) : NULL);
    session->cache.disk.limit = session->settings.cache_limit;
    session->cache.disk.folder =
        base && session->cache.disk.limit ? arena_format(arena, "%s/results", base) : NULL;
    pthread_cond_init(&session->cache.claim_ended, NULL);
}

/* Takes over `texts`. */
static Session *create_session(SettingTexts *texts)
{
    Session *session = calloc(1, sizeof *session);
    if (!session) {
        arena_free(&texts->arena);
        return NULL;
    }
    session->texts = *texts;
    pthread_mutex_init(&session->tuning_lock, NULL);
    session->started = process_now();
    session->seen = calloc(SESSION_SEEN_SLOTS, sizeof *session->seen);
    session->setup = settings_parse(&session->texts, &session->settings);
    if (session->seen && session->setup) {
        session->hash = XXH3_64bits_withSeed(&session->setup->hash, sizeof(uint64_t), process_build_hash());
        open_cache(session);
        process_lock();
        session->journal = journal_for(session);
        if (session->journal) {
            session->next = sessions;
            sessions = session;
        }
        process_unlock();
    }
    if (session->journal)
        return session;
    destroy_session(session);
    return NULL;
}

static Session *first_session(void)
{
    process_lock();
    Session *session = sessions;
    process_unlock();
    return session;
}

/* So that instances created at the same time share a session, and a bad setting is reported once. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static void *find_or_create_session(void *info)
{
    SettingTexts texts = settings_gather(info);
    pthread_mutex_lock(&opening);
    Session *session = first_session();
    while (session && !settings_equal(&session->texts, &texts))
        session = session->next;
    if (session)
        arena_free(&texts.arena);
    else
        session = create_session(&texts);
    pthread_mutex_unlock(&opening);
    return session;
}

Session *session_open(const VkInstanceCreateInfo *info)
{
    Session *session = settings_layer_disabled() ? NULL : process_call(find_or_create_session, (void *)info);
    process_lock();
    instance_count += session != NULL;
    process_unlock();
    return session;
}

void session_close(Session *session)
{
    process_lock();
    bool last = session && --instance_count == 0;
    process_unlock();
    if (!last)
        return;
    recorder_finish();
    for (Session *other = first_session(); other; other = other->next)
        tuning_rest(other);
}

bool session_first_time(Session *session, uint64_t key)
{
    uint64_t *slot = &session->seen[key % SESSION_SEEN_SLOTS];
    process_lock();
    bool first = *slot != key;
    *slot = key;
    process_unlock();
    return first;
}

bool session_has_room_for(const RecordPipeline *pipeline)
{
    /* The validator and the optimizer take about 30 bytes for each of a module's. */
    enum { BYTES_PER_BYTE = 40, LEFT_TO_THE_GAME = 64 << 20 };
    uint64_t needed = LEFT_TO_THE_GAME;
    for (size_t i = 0; i < pipeline->stages.count; i++)
        needed += (uint64_t)BYTES_PER_BYTE * pipeline->stages.items[i].info.code_size;
    return process_address_space_left() >= needed;
}

uint64_t session_key(const Session *session, const RecordPipeline *pipeline, const char *purpose)
{
    return record_pipeline_key(pipeline, XXH3_64bits_withSeed(purpose, strlen(purpose), session->hash));
}

/* ---- The life of the process ---- */

/* The child has none of our threads, and must leave the parent's files alone. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&opening, NULL);
    recorder_after_fork();
    optimize_after_fork();
    for (Journal *journal = journals; journal; journal = journal->next)
        journal_after_fork(journal);
    for (Session *session = sessions; session; session = session->next) {
        guard_after_fork(&session->guard);
        cache_after_fork(&session->cache);
        tuning_after_fork(session);
        session->fork_count++;
    }
    process_unlock();
}

__attribute__((constructor)) static void at_load(void)
{
    pthread_atfork(process_lock, process_unlock, after_fork_in_child);
}

static void *summarize(void *first)
{
    for (Session *session = first; session; session = session->next) {
        /* Of sessions that share a journal, the oldest speaks. */
        Session *older = session->next;
        while (older && older->journal != session->journal)
            older = older->next;
        if (!older)
            journal_summarize(session->journal, session->settings.quiet);
    }
    return NULL;
}

__attribute__((destructor)) static void at_exit(void)
{
    recorder_finish();
    Session *first = first_session();
    bool active = false;
    for (Session *session = first; session; session = session->next) {
        guard_close(&session->guard);
        active |= session->journal->pipelines > 0;
    }
    if (active)
        process_call(summarize, first);
}

/* The linker sends the C++ libraries' static destructors here, never to run: a worker may still be using
 * those objects while the process exits. */
int ignore_static_destructor(void (*destroy)(void *), void *object,
                             void *library) __asm__("__wrap___cxa_atexit");
int ignore_static_destructor(void (*destroy)(void *), void *object, void *library)
{
    (void)destroy;
    (void)object;
    (void)library;
    return 0;
}
