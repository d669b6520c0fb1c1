/* The encodings of RDNA3, from "Microcode Formats" in its ISA guide. */
#define AMD_COLUMN(rdna2, rdna3, rdna4) (rdna3)
#include "amd/layouts.h"
#include "amd/numbers.h"

const AmdRenaming amd_rdna3_renamings[] = {
    {"DWORDX16", "B512"},
    {"DWORDX2", "B64"},
    {"DWORDX3", "B96"},
    {"DWORDX4", "B128"},
    {"DWORDX8", "B256"},
    {"DWORD", "B32"},
    {"LOAD_UBYTE", "LOAD_U8"},
    {"USHORT", "U16"},
    {"STORE_BYTE", "STORE_B8"},
    {"STORE_SHORT", "STORE_B16"},
    {"DS_READ", "DS_LOAD"},
    {"DS_WRITE", "DS_STORE"},
    {"2ST64_", "_2ADDR_STRIDE64_"},
    {"LOAD2_", "LOAD_2ADDR_"},
    {"STORE2_", "STORE_2ADDR_"},
    {"CMPST", "CMPSTORE"},
    {"WRXCHG", "STOREXCHG"},
    {"ANDN1", "AND_NOT0"},
    {"ANDN2", "AND_NOT1"},
    {"ORN2", "OR_NOT1"},
    {"FF1_I32", "CTZ_I32"},
    {"FLBIT_I32_B32", "CLZ_I32_U32"},
    {"FLBIT", "CLS"},
    {"FFBH_U32", "CLZ_I32_U32"},
    {"FFBH_I32", "CLS_I32"},
    {"FFBL_B32", "CTZ_I32_B32"},
    {"LEGACY", "DX9_ZERO"},
    {"PKRTZ", "PK_RTZ"},
    {"PKNORM", "PK_NORM"},
    {"INTERP_P20", "INTERP_P2"},
    {"INST_PREFETCH", "SET_INST_PREFETCH_DISTANCE"},
    {NULL, NULL},
};

/* In the order of AmdNumberKind: UNORM, SNORM, USCALED, SSCALED, UINT, SINT, FLOAT. */
const AmdBufferLayout amd_rdna3_buffer_layouts[] = {
    {1, 8, {1, 2, 3, 4, 5, 6, 0}},
    {2, 8, {14, 15, 16, 17, 18, 19, 0}},
    {4, 8, {42, 43, 44, 45, 46, 47, 0}},
    {4, 10, {36, 37, 38, 39, 40, 41, 0}},
    {3, 11, {0, 0, 0, 0, 0, 0, 30}},
    {1, 16, {7, 8, 9, 10, 11, 12, 13}},
    {2, 16, {23, 24, 25, 26, 27, 28, 29}},
    {4, 16, {51, 52, 53, 54, 55, 56, 57}},
    {1, 32, {0, 0, 0, 0, 20, 21, 22}},
    {2, 32, {0, 0, 0, 0, 48, 49, 50}},
    {3, 32, {0, 0, 0, 0, 58, 59, 60}},
    {4, 32, {0, 0, 0, 0, 61, 62, 63}},
    {0},
};

#define CACHE_FIELDS                                                                                         \
    FIELD(fields.memory.slc, 12, 1), FIELD(fields.memory.dlc, 13, 1), FIELD(fields.memory.glc, 14, 1)
#define BUFFER_FIELDS                                                                                        \
    FIELD(fields.immediate, 0, 12), CACHE_FIELDS, VGPR(sources[0], 32), VGPR(destination, 40),               \
        DESCRIPTOR(sources[1], 48), FIELD(fields.memory.has_offset, 54, 1),                                  \
        FIELD(fields.memory.has_index, 55, 1), FIELD(sources[2], 56, 8)
#define FLAT_FIELDS                                                                                          \
    SIGNED(fields.immediate, 0, 13), FIELD(fields.memory.dlc, 13, 1), FIELD(fields.memory.glc, 14, 1),       \
        FIELD(fields.memory.slc, 15, 1), VGPR(sources[0], 32), FIELD(sources[1], 48, 7)

const AmdGeneration amd_rdna3 = {
    SINCE_RDNA3,
    .numbers = numbers,
    .opcodes = opcodes,
    FLAT_DATA(40, 56),
    .renamings = {amd_rdna3_renamings},
    .image = {108, 112, 4, 13},
    .named_addresses = 5,

    .layouts[AMD_SMEM] = {0xf4000000, 0xfc000000, 2, 18, 8,
                          .fields =
                              AMD_FIELDS(PART(sources[0], 0, 6, 1), FIELD(destination, 6, 7),
                                         FIELD(fields.memory.dlc, 13, 1), FIELD(fields.memory.glc, 14, 1),
                                         FIELD(fields.immediate, 32, 20), FIELD(sources[1], 57, 7)),
                          .max_offset = 0xfffff},
    .layouts[AMD_LDSDIR] = {0xce000000, 0xff000000, 1, 20, 2, .fields = AMD_FIELDS(PARAMETER_FIELDS)},
    .layouts[AMD_MUBUF] = {0xe0000000, 0xfc000000, 2, 18, 8, .fields = AMD_FIELDS(BUFFER_FIELDS),
                           .max_offset = 0xfff},
    .layouts[AMD_MTBUF] = {0xe8000000, 0xfc000000, 2, 15, 4,
                           .fields = AMD_FIELDS(BUFFER_FIELDS, FIELD(fields.memory.format, 19, 7)),
                           .max_offset = 0xfff},
    .layouts[AMD_MIMG] = {0xf0000000, 0xfc010000, 2, 18, 8,
                          .fields = AMD_FIELDS(
                              BIT_OF(further_addresses, 0, 2), FIELD(fields.memory.dimension, 2, 3),
                              FIELD(fields.memory.unnormalized, 7, 1), FIELD(fields.memory.mask, 8, 4),
                              CACHE_FIELDS, VGPR(sources[0], 32), VGPR(destination, 40),
                              DESCRIPTOR(sources[1], 48), FIELD(fields.memory.residency, 53, 1),
                              DESCRIPTOR(sources[2], 58), FIELD(fields.memory.has_halves, 17, 1)),
                          .address_words = 1},
    .layouts[AMD_GLOBAL] = {0xdc020000, 0xfc030000, 2, 18, 7, .fields = AMD_FIELDS(FLAT_FIELDS),
                            .max_offset = 0xfff},
    .layouts[AMD_SCRATCH] = {0xdc010000, 0xfc030000, 2, 18, 7,
                             .fields = AMD_FIELDS(FLAT_FIELDS, FIELD(fields.memory.has_offset, 55, 1)),
                             .max_offset = 0xfff},

    .variants[AMD_VARIANT_WAIT] = AMD_FIELDS(FIELD(fields.wait.export, 0, 3), FIELD(fields.wait.lgkm, 4, 6),
                                             FIELD(fields.wait.vm, 10, 6)),
};
