/* Builds the frame: the driver's fixed code around a shader, which makes it fit the stage of the hardware.
 * All that is built here is in the form of lower.h, and most is built after the optimizer has run. */
#pragma once

#include "amd/stages/intrinsics.h"
#include "backend/lower/emit.h"

typedef struct {
    AmdProgram *program;
    Lowering *lowering;
    AmdLaunch *launch;
    IrBuilder builder;
    IrBlocks open; /* the headers of the ifs and loops that are being built */
} AmdFrame;

/* A shader's blocks, while they are in no frame. The last one returns. */
typedef struct {
    IrBlock *first, *last;
} AmdBody;

/* Words of either type; NULL where there is none. */
typedef struct {
    IrValue *slots[LOWER_SLOT_COUNT][4];
} AmdOutputs;

/* ---- frame.c: the shader and control flow ---- */

/* Gives the function a new first block, and builds on from there. */
AmdFrame amd_start_frame(AmdProgram *program, AmdBody *body);
void amd_insert_body(AmdFrame *frame, AmdBody body);
void amd_finish_frame(AmdFrame *frame);
/* These build inside the shader instead. What the second builds is charged to `instruction`. */
AmdFrame amd_frame_before(AmdProgram *program, IrValue *instruction, const char *job);
AmdFrame amd_frame_within(AmdProgram *program, IrValue *instruction);
IrValue *amd_find_return(Lowering *lowering);
/* Names what is built from now on, for reports. */
void amd_begin_job(AmdFrame *frame, const char *job);

void amd_if(AmdFrame *frame, IrValue *condition);
void amd_else(AmdFrame *frame);
void amd_end_if(AmdFrame *frame);
/* Straight after amd_end_if(). Without `if_false`, the value is undefined for those lanes. */
IrValue *amd_phi(AmdFrame *frame, IrValue *if_true, IrValue *if_false);
/* Returns the loop's variable. */
IrValue *amd_loop(AmdFrame *frame, IrValue *initial);
void amd_break_if(AmdFrame *frame, IrValue *condition);
void amd_end_loop(AmdFrame *frame, IrValue *next);

/* A variable for a word. */
IrValue *amd_new_local(AmdFrame *frame);
IrValue *amd_new_zeroed_local(AmdFrame *frame);

/* The instructions with one of the bits 1 << LowerIntrinsic, in program order and in the scratch arena. */
IrValues amd_find_intrinsics(const Lowering *lowering, uint64_t ids);
#define AMD_ID(name) (UINT64_C(1) << LOWER_##name)
/* In the last block: makes a word, unless it is NULL, one of the outputs that the frame will take. */
void amd_keep_for_frame(AmdFrame *frame, uint32_t place, IrValue *word);
/* Removes the LOWER_OUTPUTs of the body's last block. */
void amd_take_outputs(AmdBody body, AmdOutputs *outputs);
/* Straight after amd_end_if(): carries them out of its first arm. */
void amd_carry_outputs(AmdFrame *frame, AmdOutputs *outputs);
uint64_t amd_output_slots(const AmdOutputs *outputs);
/* As lower_indexed(), with a constant offset added to the place. */
LowerIndexed amd_indexed(const IrValue *instruction);
/* A bit for each slot that the access may reach. */
uint64_t amd_reached_slots(const LowerIndexed *access);
IrValue *amd_as_type(AmdFrame *frame, IrValue *word, const IrType *type);
/* Replaces the uses of a value, also among the outputs that have been taken. */
void amd_replace_in_body(AmdOutputs *outputs, IrValue *value, IrValue *replacement);
/* Replaces an instruction by a word of either type. */
void amd_replace_by_word(AmdFrame *frame, IrValue *instruction, IrValue *word);

/* ---- import.c ---- */

/* Moves the lowered code of the program's first half into the frame's shader. */
AmdBody amd_import_first_half(AmdFrame *frame);

/* ---- memory.c ---- */

/* These two describe a word at the sum, for the four below. */
LowerAccess amd_in_shared(AmdFrame *frame, IrValue *address, uint32_t offset);
LowerAccess amd_in_ring(AmdFrame *frame, AmdRing ring, IrValue *address, uint32_t offset);
void amd_load_words(AmdFrame *frame, LowerAccess access, IrValue **words, unsigned count);
/* Skips those that are NULL. */
void amd_store_words(AmdFrame *frame, LowerAccess access, IrValue *const *words, unsigned count);
IrValue *amd_load_word(AmdFrame *frame, LowerAccess access);
IrValue *amd_load_byte(AmdFrame *frame, LowerAccess access);
void amd_store_byte(AmdFrame *frame, LowerAccess access, IrValue *word);
/* Adds to a word of the driver's, `offset` bytes from the address in an argument. */
void amd_add_to_counter(AmdFrame *frame, AmdArgumentKind address, uint32_t offset, IrValue *addend);

/* Orders shared memory: for the whole workgroup, or within the wave. */
void amd_barrier(AmdFrame *frame, bool waits);
/* Waits until the wave's stores to buffers are done. */
void amd_finish_stores(AmdFrame *frame);
/* Rebuilds a LOWER_BARRIER to order `to` in place of `from`. */
void amd_redirect_barrier(IrValue *barrier, LowerSpace from, LowerSpace to, bool may_wait);

/* How a vertex's outputs are packed in shared memory. */
typedef struct {
    uint32_t start, stride; /* in bytes */
    uint32_t count;
    uint8_t places[4 * LOWER_SLOT_COUNT]; /* of each word: 4 * slot + component */
    AmdOutputs constants;                 /* those that need no word */
} AmdRecord;

void amd_store_record(AmdFrame *frame, const AmdRecord *record, IrValue *address, const AmdOutputs *outputs);
void amd_load_record(AmdFrame *frame, const AmdRecord *record, IrValue *address, AmdOutputs *outputs);

/* ---- workgroup.c ---- */

IrValue *amd_argument_bits(AmdFrame *frame, AmdArgumentKind kind, unsigned offset, unsigned size);
/* Whether the argument has any of these bits. */
IrValue *amd_argument_has(AmdFrame *frame, AmdArgumentKind kind, uint32_t bits);
/* Of a small number and a constant. */
IrValue *amd_product(AmdFrame *frame, IrValue *index, uint32_t factor);
IrValue *amd_wave(AmdFrame *frame);
IrValue *amd_is_first_wave(AmdFrame *frame);
/* The number in the workgroup. */
IrValue *amd_thread(AmdFrame *frame);
IrValue *amd_is_first_lane(AmdFrame *frame);
/* Whether the hardware gave the lane work for the program's first half, such as a vertex, or for its second.
 */
IrValue *amd_has_work(AmdFrame *frame, unsigned half);
/* Lanes below the count in the low 7 bits, rounded up so that their stores fill whole cache lines. */
IrValue *amd_fills_lines(AmdFrame *frame, IrValue *count);
/* How many of the wave's active lanes there are for which it holds. */
IrValue *amd_count_lanes(AmdFrame *frame, IrValue *condition);
/* The thread that has a vertex of this one's primitive. */
IrValue *amd_input_vertex(AmdFrame *frame, unsigned vertex);

typedef struct {
    IrValue *index, *count;
} AmdRanking;

/* Numbers the workgroup's threads for which `condition` holds. All must run it. It has a barrier, and uses
 * amd_ranking_size() bytes of shared memory from `offset`. */
AmdRanking amd_rank_threads(AmdFrame *frame, IrValue *condition, uint32_t offset);
uint32_t amd_ranking_size(const AmdProgram *program);

/* ---- exports.c ---- */

/* Numbers the parameters, from the slots that have outputs and what the fragment shader reads. */
void amd_plan_parameters(AmdProgram *program, uint64_t vertex_slots, uint64_t primitive_slots);
/* With multiview, each view goes to its layer. */
void amd_add_view_layer(AmdFrame *frame, AmdOutputs *outputs);
/* Asks for room for the workgroup's exports. */
void amd_allocate_in_first_wave(AmdFrame *frame, IrValue *vertices, IrValue *primitives);
/* As much as the hardware has announced. */
void amd_allocate_all(AmdFrame *frame);
/* From the numbers of the threads that export its vertices. */
IrValue *amd_pack_primitive(AmdFrame *frame, IrValue *const *vertices);
/* `row` is NULL but in a mesh shader that has fewer threads than exports. */
void amd_export_position(AmdFrame *frame, const AmdOutputs *outputs, IrValue *row);
/* `outputs` is NULL but for a mesh's primitive. */
void amd_export_primitive(AmdFrame *frame, IrValue *primitive, const AmdOutputs *outputs, IrValue *row);
/* Exports a vertex's or a primitive's, or stores them at `index` if the chip has a ring for them. */
void amd_export_parameters(AmdFrame *frame, const AmdOutputs *outputs, LowerRate rate, IrValue *index);
/* Stores `count` components from `place` in that ring, if they are parameters. */
void amd_store_attribute(AmdFrame *frame, LowerRate rate, IrValue *index, uint32_t place,
                         IrValue *const *words, unsigned count);
/* Where the chip could draw a vertex before its parameters are in the ring, waits for them. */
void amd_wait_for_attributes(AmdFrame *frame);

/* ---- culling.c ---- */

typedef struct {
    IrValue *x, *y, *w; /* floats; the first two are divided by the third */
} AmdCorner;

/* Whether RADV would cull the triangles that the shader makes. Needs the usage. */
bool amd_would_cull(const AmdProgram *program);
IrValue *amd_culling_is_on(AmdFrame *frame);
AmdCorner amd_project(AmdFrame *frame, IrValue *const *position);
/* A bit for each clip or cull distance that is negative; NULL if there are none. */
IrValue *amd_negative_distances(AmdFrame *frame, const AmdOutputs *outputs);
/* `distances` has those bits for each corner. */
IrValue *amd_may_be_visible(AmdFrame *frame, const AmdCorner *corners, IrValue *const *distances);

/* ---- compaction.c ---- */

typedef struct {
    IrValue *has_vertex, *has_primitive;
    IrValue *primitive; /* packed */
} AmdExportWork;

/* Computes positions with a copy of the body, culls, and hands the vertices that are left to the first
 * threads. The body and its outputs then stand for those. */
AmdExportWork amd_cull_and_compact(AmdFrame *frame, AmdBody body, AmdOutputs *outputs);

/* ---- feedback.c ---- */

/* Where the hardware finds the room: writes the lane's vertex. */
void amd_capture_vertex(AmdFrame *frame, const AmdOutputs *outputs, unsigned stream);

/* The room that a workgroup has taken. */
typedef struct {
    IrValue *buffers[LOWER_CAPTURE_BUFFERS], *offsets[LOWER_CAPTURE_BUFFERS];
    IrValue *fitting[AMD_STREAMS]; /* primitives */
    IrValue *primitive_vertices;
} AmdFeedback;

enum { AMD_FEEDBACK_SIZE = 4 * (LOWER_CAPTURE_BUFFERS + AMD_STREAMS) };

/* A bit for each stream that is captured. */
unsigned amd_captured_streams(const Lowering *lowering);
/* Takes room for so many primitives of each stream, after the workgroups that came before. All threads must
 * run it. It has a barrier, and uses AMD_FEEDBACK_SIZE bytes of shared memory from `offset`. */
AmdFeedback amd_reserve_feedback(AmdFrame *frame, IrValue *const *primitives, uint32_t offset);
/* Writes the workgroup's primitive `index`, whose vertices are the records at `addresses`. */
void amd_capture_primitive(AmdFrame *frame, const AmdFeedback *feedback, unsigned stream, IrValue *index,
                           const AmdRecord *record, IrValue *const *addresses);
/* One lane counts the wave's primitives, while a query wants them. */
void amd_count_generated(AmdFrame *frame, unsigned stream, IrValue *primitives);

/* ---- The stages. A `lower` function runs amid the optimizer's passes, and a `frame` function after them
 * ---- */

/* What the compile of one stage leaves for its neighbours: BackendPipeline.context. */
typedef struct {
    bool knows_fragment, knows_evaluation;
    uint64_t fragment_slots;
    uint64_t evaluation_slots[2]; /* as in AmdPatchRing */
    bool has_one_row;             /* the task shader launches workgroups along x only */
} AmdNeighbours;

static inline AmdNeighbours *amd_neighbours(const AmdProgram *program)
{
    return program->job->pipeline->context;
}

void amd_lower_control(AmdProgram *program);
void amd_lower_evaluation(AmdProgram *program);
void amd_lower_geometry(AmdProgram *program);
void amd_lower_payload(AmdProgram *program);
void amd_lower_task(AmdProgram *program);
void amd_lower_mesh(AmdProgram *program);
void amd_frame_vertex(AmdProgram *program);
void amd_frame_control(AmdProgram *program);
void amd_frame_geometry(AmdProgram *program);
void amd_frame_legacy_geometry(AmdProgram *program);
void amd_frame_copy(AmdProgram *program);

/* ---- merged.c ---- */

/* Lays out the vertices that the first half leaves for the second. */
void amd_plan_shared_inputs(AmdProgram *program, uint64_t slots);
/* Replaces a LOWER_LOAD_INPUT by a load from the vertex of the thread `first` + `distance`. */
void amd_load_shared_input(AmdFrame *frame, IrValue *load, IrValue *first, IrValue *distance);
/* Runs the first half, if the pipeline has it, and waits for its outputs. */
void amd_run_first_half(AmdFrame *frame, AmdOutputs *outputs, bool crosses_waves);
