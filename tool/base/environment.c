#include "base/environment.h"

#include "base/arenas.h"
#include "record/files.h"

#include <fcntl.h>
#include <stdio.h>

const char *environment_get(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

void environment_set(const char *name, const char *value)
{
    if (value && setenv(name, value, true) != 0)
        require(NULL);
}

int environment_temporary_file(const char **path)
{
    char *name = arena_format(command_arena(), "%s/vkrefit-XXXXXX",
                              file_absolute_path(command_arena(), environment_get("TMPDIR", P_tmpdir)));
    *path = name;
    return mkostemp(name, O_CLOEXEC);
}
