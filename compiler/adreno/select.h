/* Instruction selection: what its files share. Whatever a pattern leaves unused, dead-code removal drops. */
#pragma once

#include "adreno/machine.h"

/* A copy of an operand in another form, good for a short stretch of one block. */
typedef struct {
    MachineOperand original, copy;
    uint32_t position;
} SelectCopy;

/* An array's index, clamped and narrowed for a0.x. */
typedef struct {
    const IrValue *value;
    uint32_t highest;
    MachineOperand half;
} SelectIndex;

/* A condition of branches, in a predicate register. */
typedef struct {
    MachineValue value;
    uint32_t last_block; /* through which the register is taken */
    const IrBlock *home;
    uint8_t reg;
    bool is_shared; /* its condition has several readers */
    bool is_split;  /* branches read its two operands instead */
} SelectPredicate;

enum { SELECT_LONGEST_RUN = 6 /* the result, value and comparand of a 64-bit atomic */ };
enum { SELECT_COPIES = 16, SHIFT_IMMEDIATE_LIMIT = 1 << 12 /* of shrm and its like */ };

typedef struct {
    AdrenoGenerator *generator;
    MachineProgram *program;
    MachineBuilder builder;
    bool in_preamble, has_other_predicates;
    uint32_t position; /* counts the IR's instructions */

    /* By value index. */
    MachineOperand *operands;
    MachineOperand **lanes; /* of vectors */
    MachineValue *resized;  /* from select_resized() */

    SelectPredicate *predicates;
    uint8_t *taken_predicates; /* by block: a bit for each that its branch reads, or that passes through */

    SelectCopy copies[SELECT_COPIES], a0, a1;
    uint32_t next_copy;
    /* The latest in this block. */
    SelectIndex array_index, const_row;
    SelectCopy far_index; /* an index plus what a relative const cannot add */
    /* 0 until needed. */
    MachineValue barycentrics[LOWER_SYSTEM_VALUE_COUNT];
    MachineValue attributes[LOWER_LOCATION_COUNT][4], system_values[ADRENO_VALUE_COUNT][4];
    const IrValue *outputs[ADRENO_SLOT_COUNT][4];
    MachineValue is_helper; /* a variable, if the shader asks */
} Selector;

static inline unsigned select_width(const IrValue *value)
{
    return value->type->bit_size <= 16 ? HALF : FULL;
}

/* Of the value's registers. */
static inline AdrenoType select_type(const IrValue *value, bool is_signed)
{
    bool is_half = select_width(value) == HALF;
    if (value->type->scalar_kind == IR_TYPE_FLOAT)
        return is_half ? TYPE_F16 : TYPE_F32;
    if (is_signed)
        return is_half ? TYPE_S16 : TYPE_S32;
    return is_half ? TYPE_U16 : TYPE_U32;
}

static inline MachineOperand select_absent(void)
{
    return machine_undefined(0);
}

static inline bool select_is_constant_below(MachineOperand operand, uint32_t limit)
{
    return operand.kind == MACHINE_OPERAND_CONSTANT && operand.bits < limit;
}

enum { FLOAT_ONE_HALF = 0x3f000000 };

/* ---- The walk over the IR: select.c ---- */

/* In the scratch arena, with an empty program. */
Selector *select_begin(AdrenoGenerator *generator);
void select_instruction(Selector *selector, const IrValue *value);
void select_branch(Selector *selector, const IrValue *branch);
/* Before going on in another block. */
void select_forget_copies(Selector *selector);

/* Its definitions still have to be set. */
static inline MachineInstruction *select_emit(Selector *selector, AdrenoInstruction form,
                                              unsigned definition_count, unsigned operand_count,
                                              const MachineOperand *operands)
{
    return adreno_emit(&selector->builder, &form, definition_count, operand_count, operands);
}

/* ---- Operands ---- */

/* The value as it is at hand: a machine value, a constant, a special or undefined. A boolean is 0 or 1, in a
 * half unless it has FOLD_WIDENING. */
MachineOperand select_operand(Selector *selector, const IrValue *value);
/* Whether the instruction behind `value` is selected here, so that a pattern may take it apart. */
bool select_is_open(const Selector *selector, const IrValue *value);

static inline bool select_may_fold(const Selector *selector, const IrValue *value, AdrenoFold fold)
{
    const uint8_t *folds = selector->generator->folds;
    return folds && value->block && folds[value->index] & fold;
}

/* These two give an operand of a target instruction, with its modifiers. */
MachineOperand select_in_register(Selector *selector, MachineOperand operand);
MachineOperand select_register(Selector *selector, const IrValue *value);
/* Consecutive registers. */
MachineOperand select_collect(Selector *selector, const MachineOperand *parts, unsigned count);
/* a0.x or a1.x, set to a half or a constant. */
MachineOperand select_address(Selector *selector, unsigned number, MachineOperand value);

/* Gives the instruction a result of one register. */
MachineOperand select_define(Selector *selector, MachineInstruction *instruction, unsigned width);
/* IR_MAX_LANES components, all undefined. */
MachineOperand *select_new_lanes(Selector *selector);
/* Gives the instruction a result of `count` registers, and returns IR_MAX_LANES components. */
MachineOperand *select_define_lanes(Selector *selector, MachineInstruction *instruction, unsigned width,
                                    unsigned count);
void select_set_lanes(Selector *selector, const IrValue *value, MachineOperand *lanes);

/* ---- Arithmetic ---- */

/* An instruction of categories 2 to 4, whose sources are made to fit. `result` is a width, or TO_PREDICATE.
 */
enum { TO_PREDICATE = 0 };
MachineOperand select_emit_alu(Selector *selector, AdrenoInstruction form, unsigned result,
                               MachineOperand *sources);
#define select_alu(selector, code, result, ...)                                                              \
    select_emit_alu(selector, (AdrenoInstruction){.opcode = (code)}, result,                                 \
                    (MachineOperand[MAX_SOURCES]){__VA_ARGS__})
MachineOperand select_compare(Selector *selector, AdrenoOpcode opcode, AdrenoCondition condition,
                              unsigned result, MachineOperand a, MachineOperand b);
MachineOperand select_convert(Selector *selector, AdrenoType from, AdrenoType to, MachineOperand source);
/* The low half of an integer. */
MachineOperand select_narrow(Selector *selector, MachineOperand source);
/* An integer or a boolean in a register of that width. Where that takes a cov, it is made once in a block. */
MachineOperand select_resized(Selector *selector, const IrValue *value, unsigned width);

/* OP_NONE unless it is one instruction. */
AdrenoOpcode select_opcode_of(IrOp op);
MachineOperand select_arithmetic(Selector *selector, const IrValue *value);
/* Flips `is_negated` for each. */
const IrValue *select_skip_negations(const Selector *selector, const IrValue *condition, bool *is_negated);
/* A boolean in p0. With `may_negate`, the result may have MODIFIER_NEGATE. */
MachineOperand select_predicate(Selector *selector, const IrValue *condition, bool may_negate);

/* ---- Intrinsics ---- */

typedef struct {
    uint32_t base;
    bool is_non_uniform;
    MachineOperand index;
} SelectDescriptor;

SelectDescriptor select_descriptor(Selector *selector, const IrValue *descriptor);
/* Fills in a category 6 form for a descriptor, which is NULL for the constant data. Returns the source. */
MachineOperand select_bind(Selector *selector, AdrenoInstruction *form, const IrValue *descriptor);
/* A category 5 instruction with its descriptors. `sampler` may be NULL. */
MachineInstruction *select_emit_texture(Selector *selector, AdrenoInstruction form, const IrValue *texture,
                                        const IrValue *sampler, MachineOperand first, MachineOperand second);
/* A category 6 instruction. Sources that it lacks are select_absent(). */
MachineInstruction *select_emit_memory(Selector *selector, AdrenoInstruction form, MachineOperand address,
                                       MachineOperand data, MachineOperand descriptor);
/* The AdrenoOrder bits of a storage image's memory. */
unsigned select_image_order(const Selector *selector, const IrValue *descriptor);
/* The three sizes of an image or a storage buffer. */
MachineOperand *select_resource_info(Selector *selector, const IrValue *descriptor, unsigned dimensions);
/* Completes and emits an atomic through a descriptor. */
MachineOperand *select_buffer_atomic(Selector *selector, AdrenoInstruction form, LowerAtomic atomic,
                                     const IrValue *descriptor, MachineOperand address, IrValue *const *data);

void select_find_array_homes(Selector *selector);
void select_array_access(Selector *selector, const IrValue *value, const LowerAccess *access);
void select_access(Selector *selector, const IrValue *value);
void select_buffer_size(Selector *selector, const IrValue *value);
void select_barrier(Selector *selector, const IrValue *value);
void select_image(Selector *selector, const IrValue *value);
/* The lanes of a sample that is taken before the shader starts; NULL for any other. */
MachineOperand *select_prefetch(Selector *selector, const IrValue *value, const AdrenoInstruction *form);
MachineOperand select_input(Selector *selector, const IrValue *value);
MachineOperand select_fiber_operation(Selector *selector, const IrValue *value);
void select_stage_memory(Selector *selector, const IrValue *value);
void select_output(Selector *selector, const IrValue *value);
void select_kill(Selector *selector, const IrValue *value);
void select_prologue(Selector *selector);
void select_end(Selector *selector);
