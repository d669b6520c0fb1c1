/* What the layer remembers of a device's objects. An object is added after the driver has made it and removed
 * before the driver destroys it, because the driver may at once give its handle to another thread. */
#pragma once

#include "dispatch.h"
#include "record/description.h"

typedef struct Object {
    uint64_t handle;
    unsigned creations;                     /* a driver may give equal objects the same handle */
    void (*release)(struct Object *object); /* what it owns, if anything */
} Object;

typedef struct {
    Object object;
    Blob *code;
    uint64_t hash;
    bool has_unknown_struct; /* in its create info's chain */
    char *name;              /* these two need the device's lock */
    bool used;
} Module;

typedef struct {
    Object object;
    VkSamplerYcbcrConversionCreateInfo info; /* its pNext may not be followed */
} Conversion;

/* A sampler, a layout or a render pass. Either member may be NULL. */
typedef struct {
    Object object;
    void *description;
    StateEntry *state;
} Ingredient;

/* A pipeline or a shader object. */
typedef struct {
    Object object;
    uint64_t hash;
    bool logged;
    Description *description;        /* NULL unless a link, a binary or an executable may need it */
    struct Executables *executables; /* made when first asked for; needs that lock */
    struct Profiled *profiled;       /* NULL unless the device counts */
} Created;

/* Takes over `object`, which comes from malloc() and may be NULL. */
void objects_add(Device *device, ObjectKind kind, uint64_t handle, Object *object);
/* The same for a caller that holds the device's lock. Returns what the caller must destroy, if anything. */
Object *objects_add_locked(Device *device, ObjectKind kind, uint64_t handle, Object *object);
/* NULL if unknown. Vulkan forbids the game to destroy an object during a call that uses it. */
void *objects_find(Device *device, ObjectKind kind, uint64_t handle);
void objects_remove(Device *device, ObjectKind kind, uint64_t handle);
void object_destroy(Object *object);
void objects_destroy_all(Device *device);
