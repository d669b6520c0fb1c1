#include "backend/machine/coalesce.h"

/* Keeps the time linear. */
enum { MOST_SEGMENTS = 96 };

typedef struct {
    MachineProgram *program;
    MachineMember *members;
    uint32_t position;
    bool is_for_renaming; /* a group's values must be alike */
} Coalescer;

/* ---- Groups of one ---- */

static void make_group(const Coalescer *coalescer, MachineValue value)
{
    if (!value || coalescer->members[value].group)
        return;
    MachineClass class = machine_value(coalescer->program, value)->class;
    MachineGroup *group = coalescer->members[value].group =
        arena_new(coalescer->program->scratch, MachineGroup);
    group->member_count = 1;
    group->high = class.size;
    group->limit = (class.limit ? class.limit : MACHINE_MAX_UNITS) - class.size;
    group->file = class.file;
    group->alignment = class.alignment;
}

static bool moves_operands(const MachineInstruction *instruction)
{
    return instruction->opcode == MACHINE_PHI || machine_is_copy(instruction);
}

static void make_groups(const Coalescer *coalescer, const MachineInstruction *instruction)
{
    const MachineProgram *program = coalescer->program;
    bool is_link = moves_operands(instruction);
    machine_foreach_definition (definition, instruction) {
        const MachineFile *file = &program->target->files[definition->file];
        bool is_fixed = definition->is_fixed && definition->reg < file->allocatable;
        if (machine_is_tied(definition))
            make_group(coalescer, instruction->operands[definition->tie - 1].value);
        if (is_link || is_fixed || machine_is_tied(definition) || definition->size > file->widest_move ||
            machine_value(program, definition->value)->is_variable)
            make_group(coalescer, definition->value);
        if (is_fixed && definition->value) {
            coalescer->members[definition->value].group->has_base = true;
            coalescer->members[definition->value].group->base = definition->reg;
        }
    }
    for (unsigned i = 0; is_link && i < instruction->operand_count; i++)
        make_group(coalescer, instruction->operands[i].value);
}

static void open_segment(const Coalescer *coalescer, MachineValue value, uint32_t start)
{
    MachineGroup *group = coalescer->members[value].group;
    if (!group)
        return;
    if (!group->segments.count)
        group->start = start;
    else if (group->segments.items[group->segments.count - 1].end == start)
        return;
    array_push(coalescer->program->scratch, &group->segments,
               (MachineSegment){start, start + 1, 0, group->high, false});
}

static void close_segment(const Coalescer *coalescer, MachineValue value, const MachineInstruction *reader)
{
    MachineGroup *group = coalescer->members[value].group;
    if (!group)
        return;
    MachineSegment *segment = &group->segments.items[group->segments.count - 1];
    segment->end = coalescer->position;
    segment->stays_busy =
        reader && !machine_is_pseudo(reader) && coalescer->program->target->timing(reader).is_asynchronous;
    /* Passing through an empty arm, it is in the way of nothing. */
    group->segments.count -= !reader && segment->start == segment->end && group->segments.count > 1;
}

static void guard_unused_parts(const Coalescer *coalescer, const MachineInstruction *split)
{
    MachineGroup *group = coalescer->members[split->operands->value].group;
    if (!group)
        return;
    MachineSegment segment = {coalescer->position, coalescer->position, split->operands->offset, 0, true};
    machine_foreach_definition (part, split) {
        segment.offset += segment.size;
        segment.size = part->size;
        /* A variable's next life would be taken for a continuation. */
        if (part->is_unused && !machine_value(coalescer->program, split->operands->value)->is_variable)
            array_push(coalescer->program->scratch, &group->segments, segment);
    }
}

static void find_segments(Coalescer *coalescer, const MachineBlock *block)
{
    uint32_t start = coalescer->position;
    Words arriving = machine_arriving_values(block);
    for (uint32_t i = 0; i < arriving.count; i++)
        open_segment(coalescer, arriving.items[i], start);
    machine_foreach_instruction (instruction, block) {
        bool is_phi = instruction->opcode == MACHINE_PHI;
        machine_foreach_operand (operand, instruction) {
            if (operand->is_killed && !is_phi)
                close_segment(coalescer, operand->value, instruction);
        }
        machine_foreach_definition (definition, instruction) {
            if (!definition->is_unused || !machine_is_copy(instruction))
                open_segment(coalescer, definition->value, is_phi ? start : coalescer->position);
        }
        if (machine_splits_pending_result(instruction))
            guard_unused_parts(coalescer, instruction);
        coalescer->position++;
    }
    Words departing = machine_departing_values(block);
    for (uint32_t i = 0; i < departing.count; i++)
        close_segment(coalescer, departing.items[i], NULL);
}

/* ---- Merging ---- */

/* Makes the value that names the group the member's parent. */
static const MachineMember *find(MachineMember *members, MachineValue value)
{
    MachineMember *member = &members[value];
    while (members[member->parent].parent != member->parent) {
        member->offset += members[member->parent].offset;
        member->parent = members[member->parent].parent;
    }
    return member;
}

/* `shift` is the distance from the base of `a` to that of `b`, here and below. */
static bool interfere(const MachineGroup *a, const MachineGroup *b, int shift)
{
    for (uint32_t j = 0; j < b->segments.count; j++) {
        MachineSegment theirs = b->segments.items[j];
        for (uint32_t i = 0; i < a->segments.count; i++) {
            const MachineSegment *ours = &a->segments.items[i];
            if (ours->start < theirs.end && theirs.start < ours->end &&
                ours->offset < theirs.offset + shift + theirs.size &&
                theirs.offset + shift < ours->offset + ours->size)
                return true;
        }
    }
    return false;
}

/* A group that grows past half the demand would be hard to place. */
static bool can_merge(const MachineProgram *program, const MachineGroup *a, const MachineGroup *b, int shift)
{
    int low = MIN(a->low, b->low + shift);
    int high = MAX(a->high, b->high + shift);
    int growth = high - low - MAX(a->high - a->low, b->high - b->low);
    bool has_base = a->has_base || b->has_base;
    int base = a->has_base ? a->base : b->base - shift;
    if (a->file != b->file || shift % b->alignment || a->limit + low < 0 || b->limit - shift + low < 0 ||
        (growth && high - low > (int)program->demand.units[a->file] / 2))
        return false;
    if (has_base &&
        (base + low < 0 || base % a->alignment || base + high > (int)program->demand.units[a->file] ||
         (b->has_base && b->base != base + shift)))
        return false;
    return a->segments.count + b->segments.count <= MOST_SEGMENTS && !interfere(a, b, shift);
}

static void add_segment(const Coalescer *coalescer, MachineGroup *group, MachineSegment segment)
{
    for (uint32_t i = group->segments.count; i--;) {
        const MachineSegment *other = &group->segments.items[i];
        if (other->offset != segment.offset || other->size != segment.size ||
            (other->end != segment.start && other->start != segment.end))
            continue;
        segment.stays_busy = other->end > segment.end ? other->stays_busy : segment.stays_busy;
        segment.start = MIN(segment.start, other->start);
        segment.end = MAX(segment.end, other->end);
        MachineSegment last = array_pop(&group->segments);
        group->segments.items[i] = last;
    }
    array_push(coalescer->program->scratch, &group->segments, segment);
}

static void absorb(const Coalescer *coalescer, MachineGroup *a, const MachineGroup *b, int shift)
{
    for (uint32_t i = 0; i < b->segments.count; i++) {
        MachineSegment segment = b->segments.items[i];
        segment.offset += shift;
        add_segment(coalescer, a, segment);
    }
    a->start = MIN(a->start, b->start);
    a->member_count += b->member_count;
    a->has_copies |= b->has_copies;
    a->low = MIN(a->low, b->low + shift);
    a->high = MAX(a->high, b->high + shift);
    a->limit = MIN(a->limit, b->limit - shift);
    if (b->has_base) {
        a->has_base = true;
        a->base = b->base - shift;
    }
}

/* Tries to have `second` start `distance` units after `first` does. */
static void join(const Coalescer *coalescer, MachineValue first, MachineValue second, int distance)
{
    const MachineMember *from = find(coalescer->members, first);
    const MachineMember *to = find(coalescer->members, second);
    MachineMember *a = &coalescer->members[from->parent];
    MachineMember *b = &coalescer->members[to->parent];
    int shift = from->offset + distance - to->offset;
    if (a == b)
        return;
    /* The base must suit the strictest alignment. */
    if (a->group->alignment != b->group->alignment ? a->group->alignment < b->group->alignment
                                                   : a->group->member_count < b->group->member_count) {
        MachineMember *larger = b;
        b = a;
        a = larger;
        shift = -shift;
    }
    if (!can_merge(coalescer->program, a->group, b->group, shift))
        return;
    absorb(coalescer, a->group, b->group, shift);
    *b = (MachineMember){.parent = a->parent, .offset = shift};
}

static void link(const Coalescer *coalescer, const MachineOperand *operand,
                 const MachineDefinition *definition, int distance)
{
    if (!operand->value || !operand->is_killed || !definition->value || definition->is_unused)
        return;
    if (!coalescer->is_for_renaming ||
        machine_same_class(coalescer->program, operand->value, definition->value))
        join(coalescer, operand->value, definition->value, operand->offset + distance);
    coalescer->members[find(coalescer->members, operand->value)->parent].group->has_copies = true;
}

/* Some have been optimized away. */
static void link_neighbours(const Coalescer *coalescer)
{
    const Words *pairs = &coalescer->program->neighbours;
    for (const MachineValue *pair = pairs->items; pair != pairs->items + pairs->count; pair += 2) {
        MachineMember *members = coalescer->members;
        if (members[find(members, pair[0])->parent].group->segments.count &&
            members[find(members, pair[1])->parent].group->segments.count)
            join(coalescer, pair[0], pair[1], machine_value(coalescer->program, pair[0])->class.size);
    }
}

/* In the order in which they are tried. */
typedef enum { PARTS, BACK_EDGES, OTHER_EDGES, VECTORS, LINK_KINDS } LinkKind;

static void link_instruction(const Coalescer *coalescer, const MachineInstruction *instruction, LinkKind kind)
{
    const MachineOperand *operands = instruction->operands;
    const MachineDefinition *definitions = instruction->definitions;
    int offset = 0;
    if (instruction->opcode == MACHINE_PHI) {
        const MachineBlocks *predecessors = &instruction->block->predecessors[machine_phi_graph(instruction)];
        for (unsigned i = 0; i < instruction->operand_count; i++) {
            if (kind ==
                (predecessors->items[i]->index >= instruction->block->index ? BACK_EDGES : OTHER_EDGES))
                link(coalescer, &operands[i], definitions, 0);
        }
    } else if (instruction->opcode == MACHINE_COLLECT) {
        for (unsigned i = 0; kind == VECTORS && i < instruction->operand_count; offset += operands[i++].size)
            link(coalescer, &operands[i], definitions, -offset);
    } else {
        for (unsigned i = 0; kind == PARTS && i < instruction->definition_count;
             offset += definitions[i++].size) {
            if (instruction->opcode == MACHINE_SPLIT)
                link(coalescer, operands, &definitions[i], offset);
            else if (instruction->opcode == MACHINE_COPY)
                link(coalescer, &operands[i], &definitions[i], 0);
            else if (machine_is_tied(&definitions[i]))
                link(coalescer, &operands[definitions[i].tie - 1], &definitions[i], 0);
        }
    }
}

static Coalescer start_coalescer(MachineProgram *program)
{
    Coalescer coalescer = {program, arena_array(program->scratch, MachineMember, program->values.count),
                           .position = 1};
    for (MachineValue value = 0; value < program->values.count; value++)
        coalescer.members[value].parent = value;
    return coalescer;
}

typedef ARRAY(const MachineInstruction *) Links;

static MachineMember *merge_groups(Coalescer coalescer, Links links)
{
    MachineProgram *program = coalescer.program;
    machine_foreach_block (block, program)
        find_segments(&coalescer, block);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++) {
        for (uint32_t i = 0; i < links.count; i++)
            link_instruction(&coalescer, links.items[i], kind);
    }
    if (!coalescer.is_for_renaming)
        link_neighbours(&coalescer);
    for (MachineValue value = 0; value < program->values.count; value++)
        find(coalescer.members, value);
    return coalescer.members;
}

MachineMember *machine_coalesce(MachineProgram *program)
{
    Coalescer coalescer = start_coalescer(program);
    Links links = {0};
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            make_groups(&coalescer, instruction);
            bool is_link = moves_operands(instruction);
            machine_foreach_definition (definition, instruction)
                is_link |= machine_is_tied(definition);
            if (is_link)
                array_push(program->scratch, &links, instruction);
        }
    }
    array_foreach (const MachineValue, value, &program->neighbours)
        make_group(&coalescer, *value);
    return merge_groups(coalescer, links);
}

MachineMember *machine_coalesce_phis(MachineProgram *program, unsigned file)
{
    Coalescer coalescer = start_coalescer(program);
    coalescer.is_for_renaming = true;
    Links links = {0};
    machine_foreach_block (block, program) {
        machine_foreach_phi (phi, block) {
            if (phi->definitions->file != file)
                continue;
            make_groups(&coalescer, phi);
            array_push(program->scratch, &links, phi);
        }
    }
    return merge_groups(coalescer, links);
}
