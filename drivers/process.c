#include "drivers/process.h"

#include "record/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 60, MOST_SECONDS = 24 * 60 * 60, LEAST_SECONDS_TO_START = 30 };

typedef ARRAY(char *) Texts;

/* ---- The command line and the environment ---- */

/* Its last item is the program. Before that may come the dynamic linker and its options, if this process was
 * started so: they choose its driver, and are not inherited. */
static bool find_own_command(Arena *arena, Texts *command, VkrefitError *error)
{
    if (getauxval(AT_BASE)) {
        array_push(arena, command, arena_format(arena, "/proc/%d/exe", (int)getpid()));
        return true;
    }
    size_t size;
    char *words = file_read(arena, "/proc/self/cmdline", FILE_LARGEST_MODULE, &size, error);
    for (char *word = words; words && word < words + size; word += strlen(word) + 1) {
        array_push(arena, command, word);
        if (strcmp(word, program_invocation_name) == 0)
            return true;
    }
    return error_set(error, "cannot find this program's file");
}

/* A NULL `value` removes it. */
static void set_variable(Arena *arena, Texts *environment, const char *name, const char *value)
{
    size_t length = strlen(name), kept = 0;
    array_foreach (char *, assignment, environment) {
        if (strncmp(*assignment, name, length) != 0 || (*assignment)[length] != '=')
            environment->items[kept++] = *assignment;
    }
    environment->count = kept;
    if (value)
        array_push(arena, environment, arena_format(arena, "%s=%s", name, value));
}

/* Keeps the user's value, after a separator. */
static void prepend_variable(Arena *arena, Texts *environment, const char *name, const char *value,
                             char separator)
{
    const char *old = getenv(name);
    set_variable(arena, environment, name,
                 old && *old ? arena_format(arena, "%s%c%s", value, separator, old) : value);
}

static Texts inherit_environment(Arena *arena)
{
    static const char *const changes[][2] = {
        {"VKREFIT_DISABLE", "1"},         {"VK_LOADER_LAYERS_DISABLE", "~all~"},
        {"VK_INSTANCE_LAYERS", NULL},     {"VK_LOADER_LAYERS_ENABLE", NULL},
        {"VK_LOADER_LAYERS_ALLOW", NULL}, {"MESA_SHADER_CACHE_DISABLE", "true"},
        {"__GL_SHADER_DISK_CACHE", "0"},
    };
    Texts environment = {0};
    for (char **assignment = environ; *assignment; assignment++)
        array_push(arena, &environment, *assignment);
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
        set_variable(arena, &environment, changes[i][0], changes[i][1]);
    return environment;
}

static void choose_chip(Arena *arena, const WorkerChoice *choice, Texts *environment)
{
    const MesaDriver *driver = choice->driver;
    const MesaPlace *place = &choice->place;
    set_variable(arena, environment, driver->chip_variable, choice->chip + strlen(driver->chip_prefix));
    if (driver->null_variable)
        set_variable(arena, environment, driver->null_variable, choice->shim ? NULL : choice->chip);
    if (place->libraries) {
        /* What the system would preload may not suit another C library. */
        set_variable(arena, environment, "LD_PRELOAD", NULL);
        set_variable(arena, environment, "DRIRC_CONFIGDIR", place->driconf);
    } else if (choice->shim) {
        prepend_variable(arena, environment, "LD_PRELOAD", driver->shim, ':');
    } else {
        /* A RADV so old offers pipeline libraries only on request. */
        prepend_variable(arena, environment, "RADV_PERFTEST", "gpl", ',');
    }
}

static bool read_time_limit(unsigned *seconds, VkrefitError *error)
{
    const char *text = getenv("VKREFIT_DRIVER_TIMEOUT");
    char *end = NULL;
    unsigned long given = text && *text ? strtoul(text, &end, 10) : DEFAULT_SECONDS;
    *seconds = given;
    return (given >= 1 && given <= MOST_SECONDS && !(end && *end)) ||
           error_set(error, "VKREFIT_DRIVER_TIMEOUT takes seconds from 1 to %d, not '%s'", MOST_SECONDS,
                     text);
}

bool worker_prepare(Arena *arena, const WorkerChoice *choice, WorkerLaunch *launch, VkrefitError *error)
{
    Texts own = {0}, command = {0}, environment = inherit_environment(arena);
    if (!read_time_limit(&launch->seconds, error) || !find_own_command(arena, &own, error))
        return false;
    if (choice->command)
        own.items[own.count - 1] = arena_text(arena, choice->command);
    const MesaDriver *driver = choice->driver;
    const MesaPlace *place = &choice->place;
    if (driver)
        choose_chip(arena, choice, &environment);
    if (driver && place->libraries) {
        const char *linker[] = {place->dynamic_linker, "--library-path", place->libraries, "--preload",
                                arena_format(arena, "%s/%s", place->libraries, driver->shim)};
        for (size_t i = 0; i < ARRAY_SIZE(linker); i++)
            array_push(arena, &command, arena_text(arena, linker[i]));
    }
    for (size_t i = driver ? own.count - 1 : 0; i < own.count; i++)
        array_push(arena, &command, own.items[i]);

    /* What driver_worker_main() takes. A driver that lacks its shim finds any real GPU, so the worker checks
     * for the shim, or for the chip's name. */
    const char *arguments[] = {DRIVER_WORKER_COMMAND, arena_format(arena, "%u", launch->seconds),
                               driver ? driver->library : NULL, choice->shim && driver ? driver->shim : "",
                               choice->shim ? "" : choice->chip};
    for (size_t i = 0; i < ARRAY_SIZE(arguments) && arguments[i]; i++)
        array_push(arena, &command, arena_text(arena, arguments[i]));
    array_push(arena, &command, NULL);
    array_push(arena, &environment, NULL);
    launch->arguments = command.items;
    launch->environment = environment.items;
    return true;
}

/* ---- Its life ---- */

/* Returns 0, or an errno. */
static int spawn(const WorkerLaunch *launch, Worker *worker, int far_socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, worker->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, worker->output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, far_socket, WORKER_SOCKET);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* The layer's threads block all signals. */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawn(&worker->id, launch->arguments[0], &actions, &attributes, launch->arguments,
                            launch->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    worker->id = cause ? 0 : worker->id;
    return cause;
}

/* Returns its wait status. One that is dying keeps its own cause. */
static int end(Worker *worker)
{
    int status = 0;
    if (worker->id && kill(worker->id, SIGKILL) == 0) {
        while (waitpid(worker->id, &status, 0) < 0 && errno == EINTR) {
        }
    }
    worker->id = 0;
    return status;
}

void worker_stop(Worker *worker)
{
    end(worker);
    if (worker->socket >= 0)
        close(worker->socket);
    if (worker->output >= 0)
        close(worker->output);
    worker->socket = worker->output = -1;
}

/* Mesa says what it objects to in lines that start with blanks, and then where. */
static const char *last_words(Arena *arena, int output)
{
    enum { LENGTH = 400 };
    char *text = arena_allocate(arena, LENGTH + 1, 1);
    off_t start = MAX(lseek(output, 0, SEEK_END) - LENGTH, 0);
    Text words = {.arena = arena};
    char *rest = pread(output, text, LENGTH, start) > 0 && start ? strchr(text, '\n') : text;
    for (const char *line; rest && (line = strtok_r(rest, "\n", &rest));) {
        if (!strstr(line, "DRM_IOCTL"))
            text_format(&words, "%s%s", words.count ? " " : ": ", line + strspn(line, " \t"));
    }
    return text_string(&words);
}

/* Call with errno as message_receive() left it. */
static WorkerOutcome explain_silence(Arena *arena, Worker *worker, unsigned seconds, VkrefitError *error)
{
    bool hangs = errno == ETIMEDOUT;
    int status = end(worker);
    if (hangs)
        error_set(error, "the driver took more than %u s; VKREFIT_DRIVER_TIMEOUT sets that limit", seconds);
    else if (WIFSIGNALED(status))
        error_set(error, "the driver crashed (%s)%s", strsignal(WTERMSIG(status)),
                  last_words(arena, worker->output));
    else
        error_set(error, "the driver's process exited with status %d%s", WEXITSTATUS(status),
                  last_words(arena, worker->output));
    worker_stop(worker);
    return hangs ? WORKER_HUNG : WORKER_CRASHED;
}

bool worker_start(Arena *arena, const WorkerLaunch *launch, Worker *worker, Greeting *greeting,
                  VkrefitError *error)
{
    int ends[2] = {-1, -1};
    *worker = (Worker){.output = memfd_create("driver output", MFD_CLOEXEC)};
    bool is_connected = worker->output >= 0 && fcntl(worker->output, F_SETFL, O_APPEND) == 0 &&
                        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int cause = is_connected ? spawn(launch, worker, ends[1]) : errno;
    worker->socket = ends[0];
    if (is_connected)
        close(ends[1]);
    if (cause) {
        worker_stop(worker);
        return error_set(error, "cannot start %s: %s", launch->arguments[0], strerror(cause));
    }

    unsigned seconds = MAX(launch->seconds, LEAST_SECONDS_TO_START);
    Bytes message = message_receive(arena, worker->socket, seconds);
    if (!message.data || !greeting_read(arena, message, greeting)) {
        explain_silence(arena, worker, seconds, error);
        return false;
    }
    if (greeting->error)
        worker_stop(worker);
    return !greeting->error || error_set(error, "%s", greeting->error);
}

WorkerOutcome worker_ask(Arena *arena, const WorkerLaunch *launch, Worker *worker, Bytes request,
                         Bytes *answer, VkrefitError *error)
{
    /* Earlier output is no part of this pipeline's reason. */
    bool is_sent = ftruncate(worker->output, 0) == 0 && message_send(worker->socket, request);
    *answer = is_sent ? message_receive(arena, worker->socket, launch->seconds) : (Bytes){0};
    return answer->data ? WORKER_ANSWERED : explain_silence(arena, worker, launch->seconds, error);
}
