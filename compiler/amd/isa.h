/* The RDNA instruction set, as far as the code generator and its simulator use it: opcodes, and instructions
 * field by field. Names are those of AMD's "RDNA 2" Instruction Set Architecture guide. Encodings are in
 * generation.h. */
#pragma once

#include "util/text.h"

typedef struct AmdGeneration AmdGeneration;

/* Registers and constants, numbered as a source field of RDNA2 numbers them. */
enum {
    AMD_SGPR_COUNT = 106,
    AMD_VCC = 106,
    AMD_M0 = 124,
    AMD_NULL = 125,
    AMD_EXEC = 126,
    AMD_SCRATCH_NO_ADDRESS = 127, /* as the scalar address: the offset is all there is */
    AMD_ZERO = 128,               /* then 1 to 64, and -1 to -16 */
    AMD_MINUS_ONE = 193,
    AMD_HALF = 240, /* then -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi) */
    AMD_SDWA_MARK = 249,
    AMD_DPP_MARK = 250,
    AMD_SCC = 253,
    AMD_LITERAL = 255,
    AMD_VGPR = 256,
    AMD_VGPR_COUNT = 256,
    AMD_REGISTER_COUNT = AMD_VGPR + AMD_VGPR_COUNT,
};

/* The decoder tries them in this order, so the common ones come first. */
typedef enum {
    AMD_VOP2,
    AMD_VOP3,
    AMD_VOP1,
    AMD_SOPP,
    AMD_SOP2,
    AMD_SOP1,
    AMD_SMEM,
    AMD_VOPC,
    AMD_VINTRP,
    AMD_MUBUF,
    AMD_SOPC,
    AMD_SOPK,
    AMD_MIMG,
    AMD_EXP_FORMAT,
    AMD_DS,
    AMD_VOP3P,
    AMD_MTBUF,
    AMD_GLOBAL,
    AMD_SCRATCH,
    AMD_FORMAT_COUNT,
    AMD_NO_FORMAT = AMD_FORMAT_COUNT,
} AmdFormat;

typedef enum {
    AMD_NONE,
    AMD_B16,
    AMD_F16,
    AMD_B32,
    AMD_F32,
    AMD_PAIR, /* two 16-bit floats */
    AMD_S32,  /* a vector instruction's scalar operand or result */
    AMD_B64,
    AMD_F64,
    AMD_MASK, /* a bit for each lane, in one or two scalar registers */
    AMD_B96,
    AMD_B128,
    AMD_B256,
    AMD_B512,
} AmdType;

typedef enum {
    AMD_COMMUTES = 1 << 0, /* in its first two sources */
    AMD_SETS_SCC = 1 << 1,
    AMD_TESTS_RESULT = 1 << 2, /* what it puts in scc is whether its result is not zero */
    AMD_READS_SCC = 1 << 3,
    AMD_SETS_EXEC = 1 << 4,
    AMD_READS_EXEC = 1 << 5,   /* though it is scalar */
    AMD_IGNORES_EXEC = 1 << 6, /* though it is not */
    AMD_ACCUMULATES = 1 << 7,  /* reads its destination */
    AMD_CARRIES = 1 << 8,      /* also writes a lane mask */
    AMD_QUARTER_RATE = 1 << 9,
    AMD_ONE_FORM = 1 << 10, /* has no VOP3, SDWA or DPP form */
    AMD_BRANCHES = 1 << 11,
    AMD_STORES = 1 << 12,
    AMD_ATOMIC = 1 << 13,
    AMD_COMPARES = 1 << 14, /* an atomic whose data is the new value, then the expected one */
    AMD_TWO_OFFSETS = 1 << 15,
    AMD_GATHERS = 1 << 16,
    /* An image's further addresses, in their order. The coordinates follow the gradients. */
    AMD_WITH_OFFSET = 1 << 17,
    AMD_WITH_BIAS = 1 << 18,
    AMD_WITH_REFERENCE = 1 << 19,
    AMD_WITH_GRADIENTS = 1 << 20,
    AMD_WITH_LEVEL = 1 << 21,
    AMD_WITH_CLAMP = 1 << 22,
} AmdProperty;

typedef enum {
    AMD_NO_OPCODE,
#define OP(name, ...) AMD_##name,
#include "amd/mask_opcodes.def"
#include "amd/opcodes.def"
#undef OP
    AMD_OPCODE_COUNT
} AmdOpcode;

typedef struct {
    const char *name;           /* in upper case */
    uint8_t format;             /* AmdFormat: the shortest one */
    uint8_t result, sources[3]; /* AmdType */
    uint32_t properties;
} AmdOpcodeInfo;

extern const AmdOpcodeInfo amd_opcodes[AMD_OPCODE_COUNT];

typedef enum { AMD_PLAIN, AMD_SDWA, AMD_DPP } AmdExtension;
typedef enum { AMD_OMOD_NONE, AMD_OMOD_TIMES_2, AMD_OMOD_TIMES_4, AMD_OMOD_HALF } AmdOutputModifier;
typedef enum { AMD_BYTE_0, AMD_BYTE_1, AMD_BYTE_2, AMD_BYTE_3, AMD_WORD_0, AMD_WORD_1, AMD_DWORD } AmdSelect;
typedef enum { AMD_UNUSED_PAD, AMD_UNUSED_SIGN, AMD_UNUSED_PRESERVE } AmdUnusedBits;

/* Below AMD_DPP_ROW_SHL, two bits for each lane of a quad name the lane that it reads. */
enum {
    AMD_DPP_ROW_SHL = 0x100,
    AMD_DPP_ROW_SHR = 0x110,
    AMD_DPP_ROW_ROR = 0x120,
    AMD_DPP_ROW_MIRROR = 0x140,
    AMD_DPP_ROW_HALF_MIRROR = 0x141,
    AMD_DPP_ROW_SHARE = 0x150,
    AMD_DPP_ROW_XMASK = 0x160,
};

typedef enum {
    AMD_DIM_1D,
    AMD_DIM_2D,
    AMD_DIM_3D,
    AMD_DIM_CUBE,
    AMD_DIM_1D_ARRAY,
    AMD_DIM_2D_ARRAY,
    AMD_DIM_2D_MSAA,
    AMD_DIM_2D_MSAA_ARRAY,
} AmdDimension;

enum { AMD_MAX_ADDRESSES = 13 };

enum {
    AMD_EXPORT_COLOR = 0,
    AMD_EXPORT_DEPTH = 8,
    AMD_EXPORT_NULL = 9,
    AMD_EXPORT_POSITION = 12,
    AMD_EXPORT_PARAMETER = 32,
};

/* The operands of s_setreg_b32 for all 32 bits of these registers. */
enum { AMD_FLAT_SCRATCH_LOW = 31 << 11 | 20, AMD_FLAT_SCRATCH_HIGH = 31 << 11 | 21 };

typedef enum {
    AMD_UNORM,
    AMD_SNORM,
    AMD_USCALED,
    AMD_SSCALED,
    AMD_UINT,
    AMD_SINT,
    AMD_FLOAT,
    AMD_NUMBER_KIND_COUNT,
} AmdNumberKind;

typedef struct {
    uint8_t channels;
    uint8_t bits; /* of the first channel: 10 and 11 stand for the packed formats */
    uint8_t kind; /* AmdNumberKind */
} AmdBufferFormat;

/* How many operations of each kind s_waitcnt leaves outstanding. */
typedef struct {
    uint8_t vm, export, lgkm;
} AmdWait;

enum { AMD_MAX_VM_COUNT = 63, AMD_MAX_EXPORT_COUNT = 7, AMD_MAX_LGKM_COUNT = 63 };

/* The fields that name no register. Where a field has a bit for each source, source 0 has the lowest. */
typedef struct {
    /* A 16-bit immediate, a memory offset, an export's target, or four times an attribute plus a channel. */
    int32_t immediate;
    uint8_t extension;        /* AmdExtension */
    uint8_t negate, absolute; /* in packed arithmetic: negate the low halves, and the high halves */
    uint8_t clamp, omod;
    union {
        struct {
            uint8_t opsel, opsel_high;
        };
        struct {
            uint8_t select[2], sign_extend, result_select, unused_bits;
        } sdwa;
        struct {
            uint16_t control;
            uint8_t row_mask, bank_mask, bound_control, fetch_inactive;
        } dpp;
        struct {
            uint8_t glc, dlc, slc, has_offset, has_index, format, mask, dimension, unnormalized, residency;
        } memory;
        struct {
            uint8_t mask, compressed, done, valid_mask;
        } export;
        AmdWait wait;
        uint8_t vertex; /* that v_interp_mov_f32 reads, until it is put in the first source */
    };
} AmdFields;

/* Operands that an encoding implies, such as vcc, are filled in as well. The sources are:
 *   SMEM            base, offset
 *   MUBUF, MTBUF    index and offset, descriptor, scalar offset
 *   MIMG            first address, descriptor, sampler
 *   GLOBAL, SCRATCH vector address, scalar address
 * and the data of the last five is `destination`, whether loaded or stored. */
typedef struct {
    uint16_t opcode;       /* AmdOpcode */
    uint8_t format;        /* AmdFormat: the opcode's own, or VOP3 */
    uint8_t wave_size;     /* gives lane masks their size */
    uint8_t address_words; /* after an image instruction whose addresses are not consecutive */
    uint16_t destination, carry, sources[4];
    uint8_t addresses[AMD_MAX_ADDRESSES - 1]; /* the VGPRs in those words */
    uint32_t literal;
    AmdFields fields;
} AmdInstruction;

typedef struct {
    uint16_t first, count;
} AmdRange;

/* The registers that an instruction reads and writes, implied ones included. */
typedef struct {
    AmdRange reads[AMD_MAX_ADDRESSES + 5], writes[3];
    unsigned read_count, write_count;
} AmdAccesses;

static inline const AmdOpcodeInfo *amd_info(const AmdInstruction *instruction)
{
    return &amd_opcodes[instruction->opcode];
}

static inline bool amd_has(AmdOpcode opcode, unsigned properties)
{
    return amd_opcodes[opcode].properties & properties;
}

static inline bool amd_is_scalar_alu(AmdFormat format)
{
    return format == AMD_SOP1 || format == AMD_SOP2 || format == AMD_SOPC || format == AMD_SOPK;
}

static inline bool amd_is_scalar(AmdFormat format)
{
    return amd_is_scalar_alu(format) || format == AMD_SOPP || format == AMD_SMEM;
}

/* These have 32 bits, and can be widened to VOP3. */
static inline bool amd_is_short_vector(AmdFormat format)
{
    return format == AMD_VOP1 || format == AMD_VOP2 || format == AMD_VOPC;
}

static inline bool amd_takes_modifiers(AmdFormat format)
{
    return amd_is_short_vector(format) || format == AMD_VOP3 || format == AMD_VOP3P;
}

static inline bool amd_is_vector_alu(AmdFormat format)
{
    return amd_takes_modifiers(format) || format == AMD_VINTRP;
}

static inline bool amd_is_flat(AmdFormat format)
{
    return format == AMD_GLOBAL || format == AMD_SCRATCH;
}

static inline bool amd_is_vector_memory(AmdFormat format)
{
    return format == AMD_MUBUF || format == AMD_MTBUF || format == AMD_MIMG || amd_is_flat(format);
}

/* Without naming it as an operand. */
static inline bool amd_reads_exec(AmdOpcode opcode)
{
    return amd_is_scalar(amd_opcodes[opcode].format) ? amd_has(opcode, AMD_READS_EXEC)
                                                     : !amd_has(opcode, AMD_IGNORES_EXEC);
}

static inline bool amd_source_is_constant(unsigned source)
{
    return source >= AMD_ZERO && source < AMD_VGPR && source != AMD_SCC;
}

static inline bool amd_part_is_byte(AmdSelect part)
{
    return part != AMD_WORD_0 && part != AMD_WORD_1 && part != AMD_DWORD;
}

/* What AMD_MASK stands for at this wave size; any other type itself. */
static inline AmdType amd_type_for_wave(AmdType type, unsigned wave_size)
{
    return type != AMD_MASK ? type : wave_size == 32 ? AMD_B32 : AMD_B64;
}

static inline bool amd_type_is_float(AmdType type)
{
    return type == AMD_F16 || type == AMD_F32 || type == AMD_F64;
}

/* In registers, and in bits. These and the next two do not take AMD_MASK. */
unsigned amd_type_size(AmdType type);
unsigned amd_type_bit_size(AmdType type);
/* The source number of an inline constant with these bits, or AMD_LITERAL. */
unsigned amd_inline_constant(uint64_t bits, AmdType type);
/* What an inline constant or the literal gives an operand of `type`. */
uint64_t amd_constant_bits(unsigned source, uint32_t literal, AmdType type);

unsigned amd_coordinate_count(AmdDimension dimension);
unsigned amd_gradient_count(AmdDimension dimension);
unsigned amd_address_count(const AmdInstruction *image);
unsigned amd_address_register(const AmdInstruction *image, unsigned index);

/* In registers; 0 if the operand is absent. */
unsigned amd_destination_size(const AmdInstruction *instruction);
unsigned amd_source_size(const AmdInstruction *instruction, unsigned index);
AmdAccesses amd_accesses(const AmdInstruction *instruction);

/* ---- related.c. Each gives AMD_NO_OPCODE where there is none ---- */

/* The instruction that a lane-mask opcode becomes; any other opcode itself. */
AmdOpcode amd_opcode_for_wave(AmdOpcode opcode, unsigned wave_size);
/* The comparison that passes, or the branch that is taken, exactly where `opcode` is not. */
AmdOpcode amd_inverse_opcode(AmdOpcode opcode);
/* Gives the same result with its first two sources exchanged. */
AmdOpcode amd_swapped_opcode(AmdOpcode opcode);
/* Of a multiply-add: the short form whose addend is its destination. */
AmdOpcode amd_accumulating_opcode(AmdOpcode opcode);
/* Of MUBUF, GLOBAL or SCRATCH, for 1, 2, 4, 8, 12 or 16 bytes. A load of less than a word clears the rest. */
AmdOpcode amd_load_opcode(AmdFormat format, unsigned bytes);
AmdOpcode amd_store_opcode(AmdFormat format, unsigned bytes);

/* ---- encoding.c ---- */

enum { AMD_MAX_INSTRUCTION_WORDS = 5 };

/* Both return the number of words: 0 for an opcode that the generation lacks, or words that are cut off. */
unsigned amd_encode(const AmdGeneration *generation, const AmdInstruction *instruction, uint32_t *words);
unsigned amd_decode(const AmdGeneration *generation, unsigned wave_size, const uint32_t *words,
                    size_t word_count, AmdInstruction *instruction);

/* The format field of a typed buffer load. Where the generation has no such format: 0, and no channels. */
unsigned amd_encode_buffer_format(const AmdGeneration *generation, AmdBufferFormat format);
AmdBufferFormat amd_decode_buffer_format(const AmdGeneration *generation, unsigned field);

/* ---- print.c ---- */

/* In LLVM's syntax. A branch is printed with `label`, or with its offset if that is NULL. */
void amd_print_instruction(Text *text, const AmdGeneration *generation, const AmdInstruction *instruction,
                           const char *label);
