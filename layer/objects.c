#include "objects.h"

#include <stdlib.h>

void object_destroy(Object *object)
{
    if (object && object->release)
        object->release(object);
    free(object);
}

Object *objects_add_locked(Device *device, ObjectKind kind, uint64_t handle, Object *object)
{
    HashSlot *slot = handle ? hash_set_number_slot(&device->arena, &device->objects[kind], handle) : NULL;
    if (slot && slot->item)
        ((Object *)slot->item)->creations++;
    if (!slot || slot->item || !object)
        return object;
    object->handle = handle;
    object->creations = 1;
    slot->item = object;
    return NULL;
}

void objects_add(Device *device, ObjectKind kind, uint64_t handle, Object *object)
{
    pthread_mutex_lock(&device->lock);
    Object *unused = objects_add_locked(device, kind, handle, object);
    pthread_mutex_unlock(&device->lock);
    object_destroy(unused);
}

void *objects_find(Device *device, ObjectKind kind, uint64_t handle)
{
    pthread_mutex_lock(&device->lock);
    Object *object = hash_set_find_number(&device->objects[kind], handle);
    pthread_mutex_unlock(&device->lock);
    return object;
}

void objects_remove(Device *device, ObjectKind kind, uint64_t handle)
{
    pthread_mutex_lock(&device->lock);
    Object *object = hash_set_find_number(&device->objects[kind], handle);
    bool last = object && --object->creations == 0;
    if (last)
        hash_set_remove_number(&device->objects[kind], object);
    pthread_mutex_unlock(&device->lock);
    if (last)
        object_destroy(object);
}

void objects_destroy_all(Device *device)
{
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        hash_set_foreach (slot, &device->objects[kind])
            object_destroy(slot->item);
    }
    arena_free(&device->arena);
}
