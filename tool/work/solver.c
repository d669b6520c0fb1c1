#include "work/solver.h"

#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Far more than the values of a counterexample. */
enum { OUTPUT_SIZE = 64 * 1024 };

/* Returns an errno value. */
static int start(int input, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    char *arguments[] = {"z3", "-smt2", "-in", "-memory:4096", NULL};
    int error = posix_spawnp(child, "z3", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an errno value. */
static int read_until(int source, char *output, double deadline)
{
    for (size_t length = 0; length < OUTPUT_SIZE - 1;) {
        if (clock_seconds() >= deadline)
            return ETIMEDOUT;
        if (poll(&(struct pollfd){source, POLLIN, 0}, 1, 100) <= 0)
            continue;
        ssize_t count = read(source, output + length, OUTPUT_SIZE - 1 - length);
        if (count <= 0)
            return count ? errno : 0;
        length += count;
    }
    return 0;
}

static int run_on_file(int input, char *output, uint32_t timeout_seconds)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    pid_t child;
    int error = start(input, ends[1], &child);
    close(ends[1]);
    if (!error) {
        error = read_until(ends[0], output, clock_seconds() + timeout_seconds);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    return error;
}

char *solver_run(Arena *arena, const char *script, uint32_t timeout_seconds)
{
    /* A file, unlike a pipe, takes a script of any size without waiting for z3. */
    int input = memfd_create("query", MFD_CLOEXEC);
    if (input < 0)
        return NULL;
    char *output = arena_array(arena, char, OUTPUT_SIZE);
    bool is_written = dprintf(input, "%s", script) >= 0 && lseek(input, 0, SEEK_SET) == 0;
    int error = is_written ? run_on_file(input, output, timeout_seconds) : errno;
    close(input);
    errno = error;
    return error ? NULL : output;
}
