#include "cli/output.h"

#include "cli/protect.h"
#include "log/setup.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool output_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool output_is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* What an interrupted command has written stays under the temporary name. */
static FILE *open_beside(Output *output, const char *path, const struct stat *old)
{
    if (old && access(path, W_OK) != 0)
        return NULL;
    char *resolved = realpath(path, NULL);
    output->destination = pool_string(&output->pool, resolved ? resolved : path);
    free(resolved);
    output->temporary = pool_format(&output->pool, "%s.%d.partial", output->destination, (int)getpid());
    unlink(output->temporary); /* process ids repeat, in containers on every run */
    FILE *stream = fopen(output->temporary, "wbxe");
    if (stream && old)
        fchmod(fileno(stream), old->st_mode & 0777);
    return stream;
}

bool output_open(Output *output, const char *path, VkrefitError *error)
{
    *output = (Output){.stream = stdout, .name = "standard output"};
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return true;
    output->name = path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool in_place = exists && (!S_ISREG(status.st_mode) || strncmp(path, "/dev/fd/", 8) == 0 ||
                               strcmp(path, "/dev/stderr") == 0);
    output->stream = in_place ? fopen(path, "abe") : open_beside(output, path, exists ? &status : NULL);
    if (output->stream)
        return true;
    log_fail(error, "%s: %s", path, strerror(errno));
    log_pool_release(&output->pool);
    return false;
}

bool output_close(Output *output, VkrefitError *error)
{
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    int cause = errno;
    if (output->stream == stdout) {
        clearerr(stdout);
    } else if (fclose(output->stream) != 0 ||
               (written && output->temporary && rename(output->temporary, output->destination) != 0)) {
        written = false;
        cause = errno;
    }
    if (!written && output->temporary)
        unlink(output->temporary);
    log_pool_release(&output->pool);
    return written || log_fail(error, "%s: %s", output->name, strerror(cause));
}

void output_abandon(Output *output)
{
    if (output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    log_pool_release(&output->pool);
}

bool output_write_file(const char *path, const void *data, size_t size, VkrefitError *error)
{
    Output output;
    if (!output_open(&output, path, error))
        return false;
    fwrite(data, 1, size, output.stream);
    return output_close(&output, error);
}

Output output_begin(const char *path, FileKind kind)
{
    protect_check(path, kind);
    Output output;
    VkrefitError error;
    if (!output_open(&output, path, &error))
        command_fail("%s", error.message);
    return output;
}

void output_end(Output *output)
{
    VkrefitError error;
    if (!output_close(output, &error))
        command_fail("%s", error.message);
}
