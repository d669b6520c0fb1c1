/* A fragment shader runs for each sample if it names SampleId, SamplePosition or a Sample input. And some
 * drivers keep NaN and infinity only in a module that has OpIsNan or OpIsInf. */
#include "spirv/static_use.h"

#include "ir/builder.h"
#include "spirv/grammar.h"
#include "util/bitset.h"

static bool is_per_sample(const IrAnnotations *annotations, int32_t member)
{
    uint32_t built_in = ir_decoration_literal(annotations, member, SpvDecorationBuiltIn, SpvBuiltInMax);
    return built_in == SpvBuiltInSampleId || built_in == SpvBuiltInSamplePosition ||
           ir_find_decoration(annotations, member, SpvDecorationSample);
}

static bool is_sample_input(const IrValue *variable)
{
    if (variable->op != IR_VARIABLE || variable->type->storage != SpvStorageClassInput)
        return false;
    const IrType *block = ir_innermost_element(variable->type->element);
    for (uint32_t i = 0; block->kind == IR_TYPE_STRUCT && i < block->length; i++) {
        if (is_per_sample(block->annotations, i))
            return true;
    }
    return is_per_sample(variable->annotations, IR_NO_MEMBER);
}

static int32_t member_used(const IrValue *user, const IrValue *variable)
{
    const IrType *type = variable->type->element;
    uint32_t position = 1;
    for (; type->kind == IR_TYPE_ARRAY; type = type->element)
        position++;
    if (type->kind != IR_TYPE_STRUCT || user->op != IR_ACCESS || position >= user->operand_count)
        return IR_NO_MEMBER;
    const IrValue *index = ir_operand(user, position);
    return index->op == IR_CONSTANT && index->bits < type->length ? (int32_t)index->bits : IR_NO_MEMBER;
}

static bool has_input(const IrInputs *inputs, IrInput input)
{
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].variable == input.variable && inputs->items[i].member == input.member)
            return true;
    }
    return false;
}

/* The indices of the functions that an entry point calls, and its own. */
static Bitset find_call_tree(IrFunction *entry)
{
    Arena *scratch = entry->shader->scratch;
    Bitset reached = bitset_new(scratch, entry->shader->function_count);
    ARRAY(IrFunction *) pending = {0};
    bitset_add(&reached, entry->index);
    for (IrFunction *function = entry; function; function = pending.count ? array_pop(&pending) : NULL) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (call, block) {
                if (call->op != IR_CALL || bitset_has(&reached, call->function->index))
                    continue;
                bitset_add(&reached, call->function->index);
                array_push(scratch, &pending, call->function);
            }
        }
    }
    return reached;
}

static IrInputs find_sample_inputs(IrShader *shader, const IrEntryPoint *entry)
{
    IrInputs inputs = {0};
    Bitset call_tree = {0};
    for (uint32_t i = 0; i < entry->interface.count; i++) {
        IrValue *variable = entry->interface.items[i];
        if (!is_sample_input(variable))
            continue;
        if (!call_tree.words)
            call_tree = find_call_tree(entry->function);
        ir_foreach_use (use, variable) {
            const IrBlock *block = use->user->block;
            IrInput input = {variable, member_used(use->user, variable)};
            if (block && bitset_has(&call_tree, block->function->index) && !has_input(&inputs, input))
                array_push(shader->arena, &inputs, input);
        }
    }
    return inputs;
}

void spirv_note_static_uses(IrShader *shader)
{
    for (uint32_t i = 0; i < shader->entry_points.count; i++) {
        IrEntryPoint *entry = &shader->entry_points.items[i];
        if (entry->stage == VKREFIT_STAGE_FRAGMENT)
            entry->sample_inputs = find_sample_inputs(shader, entry);
    }
}

static void read_input(IrBuilder *builder, IrInput input)
{
    IrShader *shader = builder->shader;
    IrValues indices = {0};
    const IrType *type = input.variable->type->element;
    while (type->kind == IR_TYPE_ARRAY || input.member != IR_NO_MEMBER) {
        uint32_t index = 0;
        if (type->kind == IR_TYPE_STRUCT) {
            index = input.member;
            input.member = IR_NO_MEMBER;
        }
        array_push(shader->scratch, &indices, ir_constant(shader, ir_int_type(shader, 32), index));
        type = ir_member_type(type, index);
    }
    ir_load(builder, ir_access(builder, input.variable, indices.count, indices.items));
}

static void restore_sample_inputs(IrShader *shader, const IrEntryPoint *entry)
{
    if (!entry->sample_inputs.count)
        return;
    IrInputs left = find_sample_inputs(shader, entry);
    IrBuilder builder = ir_builder_at_end(entry->function->blocks.items[0]);
    for (uint32_t i = 0; i < entry->sample_inputs.count; i++) {
        if (!has_input(&left, entry->sample_inputs.items[i]))
            read_input(&builder, entry->sample_inputs.items[i]);
    }
}

static void restore_test(IrShader *shader, SpvOp opcode)
{
    ir_foreach_function (function, shader) {
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block) {
                if (ir_is_spirv(instruction, opcode))
                    return;
            }
        }
    }
    IrBuilder builder = ir_builder_at_end(shader->entry_points.items[0].function->blocks.items[0]);
    IrValue *zero = ir_zero(shader, ir_float_type(shader, 32));
    ir_pure_spirv(&builder, opcode, spirv_find_instruction(opcode)->name, ir_bool_type(shader), 1, &zero);
}

void spirv_restore_static_uses(IrShader *shader)
{
    for (uint32_t i = 0; i < shader->entry_points.count; i++)
        restore_sample_inputs(shader, &shader->entry_points.items[i]);
    if (shader->has_is_nan)
        restore_test(shader, SpvOpIsNan);
    if (shader->has_is_inf)
        restore_test(shader, SpvOpIsInf);
}
