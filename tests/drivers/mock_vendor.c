/* The mock driver as the product of a vendor that we have never heard of. It runs in workers, so variables
 * steer it: MOCK_CRASH, MOCK_EXIT, MOCK_HANG and MOCK_REFUSE each name a module by its hash, MOCK_VERSION is
 * its version, and MOCK_JOURNAL is a file that gets a line for each pipeline. */
#include "mock_driver.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern Mock mock_driver;

static bool names(const char *variable, uint64_t code)
{
    const char *hash = getenv(variable);
    return hash && strtoull(hash, NULL, 16) == code;
}

static int is_layer(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    return strstr(library->dlpi_name, "VkLayer") || strstr(library->dlpi_name, "fossilize");
}

static VkResult judge(const MockRequest *request)
{
    uint64_t code = request->code[0];
    const char *path = getenv("MOCK_JOURNAL");
    FILE *journal = path ? fopen(path, "a") : NULL;
    if (journal) {
        fprintf(journal, "%016" PRIx64 "%s\n", code, dl_iterate_phdr(is_layer, NULL) ? " under a layer" : "");
        fclose(journal);
    }
    if (names("MOCK_CRASH", code)) {
        fputs("out of luck\n", stderr);
        abort();
    }
    if (names("MOCK_EXIT", code))
        _exit(3);
    while (names("MOCK_HANG", code))
        pause();
    return names("MOCK_REFUSE", code) ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

__attribute__((constructor)) static void become_vendor(void)
{
    mock_driver.judge = judge;
    mock_driver.has_executables = mock_driver.has_odd_statistics = true;
    mock_driver.version = getenv("MOCK_VERSION");
}
