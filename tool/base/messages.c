#include "base/messages.h"

#include "base/arenas.h"
#include "base/escape.h"

#include <stdarg.h>

static void print_error(const char *format, va_list arguments)
{
    char *message;
    message = require(vasprintf(&message, format, arguments) < 0 ? NULL : message);
    Arena arena = TOOL_ARENA;
    fprintf(stderr, "vkrefit: %s\n", escape_line(&arena, message));
    arena_free(&arena);
    free(message);
}

void command_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
}

void command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    exit(EXIT_TROUBLE);
}
