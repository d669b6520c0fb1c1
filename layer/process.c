#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#define STACK_SIZE ((size_t)16 << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void process_lock(void)
{
    pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void process_wait(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

bool process_wait_until(pthread_cond_t *condition, uint64_t deadline)
{
    struct timespec time = {(time_t)(deadline / MILLISECONDS(1000)), (long)(deadline % MILLISECONDS(1000))};
    return pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &time) != ETIMEDOUT;
}

uint64_t process_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * MILLISECONDS(1000) + (uint64_t)time.tv_nsec;
}

bool process_start_thread(pthread_t *thread, void *(*function)(void *), void *argument)
{
    /* Blocking SIGXFSZ also turns a limit on file size into a plain error. Faults stay deliverable, for the
     * game's crash reporter and its sandbox. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void *process_call(void *(*function)(void *), void *argument)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    pthread_t thread;
    void *result = NULL;
    if (process_start_thread(&thread, function, argument))
        pthread_join(thread, &result);
    else if (!atomic_flag_test_and_set(&reported))
        process_say("cannot start a thread; the program runs on without the work that needs one");
    return result;
}

/* On Linux both calls affect only that thread. A batch thread does not preempt the game when it wakes. */
void process_step_back(pid_t thread, int niceness)
{
    sched_setscheduler(thread, SCHED_BATCH, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + niceness);
}

/* Trying a mapping would tell too, but would take the room from the game for that moment. */
uint64_t process_address_space_left(void)
{
    struct rlimit space;
    uint64_t limit = getrlimit(RLIMIT_AS, &space) == 0 ? space.rlim_cur : RLIM_INFINITY;
    if (sizeof(void *) == 4 && limit > UINT32_MAX)
        limit = UINT32_MAX;
    int file = limit == RLIM_INFINITY ? -1 : open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return UINT64_MAX;
    char pages[32] = {0};
    uint64_t used = read(file, pages, sizeof pages - 1) > 0 ? strtoull(pages, NULL, 10) * getpagesize() : 0;
    close(file);
    return used < limit ? limit - used : 0;
}

/* The linker's symbol for this library's own ELF header. */
extern const ElfW(Ehdr) elf_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

/* The notes include the build id, a hash of the whole library. */
uint64_t process_build_hash(void)
{
    uintptr_t base = (uintptr_t)&elf_header;
    const ElfW(Phdr) *segments = (const void *)(base + elf_header.e_phoff);
    uint64_t hash = 0;
    for (unsigned i = 0; i < elf_header.e_phnum; i++) {
        if (segments[i].p_type == PT_NOTE)
            hash =
                XXH3_64bits_withSeed((const void *)(base + segments[i].p_vaddr), segments[i].p_memsz, hash);
    }
    return hash;
}

void process_say(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    for (char *next = message; *next; next++) {
        if ((unsigned char)*next < ' ' || *next == 0x7f)
            *next = ' ';
    }
    /* Not through `stderr`, whose lock and buffer are the game's. */
    dprintf(STDERR_FILENO, "vkrefit: %s\n", message);
    free(message);
}
