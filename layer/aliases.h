/* A game may store a module's identifier or a driver's binary, and give that in place of the SPIR-V, perhaps
 * in a later run. The layer keeps what each stands for in its cache. */
#pragma once

#include "dispatch.h"

typedef enum { ALIAS_IDENTIFIER = 1, ALIAS_SHADER_BINARY, ALIAS_PIPELINE_BINARY } AliasKind;

uint64_t alias_of(AliasKind kind, const void *bytes, size_t size);
uint64_t alias_of_binaries(Device *device, const VkPipelineBinaryKHR *binaries, uint32_t count);

/* Gives `count` stages their code, and the entry point and specialization that they lack. Returns false, and
 * changes nothing, unless `alias` is known to stand for so many. */
bool alias_resolve(Session *session, uint64_t alias, Description *pipeline, size_t first, size_t count);
