#include "spirv/fast_math.h"

enum {
    SAME_BITS = IR_FREEDOM_NNAN | IR_FREEDOM_NINF | IR_FREEDOM_NSZ | IR_FREEDOM_RECIP,
    /* A rule's `reassoc` is any identity of the reals, which takes all three. */
    TRANSFORM = SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeAllowReassocMask |
                SpvFPFastMathModeAllowTransformMask,
    IEEE_KINDS = 3, /* 16, 32 and 64 bits */
    OTHER_KIND = 1 << IEEE_KINDS,
};

uint8_t spirv_freedoms_of_mode(uint32_t mode)
{
    if (mode & SpvFPFastMathModeFastMask)
        mode = SAME_BITS | TRANSFORM;
    return (mode & SAME_BITS) | (mode & SpvFPFastMathModeAllowContractMask ? IR_FREEDOM_CONTRACT : 0) |
           (mode & SpvFPFastMathModeAllowReassocMask ? IR_FREEDOM_REORDER : 0) |
           ((mode & TRANSFORM) == TRANSFORM ? IR_FREEDOM_REASSOC : 0);
}

uint32_t spirv_mode_of_freedoms(unsigned freedoms)
{
    bool may_transform = (freedoms & IR_FREEDOM_REASSOC) && (freedoms & IR_FREEDOM_CONTRACT);
    return (freedoms & SAME_BITS) |
           (freedoms & IR_FREEDOM_CONTRACT ? SpvFPFastMathModeAllowContractMask : 0) |
           (freedoms & IR_FREEDOM_REORDER ? SpvFPFastMathModeAllowReassocMask : 0) |
           (may_transform ? TRANSFORM : 0);
}

unsigned spirv_float_kind(const IrType *type)
{
    while (type->element && (type->kind == IR_TYPE_MATRIX || ir_type_is_opaque_number(type) ||
                             ir_type_is_cooperative_matrix(type)))
        type = type->element;
    if (type->scalar_kind == IR_TYPE_FLOAT)
        return 1U << type->bit_size / 32;
    return ir_type_is_spirv(type, SpvOpTypeFloat) ? OTHER_KIND : 0;
}

/* FPFastMathDefault grants what any of the types has. SignedZeroInfNanPreserve binds if any of them has it.
 */
uint8_t spirv_default_freedoms(const IrShader *shader, unsigned float_kinds)
{
    unsigned of_any = 0, of_all = UINT8_MAX;
    bool has_ieee_kind = float_kinds & ~OTHER_KIND;
    for (unsigned i = 0; i < IEEE_KINDS; i++) {
        if (float_kinds >> i & 1)
            of_any |= shader->default_freedoms[i];
        if (float_kinds >> i & 1 || !has_ieee_kind)
            of_all &= shader->default_freedoms[i];
    }
    return shader->has_fast_math_defaults && float_kinds ? of_any : of_all;
}
