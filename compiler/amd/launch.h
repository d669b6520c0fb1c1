/* What RADV sets up to run a program: the calling convention of docs/amd-stages.md as data. */
#pragma once

#include "amd/chip.h"
#include "backend/lower/lower.h"

typedef enum {
    /* User SGPRs, which the driver fills. These two are addresses of 64 bits. */
    AMD_ARGUMENT_SCRATCH_BASE,
    AMD_ARGUMENT_TABLE, /* a descriptor for each AmdRing */
    /* These are the low halves of addresses: see AMD_ADDRESS_HIGH. */
    AMD_ARGUMENT_SET,       /* of number `index` */
    AMD_ARGUMENT_SET_TABLE, /* a word for each set, in place of those if they do not all fit */
    AMD_ARGUMENT_PUSH_ADDRESS,
    AMD_ARGUMENT_DYNAMIC_BUFFERS,  /* their descriptors, which hold the dynamic offsets */
    AMD_ARGUMENT_VERTEX_BUFFERS,   /* likewise: see AmdLaunch.vertex_buffers */
    AMD_ARGUMENT_FEEDBACK_BUFFERS, /* likewise */
    AMD_ARGUMENT_FEEDBACK_STATE,   /* for each buffer, whose turn it is and the bytes written */
    AMD_ARGUMENT_QUERIES,          /* see AMD_GENERATED_COUNTERS */
    /* These are values. */
    AMD_ARGUMENT_PUSH_WORD,     /* the word `index` of the push constants */
    AMD_ARGUMENT_STATE,         /* AmdState bits, and in the lowest two the vertices of a primitive */
    AMD_ARGUMENT_CULL_SETTINGS, /* AmdCullSetting bits */
    AMD_ARGUMENT_VIEWPORT,      /* `index` 0 and 1 scale x and y to samples, and 2 and 3 are added then */
    AMD_ARGUMENT_RING_ENTRY,    /* of the first task workgroup, or of the one that launched this mesh */
    /* The LowerSystemValue `index`, in either file. Vertex and instance index lack their bases, the last
     * fragment coordinate is w, and the facing is a float that is positive in front. */
    AMD_ARGUMENT_SYSTEM_VALUE,

    /* SGPRs that the hardware fills. An offset is that of the workgroup's or wave's part of a ring. */
    AMD_ARGUMENT_PRIMITIVE_MASK,
    AMD_ARGUMENT_WORKGROUP_INFO, /* the wave's number in bits 20 to 24 */
    AMD_ARGUMENT_SCRATCH_OFFSET,
    AMD_ARGUMENT_COLLISION,     /* which waves overlap this one: see select_interlock.c */
    AMD_ARGUMENT_FIRST_CORNERS, /* two bits of LOWER_FIRST_CORNER for each quad: LOAD_PROVOKING_VTX */
    AMD_ARGUMENT_GROUP_INFO,    /* the workgroup's turn in bits 0 to 11; see AMD_GROUP_VERTICES_BIT */
    AMD_ARGUMENT_WAVE_INFO,     /* a byte for each half's count of lanes, a legacy wave's ID, and see
                                   AMD_WAVE_NUMBER_BIT */
    AMD_ARGUMENT_HULL_WAVE,     /* its number, in bits 0 to 2 */
    AMD_ARGUMENT_PATCH_OFFSET,  /* or x and y of a mesh workgroup's ID, in 16 bits each */
    AMD_ARGUMENT_LEVELS_OFFSET,
    AMD_ARGUMENT_ATTRIBUTE_OFFSET, /* in 15 bits and units of 512 bytes; from bit 16, z of that ID */
    AMD_ARGUMENT_EMITTED_OFFSET,
    AMD_ARGUMENT_FEEDBACK_INFO,   /* see AMD_FEEDBACK_VERTICES_BIT */
    AMD_ARGUMENT_FEEDBACK_VERTEX, /* how many were captured before the wave's */
    AMD_ARGUMENT_FEEDBACK_OFFSET, /* in words, in buffer `index` */

    /* VGPRs. */
    AMD_FIRST_VECTOR_ARGUMENT,
    /* Shading rate in bits 2 to 5, sample number in 8 to 11, layer in 16 to 28. */
    AMD_ARGUMENT_ANCILLARY = AMD_FIRST_VECTOR_ARGUMENT,
    AMD_ARGUMENT_VERTICES, /* see amd_vertex_field(); in a copy shader, the vertex's word in the ring */
    AMD_ARGUMENT_INVOCATION,
    AMD_ARGUMENT_PATCH_ID,
    AMD_ARGUMENT_PATCH_IN_GROUP,
    AMD_ARGUMENT_HULL_IDS, /* the patch in the workgroup, and in bits 8 to 12 the invocation */
    AMD_ARGUMENT_THREAD,
    AMD_ARGUMENT_KIND_COUNT,
} AmdArgumentKind;

/* Where fields start. The counts of a group are of what it may export, and have 9 bits. */
enum {
    AMD_GROUP_VERTICES_BIT = 12,
    AMD_GROUP_PRIMITIVES_BIT = 22,
    AMD_WAVE_NUMBER_BIT = 24,
    AMD_WAVE_COUNT_BIT = 28,
    AMD_FEEDBACK_VERTICES_BIT = 16, /* how many of the wave's fit */
    AMD_FEEDBACK_STREAM_BIT = 24,
    AMD_CULL_PRECISION_BIT = 24,       /* the signed exponent of the rasterizer's precision */
    AMD_ALLOCATED_PRIMITIVES_BIT = 12, /* of m0, after the vertices */
};

typedef enum {
    AMD_CULL_FRONT = 1 << 0,
    AMD_CULL_BACK = 1 << 1,
    AMD_FRONT_IS_COUNTERCLOCKWISE = 1 << 2,
    AMD_CULL_SMALL = 1 << 3,
} AmdCullSetting;

typedef enum {
    AMD_QUERIES_STATISTICS = 1 << 6, /* primitives and invocations, in the first two words of the GDS */
    AMD_QUERIES_GENERATED = 1 << 7,
    AMD_QUERIES_WRITTEN = 1 << 8,
} AmdState;

/* Bytes from AMD_ARGUMENT_QUERIES to a word for each stream. */
enum { AMD_GENERATED_COUNTERS = 8, AMD_WRITTEN_COUNTERS = 24 };

/* What a workgroup finds of all its patches. One less is m0 of AMD_MESSAGE_LEVELS. */
typedef enum { AMD_ALL_DISCARDED = 1 << 0, AMD_ALL_ONE = 1 << 1 } AmdVote;

enum { AMD_MAX_THREADS = 256, AMD_STREAMS = 4, AMD_GDS_SIZE = 256 };
enum { AMD_PASS_TURN_ON = 3 << 8 }; /* the offset of the ds_ordered_count that ends a turn */
#define AMD_NULL_PRIMITIVE 0x80000000U

typedef struct {
    AmdArgumentKind kind;
    uint32_t index, component;
    uint16_t reg; /* from AMD_VGPR for a VGPR */
    uint8_t size;
} AmdArgument;

/* The driver keeps descriptors and push constants within 4 GiB, so the code supplies the high half. */
#define AMD_ADDRESS_HIGH 0xffff8000U

/* The entries of the driver's table, of 16 bytes each. */
typedef enum {
    AMD_RING_SCRATCH,
    AMD_RING_TO_COPY = 3, /* the next one, as the copy shader reads it */
    AMD_RING_EMITTED,
    AMD_RING_LEVELS,
    AMD_RING_PATCHES,
    AMD_RING_DRAWS,
    AMD_RING_PAYLOADS,
    AMD_RING_ATTRIBUTES = 10,
    AMD_RING_SAMPLE_POSITIONS, /* no descriptor, but 16 pairs of floats */
} AmdRing;

enum { AMD_MAX_VERTEX_BINDINGS = 32, AMD_MAX_SETS = 32 };

/* Bytes. */
enum { AMD_BUFFER_DESCRIPTOR_SIZE = 16, AMD_IMAGE_DESCRIPTOR_SIZE = 32, AMD_SAMPLER_DESCRIPTOR_SIZE = 16 };

/* The last word of a descriptor for plain bytes: all channels in order, and a bounds check by offset. */
enum { AMD_RAW_BUFFER_RDNA2 = 0x31016fac, AMD_RAW_BUFFER = 0x30016fac };

/* The LowerBinding.type of the driver's own buffers. Its `binding` is the AmdArgumentKind of their address.
 */
enum { AMD_DRIVER_BUFFERS = 0x7fffff00 };

/* Where a binding's descriptors lie, or the bytes of an inline uniform block. In a combined image sampler,
 * the sampler comes last. */
typedef struct {
    uint32_t offset, stride;
    AmdArgumentKind base;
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

typedef enum {
    AMD_COMPUTE, /* also for task shaders */
    AMD_PIXEL,
    AMD_LEGACY_VERTEX,
    /* These start with exec undefined, and may run two stages. */
    AMD_LEGACY_GEOMETRY,
    AMD_HULL,
    AMD_NGG,
} AmdHardwareStage;

_Static_assert(LOWER_SLOT_COUNT < 64, "sets of slots are words of 64 bits, and a place is a byte");

static inline uint64_t amd_slot_bit(unsigned slot)
{
    return UINT64_C(1) << slot;
}

/* Of 4 * slot + component, where only `slots` have room and lie `stride` bytes apart. */
static inline uint32_t amd_place_offset(uint64_t slots, uint32_t place, uint32_t stride)
{
    return stride * __builtin_popcountll(slots & (amd_slot_bit(place / 4) - 1)) + 4 * (place % 4);
}

static inline uint32_t amd_place_alignment(uint32_t place)
{
    return place % 2 ? 4 : place % 4 ? 8 : 16;
}

/* The vertices of a program's first half in shared memory, by thread. */
typedef struct {
    uint64_t slots;
    uint32_t start, stride;
} AmdSharedInputs;

/* A workgroup's part of the ring. The arrays are for the vertices, and then for the patches. */
typedef struct {
    uint64_t slots[2];
    uint32_t strides[2]; /* from one slot to the next; an element has 16 bytes in each */
    uint32_t vertices, patches;
} AmdPatchRing;

static inline uint32_t amd_patch_ring_offset(const AmdPatchRing *ring, unsigned part, uint32_t place)
{
    return part * ring->strides[0] * __builtin_popcountll(ring->slots[0]) +
           amd_place_offset(ring->slots[part], place, ring->strides[part]);
}

typedef struct {
    const Lowering *lowering; /* stage, bindings, shared size, constant data */
    AmdHardwareStage hardware_stage;
    VkrefitStage first_stage;              /* the lowering's, unless the program has a first half */
    uint32_t workgroup_size;               /* in threads */
    uint32_t max_vertices, max_primitives; /* that a workgroup takes in, or that a mesh has */
    uint32_t primitive_vertices;           /* of those that it exports */
    bool has_dynamic_topology;
    bool is_passthrough; /* a thread's primitive comes packed, ready to be exported */
    bool culls;
    bool splits_invocations; /* of a geometry shader: each gets a workgroup */
    bool votes_on_levels;
    bool has_one_row; /* it counts on its mesh workgroups being launched along x only */
    AmdSharedInputs inputs;
    AmdPatchRing patch_ring;
    uint32_t stream_strides[AMD_STREAMS]; /* a lane's bytes in AMD_RING_EMITTED */

    ARRAY(AmdArgument) arguments;
    AmdBindingPlace *bindings; /* for each of lowering->bindings */
    /* A descriptor for each bit, in order: of a vertex binding, or with robust access of a location. */
    uint32_t vertex_buffers;
    /* The LowerSlot of each parameter that a vertex shader exports or a fragment shader interpolates. */
    uint8_t parameters[LOWER_SLOT_COUNT];
    uint32_t parameter_count;
    uint32_t vertex_parameter_count; /* those after them belong to primitives */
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

/* The bits of the AMD_ARGUMENT_VERTICES with the index `word`. */
typedef struct {
    uint8_t word, offset, size;
} AmdVertexField;

/* Where a primitive's thread finds the number of the thread that has one of its vertices. */
AmdVertexField amd_vertex_field(const AmdChip *chip, const AmdLaunch *launch, unsigned vertex);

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

enum { AMD_SAMPLER_TRUNCATES = 27 }; /* a bit of its first word */

/* `members` are those of VkrefitBinding.sampler. */
void amd_encode_sampler(const AmdChip *chip, const uint32_t *members, uint32_t words[4]);
