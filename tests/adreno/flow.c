/* Category 0 and the loop over instructions: which fibers run, and what the flags wait for. */
#include "adreno/wave.h"

#include <string.h>

static uint32_t cycles(const AdrenoInstruction *instruction)
{
    switch (instruction->opcode) {
    case OP_JUMP:
    case OP_BR:
    case OP_BRAO:
    case OP_BRAA: return 0;
    case OP_SWZ: return 2;
    default:
        return adreno_is_asynchronous(instruction->opcode) ? 0 : 1 + instruction->repeat + instruction->nops;
    }
}

static void park(Wave *wave, unsigned lane, uint32_t address)
{
    wave->fibers[lane].state = FIBER_PARKED;
    wave->fibers[lane].parked_at = address;
}

static uint32_t first_parked_address(const Wave *wave)
{
    uint32_t first = UINT32_MAX;
    for (unsigned lane = 0; lane < wave->size; lane++) {
        if (wave->fibers[lane].state == FIBER_PARKED)
            first = MIN(first, wave->fibers[lane].parked_at);
    }
    return first;
}

static void check_branch_stack(const Wave *wave)
{
    uint32_t addresses[MAX_FIBERS], count = 0;
    for (unsigned lane = 0; lane < wave->size; lane++) {
        if (wave->fibers[lane].state != FIBER_PARKED)
            continue;
        unsigned i = 0;
        while (i < count && addresses[i] != wave->fibers[lane].parked_at)
            i++;
        if (i == count)
            addresses[count++] = wave->fibers[lane].parked_at;
    }
    if (count > wave->core->launch->footprint.branch_stack)
        wave_reject(wave, "the branch stack overflows");
}

/* The wave goes on at the lowest address that any fiber is bound for. */
static uint32_t branch(Wave *wave, const bool *is_taken)
{
    uint32_t target = wave->address + wave->instruction->offset, next = first_parked_address(wave);
    wave_foreach_active (lane, wave)
        next = MIN(next, is_taken[lane] ? target : wave->address + 1);
    wave_foreach_active (lane, wave) {
        uint32_t destination = is_taken[lane] ? target : wave->address + 1;
        if (destination == next)
            continue;
        park(wave, lane, destination);
        wave->fibers[lane].clock += cycles(wave->instruction);
    }
    return next;
}

static void resume(Wave *wave)
{
    for (unsigned lane = 0; lane < wave->size; lane++) {
        Fiber *fiber = &wave->fibers[lane];
        if (fiber->state != FIBER_PARKED || fiber->parked_at != wave->address)
            continue;
        if (!(wave->instruction->flags & FLAG_JP))
            wave_reject(wave, "missing (jp) where fibers are parked");
        fiber->state = FIBER_ACTIVE;
    }
}

static bool predicate(Wave *wave, unsigned lane, unsigned source)
{
    return (fiber_read(wave, lane, source, 0) != 0) != wave->instruction->sources[source].negate;
}

static bool takes_branch(Wave *wave, unsigned lane)
{
    switch (wave->instruction->opcode) {
    case OP_JUMP: return true;
    case OP_SHPS: return wave->core->has_run_preamble;
    case OP_GETONE: return lane != wave_next_active(wave, 0);
    case OP_GETLAST: /* the first cluster leaves, but for its last fiber */
        wave_require(wave, wave->core->chip->has_fiber_id, "getlast");
        return wave_next_active(wave, lane + 1) < MIN(wave->size, wave_next_active(wave, 0) / 8 * 8 + 8);
    default: break;
    }
    bool first = predicate(wave, lane, 0);
    if (wave->instruction->opcode != OP_BRAO && wave->instruction->opcode != OP_BRAA)
        return first;
    bool second = predicate(wave, lane, 1);
    return wave->instruction->opcode == OP_BRAO ? first || second : first && second;
}

static uint32_t execute_branch(Wave *wave)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    bool is_taken[MAX_FIBERS] = {0}, any = false, all = true;
    if (wave->is_predicated)
        wave_reject(wave, "a branch in a predicated region");
    wave_foreach_active (lane, wave) {
        is_taken[lane] = takes_branch(wave, lane);
        any |= is_taken[lane];
        all &= is_taken[lane];
    }
    if (opcode == OP_BANY || opcode == OP_BALL)
        memset(is_taken, opcode == OP_BANY ? any : all, sizeof is_taken);
    if (opcode == OP_SHPS && !any)
        wave->is_in_preamble = wave->has_run_preamble = wave->core->has_run_preamble = true;
    return branch(wave, is_taken);
}

static void execute_predication(Wave *wave)
{
    const AdrenoDelays *delays = wave_delays(wave->core->chip);
    AdrenoOpcode opcode = wave->instruction->opcode;
    for (unsigned lane = 0; lane < wave->size; lane++) {
        Fiber *fiber = &wave->fibers[lane];
        if (fiber->state != FIBER_ACTIVE && fiber->state != FIBER_MASKED)
            continue;
        if (!wave->is_predicated)
            fiber->latched_predicate = wave_read_special(wave, lane, REGISTER_P0);
        fiber->clock++;
        fiber->state = opcode == OP_PREDE || fiber->latched_predicate == (opcode == OP_PREDT) ? FIBER_ACTIVE
                                                                                              : FIBER_MASKED;
        fiber->clock -= fiber->state == FIBER_ACTIVE; /* the caller counts this cycle again */
    }
    wave->owed_nops = opcode == OP_PREDE ? delays->after_prede : wave->is_predicated ? delays->after_else : 0;
    wave->is_predicated = opcode != OP_PREDE;
}

static void execute_kill(Wave *wave)
{
    wave_foreach_active (lane, wave) {
        if (!predicate(wave, lane, 0))
            continue;
        if (!wave->core->feed)
            simulator_discard(wave->core->simulation, wave->first_invocation + lane);
        wave->fibers[lane].is_helper = true;
    }
    /* Helpers alone would go on with inputs that the reference never made up, such as a loop's count. */
    bool has_live_fiber = false;
    for (unsigned lane = 0; lane < wave->size; lane++)
        has_live_fiber |= wave->fibers[lane].state != FIBER_ABSENT && !wave->fibers[lane].is_helper;
    wave->is_done |= !has_live_fiber;
}

/* Returns the next address. */
static uint32_t execute_flow(Wave *wave)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    if (adreno_has_trait(opcode, TRAIT_TARGET))
        return execute_branch(wave);
    if (opcode == OP_KILL)
        execute_kill(wave);
    else if (opcode == OP_PREDT || opcode == OP_PREDF || opcode == OP_PREDE)
        execute_predication(wave);
    else if (opcode == OP_SHPE)
        wave->is_in_preamble = false;
    else if (opcode == OP_END || opcode == OP_CHSH)
        wave->is_done = true;

    if (opcode == OP_CHSH && wave->instruction[-1].opcode != OP_CHMASK)
        wave_reject(wave, "missing chmask");
    if ((opcode == OP_END || opcode == OP_CHSH) && opcode != adreno_last_opcode(wave->core->launch))
        wave_reject(wave, "only a stage whose wave goes on ends with chsh");
    if ((opcode == OP_END || opcode == OP_CHSH) && first_parked_address(wave) != UINT32_MAX)
        wave_reject(wave, "fibers are still parked");
    if (opcode == OP_END && wave->has_read_inputs && !wave->has_ended_inputs)
        wave_reject(wave, "missing (ei)");
    wave_foreach_active (lane, wave) {
        if (wave->instruction->flags & FLAG_EQ && wave->fibers[lane].is_helper)
            wave->fibers[lane].state = FIBER_RELEASED;
    }
    wave->has_ended_helpers |= wave->instruction->flags & FLAG_EQ;
    wave->released_memory |= wave->instruction->flags & (FLAG_EOLM | FLAG_EOGM);
    return wave->address + 1;
}

static void wait_for_flags(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    wave->waits[WAIT_SS] += !!(instruction->flags & FLAG_SS);
    wave->waits[WAIT_SY] += !!(instruction->flags & FLAG_SY);
    wave->waits[WAIT_EITHER] += !!(instruction->flags & (FLAG_SS | FLAG_SY));
    wave->owed_flags &= ~instruction->flags;
    if (adreno_is_texture_alias(instruction))
        return;
    if (instruction->opcode == OP_NOP) {
        wave->owed_nops -= MIN(wave->owed_nops, instruction->repeat + 1U);
        return;
    }
    if (wave->owed_flags)
        wave_reject(wave, "missing (ss) or (sy) after a barrier, resinfo or another stage");
    if (wave->owed_nops && instruction->opcode != OP_JUMP) /* Turnip takes a jump to be long enough */
        wave_reject(wave, "missing nops after predication");
    wave->owed_nops = 0;
}

static void execute_alias(Wave *wave)
{
    const AdrenoInstruction *alias = wave->instruction;
    if (alias->mode == ALIAS_TARGET) {
        wave_require(wave, wave->core->chip->has_target_aliases, "alias.rt");
        if (!wave->is_in_preamble || alias->sources[0].kind == OPERAND_REGISTER)
            wave_reject(wave, "alias.rt belongs in the preamble, with a constant");
        wave->core->target_aliases[alias->destination.value] = alias->sources[0];
        return;
    }
    if (wave->alias_count)
        return;
    unsigned count = 0;
    while (adreno_is_texture_alias(&alias[count]))
        count++;
    if (count != alias->last_component + 1U || !adreno_has_trait(alias[count].opcode, TRAIT_TEXTURE))
        wave_reject(wave, "so many aliases do not lead to a texture instruction");
    if (wave->address / 16 != (wave->address + count) / 16)
        wave_reject(wave, "a line of the instruction cache ends among aliases");
}

/* What the flags have told the hardware that it may release. */
static void check_releases(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    AdrenoCategory category = adreno_category(instruction->opcode);
    if (wave->released_memory & FLAG_EOLM && adreno_has_trait(instruction->opcode, TRAIT_LOCAL))
        wave_reject(wave, "the workgroup's memory is used after (eolm)");
    if (wave->released_memory & FLAG_EOGM && (category == CATEGORY_TEXTURE || category == CATEGORY_MEMORY))
        wave_reject(wave, "memory is used after (eogm)");
    if (adreno_reads_a0(instruction))
        wave->owes_ul = !(instruction->flags & FLAG_UL);
    else if (wave->owes_ul &&
             (instruction->opcode == OP_END || instruction->destination.value == REGISTER_A0))
        wave_reject(wave, "missing (ul) on the last use of a0.x");
}

static uint32_t execute(Wave *wave)
{
    switch (adreno_category(wave->instruction->opcode)) {
    case CATEGORY_FLOW: return execute_flow(wave);
    case CATEGORY_TEXTURE: wave_execute_texture(wave); break;
    case CATEGORY_MEMORY: wave_access_memory(wave); break;
    case CATEGORY_BARRIER:
        if (wave->instruction->opcode == OP_ALIAS)
            execute_alias(wave);
        else
            wave_execute_barrier(wave);
        break;
    default: wave_execute_alu(wave);
    }
    return wave->address + 1;
}

void wave_run(Wave *wave)
{
    Core *core = wave->core;
    do {
        if (wave->address >= core->program->instruction_count || ++core->steps > SIMULATOR_STEP_LIMIT)
            wave_reject(wave, "the program does not end");
        wave->instruction = &core->instructions[wave->address];
        simulator_note_step(core->simulation, &core->program->words[2 * wave->address]);
        resume(wave);
        if (wave->address && adreno_has_trait(wave->instruction[-1].opcode, TRAIT_TARGET))
            check_branch_stack(wave);
        wait_for_flags(wave);
        check_releases(wave);

        uint32_t duration = wave_is_scalar_alu(wave) ? wave->instruction->nops : cycles(wave->instruction);
        uint32_t next = execute(wave);
        wave_foreach_active (lane, wave)
            wave->fibers[lane].clock += duration;
        wave->is_done |= next == UINT32_MAX; /* (eq) has ended every fiber */
        wave->address = next;
        wave->alias_count = adreno_is_texture_alias(wave->instruction) ? wave->alias_count + 1 : 0;
    } while (!wave->is_done && wave->instruction->opcode != OP_BAR);
}
