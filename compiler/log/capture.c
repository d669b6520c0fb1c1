#include "log/capture.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MODULE_PATH "%s/" LOG_HASH ".spv"

struct LogCapture {
    const char *folder, *path; /* absolute, since a game may change its working folder */
    int log;
    off_t length;
    LogPool pool;
};

static bool make_folders(const char *path, mode_t mode)
{
    char *copy = strdup(path);
    if (!copy)
        return false;
    /* A parent that cannot be made shows in the last mkdir's error, unless that error would hide it. */
    int first_error = 0;
    for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*copy && mkdir(copy, mode) != 0 && errno != EEXIST && !first_error)
            first_error = errno;
        *slash = '/';
    }
    free(copy);
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    if (first_error)
        errno = first_error;
    return false;
}

bool log_make_folders(const char *path)
{
    return make_folders(path, 0777);
}

bool log_make_private_folders(const char *path)
{
    return make_folders(path, 0700) && chmod(path, 0700) == 0;
}

static bool write_all(int file, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

bool log_replace_file(const char *path, const void *data, size_t size)
{
    /* Thread ids repeat between containers that share a folder; the clock tells those apart. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char *temporary;
    if (asprintf(&temporary, "%s.%d-%ld.tmp", path, (int)gettid(), now.tv_nsec) < 0)
        return false;

    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool written = file >= 0 && write_all(file, data, size);
    bool closed = file >= 0 && close(file) == 0;
    bool replaced = written && closed && rename(temporary, path) == 0;
    int cause = errno;
    if (!replaced && file >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return replaced;
}

char *log_xdg_folder(LogPool *pool, const char *variable, const char *fallback)
{
    const char *base = secure_getenv(variable);
    if (base && base[0] == '/')
        return log_pool_format(pool, "%s/vkrefit", base);
    const char *home = secure_getenv("HOME");
    return home && *home ? log_pool_format(pool, "%s/%s/vkrefit", home, fallback) : NULL;
}

/* Where the first ".exe" of a Windows command line ends, or NULL. */
static char *end_of_windows_path(char *command)
{
    bool is_windows = command[0] == '\\' || (isalpha((unsigned char)command[0]) && command[1] == ':');
    for (char *end = command; is_windows && (end = strcasestr(end, ".exe"));) {
        end += strlen(".exe");
        if (strchr(" \t\"", *end))
            return end;
    }
    return NULL;
}

/* A blank is part of the path only if that names a program, since arguments may be secret. */
static char *end_of_unix_path(char *command)
{
    char *first = command + strcspn(command, " \t\n");
    for (char *end = first; *first && end - command < PATH_MAX; end += 1 + strcspn(end + 1, " \t\n")) {
        char blank = *end;
        struct stat status;
        *end = '\0';
        bool is_program = stat(command, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & 0111;
        *end = blank;
        if (is_program)
            return end;
        if (!blank)
            break;
    }
    return first;
}

const char *log_program_name(LogPool *pool, const char *command)
{
    char *path = log_pool_string(pool, command + strspn(command, "\" "));
    if (!path)
        return "program";
    char *end = end_of_windows_path(path);
    *(end ? end : end_of_unix_path(path)) = '\0';
    const char *name = path;
    for (const char *next = path; *next; next++) {
        if (*next == '/' || *next == '\\')
            name = next + 1;
    }
    return *name ? name : "program";
}

/* The result is one plain part of a path. */
static const char *file_name_for(LogPool *pool, const char *program)
{
    char *name = log_pool_format(pool, "%.100s", program + strspn(program, "."));
    if (!name || !*name)
        return "program";
    for (char *next = name; *next; next++) {
        if ((unsigned char)*next <= ' ' || *next == 0x7f)
            *next = '_';
    }
    return name;
}

char *log_capture_default_folder(LogPool *pool, const char *program)
{
    const char *base = log_xdg_folder(pool, "XDG_STATE_HOME", ".local/state");
    return base ? log_pool_format(pool, "%s/%s", base, file_name_for(pool, program)) : NULL;
}

/* On failure sets errno. A name is taken after exec(), or by a process in another container. */
static bool create_log(LogCapture *capture, const char *program)
{
    char date[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
    const char *stem = log_pool_format(&capture->pool, "%s/%s-%s-%d", capture->folder,
                                       file_name_for(&capture->pool, program), date, (int)getpid());
    for (unsigned attempt = 0; stem; attempt++) {
        capture->path = attempt ? log_pool_format(&capture->pool, "%s_%u.jsonl", stem, attempt)
                                : log_pool_format(&capture->pool, "%s.jsonl", stem);
        if (!capture->path)
            break;
        capture->log = open(capture->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (capture->log >= 0 || errno != EEXIST)
            break;
    }
    return capture->log >= 0;
}

LogCapture *log_capture_open(const char *folder, const char *program, VkrefitError *error)
{
    LogCapture *capture = calloc(1, sizeof *capture);
    if (capture) {
        capture->log = -1;
        char absolute[PATH_MAX];
        if (log_make_folders(folder) && realpath(folder, absolute))
            capture->folder = log_pool_string(&capture->pool, absolute);
        if (capture->folder && create_log(capture, program))
            return capture;
    }
    log_fail(error, "cannot write to the capture folder %s: %s", folder, strerror(errno));
    log_capture_close(capture);
    return NULL;
}

void log_capture_close(LogCapture *capture)
{
    if (!capture)
        return;
    if (capture->log >= 0)
        close(capture->log);
    log_pool_release(&capture->pool);
    free(capture);
}

const char *log_capture_path(const LogCapture *capture)
{
    return capture->path;
}

bool log_capture_store_modules(LogCapture *capture, const LogPipeline *pipeline, VkrefitError *error)
{
    for (size_t i = 0; i < pipeline->info.stage_count; i++) {
        const VkrefitStageInfo *stage = &pipeline->info.stages[i];
        if (!stage->code)
            continue;
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, MODULE_PATH, capture->folder, pipeline->stages[i].module);
        /* A power cut can leave a file short, or full of zeros. */
        size_t size;
        void *stored = log_read_file(path, stage->code_size, &size, error);
        bool intact = stored && size == stage->code_size && memcmp(stored, stage->code, size) == 0;
        free(stored);
        if (!intact && !log_replace_file(path, stage->code, stage->code_size))
            return log_fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    return true;
}

bool log_capture_append(LogCapture *capture, json_object *line, VkrefitError *error)
{
    size_t length;
    const char *text = log_line(line, &length);
    if (!text)
        return log_fail(error, "cannot write %s: out of memory", capture->path);
    if (write_all(capture->log, text, length) && write_all(capture->log, "\n", 1)) {
        capture->length += (off_t)length + 1;
        return true;
    }
    log_fail(error, "cannot write %s: %s", capture->path, strerror(errno));
    /* A piece of a line may only be the last one. */
    if (ftruncate(capture->log, capture->length) != 0) {
        close(capture->log);
        capture->log = -1;
    }
    return false;
}

const void *log_capture_read_module(LogPool *pool, const char *folder, uint64_t hash, size_t *size,
                                    VkrefitError *error)
{
    const char *path = log_pool_format(pool, MODULE_PATH, folder, hash);
    void *code = path ? log_read_file(path, LOG_MAX_MODULE_SIZE, size, error) : NULL;
    const void *copy = NULL;
    if (code && log_module_hash(code, *size) != hash)
        log_fail(error, "%s: the module is damaged (its hash differs from its name)", path);
    else if (code)
        copy = log_pool_copy(pool, code, *size);
    if (pool->exhausted)
        log_fail(error, "out of memory");
    free(code);
    return copy;
}
