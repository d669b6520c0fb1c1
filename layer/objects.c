#include "objects.h"

#include "process.h"

#include <stdlib.h>

void object_destroy(Object *object)
{
    if (object && object->release)
        object->release(object);
    free(object);
}

Object *objects_add_locked(Device *device, ObjectKind kind, uint64_t handle, Object *object)
{
    Object *equal = (Object *)map_find(&device->objects[kind], handle);
    if (equal)
        equal->creations++;
    if (equal || !object || !handle)
        return object;
    object->entry.key = handle;
    object->creations = 1;
    return map_insert(&device->objects[kind], &object->entry) ? NULL : object;
}

void objects_add(Device *device, ObjectKind kind, uint64_t handle, Object *object)
{
    process_lock();
    Object *unused = objects_add_locked(device, kind, handle, object);
    process_unlock();
    object_destroy(unused);
}

void *objects_find(Device *device, ObjectKind kind, uint64_t handle)
{
    process_lock();
    MapEntry *entry = map_find(&device->objects[kind], handle);
    process_unlock();
    return entry;
}

void objects_remove(Device *device, ObjectKind kind, uint64_t handle)
{
    process_lock();
    Object *object = (Object *)map_find(&device->objects[kind], handle);
    bool last = object && --object->creations == 0;
    if (last)
        map_remove(&device->objects[kind], &object->entry);
    process_unlock();
    if (last)
        object_destroy(object);
}

void objects_destroy_all(Device *device)
{
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        for (MapEntry *entry = map_take_all(&device->objects[kind]), *next; entry; entry = next) {
            next = entry->next;
            object_destroy((Object *)entry);
        }
    }
}
