/* SPIR-V in and out. Everything here raises the arena's Failure on bad input. */
#pragma once

#include "ir/ir.h"

typedef struct {
    const uint32_t *words;
    uint32_t word_count;
    uint32_t function_instructions; /* debug instructions aside */
    /* Beside a module from spirv_write(), else NULL. Reading it back takes these for its own lines and ids.
     */
    const IrSource *source;
    const uint32_t *origins; /* for each word that starts an instruction */
} SpirvModule;

/* Copies a module into native byte order, and checks that it is whole, within our limits, and made of
 * instructions and enumerants that our grammar has. */
SpirvModule spirv_load(Arena *arena, const void *code, size_t code_size);

/* With all that it points to. */
SpirvModule spirv_copy(Arena *arena, const SpirvModule *module);

/* Returns false and fills `error` if SPIRV-Tools rejects the module for this device. */
bool spirv_validate(Failure *failure, const SpirvModule *module, VkrefitDevice device, VkrefitError *error);
/* The same by SPIR-V's own rules, without Vulkan's. */
bool spirv_validate_core(Failure *failure, const SpirvModule *module, VkrefitError *error);

/* Points into the module. */
typedef struct {
    const uint32_t *instruction;
    VkrefitStage stage;
    const char *name;
} SpirvEntryPoint;

/* The entry point that `stage` asks for; all zeros if there is none. The module need not be valid. */
SpirvEntryPoint spirv_find_entry_point(const SpirvModule *module, const VkrefitStageInfo *stage);
/* VKREFIT_STAGE_ANY for a model that we do not know. */
VkrefitStage spirv_stage_of(SpvExecutionModel model);

/* In bytes, in a descriptor heap. An acceleration structure counts as a buffer, and a tensor as an image. */
typedef struct {
    uint32_t sampler, image, buffer;
} SpirvDescriptorSizes;

/* Reads a valid module for a code generator, with the entry point and specialization of `stage`. What depends
 * on the device is worked out: constants, strides and offsets. The shader points into the module. */
IrShader *spirv_read_for_target(Arena *arena, Arena *scratch, const SpirvModule *module,
                                const VkrefitStageInfo *stage, SpirvDescriptorSizes sizes);
/* The same for a shader that will be written again, where such things are left to the driver. Where the
 * module may only load, store and convert 8- or 16-bit values, the conversions stay opaque, so that no pass
 * computes with such values. */
IrShader *spirv_read_for_writing(Arena *arena, Arena *scratch, const SpirvModule *module,
                                 const VkrefitStageInfo *stage);

/* The result lies in the shader's arena. */
SpirvModule spirv_write(IrShader *shader);

/* ---- Names for messages: never NULL ---- */

/* What an opaque type, or an array of one, is in plain words: "bfloat16", "cooperative matrices". */
const char *spirv_type_name(const IrType *type);
/* `kind` is the grammar's name for an operand kind: "BuiltIn", "Capability", "StorageClass"... */
const char *spirv_enumerant_name(const char *kind, uint32_t value);
