#include "base/arenas.h"

#include "base/messages.h"

#include <stdio.h>

static _Noreturn void exit_for_memory(const Failure *failure)
{
    (void)failure;
    fputs("vkrefit: out of memory\n", stderr);
    exit(EXIT_TROUBLE);
}

Failure out_of_memory = {.on_raise = exit_for_memory};

Arena *command_arena(void)
{
    static Arena arena = {.failure = &out_of_memory, .unlimited = true};
    return &arena;
}

void *require(void *allocation)
{
    if (!allocation)
        exit_for_memory(&out_of_memory);
    return allocation;
}
