/* The simulator's scalar arithmetic and control flow. */
#include "engine.h"

#include "ir/evaluate.h"

typedef struct {
    uint64_t bits;
    int scc; /* NONZERO: whether the bits are */
} Outcome;

enum { NONZERO = -1 };

static Outcome logic(uint64_t bits)
{
    return (Outcome){bits, NONZERO};
}

static Outcome carrying(uint64_t sum)
{
    return (Outcome){sum, sum >> 32 != 0};
}

static Outcome overflowing(int64_t sum)
{
    return (Outcome){sum, sum != (int32_t)sum};
}

static Outcome first_if(bool condition, uint64_t a, uint64_t b)
{
    return (Outcome){condition ? a : b, condition};
}

static uint64_t double_bits(uint32_t bits)
{
    uint64_t doubled = 0;
    for (unsigned i = 0; i < 32; i++)
        doubled |= UINT64_C(3) * (bits >> i & 1) << 2 * i;
    return doubled;
}

#define BOTH_SIZES(name) AMD_S_##name##32 : case AMD_S_##name##64

static Outcome compute_logic(Wave *wave, AmdOpcode opcode, uint64_t a, uint64_t b, unsigned bit_size)
{
    switch (opcode) {
    case BOTH_SIZES(MOV_B): return logic(a);
    case BOTH_SIZES(CSELECT_B): return logic(wave_read(wave, AMD_SCC, 0) ? a : b);
    case BOTH_SIZES(AND_B): return logic(a & b);
    case BOTH_SIZES(OR_B): return logic(a | b);
    case BOTH_SIZES(XOR_B): return logic(a ^ b);
    case BOTH_SIZES(NAND_B): return logic(~(a & b));
    case BOTH_SIZES(NOR_B): return logic(~(a | b));
    case BOTH_SIZES(XNOR_B): return logic(~(a ^ b));
    case BOTH_SIZES(ANDN2_B): return logic(a & ~b);
    case BOTH_SIZES(ORN2_B): return logic(a | ~b);
    case BOTH_SIZES(NOT_B): return logic(~a);
    case BOTH_SIZES(LSHL_B): return logic(a << b % bit_size);
    case BOTH_SIZES(LSHR_B): return logic(a >> b % bit_size);
    case AMD_S_ASHR_I32: return logic(ir_sign_extend(a, bit_size) >> b % bit_size);
    case BOTH_SIZES(BFM_B): return logic(ir_mask(a % bit_size) << b % bit_size);
    case BOTH_SIZES(WQM_B):
        wave->has_whole_quads = true;
        return logic(((a | a >> 1 | a >> 2 | a >> 3) & UINT64_C(0x1111111111111111)) * 0xf);
    case BOTH_SIZES(BCNT1_I32_B): return logic(__builtin_popcountll(a));
    case BOTH_SIZES(FF1_I32_B): return logic(__builtin_ffsll(a) - 1);
    case AMD_S_FLBIT_I32_B32: return logic(a ? __builtin_clz(a) : -1);
    default: wave_fail(wave, "the simulator lacks it");
    }
}

/* As the vector instruction of the same name. */
static uint64_t compute_float(Wave *wave, const AmdInstruction *instruction, uint64_t *sources)
{
    AmdInstruction vector = *instruction;
    const char *name = amd_info(instruction)->name + 1;
    if (instruction->opcode == AMD_S_CVT_HI_F32_F16) {
        sources[0] >>= 16;
        name = "_CVT_F32_F16";
    }
    if (amd_info(instruction)->sources[2])
        sources[2] = wave_read_source(wave, instruction, instruction->sources[2], AMD_F32, 0);
    for (vector.opcode = AMD_V_MOV_B32; strcmp(amd_info(&vector)->name + 1, name) != 0;)
        vector.opcode++;
    return wave_compute_lane(wave, &vector, sources, 0);
}

static Outcome compute(Wave *wave, const AmdInstruction *instruction, uint64_t a, uint64_t b)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdOpcode opcode = instruction->opcode;
    int64_t x = (int32_t)a, y = (int32_t)b, immediate = (int16_t)instruction->fields.immediate;
    unsigned width = b >> 16 & 0x7f;
    uint64_t old = amd_has(opcode, AMD_ACCUMULATES) ? wave_read(wave, instruction->destination, 0) : 0;
    if (wave->twist.operation == WAVE_LEADING_ZEROS)
        return logic(a ? __builtin_clzll(a) : -1);
    if (wave_name_has(instruction, "BITCMP"))
        return (Outcome){0, (a >> b % amd_type_bit_size(info->sources[0]) & 1) ==
                                wave_name_has(instruction, "CMP1")};
    if (instruction->format == AMD_SOPC)
        return (Outcome){0, wave_compare(wave, instruction, a, b)};
    if (wave_name_has(instruction, "CMPK"))
        return (Outcome){
            old, wave_compare(wave, instruction, old,
                              wave_name_has(instruction, "_U") ? (uint16_t)immediate : (uint32_t)immediate)};
    if (wave_name_has(instruction, "_F32") || wave_name_has(instruction, "_F16"))
        return logic(compute_float(wave, instruction, (uint64_t[]){a, b, old}));
    switch (opcode) {
    case AMD_S_ADD_U32: return carrying(a + b);
    case AMD_S_SUB_U32: return carrying(a - b);
    case AMD_S_ADDC_U32: return carrying(a + b + wave_read(wave, AMD_SCC, 0));
    case AMD_S_SUBB_U32: return carrying(a - b - wave_read(wave, AMD_SCC, 0));
    case AMD_S_ADD_I32: return overflowing(x + y);
    case AMD_S_SUB_I32: return overflowing(x - y);
    case AMD_S_ADDK_I32: return overflowing((int32_t)old + immediate);
    case AMD_S_MULK_I32: return logic(old * immediate);
    case AMD_S_CMOVK_I32: return logic(wave_read(wave, AMD_SCC, 0) ? (uint64_t)immediate : old);
    case AMD_S_ABSDIFF_I32: return logic((int32_t)(x - y) < 0 ? y - x : x - y);
    case AMD_S_ADD_NC_U64: return logic(a + b);
    case AMD_S_SUB_NC_U64: return logic(a - b);
    case AMD_S_BITSET0_B32: return logic(old & ~(UINT64_C(1) << a % 32));
    case AMD_S_BITSET1_B32: return logic(old | UINT64_C(1) << a % 32);
    case AMD_S_SEXT_I32_I8: return logic(ir_sign_extend(a, 8));
    case AMD_S_SEXT_I32_I16: return logic(ir_sign_extend(a, 16));
    case AMD_S_PACK_LL_B32_B16: return logic((a & 0xffff) | b << 16);
    case AMD_S_PACK_LH_B32_B16: return logic((a & 0xffff) | (b & 0xffff0000));
    case AMD_S_PACK_HL_B32_B16: return logic(a >> 16 | b << 16);
    case AMD_S_PACK_HH_B32_B16: return logic(a >> 16 | (b & 0xffff0000));
    case AMD_S_BFE_U64: return logic(a >> b % 64 & ir_mask(MIN(width, 64)));
    case AMD_S_BREV_B64: return logic((uint64_t)wave_reverse_bits(a) << 32 | wave_reverse_bits(a >> 32));
    case AMD_S_LSHL1_ADD_U32: return carrying((a << 1) + b);
    case AMD_S_LSHL2_ADD_U32: return carrying((a << 2) + b);
    case AMD_S_LSHL3_ADD_U32: return carrying((a << 3) + b);
    case AMD_S_LSHL4_ADD_U32: return carrying((a << 4) + b);
    case AMD_S_MIN_I32: return first_if(x < y, a, b);
    case AMD_S_MIN_U32: return first_if(a < b, a, b);
    case AMD_S_MAX_I32: return first_if(x > y, a, b);
    case AMD_S_MAX_U32: return first_if(a > b, a, b);
    case AMD_S_MUL_I32: return logic(a * b);
    case AMD_S_MUL_HI_U32: return logic(a * b >> 32);
    case AMD_S_MUL_HI_I32: return logic(x * y >> 32);
    case AMD_S_ABS_I32: return logic(x < 0 ? -x : x);
    case AMD_S_BFE_U32: return logic(a >> b % 32 & ir_mask(width));
    case AMD_S_BFE_I32: return logic(width ? ir_sign_extend(x >> b % 32, MIN(width, 32)) : 0);
    case AMD_S_BREV_B32: return logic(wave_reverse_bits(a));
    case AMD_S_FLBIT_I32: return logic(x == 0 || x == -1 ? -1 : __builtin_clz(x < 0 ? ~x : x));
    case AMD_S_MOVK_I32: return logic(immediate);
    case AMD_S_BITREPLICATE_B64_B32: return logic(double_bits(a));
    case AMD_S_GETPC_B64: return logic(4 * (uint64_t)wave->next_offset);
    default:
        return compute_logic(wave, opcode, a, b,
                             info->result == AMD_B64 || info->sources[0] == AMD_B64 ? 64 : 32);
    }
}

static void save_exec(Wave *wave, const AmdInstruction *instruction, uint64_t source)
{
    uint64_t old = wave_exec(wave), exec;
    if (32 * amd_destination_size(instruction) != wave->size)
        wave_fail(wave, "the mask is for another wave size");
    switch (instruction->opcode) {
    case BOTH_SIZES(AND_SAVEEXEC_B): exec = source & old; break;
    case BOTH_SIZES(OR_SAVEEXEC_B): exec = source | old; break;
    case BOTH_SIZES(ANDN2_WREXEC_B): old = exec = source & ~old; break;
    case BOTH_SIZES(ANDN1_SAVEEXEC_B): exec = ~source & old; break;
    default: wave_fail(wave, "the simulator lacks it");
    }
    wave_write_mask(wave, instruction->destination, old);
    wave_write_mask(wave, AMD_EXEC, exec);
    wave_write(wave, AMD_SCC, 0, exec != 0);
}

static bool is_taken(Wave *wave, const AmdInstruction *branch)
{
    switch (branch->opcode) {
    case AMD_S_CBRANCH_SCC0: return !wave_read(wave, AMD_SCC, 0);
    case AMD_S_CBRANCH_SCC1: return wave_read(wave, AMD_SCC, 0);
    case AMD_S_CBRANCH_VCCZ: return !wave_read_source(wave, branch, AMD_VCC, AMD_MASK, 0);
    case AMD_S_CBRANCH_VCCNZ: return wave_read_source(wave, branch, AMD_VCC, AMD_MASK, 0);
    case AMD_S_CBRANCH_EXECZ: return !wave_exec(wave);
    case AMD_S_CBRANCH_EXECNZ: return wave_exec(wave);
    default: return branch->opcode == AMD_S_BRANCH;
    }
}

static void control(Wave *wave, const AmdInstruction *instruction)
{
    if (is_taken(wave, instruction))
        wave->next_offset += (int16_t)instruction->fields.immediate;
    wave->is_waiting = instruction->opcode == AMD_S_BARRIER || instruction->opcode == AMD_S_BARRIER_WAIT;
    wave->has_ended = instruction->opcode == AMD_S_ENDPGM;
    if (instruction->opcode == AMD_S_SENDMSG && wave->group)
        engine_message(wave, instruction->fields.immediate);
}

void wave_execute_scalar(Wave *wave, const AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    AmdOpcode opcode = instruction->opcode;
    unsigned size = amd_type_size(info->result);
    if (instruction->format == AMD_SOPP || opcode == AMD_S_WAITCNT_VSCNT || opcode == AMD_S_BARRIER_SIGNAL) {
        control(wave, instruction);
        return;
    }
    if ((opcode == AMD_S_MOV_B32 || opcode == AMD_S_MOV_B64) && instruction->sources[0] < AMD_SGPR_COUNT &&
        instruction->destination != AMD_EXEC) {
        for (unsigned i = 0; i < size; i++)
            wave_copy(wave, instruction->destination + i, 0, instruction->sources[0] + i, 0);
        return;
    }

    uint64_t a = info->sources[0]
                     ? wave_read_source(wave, instruction, instruction->sources[0], info->sources[0], 0)
                     : 0;
    uint64_t b = info->sources[1]
                     ? wave_read_source(wave, instruction, instruction->sources[1], info->sources[1], 0)
                     : 0;
    if (info->properties & AMD_SETS_EXEC) {
        save_exec(wave, instruction, a);
    } else if (opcode == AMD_S_SETPC_B64) {
        wave->next_offset = a >> 32 ? UINT32_MAX : a / 4;
    } else if (opcode == AMD_S_SENDMSG_RTN_B64 || opcode == AMD_S_GETREG_B32) {
        simulator_skip(wave->simulation, "shader clocks");
    } else if (opcode == AMD_S_SETREG_B32) {
        wave_read(wave, instruction->destination, 0);
        wave->flat_scratch_halves |= (instruction->fields.immediate == AMD_FLAT_SCRATCH_LOW) |
                                     (instruction->fields.immediate == AMD_FLAT_SCRATCH_HIGH) << 1;
    } else {
        Outcome outcome = compute(wave, instruction, a, b);
        wave_write_wide(wave, instruction->destination, size, 0, outcome.bits);
        if (info->properties & AMD_SETS_SCC)
            wave_write(wave, AMD_SCC, 0,
                       outcome.scc == NONZERO ? (outcome.bits & ir_mask(32 * size)) != 0 : outcome.scc);
    }
}
