/* The encodings of RDNA2, from "Microcode Formats" in its ISA guide. */
#define AMD_COLUMN(rdna2, rdna3, rdna4) (rdna2)
#include "amd/layouts.h"
#include "amd/numbers.h"

/* The opcode tables name the atomics of buffers and global memory with their types, as later generations do.
 */
static const AmdRenaming renamings[] = {
    {"ATOMIC_MIN_I", "ATOMIC_SMIN_~"},
    {"ATOMIC_MAX_I", "ATOMIC_SMAX_~"},
    {"ATOMIC_MIN_U", "ATOMIC_UMIN_~"},
    {"ATOMIC_MAX_U", "ATOMIC_UMAX_~"},
    {"ATOMIC_MIN_F", "ATOMIC_FMIN_~"},
    {"ATOMIC_MAX_F", "ATOMIC_FMAX_~"},
    {"ATOMIC_ADD_U", "ATOMIC_ADD_~"},
    {"ATOMIC_AND_B", "ATOMIC_AND_~"},
    {"ATOMIC_OR_B", "ATOMIC_OR_~"},
    {"ATOMIC_XOR_B", "ATOMIC_XOR_~"},
    {"ATOMIC_SWAP_B", "ATOMIC_SWAP_~"},
    {"ATOMIC_CMPSWAP_B", "ATOMIC_CMPSWAP_~"},
    {"_~32", ""},
    {"~64", "X2"},
    {NULL, NULL},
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
    EVERY_GENERATION,
    .numbers = numbers,
    .opcodes = opcodes,
    FLAT_DATA(40, 56),
    .renamings = {renamings},
    .exec_comparisons = 0x10,
    .image = {108, 112, 4, 13},
    .named_addresses = AMD_MAX_ADDRESSES,
    .buffer_layouts = buffer_layouts,

    .layouts[AMD_SMEM] = {0xf4000000, 0xfc000000, 2, 18, 8,
                          .fields =
                              AMD_FIELDS(PART(sources[0], 0, 6, 1), FIELD(destination, 6, 7),
                                         FIELD(fields.memory.dlc, 14, 1), FIELD(fields.memory.glc, 16, 1),
                                         FIELD(fields.immediate, 32, 20), FIELD(sources[1], 57, 7)),
                          .max_offset = 0xfffff},
    .layouts[AMD_VINTRP] = {0xc8000000, 0xfc000000, 1, 16, 2,
                            .fields = AMD_FIELDS(VGPR(sources[0], 0), FIELD(fields.immediate, 8, 8),
                                                 VGPR(destination, 18))},
    .layouts[AMD_MUBUF] = {0xe0000000, 0xfc010000, 2, 18, 8, .fields = AMD_FIELDS(BUFFER_FIELDS),
                           .max_offset = 0xfff},
    .layouts[AMD_MTBUF] = {0xe8000000, 0xfc000000, 2, 16, 3,
                           .fields = AMD_FIELDS(BUFFER_FIELDS, FIELD(fields.memory.format, 19, 7)),
                           .max_offset = 0xfff},
    .layouts[AMD_MIMG] = {0xf0000000, 0xfc000001, 2, 18, 7,
                          .fields = AMD_FIELDS(
                              PART(further_addresses, 1, 2, 2), FIELD(fields.memory.dimension, 3, 3),
                              FIELD(fields.memory.dlc, 7, 1), FIELD(fields.memory.mask, 8, 4),
                              FIELD(fields.memory.unnormalized, 12, 1), FIELD(fields.memory.glc, 13, 1),
                              FIELD(fields.memory.residency, 16, 1), FIELD(fields.memory.slc, 25, 1),
                              VGPR(sources[0], 32), VGPR(destination, 40), DESCRIPTOR(sources[1], 48),
                              DESCRIPTOR(sources[2], 53), FIELD(fields.memory.has_halves, 63, 1)),
                          .address_words = 3},
    .layouts[AMD_GLOBAL] = {0xdc008000, 0xfc00e000, 2, 18, 7, .fields = AMD_FIELDS(FLAT_FIELDS),
                            .max_offset = 0x7ff},
    .layouts[AMD_SCRATCH] = {0xdc004000, 0xfc00e000, 2, 18, 7, .fields = AMD_FIELDS(FLAT_FIELDS),
                             .max_offset = 0x7ff},
    .layouts[AMD_EXP_FORMAT] = {0xf8000000, 0xfc000000, 2, 0, 0,
                                .fields = AMD_FIELDS(EXPORT_FIELDS, FIELD(fields.export.compressed, 10, 1),
                                                     FIELD(fields.export.valid_mask, 12, 1))},

    .variants[AMD_VARIANT_WAIT] = AMD_FIELDS(FIELD(fields.wait.vm, 0, 4), FIELD(fields.wait.export, 4, 3),
                                             FIELD(fields.wait.lgkm, 8, 6), PART(fields.wait.vm, 14, 2, 4)),

    .variants[AMD_VARIANT_SDWA_UNARY] = AMD_FIELDS(SDWA_SOURCES, SDWA_RESULT),
    .variants[AMD_VARIANT_SDWA_BINARY] = AMD_FIELDS(SDWA_SOURCES, SDWA_RESULT, IS_SCALAR(sources[1], 63)),

};
