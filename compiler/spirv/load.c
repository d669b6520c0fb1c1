/* The first look at a module: nothing here trusts it. */
#include "spirv/grammar.h"
#include "spirv/spirv.h"

#include <string.h>

enum {
    MAX_MODULE_MIB = 64,
    MAX_ID_BOUND = 0x3fffff, /* SPIR-V's universal limit */
    SNIFFED_BYTES = 4096,
};

static bool is_text(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < '\t')
            return false;
    }
    return true;
}

static const char *describe_other_format(const void *code, size_t size)
{
    size = MIN(size, SNIFFED_BYTES);
    if (size == 0)
        return "it is empty";
    if (size >= 4 && memcmp(code, "DXBC", 4) == 0)
        return "it is Direct3D bytecode (DXBC or DXIL); translate it to SPIR-V first";
    if (!is_text(code, size))
        return "it does not start with the magic number";
    if (memmem(code, size, "OpCapability", strlen("OpCapability")) ||
        memmem(code, size, "; SPIR-V", strlen("; SPIR-V")))
        return "it is SPIR-V assembly; assemble it with spirv-as first";
    if (memmem(code, size, "#version", strlen("#version")))
        return "it is GLSL source; compile it with glslang first";
    return "it is text; compile it to SPIR-V first";
}

static uint32_t *copy_words(Arena *arena, const void *code, size_t size)
{
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, code, sizeof magic);
    if (magic != SpvMagicNumber && __builtin_bswap32(magic) != SpvMagicNumber)
        failure_raise(arena->failure, VKREFIT_INVALID, "not SPIR-V: %s", describe_other_format(code, size));
    if (size > (size_t)MAX_MODULE_MIB << 20)
        failure_raise(arena->failure, VKREFIT_UNSUPPORTED, "larger than the limit of %d MiB", MAX_MODULE_MIB);
    if (size % sizeof magic || size < SPIRV_HEADER_WORDS * sizeof magic)
        failure_raise(arena->failure, VKREFIT_INVALID,
                      "truncated: %zu bytes are not a header and whole words", size);

    uint32_t *words = arena_copy(arena, code, size, 1);
    for (size_t i = 0; magic != SpvMagicNumber && i < size / sizeof magic; i++)
        words[i] = __builtin_bswap32(words[i]);
    return words;
}

static void check_header(Failure *failure, const uint32_t *words)
{
    if (words[1] > spirv_last_version)
        failure_raise(failure, VKREFIT_UNSUPPORTED, "SPIR-V %u.%u is newer than the grammar of this build",
                      words[1] >> 16, words[1] >> 8 & 0xff);
    if (words[3] > MAX_ID_BOUND)
        failure_raise(failure, VKREFIT_UNSUPPORTED, "id bound %u is past the limit of %d", words[3],
                      MAX_ID_BOUND);
}

static void check_instruction(Failure *failure, uint32_t *instruction, uint32_t at, uint32_t words_left)
{
    uint32_t length = spirv_length(instruction);
    if (length == 0)
        failure_raise(failure, VKREFIT_INVALID, "the instruction at word %u has length 0", at);
    if (length > words_left)
        failure_raise(failure, VKREFIT_INVALID, "truncated: the instruction at word %u runs past the end",
                      at);
    const SpirvInstruction *info = spirv_find_instruction(spirv_opcode(instruction));
    if (!info)
        failure_raise(failure, VKREFIT_UNSUPPORTED, "opcode %u is not in the SPIR-V grammar of this build",
                      spirv_opcode(instruction));

    /* The source language means nothing to a driver, so a new one is no reason to refuse the module. */
    if (spirv_opcode(instruction) == SpvOpSource && length > 1 &&
        !spirv_find_enumerant(spirv_find_kind("SourceLanguage"), instruction[1]))
        instruction[1] = SpvSourceLanguageUnknown;
    uint32_t first = 1 + info->has_type + info->has_result;
    if (info->has_enumerants && first < length)
        spirv_walk_operands(failure, info, instruction + first, length - first, NULL);
}

SpirvModule spirv_load(Arena *arena, const void *code, size_t code_size)
{
    uint32_t *words = copy_words(arena, code, code_size);
    SpirvModule module = {.words = words, .word_count = code_size / sizeof *words};
    check_header(arena->failure, words);

    bool in_function = false;
    uint32_t debug_set = 0;
    for (uint32_t at = SPIRV_HEADER_WORDS; at < module.word_count; at += spirv_length(&words[at])) {
        uint32_t *instruction = &words[at];
        check_instruction(arena->failure, instruction, at, module.word_count - at);
        SpvOp opcode = spirv_opcode(instruction);
        if (opcode == SpvOpExtInstImport) {
            const char *name = spirv_string_at(instruction, 2);
            if (name && spirv_is_debug_set(name))
                debug_set = instruction[1];
        }
        bool is_debug =
            opcode == SpvOpLine || opcode == SpvOpNoLine ||
            (spirv_is_extended(opcode) && spirv_length(instruction) > 3 && instruction[3] == debug_set);
        in_function |= opcode == SpvOpFunction;
        module.function_instructions += in_function && !is_debug;
        in_function &= opcode != SpvOpFunctionEnd;
    }
    if (in_function)
        failure_raise(arena->failure, VKREFIT_INVALID, "truncated: the last function does not end");
    return module;
}

SpirvModule spirv_copy(Arena *arena, const SpirvModule *module)
{
    SpirvModule copy = *module;
    copy.words = arena_copy(arena, module->words, module->word_count, sizeof *copy.words);
    if (module->source) {
        IrSource source = ir_copy_source(arena, module->source);
        ir_copy_source_strings(arena, &source);
        copy.source = arena_copy(arena, &source, 1, sizeof source);
        copy.origins = arena_copy(arena, module->origins, module->word_count, sizeof *copy.origins);
    }
    return copy;
}

VkrefitStage spirv_stage_of(SpvExecutionModel model)
{
    switch (model) {
    case SpvExecutionModelVertex: return VKREFIT_STAGE_VERTEX;
    case SpvExecutionModelTessellationControl: return VKREFIT_STAGE_TESS_CONTROL;
    case SpvExecutionModelTessellationEvaluation: return VKREFIT_STAGE_TESS_EVALUATION;
    case SpvExecutionModelGeometry: return VKREFIT_STAGE_GEOMETRY;
    case SpvExecutionModelTaskNV:
    case SpvExecutionModelTaskEXT: return VKREFIT_STAGE_TASK;
    case SpvExecutionModelMeshNV:
    case SpvExecutionModelMeshEXT: return VKREFIT_STAGE_MESH;
    case SpvExecutionModelFragment: return VKREFIT_STAGE_FRAGMENT;
    case SpvExecutionModelGLCompute: return VKREFIT_STAGE_COMPUTE;
    case SpvExecutionModelRayGenerationKHR: return VKREFIT_STAGE_RAYGEN;
    case SpvExecutionModelIntersectionKHR: return VKREFIT_STAGE_INTERSECTION;
    case SpvExecutionModelAnyHitKHR: return VKREFIT_STAGE_ANY_HIT;
    case SpvExecutionModelClosestHitKHR: return VKREFIT_STAGE_CLOSEST_HIT;
    case SpvExecutionModelMissKHR: return VKREFIT_STAGE_MISS;
    case SpvExecutionModelCallableKHR: return VKREFIT_STAGE_CALLABLE;
    default: return VKREFIT_STAGE_ANY;
    }
}

SpirvEntryPoint spirv_find_entry_point(const SpirvModule *module, const VkrefitStageInfo *stage)
{
    const uint32_t *end = module->words + module->word_count;
    for (const uint32_t *at = module->words + SPIRV_HEADER_WORDS; at < end; at += spirv_length(at)) {
        const char *name = spirv_opcode(at) == SpvOpEntryPoint ? spirv_string_at(at, 3) : NULL;
        if (name && (!stage->stage || stage->stage == spirv_stage_of(at[1])) &&
            (!stage->entry || strcmp(stage->entry, name) == 0))
            return (SpirvEntryPoint){at, spirv_stage_of(at[1]), name};
    }
    return (SpirvEntryPoint){0};
}
