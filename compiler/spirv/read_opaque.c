/* Instructions that ride along as they are: their operands from the grammar, and what they may do. */
#include "spirv/reader.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

enum { ANY_EFFECT = IR_EFFECT_READS | IR_EFFECT_WRITES | IR_EFFECT_CONVERGENT | IR_EFFECT_GUARDED };

static unsigned extended_effects(const IrSpirvForm *form)
{
    if (!form->is_glsl)
        return strcmp(form->set, "SPV_AMD_shader_trinary_minmax") == 0 ? 0 : ANY_EFFECT;
    switch (form->set_opcode) {
    case GLSLstd450Modf:
    case GLSLstd450Frexp: return IR_EFFECT_WRITES | IR_EFFECT_GUARDED; /* through a pointer */
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return IR_EFFECT_CONVERGENT | IR_EFFECT_GUARDED;
    default: return 0;
    }
}

static bool has_mask_bit(const IrSpirvForm *form, uint32_t bits)
{
    return form->literal_count && (form->literals[0] & bits);
}

static unsigned core_effects(const IrShader *shader, const IrSpirvForm *form, SpirvClass class)
{
    switch (form->opcode) {
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpImageSparseTexelsResident:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrAccessChain:
    case SpvOpConvertUToAccelerationStructureKHR: return 0;
    /* Sampled images do not change while a shader runs. */
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageSparseSampleExplicitLod:
    case SpvOpImageSparseSampleDrefExplicitLod:
    case SpvOpImageFetch:
    case SpvOpImageSparseFetch:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySize:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples:
    case SpvOpImageTexelPointer:
    case SpvOpArrayLength: return IR_EFFECT_GUARDED;
    case SpvOpImageGather:
    case SpvOpImageDrefGather:
    case SpvOpImageSparseGather:
    case SpvOpImageSparseDrefGather:
        return IR_EFFECT_GUARDED |
               (ir_has_capability(shader, SpvCapabilityImageGatherBiasLodAMD) ? IR_EFFECT_CONVERGENT : 0);
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSparseSampleImplicitLod:
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageQueryLod: return IR_EFFECT_CONVERGENT | IR_EFFECT_GUARDED;
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
        if (has_mask_bit(form, SpvImageOperandsVolatileTexelMask | SpvImageOperandsMakeTexelVisibleMask))
            return ANY_EFFECT;
        return IR_EFFECT_READS | IR_EFFECT_GUARDED;
    case SpvOpLoad: /* on top of what its pointer implies */
        return has_mask_bit(form, SpvMemoryAccessMakePointerVisibleMask) ? IR_EFFECT_READS | IR_EFFECT_WRITES
                                                                         : 0;
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstantComposite:
    case SpvOpSpecConstantOp:
    case SpvOpConstantComposite: return 0;
    case SpvOpExtInst: return extended_effects(form);
    default: break;
    }
    switch (class) {
    case SPIRV_CLASS_COMPUTATION: return 0;
    case SPIRV_CLASS_DERIVATIVE: return IR_EFFECT_CONVERGENT;
    /* A demotion, which counts as a write, changes who takes part. */
    case SPIRV_CLASS_SUBGROUP: return IR_EFFECT_CONVERGENT | IR_EFFECT_READS;
    default: return ANY_EFFECT;
    }
}

IrValue *reader_any_operand(Reader *reader, uint32_t id)
{
    const Id *slot = &reader->ids[id];
    IrValue *value;
    switch (slot->kind) {
    case ID_TYPE:
        value = ir_new_value(reader->shader, IR_NAMED_TYPE, NULL, 0);
        value->named_type = slot->type;
        return value;
    case ID_FUNCTION:
        value = ir_new_value(reader->shader, IR_NAMED_FUNCTION, NULL, 0);
        value->function = reader_function(reader, id);
        return value;
    case ID_STRING:
        value = ir_new_value(reader->shader, IR_STRING, NULL, 0);
        value->string = slot->string->text;
        return value;
    default: return reader_value(reader, id);
    }
}

static void name_extended(Reader *reader, IrSpirvForm *form, const ExtendedSet *set, uint32_t number)
{
    form->name = form->set = set->name;
    form->set_opcode = number;
    form->is_glsl = set->is_glsl;
    if (!set->grammar)
        return;
    const SpirvEnumerant *instruction = spirv_find_enumerant(set->grammar, number);
    if (!instruction)
        ir_unsupported(reader->shader, "instruction %u of %s is not in the grammar of this build", number,
                       set->name);
    form->name = instruction->name;
}

IrValue *reader_opaque(Reader *reader, IrOp op, const Operation *operation)
{
    Arena *arena = reader->shader->arena;
    const SpirvInstruction *info = spirv_find_instruction(operation->opcode);
    const uint32_t *words = operation->operands;
    uint32_t count = operation->operand_count;
    IrSpirvForm *form = arena_new(arena, IrSpirvForm);
    *form = (IrSpirvForm){.opcode = operation->opcode, .name = info->name};

    bool *is_id = NULL; /* NULL: all are */
    if (operation->opcode == SpvOpExtInst) {
        name_extended(reader, form, reader->ids[words[0]].set, words[1]);
        words += 2;
        count -= 2;
    } else if (!info->has_only_ids) {
        is_id = arena_array(reader->scratch, bool, count);
        spirv_walk_operands(arena->failure, info, words, count, is_id);
    }
    uint32_t id_count = 0;
    for (uint32_t i = 0; i < count; i++)
        id_count += !is_id || is_id[i];

    IrValue *value = ir_new_value(reader->shader, op, operation->type, id_count);
    uint32_t *literals = arena_array(arena, uint32_t, count - id_count);
    uint16_t *positions = arena_array(arena, uint16_t, id_count);
    const IrType **types = arena_array(arena, const IrType *, id_count);
    for (uint32_t i = 0, operand = 0; i < count; i++) {
        if (is_id && !is_id[i]) {
            literals[form->literal_count++] = words[i];
            continue;
        }
        ir_set_operand(value, operand, reader_any_operand(reader, words[i]));
        const IrType *declared = reader->ids[words[i]].declared_type;
        types[operand] = declared ? declared : ir_void_type(reader->shader);
        positions[operand++] = form->literal_count;
    }
    form->literals = literals;
    form->operand_positions = positions;
    form->operand_types = types;
    form->effects = core_effects(reader->shader, form, info->class);
    value->spirv = form;
    value->declared_type = operation->type;
    value->annotations = reader_annotations(reader, operation->id);
    return value;
}
