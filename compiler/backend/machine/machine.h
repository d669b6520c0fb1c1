/* The machine IR that the code generators share. A target gives opcodes and fields their meaning.
 *
 * Control flow is two graphs over the same blocks. The logical one is the path of an invocation, the linear
 * one that of the wave, which runs both sides of a divergent branch. Values and phis in a uniform register
 * file follow the linear graph, all others the logical one. */
#pragma once

#include "backend/target.h"
#include "util/text.h"

typedef struct MachineInstruction MachineInstruction;
typedef struct MachineTarget MachineTarget;

enum {
    MACHINE_MAX_FILES = 4,
    MACHINE_MAX_UNITS = 512, /* in one file */
    MACHINE_NO_REGISTER = 0xffff,
    MACHINE_FIELDS = 6,
};

/* ---- Values ---- */

/* Register numbers, sizes and offsets count units: the smallest part of a file that can be allocated. */
typedef struct {
    uint8_t file; /* in the target's table */
    uint8_t size;
    uint16_t alignment; /* a power of two */
    uint32_t limit;     /* if not 0, the value must end at or below this unit */
} MachineClass;

/* In program->values; 0 is no value. Values are in SSA form, with one liberty: a value may be defined again,
 * like a variable, and then needs no phis. Every path to a use must pass a definition. */
typedef uint32_t MachineValue;

typedef struct {
    MachineClass class;
    uint16_t hint;           /* a register to take if it is free, allocatable or not */
    bool is_variable;        /* has several definitions */
    uint32_t crossing_index; /* from liveness: in program->crossing_values; 0 if it stays in one block */
    MachineInstruction *definition; /* of a variable, any one */
} MachineValueInfo;

/* The 64 entries of program->crossing_values from 64 * `index` on. */
typedef struct {
    uint32_t index;
    uint64_t bits;
} MachineSetWord;

/* Sorted by `index`; words without a value can be left out. See live_sets.h. */
typedef ARRAY(MachineSetWord) MachineSet;

typedef enum {
    MACHINE_OPERAND_UNDEFINED,
    MACHINE_OPERAND_VALUE,
    MACHINE_OPERAND_REGISTER, /* one that the allocator does not manage, or any after allocation */
    MACHINE_OPERAND_CONSTANT,
    MACHINE_OPERAND_SPECIAL, /* `bits` is the target's name for something read-only, as in a constant file */
} MachineOperandKind;

typedef struct {
    uint8_t kind; /* MachineOperandKind */
    uint8_t file, size;
    uint8_t offset;     /* of the part of `value` that is read; only in copies and target instructions */
    bool is_fixed;      /* the allocator must bring the value to `reg` */
    bool is_killed;     /* from liveness: the value is not needed after this instruction */
    uint16_t reg;       /* with `offset` added */
    uint32_t modifiers; /* the target's; none in pseudo-instructions */
    MachineValue value; /* 0 in other kinds */
    uint64_t bits;
} MachineOperand;

typedef struct {
    MachineValue value; /* 0: writes `reg`, and the allocator moves any value out of the way */
    uint16_t reg;
    uint8_t file, size;
    bool is_fixed;        /* in `reg`, allocatable or not; a value that is there moves out */
    bool is_early;        /* written before the operands are read, so it overlaps none */
    bool is_unused;       /* from liveness */
    bool is_tie_optional; /* the tie is only a preference */
    uint8_t tie;          /* if not 0, shares the register of operand `tie - 1`, a whole value of its size */
} MachineDefinition;

/* ---- Instructions ---- */

/* The operands of the first four may be of any kind that the target's `move` accepts, and of any file with
 * units of the same size. */
typedef enum {
    MACHINE_PHI,     /* first in its block; an operand for each predecessor in its definition's graph */
    MACHINE_COPY,    /* parallel: each definition gets its operand */
    MACHINE_COLLECT, /* one definition: the operands side by side */
    MACHINE_SPLIT,   /* the definitions cover the one operand; free if that is its last use */
    MACHINE_INPUT,   /* first in the program: see machine_add_input() */
    MACHINE_SPILL,   /* stores its operand, at the unit fields[0] of its file's spill area */
    MACHINE_RELOAD,  /* loads its definition, likewise */
    MACHINE_FIRST_TARGET_OPCODE,
} MachinePseudoOpcode;

typedef enum {
    /* Stays even if its results are unused, as does whatever has `writes` or no definition. */
    MACHINE_SIDE_EFFECT = 1 << 0,
    /* Nothing is scheduled across it. */
    MACHINE_BARRIER = 1 << 1,
    /* A branch or the end, followed only by more of them. Copies along the block's edges go before the first,
     * so a terminator that has a definition or a value as operand is in a block that needs none: one whose
     * successors have no other predecessor. */
    MACHINE_TERMINATOR = 1 << 2,
    /* Switches invocations off on the way out of its block. Copies along logical edges go before it, and
     * from here to the block's end only uniform files are used. */
    MACHINE_LOGICAL_END = 1 << 3,
    /* Switches invocations on. Up to here, phis aside, the block uses only uniform files. */
    MACHINE_LOGICAL_START = 1 << 4,
    /* Has one definition and no value as operand, and is cheaper to run again than to spill. */
    MACHINE_REMATERIALIZABLE = 1 << 5,
    /* Depends on which invocations are active, so it equals no instruction in another block. */
    MACHINE_CONVERGENT = 1 << 6,
} MachineFlag;

struct MachineInstruction {
    uint16_t opcode;
    uint16_t flags; /* MachineFlag bits */
    /* Ordering classes, a bit for each kind of memory or state that the target tells apart. An instruction
     * keeps its order with those that write what it reads or writes, and with those that read what it writes.
     */
    uint16_t reads, writes;
    uint16_t operand_count, definition_count;
    uint32_t origin; /* whom to charge for it: see ir/origin.h */
    MachineOperand *operands;
    MachineDefinition *definitions;
    MachineInstruction *previous, *next;
    MachineBlock *block;
    MachineBlock *target;            /* of a branch */
    uint32_t fields[MACHINE_FIELDS]; /* the target's */
};

/* ---- Blocks and programs ---- */

typedef enum { MACHINE_LOGICAL, MACHINE_LINEAR, MACHINE_GRAPHS } MachineGraph;

typedef ARRAY(MachineBlock *) MachineBlocks;

/* Units in each file. */
typedef struct {
    uint32_t units[MACHINE_MAX_FILES];
} MachineDemand;

/* Blocks are in the order of the code. Only a loop's back edges lead to an earlier block (or the same), and
 * the first block has no predecessor. Neither graph may have a critical edge, one from a block with several
 * successors to one with several predecessors, where a copy could be needed. */
struct MachineBlock {
    MachineProgram *program;
    uint32_t index;  /* in program->blocks */
    uint32_t origin; /* of the IR's block that it was selected from, or 0 */
    /* The lowered function's block that a wave runs it with; NULL if it is on no usual path. Placing a block
     * gives it that of the one before. */
    const IrBlock *runs_with;
    bool is_predicated; /* an arm that is issued even if no lane takes it */
    MachineInstruction *first, *last;
    MachineBlocks predecessors[MACHINE_GRAPHS], successors[MACHINE_GRAPHS];
    uint32_t flags, offset; /* the target's */

    /* From machine_compute_liveness(). */
    uint32_t loop_depth;
    uint32_t loop_end; /* of a loop header, the index after its last back edge; else 0 */
    /* It is not in the logical graph, and uses only uniform files. Other values count as live in it if they
     * are on both sides of it. */
    bool is_bypassed;
    MachineSet live_in;   /* without the block's own phis */
    MachineSet live_out;  /* with the operands of its successors' phis */
    Words touched_values; /* those that cross blocks and that it reads or defines, maybe twice over */
    MachineDemand demand;
    MachineDemand entry_demand; /* after its phis */
    MachineDemand exit_demand;
};

struct MachineProgram {
    const MachineTarget *target;
    BackendJob *job;
    Arena *arena;
    Arena *scratch; /* reset between passes, and by liveness */
    void *context;  /* the target's */
    MachineBlocks blocks;
    ARRAY(MachineValueInfo) values;
    Words crossing_values; /* from liveness: no value, then all that may be live between blocks, in order */
    Words neighbours;    /* pairs of values, of which the second had best follow the first in the registers */
    Words listed_values; /* the memory of machine_set_list() */

    /* The allocator uses the units below. Starts as each file's `allocatable`; a target lowers it to honour
     * request->register_limit, or to keep registers for itself (such as those just above `used`). */
    MachineDemand limit;
    MachineDemand budget;     /* the target sets it, before reducing the demand and again before scheduling */
    MachineDemand demand;     /* from liveness: the most that is needed at once */
    MachineDemand spill_area; /* from spilling: its size */
    uint32_t spilled_values[MACHINE_MAX_FILES];
    MachineDemand used; /* from allocation: the end of the highest allocatable register in use */
    bool has_liveness;  /* until an instruction is added or removed */
    bool is_allocated;
};

#define machine_fail(program, status, ...) failure_raise((program)->arena->failure, status, __VA_ARGS__)
#define machine_internal_error(program, ...)                                                                 \
    machine_fail(program, VKREFIT_FAILED, "internal error: " __VA_ARGS__)

/* New instructions go in front of `before`, or last in `block` if that is NULL. */
typedef struct {
    MachineProgram *program;
    MachineBlock *block;
    MachineInstruction *before;
    uint32_t origin;
} MachineBuilder;

/* ---- Targets ---- */

typedef struct {
    const char *name; /* a short prefix for dumps; NULL past the last file */
    uint16_t
        allocatable;     /* the units above, up to MACHINE_MAX_UNITS, are reached by fixing or hinting only */
    uint8_t unit_bits;   /* 16 or 32 */
    uint8_t widest_move; /* 1 or 2 units; a move of 2 is aligned to 2 */
    bool is_uniform;     /* one register for the whole wave */
} MachineFile;

typedef struct {
    uint16_t issue;       /* cycles until the next instruction can start */
    uint16_t latency;     /* cycles from its start until a reader of its results can start */
    uint8_t clause;       /* if not 0: best placed next to others with this number */
    uint8_t queue;        /* 1 to 3 if waiting for it means waiting for all that is pending in that queue */
    bool is_asynchronous; /* reads its operands late, so overwriting them soon after costs a wait */
} MachineTiming;

struct MachineTarget {
    MachineFile files[MACHINE_MAX_FILES];
    /* The ordering class of the execution mask, if instructions write it. All that touches a file that is not
     * uniform, pseudo-instructions included, reads it without saying so. */
    uint16_t execution_mask;
    /* Free registers are taken in turn, so that few are used again soon and a later schedule has freedom.
     * Groups are then placed as they come, without a plan. */
    bool rotates_registers;

    /* The rest see no pseudo-instruction, and only instructions in a block, which leads to the program. */
    const char *(*opcode_name)(unsigned opcode);
    MachineTiming (*timing)(const MachineInstruction *instruction);
    /* Optional. The most units of `file` that cost no more occupancy than `demand` do. */
    unsigned (*headroom)(const MachineProgram *program, unsigned file, unsigned demand);

    /* These emit real instructions after allocation, and must change no other register that can hold a value.
     * `to`, `a` and `b` are registers of at most `widest_move` units. `from` has as many bits; it is a
     * register of any file, a constant or a special. A single unit may lie above its class's `limit`. */
    void (*move)(MachineBuilder *builder, MachineOperand to, MachineOperand from);
    void (*swap)(MachineBuilder *builder, MachineOperand a, MachineOperand b);
    /* `reg` is a whole value, and `slot` a unit of its file's spill area, aligned like the value. */
    void (*spill)(MachineBuilder *builder, MachineOperand reg, uint32_t slot);
    void (*reload)(MachineBuilder *builder, MachineOperand reg, uint32_t slot);
};

/* ---- Building ---- */

/* In the arenas of job->shader, with its first block. */
MachineProgram *machine_new_program(BackendJob *job, const MachineTarget *target);
/* A block can be the end of edges and branches before it is placed, after all others so far. */
MachineBlock *machine_new_block(MachineProgram *program);
void machine_place_block(MachineBlock *block);
void machine_add_edge(MachineBlock *from, MachineBlock *to, MachineGraph graph);
/* In both graphs. */
void machine_add_edges(MachineBlock *from, MachineBlock *to);

MachineValue machine_new_value(MachineProgram *program, MachineClass class);
/* A value that is there when the program starts: in `reg`, or where the allocator likes if that is
 * MACHINE_NO_REGISTER. Dead-code removal drops those of the second kind that are unused. */
MachineValue machine_add_input(MachineProgram *program, MachineClass class, unsigned reg);

/* Its operands are undefined, and its definitions still have to be set. */
MachineInstruction *machine_emit(MachineBuilder *builder, unsigned opcode, unsigned definition_count,
                                 unsigned operand_count);
/* Makes `value` a definition, and returns that for further constraints. */
MachineDefinition *machine_set_definition(MachineInstruction *instruction, unsigned index,
                                          MachineValue value);
/* The same with a new value, which it returns. */
MachineValue machine_define(MachineInstruction *instruction, unsigned index, MachineClass class);

MachineValue machine_copy(MachineBuilder *builder, MachineClass class, MachineOperand source);
/* Each part needs its `size`, undefined ones too. */
MachineValue machine_collect(MachineBuilder *builder, MachineClass class, const MachineOperand *parts,
                             unsigned count);
/* Fills `parts` with as many values of `class` as `vector` holds. Best done once, right after its definition.
 */
void machine_split(MachineBuilder *builder, MachineValue vector, MachineClass class, MachineValue *parts);

/* Stores a value at a unit of its file's spill area, and defines it again from there. */
void machine_spill_to(MachineBuilder *builder, MachineValue value, uint32_t slot);
void machine_reload_from(MachineBuilder *builder, MachineValue value, uint32_t slot);

void machine_insert(MachineBlock *block, MachineInstruction *before, MachineInstruction *instruction);
/* It can be inserted again. */
void machine_remove(MachineInstruction *instruction);

static inline MachineBuilder machine_before(MachineInstruction *instruction)
{
    return (MachineBuilder){instruction->block->program, instruction->block, instruction,
                            instruction->origin};
}

static inline MachineBuilder machine_after(MachineInstruction *instruction)
{
    MachineBuilder builder = machine_before(instruction);
    builder.before = instruction->next;
    return builder;
}

/* In front of the block's terminators and, for the logical graph, of its MACHINE_LOGICAL_END. */
MachineBuilder machine_at_exit(MachineBlock *block, MachineGraph graph);

/* ---- Operands and queries ---- */

/* Valid until the next value is made. */
static inline MachineValueInfo *machine_value(const MachineProgram *program, MachineValue value)
{
    return &program->values.items[value];
}

static inline MachineOperand machine_use(const MachineProgram *program, MachineValue value)
{
    MachineClass class = machine_value(program, value)->class;
    return (MachineOperand){
        .kind = MACHINE_OPERAND_VALUE, .file = class.file, .size = class.size, .value = value};
}

static inline MachineOperand machine_use_fixed(const MachineProgram *program, MachineValue value,
                                               unsigned reg)
{
    MachineOperand operand = machine_use(program, value);
    operand.is_fixed = true;
    operand.reg = reg;
    return operand;
}

/* In a pseudo-instruction, the `size` of what is no value or register counts the definition's units. */
static inline MachineOperand machine_constant(uint64_t bits, unsigned size)
{
    return (MachineOperand){.kind = MACHINE_OPERAND_CONSTANT, .size = size, .bits = bits};
}

static inline MachineOperand machine_undefined(unsigned size)
{
    return (MachineOperand){.kind = MACHINE_OPERAND_UNDEFINED, .size = size};
}

static inline MachineOperand machine_register(unsigned file, unsigned reg, unsigned size)
{
    return (MachineOperand){.kind = MACHINE_OPERAND_REGISTER, .file = file, .size = size, .reg = reg};
}

static inline MachineDefinition machine_register_definition(unsigned file, unsigned reg, unsigned size)
{
    return (MachineDefinition){.file = file, .size = size, .reg = reg, .is_fixed = true};
}

/* Whether `file` and, after allocation, `reg` mean something. */
static inline bool machine_is_register(const MachineOperand *operand)
{
    return operand->kind == MACHINE_OPERAND_VALUE || operand->kind == MACHINE_OPERAND_REGISTER;
}

static inline bool machine_is_pseudo(const MachineInstruction *instruction)
{
    return instruction->opcode < MACHINE_FIRST_TARGET_OPCODE;
}

static inline MachineGraph machine_file_graph(const MachineProgram *program, unsigned file)
{
    return program->target->files[file].is_uniform ? MACHINE_LINEAR : MACHINE_LOGICAL;
}

/* ---- Iteration ---- */

static inline MachineBlock *machine_block_at(const MachineProgram *program, uint32_t index)
{
    return index < program->blocks.count ? program->blocks.items[index] : NULL;
}

#define machine_foreach_block(block, owner)                                                                  \
    for (MachineBlock *block = machine_block_at(owner, 0); block;                                            \
         block = machine_block_at(owner, block->index + 1))

#define machine_foreach_block_reverse(block, owner)                                                          \
    for (MachineBlock *block = machine_block_at(owner, (owner)->blocks.count - 1); block;                    \
         block = machine_block_at(owner, block->index - 1))

#define machine_foreach_instruction(instruction, block)                                                      \
    for (MachineInstruction *instruction = (block)->first; instruction; instruction = instruction->next)

/* In these two, the current instruction may be removed; what is inserted next to it is not visited. */
#define machine_foreach_instruction_safe(instruction, block)                                                 \
    IR_FOREACH_SAFE(MachineInstruction, instruction, (block)->first, next, true)
#define machine_foreach_instruction_reverse(instruction, block)                                              \
    IR_FOREACH_SAFE(MachineInstruction, instruction, (block)->last, previous, true)

#define machine_foreach_operand(operand, instruction)                                                        \
    for (MachineOperand *operand = (instruction)->operands;                                                  \
         operand != (instruction)->operands + (instruction)->operand_count; operand++)

#define machine_foreach_definition(definition, instruction)                                                  \
    for (MachineDefinition *definition = (instruction)->definitions;                                         \
         definition != (instruction)->definitions + (instruction)->definition_count; definition++)
