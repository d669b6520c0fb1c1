/* What the files that describe a generation share: the formats that have not changed, and short names for
 * fields. */
#pragma once

#include "amd/generation.h"

#define FIELD(member, position, width) AMD_FIELD(member, position, width)
#define SIGNED(member, position, width) AMD_BITS(member, position, width, 0, true, 0)
#define PART(member, position, width, shift) AMD_BITS(member, position, width, shift, false, 0)
#define BIT_OF(member, position, bit) PART(member, position, 1, bit)
#define DESCRIPTOR(member, position) PART(member, position, 5, 2)
#define VGPR(member, position) AMD_BITS(member, position, 8, 0, false, AMD_VGPR)
#define IS_SCALAR(member, position) AMD_BITS(member, position, 1, 8, false, AMD_VGPR)

#define THREE_SOURCES                                                                                        \
    VGPR(destination, 0), FIELD(fields.clamp, 15, 1), FIELD(sources[0], 32, 9), FIELD(sources[1], 41, 9),    \
        FIELD(sources[2], 50, 9), FIELD(fields.negate, 61, 3)
#define SHARED_FIELDS                                                                                        \
    FIELD(fields.immediate, 0, 16), FIELD(fields.memory.gds, 17, 1), VGPR(sources[0], 32),                   \
        VGPR(sources[1], 40), VGPR(sources[2], 48), VGPR(destination, 56)
#define EXPORT_FIELDS                                                                                        \
    FIELD(fields.export.mask, 0, 4), FIELD(fields.immediate, 4, 6), FIELD(fields.export.done, 11, 1),        \
        VGPR(sources[0], 32), VGPR(sources[1], 40), VGPR(sources[2], 48), VGPR(sources[3], 56)

#define EVERY_GENERATION                                                                                     \
    .layouts[AMD_SOP1] = {0xbe800000, 0xff800000, 1, 8, 8, .fields = AMD_FIELDS(FIELD(destination, 16, 7))}, \
    .layouts[AMD_SOPC] =                                                                                     \
        {0xbf000000, 0xff800000, 1,                                                                          \
         16,         7,          .fields = AMD_FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8))},    \
    .layouts[AMD_SOPP] = {0xbf800000, 0xff800000, 1, 16, 7, .fields = NULL},                                 \
    .layouts[AMD_SOPK] = {0xb0000000,                                                                        \
                          0xf0000000,                                                                        \
                          1,                                                                                 \
                          23,                                                                                \
                          5,                                                                                 \
                          .fields = AMD_FIELDS(FIELD(fields.immediate, 0, 16), FIELD(destination, 16, 7))},  \
    .layouts[AMD_SOP2] = {0x80000000,                                                                        \
                          0xc0000000,                                                                        \
                          1,                                                                                 \
                          23,                                                                                \
                          7,                                                                                 \
                          .fields = AMD_FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8),             \
                                               FIELD(destination, 16, 7))},                                  \
    .layouts[AMD_VOP1] =                                                                                     \
        {0x7e000000, 0xfe000000, 1, 9, 8, .fields = AMD_FIELDS(VGPR(destination, 17)), .vop3_base = 0x180},  \
    .layouts[AMD_VOPC] =                                                                                     \
        {0x7c000000, 0xfe000000, 1, 17, 8, .fields = AMD_FIELDS(VGPR(sources[1], 9)), .vop3_base = 0x000},   \
    .layouts[AMD_VOP2] = {0x00000000,                                                                        \
                          0x80000000,                                                                        \
                          1,                                                                                 \
                          25,                                                                                \
                          6,                                                                                 \
                          .fields = AMD_FIELDS(VGPR(sources[1], 9), VGPR(destination, 17)),                  \
                          .vop3_base = 0x100},                                                               \
    .layouts[AMD_VOP3] = {0xd4000000, 0xfc000000,                                                            \
                          2,          16,                                                                    \
                          10,         .fields = AMD_FIELDS(THREE_SOURCES, FIELD(fields.omod, 59, 2))},       \
    .layouts[AMD_VOP3P] = {0xcc000000,                                                                       \
                           0xff000000,                                                                       \
                           2,                                                                                \
                           16,                                                                               \
                           7,                                                                                \
                           .fields = AMD_FIELDS(                                                             \
                               THREE_SOURCES, FIELD(fields.absolute, 8, 3), FIELD(fields.opsel, 11, 3),      \
                               BIT_OF(fields.opsel_high, 14, 2), FIELD(fields.opsel_high, 59, 2))},          \
    .variants[AMD_VARIANT_IMMEDIATE] = AMD_FIELDS(FIELD(fields.immediate, 0, 16)),                           \
    .variants[AMD_VARIANT_PLAIN] = AMD_FIELDS(FIELD(sources[0], 0, 9)),                                      \
    .variants[AMD_VARIANT_DPP] = AMD_FIELDS(                                                                 \
        VGPR(sources[0], 32), FIELD(fields.dpp.control, 40, 9), FIELD(fields.dpp.fetch_inactive, 50, 1),     \
        FIELD(fields.dpp.bound_control, 51, 1), BIT_OF(fields.negate, 52, 0),                                \
        BIT_OF(fields.absolute, 53, 0), BIT_OF(fields.negate, 54, 1), BIT_OF(fields.absolute, 55, 1),        \
        FIELD(fields.dpp.bank_mask, 56, 4), FIELD(fields.dpp.row_mask, 60, 4)),                              \
    .variants[AMD_VARIANT_MODIFIERS] = AMD_FIELDS(FIELD(fields.absolute, 8, 3), FIELD(fields.opsel, 11, 4)), \
    .variants[AMD_VARIANT_CARRY] = AMD_FIELDS(FIELD(carry, 8, 7)),                                           \
    .variants[AMD_VARIANT_SOURCE] = AMD_FIELDS(FIELD(sources[0], 0, 8)),                                     \
    .variants[AMD_VARIANT_MESSAGE] = AMD_FIELDS(FIELD(fields.immediate, 0, 8)),                              \
    .layouts[AMD_DS] = {0xd8000000,          0xfc000000, 2, 18, 8, .fields = AMD_FIELDS(SHARED_FIELDS),      \
                        .max_offset = 0xffff}

#define FLAT_DATA(stored, loaded)                                                                            \
    .variants[AMD_VARIANT_FLAT_LOAD] = AMD_FIELDS(VGPR(destination, loaded)),                                \
    .variants[AMD_VARIANT_FLAT_STORE] = AMD_FIELDS(VGPR(destination, stored)),                               \
    .variants[AMD_VARIANT_FLAT_EXCHANGE] = AMD_FIELDS(VGPR(destination, stored), VGPR(destination, loaded))

/* ---- Since RDNA3 ---- */

extern const AmdRenaming amd_rdna3_renamings[];
extern const AmdBufferLayout amd_rdna3_buffer_layouts[];

#define PARAMETER_FIELDS                                                                                     \
    VGPR(destination, 0), FIELD(fields.immediate, 8, 8), FIELD(fields.parameter.wait_vector, 16, 4)

/* The opcodes of VOPD have numbers of their own, which encoding.c places. */
#define SINCE_RDNA3                                                                                             \
    EVERY_GENERATION,                                                                                           \
        .buffer_layouts = amd_rdna3_buffer_layouts, .exchanges_m0_with_null = true,                             \
        .has_half_registers = true, .compares_second = true, .exec_comparisons = 0x80,                          \
        .layouts[AMD_VINTERP] =                                                                                 \
            {0xcd000000,                                                                                        \
             0xff000000,                                                                                        \
             2,                                                                                                 \
             16,                                                                                                \
             7,                                                                                                 \
             .fields = AMD_FIELDS(THREE_SOURCES, FIELD(fields.wait_export, 8, 3), FIELD(fields.opsel, 11, 4))}, \
        .layouts[AMD_VOPD] = {0xc8000000,                                                                       \
                              0xfc000000,                                                                       \
                              2,                                                                                \
                              17,                                                                               \
                              9,                                                                                \
                              .fields =                                                                         \
                                  AMD_FIELDS(FIELD(sources[0], 0, 9), VGPR(sources[1], 9),                      \
                                             FIELD(partner.sources[0], 32, 9), VGPR(partner.sources[1], 41),    \
                                             AMD_BITS(partner.destination, 49, 7, 1, false, AMD_VGPR),          \
                                             VGPR(destination, 56))},                                           \
        .layouts[AMD_EXP_FORMAT] =                                                                              \
            {                                                                                                   \
                0xf8000000, 0xfc000000,                                                                         \
                2,          0,                                                                                  \
                0,          .fields = AMD_FIELDS(EXPORT_FIELDS, FIELD(fields.export.has_row, 13, 1))}
