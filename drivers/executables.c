#include "drivers/executables.h"

#include "record/describe.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const ExecutableSource *source;
    VkPipeline pipeline;
    RecordProgram common;
    RecordStage *stages;
    size_t stage_count;
    VkPipelineExecutablePropertiesKHR *executables;
    uint32_t count;
} Query;

/* Room for `*count` structs of `type`. */
static void *allocate_answers(Arena *arena, VkStructureType type, uint32_t *count)
{
    size_t size = structure_find(type)->size;
    char *items = arena_allocate(arena, *count, size);
    *count = items ? *count : 0;
    for (uint32_t i = 0; i < *count; i++)
        ((VkBaseOutStructure *)(items + i * size))->sType = type;
    return items;
}

static const char *keep_name(Arena *arena, const char *name)
{
    return arena_string(arena, name, strnlen(name, VK_MAX_DESCRIPTION_SIZE));
}

/* They become the keys of one object. */
static const char *unique_name(Arena *arena, const VkPipelineExecutableStatisticKHR *all, uint32_t index)
{
    uint32_t earlier = 0;
    for (uint32_t i = 0; i < index; i++)
        earlier += strncmp(all[i].name, all[index].name, sizeof all->name) == 0;
    const char *name = keep_name(arena, all[index].name);
    return name && earlier ? arena_format(arena, "%s (%u)", name, earlier + 1) : name;
}

static void read_statistics(const Query *query, const VkPipelineExecutableInfoKHR *info,
                            RecordProgram *program)
{
    const ExecutableSource *source = query->source;
    uint32_t count = 0;
    source->get_statistics(source->device, info, &count, NULL);
    VkPipelineExecutableStatisticKHR *all =
        allocate_answers(query->arena, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR, &count);
    if (!count || source->get_statistics(source->device, info, &count, all) < 0)
        return;
    VkrefitCounter *counters = arena_array(query->arena, VkrefitCounter, count);
    RecordReal *reals = arena_array(query->arena, RecordReal, count);
    program->statistics.items = counters;
    program->reals.items = reals;
    for (uint32_t i = 0; counters && reals && i < count; i++) {
        const char *name = unique_name(query->arena, all, i);
        VkPipelineExecutableStatisticValueKHR value = all[i].value;
        if (all[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR)
            reals[program->reals.count++] = (RecordReal){name, value.f64};
        else if (all[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR && value.i64 < 0)
            reals[program->reals.count++] = (RecordReal){name, (double)value.i64};
        else if (all[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
            counters[program->statistics.count++] = (VkrefitCounter){name, value.b32 != 0};
        else
            counters[program->statistics.count++] = (VkrefitCounter){name, value.u64};
    }
}

/* The text that is called assembly, or else the last: Vulkan asks for the order of compilation. */
static const char *read_listing(const Query *query, const VkPipelineExecutableInfoKHR *info)
{
    const ExecutableSource *source = query->source;
    uint32_t count = 0;
    source->get_texts(source->device, info, &count, NULL);
    VkPipelineExecutableInternalRepresentationKHR *texts = allocate_answers(
        query->arena, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR, &count);
    if (!count || source->get_texts(source->device, info, &count, texts) < 0)
        return NULL;
    VkPipelineExecutableInternalRepresentationKHR *chosen = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (texts[i].isText && (!chosen || !strcasestr(chosen->name, "assembly")))
            chosen = &texts[i];
    }
    if (!chosen || !(chosen->pData = arena_allocate(query->arena, chosen->dataSize + 1, 1)))
        return NULL;
    return source->get_texts(source->device, info, &count, texts) < 0 ? NULL : chosen->pData;
}

static RecordProgram read_program(const Query *query, uint32_t index)
{
    VkPipelineExecutableInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, query->pipeline,
                                        index};
    RecordProgram program = query->common;
    read_statistics(query, &info, &program);
    if (!program.statistics.count && !program.reals.count) {
        program.status = RECORD_UNSUPPORTED;
        program.reason = "the driver gives no statistics for this stage";
        return program;
    }
    program.status = RECORD_OK;
    program.subgroup_size = query->executables[index].subgroupSize;
    program.listing = query->source->get_texts ? read_listing(query, &info) : NULL;
    return program;
}

/* ---- Which executable is whose ---- */

static bool is_binning(const VkPipelineExecutablePropertiesKHR *executable)
{
    return strcasestr(executable->name, "binning");
}

static bool runs(const VkPipelineExecutablePropertiesKHR *executable, const RecordStage *stage)
{
    return executable->stages & describe_stage_bit(stage->info.stage);
}

/* The last of the stages that an executable runs. Only ray tracing has several stages of a kind, and there
 * the executables of a kind follow their order. NULL if the driver made it for itself. */
static RecordStage *find_owner(const Query *query, const VkPipelineExecutablePropertiesKHR *executable,
                               const bool *is_served)
{
    RecordStage *owner = NULL;
    for (RecordStage *stage = query->stages; stage < query->stages + query->stage_count; stage++) {
        if (runs(executable, stage) &&
            (!owner || stage->info.stage > owner->info.stage ||
             (stage->info.stage == owner->info.stage && is_served[owner - query->stages])))
            owner = stage;
    }
    return owner;
}

static RecordStage *find_stage(const Query *query, VkrefitStage kind)
{
    for (size_t i = 0; i < query->stage_count; i++) {
        if (query->stages[i].info.stage == kind)
            return &query->stages[i];
    }
    return NULL;
}

/* For a stage that owns no executable. */
static RecordProgram without_executable(const Query *query, const RecordStage *stage, RecordStage **owners)
{
    RecordProgram program = query->common;
    program.time_us = 0;
    for (uint32_t i = 0; i < query->count; i++) {
        if (owners[i] && runs(&query->executables[i], stage) && owners[i]->info.stage != stage->info.stage)
            program.merged_into = owners[i]->info.stage;
    }
    /* Drivers inline the shaders that a ray calls. */
    if (!program.merged_into && query->count && stage->info.stage > VKREFIT_STAGE_RAYGEN &&
        find_stage(query, VKREFIT_STAGE_RAYGEN))
        program.merged_into = VKREFIT_STAGE_RAYGEN;
    program.status = program.merged_into ? RECORD_OK : RECORD_UNSUPPORTED;
    if (!program.merged_into)
        program.reason =
            stage->library
                ? "the driver reports no program for a stage from a library: see the library's record"
                : "the driver reports no program for this stage";
    return program;
}

static void add_variant(const Query *query, RecordStage *stage, uint32_t index)
{
    RecordProgram variant = read_program(query, index);
    variant.time_us = 0;
    variant.variant = is_binning(&query->executables[index])
                          ? "binning"
                          : keep_name(query->arena, query->executables[index].name);
    array_foreach (const RecordProgram, other, &stage->result.programs) {
        if (variant.variant && other->variant && other->target == variant.target &&
            strcmp(other->variant, variant.variant) == 0)
            variant.variant = arena_format(query->arena, "%s (%u)", variant.variant, index);
    }
    if (variant.variant && variant.status == RECORD_OK)
        array_push(query->arena, &stage->result.programs, variant);
}

void driver_read_executables(Arena *arena, const ExecutableSource *source, VkPipeline pipeline,
                             RecordProgram common, RecordStage *stages, size_t count)
{
    Query query = {arena, source, pipeline, common, stages, count, NULL, 0};
    VkPipelineInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
    source->get_properties(source->device, &info, &query.count, NULL);
    query.executables =
        allocate_answers(arena, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR, &query.count);
    if (query.count && source->get_properties(source->device, &info, &query.count, query.executables) < 0)
        query.count = 0;
    RecordStage **owners = arena_array(arena, RecordStage *, query.count);
    bool *is_main = arena_array(arena, bool, query.count), *is_served = arena_array(arena, bool, count);
    if (arena->exhausted)
        return;

    /* The pipeline's time goes to its first program. */
    for (uint32_t i = 0; i < query.count; i++) {
        RecordStage *owner = owners[i] = find_owner(&query, &query.executables[i], is_served);
        is_main[i] = owner && !is_served[owner - stages] && !is_binning(&query.executables[i]);
        if (!is_main[i])
            continue;
        is_served[owner - stages] = true;
        array_push(arena, &owner->result.programs, read_program(&query, i));
        query.common.time_us = 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_served[i])
            array_push(arena, &stages[i].result.programs, without_executable(&query, &stages[i], owners));
    }
    /* What is left, such as the shader that traverses a scene, is a variant. */
    for (uint32_t i = 0; i < query.count; i++) {
        RecordStage *owner = owners[i] ? owners[i] : find_stage(&query, VKREFIT_STAGE_RAYGEN);
        if (owner && is_served[owner - stages] && !is_main[i])
            add_variant(&query, owner, i);
    }
}
