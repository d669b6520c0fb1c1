/* What each vector instruction computes in one lane. */
#include "wave.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <math.h>

static unsigned mode_of(const Wave *wave, unsigned bit_size)
{
    AmdFloatMode mode = wave->program->launch->float_modes[bit_size != 32];
    return (mode.keeps_denormals ? 0 : IR_FLOAT_FLUSH_DENORMALS) |
           (mode.rounds_to_zero ? IR_FLOAT_ROUND_TO_ZERO : 0);
}

static double flush(const Wave *wave, double value, unsigned bit_size)
{
    double least = bit_size == 16 ? 0x1p-14 : bit_size == 32 ? 0x1p-126 : 0x1p-1022;
    return mode_of(wave, bit_size) & IR_FLOAT_FLUSH_DENORMALS && fabs(value) < least ? copysign(0, value)
                                                                                     : value;
}

static double to_float(const Wave *wave, uint64_t bits, unsigned bit_size)
{
    return flush(wave, ir_float_from_bits(bits & ir_mask(bit_size), bit_size), bit_size);
}

/* The operations that IEEE 754 defines exactly, in any rounding mode. */
static uint64_t rounded(const Wave *wave, IrOp op, unsigned from, unsigned to, const uint64_t *sources,
                        unsigned extra_mode)
{
    IrEvaluation evaluation = {op, from, to, mode_of(wave, from), mode_of(wave, to) | extra_mode, {0}};
    for (unsigned i = 0; i < 3; i++)
        evaluation.operands[i] = sources[i] & ir_mask(from);
    uint64_t result = ir_float_to_bits(NAN, to);
    ir_evaluate(&evaluation, &result);
    return result;
}

/* These drop a NaN, and put -0 below +0. */
static double minimum(double a, double b)
{
    return a == b ? (signbit(a) ? a : b) : fmin(a, b);
}

static double maximum(double a, double b)
{
    return -minimum(-a, -b);
}

static double cube_coordinate(AmdOpcode opcode, double x, double y, double z)
{
    unsigned axis = fabs(z) >= fabs(x) && fabs(z) >= fabs(y) ? 2 : fabs(y) >= fabs(x) ? 1 : 0;
    double major = axis == 2 ? z : axis == 1 ? y : x;
    switch (opcode) {
    case AMD_V_CUBEID_F32: return 2 * axis + (major < 0);
    case AMD_V_CUBESC_F32: return axis == 2 ? (z < 0 ? -x : x) : axis == 1 ? x : x < 0 ? z : -z;
    case AMD_V_CUBETC_F32: return axis == 1 ? (y < 0 ? -z : z) : -y;
    default: return 2 * major;
    }
}

#define ANY_SIZE(name) AMD_V_##name##_F16 : case AMD_V_##name##_F32 : case AMD_V_##name##_F64
#define SHORT_SIZES(name) AMD_V_##name##_F16 : case AMD_V_##name##_F32

static double float_function(Wave *wave, AmdOpcode opcode, double a, double b, double c, unsigned bit_size)
{
    switch (opcode) {
    case AMD_V_PK_MIN_F16:
    case ANY_SIZE(MIN): return minimum(a, b);
    case AMD_V_PK_MAX_F16:
    case ANY_SIZE(MAX): return maximum(a, b);
    case SHORT_SIZES(MIN3): return minimum(minimum(a, b), c);
    case SHORT_SIZES(MAX3): return maximum(maximum(a, b), c);
    case AMD_V_MINMAX_F32: return maximum(minimum(a, b), c);
    case AMD_V_MAXMIN_F32: return minimum(maximum(a, b), c);
    case SHORT_SIZES(MED3):
        if (isnan(a) || isnan(b) || isnan(c))
            return minimum(minimum(a, b), c);
        return maximum(minimum(a, b), minimum(maximum(a, b), c));
    case ANY_SIZE(TRUNC): return trunc(a);
    case ANY_SIZE(CEIL): return ceil(a);
    case ANY_SIZE(FLOOR): return floor(a);
    case ANY_SIZE(RNDNE): return nearbyint(a);
    case ANY_SIZE(FRACT):
        return isfinite(a)
                   ? fmin(a - floor(a), ir_float_from_bits(ir_float_to_bits(1, bit_size) - 1, bit_size))
                   : NAN;

    case AMD_V_S_RCP_F32:
    case ANY_SIZE(RCP): return 1 / a;
    case AMD_V_S_RSQ_F32:
    case ANY_SIZE(RSQ): return 1 / sqrt(a);
    case AMD_V_S_SQRT_F32:
    case ANY_SIZE(SQRT): return sqrt(a);
    case AMD_V_S_EXP_F32:
    case SHORT_SIZES(EXP): return exp2(a);
    case AMD_V_S_LOG_F32:
    case SHORT_SIZES(LOG): return log2(a);
    case SHORT_SIZES(SIN): return sin(2 * M_PI * fmod(a, 1));
    case SHORT_SIZES(COS): return cos(2 * M_PI * fmod(a, 1));
    case AMD_V_CUBEID_F32:
    case AMD_V_CUBESC_F32:
    case AMD_V_CUBETC_F32:
    case AMD_V_CUBEMA_F32: return cube_coordinate(opcode, a, b, c);
    default: wave_fail(wave, "the simulator lacks it");
    }
}

static double flush_single(double value)
{
    return fabs(value) < 0x1p-126 ? copysign(0, value) : value;
}

static uint64_t compute_float(Wave *wave, AmdOpcode opcode, const uint64_t *sources, unsigned size)
{
    double a = to_float(wave, sources[0], size), b = to_float(wave, sources[1], size),
           c = to_float(wave, sources[2], size);
    switch (opcode) {
    case AMD_V_PK_ADD_F16:
    case ANY_SIZE(ADD): return rounded(wave, IR_FADD, size, size, sources, 0);
    case SHORT_SIZES(SUB): return rounded(wave, IR_FSUB, size, size, sources, 0);
    case SHORT_SIZES(SUBREV):
        return rounded(wave, IR_FSUB, size, size, (uint64_t[]){sources[1], sources[0], 0}, 0);
    case AMD_V_MUL_LEGACY_F32: return a == 0 || b == 0 ? 0 : rounded(wave, IR_FMUL, size, size, sources, 0);
    case AMD_V_PK_MUL_F16:
    case ANY_SIZE(MUL): return rounded(wave, IR_FMUL, size, size, sources, 0);
    case AMD_V_FMA_LEGACY_F32:
    case AMD_V_FMAC_LEGACY_F32:
        return rounded(wave, IR_FFMA, size, size, a == 0 || b == 0 ? (uint64_t[]){0, 0, sources[2]} : sources,
                       0);
    case AMD_V_FMAAK_F32:
    case AMD_V_FMAMK_F32:
    case AMD_V_FMA_MIX_F32:
    case AMD_V_PK_FMA_F16:
    case SHORT_SIZES(FMAC):
    case ANY_SIZE(FMA): return rounded(wave, IR_FFMA, size, size, sources, 0);
    case AMD_V_FMA_MIXLO_F16:
    case AMD_V_FMA_MIXHI_F16:
        return rounded(wave, IR_F2F, 32, 16, (uint64_t[]){rounded(wave, IR_FFMA, 32, 32, sources, 0), 0, 0},
                       0);
    case AMD_V_LDEXP_F32: return ir_float_to_bits(flush(wave, ldexp(a, (int32_t)sources[1]), size), size);
    default:
        /* The transcendental unit has no 32-bit denormals, in any mode. */
        if (size == 32 && amd_has(opcode, AMD_QUARTER_RATE) && opcode != AMD_V_SIN_F32 &&
            opcode != AMD_V_COS_F32)
            return ir_float_to_bits(flush_single(float_function(wave, opcode, flush_single(a), b, c, size)),
                                    size);
        return ir_float_to_bits(flush(wave, float_function(wave, opcode, a, b, c, size), size), size);
    }
}

static double saturate(double value, double low, double high)
{
    return isnan(value) ? 0 : fmin(fmax(value, low), high);
}

/* One half of a packing conversion. */
static uint64_t narrow(Wave *wave, AmdOpcode opcode, uint64_t bits)
{
    double value = to_float(wave, bits, 32);
    switch (opcode) {
    case AMD_V_CVT_PKRTZ_F16_F32:
        return rounded(wave, IR_F2F, 32, 16, (uint64_t[]){bits, 0, 0}, IR_FLOAT_ROUND_TO_ZERO);
    case AMD_V_CVT_PKNORM_U16_F32: return lrint(saturate(value, 0, 1) * UINT16_MAX);
    case AMD_V_CVT_PKNORM_I16_F32: return (uint16_t)lrint(saturate(value, -1, 1) * INT16_MAX);
    case AMD_V_CVT_PK_U16_U32: return MIN(bits, UINT16_MAX);
    default: return (uint16_t)MAX(MIN((int32_t)bits, INT16_MAX), INT16_MIN);
    }
}

uint32_t wave_widen_color(AmdColorExport format, uint16_t half)
{
    switch (format) {
    case AMD_COLOR_FLOAT16: return ir_float_to_bits(ir_float_from_bits(half, 16), 32);
    case AMD_COLOR_UNORM16: return ir_float_to_bits((double)half / UINT16_MAX, 32);
    case AMD_COLOR_SNORM16: return ir_float_to_bits(fmax((double)(int16_t)half / INT16_MAX, -1), 32);
    case AMD_COLOR_SINT16: return (int16_t)half;
    default: return half;
    }
}

static uint64_t convert(Wave *wave, const AmdInstruction *instruction, const uint64_t *sources)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    unsigned from = amd_type_bit_size(info->sources[0]), to = amd_type_bit_size(info->result);
    switch (instruction->opcode) {
    case AMD_V_CVT_F32_I32:
    case AMD_V_CVT_F64_I32: return rounded(wave, IR_I2F, from, to, sources, 0);
    case AMD_V_CVT_F32_U32:
    case AMD_V_CVT_F64_U32: return rounded(wave, IR_U2F, from, to, sources, 0);
    case AMD_V_CVT_I32_F32:
    case AMD_V_CVT_I32_F64: return (int64_t)saturate(to_float(wave, sources[0], from), INT32_MIN, INT32_MAX);
    case AMD_V_CVT_U32_F32:
    case AMD_V_CVT_U32_F64: return (uint64_t)saturate(to_float(wave, sources[0], from), 0, UINT32_MAX);
    case AMD_V_CVT_F32_UBYTE0: return ir_float_to_bits(sources[0] & 0xff, 32);
    case AMD_V_CVT_F32_UBYTE1: return ir_float_to_bits(sources[0] >> 8 & 0xff, 32);
    case AMD_V_CVT_F32_UBYTE2: return ir_float_to_bits(sources[0] >> 16 & 0xff, 32);
    case AMD_V_CVT_F32_UBYTE3: return ir_float_to_bits(sources[0] >> 24 & 0xff, 32);
    case AMD_V_CVT_I32_I16: return (uint32_t)ir_sign_extend(sources[0], 16);
    case AMD_V_CVT_U32_U16: return sources[0] & 0xffff;
    case AMD_V_CVT_PKRTZ_F16_F32:
    case AMD_V_CVT_PKNORM_U16_F32:
    case AMD_V_CVT_PKNORM_I16_F32:
    case AMD_V_CVT_PK_U16_U32:
    case AMD_V_CVT_PK_I16_I32:
        return narrow(wave, instruction->opcode, sources[0]) | narrow(wave, instruction->opcode, sources[1])
                                                                   << 16;
    default:
        if (!amd_type_is_float(info->result))
            wave_fail(wave, "the simulator lacks it");
        return rounded(wave, IR_F2F, from, to, sources, 0);
    }
}

/* Signalling and quiet NaN, then from minus to plus infinity. */
static unsigned float_class(uint64_t bits, unsigned bit_size)
{
    unsigned fraction_bits = bit_size == 16 ? 10 : 23;
    uint64_t magnitude = bits & ir_mask(bit_size - 1), infinity = ir_float_to_bits(INFINITY, bit_size);
    if (magnitude > infinity)
        return bits >> (fraction_bits - 1) & 1;
    unsigned rank = magnitude == infinity ? 3 : magnitude >> fraction_bits ? 2 : magnitude != 0;
    return bits == magnitude ? 6 + rank : 5 - rank;
}

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static unsigned passing_outcomes(Wave *wave, const AmdInstruction *comparison)
{
    static const struct {
        const char *part;
        unsigned outcomes;
    } conditions[] = {
        {"_LT_", LESS},
        {"_LE_", LESS | EQUAL},
        {"_EQ_", EQUAL},
        {"_GE_", GREATER | EQUAL},
        {"_GT_", GREATER},
        {"_NE_", LESS | GREATER},
        {"_LG_", LESS | GREATER},
        {"_NLT_", ~LESS},
        {"_NLG_", ~(LESS | GREATER)},
        {"_NLE_", ~(LESS | EQUAL)},
        {"_NEQ_", ~EQUAL},
        {"_NGE_", ~(GREATER | EQUAL)},
        {"_NGT_", ~GREATER},
    };
    for (size_t i = 0; i < ARRAY_SIZE(conditions); i++) {
        if (wave_name_has(comparison, conditions[i].part))
            return conditions[i].outcomes;
    }
    wave_fail(wave, "the simulator lacks it");
}

bool wave_compare(Wave *wave, const AmdInstruction *comparison, uint64_t a, uint64_t b)
{
    AmdType type = comparison->format == AMD_SOPK ? AMD_B32 : amd_info(comparison)->sources[0];
    unsigned size = amd_type_bit_size(type), outcome;
    if (wave_name_has(comparison, "CLASS"))
        return b >> float_class(a & ir_mask(size), size) & 1;
    if (amd_type_is_float(type)) {
        double x = to_float(wave, a, size), y = to_float(wave, b, size);
        outcome = x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
    } else {
        a &= ir_mask(size);
        b &= ir_mask(size);
        bool is_less =
            wave_name_has(comparison, "_U") ? a < b : ir_sign_extend(a, size) < ir_sign_extend(b, size);
        outcome = a == b ? EQUAL : is_less ? LESS : GREATER;
    }
    return passing_outcomes(wave, comparison) & outcome;
}

uint32_t wave_reverse_bits(uint32_t bits)
{
    uint32_t reversed = 0;
    for (unsigned i = 0; i < 32; i++)
        reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

static int64_t median(int64_t a, int64_t b, int64_t c)
{
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

static uint32_t permute_bytes(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned selector = selectors >> 8 * i & 0xff;
        bool is_set =
            selector > 12 || (selector >= 8 && selector < 12 && bytes >> (16 * (selector - 8) + 15) & 1);
        result |= (uint32_t)(selector < 8 ? bytes >> 8 * selector & 0xff : is_set ? 0xff : 0) << 8 * i;
    }
    return result;
}

static uint32_t sum_bytes(AmdOpcode opcode, uint32_t a, uint32_t b)
{
    uint32_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        int x = a >> shift & 0xff, y = b >> shift & 0xff;
        sum += opcode == AMD_V_DOT4_U32_U8     ? x * y
               : opcode == AMD_V_MSAD_U8 && !y ? 0
                                               : MAX(x, y) - MIN(x, y);
    }
    return sum;
}

#define ALSO_PACKED(name) AMD_V_##name : case AMD_V_PK_##name

static uint64_t compute_short(Wave *wave, AmdOpcode opcode, const uint64_t *sources)
{
    uint32_t a = (uint16_t)sources[0], b = (uint16_t)sources[1];
    int32_t x = (int16_t)a, y = (int16_t)b;
    switch (opcode) {
    case AMD_V_PK_ADD_U16:
    case AMD_V_ADD_NC_U16: return a + b;
    case AMD_V_PK_SUB_U16:
    case AMD_V_SUB_NC_U16: return a - b;
    case ALSO_PACKED(MUL_LO_U16):
    case ALSO_PACKED(MAD_U16):
    case AMD_V_MAD_U32_U16: return (uint64_t)a * b + sources[2];
    case ALSO_PACKED(MIN_I16): return MIN(x, y);
    case ALSO_PACKED(MAX_I16): return MAX(x, y);
    case ALSO_PACKED(MIN_U16): return MIN(a, b);
    case ALSO_PACKED(MAX_U16): return MAX(a, b);
    case ALSO_PACKED(LSHLREV_B16): return b << a % 16;
    case ALSO_PACKED(LSHRREV_B16): return b >> a % 16;
    case ALSO_PACKED(ASHRREV_I16): return y >> a % 16;
    default: wave_fail(wave, "the simulator lacks it");
    }
}

/* A carry is bit 32 of the result. */
static uint64_t compute_integer(Wave *wave, AmdOpcode opcode, const uint64_t *sources, unsigned lane)
{
    uint64_t a = sources[0], b = sources[1], c = sources[2];
    int64_t x = (int32_t)a, y = (int32_t)b, z = (int32_t)c;
    switch (opcode) {
    case AMD_V_MOV_B32: return a;
    case AMD_V_ADD_CO_U32:
    case AMD_V_ADD_NC_U32: return a + b;
    case AMD_V_SUB_CO_U32:
    case AMD_V_SUB_NC_U32: return a - b;
    case AMD_V_SUBREV_NC_U32: return b - a;
    case AMD_V_ADD_CO_CI_U32: return a + b + (c >> lane & 1);
    case AMD_V_MUL_LO_U32: return a * b;
    case AMD_V_MUL_HI_U32: return a * b >> 32;
    case AMD_V_MUL_HI_I32: return x * y >> 32;
    case AMD_V_MUL_U32_U24:
    case AMD_V_MAD_U32_U24: return (a & 0xffffff) * (b & 0xffffff) + c;
    case AMD_V_MUL_I32_I24:
    case AMD_V_MAD_I32_I24: return ir_sign_extend(a, 24) * ir_sign_extend(b, 24) + c;
    case AMD_V_MIN_I32: return MIN(x, y);
    case AMD_V_MAX_I32: return MAX(x, y);
    case AMD_V_MIN_U32: return MIN(a, b);
    case AMD_V_MAX_U32: return MAX(a, b);
    case AMD_V_MIN3_I32: return MIN(MIN(x, y), z);
    case AMD_V_MAX3_I32: return MAX(MAX(x, y), z);
    case AMD_V_MIN3_U32: return MIN(MIN(a, b), c);
    case AMD_V_MAX3_U32: return MAX(MAX(a, b), c);
    case AMD_V_MED3_I32: return median(x, y, z);
    case AMD_V_MED3_U32: return median(a, b, c);
    case AMD_V_AND_B32:
    case AMD_V_AND_OR_B32: return (a & b) | c;
    case AMD_V_OR_B32:
    case AMD_V_OR3_B32: return a | b | c;
    case AMD_V_XOR_B32:
    case AMD_V_XOR3_B32: return a ^ b ^ c;
    case AMD_V_XNOR_B32: return ~(a ^ b);
    case AMD_V_NOT_B32: return ~a;
    case AMD_V_LSHLREV_B32: return b << a % 32;
    case AMD_V_LSHRREV_B32: return b >> a % 32;
    case AMD_V_ASHRREV_I32: return y >> a % 32;
    case AMD_V_ADD3_U32: return a + b + c;
    case AMD_V_LSHL_ADD_U32: return (a << b % 32) + c;
    case AMD_V_ADD_LSHL_U32: return (a + b) << c % 32;
    case AMD_V_LSHL_OR_B32: return a << b % 32 | c;
    case AMD_V_XAD_U32: return (a ^ b) + c;
    case AMD_V_BFE_U32: return a >> b % 32 & ir_mask(c % 32);
    case AMD_V_BFE_I32: return c % 32 ? ir_sign_extend(x >> b % 32, c % 32) : 0;
    case AMD_V_BFI_B32: return (a & b) | (~a & c);
    case AMD_V_BFM_B32: return ir_mask(a % 32) << b % 32;
    case AMD_V_BFREV_B32: return wave_reverse_bits(a);
    case AMD_V_BCNT_U32_B32: return __builtin_popcount(a) + b;
    case AMD_V_FFBL_B32: return __builtin_ffs(a) - 1;
    case AMD_V_FFBH_U32: return a ? __builtin_clz(a) : -1;
    case AMD_V_FFBH_I32: return x == 0 || x == -1 ? -1 : __builtin_clz(x < 0 ? ~x : x);
    case AMD_V_MBCNT_LO_U32_B32: return __builtin_popcount(a & ir_mask(lane)) + b;
    case AMD_V_MBCNT_HI_U32_B32: return __builtin_popcount(a & ir_mask(lane) >> 32) + b;
    case AMD_V_PACK_B32_F16: return (a & 0xffff) | b << 16;
    case AMD_V_SUB_CO_CI_U32: return a - b - (c >> lane & 1);
    case AMD_V_SUBREV_CO_CI_U32: return b - a - (c >> lane & 1);
    case AMD_V_MINMAX_I32: return MAX(MIN(x, y), z);
    case AMD_V_MAXMIN_I32: return MIN(MAX(x, y), z);
    case AMD_V_MINMAX_U32: return MAX(MIN(a, b), c);
    case AMD_V_MAXMIN_U32: return MIN(MAX(a, b), c);
    case AMD_V_ALIGNBIT_B32: return (a << 32 | b) >> c % 32;
    case AMD_V_ALIGNBYTE_B32: return (a << 32 | b) >> 8 * (c % 4);
    case AMD_V_PERM_B32: return permute_bytes(a << 32 | b, c);
    case AMD_V_SAD_U8:
    case AMD_V_MSAD_U8:
    case AMD_V_DOT4_U32_U8: return sum_bytes(opcode, a, b) + c;
    case AMD_V_LSHLREV_B64: return b << a % 64;
    case AMD_V_LSHRREV_B64: return b >> a % 64;
    case AMD_V_ASHRREV_I64: return (int64_t)b >> a % 64;
    default: return compute_short(wave, opcode, sources);
    }
}

static uint64_t apply_output_modifiers(const Wave *wave, const AmdFields *fields, uint64_t bits,
                                       unsigned size)
{
    static const double factors[] = {1, 2, 4, 0.5};
    if (fields->omod && mode_of(wave, size) & IR_FLOAT_FLUSH_DENORMALS)
        bits = ir_float_to_bits(flush(wave, to_float(wave, bits, size) * factors[fields->omod], size) + 0.0,
                                size);
    if (fields->clamp)
        bits = ir_float_to_bits(saturate(to_float(wave, bits, size), 0, 1) + 0.0, size);
    return bits;
}

static uint32_t split_float(const Wave *wave, uint32_t bits)
{
    int exponent = 0;
    double value = to_float(wave, bits, 32), mantissa = isfinite(value) ? frexp(value, &exponent) : value;
    return wave->twist.operation == WAVE_EXPONENT ? (uint32_t)exponent : ir_float_to_bits(mantissa, 32);
}

uint64_t wave_compute_lane(Wave *wave, const AmdInstruction *instruction, const uint64_t *sources,
                           unsigned lane)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdOpcode opcode = wave->twist.operation == WAVE_MAXMIN   ? AMD_V_MAXMIN_F32
                       : wave->twist.operation == WAVE_MINMAX ? AMD_V_MINMAX_F32
                                                              : instruction->opcode;
    bool is_float = amd_type_is_float(info->result) || info->result == AMD_PAIR;
    uint64_t bits;
    if (info->format == AMD_VOPC)
        return wave_compare(wave, instruction, sources[0], sources[1]);
    if (wave->twist.operation == WAVE_EXPONENT || wave->twist.operation == WAVE_MANTISSA)
        bits = split_float(wave, sources[0]);
    else if (wave_name_has(instruction, "_CVT_"))
        bits = convert(wave, instruction, sources);
    else if (is_float)
        bits = compute_float(wave, opcode, sources, amd_type_bit_size(info->result));
    else
        bits = compute_integer(wave, opcode, sources, lane);
    if (instruction->fields.clamp &&
        (opcode == AMD_V_ADD_NC_U32 || opcode == AMD_V_SUB_NC_U32 || opcode == AMD_V_SUBREV_NC_U32))
        return bits >> 32 == 0 ? bits : opcode == AMD_V_ADD_NC_U32 ? UINT32_MAX : 0;
    if (!is_float && (instruction->fields.clamp || instruction->fields.omod))
        wave_fail(wave, "the simulator lacks integer clamping");
    return is_float
               ? apply_output_modifiers(wave, &instruction->fields, bits, amd_type_bit_size(info->result))
               : bits;
}
