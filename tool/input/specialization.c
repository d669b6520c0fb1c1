#include "input/specialization.h"

#include "base/messages.h"
#include "record/files.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

#define HEADER_WORDS 5

typedef struct {
    const uint8_t *bytes;
    size_t count;
    bool swapped;
} ModuleWords;

typedef struct {
    SpvOp opcode; /* OpTypeBool, OpTypeInt or OpTypeFloat */
    uint32_t bits;
} ConstantType;

/* Returns the text of the value; NULL unless `constant` is "ID=VALUE". */
static const char *split_constant(const char *constant, uint32_t *id)
{
    char *end;
    unsigned long long number = strtoull(constant, &end, 10);
    *id = number;
    return isdigit((unsigned char)constant[0]) && number <= UINT32_MAX && end[0] == '=' && end[1] ? end + 1
                                                                                                  : NULL;
}

void specialization_check(Strings texts)
{
    array_foreach (const char *, text, &texts) {
        uint32_t id;
        if (!split_constant(*text, &id))
            command_fail("--spec takes ID=VALUE, such as 3=16, not '%s'", *text);
    }
}

/* 0 past the end, since the module has not been validated yet. */
static uint32_t word_at(ModuleWords words, size_t index)
{
    uint32_t word = 0;
    if (index < words.count)
        memcpy(&word, words.bytes + index * sizeof word, sizeof word);
    return words.swapped ? __builtin_bswap32(word) : word;
}

/* The index of the first instruction from `start` on that has an opcode in a range and `value` in the word
 * `operand`; past the end if there is none. */
static size_t find_instruction(ModuleWords words, size_t start, SpvOp first, SpvOp last, size_t operand,
                               uint32_t value)
{
    for (size_t at = start, length; (length = word_at(words, at) >> SpvWordCountShift); at += length) {
        uint32_t opcode = word_at(words, at) & SpvOpCodeMask;
        if (opcode >= first && opcode <= last && operand < length && word_at(words, at + operand) == value)
            return at;
    }
    return words.count;
}

static bool find_constant_type(ModuleWords words, uint32_t id, ConstantType *type)
{
    size_t at = find_instruction(words, HEADER_WORDS, SpvOpDecorate, SpvOpDecorate, 3, id);
    while (at < words.count && word_at(words, at + 2) != SpvDecorationSpecId)
        at = find_instruction(words, at + (word_at(words, at) >> SpvWordCountShift), SpvOpDecorate,
                              SpvOpDecorate, 3, id);
    at = find_instruction(words, at, SpvOpSpecConstantTrue, SpvOpSpecConstant, 2, word_at(words, at + 1));
    at = find_instruction(words, HEADER_WORDS, SpvOpTypeBool, SpvOpTypeFloat, 1, word_at(words, at + 1));
    type->opcode = word_at(words, at) & SpvOpCodeMask;
    type->bits = type->opcode == SpvOpTypeBool ? 1 : word_at(words, at + 2);
    return at < words.count && type->bits >= 1 && type->bits <= 64;
}

static bool half_bits(double value, uint64_t *bits)
{
    enum { MANTISSA = 10, LEAST_EXPONENT = -14, INFINITE = 0x7c00 };
    if (!isfinite(value))
        return false;
    int exponent = fabs(value) < ldexp(1, LEAST_EXPONENT) ? LEAST_EXPONENT : ilogb(value);
    /* The leading one, or a carry from rounding, adds itself to the exponent. */
    *bits = ((uint64_t)(exponent - LEAST_EXPONENT) << MANTISSA) +
            (uint64_t)rint(ldexp(fabs(value), MANTISSA - exponent));
    bool fits = *bits < INFINITE;
    *bits |= signbit(value) ? 0x8000 : 0;
    return fits;
}

static bool parse_float(const char *text, uint32_t size, uint64_t *bits)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || (*end && strcasecmp(end, "f") != 0))
        return false;
    if (size == 16)
        return half_bits(value, bits);
    if (size == 64) {
        memcpy(bits, &value, sizeof value);
        return true;
    }
    float single = strtof(text, NULL);
    uint32_t word;
    memcpy(&word, &single, sizeof word);
    *bits = word;
    return isinf(single) == isinf(value) || isnan(value);
}

/* Hexadecimal gives the bits of any type. */
static bool parse_value(const char *text, ConstantType type, uint64_t *bits)
{
    bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
    if (type.opcode == SpvOpTypeFloat && !hexadecimal)
        return parse_float(text, type.bits, bits);
    *bits = strcasecmp(text, "true") == 0;
    if (*bits || strcasecmp(text, "false") == 0)
        return true;

    char *end;
    errno = 0;
    *bits = strtoull(text, &end, hexadecimal ? 16 : 10);
    uint64_t mask = UINT64_MAX >> (64 - type.bits);
    bool fits = text[0] == '-' ? -*bits <= mask / 2 + 1 : *bits <= mask;
    *bits &= mask;
    return end != text && !*end && !errno && fits;
}

bool specialization_apply(Arena *arena, const char *path, Strings texts, VkrefitStageInfo *info,
                          VkrefitError *error)
{
    ModuleWords words = {info->code, info->code_size / sizeof(uint32_t), false};
    words.swapped = word_at(words, 0) != SpvMagicNumber;
    if (word_at(words, 0) != SpvMagicNumber)
        return true; /* the compiler will say what it is instead */

    VkrefitSpecialization *constants = arena_array(arena, VkrefitSpecialization, texts.count);
    size_t count = 0;
    for (size_t i = 0; i < texts.count; i++) {
        VkrefitSpecialization constant;
        const char *value = split_constant(texts.items[i], &constant.id);
        ConstantType type;
        /* As in Vulkan, a value for a constant that the module lacks has no effect. */
        if (!find_constant_type(words, constant.id, &type))
            continue;
        if (!parse_value(value, type, &constant.bits))
            return error_set(error, "%s: specialization constant %u is a %s, which '%s' is not", path,
                             constant.id,
                             type.opcode == SpvOpTypeBool
                                 ? "boolean"
                                 : arena_format(arena, "%u-bit %s", type.bits,
                                                type.opcode == SpvOpTypeInt ? "integer" : "float"),
                             value);
        size_t place = 0;
        while (place < count && constants[place].id != constant.id)
            place++;
        constants[place] = constant;
        count += place == count;
    }
    info->specializations = constants;
    info->specialization_count = count;
    return true;
}
