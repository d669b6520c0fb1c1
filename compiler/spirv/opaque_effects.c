/* What an opaque instruction may do. One that is not listed here may do anything. */
#include "spirv/reader.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

static unsigned vendor_effects(const IrSpirvForm *form)
{
    if (strcmp(form->set, "SPV_AMD_shader_trinary_minmax") == 0)
        return 0;
    if (strcmp(form->set, "SPV_AMD_gcn_shader") == 0)
        return strcmp(form->name, "TimeAMD") == 0 ? IR_EFFECT_ANY : 0;
    if (strcmp(form->set, "SPV_AMD_shader_ballot") == 0)
        return IR_EFFECT_CONVERGENT | IR_EFFECT_READS;
    if (strcmp(form->set, "SPV_AMD_shader_explicit_vertex_parameter") == 0)
        return IR_EFFECT_CONVERGENT | IR_EFFECT_GUARDED;
    return IR_EFFECT_ANY;
}

static unsigned extended_effects(const IrSpirvForm *form)
{
    if (!form->is_glsl)
        return vendor_effects(form);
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
    case SpvOpPtrDiff:
    case SpvOpPtrAccessChain:
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpRawAccessChainNV:
    case SpvOpFreezeKHR:
    case SpvOpArithmeticFenceEXT:
    case SpvOpCooperativeMatrixLengthKHR:
    case SpvOpCooperativeMatrixLengthNV:
    case SpvOpCooperativeMatrixGetCoordinateEXT:
    case SpvOpCooperativeMatrixMulAddNV:
    case SpvOpConvertUToAccelerationStructureKHR: return 0;
    /* Undefined behaviour for some operands. */
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSMod:
    case SpvOpSRem:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR:
    /* Descriptors and sampled images do not change while a shader runs. */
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
    case SpvOpUntypedImageTexelPointerEXT:
    case SpvOpFragmentMaskFetchAMD:
    case SpvOpFragmentFetchAMD:
    case SpvOpImageSampleWeightedQCOM:
    case SpvOpImageBoxFilterQCOM:
    case SpvOpImageBlockMatchSSDQCOM:
    case SpvOpImageBlockMatchSADQCOM:
    case SpvOpImageBlockMatchWindowSSDQCOM:
    case SpvOpImageBlockMatchWindowSADQCOM:
    case SpvOpImageBlockMatchGatherSSDQCOM:
    case SpvOpImageBlockMatchGatherSADQCOM:
    case SpvOpFetchMicroTriangleVertexPositionNV:
    case SpvOpFetchMicroTriangleVertexBarycentricNV:
    case SpvOpTensorQuerySizeARM:
    case SpvOpBufferPointerEXT:
    case SpvOpUntypedArrayLengthKHR:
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
    case SpvOpImageSampleFootprintNV:
    case SpvOpImageGatherQCOM:
    case SpvOpImageQueryLod: return IR_EFFECT_CONVERGENT | IR_EFFECT_GUARDED;
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
        if (has_mask_bit(form, SpvImageOperandsVolatileTexelMask | SpvImageOperandsMakeTexelVisibleMask))
            return IR_EFFECT_ANY;
        return IR_EFFECT_READS | IR_EFFECT_GUARDED;
    case SpvOpCooperativeMatrixLoadKHR:
    case SpvOpCooperativeMatrixLoadNV:
    case SpvOpCooperativeVectorLoadNV:
        if (has_mask_bit(form, SpvMemoryAccessVolatileMask | SpvMemoryAccessMakePointerVisibleMask))
            return IR_EFFECT_ANY;
        return IR_EFFECT_READS | IR_EFFECT_GUARDED;
    case SpvOpCooperativeVectorMatrixMulNV:
    case SpvOpCooperativeVectorMatrixMulAddNV:
    case SpvOpColorAttachmentReadEXT:
    case SpvOpDepthAttachmentReadEXT:
    case SpvOpStencilAttachmentReadEXT:
    case SpvOpIsHelperInvocationEXT: return IR_EFFECT_READS | IR_EFFECT_GUARDED;
    case SpvOpLoad: /* on top of what its pointer implies */
        return has_mask_bit(form, SpvMemoryAccessMakePointerVisibleMask) ? IR_EFFECT_READS | IR_EFFECT_WRITES
                                                                         : 0;
    case SpvOpExtInst: return extended_effects(form);
    default: break;
    }
    switch (class) {
    case SPIRV_CLASS_COMPUTATION: return 0;
    case SPIRV_CLASS_DERIVATIVE: return IR_EFFECT_CONVERGENT;
    /* A demotion, which counts as a write, changes who takes part. */
    case SPIRV_CLASS_SUBGROUP: return IR_EFFECT_CONVERGENT | IR_EFFECT_READS;
    case SPIRV_CLASS_QUERY: return IR_EFFECT_READS | IR_EFFECT_GUARDED;
    default: return IR_EFFECT_ANY;
    }
}

/* Such a matrix is spread over its scope's invocations, which must all take part. */
static bool is_cooperative(const IrValue *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (ir_type_is_cooperative_matrix(ir_operand(instruction, i)->type))
            return true;
    }
    return ir_type_is_cooperative_matrix(instruction->type);
}

unsigned reader_effects(const IrShader *shader, const IrValue *instruction)
{
    const IrSpirvForm *form = instruction->spirv;
    return core_effects(shader, form, spirv_find_instruction(form->opcode)->class) |
           (is_cooperative(instruction) ? IR_EFFECT_CONVERGENT : 0);
}
