/* What a module is like, in a form that changes little when its source is edited. */
#pragma once

#include "util/arena.h"

/* A set of traits, each hashed to one bit. */
typedef struct {
    uint64_t words[16];
} RecordFingerprint;

typedef struct {
    unsigned both, first_only, second_only;
} RecordOverlap;

/* As a log has it. NULL unless `code` is SPIR-V in this machine's byte order; it need not be valid. */
const char *record_fingerprint(Arena *arena, const void *code, size_t size);
/* `text` may be NULL. */
bool record_parse_fingerprint(const char *text, RecordFingerprint *fingerprint);
RecordOverlap record_compare_fingerprints(const RecordFingerprint *first, const RecordFingerprint *second);
