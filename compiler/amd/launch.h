/* What a driver would have to set up to run a program: the calling convention of docs/amd.md as data. */
#pragma once

#include "amd/isa.h"
#include "backend/lower/lower.h"

typedef enum {
    /* User SGPRs, which the driver fills. Addresses take two. */
    AMD_ARGUMENT_SCRATCH_BASE,
    AMD_ARGUMENT_TABLE, /* see AMD_TABLE_* */
    AMD_ARGUMENT_SET,   /* of number `index` */
    AMD_ARGUMENT_PUSH_ADDRESS,
    AMD_ARGUMENT_PUSH_WORD, /* the word `index` of the push constants */
    /* The LowerSystemValue `index`, in either file. Vertex and instance index lack their bases, the last
     * fragment coordinate is w, and the facing is a float that is positive in front. */
    AMD_ARGUMENT_SYSTEM_VALUE,
    /* Filled by the hardware. */
    AMD_ARGUMENT_PRIMITIVE_MASK,
    AMD_ARGUMENT_WORKGROUP_INFO, /* the wave's number in bits 20 to 24 */
    AMD_ARGUMENT_SCRATCH_OFFSET,
    AMD_ARGUMENT_ANCILLARY,     /* shading rate in bits 2 to 5, sample number in bits 8 to 11 */
    AMD_ARGUMENT_FIRST_CORNERS, /* two bits of LOWER_FIRST_CORNER for each quad: LOAD_PROVOKING_VTX */
} AmdArgumentKind;

typedef struct {
    AmdArgumentKind kind;
    uint32_t index, component;
    uint16_t reg; /* from AMD_VGPR for a VGPR */
    uint8_t size;
} AmdArgument;

/* Byte offsets in the driver's table. */
enum {
    AMD_TABLE_CONSTANT_DATA = 0,     /* a buffer descriptor */
    AMD_TABLE_SAMPLE_POSITIONS = 16, /* 16 pairs of floats */
    AMD_TABLE_VERTEX_BUFFERS = 256,  /* a descriptor for each binding, with its stride */
    AMD_TABLE_SETS = 768,            /* an address for each set; read for those that have no user SGPRs */
    AMD_MAX_VERTEX_BINDINGS = 32,
    AMD_MAX_SETS = 32,
};

/* Bytes. In a combined image sampler the sampler follows the image. */
enum { AMD_BUFFER_DESCRIPTOR_SIZE = 16, AMD_IMAGE_DESCRIPTOR_SIZE = 32, AMD_SAMPLER_DESCRIPTOR_SIZE = 16 };

typedef struct {
    uint32_t offset, stride; /* within the set */
} AmdBindingPlace;

typedef enum {
    AMD_COLOR_NONE,
    AMD_COLOR_32,
    AMD_COLOR_FLOAT16,
    AMD_COLOR_UNORM16,
    AMD_COLOR_SNORM16,
    AMD_COLOR_UINT16,
    AMD_COLOR_SINT16,
} AmdColorExport;

/* The MODE register has one setting for 32 bits, and one for 16 and 64. IEEE is off, DX10_CLAMP on. */
typedef struct {
    bool keeps_denormals, rounds_to_zero;
} AmdFloatMode;

typedef struct {
    const Lowering *lowering; /* stage, workgroup size, bindings, constant data */
    ARRAY(AmdArgument) arguments;
    AmdBindingPlace *bindings; /* for each of lowering->bindings */
    /* The LowerSlot of each parameter that a vertex shader exports or a fragment shader interpolates. */
    uint8_t parameters[LOWER_SLOT_COUNT];
    uint32_t parameter_count;
    /* What each position export holds: LOWER_SLOT_POSITION, _POINT_SIZE (with shading rate, layer and
     * viewport), _DISTANCES0 or _DISTANCES1. */
    uint8_t positions[4];
    AmdColorExport colors[VKREFIT_MAX_COLOR_ATTACHMENTS];
    AmdFloatMode float_modes[2];
    uint32_t vgpr_count;
    uint32_t shared_vgpr_count; /* above those: both halves of a wave of 64 see the same words in them */
    uint32_t scratch_size;      /* bytes for each invocation, spills included */
} AmdLaunch;

static inline AmdFloatMode amd_float_mode(const AmdLaunch *launch, AmdType type)
{
    return launch->float_modes[type != AMD_F32];
}

/* NULL if the program does not take it. */
const AmdArgument *amd_find_argument(const AmdLaunch *launch, AmdArgumentKind kind, uint32_t index,
                                     uint32_t component);

/* ---- formats.c ---- */

typedef struct {
    AmdBufferFormat layout; /* no channels if the format is not known */
    bool is_bgr;
} AmdVertexFormat;

AmdVertexFormat amd_vertex_format(uint32_t vulkan_format);
/* How to export to an attachment, and how many channels it has. */
AmdColorExport amd_color_export(uint32_t vulkan_format, unsigned *channels);
