/* A pipeline's whole state, from which a driver can make it again: its create info and those of the objects
 * that it names, each as the JSON of a Fossilize entry. A handle there is the hash of another entry, or of a
 * module. */
#pragma once

#include "record/json.h"
#include "record/structures.h"

#include <stdatomic.h>

/* Threads share it by counting references. */
typedef struct StateEntry {
    atomic_uint references;
    atomic_bool is_stored; /* in the capture folder */
    uint64_t hash;
    struct {
        struct StateEntry **items;
        size_t count;
    } named;
    size_t length;
    char *text;
} StateEntry;

typedef struct {
    /* The entry that a handle stands for, or NULL. */
    StateEntry *(*find)(void *user, VkObjectType type, uint64_t handle);
    /* Vulkan lets some pointers be garbage, depending on other state. Such a member of the struct `owner` is
     * left out unless this says that it is valid. NULL trusts none. */
    bool (*is_valid)(const void *context, const void *owner, const void *pointer);
    void *user;
    const void *context;
} StateSource;

/* `info` is a create info of `type`, whatever its sType says; its shader modules are hashes already. These
 * return NULL when out of memory. */
StateEntry *state_entry_create(const StateSource *source, VkStructureType type, const void *info);
/* The entry that tells the engine and the features that it enabled. `application` may be NULL. */
StateEntry *state_application_create(const VkApplicationInfo *application, const VkDeviceCreateInfo *device);

/* Both accept NULL. */
StateEntry *state_entry_keep(StateEntry *entry);
void state_entry_release(StateEntry *entry);

/* The member of an entry's JSON under which an object of `type` is stored, such as "graphicsPipelines". */
const char *state_group(VkStructureType type);

/* The inverse: a struct of `type`, in which handles hold hashes. What the JSON lacks is zero, and no array
 * that the interpreter reads is shorter than its count. Returns NULL and fills `error` if an array is
 * absurdly long. The arena must have a Failure. */
void *state_read(Arena *arena, VkStructureType type, const Json *object, VkrefitError *error);

/* Either function may be NULL. */
typedef struct {
    void (*structure)(void *context, void *structure); /* for each that has an sType */
    /* For each handle of an entry, and so not for modules. Returns what to put in its place. */
    uint64_t (*handle)(void *context, VkObjectType type, uint64_t hash);
    void *context;
} StateVisitor;

/* `info` is what state_read() made, or as sound. A base pipeline is no state, and becomes a null handle. */
void state_visit(void *info, const StateVisitor *visitor);

/* What a create info makes. A shader object counts as a pipeline. */
VkObjectType state_object_type(VkStructureType type);

#define STATE_APPLICATION VK_OBJECT_TYPE_INSTANCE

/* Where a pipeline's entries are: a capture folder or an archive. */
typedef struct StateStore {
    /* Returns an entry, or NULL and `error`. */
    const Json *(*read)(Arena *arena, const struct StateStore *self, VkObjectType type, uint64_t hash,
                        VkrefitError *error);
    const void *place;
    uint64_t pipeline, application; /* their hashes, or 0 */
    const char *lacking;            /* for users, if there is no `pipeline` */
} StateStore;

/* Returns an object's create info, and its type in `kind`; or NULL and `error`. */
const Json *state_find(Arena *arena, const StateStore *store, VkObjectType type, uint64_t hash,
                       VkStructureType *kind, VkrefitError *error);
