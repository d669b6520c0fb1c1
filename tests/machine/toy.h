/* A toy target with the hard parts of both real ones: a merged file with low half registers, a uniform file
 * with aligned tuples, a flag register outside it, and an execution mask. */
#pragma once

#include "backend/machine/passes.h"
#include "support/support.h"

enum { TOY_VECTOR, TOY_SCALAR, TOY_FILES };
enum { TOY_LANES = 8, TOY_FLAG = 200, TOY_HINTED = 160, TOY_LOW_LIMIT = 96 };
enum { TOY_MEMORY = 1 << 0, TOY_MASK = 1 << 1 };

typedef enum {
    TOY_MIX = MACHINE_FIRST_TARGET_OPCODE, /* the results are a hash of the operands and fields[0] */
    TOY_SAMPLE,                            /* the same, slowly */
    TOY_LOAD,                              /* and of all that was stored */
    TOY_STORE,
    TOY_DECREMENT,
    TOY_BALLOT, /* the active lanes in which the operand is odd */
    TOY_IF,
    TOY_ELSE,
    TOY_END_IF,
    TOY_LOOP,
    TOY_BREAK,
    TOY_END_LOOP,
    TOY_JUMP,
    TOY_JUMP_IF_CLEAR, /* if the operand has none of the bits in fields[0] */
    TOY_MOVE,
    TOY_SWAP,
    TOY_SPILL,
    TOY_RELOAD,
} ToyOpcode;

#define TOY_HALF ((MachineClass){TOY_VECTOR, 1, 1, TOY_LOW_LIMIT})
#define TOY_FULL(count) ((MachineClass){TOY_VECTOR, 2 * (count), 2, 0})
#define TOY_UNIFORM(count) ((MachineClass){TOY_SCALAR, count, (count) > 2 ? 4 : (count), 0})

typedef struct {
    Failure failure;
    Arena arena, scratch;
    IrShader shader;
    Optimizer optimizer;
    BackendJob job;
    MachineProgram *program;
    MachineBuilder builder;
} Toy;

/* Runs `work` on an empty program, with the checkers on. Returns the reason if it raised a failure, else
 * NULL. */
const char *toy_try(void (*work)(Toy *toy, void *argument), void *argument);

/* With the flags and ordering classes of its opcode. */
MachineInstruction *toy_emit(MachineBuilder *builder, ToyOpcode opcode, unsigned definition_count,
                             unsigned operand_count);
const char *toy_text(const MachineProgram *program);

/* Runs one wave, before or after allocation. Returns a hash of all that each lane stored, in order. */
uint64_t toy_run(const MachineProgram *program);

/* Fills the program with about `size` random instructions, in nested branches and loops. */
void toy_generate(Toy *toy, uint64_t seed, unsigned size);
