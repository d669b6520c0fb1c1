/* The encodings of RDNA4, from "Microcode Formats" in its ISA guide. */
#define AMD_COLUMN(rdna2, rdna3, rdna4) (rdna4)
#include "amd/layouts.h"
#include "amd/numbers.h"

static const AmdRenaming renamings[] = {
    {"MIN_F", "MIN_NUM_F"},
    {"MAX_F", "MAX_NUM_F"},
    {"MIN_RTN_F", "MIN_NUM_RTN_F"},
    {"MAX_RTN_F", "MAX_NUM_RTN_F"},
    {"MIN3_F", "MIN3_NUM_F"},
    {"MAX3_F", "MAX3_NUM_F"},
    {"MED3_F", "MED3_NUM_F"},
    {"S_ADD_U32", "S_ADD_CO_U32"},
    {"S_SUB_U32", "S_SUB_CO_U32"},
    {"S_ADD_I32", "S_ADD_CO_I32"},
    {"S_SUB_I32", "S_SUB_CO_I32"},
    {"S_ADDC", "S_ADD_CO_CI"},
    {"S_SUBB", "S_SUB_CO_CI"},
    {"S_ADDK", "S_ADDK_CO"},
    {"DS_ADD_CO", "DS_ADD"},
    {"IMAGE_ATOMIC_ADD", "IMAGE_ATOMIC_ADD_UINT"},
    {"UINT_FLT", "FLT"},
    {"SMIN", "MIN_INT"},
    {"UMIN", "MIN_UINT"},
    {"SMAX", "MAX_INT"},
    {"UMAX", "MAX_UINT"},
    {"FMIN", "MIN_FLT"},
    {"FMAX", "MAX_FLT"},
    {"WAITCNT_DEPCTR", "WAIT_ALU"},
    {"LDS_PARAM", "DS_PARAM"},
    {NULL, NULL},
};

#define CACHE_FIELDS(position)                                                                               \
    FIELD(fields.memory.scope, position, 2), FIELD(fields.memory.glc, (position) + 2, 1),                    \
        FIELD(fields.memory.slc, (position) + 3, 1), FIELD(fields.memory.dlc, (position) + 4, 1)
#define RESOURCE_FIELDS                                                                                      \
    VGPR(destination, 32), FIELD(sources[1], 41, 9), CACHE_FIELDS(50), VGPR(sources[0], 64)
#define BUFFER_FIELDS                                                                                        \
    FIELD(sources[2], 0, 7), RESOURCE_FIELDS, FIELD(fields.memory.format, 55, 7),                            \
        FIELD(fields.memory.has_offset, 62, 1), FIELD(fields.memory.has_index, 63, 1),                       \
        FIELD(fields.immediate, 72, 24)
#define IMAGE_FIELDS                                                                                         \
    FIELD(fields.memory.dimension, 0, 3), FIELD(fields.memory.has_halves, 5, 1),                             \
        FIELD(fields.memory.mask, 22, 4), RESOURCE_FIELDS, FIELD(addresses[0], 72, 8),                       \
        FIELD(addresses[1], 80, 8), FIELD(addresses[2], 88, 8)
#define FLAT_FIELDS                                                                                          \
    FIELD(sources[1], 0, 7), CACHE_FIELDS(50), VGPR(sources[0], 64), SIGNED(fields.immediate, 72, 24)

const AmdGeneration amd_rdna4 = {
    SINCE_RDNA3,
    .numbers = numbers,
    .opcodes = opcodes,
    FLAT_DATA(55, 32),
    .renamings = {amd_rdna3_renamings, renamings},
    .has_scopes = true,
    .export_ready_event = 2,
    .image = {57, 111, 5, 14},
    .named_addresses = 4,

    .layouts[AMD_SMEM] = {0xf4000000, 0xfc000000, 2, 13, 6,
                          .fields = AMD_FIELDS(PART(sources[0], 0, 6, 1), FIELD(destination, 6, 7),
                                               FIELD(fields.memory.scope, 21, 2),
                                               FIELD(fields.immediate, 32, 23), FIELD(sources[1], 57, 7)),
                          .max_offset = 0x7fffff},
    .layouts[AMD_LDSDIR] = {0xce000000, 0xff000000, 1, 20, 2,
                            .fields =
                                AMD_FIELDS(PARAMETER_FIELDS, FIELD(fields.parameter.skips_memory, 23, 1))},
    .layouts[AMD_MUBUF] = {0xc4000000, 0xfc200000, 3, 14, 7, .fields = AMD_FIELDS(BUFFER_FIELDS),
                           .max_offset = 0x7fffff},
    .layouts[AMD_MTBUF] = {0xc4200000, 0xfc200000, 3, 14, 4, .fields = AMD_FIELDS(BUFFER_FIELDS),
                           .max_offset = 0x7fffff},
    .layouts[AMD_MIMG] = {0xd0000000, 0xfc000040, 3, 14, 8,
                          .fields = AMD_FIELDS(IMAGE_FIELDS, FIELD(fields.memory.residency, 55, 1))},
    .layouts[AMD_VSAMPLE] = {0xe4000000, 0xfc000040, 3, 14, 8,
                             .fields = AMD_FIELDS(IMAGE_FIELDS, FIELD(fields.memory.residency, 3, 1),
                                                  FIELD(fields.memory.unnormalized, 13, 1),
                                                  FIELD(sources[2], 55, 9))},
    .layouts[AMD_GLOBAL] = {0xee000000, 0xff000000, 3, 14, 8, .fields = AMD_FIELDS(FLAT_FIELDS),
                            .max_offset = 0x7fffff},
    .layouts[AMD_SCRATCH] = {0xed000000, 0xff000000, 3, 14, 8,
                             .fields = AMD_FIELDS(FLAT_FIELDS, FIELD(fields.memory.has_offset, 49, 1)),
                             .max_offset = 0x7fffff},
};
