/* How Adreno instructions are held in the shared machine IR. */
#pragma once

#include "adreno/generator.h"

typedef enum {
    FILE_MAIN, /* in halves, so that both widths share it as they do on the chip */
    FILE_PREDICATE,
    FILE_ADDRESS, /* a0.x and a1.x, whose values and operands are all fixed */
    FILE_SHARED,  /* in halves too. The shared allocator does not manage it */
} AdrenoFile;

/* MachineOperand.modifiers */
typedef enum {
    MODIFIER_NEGATE = 1 << 0,
    MODIFIER_ABSOLUTE = 1 << 1,
    MODIFIER_HALF = 1 << 2,
    MODIFIER_FLOAT_TABLE = 1 << 3, /* a constant that is an entry's number */
    MODIFIER_RELATIVE = 1 << 4,    /* an array, of which a move reaches the element `offset` + a0.x */
} AdrenoModifier;

/* The `bits` of a MACHINE_OPERAND_SPECIAL: a component of the const file, with these. */
typedef enum {
    SPECIAL_INDEX = 0xffff,
    SPECIAL_SHARED = 1 << 16,   /* no const, but a shared register */
    SPECIAL_RELATIVE = 1 << 17, /* plus a0.x */
    SPECIAL_WIDENED = 1 << 18,  /* an f16 that is kept as an f32 */
} AdrenoSpecial;

/* MachineInstruction.flags */
enum {
    ADRENO_UNIFORM =
        1 << 14, /* a phi or a load that is the same for all fibers, or a collect that may be shared */
    ADRENO_SCALAR = 1 << 15,
};

/* MachineInstruction.reads and writes */
typedef enum {
    ORDER_BUFFERS = 1 << 0,
    ORDER_IMAGES = 1 << 1,
    ORDER_SHARED = 1 << 2,
    ORDER_PRIVATE = 1 << 3,
    ORDER_SPILLS = 1 << 4,
    ORDER_MEMORIES = (1 << 5) - 1,
    ORDER_FIBERS = 1 << 5, /* which ones are alive */
    /* Nothing writes this. Reading it keeps value numbering from making a predicate or an address live
     * longer. */
    ORDER_LOCAL = 1 << 6,
} AdrenoOrder;

enum {
    ORDER_CLASSES = 7,
    HALF = 1, /* sizes in FILE_MAIN */
    FULL = 2,
    VEC4 = 4 * FULL,
    MAIN_UNITS = REGISTER_COUNT * FULL,
    ADDRESS_OPERAND = MAX_SOURCES,                 /* an operand after the sources, for a0.x or a1.x */
    FIRST_PART_OPERAND,                            /* of a texture instruction with aliases */
    FIRST_FREE_SHARED = REGISTER_FIRST_SHARED + 4, /* after the workgroup id */
    SEQUENCE_TEMPORARIES = ADRENO_BALLOT_WORDS,    /* from there on */
    SMALL_INDEX_LIMIT = 16,                        /* of a texture and a sampler that are both in the word */
    STC_REACH = 256,                               /* components, without a1.x */
    SPILL_REACH = 4096,                            /* the offset of ldp and stp is signed */
};

/* MachineProgram.context, of the main program or of the preamble. */
typedef struct {
    AdrenoGenerator *generator;
    uint32_t spill_size;     /* bytes of private memory */
    uint32_t spill_register; /* holds their address */
} AdrenoContext;

extern const MachineTarget adreno_machine;

static inline unsigned adreno_width(bool is_half)
{
    return is_half ? HALF : FULL;
}

/* `count` consecutive registers. Half registers reach only the lower half of the file. */
static inline MachineClass adreno_class(unsigned width, unsigned count)
{
    return (MachineClass){FILE_MAIN, width * count, width, width == HALF ? REGISTER_COUNT : 0};
}

static inline MachineOperand adreno_special(uint32_t bits, unsigned width)
{
    return (MachineOperand){.kind = MACHINE_OPERAND_SPECIAL, .size = width, .bits = bits};
}

/* OP_NONE for the machine IR's own pseudo-instructions. */
static inline AdrenoOpcode adreno_opcode_of(const MachineInstruction *instruction)
{
    return machine_is_pseudo(instruction) ? OP_NONE : instruction->opcode - MACHINE_FIRST_TARGET_OPCODE;
}

static inline AdrenoContext *adreno_context(const MachineProgram *program)
{
    return program->context;
}

/* That block's index. */
static inline uint32_t adreno_successor(const MachineBlock *block, unsigned index)
{
    return block->successors[MACHINE_LOGICAL].items[index]->index;
}

static inline bool adreno_writes_shared(const MachineInstruction *instruction)
{
    return instruction->definition_count && instruction->definitions->file == FILE_SHARED;
}

/* Whether the scalar ALU runs it. */
static inline bool adreno_is_scalar(const MachineInstruction *instruction)
{
    return instruction->flags & ADRENO_SCALAR;
}

/* ---- Forms: machine.c ---- */

/* A form is an AdrenoInstruction without its operands: of those it has only the destination's `is_half`. */
AdrenoInstruction adreno_form(const MachineInstruction *instruction);
void adreno_set_form(MachineInstruction *instruction, const AdrenoInstruction *form);

enum { FIELD_IS_HALF = MACHINE_FIELDS - 1 };

static inline bool adreno_writes_half(const MachineInstruction *instruction)
{
    return instruction->fields[FIELD_IS_HALF];
}

/* Whether it copies its one operand unchanged. */
bool adreno_is_plain_move(const MachineInstruction *instruction);

/* Its definitions still have to be set. So do its operands, if `operands` is NULL. */
MachineInstruction *adreno_emit(MachineBuilder *builder, const AdrenoInstruction *form,
                                unsigned definition_count, unsigned operand_count,
                                const MachineOperand *operands);

/* After allocation: the form with its operands. */
AdrenoInstruction adreno_instruction(const MachineInstruction *instruction);

/* For that, in arrays.c. The `offset` of a move with a relative register becomes how many it can reach. */
void adreno_make_relative(const MachineInstruction *move, AdrenoInstruction *result);

AdrenoOperand adreno_operand(const MachineOperand *operand);

static inline bool adreno_has_aliases(const MachineInstruction *instruction)
{
    return adreno_category(adreno_opcode_of(instruction)) == CATEGORY_TEXTURE &&
           instruction->operand_count > FIRST_PART_OPERAND;
}

/* In aliases.c. Adds those of `reader`, and gives `result` the sources that they define. */
void adreno_add_aliases(AdrenoLineBuilder *builder, const MachineInstruction *reader,
                        AdrenoInstruction *result);

/* In fixed_consts.c: what the driver has a preamble do besides the shader's own work. */
bool adreno_has_fixed_consts(const AdrenoGenerator *generator);
void adreno_add_fixed_consts(const AdrenoGenerator *generator, AdrenoLineBuilder *builder);

/* ---- What the allocator has the target emit: moves.c ---- */

/* The move of one register of `width` from a register, a constant or a special, whose modifiers it sets. */
AdrenoInstruction adreno_move_form(unsigned width, MachineOperand *source);

void adreno_emit_move(MachineBuilder *builder, MachineOperand to, MachineOperand from);
void adreno_emit_swap(MachineBuilder *builder, MachineOperand a, MachineOperand b);
void adreno_emit_spill(MachineBuilder *builder, MachineOperand reg, uint32_t slot);
void adreno_emit_reload(MachineBuilder *builder, MachineOperand reg, uint32_t slot);

/* ---- Timing: timing.c ---- */

/* MachineTiming.queue: the flag that awaits a result. */
typedef enum { QUEUE_NONE, QUEUE_SS, QUEUE_SY, QUEUES } AdrenoQueue;

/* Mesa's estimates of a wait. The long one is for the special function unit and the workgroup's memory. */
enum { SHORT_SS_STALL = 6, LONG_SS_STALL = 10 };
unsigned adreno_sy_stall(const AdrenoGenerator *generator, AdrenoOpcode opcode, unsigned components);

/* The cycles that must lie between an instruction that is not asynchronous and a reader of its result. */
unsigned adreno_delay(const AdrenoChip *chip, AdrenoOpcode reader, unsigned source, bool is_other_width);
/* The same for any operand, whose register was written as a half or not. */
unsigned adreno_operand_delay(const AdrenoChip *chip, const MachineInstruction *reader, unsigned index,
                              bool is_half);
/* The cycles that it surely takes to issue, which count toward the delays of others. */
unsigned adreno_cycles(const AdrenoInstruction *instruction);

MachineTiming adreno_timing(const MachineInstruction *instruction);

/* ---- Passes ---- */

MachinePass adreno_use_scalar_alu, adreno_schedule, adreno_find_affinities, adreno_reschedule;

/* ---- Occupancy: occupancy.c ---- */

/* The most units of FILE_MAIN with which the shader can run at all. */
uint32_t adreno_register_limit(const AdrenoGenerator *generator);
unsigned adreno_headroom(const MachineProgram *program, unsigned file, unsigned demand);
