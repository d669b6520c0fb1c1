/* How a variable is used, for the passes that turn memory into values. */
#pragma once

#include "ir/ir.h"

typedef struct {
    bool escapes; /* is volatile, or has a use that is no plain load, store or access chain */
    uint32_t whole_loads, whole_stores, partial_loads, partial_stores;
    /* An index that is not a constant within bounds: the first; any into an aggregate; one into a vector. */
    bool has_open_first_index, has_open_index, has_open_lane;
} VariableUses;

/* Also joins chains of access chains, so that each load and store is at most one step from the variable. */
VariableUses opt_survey_variable(IrValue *variable);

/* For a surveyed variable that is only loaded and holds `value`: replaces the loads at known indices. */
bool opt_fold_loads(IrValue *variable, IrValue *value);

/* One access chain in place of `outer`, whose base is another. */
IrValue *opt_join_access_chains(IrValue *outer);

/* The member that `index` names in a composite of `type`, or -1 if that is not known or out of bounds. */
static inline int64_t opt_constant_member(const IrType *type, const IrValue *index)
{
    return index->op == IR_CONSTANT && index->bits < type->length ? (int64_t)index->bits : -1;
}
