/* Latency and Inverse Throughput, as Mesa means them: docs/amd.md has the model. */
#include "amd/items.h"

#include <math.h>

enum {
    QUEUE_SIZE = 64,
    MEMORY_CYCLES = 320,
    CACHED_SCALAR_CYCLES = 30,
    SCALAR_CYCLES = 200,
    SHARED_CYCLES = 20,
    EXPORT_CYCLES = 16,
    PARAMETER_CYCLES = 13
};

/* When the outstanding operations of a counter finish, in the order of their issue. */
typedef struct {
    int64_t ends[QUEUE_SIZE];
    uint32_t issued, finished;
} Queue;

/* What the other waves of a workgroup must get through before this one passes its next barrier. */
typedef struct {
    double cycles, busy[AMD_PORT_COUNT];
    double signal_wait;
} Stretch;

/* What a block leaves to its successors: the cycles that its operations still need, the newest first. */
typedef struct {
    double frequency;
    Stretch stretch;
    uint16_t *rests[AMD_COUNTER_COUNT];
    uint8_t counts[AMD_COUNTER_COUNT];
} Remainder;

typedef struct {
    const AmdProgram *program;
    bool has_two_passes;
    unsigned waves;
    int64_t cycle, port_free[AMD_PORT_COUNT], ready[AMD_REGISTER_COUNT], all_ready;
    Queue queues[AMD_COUNTER_COUNT];
    Stretch stretch;
    double frequency, latency, busy[AMD_PORT_COUNT];
} Model;

/* Loops run 8, 4, 2, 2... times from the outermost in. Some lane takes an arm of a divergent if three times
 * in four. */
static double frequency_of(const MachineBlock *block)
{
    enum { MAX_DEPTH = 40 };
    if (!block->flags && !block->loop_depth)
        return 1;
    unsigned depth = MIN(block->loop_depth, MAX_DEPTH), uniform = block->flags % AMD_IN_DIVERGENT_IF,
             divergent = block->flags / AMD_IN_DIVERGENT_IF;
    return ldexp(pow(0.75, divergent),
                 (int)(depth > 1 ? depth + 3 : 3 * depth) - (int)MIN(uniform, 8 * MAX_DEPTH));
}

static unsigned memory_cycles(const AmdInstruction *instruction)
{
    switch (instruction->format) {
    case AMD_SMEM:
        if (!amd_info(instruction)->sources[0])
            return 1;
        return amd_info(instruction)->sources[0] == AMD_B64 || instruction->sources[1] == AMD_NULL
                   ? CACHED_SCALAR_CYCLES
                   : SCALAR_CYCLES;
    case AMD_DS: return SHARED_CYCLES;
    case AMD_EXP_FORMAT: return EXPORT_CYCLES;
    case AMD_LDSDIR: return PARAMETER_CYCLES;
    default: return amd_is_vector_memory(instruction->format) ? MEMORY_CYCLES : 1;
    }
}

static void wait_for(Model *model, AmdCounter counter, unsigned left)
{
    Queue *queue = &model->queues[counter];
    for (; queue->issued - queue->finished > left; queue->finished++)
        model->cycle = MAX(model->cycle, queue->ends[queue->finished % QUEUE_SIZE]);
}

static void occupy(Model *model, AmdPort port, unsigned cycles)
{
    model->port_free[port] = model->cycle + cycles;
    model->busy[port] += model->frequency * cycles;
    model->stretch.busy[port] += cycles;
}

/* How many waves make progress at once. */
static double parallelism(const Model *model, double cycles, const double *busy)
{
    double waves = model->waves;
    for (AmdPort port = 0; port < AMD_PORT_COUNT; port++) {
        if (busy[port] > 0)
            waves = MIN(waves, cycles / busy[port]);
    }
    return waves;
}

static void pass_barrier(Model *model, AmdOpcode opcode)
{
    Stretch *stretch = &model->stretch;
    if (opcode != AMD_S_BARRIER_WAIT) {
        double all_waves = stretch->cycles * amd_least_waves(model->program) /
                           parallelism(model, stretch->cycles, stretch->busy);
        *stretch = (Stretch){.signal_wait = MAX(all_waves - stretch->cycles, 0)};
    }
    if (opcode != AMD_S_BARRIER_SIGNAL) {
        model->cycle += (int64_t)MAX(stretch->signal_wait - stretch->cycles, 0);
        stretch->signal_wait = 0;
    }
}

static void wait_to_start(Model *model, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    if (instruction->format == AMD_SOPP || instruction->format == AMD_SOPK ||
        instruction->format == AMD_VINTERP) {
        bool ends = instruction->opcode == AMD_S_ENDPGM;
        AmdCounts counts = ends ? (AmdCounts){{0}} : amd_awaited_counts(instruction);
        for (AmdCounter counter = 0; counter < AMD_COUNTER_COUNT; counter++)
            wait_for(model, counter, counts.left[counter]);
        if (ends)
            model->cycle = MAX(model->cycle, model->all_ready);
    }
    amd_foreach_range (range, accesses->reads, accesses->operand_count) {
        for (unsigned i = 0; i < range->count; i++)
            model->cycle = MAX(model->cycle, model->ready[range->first + i]);
    }
}

static void issue(Model *model, const AmdInstruction *instruction, CodeEntry *entry)
{
    const AmdChip *chip = model->program->chip;
    AmdOpcode opcode = instruction->opcode;
    const AmdTiming *timing = amd_timing(model->program, opcode);
    AmdCycles cycles = timing->cycles;
    AmdCounter counter =
        cycles.port == AMD_VECTOR_PORT ? AMD_COUNTER_COUNT : amd_counter_of(chip->generation, instruction);
    AmdAccesses accesses;
    amd_find_accesses(instruction, &accesses);
    int64_t before = model->cycle;
    wait_to_start(model, instruction, &accesses);
    if (counter != AMD_COUNTER_COUNT)
        wait_for(model, counter, amd_counter_limit(counter) - 1);
    if (opcode != AMD_S_ENDPGM)
        entry->stalls[cycles.port == AMD_NO_PORT ? CODE_STALL_LONG : CODE_STALL_SHORT] =
            model->cycle - before;

    bool has_two_passes =
        model->has_two_passes && (instruction->fields.extension == AMD_DPP || !timing->takes_one_pass);
    for (unsigned pass = 0; pass <= has_two_passes; pass++) {
        model->cycle = MAX(model->cycle, model->port_free[cycles.port]);
        if (cycles.complex_busy) {
            model->cycle = MAX(model->cycle, model->port_free[AMD_COMPLEX_PORT]);
            occupy(model, AMD_COMPLEX_PORT, cycles.complex_busy);
        }
        occupy(model, cycles.port, cycles.busy);
        model->cycle++;
    }
    int64_t ready = model->cycle - 1 + cycles.latency;
    model->all_ready = MAX(model->all_ready, ready);
    amd_foreach_range (range, accesses.writes, accesses.write_count) {
        for (unsigned i = 0; i < range->count; i++)
            model->ready[range->first + i] = ready;
    }
    model->stretch.cycles += (double)(model->cycle - before);
    if (opcode == AMD_S_BARRIER || opcode == AMD_S_BARRIER_SIGNAL || opcode == AMD_S_BARRIER_WAIT)
        pass_barrier(model, opcode);
    if (counter != AMD_COUNTER_COUNT) {
        Queue *queue = &model->queues[counter];
        queue->ends[queue->issued++ % QUEUE_SIZE] = model->cycle + memory_cycles(instruction);
    }
}

static Remainder leave_block(const Model *model)
{
    Remainder remainder = {.frequency = model->frequency, .stretch = model->stretch};
    for (AmdCounter counter = 0; counter < AMD_COUNTER_COUNT; counter++) {
        const Queue *queue = &model->queues[counter];
        uint32_t oldest = queue->finished;
        while (oldest != queue->issued && queue->ends[oldest % QUEUE_SIZE] <= model->cycle)
            oldest++;
        unsigned count = remainder.counts[counter] = queue->issued - oldest;
        remainder.rests[counter] =
            count ? arena_array(model->program->machine->scratch, uint16_t, count) : NULL;
        for (unsigned i = 0; i < count; i++)
            remainder.rests[counter][i] =
                MAX(queue->ends[(queue->issued - 1 - i) % QUEUE_SIZE] - model->cycle, 0);
    }
    return remainder;
}

/* What a rarer predecessor leaves counts for that much less. */
static void take_over(Model *model, const Remainder *remainder)
{
    double share = MIN(remainder->frequency / model->frequency, 1);
    Stretch *stretch = &model->stretch;
    stretch->cycles = MAX(stretch->cycles, share * remainder->stretch.cycles);
    stretch->signal_wait = MAX(stretch->signal_wait, share * remainder->stretch.signal_wait);
    for (AmdPort port = 0; port < AMD_PORT_COUNT; port++)
        stretch->busy[port] = MAX(stretch->busy[port], share * remainder->stretch.busy[port]);
    for (AmdCounter counter = 0; counter < AMD_COUNTER_COUNT; counter++) {
        Queue *queue = &model->queues[counter];
        for (unsigned i = 0; i < remainder->counts[counter]; i++) {
            int64_t *end = &queue->ends[(queue->issued - 1 - i) % QUEUE_SIZE];
            if (i == queue->issued - queue->finished) {
                queue->finished--;
                *end = 0;
            }
            *end = MAX(*end, model->cycle + (int64_t)(share * remainder->rests[counter][i]));
        }
    }
}

static void enter_block(Model *model, const MachineBlock *block, const Remainder *remainders)
{
    model->frequency = frequency_of(block);
    model->stretch = (Stretch){0};
    for (AmdCounter counter = 0; counter < AMD_COUNTER_COUNT; counter++)
        model->queues[counter].finished = model->queues[counter].issued;
    const MachineBlocks *predecessors = &block->predecessors[MACHINE_LINEAR];
    for (uint32_t i = 0; i < predecessors->count; i++) {
        if (predecessors->items[i]->index < block->index)
            take_over(model, &remainders[predecessors->items[i]->index]);
    }
}

AmdEstimate amd_estimate_cycles(const AmdProgram *program, const AmdInstruction *instructions)
{
    MachineProgram *machine = program->machine;
    const CodeList *entries = &program->job->instructions;
    unsigned invocations = program->launch.workgroup_size;
    Remainder *remainders = arena_array(machine->scratch, Remainder, machine->blocks.count);
    Model *model = arena_new(machine->scratch, Model);
    model->program = program;
    model->has_two_passes = program->wave_size == 64 && invocations > 32;
    model->waves = program->job->resident_waves;

    uint32_t next = 0;
    machine_foreach_block (block, machine) {
        const MachineBlocks *predecessors = &block->predecessors[MACHINE_LINEAR];
        bool is_empty = next == entries->count || entries->items[next].block != block;
        if (is_empty && predecessors->count == 1) { /* ACO has removed such a block */
            remainders[block->index] = remainders[predecessors->items[0]->index];
            continue;
        }
        int64_t start = model->cycle;
        enter_block(model, block, remainders);
        for (; next < entries->count && entries->items[next].block == block; next++)
            issue(model, &instructions[next], &entries->items[next]);
        model->latency += model->frequency * (double)(model->cycle - start);
        remainders[block->index] = leave_block(model);
    }
    /* For 64 invocations, of which a workgroup's last wave may leave some unused. */
    double waves_of_64 = (double)invocations / 64 / amd_waves_per_workgroup(program);
    return (AmdEstimate){
        llround(model->latency),
        llround(model->latency / parallelism(model, model->latency, model->busy) / waves_of_64)};
}
