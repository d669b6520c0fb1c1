#include "work/output.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "input/protect.h"
#include "record/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What an interrupted command has written stays under the temporary name. */
static FILE *open_beside(Output *output, const char *path, const struct stat *old)
{
    if (old && access(path, W_OK) != 0)
        return NULL;
    char *resolved = realpath(path, NULL);
    output->destination = arena_text(&output->arena, resolved ? resolved : path);
    free(resolved);
    output->temporary = arena_format(&output->arena, "%s.%d.partial", output->destination, (int)getpid());
    unlink(output->temporary); /* process ids repeat, in containers on every run */
    FILE *stream = fopen(output->temporary, "wbxe");
    if (stream && old)
        fchmod(fileno(stream), old->st_mode & 0777);
    return stream;
}

bool output_open(Output *output, const char *path, VkrefitError *error)
{
    *output = (Output){.stream = stdout, .name = "standard output", .arena = TOOL_ARENA};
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
    error_set(error, "%s: %s", path, strerror(errno));
    arena_free(&output->arena);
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
    arena_free(&output->arena);
    return written || error_set(error, "%s: %s", output->name, strerror(cause));
}

void output_abandon(Output *output)
{
    if (output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    arena_free(&output->arena);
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
