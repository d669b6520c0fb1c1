/* What shows only once registers are known: a mask that can be computed straight into exec, a saved mask that
 * nothing restores, and two moves that are one of 64 bits. An item that goes loses its source. */
#include "amd/items.h"

enum { WINDOW = 16, MAX_ROUNDS = 4 };

static const AmdRange exec = {AMD_EXEC, 2}, scc = {AMD_SCC, 1};

void amd_compact_items(AmdItems *items)
{
    uint32_t kept = 0;
    array_foreach (const AmdItem, item, items) {
        if (item->source && &items->items[kept++] != item)
            items->items[kept - 1] = *item;
    }
    items->count = kept;
}

/* ---- Which SGPRs are live. No block reads scc on entry ---- */

static inline void step_back(AmdSgprs *live, const AmdItem *item)
{
    if (!item->accesses.has_sgpr)
        return;
    amd_foreach_range (range, item->accesses.writes, item->accesses.write_count) {
        AmdSgprs written = amd_sgprs_of(*range);
        live->words[0] &= ~written.words[0];
        live->words[1] &= ~written.words[1];
    }
    amd_foreach_range (range, item->accesses.reads, item->accesses.operand_count)
        amd_add_sgprs(live, amd_sgprs_of(*range));
}

static inline void step_back_over_jump(AmdSgprs *live, const AmdItem *item, const AmdSgprs *live_in)
{
    if (item->instruction.opcode == AMD_S_BRANCH || item->instruction.opcode == AMD_S_ENDPGM)
        *live = (AmdSgprs){{0}};
    if (item->source->target)
        amd_add_sgprs(live, live_in[item->source->target->index]);
}

/* Returns NULL if loops nest too deeply for a few rounds to settle it. */
static AmdSgprs *find_live_sgprs(const AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    AmdSgprs *live_in = arena_array(machine->scratch, AmdSgprs, machine->blocks.count + 1);
    bool has_loop = false;
    machine_foreach_block (block, machine)
        has_loop |= block->loop_depth;
    if (!has_loop) /* then tidy_masks() finds each block's in time */
        return live_in;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        bool is_settled = true;
        machine_foreach_block_reverse (block, machine) {
            const AmdItems *items = &program->items[block->index];
            AmdSgprs live = live_in[block->index + 1], *known = &live_in[block->index];
            for (uint32_t i = items->count; i--;) {
                step_back_over_jump(&live, &items->items[i], live_in);
                step_back(&live, &items->items[i]);
            }
            is_settled &=
                !block->loop_depth || (live.words[0] == known->words[0] && live.words[1] == known->words[1]);
            *known = live;
        }
        if (is_settled)
            return live_in;
    }
    return NULL;
}

/* ---- Narrowing exec ---- */

static bool is_mask_opcode(const AmdInstruction *instruction, AmdOpcode opcode)
{
    return instruction->opcode == amd_opcode_for_wave(opcode, instruction->wave_size);
}

static AmdRange mask_at(const AmdInstruction *instruction, unsigned reg)
{
    return (AmdRange){reg, amd_passes(instruction->wave_size)};
}

static void replace(AmdItem *item, AmdInstruction instruction)
{
    item->instruction = instruction;
    amd_find_accesses(&item->instruction, &item->accesses);
}

/* What gives `mask` to `reader` and to nothing before it, if it may move down there. */
static AmdItem *find_producer(AmdItem *first, AmdItem *reader, AmdRange mask)
{
    AmdItem *found = reader;
    do {
        if (found == first || reader - found == WINDOW)
            return NULL;
        found--;
    } while (!found->source ||
             !(amd_item_writes(found, mask) || amd_item_reads(found, mask) || amd_item_writes(found, exec)));
    if (!amd_item_writes(found, mask) || found->accesses.writes[0].first != mask.first ||
        found->accesses.writes[0].count != mask.count)
        return NULL;
    bool holds_scc = amd_item_writes(found, scc);
    for (const AmdItem *between = found + 1; between < reader; between++) {
        if (between->source && holds_scc && amd_item_reads(between, scc))
            return NULL;
        holds_scc &= !between->source || !amd_item_writes(between, scc);
        amd_foreach_range (range, found->accesses.reads,
                           between->source ? found->accesses.operand_count : 0) {
            if (amd_item_writes(between, *range))
                return NULL;
        }
    }
    return found;
}

/* The mask whose lanes stay on, or with `is_inverted` go off; AMD_NULL if the instruction does something
 * else. */
static unsigned narrowing_mask(const AmdInstruction *instruction, AmdSgprs live, bool *is_inverted)
{
    *is_inverted = is_mask_opcode(instruction, AMD_S_ANDN1_SAVEEXEC_MASK);
    if (*is_inverted || is_mask_opcode(instruction, AMD_S_AND_SAVEEXEC_MASK))
        return amd_sgprs_meet(live, amd_sgprs_of(mask_at(instruction, instruction->destination)))
                   ? AMD_NULL
                   : instruction->sources[0];
    if (instruction->destination != AMD_EXEC)
        return AMD_NULL;
    *is_inverted = is_mask_opcode(instruction, AMD_S_ANDN2_MASK);
    if (*is_inverted || is_mask_opcode(instruction, AMD_S_AND_MASK))
        return instruction->sources[0] == AMD_EXEC ? instruction->sources[1] : AMD_NULL;
    /* A comparison has no bits outside exec, so its result may simply replace that. */
    return is_mask_opcode(instruction, AMD_S_MOV_MASK) ? instruction->sources[0] : AMD_NULL;
}

/* Scalar logic can replace exec, and a comparison can narrow it too. */
static bool may_write_exec(const AmdInstruction *producer, const AmdInstruction *reader, bool is_inverted)
{
    if (amd_info(producer)->format == AMD_VOPC)
        return !is_inverted || amd_inverse_opcode(producer->opcode);
    return is_mask_opcode(reader, AMD_S_MOV_MASK) && amd_is_scalar_alu(producer->format) &&
           !amd_has(producer->opcode, AMD_SETS_EXEC | AMD_ACCUMULATES) && producer->opcode != AMD_S_GETPC_B64;
}

static void compute_into_exec(const AmdProgram *program, AmdItem *first, AmdItem *item, AmdSgprs live)
{
    bool is_inverted;
    AmdRange mask = mask_at(&item->instruction, narrowing_mask(&item->instruction, live, &is_inverted));
    AmdItem *source = mask.first < AMD_TRAP_SGPR && !amd_sgprs_meet(live, amd_sgprs_of(mask))
                          ? find_producer(first, item, mask)
                          : NULL;
    if (!source || !may_write_exec(&source->instruction, &item->instruction, is_inverted))
        return;
    AmdInstruction producer = source->instruction;
    producer.opcode = is_inverted ? amd_inverse_opcode(producer.opcode) : producer.opcode;
    producer.destination = AMD_EXEC;
    if (amd_is_vector_alu(producer.format))
        amd_shorten_vector(program->chip->generation, &producer);
    replace(item, producer);
    item->source = source->source;
    source->source = NULL;
}

static bool is_unused_save(const AmdInstruction *instruction, AmdSgprs live)
{
    return instruction->sources[0] == AMD_EXEC && is_mask_opcode(instruction, AMD_S_MOV_MASK) &&
           instruction->destination < AMD_TRAP_SGPR &&
           !amd_sgprs_meet(live, amd_sgprs_of(mask_at(instruction, instruction->destination)));
}

static void tidy_masks(const AmdProgram *program, const MachineBlock *block, AmdSgprs *live_in)
{
    const AmdItems *items = &program->items[block->index];
    AmdSgprs live = live_in[block->index + 1];
    bool needs_scc = false;
    for (uint32_t i = items->count; i--;) {
        AmdItem *item = &items->items[i];
        if (!item->source)
            continue;
        if (amd_is_vector_alu(item->instruction.format)) { /* which neither jumps nor touches scc */
            step_back(&live, item);
            continue;
        }
        if (is_unused_save(&item->instruction, live)) {
            item->source = NULL;
            continue;
        }
        step_back_over_jump(&live, item, live_in);
        if (amd_is_scalar_alu(item->instruction.format) && !needs_scc && amd_item_writes(item, exec))
            compute_into_exec(program, items->items, item, live);
        needs_scc = amd_item_reads(item, scc) || (needs_scc && !amd_item_writes(item, scc));
        step_back(&live, item);
    }
    live_in[block->index] = live;
}

/* ---- Moves ---- */

static bool is_move(const AmdItem *item)
{
    return item->source && item->instruction.opcode == AMD_V_MOV_B32 && !item->instruction.fields.extension;
}

static bool continues_source(unsigned low, unsigned high)
{
    if (low >= AMD_VGPR || low < AMD_VCC)
        return high == low + 1 && (low >= AMD_VGPR || low % 2 == 0);
    return low >= AMD_ZERO && low < AMD_MINUS_ONE && high == AMD_ZERO;
}

/* A shift by nothing takes as long as the two, in one instruction. Where moves can issue in pairs, it takes
 * longer. */
static void widen_moves(const AmdItems *items)
{
    for (uint32_t i = 0; i + 1 < items->count; i++) {
        AmdItem *first = &items->items[i], *second = first + 1;
        if (!is_move(first) || !is_move(second) || amd_item_reads(second, first->accesses.writes[0]))
            continue;
        bool is_ascending = first->instruction.destination < second->instruction.destination;
        AmdInstruction low = (is_ascending ? first : second)->instruction;
        const AmdInstruction *high = &(is_ascending ? second : first)->instruction;
        if (high->destination != low.destination + 1 || !continues_source(low.sources[0], high->sources[0]))
            continue;
        replace(first, (AmdInstruction){.opcode = AMD_V_LSHRREV_B64,
                                        .format = AMD_VOP3,
                                        .wave_size = low.wave_size,
                                        .destination = low.destination,
                                        .sources = {AMD_ZERO, low.sources[0]}});
        second->source = NULL;
    }
}

void amd_tidy_items(AmdProgram *program)
{
    AmdSgprs *live_in = program->machine->blocks.count > 1 ? find_live_sgprs(program) : NULL;
    machine_foreach_block_reverse (block, program->machine) {
        if (live_in)
            tidy_masks(program, block, live_in);
        if (!program->chip->has_dual_issue)
            widen_moves(&program->items[block->index]);
        amd_compact_items(&program->items[block->index]);
    }
}
