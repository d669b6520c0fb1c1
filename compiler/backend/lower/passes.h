/* The passes of lowering, which backend/passes.h puts in order. Each may use the scratch arena, and returns
 * whether it changed anything. */
#pragma once

#include "backend/lower/emit.h"
#include "backend/lower/lower.h"
#include "ir/cfg.h"

typedef bool LowerPass(Lowering *lowering);

/* ---- The optimizer's ---- */

/* opt_prepare(). Returns whether unrolling depends on arrays or images, which translation would hide. */
LowerPass lower_prepare;
LowerPass lower_optimize_main;
LowerPass lower_optimize_late;
LowerPass lower_apply_rules; /* of the lowering phase */
LowerPass lower_number_values;
LowerPass lower_locals_to_ssa;
LowerPass lower_remove_dead_code;

/* ---- Refusals ---- */

_Noreturn void lower_refuse_rays(const BackendJob *job, LowerFeature feature, const char *words);
void lower_refuse_ray_queries(const Lowering *lowering);
LowerPass lower_refuse_float64; /* unless the target has them */
/* Drops a required subgroup size that the target lacks if the shader cannot tell, and else refuses. */
LowerPass lower_waive_subgroup_size;

/* ---- The others ---- */

/* Among the literals of an image's type. */
enum { IMAGE_DIMENSION = 0, IMAGE_ARRAYED = 2, IMAGE_MULTISAMPLED, IMAGE_SAMPLED, IMAGE_FORMAT };

/* Fills lowering->bindings. */
LowerPass lower_find_bindings;
/* The index in lowering->bindings of a descriptor variable. */
uint32_t lower_binding_index(const Lowering *lowering, const IrValue *variable);
/* After translation: the index of a binding, which is added at the end if it is new. */
uint32_t lower_add_binding(Lowering *lowering, LowerBinding binding);
/* What the descriptors of a type are, arrays aside. That of a combined image sampler is its image's. */
LowerDescriptorKind lower_descriptor_kind(IrShader *shader, SpvStorageClass storage, const IrType *type);
/* LOWER_RESOURCE_HEAP, LOWER_SAMPLER_HEAP, or 0 for any other variable. */
uint32_t lower_heap_of(const IrValue *variable);

LowerPass lower_read_copied_vertices, lower_search_arrays; /* before translation */

/* Which of the variables at `starts`, shared or scratch, holds the byte. */
uint32_t lower_variable_at(const Words *starts, uint32_t offset);

/* These leave scalar local variables behind, for the SSA pass. */
LowerPass lower_translate;    /* to scalars and intrinsics */
LowerPass lower_control_flow; /* to the normal form */
LowerPass lower_promote_memory;

/* These leave control flow that only lower_control_flow() accepts. */
LowerPass lower_lane_loops;       /* subgroup operations that the target lacks */
LowerPass lower_descriptor_loops; /* descriptors that differ between invocations */

/* Returns whether the target asks for those loops, and a descriptor is declared non-uniform. */
LowerPass lower_needs_descriptor_loops;
/* Finds those that are the same for all, whatever they were declared. Needs the normal form. */
LowerPass lower_find_uniform_descriptors;

/* A scalar as the one or two components that an output has for it. Returns how many. */
unsigned lower_output_words(const Lowering *lowering, IrBuilder *builder, const LowerOutput *output,
                            IrValue *value, IrValue **words);
/* Builds its LOWER_OUTPUTs. If `written` is given, they are left out for the places in it, and added to it.
 */
void lower_write_output(const Lowering *lowering, IrBuilder *builder, const LowerOutput *output,
                        IrValue *value, Bitset *written);
LowerPass lower_gather_outputs; /* writes lowering->held_outputs in the last block */
LowerPass lower_remove_undefined_outputs;
LowerPass lower_find_read_only;
LowerPass lower_hoist_discards; /* `if (a) discard(b)` becomes discard(a && b) */
LowerPass lower_speculate;
LowerPass lower_link_inputs;
LowerPass lower_pack_inputs;
LowerPass lower_link_outputs;
LowerPass lower_link_stage_outputs;  /* to a tessellation or geometry shader */
LowerPass lower_link_stage_inputs;   /* of one, once dead code is gone */
LowerPass lower_has_lane_operations; /* that the next may simplify */
LowerPass lower_simplify_uniform_lanes;
LowerPass lower_refine_doubles;
LowerPass lower_small_division; /* of 8 and 16 bits, before they are widened */
LowerPass lower_widen_integers;
LowerPass lower_widen_strays; /* those that the optimizer has narrowed again since */
LowerPass lower_conversions;
LowerPass lower_int64;
LowerPass lower_variable_division; /* leaves words divided by a constant to the rules */
LowerPass lower_division;
/* Writes RelaxedPrecision colors as f16. Returns whether the target has `relaxed_to_16_bits`, and so whether
 * lower_relaxed_precision() is to narrow what leads to them, and all else. */
LowerPass lower_relax_outputs;
LowerPass lower_relaxed_precision;
/* The part of that which has images take and give f16, for a target that ignores RelaxedPrecision. */
LowerPass lower_narrow_texels;
/* Whether it is a conversion to f16 that may round either way. */
bool lower_is_loose_narrowing(const IrValue *value);
LowerPass lower_fold_offsets;
LowerPass lower_forward_memory, lower_forward_outputs;
LowerPass lower_merge_accesses; /* returns whether it has left arithmetic to simplify */
LowerPass lower_stream_copies;
LowerPass lower_hoist_invariants;
LowerPass lower_sink;

/* Gives each value that leaves a loop a phi in its merge; the second takes them back from uniform loops. */
LowerPass lower_close_loops;
LowerPass lower_open_uniform_loops;

LowerPass lower_find_divergence;
LowerPass lower_find_usage;
LowerPass lower_complete_origins; /* needs the normal form */

/* Whether the instruction computes with integers of a size that lower.h rules out. */
bool lower_is_stray(const Lowering *lowering, const IrValue *instruction);
/* Raises VKREFIT_FAILED if the shader is not in the form that lower.h promises. */
LowerPass lower_check;

/* Puts each IR_EXTRACT right after its vector, so that no vector lives beyond its block. */
void lower_gather_extracts(IrFunction *function);

/* a * b + c of 16 or 32 bits, rounded once, from operations that each round. */
IrValue *lower_emulate_fma(IrBuilder *builder, IrValue *a, IrValue *b, IrValue *c);

/* The highest set bit of a ballot's words, if `is_highest`, else the lowest. */
IrValue *lower_find_ballot_bit(IrBuilder *builder, IrValue *const *words, unsigned count, bool is_highest);
/* One word of the mask of the lanes below `lane`, which may be one past the last. */
IrValue *lower_lanes_below(IrBuilder *builder, IrValue *lane, unsigned word);
/* Fills four words; those past the target's are zero. */
void lower_ballot(const Lowering *lowering, IrBuilder *builder, IrValue *condition, IrValue **words);
/* How many bits are set in a ballot of the target's size, or only below the lane's own. */
IrValue *lower_count_ballot(const Lowering *lowering, IrBuilder *builder, IrValue *const *words,
                            bool is_below);
/* If `lane` is the own lane plus or xor some value, that value; else NULL. */
IrValue *lower_distance_of(const IrValue *lane);
/* A word from the last active lane. */
IrValue *lower_read_last_lane(const Lowering *lowering, IrBuilder *builder, IrValue *value);
/* Moves a scalar of any type between lanes, word by word. The value is the first of `arguments`. */
IrValue *lower_move_lanes(IrBuilder *builder, LowerIntrinsic id, LowerArguments arguments);
