/* The vkrefit compiler: validates and optimizes SPIR-V, and compiles it for AMD and Adreno GPUs.
 *
 * Zero is a useful default for every field of an Info struct. Inputs are read during the call only.
 * Objects never change once created, so threads may share them. No function exits, aborts, prints or
 * depends on the locale or on the thread's floating-point mode. The validator recurses: call
 * vkrefit_optimize() on a thread with an ordinary (8 MiB) stack. */
#ifndef VKREFIT_H
#define VKREFIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    VKREFIT_OK,
    VKREFIT_INVALID,     /* the input breaks a rule of SPIR-V or Vulkan */
    VKREFIT_UNSUPPORTED, /* the input may be fine, but is beyond this build or a stated limit */
    VKREFIT_FAILED,      /* out of memory, or a fault of ours */
} VkrefitStatus;

typedef enum {
    VKREFIT_STAGE_ANY,
    VKREFIT_STAGE_VERTEX,
    VKREFIT_STAGE_TESS_CONTROL,
    VKREFIT_STAGE_TESS_EVALUATION,
    VKREFIT_STAGE_GEOMETRY,
    VKREFIT_STAGE_TASK,
    VKREFIT_STAGE_MESH,
    VKREFIT_STAGE_FRAGMENT,
    VKREFIT_STAGE_COMPUTE,
    VKREFIT_STAGE_RAYGEN,
    VKREFIT_STAGE_INTERSECTION,
    VKREFIT_STAGE_ANY_HIT,
    VKREFIT_STAGE_CLOSEST_HIT,
    VKREFIT_STAGE_MISS,
    VKREFIT_STAGE_CALLABLE,
    VKREFIT_STAGE_COUNT,
} VkrefitStage;

/* "vertex", "fragment" and so on; "unknown" for VKREFIT_STAGE_ANY. */
const char *vkrefit_stage_name(VkrefitStage stage);

/* The release of SPIRV-Tools that validates modules, such as "v2026.4". */
const char *vkrefit_validator_version(void);

/* "navi21" and so on; NULL past the last target. */
const char *vkrefit_target_name(size_t index);

/* The names that VkrefitCompilerInfo accepts; NULL past the last. */
const char *vkrefit_pass_name(size_t index);
const char *vkrefit_option_name(size_t index);
/* The ways of optimizing that VkrefitPipelineInfo can choose from; NULL past the last. */
const char *vkrefit_variant_name(size_t index);
enum { VKREFIT_VARIANT_DEFAULT, VKREFIT_VARIANT_ORIGINAL, VKREFIT_VARIANT_PLAIN };

typedef struct {
    char message[1024];
} VkrefitError;

/* ---- The compiler: rules and settings ---- */

typedef enum {
    VKREFIT_MATH_EXACT, /* emitted SPIR-V computes the same values */
    VKREFIT_MATH_FAST,  /* it uses the freedom that Vulkan gives */
} VkrefitMath;

typedef struct {
    const char *name; /* for messages */
    const char *text;
    size_t size;
} VkrefitRuleFile;

typedef struct {
    const char *const *names;
    size_t count;
} VkrefitNames;

/* A place where the pattern of a rule from VkrefitCompilerInfo.rule_files matches. */
typedef struct {
    size_t rule;          /* counts through those files' rules */
    bool is_machine_code; /* else it is in the emitted SPIR-V */
    unsigned progress;    /* the higher, the more checks it passed */
    const char *obstacle; /* why the rule does not fire there, or NULL if it does; valid during the call */
} VkrefitRuleMatch;

/* Is called on the thread that compiles, and for one place perhaps several times. */
typedef struct {
    void (*hear)(void *user, const VkrefitRuleMatch *match);
    void *user;
} VkrefitRuleWatcher;

typedef struct {
    VkrefitMath math;
    const VkrefitRuleFile *rule_files; /* tried before the built-in rules */
    size_t rule_file_count;
    VkrefitNames disabled_rules;
    VkrefitNames disabled_passes;
    VkrefitNames options; /* "NAME=VALUE", overriding every target's own; VALUE is 0, 1, false or true */
    bool check;           /* run the IR and register-allocation checkers after every pass */
    VkrefitRuleWatcher watcher;
} VkrefitCompilerInfo;

typedef struct VkrefitCompiler VkrefitCompiler;

/* Returns NULL and fills `error` if a rule file does not parse or a name is unknown. */
VkrefitCompiler *vkrefit_compiler_create(const VkrefitCompilerInfo *info, VkrefitError *error);
void vkrefit_compiler_destroy(VkrefitCompiler *compiler);

/* ---- What a pipeline is made of ---- */

/* Enabled device features and extensions that change what is valid, or what code is generated. */
typedef enum {
    VKREFIT_FEATURE_RELAXED_BLOCK_LAYOUT = 1 << 0,
    VKREFIT_FEATURE_UNIFORM_STANDARD_LAYOUT = 1 << 1,
    VKREFIT_FEATURE_SCALAR_BLOCK_LAYOUT = 1 << 2,
    VKREFIT_FEATURE_WORKGROUP_SCALAR_LAYOUT = 1 << 3,
    VKREFIT_FEATURE_MAINTENANCE_4 = 1 << 4,
    VKREFIT_FEATURE_SPIRV_1_4 = 1 << 5,
    VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS = 1 << 6,
    VKREFIT_FEATURE_MAINTENANCE_8 = 1 << 7,
    VKREFIT_FEATURE_MAINTENANCE_9 = 1 << 8,
} VkrefitFeature;

typedef struct {
    uint32_t api_version; /* as Vulkan packs it; 0 accepts whatever some device would */
    uint32_t features;    /* VkrefitFeature bits */
} VkrefitDevice;

#define VKREFIT_SAMPLER_WORDS 15 /* the members of a VkSamplerCreateInfo, from magFilter on */

typedef struct {
    uint32_t set, binding;
    uint32_t type; /* VkDescriptorType */
    uint32_t count;
    bool has_sampler; /* all its elements have one immutable sampler, with no flag and no extension */
    uint32_t sampler[VKREFIT_SAMPLER_WORDS];
} VkrefitBinding;

typedef struct {
    uint32_t location, binding;
    uint32_t format; /* VkFormat */
    uint32_t offset, stride;
    bool per_instance;
    bool has_divisor; /* other than 1 */
    uint32_t divisor; /* how many instances share an element; 0 for all */
} VkrefitAttribute;

#define VKREFIT_MAX_COLOR_ATTACHMENTS 8
#define VKREFIT_DYNAMIC 255 /* state that a draw or another pipeline library sets */

/* What a pipeline's depth and stencil tests do. It decides remarks, and no code. */
typedef enum {
    VKREFIT_DEPTH_WRITTEN, /* or it is not known */
    VKREFIT_DEPTH_READ,
    VKREFIT_DEPTH_UNUSED,
} VkrefitDepthUse;

/* What code generation needs besides the modules. What is missing here is derived from the module, with
 * 32-bit RGBA attributes and attachments. */
typedef struct {
    const VkrefitBinding *bindings;
    size_t binding_count;
    const VkrefitAttribute *attributes;
    size_t attribute_count;
    bool has_color_formats;
    uint32_t color_formats[VKREFIT_MAX_COLOR_ATTACHMENTS]; /* VkFormat; 0 where there is no attachment */
    /* VkColorComponentFlags: the channels that are neither written nor read by blending. */
    uint8_t unused_channels[VKREFIT_MAX_COLOR_ATTACHMENTS];
    bool alpha_to_coverage; /* is or may be on, so that the alpha at location 0 is needed in any case */
    uint32_t samples;       /* of rasterization; 0 if unknown */
    bool sample_shading;    /* the pipeline, not the shader, asks for an invocation for each sample */
    bool single_view;       /* multiview is known to be off */
    uint32_t view_mask;     /* if it is known to be on */
    /* Each of these two may be VKREFIT_DYNAMIC. If not given, they are those of triangles and of 4 points. */
    uint32_t primitive_vertices; /* 1, 2 or 3 for a topology of points, lines or triangles */
    uint32_t patch_control_points;
    bool late_attributes; /* a draw or another pipeline library sets the vertex input */
    VkrefitDepthUse depth;
} VkrefitState;

typedef struct {
    uint32_t id;   /* SpecId */
    uint64_t bits; /* zero-extended */
} VkrefitSpecialization;

typedef struct {
    const void *code; /* SPIR-V in either byte order, at any alignment */
    size_t code_size; /* in bytes */
    VkrefitStage stage;
    const char *entry; /* NULL: the first entry point of `stage` */
    const VkrefitSpecialization *specializations;
    size_t specialization_count;
    uint32_t required_subgroup_size;
    bool keep_entry_points;   /* with no `stage` or `entry`, keep them all; results name the first */
    bool keep_specialization; /* constants not given stay open instead of taking their defaults */
} VkrefitStageInfo;

typedef struct {
    const VkrefitStageInfo *stages;
    size_t stage_count;
    VkrefitDevice device;
    VkrefitState state;
    bool link;            /* these are all the stages: none will be paired with another shader */
    bool input_is_valid;  /* an earlier call has found these modules valid for this device */
    bool validate_output; /* set this before handing the output to a driver */
    bool keep_unimproved; /* a stage gets its own module back unless drivers should do better with ours */
    bool print_ir;
    size_t variant; /* for vkrefit_variant_name() */
} VkrefitPipelineInfo;

/* ---- Optimizing ---- */

typedef struct {
    const char *name;
    uint64_t value;
} VkrefitCounter;

typedef struct {
    const VkrefitCounter *items;
    size_t count;
} VkrefitCounters;

/* Each optimized stage works beside the original or the optimized form of every other stage. */
typedef struct {
    VkrefitStatus status;
    const char *reason; /* NULL if VKREFIT_OK; may quote the module's own bytes */
    /* Why the validator rejects a module that is VKREFIT_OK all the same, since drivers compile its like;
     * else NULL. Such a module gets machine code, but its `code` is the module as it came. */
    const char *validator_message;
    /* Why `code` is the module as it came, under `keep_unimproved` or VKREFIT_VARIANT_ORIGINAL; else NULL. */
    const char *unimproved;
    VkrefitStage stage;
    const char *entry;    /* NULL if none was given or found */
    const uint32_t *code; /* the optimized SPIR-V, if VKREFIT_OK */
    size_t code_size;     /* in bytes */
    /* Instructions inside functions, debug instructions aside. */
    uint32_t instructions_before, instructions_after;
    VkrefitCounters rules;             /* those that fired */
    uint64_t validate_us, optimize_us; /* CPU time */
    const char *ir;                    /* the optimized IR as text, with `print_ir` */
} VkrefitStageResult;

typedef struct VkrefitPipeline VkrefitPipeline;

/* Returns NULL only when out of memory; each stage has its own status. `compiler` must outlive the result. */
VkrefitPipeline *vkrefit_optimize(const VkrefitCompiler *compiler, const VkrefitPipelineInfo *info);
const VkrefitStageResult *vkrefit_stage_result(const VkrefitPipeline *pipeline, size_t stage_index);
void vkrefit_pipeline_destroy(VkrefitPipeline *pipeline);

/* SPIR-V as text, to be released with free(); NULL if the module does not parse. */
char *vkrefit_disassemble_spirv(const void *code, size_t code_size);

/* ---- Counting what runs ---- */

typedef struct {
    uint32_t id;          /* in the game's module: a block's OpLabel or, for its calls, an OpFunction */
    uint64_t invocations; /* how often an invocation ran it, helpers aside */
    uint64_t waves;       /* how often a wave ran it, with any such invocation */
} VkrefitBlockCount;

/* What a stage ran. A function's blocks are counted over all its calls; a call site's share of them is that
 * of its own block's count in the function's. */
typedef struct {
    uint64_t invocations, waves; /* of the entry point */
    uint64_t helpers;            /* the further invocations that fill a fragment shader's quads */
    uint32_t subgroup_size;      /* of the device that counted; 0 if waves and helpers were not measured */
    const VkrefitBlockCount *blocks; /* sorted by id, without those that never ran */
    size_t block_count;
} VkrefitCounts;

/* What in a fragment shader can make early depth and stencil tests change a result. */
typedef enum {
    VKREFIT_EFFECT_DISCARD = 1 << 0, /* or demote */
    VKREFIT_EFFECT_SAMPLE_MASK = 1 << 1,
    VKREFIT_EFFECT_DEPTH_EXPORT = 1 << 2, /* or stencil export */
    VKREFIT_EFFECT_STORAGE_WRITE = 1 << 3,
    VKREFIT_EFFECT_ATTACHMENT_READ = 1 << 4,
} VkrefitEffect;

/* The VkrefitEffect bits of a valid module's entry point; all bits if it cannot be read. */
uint32_t vkrefit_fragment_effects(const VkrefitStageInfo *stage);

typedef struct {
    VkrefitStageInfo stage; /* the result counts right only with the same specialization */
    VkrefitDevice device;
    bool has_subgroups;      /* this stage may use the basic, ballot and arithmetic operations */
    bool has_64_bit_atomics; /* on buffers */
    bool lacks_device_scope; /* the device has vulkanMemoryModel on, but not its device scope */
} VkrefitInstrumentInfo;

/* The memory that an instrumented shader adds to, at a multiple of 8. */
typedef struct {
    uint32_t is_on;         /* while this is 0, the shader writes nothing */
    uint32_t subgroup_size; /* written if it measures waves */
    uint64_t counters[];
} VkrefitCounterMemory;

/* A count is a `value`: the index of a counter, or else of a derived value, numbered on from those. */
#define VKREFIT_NO_VALUE UINT32_MAX

typedef struct {
    uint32_t left, right;   /* earlier values */
    uint32_t is_subtracted; /* or else added */
} VkrefitDerivedValue;

typedef struct {
    uint32_t id, invocations, waves; /* as in VkrefitBlockCount, but values */
} VkrefitBlockValues;

typedef struct {
    uint32_t address_id; /* this SpecId and the next take the low and the high word of the memory's address */
    uint32_t effects;    /* VkrefitEffect bits */
    /* In a fragment shader that did not ask for early tests itself, the offset in words of an instruction of
     * three words that does; else 0. Leave it out unless early tests change no result. */
    uint32_t early_tests_offset;
    uint32_t invocations, waves, helpers; /* values */
    uint32_t counter_count, derived_count, block_count;
} VkrefitCounterLayout;

typedef struct {
    VkrefitStatus status;
    const char *reason;
    const uint32_t *code; /* needs buffer device addresses, and stores and atomics in its stage */
    size_t code_size;     /* in bytes */
    VkrefitCounterLayout layout;
    const VkrefitDerivedValue *derived;
    const VkrefitBlockValues *blocks; /* sorted by id */
} VkrefitInstrumented;

/* Makes a module count its blocks, and drops its non-semantic debug information. Returns NULL only when out
 * of memory. Like vkrefit_optimize(), it needs an ordinary stack. */
VkrefitInstrumented *vkrefit_instrument(const VkrefitInstrumentInfo *info);
void vkrefit_instrumented_destroy(VkrefitInstrumented *instrumented);

/* ---- Cost: shader cycles by a model, with no bandwidth, cache or fixed-function time ---- */

/* What an instruction keeps busy. */
typedef enum {
    VKREFIT_UNIT_ARITHMETIC,
    VKREFIT_UNIT_TRANSCENDENTAL,
    VKREFIT_UNIT_TEXTURE,
    VKREFIT_UNIT_MEMORY, /* buffers and scratch */
    VKREFIT_UNIT_INTERPOLATION,
    VKREFIT_UNIT_SCALAR, /* arithmetic and loads that a wave does once */
    VKREFIT_UNIT_SHARED, /* a workgroup's memory */
    VKREFIT_UNIT_EXPORT,
    VKREFIT_UNIT_CONTROL, /* branches, waits, barriers and padding */
    VKREFIT_UNIT_COUNT,
} VkrefitUnit;

/* "arithmetic", "texture" and so on. */
const char *vkrefit_unit_name(VkrefitUnit unit);

/* Cycles of one SIMD. Without a profile they are for so many invocations, whatever the size of a wave. */
#define VKREFIT_COST_INVOCATIONS 64

typedef struct {
    double total; /* of `units` and `waiting` */
    double units[VKREFIT_UNIT_COUNT];
    double waiting; /* for results, divided among the waves that the SIMD holds */
    double fixed;   /* the part of `total` that is in the driver's own code */
} VkrefitCycles;

void vkrefit_add_cycles(VkrefitCycles *sum, const VkrefitCycles *cycles);
/* The unit with the most cycles, control aside. */
VkrefitUnit vkrefit_busiest_unit(const VkrefitCycles *cycles);

/* Texts are the module's own bytes. What it does not tell is NULL or 0. */
typedef struct {
    VkrefitStage stage; /* in a merged program, the stage whose module this is in */
    const char *file;
    uint32_t line;
    const char *function;
    uint32_t function_id, label; /* of the OpFunction, or an inlined DebugFunction; and of the OpLabel */
} VkrefitPlace;

/* A loop whose count is unknown. The longest path takes it to have `trips`. */
typedef struct {
    VkrefitPlace place; /* of its first test; `file` has no folder */
    uint32_t trips;
} VkrefitAssumption;

/* In whole cycles. */
typedef struct {
    VkrefitCycles shortest, longest;
    uint32_t assumption_count;
    struct {
        const VkrefitAssumption *items;
        size_t count;
    } assumptions; /* the first few */
} VkrefitPaths;

/* Something at a place that the shader's author can act on. */
typedef struct {
    const char *kind;   /* such as "discard" or "scratch-array" */
    VkrefitPlace place; /* `file` has no folder */
    const char *text;   /* what follows from it on this target; it may quote a name from the module */
} VkrefitRemark;

typedef struct {
    const VkrefitRemark *items;
    size_t count;
} VkrefitRemarks;

/* What holds a program back most. */
typedef enum {
    VKREFIT_LIMIT_SPILLS,
    VKREFIT_LIMIT_REGISTERS,
    VKREFIT_LIMIT_SHARED_MEMORY,
    VKREFIT_LIMIT_TEXTURE,
    VKREFIT_LIMIT_MEMORY,
    VKREFIT_LIMIT_ARITHMETIC,
    VKREFIT_LIMIT_TRANSCENDENTAL,
    VKREFIT_LIMIT_INTERPOLATION,
    VKREFIT_LIMIT_COUNT,
} VkrefitLimit;

typedef struct {
    uint64_t cost;
    VkrefitLimit limit;
    char evidence[96]; /* such as "96 VGPRs allow 10 of 32 waves" */
} VkrefitAssessment;

/* ---- Generating machine code ---- */

typedef struct {
    const char *name;                  /* Mesa's, as in a program's statistics */
    const char *fossil_db, *shader_db; /* in Mesa's two report formats */
    bool more_is_better;
} VkrefitStatistic;

typedef struct {
    const char *name, *meaning; /* a statistic, and what it tells a game's developer */
} VkrefitTerm;

/* How to read the statistics of a family of GPUs. */
typedef struct {
    const VkrefitStatistic *statistics; /* those that a comparison lists */
    size_t statistic_count;
    const VkrefitStatistic *instructions, *registers, *waves;
    VkrefitNames spills;          /* the statistics that are 0 unless values are kept in memory */
    bool uses_shader_db;          /* Mesa reports it in that format, not in fossil-db's */
    const char *estimate_meaning; /* of the cost that vkrefit_estimate() gives */
    const VkrefitTerm *terms;
    size_t term_count;
} VkrefitFamily;

/* NULL if there is no such target. */
const VkrefitFamily *vkrefit_target_family(const char *target);
/* The GPU, in the words of those who buy one; NULL if there is no such target. */
const char *vkrefit_target_description(const char *target);
/* An assessment from statistics alone, which know no trip count and no path: for a driver's program, or one
 * from a log that lacks paths. Returns false if there is no such target. */
bool vkrefit_estimate(const char *target, VkrefitCounters statistics, uint32_t subgroup_size,
                      VkrefitAssessment *estimate);

typedef struct {
    const char *target;
    size_t stage_index; /* for vkrefit_generate() */
    bool listing;
    bool source_lines;       /* quote the module's source lines in the listing, as comments */
    uint32_t register_limit; /* use at most so many 32-bit registers for each invocation */
    bool keep_model;         /* for vkrefit_price() and vkrefit_break_down() */
    bool print_ir;
} VkrefitGenerateInfo;

/* A target's own IR as text, as its rules get it. */
typedef struct {
    const char *main; /* where the main rules have ended, and the lowering ones start */
    const char *late;
} VkrefitRuleInput;

typedef struct VkrefitCostModel VkrefitCostModel;

typedef struct {
    VkrefitStatus status;
    const char *reason;
    const uint32_t *code;
    size_t code_size; /* in bytes */
    uint32_t subgroup_size;
    const char *caveat;         /* NULL, or how the program differs from what the game asked for */
    VkrefitCounters statistics; /* under Mesa's names */
    VkrefitCounters figures;    /* the target's own, which Mesa lacks; see docs/log-format.md */
    VkrefitCounters rules;
    const char *listing;
    VkrefitRuleInput ir;    /* with `print_ir` */
    VkrefitRemarks remarks; /* none for a variant */
    uint64_t time_us;       /* CPU time */
    VkrefitPaths paths;
    VkrefitAssessment assessment;  /* of the longest path, whose total is the cost */
    VkrefitAssessment estimate;    /* from vkrefit_estimate() */
    const VkrefitCostModel *model; /* with `keep_model`; it lives as long as the program */
    size_t stage_index;
    /* Where a chip runs several stages as one program, the last of them has the code and the figures. Each of
     * the others names that stage here; else VKREFIT_STAGE_ANY. */
    VkrefitStage merged_into;
    const char *variant; /* NULL for the stage's own program; else what a further one is for: "binning" */
} VkrefitProgram;

/* A program for each stage, in their order, and then any variants. */
typedef struct {
    const VkrefitProgram *items;
    size_t count;
} VkrefitPrograms;

/* These return NULL only when out of memory. The result outlives `pipeline`, but not its compiler. */
VkrefitPrograms *vkrefit_generate_all(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info);
void vkrefit_programs_destroy(VkrefitPrograms *programs);
/* The program of one stage. */
VkrefitProgram *vkrefit_generate(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info);
void vkrefit_program_destroy(VkrefitProgram *program);

/* ---- Where a program's cycles go ---- */

/* What each stage of a pipeline ran. A merged program reads the counts of all its stages. */
typedef struct {
    VkrefitCounts stages[VKREFIT_STAGE_COUNT];
    uint64_t calls; /* draws and dispatches */
} VkrefitProfile;

typedef struct {
    VkrefitCycles cycles; /* if invocations that agree in the counted waves also do in the target's */
    double most; /* the total if they agree as little as the counts allow, and no draw fills its last wave */
} VkrefitPrice;

/* Returns false only when out of memory. It takes time in proportion to the program's length. */
bool vkrefit_price(const VkrefitCostModel *model, const VkrefitProfile *profile, VkrefitPrice *price);

typedef enum {
    VKREFIT_PART_LINE,     /* none without debug information */
    VKREFIT_PART_FUNCTION, /* of the module, or a named piece of the driver's code */
    VKREFIT_PART_LOOP,     /* that is left in the machine code */
    VKREFIT_PART_BLOCK,    /* of the module */
    VKREFIT_PART_KIND_COUNT,
} VkrefitPartKind;

typedef enum {
    VKREFIT_TRIPS_EXACT,
    VKREFIT_TRIPS_AT_MOST,
    VKREFIT_TRIPS_ASSUMED,
    VKREFIT_TRIPS_COUNTED, /* the mean for a wave, in a profile */
} VkrefitTripsKind;

typedef struct {
    VkrefitPlace place;   /* of a function or a block: its first line that has code */
    const char *text;     /* of that line, if the module holds it: trimmed, and cut to about 200 bytes */
    bool is_fixed;        /* a function of the driver's */
    VkrefitCycles cycles; /* of its own instructions; of a loop, of all that it holds */
    double with_calls;    /* the total with what a line or a function calls */
    double if_run;        /* without a profile, its own total if each branch were taken towards it */
    uint32_t instruction_count;
    double trips; /* of a loop, each time that it is entered */
    VkrefitTripsKind trips_kind;
} VkrefitPart;

typedef struct {
    const VkrefitPart *items; /* the costliest first */
    size_t count;
} VkrefitParts;

#define VKREFIT_NO_PART UINT32_MAX

typedef struct {
    uint32_t listing_line; /* from 1; 0 without a listing, and for work that no instruction does */
    uint32_t parts[VKREFIT_PART_KIND_COUNT]; /* its index in each list, or VKREFIT_NO_PART */
    VkrefitUnit unit;
    double runs;   /* by a wave */
    double cycles; /* of all those */
} VkrefitInstructionCost;

typedef struct {
    VkrefitPrice price; /* without a profile, both figures are the longest path's */
    VkrefitParts parts[VKREFIT_PART_KIND_COUNT];
    struct {
        const VkrefitInstructionCost *items; /* in the order of the code */
        size_t count;
    } instructions;
} VkrefitBreakdown;

/* Of a profile or, if that is NULL, of the longest path. Returns NULL only when out of memory. The result
 * must not outlive the model's program. */
VkrefitBreakdown *vkrefit_break_down(const VkrefitCostModel *model, const VkrefitProfile *profile);
void vkrefit_breakdown_destroy(VkrefitBreakdown *breakdown);

/* ---- Proving rules ---- */

typedef enum {
    VKREFIT_PROVED,
    VKREFIT_TESTED, /* z3 cannot decide it, and no sample refutes it */
    VKREFIT_UNPROVED,
    VKREFIT_DISPROVED,
    VKREFIT_INAPPLICABLE, /* it claims nothing: its condition can never hold, for example */
} VkrefitVerdict;

typedef struct {
    const char *rule, *file;
    uint32_t line;
    VkrefitVerdict verdict;
    const char *detail; /* the counterexample, the evidence, or why there is no proof; may be NULL */
} VkrefitProof;

typedef struct {
    const VkrefitRuleFile *rule_files; /* none: the built-in rules */
    size_t rule_file_count;
    /* Chooses the rules to prove; NULL proves all. */
    bool (*select)(void *user, const char *rule);
    /* Runs z3 on an SMT-LIB script. Returns its output, valid until the next call; NULL on a time-out. */
    const char *(*solve)(void *user, const char *script);
    void (*report)(void *user, const VkrefitProof *proof);
    void *user;
} VkrefitProveInfo;

/* Reports each selected rule once. Returns false and fills `error` if a file does not parse. */
bool vkrefit_prove(const VkrefitProveInfo *info, VkrefitError *error);

#ifdef __cplusplus
}
#endif

#endif
