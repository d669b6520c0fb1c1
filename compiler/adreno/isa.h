/* One instruction, as the encoder, the decoder, the listing and the simulator see it. */
#pragma once

#include "adreno/opcodes.h"
#include "util/text.h"

/* The enumerators that are given a value are encoded as that. */

typedef enum {
    TYPE_F16 = 0,
    TYPE_F32 = 1,
    TYPE_U16 = 2,
    TYPE_U32 = 3,
    TYPE_S16 = 4,
    TYPE_S32 = 5,
    TYPE_U8 = 6,
    TYPE_U8_32 = 7,
    TYPE_WIDE_ATOMIC = TYPE_U8,  /* of an atomic outside shared memory: 64 bits */
    TYPE_RESIDENCY = TYPE_U8_32, /* category 5 then gives 0 if the texels are resident */
} AdrenoType;

typedef enum {
    CONDITION_LT = 0,
    CONDITION_LE = 1,
    CONDITION_GT = 2,
    CONDITION_GE = 3,
    CONDITION_EQ = 4,
    CONDITION_NE = 5,
} AdrenoCondition;

typedef enum { ROUND_TO_ZERO = 0, ROUND_TO_EVEN = 1, ROUND_UP = 2, ROUND_DOWN = 3 } AdrenoRounding;

typedef enum {
    SHUFFLE_XOR = 1,
    SHUFFLE_UP = 2,
    SHUFFLE_DOWN = 3,
    SHUFFLE_ROTATE_UP = 6,
    SHUFFLE_ROTATE_DOWN = 7,
} AdrenoShuffle;

/* Whether the bytes of the first source of dp2acc and dp4acc have a sign. */
typedef enum { DOT_UNSIGNED = 0, DOT_MIXED = 1 } AdrenoSignedness;

/* What an alias stands in for: a source of the next texture instruction, or a colour that `end` collects. */
typedef enum { ALIAS_TEXTURE = 0, ALIAS_TARGET = 1 } AdrenoAliasScope;
enum { ALIAS_BITS = 1 /* its `type`; 0 has Mesa print a float */, MOST_ALIASES = 16 };

/* Where a category 6 instruction finds its descriptor's index. */
typedef enum { INDEX_IMMEDIATE = 0, INDEX_UNIFORM = 1, INDEX_NONUNIFORM = 2 } AdrenoIndexMode;

/* The same for category 5, with FLAG_EXTENDED. In the "A1" modes a1.x holds the sampler's base. */
typedef enum {
    TEXTURE_BOUND_UNIFORM = 0,
    TEXTURE_A1_UNIFORM = 1,
    TEXTURE_NONUNIFORM = 2,
    TEXTURE_A1_NONUNIFORM = 3,
    TEXTURE_BOUND_NONUNIFORM = 4,
    TEXTURE_UNIFORM = 5,
    TEXTURE_IMMEDIATE = 6,
    TEXTURE_A1_IMMEDIATE = 7, /* a1.x also holds 8 times the index for which the word has no field */
} AdrenoTextureMode;

typedef struct {
    bool is_bindless, has_index_registers, is_uniform, reads_a1;
} AdrenoTextureModeInfo;

/* Register numbers: 4 * n + component. */
enum {
    REGISTER_COUNT = 192, /* a fiber's own */
    REGISTER_FIRST_SHARED = 192,
    REGISTER_SHARED_END = 224,
    REGISTER_A0 = 244,
    REGISTER_A1 = 245,
    REGISTER_P0 = 248,
    REGISTER_NONE = 252,
};

typedef enum {
    OPERAND_NONE,
    OPERAND_REGISTER,
    OPERAND_CONST,
    OPERAND_IMMEDIATE,
    OPERAND_FLOAT, /* an entry of adreno_float_table */
    OPERAND_RELATIVE_REGISTER,
    OPERAND_RELATIVE_CONST,
} AdrenoOperandKind;

typedef struct {
    uint8_t kind; /* AdrenoOperandKind */
    bool is_half;
    bool negate : 1, absolute : 1;
    bool steps : 1;      /* (r) */
    bool is_uniform : 1; /* a predicate that the scalar ALU writes */
    bool is_last : 1;    /* (last): nothing reads the register again */
    int32_t value;
} AdrenoOperand;

typedef enum {
    FLAG_SY = 1 << 0,
    FLAG_SS = 1 << 1,
    FLAG_JP = 1 << 2,
    FLAG_UL = 1 << 3,
    FLAG_EQ = 1 << 4,
    FLAG_SAT = 1 << 5,
    FLAG_EI = 1 << 6,
    FLAG_3D = 1 << 7,
    FLAG_ARRAY = 1 << 8,
    FLAG_SHADOW = 1 << 9,
    FLAG_OFFSETS = 1 << 10,
    FLAG_PROJECTIVE = 1 << 11,
    FLAG_CLAMP = 1 << 12,
    FLAG_EXTENDED = 1 << 13,   /* category 5 with an AdrenoTextureMode */
    FLAG_VECTOR = 1 << 14,     /* isam.v */
    FLAG_LINEAR = 1 << 15,     /* isam without .1d */
    FLAG_HAS_OFFSET = 1 << 16, /* isam, ldib and stib add `offset` */
    FLAG_BINDLESS = 1 << 17,
    FLAG_TYPED = 1 << 18,
    FLAG_TO_SHARED = 1 << 19, /* ldc.u */
    FLAG_PLUS_A1 = 1 << 20,   /* stc */
    FLAG_RESIDENCY = 1 << 21,
    FLAG_FENCE_GLOBAL = 1 << 22,
    FLAG_FENCE_LOCAL = 1 << 23,
    FLAG_FENCE_READS = 1 << 24,
    FLAG_FENCE_WRITES = 1 << 25,
    /* These two follow from the operands, and matter only inside the encoder and the decoder. */
    FLAG_FULL_SOURCES = 1 << 26,
    FLAG_OTHER_WIDTH = 1 << 27,
    FLAG_DIVERGENT = 1 << 28, /* not encoded: a branch at which fibers may part */
    /* No access to the workgroup's memory follows; none to buffers and images. */
    FLAG_EOLM = 1 << 29,
    FLAG_EOGM = 1 << 30,
    FLAG_HIGH = FLAG_3D, /* dp2acc takes the upper two bytes, and dp4acc gives its second source a sign */
} AdrenoFlag;

/* The sources of categories 5 and 6. */
enum {
    SOURCE_ADDRESS,    /* or coordinates, or the value of stc and shfl */
    SOURCE_DATA,       /* category 5: offsets, level and minimum level */
    SOURCE_DESCRIPTOR, /* its index; category 5: those of texture and sampler; ldg.a: an element's */
    MAX_SOURCES,
};

typedef struct {
    uint8_t opcode; /* AdrenoOpcode */
    uint8_t repeat, nops;
    uint8_t type;        /* AdrenoType: of a move's destination, a texture's result or the data in memory */
    uint8_t source_type; /* of a move */
    /* An AdrenoCondition, AdrenoRounding, AdrenoShuffle, AdrenoIndexMode or the like; for getlast
     * and brcst, the cluster has 2 << mode fibers. */
    uint8_t mode;
    uint8_t write_mask;       /* category 5 */
    uint8_t last_component;   /* one less than the components that category 6 moves, the vec4 of ldc.k, or the
                                 aliases */
    uint8_t last_dimension;   /* one less than the coordinates; for ldc, the first component */
    uint8_t base;             /* the descriptor set */
    uint8_t texture, sampler; /* immediate indices */
    uint32_t flags;           /* AdrenoFlag bits */
    int32_t offset;           /* in memory, or to a branch's target */
    AdrenoOperand destination;
    AdrenoOperand sources[MAX_SOURCES]; /* swz: the third is its second destination */
} AdrenoInstruction;

_Static_assert(OP_COUNT <= UINT8_MAX, "an opcode must fit its byte");

typedef struct {
    const char *name;
    uint32_t single;
    uint16_t half;
} AdrenoFloat;

enum { FLOAT_TABLE_SIZE = 12 };
extern const AdrenoFloat adreno_float_table[FLOAT_TABLE_SIZE];

/* ---- Types and operands ---- */

/* Whether it is held in half registers. */
static inline bool adreno_type_is_half(AdrenoType type)
{
    return type == TYPE_F16 || type == TYPE_U16 || type == TYPE_S16 || type == TYPE_U8;
}

/* Bytes in memory. */
static inline unsigned adreno_type_size(AdrenoType type)
{
    return type == TYPE_U8 || type == TYPE_U8_32 ? 1 : adreno_type_is_half(type) ? 2 : 4;
}

static inline bool adreno_type_is_float(AdrenoType type)
{
    return type == TYPE_F16 || type == TYPE_F32;
}

static inline AdrenoOperand adreno_register(unsigned number, bool is_half)
{
    return (AdrenoOperand){.kind = OPERAND_REGISTER, .is_half = is_half, .value = (int32_t)number};
}

static inline AdrenoOperand adreno_immediate(uint32_t value)
{
    return (AdrenoOperand){.kind = OPERAND_IMMEDIATE, .value = (int32_t)value};
}

static inline bool adreno_is_shared(AdrenoOperand operand)
{
    return operand.kind == OPERAND_REGISTER && operand.value >= REGISTER_FIRST_SHARED &&
           operand.value < REGISTER_SHARED_END;
}

static inline bool adreno_is_relative(AdrenoOperand operand)
{
    return operand.kind == OPERAND_RELATIVE_REGISTER || operand.kind == OPERAND_RELATIVE_CONST;
}

/* Components up to the last that a mask has. */
static inline unsigned adreno_mask_length(unsigned mask)
{
    return mask ? 32 - __builtin_clz(mask) : 0;
}

/* ---- Words and text ---- */

/* Returns false if the generation lacks the opcode, or a value does not fit its field. */
bool adreno_encode(AdrenoGeneration generation, const AdrenoInstruction *instruction, uint64_t *word);
/* Returns false for a word of an opcode that the table lacks. */
bool adreno_decode(AdrenoGeneration generation, uint64_t word, AdrenoInstruction *instruction);
/* Appends one instruction as Mesa's disassembler spells it, with no line end. */
void adreno_print(Text *text, AdrenoGeneration generation, const AdrenoInstruction *instruction);
/* A register or a const, without its modifiers. */
void adreno_print_place(Text *text, AdrenoOperand operand);

/* ---- What an instruction does ---- */

/* The registers that one component of a memory instruction's data takes. */
static inline unsigned adreno_data_words(const AdrenoInstruction *instruction)
{
    AdrenoFormat format = adreno_format(instruction->opcode);
    return 1 + (instruction->type == TYPE_WIDE_ATOMIC &&
                (format == FORMAT_BUFFER_ATOMIC || format == FORMAT_GLOBAL_ATOMIC));
}

/* Bit i is set if the instruction writes its destination + i, in all of its repetitions. */
unsigned adreno_written_mask(const AdrenoInstruction *instruction);
/* How many consecutive registers one repetition reads from a source on. */
unsigned adreno_source_size(const AdrenoInstruction *instruction, unsigned source);
/* All false without FLAG_EXTENDED. */
AdrenoTextureModeInfo adreno_texture_mode(const AdrenoInstruction *instruction);
/* Whether the scalar ALU runs it, on a chip that has one. */
bool adreno_runs_on_scalar_alu(const AdrenoInstruction *instruction);
/* Whether it has a relative operand. */
bool adreno_reads_a0(const AdrenoInstruction *instruction);
bool adreno_reads_a1(const AdrenoInstruction *instruction);

static inline bool adreno_is_texture_alias(const AdrenoInstruction *instruction)
{
    return instruction->opcode == OP_ALIAS && instruction->mode == ALIAS_TEXTURE;
}

enum { ADRENO_CACHE_LINE = 16 /* words of the instruction cache */ };

/* How often it is issued, without its (nopN). */
static inline unsigned adreno_steps(const AdrenoInstruction *instruction)
{
    return instruction->opcode == OP_SWZ ? 2 : 1 + instruction->repeat;
}
