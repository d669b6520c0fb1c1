/* How a6xx instructions are held in the shared machine IR. */
#pragma once

#include "adreno/generator.h"

typedef enum {
    FILE_MAIN, /* in halves, so that both widths share it as they do on the chip */
    FILE_PREDICATE,
    FILE_A0,
    FILE_A1,
} AdrenoFile;

/* Sequences that are scheduled and allocated as one instruction. */
typedef enum {
    MACRO_ELECT = A6_OPCODE_COUNT + 1,
    MACRO_ANY,        /* (predicate) */
    MACRO_ALL,        /* (predicate) */
    MACRO_BALLOT,     /* (predicate) */
    MACRO_READ_FIRST, /* (value) */
    MACRO_READ_IF,    /* (value, predicate) from the one fiber for which that holds */
    MACRO_READ_FIBER, /* (value, an immediate or a0.x) */
} AdrenoMacro;

/* MachineOperand.modifiers */
typedef enum {
    MODIFIER_NEGATE = 1 << 0,
    MODIFIER_ABSOLUTE = 1 << 1,
    MODIFIER_HALF = 1 << 2,
    MODIFIER_FLOAT_TABLE = 1 << 3, /* a constant that is an entry's number */
} AdrenoModifier;

/* The `bits` of a MACHINE_OPERAND_SPECIAL: a component of the const file, with these. */
typedef enum {
    SPECIAL_INDEX = 0xffff,
    SPECIAL_SHARED = 1 << 16,   /* no const, but a shared register */
    SPECIAL_RELATIVE = 1 << 17, /* plus a0.x */
    SPECIAL_WIDENED = 1 << 18,  /* an f16 that is kept as an f32 */
} AdrenoSpecial;

/* MachineInstruction.reads and writes */
typedef enum {
    ORDER_BUFFERS = 1 << 0, /* and images */
    ORDER_SHARED = 1 << 1,
    ORDER_PRIVATE = 1 << 2,
    ORDER_SPILLS = 1 << 3,
    ORDER_FIBERS = 1 << 4, /* which ones are alive */
    /* Nothing writes this. Reading it keeps value numbering from making a predicate or an address live
       longer. */
    ORDER_LOCAL = 1 << 5,
} AdrenoOrder;

enum {
    HALF = 1, /* sizes in FILE_MAIN */
    FULL = 2,
    ADDRESS_OPERAND = A6_MAX_SOURCES,        /* an operand after the sources, for a0.x or a1.x */
    FIRST_FREE_SHARED = A6_FIRST_SHARED + 4, /* after the workgroup id */
    SPILL_REACH = 4096,                      /* the offset of ldp and stp is signed */
};

extern const MachineTarget adreno_machine;

static inline MachineClass adreno_class(unsigned width, unsigned count)
{
    return (MachineClass){FILE_MAIN, width * count, width, width == HALF ? A6_REGISTER_COUNT : 0};
}

/* An AdrenoOpcode or AdrenoMacro; A6_LABEL for a pseudo-instruction. */
static inline unsigned adreno_opcode_of(const MachineInstruction *instruction)
{
    return machine_is_pseudo(instruction) ? A6_LABEL : instruction->opcode - MACHINE_FIRST_TARGET_OPCODE;
}

/* An instruction with all of `form` but its operands. Only the destination's `is_half` is kept. */
MachineInstruction *adreno_emit(MachineBuilder *builder, const AdrenoInstruction *form,
                                unsigned definition_count, unsigned operand_count);
AdrenoInstruction adreno_form(const MachineInstruction *instruction);
void adreno_set_form(MachineInstruction *instruction, const AdrenoInstruction *form);

/* After allocation: the form with its operands. */
AdrenoInstruction adreno_instruction(const MachineInstruction *instruction);

/* The move of one register of `width` from a register, a constant or a special. */
AdrenoInstruction adreno_move_form(unsigned width, MachineOperand *source);

/* The cycles that must lie between an instruction of categories 1 to 3 and a reader of its result. */
unsigned adreno_delay(unsigned reader, unsigned source, bool is_other_width);

enum { ADRENO_ALU_DELAY = 3, ADRENO_LONG_DELAY = 6 };
