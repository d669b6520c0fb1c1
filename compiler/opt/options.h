/* The options that a target sets and that rules test with `if`. */
#pragma once

#include <stdint.h>

/* An option with sizes has three entries in a row: 16, 32, 64. */
#define OPT_OPTIONS(X)                                                                                       \
    X(LOWER_FFMA16, lower_ffma16)                                                                            \
    X(LOWER_FFMA32, lower_ffma32)                                                                            \
    X(LOWER_FFMA64, lower_ffma64)                                                                            \
    X(FUSE_FFMA16, fuse_ffma16)                                                                              \
    X(FUSE_FFMA32, fuse_ffma32)                                                                              \
    X(FUSE_FFMA64, fuse_ffma64)                                                                              \
    X(LOWER_FLRP16, lower_flrp16)                                                                            \
    X(LOWER_FLRP32, lower_flrp32)                                                                            \
    X(LOWER_FLRP64, lower_flrp64)                                                                            \
    X(LOWER_SUB, lower_sub)                                                                                  \
    X(LOWER_NEGATE, lower_negate)                                                                            \
    X(LOWER_FSAT, lower_fsat)                                                                                \
    X(LOWER_FDIV, lower_fdiv)                                                                                \
    X(LOWER_FPOW, lower_fpow)                                                                                \
    X(LOWER_FFRACT, lower_ffract)                                                                            \
    X(LOWER_BIT_FIELDS, lower_bit_fields)                                                                    \
    X(LOWER_MUL_HIGH, lower_mul_high)                                                                        \
    X(LOWER_IMUL, lower_imul)                                                                                \
    X(HAS_MUL24, has_mul24)                                                                                  \
    X(HAS_LEGACY_MULTIPLY, has_legacy_multiply)                                                              \
    X(UNFUSED_FFMA, unfused_ffma) /* ffma rounds twice, so forming one changes no value */                   \
    X(UNROLL_LOADS, unroll_loads) /* unroll longer loops if that leaves no branch, so that loads overlap */  \
    X(UNROLL_INDEXING, unroll_indexing)   /* at any cost, if the counter indexes any array of known size */  \
    X(UNROLL_SAMPLES, unroll_samples)     /* peel loops over an image's samples */                           \
    X(FEW_SAMPLES, few_samples)           /* an image has at most four, not eight */                         \
    X(UNROLL_CONJUNCTS, unroll_conjuncts) /* also where the count is one of several conditions */            \
    X(FLATTEN_LESS, flatten_less)         /* turn only half as long ifs into selects */                      \
    X(KEEP_SUMS, keep_sums)               /* add the terms of a sum of products in their order */            \
    X(MACHINE_CODE, machine_code)         /* set for every code generator, never for emitted SPIR-V */

typedef enum {
#define X(constant, name) OPT_##constant,
    OPT_OPTIONS(X)
#undef X
        OPT_OPTION_COUNT
} OptOption;

typedef uint64_t OptOptions;

#define OPT_BIT(constant) ((OptOptions)1 << OPT_##constant)
