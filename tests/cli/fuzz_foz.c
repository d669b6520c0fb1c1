/* libFuzzer's entry point for the Fossilize reader. */
#include "log/read/foz.h"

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
    LogPool pool = {0};
    const Foz *archive = foz_open(&pool, pool_format(&pool, "/proc/self/fd/%d", file), ignore);
    for (size_t i = 0; archive && i < archive->pipelines.count; i++) {
        LogPool pipeline_pool = {0};
        LogPipeline pipeline;
        VkrefitError error;
        /* Making the record reads all that was loaded. */
        if (foz_load_pipeline(&pipeline_pool, archive, &archive->pipelines.items[i], &pipeline, &error))
            json_object_put(log_record(&pipeline, NULL));
        log_pool_release(&pipeline_pool);
    }
    log_pool_release(&pool);
    close(file);
    return 0;
}
