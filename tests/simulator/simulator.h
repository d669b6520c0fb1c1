/* What the targets' wave simulators share: the world in which a shader runs, and the judge of its results.
 *
 * The harness first interprets the module as read, which makes up the inputs and finds the right results with
 * their error bounds. It then calls a target's SimulatorRun, which executes the encoded words against the
 * functions below, and compares what that wrote. Shared memory, scratch and constant data are the target's
 * own; a read of these that is out of bounds, or that nothing wrote, must not fail.
 *
 * A run is one workgroup, or up to 64 vertices, or up to 16 quads of one triangle. Invocation n is lane
 * n % subgroup_size of wave n / subgroup_size; a quad is (0,0), (1,0), (0,1), (1,1). For tessellation,
 * geometry and transform feedback it is a small draw instead: see SimulatorDraw. */
#pragma once

#include "backend/lower/lower.h"
#include "spirv/spirv.h"

typedef struct World World;

/* Hears what runs, to check the cost model. A run starts with the reference, and may be given up. */
typedef struct SimulatorObserver SimulatorObserver;
struct SimulatorObserver {
    void (*start)(SimulatorObserver *observer);
    /* The invocations of a stage, in rising order, that run a block of the module or call a function. */
    void (*enter)(SimulatorObserver *observer, VkrefitStage stage, uint32_t id, const uint32_t *invocations,
                  uint32_t count);
    /* A wave runs the instruction that starts at this word. */
    void (*step)(SimulatorObserver *observer, const uint32_t *word);
    /* For each program of a run that was right, and whose branches the reference was sure of. */
    void (*finish)(SimulatorObserver *observer, const void *program);
};

/* A list of patches or primitives that passes through a row of stages, from `first` to Simulation.stage. The
 * target plays the hardware between them, and fills its waves as it likes. Vertex v of primitive p is number
 * p * primitive_vertices + v, which is also its invocation of a vertex shader. */
typedef struct {
    VkrefitStage first;
    uint32_t primitive_count, primitive_vertices;
} SimulatorDraw;

/* An invocation's accesses that may not have reached the whole device yet, to buffers and to images. The
 * target zeroes either array when its code has waited for them. */
typedef struct {
    uint32_t reads[2], writes[2];
    bool is_awaited; /* one of the writes is read by another subgroup after the next barrier */
} SimulatorPending;

/* How the machine reaches memory just now. Zero for an ideal one. */
typedef struct {
    SimulatorPending *pending;
    bool is_cached;     /* it may stop at a cache that the device does not share */
    bool misses_stores; /* through one that not even the wave's own stores reach */
    bool returns;       /* the code gets what it reads */
} SimulatorAccess;

typedef struct {
    VkrefitStage stage;
    uint32_t invocation_count; /* later lanes of the last wave are inactive */
    uint32_t subgroup_size;
    uint32_t workgroup_size[3];
    uint64_t helpers; /* the fragments that start as helpers */
    Arena *arena;     /* freed after the run */
    World *world;
    bool has_square_quads; /* DerivativeGroupQuads; LOWER_LOCAL_ID still counts row by row */
    uint32_t view;         /* the LOWER_VIEW_INDEX whose results count */
    SimulatorDraw draw;
    SimulatorObserver *observer; /* may be NULL */
    SimulatorAccess access;
    bool is_foreign; /* the code is Mesa's: see binary.h */
} Simulation;

/* Runs every invocation to its end. `program` is a BackendJob, unless the caller of simulator_check() says
 * otherwise. */
typedef void SimulatorRun(Simulation *simulation, const void *program);

/* Runs a draw. `jobs` is by VkrefitStage, and has NULL for a stage that is absent or merged into a later one.
 */
typedef void SimulatorRunStages(Simulation *simulation, const BackendJob *const *jobs);
/* The index of a geometry shader's variant "copy" among them. */
enum { SIMULATOR_COPY_SHADER = VKREFIT_STAGE_ANY };

/* The code is wrong: a missing wait, an unwritten register, or far more than SIMULATOR_STEP_LIMIT steps. */
_Noreturn void simulator_fail(Simulation *simulation, const char *format, ...) PRINTF_LIKE(2);
/* The simulator lacks something, so the module counts as not run. */
_Noreturn void simulator_skip(Simulation *simulation, const char *format, ...) PRINTF_LIKE(2);

static inline void simulator_note_step(const Simulation *simulation, const uint32_t *word)
{
    if (simulation->observer)
        simulation->observer->step(simulation->observer, word);
}

/* The reference executed at most a fiftieth of this many instructions. */
enum { SIMULATOR_STEP_LIMIT = 5000000 };

/* ---- Inputs and outputs, as bits ---- */

/* A boolean is 0 or 1. */
uint32_t simulator_system_value(const Simulation *simulation, uint32_t invocation, LowerSystemValue value,
                                unsigned component);
uint32_t simulator_sample_position(uint32_t sample, unsigned component);
/* `vertex` is the LOWER_VERTEX_INDEX. All attributes have four components of 32 bits. */
uint32_t simulator_attribute(Simulation *simulation, uint32_t vertex, uint32_t location, unsigned component);
/* At one of the triangle's three corners; a flat input is that of corner 0. */
uint32_t simulator_varying(Simulation *simulation, LowerSlot slot, unsigned component, unsigned corner);

/* Convert an f16 colour to f32 first. What helpers and discarded invocations output is ignored, and so is
 * what the shader left undefined. */
void simulator_output(Simulation *simulation, uint32_t invocation, LowerSlot slot, unsigned component,
                      uint32_t bits);
/* For each invocation that was discarded or demoted. */
void simulator_discard(Simulation *simulation, uint32_t invocation);

/* ---- Tessellation, geometry, task and mesh shaders ---- */

/* The tessellator ignores the levels. It makes so many points of each patch, which are numbered on through
 * the patches, and lists them as triangles, lines or points. Each of those has its patch's primitive ID. */
enum { SIMULATOR_TESS_POINTS = 6, SIMULATOR_STREAMS = 4 };

uint32_t simulator_tess_coordinate(uint32_t point, unsigned component);
/* Of a patch or primitive of the draw. */
uint32_t simulator_primitive_id(uint32_t primitive);

/* What a draw's first stage reads, unless it is a vertex shader. */
uint32_t simulator_vertex_input(Simulation *simulation, uint32_t vertex, LowerSlot slot, unsigned component);
uint32_t simulator_patch_input(Simulation *simulation, uint32_t patch, LowerSlot slot, unsigned component);

/* The last stage gives each vertex to simulator_output(), by its number: a mesh's is its index, and a
 * geometry shader's is 3 * primitive + corner, in the list of the whole primitives of stream 0. What belongs
 * to a patch or to a mesh's primitive goes here. So do the levels that the domain uses, also if a later stage
 * runs. */
void simulator_primitive_output(Simulation *simulation, uint32_t primitive, LowerSlot slot,
                                unsigned component, uint32_t bits);
/* For hardware that keeps only part of an output. Returns false if its right value is not known. */
bool simulator_expected_output(Simulation *simulation, bool is_primitive, uint32_t element, LowerSlot slot,
                               unsigned component, uint32_t *bits);
/* A geometry shader's primitives in that list; a mesh's vertices and primitives, both 0 if either is; the
 * workgroups that a task shader launches in x, y and z. */
void simulator_count(Simulation *simulation, unsigned index, uint32_t count);

/* ---- Formats ---- */

typedef enum {
    SIMULATOR_UNORM,
    SIMULATOR_SNORM,
    SIMULATOR_USCALED,
    SIMULATOR_SSCALED,
    SIMULATOR_UINT,
    SIMULATOR_SINT,
    SIMULATOR_FLOAT
} SimulatorNumberKind;

typedef struct {
    uint8_t channels; /* 0 if the format is not known */
    uint8_t bits;     /* of the widest */
    uint8_t kind;     /* SimulatorNumberKind */
    bool is_bgr;
} SimulatorFormat;

SimulatorFormat simulator_format(uint32_t vulkan_format);

/* ---- Memory. Only with robust access does a buffer end at its size: beyond, it holds zeros ---- */

typedef struct {
    uint32_t set, binding, element;
} SimulatorResource;

#define SIMULATOR_PUSH_CONSTANTS ((SimulatorResource){.set = 0xff})
#define SIMULATOR_GLOBAL_MEMORY ((SimulatorResource){.set = 0xfe}) /* the offset is the address */

#define SIMULATOR_PAYLOAD ((SimulatorResource){.set = 0xfc})
/* Transform feedback starts at offset 0, and has room. */
#define SIMULATOR_FEEDBACK(buffer) ((SimulatorResource){.set = 0xfb, .binding = (buffer)})

/* A descriptor in a heap is known by its offset in bytes; `unit` is LowerOptions.heap_unit. */
static inline SimulatorResource simulator_descriptor(uint32_t set, uint32_t binding, uint32_t element,
                                                     uint32_t unit)
{
    return lower_is_heap(binding) ? (SimulatorResource){0xfd, binding, element * unit}
                                  : (SimulatorResource){set, binding, element};
}

enum { SIMULATOR_BUFFER_SIZE = 1 << 16 };

/* `size` is 1, 2 or 4, and divides `offset`. A helper may read, but must not write. */
uint32_t simulator_load(Simulation *simulation, SimulatorResource buffer, uint64_t offset, unsigned size);
void simulator_store(Simulation *simulation, SimulatorResource buffer, uint64_t offset, unsigned size,
                     uint32_t bits);
/* What an atomic of `bit_size` bits leaves in memory. */
uint64_t simulator_atomic(LowerAtomic atomic, unsigned bit_size, uint64_t old, uint64_t data,
                          uint64_t comparand);

/* ---- Images. Every format has four channels of 32 bits; leave what does not apply zero ---- */

/* For fetches and storage images. A layer, or a cube's face, follows the coordinates. */
typedef struct {
    SimulatorResource image;
    uint32_t coordinates[3];
    uint32_t lod, sample;
} SimulatorTexel;

/* A residency code, 0 for resident. An image is resident as a whole, or not at all. */
static inline uint32_t simulator_residency(SimulatorResource image)
{
    return (image.binding + image.element) % 2;
}

/* As its descriptor would say. */
SimulatorNumberKind simulator_image_kind(const Simulation *simulation, SimulatorResource image);
bool simulator_is_multisampled(const Simulation *simulation, SimulatorResource image);
uint32_t simulator_load_texel(Simulation *simulation, const SimulatorTexel *texel, unsigned channel);
void simulator_store_texel(Simulation *simulation, const SimulatorTexel *texel, unsigned channel,
                           uint32_t bits);

/* The texture is a smooth function of all of this. It ignores the length of a cube's direction. */
typedef struct {
    SimulatorResource image, sampler;
    LowerDimension dimension;
    float coordinates[3];
    int32_t layer; /* rounded to nearest, and not below zero */
    int32_t offset[3];
    float compare, bias, lod, min_lod;
    float ddx[3], ddy[3];
    bool is_gather, is_lod_query;
    unsigned component; /* of a gather */
} SimulatorSample;

/* Sets the gradients of a sample whose level is implicit, from the coordinates in the first three invocations
 * of its quad. They count in fragment shaders only, and not for a cube. */
void simulator_differentiate(const Simulation *simulation, SimulatorSample *sample, float quad[3][3]);
/* A float, or an integer if the shader declares the image so. A comparison's result is channel 0. */
uint32_t simulator_sample(Simulation *simulation, const SimulatorSample *sample, unsigned channel);

typedef struct {
    uint32_t extent[3]; /* at the level asked for; a texel buffer's length is the first */
    uint32_t layers;    /* of a cube array: whole cubes */
    uint32_t levels, samples;
} SimulatorImageSize;

SimulatorImageSize simulator_image_size(SimulatorResource image, uint32_t lod);

/* ---- Judging ---- */

/* A target lets the waves of a workgroup take turns. Every other run starts with the last. */
bool simulator_runs_backwards(const Simulation *simulation);

typedef enum { SIMULATOR_RIGHT, SIMULATOR_WRONG, SIMULATOR_NOT_RUN } SimulatorVerdict;

typedef struct {
    SimulatorVerdict verdict;
    char detail[1024];     /* unless right: the first wrong word, or why it did not run */
    uint32_t compared;     /* words of outputs and memory */
    uint32_t unjudged;     /* those whose right value is unknown, or only roughly known */
    bool matches_lavapipe; /* it also gave lavapipe's results */
} SimulatorResult;

typedef struct SimulatorSetup {
    const char *target;
    const Target *unlisted; /* if set, is compiled for in place of `target` */
    SimulatorRun *run;
    SimulatorRunStages *run_stages; /* without it, no draw is run */
    SimulatorRun *run_binary;       /* for binary.h */
    SimulatorObserver *observer;
    VkrefitState state;
    uint64_t seed;
    const VkrefitCompiler *compiler; /* NULL: the default, with its checkers on */
    uint32_t register_limit;
    bool is_robust;      /* VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS */
    bool trusts_atomics; /* the results are the same in whichever order they come, so they do not race */
    bool uses_lavapipe;  /* for compute shaders that use buffers only, and captured draws */
    /* If set, compiles and checks a module in place of `target`. */
    SimulatorResult (*check_module)(const struct SimulatorSetup *setup, SpirvModule module);
} SimulatorSetup;

/* Compiles the module's first entry point, and checks the code. A failed compile is wrong; an unsupported one
 * is not run. */
SimulatorResult simulator_check_module(const SimulatorSetup *setup, SpirvModule module);

/* The same for the stages of one pipeline, in their order. A fragment shader gets the outputs of the first
 * three vertices. A variant, such as a binning shader, must give the same built-in outputs as its stage. */
SimulatorResult simulator_check_pipeline(const SimulatorSetup *setup, const SpirvModule *modules,
                                         size_t count);

/* The same for a program from elsewhere, such as another compiler. */
SimulatorResult simulator_check(const SimulatorSetup *setup, SpirvModule module, const void *program,
                                uint32_t subgroup_size);

/* Fails the running cmocka test unless the GLSL shader is right. `stage` is as for test_glsl(). */
void simulator_assert_right(const SimulatorSetup *setup, const char *stage, const char *source);
/* The same for a pipeline: a stage and its source in turn, and then NULL. */
void simulator_assert_pipeline(const SimulatorSetup *setup, const char *const *stages_and_sources);
/* The same for the random shaders of `count` seeds from `first`. */
void simulator_assert_random(const SimulatorSetup *setup, uint64_t first, unsigned count);

/* A whole program: checks the modules and folders on its command line, and counts right, wrong and not run.
 * See its --help. */
int simulator_main(int argument_count, char **arguments, SimulatorSetup setup);
