/* What a driver has to set up to run the code: BackendJob.launch. Registers are numbered as in isa.h. */
#pragma once

#include "adreno/chip.h"
#include "adreno/isa.h"
#include "backend/lower/intrinsics.h"
#include "backend/modes.h"

/* ---- Between the stages before the rasterizer: see docs/adreno-stages.md ---- */

/* These go on from LowerSystemValue. */
typedef enum {
    /* In r0.x to r0.z, where a stage leaves them for the one that its wave goes on as. With a control shader
     * they are the header, the patch's number and its primitive ID; with a geometry shader the header, the
     * primitive ID and the view. */
    ADRENO_HEADER = LOWER_SYSTEM_VALUE_COUNT,
    ADRENO_CHAINED_Y,
    ADRENO_CHAINED_Z,
    ADRENO_PATCH_NUMBER,    /* of an evaluation shader */
    ADRENO_STAGE_PARAMETER, /* a driver's value, whose component is an AdrenoStageParameter */
    ADRENO_SLOT_PLACE,      /* likewise: the entry of the previous stage's AdrenoLayout.places */
    ADRENO_VALUE_COUNT,
} AdrenoValue;

/* The lowest bit of each field. A control shader that shares its memory has the primitive in the last. */
enum {
    ADRENO_HEADER_PRIMITIVE = 0,
    ADRENO_HEADER_VERTEX = 6,
    ADRENO_HEADER_INVOCATION = 11,
    ADRENO_HEADER_THREAD = 16
};

typedef enum {
    ADRENO_PRIMITIVE_STRIDE, /* bytes of local memory */
    ADRENO_VERTEX_STRIDE,    /* likewise */
    ADRENO_PATCH_STRIDE,     /* words */
    ADRENO_PATCH_VERTICES,   /* that the stage reads */
    ADRENO_PATCHES_ADDRESS,  /* and its upper half */
    ADRENO_LEVELS_ADDRESS = ADRENO_PATCHES_ADDRESS + 2,
} AdrenoStageParameter;

enum { ADRENO_CHAINED_REGISTERS = 3, ADRENO_MOST_POSITIONS = 16, ADRENO_VERTEX_STARTS_STRIP = 4 };

/* These go on from LowerSlot. */
typedef enum {
    ADRENO_SLOT_VERTEX_FLAGS = LOWER_SLOT_COUNT, /* the stream, and ADRENO_VERTEX_STARTS_STRIP */
    ADRENO_SLOT_CHAIN,                           /* from ADRENO_HEADER on */
    ADRENO_SLOT_FURTHER_POSITIONS,               /* from view 1 on */
    ADRENO_SLOT_COUNT = ADRENO_SLOT_FURTHER_POSITIONS + ADRENO_MOST_POSITIONS - 1,
} AdrenoSlot;

/* Of the outputs that a stage leaves in memory: in bytes for a vertex, and in words for a patch. */
typedef struct {
    uint64_t slots;
    uint32_t places[LOWER_SLOT_COUNT];
    uint32_t size;
    uint32_t patch_locations; /* which come first */
} AdrenoLayout;

/* A patch's primitive ID, and then its outer and inner levels. */
static inline uint32_t adreno_level_words(StageDomain domain)
{
    return 1 + modes_outer_levels(domain) + modes_inner_levels(domain);
}

/* ---- Any stage ---- */

typedef enum {
    ADRENO_INPUT_ATTRIBUTE, /* `index` is its location */
    /* `index` is a LowerSystemValue or an AdrenoValue. The fragment's x and y are integers in 1/16 pixel; the
     * sample's index and the facing are halves, and a front face has 0. The shading rate has its width in the
     * low two bits. */
    ADRENO_INPUT_SYSTEM,
    ADRENO_INPUT_PREFETCH, /* `index` is in AdrenoLaunch.prefetches. Awaited with (sy) */
} AdrenoInputKind;

/* A run of registers that is loaded before the start, or collected at `end`. */
typedef struct {
    uint8_t kind;  /* of an input: AdrenoInputKind */
    uint8_t index; /* of an output: its LowerSlot or AdrenoSlot */
    uint8_t first_register;
    uint8_t mask; /* component i is in first_register + i */
    bool is_half;
    uint8_t aliased_mask; /* of a colour: the further components that alias.rt supplies */
} AdrenoPort;

static inline AdrenoOperand adreno_port_register(const AdrenoPort *port)
{
    return adreno_register(port->first_register, port->is_half);
}

/* A 2D sample at two consecutive varyings. */
typedef struct {
    uint32_t varying;
    uint32_t texture_base, texture, sampler_base, sampler;
    uint8_t type; /* AdrenoType */
} AdrenoPrefetch;

typedef struct {
    uint8_t slot, component;
    bool is_flat;
} AdrenoVarying;

/* Each bindless base is an array of descriptors: one set, but for the last, which holds all further sets in
 * order. A combined image sampler takes two descriptors: the image, then the sampler. */
typedef struct {
    uint32_t set, binding, count;
    uint32_t base, first, stride;
} AdrenoBinding;

/* A value that the driver writes to the const file. */
typedef struct {
    /* A LowerSystemValue or an AdrenoValue. LOWER_WORKGROUP_ID stands for the base of the dispatch, and
     * LOWER_SUBGROUP_ID for the logarithm of the wave size. */
    uint8_t value;
    uint8_t component;
} AdrenoDriverValue;

enum { ADRENO_DESCRIPTOR_SIZE = 64 /* bytes, of every kind */, ADRENO_COLOUR_COUNT = 8 };

/* The uniform buffers that are not bindless. */
enum { ADRENO_CONSTANT_BUFFER, ADRENO_DRIVER_BUFFER };

typedef struct {
    const AdrenoChip *chip;
    AdrenoFootprint footprint;
    uint32_t private_size;     /* bytes for each fiber */
    uint8_t workgroup_id_mask; /* the components needed in r48.x to r48.z, which lack the base */

    ARRAY(AdrenoPort) inputs, outputs;
    ARRAY(AdrenoPrefetch) prefetches;
    LowerSystemValue prefetch_barycentrics; /* in r0.x */
    ARRAY(AdrenoVarying) varyings;          /* by the location that bary.f names */
    ARRAY(AdrenoBinding) bindings;
    Words constant_data; /* ADRENO_CONSTANT_BUFFER */
    bool has_early_preamble;

    bool continues;       /* it runs in the waves of the stage before it */
    uint8_t handed_over;  /* if not 0, its waves go on as the next stage, with so many registers */
    uint8_t served_views; /* if not 0, one fiber does the work of so many */
    AdrenoLayout layout;

    /* The const file, in components: push constants, driver values, what the preamble writes, literals.
     * Some chips' preambles fetch the first by stsc, the second from ADRENO_DRIVER_BUFFER, and store the
     * last. */
    uint32_t push_words;
    ARRAY(AdrenoDriverValue) driver_values;
    uint32_t first_literal;
    Words literals;
} AdrenoLaunch;

/* The const file is handed out four rows at a time. */
static inline uint32_t adreno_const_rows(const AdrenoLaunch *launch)
{
    return round_up(divide_up(launch->first_literal + launch->literals.count, 4), 4);
}

static inline AdrenoOpcode adreno_last_opcode(const AdrenoLaunch *launch)
{
    return launch->handed_over ? OP_CHSH : OP_END;
}
