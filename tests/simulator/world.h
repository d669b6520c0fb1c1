/* The inside of a run: made-up inputs, and what the reference and the machine did to them. */
#pragma once

#include "simulator/simulator.h"

#include <math.h>

/* A scalar of the reference, with how far from it a right result may be. */
typedef struct {
    uint64_t bits;
    float error;             /* INFINITY if any result is right */
    unsigned float_size : 8; /* `error` is about floats of this size in `bits`, whatever their type; or 0 */
    unsigned input : 24;     /* if not 0, `bits` is yet to be made up: see world_resolve() */
    /* Of a float that was summed, whose terms a compiler may regroup; else zero. */
    float magnitude; /* the sum of their absolute values */
    uint16_t terms;
    int16_t grain; /* each is a multiple of this power of two */
} Scalar;

#define UNKNOWN_SCALAR ((Scalar){.error = INFINITY})

static inline bool scalar_is_unknown(Scalar scalar)
{
    return scalar.error == INFINITY;
}

/* What an input is first used as, so that it can be given a value that makes sense. */
typedef enum { USE_FLOAT, USE_HALVES, USE_NUMBER, USE_BOUND, USE_INDEX, USE_BITS, USE_ADDRESS } InputUse;

/* Those that no descriptor names. */
enum {
    SET_BETWEEN_STAGES = 0xe0, /* plus the VkrefitStage that wrote it: the reference's own */
    SET_ATTRIBUTES = 0xf0,
    SET_VARYINGS,
    SET_SHARED,
    SET_COUNTS,
    SET_OUTPUTS, /* this and the next two may be written where the reference does not */
    SET_PRIMITIVE_OUTPUTS,
    SET_FRAGMENT_OUTPUTS,
};

static inline bool world_is_output(SimulatorResource resource)
{
    return resource.set >= SET_OUTPUTS && resource.set <= SET_FRAGMENT_OUTPUTS;
}

typedef struct {
    SimulatorResource resource;
    uint32_t lod, sample;
    uint32_t coordinates[3];
    uint64_t offset; /* in bytes; four times the channel of a texel */
} Address;

typedef enum { WORLD_READ, WORLD_WRITE } WorldDirection;
/* With the whole device. */
typedef enum { WORLD_PRIVATE, WORLD_COHERENT, WORLD_ATOMIC } WorldSharing;

/* Of all the reference's reads or writes of a word. Fences are those that acquire, or else release. */
typedef struct {
    uint32_t first_fences, last_fences;
    uint8_t sharing; /* the least WorldSharing */
    bool is_noted;
} WordOrder;

typedef struct {
    Address address;
    WordOrder orders[2]; /* by WorldDirection */
    struct {
        uint32_t count, lane, epoch, fences; /* of the last, with the workgroup's fences before it */
        bool is_handed_over;                 /* to another subgroup, through a fence and a barrier */
    } writes;
    uint32_t index;
    bool is_texel;
    bool is_made_up;
    uint32_t initial;
    uint32_t expected, actual;            /* of the bytes in the masks below */
    uint8_t expected_bytes, actual_bytes; /* written */
    uint8_t unknown_bytes;
    uint8_t float_size; /* with 64, this word is the low one */
    float errors[2];    /* the second is for the upper f16 */
    bool is_upper_half; /* of an f64 */
} Word;

/* One way to make up inputs. Where one leads to no result, such as by an early return, the next may. */
typedef struct {
    struct {
        uint32_t least, count;
    } numbers, bounds, indices;
    uint32_t bit_mask;       /* for USE_BITS; 0 makes them numbers */
    uint32_t negative_ratio; /* one float in so many is negative; 0 for none */
    bool is_displaced;       /* it has a later workgroup, base vertex and instance, and helpers */
    uint32_t graphics_invocations;
} WorldStyle;

enum { WORLD_STYLES = 8 };
extern const WorldStyle world_styles[WORLD_STYLES];

typedef ARRAY(SimulatorResource) Resources;

struct World {
    uint64_t seed;
    const WorldStyle *style;
    HashSet words_by_address;
    ARRAY(Word *) words;
    const VkrefitState *state;
    bool is_robust, trusts_atomics;
    Resources integer_images, signed_images, multisampled_images;
    /* The vertices of the primitive that an earlier stage gives the fragment shader; 0 if it is made up. */
    uint32_t corners;
    bool ignores_varyings; /* they may have moved or died, so only a fragment shader judges them */

    /* From the reference. */
    Resources spoiled; /* written at an address that is not known */
    uint64_t expected_discards, actual_discards;
    uint64_t doubtful_fragments; /* took a branch that could have gone either way */
    bool has_doubtful_branch;
    bool has_doubtful_loop;  /* such a branch was in a loop, which may then never end */
    bool is_beyond_lavapipe; /* did something that the lavapipe runner lacks, or that is not safe there */
};

Word *world_word(Simulation *simulation, Address address, bool is_texel);
uint32_t world_hash(uint32_t hash, const Address *address);
bool world_is_among(const Resources *resources, SimulatorResource resource);

static inline Address world_address(SimulatorResource resource, uint64_t offset)
{
    return (Address){.resource = resource, .offset = offset};
}

Address world_texel_address(const SimulatorTexel *texel, unsigned channel);
Address world_attribute_address(uint32_t vertex, uint32_t location, unsigned component);
/* Where the machine, or else the reference, finds a fragment shader's input. */
Address world_varying_address(Simulation *simulation, bool is_actual, uint32_t slot, unsigned component,
                              unsigned corner);
Address world_output_address(const Simulation *simulation, bool is_primitive, uint32_t element, uint32_t slot,
                             unsigned component);
/* What no stage wrote, for VKREFIT_STAGE_ANY, is made up. */
Address world_stage_address(VkrefitStage writer, bool is_patch, uint32_t element, uint32_t slot,
                            unsigned component);

static inline Address world_count_address(unsigned index)
{
    return world_address((SimulatorResource){.set = SET_COUNTS}, 4 * index);
}

/* Makes up the bits of an input that has none yet. */
Scalar world_resolve(World *world, Scalar scalar, InputUse use);
/* What the word holds once `bytes` of it are written with those of `bits`. */
uint32_t world_contents(const World *world, const Word *word, uint32_t bits, unsigned bytes);

/* The reference's accesses. `type` is a scalar or a buffer address. */
Scalar world_load(Simulation *simulation, Address address, bool is_texel, const IrType *type);
/* Unknown, and not made up, unless the reference has stored it. */
Scalar world_load_written(Simulation *simulation, Address address, const IrType *type);
void world_store(Simulation *simulation, Address address, bool is_texel, unsigned size, Scalar value);

void world_note_order(Word *word, WorldDirection direction, uint32_t fences, WorldSharing sharing);
void world_check_order(Simulation *simulation, const Word *word, WorldDirection direction);

/* The texture before it is rounded, and how much it changes at most when each float of `sample` changes by 1.
 */
double world_texture(const World *world, const SimulatorSample *sample, unsigned channel);
#define WORLD_TEXTURE_SLOPE 0.6
/* Gradients move it by at most this much, so that one where they are undefined is still roughly known. */
#define WORLD_GRADIENT_REACH 0x1p-8
/* An integer texture is the float one times this, rounded down. */
enum { WORLD_INTEGER_TEXTURE_SCALE = 16 };

/* One stage's part in a run. */
typedef struct {
    IrShader *shader;
    Simulation simulation; /* as that stage alone sees it */
    StageModes modes;
    bool is_last, feeds_rasterizer;
    bool knows_lanes; /* else the target chooses them, and may run an invocation several times */

    /* Of a tessellation or geometry shader. */
    VkrefitStage producer; /* VKREFIT_STAGE_ANY if its inputs are made up */
    uint32_t input_vertices, lanes_per_primitive, primitives_per_id;
} ReferenceStage;

/* Interprets the shader, and leaves its results in the world. `races` is empty at first; if the reference
 * returns false it has found more of them, and must run again in a new world. Skips what it cannot judge. */
bool reference_run(ReferenceStage *stage, HashSet *races);

/* Fails unless the machine's results are within the bounds, and returns how many had tight ones. Adds the
 * others to `unjudged`. */
uint32_t world_compare(Simulation *simulation, const char *reference_name, uint32_t *unjudged);
/* Puts lavapipe's results in place of the interpreter's. Returns false if it cannot run the shader. */
bool world_take_from_lavapipe(Simulation *simulation, const IrShader *shader, SpirvModule module);
/* The same for what the stages of a draw capture. */
bool world_take_draw_from_lavapipe(const ReferenceStage *stages, const SpirvModule *modules, size_t count);

static inline uint32_t bits_of_float(float value)
{
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}

static inline float float_of_bits(uint32_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){bits}
        .value;
}
