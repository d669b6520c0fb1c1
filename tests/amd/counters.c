/* The simulator's counters of outstanding operations: nothing finishes until the code waits for it. */
#include "wave.h"

enum { EXPORT_LIMIT = 7, LIMIT = 63, MEMORY_READS_FIELD = 7 << 2 };

static bool is_awaited(const Counter *counter, unsigned reg, uint64_t lanes)
{
    return counter->last_use[reg] > counter->finished &&
           (reg < AMD_VGPR || counter->lanes[reg - AMD_VGPR] & lanes);
}

/* A load leaves the other lanes of its registers free: ACO uses them on the other side of an if. */
static uint64_t lanes_used(const Wave *wave, const AmdInstruction *instruction, bool is_write)
{
    bool takes_gradients = amd_has_sampler(instruction->opcode) && !wave_name_has(instruction, "_L") &&
                           !wave_name_has(instruction, "_D");
    bool crosses_lanes = instruction->fields.extension == AMD_DPP || instruction->format == AMD_LDSDIR ||
                         instruction->format == AMD_VINTERP || (takes_gradients && !is_write) ||
                         wave_name_has(instruction, "LANE") || wave_name_has(instruction, "PERMUTE");
    return crosses_lanes ? UINT64_MAX : wave_exec(wave);
}

static void finish(Wave *wave, CounterKind kind, unsigned left)
{
    Counter *counter = &wave->counters[kind];
    /* Scalar loads finish in any order, so only a count of zero says anything about one. */
    if (counter->issued - counter->finished > left && (kind != SCALAR_LOADS || !left))
        counter->finished = counter->issued - left;
}

static void finish_exports(Wave *wave, unsigned left)
{
    finish(wave, EXPORTS, left);
    finish(wave, PARAMETER_LOADS, left);
}

static void wait(Wave *wave, const AmdInstruction *instruction)
{
    const AmdFields *fields = &instruction->fields;
    unsigned count = fields->immediate;
    switch (instruction->opcode) {
    case AMD_S_WAITCNT:
        finish(wave, VECTOR_LOADS, fields->wait.vm);
        finish(wave, SHARED_ACCESSES, fields->wait.lgkm);
        finish(wave, SCALAR_LOADS, fields->wait.lgkm);
        finish_exports(wave, fields->wait.export);
        break;
    case AMD_S_WAITCNT_VSCNT:
    case AMD_S_WAIT_STORECNT: finish(wave, VECTOR_STORES, count); break;
    case AMD_S_WAIT_LOADCNT: finish(wave, VECTOR_LOADS, count); break;
    case AMD_S_WAIT_SAMPLECNT: finish(wave, SAMPLES, count); break;
    case AMD_S_WAIT_DSCNT: finish(wave, SHARED_ACCESSES, count); break;
    case AMD_S_WAIT_KMCNT: finish(wave, SCALAR_LOADS, count); break;
    case AMD_S_WAIT_EXPCNT: finish_exports(wave, count); break;
    case AMD_S_WAIT_LOADCNT_DSCNT:
    case AMD_S_WAIT_STORECNT_DSCNT:
        finish(wave, instruction->opcode == AMD_S_WAIT_LOADCNT_DSCNT ? VECTOR_LOADS : VECTOR_STORES,
               count >> 8);
        finish(wave, SHARED_ACCESSES, count & 0xff);
        break;
    case AMD_V_INTERP_P10_F32:
    case AMD_V_INTERP_P20_F32: finish_exports(wave, fields->wait_export); break;
    case AMD_S_WAITCNT_DEPCTR:
        if (!(count & MEMORY_READS_FIELD)) {
            wave->sent_shared_accesses = wave->counters[SHARED_ACCESSES].issued;
            wave->sent_stores = wave->counters[VECTOR_STORES].issued;
        }
        break;
    default: break;
    }
}

/* A compute unit takes the accesses of its waves in the order in which they have left them. */
static bool has_unsent(const Wave *wave, CounterKind kind, uint32_t sent)
{
    return MAX(sent, wave->counters[kind].finished) != wave->counters[kind].issued;
}

static void settle_accesses(Wave *wave)
{
    const Counter *loads = &wave->counters[VECTOR_LOADS], *stores = &wave->counters[VECTOR_STORES];
    bool has_read = loads->finished >= wave->last_coherent_load;
    bool has_written = stores->finished == stores->issued && loads->finished >= wave->last_returning_atomic;
    for (SimulatorPending *pending = wave->pending; pending < wave->pending + wave->size; pending++) {
        if (has_read)
            memset(pending->reads, 0, sizeof pending->reads);
        if (has_written)
            memset(pending->writes, 0, sizeof pending->writes);
        pending->is_awaited &= !has_written && has_unsent(wave, VECTOR_STORES, wave->sent_stores);
    }
}

static void check_memory_order(Wave *wave, AmdOpcode opcode)
{
    uint32_t spaces = wave->program->ordered_spaces;
    if (opcode == AMD_S_BARRIER || opcode == AMD_S_BARRIER_SIGNAL) {
        if (spaces & 1 << LOWER_SPACE_SHARED && has_unsent(wave, SHARED_ACCESSES, wave->sent_shared_accesses))
            wave_fail(wave, "an access to shared memory may pass the barrier");
        bool is_read_later = spaces & 1 << LOWER_SPACE_STORAGE;
        for (unsigned lane = 0; lane < wave->size; lane++)
            is_read_later |= wave->pending[lane].is_awaited;
        if (is_read_later && has_unsent(wave, VECTOR_STORES, wave->sent_stores))
            wave_fail(wave, "a store may pass the barrier");
    }
    if ((opcode == AMD_BUFFER_GL0_INV || opcode == AMD_GLOBAL_INV) &&
        wave->last_coherent_load > wave->counters[VECTOR_LOADS].finished)
        wave_fail(wave, "a load may pass the barrier");
}

uint32_t wave_poll_interlock(Wave *wave)
{
    enum { WAVE_NUMBERS = 1024, POLLS = 3 };
    if (!wave->has_chosen_packer)
        wave_fail(wave, "the wave has not said which packer it polls");
    wave->has_entered_section = ++wave->polls >= POLLS;
    return (OVERLAPPED_WAVE + 1 - POLLS + MIN(wave->polls, POLLS)) % WAVE_NUMBERS;
}

static void check_interlock(Wave *wave, const AmdInstruction *instruction)
{
    const AmdFields *fields = &instruction->fields;
    bool polls = wave_generation(wave) == 2;
    if (instruction->opcode == AMD_S_SETREG_B32 && fields->immediate == AMD_POPS_PACKER)
        wave->has_chosen_packer = wave_read(wave, instruction->destination, 0) == 2 * PACKER + 1;
    if (instruction->opcode == AMD_S_WAIT_EVENT)
        wave->has_entered_section =
            wave_generation(wave) == 3 ? !(fields->immediate & 1) : fields->immediate & 2;
    if (polls ? instruction->opcode == AMD_S_SENDMSG
              : instruction->format == AMD_EXP_FORMAT && fields->export.done) {
        if (!wave->has_entered_section && (polls ? wave->polls : wave_exec(wave)))
            wave_fail(wave, "the wave has not waited for those that it overlaps");
        if (has_unsent(wave, VECTOR_STORES, 0))
            wave_fail(wave, "a store may leave the critical section");
        wave->has_left_section = true;
    }
    if (instruction->opcode == AMD_S_ENDPGM && !wave->has_left_section)
        wave_fail(wave, "the wave never leaves its critical section");
}

/* A load may overwrite the result of an earlier one of its kind, which finishes first; on RDNA4 only from the
 * LDS. */
static void check_range(Wave *wave, const AmdInstruction *instruction, AmdRange range, bool is_write,
                        CounterKind own)
{
    const AmdLaunch *launch = wave->program->launch;
    if (range.first + range.count > AMD_VGPR + launch->vgpr_count + launch->shared_vgpr_count)
        wave_fail(wave, "the wave has only %u VGPRs", launch->vgpr_count);
    bool stays_in_order =
        is_write && own != SCALAR_LOADS && (wave_generation(wave) < 4 || own == SHARED_ACCESSES);
    for (CounterKind kind = 0; kind < (is_write ? COUNTER_COUNT : EXPORTS); kind++) {
        const Counter *counter = &wave->counters[kind];
        for (unsigned reg = range.first;
             counter->finished != counter->issued && reg < range.first + range.count; reg++) {
            if (is_awaited(counter, reg, UINT64_MAX) && !(stays_in_order && kind == own) &&
                is_awaited(counter, reg, lanes_used(wave, instruction, is_write)))
                wave_fail(wave, "%c%u is still awaited", reg >= AMD_VGPR ? 'v' : 's', reg % AMD_VGPR);
        }
    }
}

static CounterKind kind_of(const Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    switch (instruction->format) {
    case AMD_SMEM: return SCALAR_LOADS;
    case AMD_DS: return SHARED_ACCESSES;
    case AMD_LDSDIR: return PARAMETER_LOADS;
    case AMD_EXP_FORMAT: return EXPORTS;
    default:
        if (!amd_is_vector_memory(instruction->format) || !amd_destination_size(instruction))
            return instruction->opcode == AMD_S_SENDMSG_RTN_B64 ? SCALAR_LOADS : COUNTER_COUNT;
        if (!accesses->write_count)
            return VECTOR_STORES;
        return wave_generation(wave) >= 4 && instruction->format == AMD_MIMG &&
                       amd_source_size(instruction, 2)
                   ? SAMPLES
                   : VECTOR_LOADS;
    }
}

static void check_clause(Wave *wave, const AmdInstruction *instruction, CounterKind kind)
{
    AmdFormat format = instruction->format == AMD_MTBUF ? AMD_MUBUF : instruction->format;
    if (wave->clause_left) {
        if (kind == COUNTER_COUNT || (wave->clause_format != AMD_NO_FORMAT && format != wave->clause_format))
            wave_fail(wave, "it does not belong in the clause");
        wave->clause_left--;
        wave->clause_format = format;
    } else if (instruction->opcode == AMD_S_CLAUSE) {
        wave->clause_left = (instruction->fields.immediate & 0x3f) + 1;
        wave->clause_format = AMD_NO_FORMAT;
    }
}

void wave_track_counters(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    CounterKind kind = kind_of(wave, instruction, accesses);
    wait(wave, instruction);
    if (instruction->format == AMD_SOPP || instruction->opcode == AMD_S_WAITCNT_VSCNT)
        settle_accesses(wave);
    check_clause(wave, instruction, kind);
    check_memory_order(wave, instruction->opcode);
    if (wave->program->launch->lowering->usage.has_interlock)
        check_interlock(wave, instruction);
    for (unsigned i = 0; i < accesses->read_count; i++)
        check_range(wave, instruction, accesses->reads[i], false, kind);
    for (unsigned i = 0; i < accesses->write_count; i++)
        check_range(wave, instruction, accesses->writes[i], true, kind);
    if (kind == COUNTER_COUNT)
        return;
    Counter *counter = &wave->counters[kind];
    counter->issued++;
    finish(wave, kind, kind == EXPORTS || kind == PARAMETER_LOADS ? EXPORT_LIMIT : LIMIT);
    if (kind == VECTOR_LOADS && (instruction->fields.memory.glc || instruction->fields.memory.scope))
        wave->last_coherent_load = counter->issued;
    if (kind == VECTOR_LOADS && amd_has(instruction->opcode, AMD_ATOMIC))
        wave->last_returning_atomic = counter->issued;
    bool reads_late = kind == EXPORTS;
    for (unsigned i = 0; i < (reads_late ? accesses->read_count : accesses->write_count); i++) {
        AmdRange range = reads_late ? accesses->reads[i] : accesses->writes[i];
        for (unsigned reg = range.first; reg < range.first + range.count; reg++) {
            if (reg >= AMD_VGPR)
                counter->lanes[reg - AMD_VGPR] =
                    (is_awaited(counter, reg, UINT64_MAX) ? counter->lanes[reg - AMD_VGPR] : 0) |
                    (kind == PARAMETER_LOADS || kind == EXPORTS ? UINT64_MAX : wave_exec(wave));
            counter->last_use[reg] = counter->issued;
        }
    }
}
