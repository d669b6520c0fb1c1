#include "cli/inputs.h"

#include "cli/output.h"
#include "cli/protect.h"
#include "cli/run_choice.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

static const char *folder_of(const char *path)
{
    return dirname(pool_string(command_pool(), path));
}

static Foz *open_archive(Inputs *inputs, const char *path)
{
    for (size_t i = inputs->archives.count; i-- > 0;) {
        if (strcmp(inputs->archives.items[i]->path, path) == 0)
            return inputs->archives.items[i];
    }
    Foz *archive = foz_open(command_pool(), path, command_error);
    protect_input(pool_string(command_pool(), path));
    inputs->has_bad |= !archive || archive->damaged_entries;
    if (!archive)
        return NULL;
    if (inputs->archives.count) {
        archive->next = inputs->archives.items[0];
        inputs->archives.items[inputs->archives.count - 1]->next = archive;
    }
    list_add(command_pool(), &inputs->archives, archive);
    return archive;
}

static void add_archive(Inputs *inputs, const char *path)
{
    const Foz *archive = open_archive(inputs, path);
    if (!archive)
        return;
    if (!archive->pipelines.count && !archive->other_purpose)
        command_error("%s: the archive holds no pipeline and no module", path);
    list_foreach (FozEntry, entry, &archive->pipelines)
        list_add(command_pool(), &inputs->list, (Input){archive->path, archive, .entry = entry});
}

Input inputs_locate(Inputs *inputs, const LoggedPipeline *record)
{
    Input input = {record->source, .record = record};
    if (!record->source)
        return (Input){folder_of(record->file), .record = record, .in_folder = true};
    /* A relative path starts where the log was made: here or, likelier than anywhere else, beside it. */
    if (input.path[0] != '/' && access(input.path, F_OK) != 0) {
        const char *beside = pool_format(command_pool(), "%s/%s", folder_of(record->file), input.path);
        input.path = access(beside, F_OK) == 0 ? beside : input.path;
    }
    input.in_folder = output_is_folder(input.path);

    uint64_t hash;
    if (log_parse_hash(record->id, &hash) && foz_is_archive(input.path))
        input.archive = open_archive(inputs, input.path);
    static const FozTag tags[] = {FOZ_GRAPHICS_PIPELINE, FOZ_COMPUTE_PIPELINE, FOZ_RAY_TRACING_PIPELINE,
                                  FOZ_MODULE};
    for (size_t i = 0; input.archive && !input.entry && i < COUNT_OF(tags); i++)
        input.entry = foz_find(input.archive, tags[i], hash);
    return input;
}

static void add_log(Inputs *inputs, const char *path)
{
    Log *log = pool_new(command_pool(), Log);
    *log = (Log){&inputs->names, .complain = command_error, .run = inputs->run};
    list_add(command_pool(), &inputs->logs, log);
    bool read = log_read(log, path);
    protect_log(log);
    run_choice_announce(log);
    inputs->has_bad |= !read || log->damaged_lines;
    for (size_t i = 0; read && i < log->pipelines.count; i++) {
        Input input = inputs_locate(inputs, log->pipelines.items[i]);
        list_add(command_pool(), &inputs->list, input);
    }
}

void inputs_add_module(Inputs *inputs, const char *path)
{
    protect_input(path);
    list_add(command_pool(), &inputs->list, (Input){.path = path});
}

/* macOS leaves ._NAME beside each file on other file systems. */
static bool is_module(const FTSENT *file)
{
    return file_kind_by_name(file->fts_name) == FILE_MODULE && strncmp(file->fts_name, "._", 2) != 0;
}

static void add_capture(Inputs *inputs, FTS *walk, const char *folder)
{
    add_log(inputs, folder);
    const FTSENT *stray = fts_children(walk, 0);
    while (stray && (!is_module(stray) || file_is_named_by_hash(stray->fts_name)))
        stray = stray->fts_link;
    if (stray)
        command_error("%s: other modules in a capture folder are compiled only if named, such as %s", folder,
                      stray->fts_name);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Adds the modules and, if `archives` is given, the captures; it gets the paths of the archives. */
static void walk_folder(Inputs *inputs, const char *folder, const char *skipped, Strings *archives)
{
    LogPool *pool = command_pool();
    FTS *walk =
        pool_require(fts_open((char *[]){pool_string(pool, folder), NULL}, FTS_LOGICAL, compare_names));
    for (FTSENT *found; (found = fts_read(walk));) {
        switch (found->fts_info) {
        case FTS_D:
            if (skipped && found->fts_level > 0 && output_is_same_file(found->fts_path, skipped)) {
                fts_set(walk, found, FTS_SKIP);
            } else if (archives && file_is_capture_folder(found->fts_path)) {
                add_capture(inputs, walk, pool_string(pool, found->fts_path));
                fts_set(walk, found, FTS_SKIP);
            }
            break;
        case FTS_F:
        case FTS_SLNONE:
            if (is_module(found))
                inputs_add_module(inputs, pool_string(pool, found->fts_path));
            else if (archives && file_kind_by_name(found->fts_name) == FILE_ARCHIVE)
                list_add(pool, archives, pool_string(pool, found->fts_path));
            break;
        case FTS_DNR:
        case FTS_ERR:
        case FTS_NS:
            command_error("%s: %s", found->fts_path, strerror(found->fts_errno));
            inputs->has_bad = true;
            break;
        default: break;
        }
    }
    fts_close(walk);
}

void inputs_add_modules(Inputs *inputs, const char *folder, const char *skipped)
{
    walk_folder(inputs, folder, skipped, NULL);
}

static void add_folder(Inputs *inputs, const char *folder)
{
    size_t count = inputs->list.count, log_count = inputs->logs.count;
    Strings archives = {0};
    walk_folder(inputs, folder, NULL, &archives);
    if (inputs->list.count > count || inputs->logs.count > log_count) {
        if (archives.count)
            command_error("%s: archives among modules are compiled only if named, such as %s", folder,
                          archives.items[0]);
        return;
    }
    for (size_t i = 0; i < archives.count; i++)
        add_archive(inputs, archives.items[i]);
    if (archives.count)
        return;
    if (log_list_folder(command_pool(), folder).count) {
        add_log(inputs, folder);
    } else {
        command_error("%s: the folder holds no module (*.spv), archive (*.foz) or capture", folder);
        inputs->has_bad = true;
    }
}

void inputs_add(Inputs *inputs, const char *path)
{
    FileKind kind = file_kind(path), named = file_kind_by_name(path);
    if (output_is_folder(path))
        add_folder(inputs, path);
    else if (kind == FILE_ARCHIVE || named == FILE_ARCHIVE)
        add_archive(inputs, path);
    else if (kind == FILE_LOG || kind == FILE_CAPTURE_LOG || named == FILE_LOG)
        add_log(inputs, path);
    else
        inputs_add_module(inputs, path);
}

static unsigned long hash_entry(const void *entry)
{
    return (unsigned long)((const FozEntry *)entry)->hash;
}

static int entries_equal(const void *first, const void *second)
{
    const FozEntry *a = first, *b = second;
    return a->tag == b->tag && a->hash == b->hash;
}

static void drop_repeated_entries(Inputs *inputs)
{
    struct lh_table *seen = pool_require(lh_table_new(1024, NULL, hash_entry, entries_equal));
    size_t kept = 0;
    list_foreach (Input, input, &inputs->list) {
        bool is_listed = input->entry && !input->record;
        if (is_listed && lh_table_lookup_ex(seen, input->entry, NULL))
            continue;
        if (is_listed)
            lh_table_insert(seen, input->entry, NULL);
        inputs->list.items[kept++] = *input;
    }
    inputs->list.count = kept;
    lh_table_free(seen);
}

void inputs_finish(Inputs *inputs, Strings operands)
{
    drop_repeated_entries(inputs);
    if (inputs->list.count)
        return;
    /* Beside a game's archives, these are ordinary. */
    for (size_t i = 0; i < inputs->archives.count; i++) {
        const Foz *archive = inputs->archives.items[i];
        if (archive->other_purpose)
            command_error("%s: nothing to compile: %s", archive->path, archive->other_purpose);
    }
    if (!inputs->archives.count && !inputs->has_bad)
        command_error("%s: there is no pipeline to compile", strings_join(command_pool(), operands, ", "));
    inputs->has_bad = true;
}

void inputs_keep_shard(Inputs *inputs, const char *shard)
{
    char *end;
    unsigned long index = strtoul(shard, &end, 10);
    unsigned long count = end != shard && *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    if (*end || !count || index > count || count > UINT32_MAX)
        command_fail("--shard takes I/N, with I from 1 to N, such as 2/8; not '%s'", shard);

    /* Shard 0 is shard N, so job arrays may count from either 0 or 1. */
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        if ((i + 1) % count == index % count)
            inputs->list.items[kept++] = inputs->list.items[i];
    }
    inputs->list.count = kept;
}

void inputs_release(Inputs *inputs)
{
    for (size_t i = 0; i < inputs->logs.count; i++)
        log_release(inputs->logs.items[i]);
    log_names_release(&inputs->names);
}

/* Gives a lone module's record its code. */
static bool attach_module(LogPool *pool, const char *path, LogPipeline *pipeline, VkrefitError *error)
{
    if (pipeline->info.stage_count != 1)
        return log_fail(error, "%s: the pipeline's modules are no longer there", path);
    VkrefitStageInfo *info = pool_new(pool, VkrefitStageInfo);
    *info = pipeline->info.stages[0];
    pipeline->info.stages = info;
    info->code = module_read(pool, path, &info->code_size, error);
    return info->code && (log_module_hash(info->code, info->code_size) == pipeline->stages[0].module ||
                          log_fail(error, "%s: the module has changed since the log was made", path));
}

static bool names_file_in(const char *message, const char *folder)
{
    return strncmp(message, folder, strlen(folder)) == 0 && message[strlen(folder)] == '/';
}

static bool load_record(LogPool *pool, const Input *input, LogPipeline *pipeline, VkrefitError *error)
{
    const LoggedPipeline *logged = input->record;
    json_object *record = log_read_record(logged, error);
    if (!record)
        return false;
    VkrefitError cause;
    bool loaded =
        log_pipeline_from_record(pool, record, input->in_folder ? input->path : NULL, pipeline, &cause);
    json_object_put(record);
    if (!loaded && input->in_folder && names_file_in(cause.message, input->path))
        return log_fail(error, "%s", cause.message);
    if (!loaded)
        return log_fail(error, "%s:%zu: %s", logged->file, logged->line, cause.message);
    if (!input->in_folder && !attach_module(pool, input->path, pipeline, error))
        return false;

    /* Names may have come in later lines. */
    LogStage *stages = pool_array(pool, LogStage, pipeline->info.stage_count);
    for (size_t i = 0; i < pipeline->info.stage_count && i < logged->stages.count; i++) {
        stages[i] = pipeline->stages[i];
        stages[i].name = logged->stages.items[i].name;
    }
    pipeline->stages = stages;
    pipeline->name = logged->name;
    pipeline->source = input->path;
    return true;
}

bool inputs_load(LogPool *pool, const Inputs *inputs, const Input *input, LogPipeline *pipeline,
                 VkrefitError *error)
{
    if (input->entry)
        return foz_load_pipeline(pool, input->archive, input->entry, pipeline, error);
    if (input->record)
        return load_record(pool, input, pipeline, error);
    return module_load(pool, input->path, &inputs->choice, pipeline, error);
}
