/* Which of a device's features and extensions are enabled. */
#pragma once

#include "drivers/request.h"
#include "drivers/worker/device.h"

typedef ARRAY(const char *) Extensions;

/* Returns the chain to create the device with, and notes there which features it offers. */
VkPhysicalDeviceFeatures2 features_choose(DriverDevice *device, const DeviceWishes *wishes,
                                          Extensions *extensions);

/* What `request` needs of a device like this one, which is or was open. */
DeviceWishes features_wish(Arena *arena, const DriverDevice *device, const DriverRequest *request);
