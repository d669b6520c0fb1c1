#include "input/module.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "input/specialization.h"
#include "record/files.h"

#include <string.h>

const Option *module_options(ModuleChoice *choice)
{
    const Option options[] = {
        {"entry", "NAME", "the entry point of a lone module", .text = &choice->entry},
        {"stage", "STAGE", "its stage, such as vertex, fragment or compute", .text = &choice->stage},
        {"spec", "ID=VALUE", "set a specialization constant of a lone module: 3=16, 4=0.5, 5=true",
         .names = &choice->constants},
        {0},
    };
    return arena_copy(command_arena(), options, 1, sizeof options);
}

VkrefitStage module_find_stage(const char *name)
{
    static const char *const short_names[VKREFIT_STAGE_COUNT] = {
        "",     "vert", "tesc", "tese",  "geom",  "task",  "mesh",  "frag",
        "comp", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
    };
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage < VKREFIT_STAGE_COUNT; stage++) {
        if (strcasecmp(name, vkrefit_stage_name(stage)) == 0 || strcasecmp(name, short_names[stage]) == 0)
            return stage;
    }
    return VKREFIT_STAGE_ANY;
}

VkrefitStage module_parse_stage(const char *name)
{
    VkrefitStage found = name ? module_find_stage(name) : VKREFIT_STAGE_ANY;
    if (found || !name)
        return found;
    Strings names = {0};
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage < VKREFIT_STAGE_COUNT; stage++)
        array_push(command_arena(), &names, vkrefit_stage_name(stage));
    command_fail("unknown stage '%s' (choose from %s)", name, strings_join(command_arena(), names, ", "));
}

void module_check_choice(const ModuleChoice *choice)
{
    module_parse_stage(choice->stage);
    specialization_check(choice->constants);
}

const void *module_read(Arena *arena, const char *path, size_t *size, VkrefitError *error)
{
    return file_read(arena, strcmp(path, "-") == 0 ? "/dev/stdin" : path, FILE_LARGEST_MODULE, size, error);
}

bool module_load(Arena *arena, const char *path, const ModuleChoice *choice, RecordPipeline *pipeline,
                 VkrefitError *error)
{
    RecordStage *stage = arena_new(arena, RecordStage);
    VkrefitStageInfo *info = &stage->info;
    *info = (VkrefitStageInfo){
        .stage = module_parse_stage(choice->stage),
        .entry = choice->entry,
        .keep_entry_points = choice->keep_open,
        .keep_specialization = choice->keep_open,
    };
    info->code = module_read(arena, path, &info->code_size, error);
    if (!info->code || !specialization_apply(arena, path, choice->constants, info, error))
        return false;

    stage->module = record_module_hash(info->code, info->code_size);
    *pipeline = (RecordPipeline){.source = path, .stages = {stage, 1}};
    pipeline->hash = record_pipeline_hash(pipeline, 0);
    return true;
}
