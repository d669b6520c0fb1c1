/* Works around the dependencies that a chip fails to see. Each is known from the notes that come with ACO and
 * LLVM, and is described in docs/amd.md. Those on SGPRs are followed forward by data flow. Those on VGPRs
 * last for a few instructions only, and are searched for backward. */
#include "amd/items.h"

#include <string.h>

enum {
    SEARCH_STEPS = 256,       /* after which a hazard is taken to be there */
    TRANSCENDENTAL_REACH = 6, /* in vector instructions, as are the next three */
    LATE_WRITE_REACH = 5,
    EARLY_WRITE_REACH = 3,
    PARAMETER_REACH = 15,
    SGPR_WRITE_REACH = 11, /* in scalar instructions; one less for a scalar reader */
    ALL_SGPR_WRITES = AMD_SCALAR_SGPR_WRITES | AMD_VECTOR_SGPR_WRITES | AMD_VECTOR_VCC_WRITES,
    ALL_EXEC_WRITES = AMD_SCALAR_EXEC_WRITES | AMD_VECTOR_EXEC_WRITES,
};

static const AmdRange exec = {AMD_EXEC, 2};

unsigned amd_vector_writes_of(AmdRange range)
{
    return range.first < AMD_VCC             ? AMD_VECTOR_SGPR_WRITES
           : range.first < AMD_TRAP_SGPR     ? AMD_VECTOR_VCC_WRITES
           : amd_ranges_overlap(range, exec) ? AMD_VECTOR_EXEC_WRITES
                                             : 0;
}

unsigned amd_implied_dependencies(const AmdItem *item)
{
    const AmdInstruction *instruction = &item->instruction;
    const AmdAccesses *accesses = &item->accesses;
    AmdFormat format = instruction->format;
    unsigned implied = 0;
    if (amd_is_vector_alu(format)) {
        amd_foreach_range (range, accesses->writes, accesses->write_count)
            implied |= range->first < AMD_VGPR ? AMD_SCALAR_SGPR_WRITES : 0;
        return implied | AMD_SCALAR_EXEC_WRITES |
               (instruction->opcode == AMD_V_READFIRSTLANE_B32 ? AMD_VECTOR_EXEC_WRITES : 0);
    }
    if (amd_is_scalar_alu(format)) {
        amd_foreach_range (range, accesses->reads, accesses->read_count)
            implied |= amd_vector_writes_of(*range);
        amd_foreach_range (range, accesses->writes, accesses->write_count)
            implied |= amd_vector_writes_of(*range);
        return implied;
    }
    if (amd_is_vector_memory(format))
        return AMD_VECTOR_VGPR_WRITES | ALL_SGPR_WRITES | ALL_EXEC_WRITES;
    switch (format) {
    case AMD_DS:
    case AMD_EXP_FORMAT: return AMD_VECTOR_VGPR_WRITES | ALL_EXEC_WRITES;
    case AMD_SMEM: return ALL_SGPR_WRITES;
    case AMD_LDSDIR:
        return ALL_EXEC_WRITES | (instruction->fields.parameter.wait_vector ? 0 : AMD_VECTOR_VGPR_WRITES);
    default:
        if (amd_has(instruction->opcode, AMD_READS_VCC))
            return ALL_EXEC_WRITES | AMD_SCALAR_SGPR_WRITES | AMD_VECTOR_VCC_WRITES;
        if (amd_has(instruction->opcode, AMD_READS_SCC))
            return ALL_EXEC_WRITES | AMD_SCALAR_SGPR_WRITES;
        return amd_has(instruction->opcode, AMD_BRANCHES) || instruction->opcode == AMD_S_SENDMSG
                   ? ALL_EXEC_WRITES
                   : 0;
    }
}

/* ---- Searching backward ---- */

typedef enum { GO_ON, IS_SAFE, IS_HAZARD } Verdict;

/* What a search has passed on its path. */
typedef struct {
    uint8_t vectors, transcendentals;
    uint8_t written_reads; /* as from reads_written_by() */
    uint8_t vectors_since_write;
    bool has_late_write, has_exec_write;
} Trail;

typedef struct Search Search;
struct Search {
    const AmdProgram *program;
    AmdItem *reader;
    Verdict (*visit)(Search *search, Trail *trail, const AmdItem *earlier);
    unsigned steps_left;
};

/* Whether any path back from the first `count` items of the block has a hazard. The steps bound the
 * recursion. */
static bool search_block(Search *search, const MachineBlock *block, uint32_t count, Trail trail)
{
    const AmdItem *items = search->program->items[block->index].items;
    for (; search->steps_left && count; count--, search->steps_left--) {
        Verdict verdict = search->visit(search, &trail, &items[count - 1]);
        if (verdict != GO_ON)
            return verdict == IS_HAZARD;
    }
    const MachineBlocks *predecessors = &block->predecessors[MACHINE_LINEAR];
    for (uint32_t i = 0; i < predecessors->count; i++) {
        const MachineBlock *earlier = predecessors->items[i];
        if (!search->steps_left)
            return true;
        search->steps_left--;
        if (search_block(search, earlier, search->program->items[earlier->index].count, trail))
            return true;
    }
    return count != 0;
}

static bool has_hazard(const AmdProgram *program, const MachineBlock *block, AmdItem *reader,
                       Verdict (*visit)(Search *, Trail *, const AmdItem *))
{
    return search_block(&(Search){program, reader, visit, SEARCH_STEPS}, block,
                        reader - program->items[block->index].items, (Trail){0});
}

static bool is_vector(const AmdItem *item)
{
    return amd_is_vector_alu(item->instruction.format);
}

static bool is_transcendental(const AmdItem *item)
{
    return amd_is_transcendental(item->instruction.opcode);
}

static bool is_scalar_exec_write(const AmdItem *item)
{
    return amd_is_scalar_alu(item->instruction.format) && amd_item_writes(item, exec);
}

static bool drains_vectors(const AmdItem *item)
{
    return item->dependencies & AMD_VECTOR_VGPR_WRITES ||
           (!is_vector(item) && amd_implied_dependencies(item) & AMD_VECTOR_VGPR_WRITES);
}

/* Two bits for each of the reader's operands, which say whether `writer` writes its first and second VGPR. */
static unsigned reads_written_by(const AmdItem *reader, const AmdItem *writer)
{
    unsigned bits = 0;
    for (unsigned i = 0; i < reader->accesses.operand_count; i++) {
        AmdRange read = reader->accesses.reads[i];
        for (unsigned word = 0; read.first >= AMD_VGPR && word < read.count; word++)
            bits |= amd_item_writes(writer, (AmdRange){read.first + word, 1}) << (2 * i + word);
    }
    return bits;
}

static Verdict find_exec_write_just_before(Search *search, Trail *trail, const AmdItem *earlier)
{
    (void)search, (void)trail;
    return !earlier->instruction.opcode ? GO_ON : is_scalar_exec_write(earlier) ? IS_HAZARD : IS_SAFE;
}

static Verdict find_comparison_into_exec(Search *search, Trail *trail, const AmdItem *earlier)
{
    (void)search, (void)trail;
    return !is_vector(earlier) ? GO_ON : amd_item_writes(earlier, exec) ? IS_HAZARD : IS_SAFE;
}

static Verdict find_transcendental(Search *search, Trail *trail, const AmdItem *earlier)
{
    if (is_transcendental(earlier) && reads_written_by(search->reader, earlier))
        return IS_HAZARD;
    trail->vectors += is_vector(earlier);
    trail->transcendentals += is_transcendental(earlier);
    return trail->vectors == TRANSCENDENTAL_REACH || trail->transcendentals == 2 || drains_vectors(earlier)
               ? IS_SAFE
               : GO_ON;
}

/* One operand was written shortly before a scalar write of exec, and another one after it. */
static Verdict find_partial_forwarding(Search *search, Trail *trail, const AmdItem *earlier)
{
    trail->has_exec_write |= trail->has_late_write && is_scalar_exec_write(earlier);
    if (is_vector(earlier)) {
        unsigned written = reads_written_by(search->reader, earlier) & ~trail->written_reads;
        if (written && trail->has_exec_write && trail->vectors_since_write < EARLY_WRITE_REACH)
            return IS_HAZARD;
        trail->written_reads |= written;
        trail->vectors_since_write++;
        if (written && trail->vectors < LATE_WRITE_REACH)
            *trail = (Trail){
                .vectors = trail->vectors, .written_reads = trail->written_reads, .has_late_write = true};
        trail->vectors++;
    }
    unsigned reach = LATE_WRITE_REACH + (trail->has_late_write ? EARLY_WRITE_REACH : 0);
    return trail->vectors >= reach || drains_vectors(earlier) ? IS_SAFE : GO_ON;
}

static bool touches(const AmdItem *item, AmdRange range)
{
    return amd_item_reads(item, range) || amd_item_writes(item, range);
}

/* Lowers the number of vector instructions that the load leaves unfinished. A transcendental one overtakes.
 */
static Verdict limit_unfinished_vectors(Search *search, Trail *trail, const AmdItem *earlier)
{
    uint8_t *limit = &search->reader->instruction.fields.parameter.wait_vector;
    trail->transcendentals += is_transcendental(earlier);
    if (is_vector(earlier) && touches(earlier, search->reader->accesses.writes[0]))
        *limit = trail->transcendentals ? 0 : MIN(*limit, trail->vectors);
    trail->vectors += is_vector(earlier);
    return trail->vectors == PARAMETER_REACH || !*limit || drains_vectors(earlier) ? IS_SAFE : GO_ON;
}

static Verdict find_memory_user(Search *search, Trail *trail, const AmdItem *earlier)
{
    (void)trail;
    AmdFormat format = earlier->instruction.format;
    if ((amd_is_vector_memory(format) || format == AMD_DS) &&
        touches(earlier, search->reader->accesses.writes[0]))
        return IS_HAZARD;
    return is_vector(earlier) || format == AMD_EXP_FORMAT || earlier->dependencies & AMD_MEMORY_VGPR_READS
               ? IS_SAFE
               : GO_ON;
}

/* A parameter is written at once, whoever still uses its register. */
static void guard_parameter_load(const AmdProgram *program, const MachineBlock *block, AmdItem *item)
{
    AmdFields *fields = &item->instruction.fields;
    fields->parameter.wait_vector = PARAMETER_REACH;
    if (has_hazard(program, block, item, limit_unfinished_vectors))
        fields->parameter.wait_vector = 0;
    fields->parameter.skips_memory = !has_hazard(program, block, item, find_memory_user);
    if (!fields->parameter.skips_memory && !program->chip->generation->has_scopes)
        item->dependencies |= AMD_MEMORY_VGPR_READS;
}

/* ---- Following SGPRs forward ---- */

typedef struct {
    AmdSgprs exposed;                        /* read by the vector unit in the way that starts the hazard */
    AmdSgprs scalar_written, vector_written; /* since then */
    /* These count down, so that the greater is the stricter. The first two only spare searches. */
    uint8_t after_transcendental, after_exec_write;
    uint8_t after_scalar_write[AMD_TRAP_SGPR];
} State;

static bool is_recent(const State *state, AmdRange range, bool is_scalar_reader)
{
    return MAX(state->after_scalar_write[range.first],
               state->after_scalar_write[range.first + range.count - 1]) > is_scalar_reader;
}

static void guard_sgpr_reads(const State *state, AmdItem *item, unsigned implied, bool only_masks)
{
    bool is_scalar = !is_vector(item);
    amd_foreach_range (range, item->accesses.reads, item->accesses.operand_count) {
        AmdSgprs read = amd_sgprs_of(*range);
        /* Here the wait that the instruction implies does not suffice. */
        if (amd_sgprs_meet(read, state->scalar_written) &&
            (only_masks || is_recent(state, *range, is_scalar)))
            item->dependencies |= AMD_SCALAR_SGPR_WRITES;
        if (amd_sgprs_meet(read, state->vector_written))
            item->dependencies |= amd_vector_writes_of(*range) & ~implied;
    }
}

static void finish_sgpr_writes(State *state, unsigned awaited, bool only_masks)
{
    AmdSgprs vcc = amd_sgprs_of((AmdRange){AMD_VCC, 2});
    if (only_masks && awaited & AMD_VECTOR_VGPR_WRITES)
        awaited |= AMD_VECTOR_SGPR_WRITES | AMD_VECTOR_VCC_WRITES;
    if (awaited & AMD_SCALAR_SGPR_WRITES)
        state->scalar_written = (AmdSgprs){{0}};
    for (unsigned i = 0; i < 2; i++)
        state->vector_written.words[i] &= (awaited & AMD_VECTOR_SGPR_WRITES ? 0 : ~vcc.words[i]) |
                                          (awaited & AMD_VECTOR_VCC_WRITES ? 0 : vcc.words[i]);
}

static void age_scalar_writes(State *state)
{
    for (unsigned i = 0; i < 2; i++) {
        for (uint64_t rest = state->scalar_written.words[i]; rest; rest &= rest - 1) {
            if (!--state->after_scalar_write[64 * i + __builtin_ctzll(rest)])
                state->scalar_written.words[i] ^= rest & -rest;
        }
    }
}

/* With `only_masks`, what is exposed is the last lane mask, until the vector unit reads another SGPR. Else it
 * is every pair that the vector unit has ever read. */
static void expose_reads(State *state, const AmdItem *item, bool only_masks)
{
    amd_foreach_range (range, item->accesses.reads, item->accesses.operand_count) {
        if (only_masks && range->first < AMD_EXEC)
            state->exposed = (AmdSgprs){{0}};
        else if (!only_masks)
            amd_add_sgprs(&state->exposed, amd_sgprs_of((AmdRange){range->first & ~1, 2}));
    }
}

static void follow_sgprs(State *state, AmdItem *item, bool only_masks)
{
    bool is_scalar = amd_is_scalar_alu(item->instruction.format),
         is_arithmetic = is_scalar || is_vector(item);
    if (!amd_sgprs_are_none(state->scalar_written) || !amd_sgprs_are_none(state->vector_written)) {
        unsigned implied = amd_implied_dependencies(item);
        if (is_arithmetic)
            guard_sgpr_reads(state, item, implied, only_masks);
        finish_sgpr_writes(state, item->dependencies | implied, only_masks);
    }
    if (!is_arithmetic)
        return;
    if (!is_scalar)
        expose_reads(state, item, only_masks);
    else if (!only_masks)
        age_scalar_writes(state);
    amd_foreach_range (range, item->accesses.writes, item->accesses.write_count) {
        if (!amd_sgprs_meet(amd_sgprs_of(*range), state->exposed))
            continue;
        amd_add_sgprs(is_scalar ? &state->scalar_written : &state->vector_written, amd_sgprs_of(*range));
        if (is_scalar)
            memset(state->after_scalar_write + range->first, SGPR_WRITE_REACH, range->count);
    }
    if (only_masks && amd_info(&item->instruction)->sources[2] == AMD_MASK)
        amd_add_sgprs(&state->exposed, amd_sgprs_of((AmdRange){item->instruction.sources[2], 2}));
}

static bool permutes_lanes(AmdOpcode opcode)
{
    return opcode == AMD_V_PERMLANE16_B32 || opcode == AMD_V_PERMLANEX16_B32 ||
           opcode == AMD_V_PERMLANE64_B32;
}

static void guard_vector(const AmdProgram *program, const MachineBlock *block, State *state, AmdItem *item,
                         unsigned hazards)
{
    if (hazards & AMD_HAZARD_PERMUTE_AFTER_COMPARE && permutes_lanes(item->instruction.opcode) &&
        has_hazard(program, block, item, find_comparison_into_exec))
        item->separator = AMD_V_NOP;
    if ((state->after_transcendental && has_hazard(program, block, item, find_transcendental)) ||
        (state->after_exec_write && has_hazard(program, block, item, find_partial_forwarding)))
        item->dependencies |= AMD_VECTOR_VGPR_WRITES;
    if (item->dependencies & AMD_VECTOR_VGPR_WRITES)
        state->after_transcendental = state->after_exec_write = 0;
    state->after_transcendental -= state->after_transcendental != 0;
    state->after_exec_write -= state->after_exec_write != 0;
    if (hazards & AMD_HAZARD_TRANSCENDENTAL_USE && is_transcendental(item))
        state->after_transcendental = TRANSCENDENTAL_REACH;
}

static void transfer(void *context, MachineBlock *block, void *opaque)
{
    const AmdProgram *program = context;
    State *state = opaque;
    unsigned hazards = program->chip->hazards;
    if (program->wave_size == 32)
        hazards &= ~(AMD_HAZARD_PARTIAL_FORWARDING | AMD_HAZARD_MASK_WRITE);
    amd_foreach_item (item, program, block) {
        if (is_vector(item))
            guard_vector(program, block, state, item, hazards);
        else if (item->instruction.format == AMD_LDSDIR)
            guard_parameter_load(program, block, item);
        else if (hazards & AMD_HAZARD_PARTIAL_FORWARDING && is_scalar_exec_write(item))
            state->after_exec_write = LATE_WRITE_REACH + EARLY_WRITE_REACH;
        if (hazards & (AMD_HAZARD_MASK_WRITE | AMD_HAZARD_SGPR_READ))
            follow_sgprs(state, item, hazards & AMD_HAZARD_MASK_WRITE);
    }
}

static bool join(void *context, void *opaque, const void *opaque_incoming)
{
    (void)context;
    State *state = opaque, before = *state;
    const State *incoming = opaque_incoming;
    for (unsigned i = 0; i < 2; i++) {
        for (uint64_t rest = incoming->scalar_written.words[i]; rest; rest &= rest - 1) {
            unsigned reg = 64 * i + __builtin_ctzll(rest);
            bool is_in_both = state->scalar_written.words[i] & rest & -rest;
            state->after_scalar_write[reg] =
                MAX(is_in_both ? state->after_scalar_write[reg] : 0, incoming->after_scalar_write[reg]);
        }
    }
    amd_add_sgprs(&state->exposed, incoming->exposed);
    amd_add_sgprs(&state->scalar_written, incoming->scalar_written);
    amd_add_sgprs(&state->vector_written, incoming->vector_written);
    state->after_transcendental = MAX(state->after_transcendental, incoming->after_transcendental);
    state->after_exec_write = MAX(state->after_exec_write, incoming->after_exec_write);
    return memcmp(state, &before, offsetof(State, after_scalar_write) + sizeof state->after_scalar_write) !=
           0;
}

static void separate_scattered_images(AmdProgram *program)
{
    enum { ADDRESSES_IN_A_WORD = 4 };
    machine_foreach_block (block, program->machine) {
        amd_foreach_item (item, program, block) {
            if (item->instruction.further_addresses > ADDRESSES_IN_A_WORD && !amd_has_wait(&item->counts) &&
                has_hazard(program, block, item, find_exec_write_just_before))
                item->separator = AMD_S_NOP;
        }
    }
}

void amd_avoid_hazards(AmdProgram *program)
{
    if (program->chip->hazards & AMD_HAZARD_SCATTERED_IMAGE)
        separate_scattered_images(program);
    if (program->chip->hazards & ~(AMD_HAZARD_SCATTERED_IMAGE | AMD_HAZARD_COMPRESSED_LOAD))
        machine_flow_forward(program->machine, &(MachineFlow){.state_size = sizeof(State),
                                                              .transfer = transfer,
                                                              .join = join,
                                                              .context = program});
}
