/* The encodings of RDNA2, from "Microcode Formats" in its ISA guide. */
#include "amd/generation.h"

static const uint16_t numbers[AMD_OPCODE_COUNT] = {
#define OP(name, format, result, a, b, c, properties, rdna2, ...) [AMD_##name] = (rdna2) + 1,
#include "amd/opcodes.def"
#undef OP
};

static const uint16_t opcodes[AMD_SLOT_COUNT] = {
#define OP(name, format, result, a, b, c, properties, rdna2, ...)                                            \
    [AMD_SLOT(AMD_##name, AMD_##format, rdna2)] = AMD_##name,
#include "amd/opcodes.def"
#undef OP
};

/* In the order of AmdNumberKind: UNORM, SNORM, USCALED, SSCALED, UINT, SINT, FLOAT. */
static const AmdBufferLayout buffer_layouts[] = {
    {1, 8, {1, 2, 3, 4, 5, 6, 0}},
    {2, 8, {14, 15, 16, 17, 18, 19, 0}},
    {4, 8, {56, 57, 58, 59, 60, 61, 0}},
    {4, 10, {50, 51, 52, 53, 54, 55, 0}},
    {3, 11, {30, 31, 32, 33, 34, 35, 36}},
    {1, 16, {7, 8, 9, 10, 11, 12, 13}},
    {2, 16, {23, 24, 25, 26, 27, 28, 29}},
    {4, 16, {65, 66, 67, 68, 69, 70, 71}},
    {1, 32, {0, 0, 0, 0, 20, 21, 22}},
    {2, 32, {0, 0, 0, 0, 62, 63, 64}},
    {3, 32, {0, 0, 0, 0, 72, 73, 74}},
    {4, 32, {0, 0, 0, 0, 75, 76, 77}},
    {0},
};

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
#define BUFFER_FIELDS                                                                                        \
    FIELD(fields.immediate, 0, 12), FIELD(fields.memory.has_offset, 12, 1),                                  \
        FIELD(fields.memory.has_index, 13, 1), FIELD(fields.memory.glc, 14, 1),                              \
        FIELD(fields.memory.dlc, 15, 1), VGPR(sources[0], 32), VGPR(destination, 40),                        \
        DESCRIPTOR(sources[1], 48), FIELD(fields.memory.slc, 54, 1), FIELD(sources[2], 56, 8)
#define FLAT_FIELDS                                                                                          \
    SIGNED(fields.immediate, 0, 12), FIELD(fields.memory.dlc, 12, 1), FIELD(fields.memory.glc, 16, 1),       \
        FIELD(fields.memory.slc, 17, 1), VGPR(sources[0], 32), FIELD(sources[1], 48, 7)
#define SDWA_SOURCES                                                                                         \
    VGPR(sources[0], 32), FIELD(fields.sdwa.select[0], 48, 3), BIT_OF(fields.sdwa.sign_extend, 51, 0),       \
        BIT_OF(fields.negate, 52, 0), BIT_OF(fields.absolute, 53, 0), IS_SCALAR(sources[0], 55),             \
        FIELD(fields.sdwa.select[1], 56, 3), BIT_OF(fields.sdwa.sign_extend, 59, 1),                         \
        BIT_OF(fields.negate, 60, 1), BIT_OF(fields.absolute, 61, 1)
#define SDWA_RESULT                                                                                          \
    FIELD(fields.sdwa.result_select, 40, 3), FIELD(fields.sdwa.unused_bits, 43, 2),                          \
        FIELD(fields.clamp, 45, 1), FIELD(fields.omod, 46, 2)

const AmdGeneration amd_rdna2 = {
    .numbers = numbers,
    .opcodes = opcodes,
    .buffer_layouts = buffer_layouts,

    .layouts[AMD_SOP1] = {0xbe800000, 0xff800000, 1, 8, 8,
                          .fields = AMD_FIELDS(FIELD(sources[0], 0, 8), FIELD(destination, 16, 7))},
    .layouts[AMD_SOPC] = {0xbf000000, 0xff800000, 1, 16, 7,
                          .fields = AMD_FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8))},
    .layouts[AMD_SOPP] = {0xbf800000, 0xff800000, 1, 16, 7, .fields = NULL},
    .layouts[AMD_SOPK] = {0xb0000000, 0xf0000000, 1, 23, 5,
                          .fields = AMD_FIELDS(FIELD(fields.immediate, 0, 16), FIELD(destination, 16, 7))},
    .layouts[AMD_SOP2] = {0x80000000, 0xc0000000, 1, 23, 7,
                          .fields = AMD_FIELDS(FIELD(sources[0], 0, 8), FIELD(sources[1], 8, 8),
                                               FIELD(destination, 16, 7))},
    .layouts[AMD_SMEM] = {0xf4000000, 0xfc000000, 2, 18, 8,
                          .fields =
                              AMD_FIELDS(PART(sources[0], 0, 6, 1), FIELD(destination, 6, 7),
                                         FIELD(fields.memory.dlc, 14, 1), FIELD(fields.memory.glc, 16, 1),
                                         FIELD(fields.immediate, 32, 20), FIELD(sources[1], 57, 7)),
                          .max_offset = 0xfffff},
    .layouts[AMD_VOP1] = {0x7e000000, 0xfe000000, 1, 9, 8, .fields = AMD_FIELDS(VGPR(destination, 17)),
                          .vop3_base = 0x180},
    .layouts[AMD_VOPC] = {0x7c000000, 0xfe000000, 1, 17, 8, .fields = AMD_FIELDS(VGPR(sources[1], 9)),
                          .vop3_base = 0x000},
    .layouts[AMD_VOP2] = {0x00000000, 0x80000000, 1, 25, 6,
                          .fields = AMD_FIELDS(VGPR(sources[1], 9), VGPR(destination, 17)),
                          .vop3_base = 0x100},
    .layouts[AMD_VOP3] = {0xd4000000, 0xfc000000, 2, 16, 10,
                          .fields = AMD_FIELDS(THREE_SOURCES, FIELD(fields.omod, 59, 2))},
    .layouts[AMD_VOP3P] = {0xcc000000, 0xff000000, 2, 16, 7,
                           .fields = AMD_FIELDS(THREE_SOURCES, FIELD(fields.absolute, 8, 3),
                                                FIELD(fields.opsel, 11, 3), BIT_OF(fields.opsel_high, 14, 2),
                                                FIELD(fields.opsel_high, 59, 2))},
    .layouts[AMD_VINTRP] = {0xc8000000, 0xfc000000, 1, 16, 2,
                            .fields = AMD_FIELDS(VGPR(sources[0], 0), FIELD(fields.immediate, 8, 8),
                                                 VGPR(destination, 18))},
    .layouts[AMD_DS] = {0xd8000000, 0xfc020000, 2, 18, 8,
                        .fields =
                            AMD_FIELDS(FIELD(fields.immediate, 0, 16), VGPR(sources[0], 32),
                                       VGPR(sources[1], 40), VGPR(sources[2], 48), VGPR(destination, 56)),
                        .max_offset = 0xffff},
    .layouts[AMD_MUBUF] = {0xe0000000, 0xfc010000, 2, 18, 8, .fields = AMD_FIELDS(BUFFER_FIELDS),
                           .max_offset = 0xfff},
    .layouts[AMD_MTBUF] = {0xe8000000, 0xfc000000, 2, 16, 3,
                           .fields = AMD_FIELDS(BUFFER_FIELDS, FIELD(fields.memory.format, 19, 7)),
                           .max_offset = 0xfff},
    .layouts[AMD_MIMG] = {0xf0000000, 0xfc000001, 2, 18, 7,
                          .fields = AMD_FIELDS(
                              FIELD(address_words, 1, 2), FIELD(fields.memory.dimension, 3, 3),
                              FIELD(fields.memory.dlc, 7, 1), FIELD(fields.memory.mask, 8, 4),
                              FIELD(fields.memory.unnormalized, 12, 1), FIELD(fields.memory.glc, 13, 1),
                              FIELD(fields.memory.residency, 16, 1), FIELD(fields.memory.slc, 25, 1),
                              VGPR(sources[0], 32), VGPR(destination, 40), DESCRIPTOR(sources[1], 48),
                              DESCRIPTOR(sources[2], 53))},
    .layouts[AMD_GLOBAL] = {0xdc008000, 0xfc00e000, 2, 18, 7, .fields = AMD_FIELDS(FLAT_FIELDS),
                            .max_offset = 0x7ff},
    .layouts[AMD_SCRATCH] = {0xdc004000, 0xfc00e000, 2, 18, 7, .fields = AMD_FIELDS(FLAT_FIELDS),
                             .max_offset = 0x7ff},
    .layouts[AMD_EXP_FORMAT] = {0xf8000000, 0xfc000000, 2, 0, 0,
                                .fields = AMD_FIELDS(
                                    FIELD(fields.export.mask, 0, 4), FIELD(fields.immediate, 4, 6),
                                    FIELD(fields.export.compressed, 10, 1), FIELD(fields.export.done, 11, 1),
                                    FIELD(fields.export.valid_mask, 12, 1), VGPR(sources[0], 32),
                                    VGPR(sources[1], 40), VGPR(sources[2], 48), VGPR(sources[3], 56))},

    .variants[AMD_VARIANT_IMMEDIATE] = AMD_FIELDS(FIELD(fields.immediate, 0, 16)),
    .variants[AMD_VARIANT_WAIT] = AMD_FIELDS(FIELD(fields.wait.vm, 0, 4), FIELD(fields.wait.export, 4, 3),
                                             FIELD(fields.wait.lgkm, 8, 6), PART(fields.wait.vm, 14, 2, 4)),
    .variants[AMD_VARIANT_PLAIN] = AMD_FIELDS(FIELD(sources[0], 0, 9)),
    .variants[AMD_VARIANT_SDWA_UNARY] = AMD_FIELDS(SDWA_SOURCES, SDWA_RESULT),
    .variants[AMD_VARIANT_SDWA_BINARY] = AMD_FIELDS(SDWA_SOURCES, SDWA_RESULT, IS_SCALAR(sources[1], 63)),
    .variants[AMD_VARIANT_DPP] = AMD_FIELDS(
        VGPR(sources[0], 32), FIELD(fields.dpp.control, 40, 9), FIELD(fields.dpp.fetch_inactive, 50, 1),
        FIELD(fields.dpp.bound_control, 51, 1), BIT_OF(fields.negate, 52, 0), BIT_OF(fields.absolute, 53, 0),
        BIT_OF(fields.negate, 54, 1), BIT_OF(fields.absolute, 55, 1), FIELD(fields.dpp.bank_mask, 56, 4),
        FIELD(fields.dpp.row_mask, 60, 4)),
    .variants[AMD_VARIANT_MODIFIERS] = AMD_FIELDS(FIELD(fields.absolute, 8, 3), FIELD(fields.opsel, 11, 4)),
    .variants[AMD_VARIANT_CARRY] = AMD_FIELDS(FIELD(carry, 8, 7)),
    .variants[AMD_VARIANT_FLAT_LOAD] = AMD_FIELDS(VGPR(destination, 56)),
    .variants[AMD_VARIANT_FLAT_STORE] = AMD_FIELDS(VGPR(destination, 40)),
    .variants[AMD_VARIANT_FLAT_EXCHANGE] = AMD_FIELDS(VGPR(destination, 40), VGPR(destination, 56)),
};
