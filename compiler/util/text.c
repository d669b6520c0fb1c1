#include "util/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_append(Text *text, const char *characters, size_t length)
{
    if (!array_reserve(text->arena, text, text->count + length + 1))
        return;
    memcpy(text->items + text->count, characters, length);
    text->count += length;
    text->items[text->count] = '\0';
}

void text_format(Text *text, const char *format, ...)
{
    for (size_t length = 0; array_reserve(text->arena, text, text->count + length + 1);) {
        size_t room = text->capacity - text->count;
        va_list arguments;
        va_start(arguments, format);
        length = vsnprintf(text->items + text->count, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            text->count += length;
            return;
        }
    }
}

void text_float(Text *text, double value, int digits)
{
    char buffer[64];
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t previous = uselocale(plain);
    snprintf(buffer, sizeof buffer, "%.*g", digits, value);
    uselocale(previous);
    freelocale(plain);
    text_append(text, buffer, strlen(buffer));
}
