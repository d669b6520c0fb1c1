/* What a device must offer for each thing that a pipeline may use. The tables are generated from the Vulkan
 * registry. */
#pragma once

#include "util/hash_set.h"

#include <vulkan/vulkan_core.h>

typedef struct {
    uint32_t value;
    const char *name;
    /* Versions, extensions, features and properties, between blanks. Any one is enough, and with none every
     * device has it. */
    const char *providers;
    uint32_t offset, mask; /* of a property, in the struct whose type is `value` */
} RegistryItem;

typedef struct {
    const RegistryItem *items;
    size_t count;
} RegistryTable;

extern const RegistryTable registry_capabilities, registry_structures, registry_descriptor_types,
    registry_dynamic_states, registry_formats, registry_results, registry_properties;
/* Of two that have a feature of one name, the one to use comes first. */
extern const RegistryTable registry_feature_structures;
/* Those that add to SPIR-V or to a pipeline's state, and those that they depend on. */
extern const RegistryTable registry_pipeline_extensions;

/* NULL if the table lacks it. */
const RegistryItem *registry_find(RegistryTable table, uint32_t value);
const char *registry_name(RegistryTable table, uint32_t value);

/* For sets of names. The second returns the last of `providers` that is in the set, or NULL. */
void registry_add_name(Arena *arena, HashSet *set, const char *name);
const char *registry_find_provider(const HashSet *set, const char *providers);

/* Steps through the capabilities that a module declares and Vulkan knows. `cursor` starts at 0. */
const RegistryItem *registry_next_capability(const void *code, size_t size, size_t *cursor);
