/* Finds the layer's struct for a dispatchable Vulkan object, with no lock. */
#pragma once

#include "dispatch.h"

/* These return false when out of memory. */
bool registry_add_instance(Instance *instance);
bool registry_add_device(Device *device);

/* Call before the driver destroys the object. */
void registry_remove_instance(Instance *instance);
void registry_remove_device(Device *device);
