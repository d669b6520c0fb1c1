/* A request is a list of parts, each after its size: the record, the state, and two modules a stage. */
#include "drivers/request.h"

#include "record/files.h"
#include "record/format.h"
#include "record/state.h"

#include <byteswap.h>
#include <errno.h>
#include <poll.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <sys/socket.h>

#define LARGEST_MESSAGE (UINT32_C(1) << 30)

static Bytes bytes_of_text(const char *text)
{
    return (Bytes){text, strlen(text)};
}

static const Json *parse(Arena *arena, Bytes text)
{
    return json_parse(arena, arena_string(arena, text.data, text.size), text.size, NULL);
}

/* ---- The state ---- */

typedef struct {
    VkObjectType type;
    uint64_t hash;
} Name;

typedef struct {
    Arena *arena;
    HashSet seen;
    ARRAY(Name) list;
} Names;

static bool names_equal(const void *first, const void *second)
{
    const Name *a = first, *b = second;
    return a->type == b->type && a->hash == b->hash;
}

static uint64_t note_name(void *context, VkObjectType type, uint64_t hash)
{
    Names *names = context;
    Name name = {type, hash};
    HashSlot *slot = hash_set_slot(names->arena, &names->seen, hash_combine(type, hash), names_equal, &name);
    if (!slot->item) {
        slot->item = arena_copy(names->arena, &name, 1, sizeof name);
        array_push(names->arena, &names->list, name);
    }
    return hash;
}

/* The pipeline's create info, and all that it names. */
static bool put_objects(Arena *arena, JsonWriter *json, const StateStore *store, VkrefitError *error)
{
    Names names = {.arena = arena};
    note_name(&names, VK_OBJECT_TYPE_PIPELINE, store->pipeline);
    json_open_array(json, "objects");
    for (size_t i = 0; i < names.list.count; i++) {
        Name name = names.list.items[i];
        VkStructureType type;
        const Json *object = state_find(arena, store, name.type, name.hash, &type, error);
        void *info = object ? state_read(arena, type, object, error) : NULL;
        if (!info)
            return false;
        state_visit(info, &(StateVisitor){.handle = note_name, .context = &names});
        json_open_object(json, NULL);
        json_put_number(json, "hash", name.hash);
        json_put_number(json, "type", type);
        json_put_value(json, "info", object);
        json_close_object(json);
    }
    json_close_array(json);
    return true;
}

static const char *write_state(Arena *arena, const StateStore *store, bool listings, VkrefitError *error)
{
    JsonWriter json;
    json_begin(&json, arena);
    json_open_object(&json, NULL);
    json_put_flag(&json, "listings", listings);
    if (store && store->application) {
        const Json *application = store->read(arena, store, STATE_APPLICATION, store->application, error);
        if (!application)
            return NULL;
        json_put_value(&json, "application", application);
    }
    if (store && store->pipeline && !put_objects(arena, &json, store, error))
        return NULL;
    json_close_object(&json);
    return json_end(&json, NULL);
}

static int compare_objects(const void *first, const void *second)
{
    return ORDER(((const RequestObject *)first)->hash, ((const RequestObject *)second)->hash);
}

static void read_state(Arena *arena, const Json *state, DriverRequest *request)
{
    request->listings = json_flag(state, "listings");
    request->application = json_member(state, "application");
    json_foreach (object, json_member(state, "objects")) {
        array_push(arena, &request->objects,
                   (RequestObject){json_number(object, "hash"), json_number(object, "type"),
                                   json_member(object, "info")});
    }
    request->root = request->objects.count ? request->objects.items->hash : 0;
    array_sort(&request->objects, compare_objects);
}

const RequestObject *request_find_object(const DriverRequest *request, VkObjectType type, uint64_t hash)
{
    const RequestObject *first = request->objects.items, *end = first + request->objects.count;
    const RequestObject *object = bsearch(&(RequestObject){.hash = hash}, first, request->objects.count,
                                          sizeof *first, compare_objects);
    /* An archive may give objects of different types one hash. */
    while (object && object > first && object[-1].hash == hash)
        object--;
    for (; object && object < end && object->hash == hash; object++) {
        if (state_object_type(object->type) == type)
            return object;
    }
    return NULL;
}

/* ---- Requests ---- */

static void add_part(Text *message, Bytes part)
{
    uint32_t size = part.size;
    text_append(message, (const char *)&size, sizeof size);
    if (size)
        text_append(message, part.data, size);
}

/* Returns a copy, which is aligned for a module. */
static Bytes take_part(Arena *arena, Bytes *rest)
{
    uint32_t size = rest->size >= sizeof size ? structure_load(rest->data, sizeof size) : 0;
    if (rest->size < sizeof size || size > rest->size - sizeof size)
        return (Bytes){"", 0};
    const char *data = (const char *)rest->data + sizeof size;
    *rest = (Bytes){data + size, rest->size - sizeof size - size};
    return (Bytes){arena_string(arena, data, size), size};
}

/* We take either byte order, and Vulkan only the host's. */
static Bytes take_module(Arena *arena, Bytes *rest)
{
    Bytes module = take_part(arena, rest);
    uint32_t *words = (uint32_t *)module.data;
    bool is_swapped = module.size >= sizeof *words && *words == bswap_32(SpvMagicNumber);
    for (size_t i = 0; is_swapped && i < module.size / sizeof *words; i++)
        words[i] = bswap_32(words[i]);
    return module;
}

Bytes request_write(Arena *arena, const RecordPipeline *pipeline, const Bytes *substitutes, bool listings,
                    VkrefitError *error)
{
    const char *state = write_state(arena, pipeline->store, listings, error);
    if (!state)
        return (Bytes){0};
    size_t count = pipeline->stages.count;
    RecordPipeline bare = {.kind = pipeline->kind,
                           .library = pipeline->library,
                           .link = pipeline->link,
                           .device = pipeline->device,
                           .state = pipeline->state,
                           .stages = {arena_array(arena, RecordStage, count), count}};
    uint64_t total = strlen(state);
    for (size_t i = 0; i < count; i++) {
        bare.stages.items[i].info = pipeline->stages.items[i].info;
        total += bare.stages.items[i].info.code_size + (substitutes ? substitutes[i].size : 0);
    }
    if (total > LARGEST_MESSAGE / 2) {
        error_set(error, "the pipeline is over the limit of %u MiB", LARGEST_MESSAGE >> 21);
        return (Bytes){0};
    }

    Text message = {.arena = arena};
    add_part(&message, answer_write(arena, &bare));
    add_part(&message, bytes_of_text(state));
    for (size_t i = 0; i < count; i++) {
        add_part(&message, (Bytes){bare.stages.items[i].info.code, bare.stages.items[i].info.code_size});
        add_part(&message, substitutes ? substitutes[i] : (Bytes){0});
    }
    return (Bytes){message.items, message.count};
}

bool request_read(Arena *arena, Bytes message, DriverRequest *request)
{
    *request = (DriverRequest){0};
    if (!answer_read(arena, take_part(arena, &message), &request->pipeline))
        return false;
    read_state(arena, parse(arena, take_part(arena, &message)), request);
    request->codes = arena_array(arena, Bytes, request->pipeline.stages.count);
    for (size_t i = 0; i < request->pipeline.stages.count; i++) {
        Bytes original = take_module(arena, &message), substitute = take_module(arena, &message);
        request->pipeline.stages.items[i].info.code = original.data;
        request->pipeline.stages.items[i].info.code_size = original.size;
        request->codes[i] = substitute.size ? substitute : original;
    }
    return true;
}

/* ---- What workers say ---- */

Bytes answer_write(Arena *arena, const RecordPipeline *pipeline)
{
    return bytes_of_text(record_write(arena, pipeline, NULL));
}

bool answer_read(Arena *arena, Bytes message, RecordPipeline *pipeline)
{
    const Json *line = parse(arena, message);
    return line && record_read(&(RecordReader){.arena = arena}, line, pipeline, &(VkrefitError){0});
}

Bytes greeting_write(Arena *arena, const Greeting *greeting)
{
    JsonWriter json;
    json_begin(&json, arena);
    json_open_object(&json, NULL);
    record_put_driver(&json, &greeting->driver);
    json_put_text(&json, "build", greeting->build);
    json_put_text(&json, "error", greeting->error);
    json_close_object(&json);
    return bytes_of_text(json_end(&json, NULL));
}

bool greeting_read(Arena *arena, Bytes message, Greeting *greeting)
{
    const Json *json = parse(arena, message);
    const RecordDriver *driver = record_read_driver(&(RecordReader){.arena = arena}, json);
    if (driver)
        *greeting = (Greeting){*driver, json_text(json, "build"), json_text(json, "error")};
    return driver;
}

/* ---- The connection ---- */

static bool send_all(int socket, const char *data, size_t size)
{
    while (size) {
        ssize_t sent = send(socket, data, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        data += MAX(sent, 0);
        size -= MAX(sent, 0);
    }
    return true;
}

bool message_send(int socket, Bytes message)
{
    uint32_t size = message.size;
    return send_all(socket, (const char *)&size, sizeof size) && send_all(socket, message.data, size);
}

static bool receive_all(int socket, char *data, size_t size, unsigned seconds)
{
    while (size) {
        int ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, seconds ? (int)seconds * 1000 : -1);
        ssize_t received = ready > 0 ? recv(socket, data, size, 0) : ready;
        if (received == 0)
            errno = ready ? EPIPE : ETIMEDOUT;
        if (received <= 0 && errno != EINTR)
            return false;
        data += MAX(received, 0);
        size -= MAX(received, 0);
    }
    return true;
}

Bytes message_receive(Arena *arena, int socket, unsigned seconds)
{
    uint32_t size;
    if (!receive_all(socket, (char *)&size, sizeof size, seconds))
        return (Bytes){0};
    errno = EMSGSIZE;
    char *data = size <= LARGEST_MESSAGE ? arena_allocate(arena, size + 1, 1) : NULL;
    return data && receive_all(socket, data, size, seconds) ? (Bytes){data, size} : (Bytes){0};
}
