/* The intrinsics of the lowered IR: all that is not arithmetic or control flow.
 *
 * Every operand is a scalar. A result may be a vector, which only IR_EXTRACT reads. Below, operands are in
 * parentheses and literals in brackets. */
#pragma once

#include "ir/builder.h"

enum { LOWER_MAX_SUBGROUP_SIZE = 128 }; /* as many lanes as SPIR-V's ballots have */

typedef enum {
    /* ---- Inputs and outputs, one 32-bit component each ---- */
    LOWER_SYSTEM_VALUE,    /* [LowerSystemValue, component] */
    LOWER_ATTRIBUTE,       /* [location, component] -> f32 or i32 */
    LOWER_FLAT_INPUT,      /* [slot, component] -> f32 or i32 */
    LOWER_VERTEX_INPUT,    /* [slot, component, vertex of the primitive] -> f32 or i32 */
    LOWER_INTERPOLATE,     /* [slot, component, one of the six barycentric system values] -> f32 */
    LOWER_INTERPOLATE_AT,  /* (i, j) [slot, component] -> f32 */
    LOWER_SAMPLE_POSITION, /* (sample) [component] -> f32 from 0 to 1 */
    /* (value) [slot, component, stream]. The invocation's own: see lower.h for where. A colour may be f16. */
    LOWER_OUTPUT,

    /* (array element) -> an i32 that only memory and image intrinsics use. See lower_descriptor(). */
    LOWER_DESCRIPTOR,

    /* ---- Memory: see lower_access() ---- */
    LOWER_LOAD,        /* -> one to four i32 */
    LOWER_STORE,       /* of one to four i32 */
    LOWER_ATOMIC,      /* -> the old value: one i32, or two if `size` is 8 */
    LOWER_BUFFER_SIZE, /* (descriptor) -> bytes */
    /* [LowerBarrier bits, the bits 1 << LowerSpace of the memory that it orders] */
    LOWER_BARRIER,
    LOWER_CLOCK, /* -> two i32, low and high, of a clock that the whole device shares */

    /* ---- Images: see lower_image(). A texel is four f32, i32 or f16; see lower_used_lanes() ---- */
    LOWER_SAMPLE,        /* one lane with `compare`. Takes derivatives unless it has `lod` or `ddx` */
    LOWER_GATHER,        /* of `component`, from level 0 */
    LOWER_FETCH,         /* a sampled image, input attachment or uniform texel buffer */
    LOWER_QUERY_LOD,     /* -> two f32, as OpImageQueryLod */
    LOWER_IMAGE_LOAD,    /* a storage image or storage texel buffer; a cube comes as a 2D array */
    LOWER_IMAGE_STORE,   /* of `data_count` channels */
    LOWER_IMAGE_ATOMIC,  /* -> one i32, or two on a 64-bit image */
    LOWER_IMAGE_SIZE,    /* -> one to three i32, as OpImageQuerySizeLod (`lod` may be absent) */
    LOWER_IMAGE_LEVELS,  /* -> i32 */
    LOWER_IMAGE_SAMPLES, /* -> i32 */

    /* ---- Fragments ---- */
    LOWER_DERIVATIVE, /* (f32) [0 for x or 1 for y, whether it is fine] */
    /* (condition) Ends the invocations for which it holds. A target may treat it as LOWER_DEMOTE: one that is
     * in a loop is followed by breaks. */
    LOWER_DISCARD,
    LOWER_DEMOTE,    /* (condition) Turns them into helpers */
    LOWER_IS_HELPER, /* -> bool, which a demotion changes */

    /* ---- Subgroups. Values are i32, or f32 for float reductions ---- */
    LOWER_ELECT,          /* -> bool */
    LOWER_ANY,            /* (bool) -> bool */
    LOWER_ALL,            /* (bool) -> bool */
    LOWER_BALLOT,         /* (bool) -> `ballot_words` i32 */
    LOWER_READ_FIRST,     /* (value) */
    LOWER_READ_LANE,      /* (value, lane); the lane is the same for all, though it may count as divergent */
    LOWER_SHUFFLE,        /* (value, lane) [whether that is the own lane plus or xor a uniform value] */
    LOWER_QUAD_BROADCAST, /* (value) [lane in the quad] */
    LOWER_QUAD_SWAP,      /* (value) [what the lane is xored with: 1, 2 or 3] */
    LOWER_QUAD_ANY,       /* (bool) -> bool, of the quad's active lanes */
    /* (value) [signed distance, cluster size] From the lane that much higher, around the cluster or the whole
     * subgroup, whichever is smaller. */
    LOWER_ROTATE,
    /* (words) -> the ballot of the lanes with the same words. This, and a key of one word after the value of
     * a reduction or scan, last only until lower_lane_loops(). */
    LOWER_MATCH,
    /* (value) [IrOp, cluster size or 0]. See lower_identity(). */
    LOWER_REDUCE,
    LOWER_INCLUSIVE_SCAN, /* (value) [IrOp] */
    LOWER_EXCLUSIVE_SCAN, /* (value) [IrOp] */
    LOWER_COUNT_BELOW, /* (one or two words of a ballot) -> how many of its bits lie below the lane's own */

    /* ---- Tessellation, geometry and mesh shaders. For the first three see lower_indexed() ---- */
    LOWER_LOAD_INPUT,  /* -> f32 or i32 */
    LOWER_LOAD_OUTPUT, /* -> f32 or i32 */
    LOWER_STORE_OUTPUT,
    LOWER_EMIT_VERTEX,     /* [stream] Takes that stream's outputs, and leaves all of them undefined */
    LOWER_END_PRIMITIVE,   /* [stream] */
    LOWER_SET_MESH_COUNTS, /* (vertices, primitives) */

    LOWER_INTRINSIC_COUNT,
    /* A target's own intrinsics have ids from here. One is divergent if an operand is, or if its id has the
     * bit LOWER_TARGET_DIVERGENT. */
    LOWER_FIRST_TARGET_INTRINSIC = 0x100,
    LOWER_TARGET_DIVERGENT = 0x200,
    LOWER_NO_INTRINSIC = 0xffff,
} LowerIntrinsic;

/* As Vulkan defines the built-in of that name; i32 unless noted. All others are computed from these. */
typedef enum {
    LOWER_VERTEX_INDEX,   /* with its base */
    LOWER_INSTANCE_INDEX, /* likewise */
    LOWER_BASE_VERTEX,
    LOWER_BASE_INSTANCE,
    LOWER_DRAW_INDEX,
    LOWER_VIEW_INDEX,
    LOWER_HEAP_ADDRESS, /* four: low and high of the resource heap, then of the sampler heap */
    LOWER_LAST_VERTEX,  /* of the primitive being drawn: 0 for points, 1 for lines and 2 for triangles */

    LOWER_FRAG_COORD,   /* four f32; the last is 1/w */
    LOWER_FRONT_FACING, /* bool */
    LOWER_SAMPLE_ID,
    LOWER_SAMPLE_MASK_IN,
    LOWER_SHADING_RATE,
    LOWER_FULLY_COVERED, /* not 0 if so */
    LOWER_FIRST_CORNER,  /* which of p0, p1 and p2 below is a triangle's first vertex; the others follow */
    /* Barycentrics, two f32 each: an input is p0 + i * (p1 - p0) + j * (p2 - p0). */
    LOWER_PERSPECTIVE_CENTER,
    LOWER_PERSPECTIVE_CENTROID,
    LOWER_PERSPECTIVE_SAMPLE,
    LOWER_LINEAR_CENTER,
    LOWER_LINEAR_CENTROID,
    LOWER_LINEAR_SAMPLE,

    LOWER_LOCAL_ID,        /* three */
    LOWER_WORKGROUP_ID,    /* three */
    LOWER_WORKGROUP_COUNT, /* three */
    LOWER_SUBGROUP_ID,
    LOWER_SUBGROUP_SIZE, /* only if LowerOptions leaves it open */
    LOWER_SUBGROUP_LANE,

    LOWER_INVOCATION_ID,
    LOWER_PRIMITIVE_ID, /* a fragment shader gets it as an input instead */
    LOWER_PATCH_VERTICES,
    LOWER_TESS_COORD, /* two f32; the third follows from them */

    LOWER_SYSTEM_VALUE_COUNT,
} LowerSystemValue;

/* Four components each. Those below LOWER_LOCATION_COUNT are locations; the second source of dual-source
 * blending is location 1. */
typedef enum {
    LOWER_LOCATION_COUNT = 32,
    LOWER_SLOT_POSITION = LOWER_LOCATION_COUNT,
    LOWER_SLOT_POINT_SIZE,
    /* The clip distances. The cull distances follow them on the way into and out of the rasterizer. */
    LOWER_SLOT_DISTANCES0,
    LOWER_SLOT_DISTANCES1,
    LOWER_SLOT_LAYER,
    LOWER_SLOT_VIEWPORT,
    LOWER_SLOT_SHADING_RATE,
    LOWER_SLOT_PRIMITIVE_ID,
    LOWER_SLOT_POINT_COORD, /* an input only */
    LOWER_SLOT_VIEW_INDEX,  /* likewise, for a target that gets it as a varying */
    LOWER_SLOT_DEPTH,
    LOWER_SLOT_STENCIL,
    LOWER_SLOT_SAMPLE_MASK,
    LOWER_SLOT_CULL_DISTANCES0, /* where they do not follow the clip distances */
    LOWER_SLOT_CULL_DISTANCES1,
    LOWER_SLOT_OUTER_LEVELS, /* of tessellation */
    LOWER_SLOT_INNER_LEVELS,
    LOWER_SLOT_INDICES,        /* of a mesh primitive's vertices */
    LOWER_SLOT_CULL_PRIMITIVE, /* not 0 if so */
    LOWER_SLOT_MESH_GROUPS,    /* how many workgroups a task shader launches, in x, y and z */
    LOWER_SLOT_COUNT,
} LowerSlot;

typedef enum {
    LOWER_BARRIER_WORKGROUP = 1 << 0, /* waits for the whole workgroup, or patch */
    LOWER_BARRIER_ACQUIRE = 1 << 1,
    LOWER_BARRIER_RELEASE = 1 << 2,
    LOWER_BARRIER_DEVICE = 1 << 3, /* orders memory beyond the workgroup */
    /* With ACQUIRE, a fragment enters its critical section; with RELEASE, it leaves it. */
    LOWER_BARRIER_INTERLOCK = 1 << 7,
} LowerBarrier;

/* A LowerIntrinsic, a target's own id, or LOWER_NO_INTRINSIC. */
static inline unsigned lower_id(const IrValue *value)
{
    return value->op == IR_INTRINSIC ? value->intrinsic->info->id : LOWER_NO_INTRINSIC;
}

static inline uint32_t lower_literal(const IrValue *intrinsic, unsigned index)
{
    return intrinsic->intrinsic->literals[index];
}

static inline bool lower_is_system_value(const IrValue *value, LowerSystemValue which)
{
    return lower_id(value) == LOWER_SYSTEM_VALUE && lower_literal(value, 0) == which;
}

typedef struct {
    IrValue *operands[2]; /* NULL where absent */
    uint32_t literals[3];
    uint32_t bound; /* if not 0, a system value stays below this: ir_value_facts() reads it */
} LowerArguments;

/* Builds any intrinsic but those that have a struct of their own below. */
IrValue *lower_build(IrBuilder *builder, LowerIntrinsic id, const IrType *type, LowerArguments arguments);

IrValue *lower_build_match(IrBuilder *builder, const IrType *ballot, uint32_t count, IrValue *const *words);

/* One bit for each lane of a result that something reads. */
unsigned lower_used_lanes(const IrValue *value);

/* The bits that leave a reduction unchanged. `op` is iadd, imul, imin, imax, umin, umax, iand, ior, ixor,
 * fadd, fmul, nmin or nmax. */
uint64_t lower_identity(IrOp op, unsigned bit_size);

/* ---- Inputs and outputs by vertex, primitive or patch ---- */

/* Each rate has its own set of slots. */
typedef enum { LOWER_PER_VERTEX, LOWER_PER_PRIMITIVE, LOWER_PER_PATCH, LOWER_RATE_COUNT } LowerRate;

/* One component, at `place` + `offset` of an element's slots. */
typedef struct {
    LowerIntrinsic id;
    LowerRate rate;
    IrValue *element; /* which vertex or primitive; the constant 0 for a patch */
    uint32_t place;   /* 4 * slot + component */
    IrValue *offset;  /* in components, and never NULL */
    uint32_t span;    /* the offset stays below this, if the shader's indices are in bounds */
    IrValue *data;    /* f32 or i32 */
} LowerIndexed;

LowerIndexed lower_indexed(const IrValue *instruction);
IrValue *lower_build_indexed(IrBuilder *builder, const LowerIndexed *access, const IrType *type);
/* The bits 1 << LowerRate at which a stage may use one of the three intrinsics. */
unsigned lower_indexed_rates(VkrefitStage stage, LowerIntrinsic id);

/* 4 * slot + component, of any intrinsic that reads or writes an input or output. */
uint32_t lower_interface_place(const IrValue *instruction);
void lower_move_to_place(IrValue *instruction, uint32_t place);

/* ---- Descriptors ---- */

typedef enum {
    LOWER_UNIFORM_BUFFER,
    LOWER_STORAGE_BUFFER,
    LOWER_SAMPLED_IMAGE, /* also the image of a combined image sampler, and an input attachment */
    LOWER_SAMPLER,       /* also the sampler of a combined image sampler */
    LOWER_STORAGE_IMAGE,
    LOWER_UNIFORM_TEXELS,
    LOWER_STORAGE_TEXELS,
    LOWER_SAMPLE_MAP, /* says where a compressed image keeps each sample; only a target asks for it */
} LowerDescriptorKind;

typedef struct {
    uint32_t binding; /* in Lowering.bindings */
    LowerDescriptorKind kind;
    /* Without this, all active invocations have the same element, even if it counts as divergent. */
    bool is_non_uniform;
    IrValue *element;
} LowerDescriptor;

LowerDescriptor lower_descriptor(const IrValue *descriptor);
IrValue *lower_build_descriptor(IrBuilder *builder, const LowerDescriptor *descriptor);

/* ---- Memory ---- */

typedef enum {
    LOWER_SPACE_PUSH,
    LOWER_SPACE_UNIFORM,
    LOWER_SPACE_STORAGE,
    LOWER_SPACE_GLOBAL,
    LOWER_SPACE_SHARED,
    LOWER_SPACE_SCRATCH,  /* each invocation's own */
    LOWER_SPACE_CONSTANT, /* Lowering.constant_data */
    LOWER_SPACE_PAYLOAD,  /* what a task shader's workgroup hands to its mesh shaders */
    LOWER_SPACE_IMAGE,    /* these two are for barriers only */
    LOWER_SPACE_OUTPUT,
    LOWER_SPACE_COUNT,
} LowerSpace;

typedef enum {
    LOWER_ACCESS_READ_ONLY = 1 << 0, /* nothing writes this memory while the shader runs */
    LOWER_ACCESS_COHERENT = 1 << 1,  /* must pass the caches that other workgroups do not share */
    LOWER_ACCESS_VOLATILE = 1 << 2,
    /* A sample, gather, fetch or image load gives no texel, but an i32 that is 0 if the texels are resident.
     */
    LOWER_ACCESS_RESIDENCY = 1 << 3,
    LOWER_ACCESS_SINGLE = 1 << 6, /* is not merged with its neighbours */
    /* Of scratch that the target keeps in registers. Its offsets stay as they are. */
    LOWER_ACCESS_IN_REGISTERS = 1 << 7,
} LowerAccessFlag;

typedef enum {
    LOWER_ATOMIC_ADD,
    LOWER_ATOMIC_IMIN,
    LOWER_ATOMIC_IMAX,
    LOWER_ATOMIC_UMIN,
    LOWER_ATOMIC_UMAX,
    LOWER_ATOMIC_AND,
    LOWER_ATOMIC_OR,
    LOWER_ATOMIC_XOR,
    LOWER_ATOMIC_FMIN,
    LOWER_ATOMIC_FMAX,
    LOWER_ATOMIC_EXCHANGE,
    LOWER_ATOMIC_COMPARE_EXCHANGE, /* the data is the new value, then the comparand */
    LOWER_ATOMIC_FADD,
} LowerAtomic;

/* A load, store or atomic at byte `offset` + `constant_offset` of its space, buffer or address. */
typedef struct {
    LowerIntrinsic id;
    LowerSpace space;
    IrValue *descriptor; /* of a uniform or storage buffer */
    IrValue *address[2]; /* of global memory: low, high */
    /* Unsigned, and never NULL: the constant 0 if there is none. Its sum with `constant_offset` wraps only in
     * the spaces of LowerOptions.wrapping_spaces. */
    IrValue *offset;
    uint32_t constant_offset;
    /* Bytes a component: 4, or else 1 or 2 for one component that is zero-extended or cut; 8 for an atomic on
     * two words. `offset` and `constant_offset` are both multiples of this. */
    uint32_t size;
    uint32_t count;     /* of components loaded or stored */
    uint32_t alignment; /* of the sum, from `size` to 16 */
    /* Where known, the sum stays below this: the end of the member or variable. Else UINT32_MAX. */
    uint32_t limit;
    uint32_t flags; /* LowerAccessFlag bits */
    LowerAtomic atomic;
    IrValue *data[4]; /* i32 */
} LowerAccess;

static inline bool lower_is_access(unsigned id)
{
    return id == LOWER_LOAD || id == LOWER_STORE || id == LOWER_ATOMIC;
}

LowerAccess lower_access(const IrValue *instruction);
IrValue *lower_build_access(IrBuilder *builder, const LowerAccess *access);

/* ---- Images ---- */

typedef enum { LOWER_1D, LOWER_2D, LOWER_3D, LOWER_CUBE, LOWER_BUFFER } LowerDimension;

/* Absent operands are NULL. Coordinates, layer and level are f32 with a sampler, else i32. Projection is
 * divided out. A cube's coordinates and derivatives are directions, and a float layer is not yet rounded. */
typedef struct {
    LowerIntrinsic id;
    LowerDimension dimension;
    bool is_array, is_multisampled;
    uint32_t component; /* of a gather; of a store, whether its integers have a sign */
    uint32_t flags;     /* LowerAccessFlag bits */
    LowerAtomic atomic;
    uint32_t data_count;
    union {
        struct {
            IrValue *image, *sampler; /* descriptors */
            IrValue *coordinates[3], *layer;
            IrValue *compare, *bias, *lod, *min_lod, *sample;
            IrValue *offset[3]; /* i32; never in a fetch */
            IrValue *ddx[3], *ddy[3];
            IrValue *data[4]; /* f32 or i32; or f16, after precision.c */
        };
        IrValue *operands[24];
    };
} LowerImage;

static inline bool lower_is_image(unsigned id)
{
    return id >= LOWER_SAMPLE && id <= LOWER_IMAGE_SAMPLES;
}

LowerImage lower_image(const IrValue *instruction);
IrValue *lower_build_image(IrBuilder *builder, const LowerImage *image, const IrType *type);

static inline unsigned lower_coordinate_count(LowerDimension dimension)
{
    return dimension == LOWER_2D ? 2 : dimension == LOWER_3D || dimension == LOWER_CUBE ? 3 : 1;
}
