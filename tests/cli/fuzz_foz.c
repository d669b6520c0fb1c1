/* libFuzzer's entry point for the Fossilize reader. */
#include "base/arenas.h"
#include "input/foz.h"
#include "record/format.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(const char *format, ...)
{
    (void)format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("archive", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    Arena arena = TOOL_ARENA;
    const Foz *archive = foz_open(&arena, arena_format(&arena, "/proc/self/fd/%d", file), ignore);
    for (size_t i = 0; archive && i < archive->pipelines.count; i++) {
        Arena pipeline_arena = TOOL_ARENA;
        RecordPipeline pipeline;
        VkrefitError error;
        /* Making the record reads all that was loaded. */
        if (foz_load_pipeline(&pipeline_arena, archive, &archive->pipelines.items[i], &pipeline, &error))
            record_write(&pipeline_arena, &pipeline, NULL);
        arena_free(&pipeline_arena);
    }
    arena_free(&arena);
    close(file);
    return 0;
}
