/* The SPIR-V instructions that are one operation of the IR, for the reader and the writer alike. */
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

/* What SPIR-V demands of the signedness of an instruction's integer types. */
typedef enum {
    SIGNS_FREE,
    SIGNS_SAME,     /* the first two operands have the result's */
    SIGNS_UNSIGNED, /* the result and the operands are unsigned */
    SIGNS_UNSIGNED_RESULT,
} SpirvSigns;

// clang-format off
#define SPIRV_CORE_ARITHMETIC(X) \
    X(IR_FADD,        SpvOpFAdd,                 SIGNS_FREE) \
    X(IR_FSUB,        SpvOpFSub,                 SIGNS_FREE) \
    X(IR_FMUL,        SpvOpFMul,                 SIGNS_FREE) \
    X(IR_FDIV,        SpvOpFDiv,                 SIGNS_FREE) \
    X(IR_FNEG,        SpvOpFNegate,              SIGNS_FREE) \
    X(IR_FMOD,        SpvOpFMod,                 SIGNS_FREE) \
    X(IR_FREM,        SpvOpFRem,                 SIGNS_FREE) \
    X(IR_FEQ,         SpvOpFOrdEqual,            SIGNS_FREE) \
    X(IR_FNEU,        SpvOpFUnordNotEqual,       SIGNS_FREE) \
    X(IR_FLT,         SpvOpFOrdLessThan,         SIGNS_FREE) \
    X(IR_FGE,         SpvOpFOrdGreaterThanEqual, SIGNS_FREE) \
    X(IR_IADD,        SpvOpIAdd,                 SIGNS_FREE) \
    X(IR_ISUB,        SpvOpISub,                 SIGNS_FREE) \
    X(IR_IMUL,        SpvOpIMul,                 SIGNS_FREE) \
    X(IR_INEG,        SpvOpSNegate,              SIGNS_FREE) \
    X(IR_UDIV,        SpvOpUDiv,                 SIGNS_UNSIGNED) \
    X(IR_IDIV,        SpvOpSDiv,                 SIGNS_FREE) \
    X(IR_UMOD,        SpvOpUMod,                 SIGNS_UNSIGNED) \
    X(IR_IMOD,        SpvOpSMod,                 SIGNS_FREE) \
    X(IR_IREM,        SpvOpSRem,                 SIGNS_FREE) \
    X(IR_IAND,        SpvOpBitwiseAnd,           SIGNS_FREE) \
    X(IR_IOR,         SpvOpBitwiseOr,            SIGNS_FREE) \
    X(IR_IXOR,        SpvOpBitwiseXor,           SIGNS_FREE) \
    X(IR_INOT,        SpvOpNot,                  SIGNS_FREE) \
    X(IR_ISHL,        SpvOpShiftLeftLogical,     SIGNS_FREE) \
    X(IR_ISHR,        SpvOpShiftRightArithmetic, SIGNS_FREE) \
    X(IR_USHR,        SpvOpShiftRightLogical,    SIGNS_FREE) \
    X(IR_IEQ,         SpvOpIEqual,               SIGNS_FREE) \
    X(IR_INE,         SpvOpINotEqual,            SIGNS_FREE) \
    X(IR_ILT,         SpvOpSLessThan,            SIGNS_FREE) \
    X(IR_IGE,         SpvOpSGreaterThanEqual,    SIGNS_FREE) \
    X(IR_ULT,         SpvOpULessThan,            SIGNS_FREE) \
    X(IR_UGE,         SpvOpUGreaterThanEqual,    SIGNS_FREE) \
    X(IR_UBFE,        SpvOpBitFieldUExtract,     SIGNS_SAME) \
    X(IR_IBFE,        SpvOpBitFieldSExtract,     SIGNS_SAME) \
    X(IR_BFI,         SpvOpBitFieldInsert,       SIGNS_SAME) \
    X(IR_BIT_REVERSE, SpvOpBitReverse,           SIGNS_SAME) \
    X(IR_BIT_COUNT,   SpvOpBitCount,             SIGNS_FREE) \
    X(IR_F2F,         SpvOpFConvert,             SIGNS_FREE) \
    X(IR_F2I,         SpvOpConvertFToS,          SIGNS_FREE) \
    X(IR_F2U,         SpvOpConvertFToU,          SIGNS_UNSIGNED_RESULT) \
    X(IR_I2F,         SpvOpConvertSToF,          SIGNS_FREE) \
    X(IR_U2F,         SpvOpConvertUToF,          SIGNS_FREE) \
    X(IR_I2I,         SpvOpSConvert,             SIGNS_FREE) \
    X(IR_U2U,         SpvOpUConvert,             SIGNS_UNSIGNED_RESULT)

#define SPIRV_BOOLEAN_ARITHMETIC(X) \
    X(IR_IAND, SpvOpLogicalAnd) \
    X(IR_IOR,  SpvOpLogicalOr) \
    X(IR_INOT, SpvOpLogicalNot) \
    X(IR_IEQ,  SpvOpLogicalEqual) \
    X(IR_INE,  SpvOpLogicalNotEqual)

#define SPIRV_GLSL_ARITHMETIC(X) \
    X(IR_FFMA,        GLSLstd450Fma) \
    X(IR_FABS,        GLSLstd450FAbs) \
    X(IR_FMIN,        GLSLstd450FMin) \
    X(IR_FMAX,        GLSLstd450FMax) \
    X(IR_NMIN,        GLSLstd450NMin) \
    X(IR_NMAX,        GLSLstd450NMax) \
    X(IR_FSIGN,       GLSLstd450FSign) \
    X(IR_FFLOOR,      GLSLstd450Floor) \
    X(IR_FCEIL,       GLSLstd450Ceil) \
    X(IR_FTRUNC,      GLSLstd450Trunc) \
    X(IR_FROUND_EVEN, GLSLstd450RoundEven) \
    X(IR_FFRACT,      GLSLstd450Fract) \
    X(IR_FLRP,        GLSLstd450FMix) \
    X(IR_FSQRT,       GLSLstd450Sqrt) \
    X(IR_FRSQ,        GLSLstd450InverseSqrt) \
    X(IR_FEXP,        GLSLstd450Exp) \
    X(IR_FLOG,        GLSLstd450Log) \
    X(IR_FEXP2,       GLSLstd450Exp2) \
    X(IR_FLOG2,       GLSLstd450Log2) \
    X(IR_FPOW,        GLSLstd450Pow) \
    X(IR_FSIN,        GLSLstd450Sin) \
    X(IR_FCOS,        GLSLstd450Cos) \
    X(IR_IABS,        GLSLstd450SAbs) \
    X(IR_ISIGN,       GLSLstd450SSign) \
    X(IR_IMIN,        GLSLstd450SMin) \
    X(IR_IMAX,        GLSLstd450SMax) \
    X(IR_UMIN,        GLSLstd450UMin) \
    X(IR_UMAX,        GLSLstd450UMax) \
    X(IR_FIND_LSB,    GLSLstd450FindILsb) \
    X(IR_UFIND_MSB,   GLSLstd450FindUMsb) \
    X(IR_IFIND_MSB,   GLSLstd450FindSMsb)

/* A clamp is the minimum of a maximum. */
#define SPIRV_GLSL_CLAMPS(X) \
    X(IR_FMIN, IR_FMAX, GLSLstd450FClamp) \
    X(IR_NMIN, IR_NMAX, GLSLstd450NClamp) \
    X(IR_IMIN, IR_IMAX, GLSLstd450SClamp) \
    X(IR_UMIN, IR_UMAX, GLSLstd450UClamp)
// clang-format on
