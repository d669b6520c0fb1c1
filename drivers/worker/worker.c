#include "drivers/worker/worker.h"

#include "drivers/identity.h"
#include "drivers/worker/builder.h"
#include "drivers/worker/features.h"
#include "record/files.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    const char *library, *shim; /* NULL for the device at hand */
    DeviceChoice choice;
    Failure failure;
    DriverDevice device;
    DeviceWishes wishes; /* that it is being opened with */
    uint64_t wishes_hash;
} Server;

static _Noreturn void exit_for_memory(const Failure *failure)
{
    fprintf(stderr, "%s\n", failure->reason);
    _exit(EXIT_FAILURE);
}

static void open_device(void *context)
{
    Server *server = context;
    driver_device_open(&server->device, &server->failure, &server->choice, &server->wishes);
}

static Greeting start(Arena *arena, Server *server)
{
    VkrefitError error;
    if (server->shim && !dlopen(server->shim, RTLD_NOW | RTLD_NOLOAD))
        return (Greeting){.error = arena_format(arena, "there is no %s", server->shim)};
    server->choice.entry = driver_load(server->library, &error);
    if (!server->choice.entry)
        return (Greeting){.error = arena_text(arena, error.message)};
    if (!failure_guard(&server->failure, open_device, server))
        return (Greeting){.error = server->failure.reason};
    const VkPhysicalDeviceProperties *properties = &server->device.properties;
    return (Greeting){
        *driver_identify(arena, properties, &server->device.driver),
        .build = arena_format(arena, "%x " HASH_FORMAT, properties->driverVersion,
                              record_module_hash(properties->pipelineCacheUUID, VK_UUID_SIZE)),
    };
}

static uint64_t hash_wishes(Arena *arena, const DeviceWishes *wishes)
{
    JsonWriter json;
    size_t length;
    json_begin(&json, arena);
    json_open_object(&json, NULL);
    if (wishes->application)
        json_put_value(&json, "application", wishes->application);
    json_put_text(&json, "features", wishes->features);
    json_put_flag(&json, "state", wishes->has_state);
    json_close_object(&json);
    const char *text = json_end(&json, &length);
    return record_module_hash(text, length);
}

/* Returns false if the worker is left with no device. */
static bool serve(Arena *arena, Server *server, DriverRequest *request)
{
    server->wishes = features_wish(arena, &server->device, request);
    uint64_t hash = hash_wishes(arena, &server->wishes);
    if (hash != server->wishes_hash) {
        server->wishes_hash = hash;
        driver_device_close(&server->device);
        failure_guard(&server->failure, open_device, server);
    }
    if (server->device.handle)
        builder_compile(arena, &server->device, request);
    else
        builder_refuse(arena, request, &server->failure);
    return server->device.handle;
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* The arguments are the time limit and, for a pretend chip, the driver's library, its shim, and a part of the
 * device's name. */
int driver_worker_main(int argc, char **argv)
{
    if (argc != 2 && argc != 5)
        return EXIT_FAILURE;
    /* Ends a driver that hangs once nobody is waiting for it. */
    unsigned patience = 2 * strtoul(argv[1], NULL, 10) + 60;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    Server server = {
        argc == 5 ? argv[2] : NULL,
        argc == 5 ? unless_empty(argv[3]) : NULL,
        .choice = {NULL, unless_empty(argc == 5 ? argv[4] : getenv("VKREFIT_DEVICE")), true},
    };
    Failure out_of_memory = {.on_raise = exit_for_memory};
    Arena arena = {.failure = &out_of_memory, .unlimited = true};
    alarm(patience);
    Greeting greeting = start(&arena, &server);
    server.wishes_hash = hash_wishes(&arena, &server.wishes);
    bool goes_on = message_send(WORKER_SOCKET, greeting_write(&arena, &greeting)) && !greeting.error;
    while (goes_on) {
        arena_reset(&arena);
        alarm(0);
        Bytes message = message_receive(&arena, WORKER_SOCKET, 0);
        DriverRequest request;
        if (!message.data || !request_read(&arena, message, &request))
            break;
        alarm(patience);
        goes_on = serve(&arena, &server, &request);
        goes_on &= message_send(WORKER_SOCKET, answer_write(&arena, &request.pipeline));
    }
    /* A driver's own clean-up has nothing to save, and may hang. */
    _exit(EXIT_SUCCESS);
}
