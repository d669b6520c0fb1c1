#include "registry.h"

#include <stdlib.h>

/* Slots are reused but never freed, so a reader may walk them at any time. Vulkan forbids destroying an
 * object during a call on it, so the slot that a reader finds stays as it is. */
typedef struct Slot {
    _Atomic uintptr_t key; /* 0 if the slot is free */
    void *object;
    struct Slot *next;
} Slot;

static Slot *_Atomic instances, *_Atomic devices;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

/* A dispatchable object starts with the loader's table, which it shares with its instance or device. */
static uintptr_t key_of(const void *handle)
{
    return *(const uintptr_t *)handle;
}

static Slot *find_slot(Slot *slot, uintptr_t key)
{
    while (slot && slot->key != key)
        slot = slot->next;
    return slot;
}

static void *find(Slot *first, const void *handle)
{
    const Slot *slot = handle ? find_slot(first, key_of(handle)) : NULL;
    return slot ? slot->object : NULL;
}

static bool add(Slot *_Atomic *first, const void *handle, void *object)
{
    pthread_mutex_lock(&writing);
    Slot *slot = find_slot(*first, 0);
    if (!slot && (slot = calloc(1, sizeof *slot))) {
        slot->next = *first;
        *first = slot;
    }
    if (slot) {
        slot->object = object;
        slot->key = key_of(handle);
    }
    pthread_mutex_unlock(&writing);
    return slot != NULL;
}

static void forget(Slot *first, const void *handle)
{
    pthread_mutex_lock(&writing);
    find_slot(first, key_of(handle))->key = 0;
    pthread_mutex_unlock(&writing);
}

Instance *instance_of(const void *handle)
{
    return find(instances, handle);
}

Device *device_of(VkDevice handle)
{
    return find(devices, handle);
}

bool registry_add_instance(Instance *instance)
{
    return add(&instances, instance->handle, instance);
}

bool registry_add_device(Device *device)
{
    return add(&devices, device->handle, device);
}

void registry_remove_instance(Instance *instance)
{
    forget(instances, instance->handle);
}

void registry_remove_device(Device *device)
{
    forget(devices, device->handle);
}

/* ---- A child must not inherit a lock that another thread holds. ---- */

static void for_each_device_lock(int (*operation)(pthread_mutex_t *))
{
    for (const Slot *slot = devices; slot; slot = slot->next) {
        if (slot->key)
            operation(&((Device *)slot->object)->lock);
    }
}

static void before_fork(void)
{
    pthread_mutex_lock(&writing);
    for_each_device_lock(pthread_mutex_lock);
}

static void after_fork(void)
{
    for_each_device_lock(pthread_mutex_unlock);
    pthread_mutex_unlock(&writing);
}

__attribute__((constructor)) static void at_load(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}
