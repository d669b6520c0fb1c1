/* Adds s_delay_alu. From RDNA3 on, an instruction that needs an unfinished result stalls the whole SIMD,
 * unless this hint lets another wave run meanwhile. It names the producer by how far back it is, and does not
 * bear on results (the ISA guide, "ALU Instruction Software Scheduling"). */
#include "amd/items.h"

typedef enum { VECTOR, TRANSCENDENTAL, SCALAR, KIND_COUNT } Kind;

/* The operand has two waits, and how many instructions after the first the second one applies. */
enum { SKIP_SHIFT = 4, SECOND_SHIFT = 7, MAX_SKIP = 5, MAX_PRODUCERS = 16 };

/* A wait's number is `base` plus the distance: in instructions of the kind, or in cycles for scalar ones. */
static const struct {
    uint8_t base, reach;
} kinds[KIND_COUNT] = {[VECTOR] = {0, 4}, [TRANSCENDENTAL] = {4, 3}, [SCALAR] = {8, 3}};

typedef struct {
    const AmdItem *item;
    Kind kind;
    uint32_t number; /* among the instructions of its kind */
    uint64_t ready;
} Producer;

typedef struct {
    Producer producers[MAX_PRODUCERS];
    unsigned count;
    uint64_t cycle;
    uint32_t issued[KIND_COUNT], finished[KIND_COUNT]; /* transcendental instructions are vector ones too */
} Pipeline;

static unsigned distance_of(const Pipeline *pipeline, const Producer *producer)
{
    return pipeline->issued[producer->kind] - producer->number + 1;
}

static bool is_unfinished(const Pipeline *pipeline, const Producer *producer)
{
    Kind kind = producer->kind;
    return producer->ready > pipeline->cycle &&
           (kind == SCALAR || (producer->number > pipeline->finished[kind] &&
                               distance_of(pipeline, producer) <= kinds[kind].reach));
}

static void drop_finished(Pipeline *pipeline)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < pipeline->count; i++) {
        if (is_unfinished(pipeline, &pipeline->producers[i]))
            pipeline->producers[kept++] = pipeline->producers[i];
    }
    pipeline->count = kept;
}

static bool is_awaited(const Producer *producer, unsigned dependencies)
{
    if (producer->kind != SCALAR && dependencies & AMD_VECTOR_VGPR_WRITES)
        return true;
    amd_foreach_range (range, producer->item->accesses.writes, producer->item->accesses.write_count) {
        unsigned own = producer->kind != SCALAR   ? amd_vector_writes_of(*range)
                       : range->first == AMD_EXEC ? AMD_SCALAR_EXEC_WRITES
                       : range->first == AMD_M0   ? 0
                                                  : AMD_SCALAR_SGPR_WRITES;
        if (dependencies & own)
            return true;
    }
    return false;
}

/* The front end waits for these by itself, and lets other waves run. */
static void wait_in_front_end(Pipeline *pipeline, unsigned dependencies)
{
    uint64_t before = pipeline->cycle;
    for (const Producer *producer = pipeline->producers; producer < pipeline->producers + pipeline->count;
         producer++) {
        if (is_awaited(producer, dependencies))
            pipeline->cycle = MAX(pipeline->cycle, producer->ready);
    }
    if (pipeline->cycle != before)
        drop_finished(pipeline);
}

/* A lane mask passes from a comparison to a selection without delay. */
static bool depends_on(const AmdItem *reader, const Producer *producer)
{
    const AmdInstruction *instruction = &reader->instruction;
    bool selects = instruction->opcode == AMD_V_CNDMASK_B32 ||
                   (instruction->format == AMD_VOPD && instruction->partner.opcode == AMD_V_CNDMASK_B32);
    bool is_forwarded =
        selects && producer->kind != SCALAR && amd_info(&producer->item->instruction)->result == AMD_MASK;
    amd_foreach_range (range, producer->item->accesses.writes,
                       is_forwarded ? 0 : producer->item->accesses.write_count) {
        if (amd_any_overlaps(reader->accesses.reads, reader->accesses.operand_count, *range))
            return true;
    }
    return false;
}

static unsigned wait_for_operands(Pipeline *pipeline, const AmdItem *item)
{
    unsigned distances[KIND_COUNT] = {0}, delay = 0;
    uint64_t ready = pipeline->cycle;
    for (const Producer *producer = pipeline->producers; producer < pipeline->producers + pipeline->count;
         producer++) {
        if (!depends_on(item, producer))
            continue;
        ready = MAX(ready, producer->ready);
        if (producer->kind == SCALAR) {
            distances[SCALAR] =
                MAX(distances[SCALAR], MIN(producer->ready - pipeline->cycle, kinds[SCALAR].reach));
        } else {
            distances[producer->kind] = distance_of(pipeline, producer); /* the last is the nearest */
            pipeline->finished[producer->kind] = producer->number;
        }
    }
    pipeline->cycle = ready;
    static const Kind by_weight[] = {TRANSCENDENTAL, VECTOR, SCALAR};
    for (size_t i = 0; i < ARRAY_SIZE(by_weight) && !(delay >> SECOND_SHIFT); i++) {
        Kind kind = by_weight[i];
        if (distances[kind])
            delay |= (kinds[kind].base + distances[kind]) << (delay ? SECOND_SHIFT : 0);
    }
    return delay;
}

static void issue(const AmdProgram *program, Pipeline *pipeline, AmdItem *item)
{
    const AmdInstruction *instruction = &item->instruction;
    bool is_vector = amd_is_vector_alu(instruction->format),
         is_arithmetic = is_vector || amd_is_scalar_alu(instruction->format);
    if (pipeline->count)
        wait_in_front_end(pipeline, item->dependencies | amd_implied_dependencies(item));
    AmdCycles cycles = amd_timing(program, instruction->opcode)->cycles;
    if (is_arithmetic) {
        item->delay = wait_for_operands(pipeline, item);
        Kind kind = !is_vector                                   ? SCALAR
                    : amd_is_transcendental(instruction->opcode) ? TRANSCENDENTAL
                                                                 : VECTOR;
        pipeline->issued[VECTOR] += kind == TRANSCENDENTAL;
        pipeline->producers[pipeline->count++] =
            (Producer){item, kind, ++pipeline->issued[kind], pipeline->cycle + cycles.latency};
    }
    pipeline->cycle += MAX(cycles.busy, cycles.complex_busy);
    drop_finished(pipeline);
}

/* One s_delay_alu can also serve an instruction a little further on. */
static void share_hints(const AmdProgram *program, const MachineBlock *block)
{
    AmdItem *open = NULL;
    unsigned skip = 0;
    amd_foreach_item (item, program, block) {
        if (open) {
            AmdInstruction waits[AMD_COUNTER_COUNT];
            skip += amd_spell_waits(program->chip->generation, item->counts, waits) + !!item->separator +
                    !!item->dependencies;
            skip += !!item->clause;
        }
        if (item->delay && !(item->delay >> SECOND_SHIFT)) {
            if (open && skip <= MAX_SKIP) {
                open->delay |= skip << SKIP_SHIFT | item->delay << SECOND_SHIFT;
                item->delay = 0;
            }
            open = item->delay ? item : NULL;
            skip = 0;
        } else {
            skip += !!item->delay;
        }
        skip += item->instruction.opcode != AMD_NO_OPCODE;
        open = skip <= MAX_SKIP ? open : NULL;
    }
}

/* A jump that is taken lasts longer than any arithmetic, so only the order of the code counts. */
void amd_hint_delays(AmdProgram *program)
{
    if (!amd_generation_has(program->chip->generation, AMD_S_DELAY_ALU))
        return;
    Pipeline pipeline = {0};
    machine_foreach_block (block, program->machine) {
        amd_foreach_item (item, program, block) {
            issue(program, &pipeline, item);
            if (item->instruction.opcode == AMD_S_BRANCH || item->instruction.opcode == AMD_S_ENDPGM)
                pipeline.count = 0;
        }
        share_hints(program, block);
    }
}
