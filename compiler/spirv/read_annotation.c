/* Names and decorations. */
#include "spirv/fast_math.h"
#include "spirv/reader.h"

static Notes *notes_of(Reader *reader, uint32_t id)
{
    Notes **notes = &reader->ids[id].notes;
    if (!*notes)
        *notes = arena_new(reader->scratch, Notes);
    return *notes;
}

const IrAnnotations *reader_annotations(const Reader *reader, uint32_t id)
{
    const Notes *notes = reader->ids[id].notes;
    if (!notes || (!notes->annotations.name && !notes->annotations.decorations))
        return NULL;
    return arena_copy(reader->shader->arena, &notes->annotations, 1, sizeof notes->annotations);
}

/* Sorts the list by member, so that a look-up does not slow down with the size of the struct. */
static void group_by_member(Reader *reader, IrAnnotations *annotations, uint32_t member_count)
{
    IrDecoration **firsts = arena_array(reader->shader->arena, IrDecoration *, member_count + 1);
    IrDecoration **lasts = arena_array(reader->scratch, IrDecoration *, member_count + 1);
    for (IrDecoration *decoration = annotations->decorations; decoration; decoration = decoration->next) {
        uint32_t row = decoration->member + 1;
        *(lasts[row] ? &lasts[row]->next : &firsts[row]) = decoration;
        lasts[row] = decoration;
    }
    annotations->decorations = NULL;
    for (uint32_t row = member_count + 1; row-- > 0;) {
        if (lasts[row]) {
            lasts[row]->next = annotations->decorations;
            annotations->decorations = firsts[row];
        }
    }
    annotations->member_count = member_count;
    annotations->member_decorations = firsts + 1;
}

const IrAnnotations *reader_struct_annotations(Reader *reader, uint32_t id, uint32_t member_count)
{
    const Notes *notes = reader->ids[id].notes;
    if (!notes)
        return NULL;
    Arena *arena = reader->shader->arena;
    IrAnnotations *annotations = arena_copy(arena, &notes->annotations, 1, sizeof *annotations);
    group_by_member(reader, annotations, member_count);
    if (notes->member_names.count)
        annotations->member_names = arena_array(arena, const char *, member_count);
    for (uint32_t i = 0; i < notes->member_names.count; i++) {
        const uint32_t *instruction = notes->member_names.items[i];
        annotations->member_names[instruction[2]] = (const char *)&instruction[3];
    }
    return annotations;
}

/* Returns whether the decoration needs no entry in the list. */
static bool absorb(Notes *notes, const IrDecoration *decoration)
{
    switch (decoration->kind) {
    case SpvDecorationNoContraction: notes->flags |= IR_FLAG_NO_CONTRACTION; return true;
    case SpvDecorationRelaxedPrecision: notes->flags |= IR_FLAG_RELAXED; return true;
    case SpvDecorationNonUniform: notes->flags |= IR_FLAG_NON_UNIFORM; return true;
    case SpvDecorationFPFastMathMode:
        notes->has_freedoms = true;
        notes->freedoms = spirv_freedoms_of_mode(decoration->literals[0]);
        return true;
    /* Promises about one value, which a pass that merges it with another could make false. */
    case SpvDecorationUniform:
    case SpvDecorationUniformId:
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap: return true;
    default: return false;
    }
}

static void decorate(Reader *reader, uint32_t target, IrDecoration decoration)
{
    Notes *notes = notes_of(reader, target);
    if (decoration.member == IR_NO_MEMBER && absorb(notes, &decoration))
        return;
    reader->has_promises |=
        decoration.kind == SpvDecorationVolatile || decoration.kind == SpvDecorationCoherent;

    decoration.next = NULL;
    IrDecoration *entry = arena_copy(reader->shader->arena, &decoration, 1, sizeof decoration);
    *(notes->last_decoration ? &notes->last_decoration->next : &notes->annotations.decorations) = entry;
    notes->last_decoration = entry;
    if (entry->opcode == SpvOpDecorateId) {
        if (entry->literal_count != 1)
            ir_unsupported(reader->shader, "decoration %s", spirv_enumerant_name("Decoration", entry->kind));
        array_push(reader->scratch, &reader->id_decorations, (IdDecoration){entry, entry->literals[0]});
    }
}

static void read_decoration(Reader *reader, const uint32_t *instruction, SpvOp opcode, bool has_member)
{
    uint32_t first_literal = 3 + has_member;
    decorate(reader, instruction[1],
             (IrDecoration){
                 .opcode = opcode,
                 .member = has_member ? (int32_t)instruction[2] : IR_NO_MEMBER,
                 .kind = instruction[first_literal - 1],
                 .literals = instruction + first_literal,
                 .literal_count = spirv_length(instruction) - first_literal,
             });
}

static void apply_group(Reader *reader, const uint32_t *instruction, bool has_members)
{
    const Notes *group = notes_of(reader, instruction[1]);
    for (uint32_t i = 2; i < spirv_length(instruction); i += 1 + has_members) {
        int32_t member = has_members ? (int32_t)instruction[i + 1] : IR_NO_MEMBER;
        for (const IrDecoration *shared = group->annotations.decorations; shared; shared = shared->next) {
            IrDecoration decoration = *shared;
            decoration.member = member;
            decorate(reader, instruction[i], decoration);
        }
        Notes *notes = notes_of(reader, instruction[i]);
        if (!has_members) {
            notes->flags |= group->flags;
            notes->has_freedoms |= group->has_freedoms;
            notes->freedoms |= group->freedoms;
        } else if (group->flags & IR_FLAG_RELAXED) {
            decorate(reader, instruction[i],
                     (IrDecoration){
                         .opcode = SpvOpDecorate, .member = member, .kind = SpvDecorationRelaxedPrecision});
        }
    }
}

void read_annotation(Reader *reader, const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    switch (opcode) {
    case SpvOpName: notes_of(reader, instruction[1])->annotations.name = (const char *)&instruction[2]; break;
    case SpvOpMemberName: {
        Notes *notes = notes_of(reader, instruction[1]);
        array_push(reader->scratch, &notes->member_names, instruction);
        break;
    }
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString: read_decoration(reader, instruction, opcode, false); break;
    case SpvOpMemberDecorate: read_decoration(reader, instruction, SpvOpDecorate, true); break;
    case SpvOpMemberDecorateIdEXT: read_decoration(reader, instruction, SpvOpDecorateId, true); break;
    case SpvOpMemberDecorateString: read_decoration(reader, instruction, SpvOpDecorateString, true); break;
    case SpvOpGroupDecorate: apply_group(reader, instruction, false); break;
    case SpvOpGroupMemberDecorate: apply_group(reader, instruction, true); break;
    default: break;
    }
}
