/* Types. Two types are the same if their pointers are.
 *
 * The IR's integers have no sign: a value's type is always `signless`. Signed types remain only in what a
 * module declared (members, pointees, opaque instructions), and the writer casts to them on demand. */
#pragma once

#include "util/arena.h"

#include <spirv/unified1/spirv.h>

typedef struct IrShader IrShader;
typedef struct IrValue IrValue;
typedef struct IrType IrType;

enum { IR_NO_MEMBER = -1, IR_MAX_LANES = 4 };

typedef struct IrDecoration {
    struct IrDecoration *next;
    SpvOp opcode; /* OpDecorate, OpDecorateId or OpDecorateString, for members too */
    SpvDecoration kind;
    int32_t member;
    uint32_t literal_count;
    const uint32_t *literals;
    IrValue *operand; /* of OpDecorateId */
} IrDecoration;

/* Never changed after reading, so copies of a value share them. */
typedef struct {
    const char *name;
    IrDecoration *decorations; /* its own, and then each member's in a row */
    uint32_t member_count;     /* of a struct, else 0 */
    const char **member_names; /* may be NULL */
    IrDecoration **member_decorations;
} IrAnnotations;

/* The first of the row of a member's decorations, or NULL. Here and below, `annotations` may be NULL. */
const IrDecoration *ir_first_decoration(const IrAnnotations *annotations, int32_t member);
const IrDecoration *ir_find_decoration(const IrAnnotations *annotations, int32_t member, SpvDecoration kind);
/* The decoration's first literal, or `absent`. */
uint32_t ir_decoration_literal(const IrAnnotations *annotations, int32_t member, SpvDecoration kind,
                               uint32_t absent);

/* What an opaque instruction or type is. Its id operands are the value's operands, in SPIR-V's order, and
 * all its other words are `literals`, in their order. Result type and result id are in neither. */
typedef struct {
    SpvOp opcode;
    const char *name;    /* "OpImageGather", "Normalize" */
    const char *set;     /* of OpExtInst, else NULL */
    uint32_t set_opcode; /* of OpExtInst */
    bool is_glsl;        /* the set is GLSL.std.450 */
    uint8_t effects;     /* IrEffect bits */
    uint32_t literal_count;
    const uint32_t *literals;
    /* For each operand: how many literals come before it, and its type as declared. */
    const uint16_t *operand_positions;
    const IrType *const *operand_types;
} IrSpirvForm;

typedef enum {
    IR_TYPE_VOID,
    IR_TYPE_BOOL,
    IR_TYPE_INT,
    IR_TYPE_FLOAT,
    IR_TYPE_VECTOR,
    IR_TYPE_MATRIX,
    IR_TYPE_ARRAY,
    IR_TYPE_RUNTIME_ARRAY,
    IR_TYPE_STRUCT,
    IR_TYPE_POINTER,
    IR_TYPE_OPAQUE, /* images, samplers, ray queries, floats that are not IEEE 754's and all others */
} IrTypeKind;

/* What a type is or holds, in its members and elements at any depth but not behind pointers. */
typedef enum {
    IR_HOLDS_BOOL = 1 << 0,
    IR_HOLDS_ADDRESS = 1 << 1,         /* a pointer into PhysicalStorageBuffer */
    IR_HOLDS_LOGICAL_POINTER = 1 << 2, /* any other */
    IR_HOLDS_HANDLE = 1 << 3,          /* an image, a sampler or both */
    IR_HOLDS_OBJECT = 1 << 4,          /* void, or any other opaque type that is no number */
    IR_HOLDS_RUNTIME_ARRAY = 1 << 5,
    /* A member that is decorated so. */
    IR_HOLDS_VOLATILE = 1 << 6,
    IR_HOLDS_COHERENT = 1 << 7,
    IR_HOLDS_INVARIANT = 1 << 8,
    IR_HOLDS_POSITION = 1 << 9,

    IR_HOLDS_POINTER = IR_HOLDS_ADDRESS | IR_HOLDS_LOGICAL_POINTER,
    /* What has no bits that memory could hold or a phi could choose. */
    IR_HOLDS_NON_DATA = IR_HOLDS_LOGICAL_POINTER | IR_HOLDS_HANDLE | IR_HOLDS_OBJECT,
} IrContents;

struct IrType {
    IrTypeKind kind;
    IrTypeKind scalar_kind; /* of a scalar or a vector's lanes, else IR_TYPE_VOID */
    uint8_t bit_size;       /* likewise, else 0; a boolean has 1 */
    uint8_t lanes;          /* 1 for a scalar, 0 for what is neither scalar nor vector */
    bool is_signed;
    bool is_forward;       /* a pointer that was announced before its pointee, which may hold it */
    uint8_t depth;         /* of nested types; limited, so a walk over a type may recurse */
    uint16_t contents;     /* IrContents bits */
    uint32_t index;        /* below shader->type_count */
    uint32_t length;       /* members of a composite; 0 if an array's is open or known only at run time */
    uint32_t scalar_count; /* of leaves, saturating; UINT32_MAX where a length is not known */
    const IrType *signless;
    /* As declared: a lane, column, element or pointee (void for an untyped pointer); an image's sampled type;
     * a sampled image's image; the component of an opaque vector or a cooperative matrix. */
    const IrType *element;
    const IrType *const *members; /* of a struct, as declared */
    IrValue *length_value;        /* of an array */
    SpvStorageClass storage;      /* of a pointer */
    /* Of an opaque type. An image's literals are Dim, Depth, Arrayed, MS, Sampled and Format. */
    const IrSpirvForm *spirv;
    IrValue *const *operands;
    uint32_t operand_count;
    const IrAnnotations *annotations;
};

const IrType *ir_void_type(IrShader *shader);
/* A scalar if `lanes` is 1. */
const IrType *ir_vector_type(IrShader *shader, IrTypeKind scalar_kind, unsigned bit_size, unsigned lanes);
const IrType *ir_signed_type(IrShader *shader, const IrType *integers);
const IrType *ir_pointer_type(IrShader *shader, SpvStorageClass storage, const IrType *pointee);
/* Completes a type from the fields that SPIR-V declares. Matrices, aggregates and opaque types are new. */
IrType *ir_new_type(IrShader *shader, const IrType *declaration);

static inline const IrType *ir_bool_type(IrShader *shader)
{
    return ir_vector_type(shader, IR_TYPE_BOOL, 1, 1);
}

static inline const IrType *ir_int_type(IrShader *shader, unsigned bit_size)
{
    return ir_vector_type(shader, IR_TYPE_INT, bit_size, 1);
}

static inline const IrType *ir_float_type(IrShader *shader, unsigned bit_size)
{
    return ir_vector_type(shader, IR_TYPE_FLOAT, bit_size, 1);
}

/* As declared; a value of it has the type `->signless`. */
static inline const IrType *ir_member_type(const IrType *composite, uint32_t member)
{
    return composite->kind == IR_TYPE_STRUCT ? composite->members[member] : composite->element;
}

/* What is left of a type without the arrays around it. */
static inline const IrType *ir_innermost_element(const IrType *type)
{
    while (type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RUNTIME_ARRAY)
        type = type->element;
    return type;
}

static inline bool ir_type_is_untyped_pointer(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER && type->element && type->element->kind == IR_TYPE_VOID;
}

static inline bool ir_type_is_spirv(const IrType *type, SpvOp opcode)
{
    return type->kind == IR_TYPE_OPAQUE && type->spirv->opcode == opcode;
}

/* An image, a sampler or both. */
static inline bool ir_type_is_handle(const IrType *type)
{
    return ir_type_is_spirv(type, SpvOpTypeImage) || ir_type_is_spirv(type, SpvOpTypeSampler) ||
           ir_type_is_spirv(type, SpvOpTypeSampledImage);
}

/* A scalar or vector that the IR's arithmetic does not cover: bfloat16, float8, long vectors. */
static inline bool ir_type_is_opaque_number(const IrType *type)
{
    return ir_type_is_spirv(type, SpvOpTypeFloat) || ir_type_is_spirv(type, SpvOpTypeVector) ||
           ir_type_is_spirv(type, SpvOpTypeVectorIdEXT);
}

static inline bool ir_type_is_cooperative_matrix(const IrType *type)
{
    return ir_type_is_spirv(type, SpvOpTypeCooperativeMatrixKHR) ||
           ir_type_is_spirv(type, SpvOpTypeCooperativeMatrixNV);
}

/* Whether nothing in the storage class can change while a shader runs. */
static inline bool ir_storage_is_read_only(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniformConstant || storage == SpvStorageClassPushConstant ||
           storage == SpvStorageClassShaderRecordBufferKHR;
}

/* Whether only one invocation ever sees it. */
static inline bool ir_storage_is_private(SpvStorageClass storage)
{
    return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
}

static inline bool ir_type_is_composite(const IrType *type)
{
    return type->kind >= IR_TYPE_VECTOR && type->kind <= IR_TYPE_STRUCT;
}
