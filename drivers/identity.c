#include "drivers/identity.h"

#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_ARM = 0x13b5,
    VENDOR_INTEL = 0x8086,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_QUALCOMM = 0x5143
};

/* Whole names, since any other variable may hold a secret. One that ends in "_" is the start of Mesa's
 * driconf options. */
static const struct {
    uint32_t vendor; /* 0: any */
    const char *name;
} variables[] = {
    {0, "NIR_DEBUG"},
    {0, "NIR_SKIP"},
    {VENDOR_AMD, "ACO_DEBUG"},
    {VENDOR_AMD, "RADV_DEBUG"},
    {VENDOR_AMD, "RADV_EXPERIMENTAL"},
    {VENDOR_AMD, "RADV_FORCE_VRS"},
    {VENDOR_AMD, "RADV_PERFTEST"},
    {VENDOR_AMD, "radv_"},
    {VENDOR_ARM, "BIFROST_MESA_DEBUG"},
    {VENDOR_ARM, "PANVK_DEBUG"},
    {VENDOR_INTEL, "ANV_DEBUG"},
    {VENDOR_INTEL, "INTEL_DEBUG"},
    {VENDOR_INTEL, "INTEL_SIMD_DEBUG"},
    {VENDOR_INTEL, "anv_"},
    {VENDOR_NVIDIA, "NAK_DEBUG"},
    {VENDOR_NVIDIA, "NVK_DEBUG"},
    {VENDOR_QUALCOMM, "FD_DEV_FEATURES"},
    {VENDOR_QUALCOMM, "IR3_SHADER_DEBUG"},
    {VENDOR_QUALCOMM, "TU_DEBUG"},
    {VENDOR_QUALCOMM, "tu_"},
};

static bool is_setting(const char *assignment, uint32_t vendor)
{
    const char *equals = strchr(assignment, '=');
    for (size_t i = 0; equals && equals[1] && i < ARRAY_SIZE(variables); i++) {
        const char *name = variables[i].name;
        size_t length = strlen(name);
        if ((!variables[i].vendor || variables[i].vendor == vendor) &&
            strncmp(assignment, name, length) == 0 &&
            (name[length - 1] == '_' || assignment + length == equals))
            return true;
    }
    return false;
}

static int compare_texts(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static const char *find_settings(Arena *arena, uint32_t vendor)
{
    ARRAY(const char *) found = {0};
    for (char **assignment = environ; assignment && *assignment; assignment++) {
        if (is_setting(*assignment, vendor))
            array_push(arena, &found, *assignment);
    }
    array_sort(&found, compare_texts);
    Text text = {.arena = arena};
    for (size_t i = 0; i < found.count; i++)
        text_format(&text, "%s%s", i ? " " : "", found.items[i]);
    return text.items;
}

/* RADV names a device "AMD Radeon RX 6800 (RADV NAVI21)", and Turnip "Turnip Adreno (TM) 660". */
static const char *find_chip(Arena *arena, const char *device)
{
    const char *radv = strstr(device, "RADV ");
    if (radv) {
        radv += strlen("RADV ");
        char *chip = arena_string(arena, radv, strcspn(radv, ") "));
        for (char *letter = chip; letter && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        return chip;
    }
    const char *number = strstr(device, "Turnip") ? strpbrk(device, "0123456789") : NULL;
    return number ? arena_format(arena, "a%.*s", (int)strspn(number, "0123456789"), number) : NULL;
}

RecordDriver *driver_identify(Arena *arena, const VkPhysicalDeviceProperties *device,
                              const VkPhysicalDeviceDriverProperties *driver)
{
    RecordDriver identity = {
        .name = *driver->driverName ? arena_text(arena, driver->driverName)
                                    : arena_format(arena, "vendor 0x%x", device->vendorID),
        .version = *driver->driverInfo ? arena_text(arena, driver->driverInfo)
                                       : arena_format(arena, "0x%x", device->driverVersion),
        .device = arena_text(arena, device->deviceName),
        .chip = find_chip(arena, device->deviceName),
        .settings = find_settings(arena, device->vendorID),
    };
    return arena->exhausted ? NULL : arena_copy(arena, &identity, 1, sizeof identity);
}
