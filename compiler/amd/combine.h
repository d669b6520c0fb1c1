/* The peephole optimizer: what its files share. */
#pragma once

#include "amd/program.h"

typedef struct {
    AmdProgram *program;
    MachineProgram *machine;
    Words uses; /* of each value */
} AmdCombiner;

AmdCombiner amd_new_combiner(AmdProgram *program);
/* Whether it only computes one value, so that it may be folded away. */
bool amd_is_arithmetic(const MachineInstruction *instruction);

/* The instruction in the reader's block that computes a whole operand, if its own operands still hold their
 * values at the reader. The second also wants the reader to be the only one. */
MachineInstruction *amd_producer_of(const AmdCombiner *combiner, const MachineInstruction *reader,
                                    MachineOperand operand);
MachineInstruction *amd_sole_producer_of(const AmdCombiner *combiner, const MachineInstruction *reader,
                                         MachineOperand operand);

bool amd_takes_output_modifiers(const MachineInstruction *producer, AmdType type);
bool amd_has_output_modifier(const MachineInstruction *instruction);
/* Without any modifier or extension. */
bool amd_is_plain(const MachineInstruction *instruction);

/* With these, a count of uses never falls below the true one. */

/* Makes the producer of the reader's only input give the reader's result. */
void amd_absorb(MachineInstruction *producer, MachineInstruction *reader);
void amd_replace_by_copy(MachineInstruction *old, MachineOperand source);
MachineInstruction *amd_replace(AmdCombiner *combiner, MachineInstruction *old, unsigned opcode,
                                const MachineOperand *operands, unsigned count);
void amd_drop_if_unused(AmdCombiner *combiner, MachineInstruction *producer);
/* Reads `source` in place of the result of `producer`. */
void amd_set_operand(AmdCombiner *combiner, MachineOperand *operand, MachineOperand source,
                     MachineInstruction *producer);

/* Each returns whether it changed or removed the instruction. */
bool amd_fold_clamp(AmdCombiner *combiner, MachineInstruction *maximum);
bool amd_fold_negation(AmdCombiner *combiner, MachineInstruction *flip);
bool amd_fold_inversion(AmdCombiner *combiner, MachineInstruction *inversion);
bool amd_combine_pair(AmdCombiner *combiner, MachineInstruction *outer);
bool amd_form_pack(AmdCombiner *combiner, MachineInstruction *join);

void amd_pack_halves(AmdCombiner *combiner, MachineBlock *block);
void amd_fold_extractions(AmdCombiner *combiner, MachineInstruction *reader);
void amd_fold_conversions(AmdCombiner *combiner, MachineInstruction *reader);
