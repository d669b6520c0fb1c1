/* One a6xx instruction, as the encoder, the decoder, the listing and the simulator see it. */
#pragma once

#include "adreno/opcodes.h"
#include "util/text.h"

typedef enum {
#define X(constant, ...) A6_##constant,
    ADRENO_OPCODES(X)
#undef X
        A6_OPCODE_COUNT
} AdrenoOpcode;

typedef enum {
    FORMAT_FLOW,
    FORMAT_BRANCH,
    FORMAT_GETLAST,
    FORMAT_MOVE,
    FORMAT_MOVE_FIBER,
    FORMAT_SWAP,
    FORMAT_MOVE_MASK,
    FORMAT_ALU,
    FORMAT_COMPARE,
    FORMAT_VARYING,
    FORMAT_MAD,
    FORMAT_SHIFT,
    FORMAT_SPECIAL,
    FORMAT_TEXTURE,
    FORMAT_FETCH,
    FORMAT_BROADCAST,
    FORMAT_QUAD,
    FORMAT_BUFFER_LOAD,
    FORMAT_BUFFER_STORE,
    FORMAT_BUFFER_ATOMIC,
    FORMAT_RESOURCE_INFO,
    FORMAT_UNIFORM_LOAD,
    FORMAT_UNIFORM_COPY,
    FORMAT_FIBER_ID,
    FORMAT_LOAD,
    FORMAT_STORE,
    FORMAT_SHARED_ATOMIC,
    FORMAT_GLOBAL_ATOMIC,
    FORMAT_SHUFFLE,
    FORMAT_CONST_STORE,
    FORMAT_BARRIER,
    FORMAT_COUNT,
} AdrenoFormat;

typedef enum {
    TRAIT_FLOAT = 1 << 0,       /* float sources, which take (neg) and, outside category 3, (abs) */
    TRAIT_BITWISE = 1 << 1,     /* (neg) is a complement */
    TRAIT_COMMUTATIVE = 1 << 2, /* in its first two sources */
    TRAIT_HALF = 1 << 3,        /* a category 3 opcode with 16-bit sources */
    TRAIT_LATE_ADDEND = 1 << 4, /* reads its third source two cycles late */
    TRAIT_TARGET = 1 << 5,      /* `offset` is a branch target */
    TRAIT_SS = 1 << 6,          /* the result is awaited with (ss) */
    TRAIT_SY = 1 << 7,          /* the result is awaited with (sy) */
    TRAIT_TEXTURE = 1 << 8,
    TRAIT_SAMPLER = 1 << 9,
    TRAIT_HELPERS = 1 << 10, /* reads the other fibers of its quad */
    TRAIT_GRADIENTS = 1 << 11,
    TRAIT_STORE = 1 << 12,  /* writes no register */
    TRAIT_GLOBAL = 1 << 13, /* the address is a register pair */
    TRAITS_SAMPLE = TRAIT_TEXTURE | TRAIT_SAMPLER | TRAIT_SY,
} AdrenoTrait;

typedef struct {
    const char *name;
    uint64_t bits;
    uint8_t format; /* AdrenoFormat */
    uint8_t source_count;
    uint16_t traits; /* AdrenoTrait bits */
} AdrenoOpcodeInfo;

extern const AdrenoOpcodeInfo adreno_opcodes[A6_OPCODE_COUNT];

typedef enum { A6_F16, A6_F32, A6_U16, A6_U32, A6_S16, A6_S32, A6_U8, A6_U8_32 } AdrenoType;
typedef enum { A6_LT, A6_LE, A6_GT, A6_GE, A6_EQ, A6_NE } AdrenoCondition;
typedef enum { A6_ROUND_TO_ZERO, A6_ROUND_TO_EVEN, A6_ROUND_UP, A6_ROUND_DOWN } AdrenoRounding;
typedef enum {
    A6_SHUFFLE_XOR = 1,
    A6_SHUFFLE_UP,
    A6_SHUFFLE_DOWN,
    A6_ROTATE_UP = 6,
    A6_ROTATE_DOWN
} AdrenoShuffle;

/* Where a category 6 instruction finds its descriptor's index. */
typedef enum { A6_INDEX_IMMEDIATE, A6_INDEX_UNIFORM, A6_INDEX_NONUNIFORM } AdrenoIndexMode;

/* The same for category 5, with A6_EXTENDED. In the "A1" modes a1.x holds the sampler's base. */
typedef enum {
    A6_TEXTURE_BOUND_UNIFORM,
    A6_TEXTURE_A1_UNIFORM,
    A6_TEXTURE_NONUNIFORM,
    A6_TEXTURE_A1_NONUNIFORM,
    A6_TEXTURE_BOUND_NONUNIFORM,
    A6_TEXTURE_UNIFORM,
    A6_TEXTURE_IMMEDIATE,
    A6_TEXTURE_A1_IMMEDIATE, /* a1.x also holds 8 times the texture's index */
} AdrenoTextureMode;

/* Register numbers: 4 * n + component. */
enum {
    A6_REGISTER_COUNT = 192,
    A6_FIRST_SHARED = 192,
    A6_SHARED_END = 224,
    A6_A0 = 244,
    A6_A1 = 245,
    A6_P0 = 248,
    A6_NO_REGISTER = 252,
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
    bool is_half, negate, absolute;
    bool steps; /* (r) */
    int32_t value;
} AdrenoOperand;

typedef enum {
    A6_SY = 1 << 0,
    A6_SS = 1 << 1,
    A6_JP = 1 << 2,
    A6_UL = 1 << 3,
    A6_EQ_HELPERS = 1 << 4, /* (eq) */
    A6_SAT = 1 << 5,
    A6_EI = 1 << 6,
    A6_3D = 1 << 7,
    A6_ARRAY = 1 << 8,
    A6_SHADOW = 1 << 9,
    A6_OFFSETS = 1 << 10,
    A6_PROJECTIVE = 1 << 11,
    A6_CLAMP = 1 << 12,
    A6_EXTENDED = 1 << 13,   /* category 5 with an AdrenoTextureMode */
    A6_VECTOR = 1 << 14,     /* isam.v */
    A6_LINEAR = 1 << 15,     /* isam without .1d */
    A6_HAS_OFFSET = 1 << 16, /* isam, ldib and stib add `offset` */
    A6_BINDLESS = 1 << 17,
    A6_TYPED = 1 << 18,
    A6_TO_SHARED = 1 << 19, /* ldc.u */
    A6_PLUS_A1 = 1 << 20,   /* stc */
    A6_RESIDENCY = 1 << 21,
    A6_FENCE_GLOBAL = 1 << 22,
    A6_FENCE_LOCAL = 1 << 23,
    A6_FENCE_READS = 1 << 24,
    A6_FENCE_WRITES = 1 << 25,
    /* These two follow from the operands, and matter only inside the encoder and the decoder. */
    A6_FULL_SOURCES = 1 << 26,
    A6_OTHER_WIDTH = 1 << 27,
} AdrenoFlag;

/* The sources of categories 5 and 6. */
enum {
    SOURCE_ADDRESS,    /* or coordinates, or the value of stc and shfl */
    SOURCE_DATA,       /* category 5: offsets, level and minimum level */
    SOURCE_DESCRIPTOR, /* its index; category 5: those of the texture and the sampler */
    A6_MAX_SOURCES,
};

typedef struct {
    uint8_t opcode; /* AdrenoOpcode */
    uint8_t repeat, nops;
    uint8_t type;        /* AdrenoType: of a move's destination, a texture's result or the data in memory */
    uint8_t source_type; /* of a move */
    /* An AdrenoCondition, AdrenoRounding, AdrenoShuffle, AdrenoIndexMode or AdrenoTextureMode; for getlast
     * and brcst, the cluster has 2 << mode fibers. */
    uint8_t mode;
    uint8_t write_mask;       /* category 5 */
    uint8_t last_component;   /* category 6: one less than the components, or vec4 for ldc.k, that it moves */
    uint8_t last_dimension;   /* one less than the coordinates; for ldc, the first component */
    uint8_t base;             /* the descriptor set */
    uint8_t texture, sampler; /* immediate indices */
    uint32_t flags;           /* AdrenoFlag bits */
    int32_t offset;           /* in memory, or to a branch's target */
    AdrenoOperand destination;
    AdrenoOperand sources[A6_MAX_SOURCES]; /* swz: the third is its second destination */
} AdrenoInstruction;

typedef struct {
    const char *name;
    uint32_t single;
    uint16_t half;
} AdrenoFloat;

enum { A6_FLOAT_COUNT = 12 };
extern const AdrenoFloat adreno_float_table[A6_FLOAT_COUNT];

unsigned adreno_category(AdrenoOpcode opcode);

static inline bool adreno_has_trait(AdrenoOpcode opcode, unsigned traits)
{
    return adreno_opcodes[opcode].traits & traits;
}

static inline bool adreno_type_is_half(AdrenoType type)
{
    return type % 2 == 0;
}

static inline AdrenoOperand adreno_register(unsigned number, bool is_half)
{
    return (AdrenoOperand){.kind = OPERAND_REGISTER, .is_half = is_half, .value = (int32_t)number};
}

static inline AdrenoOperand adreno_immediate(uint32_t value, bool is_half)
{
    return (AdrenoOperand){.kind = OPERAND_IMMEDIATE, .is_half = is_half, .value = (int32_t)value};
}

static inline bool adreno_is_shared(AdrenoOperand operand)
{
    return operand.kind == OPERAND_REGISTER && operand.value >= A6_FIRST_SHARED &&
           operand.value < A6_SHARED_END;
}

/* Components up to the last that a mask has. */
static inline unsigned adreno_mask_length(unsigned mask)
{
    return mask ? 32 - __builtin_clz(mask) : 0;
}

/* Returns false if a value does not fit its field. */
bool adreno_encode(const AdrenoInstruction *instruction, uint64_t *word);
/* Returns false for a word of an opcode that the table lacks. */
bool adreno_decode(uint64_t word, AdrenoInstruction *instruction);
/* Appends one instruction as Mesa's disassembler spells it, with no line end. */
void adreno_print(Text *text, const AdrenoInstruction *instruction);

/* Bit i is set if the instruction writes its destination + i, in all of its repetitions. */
unsigned adreno_written_mask(const AdrenoInstruction *instruction);
/* How many consecutive registers one repetition reads from a source on. */
unsigned adreno_source_size(const AdrenoInstruction *instruction, unsigned source);
bool adreno_reads_a1(const AdrenoInstruction *instruction);
/* The cycles that it surely takes to issue, which count toward the delays of others. */
unsigned adreno_cycles(const AdrenoInstruction *instruction);
