/* Brings a shader into the form from which the targets select instructions. A target calls lower_start(), and
 * lists three groups of passes in its table (backend/passes.h), with its own passes between them.
 *
 * Values, after translation: one function of scalar arithmetic, scalar phis, the intrinsics of
 * intrinsics.h and IR_EXTRACT of their results. Operands may be IR_CONSTANT or IR_UNDEFINED. IR_FLOAT_BITS
 * and IR_BITS_FLOAT change no bit, and are common because memory is read and written as integers.
 *
 * Types, after optimization: bool, i32, f32, f16, i16 and, with `has_float64`, f64. Without `has_int16`
 * an i16 occurs only in conversions to and from i32, and in bit casts. An i64 occurs only between IR_PACK64
 * and IR_BITS_FLOAT, or IR_FLOAT_BITS and IR_LOW32 or IR_HIGH32. Either may pass a phi or select. Floats
 * convert only to and from i32, f32 and (f16 alone) i16. No integer division or remainder is left. The
 * target's OptOptions decide the rest.
 *
 * Outputs, after translation, take one of three forms. The stage decides which.
 *
 *   gathered  vertex, tessellation evaluation, task, fragment. Each component has at most one LOWER_OUTPUT,
 * in the last block. Translation holds them in variables, and lower_gather_outputs() writes them. emitted
 * geometry. A LOWER_OUTPUT stands wherever the shader stores, for the next LOWER_EMIT_VERTEX. shared
 * tessellation control, mesh. LOWER_STORE_OUTPUT and LOWER_LOAD_OUTPUT stand where the shader has them, each
 * with its vertex or primitive. A barrier on LOWER_SPACE_OUTPUT orders them.
 *
 * Tessellation and geometry stages read their inputs with LOWER_LOAD_INPUT, likewise indexed.
 *
 * Control flow, after finishing: function->blocks is in program order, and is a sequence of
 *
 *   block  ending in IR_JUMP to the next one, or to the innermost loop's merge: a break. The function's last
 *          block holds the only IR_RETURN.
 *   if     a header (IR_SELECTION, IR_BRANCH), the true sequence, the false sequence, header->merge. Each arm
 *          has at least one block. At most one arm ends in a break, and then the other is one empty block.
 *          The merge's predecessors are the last blocks of the arms that do not break, true first.
 *   loop   a header (IR_LOOP, IR_JUMP), a sequence, header->continue_target, header->merge. The header's
 *          predecessors are the block before it and the continue target, in that order. That target is an
 *          ordinary last block, reached only from the one before it: there is no `continue`. A loop has at
 *          least one break, each at the end of an arm, and they are the merge's predecessors.
 *
 * So no edge is critical. A merge may be the header of the next if, but never of a loop. A value that is
 * defined in a loop with a divergent break is used after it only through a phi in its merge. */
#pragma once

#include "backend/lower/intrinsics.h"
#include "backend/target.h"
#include "ir/loops.h"
#include "util/bitset.h"

/* What a target's driver chooses to do, where the chip leaves a choice. docs/lowering.md compares them. */
typedef struct {
    bool searches_arrays;        /* finds an element of an array in registers by a binary search */
    uint32_t speculated_spaces;  /* the bits 1 << LowerSpace of the loads that may leave a short if */
    bool speculates_descriptors; /* also if nothing before the if needs their descriptor */
    bool merges_small_accesses;  /* joins bytes and halves into words */
    bool refines_doubles;        /* divides and takes roots to their full precision */
    bool reads_uniform_lanes;    /* a shuffle from one lane is a LOWER_READ_LANE */
    bool combines_atomics;       /* one lane does the atomic for all that share its address */
    bool loads_short_tables;     /* from constant data, if they have three or four entries */
    bool corrects_offsets;       /* for perspective, where it interpolates away from the centre */
    bool moves_code; /* hoists all that is invariant and sure to run, and sinks inputs and arithmetic */
} LowerHabits;

typedef struct {
    /* The bits 1 << VkrefitStage of those that the target has besides vertex, fragment and compute. */
    uint32_t further_stages;
    uint32_t subgroup_size; /* of this program; 0 if it is chosen later */
    uint32_t ballot_words;  /* 1, 2 or 4: enough for any size that may be chosen */
    bool has_float64;
    bool has_int16;
    bool has_barycentrics; /* BaryCoord built-ins and per-vertex inputs */
    bool has_clock;
    bool has_fma;              /* IR_FFMA rounds once */
    bool has_packed_dot;       /* IR_UDOT_4X8 and IR_SUDOT_4X8 */
    bool has_inner_coverage;   /* LOWER_FULLY_COVERED */
    bool has_interlock;        /* LOWER_BARRIER_INTERLOCK */
    bool has_primitive_inputs; /* those of a mesh shader's primitives, read as flat ones */
    bool has_lane_count;       /* LOWER_COUNT_BELOW */
    bool has_quad_vote;        /* LOWER_QUAD_ANY */
    /* The driver compiles a fragment shader for its attachments' channels and number of samples. */
    bool knows_attachments;
    bool has_float_atomics;  /* minimum and maximum; addition on 32 bits */
    bool has_64_bit_images;  /* a texel is then two i32, and so is the result of an atomic */
    bool has_residency;      /* images may have LOWER_ACCESS_RESIDENCY */
    bool has_storage_levels; /* loads and stores of storage images may have `lod` */
    bool relaxed_to_16_bits; /* computes RelaxedPrecision floats, and samples and writes them, as f16 */
    bool lower_scans;        /* no reduction or scan is left: they become loops over LOWER_READ_LANE */
    bool lower_shuffles;     /* likewise for LOWER_SHUFFLE */
    bool lower_wide_atomics; /* 64-bit sums, minima and maxima become loops around a compare-exchange */
    bool lower_non_uniform;  /* finishing puts each use of a non-uniform descriptor in a loop */
    bool has_constant_data;  /* else constant tables too large for selects are copied to scratch */
    bool uniform_rows;       /* a uniform-buffer load stays within one aligned row of 16 bytes */
    uint32_t heap_unit; /* the bytes, a power of two, in which the element of a heap's descriptor counts */
    uint32_t rotation_spans; /* the sum of the cluster sizes that LOWER_ROTATE may have */
    /* The bits 1 << LowerSpace of those where the chip adds `constant_offset` modulo 2^32. */
    uint32_t wrapping_spaces;
    /* A local array of at most so many scalars, if indexed dynamically, becomes selects; else scratch. */
    uint32_t select_array_limit;
    LowerHabits habits;
} LowerOptions;

typedef struct {
    uint32_t set, binding;
    uint32_t type;           /* VkDescriptorType */
    uint32_t count;          /* a runtime array in a derived layout has LOWER_RUNTIME_DESCRIPTORS */
    const uint32_t *sampler; /* as in VkrefitBinding, or NULL */
    bool is_used;            /* known with the usage */
    bool is_aliased;         /* declared to overlap others */
    bool may_change;         /* that, or written by the shader */
} LowerBinding;

enum { LOWER_RUNTIME_DESCRIPTORS = 1024 };

/* A descriptor heap is the one binding of a set that is otherwise free. These are its number and its type. */
enum { LOWER_RESOURCE_HEAP = 0x7ffffff0, LOWER_SAMPLER_HEAP };

static inline bool lower_is_heap(uint32_t type)
{
    return type == LOWER_RESOURCE_HEAP || type == LOWER_SAMPLER_HEAP;
}

/* What the code uses, after finishing. Masks have one bit a component. */
typedef struct {
    uint64_t intrinsics;                             /* the bits 1 << LowerIntrinsic */
    uint8_t system_values[LOWER_SYSTEM_VALUE_COUNT]; /* with the barycentrics of LOWER_INTERPOLATE */
    uint8_t inputs[LOWER_SLOT_COUNT];                /* attributes or varyings */
    uint8_t flat_inputs[LOWER_SLOT_COUNT];
    uint8_t vertex_inputs[LOWER_SLOT_COUNT]; /* not among `inputs` */
    IrValue *outputs[LOWER_SLOT_COUNT][4];   /* the operands of the last LOWER_OUTPUTs, or NULL */
    /* All that LOWER_LOAD_INPUT and LOWER_STORE_OUTPUT may reach. */
    uint8_t indexed_inputs[LOWER_RATE_COUNT][LOWER_SLOT_COUNT];
    uint8_t indexed_outputs[LOWER_RATE_COUNT][LOWER_SLOT_COUNT];
    uint32_t spaces;    /* the bits 1 << LowerSpace */
    uint32_t push_size; /* no push constant at or past this byte is read */
    bool has_interlock;
    bool writes_memory;  /* buffers or images */
    bool needs_helpers;  /* takes derivatives, also by sampling, or has quad operations */
    bool counts_helpers; /* they must also take part in its other subgroup operations */
    uint8_t float_sizes; /* the sum of the bit sizes in which it computes or converts */
} LowerUsage;

/* One scalar of an output, which a local variable holds. */
typedef struct {
    IrValue *local;
    uint32_t place; /* 4 * slot + component */
    bool is_signed, is_relaxed;
    uint8_t stream;
} LowerOutput;

/* One word that transform feedback writes for each vertex. */
typedef struct {
    uint32_t place;  /* 4 * slot + component */
    uint32_t offset; /* in bytes, from the vertex's start */
    uint8_t buffer, stream;
} LowerCapture;

enum { LOWER_CAPTURE_BUFFERS = 4 };

struct Lowering {
    BackendJob *job;
    IrShader *shader;
    IrFunction *function;
    LowerOptions options;

    VkrefitStage stage, next_stage; /* the second is VKREFIT_STAGE_ANY if the pipeline has none */
    StageModes modes;               /* of both tessellation stages, in either */
    bool gathers_outputs;
    uint32_t workgroup_size[3];
    uint32_t shared_size, scratch_size; /* in bytes; scratch for each invocation */
    uint32_t payload_size;
    Words constant_data;
    Words shared_starts, scratch_starts;               /* the offsets of their variables */
    uint32_t clip_distance_count, cull_distance_count; /* where they share their slots */
    bool has_dual_source, has_early_fragment_tests;
    bool observes_subgroups; /* by an operation or a built-in */
    bool requires_full_quads, reconverges_maximally;
    /* The pipeline's whole layout, or else the module's descriptors; in order of set and binding. */
    ARRAY(LowerBinding) bindings;

    ARRAY(LowerCapture) captures; /* in order of buffer and offset; the shader need not write them all */
    uint32_t capture_strides[LOWER_CAPTURE_BUFFERS];

    ARRAY(LowerOutput) held_outputs; /* kept in locals until gathering */
    ARRAY(RemarkSite) remark_sites;
    LowerUsage usage;
    Bitset divergent_values, divergent_loops, divergent_blocks;
};

/* Sets job->lowering, for the passes. Raises VKREFIT_UNSUPPORTED with the name of a stage that has none. */
Lowering *lower_start(BackendJob *job, const LowerOptions *options);

/* Raises VKREFIT_UNSUPPORTED with these words, and notes the feature in the Failure. */
_Noreturn void lower_refuse_feature(IrShader *shader, LowerFeature feature, const char *words);
/* Raises VKREFIT_UNSUPPORTED with the feature, in plain words, that a name from SPIR-V's grammar is part of.
 */
_Noreturn void lower_refuse(IrShader *shader, const char *name);
/* The same for an opaque type, or an array of one. */
_Noreturn void lower_refuse_type(IrShader *shader, const IrType *type);

static inline bool lower_has_workgroup(const Lowering *lowering)
{
    return lowering->stage == VKREFIT_STAGE_COMPUTE || lowering->stage == VKREFIT_STAGE_TASK ||
           lowering->stage == VKREFIT_STAGE_MESH;
}

/* A lone vertex or evaluation shader is taken to. */
static inline bool lower_feeds_rasterizer(const Lowering *lowering)
{
    return lowering->stage != VKREFIT_STAGE_TESS_CONTROL && lowering->stage != VKREFIT_STAGE_TASK &&
           lowering->stage < VKREFIT_STAGE_FRAGMENT &&
           (!lowering->next_stage || lowering->next_stage == VKREFIT_STAGE_FRAGMENT);
}

/* Whether a fragment shader's helpers must run the instruction. Needs the usage. */
bool lower_needs_helpers(const Lowering *lowering, const IrValue *instruction);

/* Whether the invocations that a LOWER_DISCARD ends also leave by the control flow, as if they returned. */
static inline bool lower_discards_return(const Lowering *lowering)
{
    return lowering->observes_subgroups && (lowering->requires_full_quads || lowering->reconverges_maximally);
}

/* Whether the invocations that compute `value` together may get different results. For an IR_BRANCH, whether
 * they may part there. */
static inline bool lower_is_divergent(const Lowering *lowering, const IrValue *value)
{
    return value->block && bitset_has(&lowering->divergent_values, value->index);
}

/* Whether some invocations may leave the loop while others stay. */
static inline bool lower_loop_is_divergent(const Lowering *lowering, const IrBlock *header)
{
    return bitset_has(&lowering->divergent_loops, header->index);
}

/* Whether the block may run for only some of the invocations that are not discarded. */
static inline bool lower_block_is_divergent(const Lowering *lowering, const IrBlock *block)
{
    return bitset_has(&lowering->divergent_blocks, block->index);
}
