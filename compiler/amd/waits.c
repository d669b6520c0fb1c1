/* Makes each instruction wait for the results that it needs.
 *
 * The chip does not track the results of memory instructions; it only counts those outstanding (the ISA
 * guide, "Data Dependency Resolution"). Those of one counter finish in order, so a wait can leave later ones
 * running. Scalar loads and the global data share finish in any order. An export reads its VGPRs and exec
 * late. */
#include "amd/items.h"

#include <string.h>

enum { NEWEST = 63, VECTOR = 16 };

/* Where paths meet, the greater of two bytes is the stricter. */
typedef struct {
    /* For each register, 0 if no result is on its way, else NEWEST less the number of later instructions on
     * the same counter, but at least 1. */
    uint8_t results[AMD_COUNTER_EXPORTS + 1][AMD_VGPR_COUNT];
    uint8_t scalar_results[AMD_ZERO];
    uint8_t exported[AMD_VGPR_COUNT];
    /* Whether anything of the kind may be outstanding, with or without a result. */
    uint8_t is_busy[AMD_COUNTER_COUNT];
    uint8_t has_shared_access, has_global_share, has_export;
    uint8_t padding[7]; /* to whole vectors, so that the compiler vectorizes join() */
} Pending;

typedef struct {
    AmdProgram *program;
    AmdCounter scalar_counter;
    unsigned vgpr_count; /* in whole vectors */
} Waiter;

static void need(AmdCounts *counts, AmdCounter counter, unsigned left)
{
    if (left < amd_counter_limit(counter))
        counts->left[counter] = MIN(counts->left[counter], left);
}

/* `own` is the counter of an instruction that writes the range: earlier results of that one arrive first. */
static void need_range(const Waiter *waiter, const Pending *pending, AmdCounts *counts, AmdRange range,
                       AmdCounter own)
{
    if (range.first < AMD_VGPR) {
        for (unsigned reg = range.first; reg < range.first + range.count && reg < AMD_ZERO; reg++) {
            if (pending->scalar_results[reg])
                counts->left[waiter->scalar_counter] = 0;
        }
        return;
    }
    for (AmdCounter counter = 0; counter <= AMD_COUNTER_EXPORTS; counter++) {
        if (!pending->is_busy[counter] || counter == own)
            continue;
        bool is_unordered = counter == AMD_COUNTER_SHARED && pending->has_global_share;
        const uint8_t *results = pending->results[counter] + range.first - AMD_VGPR;
        for (unsigned i = 0; i < range.count; i++) {
            if (results[i])
                need(counts, counter, is_unordered ? 0 : NEWEST - results[i]);
        }
    }
}

static bool overwrites_export(const Pending *pending, AmdRange range)
{
    return range.first == AMD_EXEC ||
           (range.first >= AMD_VGPR && memchr(pending->exported + range.first - AMD_VGPR, true, range.count));
}

static void need_registers(const Waiter *waiter, const Pending *pending, const AmdItem *item,
                           AmdCounts *counts)
{
    const AmdAccesses *accesses = &item->accesses;
    bool is_ordered = item->instruction.format == AMD_DS && !pending->has_global_share &&
                      !item->instruction.fields.memory.gds;
    amd_foreach_range (range, accesses->reads, accesses->operand_count)
        need_range(waiter, pending, counts, *range, AMD_COUNTER_COUNT);
    amd_foreach_range (range, accesses->writes, accesses->write_count) {
        need_range(waiter, pending, counts, *range, is_ordered ? AMD_COUNTER_SHARED : AMD_COUNTER_COUNT);
        if (pending->has_export && overwrites_export(pending, *range))
            counts->left[AMD_COUNTER_EXPORTS] = 0;
    }
}

static void need_fence(const Pending *pending, unsigned order, AmdCounts *counts)
{
    static const AmdCounter memory[] = {AMD_COUNTER_LOADS, AMD_COUNTER_SAMPLES, AMD_COUNTER_STORES};
    if (order & AMD_ORDER_SHARED && pending->has_shared_access)
        counts->left[AMD_COUNTER_SHARED] = 0;
    if (order & AMD_ORDER_EXPORT && pending->has_export)
        counts->left[AMD_COUNTER_EXPORTS] = 0;
    for (size_t i = 0; order & AMD_ORDER_MEMORY && i < ARRAY_SIZE(memory); i++) {
        if (pending->is_busy[memory[i]])
            counts->left[memory[i]] = 0;
    }
}

static void finish_older(const Waiter *waiter, uint8_t *results, unsigned left)
{
    uint8_t newest_finished = NEWEST - left;
    for (uint8_t *vector = results; vector < results + waiter->vgpr_count; vector += VECTOR) {
        for (unsigned i = 0; i < VECTOR; i++)
            vector[i] = vector[i] <= newest_finished ? 0 : vector[i];
    }
}

static void apply_waits(const Waiter *waiter, Pending *pending, const AmdCounts *counts)
{
    for (AmdCounter counter = 0; counter < AMD_COUNTER_COUNT; counter++) {
        if (counter <= AMD_COUNTER_EXPORTS && counts->left[counter] != AMD_NO_WAIT)
            finish_older(waiter, pending->results[counter], counts->left[counter]);
        pending->is_busy[counter] &= counts->left[counter] != 0;
    }
    if (!counts->left[waiter->scalar_counter])
        memset(pending->scalar_results, 0, sizeof pending->scalar_results);
    if (!counts->left[AMD_COUNTER_SHARED])
        pending->has_shared_access = pending->has_global_share = false;
    if (!counts->left[AMD_COUNTER_EXPORTS]) {
        memset(pending->exported, 0, sizeof pending->exported);
        pending->has_export = false;
    }
}

static void age(const Waiter *waiter, uint8_t *results)
{
    for (uint8_t *vector = results; vector < results + waiter->vgpr_count; vector += VECTOR) {
        for (unsigned i = 0; i < VECTOR; i++)
            vector[i] -= vector[i] > 1;
    }
}

static void issue(const Waiter *waiter, Pending *pending, const AmdItem *item, AmdCounter counter)
{
    const AmdAccesses *accesses = &item->accesses;
    AmdFormat format = item->instruction.format;
    bool is_global_share = format == AMD_DS && item->instruction.fields.memory.gds;
    pending->is_busy[counter] = true;
    pending->has_shared_access |= format == AMD_DS;
    pending->has_global_share |= is_global_share;
    if (format == AMD_EXP_FORMAT || is_global_share) {
        pending->has_export = pending->is_busy[AMD_COUNTER_EXPORTS] = true;
        amd_foreach_range (range, accesses->reads, accesses->operand_count) {
            if (range->first >= AMD_VGPR)
                memset(pending->exported + range->first - AMD_VGPR, true, range->count);
        }
    }
    bool is_scalar = amd_is_scalar(format);
    if (!is_scalar && format != AMD_EXP_FORMAT && counter <= AMD_COUNTER_EXPORTS)
        age(waiter, pending->results[counter]);
    amd_foreach_range (range, accesses->writes, accesses->write_count)
        memset(is_scalar ? pending->scalar_results + range->first
                         : pending->results[counter] + range->first - AMD_VGPR,
               NEWEST, range->count);
}

static bool is_idle(const Pending *pending)
{
    const uint8_t *is_busy = pending->is_busy;
    return !(is_busy[AMD_COUNTER_LOADS] | is_busy[AMD_COUNTER_SAMPLES] | is_busy[AMD_COUNTER_SHARED] |
             is_busy[AMD_COUNTER_EXPORTS] | is_busy[AMD_COUNTER_SCALARS]);
}

/* Since RDNA3 another wave can have the VGPRs while this one waits for its stores. That gains nothing if they
 * do not limit the occupancy, or while an export reads them, and scratch memory would be freed too. */
static bool should_free_vgprs(const AmdProgram *program, const Pending *pending)
{
    return program->chip->frees_vgprs_early && pending->is_busy[AMD_COUNTER_STORES] && !pending->has_export &&
           !program->launch.scratch_size &&
           amd_waves_for_vgprs(program->chip, program->wave_size, program->launch.vgpr_count) <
               program->chip->max_waves;
}

static void transfer(void *context, MachineBlock *block, void *state)
{
    const Waiter *waiter = context;
    Pending *pending = state;
    amd_foreach_item (item, waiter->program, block) {
        if (!item->instruction.opcode)
            need_fence(pending, amd_fields(item->source)->immediate, &item->counts);
        else if (!is_idle(pending))
            need_registers(waiter, pending, item, &item->counts);
        if (amd_has_wait(&item->counts))
            apply_waits(waiter, pending, &item->counts);
        if (amd_is_vector_alu(item->instruction.format))
            continue;
        if (item->instruction.opcode == AMD_S_ENDPGM)
            item->frees_vgprs = should_free_vgprs(waiter->program, pending);
        AmdCounter counter = amd_counter_of(waiter->program->chip->generation, &item->instruction);
        if (counter != AMD_COUNTER_COUNT)
            issue(waiter, pending, item, counter);
    }
}

static bool join(void *context, void *restrict state, const void *restrict incoming)
{
    (void)context;
    uint8_t *bytes = state, changes = 0;
    const uint8_t *others = incoming;
    for (size_t i = 0; i < sizeof(Pending); i++) {
        uint8_t stricter = MAX(bytes[i], others[i]);
        changes |= stricter ^ bytes[i];
        bytes[i] = stricter;
    }
    return changes;
}

/* An interpolation has a field for its wait. */
static void fold_waits(AmdProgram *program)
{
    machine_foreach_block (block, program->machine) {
        amd_foreach_item (item, program, block) {
            if (item->instruction.format != AMD_VINTERP)
                continue;
            uint8_t *left = &item->counts.left[AMD_COUNTER_EXPORTS];
            item->instruction.fields.wait_export = MIN(*left, AMD_MAX_EXPORT_COUNT);
            *left = AMD_NO_WAIT;
        }
    }
}

void amd_insert_waits(AmdProgram *program)
{
    const AmdLaunch *launch = &program->launch;
    Waiter waiter = {program,
                     amd_counter_of(program->chip->generation, &(AmdInstruction){.format = AMD_SMEM}),
                     MIN(round_up(launch->vgpr_count + launch->shared_vgpr_count, VECTOR), AMD_VGPR_COUNT)};
    machine_flow_forward(program->machine, &(MachineFlow){.state_size = sizeof(Pending),
                                                          .transfer = transfer,
                                                          .join = join,
                                                          .context = &waiter});
    if (amd_generation_has(program->chip->generation, AMD_LDS_PARAM_LOAD) &&
        program->lowering->stage == VKREFIT_STAGE_FRAGMENT)
        fold_waits(program);
}
