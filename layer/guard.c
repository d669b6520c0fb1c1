#include "guard.h"

#include "process.h"
#include "record/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* A culprit is an empty file, KEY.crashed, where KEY stands for the module and the build. */
#define CULPRIT_SUFFIX ".crashed"
#define MARKER_SUFFIX ".compiling"

/* The end of a marker's file. The stack, which grows down, is all before the keys. */
typedef struct {
    char stack_top[2048];
    uint64_t keys[256]; /* ended by 0, unless full */
} Evidence;

/* The game's crash reporter may run on it. Only what is touched takes room. */
#define EVIDENCE_OFFSET ((size_t)1 << 20)

/* A locked file, which one thread at a time uses. Death leaves it behind, unlocked. */
struct GuardMarker {
    GuardMarker *next;
    char *path, *mapping;
    atomic_bool in_use;
    stack_t usual_stack;
};

typedef struct {
    uint64_t key;
    atomic_bool met;
} Culprit;

static bool shows_a_fault(const Evidence *evidence)
{
    static const Evidence clean;
    return memcmp(evidence->stack_top, clean.stack_top, sizeof clean.stack_top) != 0;
}

/* ---- What earlier processes left ---- */

static void examine_marker(Guard *guard, DIR *folder, const char *name)
{
    int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    Evidence evidence;
    bool crashed = flock(file, LOCK_EX | LOCK_NB) == 0 && unlinkat(dirfd(folder), name, 0) == 0 &&
                   pread(file, &evidence, sizeof evidence, EVIDENCE_OFFSET) == sizeof evidence &&
                   shows_a_fault(&evidence);
    close(file);
    for (size_t i = 0; crashed && i < ARRAY_SIZE(evidence.keys) && evidence.keys[i]; i++) {
        const char *path =
            arena_format(&guard->arena, "%s/" HASH_FORMAT CULPRIT_SUFFIX, guard->folder, evidence.keys[i]);
        if (path)
            file_replace(path, "", 0);
    }
}

static void read_culprit(Guard *guard, const char *name)
{
    char *suffix;
    uint64_t key = strtoull(name, &suffix, 16);
    Culprit *culprit =
        strcmp(suffix, CULPRIT_SUFFIX) == 0 ? arena_allocate(&guard->arena, 1, sizeof *culprit) : NULL;
    HashSlot *slot = culprit ? hash_set_number_slot(&guard->arena, &guard->culprits, key) : NULL;
    if (slot) {
        culprit->key = key;
        slot->item = culprit;
    }
}

/* A fault happens again on return, so the process ends just as it would have without us. */
static void die_as_usual(int number, siginfo_t *cause, void *context)
{
    (void)context;
    signal(number, SIG_DFL);
    if (cause->si_code <= 0)
        raise(number);
}

/* With no handler, the kernel ends the process without touching the stack. */
static void handle_unhandled_faults(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    const struct sigaction ours = {.sa_sigaction = die_as_usual, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        struct sigaction present;
        if (sigaction(faults[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(faults[i], &ours, NULL);
    }
}

void guard_open(Guard *guard, const char *path)
{
    *guard = (Guard){.folder = path, .build = process_build_hash()};
    if (!path)
        return;
    handle_unhandled_faults();
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strstr(entry->d_name, MARKER_SUFFIX))
            examine_marker(guard, folder, entry->d_name);
    }
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        read_culprit(guard, entry->d_name);
    closedir(folder);
}

const char *guard_objection(Guard *guard, uint64_t module)
{
    Culprit *culprit = hash_set_find_number(&guard->culprits, module ^ guard->build);
    if (!culprit)
        return NULL;
    if (!atomic_exchange(&culprit->met, true))
        process_say("module " HASH_FORMAT
                    " is passed through: vkrefit crashed on it in an earlier run. Please report "
                    "that; remove %s to try again",
                    module, guard->folder);
    return "vkrefit crashed on this module in an earlier run";
}

/* ---- Markers ---- */

static Evidence *evidence_of(const GuardMarker *marker)
{
    return (Evidence *)(marker->mapping + EVIDENCE_OFFSET);
}

/* The mapping holds the lock once the descriptor is closed. A child must not inherit it. */
static char *map_new_file(const Guard *guard, const char *path)
{
    int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = open(path, flags, 0600);
    if (file < 0 && errno == ENOENT && file_make_private_folders(guard->folder))
        file = open(path, flags, 0600);
    if (file < 0)
        return NULL;
    /* Writing through the mapping to a full disk would be a fault. */
    size_t size = EVIDENCE_OFFSET + sizeof(Evidence);
    bool is_ready =
        flock(file, LOCK_EX) == 0 && posix_fallocate(file, EVIDENCE_OFFSET, sizeof(Evidence)) == 0;
    void *mapping = is_ready ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (mapping == MAP_FAILED) {
        unlink(path);
        return NULL;
    }
    madvise(mapping, size, MADV_DONTFORK);
    return mapping;
}

static GuardMarker *create_marker(Guard *guard)
{
    GuardMarker *marker = calloc(1, sizeof *marker);
    if (!marker || asprintf(&marker->path, "%s/%d-%" PRIu64 MARKER_SUFFIX, guard->folder, (int)gettid(),
                            process_now()) < 0) {
        free(marker);
        return NULL;
    }
    marker->mapping = map_new_file(guard, marker->path);
    if (!marker->mapping) {
        free(marker->path);
        free(marker);
        return NULL;
    }
    marker->in_use = true;
    process_lock();
    marker->next = guard->markers;
    guard->markers = marker;
    process_unlock();
    return marker;
}

GuardMarker *guard_enter(Guard *guard, const RecordPipeline *pipeline)
{
    process_lock();
    bool is_open = guard->folder && !guard->closed;
    GuardMarker *marker = is_open ? guard->markers : NULL;
    while (marker && atomic_exchange(&marker->in_use, true))
        marker = marker->next;
    process_unlock();
    if (is_open && !marker)
        marker = create_marker(guard);
    if (!marker)
        return NULL;

    Evidence *evidence = memset(evidence_of(marker), 0, sizeof *evidence);
    for (size_t i = 0, count = 0; i < pipeline->stages.count && count < ARRAY_SIZE(evidence->keys); i++) {
        if (!pipeline->stages.items[i].skipped)
            evidence->keys[count++] = pipeline->stages.items[i].module ^ guard->build;
    }
    stack_t stack = {.ss_sp = marker->mapping, .ss_size = EVIDENCE_OFFSET + sizeof evidence->stack_top};
    sigaltstack(&stack, &marker->usual_stack);
    return marker;
}

void guard_leave(GuardMarker *marker)
{
    if (!marker)
        return;
    sigaltstack(&marker->usual_stack, NULL);
    evidence_of(marker)->keys[0] = 0;
    marker->in_use = false;
}

/* A crash handler may exit, so a marker that is in use stays for the next process to judge. */
void guard_close(Guard *guard)
{
    process_lock();
    guard->closed = true;
    GuardMarker *first = guard->markers;
    process_unlock();
    for (GuardMarker *marker = first; marker; marker = marker->next) {
        if (!marker->in_use)
            unlink(marker->path);
    }
}

void guard_after_fork(Guard *guard)
{
    for (GuardMarker *marker = guard->markers, *next; marker; marker = next) {
        next = marker->next;
        free(marker->path);
        free(marker);
    }
    guard->markers = NULL;
}
