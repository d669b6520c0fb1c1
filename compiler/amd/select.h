/* Instruction selection: what its files share.
 *
 * A value is in an SGPR if the scalar unit can compute it from other SGPRs, or if it is uniform and was
 * loaded or converted to an integer. Else it is in a VGPR, uniform or not. A boolean is a lane mask, whose
 * bits for inactive lanes mean nothing. A 16-bit value is the low half of a register, whose high half means
 * nothing. */
#pragma once

#include "amd/program.h"
#include "ir/facts.h"

/* What an IR value has become. */
typedef struct {
    MachineOperand operand;
    MachineOperand *lanes; /* of a vector */
    bool is_full;          /* a mask of all zeros or all ones */
    uint32_t clean_epoch;  /* a mask that has no bit outside exec, while AmdSelector.epoch is this */
} AmdSelected;

/* A scalar instruction that sets scc to a condition, or to its opposite. */
typedef struct {
    AmdOpcode opcode;
    MachineOperand a, b;
    bool is_inverted;
} AmdTest;

typedef struct AmdScope AmdScope;

typedef struct {
    AmdProgram *program;
    Lowering *lowering;
    MachineProgram *machine;
    MachineBuilder builder;
    AmdSelected *values;       /* by IrValue.index */
    MachineOperand *arguments; /* for each of the launch's */
    IrFactsCache facts;
    uint32_t epoch; /* grows whenever exec may change */

    AmdScope *scope; /* the innermost if or loop; NULL outside all */
    /* While exec may include helpers, `live_lanes` is the variable that leaves them out. They are needed up
     * to the instruction `last_helper_use` and to the end of the constructs around it. */
    bool has_helpers;
    MachineOperand live_lanes;
    const IrValue *last_helper_use;
    Bitset helper_values; /* those that helpers must compute */
} AmdSelector;

/* ---- select.c ---- */

/* Undefined values are zero. */
MachineOperand amd_get(AmdSelector *selector, const IrValue *value);
/* Undefined values are absent. */
MachineOperand amd_get_if_defined(AmdSelector *selector, const IrValue *value);
MachineOperand amd_get_vector(AmdSelector *selector, const IrValue *value);
/* Of a value that is the same in all active lanes. */
MachineOperand amd_get_scalar(AmdSelector *selector, const IrValue *value);
/* Looks through negations and absolute values, which become modifiers. */
MachineOperand amd_get_float(AmdSelector *selector, const IrValue *value);
void amd_set(AmdSelector *selector, const IrValue *value, MachineOperand operand);
/* Gives the array to fill with the lanes of a scalar or vector result. */
MachineOperand *amd_lanes_of(AmdSelector *selector, const IrValue *value);
/* A bit for each lane of a result that is read. A load that stays though nothing reads it takes the first. */
unsigned amd_loaded_lanes(const IrValue *load);
MachineOperand amd_argument(AmdSelector *selector, AmdArgumentKind kind, uint32_t index, uint32_t component);
/* An SGPR for a value that is the same in all active lanes. Vector instructions go on reading its VGPR. */
MachineOperand amd_as_uniform(AmdSelector *selector, MachineOperand operand);
/* Single registers to one value and back. */
MachineOperand amd_collect(AmdSelector *selector, unsigned file, const MachineOperand *words, unsigned count);
void amd_split(AmdSelector *selector, MachineOperand vector, MachineOperand *words);
/* A buffer's size: in bytes, or in texels. */
MachineOperand amd_buffer_records(AmdSelector *selector, const IrValue *descriptor);
void amd_select_block(AmdSelector *selector, IrBlock *block);

/* ---- select_arithmetic.c ---- */

/* The vector instruction `opcode`, or its scalar twin if it has one and no operand is in a VGPR. */
MachineOperand amd_integer_list(AmdSelector *selector, AmdOpcode opcode, const MachineOperand *operands,
                                unsigned count);
#define amd_integer(selector, opcode, ...) amd_integer_list(selector, opcode, AMD_OPERANDS(__VA_ARGS__))
MachineOperand amd_add_constant(AmdSelector *selector, MachineOperand operand, uint32_t addend);
MachineOperand amd_bit_field(AmdSelector *selector, MachineOperand base, unsigned offset, unsigned size,
                             bool is_signed);
/* Of the floats of 16, 32 or 64 bits, or the integers of 32; AMD_NO_OPCODE if no one instruction does it. */
AmdOpcode amd_vector_opcode(IrOp op, unsigned bit_size);
void amd_select_arithmetic(AmdSelector *selector, const IrValue *value);

/* ---- select_scalar_floats.c and select_shorts.c ---- */

/* The vector instruction `opcode` on floats. Where the chip has scalar floats and no operand is in a VGPR,
 * the result is in an SGPR, and comes from the scalar unit if that has the instruction. */
MachineOperand amd_float_list(AmdSelector *selector, AmdOpcode opcode, const MachineOperand *operands,
                              unsigned count);
#define amd_float(selector, opcode, ...) amd_float_list(selector, opcode, AMD_OPERANDS(__VA_ARGS__))
/* Works negation and absolute value into the bits. */
MachineOperand amd_without_modifiers(AmdSelector *selector, MachineOperand operand, unsigned bit_size);
/* Arithmetic on 16-bit integers. Returns false if the 32-bit instruction serves as it is. */
bool amd_select_short(AmdSelector *selector, const IrValue *value, MachineOperand *result);
/* An operand of such an operation, with the upper bits that its 32-bit form needs. */
MachineOperand amd_extend_short(AmdSelector *selector, IrOp op, MachineOperand operand);

/* ---- select_boolean.c ---- */

AmdTest amd_test(AmdSelector *selector, const IrValue *condition);
MachineOperand amd_choose(AmdSelector *selector, AmdTest test, MachineOperand if_true,
                          MachineOperand if_false);
/* Whether a condition's mask has no bit outside exec. */
bool amd_is_clean(const AmdSelector *selector, const IrValue *condition);
/* The mask of a condition, with no bit outside exec. */
MachineOperand amd_active_mask(AmdSelector *selector, const IrValue *condition);
/* Comparisons, logic and IR_BCSEL. */
void amd_select_boolean(AmdSelector *selector, const IrValue *value);

/* ---- select_control.c and select_helpers.c ---- */

void amd_select_function(AmdSelector *selector);
/* Whether lanes may be off here that are on again later, and so have values in their registers. */
bool amd_has_waiting_lanes(const AmdSelector *selector);
void amd_start_helpers(AmdSelector *selector);
/* Takes the helpers out of exec, if this is a place from which on nothing needs them. */
void amd_try_to_stop_helpers(AmdSelector *selector);
/* Whether there are helpers, and they have no use for the result. */
bool amd_helpers_skip(const AmdSelector *selector, const IrValue *load);
/* Emits an instruction that helpers skip. `operands` has room for one more. */
MachineInstruction *amd_emit_for_live_lanes(AmdSelector *selector, AmdOpcode opcode, MachineOperand result,
                                            MachineOperand *operands, unsigned count);
void amd_select_discard(AmdSelector *selector, const IrValue *value);
void amd_select_is_helper(AmdSelector *selector, const IrValue *value);

/* ---- The intrinsics ---- */

/* From the low half of one of the driver's. */
MachineOperand amd_full_address(AmdSelector *selector, MachineOperand low);
void amd_select_descriptor(AmdSelector *selector, const IrValue *value);
/* Returns false if the load needs the vector unit. */
bool amd_select_scalar_load(AmdSelector *selector, const IrValue *value, const LowerAccess *access);
/* Whether the access counts on its two offsets being added modulo 2^32. The chip does that with an offset in
 * a VGPR, but not with one in an SGPR. */
bool amd_may_wrap(AmdSelector *selector, const LowerAccess *access);
/* The descriptor or address that an access is relative to. */
MachineOperand amd_access_base(AmdSelector *selector, const LowerAccess *access);

typedef struct {
    AmdOpcode opcode;
    MachineOperand *operands; /* with room for one more */
    unsigned operand_count;
    unsigned size; /* of the result, if there is one */
    AmdOrder order;
    unsigned flags;      /* LowerAccessFlag bits */
    bool is_for_helpers; /* too, whatever they need of the value itself */
} AmdAccess;

/* Emits the load, store or atomic for `value`, with its cache policy and its place in the order. */
MachineInstruction *amd_emit_access(AmdSelector *selector, const IrValue *value, AmdAccess *access);
/* Of MUBUF, GLOBAL or MIMG, on 4 or 8 bytes. */
AmdOpcode amd_atomic_opcode(AmdFormat format, LowerAtomic atomic, unsigned bytes);
AmdOpcode amd_shared_atomic_opcode(LowerAtomic atomic, unsigned bytes, bool returns);
void amd_select_access(AmdSelector *selector, const IrValue *value);
void amd_select_barrier(AmdSelector *selector, const IrValue *value);
void amd_select_image(AmdSelector *selector, const IrValue *value);
void amd_select_across_lanes(AmdSelector *selector, const IrValue *value);
/* The intrinsics of stages/intrinsics.h. */
void amd_select_driver_intrinsic(AmdSelector *selector, const IrValue *value);
void amd_select_export(AmdSelector *selector, const IrValue *value);
void amd_set_m0(AmdSelector *selector, const IrValue *value);
void amd_select_input(AmdSelector *selector, const IrValue *value);
void amd_select_interlock(AmdSelector *selector, const IrValue *value);
void amd_start_varyings(AmdSelector *selector);
void amd_select_varying(AmdSelector *selector, const IrValue *value);
void amd_export_outputs(AmdSelector *selector);
/* Replaces the exports of the two colours, of which one may be NULL. */
MachineInstruction *amd_interleave_exports(AmdSelector *selector, MachineInstruction *first,
                                           MachineInstruction *second);
