/* Mesa's drivers with no GPU. A preloaded library of Mesa's, the DRM shim, stands in for the kernel and
 * pretends to be a chip. */
#pragma once

#include "util/arena.h"

typedef struct {
    const char *name; /* before the colon of a target */
    const char *library, *shim;
    const char *chip_variable; /* tells the shim what to be */
    const char *chip_prefix;   /* of our names for chips, but not of the shim's */
    const char *null_variable; /* tells an older driver, which needs no shim; or NULL */
} MesaDriver;

typedef struct {
    const MesaDriver *driver;
    const char *name, *products;
    const char *twin; /* a target of ours with the same limits on waves; or NULL */
} MesaChip;

/* Those that Mesa 26.1 knows, by driver and age. Ends with a NULL name. A newer Mesa may take others too. */
extern const MesaChip mesa_chips[];

/* These return NULL if there is none. */
const MesaChip *mesa_find_chip(const char *name);
const MesaDriver *mesa_driver_of_target(const char *target);

#define MESA_ADVICE "run `scripts/setup-mesa DIR`, and set VKREFIT_MESA=DIR"

/* The folder that scripts/setup-mesa has filled. */
typedef struct {
    const char *dynamic_linker, *libraries, *driconf; /* all NULL for the system's Mesa */
} MesaPlace;

/* Follows VKREFIT_MESA. The arena must have a Failure. */
bool mesa_locate(Arena *arena, MesaPlace *place, VkrefitError *error);
