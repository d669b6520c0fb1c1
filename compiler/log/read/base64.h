/* Base64 (RFC 4648), in which Fossilize stores bytes and the HTML report its listings. */
#pragma once

#include "log/read/memory.h"

#include <stdint.h>

char *base64_encode(LogPool *pool, const uint8_t *bytes, size_t size);
/* Stops at the first character that is no digit. */
uint8_t *base64_decode(LogPool *pool, const char *text, size_t *size);
