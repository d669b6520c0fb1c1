#include "guard.h"

#include "log/capture.h"
#include "process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MARKER_SUFFIX ".compiling"

/* A suspect is an empty file, KEY.STANDING, where KEY stands for the module and the build. */
typedef enum { STANDING_SKIP_ONCE, STANDING_ON_TRIAL, STANDING_BANNED, STANDING_COUNT } Standing;
static const char *const suffixes[STANDING_COUNT] = {".skip", ".trial", ".banned"};

typedef struct {
    MapEntry entry;
    Standing standing;
    atomic_bool met;
} Suspect;

static char *suspect_path(const Guard *guard, LogPool *pool, uint64_t key, Standing standing)
{
    return log_pool_format(pool, "%s/" LOG_HASH "%s", guard->folder, key, suffixes[standing]);
}

static bool move_suspect(const Guard *guard, uint64_t key, Standing from, Standing to)
{
    LogPool pool = {0};
    const char *old_path = suspect_path(guard, &pool, key, from),
               *new_path = suspect_path(guard, &pool, key, to);
    bool moved = old_path && new_path && rename(old_path, new_path) == 0;
    log_pool_release(&pool);
    return moved;
}

static void accuse(Guard *guard, uint64_t key)
{
    if (move_suspect(guard, key, STANDING_ON_TRIAL, STANDING_BANNED))
        return;
    const char *path = suspect_path(guard, &guard->pool, key, STANDING_SKIP_ONCE);
    if (path)
        log_replace_file(path, "", 0);
}

static void examine_marker(Guard *guard, DIR *folder, const char *name)
{
    int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    /* A live owner holds the lock, and removes the file before it lets go. */
    if (flock(file, LOCK_EX | LOCK_NB) == 0 && unlinkat(dirfd(folder), name, 0) == 0) {
        for (uint64_t key; read(file, &key, sizeof key) == sizeof key;)
            accuse(guard, key);
    }
    close(file);
}

static void read_suspect(Guard *guard, const char *name)
{
    char *suffix;
    uint64_t key = strtoull(name, &suffix, 16);
    for (Standing standing = 0; standing < STANDING_COUNT; standing++) {
        if (strcmp(suffix, suffixes[standing]) != 0)
            continue;
        Suspect *suspect = (Suspect *)map_find(&guard->suspects, key);
        if (!suspect && (suspect = log_pool_array(&guard->pool, 1, sizeof *suspect))) {
            suspect->entry.key = key;
            map_insert(&guard->suspects, &suspect->entry);
        }
        if (suspect && suspect->standing < standing)
            suspect->standing = standing;
    }
}

void guard_open(Guard *guard, const char *path)
{
    *guard = (Guard){.folder = path, .build = process_build_hash()};
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strstr(entry->d_name, MARKER_SUFFIX))
            examine_marker(guard, folder, entry->d_name);
    }
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        read_suspect(guard, entry->d_name);
    closedir(folder);
}

const char *guard_objection(Guard *guard, uint64_t module)
{
    Suspect *suspect = (Suspect *)map_find(&guard->suspects, module ^ guard->build);
    if (!suspect || suspect->standing == STANDING_ON_TRIAL)
        return NULL;
    bool banned = suspect->standing == STANDING_BANNED;
    if (!atomic_exchange(&suspect->met, true)) {
        if (banned) {
            process_say("module " LOG_HASH
                        " is passed through: two earlier runs died while it was being compiled "
                        "(remove %s to try again)",
                        module, guard->folder);
        } else {
            process_say("module " LOG_HASH
                        " is passed through this time: the last run died while it was being "
                        "compiled",
                        module);
            move_suspect(guard, suspect->entry.key, STANDING_SKIP_ONCE, STANDING_ON_TRIAL);
        }
    }
    return "an earlier run died while this module was being compiled";
}

static int create_marker(const Guard *guard, const char *path)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = open(path, flags, 0666);
    if (file < 0 && errno == ENOENT && log_make_folders(guard->folder))
        file = open(path, flags, 0666);
    return file;
}

void guard_enter(Guard *guard, const LogPipeline *pipeline, GuardMarker *marker)
{
    *marker = (GuardMarker){.file = -1};
    if (!guard->folder || asprintf(&marker->path, "%s/%d-%" PRIu64 MARKER_SUFFIX, guard->folder,
                                   (int)gettid(), process_now()) < 0) {
        marker->path = NULL;
        return;
    }
    process_lock();
    marker->next = guard->markers;
    guard->markers = marker;
    process_unlock();

    int file = create_marker(guard, marker->path);
    process_lock();
    marker->file = file;
    bool closed = guard->closed;
    process_unlock();
    bool writing = !closed && file >= 0 && flock(file, LOCK_EX) == 0;
    for (size_t i = 0; writing && i < pipeline->info.stage_count; i++) {
        uint64_t key = pipeline->stages[i].module ^ guard->build;
        if (!pipeline->stages[i].skipped)
            writing = write(file, &key, sizeof key) == sizeof key;
    }
}

static void acquit(const Guard *guard, uint64_t key)
{
    const Suspect *suspect = (const Suspect *)map_find(&guard->suspects, key);
    if (!suspect || suspect->standing != STANDING_ON_TRIAL)
        return;
    LogPool pool = {0};
    const char *path = suspect_path(guard, &pool, key, STANDING_ON_TRIAL);
    if (path)
        unlink(path);
    log_pool_release(&pool);
}

void guard_leave(Guard *guard, const LogPipeline *pipeline, GuardMarker *marker)
{
    if (!marker->path)
        return;
    unlink(marker->path);
    for (size_t i = 0; i < pipeline->info.stage_count; i++)
        acquit(guard, pipeline->stages[i].module ^ guard->build);

    process_lock();
    GuardMarker **link = &guard->markers;
    while (*link != marker)
        link = &(*link)->next;
    *link = marker->next;
    process_unlock();
    if (marker->file >= 0)
        close(marker->file);
    free(marker->path);
}

/* The one exception to the rule against I/O under the lock: the markers' threads are still running. */
void guard_close(Guard *guard)
{
    process_lock();
    guard->closed = true;
    for (GuardMarker *marker = guard->markers; marker; marker = marker->next)
        unlink(marker->path);
    process_unlock();
}

/* An inherited descriptor would keep the lock after the parent's death. */
void guard_after_fork(Guard *guard)
{
    for (GuardMarker *marker = guard->markers; marker; marker = marker->next) {
        if (marker->file >= 0)
            close(marker->file);
    }
    guard->markers = NULL;
}
