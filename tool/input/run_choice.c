#include "input/run_choice.h"

#include "base/arenas.h"
#include "base/messages.h"

#include <ctype.h>
#include <string.h>

uint32_t run_choice_parse(const char *text)
{
    if (!text)
        return RUNS_LAST;
    if (strcasecmp(text, "last") == 0)
        return RUNS_NEWEST;
    if (strcasecmp(text, "previous") == 0)
        return RUNS_PREVIOUS;
    if (strcasecmp(text, "all") == 0)
        return RUNS_ALL;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || !number || number >= RUNS_PREVIOUS)
        command_fail("--run takes last, previous, all or a number from 1, not '%s'", text);
    return number;
}

void run_choice_announce(const Log *log)
{
    const char *choice = runs_describe_choice(command_arena(), log->runs);
    if (choice && log->run == RUNS_LAST)
        command_error("%s: reading %s; --run takes a number, or all", log->path, choice);
}
