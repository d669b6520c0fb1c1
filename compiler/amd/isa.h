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
    AMD_TRAP_SGPR = 108, /* ttmp0, of 16 */
    /* With `has_ids_in_trap_sgprs`. Y and Z have a half each, and the wave's number is in bits 25 to 29. */
    AMD_WORKGROUP_YZ_SGPR = AMD_TRAP_SGPR + 7,
    AMD_WAVE_ID_SGPR,
    AMD_WORKGROUP_X_SGPR,
    AMD_M0 = 124,
    AMD_NULL = 125,
    AMD_EXEC = 126,
    AMD_ZERO = 128, /* then 1 to 64, and -1 to -16 */
    AMD_MINUS_ONE = 193,
    AMD_POPS_EXITING_WAVE = 239,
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
    AMD_LDSDIR,
    AMD_VINTERP,
    AMD_VOPD,    /* two short vector instructions in one */
    AMD_VSAMPLE, /* only a layout: where a generation has it, that of the MIMG opcodes with a sampler */
    AMD_FORMAT_COUNT,
    AMD_NO_FORMAT = AMD_FORMAT_COUNT,
} AmdFormat;

typedef enum {
    AMD_NONE,
    AMD_B16,
    AMD_F16,
    AMD_B32,
    AMD_F32,
    AMD_PAIR,   /* two 16-bit floats */
    AMD_SHORTS, /* two 16-bit integers */
    AMD_S32,    /* a vector instruction's scalar operand or result */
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
    AMD_READS_VCC = 1 << 23,
    AMD_SCALAR_RESULT = 1 << 24, /* though its type and format are those of a vector instruction */
    AMD_DUAL_RATE = 1 << 25,     /* in wave64, where the chip has dual issue */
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
    AMD_EXPORT_PRIMITIVE = 20,
    AMD_EXPORT_DUAL_SOURCE = 21, /* and 22 */
    AMD_EXPORT_PARAMETER = 32,
};

/* Operands of s_setreg_b32 and s_getreg_b32: one less than the size from bit 11, and the register. */
enum {
    AMD_FLAT_SCRATCH_LOW = 31 << 11 | 20,
    AMD_FLAT_SCRATCH_HIGH = 31 << 11 | 21,
    AMD_POPS_PACKER = 2 << 11 | 25,
};

/* Of s_sendmsg and s_sendmsg_rtn_b64. */
enum {
    AMD_MESSAGE_LEVELS = 2,
    AMD_MESSAGE_FREE_VGPRS = 3,
    /* A generation with the legacy stages has these in place of those two. */
    AMD_MESSAGE_GEOMETRY_DONE = 3,
    AMD_MESSAGE_CUT = 0x12,
    AMD_MESSAGE_EMIT = 0x22,
    AMD_MESSAGE_STREAM_BIT = 8,

    AMD_MESSAGE_ORDERED_DONE = 7,
    AMD_MESSAGE_ALLOCATE = 9,
    AMD_MESSAGE_GET_TIME = 0x83,
};

/* The fields of s_waitcnt_depctr. Each one that is cleared waits for all instructions of its kind. */
typedef enum {
    AMD_SCALAR_SGPR_WRITES = 1 << 0,   /* sa_sdst */
    AMD_VECTOR_VCC_WRITES = 1 << 1,    /* va_vcc */
    AMD_MEMORY_VGPR_READS = 7 << 2,    /* vm_vsrc */
    AMD_VECTOR_SGPR_WRITES = 7 << 9,   /* va_sdst */
    AMD_VECTOR_VGPR_WRITES = 15 << 12, /* va_vdst */
    /* These have no field, but some instructions wait for them of their own accord. */
    AMD_SCALAR_EXEC_WRITES = 1 << 16,
    AMD_VECTOR_EXEC_WRITES = 1 << 17,
} AmdDependency;

/* How far the caches must agree, where a generation says so in place of glc and dlc. */
typedef enum { AMD_SCOPE_UNIT, AMD_SCOPE_ENGINE, AMD_SCOPE_DEVICE, AMD_SCOPE_SYSTEM } AmdCacheScope;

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
            uint8_t wait_export; /* VINTERP waits for expcnt itself */
        };
        struct {
            uint8_t select[2], sign_extend, result_select, unused_bits;
        } sdwa;
        struct {
            uint16_t control;
            uint8_t row_mask, bank_mask, bound_control, fetch_inactive;
        } dpp;
        struct {
            uint8_t glc, slc, dlc; /* with scopes, the three bits of the temporal hint */
            uint8_t scope;         /* AmdCacheScope */
            union {
                uint8_t has_offset; /* in a VGPR, of a buffer or of scratch */
                uint8_t has_halves; /* an image's channels come two to a VGPR */
            };
            uint8_t has_index, mask, residency;
            union {
                uint8_t format, dimension;
            };
            union {
                uint8_t unnormalized, gds;
            };
        } memory;
        struct {
            /* How many vector instructions may be unfinished; whether memory instructions may still read. */
            uint8_t wait_vector, skips_memory;
        } parameter;
        struct {
            uint8_t mask, compressed, done, valid_mask, has_row;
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
 * and the data of the last five is `destination`, whether loaded or stored. A comparison whose destination is
 * exec is a v_cmpx. */
typedef struct {
    uint16_t opcode;   /* AmdOpcode */
    uint8_t format;    /* AmdFormat: the opcode's own, or VOP3 */
    uint8_t wave_size; /* gives lane masks their size */
    /* How many of an image's addresses are named after the first. The rest follow the last that is named. */
    uint8_t further_addresses;
    uint16_t destination, carry, sources[4];
    union {
        uint8_t addresses[AMD_MAX_ADDRESSES - 1]; /* their VGPRs */
        struct {
            uint16_t opcode, destination, sources[3];
        } partner; /* the second half of VOPD */
    };
    uint32_t literal;
    AmdFields fields;
} AmdInstruction;

typedef struct {
    uint16_t first, count;
} AmdRange;

/* The registers that an instruction reads and writes, implied ones included. */
typedef struct {
    AmdRange reads[AMD_MAX_ADDRESSES + 6], writes[4]; /* each with one to spare */
    uint8_t read_count, write_count;
    uint8_t operand_count; /* the reads without the last, if that is a vector instruction's of exec */
    bool has_sgpr;         /* false only if no operand or result is an SGPR, up to vcc */
} AmdAccesses;

/* A SIMD has 32 lanes, so a wave of 64 takes two passes and two VGPRs for each one that it names. */
static inline unsigned amd_passes(unsigned wave_size)
{
    return wave_size / 32;
}

static inline const AmdOpcodeInfo *amd_info(const AmdInstruction *instruction)
{
    return &amd_opcodes[instruction->opcode];
}

static inline bool amd_has(AmdOpcode opcode, unsigned properties)
{
    return amd_opcodes[opcode].properties & properties;
}

#define AMD_FORMAT_BIT(name) (1U << AMD_##name)

enum {
    AMD_SCALAR_ALU_FORMATS =
        AMD_FORMAT_BIT(SOP1) | AMD_FORMAT_BIT(SOP2) | AMD_FORMAT_BIT(SOPC) | AMD_FORMAT_BIT(SOPK),
    AMD_SHORT_VECTOR_FORMATS = AMD_FORMAT_BIT(VOP1) | AMD_FORMAT_BIT(VOP2) | AMD_FORMAT_BIT(VOPC),
    AMD_MODIFIER_FORMATS = AMD_SHORT_VECTOR_FORMATS | AMD_FORMAT_BIT(VOP3) | AMD_FORMAT_BIT(VOP3P),
    AMD_FLAT_FORMATS = AMD_FORMAT_BIT(GLOBAL) | AMD_FORMAT_BIT(SCRATCH),
};

static inline bool amd_is_scalar_alu(AmdFormat format)
{
    return AMD_SCALAR_ALU_FORMATS >> format & 1;
}

static inline bool amd_is_scalar(AmdFormat format)
{
    return (AMD_SCALAR_ALU_FORMATS | AMD_FORMAT_BIT(SOPP) | AMD_FORMAT_BIT(SMEM)) >> format & 1;
}

/* These have 32 bits, and can be widened to VOP3. */
static inline bool amd_is_short_vector(AmdFormat format)
{
    return AMD_SHORT_VECTOR_FORMATS >> format & 1;
}

static inline bool amd_takes_modifiers(AmdFormat format)
{
    return AMD_MODIFIER_FORMATS >> format & 1;
}

static inline bool amd_is_vector_alu(AmdFormat format)
{
    return (AMD_MODIFIER_FORMATS | AMD_FORMAT_BIT(VINTRP) | AMD_FORMAT_BIT(VINTERP) | AMD_FORMAT_BIT(VOPD)) >>
               format &
           1;
}

static inline bool amd_is_flat(AmdFormat format)
{
    return AMD_FLAT_FORMATS >> format & 1;
}

static inline bool amd_is_vector_memory(AmdFormat format)
{
    return (AMD_FLAT_FORMATS | AMD_FORMAT_BIT(MUBUF) | AMD_FORMAT_BIT(MTBUF) | AMD_FORMAT_BIT(MIMG)) >>
               format &
           1;
}

static inline bool amd_has_sampler(AmdOpcode opcode)
{
    return amd_opcodes[opcode].format == AMD_MIMG && amd_opcodes[opcode].sources[2];
}

static inline bool amd_is_transcendental(AmdOpcode opcode)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    return info->properties & AMD_QUARTER_RATE && info->result != AMD_B32;
}

/* Of a vector instruction. */
static inline bool amd_has_scalar_result(AmdOpcode opcode)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    return info->result == AMD_MASK || info->result == AMD_S32 || info->properties & AMD_SCALAR_RESULT;
}

/* Without naming it as an operand. */
static inline bool amd_reads_exec(AmdOpcode opcode)
{
    return amd_is_scalar(amd_opcodes[opcode].format) ? amd_has(opcode, AMD_READS_EXEC)
                                                     : !amd_has(opcode, AMD_IGNORES_EXEC);
}

static inline bool amd_source_is_constant(unsigned source)
{
    return (source - AMD_ZERO < AMD_VGPR - AMD_ZERO) & (source != AMD_SCC) &
           (source != AMD_POPS_EXITING_WAVE);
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

static inline bool amd_type_is_half(AmdType type)
{
    return type == AMD_F16 || type == AMD_B16;
}

static inline bool amd_type_is_packed(AmdType type)
{
    return type == AMD_PAIR || type == AMD_SHORTS;
}

/* In registers, and in bits. These and the next two do not take AMD_MASK. */
static inline unsigned amd_type_size(AmdType type)
{
    static const uint8_t sizes[] = {
        [AMD_B16] = 1,  [AMD_F16] = 1,    [AMD_B32] = 1,   [AMD_F32] = 1, [AMD_PAIR] = 1,
        [AMD_S32] = 1,  [AMD_SHORTS] = 1, [AMD_B64] = 2,   [AMD_F64] = 2, [AMD_B96] = 3,
        [AMD_B128] = 4, [AMD_B256] = 8,   [AMD_B512] = 16,
    };
    return sizes[type];
}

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
void amd_find_accesses(const AmdInstruction *instruction, AmdAccesses *accesses);
/* One half of a VOPD instruction, as an instruction of its own. */
AmdInstruction amd_dual_half(const AmdInstruction *dual, unsigned index);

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

/* An opcode's number in VOPD, or -1. Those from AMD_FIRST_SECOND_ONLY on cannot be the first half. */
int amd_dual_number(AmdOpcode opcode);
enum { AMD_FIRST_SECOND_ONLY = 16 };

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
