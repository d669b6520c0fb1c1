/* The IR's operations. Arithmetic works lane by lane on scalars, or on vectors of one width. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A new one goes into its group: outside blocks, structural, terminator or arithmetic. Only the tests below
 * know the groups' bounds, and the order within one means nothing. */
typedef enum {
    /* Values outside blocks. */
    IR_CONSTANT, /* a scalar's `bits`, or a composite with one constant operand a member */
    IR_NULL,     /* all zeros, of a type that is no scalar or vector */
    IR_UNDEFINED,
    IR_PARAMETER,
    IR_NAMED_TYPE, /* these three occur only as operands of opaque instructions */
    IR_NAMED_FUNCTION,
    IR_STRING,

    IR_PHI,       /* one operand for each predecessor, in their order */
    IR_CONSTRUCT, /* one operand a member; a vector's are all scalars */
    IR_EXTRACT,   /* composite, and one `member` */
    IR_INSERT,    /* composite, new value of `member`; never of a vector */
    IR_COPY,      /* carries IR_FLAG_NON_UNIFORM for its operand */
    IR_VARIABLE,  /* global (its one operand, if any, initializes it), or in a function's first block */
    IR_ACCESS,    /* pointer, indices: OpAccessChain */
    IR_LOAD,      /* pointer; `spirv` is NULL unless there are memory operands */
    IR_STORE,     /* pointer, value; likewise */
    IR_CALL,      /* arguments of `function` */
    IR_SPIRV,     /* opaque: see IrSpirvForm. Outside blocks, an open specialization constant */
    IR_INTRINSIC, /* code generation only: see IrIntrinsic */

    /* Terminators; the targets are the block's successors. */
    IR_JUMP,
    IR_BRANCH, /* condition; successors: true, false */
    IR_SWITCH, /* selector; successors: the default, then one for each of `cases` */
    IR_RETURN, /* the value, if any */
    IR_UNREACHABLE,
    IR_EXIT, /* an opaque terminator with no successor: OpKill, OpTerminateRayKHR and the like */

    IR_FADD,
    IR_FSUB,
    IR_FMUL,
    IR_FDIV,
    IR_FFMA,
    IR_FNEG,
    IR_FABS,
    IR_FSAT,
    IR_FMIN,
    IR_FMAX,
    IR_NMIN,
    IR_NMAX,
    IR_FSIGN,
    IR_FFLOOR,
    IR_FCEIL,
    IR_FTRUNC,
    IR_FROUND_EVEN,
    IR_FFRACT,
    IR_FMOD,
    IR_FREM,
    IR_FLRP,
    IR_FSQRT,
    IR_FRSQ,
    IR_FEXP,
    IR_FLOG,
    IR_FEXP2,
    IR_FLOG2,
    IR_FPOW,
    IR_FSIN,
    IR_FCOS,
    IR_FEQ,
    IR_FNEU,
    IR_FLT,
    IR_FGE,

    /* Where SPIR-V leaves a result undefined (a shift by the width or more, a division by zero, a bit field
     * that does not fit), so do these. Shift counts, field offsets and field sizes have 32 bits. */
    IR_IADD,
    IR_ISUB,
    IR_IMUL,
    IR_INEG,
    IR_IABS,
    IR_ISIGN,
    IR_UDIV,
    IR_IDIV,
    IR_UMOD,
    IR_IMOD, /* the sign of the divisor */
    IR_IREM, /* the sign of the dividend */
    IR_IMIN,
    IR_IMAX,
    IR_UMIN,
    IR_UMAX,
    IR_IAND, /* these four, ieq and ine also serve booleans */
    IR_IOR,
    IR_IXOR,
    IR_INOT,
    IR_ISHL,
    IR_ISHR,
    IR_USHR,
    IR_IEQ,
    IR_INE,
    IR_ILT,
    IR_IGE,
    IR_ULT,
    IR_UGE,
    IR_UBFE, /* base, offset, size */
    IR_IBFE,
    IR_BFI, /* base, insert, offset, size */
    IR_BIT_REVERSE,
    IR_BIT_COUNT, /* these four give 32 bits */
    IR_FIND_LSB,
    IR_UFIND_MSB,
    IR_IFIND_MSB,

    IR_BCSEL, /* condition, if true, if false */

    /* Conversions; the result's type gives its size. */
    IR_F2F,
    IR_F2I,
    IR_F2U,
    IR_I2F,
    IR_U2F,
    IR_I2I,
    IR_U2U,
    IR_FLOAT_BITS, /* bit casts between a float and the integer of its size */
    IR_BITS_FLOAT,

    /* For code generation only: SPIR-V has no such instruction. */
    IR_FRCP,
    IR_FMULZ, /* legacy multiply: +0 if either operand is a zero */
    IR_FFMAZ,
    IR_UMUL_HIGH,
    IR_IMUL_HIGH,
    IR_UMUL24, /* the product of the low 24 bits */
    IR_IMUL24,
    IR_UMUL16,     /* the 32-bit product of the low 16 bits */
    IR_IMAD_SHIFT, /* ((low 16 bits of a * high 16 bits of b) << 16) + c */
    IR_UDOT_4X8,   /* the sum of the products of the four bytes */
    IR_SUDOT_4X8,  /* likewise, with those of a signed */
    IR_PACK64,     /* low, high: 32-bit integers */
    IR_LOW32,
    IR_HIGH32,

    /* For rules only, on constants: the low bits of 2^(size + b) / a, rounded down. */
    IR_SCALED_RECIPROCAL,

    IR_OP_COUNT,
    IR_FIRST_ARITHMETIC = IR_FADD,
} IrOp;

enum { IR_MAX_ARITHMETIC_OPERANDS = 4 };

/* The float controls that a shader demands for one bit size. With several entry points, all of theirs. */
typedef enum {
    IR_FLOAT_FLUSH_DENORMALS = 1 << 0,
    IR_FLOAT_KEEP_DENORMALS = 1 << 1,
    IR_FLOAT_ROUND_TO_EVEN = 1 << 2,
    IR_FLOAT_ROUND_TO_ZERO = 1 << 3,
    IR_FLOAT_KEEP_SPECIALS = 1 << 4, /* SignedZeroInfNanPreserve */
} IrFloatMode;

static inline bool ir_op_is_arithmetic(IrOp op)
{
    return op >= IR_FIRST_ARITHMETIC;
}

static inline bool ir_op_is_terminator(IrOp op)
{
    return op >= IR_JUMP && op <= IR_EXIT;
}

static inline bool ir_op_is_instruction(IrOp op)
{
    return op >= IR_PHI;
}

/* A division or remainder of integers. */
static inline bool ir_op_divides(IrOp op)
{
    return op == IR_UDIV || op == IR_IDIV || op == IR_UMOD || op == IR_IMOD || op == IR_IREM;
}

/* Whether the opcode alone does not tell what it does. */
static inline bool ir_op_is_opaque(IrOp op)
{
    return op == IR_CALL || op == IR_SPIRV || op == IR_INTRINSIC;
}

static inline bool ir_op_rearranges_members(IrOp op)
{
    return op == IR_CONSTRUCT || op == IR_EXTRACT || op == IR_INSERT;
}

typedef enum {
    IR_OP_COMMUTATIVE = 1 << 0,  /* the first two operands may change places */
    IR_OP_MOVES_BITS = 1 << 1,   /* takes or gives floats, but does no arithmetic on them */
    IR_OP_INEXACT = 1 << 2,      /* IEEE 754 fixes the result, but Vulkan lets a device miss it */
    IR_OP_APPROXIMATE = 1 << 3,  /* devices compute it in their own ways */
    IR_OP_MACHINE_ONLY = 1 << 4, /* Vulkan's SPIR-V lacks it */
    IR_OP_SPIRV_SCALAR = 1 << 5, /* ... has it for scalars only */
    IR_OP_SPIRV_32 = 1 << 6,     /* ... at 32 bits only */
    IR_OP_SPIRV_NOT_64 = 1 << 7, /* ... not at 64 bits */
    IR_OP_RULES_ONLY = 1 << 8,   /* never an instruction */
} IrOpProperty;

/* A row of ir/opcode_table.h, which explains the fields. Only arithmetic has more than a name. */
typedef struct {
    const char *name;
    char operands[IR_MAX_ARITHMETIC_OPERANDS + 1];
    char result;
    uint8_t operand_count;
    uint16_t properties; /* IrOpProperty bits */
    const char *smt, *smt_defined;
} IrOpInfo;

extern const IrOpInfo ir_op_table[IR_OP_COUNT];

static inline const char *ir_op_name(IrOp op)
{
    return ir_op_table[op].name;
}

static inline bool ir_op_has(IrOp op, IrOpProperty properties)
{
    return ir_op_table[op].properties & properties;
}

static inline bool ir_op_is_commutative(IrOp op)
{
    return ir_op_has(op, IR_OP_COMMUTATIVE);
}

/* Of an arithmetic operation. */
static inline unsigned ir_op_operand_count(IrOp op)
{
    return ir_op_table[op].operand_count;
}

/* Whether it computes with floats or makes one, so that float modes and freedoms bear on it. */
static inline bool ir_op_is_float(IrOp op)
{
    const IrOpInfo *info = &ir_op_table[op];
    return (info->operands[0] == 'f' || info->result == 'F') && !ir_op_has(op, IR_OP_MOVES_BITS);
}

/* Whether the result's size is free of the operands'. */
static inline bool ir_op_is_conversion(IrOp op)
{
    return ir_op_table[op].result == 'F' || ir_op_table[op].result == 'I';
}

/* The operand that gives an arithmetic operation its size. */
static inline unsigned ir_op_sizing_operand(IrOp op)
{
    return op == IR_BCSEL ? 1 : 0;
}
