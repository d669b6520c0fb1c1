#include "cli/environment.h"

#include "cli/command.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const char *environment_get(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

void environment_set(const char *name, const char *value)
{
    if (value && setenv(name, value, true) != 0)
        pool_require(NULL);
}

const char *environment_absolute_path(const char *path)
{
    const char *home = environment_get("HOME", NULL);
    if (home && path[0] == '~' && (!path[1] || path[1] == '/'))
        path = pool_format(command_pool(), "%s%s", home, path + 1);
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const char *whole = here ? pool_format(command_pool(), "%s/%s", here, path) : path;
    free(here);
    return whole;
}

int environment_temporary_file(const char **path)
{
    char *name = pool_format(command_pool(), "%s/vkrefit-XXXXXX",
                             environment_absolute_path(environment_get("TMPDIR", P_tmpdir)));
    *path = name;
    return mkostemp(name, O_CLOEXEC);
}
