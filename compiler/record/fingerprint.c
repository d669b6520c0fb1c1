/* A module's traits are the operations, names, floating-point constants and decorations that it has. None
 * depends on ids or lines, which the smallest edit shifts. Logs keep fingerprints, so this must not change.
 */
#include "record/fingerprint.h"

#include "record/model.h"

#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <string.h>

#define HEADER_WORDS 5
#define WORD_DIGITS 16

typedef struct {
    const char *code;
    size_t at, end; /* the current instruction, in words */
    uint32_t float_types[4];
    size_t float_type_count;
    RecordFingerprint traits;
} Scanner;

static uint32_t word(const Scanner *scanner, size_t index)
{
    uint32_t value = 0;
    if (scanner->at + index < scanner->end)
        memcpy(&value, scanner->code + 4 * (scanner->at + index), sizeof value);
    return value;
}

/* The opcode, with the instruction's words from `first` to before `last`. */
static void add_trait(Scanner *scanner, SpvOp opcode, size_t first, size_t last)
{
    last = MIN(last, scanner->end - scanner->at);
    first = MIN(first, last);
    const uint64_t parts[] = {
        opcode, record_module_hash(scanner->code + 4 * (scanner->at + first), 4 * (last - first))};
    uint64_t bit = record_module_hash(parts, sizeof parts) % (8 * sizeof scanner->traits);
    scanner->traits.words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void scan_instruction(Scanner *scanner, SpvOp opcode)
{
    switch (opcode) {
    case SpvOpTypeFloat:
        if (scanner->float_type_count < ARRAY_SIZE(scanner->float_types))
            scanner->float_types[scanner->float_type_count++] = word(scanner, 1);
        break;
    case SpvOpConstant:
        for (size_t i = 0; i < scanner->float_type_count; i++) {
            if (word(scanner, 1) == scanner->float_types[i])
                add_trait(scanner, opcode, 3, SIZE_MAX);
        }
        break;
    case SpvOpName:
    case SpvOpDecorate: add_trait(scanner, opcode, 2, SIZE_MAX); break;
    case SpvOpExtInst: add_trait(scanner, opcode, 4, 5); break;
    default: add_trait(scanner, opcode, 0, 0);
    }
}

const char *record_fingerprint(Arena *arena, const void *code, size_t size)
{
    Scanner scanner = {code, .end = size / 4};
    if (!code || word(&scanner, 0) != SpvMagicNumber)
        return NULL;
    for (scanner.at = HEADER_WORDS; scanner.at < size / 4; scanner.at = scanner.end) {
        scanner.end = size / 4;
        uint32_t head = word(&scanner, 0);
        scanner.end = MIN(scanner.end, scanner.at + MAX(head >> SpvWordCountShift, 1));
        scan_instruction(&scanner, head & SpvOpCodeMask);
    }
    char text[ARRAY_SIZE(scanner.traits.words) * WORD_DIGITS + 1];
    for (size_t i = 0; i < ARRAY_SIZE(scanner.traits.words); i++)
        snprintf(text + i * WORD_DIGITS, WORD_DIGITS + 1, HASH_FORMAT, scanner.traits.words[i]);
    return arena_text(arena, text);
}

bool record_parse_fingerprint(const char *text, RecordFingerprint *fingerprint)
{
    bool is_right = text && strlen(text) == ARRAY_SIZE(fingerprint->words) * WORD_DIGITS;
    for (size_t i = 0; is_right && i < ARRAY_SIZE(fingerprint->words); i++) {
        char digits[WORD_DIGITS + 1] = {0};
        is_right =
            record_parse_hash(memcpy(digits, text + i * WORD_DIGITS, WORD_DIGITS), &fingerprint->words[i]);
    }
    return is_right;
}

RecordOverlap record_compare_fingerprints(const RecordFingerprint *first, const RecordFingerprint *second)
{
    RecordOverlap overlap = {0};
    for (size_t i = 0; i < ARRAY_SIZE(first->words); i++) {
        overlap.both += __builtin_popcountll(first->words[i] & second->words[i]);
        overlap.first_only += __builtin_popcountll(first->words[i] & ~second->words[i]);
        overlap.second_only += __builtin_popcountll(~first->words[i] & second->words[i]);
    }
    return overlap;
}
