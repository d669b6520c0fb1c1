/* Makes a request's pipeline on a device. Whatever stands in the way raises the arena's Failure: as
 * VKREFIT_UNSUPPORTED if the device lacks something, which the reason names. */
#pragma once

#include "drivers/request.h"
#include "drivers/worker/device.h"

typedef struct {
    VkObjectType type;
    uint64_t hash; /* of its entry, or 0 */
    uint64_t handle;
} Made;

typedef struct {
    Arena *arena;
    const DriverDevice *device;
    DriverRequest *request;
    ARRAY(Made) made;
    uint64_t time_us;   /* CPU time in the driver's compiler */
    const char *caveat; /* how the pipeline differs from the game's; or NULL */
} Builder;

/* Gives each of the request's stages the driver's programs. Returns false, having given them the reason, if
 * there are none. */
bool builder_compile(Arena *arena, const DriverDevice *device, DriverRequest *request);
/* Gives each stage the failure as its program. */
void builder_refuse(Arena *arena, DriverRequest *request, const Failure *failure);

/* ---- For the folder's own files ---- */

#define builder_lacks(builder, format, ...)                                                                  \
    failure_raise((builder)->arena->failure, VKREFIT_UNSUPPORTED, "needs " format, __VA_ARGS__)

/* Takes any create info that the state has, and may change it. */
uint64_t builder_create(Builder *builder, void *info);
void builder_add_caveat(Builder *builder, const char *caveat);
VkShaderModule builder_module(Builder *builder, size_t stage);
/* Gives `count` stages their programs. */
void builder_read(Builder *builder, VkPipeline pipeline, RecordStage *stages, size_t count);

/* From the game's own create infos. */
void remake_pipeline(Builder *builder);
/* From the modules, and what the record says of the state. `layout` may be a null handle. */
void derive_pipeline(Builder *builder, VkPipelineLayout layout);
/* One that all the request's modules fit. */
VkPipelineLayout derive_layout_of_modules(Builder *builder);

/* These raise what the device lacks. The second also puts another depth format for one that it lacks, as any
 * game must. */
void needs_check_module(Builder *builder, Bytes code);
void needs_check_info(Builder *builder, void *info);
void needs_require(Builder *builder, const char *what, const char *providers);
