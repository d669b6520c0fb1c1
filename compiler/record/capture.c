#include "record/capture.h"

#include "record/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MODULE_PATH "%s/" HASH_FORMAT ".spv"
#define STATE_PATH "%s/state/" HASH_FORMAT ".json"
#define STORED_SLOTS 4096

struct Capture {
    const char *folder, *path; /* absolute, since a game may change its working folder */
    int file;
    off_t length;
    _Atomic uint64_t stored[STORED_SLOTS]; /* hashes of modules that the folder is known to hold */
    Arena arena;
};

/* The result is one plain part of a path. */
static const char *file_name_for(Arena *arena, const char *program)
{
    char *name = arena_format(arena, "%.100s", program + strspn(program, "."));
    if (!name || !*name)
        return "program";
    for (char *next = name; *next; next++) {
        if ((unsigned char)*next <= ' ' || *next == 0x7f)
            *next = '_';
    }
    return name;
}

char *capture_default_folder(Arena *arena, const char *program)
{
    const char *base = file_xdg_folder(arena, "XDG_STATE_HOME", ".local/state");
    return base ? arena_format(arena, "%s/%s", base, file_name_for(arena, program)) : NULL;
}

/* On failure sets errno. A name is taken after exec(), or by a process in another container. */
static bool create_log(Capture *capture, const char *program)
{
    char date[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
    const char *stem = arena_format(&capture->arena, "%s/%s-%s-%d", capture->folder,
                                    file_name_for(&capture->arena, program), date, (int)getpid());
    for (unsigned attempt = 0; stem; attempt++) {
        capture->path = attempt ? arena_format(&capture->arena, "%s_%u.jsonl", stem, attempt)
                                : arena_format(&capture->arena, "%s.jsonl", stem);
        if (!capture->path)
            break;
        capture->file = open(capture->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (capture->file >= 0 || errno != EEXIST)
            break;
    }
    return capture->file >= 0;
}

Capture *capture_open(const char *folder, const char *program, VkrefitError *error)
{
    Capture *capture = calloc(1, sizeof *capture);
    if (capture) {
        capture->file = -1;
        char absolute[PATH_MAX];
        if (file_make_folders(folder) && realpath(folder, absolute))
            capture->folder = arena_text(&capture->arena, absolute);
        const char *state =
            capture->folder ? arena_format(&capture->arena, "%s/state", capture->folder) : NULL;
        if (state && file_make_folders(state) && create_log(capture, program))
            return capture;
    }
    error_set(error, "cannot write to the capture folder %s: %s", folder, strerror(errno));
    capture_close(capture);
    return NULL;
}

void capture_close(Capture *capture)
{
    if (!capture)
        return;
    if (capture->file >= 0)
        close(capture->file);
    arena_free(&capture->arena);
    free(capture);
}

const char *capture_path(const Capture *capture)
{
    return capture->path;
}

static bool store(const char *path, const void *data, size_t size, VkrefitError *error)
{
    /* A power cut can leave a file short, or full of zeros. */
    Arena arena = {0};
    size_t stored_size;
    const void *stored = file_read(&arena, path, size, &stored_size, error);
    bool intact = stored && stored_size == size && memcmp(stored, data, size) == 0;
    arena_free(&arena);
    return intact || file_replace(path, data, size) ||
           error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool capture_store_modules(Capture *capture, const RecordPipeline *pipeline, VkrefitError *error)
{
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        _Atomic uint64_t *stored = &capture->stored[stage->module % STORED_SLOTS];
        if (!stage->info.code || *stored == stage->module)
            continue;
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, MODULE_PATH, capture->folder, stage->module);
        if (!store(path, stage->info.code, stage->info.code_size, error))
            return false;
        *stored = stage->module;
    }
    return true;
}

bool capture_store_state(Capture *capture, StateEntry *entry, VkrefitError *error)
{
    if (!entry || entry->is_stored)
        return true;
    array_foreach (StateEntry *, named, &entry->named) {
        if (!capture_store_state(capture, *named, error))
            return false;
    }
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, STATE_PATH, capture->folder, entry->hash);
    if (!store(path, entry->text, entry->length, error))
        return false;
    entry->is_stored = true;
    return true;
}

bool capture_append(Capture *capture, const char *line, VkrefitError *error)
{
    if (!line)
        return error_set(error, "cannot write %s: out of memory", capture->path);
    size_t length = strlen(line);
    if (file_write_all(capture->file, line, length) && file_write_all(capture->file, "\n", 1)) {
        capture->length += (off_t)length + 1;
        return true;
    }
    error_set(error, "cannot write %s: %s", capture->path, strerror(errno));
    /* A piece of a line may only be the last one. */
    if (ftruncate(capture->file, capture->length) != 0) {
        close(capture->file);
        capture->file = -1;
    }
    return false;
}

/* An object's hash is that of its create info, and an application's that of its whole entry. */
static bool has_hash(Arena *arena, const char *text, size_t size, uint64_t hash)
{
    const char *key = arena_format(arena, "\"" HASH_FORMAT "\":", hash), *start = strstr(text, key);
    if (!start)
        return record_module_hash(text, size) == hash;
    size_t length = size - (start - text) - strlen(key);
    return length > strlen("}}") && record_module_hash(start + strlen(key), length - strlen("}}")) == hash;
}

static const Json *read_state(Arena *arena, const StateStore *store, VkObjectType type, uint64_t hash,
                              VkrefitError *error)
{
    (void)type;
    size_t size;
    const char *path = arena_format(arena, STATE_PATH, (const char *)store->place, hash);
    char *text = file_read(arena, path, FILE_LARGEST_MODULE, &size, error);
    const Json *entry =
        text && has_hash(arena, text, size, hash) ? json_parse(arena, text, size, NULL) : NULL;
    if (text && !entry)
        error_set(error, "%s: the state is damaged (its hash differs from its name)", path);
    return entry;
}

bool capture_read_modules(Arena *arena, const char *folder, RecordPipeline *pipeline, VkrefitError *error)
{
    StateStore store = {
        read_state, folder, pipeline->create_info, pipeline->application,
        "the capture lacks the create infos (push constant ranges, layout flags, immutable "
        "samplers, topology, blending, depth, dynamic state) and the engine's name, so a lone "
        "module's stand in; capture the program again for exact figures"};
    pipeline->store = arena_copy(arena, &store, 1, sizeof store);
    array_foreach (RecordStage, stage, &pipeline->stages) {
        if (stage->skipped)
            continue;
        const char *path = arena_format(arena, MODULE_PATH, folder, stage->module);
        if (!path)
            return error_set(error, "out of memory");
        stage->info.code = file_read(arena, path, FILE_LARGEST_MODULE, &stage->info.code_size, error);
        if (!stage->info.code)
            return false;
        if (record_module_hash(stage->info.code, stage->info.code_size) != stage->module)
            return error_set(error, "%s: the module is damaged (its hash differs from its name)", path);
    }
    return true;
}
