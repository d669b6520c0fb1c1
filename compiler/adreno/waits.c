/* The chip has no interlocks: this pass inserts every delay, (ss) and (sy).
 *
 * Registers belong to a fiber, so their hazards follow its path through the branches. Shared registers belong
 * to the wave, which may stop at any label that a branch passes over. */
#include "adreno/machine.h"

#include <string.h>

enum {
    /* Hazards are tracked for halves of registers, the shared ones too, and then for a0.x to p0.w. */
    FIRST_SPECIAL_UNIT = REGISTER_SHARED_END * FULL,
    UNITS = FIRST_SPECIAL_UNIT + REGISTER_NONE - REGISTER_A0,
    SHARED_WORD = REGISTER_FIRST_SHARED * FULL / 64, /* they fill one word of a set */
    UNIT_WORDS = (UNITS + 63) / 64,
    LONGEST_NOP = 6,
};

typedef struct {
    uint64_t words[UNIT_WORDS];
} Units;

typedef enum {
    PENDING_SS, /* results */
    PENDING_SY,
    SOURCES_SS,     /* sources that are still to be read */
    SOURCES_EITHER, /* of an instruction in the (sy) class, so either flag will do */
    /* The scalar ALU works in order, so only others have to wait for these. */
    PENDING_SCALAR,
    SOURCES_SCALAR,
    PENDING_KINDS,
} PendingKind;

typedef struct {
    const AdrenoChip *chip;
    Units pending[PENDING_KINDS];
    /* The cycle after an ALU wrote the unit, plus the longest delay: from then on anything may read it. */
    int32_t settled[UNITS];
    Units written_as_half, written_as_full;
    int32_t now;
    uint32_t forced_flags; /* for the next instruction */
    uint32_t const_flags;  /* for the next that reads a const; only the preamble has them */
    bool is_reached;
} State;

/* A state at a label, with cycles counted from there. */
typedef struct {
    Units pending[PENDING_KINDS];
    Units written_as_half, written_as_full;
    uint8_t settled[UNITS];
    uint32_t forced_flags;
} Summary;

typedef struct {
    unsigned first, end;
} Span;

static bool has_unit(const Units *units, unsigned unit)
{
    return units->words[unit / 64] >> unit % 64 & 1;
}

static void set_unit(Units *units, unsigned unit, bool is_member)
{
    uint64_t *word = &units->words[unit / 64];
    *word = (*word & ~(UINT64_C(1) << unit % 64)) | (uint64_t)is_member << unit % 64;
}

static bool merge_units(Units *units, const Units *more)
{
    uint64_t added = 0;
    for (unsigned i = 0; i < UNIT_WORDS; i++) {
        added |= more->words[i] & ~units->words[i];
        units->words[i] |= more->words[i];
    }
    return added;
}

/* `count` registers from the operand + `skip` on. Empty if it is none. */
static Span span_of(AdrenoOperand operand, unsigned skip, unsigned count)
{
    if (operand.kind == OPERAND_RELATIVE_CONST)
        return (Span){FIRST_SPECIAL_UNIT, FIRST_SPECIAL_UNIT + 1};
    unsigned number = operand.value + skip;
    if (operand.kind != OPERAND_REGISTER || number >= REGISTER_NONE)
        return (Span){0, 0};
    if (number >= REGISTER_A0)
        return (Span){FIRST_SPECIAL_UNIT + number - REGISTER_A0,
                      FIRST_SPECIAL_UNIT + number - REGISTER_A0 + 1};
    unsigned width = adreno_width(operand.is_half);
    unsigned base = number >= REGISTER_FIRST_SHARED ? REGISTER_FIRST_SHARED : 0;
    unsigned first = base * FULL + (number - base) * width;
    return (Span){first, first + count * width};
}

/* ---- One instruction ---- */

/* What it touches, and has to wait for. */
typedef struct {
    Span reads[MAX_SOURCES + 1 + MOST_ALIASES], writes[4];
    unsigned read_count, write_count;
    bool is_scalar;
    uint32_t flags;
    int32_t start; /* the earliest cycle */
} Needs;

/* All the registers that a relative one may be. */
static Span reach_of(const AdrenoInstruction *move, AdrenoOperand operand, Needs *needs)
{
    needs->reads[MAX_SOURCES] = span_of(adreno_register(REGISTER_A0, true), 0, 1);
    return span_of(adreno_register(operand.value, false), 0, move->offset);
}

static void find_spans(const AdrenoInstruction *instruction, Needs *needs)
{
    needs->read_count = MAX_SOURCES + 1;
    needs->write_count = 0;
    for (unsigned i = 0; i < needs->read_count; i++) {
        bool is_present = i < MAX_SOURCES && instruction->sources[i].kind != OPERAND_NONE;
        needs->reads[i] = is_present ? span_of(instruction->sources[i], 0, adreno_source_size(instruction, i))
                                     : (Span){0, 0};
    }
    if (adreno_reads_a1(instruction))
        needs->reads[MAX_SOURCES] = span_of(adreno_register(REGISTER_A1, true), 0, 1);
    for (unsigned mask = adreno_written_mask(instruction); mask; mask &= mask - 1)
        needs->writes[needs->write_count++] = span_of(instruction->destination, __builtin_ctz(mask), 1);
    if (instruction->destination.kind == OPERAND_RELATIVE_REGISTER)
        needs->writes[0] = reach_of(instruction, instruction->destination, needs);
    if (instruction->sources[0].kind == OPERAND_RELATIVE_REGISTER)
        needs->reads[0] = reach_of(instruction, instruction->sources[0], needs);
    if (instruction->opcode == OP_BRCST)
        needs->reads[1] = needs->writes[0];
    if (instruction->opcode == OP_SWZ) {
        needs->writes[needs->write_count++] = needs->reads[2];
        needs->reads[2] = (Span){0, 0};
    }
}

/* Puts what the aliases name in the place of the registers that they stand in for. */
static void apply_aliases(const AdrenoLine *line, unsigned count, Needs *needs)
{
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        for (unsigned unit = needs->reads[i].first; unit < needs->reads[i].end; unit += FULL) {
            if (!adreno_is_aliased(line, count, (int32_t)(unit / FULL)))
                needs->reads[needs->read_count++] = (Span){unit, unit + FULL};
        }
        needs->reads[i] = (Span){0, 0};
    }
    for (const AdrenoLine *alias = line - count; alias < line; alias++)
        needs->reads[needs->read_count++] = span_of(alias->instruction.sources[0], 0, 1);
}

static uint32_t flags_for_result(const State *state, unsigned unit, bool is_scalar)
{
    return (has_unit(&state->pending[PENDING_SS], unit) ||
                    (!is_scalar && has_unit(&state->pending[PENDING_SCALAR], unit))
                ? FLAG_SS
                : 0) |
           (has_unit(&state->pending[PENDING_SY], unit) ? FLAG_SY : 0);
}

static bool is_other_width(const State *state, unsigned unit, bool is_half)
{
    return has_unit(is_half ? &state->written_as_full : &state->written_as_half, unit);
}

static void need_source(const State *state, const AdrenoInstruction *instruction, unsigned source,
                        Needs *needs)
{
    bool is_half = source < MAX_SOURCES && instruction->sources[source].is_half;
    for (unsigned unit = needs->reads[source].first; unit < needs->reads[source].end; unit++) {
        needs->flags |=
            flags_for_result(state, unit, needs->is_scalar && !is_other_width(state, unit, is_half));
        if (state->settled[unit] <= needs->start)
            continue;
        int32_t longest = state->chip->delays.longest;
        int32_t delay = unit >= FIRST_SPECIAL_UNIT
                            ? longest
                            : (int32_t)adreno_delay(state->chip, instruction->opcode, source,
                                                    is_other_width(state, unit, is_half));
        int32_t lateness = instruction->opcode == OP_SWZ ? (int32_t)source : 0;
        needs->start = MAX(needs->start, state->settled[unit] - longest + delay - lateness);
    }
}

static void need_destinations(const State *state, bool is_half, Needs *needs)
{
    bool overwrites_source = false;
    for (unsigned i = 0; i < needs->write_count; i++) {
        for (unsigned unit = needs->writes[i].first; unit < needs->writes[i].end; unit++) {
            needs->flags |=
                flags_for_result(state, unit, needs->is_scalar && !is_other_width(state, unit, is_half));
            if (has_unit(&state->pending[SOURCES_SS], unit) ||
                (!needs->is_scalar && has_unit(&state->pending[SOURCES_SCALAR], unit)))
                needs->flags |= FLAG_SS;
            overwrites_source |= has_unit(&state->pending[SOURCES_EITHER], unit);
        }
    }
    if (overwrites_source && !(needs->flags & FLAG_SY))
        needs->flags |= FLAG_SS;
}

static bool reads_const(const AdrenoInstruction *instruction)
{
    for (unsigned i = 0; i < MAX_SOURCES; i++) {
        if (instruction->sources[i].kind == OPERAND_CONST ||
            instruction->sources[i].kind == OPERAND_RELATIVE_CONST)
            return true;
    }
    return false;
}

static void need_outputs(const State *state, const AdrenoLaunch *launch, Needs *needs)
{
    array_foreach (const AdrenoPort, port, &launch->outputs) {
        Span span = span_of(adreno_port_register(port), 0, adreno_mask_length(port->mask));
        for (unsigned unit = span.first; unit < span.end; unit++)
            needs->flags |= flags_for_result(state, unit, false);
    }
}

static void wait_for(State *state, uint32_t flags)
{
    if (flags & FLAG_SS)
        state->pending[PENDING_SS] = state->pending[SOURCES_SS] = state->pending[PENDING_SCALAR] =
            state->pending[SOURCES_SCALAR] = (Units){0};
    if (flags & FLAG_SY)
        state->pending[PENDING_SY] = (Units){0};
    state->const_flags &= ~flags;
    if (flags)
        state->pending[SOURCES_EITHER] = (Units){0};
}

static void add_span(Units *units, Span span)
{
    for (unsigned unit = span.first; unit < span.end; unit++)
        set_unit(units, unit, true);
}

static void issue(State *state, const AdrenoInstruction *instruction, const Needs *needs)
{
    AdrenoOpcode opcode = instruction->opcode;
    bool is_sy = adreno_has_trait(opcode, TRAIT_SY), is_shared = adreno_is_shared(instruction->destination);
    bool is_early_address = instruction->destination.value == REGISTER_A1 && instruction->sources[0].steps;
    bool is_late = adreno_is_asynchronous(opcode) || is_shared || needs->is_scalar || is_early_address;
    PendingKind sources = needs->is_scalar                                                ? SOURCES_SCALAR
                          : is_sy && !is_shared && !adreno_has_trait(opcode, TRAIT_STORE) ? SOURCES_EITHER
                                                                                          : SOURCES_SS;
    for (unsigned i = 0; is_late && i < needs->read_count; i++)
        add_span(&state->pending[sources], needs->reads[i]);

    for (unsigned i = 0; i < needs->write_count; i++) {
        if (is_sy)
            add_span(&state->pending[PENDING_SY], needs->writes[i]);
        if (is_late && (!is_sy || is_shared))
            add_span(&state->pending[needs->is_scalar && is_shared ? PENDING_SCALAR : PENDING_SS],
                     needs->writes[i]);
        for (unsigned unit = needs->writes[i].first; unit < needs->writes[i].end; unit++) {
            state->settled[unit] = is_late ? 0 : state->now + (int32_t)i + 1 + state->chip->delays.longest;
            set_unit(&state->written_as_half, unit, instruction->destination.is_half);
            set_unit(&state->written_as_full, unit, !instruction->destination.is_half);
        }
    }
    /* Mesa counts no cycle for the scalar ALU. */
    if (!is_shared && !needs->is_scalar)
        state->now += (int32_t)adreno_cycles(instruction);
    if (opcode == OP_STC || opcode == OP_STSC || opcode == OP_LDC_K)
        state->const_flags |= is_sy ? FLAG_SY : FLAG_SS;
    state->forced_flags =
        adreno_category(opcode) == CATEGORY_BARRIER && opcode != OP_ALIAS ? FLAG_SS | FLAG_SY : 0;
}

/* ---- The walk over all paths ---- */

typedef struct {
    AdrenoGenerator *generator;
    Summary **summaries; /* by label */
    State state;
    /* The shared registers as the branches left them whose targets are still ahead. */
    uint64_t passing[PENDING_KINDS], passing_halves, passing_fulls;
    uint32_t farthest_target; /* a line */
    AdrenoLines result;
} Waiter;

static bool can_carry_ss(AdrenoOpcode opcode)
{
    return !adreno_is_asynchronous(opcode) || adreno_category(opcode) == CATEGORY_SFU || opcode == OP_ALIAS;
}

static void append_nops(Waiter *waiter, const AdrenoLine *before, int32_t cycles, uint32_t flags)
{
    waiter->state.now += cycles;
    for (; cycles > 0; cycles -= LONGEST_NOP, flags = 0) {
        AdrenoInstruction nop = {.opcode = OP_NOP, .repeat = MIN(cycles, LONGEST_NOP) - 1, .flags = flags};
        adreno_add_line(&(AdrenoLineBuilder){&waiter->result, *before}, nop);
    }
}

/* The line follows so many aliases, which are not yet appended. */
static void append_instruction(Waiter *waiter, const AdrenoLine *line, unsigned aliases)
{
    State *state = &waiter->state;
    const AdrenoInstruction *instruction = &line->instruction;
    Needs needs;
    find_spans(instruction, &needs);
    if (aliases)
        apply_aliases(line, aliases, &needs);
    needs.is_scalar = state->chip->has_scalar_alu && adreno_runs_on_scalar_alu(instruction);
    needs.flags = state->forced_flags | (instruction->flags & (FLAG_SS | FLAG_SY));
    needs.start = state->now;
    for (unsigned i = 0; i < needs.read_count; i++)
        need_source(state, instruction, i, &needs);
    need_destinations(state, instruction->destination.is_half, &needs);
    if (state->const_flags && reads_const(instruction))
        needs.flags |= state->const_flags;
    if (instruction->opcode == OP_END || instruction->opcode == OP_CHMASK)
        need_outputs(state, waiter->generator->launch, &needs);
    wait_for(state, needs.flags);

    uint32_t on_nop = can_carry_ss(instruction->opcode) ? 0 : needs.flags & FLAG_SS;
    append_nops(waiter, line, MAX(needs.start - state->now, on_nop ? 1 : 0), on_nop);
    issue(state, instruction, &needs);
    for (const AdrenoLine *next = line - aliases; next <= line; next++)
        array_push(waiter->result.arena, &waiter->result, *next);
    AdrenoInstruction *appended = &waiter->result.items[waiter->result.count - 1].instruction;
    appended->flags = (appended->flags | needs.flags) & ~on_nop;
    /* As in Turnip, nothing may come between this and its wait. */
    if (instruction->opcode == OP_RESINFO && instruction->destination.value != REGISTER_NONE) {
        wait_for(state, FLAG_SS);
        append_nops(waiter, line, 1, FLAG_SS);
    }
}

/* Returns whether the label learned something new. */
static bool flow_to(Waiter *waiter, uint32_t label)
{
    const State *state = &waiter->state;
    bool is_new = !waiter->summaries[label];
    if (is_new)
        waiter->summaries[label] = arena_new(waiter->generator->shader->scratch, Summary);
    Summary *summary = waiter->summaries[label];
    for (unsigned kind = 0; kind < PENDING_KINDS; kind++)
        is_new |= merge_units(&summary->pending[kind], &state->pending[kind]);
    is_new |= (state->forced_flags & ~summary->forced_flags) != 0;
    summary->forced_flags |= state->forced_flags;

    Units half = {0}, full = {0}, written = state->written_as_half;
    merge_units(&written, &state->written_as_full);
    Bitset candidates = {written.words, UNITS}; /* no other unit is unsettled */
    bitset_foreach (unit, &candidates) {
        int32_t remaining = state->settled[unit] - state->now;
        if (remaining <= 0)
            continue;
        is_new |= remaining > summary->settled[unit];
        summary->settled[unit] = MAX(summary->settled[unit], remaining);
        set_unit(&half, unit, has_unit(&state->written_as_half, unit));
        set_unit(&full, unit, has_unit(&state->written_as_full, unit));
    }
    /* The width of a scalar result matters until it is waited for. */
    for (unsigned i = 0; i < UNIT_WORDS; i++) {
        half.words[i] |= state->written_as_half.words[i] & state->pending[PENDING_SCALAR].words[i];
        full.words[i] |= state->written_as_full.words[i] & state->pending[PENDING_SCALAR].words[i];
    }
    is_new |= merge_units(&summary->written_as_half, &half);
    return merge_units(&summary->written_as_full, &full) || is_new;
}

static void enter(State *state, const Summary *summary)
{
    memcpy(state->pending, summary->pending, sizeof state->pending);
    state->written_as_half = summary->written_as_half;
    state->written_as_full = summary->written_as_full;
    state->forced_flags = summary->forced_flags;
    state->now = 0;
    state->is_reached = true;
    for (unsigned unit = 0; unit < UNITS; unit++)
        state->settled[unit] = summary->settled[unit];
}

static void start(Waiter *waiter)
{
    const AdrenoLaunch *launch = waiter->generator->launch;
    waiter->state = (State){waiter->generator->chip, .is_reached = true};
    /* The stage before may have left anything under way. */
    waiter->state.forced_flags = launch->continues ? FLAG_SS | FLAG_SY : 0;
    waiter->result.count = waiter->farthest_target = 0;
    array_foreach (const AdrenoPort, port, &launch->inputs) {
        for (unsigned mask = port->mask; mask && port->kind == ADRENO_INPUT_PREFETCH; mask &= mask - 1)
            add_span(&waiter->state.pending[PENDING_SY],
                     span_of(adreno_port_register(port), __builtin_ctz(mask), 1));
    }
}

/* What names a label and has no predicate sends every fiber there, as a jump and an else do. */
static bool falls_through(const AdrenoLine *line)
{
    const AdrenoInstruction *instruction = &line->instruction;
    return !adreno_names_label(line) || instruction->sources[0].kind != OPERAND_NONE ||
           instruction->opcode == OP_SHPS || instruction->opcode == OP_GETONE ||
           instruction->opcode == OP_GETLAST;
}

static void pass_over_labels(Waiter *waiter, uint32_t line, uint32_t target)
{
    const State *state = &waiter->state;
    uint64_t kept = waiter->farthest_target > line ? UINT64_MAX : 0,
             scalar = state->pending[PENDING_SCALAR].words[SHARED_WORD];
    for (unsigned kind = 0; kind < PENDING_KINDS; kind++)
        waiter->passing[kind] = (waiter->passing[kind] & kept) | state->pending[kind].words[SHARED_WORD];
    waiter->passing_halves =
        (waiter->passing_halves & kept) | (state->written_as_half.words[SHARED_WORD] & scalar);
    waiter->passing_fulls =
        (waiter->passing_fulls & kept) | (state->written_as_full.words[SHARED_WORD] & scalar);
    waiter->farthest_target = MAX(waiter->farthest_target, MAX(target, line + 2));
}

static void reach_label(Waiter *waiter, uint32_t line, uint32_t label)
{
    State *state = &waiter->state;
    if (state->is_reached)
        flow_to(waiter, label);
    if (waiter->summaries[label])
        enter(state, waiter->summaries[label]);
    if (line >= waiter->farthest_target)
        return;
    for (unsigned kind = 0; kind < PENDING_KINDS; kind++)
        state->pending[kind].words[SHARED_WORD] |= waiter->passing[kind];
    state->written_as_half.words[SHARED_WORD] |= waiter->passing_halves;
    state->written_as_full.words[SHARED_WORD] |= waiter->passing_fulls;
}

/* Returns whether a loop brought new hazards to its start, so that the walk has to be repeated. */
static bool walk(Waiter *waiter, const AdrenoLines *lines, const uint32_t *positions)
{
    bool must_repeat = false;
    start(waiter);
    for (uint32_t i = 0, aliases = 0; i < lines->count; i++) {
        const AdrenoLine *line = &lines->items[i];
        if (adreno_is_label(line)) {
            reach_label(waiter, i, line->label);
            array_push(waiter->result.arena, &waiter->result, *line);
        } else if (adreno_is_texture_alias(&line->instruction)) {
            aliases++;
        } else {
            append_instruction(waiter, line, aliases);
            aliases = 0;
            if (adreno_names_label(line)) {
                must_repeat |= flow_to(waiter, line->label) && positions[line->label] < i;
                pass_over_labels(waiter, i, positions[line->label]);
            }
            waiter->state.is_reached = falls_through(line);
        }
    }
    return must_repeat;
}

void adreno_insert_waits(AdrenoGenerator *generator)
{
    AdrenoLines *lines = &generator->lines;
    Arena *scratch = generator->shader->scratch;
    Waiter *waiter = arena_new(scratch, Waiter);
    waiter->generator = generator;
    waiter->summaries = arena_array(scratch, Summary *, lines->label_count);
    waiter->result = (AdrenoLines){lines->arena, .label_count = lines->label_count};
    array_reserve(lines->arena, &waiter->result, lines->count + lines->count / 2);
    const uint32_t *positions = adreno_find_labels(scratch, lines);
    while (walk(waiter, lines, positions)) {
    }
    *lines = waiter->result;
}
