/* A simulator of RDNA waves. It executes encoded words, and fails on a register that is unwritten or still
 * awaited. It is written from the ISA guide, and shares only the opcode tables and the decoder with the
 * compiler. */
#pragma once

#include "amd/chip.h"
#include "amd/generation.h"
#include "amd/launch.h"
#include "simulator/simulator.h"

#include <string.h>

enum { MAX_WAVE_SIZE = 64 };

typedef struct {
    const AmdGeneration *generation;
    const uint32_t *code;
    size_t word_count;
    const AmdLaunch *launch;
    /* The shader may read a variable that it never set, so an unwritten register is no fault. */
    bool has_undefined_values;
    uint32_t ordered_spaces; /* the bits 1 << LowerSpace of the memory that each of its barriers orders */
} WaveProgram;

/* Instructions are numbered from 1 on each counter; those up to `finished` are done. */
typedef struct {
    uint32_t issued, finished;
    uint32_t last_use[AMD_REGISTER_COUNT];
    uint64_t lanes[AMD_VGPR_COUNT]; /* of the uses that are not done */
} Counter;

/* The kinds of operation that finish in their own order. A counter of the chip may count several. */
typedef enum {
    VECTOR_LOADS,
    SAMPLES,
    SHARED_ACCESSES,
    SCALAR_LOADS,
    PARAMETER_LOADS,
    VECTOR_STORES,
    EXPORTS,
    COUNTER_COUNT
} CounterKind;

/* When a VGPR was last used, by the counts of Hazards. */
typedef struct {
    uint32_t written, touched;
    uint32_t transcendental; /* that wrote it, or 0 */
    uint32_t transcendentals_before_touch, exec_writes, memory_use;
} VgprHistory;

typedef struct {
    uint32_t vectors, transcendentals, scalars, exec_writes; /* instructions so far */
    uint32_t finished_vectors, memory_uses, finished_memory_uses;
    bool follows_exec_write, follows_comparison;
    VgprHistory vgprs[AMD_VGPR_COUNT];
    bool is_exposed[AMD_TRAP_SGPR], is_vector_written[AMD_TRAP_SGPR];
    uint32_t scalar_written[AMD_TRAP_SGPR]; /* by which scalar instruction, or 0 */
} Hazards;

/* How an instruction of ACO's differs from the AmdInstruction that stands for it: see decode.c. */
typedef struct {
    enum { WAVE_WHOLE, WAVE_LOW_HALF, WAVE_HIGH_HALF } half; /* of the register that is loaded or stored */
    enum {
        WAVE_AS_NAMED,
        WAVE_MOVE_HALF,
        WAVE_CHOOSE_HALF,
        WAVE_SWAP_HALVES,
        WAVE_EXPONENT,
        WAVE_MANTISSA,
        WAVE_ACCUMULATE_PAIR,
        WAVE_LEADING_ZEROS,
        WAVE_MAXMIN,
        WAVE_MINMAX
    } operation;
    bool has_short_addresses, has_short_data; /* a16; the d16 of a typed buffer */
    bool selects_halves;                      /* by these, since DPP has their place among the fields */
    uint8_t opsel, opsel_high;
    uint32_t octet_lanes; /* not 0 for DPP8: three bits for each lane of eight */
} WaveTwist;

typedef struct Group Group;

typedef struct {
    Simulation *simulation;
    const WaveProgram *program;
    Group *group; /* NULL in compute and fragment shaders: see engine.h */
    uint32_t size, first_invocation;
    uint32_t offset, next_offset; /* in words */
    WaveTwist twist;              /* of the present instruction */
    bool has_short_data;          /* likewise */
    bool is_waiting, has_ended;

    uint32_t scalars[AMD_VGPR]; /* with scc */
    uint32_t vectors[AMD_VGPR_COUNT][MAX_WAVE_SIZE];
    uint64_t written[AMD_REGISTER_COUNT]; /* a bit for each lane; all or none of a scalar */
    Counter counters[COUNTER_COUNT];
    SimulatorPending pending[MAX_WAVE_SIZE];
    uint32_t last_world_store, last_returning_atomic, last_coherent_load, last_attribute_store;
    uint32_t sent_shared_accesses, sent_stores; /* those that have at least left the wave, in order */
    Hazards hazards;
    unsigned polls;
    bool has_chosen_packer, has_entered_section, has_left_section;
    unsigned clause_left;
    AmdFormat clause_format;

    uint64_t started;      /* exec at the start */
    bool has_whole_quads;  /* s_wqm has run */
    bool has_final_export; /* one marked `done` */
    unsigned flat_scratch_halves;
    uint8_t *shared, *scratch;
    uint64_t *scratch_unwritten; /* for each word, the lanes that hold a spilled unwritten register */
} Wave;

/* A SimulatorRun for a BackendJob, and one for a WaveProgram. */
void wave_run_job(Simulation *simulation, const void *opaque);
void wave_run_program(Simulation *simulation, const void *opaque);
SimulatorRun wave_run_binary;
/* A SimulatorRunStages. */
void wave_run_stages(Simulation *simulation, const BackendJob *const *jobs);
void wave_run_group(Simulation *simulation, const BackendJob *job, Group *group, uint32_t threads,
                    uint8_t *shared);
/* Whether the instruction is part of the driver's fixed code. */
bool wave_is_drivers(const BackendJob *job, const IrValue *instruction);
bool wave_has_undefined_values(const BackendJob *job);

/* A chip of the table, with all its programs in waves of that size. */
const Target *wave_target(const char *name, unsigned wave_size);

_Noreturn void wave_fail(Wave *wave, const char *format, ...) PRINTF_LIKE(2);

/* As amd_decode() and amd_find_accesses(). */
unsigned wave_decode(const AmdGeneration *generation, unsigned wave_size, const uint32_t *code, size_t count,
                     AmdInstruction *instruction, WaveTwist *twist);
void wave_find_accesses(const AmdInstruction *instruction, const WaveTwist *twist, AmdAccesses *accesses);

/* ---- Registers. A source may also be a constant ---- */

bool wave_is_written(const Wave *wave, unsigned source, unsigned lane);
/* Without the check that it was written. */
uint32_t wave_peek(const Wave *wave, unsigned reg, unsigned lane);
uint32_t wave_read(Wave *wave, unsigned reg, unsigned lane);
uint64_t wave_read_source(Wave *wave, const AmdInstruction *instruction, unsigned source, AmdType type,
                          unsigned lane);
void wave_write(Wave *wave, unsigned reg, unsigned lane, uint32_t bits);
void wave_write_wide(Wave *wave, unsigned reg, unsigned size, unsigned lane, uint64_t bits);
void wave_write_mask(Wave *wave, unsigned reg, uint64_t lanes);
/* Moves an unwritten register too, whose copy is then unwritten. */
void wave_copy(Wave *wave, unsigned to, unsigned to_lane, unsigned from, unsigned from_lane);

static inline uint64_t wave_exec(const Wave *wave)
{
    return wave->scalars[AMD_EXEC] | (wave->size == 64 ? (uint64_t)wave->scalars[AMD_EXEC + 1] << 32 : 0);
}

/* The units go by names, so that they do not share what the compiler believes of related opcodes. */
static inline bool wave_name_has(const AmdInstruction *instruction, const char *part)
{
    return strstr(amd_info(instruction)->name, part);
}

#define wave_foreach_active(lane, wave)                                                                      \
    for (uint64_t lane##_rest = wave_exec(wave), lane;                                                       \
         lane##_rest && (lane = __builtin_ctzll(lane##_rest), true); lane##_rest &= lane##_rest - 1)

/* ---- Order: counters.c and hazards.c. Each fails on what the chip would get wrong ---- */

void wave_track_counters(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses);
void wave_track_hazards(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses);

/* RDNA2's interlock: the wave overlaps one that has a number from before the wrap, and leaves after a few
 * polls. */
enum { OWN_WAVE = 2, OVERLAPPED_WAVE = 1022, PACKER = 2 };
uint32_t wave_poll_interlock(Wave *wave);

/* 2 for RDNA2, and so on. What the chip does is decided by this, and not by the compiler's table of features.
 */
static inline unsigned wave_generation_number(const AmdGeneration *generation)
{
    return generation == &amd_rdna2 ? 2 : generation == &amd_rdna3 ? 3 : 4;
}

static inline unsigned wave_generation(const Wave *wave)
{
    return wave_generation_number(wave->program->generation);
}

/* ---- The units ---- */

void wave_execute_scalar(Wave *wave, const AmdInstruction *instruction);
void wave_execute_vector(Wave *wave, const AmdInstruction *instruction);
void wave_load_parameter(Wave *wave, const AmdInstruction *instruction);
void wave_execute_memory(Wave *wave, const AmdInstruction *instruction);
void wave_execute_image(Wave *wave, const AmdInstruction *instruction);
void wave_execute_export(Wave *wave, const AmdInstruction *instruction);
/* Tells the world how this lane of the instruction reaches memory. */
void wave_begin_access(Wave *wave, const AmdInstruction *instruction, unsigned lane);
void wave_store_channels(Wave *wave, const AmdInstruction *instruction, const SimulatorTexel *texel,
                         unsigned mask, unsigned lane);
/* Channel `index` of the registers that a typed access loads. */
void wave_write_channel(Wave *wave, unsigned first, unsigned index, unsigned lane, SimulatorNumberKind kind,
                        uint32_t bits);
/* The operation of a buffer, global or image atomic. */
LowerAtomic wave_atomic_kind(Wave *wave, const AmdInstruction *instruction);

/* ---- The driver: driver.c ---- */

typedef enum {
    DESCRIPTOR_BUFFER = 1,
    DESCRIPTOR_TEXELS,
    DESCRIPTOR_IMAGE,
    DESCRIPTOR_SAMPLER,
    DESCRIPTOR_VERTICES,
    DESCRIPTOR_RING,
    DESCRIPTOR_FMASK,
    DESCRIPTOR_RAW, /* made by the code, from an address */
    DESCRIPTOR_ANY, /* a mutable one, or one in a heap: it is whatever the code takes it for */
} DescriptorKind;

typedef struct {
    DescriptorKind kind;
    SimulatorResource resource;
} Descriptor;

/* What interpolation expects in m0. */
enum { PRIMITIVE_MASK = 0x1234 };
/* The last word of a ring's descriptor. */
enum { RING_DESCRIPTOR = 0x5e5e };

/* Arguments that only RADV's code takes: the value of `index`, and a pixel's x and y in 16 bits each. */
#define WAVE_ARGUMENT_CONSTANT AMD_ARGUMENT_KIND_COUNT
#define WAVE_ARGUMENT_PIXEL ((AmdArgumentKind)(AMD_ARGUMENT_KIND_COUNT + 1))

void driver_start_wave(Wave *wave);
/* Whether the binding's type gives it a descriptor of that kind. */
bool driver_has_descriptor(const Lowering *lowering, LowerDescriptor descriptor);
/* Whether its FMASK has each even sample stored in the place of the next, and the reverse. */
bool driver_swaps_samples(const Wave *wave, SimulatorResource image);
/* Whether its made-up words hold a size. */
bool driver_has_image_size(const Lowering *lowering, LowerDescriptor descriptor);
/* Of what an argument of that kind points at. */
uint64_t driver_address(AmdArgumentKind kind);
uint32_t driver_load(Wave *wave, uint64_t address, unsigned size);
void driver_store(Wave *wave, uint64_t address, unsigned size, uint32_t bits);
/* Fails unless the load gets a whole channel of an attribute, in its format. `format` is 0 for plain words.
 */
uint32_t driver_fetch(Wave *wave, unsigned lane, uint32_t descriptor, uint32_t index, uint32_t offset,
                      unsigned format, unsigned channel);
Descriptor driver_read_descriptor(Wave *wave, unsigned reg, unsigned size);

/* ---- One lane's arithmetic: lane_arithmetic.c ---- */

/* The sources have their input modifiers applied, and an accumulator is the third. */
uint64_t wave_compute_lane(Wave *wave, const AmdInstruction *instruction, const uint64_t *sources,
                           unsigned lane);
/* Of either unit. */
bool wave_compare(Wave *wave, const AmdInstruction *comparison, uint64_t a, uint64_t b);
/* What an attachment makes of a 16-bit export. */
uint32_t wave_widen_color(AmdColorExport format, uint16_t half);
uint32_t wave_reverse_bits(uint32_t bits);
