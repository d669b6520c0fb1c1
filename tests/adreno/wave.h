/* A simulator of Adreno waves. It executes encoded words, and fails where the code relies on a result that
 * the hardware would not have ready. It shares the decoder and the chip's features with the compiler, and
 * none of its delays or its reasoning. */
#pragma once

#include "adreno/isa.h"
#include "adreno/launch.h"
#include "simulator/simulator.h"

#define WAVE_NO_IMAGE ((LowerDimension)(LOWER_BUFFER + 1))

typedef struct {
    const uint32_t *words;
    uint32_t instruction_count;
    const AdrenoLaunch *launch;
    /* What a descriptor would say of its image, for each of launch->bindings; NULL if none is one. */
    const LowerDimension *dimensions;
    const uint32_t *consts; /* the whole file at the start; NULL to fill it as the launch says */
} AdrenoProgram;

AdrenoProgram wave_job_program(Arena *arena, const BackendJob *job);

/* SimulatorRuns, of an AdrenoProgram and of a BackendJob. */
void adreno_run_program(Simulation *simulation, const void *program);
void adreno_run_job(Simulation *simulation, const void *job);
SimulatorRun adreno_run_binary;
SimulatorRunStages adreno_run_stages;

/* ---- Between dispatch.c and draw.c ---- */

typedef struct {
    uint8_t *local;
    uint32_t local_size;
    bool is_shared;    /* else it is that of ldlw and stlw */
    uint32_t *patches; /* and their levels */
    uint32_t patch_words;
    uint64_t patches_address;
} StageMemory;

/* A fiber's outputs. */
typedef struct {
    uint32_t words[4 * ADRENO_SLOT_COUNT];
    uint8_t masks[ADRENO_SLOT_COUNT];
} WaveVertex;

/* What a draw gives to the fibers of one stage, and takes from those that are not killed. */
typedef struct {
    void *context;
    uint32_t (*input)(const void *context, uint32_t fiber, const AdrenoPort *port, unsigned component);
    uint32_t (*driver_value)(const void *context, AdrenoDriverValue value); /* for an AdrenoValue */
    void (*output)(void *context, uint32_t fiber, const WaveVertex *vertex);
    const StageMemory *memory;
} WaveFeed;

void wave_run_fibers(Simulation *simulation, const BackendJob *job, uint32_t count, const WaveFeed *feed);
/* What the world has for an invocation, in the hardware's form. */
uint32_t wave_usual_input(Simulation *simulation, uint32_t invocation, const AdrenoPort *port,
                          unsigned component);
uint32_t wave_usual_driver_value(const Simulation *simulation, AdrenoDriverValue value);
/* Gives it to the world, with the position of the view that counts. */
void wave_put_vertex(Simulation *simulation, uint32_t number, const WaveVertex *vertex);

/* ---- Inside the simulator ---- */

enum { MAX_FIBERS = 128, CONST_COUNT = 2048, SPECIAL_CELLS = REGISTER_NONE - REGISTER_A0 };

typedef enum { WAIT_SS, WAIT_SY, WAIT_EITHER, WAIT_KINDS } WaitKind;

/* Sixteen bits of a register. A wait is pending while its entry equals the wave's count of that flag. */
typedef struct {
    uint16_t bits;
    bool is_written_as_half, is_scalar_result, is_scalar_source;
    bool is_stale;       /* its helper had ended when the others wrote theirs */
    uint32_t written_at; /* the cycle after an ALU wrote it; 0 if none did */
    uint32_t result_waits[WAIT_EITHER], source_waits[WAIT_KINDS];
} Cell;

typedef struct {
    Cell cells[2 * REGISTER_COUNT], specials[SPECIAL_CELLS];
    uint32_t clock;     /* advances only while the fiber is active, so every path has to keep the delays */
    uint32_t parked_at; /* while it is parked */
    enum { FIBER_ABSENT, FIBER_ACTIVE, FIBER_PARKED, FIBER_MASKED, FIBER_RELEASED } state;
    bool is_helper, latched_predicate;
    uint8_t *private_memory;
    SimulatorPending pending;
} Fiber;

typedef struct {
    Simulation *simulation;
    const AdrenoProgram *program;
    const AdrenoLaunch *launch;
    const AdrenoChip *chip;
    const WaveFeed *feed; /* NULL outside a draw */
    uint32_t fiber_count;
    AdrenoInstruction *instructions;
    uint32_t consts[CONST_COUNT], const_waits[CONST_COUNT][WAIT_EITHER];
    uint8_t *shared_memory;
    /* By byte of that: 1 + the wave that wrote it and has had no fence since; negative once it is past a
     * barrier. */
    int16_t *unfenced;
    AdrenoOperand target_aliases[4 * ADRENO_COLOUR_COUNT];
    bool has_run_preamble;
    uint64_t steps;
} Core;

typedef struct {
    Core *core;
    uint32_t first_invocation, size;
    uint32_t address;
    const AdrenoInstruction *instruction;
    unsigned step; /* of a repeated instruction */
    uint32_t waits[WAIT_KINDS];
    uint32_t owed_nops, owed_flags;
    uint32_t released_memory; /* FLAG_EOLM and FLAG_EOGM */
    unsigned alias_count;     /* just before the instruction */
    bool has_run_preamble, has_ended_helpers, owes_ul, has_unfenced_stores;
    bool has_ended_inputs, has_read_inputs, is_in_preamble, is_predicated, is_done;
    Cell shared[2 * (REGISTER_SHARED_END - REGISTER_FIRST_SHARED)];
    Fiber fibers[MAX_FIBERS];
} Wave;

#define wave_foreach_active(lane, wave)                                                                      \
    for (unsigned lane = wave_next_active(wave, 0); lane < (wave)->size;                                     \
         lane = wave_next_active(wave, lane + 1))

static inline unsigned wave_next_active(const Wave *wave, unsigned lane)
{
    while (lane < wave->size && wave->fibers[lane].state != FIBER_ACTIVE)
        lane++;
    return lane;
}

/* From Mesa's ir3_compiler.c and ir3_legalize.c. */
const AdrenoDelays *wave_delays(const AdrenoChip *chip);
/* The cycles that must lie between an ALU's result and one source of a reader. */
unsigned wave_needed_delay(const AdrenoChip *chip, AdrenoOpcode reader, unsigned source, bool is_other_width);

/* Names the instruction. */
_Noreturn void wave_reject(const Wave *wave, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void wave_skip(const Wave *wave);

/* Rejects the instruction unless the chip has the feature. */
void wave_require(const Wave *wave, bool has_feature, const char *feature);

/* Component `component` of a source of the current instruction, without its modifiers. */
uint32_t fiber_read(Wave *wave, unsigned lane, unsigned source, unsigned component);
/* a0.x, a1.x or a predicate. */
uint32_t wave_read_special(Wave *wave, unsigned lane, unsigned number);
bool wave_is_scalar_alu(const Wave *wave);
void fiber_write(Wave *wave, unsigned lane, AdrenoOperand destination, unsigned component, uint32_t bits);
void wave_write_const(Wave *wave, uint32_t index, uint32_t bits);
/* Notes the sources that an asynchronous instruction has yet to read. Follows its writes. */
void wave_hold_sources(Wave *wave, unsigned lane);
/* These two are for the hardware around the shader, and for reading other fibers: they know no delay. */
uint32_t fiber_peek(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component);
void wave_preload(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component, uint32_t bits,
                  bool is_pending);
uint32_t wave_collect(Wave *wave, unsigned lane, AdrenoOperand reg, unsigned component);

/* What a source of the current instruction stands for, from component `component` on. */
AdrenoOperand wave_resolve_alias(const Wave *wave, AdrenoOperand source, unsigned component);
/* A component of another fiber's source, which may be a helper that has ended. */
uint32_t wave_read_neighbour(Wave *wave, unsigned lane, unsigned component);
/* The index of a descriptor. Unless the instruction says that they differ, all fibers get the first one's. */
uint32_t wave_read_index(Wave *wave, unsigned lane, unsigned component, bool is_uniform);
uint32_t wave_driver_value(const Core *core, uint32_t index);

void wave_execute_barrier(Wave *wave);
void wave_execute_alu(Wave *wave);
void wave_execute_texture(Wave *wave);
void wave_access_memory(Wave *wave);
/* Runs up to the next barrier, or to the end. */
void wave_run(Wave *wave);

float wave_to_float(uint32_t bits, bool is_half);
uint32_t wave_from_float(float value, bool is_half);
/* Between floats of the two widths. */
uint32_t wave_resize_float(uint32_t bits, bool is_half, bool to_half);
uint32_t wave_interpolate(Wave *wave, uint32_t location, float i, float j);
void wave_prefetch(Wave *wave, unsigned lane, const AdrenoPort *port);
/* `dimension` may be NULL. */
SimulatorResource wave_resource(const Wave *wave, uint32_t base, uint32_t index, LowerDimension *dimension);
