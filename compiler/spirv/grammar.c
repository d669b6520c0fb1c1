#include "spirv/grammar.h"

#include "spirv/spirv.h"

#include <stdlib.h>
#include <string.h>

const SpirvKind *spirv_find_kind(const char *name)
{
    for (const SpirvKind *kind = spirv_kinds; kind->name; kind++) {
        if (strcmp(kind->name, name) == 0)
            return kind;
    }
    return NULL;
}

static int compare_enumerant(const void *key, const void *item)
{
    return ORDER(*(const uint32_t *)key, ((const SpirvEnumerant *)item)->value);
}

const SpirvEnumerant *spirv_find_enumerant(const SpirvKind *kind, uint32_t value)
{
    return bsearch(&value, &spirv_enumerants[kind->enumerants.first], kind->enumerants.count,
                   sizeof(SpirvEnumerant), compare_enumerant);
}

const char *spirv_enumerant_name(const char *kind_name, uint32_t value)
{
    const SpirvKind *kind = spirv_find_kind(kind_name);
    const SpirvEnumerant *enumerant = kind ? spirv_find_enumerant(kind, value) : NULL;
    return enumerant ? enumerant->name : "(unknown)";
}

const char *spirv_type_name(const IrType *type)
{
    while (type->kind != IR_TYPE_OPAQUE && type->kind != IR_TYPE_POINTER && type->element)
        type = type->element;
    if (type->kind != IR_TYPE_OPAQUE)
        return "aggregates";
    switch (type->spirv->opcode) {
    case SpvOpTypeFloat:
        return type->spirv->literals[1] == SpvFPEncodingBFloat16KHR ? "bfloat16"
                                                                    : "floats of 8 bits or fewer";
    case SpvOpTypeVector:
        return type->element->lanes ? "vectors of more than four components" : spirv_type_name(type->element);
    case SpvOpTypeVectorIdEXT: return "long or cooperative vectors";
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV: return "cooperative matrices";
    case SpvOpTypeRayQueryKHR: return "ray queries";
    case SpvOpTypeAccelerationStructureKHR: return "acceleration structures";
    case SpvOpTypeHitObjectEXT:
    case SpvOpTypeHitObjectNV: return "hit objects";
    default: return type->spirv->name;
    }
}

bool spirv_is_debug_set(const char *name)
{
    static const char any_version[] = "NonSemantic.Shader.DebugInfo.";
    return strncmp(name, any_version, strlen(any_version)) == 0 ||
           strcmp(name, "OpenCL.DebugInfo.100") == 0 || strcmp(name, "DebugInfo") == 0;
}

bool spirv_is_non_semantic_set(const char *name)
{
    return strncmp(name, "NonSemantic.", strlen("NonSemantic.")) == 0;
}

const char *spirv_string_at(const uint32_t *instruction, uint32_t first)
{
    uint32_t length = spirv_length(instruction);
    const char *string = (const char *)&instruction[MIN(first, length)];
    return first < length && memchr(string, 0, (length - first) * sizeof *instruction) ? string : NULL;
}

typedef struct {
    Failure *failure;
    const uint32_t *words;
    uint32_t at, count;
    bool *is_id;
} Walk;

static void walk_list(Walk *walk, SpirvRange operands);

static _Noreturn void refuse(const Walk *walk, const char *kind, uint32_t value)
{
    failure_raise(walk->failure, VKREFIT_UNSUPPORTED, "%s %u is not in the SPIR-V grammar of this build",
                  kind, value);
}

static void walk_enumerant(Walk *walk, const SpirvKind *kind, uint32_t value)
{
    const SpirvEnumerant *enumerant = spirv_find_enumerant(kind, value);
    if (!enumerant)
        refuse(walk, kind->name, value);
    walk_list(walk, enumerant->parameters);
}

static void walk_operand(Walk *walk, const SpirvKind *kind)
{
    const uint32_t *word = &walk->words[walk->at++];
    switch (kind->shape) {
    case SPIRV_SHAPE_ID:
        if (walk->is_id)
            walk->is_id[walk->at - 1] = true;
        break;
    case SPIRV_SHAPE_STRING:
        walk->at += strnlen((const char *)word, (walk->count - walk->at + 1) * sizeof *word) / sizeof *word;
        break;
    case SPIRV_SHAPE_REST: walk->at = walk->count; break;
    case SPIRV_SHAPE_OPCODE:
        if (!spirv_find_instruction(*word) || *word == SpvOpSpecConstantOp)
            refuse(walk, "specialization opcode", *word);
        walk_list(walk, spirv_find_instruction(*word)->operands);
        break;
    case SPIRV_SHAPE_VALUE: walk_enumerant(walk, kind, *word); break;
    case SPIRV_SHAPE_MASK:
        for (uint32_t bits = *word; bits; bits &= bits - 1)
            walk_enumerant(walk, kind, bits & -bits);
        break;
    default: break;
    }
}

static void walk_list(Walk *walk, SpirvRange operands)
{
    for (uint32_t i = 0; i < operands.count && walk->at < walk->count;) {
        const SpirvOperand *operand = &spirv_operands[operands.first + i];
        walk_operand(walk, &spirv_kinds[operand->kind]);
        i += !operand->repeats;
    }
}

void spirv_walk_operands(Failure *failure, const SpirvInstruction *instruction, const uint32_t *words,
                         uint32_t count, bool *is_id)
{
    walk_list(&(Walk){failure, words, 0, count, is_id}, instruction->operands);
}
