/* A pipeline's log record, as docs/log-format.md describes it. The layer and the command both make it with
 *
 *     log_record(pipeline, log_results(setup, pipeline, NULL))
 */
#pragma once

#include "log/setup.h"

#include <inttypes.h>
#include <json-c/json.h>

#define LOG_FORMAT 1

/* How hashes are printed. */
#define LOG_HASH "%016" PRIx64

/* What a record says of a stage besides its VkrefitStageInfo. */
typedef struct {
    uint64_t module;     /* log_module_hash() of the code; 0 if the code is unknown */
    const char *name;    /* the module's debug name, or NULL */
    const char *skipped; /* NULL, or why the stage is `unsupported` without being compiled */
    bool substituted;
    const char *not_substituted; /* NULL, or why an optimized stage was kept from the driver */
    uint64_t replacement;        /* the hash of the user's module that the driver got instead, or 0 */
    uint64_t library;            /* the hash of the pipeline library that the stage came from, or 0 */
} LogStage;

typedef struct {
    uint64_t hash;
    const char *kind;          /* "graphics", "compute", "ray_tracing" or "shader_object" */
    const char *source, *name; /* may be NULL */
    bool library;              /* only a part of other pipelines */
    VkrefitPipelineInfo info;
    const LogStage *stages; /* one for each of info.stages */
} LogPipeline;

uint64_t log_module_hash(const void *code, size_t size);
/* Covers modules, entry points, specialization, `link` and state, but not the device. `salt` tells apart
 * pipelines that differ in something else, such as their blending. */
uint64_t log_pipeline_hash(const LogPipeline *pipeline, uint64_t salt);
/* Covers all that the compiler is given. Unlike a pipeline's hash, it may change between releases. */
uint64_t log_pipeline_key(const LogPipeline *pipeline, uint64_t salt);
/* Accepts 1 to 16 hexadecimal digits, with or without "0x". NULL is refused. */
bool log_parse_hash(const char *text, uint64_t *hash);

/* The name in a record of the VkrefitFeature 1 << `bit`; NULL past the last. */
const char *log_feature_name(unsigned bit);

/* The inverse of vkrefit_stage_name(); VKREFIT_STAGE_ANY for NULL or an unknown name. */
VkrefitStage log_stage_from_name(const char *name);
/* The kind of a lone module. */
const char *log_kind_of_stage(VkrefitStage stage);

/* vkrefit_optimize(), with the skipped stages kept from the compiler. */
VkrefitPipeline *log_optimize(const LogSetup *setup, const LogPipeline *pipeline);

/* Optimizes the pipeline, unless `optimized` is that result already, and generates code for each target.
 * Returns an array with an object for each stage; NULL when out of memory. */
json_object *log_results(const LogSetup *setup, const LogPipeline *pipeline,
                         const VkrefitPipeline *optimized);

/* Takes over `results`; with NULL the stages are `pending`. A NULL `kind` follows from the first stage.
 * Release the record with json_object_put(). Returns NULL when out of memory. */
json_object *log_record(const LogPipeline *pipeline, json_object *results);

/* The inverse: fills `pipeline` from a record, with the modules from the capture folder `folder`. All memory
 * comes from `pool`. With no `folder`, the stages get no code. Returns false and fills `error` if the record
 * or a module is damaged or missing. */
bool log_pipeline_from_record(LogPool *pool, json_object *record, const char *folder, LogPipeline *pipeline,
                              VkrefitError *error);

/* A line that is not a record: {"format": 1, "event": NAME}. */
json_object *log_event(const char *name);

/* The "settings" that decide results: math, targets, rules, disable_rules, disable_passes and options. */
json_object *log_settings_json(const LogSetupInfo *info);

/* The object as one line without its newline, valid as long as the object; NULL when out of memory. */
const char *log_line(json_object *object, size_t *length);

/* A JSON string in which each byte that is not UTF-8 has become U+FFFD. NULL gives NULL. */
json_object *log_json_text(const char *text);
json_object *log_json_hash(uint64_t hash);
/* These take over `value`, and do nothing more if either object is NULL. */
void log_json_set(json_object *object, const char *key, json_object *value);
void log_json_append(json_object *array, json_object *value);
