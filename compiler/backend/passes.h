/* A generator's one table of passes. The shared passes are rows like its own, and the macros here are those
 * rows. The shortest table is
 *
 *     static const BACKEND_PASS(ChipProgram) passes[] = {
 *         LOWER_TRANSLATION_PASSES,
 *         LOWER_OPTIMIZATION_PASSES,
 *         LOWER_LATE_RULES,
 *         LOWER_FINISHING_PASSES,
 *         {PASS_REQUIRED("chip_select"), select_instructions},
 *         MACHINE_ALLOCATE,
 *         {PASS_REQUIRED("chip_encode"), encode},
 *     };
 *     lower_start(job, &options);
 *     backend_run_passes(job, passes, program);
 *
 * Until job->machine is set, the blocks are ordered before each pass and the IR checker follows it. From then
 * on the machine IR's checker follows; after allocation, only a shared pass. */
#pragma once

#include "backend/lower/passes.h"
#include "backend/machine/passes.h"

/* What a pass that made progress leaves for a later row to tidy up. */
typedef enum {
    BACKEND_LOCALS = 1 << 0,       /* scalar local variables */
    BACKEND_DUPLICATES = 1 << 1,   /* equal instructions */
    BACKEND_UNOPTIMIZED = 1 << 2,  /* any work for opt_main() */
    BACKEND_UNLOWERED = 1 << 3,    /* operations that the lowering rules replace */
    BACKEND_NON_UNIFORM = 1 << 4,  /* descriptors that need loops */
    BACKEND_UNSTRUCTURED = 1 << 5, /* control flow that only lower_control_flow() accepts */
    BACKEND_LANES = 1 << 6,        /* subgroup operations that may be uniform */
    BACKEND_RELAXED = 1 << 7,      /* floats that may be computed in 16 bits */
    BACKEND_FIRST_OWN_CHANGE = 1 << 8,
} BackendChange;

typedef struct {
    LowerPass *on_ir;        /* of job->lowering */
    MachinePass *on_machine; /* of job->machine; skipped while that is NULL */
    /* BackendChange bits. A row that looks for any runs only if one is in job->changes, and takes them out.
     * A generator's own function always counts as progress; it may also set job->changes itself. */
    uint32_t looks_for, changes;
    bool passes_on; /* leaves them in for a later row */
} BackendStep;

/* A row has one of `run`, step.on_ir and step.on_machine. */
#define BACKEND_PASS(Generator)                                                                              \
    struct {                                                                                                 \
        PassLabel label;                                                                                     \
        void (*run)(Generator *);                                                                            \
        BackendStep step;                                                                                    \
    }

/* The two halves of running a row. The second calls the step's function, if it has one. */
bool backend_start_pass(BackendJob *job, const PassLabel *label, const BackendStep *step);
void backend_finish_pass(BackendJob *job, const PassLabel *label, const BackendStep *step);

#define backend_run_passes(job, table, generator)                                                            \
    for (size_t row = 0; row < ARRAY_SIZE(table); row++) {                                                   \
        if (!backend_start_pass(job, &(table)[row].label, &(table)[row].step))                               \
            continue;                                                                                        \
        if ((table)[row].run)                                                                                \
            (table)[row].run(generator);                                                                     \
        backend_finish_pass(job, &(table)[row].label, &(table)[row].step);                                   \
    }

/* clang-format off */

#define IR_STEP(...) .step = {.on_ir = __VA_ARGS__}
#define MACHINE_STEP(...) .step = {.on_machine = __VA_ARGS__}

/* ---- Tidying up: each does nothing unless an earlier row has left it work ---- */

#define LOWER_RESTRUCTURE \
    {PASS_REQUIRED("control_flow"), \
     IR_STEP(lower_control_flow, .looks_for = BACKEND_UNSTRUCTURED, .changes = BACKEND_LOCALS)}
#define LOWER_LOCALS_TO_SSA \
    {PASS_REQUIRED("locals_to_ssa"), IR_STEP(lower_locals_to_ssa, .looks_for = BACKEND_LOCALS)}
#define LOWER_OPTIMIZE_AGAIN \
    {PASS_REQUIRED("optimize"), IR_STEP(lower_optimize_main, .looks_for = BACKEND_UNOPTIMIZED)}
#define LOWER_RULES_AGAIN \
    {PASS_REQUIRED("lowering_rules"), \
     IR_STEP(lower_apply_rules, .looks_for = BACKEND_UNLOWERED, .changes = BACKEND_UNOPTIMIZED)}

/* ---- Lowering: lower.h says what holds after each of the three groups ---- */

#define LOWER_TRANSLATION_PASSES \
    {PASS_REQUIRED("prepare"), IR_STEP(lower_prepare, .changes = BACKEND_UNOPTIMIZED)}, \
    LOWER_OPTIMIZE_AGAIN, \
    {PASS_OPTIONAL("copied_vertices"), IR_STEP(lower_read_copied_vertices)}, \
    {PASS_OPTIONAL("search_arrays"), IR_STEP(lower_search_arrays)}, \
    {PASS_REQUIRED("find_bindings"), IR_STEP(lower_find_bindings)}, \
    {PASS_REQUIRED("translate"), IR_STEP(lower_translate, .changes = BACKEND_UNSTRUCTURED | BACKEND_LOCALS)}, \
    {PASS_REQUIRED("lane_loops"), IR_STEP(lower_lane_loops)}, \
    {PASS_REQUIRED("conditional_discards"), IR_STEP(lower_hoist_discards)}, \
    LOWER_RESTRUCTURE, \
    {PASS_REQUIRED("gather_outputs"), IR_STEP(lower_gather_outputs)}, \
    {PASS_OPTIONAL("forward_memory"), IR_STEP(lower_forward_outputs)}, \
    {PASS_OPTIONAL("link_varyings"), IR_STEP(lower_link_outputs)}, \
    {PASS_OPTIONAL("link_varyings"), IR_STEP(lower_link_inputs)}, \
    {PASS_OPTIONAL("link_varyings"), IR_STEP(lower_link_stage_outputs)}, \
    LOWER_LOCALS_TO_SSA, \
    {PASS_REQUIRED("remove_dead_code"), IR_STEP(lower_remove_dead_code)}, \
    {PASS_OPTIONAL("link_varyings"), IR_STEP(lower_link_stage_inputs)}, \
    {PASS_OPTIONAL("find_read_only"), IR_STEP(lower_find_read_only)}, \
    {PASS_REQUIRED("waive_subgroup_size"), IR_STEP(lower_waive_subgroup_size)}

/* Divergence needs the normal form, so only the shaders that can gain pay for it. */
#define LOWER_IF_LANES(function, also) IR_STEP(function, .looks_for = BACKEND_LANES, .changes = (also), .passes_on = true)
#define LOWER_UNIFORM_LANES \
    {PASS_OPTIONAL("uniform_lanes"), IR_STEP(lower_has_lane_operations, .changes = BACKEND_LANES)}, \
    {PASS_REQUIRED("control_flow"), LOWER_IF_LANES(lower_control_flow, BACKEND_LOCALS)}, \
    LOWER_LOCALS_TO_SSA, \
    {PASS_REQUIRED("close_loops"), LOWER_IF_LANES(lower_close_loops, 0)}, \
    {PASS_REQUIRED("find_divergence"), LOWER_IF_LANES(lower_find_divergence, 0)}, \
    {PASS_OPTIONAL("uniform_lanes"), \
     IR_STEP(lower_simplify_uniform_lanes, .looks_for = BACKEND_LANES, .changes = BACKEND_UNOPTIMIZED)}, \
    LOWER_OPTIMIZE_AGAIN

/* A generator may list the two halves of the second group, to see the variables that are left in memory. */
#define LOWER_OPTIMIZATION_PASSES LOWER_VARIABLE_PASSES, LOWER_OPERATION_PASSES

#define LOWER_VARIABLE_PASSES \
    {PASS_REQUIRED("optimize"), IR_STEP(lower_optimize_main)}, \
    {PASS_OPTIONAL("promote_memory"), \
     IR_STEP(lower_promote_memory, .changes = BACKEND_LOCALS | BACKEND_UNOPTIMIZED)}, \
    LOWER_LOCALS_TO_SSA, \
    LOWER_OPTIMIZE_AGAIN, \
    LOWER_UNIFORM_LANES

#define LOWER_OPERATION_PASSES \
    {PASS_OPTIONAL("fold_offsets"), IR_STEP(lower_fold_offsets, .changes = BACKEND_DUPLICATES)}, \
    {PASS_OPTIONAL("value_numbering"), IR_STEP(lower_number_values, .looks_for = BACKEND_DUPLICATES)}, \
    {PASS_OPTIONAL("forward_memory"), \
     IR_STEP(lower_forward_memory, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_OPTIONAL("speculate"), IR_STEP(lower_speculate, .changes = BACKEND_UNOPTIMIZED)}, \
    LOWER_OPTIMIZE_AGAIN, \
    {PASS_OPTIONAL("merge_accesses"), IR_STEP(lower_merge_accesses, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_OPTIONAL("stream_copies"), IR_STEP(lower_stream_copies, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_OPTIONAL("hoist_discards"), IR_STEP(lower_hoist_discards, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("refuse_float64"), IR_STEP(lower_refuse_float64)}, \
    {PASS_OPTIONAL("relaxed_precision"), \
     IR_STEP(lower_relaxed_precision, .looks_for = BACKEND_RELAXED, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_OPTIONAL("refine_doubles"), IR_STEP(lower_refine_doubles, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_OPTIONAL("small_division"), IR_STEP(lower_small_division, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("widen_integers"), IR_STEP(lower_widen_integers, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("conversions"), IR_STEP(lower_conversions, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("variable_division"), IR_STEP(lower_variable_division, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("int64"), IR_STEP(lower_int64, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("lowering_rules"), IR_STEP(lower_apply_rules, .changes = BACKEND_UNOPTIMIZED)}, \
    LOWER_OPTIMIZE_AGAIN, \
    {PASS_REQUIRED("division"), IR_STEP(lower_division, .changes = BACKEND_UNLOWERED)}, \
    LOWER_RULES_AGAIN, \
    LOWER_OPTIMIZE_AGAIN

#define LOWER_LATE_RULES {PASS_REQUIRED("late_rules"), IR_STEP(lower_optimize_late)}

/* A generator may list the two halves of the third group, to add code that is in the normal form. */
#define LOWER_FINISHING_PASSES LOWER_SHAPING_PASSES, LOWER_ANALYSIS_PASSES

#define LOWER_SHAPING_PASSES \
    {PASS_REQUIRED("widen_strays"), IR_STEP(lower_widen_strays)}, \
    {PASS_REQUIRED("control_flow"), IR_STEP(lower_control_flow, .changes = BACKEND_LOCALS)}, \
    LOWER_LOCALS_TO_SSA, \
    {PASS_REQUIRED("find_non_uniform"), IR_STEP(lower_needs_descriptor_loops, .changes = BACKEND_NON_UNIFORM)}, \
    {PASS_OPTIONAL("find_uniform_descriptors"), \
     IR_STEP(lower_find_uniform_descriptors, .looks_for = BACKEND_NON_UNIFORM, .changes = BACKEND_NON_UNIFORM)}, \
    {PASS_REQUIRED("descriptor_loops"), \
     IR_STEP(lower_descriptor_loops, .looks_for = BACKEND_NON_UNIFORM, .changes = BACKEND_UNSTRUCTURED)}, \
    LOWER_RESTRUCTURE, \
    LOWER_LOCALS_TO_SSA, \
    {PASS_REQUIRED("remove_undefined_outputs"), IR_STEP(lower_remove_undefined_outputs)}, \
    {PASS_REQUIRED("remove_dead_code"), IR_STEP(lower_remove_dead_code)}, \
    {PASS_OPTIONAL("link_varyings"), IR_STEP(lower_pack_inputs)}, \
    {PASS_OPTIONAL("hoist_invariants"), IR_STEP(lower_hoist_invariants)}, \
    {PASS_OPTIONAL("sink"), IR_STEP(lower_sink)}

/* The form is always checked, since a target may take what breaks a promise for something else. */
#define LOWER_ANALYSIS_PASSES \
    {PASS_REQUIRED("close_loops"), IR_STEP(lower_close_loops)}, \
    {PASS_REQUIRED("find_divergence"), IR_STEP(lower_find_divergence)}, \
    {PASS_REQUIRED("open_uniform_loops"), IR_STEP(lower_open_uniform_loops)}, \
    {PASS_REQUIRED("find_usage"), IR_STEP(lower_find_usage)}, \
    {PASS_REQUIRED("complete_origins"), IR_STEP(lower_complete_origins)}, \
    {PASS_REQUIRED("check_form"), IR_STEP(lower_check)}

/* ---- The machine IR: machine/passes.h says what each does ---- */

#define MACHINE_NUMBER_VALUES {PASS_OPTIONAL("machine_value_numbering"), MACHINE_STEP(machine_number_values)}
#define MACHINE_REMOVE_DEAD_CODE {PASS_REQUIRED("machine_dead_code"), MACHINE_STEP(machine_remove_dead_code)}
#define MACHINE_REDUCE_DEMAND \
    {PASS_REQUIRED("machine_liveness"), MACHINE_STEP(machine_compute_liveness)}, \
    {PASS_OPTIONAL("machine_reduce_demand"), MACHINE_STEP(machine_reduce_demand)}
#define MACHINE_SCHEDULE {PASS_OPTIONAL("machine_schedule"), MACHINE_STEP(machine_schedule)}
#define MACHINE_ALLOCATE {PASS_REQUIRED("machine_allocate"), MACHINE_STEP(machine_allocate)}

/* clang-format on */
