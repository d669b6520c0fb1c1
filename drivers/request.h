/* What a driver is asked to compile, and the messages in which that and the answer travel. Each arena here
 * must have a Failure. */
#pragma once

#include "record/json.h"
#include "record/model.h"
#include "util/hash_set.h"

#include <vulkan/vulkan_core.h>

/* A worker's end of its connection. */
#define WORKER_SOCKET 3

typedef struct {
    const void *data;
    size_t size;
} Bytes;

typedef struct {
    uint64_t hash;
    VkStructureType type;
    const Json *info;
} RequestObject;

typedef struct {
    RecordPipeline pipeline; /* with the game's code */
    Bytes *codes;            /* for each stage, what the driver gets */
    bool listings;
    /* The whole state, if it is known. */
    const Json *application;
    uint64_t root;
    ARRAY(RequestObject) objects;
} DriverRequest;

/* Equal for pipelines that differ only in their names and results. With `substitutes`, the driver gets the
 * code of those that are not NULL. Returns no data and fills `error` if some state cannot be read. */
Bytes request_write(Arena *arena, const RecordPipeline *pipeline, const Bytes *substitutes, bool listings,
                    VkrefitError *error);
bool request_read(Arena *arena, Bytes message, DriverRequest *request);
/* NULL if the request lacks it. */
const RequestObject *request_find_object(const DriverRequest *request, VkObjectType type, uint64_t hash);

/* An answer is the record of a pipeline whose stages have the driver's programs. */
Bytes answer_write(Arena *arena, const RecordPipeline *pipeline);
bool answer_read(Arena *arena, Bytes message, RecordPipeline *pipeline);

/* A worker's first message: its driver, or why it has none. */
typedef struct {
    RecordDriver driver;
    const char *build; /* tells builds of one version apart */
    const char *error;
} Greeting;

Bytes greeting_write(Arena *arena, const Greeting *greeting);
bool greeting_read(Arena *arena, Bytes message, Greeting *greeting);

bool message_send(int socket, Bytes message);
/* Returns no data at the end of the stream, or with ETIMEDOUT in errno after `seconds` of silence. 0 waits
 * for ever. */
Bytes message_receive(Arena *arena, int socket, unsigned seconds);
