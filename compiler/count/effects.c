/* What in a fragment shader depends on the order of shading and the depth test. */
#include "count/count.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

static bool points_to_storage(const CountModule *module, uint32_t pointer)
{
    SpvStorageClass storage = count_type_of(module, pointer)[2];
    return storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate &&
           storage != SpvStorageClassOutput;
}

static bool extended_writes_storage(const CountModule *module, const uint32_t *instruction)
{
    const char *set = spirv_string_at(module->definitions[instruction[3]], 2);
    return strcmp(set, SPIRV_GLSL_SET) == 0 &&
           (instruction[4] == GLSLstd450Modf || instruction[4] == GLSLstd450Frexp) &&
           points_to_storage(module, instruction[6]);
}

/* By name, so as to cover extensions' instructions. */
static bool is_other_write(SpvOp opcode)
{
    const char *name = spirv_find_instruction(opcode)->name;
    return opcode != SpvOpAtomicLoad && (strstr(name, "Atomic") || strstr(name, "Store") ||
                                         strstr(name, "Write") || strstr(name, "Accumulate"));
}

static uint32_t effects_of(const CountModule *module, const uint32_t *instruction)
{
    if (count_is_stop(instruction))
        return VKREFIT_EFFECT_DISCARD;
    switch (spirv_opcode(instruction)) {
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized:
        return points_to_storage(module, instruction[1]) ? VKREFIT_EFFECT_STORAGE_WRITE : 0;
    case SpvOpExtInst: return extended_writes_storage(module, instruction) ? VKREFIT_EFFECT_STORAGE_WRITE : 0;
    case SpvOpImageRead:
        return count_type_of(module, instruction[3])[3] == SpvDimSubpassData ? VKREFIT_EFFECT_ATTACHMENT_READ
                                                                             : 0;
    case SpvOpDepthAttachmentReadEXT:
    case SpvOpStencilAttachmentReadEXT: return VKREFIT_EFFECT_ATTACHMENT_READ;
    default: return is_other_write(spirv_opcode(instruction)) ? VKREFIT_EFFECT_STORAGE_WRITE : 0;
    }
}

static bool exports(const CountModule *module, SpvBuiltIn builtin)
{
    count_foreach (instruction, module->words + SPIRV_HEADER_WORDS, module->end) {
        if (spirv_opcode(instruction) == SpvOpMemberDecorate && instruction[3] == SpvDecorationBuiltIn &&
            instruction[4] == builtin)
            return true;
    }
    return count_find_builtin(module, builtin) != 0;
}

uint32_t count_find_effects(const CountModule *module)
{
    if (module->entry.stage != VKREFIT_STAGE_FRAGMENT)
        return 0;
    uint32_t effects = exports(module, SpvBuiltInSampleMask) ? VKREFIT_EFFECT_SAMPLE_MASK : 0;
    if (exports(module, SpvBuiltInFragDepth) || exports(module, SpvBuiltInFragStencilRefEXT))
        effects |= VKREFIT_EFFECT_DEPTH_EXPORT;
    array_foreach (CountFunction *const, function, &module->reached) {
        count_foreach (instruction, (*function)->first, (*function)->end)
            effects |= effects_of(module, instruction);
    }
    return effects;
}
