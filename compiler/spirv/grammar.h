/* SPIR-V's grammar, from tables generated at build time. */
#pragma once

#include "util/failure.h"

#include <spirv/unified1/spirv.h>

enum { SPIRV_HEADER_WORDS = 5 };
enum { SPIRV_VERSION_1_0 = 0x10000, SPIRV_VERSION_1_4 = 0x10400, SPIRV_VERSION_1_5 = 0x10500 };

#define SPIRV_GLSL_SET "GLSL.std.450"

typedef struct {
    uint16_t first, count;
} SpirvRange;

typedef enum {
    SPIRV_SHAPE_ID,
    SPIRV_SHAPE_WORD,
    SPIRV_SHAPE_STRING,
    SPIRV_SHAPE_REST,   /* all remaining words */
    SPIRV_SHAPE_OPCODE, /* followed by that opcode's operands */
    SPIRV_SHAPE_VALUE,  /* an enumerant, followed by its parameters */
    SPIRV_SHAPE_MASK,   /* followed by the parameters of each bit, lowest first */
    SPIRV_SHAPE_SET,    /* no operand: an extended set, whose enumerants are its instructions */
} SpirvShape;

typedef struct {
    const char *name;
    SpirvShape shape;
    SpirvRange enumerants; /* sorted by value */
} SpirvKind;

typedef struct {
    const char *name;
    uint32_t value;
    SpirvRange parameters;
} SpirvEnumerant;

typedef struct {
    uint8_t kind;
    bool repeats;
} SpirvOperand;

typedef enum {
    SPIRV_CLASS_OTHER,
    SPIRV_CLASS_COMPUTATION,
    SPIRV_CLASS_DERIVATIVE,
    SPIRV_CLASS_SUBGROUP,
    SPIRV_CLASS_QUERY, /* reads a ray query or a hit object */
} SpirvClass;

typedef struct {
    const char *name;
    SpirvClass class;
    bool has_type, has_result;
    bool has_only_ids, has_enumerants;
    SpirvRange operands; /* after the result */
} SpirvInstruction;

extern const SpirvOperand spirv_operands[];
extern const SpirvEnumerant spirv_enumerants[];
extern const SpirvKind spirv_kinds[]; /* ends with a NULL name */
extern const SpirvInstruction spirv_instructions[];
extern const uint16_t spirv_instruction_rows[];
extern const uint32_t spirv_last_opcode, spirv_last_version;

/* These three return NULL for what the grammar lacks. */
static inline const SpirvInstruction *spirv_find_instruction(uint32_t opcode)
{
    bool is_known = opcode <= spirv_last_opcode && spirv_instruction_rows[opcode];
    return is_known ? &spirv_instructions[spirv_instruction_rows[opcode]] : NULL;
}

const SpirvKind *spirv_find_kind(const char *name);
const SpirvEnumerant *spirv_find_enumerant(const SpirvKind *kind, uint32_t value);

/* Walks the words after an instruction's result. Sets `is_id` (if not NULL) for those that are ids, and
 * raises VKREFIT_UNSUPPORTED at an enumerant that the grammar lacks. */
void spirv_walk_operands(Failure *failure, const SpirvInstruction *instruction, const uint32_t *words,
                         uint32_t count, bool *is_id);

/* Whether an extended set only describes the source program. */
bool spirv_is_debug_set(const char *name);
/* Whether a driver may skip its instructions. All their operands are ids. */
bool spirv_is_non_semantic_set(const char *name);

/* The string that starts at word `first` of an instruction, or NULL if it does not end there. */
const char *spirv_string_at(const uint32_t *instruction, uint32_t first);

static inline bool spirv_is_extended(SpvOp opcode)
{
    return opcode == SpvOpExtInst || opcode == SpvOpExtInstWithForwardRefsKHR;
}

static inline SpvOp spirv_opcode(const uint32_t *instruction)
{
    return instruction[0] & SpvOpCodeMask;
}

static inline uint32_t spirv_length(const uint32_t *instruction)
{
    return instruction[0] >> SpvWordCountShift;
}

/* Words that a string of `length` bytes takes, with its terminator. */
static inline uint32_t spirv_string_words(size_t length)
{
    return length / sizeof(uint32_t) + 1;
}
