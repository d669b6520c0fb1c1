/* The generator's passes, in the order of the table in adreno.c, and what they share. */
#pragma once

#include "adreno/launch.h"
#include "adreno/lines.h"
#include "backend/passes.h"

/* The chip has no instruction for these, so they are lowered in the end whatever the user's options say. */
#define ADRENO_NEEDED_OPTIONS                                                                                \
    (OPT_BIT(LOWER_FLRP16) | OPT_BIT(LOWER_FLRP32) | OPT_BIT(LOWER_FDIV) | OPT_BIT(LOWER_FPOW) |             \
     OPT_BIT(LOWER_FFRACT) | OPT_BIT(LOWER_BIT_FIELDS) | OPT_BIT(LOWER_MUL_HIGH))

#define ADRENO_DEFAULT_OPTIONS                                                                               \
    (OPT_BIT(LOWER_FFMA16) | OPT_BIT(LOWER_FFMA32) | OPT_BIT(FUSE_FFMA16) | OPT_BIT(FUSE_FFMA32) |           \
     OPT_BIT(UNFUSED_FFMA) | OPT_BIT(LOWER_IMUL) | OPT_BIT(UNROLL_INDEXING) | OPT_BIT(UNROLL_CONJUNCTS) |    \
     OPT_BIT(UNROLL_SAMPLES) | OPT_BIT(FEW_SAMPLES))

enum { ADRENO_BALLOT_WORDS = 4, ADRENO_SCAN_CLUSTER = 8 };

/* Bits of BackendJob.changes, by which one pass calls for a later one. */
typedef enum {
    ADRENO_LANE_LOOPS = BACKEND_FIRST_OWN_CHANGE << 0,
} AdrenoChange;

/* Where a value of the IR is computed. */
typedef enum {
    PLACE_MAIN = 1 << 0,
    PLACE_PREAMBLE = 1 << 1,
    PLACE_STORED = 1 << 2,   /* the preamble leaves it in the const file */
    PLACE_PROMOTED = 1 << 3, /* a load whose memory the const file mirrors */
} AdrenoPlace;

/* What selection may merge with a neighbouring instruction. */
typedef enum {
    FOLD_INTO_READER = 1 << 0, /* a negation, absolute value or complement, which a source can apply */
    FOLD_READER = 1 << 1,      /* nothing but its one reader sees this result, so the two may become one */
    FOLD_NARROWING = 1 << 2,   /* a conversion to f16 that may round either way, and so needs no cov */
    FOLD_WIDENING = 1 << 3,    /* a boolean that no reader wants in a half, so it is written in full */
} AdrenoFold;

/* The part of its buffer that a load may touch. */
typedef struct {
    uint32_t first_chunk, chunk_count;
} AdrenoExtent;

enum {
    ADRENO_CHUNK_ROWS = 4,                /* ldc.k copies multiples of this */
    ADRENO_CHUNK = 4 * ADRENO_CHUNK_ROWS, /* in components */
    ADRENO_MOST_PREFETCHES = 4,
};

/* Rows of a uniform buffer that the preamble copies to the const file. */
typedef struct {
    const IrValue *descriptor; /* NULL for the constant data */
    uint32_t first_row, row_count;
    uint32_t first_const;
    uint32_t origin; /* of a block that reads them: no one line is to blame */
} AdrenoRange;

/* A variable of the scratch space. */
typedef struct {
    uint32_t length;        /* in registers; 0 if it stays in memory */
    uint32_t start, stride; /* in bytes: the offset of its first element, and the step to the next */
    IrBlock *home;          /* where its life begins */
    MachineValue variable;
} AdrenoArray;

typedef struct {
    BackendJob *job;
    IrShader *shader;
    Arena *arena;
    const AdrenoChip *chip;
    Lowering *lowering;
    AdrenoLaunch *launch;

    uint32_t const_limit;   /* components, from adreno_share_consts() */
    bool lowers_multiplies; /* the option that adreno_hold_multiplies() holds back */
    IrValues hidden;        /* from adreno_hide_invariants() */
    uint8_t varying_locations[LOWER_SLOT_COUNT][4];

    /* From optional passes. Each is empty, or NULL, unless its pass has run. */
    AdrenoArray *arrays;   /* for each of lowering->scratch_starts */
    Bitset invariants;     /* by value index */
    AdrenoExtent *extents; /* by value index: of no chunk, but for the loads that may be promoted */
    const IrValue *prefetched[ADRENO_MOST_PREFETCHES]; /* the sample of each of launch->prefetches */
    uint8_t *folds;                                    /* by value index: AdrenoFold bits */
    const IrValue **neighbours; /* by value index: the component before it in its vector */
    bool keeps_predicates;
    Bitset predicated; /* by block of `body`: the headers of such ifs */

    /* From adreno_plan_consts(), by value index. */
    uint8_t *places; /* AdrenoPlace bits */
    /* Of what is stored: its component. Of a promoted load: the component that offset 0 would have. */
    int32_t *const_indices;
    ARRAY(AdrenoRange) ranges;
    bool needs_preamble;
    IrValues preamble_values; /* last first */

    /* From selection. */
    MachineProgram *body, *preamble; /* the second may be NULL */
    HashSet literal_indices;
    Words input_values; /* the machine value of each of launch->inputs */
    bool has_barrier, has_relative_consts;

    ARRAY(AdrenoInstruction) target_aliases;      /* for the preamble */
    ARRAY(AdrenoInstruction) descriptor_accesses; /* for the preamble */

    bool has_preamble; /* this may be the driver's fixed code alone */
    AdrenoLines lines; /* from adreno_lay_out() on */
} AdrenoGenerator;

typedef void AdrenoPass(AdrenoGenerator *generator);

/* ---- On the IR ---- */

typedef enum {
    ADRENO_DRIVER_VALUE = LOWER_FIRST_TARGET_INTRINSIC, /* [index in AdrenoLaunch.driver_values] */
    ADRENO_WORKGROUP_ID,                                /* [0, axis] without the base of the dispatch */
    ADRENO_HIDDEN,                                      /* (value): the same */
    /* [LowerSystemValue, component] as the hardware loads it, where Vulkan wants something else. */
    ADRENO_RAW_INPUT = LOWER_FIRST_TARGET_INTRINSIC | LOWER_TARGET_DIVERGENT,
    ADRENO_SHUFFLE, /* (value) [AdrenoShuffle, distance] */
    /* (value, otherwise) [cluster]: in a cluster's upper half, the value of the last active fiber of the
       lower. */
    ADRENO_BROADCAST_UP,
    /* (inclusive, exclusive) [IrOp, LowerIntrinsic]: completes scans of ADRENO_SCAN_CLUSTER fibers, or of
       one. */
    ADRENO_SCAN,
    ADRENO_OUTPUT,      /* (value) [LowerSlot or AdrenoSlot, component, view] */
    ADRENO_LOAD_LOCAL,  /* (address) [offset] -> one or four i32 */
    ADRENO_STORE_LOCAL, /* (address, one to four words) [offset] */
    ADRENO_LOAD_PATCH, /* (low, high, index) -> one or four i32. On a7xx the index counts bytes, else words */
    ADRENO_STORE_PATCH,    /* (low, high, index, word) */
    ADRENO_AWAIT_VERTICES, /* of a patch, which other waves may still be storing */
} AdrenoIntrinsic;

/* Starts launch->footprint, and refuses more shared memory than the chip has. */
AdrenoPass adreno_describe_workgroup;
AdrenoPass adreno_share_consts;
/* Refuses those that the chip lacks, and calls for lower_lane_loops(). */
AdrenoPass adreno_check_wide_atomics;
AdrenoPass adreno_hold_multiplies;
/* Flags the accesses of the scratch variables that fit in registers. Needs offsets that are not yet folded.
 */
AdrenoPass adreno_choose_arrays;
/* Leaves only those shuffles, rotations, reductions and scans for which it calls for ADRENO_LANE_LOOPS. */
AdrenoPass adreno_lower_subgroups;
/* Fills launch->bindings. */
AdrenoPass adreno_lay_out_descriptors;
/* Rewrites intrinsics into the chip's terms. Afterwards a descriptor's element is its index in its set. */
AdrenoPass adreno_prepare;
/* The preamble has no branches. So where an invariant condition picks between invariant values, this computes
 * both and selects. */
AdrenoPass adreno_flatten_invariant_branches;
AdrenoPass adreno_release_multiplies;
/* Between these two, no rule can mix invariant arithmetic into that of the main program. */
AdrenoPass adreno_hide_invariants, adreno_reveal_invariants;
AdrenoPass adreno_split_zero_tests;
AdrenoPass adreno_check_float_modes;
/* Moves the reads of varyings out of control flow and ahead of discards, and numbers the varyings. */
AdrenoPass adreno_place_varyings;
/* An invariant value is the same throughout a draw, and safe to compute before it. */
AdrenoPass adreno_find_invariants;
/* Finds the loads that are better served by the const file, and their `extents`. */
AdrenoPass adreno_find_uniform_rows;
/* It moves instructions, so it precedes adreno_plan_consts(), whose layout follows their order. */
AdrenoPass adreno_gather_vectors;
/* Lets selection compute a predicate ahead of its branch, and use it for several. */
AdrenoPass adreno_keep_predicates;
/* Decides what the preamble computes and copies, as far as there is room, and lays out the const file. */
AdrenoPass adreno_plan_consts;
/* Fills launch->prefetches, but for their types. */
AdrenoPass adreno_choose_prefetches;
AdrenoPass adreno_find_folds;

/* For adreno_prepare(). Afterwards the `offset` of an access counts rows for a uniform buffer or constant
 * data with an `alignment` of ADRENO_ROW, else words for those and for push constants, and elements for a
 * storage buffer. Its `constant_offset` still counts bytes, and fits the instruction. Returns whether the
 * optimizer may find something to clean up. */
bool adreno_prepare_access(AdrenoGenerator *generator, IrValue *instruction);
enum { ADRENO_ROW = 16 }; /* the bytes of a vec4 */

/* Of an access with LOWER_ACCESS_IN_REGISTERS. After adreno_prepare() its `offset` counts elements. */
AdrenoArray *adreno_array_of(const AdrenoGenerator *generator, const LowerAccess *access);

IrValue *adreno_add_constant(IrBuilder *builder, IrValue *value, uint32_t constant);
/* Its index in launch->driver_values, where it is added if need be. `value` may be an AdrenoValue. */
uint32_t adreno_driver_value(AdrenoGenerator *generator, unsigned value, unsigned component);
IrValue *adreno_build_driver_value(AdrenoGenerator *generator, IrBuilder *builder, unsigned value,
                                   unsigned component);
IrValue *adreno_build_raw_input(IrBuilder *builder, unsigned value, unsigned component);
/* The literal's component in the const file, or -1 if that is full. */
int32_t adreno_literal(AdrenoGenerator *generator, uint32_t bits);

static inline bool adreno_is_invariant(const AdrenoGenerator *generator, const IrValue *value)
{
    return generator->invariants.size && bitset_has(&generator->invariants, value->index);
}

/* Whether the main program can read the value from the const file with no work in the preamble but a copy. */
bool adreno_is_given_const(const IrValue *value);

static inline bool adreno_is_uniform_space(LowerSpace space)
{
    return space == LOWER_SPACE_PUSH || space == LOWER_SPACE_UNIFORM || space == LOWER_SPACE_CONSTANT;
}

/* True too for NULL, which stands for the constant data. */
static inline bool adreno_is_fixed_descriptor(const IrValue *descriptor)
{
    return !descriptor || lower_descriptor(descriptor).element->op == IR_CONSTANT;
}

static inline unsigned adreno_varying_location(const AdrenoGenerator *generator, const IrValue *read)
{
    return generator->varying_locations[lower_literal(read, 0)][lower_literal(read, 1)];
}

static inline bool adreno_is_absent_or_zero(const IrValue *value)
{
    return !value || (value->op == IR_CONSTANT && !value->bits);
}

/* Of an IR_BCSEL: whether it picks 0.0 or 1.0, which a cov makes of the condition or its opposite. */
static inline bool adreno_is_float_of_boolean(const IrValue *choice)
{
    unsigned zero = ir_is_constant(ir_operand(choice, 1), 0) ? 1 : 2;
    return choice->type->kind == IR_TYPE_FLOAT && ir_is_constant(ir_operand(choice, zero), 0) &&
           ir_is_constant(ir_operand(choice, 3 - zero), choice->type->bit_size == 16 ? 0x3c00 : 0x3f800000);
}

static inline bool adreno_has_texel_offset(const LowerImage *image)
{
    return !adreno_is_absent_or_zero(image->offset[0]) || !adreno_is_absent_or_zero(image->offset[1]) ||
           !adreno_is_absent_or_zero(image->offset[2]);
}

static inline bool adreno_is_workgroup_barrier(const AdrenoGenerator *generator, const IrValue *instruction)
{
    return lower_id(instruction) == LOWER_BARRIER &&
           lower_literal(instruction, 0) & LOWER_BARRIER_WORKGROUP &&
           generator->lowering->stage == VKREFIT_STAGE_COMPUTE;
}

static inline bool adreno_decides_only_branches(const IrValue *condition)
{
    for (const IrUse *use = condition->uses; use; use = use->next) {
        const IrValue *user = use->user;
        if (user->op != IR_BRANCH &&
            !(user->op == IR_INOT && ir_has_one_use(user) && user->uses->user->op == IR_BRANCH))
            return false;
    }
    return true;
}

/* Whether every invocation that is not discarded runs the block once. */
static inline bool adreno_is_top_level(const IrBlock *block)
{
    return !block->header && block->construct != IR_LOOP;
}

/* ---- On the machine IR: these two set job->machine, and the others do nothing while that is NULL ---- */

AdrenoPass adreno_select_main;
/* Needs the registers of the main program's inputs, which it must leave alone. */
AdrenoPass adreno_select_preamble;

/* Sets the program's `limit`, and the `budget` that its demand is to be reduced to. */
AdrenoPass adreno_limit_registers;
/* Lets arithmetic read the const file through a0.x itself, without a move. */
AdrenoPass adreno_fold_relative_consts;
/* Lets texture instructions and `end` take constants and scattered registers through aliases, without moves.
 */
AdrenoPass adreno_choose_aliases;
/* Leaves a store to a known element as a plain move, and counts the arrays' registers in the footprint. */
AdrenoPass adreno_resolve_arrays;
/* Enters the registers of the inputs and outputs in the launch. */
AdrenoPass adreno_record_ports;
/* Picks the ifs that cost less without their branches. The two arms follow such a header, and then meet. */
AdrenoPass adreno_choose_predication;
AdrenoPass adreno_cache_descriptors;

/* ---- On straight code ---- */

/* Lays both programs out as one, with the branches that this takes. */
AdrenoPass adreno_lay_out;
/* Leaves no opcode of CATEGORY_PSEUDO but labels. */
AdrenoPass adreno_expand_sequences;
AdrenoPass adreno_end_inputs;            /* (ei) */
AdrenoPass adreno_end_relative_accesses; /* (ul) */
AdrenoPass adreno_insert_waits;          /* (ss), (sy) and delays */
AdrenoPass adreno_mark_join_points;      /* (jp), and the footprint's branch stack */
AdrenoPass adreno_end_helpers;           /* (eq) */
AdrenoPass adreno_end_memory_accesses;   /* (eolm) and (eogm) */
AdrenoPass adreno_fold_repeats;          /* (rptN) and (nopN) */
/* Keeps each run of aliases in one line of the instruction cache with its reader. */
AdrenoPass adreno_align_aliases;
/* Sets job->code and job->instructions. Leaves a line for each of those but the padding, with what its word
 * decodes to. */
AdrenoPass adreno_assemble;

/* ---- On the encoded words ---- */

/* Completes the footprint with the registers that are used, and sets job->subgroup_size by them. */
AdrenoPass adreno_choose_wave_size;
/* Tells the stages that are still to be compiled how much of the const file this one took. */
AdrenoPass adreno_record_consts;
/* Enters them in job->instructions. */
AdrenoPass adreno_estimate_stalls;
AdrenoPass adreno_describe_work;
AdrenoPass adreno_count_statistics;
AdrenoPass adreno_count_figures;
AdrenoPass adreno_write_listing; /* if it is asked for */

/* What adreno_choose_wave_size() will choose for a shader with so many vec4 registers. */
uint32_t adreno_wave_size_for(const AdrenoGenerator *generator, uint32_t registers);
/* An entry of job->instructions, from its word. */
AdrenoInstruction adreno_decode_entry(const BackendJob *job, const CodeEntry *entry);
