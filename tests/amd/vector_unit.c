/* The simulator's vector unit: operands, modifiers, and what moves between lanes. */
#include "wave.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <math.h>

enum { ROW = 16, NO_LANE = -1, HALF_JUNK = 0xa5a50000 };

static int dpp_source_lane(Wave *wave, unsigned control, unsigned lane)
{
    unsigned row = lane & ~(ROW - 1), within = lane % ROW, distance = control % ROW;
    if (wave->twist.octet_lanes)
        return (lane & ~7) + (wave->twist.octet_lanes >> 3 * (lane % 8) & 7);
    if (control < AMD_DPP_ROW_SHL)
        return (lane & ~3) + (control >> 2 * (lane % 4) & 3);
    if (control == AMD_DPP_ROW_MIRROR || control == AMD_DPP_ROW_HALF_MIRROR)
        return lane ^ (control == AMD_DPP_ROW_MIRROR ? 15 : 7);
    switch (control - distance) {
    case AMD_DPP_ROW_SHL: return within + distance < ROW ? (int)(lane + distance) : NO_LANE;
    case AMD_DPP_ROW_SHR: return within >= distance ? (int)(lane - distance) : NO_LANE;
    case AMD_DPP_ROW_ROR: return row + (within - distance) % ROW;
    case AMD_DPP_ROW_SHARE: return row + distance;
    case AMD_DPP_ROW_XMASK: return lane ^ distance;
    default: wave_fail(wave, "no such DPP control");
    }
}

static const struct {
    uint8_t shift, size;
} parts[] = {[AMD_BYTE_0] = {0, 8},  [AMD_BYTE_1] = {8, 8},   [AMD_BYTE_2] = {16, 8}, [AMD_BYTE_3] = {24, 8},
             [AMD_WORD_0] = {0, 16}, [AMD_WORD_1] = {16, 16}, [AMD_DWORD] = {0, 32}};

static uint64_t select_part(const AmdFields *fields, unsigned index, uint64_t bits)
{
    AmdSelect part = fields->sdwa.select[index];
    unsigned size = parts[part].size;
    bits = bits >> parts[part].shift & ir_mask(size);
    return fields->sdwa.sign_extend >> index & 1 ? (uint32_t)ir_sign_extend(bits, size) : bits;
}

static unsigned selected_halves(const Wave *wave, const AmdFields *fields, bool is_for_high)
{
    if (wave->twist.selects_halves)
        return is_for_high ? wave->twist.opsel_high : wave->twist.opsel;
    return fields->extension ? 0 : is_for_high ? fields->opsel_high : fields->opsel;
}

static uint64_t read_operand(Wave *wave, const AmdInstruction *instruction, unsigned index, unsigned lane)
{
    const AmdFields *fields = &instruction->fields;
    AmdType type = amd_info(instruction)->sources[index];
    bool is_mixed_half = instruction->format == AMD_VOP3P && type == AMD_F32 &&
                         selected_halves(wave, fields, true) >> index & 1;
    uint64_t bits = wave_read_source(wave, instruction, instruction->sources[index],
                                     is_mixed_half ? AMD_F16 : type, lane);
    if (fields->extension == AMD_SDWA && index < 2)
        bits = select_part(fields, index, bits);
    if ((amd_type_is_half(type) || is_mixed_half || instruction->opcode == AMD_V_CMP_CLASS_F16) &&
        selected_halves(wave, fields, false) >> index & 1)
        bits >>= 16;
    if (is_mixed_half)
        bits = ir_float_to_bits(ir_float_from_bits(bits & 0xffff, 16), 32);
    if (!amd_type_is_float(type) && (fields->negate | fields->absolute) >> index & 1)
        wave_fail(wave, "a float modifier on an integer");
    uint64_t sign = UINT64_C(1) << (type == AMD_F16 ? 15 : type == AMD_F64 ? 63 : 31);
    return (fields->absolute >> index & 1 ? bits & ~sign : bits) ^ (fields->negate >> index & 1 ? sign : 0);
}

static uint32_t compute_packed(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    const AmdFields *fields = &instruction->fields;
    uint32_t result = 0;
    for (unsigned half = 0; half < 2; half++) {
        uint64_t sources[3] = {0};
        for (unsigned i = 0; i < 3 && amd_info(instruction)->sources[i]; i++) {
            uint64_t pair = wave_read_source(wave, instruction, instruction->sources[i],
                                             amd_info(instruction)->result, lane);
            sources[i] = pair >> 16 * ((half ? fields->opsel_high : fields->opsel) >> i & 1) & 0xffff;
            sources[i] ^= ((half ? fields->absolute : fields->negate) >> i & 1) << 15;
        }
        result |= (uint32_t)(uint16_t)wave_compute_lane(wave, instruction, sources, lane) << 16 * half;
    }
    return result;
}

static LowerSlot parameter_slot(Wave *wave, const AmdInstruction *instruction)
{
    const AmdLaunch *launch = wave->program->launch;
    unsigned parameter = instruction->fields.immediate / 4;
    if (parameter >= launch->parameter_count || wave_read(wave, AMD_M0, 0) != PRIMITIVE_MASK)
        wave_fail(wave, "no such parameter, or m0 is not the primitive mask");
    return launch->parameters[parameter];
}

static float as_float(uint32_t bits)
{
    return ir_float_from_bits(bits, 32);
}

/* Every quad with an active lane gets P0, P10 and P20, and a zero. */
void wave_load_parameter(Wave *wave, const AmdInstruction *instruction)
{
    LowerSlot slot = parameter_slot(wave, instruction);
    uint32_t values[4] = {0};
    for (unsigned corner = 0; corner < 3; corner++) {
        values[corner] = simulator_varying(wave->simulation, slot, instruction->fields.immediate % 4, corner);
        if (corner && !wave->program->launch->lowering->usage.vertex_inputs[slot])
            values[corner] = ir_float_to_bits(as_float(values[corner]) - as_float(values[0]), 32);
    }
    for (unsigned lane = 0; lane < wave->size; lane++) {
        if (wave_exec(wave) >> (lane & ~3) & 0xf)
            wave_write(wave, instruction->destination, lane, values[lane % 4]);
    }
}

static uint32_t interpolate_loaded(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    bool is_second = instruction->opcode == AMD_V_INTERP_P20_F32;
    unsigned quad = lane & ~3;
    float sum = fmaf(as_float(read_operand(wave, instruction, 0, quad + 1 + is_second)),
                     as_float(read_operand(wave, instruction, 1, lane)),
                     as_float(read_operand(wave, instruction, 2, is_second ? lane : quad)));
    return ir_float_to_bits(instruction->fields.clamp ? fminf(fmaxf(sum, 0), 1) : sum, 32);
}

static uint32_t interpolate(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    LowerSlot slot = parameter_slot(wave, instruction);
    unsigned channel = instruction->fields.immediate % 4;
    bool is_second = instruction->opcode == AMD_V_INTERP_P2_F32;
    bool moves = instruction->opcode == AMD_V_INTERP_MOV_F32;
    unsigned vertex = moves ? ((instruction->sources[0] & 3) + 1) % 3 : 0; /* P10, P20, P0 */
    if (wave->program->launch->lowering->usage.vertex_inputs[slot] ? !moves : vertex != 0)
        wave_fail(wave, "the parameter is set up for another kind of read");
    uint32_t first = simulator_varying(wave->simulation, slot, channel, vertex);
    if (moves)
        return first;
    uint32_t other = simulator_varying(wave->simulation, slot, channel, 1 + is_second);
    float slope = (float)ir_float_from_bits(other, 32) - (float)ir_float_from_bits(first, 32);
    float start = ir_float_from_bits(is_second ? wave_read(wave, instruction->destination, lane) : first, 32);
    return ir_float_to_bits(
        fmaf(slope, ir_float_from_bits(wave_read(wave, instruction->sources[0], lane), 32), start), 32);
}

/* Returns false if the lane writes nothing. */
static bool compute(Wave *wave, const AmdInstruction *instruction, unsigned lane, uint64_t *result)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    const AmdFields *fields = &instruction->fields;
    uint64_t sources[3] = {0};
    int first_lane = lane;
    if (fields->extension == AMD_DPP) {
        first_lane = dpp_source_lane(wave, fields->dpp.control, lane);
        if (first_lane != NO_LANE && !fields->dpp.fetch_inactive && !(wave_exec(wave) >> first_lane & 1))
            first_lane = NO_LANE;
        if (!(fields->dpp.row_mask >> lane / ROW & 1) || !(fields->dpp.bank_mask >> lane % ROW / 4 & 1) ||
            (first_lane == NO_LANE && !fields->dpp.bound_control))
            return false;
    }

    if (instruction->format == AMD_VINTRP) {
        *result = interpolate(wave, instruction, lane);
    } else if (instruction->format == AMD_VINTERP) {
        *result = interpolate_loaded(wave, instruction, lane);
    } else if (instruction->opcode == AMD_V_PERMLANE64_B32) {
        *result = wave_peek(wave, instruction->sources[0], lane ^ 32);
    } else if (amd_type_is_packed(info->result)) {
        *result = compute_packed(wave, instruction, lane);
    } else if (instruction->opcode == AMD_V_CNDMASK_B32) {
        unsigned chosen = read_operand(wave, instruction, 2, lane) >> lane & 1;
        *result = !chosen && first_lane == NO_LANE
                      ? 0
                      : read_operand(wave, instruction, chosen, chosen ? lane : (unsigned)first_lane);
    } else if (instruction->opcode == AMD_V_PERMLANEX16_B32 || instruction->opcode == AMD_V_PERMLANE16_B32) {
        unsigned within = read_operand(wave, instruction, 1 + lane % ROW / 8, lane) >> 4 * (lane % 8) & 0xf;
        unsigned row = (lane & ~(ROW - 1)) ^ (instruction->opcode == AMD_V_PERMLANEX16_B32 ? ROW : 0);
        *result = wave_peek(wave, instruction->sources[0], row + within);
    } else if (wave->twist.operation == WAVE_CHOOSE_HALF) {
        uint64_t mask = wave_read_source(wave, instruction, instruction->sources[2], AMD_MASK, lane);
        *result = read_operand(wave, instruction, mask >> lane & 1, lane);
    } else if (wave->twist.operation == WAVE_MOVE_HALF) {
        *result = first_lane == NO_LANE ? 0 : read_operand(wave, instruction, 0, first_lane);
    } else if (instruction->opcode == AMD_V_MOV_B32 && fields->extension == AMD_DPP &&
               first_lane != NO_LANE) {
        *result = wave_peek(wave, instruction->sources[0], first_lane); /* a shuffle may name any lane */
    } else {
        for (unsigned i = first_lane == NO_LANE; i < 3 && info->sources[i]; i++)
            sources[i] = read_operand(wave, instruction, i, i ? lane : (unsigned)first_lane);
        if (info->properties & AMD_ACCUMULATES && !info->sources[2])
            sources[2] = wave_read(wave, instruction->destination, lane);
        *result = wave_compute_lane(wave, instruction, sources, lane);
    }
    return true;
}

static void write_result(Wave *wave, const AmdInstruction *instruction, unsigned lane, uint64_t bits)
{
    const AmdFields *fields = &instruction->fields;
    AmdType type = amd_info(instruction)->result;
    /* The chip keeps the other half; junk there shows up any code that counts on zeros. */
    uint32_t old = wave_is_written(wave, instruction->destination, lane)
                       ? wave_peek(wave, instruction->destination, lane)
                       : HALF_JUNK;
    AmdSelect part = fields->extension == AMD_SDWA ? fields->sdwa.result_select
                     : !amd_type_is_half(type)     ? AMD_DWORD
                     : selected_halves(wave, fields, false) & 8 || instruction->opcode == AMD_V_FMA_MIXHI_F16
                         ? AMD_WORD_1
                         : AMD_WORD_0;
    if (part != AMD_DWORD) {
        unsigned size = parts[part].size, shift = parts[part].shift;
        bool keeps_rest = fields->extension != AMD_SDWA || fields->sdwa.unused_bits == AMD_UNUSED_PRESERVE;
        bits = (bits & ir_mask(size)) << shift | (keeps_rest ? old & ~(ir_mask(size) << shift) : 0);
    }
    wave_write_wide(wave, instruction->destination, amd_type_size(type), lane, bits);
}

static void swap(Wave *wave, unsigned a, unsigned b)
{
    uint64_t differing = (wave->written[a] ^ wave->written[b]) & wave_exec(wave);
    wave_foreach_active (lane, wave) {
        uint32_t bits = wave->vectors[a - AMD_VGPR][lane];
        wave->vectors[a - AMD_VGPR][lane] = wave->vectors[b - AMD_VGPR][lane];
        wave->vectors[b - AMD_VGPR][lane] = bits;
    }
    wave->written[a] ^= differing;
    wave->written[b] ^= differing;
}

static void swap_halves(Wave *wave, const AmdInstruction *instruction)
{
    AmdInstruction back = *instruction;
    back.destination = instruction->sources[0];
    back.fields.opsel = (instruction->fields.opsel & 1) << 3;
    wave_foreach_active (lane, wave) {
        uint32_t old =
            wave_peek(wave, instruction->destination, lane) >> (instruction->fields.opsel & 8 ? 16 : 0);
        write_result(wave, instruction, lane, read_operand(wave, instruction, 0, lane));
        write_result(wave, &back, lane, old);
    }
}

/* Returns false if the instruction is not a plain move. */
static bool move(Wave *wave, const AmdInstruction *instruction)
{
    unsigned to = instruction->destination, from = instruction->sources[0];
    bool is_register = from >= AMD_VGPR || from < AMD_ZERO;
    switch (instruction->opcode) {
    case AMD_V_MOV_B32:
        if (!is_register || instruction->fields.extension)
            return false;
        wave_foreach_active (lane, wave) {
            wave_copy(wave, to, lane, from, lane);
        }
        return true;
    case AMD_V_ADD_NC_U32: /* of zero, it stands for a second move in dual issue */
        if (from != AMD_ZERO || instruction->sources[1] < AMD_VGPR || instruction->fields.extension)
            return false;
        wave_foreach_active (lane, wave) {
            wave_copy(wave, to, lane, instruction->sources[1], lane);
        }
        return true;
    case AMD_V_NOP: return true;
    case AMD_V_LSHRREV_B64:
        if (from != AMD_ZERO || amd_source_is_constant(instruction->sources[1]))
            return false;
        wave_foreach_active (lane, wave) {
            for (unsigned step = 0, i = to > instruction->sources[1]; step < 2; step++, i ^= 1)
                wave_copy(wave, to + i, lane, instruction->sources[1] + i, lane);
        }
        return true;
    case AMD_V_SWAP_B32: swap(wave, to, from); return true;
    case AMD_V_READFIRSTLANE_B32:
        wave_copy(wave, to, 0, from, wave_exec(wave) ? __builtin_ctzll(wave_exec(wave)) : 0);
        return true;
    case AMD_V_READLANE_B32:
        wave_copy(wave, to, 0, from, read_operand(wave, instruction, 1, 0) % wave->size);
        if (instruction->sources[1] < AMD_ZERO) /* a shuffle may name an inactive lane, and gets anything */
            wave_write(wave, to, 0, wave_peek(wave, to, 0));
        return true;
    case AMD_V_WRITELANE_B32:
        if (is_register)
            wave_copy(wave, to, read_operand(wave, instruction, 1, 0) % wave->size, from, 0);
        else
            wave_write(wave, to, read_operand(wave, instruction, 1, 0) % wave->size,
                       read_operand(wave, instruction, 0, 0));
        return true;
    default: return false;
    }
}

static void check_constant_bus(Wave *wave, const AmdInstruction *instruction)
{
    const uint16_t *sources = instruction->sources;
    unsigned count = 0;
    for (unsigned i = 0; i < 3 && amd_source_size(instruction, i); i++) {
        bool is_repeated = (i > 0 && sources[i] == sources[0]) || (i > 1 && sources[i] == sources[1]);
        count += (sources[i] < AMD_ZERO || sources[i] == AMD_LITERAL) && !is_repeated;
    }
    if (count > (amd_info(instruction)->result == AMD_B64 ? 1U : 2U)) /* 64-bit shifts have only one slot */
        wave_fail(wave, "too many values on the constant bus");
}

static bool conflict(const Wave *wave, unsigned a, unsigned b, unsigned banks)
{
    return a >= AMD_VGPR && b >= AMD_VGPR && a % banks == b % banks &&
           (a != b || banks == 2 || wave_generation(wave) < 4);
}

static void check_dual(Wave *wave, const AmdInstruction *x, const AmdInstruction *y)
{
    unsigned addends[2], scalars = 0;
    for (unsigned i = 0; i < 2; i++) {
        const AmdInstruction *half = i ? y : x;
        addends[i] = half->opcode == AMD_V_FMAC_F32    ? half->destination
                     : half->opcode == AMD_V_FMAMK_F32 ? half->sources[2]
                                                       : 0;
        scalars += (half->sources[0] < AMD_ZERO && (!i || y->sources[0] != x->sources[0])) +
                   (half->opcode == AMD_V_CNDMASK_B32 && (!i || x->opcode != y->opcode));
    }
    bool has_two_moves = x->opcode == AMD_V_MOV_B32 && y->opcode == AMD_V_MOV_B32;
    bool both_have_two = x->opcode != AMD_V_MOV_B32 && y->opcode != AMD_V_MOV_B32;
    if (wave->size != 32 || scalars > 2)
        wave_fail(wave, "dual issue needs wave32, and at most two SGPRs");
    if ((conflict(wave, x->sources[0], y->sources[0], 4) && !(has_two_moves && wave_generation(wave) >= 4)) ||
        (both_have_two && conflict(wave, x->sources[1], y->sources[1], 4)) ||
        conflict(wave, addends[0], addends[1], 2))
        wave_fail(wave, "both halves read one bank");
    for (unsigned i = 0; wave_generation(wave) >= 4 && i < 3 && amd_source_size(y, i); i++) {
        if (y->sources[i] == x->destination)
            wave_fail(wave, "the first half overwrites a source of the second");
    }
}

/* Both halves read before either writes. */
static void execute_dual(Wave *wave, const AmdInstruction *dual)
{
    AmdInstruction x = amd_dual_half(dual, 0), y = amd_dual_half(dual, 1);
    uint32_t *first = wave->vectors[x.destination - AMD_VGPR], before[MAX_WAVE_SIZE], after[MAX_WAVE_SIZE];
    uint64_t *written = &wave->written[x.destination], written_before = *written;
    check_dual(wave, &x, &y);
    memcpy(before, first, sizeof before);
    wave_execute_vector(wave, &x);
    uint64_t written_after = *written;
    memcpy(after, first, sizeof after);
    memcpy(first, before, sizeof before);
    *written = written_before;
    wave_execute_vector(wave, &y);
    memcpy(first, after, sizeof after);
    *written = written_after;
}

/* The lanes in which a selection between lanes only hands on what a helper never wrote. */
static uint64_t lanes_passing_junk(Wave *wave, const AmdInstruction *instruction)
{
    uint64_t lanes = 0;
    if (instruction->opcode != AMD_V_CNDMASK_B32 || instruction->fields.extension != AMD_DPP)
        return 0;
    wave_foreach_active (lane, wave) {
        unsigned chosen = read_operand(wave, instruction, 2, lane) >> lane & 1;
        int from = chosen ? (int)lane : dpp_source_lane(wave, instruction->fields.dpp.control, lane);
        lanes |= (uint64_t)(from != NO_LANE && !wave_is_written(wave, instruction->sources[chosen], from))
                 << lane;
    }
    return lanes;
}

/* Every lane reads before any writes. */
void wave_execute_vector(Wave *wave, const AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    if (instruction->format == AMD_VOPD) {
        execute_dual(wave, instruction);
        return;
    }
    if (wave->twist.operation == WAVE_SWAP_HALVES) {
        swap_halves(wave, instruction);
        return;
    }
    check_constant_bus(wave, instruction);
    if (wave_name_has(instruction, "V_S_")) {
        uint64_t sources[3] = {read_operand(wave, instruction, 0, 0)};
        wave_write(wave, instruction->destination, 0, wave_compute_lane(wave, instruction, sources, 0));
        return;
    }
    if (move(wave, instruction))
        return;
    uint64_t results[MAX_WAVE_SIZE], writing = 0, mask = 0, junk = lanes_passing_junk(wave, instruction);
    wave_foreach_active (lane, wave) {
        writing |= (uint64_t)(!(junk >> lane & 1) && compute(wave, instruction, lane, &results[lane]))
                   << lane;
    }
    wave->written[instruction->destination] &= ~junk;
    wave_foreach_active (lane, wave) {
        if (!(writing >> lane & 1))
            continue;
        mask |= (results[lane] >> (info->format == AMD_VOPC ? 0 : 32) & 1) << lane;
        if (info->format != AMD_VOPC)
            write_result(wave, instruction, lane, results[lane]);
    }
    if (info->format == AMD_VOPC)
        wave_write_mask(wave, instruction->destination, mask);
    else if (info->properties & AMD_CARRIES)
        wave_write_mask(wave, instruction->carry, mask);
}
