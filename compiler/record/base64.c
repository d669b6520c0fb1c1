#include "record/base64.h"

#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *base64_encode(Arena *arena, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *text = arena_array(arena, char, (size + 2) / 3 * 4 + 1);
    char *end = text;
    for (size_t start = 0; text && start < size; start += 3) {
        uint32_t group = 0;
        for (size_t i = start; i < start + 3; i++)
            group = group << 8 | (i < size ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = start + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

uint8_t *base64_decode(Arena *arena, const char *text, size_t *size)
{
    size_t length = strspn(text, digits);
    uint8_t *bytes = arena_array(arena, uint8_t, length);
    uint32_t bits = 0, bit_count = 0;
    *size = 0;
    for (size_t i = 0; bytes && i < length; i++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[(*size)++] = bits >> bit_count;
        }
    }
    return bytes;
}
