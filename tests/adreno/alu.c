/* Categories 1 to 4. */
#include "adreno/wave.h"
#include "ir/float_bits.h"

#include <math.h>
#include <string.h>

/* f32 denormals are flushed. */
float wave_to_float(uint32_t bits, bool is_half)
{
    if (is_half)
        return (float)ir_float_from_bits(bits & 0xffff, 16);
    float value;
    memcpy(&value, &bits, sizeof value);
    return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

uint32_t wave_from_float(float value, bool is_half)
{
    if (is_half)
        return ir_float_to_bits(value, 16);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fpclassify(value) == FP_SUBNORMAL ? bits & 0x80000000 : bits;
}

uint32_t wave_resize_float(uint32_t bits, bool is_half, bool to_half)
{
    return wave_from_float(wave_to_float(bits, is_half), to_half);
}

static float rounded(float value, bool is_half)
{
    return wave_to_float(wave_from_float(value, is_half), is_half);
}

/* ---- Moves ---- */

static double source_number(uint32_t bits, AdrenoType type)
{
    switch (type) {
    case TYPE_F16:
    case TYPE_F32: return wave_to_float(bits, type == TYPE_F16);
    case TYPE_U16: return (uint16_t)bits;
    case TYPE_S16: return (int16_t)bits;
    case TYPE_U32: return bits;
    case TYPE_S32: return (int32_t)bits;
    default: return (int8_t)bits;
    }
}

static uint32_t convert(const Wave *wave, uint32_t bits)
{
    static const double limits[][2] = {[TYPE_U16] = {0, UINT16_MAX},
                                       [TYPE_U32] = {0, UINT32_MAX},
                                       [TYPE_S16] = {INT16_MIN, INT16_MAX},
                                       [TYPE_S32] = {INT32_MIN, INT32_MAX}};
    const AdrenoInstruction *instruction = wave->instruction;
    AdrenoType from = instruction->source_type, to = instruction->type;
    if (from == to)
        return bits;
    if (instruction->mode == ROUND_UP || instruction->mode == ROUND_DOWN || instruction->flags & FLAG_SAT)
        wave_skip(wave);
    double number = source_number(bits, from);
    if (adreno_type_is_float(to)) {
        unsigned size = to == TYPE_F16 ? 16 : 32;
        uint32_t nearest = ir_float_to_bits(number, size);
        return nearest -
               (instruction->mode == ROUND_TO_ZERO && fabs(ir_float_from_bits(nearest, size)) > fabs(number));
    }
    bool is_byte = to == TYPE_U8 || to == TYPE_U8_32;
    if (adreno_type_is_float(from) && !is_byte)
        number = isnan(number) ? 0 : fmin(fmax(trunc(number), limits[to][0]), limits[to][1]);
    return (uint32_t)(int64_t)number & (is_byte ? 0xff : UINT32_MAX);
}

static void execute_swap(Wave *wave, unsigned lane)
{
    uint32_t values[2];
    for (wave->step = 0; wave->step < 2; wave->step++)
        values[wave->step] = fiber_read(wave, lane, wave->step, 0);
    for (wave->step = 0; wave->step < 2; wave->step++)
        fiber_write(wave, lane, wave->step ? wave->instruction->sources[2] : wave->instruction->destination,
                    0, values[wave->step]);
}

static uint32_t active_mask(const Wave *wave, unsigned word)
{
    uint32_t mask = 0;
    wave_foreach_active (lane, wave)
        mask |= (uint32_t)(lane / 32 == word) << lane % 32;
    return mask;
}

static uint32_t execute_move(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (instruction->opcode == OP_MOVMSK)
        return active_mask(wave, wave->step);
    uint32_t bits = fiber_read(wave, lane, 0, 0);
    if (instruction->opcode == OP_MOVS) {
        wave_require(wave, wave->core->chip->has_fiber_id, "movs");
        bits = fiber_peek(wave, fiber_read(wave, lane, 1, 0) % wave->size, instruction->sources[0], 0);
    }
    return convert(wave, bits);
}

/* ---- Arithmetic ---- */

static bool compare(AdrenoCondition condition, double a, double b)
{
    switch (condition) {
    case CONDITION_LT: return a < b;
    case CONDITION_LE: return a <= b;
    case CONDITION_GT: return a > b;
    case CONDITION_GE: return a >= b;
    case CONDITION_EQ: return a == b;
    default: return a != b;
    }
}

static float minimum(float a, float b)
{
    return a == b ? (signbit(a) ? a : b) : fminf(a, b);
}

static float float_result(const Wave *wave, float a, float b, float c, bool is_half)
{
    switch (wave->instruction->opcode) {
    case OP_ADD_F: return a + b;
    case OP_MIN_F: return minimum(a, b);
    case OP_MAX_F: return -minimum(-a, -b);
    case OP_MUL_F: return a * b;
    case OP_SIGN_F: return a > 0 ? 1 : a < 0 ? -1 : 0;
    case OP_ABSNEG_F: return a;
    case OP_FLOOR_F: return floorf(a);
    case OP_CEIL_F: return ceilf(a);
    case OP_RNDNE_F: return nearbyintf(a);
    case OP_TRUNC_F: return truncf(a);
    case OP_MAD_F16:
    case OP_MAD_F32: return rounded(a * b, is_half) + c;
    case OP_RCP: return 1 / a;
    case OP_RSQ:
    case OP_HRSQ: return (float)(1 / sqrt((double)a));
    case OP_LOG2:
    case OP_HLOG2: return log2f(a);
    case OP_EXP2:
    case OP_HEXP2: return exp2f(a);
    case OP_SIN:
    case OP_COS:
        if (fabsf(a) > 3.15F && isfinite(a))
            wave_reject(wave, "the angle %g is beyond pi", a);
        return wave->instruction->opcode == OP_SIN ? sinf(a) : cosf(a);
    case OP_SQRT: return sqrtf(a);
    default: wave_skip(wave);
    }
}

static uint32_t execute_float(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    bool is_half = instruction->sources[0].is_half;
    float sources[MAX_SOURCES] = {0};
    for (unsigned i = 0; i < adreno_source_count(instruction->opcode); i++) {
        float value = wave_to_float(fiber_read(wave, lane, i, 0), is_half);
        value = instruction->sources[i].absolute ? fabsf(value) : value;
        sources[i] = instruction->sources[i].negate ? -value : value;
    }
    if (instruction->opcode == OP_CMPS_F)
        return compare(instruction->mode, sources[0], sources[1]);
    float result = rounded(float_result(wave, sources[0], sources[1], sources[2], is_half), is_half);
    if (instruction->flags & FLAG_SAT)
        result = result > 0 ? fminf(result, 1) : 0;
    return wave_from_float(result, instruction->destination.is_half);
}

static int64_t sign_extend(uint32_t bits, unsigned size)
{
    return (int32_t)(bits << (32 - size)) >> (32 - size);
}

static int64_t leading_zeros(uint32_t bits, unsigned size)
{
    return bits ? __builtin_clz(bits) - (32 - (int)size) : -1;
}

static uint32_t reverse_bits(uint32_t bits, unsigned size)
{
    uint32_t reversed = 0;
    for (unsigned i = 0; i < size; i++)
        reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

/* The sources come sign-extended to the signed opcodes. */
static int64_t integer_result(const Wave *wave, int64_t a, int64_t b, int64_t c, unsigned size)
{
    switch (wave->instruction->opcode) {
    case OP_ADD_U:
    case OP_ADD_S: return (a + b) >> !!(wave->instruction->flags & FLAG_EI);
    case OP_SUB_U:
    case OP_SUB_S: return a - b;
    case OP_CMPS_U:
    case OP_CMPS_S: return compare(wave->instruction->mode, (double)a, (double)b);
    case OP_MIN_U:
    case OP_MIN_S: return MIN(a, b);
    case OP_MAX_U:
    case OP_MAX_S: return MAX(a, b);
    case OP_ABSNEG_S: return a;
    case OP_AND_B: return a & b;
    case OP_OR_B: return a | b;
    case OP_NOT_B: return ~a;
    case OP_XOR_B: return a ^ b;
    case OP_MUL_U24:
    case OP_MAD_U24: return (a & 0xffffff) * (b & 0xffffff) + c;
    case OP_MUL_S24:
    case OP_MAD_S24: return sign_extend(a, 24) * sign_extend(b, 24) + c;
    case OP_MULL_U: return (a & 0xffff) * (b & 0xffff);
    case OP_MADSH_M16: return ((a & 0xffff) * (b >> 16) << 16) + c;
    case OP_BFREV_B: return reverse_bits(a, size);
    case OP_CLZ_S: return leading_zeros(a < 0 ? ~a : a, size);
    case OP_CLZ_B: return leading_zeros(a, size);
    case OP_SHL_B: return a << (b & (size - 1));
    case OP_SHR_B:
    case OP_ASHR_B: return a >> (b & (size - 1));
    case OP_CBITS_B: return __builtin_popcount(a & 0xffff);
    case OP_SEL_B16:
    case OP_SEL_B32: return b ? a : c;
    case OP_SAD_S16:
    case OP_SAD_S32: wave_require(wave, wave->core->chip->has_three_way_add, "sad"); return a + b + c;
    case OP_SHRM: return b >> (a & (size - 1)) & c;
    case OP_SHLM: return b << (a & (size - 1)) & c;
    case OP_SHRG: return b >> (a & (size - 1)) | c;
    case OP_SHLG: return b << (a & (size - 1)) | c;
    case OP_ANDG: return (b & a) | c;
    default: wave_skip(wave);
    }
}

static uint32_t execute_integer(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    AdrenoOpcode opcode = instruction->opcode;
    bool is_signed = opcode == OP_ADD_S || opcode == OP_SUB_S || opcode == OP_CMPS_S || opcode == OP_MIN_S ||
                     opcode == OP_MAX_S || opcode == OP_ABSNEG_S || opcode == OP_CLZ_S || opcode == OP_ASHR_B;
    unsigned size = instruction->sources[0].is_half ? 16 : 32;
    int64_t mask = (INT64_C(1) << size) - 1, sources[MAX_SOURCES] = {0};
    for (unsigned i = 0; i < adreno_source_count(opcode); i++) {
        AdrenoOperand operand = instruction->sources[i];
        uint32_t bits = fiber_read(wave, lane, i, 0);
        int64_t value = is_signed ? sign_extend(bits, size) : bits;
        value = operand.absolute && value < 0 ? -value : value;
        if (operand.negate && adreno_has_trait(opcode, TRAIT_BITWISE))
            value ^= mask;
        else if (operand.negate && (opcode == OP_SEL_B16 || opcode == OP_SEL_B32) &&
                 wave->core->chip->has_negated_choices)
            value ^= mask / 2 + 1;
        else if (operand.negate && opcode != OP_ABSNEG_S && opcode != OP_SAD_S16 && opcode != OP_SAD_S32)
            wave_skip(wave);
        else if (operand.negate)
            value = -value;
        sources[i] = value;
    }
    int64_t result = integer_result(wave, sources[0], sources[1], sources[2], size);
    if (instruction->flags & FLAG_SAT)
        result = is_signed ? MIN(MAX(result, -mask / 2 - 1), mask / 2) : MIN(MAX(result, 0), mask);
    return is_signed ? sign_extend(result, size) : result & mask;
}

static uint32_t execute_dot(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    wave_require(wave, wave->core->chip->has_packed_dot, "dp4acc");
    if (instruction->flags & (FLAG_SAT | FLAG_HIGH) || instruction->sources[2].negate)
        wave_skip(wave);
    uint32_t a = fiber_read(wave, lane, 0, 0), b = fiber_read(wave, lane, 1, 0),
             sum = fiber_read(wave, lane, 2, 0);
    for (unsigned byte = 0; byte < 4; byte++, a >>= 8, b >>= 8)
        sum += (uint32_t)((instruction->mode == DOT_MIXED ? (int8_t)a : (uint8_t)a) * (uint8_t)b);
    return sum;
}

/* ---- Varyings ---- */

static const AdrenoVarying *varying_at(Wave *wave, uint32_t location)
{
    if (wave->has_ended_inputs)
        wave_reject(wave, "a varying is read after (ei)");
    wave->has_read_inputs = true;
    if (location >= wave->core->launch->varyings.count)
        wave_reject(wave, "there is no varying %u", location);
    return &wave->core->launch->varyings.items[location];
}

uint32_t wave_interpolate(Wave *wave, uint32_t location, float i, float j)
{
    const AdrenoVarying *varying = varying_at(wave, location);
    double corners[3];
    for (unsigned corner = 0; corner < 3; corner++)
        corners[corner] = wave_to_float(
            simulator_varying(wave->core->simulation, varying->slot, varying->component, corner), false);
    return wave_from_float(
        (float)(corners[0] + i * (corners[1] - corners[0]) + j * (corners[2] - corners[0])), false);
}

static uint32_t execute_varying(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t location = fiber_read(wave, lane, 0, 0);
    if (instruction->opcode == OP_FLAT_B) {
        const AdrenoVarying *varying = varying_at(wave, location);
        return simulator_varying(wave->core->simulation, varying->slot, varying->component, 0);
    }
    float i = wave_to_float(fiber_read(wave, lane, 1, 0), false);
    /* By Mesa's ir3_required_delay(), a repeated one reads j a cycle later. */
    wave->step += !!instruction->repeat;
    float j = wave_to_float(fiber_read(wave, lane, 1, 1), false);
    wave->step -= !!instruction->repeat;
    uint32_t bits = wave_interpolate(wave, location, i, j);
    return wave_resize_float(bits, false, instruction->destination.is_half);
}

static void check_operands(const Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    AdrenoCategory category = adreno_category(instruction->opcode);
    unsigned consts = 0, shared = 0, immediates = 0, own = 0;
    bool is_scalar = adreno_is_shared(instruction->destination) || instruction->destination.is_uniform;
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        AdrenoOperand source = instruction->sources[i];
        consts += source.kind == OPERAND_CONST || source.kind == OPERAND_RELATIVE_CONST;
        shared += adreno_is_shared(source);
        own += source.kind == OPERAND_REGISTER && !adreno_is_shared(source);
        immediates += source.kind == OPERAND_IMMEDIATE || source.kind == OPERAND_FLOAT;
    }
    if (category == CATEGORY_ALU2 && instruction->opcode != OP_FLAT_B &&
        ((!is_scalar && consts + shared > 1) || immediates > 1))
        wave_reject(wave, "two sources of one kind");
    if (category == CATEGORY_ALU3 && adreno_is_shared(instruction->sources[1]) && !is_scalar)
        wave_reject(wave, "the middle source is shared");
    if (category == CATEGORY_SFU &&
        (immediates || consts || (shared && !is_scalar) || instruction->flags & FLAG_SAT))
        wave_reject(wave, "category 4 takes plain registers and no (sat)");
    if (instruction->opcode == OP_RCP && instruction->repeat)
        wave_reject(wave, "rcp cannot be repeated");
    if (is_scalar && category != CATEGORY_MOVE && own)
        wave_reject(wave, "the scalar ALU cannot read a fiber's registers");
    if (is_scalar && adreno_format(instruction->opcode) == FORMAT_MAD && instruction->opcode != OP_SEL_B16 &&
        instruction->opcode != OP_SEL_B32)
        wave_reject(wave, "the scalar ALU has no multiply-add");
}

static uint32_t execute_step(Wave *wave, unsigned lane)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    if (adreno_category(opcode) == CATEGORY_MOVE)
        return execute_move(wave, lane);
    if (opcode == OP_DP4ACC)
        return execute_dot(wave, lane);
    if (adreno_format(opcode) == FORMAT_VARYING)
        return execute_varying(wave, lane);
    return adreno_has_trait(opcode, TRAIT_FLOAT) ? execute_float(wave, lane) : execute_integer(wave, lane);
}

void wave_execute_alu(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    check_operands(wave);
    wave_foreach_active (lane, wave) {
        if (instruction->opcode == OP_SWZ) {
            execute_swap(wave, lane);
            continue;
        }
        for (wave->step = 0; wave->step <= instruction->repeat; wave->step++)
            fiber_write(wave, lane, instruction->destination, wave->step, execute_step(wave, lane));
        if (adreno_category(instruction->opcode) == CATEGORY_SFU ||
            adreno_is_shared(instruction->destination) || instruction->destination.is_uniform)
            wave_hold_sources(wave, lane);
        if (adreno_is_shared(instruction->destination))
            break;
    }
    wave->step = 0;
    if (adreno_format(instruction->opcode) != FORMAT_VARYING || !(instruction->flags & FLAG_EI))
        return;
    wave->has_ended_inputs = true;
    for (unsigned lane = 0; lane < wave->size; lane++) {
        if (wave->fibers[lane].state == FIBER_PARKED || wave->fibers[lane].state == FIBER_MASKED)
            wave_reject(wave, "(ei) is in control flow");
    }
}
