/* The chip has no interlocks: this pass inserts every delay, (ss) and (sy).
 *
 * Registers belong to a fiber, so their hazards follow its path through the branches. Shared registers and
 * the const file belong to the wave, but only straight stretches of code write them. */
#include "adreno/machine.h"

#include <string.h>

enum {
    SHARED_UNITS = A6_REGISTER_COUNT * FULL,
    SPECIAL_UNITS = SHARED_UNITS + (A6_SHARED_END - A6_FIRST_SHARED) * FULL,
    UNITS = SPECIAL_UNITS + A6_NO_REGISTER - A6_A0,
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
    PENDING_KINDS,
} PendingKind;

typedef struct {
    Units pending[PENDING_KINDS];
    /* The cycle after an ALU wrote the unit, plus ADRENO_LONG_DELAY: from then on anything may read it. */
    int32_t settled[UNITS];
    Units written_as_half;
    Units written_as_full;
    int32_t now;
    uint32_t forced_flags; /* for the next instruction */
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
        return (Span){SPECIAL_UNITS, SPECIAL_UNITS + 1};
    unsigned number = operand.value + skip;
    if (operand.kind != OPERAND_REGISTER || number >= A6_NO_REGISTER)
        return (Span){0, 0};
    if (number >= A6_A0)
        return (Span){SPECIAL_UNITS + number - A6_A0, SPECIAL_UNITS + number - A6_A0 + 1};
    unsigned width = operand.is_half ? HALF : FULL;
    return (Span){number * width, (number + count) * width};
}

/* What one instruction touches. */
typedef struct {
    Span reads[A6_MAX_SOURCES + 1], writes[4];
    unsigned write_count;
    uint32_t flags;
    int32_t start; /* the earliest cycle */
} Needs;

static void find_spans(const AdrenoInstruction *instruction, Needs *needs)
{
    for (unsigned i = 0; i < A6_MAX_SOURCES; i++) {
        if (instruction->sources[i].kind != OPERAND_NONE)
            needs->reads[i] = span_of(instruction->sources[i], 0, adreno_source_size(instruction, i));
    }
    if (adreno_reads_a1(instruction))
        needs->reads[A6_MAX_SOURCES] = span_of(adreno_register(A6_A1, true), 0, 1);
    for (unsigned mask = adreno_written_mask(instruction); mask; mask &= mask - 1)
        needs->writes[needs->write_count++] = span_of(instruction->destination, __builtin_ctz(mask), 1);
    if (instruction->opcode == A6_SWZ) {
        needs->writes[needs->write_count++] = needs->reads[2];
        needs->reads[2] = (Span){0, 0};
    }
}

static uint32_t flags_for_result(const State *state, unsigned unit)
{
    return (has_unit(&state->pending[PENDING_SS], unit) ? A6_SS : 0) |
           (has_unit(&state->pending[PENDING_SY], unit) ? A6_SY : 0);
}

static void need_source(const State *state, const AdrenoInstruction *instruction, unsigned source,
                        Needs *needs)
{
    bool is_half = source < A6_MAX_SOURCES && instruction->sources[source].is_half;
    for (unsigned unit = needs->reads[source].first; unit < needs->reads[source].end; unit++) {
        needs->flags |= flags_for_result(state, unit);
        if (state->settled[unit] <= needs->start)
            continue;
        bool is_other_width = has_unit(is_half ? &state->written_as_full : &state->written_as_half, unit);
        int32_t delay = unit >= SPECIAL_UNITS
                            ? ADRENO_LONG_DELAY
                            : (int32_t)adreno_delay(instruction->opcode, source, is_other_width);
        int32_t lateness = instruction->opcode == A6_SWZ ? (int32_t)source : 0;
        needs->start = MAX(needs->start, state->settled[unit] - ADRENO_LONG_DELAY + delay - lateness);
    }
}

static void need_destinations(const State *state, Needs *needs)
{
    bool overwrites_source = false;
    for (unsigned i = 0; i < needs->write_count; i++) {
        for (unsigned unit = needs->writes[i].first; unit < needs->writes[i].end; unit++) {
            needs->flags |=
                flags_for_result(state, unit) | (has_unit(&state->pending[SOURCES_SS], unit) ? A6_SS : 0);
            overwrites_source |= has_unit(&state->pending[SOURCES_EITHER], unit);
        }
    }
    if (overwrites_source && !(needs->flags & A6_SY))
        needs->flags |= A6_SS;
}

static void need_outputs(const State *state, const AdrenoLaunch *launch, Needs *needs)
{
    for (uint32_t i = 0; i < launch->outputs.count; i++) {
        const AdrenoPort *port = &launch->outputs.items[i];
        Span span =
            span_of(adreno_register(port->first_register, port->is_half), 0, adreno_mask_length(port->mask));
        for (unsigned unit = span.first; unit < span.end; unit++)
            needs->flags |= flags_for_result(state, unit);
    }
}

static void wait_for(State *state, uint32_t flags)
{
    if (flags & A6_SS)
        state->pending[PENDING_SS] = state->pending[SOURCES_SS] = (Units){0};
    if (flags & A6_SY)
        state->pending[PENDING_SY] = (Units){0};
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
    bool is_sy = adreno_has_trait(instruction->opcode, TRAIT_SY);
    bool is_late = adreno_category(instruction->opcode) >= 4 || adreno_is_shared(instruction->destination);
    for (unsigned i = 0; i < A6_MAX_SOURCES + 1 && is_late; i++)
        add_span(&state->pending[is_sy && !adreno_has_trait(instruction->opcode, TRAIT_STORE) ? SOURCES_EITHER
                                                                                              : SOURCES_SS],
                 needs->reads[i]);

    for (unsigned i = 0; i < needs->write_count; i++) {
        if (is_late)
            add_span(&state->pending[is_sy ? PENDING_SY : PENDING_SS], needs->writes[i]);
        for (unsigned unit = needs->writes[i].first; unit < needs->writes[i].end; unit++) {
            state->settled[unit] = is_late ? 0 : state->now + (int32_t)i + 1 + ADRENO_LONG_DELAY;
            set_unit(&state->written_as_half, unit, instruction->destination.is_half);
            set_unit(&state->written_as_full, unit, !instruction->destination.is_half);
        }
    }
    /* Mesa counts no cycle for the scalar ALU. */
    if (!adreno_is_shared(instruction->destination))
        state->now += (int32_t)adreno_cycles(instruction);
    state->forced_flags = adreno_category(instruction->opcode) == 7 ? A6_SS | A6_SY : 0;
}

typedef struct {
    AdrenoGenerator *generator;
    Summary **summaries; /* by label */
    State state;
    AdrenoCode result;
} Waiter;

static void append_nops(Waiter *waiter, uint32_t location, int32_t cycles, uint32_t flags)
{
    waiter->state.now += cycles;
    for (; cycles > 0; cycles -= LONGEST_NOP, flags = 0) {
        AdrenoInstruction nop = {.opcode = A6_NOP, .repeat = MIN(cycles, LONGEST_NOP) - 1, .flags = flags};
        array_push(waiter->generator->arena, &waiter->result.lines, (AdrenoLine){nop, false, location});
    }
}

static void append_instruction(Waiter *waiter, AdrenoLine line)
{
    State *state = &waiter->state;
    AdrenoInstruction *instruction = &line.instruction;
    Needs needs = {.flags = state->forced_flags | (instruction->flags & (A6_SS | A6_SY)),
                   .start = state->now};
    find_spans(instruction, &needs);
    for (unsigned i = 0; i < ARRAY_SIZE(needs.reads); i++)
        need_source(state, instruction, i, &needs);
    need_destinations(state, &needs);
    if (instruction->opcode == A6_END)
        need_outputs(state, waiter->generator->launch, &needs);
    wait_for(state, needs.flags);

    /* Categories 5 to 7 have no (ss) of their own. */
    uint32_t on_nop = adreno_category(instruction->opcode) >= 5 ? needs.flags & A6_SS : 0;
    append_nops(waiter, line.location, MAX(needs.start - state->now, on_nop ? 1 : 0), on_nop);
    instruction->flags |= needs.flags & ~on_nop;
    issue(state, instruction, &needs);
    array_push(waiter->generator->arena, &waiter->result.lines, line);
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

    Units half = {0}, full = {0};
    for (unsigned unit = 0; unit < UNITS; unit++) {
        int32_t remaining = state->settled[unit] - state->now;
        if (remaining <= 0)
            continue;
        is_new |= remaining > summary->settled[unit];
        summary->settled[unit] = MAX(summary->settled[unit], remaining);
        set_unit(&half, unit, has_unit(&state->written_as_half, unit));
        set_unit(&full, unit, has_unit(&state->written_as_full, unit));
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
    waiter->state = (State){.is_reached = true};
    waiter->result.lines.count = 0;
    for (uint32_t i = 0; i < launch->inputs.count; i++) {
        const AdrenoPort *port = &launch->inputs.items[i];
        for (unsigned mask = port->mask; mask && port->kind == ADRENO_INPUT_PREFETCH; mask &= mask - 1)
            add_span(&waiter->state.pending[PENDING_SY],
                     span_of(adreno_register(port->first_register, port->is_half), __builtin_ctz(mask), 1));
    }
}

/* Returns whether a loop brought new hazards to its start, so that the walk has to be repeated. */
static bool walk(Waiter *waiter, const AdrenoCode *code)
{
    Bitset passed = bitset_new(waiter->generator->shader->scratch, code->label_count);
    bool must_repeat = false;
    start(waiter);
    for (uint32_t i = 0; i < code->lines.count; i++) {
        AdrenoLine line = code->lines.items[i];
        uint32_t label = line.instruction.offset;
        if (line.instruction.opcode == A6_LABEL) {
            if (waiter->state.is_reached)
                flow_to(waiter, label);
            if (waiter->summaries[label])
                enter(&waiter->state, waiter->summaries[label]);
            bitset_add(&passed, label);
            array_push(waiter->generator->arena, &waiter->result.lines, line);
            continue;
        }
        append_instruction(waiter, line);
        if (adreno_has_label(&line.instruction))
            must_repeat |= flow_to(waiter, label) && bitset_has(&passed, label);
        /* What has a label and no predicate sends every fiber there, as a jump and an else do. */
        waiter->state.is_reached = !adreno_has_label(&line.instruction) ||
                                   line.instruction.sources[0].kind != OPERAND_NONE ||
                                   line.instruction.opcode == A6_SHPS || line.instruction.opcode == A6_GETONE;
    }
    return must_repeat;
}

void adreno_insert_waits(AdrenoGenerator *generator, AdrenoCode *code)
{
    Arena *scratch = generator->shader->scratch;
    Waiter *waiter = arena_new(scratch, Waiter);
    waiter->generator = generator;
    waiter->summaries = arena_array(scratch, Summary *, code->label_count);
    waiter->result.label_count = code->label_count;
    array_reserve(generator->arena, &waiter->result.lines, code->lines.count + code->lines.count / 2);
    while (walk(waiter, code)) {
    }
    *code = waiter->result;
    arena_reset(scratch);
}
