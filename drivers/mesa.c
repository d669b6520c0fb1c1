#include "drivers/mesa.h"

#include "record/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static const MesaDriver radv = {
    "radv", "libvulkan_radeon.so", "libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID", "", "RADV_FORCE_FAMILY",
};
static const MesaDriver turnip = {
    "turnip", "libvulkan_freedreno.so", "libfreedreno_noop_drm_shim.so", "FD_GPU_ID", "a", NULL,
};

const MesaChip mesa_chips[] = {
    {&radv, "pitcairn", "GCN 1: Radeon HD 7800", NULL},
    {&radv, "bonaire", "GCN 2: Radeon R7 260", NULL},
    {&radv, "stoney", "GCN 3: Stoney Ridge APUs", NULL},
    {&radv, "polaris10", "GCN 4: Radeon RX 480 and 580", NULL},
    {&radv, "polaris12", "GCN 4: Radeon RX 550", NULL},
    {&radv, "vega10", "GCN 5: Radeon RX Vega", NULL},
    {&radv, "vega20", "GCN 5: Radeon VII", NULL},
    {&radv, "raven", "GCN 5: Ryzen 2000 APUs", NULL},
    {&radv, "raven2", "GCN 5: Athlon 3000 APUs", NULL},
    {&radv, "renoir", "GCN 5: Ryzen 4000 APUs", NULL},
    {&radv, "navi10", "RDNA 1: Radeon RX 5700", NULL},
    {&radv, "navi21", "RDNA 2: Radeon RX 6800 and 6900", NULL},
    {&radv, "vangogh", "RDNA 2: Steam Deck", "navi21"},
    {&radv, "rembrandt", "RDNA 2: Radeon 680M", "navi21"},
    {&radv, "raphael_mendocino", "RDNA 2: Radeon 610M", "navi21"},
    {&radv, "navi31", "RDNA 3: Radeon RX 7900", NULL},
    {&radv, "navi33", "RDNA 3: Radeon RX 7600", NULL},
    {&radv, "phoenix", "RDNA 3: Radeon 780M", NULL},
    {&radv, "strix1", "RDNA 3.5: Radeon 890M", NULL},
    {&radv, "gfx1201", "RDNA 4: Radeon RX 9070", NULL},
    {&turnip, "a618", "Adreno 618: Snapdragon 7c", NULL},
    {&turnip, "a630", "Adreno 630: Snapdragon 845", NULL},
    {&turnip, "a660", "Adreno 660: Snapdragon 888", NULL},
    {&turnip, "a702", "Adreno 702: QCM2290", NULL},
    {&turnip, "a730", "Adreno 730: Snapdragon 8 Gen 1", NULL},
    {&turnip, "a740", "Adreno 740: Snapdragon 8 Gen 2, Quest 3", NULL},
    {&turnip, "a750", "Adreno 750: Snapdragon 8 Gen 3", NULL},
    {&turnip, "a810", "Adreno 810: Snapdragon 7s Gen 3", NULL},
    {&turnip, "a830", "Adreno 830: Snapdragon 8 Elite", NULL},
    {0},
};

const MesaChip *mesa_find_chip(const char *name)
{
    for (const MesaChip *chip = mesa_chips; chip->name; chip++) {
        if (strcmp(chip->name, name) == 0)
            return chip;
    }
    return NULL;
}

const MesaDriver *mesa_driver_of_target(const char *target)
{
    for (const MesaChip *chip = mesa_chips; chip->name; chip++) {
        size_t length = strlen(chip->driver->name);
        if (strncmp(target, chip->driver->name, length) == 0 && target[length] == ':')
            return chip->driver;
    }
    return NULL;
}

bool mesa_locate(Arena *arena, MesaPlace *place, VkrefitError *error)
{
    *place = (MesaPlace){0};
    const char *given = getenv("VKREFIT_MESA");
    if (!given || !*given)
        return true;
    const char *folder = file_absolute_path(arena, given);
    /* The dynamic linker's lists have no way to quote these. */
    if (strpbrk(folder, " :;"))
        return error_set(error, "VKREFIT_MESA: the path %s must have no blank, colon or semicolon", folder);
    glob_t found;
    if (glob(arena_format(arena, "%s/root/usr/lib/*/ld-linux*.so.*", folder), 0, NULL, &found) != 0)
        return error_set(error, "VKREFIT_MESA: there is no Mesa in %s: run `scripts/setup-mesa %s`", given,
                         given);
    const char *linker = arena_text(arena, found.gl_pathv[0]);
    globfree(&found);
    *place = (MesaPlace){linker, arena_string(arena, linker, strrchr(linker, '/') - linker),
                         arena_format(arena, "%s/root/usr/share/drirc.d", folder)};
    return true;
}
