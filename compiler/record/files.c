#include "record/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool error_set(VkrefitError *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

/* Starts with room for `expected` bytes. On failure sets errno. */
static char *read_all(Arena *arena, int file, size_t expected, size_t limit, size_t *size)
{
    ARRAY(char) data = {0};
    while (array_reserve(arena, &data, MAX(expected, data.count) + 1)) {
        ssize_t count = read(file, data.items + data.count, data.capacity - data.count);
        *size = data.count += count > 0 ? count : 0;
        if (*size > limit)
            errno = EFBIG;
        if (*size > limit || (count < 0 && errno != EINTR))
            return NULL;
        if (count == 0)
            return data.items;
    }
    errno = ENOMEM;
    return NULL;
}

void *file_read(Arena *arena, const char *path, size_t limit, size_t *size, VkrefitError *error)
{
    char *data = NULL;
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fstat(file, &status) == 0) {
        if ((uint64_t)status.st_size > limit)
            errno = EFBIG;
        else
            data = read_all(arena, file, status.st_size, limit, size);
    }
    if (!data && errno == EFBIG)
        error_set(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    else if (!data)
        error_set(error, "%s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return data;
}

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

bool file_make_folders(const char *path)
{
    return make_folders(path, 0777);
}

bool file_make_private_folders(const char *path)
{
    return make_folders(path, 0700) && chmod(path, 0700) == 0;
}

bool file_write_all(int file, const void *bytes, size_t size)
{
    const char *data = bytes;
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

bool file_replace(const char *path, const void *data, size_t size)
{
    /* Thread ids repeat between containers that share a folder; the clock tells those apart. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char *temporary;
    if (asprintf(&temporary, "%s.%d-%ld.tmp", path, (int)gettid(), now.tv_nsec) < 0)
        return false;

    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool written = file >= 0 && file_write_all(file, data, size);
    bool closed = file >= 0 && close(file) == 0;
    bool replaced = written && closed && rename(temporary, path) == 0;
    int cause = errno;
    if (!replaced && file >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return replaced;
}

char *file_xdg_folder(Arena *arena, const char *variable, const char *fallback)
{
    const char *base = secure_getenv(variable);
    if (base && base[0] == '/')
        return arena_format(arena, "%s/vkrefit", base);
    const char *home = secure_getenv("HOME");
    return home && *home ? arena_format(arena, "%s/%s/vkrefit", home, fallback) : NULL;
}

const char *file_absolute_path(Arena *arena, const char *path)
{
    if (!path || path[0] == '/')
        return path;
    const char *home = secure_getenv("HOME");
    if (home && path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return arena_format(arena, "%s%s", home, path + 1);
    char *working = getcwd(NULL, 0);
    if (working)
        path = arena_format(arena, "%s/%s", working, path);
    free(working);
    return path;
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

const char *file_program_name(Arena *arena, const char *command)
{
    char *path = arena_text(arena, command + strspn(command, "\" "));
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
