/* Function bodies. */
#include "ir/cfg.h"
#include "ir/evaluate.h"
#include "spirv/fast_math.h"
#include "spirv/writer.h"

typedef struct {
    Writer *writer;
    IrFunction *function;
    uint32_t first_label; /* each block has LABELS_PER_BLOCK ids from here */
    const IrBlock *block;
    uint32_t location;
    IrBlocks *made_up_sources; /* by block: the headers whose made-up merge blocks jump there */
} Body;

/* A block's own, and those of the merge and continue blocks that are made up for it where they are missing.
 */
enum { OWN_LABEL, MERGE_LABEL, CONTINUE_LABEL, LABELS_PER_BLOCK };

static uint32_t label(const Body *body, const IrBlock *block, unsigned which)
{
    return body->first_label + block->index * LABELS_PER_BLOCK + which;
}

static uint32_t result_id(Writer *writer, Selected *choice)
{
    if (!choice->id)
        choice->id = new_id(writer);
    return choice->id;
}

static uint32_t cast_id(Writer *writer, Selected *choice)
{
    if (!choice->cast_id)
        choice->cast_id = new_id(writer);
    return choice->cast_id;
}

static Sign opposite(Sign sign)
{
    return sign == SIGN_SIGNED ? SIGN_UNSIGNED : SIGN_SIGNED;
}

/* An instruction that had no mode gets none, unless a rule has given it types with a freer default. */
static void write_fast_math_mode(Writer *writer, const IrValue *value, const Selected *choice, uint32_t id)
{
    unsigned kinds = spirv_float_kind(value->type);
    for (uint32_t i = 0; i < choice->word_count; i++)
        kinds |= choice->words[i].value ? spirv_float_kind(choice->words[i].value->type) : 0;
    bool may_be_retyped = ir_op_is_arithmetic(value->op) && ir_op_is_float(value->op);
    bool default_serves =
        value->freedoms & IR_FREEDOM_BY_DEFAULT &&
        !(may_be_retyped && spirv_default_freedoms(writer->shader, kinds) & ~value->freedoms);
    if (kinds && !default_serves)
        EMIT(writer, decorations, SpvOpDecorate, id, SpvDecorationFPFastMathMode,
             spirv_mode_of_freedoms(value->freedoms));
}

static void decorate(Writer *writer, const IrValue *value, const Selected *choice, uint32_t id)
{
    writer_annotate(writer, id, value->annotations);
    bool computes = ir_op_is_arithmetic(value->op) || (value->op == IR_SPIRV && value->operand_count);
    writer_decorate_flags(writer, id, choice->flags & ~(computes ? 0 : IR_FLAG_NO_CONTRACTION));
    if (writer->has_float_controls_2 && computes && !(choice->flags & IR_FLAG_NO_CONTRACTION))
        write_fast_math_mode(writer, value, choice, id);
}

static uint32_t operand_id(Body *body, const Selected *user, const SelectedWord *word)
{
    Writer *writer = body->writer;
    const IrValue *value = word->value;
    if (!value)
        return word->literal;
    if (!is_function_value(value)) {
        bool follows_result = word->sign == SIGN_FREE && value->op != IR_SPIRV;
        return writer_global(writer, value, follows_result ? user->sign : word->sign);
    }
    Selected *source = selected(value);
    return has_sign(value) && word->sign == opposite(source->sign) ? cast_id(writer, source)
                                                                   : result_id(writer, source);
}

static void write_value(Body *body, const IrValue *value, uint32_t id)
{
    Writer *writer = body->writer;
    const Selected *choice = selected(value);
    const SpirvInstruction *info = spirv_find_instruction(choice->opcode);
    uint32_t few[16], count = 0;
    uint32_t *words = choice->word_count + 4 <= ARRAY_SIZE(few)
                          ? few
                          : arena_array(writer->arena, uint32_t, choice->word_count + 4);
    if (info->has_type)
        words[count++] = writer_type_of(writer, value, choice->sign);
    if (info->has_result)
        words[count++] = id;
    if (value->op == IR_CALL)
        words[count++] = writer->function_ids.items[value->function->index];
    if (choice->set) {
        words[count++] = writer_import(writer, choice->set);
        words[count++] = choice->set_opcode;
    }
    for (uint32_t i = 0; i < choice->word_count; i++)
        words[count++] = operand_id(body, choice, &choice->words[i]);
    writer_emit(writer, &writer->functions, choice->opcode, words, count);
    if (info->has_result && (choice->flags || value->annotations || writer->has_float_controls_2))
        decorate(writer, value, choice, id);
}

static void write_cast(Writer *writer, const IrValue *value)
{
    Selected *choice = selected(value);
    if (!choice || !choice->needs_cast)
        return;
    uint32_t type = writer_type_of(writer, value, opposite(choice->sign)), id = cast_id(writer, choice);
    EMIT(writer, functions, SpvOpBitcast, type, id, choice->id);
    writer_decorate_flags(writer, id, choice->flags & IR_FLAG_NON_UNIFORM);
}

static void cast_open_constants(Body *body, const Selected *choice)
{
    Writer *writer = body->writer;
    for (uint32_t i = 0; i < choice->word_count; i++) {
        const IrValue *value = choice->words[i].value;
        Sign sign = choice->words[i].sign;
        if (!value || value->op != IR_SPIRV || value->block || !has_sign(value) ||
            sign != opposite(sign_of(value->declared_type)) ||
            writer_global_ids(writer, value)->cast_in == body->function)
            continue;
        uint32_t type = writer_type_of(writer, value, sign), source = writer_global(writer, value, SIGN_FREE),
                 id = new_id(writer);
        EMIT(writer, functions, SpvOpBitcast, type, id, source);
        GlobalIds *ids = writer_global_ids(writer, value);
        ids->by_sign[sign == SIGN_SIGNED] = id;
        ids->cast_in = body->function;
    }
}

static void write_prologue(Body *body)
{
    const IrFunction *function = body->function;
    ir_foreach_instruction (instruction, body->block) {
        if (instruction->op == IR_VARIABLE)
            write_value(body, instruction, result_id(body->writer, selected(instruction)));
    }
    for (uint32_t i = 0; i < function->parameters.count; i++)
        write_cast(body->writer, function->parameters.items[i]);
    if (!function->shader->open_constants.count)
        return;
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            if (selected(instruction))
                cast_open_constants(body, selected(instruction));
        }
    }
}

static bool lacks_continue_target(const IrBlock *block)
{
    return block->construct == IR_LOOP && !block->continue_target;
}

static uint32_t merge_label(const Body *body, const IrBlock *header)
{
    return header->merge ? label(body, header->merge, OWN_LABEL) : label(body, header, MERGE_LABEL);
}

/* Even an unreachable block of a continue construct must lead to the back edge. So there, a made-up merge
 * block jumps to the merge block of the construct around it. */
static bool made_up_merge_goes_on(const IrBlock *block)
{
    return block->construct && !block->merge && block->in_continue;
}

static void find_made_up_sources(Body *body)
{
    Arena *arena = body->writer->arena;
    body->made_up_sources = arena_array(arena, IrBlocks, body->function->blocks.count);
    ir_foreach_block (block, body->function) {
        if (made_up_merge_goes_on(block) && block->header->merge)
            array_push(arena, &body->made_up_sources[block->header->merge->index], block);
    }
}

static void write_phi(Body *body, const IrValue *phi)
{
    Writer *writer = body->writer;
    Selected *choice = selected(phi);
    const IrBlock *block = body->block;
    const IrBlocks *made_up = &body->made_up_sources[block->index];
    uint32_t *words = arena_array(writer->arena, uint32_t, 4 + 2 * (choice->word_count + made_up->count));
    uint32_t count = 0;
    words[count++] = writer_type_of(writer, phi, choice->sign);
    words[count++] = result_id(writer, choice);
    for (uint32_t i = 0; i < choice->word_count; i++) {
        words[count++] = operand_id(body, choice, &choice->words[i]);
        words[count++] = label(body, block->predecessors.items[i], OWN_LABEL);
    }
    if (lacks_continue_target(block)) {
        words[count++] = words[2];
        words[count++] = label(body, block, CONTINUE_LABEL);
    }
    for (uint32_t i = 0; i < made_up->count; i++) {
        words[count++] = writer_global(writer, ir_undefined(writer->shader, phi->type), choice->sign);
        words[count++] = label(body, made_up->items[i], MERGE_LABEL);
    }
    writer_emit(writer, &writer->functions, SpvOpPhi, words, count);
    decorate(writer, phi, choice, choice->id);
}

static void write_origin(Body *body, uint32_t origin)
{
    Writer *writer = body->writer;
    const IrSource *source = &writer->shader->source;
    uint32_t index = source->origins.items[origin].location;
    writer->origin = origin;
    if (index == body->location)
        return;
    body->location = index;
    if (!index) {
        writer_instruction(writer, &writer->functions, SpvOpNoLine, 1);
        return;
    }
    IrLocation location = source->locations.items[index];
    uint32_t file = writer_file(writer, location.file);
    EMIT(writer, functions, SpvOpLine, file, location.line, location.column);
}

static void write_merge(Body *body)
{
    Writer *writer = body->writer;
    const IrBlock *block = body->block;
    bool is_loop = block->construct == IR_LOOP;
    uint32_t *words =
        writer_instruction(writer, &writer->functions, is_loop ? SpvOpLoopMerge : SpvOpSelectionMerge,
                           2 + is_loop + MAX(block->control.count, 1));
    *words++ = merge_label(body, block);
    if (is_loop)
        *words++ = block->continue_target ? label(body, block->continue_target, OWN_LABEL)
                                          : label(body, block, CONTINUE_LABEL);
    for (uint32_t i = 0; i < block->control.count; i++)
        words[i] = block->control.items[i];
}

static Sign written_sign(const IrValue *value, const Selected *user)
{
    if (is_function_value(value))
        return selected(value)->sign;
    return value->op == IR_SPIRV ? sign_of(value->declared_type) : user->sign;
}

/* The reader gives a selection with one target an unreachable second one. A continue construct may hold no
 * such block, so there the first is named twice again. */
static const IrBlock *written_target(const IrBlock *block, uint32_t index)
{
    const IrBlock *target = block->successors.items[index];
    bool is_stand_in =
        block->last->op == IR_BRANCH && target->in_continue && target->first->op == IR_UNREACHABLE;
    return is_stand_in ? block->successors.items[!index] : target;
}

static void write_branch(Body *body, const IrValue *terminator)
{
    const Selected *choice = selected(terminator);
    const IrBlocks *targets = &body->block->successors;
    uint32_t *words = arena_array(body->writer->arena, uint32_t, 1 + 3 * targets->count), count = 0;
    if (choice->word_count)
        words[count++] = operand_id(body, choice, &choice->words[0]);
    for (uint32_t i = 0; i < targets->count; i++) {
        if (terminator->op == IR_SWITCH && i > 0) {
            const IrValue *selector = ir_operand(terminator, 0);
            uint64_t bits = terminator->cases[i - 1];
            if (written_sign(selector, choice) == SIGN_SIGNED)
                bits = ir_sign_extend(bits, selector->type->bit_size);
            words[count++] = bits;
            if (selector->type->bit_size > 32)
                words[count++] = bits >> 32;
        }
        words[count++] = label(body, written_target(body->block, i), OWN_LABEL);
    }
    if (body->block->construct)
        write_merge(body);
    writer_emit(body->writer, &body->writer->functions, choice->opcode, words, count);
}

static void write_block(Body *body, const IrBlock *block)
{
    Writer *writer = body->writer;
    body->block = block;
    body->location = 0;
    writer->origin = block->origin;
    EMIT(writer, functions, SpvOpLabel, label(body, block, OWN_LABEL));
    if (block->index == 0)
        write_prologue(body);
    ir_foreach_phi (phi, block)
        write_phi(body, phi);
    ir_foreach_phi (phi, block)
        write_cast(writer, phi);

    for (const IrValue *instruction = ir_first_non_phi(block); instruction; instruction = instruction->next) {
        if (!selected(instruction) || instruction->op == IR_VARIABLE)
            continue;
        if (instruction == block->last && block->successors.count) {
            if (instruction->op == IR_BRANCH) /* its origin knows the arms that it goes past */
                writer->origin = instruction->origin;
            write_branch(body, instruction);
            break;
        }
        write_origin(body, instruction->origin);
        bool has_result = spirv_find_instruction(selected(instruction)->opcode)->has_result;
        write_value(body, instruction, has_result ? result_id(writer, selected(instruction)) : 0);
        write_cast(writer, instruction);
    }
}

static void write_missing_blocks(Body *body, const IrBlock *header)
{
    Writer *writer = body->writer;
    if (lacks_continue_target(header)) {
        EMIT(writer, functions, SpvOpLabel, label(body, header, CONTINUE_LABEL));
        EMIT(writer, functions, SpvOpBranch, label(body, header, OWN_LABEL));
    }
    if (header->construct && !header->merge) {
        EMIT(writer, functions, SpvOpLabel, label(body, header, MERGE_LABEL));
        if (made_up_merge_goes_on(header))
            EMIT(writer, functions, SpvOpBranch, merge_label(body, header->header));
        else
            writer_instruction(writer, &writer->functions, SpvOpUnreachable, 1);
    }
}

void write_function(Writer *writer, IrFunction *function)
{
    ir_order_blocks(function);
    spirv_select(function);
    spirv_choose_signs(function);

    uint32_t id = writer->function_ids.items[function->index];
    uint32_t return_type = writer_type(writer, function->return_type),
             type = writer_function_type(writer, function);
    EMIT(writer, functions, SpvOpFunction, return_type, id, function->control, type);
    writer_annotate(writer, id, function->annotations);

    Body body = {.writer = writer, .function = function, .first_label = writer->id_bound};
    writer->id_bound += function->blocks.count * LABELS_PER_BLOCK;
    find_made_up_sources(&body);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        write_value(&body, function->parameters.items[i],
                    result_id(writer, selected(function->parameters.items[i])));
    ir_foreach_block (block, function)
        write_block(&body, block);
    writer->origin = 0;
    ir_foreach_block_reverse (block, function)
        write_missing_blocks(&body, block);
    writer_instruction(writer, &writer->functions, SpvOpFunctionEnd, 1);
}
