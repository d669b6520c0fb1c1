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
     OPT_BIT(UNFUSED_FFMA) | OPT_BIT(LOWER_IMUL) | OPT_BIT(HAS_MUL24))

enum { ADRENO_BALLOT_WORDS = 4 };

/* Bits of BackendJob.changes, by which one pass calls for a later one. */
typedef enum {
    ADRENO_LANE_LOOPS = BACKEND_FIRST_OWN_CHANGE << 0,
    ADRENO_FUSE_FIRST = BACKEND_FIRST_OWN_CHANGE << 1, /* the late rules, before multiplies are lowered */
    ADRENO_FUSE_LAST = BACKEND_FIRST_OWN_CHANGE << 2,  /* or after that */
} AdrenoChange;

/* Where a value of the IR is computed. */
typedef enum {
    PLACE_MAIN = 1 << 0,
    PLACE_PREAMBLE = 1 << 1,
    PLACE_STORED = 1 << 2,   /* the preamble leaves it in the const file */
    PLACE_PROMOTED = 1 << 3, /* a load whose memory the const file mirrors */
} AdrenoPlace;

/* Rows of a uniform buffer that the preamble copies to the const file. */
typedef struct {
    const IrValue *descriptor; /* NULL for the constant data */
    uint32_t first_row, row_count;
    uint32_t first_const;
} AdrenoRange;

typedef struct {
    BackendJob *job;
    IrShader *shader;
    Arena *arena;
    const AdrenoChip *chip;
    Lowering *lowering;
    AdrenoLaunch *launch;

    bool lowers_multiplies; /* the option that adreno_hold_multiplies() holds back */
    uint8_t varying_locations[LOWER_SLOT_COUNT][4];
    Bitset invariants; /* by value index; of size 0 unless adreno_find_invariants() has run */

    /* From adreno_plan_consts(), by value index. */
    uint8_t *places; /* AdrenoPlace bits */
    /* Of what is stored: its component. Of a promoted load: the component that offset 0 would have. */
    int32_t *const_indices;
    ARRAY(AdrenoRange) ranges;
    bool needs_preamble;

    /* From selection. */
    MachineProgram *body, *preamble; /* the second may be NULL */
    HashSet literal_indices;
    Words input_values; /* the machine value of each of launch->inputs */
    bool has_barrier;

    AdrenoLines lines; /* from adreno_lay_out() on */
} AdrenoGenerator;

typedef void AdrenoPass(AdrenoGenerator *generator);

/* For a row of the table that names a part of another pass. */
static inline bool adreno_pass_is_enabled(const AdrenoGenerator *generator, const char *name)
{
    return opt_pass_is_enabled(generator->job->optimizer, name);
}

/* ---- On the IR ---- */

typedef enum {
    ADRENO_DRIVER_VALUE = LOWER_FIRST_TARGET_INTRINSIC, /* [index in AdrenoLaunch.driver_values] */
    /* [LowerSystemValue, component] as the hardware loads it, where Vulkan wants something else. */
    ADRENO_RAW_INPUT = LOWER_FIRST_TARGET_INTRINSIC | LOWER_TARGET_DIVERGENT,
    ADRENO_SHUFFLE, /* (value) [AdrenoShuffle, distance] */
} AdrenoIntrinsic;

/* Starts launch->footprint, and refuses more shared memory than the chip has. */
AdrenoPass adreno_describe_workgroup;
AdrenoPass adreno_hold_multiplies;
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
AdrenoPass adreno_check_float_modes;
/* Moves the reads of varyings out of control flow and ahead of discards, and numbers the varyings. */
AdrenoPass adreno_place_varyings;
/* An invariant value is the same throughout a draw, and safe to compute before it. */
AdrenoPass adreno_find_invariants;
/* Decides what the preamble computes and copies, and lays out the const file. */
AdrenoPass adreno_plan_consts;

/* For adreno_prepare(). Afterwards the `offset` of an access counts rows for a uniform buffer or constant
 * data with an `alignment` of ADRENO_ROW, else words for those and for push constants, and elements for a
 * storage buffer. Its `constant_offset` still counts bytes, and fits the instruction. Returns whether the
 * optimizer may find something to clean up. */
bool adreno_prepare_access(AdrenoGenerator *generator, IrValue *instruction);
enum { ADRENO_ROW = 16 }; /* the bytes of a vec4 */

IrValue *adreno_add_constant(IrBuilder *builder, IrValue *value, uint32_t constant);
/* Its index in launch->driver_values, where it is added if need be. */
uint32_t adreno_driver_value(AdrenoGenerator *generator, LowerSystemValue value, unsigned component);
/* The literal's component in the const file, or -1 if that is full. */
int32_t adreno_literal(AdrenoGenerator *generator, uint32_t bits);

static inline bool adreno_is_uniform_space(LowerSpace space)
{
    return space == LOWER_SPACE_PUSH || space == LOWER_SPACE_UNIFORM || space == LOWER_SPACE_CONSTANT;
}

/* True too for NULL, which stands for the constant data. */
static inline bool adreno_is_fixed_descriptor(const IrValue *descriptor)
{
    return !descriptor || lower_descriptor(descriptor).element->op == IR_CONSTANT;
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
/* Lowers the preamble's limit where it can spill to shared registers. */
AdrenoPass adreno_allow_shared_spills;
/* Sets the `budget` for scheduling. */
AdrenoPass adreno_choose_budget;
/* Enters the registers of the inputs and outputs in the launch. */
AdrenoPass adreno_record_ports;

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
AdrenoPass adreno_fold_repeats;          /* (rptN) and (nopN) */
/* Sets job->code and job->instructions. Leaves a line for each of those but the padding, with what its word
 * decodes to. */
AdrenoPass adreno_assemble;

/* ---- On the encoded words ---- */

/* Completes the footprint with the registers that are used, and sets job->subgroup_size by them. */
AdrenoPass adreno_choose_wave_size;
AdrenoPass adreno_count_statistics;
AdrenoPass adreno_write_listing; /* if it is asked for */

/* What adreno_choose_wave_size() will choose for a shader with so many vec4 registers. */
uint32_t adreno_wave_size_for(const AdrenoGenerator *generator, uint32_t registers);
/* An entry of job->instructions, from its word. */
AdrenoInstruction adreno_decode_entry(const BackendJob *job, const CodeEntry *entry);
