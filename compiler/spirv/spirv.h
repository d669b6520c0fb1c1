/* SPIR-V in and out. Everything here raises the arena's Failure on bad input. */
#pragma once

#include "ir/ir.h"

typedef struct {
    const uint32_t *words;
    uint32_t word_count;
    uint32_t function_instructions; /* debug instructions aside */
} SpirvModule;

/* Copies a module into native byte order, and checks that it is whole, within our limits, and made of
 * instructions and enumerants that our grammar has. */
SpirvModule spirv_load(Arena *arena, const void *code, size_t code_size);

/* Returns false and fills `error` if SPIRV-Tools rejects the module for this device. */
bool spirv_validate(const SpirvModule *module, VkrefitDevice device, VkrefitError *error);

/* The entry point that `stage` asks for: its stage and its name, which lies in the module. */
VkrefitStage spirv_find_entry_point(Arena *arena, const SpirvModule *module, const VkrefitStageInfo *stage,
                                    const char **name);

/* Reads a valid module, with the entry point and specialization of `stage`. */
IrShader *spirv_read(Arena *arena, Arena *scratch, const SpirvModule *module, const VkrefitStageInfo *stage);

/* The result lies in the shader's arena. */
SpirvModule spirv_write(IrShader *shader);

/* Names from the grammar, for messages: "OpImageGather", "Normalize", "FragCoord". Never NULL. */
const char *spirv_instruction_name(const IrSpirvForm *form);
/* `kind` is the grammar's name for an operand kind: "BuiltIn", "Capability", "StorageClass"... */
const char *spirv_enumerant_name(const char *kind, uint32_t value);
