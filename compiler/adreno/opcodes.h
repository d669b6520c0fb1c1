/* The a6xx opcodes. Qualcomm publishes none of this: the facts are those that Mesa's freedreno project
 * worked out. */
#pragma once

/* The bits that tell an opcode from the others of its format. */
#define ADRENO_BITS(value, low) ((uint64_t)(value) << (low))
#define FLOW_BITS(number) (ADRENO_BITS((number) % 16, 55) | ADRENO_BITS((number) / 16, 49))
#define BRANCH_BITS(kind) (FLOW_BITS(1) | ADRENO_BITS(kind, 37))
#define ALU_BITS(number) ADRENO_BITS(number, 53)
#define MAD_BITS(number) ADRENO_BITS(number, 55)
#define TEXTURE_BITS(number) ADRENO_BITS(number, 54)
#define QUAD_BITS(kind) (TEXTURE_BITS(31) | ADRENO_BITS(1, 53) | ADRENO_BITS(kind, 19))
#define ADDRESS_BITS(number) ADRENO_BITS(number, 54)
#define DESCRIPTOR_BITS(number) ADRENO_BITS(number, 14)

#define ADRENO_ATOMICS(X, prefix, name, format, BITS, traits)                                                \
    X(prefix##_ADD, name "add", format, BITS(16), 2, traits)                                                 \
    X(prefix##_SUB, name "sub", format, BITS(17), 2, traits)                                                 \
    X(prefix##_XCHG, name "xchg", format, BITS(18), 2, traits)                                               \
    X(prefix##_CMPXCHG, name "cmpxchg", format, BITS(21), 2, traits)                                         \
    X(prefix##_MIN, name "min", format, BITS(22), 2, traits)                                                 \
    X(prefix##_MAX, name "max", format, BITS(23), 2, traits)                                                 \
    X(prefix##_AND, name "and", format, BITS(24), 2, traits)                                                 \
    X(prefix##_OR, name "or", format, BITS(25), 2, traits)                                                   \
    X(prefix##_XOR, name "xor", format, BITS(26), 2, traits)

/* X(constant, name, format, bits, sources, traits), by category. Of two that match a word, the first counts.
 */
#define ADRENO_OPCODES(X)                                                                                    \
    X(NOP, "nop", FLOW, FLOW_BITS(0), 0, 0)                                                                  \
    X(BR, "br", BRANCH, BRANCH_BITS(0), 1, TRAIT_TARGET)                                                     \
    X(BRAO, "brao", BRANCH, BRANCH_BITS(1), 2, TRAIT_TARGET)                                                 \
    X(BRAA, "braa", BRANCH, BRANCH_BITS(2), 2, TRAIT_TARGET)                                                 \
    X(BANY, "bany", BRANCH, BRANCH_BITS(4), 1, TRAIT_TARGET)                                                 \
    X(BALL, "ball", BRANCH, BRANCH_BITS(5), 1, TRAIT_TARGET)                                                 \
    X(JUMP, "jump", FLOW, FLOW_BITS(2), 0, TRAIT_TARGET)                                                     \
    X(KILL, "kill", FLOW, FLOW_BITS(5), 1, 0)                                                                \
    X(END, "end", FLOW, FLOW_BITS(6), 0, 0)                                                                  \
    X(GETLAST, "getlast", GETLAST, FLOW_BITS(20), 0, TRAIT_TARGET)                                           \
    X(GETONE, "getone", FLOW, FLOW_BITS(21), 0, TRAIT_TARGET)                                                \
    X(SHPS, "shps", FLOW, FLOW_BITS(23), 0, TRAIT_TARGET)                                                    \
    X(SHPE, "shpe", FLOW, FLOW_BITS(24), 0, 0)                                                               \
    X(PREDT, "predt", FLOW, FLOW_BITS(29), 0, 0)                                                             \
    X(PREDF, "predf", FLOW, FLOW_BITS(30), 0, 0)                                                             \
    X(PREDE, "prede", FLOW, FLOW_BITS(31), 0, 0)                                                             \
    X(MOVS, "movs", MOVE_FIBER, 0, 2, 0)                                                                     \
    X(MOV, "mov", MOVE, 0, 1, 0)                                                                             \
    X(SWZ, "swz", SWAP, 0, 2, 0)                                                                             \
    X(MOVMSK, "movmsk", MOVE_MASK, 0, 0, 0)                                                                  \
    X(ADD_F, "add.f", ALU, ALU_BITS(0), 2, TRAIT_FLOAT | TRAIT_COMMUTATIVE)                                  \
    X(MIN_F, "min.f", ALU, ALU_BITS(1), 2, TRAIT_FLOAT | TRAIT_COMMUTATIVE)                                  \
    X(MAX_F, "max.f", ALU, ALU_BITS(2), 2, TRAIT_FLOAT | TRAIT_COMMUTATIVE)                                  \
    X(MUL_F, "mul.f", ALU, ALU_BITS(3), 2, TRAIT_FLOAT | TRAIT_COMMUTATIVE)                                  \
    X(SIGN_F, "sign.f", ALU, ALU_BITS(4), 1, TRAIT_FLOAT)                                                    \
    X(CMPS_F, "cmps.f", COMPARE, ALU_BITS(5), 2, TRAIT_FLOAT)                                                \
    X(ABSNEG_F, "absneg.f", ALU, ALU_BITS(6), 1, TRAIT_FLOAT)                                                \
    X(FLOOR_F, "floor.f", ALU, ALU_BITS(9), 1, TRAIT_FLOAT)                                                  \
    X(CEIL_F, "ceil.f", ALU, ALU_BITS(10), 1, TRAIT_FLOAT)                                                   \
    X(RNDNE_F, "rndne.f", ALU, ALU_BITS(11), 1, TRAIT_FLOAT)                                                 \
    X(TRUNC_F, "trunc.f", ALU, ALU_BITS(13), 1, TRAIT_FLOAT)                                                 \
    X(ADD_U, "add.u", ALU, ALU_BITS(16), 2, TRAIT_COMMUTATIVE)                                               \
    X(ADD_S, "add.s", ALU, ALU_BITS(17), 2, TRAIT_COMMUTATIVE)                                               \
    X(SUB_U, "sub.u", ALU, ALU_BITS(18), 2, 0)                                                               \
    X(SUB_S, "sub.s", ALU, ALU_BITS(19), 2, 0)                                                               \
    X(CMPS_U, "cmps.u", COMPARE, ALU_BITS(20), 2, 0)                                                         \
    X(CMPS_S, "cmps.s", COMPARE, ALU_BITS(21), 2, 0)                                                         \
    X(MIN_U, "min.u", ALU, ALU_BITS(22), 2, TRAIT_COMMUTATIVE)                                               \
    X(MIN_S, "min.s", ALU, ALU_BITS(23), 2, TRAIT_COMMUTATIVE)                                               \
    X(MAX_U, "max.u", ALU, ALU_BITS(24), 2, TRAIT_COMMUTATIVE)                                               \
    X(MAX_S, "max.s", ALU, ALU_BITS(25), 2, TRAIT_COMMUTATIVE)                                               \
    X(ABSNEG_S, "absneg.s", ALU, ALU_BITS(26), 1, 0)                                                         \
    X(AND_B, "and.b", ALU, ALU_BITS(28), 2, TRAIT_BITWISE | TRAIT_COMMUTATIVE)                               \
    X(OR_B, "or.b", ALU, ALU_BITS(29), 2, TRAIT_BITWISE | TRAIT_COMMUTATIVE)                                 \
    X(NOT_B, "not.b", ALU, ALU_BITS(30), 1, TRAIT_BITWISE)                                                   \
    X(XOR_B, "xor.b", ALU, ALU_BITS(31), 2, TRAIT_BITWISE | TRAIT_COMMUTATIVE)                               \
    X(MUL_U24, "mul.u24", ALU, ALU_BITS(48), 2, TRAIT_COMMUTATIVE)                                           \
    X(MUL_S24, "mul.s24", ALU, ALU_BITS(49), 2, TRAIT_COMMUTATIVE)                                           \
    X(MULL_U, "mull.u", ALU, ALU_BITS(50), 2, TRAIT_COMMUTATIVE)                                             \
    X(BFREV_B, "bfrev.b", ALU, ALU_BITS(51), 1, 0)                                                           \
    X(CLZ_S, "clz.s", ALU, ALU_BITS(52), 1, 0)                                                               \
    X(CLZ_B, "clz.b", ALU, ALU_BITS(53), 1, 0)                                                               \
    X(SHL_B, "shl.b", ALU, ALU_BITS(54), 2, 0)                                                               \
    X(SHR_B, "shr.b", ALU, ALU_BITS(55), 2, 0)                                                               \
    X(ASHR_B, "ashr.b", ALU, ALU_BITS(56), 2, 0)                                                             \
    X(BARY_F, "bary.f", VARYING, ALU_BITS(57), 2, 0)                                                         \
    X(FLAT_B, "flat.b", VARYING, ALU_BITS(57) | ADRENO_BITS(1, 50), 2, 0)                                    \
    X(CBITS_B, "cbits.b", ALU, ALU_BITS(61), 1, 0)                                                           \
    X(MADSH_M16, "madsh.m16", MAD, MAD_BITS(3), 3, TRAIT_LATE_ADDEND)                                        \
    X(MAD_U24, "mad.u24", MAD, MAD_BITS(4), 3, TRAIT_LATE_ADDEND | TRAIT_COMMUTATIVE)                        \
    X(MAD_S24, "mad.s24", MAD, MAD_BITS(5), 3, TRAIT_LATE_ADDEND | TRAIT_COMMUTATIVE)                        \
    X(MAD_F16, "mad.f16", MAD, MAD_BITS(6), 3,                                                               \
      TRAIT_LATE_ADDEND | TRAIT_COMMUTATIVE | TRAIT_FLOAT | TRAIT_HALF)                                      \
    X(MAD_F32, "mad.f32", MAD, MAD_BITS(7), 3, TRAIT_LATE_ADDEND | TRAIT_COMMUTATIVE | TRAIT_FLOAT)          \
    X(SEL_B16, "sel.b16", MAD, MAD_BITS(8), 3, TRAIT_HALF)                                                   \
    X(SEL_B32, "sel.b32", MAD, MAD_BITS(9), 3, 0)                                                            \
    X(SAD_S16, "sad.s16", MAD, MAD_BITS(14), 3, TRAIT_COMMUTATIVE | TRAIT_HALF)                              \
    X(SAD_S32, "sad.s32", MAD, MAD_BITS(15), 3, TRAIT_COMMUTATIVE)                                           \
    X(SHRM, "shrm", SHIFT, MAD_BITS(8), 3, 0)                                                                \
    X(SHLM, "shlm", SHIFT, MAD_BITS(9), 3, 0)                                                                \
    X(SHRG, "shrg", SHIFT, MAD_BITS(10), 3, 0)                                                               \
    X(SHLG, "shlg", SHIFT, MAD_BITS(11), 3, 0)                                                               \
    X(ANDG, "andg", SHIFT, MAD_BITS(12), 3, TRAIT_COMMUTATIVE)                                               \
    X(RCP, "rcp", SPECIAL, ALU_BITS(0), 1, TRAIT_FLOAT | TRAIT_SS)                                           \
    X(RSQ, "rsq", SPECIAL, ALU_BITS(1), 1, TRAIT_FLOAT | TRAIT_SS)                                           \
    X(LOG2, "log2", SPECIAL, ALU_BITS(2), 1, TRAIT_FLOAT | TRAIT_SS)                                         \
    X(EXP2, "exp2", SPECIAL, ALU_BITS(3), 1, TRAIT_FLOAT | TRAIT_SS)                                         \
    X(SIN, "sin", SPECIAL, ALU_BITS(4), 1, TRAIT_FLOAT | TRAIT_SS)                                           \
    X(COS, "cos", SPECIAL, ALU_BITS(5), 1, TRAIT_FLOAT | TRAIT_SS)                                           \
    X(SQRT, "sqrt", SPECIAL, ALU_BITS(6), 1, TRAIT_FLOAT | TRAIT_SS)                                         \
    X(HRSQ, "hrsq", SPECIAL, ALU_BITS(9), 1, TRAIT_FLOAT | TRAIT_SS)                                         \
    X(HLOG2, "hlog2", SPECIAL, ALU_BITS(10), 1, TRAIT_FLOAT | TRAIT_SS)                                      \
    X(HEXP2, "hexp2", SPECIAL, ALU_BITS(11), 1, TRAIT_FLOAT | TRAIT_SS)                                      \
    X(ISAM, "isam", FETCH, TEXTURE_BITS(0), 1, TRAITS_SAMPLE)                                                \
    X(ISAML, "isaml", TEXTURE, TEXTURE_BITS(1), 2, TRAITS_SAMPLE)                                            \
    X(ISAMM, "isamm", TEXTURE, TEXTURE_BITS(2), 1, TRAITS_SAMPLE)                                            \
    X(SAM, "sam", TEXTURE, TEXTURE_BITS(3), 1, TRAITS_SAMPLE | TRAIT_HELPERS)                                \
    X(SAMB, "samb", TEXTURE, TEXTURE_BITS(4), 2, TRAITS_SAMPLE | TRAIT_HELPERS)                              \
    X(SAML, "saml", TEXTURE, TEXTURE_BITS(5), 2, TRAITS_SAMPLE)                                              \
    X(SAMGQ, "samgq", TEXTURE, TEXTURE_BITS(6), 1, TRAITS_SAMPLE | TRAIT_GRADIENTS)                          \
    X(GETLOD, "getlod", TEXTURE, TEXTURE_BITS(7), 1, TRAITS_SAMPLE | TRAIT_HELPERS)                          \
    X(GETSIZE, "getsize", TEXTURE, TEXTURE_BITS(10), 1, TRAIT_TEXTURE | TRAIT_SY)                            \
    X(GETBUF, "getbuf", TEXTURE, TEXTURE_BITS(11), 0, TRAIT_TEXTURE | TRAIT_SY)                              \
    X(GETINFO, "getinfo", TEXTURE, TEXTURE_BITS(13), 0, TRAIT_TEXTURE | TRAIT_SY)                            \
    X(DSX, "dsx", TEXTURE, TEXTURE_BITS(14), 1, TRAIT_HELPERS | TRAIT_SY)                                    \
    X(DSY, "dsy", TEXTURE, TEXTURE_BITS(15), 1, TRAIT_HELPERS | TRAIT_SY)                                    \
    X(GATHER4R, "gather4r", TEXTURE, TEXTURE_BITS(16), 1, TRAITS_SAMPLE)                                     \
    X(GATHER4G, "gather4g", TEXTURE, TEXTURE_BITS(17), 1, TRAITS_SAMPLE)                                     \
    X(GATHER4B, "gather4b", TEXTURE, TEXTURE_BITS(18), 1, TRAITS_SAMPLE)                                     \
    X(GATHER4A, "gather4a", TEXTURE, TEXTURE_BITS(19), 1, TRAITS_SAMPLE)                                     \
    X(SAMGP0, "samgp0", TEXTURE, TEXTURE_BITS(20), 1, TRAITS_SAMPLE | TRAIT_GRADIENTS)                       \
    X(SAMGP1, "samgp1", TEXTURE, TEXTURE_BITS(21), 1, TRAITS_SAMPLE | TRAIT_GRADIENTS)                       \
    X(SAMGP2, "samgp2", TEXTURE, TEXTURE_BITS(22), 1, TRAITS_SAMPLE | TRAIT_GRADIENTS)                       \
    X(SAMGP3, "samgp3", TEXTURE, TEXTURE_BITS(23), 1, TRAITS_SAMPLE | TRAIT_GRADIENTS)                       \
    X(DSXPP, "dsxpp.1", TEXTURE, TEXTURE_BITS(24), 1, TRAIT_HELPERS | TRAIT_SY)                              \
    X(DSYPP, "dsypp.1", TEXTURE, TEXTURE_BITS(25), 1, TRAIT_HELPERS | TRAIT_SY)                              \
    X(RGETPOS, "rgetpos", TEXTURE, TEXTURE_BITS(26), 1, TRAIT_SY)                                            \
    X(BRCST, "brcst.active", BROADCAST, TEXTURE_BITS(31), 1, TRAIT_SY)                                       \
    X(QUAD_BRCST, "quad_shuffle.brcst", QUAD, QUAD_BITS(0), 2, TRAIT_HELPERS | TRAIT_SY)                     \
    X(QUAD_HORIZ, "quad_shuffle.horiz", QUAD, QUAD_BITS(1), 1, TRAIT_HELPERS | TRAIT_SY)                     \
    X(QUAD_VERT, "quad_shuffle.vert", QUAD, QUAD_BITS(2), 1, TRAIT_HELPERS | TRAIT_SY)                       \
    X(QUAD_DIAG, "quad_shuffle.diag", QUAD, QUAD_BITS(3), 1, TRAIT_HELPERS | TRAIT_SY)                       \
    X(LDIB, "ldib.b", BUFFER_LOAD, DESCRIPTOR_BITS(6), 1, TRAIT_SY)                                          \
    X(STIB, "stib.b", BUFFER_STORE, DESCRIPTOR_BITS(29), 2, TRAIT_STORE)                                     \
    X(RESINFO, "resinfo.b", RESOURCE_INFO, DESCRIPTOR_BITS(15), 0, TRAIT_SS)                                 \
    X(LDC, "ldc", UNIFORM_LOAD, DESCRIPTOR_BITS(30), 1, TRAIT_SY)                                            \
    X(LDC_K, "ldc", UNIFORM_COPY, DESCRIPTOR_BITS(30), 1, TRAIT_SY | TRAIT_STORE)                            \
    X(GETFIBERID, "getfiberid", FIBER_ID, DESCRIPTOR_BITS(38), 0, TRAIT_SS)                                  \
    ADRENO_ATOMICS(X, BUFFER_ATOMIC, "atomic.b.", BUFFER_ATOMIC, DESCRIPTOR_BITS, TRAIT_SY)                  \
    X(LDG, "ldg", LOAD, ADDRESS_BITS(0), 1, TRAIT_SY | TRAIT_GLOBAL)                                         \
    X(LDL, "ldl", LOAD, ADDRESS_BITS(1), 1, TRAIT_SS)                                                        \
    X(LDP, "ldp", LOAD, ADDRESS_BITS(2), 1, TRAIT_SY)                                                        \
    X(STG, "stg", STORE, ADDRESS_BITS(3), 2, TRAIT_STORE | TRAIT_GLOBAL)                                     \
    X(STL, "stl", STORE, ADDRESS_BITS(4), 2, TRAIT_STORE)                                                    \
    X(STP, "stp", STORE, ADDRESS_BITS(5), 2, TRAIT_STORE)                                                    \
    ADRENO_ATOMICS(X, SHARED_ATOMIC, "atomic.", SHARED_ATOMIC, ADDRESS_BITS, TRAIT_SS)                       \
    ADRENO_ATOMICS(X, GLOBAL_ATOMIC, "atomic.g.", GLOBAL_ATOMIC, ADDRESS_BITS, TRAIT_SY | TRAIT_GLOBAL)      \
    X(SHFL, "shfl", SHUFFLE, ADDRESS_BITS(27), 2, TRAIT_SS | TRAIT_HELPERS)                                  \
    X(STC, "stc", CONST_STORE, ADDRESS_BITS(28), 1, TRAIT_SS | TRAIT_STORE)                                  \
    X(BAR, "bar", BARRIER, MAD_BITS(0), 0, 0)                                                                \
    X(FENCE, "fence", BARRIER, MAD_BITS(1), 0, 0)
