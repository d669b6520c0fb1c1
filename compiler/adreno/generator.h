/* What the passes of the a6xx code generator share, in the order in which they run. */
#pragma once

#include "adreno/isa.h"
#include "adreno/launch.h"
#include "backend/lower/lower.h"
#include "backend/machine/passes.h"

/* Where a value of the IR is computed. */
typedef enum {
    PLACE_MAIN = 1 << 0,
    PLACE_PREAMBLE = 1 << 1,
    PLACE_STORED = 1 << 2,    /* the preamble leaves it in the const file */
    PLACE_PROMOTED = 1 << 3,  /* a load whose memory the const file mirrors */
    PLACE_INVARIANT = 1 << 4, /* the same throughout a draw, and safe to compute before it */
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

    /* From adreno_plan_consts(), by value index. */
    uint8_t *places; /* AdrenoPlace bits */
    /* Of what is stored: its component. Of a promoted load: the component that offset 0 would have. */
    int32_t *const_indices;
    ARRAY(AdrenoRange) ranges;
    bool has_preamble;

    uint8_t varying_locations[LOWER_SLOT_COUNT][4];
    HashSet literal_indices;
    Words input_values; /* the machine value of each of launch->inputs */
    bool has_barrier;
} AdrenoGenerator;

/* The context of a MachineProgram: the main one, or the preamble. */
typedef struct {
    AdrenoGenerator *generator;
    uint32_t shared_spill_units; /* so many are spilled to shared registers, before private memory is used */
    uint32_t spill_size;         /* bytes of private memory */
    uint32_t spill_register;     /* holds their address */
} AdrenoContext;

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

/* Leaves no shuffle, rotation, reduction or scan. */
bool adreno_lower_subgroups(AdrenoGenerator *generator);

/* Rewrites intrinsics into the chip's terms. Afterwards a descriptor's element is its index in its set. */
bool adreno_prepare(AdrenoGenerator *generator);

/* A part of that. Afterwards the `offset` of an access counts rows for a uniform buffer or constant data with
 * an `alignment` of 16, else words for those and for push constants, and elements for a storage buffer. Its
 * `constant_offset` still counts bytes, and fits the instruction. */
bool adreno_prepare_access(AdrenoGenerator *generator, IrValue *instruction);

IrValue *adreno_add_constant(IrBuilder *builder, IrValue *value, uint32_t constant);
/* Its index in launch->driver_values, where it is added if need be. */
uint32_t adreno_driver_value(AdrenoGenerator *generator, LowerSystemValue value, unsigned component);

static inline bool adreno_is_uniform_space(LowerSpace space)
{
    return space == LOWER_SPACE_PUSH || space == LOWER_SPACE_UNIFORM || space == LOWER_SPACE_CONSTANT;
}

/* True too for NULL, which stands for the constant data. */
bool adreno_is_fixed_descriptor(const IrValue *descriptor);

/* The preamble has no branches. So where an invariant condition picks between invariant values, this computes
 * both and selects. */
bool adreno_flatten_invariant_branches(AdrenoGenerator *generator);
/* Starts `places`. */
void adreno_find_invariants(AdrenoGenerator *generator);

/* Moves the reads of varyings out of control flow and ahead of discards, and numbers the varyings. */
void adreno_place_varyings(AdrenoGenerator *generator);

/* Decides what the preamble computes and copies, and lays out the const file. */
void adreno_plan_consts(AdrenoGenerator *generator);

/* The literal's component in the const file, or -1 if that is full. */
int32_t adreno_literal(AdrenoGenerator *generator, uint32_t bits);

/* Whether every invocation that is not discarded runs the block once. */
static inline bool adreno_is_top_level(const IrBlock *block)
{
    return !block->header && block->construct != IR_LOOP;
}

/* ---- On the machine IR ---- */

MachineProgram *adreno_select_main(AdrenoGenerator *generator);
/* Needs the registers of the main program's inputs, which it must leave alone. */
MachineProgram *adreno_select_preamble(AdrenoGenerator *generator);

/* These schedule, and allocate registers. */
void adreno_allocate_main(AdrenoGenerator *generator, MachineProgram *program);
void adreno_allocate_preamble(AdrenoGenerator *generator, MachineProgram *program,
                              const MachineProgram *body);
/* Enters the registers of the inputs and outputs in the launch. */
void adreno_record_ports(AdrenoGenerator *generator, const MachineProgram *program);

/* The wave size for a shader with so many vec4 registers. */
uint32_t adreno_choose_wave_size(const AdrenoGenerator *generator, uint32_t registers);

/* ---- On straight code ---- */

enum { A6_LABEL = A6_OPCODE_COUNT };

/* An instruction or a label. Until they are encoded, labels and branches hold a label's number in `offset`.
 */
typedef struct {
    AdrenoInstruction instruction;
    bool is_divergent; /* a branch at which fibers may part */
    uint32_t location;
} AdrenoLine;

typedef struct {
    ARRAY(AdrenoLine) lines;
    uint32_t label_count;
} AdrenoCode;

static inline bool adreno_is_branch(const AdrenoInstruction *instruction)
{
    return instruction->opcode != A6_LABEL && adreno_has_trait(instruction->opcode, TRAIT_TARGET);
}

/* predt and predf have a label too: where the fibers that they switch off go on. */
static inline bool adreno_has_label(const AdrenoInstruction *instruction)
{
    return adreno_is_branch(instruction) || instruction->opcode == A6_PREDT ||
           instruction->opcode == A6_PREDF;
}

/* Lays both programs out as one, with the branches that this takes. `preamble` may be NULL. */
AdrenoCode adreno_flatten(AdrenoGenerator *generator, MachineProgram *preamble, MachineProgram *body);

/* Sets (ei) and (ul). */
void adreno_mark_last_uses(AdrenoGenerator *generator, AdrenoCode *code);
void adreno_insert_waits(AdrenoGenerator *generator, AdrenoCode *code);
/* Sets (jp) and the size of the branch stack. */
void adreno_mark_join_points(AdrenoGenerator *generator, AdrenoCode *code);
/* Sets (eq). */
void adreno_end_helpers(const AdrenoGenerator *generator, AdrenoCode *code);
/* Forms (rpt) and (nop). */
void adreno_fold_repeats(AdrenoCode *code);

/* Sets job->code. Returns the source location of each word. */
const uint32_t *adreno_assemble(AdrenoGenerator *generator, const AdrenoCode *code);
AdrenoInstruction adreno_decode_at(const AdrenoGenerator *generator, uint32_t address);
/* These two read job->code. The first also completes the footprint and chooses the wave size. */
void adreno_count_statistics(AdrenoGenerator *generator);
void adreno_write_listing(AdrenoGenerator *generator, const uint32_t *locations);
