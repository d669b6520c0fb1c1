#include "game/launch.h"

#include "base/messages.h"
#include "util/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* The program inherits our mask and dispositions as they were. Returns errno if it could not be started. */
static int start(char **arguments, const sigset_t *mask, void (*on_child)(int), pid_t *child)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0 || (*child = fork()) < 0)
        return errno;
    int cause = 0;
    if (*child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        /* Unlike posix_spawnp(), this starts a game's script that has no #! line. */
        execvp(arguments[0], arguments);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0 ? EXIT_NOT_EXECUTABLE : EXIT_NOT_FOUND);
    }
    close(report[1]);
    bool failed = read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    return failed ? cause : 0;
}

int launch_and_wait(char **arguments)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, old_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, &old_mask);

    pid_t child = 0;
    int cause = start(arguments, &old_mask, signal(SIGCHLD, SIG_DFL), &child);
    if (cause) {
        command_error("%s: %s", arguments[0], strerror(cause));
        exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
    }

    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal_info;
        int number = sigwaitinfo(&signals, &signal_info);
        /* What the terminal sends reaches the program by itself. */
        if (number > 0 && number != SIGCHLD && (signal_info.si_code != SI_KERNEL || number == SIGHUP))
            kill(child, number);
    }
    /* A signal that ended the program must not take the summary with it. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return status;
}

int launch_end_alike(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* The program's core dump is the one that matters. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return EXIT_SIGNAL_BASE + WTERMSIG(status);
}
