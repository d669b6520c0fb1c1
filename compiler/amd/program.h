/* RDNA in the machine IR, and the passes of the code generator.
 *
 * An instruction's first three operands are the sources of isa.h, undefined where absent. Then come the data
 * of a store or atomic (or an export's last source, or the accumulator), and an image's further addresses.
 * Until expansion, scc never holds a value between instructions: what tests it is a macro with the test
 * inside, so the scheduler and the allocator need not know of it. Lane masks are computed by the opcodes of
 * mask_opcodes.def, up to encoding. */
#pragma once

#include "amd/chip.h"
#include "amd/generation.h"
#include "amd/launch.h"
#include "backend/passes.h"

enum { AMD_SCALAR_FILE, AMD_VECTOR_FILE };

enum {
    AMD_DATA_OPERAND = 3,
    /* s103 and s[104:105] are never allocated: macros, spills and long branches use them. */
    AMD_SPARE_SGPR = AMD_SGPR_COUNT - 3,
    AMD_SPARE_PAIR = AMD_SGPR_COUNT - 2,
    AMD_SHARED_VGPRS = 8, /* the least that a wave can ask for */
};

typedef enum {
    AMD_SELECT = AMD_OPCODE_COUNT, /* (if true, if false, two operands of `test`) */
    AMD_BRANCH_IF,                 /* (two operands of `test`): jumps if scc equals `immediate` */
    AMD_REMOVE_LANES,              /* (lanes, those to drop) -> the rest; ends the wave if none is left */
    AMD_FENCE,                     /* waits for the memory of the AmdOrder bits in `immediate` */
    /* (value, lanes that take part, identity) with the operation `test`. */
    AMD_REDUCE, /* over clusters of `immediate` lanes */
    AMD_INCLUSIVE_SCAN,
    AMD_EXCLUSIVE_SCAN,
    AMD_LANE_MOVE,          /* (value, address if it needs one), of the AmdLaneMove in `immediate` */
    AMD_CONSTANT_ADDRESS,   /* -> the address of the constant data, which follows the code */
    AMD_INTERPOLATE,        /* (i, j) or none, of the parameter in `immediate`: see select_varyings.c */
    AMD_DUAL_SOURCE_EXPORT, /* (the channels of both colours) -> VGPRs to work in, vcc */
    AMD_PSEUDO,             /* stands for each of the machine IR's own */
} AmdMacro;

typedef enum {
    AMD_ORDER_EXEC = 1 << 0,
    AMD_ORDER_MEMORY = 1 << 1, /* buffers and images, which may alias */
    AMD_ORDER_SHARED = 1 << 2,
    AMD_ORDER_SCRATCH = 1 << 3,
    AMD_ORDER_EXPORT = 1 << 4,
    AMD_ORDER_PARAMETERS = 1 << 8, /* m0, which tells where they are */
} AmdOrder;

/* MachineOperand.modifiers */
typedef enum {
    AMD_NEGATE = 1 << 0,
    AMD_ABSOLUTE = 1 << 1,
    AMD_SIGN_EXTEND = 1 << 2,
    /* In v_fma_mix_f32 the operand has 16 bits; in packed arithmetic the high result reads the high half. */
    AMD_OPSEL_HIGH = 1 << 3,
    AMD_NEGATE_HIGH = 1 << 4,
    AMD_PART_SHIFT = 5, /* from here: one more than the AmdSelect that is read, or 0 for all */
} AmdModifier;

typedef enum {
    AMD_KEEPS_SPECIALS = 1 << 0,  /* infinity or NaN must be preserved */
    AMD_LIVE_LANES_ONLY = 1 << 1, /* helpers must not run it; the last operand is the mask of the others */
    AMD_ENDS_BREAK = 1 << 2,      /* the last reader of the exec mask that a breaking arm saved */
    AMD_KEEPS_SIGNED_ZERO = 1 << 3,
    AMD_COPIES_UNIFORM = 1 << 4, /* a v_readfirstlane_b32 whose operand is the same in all active lanes */
    AMD_REACHES_END = 1 << 5,    /* its literal becomes the distance from the last s_getpc_b64 to the end */
} AmdMark;

enum { AMD_LOW_HALVES = 0x05040100 }; /* has v_perm_b32 join those of its operands */

/* MachineInstruction.fields */
typedef struct __attribute__((may_alias)) {
    AmdFields fields; /* but for what operands say in their modifiers */
    uint16_t test;    /* a macro's AmdOpcode */
    uint8_t marks;    /* AmdMark bits */
} AmdDetails;

_Static_assert(sizeof(AmdDetails) <= MACHINE_FIELDS * sizeof(uint32_t), "the details must fit");

typedef struct AmdItem AmdItem; /* see items.h */
typedef ARRAY(AmdItem) AmdItems;

/* MachineBlock.flags: how many ifs of each kind lie around the block. */
enum { AMD_IN_UNIFORM_IF = 1, AMD_IN_DIVERGENT_IF = 1 << 16 };

typedef struct AmdGeometry AmdGeometry;
typedef struct AmdTiming AmdTiming;

typedef struct AmdProgram {
    BackendJob *job;
    const AmdChip *chip;
    unsigned wave_size;
    Lowering *lowering;
    MachineProgram *machine; /* from selection on */
    AmdTiming *timings;      /* likewise: see amd_timing() */
    AmdLaunch launch;
    const struct AmdProgram *first_half; /* job->merged, once it is lowered */
    AmdGeometry *geometry;
    bool writes_memory;        /* the shader itself, and not its frame */
    AmdItems *items;           /* for each block, from amd_choose_forms() on */
    unsigned whole_wave_vgprs; /* kept above the allocated ones, for what writes inactive lanes */
    MachineBlock *early_exit;  /* for a wave whose lanes are all discarded; NULL if none can be */
    bool has_uniform_copies;   /* any instruction is marked AMD_COPIES_UNIFORM */
    bool needs_whole_quads;
    unsigned live_lanes_register; /* where the prologue saves exec; 0 if it need not */
    MachineDemand demand_before_scheduling;
} AmdProgram;

/* The size in which RADV would run the job's shader. */
unsigned amd_choose_wave_size(const AmdChip *chip, const Lowering *lowering);

/* ---- The passes, in running order ---- */

typedef void AmdPass(AmdProgram *program);

AmdPass amd_choose_stage;
AmdPass amd_lower_vertex_inputs;
AmdPass amd_lower_interface;
AmdPass amd_prepare_shuffles;
AmdPass amd_prepare_images;
AmdPass amd_build_frame;
AmdPass amd_plan_launch;
AmdPass amd_select_instructions;
AmdPass amd_form_output_modifiers;
AmdPass amd_combine_instructions;
AmdPass amd_legalize_operands;
AmdPass amd_pair_shared_accesses;
AmdPass amd_limit_registers;
AmdPass amd_budget_for_latency;
AmdPass amd_spill_sgprs;
AmdPass amd_size_launch;
AmdPass amd_expand_macros;
AmdPass amd_add_prologue;
AmdPass amd_simplify_branches;
AmdPass amd_choose_forms;
AmdPass amd_tidy_items;
AmdPass amd_pair_for_dual_issue;
AmdPass amd_insert_waits;
AmdPass amd_avoid_hazards;
AmdPass amd_form_clauses;
AmdPass amd_hint_delays;
AmdPass amd_assemble;
AmdPass amd_count_statistics;
AmdPass amd_write_listing;

/* In job->changes. */
enum {
    AMD_PAIRED_ACCESSES =
        BACKEND_FIRST_OWN_CHANGE, /* pairs of shared accesses may have computed equal addresses */
    AMD_FRAMED = BACKEND_FIRST_OWN_CHANGE << 1, /* the frame leaves values that nothing uses */
};

/* Adds a pipeline's programs, merged as the chip merges them. */
void amd_add_programs(BackendPipeline *pipeline, BackendCompile *compile);

/* Outside control flow they then stay on, so exec need not be saved there. */
static inline bool amd_starts_with_all_lanes(const AmdProgram *program)
{
    const AmdLaunch *launch = &program->launch;
    return launch->hardware_stage >= AMD_LEGACY_GEOMETRY ||
           (launch->hardware_stage == AMD_COMPUTE && launch->workgroup_size % program->wave_size == 0);
}

/* ---- The chip: registers.c, timing.c and occupancy.c ---- */

extern const MachineTarget amd_machine_target;

/* The first of the VGPRs that lie above the allocated ones. */
unsigned amd_whole_wave_vgpr(const MachineProgram *machine);

/* What an instruction occupies. The scalar unit also issues scalar loads. */
typedef enum {
    AMD_NO_PORT,
    AMD_SCALAR_PORT,
    AMD_BRANCH_PORT,
    AMD_VECTOR_PORT,
    AMD_COMPLEX_PORT,
    AMD_SHARED_PORT,
    AMD_EXPORT_PORT,
    AMD_MEMORY_PORT,
    AMD_PORT_COUNT
} AmdPort;

/* For 32 lanes. */
typedef struct {
    uint8_t port;               /* AmdPort */
    uint8_t busy, complex_busy; /* that port, and AMD_COMPLEX_PORT */
    uint8_t latency;            /* of arithmetic */
} AmdCycles;

struct AmdTiming {
    MachineTiming machine; /* the only one that a macro has */
    AmdCycles cycles;
    uint8_t unit;        /* VkrefitUnit */
    bool takes_one_pass; /* in a wave of 64 */
};

void amd_find_timing(const AmdProgram *program, unsigned opcode, AmdTiming *timing);

/* Of an AmdOpcode or AmdMacro. Each is worked out once. */
static inline const AmdTiming *amd_timing(const AmdProgram *program, unsigned opcode)
{
    AmdTiming *timing = &program->timings[opcode];
    if (!timing->machine.issue)
        amd_find_timing(program, opcode, timing);
    return timing;
}

/* Rounded up to the chip's granules: VGPRs, a workgroup's bytes, and a wave's. */
unsigned amd_allocated_vgprs(const AmdProgram *program, unsigned vgpr_count);
unsigned amd_allocated_lds(const AmdProgram *program);
uint64_t amd_allocated_scratch(const AmdProgram *program);
unsigned amd_waves_per_workgroup(const AmdProgram *program);
/* How many must fit one SIMD, for a workgroup to run. */
unsigned amd_least_waves(const AmdProgram *program);
unsigned amd_waves_per_simd(const AmdProgram *program, unsigned vgpr_count);
/* Mesa's statistic, once the VGPRs are counted. */
unsigned amd_subgroups_per_simd(const AmdProgram *program);
/* The most that let so many waves share a SIMD. */
unsigned amd_vgprs_for_waves(const AmdProgram *program, unsigned waves);

/* The largest immediate offset of a memory format: one less than a power of two. */
static inline uint32_t amd_max_offset(const AmdProgram *program, AmdFormat format)
{
    return program->chip->generation->layouts[format].max_offset;
}

static inline bool amd_chip_has(const AmdProgram *program, AmdOpcode opcode)
{
    return amd_generation_has(program->chip->generation, opcode);
}

static inline void amd_need_whole_wave_vgprs(AmdProgram *program, unsigned count)
{
    program->whole_wave_vgprs = MAX(program->whole_wave_vgprs, count);
}

/* Ends the critical section of a fragment shader. */
void amd_leave_interlock(MachineBuilder *builder);
/* Replaces AMD_INTERPOLATE, after allocation. */
void amd_expand_interpolation(MachineInstruction *macro);
void amd_expand_dual_source_export(MachineInstruction *macro);
/* Replaces AMD_LANE_MOVE, after allocation. */
void amd_expand_lane_move(MachineInstruction *macro);
/* Replaces AMD_REDUCE and the scans, after allocation. */
void amd_expand_reduction(MachineInstruction *macro);

void amd_decode_entry(const AmdProgram *program, const CodeEntry *entry, AmdInstruction *instruction);

/* An IR operation that is one vector instruction, whose AmdOpcode is its literal. */
enum { AMD_INTRINSIC_INSTRUCTION = LOWER_FIRST_TARGET_INTRINSIC };
extern const IrIntrinsicInfo amd_instruction_intrinsic;

/* (value, four times the lane for the last two) [AmdLaneMove, DPP's control] */
enum { AMD_INTRINSIC_LANE_MOVE = LOWER_TARGET_DIVERGENT | (LOWER_FIRST_TARGET_INTRINSIC + 1) };

typedef enum {
    AMD_MOVE_BY_DPP,
    AMD_SWAP_ROWS,
    AMD_SWAP_HALVES,
    AMD_READ_OWN_HALF,
    AMD_READ_OTHER_HALF
} AmdLaneMove;

/* ---- Instructions and operands ---- */

static inline AmdProgram *amd_program(const MachineProgram *machine)
{
    return machine->context;
}

/* An AmdOpcode or AmdMacro. */
static inline unsigned amd_opcode(const MachineInstruction *instruction)
{
    return machine_is_pseudo(instruction) ? AMD_PSEUDO : instruction->opcode - MACHINE_FIRST_TARGET_OPCODE;
}

static inline void amd_set_opcode(MachineInstruction *instruction, unsigned opcode)
{
    instruction->opcode = MACHINE_FIRST_TARGET_OPCODE + opcode;
}

/* Of an instruction that is neither macro nor pseudo-instruction. */
static inline const AmdOpcodeInfo *amd_opcode_info(const MachineInstruction *instruction)
{
    return &amd_opcodes[instruction->opcode - MACHINE_FIRST_TARGET_OPCODE];
}

/* AMD_NO_FORMAT for a macro or pseudo-instruction. */
static inline AmdFormat amd_format(const MachineInstruction *instruction)
{
    unsigned opcode = amd_opcode(instruction);
    return opcode < AMD_OPCODE_COUNT ? amd_opcodes[opcode].format : AMD_NO_FORMAT;
}

static inline AmdDetails *amd_details(const MachineInstruction *instruction)
{
    return (AmdDetails *)instruction->fields;
}

static inline AmdFields *amd_fields(const MachineInstruction *instruction)
{
    return &amd_details(instruction)->fields;
}

static inline MachineClass amd_class(unsigned file, unsigned size)
{
    unsigned alignment = file == AMD_VECTOR_FILE ? 1 : size > 2 ? 4 : size;
    return (MachineClass){.file = file, .size = size, .alignment = alignment};
}

enum { AMD_FLOAT_ONE = 0x3f800000 };

static inline MachineOperand amd_constant(uint32_t bits)
{
    return machine_constant(bits, 1);
}

static inline MachineOperand amd_sgpr(unsigned reg, unsigned size)
{
    return machine_register(AMD_SCALAR_FILE, reg, size);
}

static inline MachineOperand amd_vgpr(unsigned reg)
{
    return machine_register(AMD_VECTOR_FILE, reg, 1);
}

static inline MachineOperand amd_absent(void)
{
    return machine_undefined(0);
}

static inline bool amd_is_vector(MachineOperand operand)
{
    return machine_is_register(&operand) && operand.file == AMD_VECTOR_FILE;
}

static inline bool amd_is_constant(MachineOperand operand, uint64_t bits)
{
    return operand.kind == MACHINE_OPERAND_CONSTANT && operand.bits == bits && !operand.modifiers;
}

static inline unsigned amd_part_modifier(AmdSelect part)
{
    return part == AMD_DWORD ? 0 : (part + 1) << AMD_PART_SHIFT;
}

static inline AmdSelect amd_part(MachineOperand operand)
{
    return operand.modifiers >> AMD_PART_SHIFT ? (operand.modifiers >> AMD_PART_SHIFT) - 1 : AMD_DWORD;
}

/* ---- Lane masks ---- */

/* In SGPRs. */
static inline unsigned amd_mask_size(const AmdProgram *program)
{
    return program->wave_size / 32;
}

static inline MachineClass amd_mask_class(const AmdProgram *program)
{
    return amd_class(AMD_SCALAR_FILE, amd_mask_size(program));
}

static inline MachineOperand amd_mask_register(const AmdProgram *program, unsigned reg)
{
    return amd_sgpr(reg, amd_mask_size(program));
}

static inline MachineOperand amd_exec(const AmdProgram *program)
{
    return amd_mask_register(program, AMD_EXEC);
}

static inline MachineOperand amd_no_lanes(const AmdProgram *program)
{
    return machine_constant(0, amd_mask_size(program));
}

static inline MachineOperand amd_all_lanes(const AmdProgram *program)
{
    return machine_constant(UINT64_MAX >> (64 - program->wave_size), amd_mask_size(program));
}

static inline bool amd_is_all_lanes(const AmdProgram *program, MachineOperand mask)
{
    return amd_is_constant(mask, amd_all_lanes(program).bits);
}

/* ---- Building: emit.c ---- */

MachineOperand amd_new_value(MachineProgram *machine, unsigned file, unsigned size);
/* The first definition, as an operand. */
MachineOperand amd_result(const MachineInstruction *instruction);
/* One register of a wider operand, or half of a 64-bit constant. */
MachineOperand amd_word(MachineOperand operand, unsigned index);
/* Whether both read the same thing, modifiers aside. */
bool amd_same_source(MachineOperand a, MachineOperand b, bool is_allocated);
/* The move of one register to `file`. A VGPR must hold the same in all active lanes to move to an SGPR. */
AmdOpcode amd_move_opcode(unsigned file, MachineOperand source);

#define AMD_OPERANDS(...) (MachineOperand[]){__VA_ARGS__}, ARRAY_SIZE(((MachineOperand[]){__VA_ARGS__}))

/* `result` is a value, a register or absent. */
MachineInstruction *amd_emit_list(MachineBuilder *builder, unsigned opcode, MachineOperand result,
                                  const MachineOperand *operands, unsigned count);
#define amd_emit(builder, opcode, result, ...)                                                               \
    amd_emit_list(builder, opcode, result, AMD_OPERANDS(__VA_ARGS__))
/* Without result or operands. */
MachineInstruction *amd_emit_immediate(MachineBuilder *builder, unsigned opcode, int32_t immediate);
/* Into a new value of the class that the opcode gives. */
MachineOperand amd_compute_list(MachineBuilder *builder, AmdOpcode opcode, const MachineOperand *operands,
                                unsigned count);
#define amd_compute(builder, opcode, ...) amd_compute_list(builder, opcode, AMD_OPERANDS(__VA_ARGS__))
/* The VGPR that an SGPR is an AMD_COPIES_UNIFORM of; any other operand itself. */
MachineOperand amd_uniform_source(const MachineProgram *machine, MachineOperand operand);
/* Copies an operand of one or two registers to `file`, unless it is there. Keeps its modifiers. */
MachineOperand amd_copy_to(MachineBuilder *builder, unsigned file, MachineOperand operand);
void amd_emit_branch(MachineBuilder *builder, AmdOpcode opcode, MachineBlock *target);
void amd_set_dpp(MachineInstruction *instruction, unsigned control, bool zero_outside);
