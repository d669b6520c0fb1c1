/* The container, as Fossilize's fossilize_db.cpp lays it out: a header, then entries with no index. */
#include "log/read/foz.h"

#include "log/read/json.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

#define MAGIC                                                                                                \
    "\x81"                                                                                                   \
    "FOSSILIZEDB"

enum {
    FILE_HEADER_SIZE = 16,
    TAG_DIGITS = 24,
    KEY_DIGITS = 40,
    ENTRY_HEADER_SIZE = 56,
    STORED_RAW = 1,
    STORED_ZLIB = 2,
    BEST_ZLIB_RATIO = 1032, /* zlib's technical details */
    LARGEST_ENTRY = 256 << 20,
    MOST_COMPLAINTS = 20,
};

typedef struct {
    LogPool *pool;
    Foz *archive;
    FILE *stream;
    off_t size;
    void (*complain)(const char *format, ...);
} Scanner;

typedef struct {
    FozEntry entry;
    uint32_t storage, checksum;
} EntryHeader;

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Returns false unless `bytes` starts with a key. No tag needs more than two of its digits. */
static bool parse_header(const uint8_t *bytes, EntryHeader *header)
{
    char key[KEY_DIGITS + 1] = {0};
    memcpy(key, bytes, KEY_DIGITS);
    if (strspn(key, "0") < TAG_DIGITS - 2 || strspn(key, "0123456789abcdefABCDEF") < KEY_DIGITS)
        return false;
    header->entry.hash = strtoull(key + TAG_DIGITS, NULL, 16);
    key[TAG_DIGITS] = '\0';
    header->entry.tag = strtoul(key, NULL, 16);
    header->entry.stored_size = little_endian(bytes + KEY_DIGITS);
    header->storage = little_endian(bytes + KEY_DIGITS + 4);
    header->checksum = little_endian(bytes + KEY_DIGITS + 8);
    header->entry.size = little_endian(bytes + KEY_DIGITS + 12);
    header->entry.compressed = header->storage == STORED_ZLIB;
    return true;
}

static bool has_known_storage(const EntryHeader *header)
{
    return header->storage == STORED_RAW || header->storage == STORED_ZLIB;
}

/* Where the first entry at or after `offset` starts; the file's size if none does. */
static off_t find_next_entry(Scanner *scanner, off_t offset)
{
    uint8_t window[ENTRY_HEADER_SIZE];
    if (fseeko(scanner->stream, offset, SEEK_SET) != 0 ||
        fread(window, sizeof window, 1, scanner->stream) != 1)
        return scanner->size;
    for (EntryHeader header; !parse_header(window, &header) || !has_known_storage(&header); offset++) {
        int byte = getc(scanner->stream);
        if (byte == EOF)
            return scanner->size;
        memmove(window, window + 1, sizeof window - 1);
        window[sizeof window - 1] = byte;
    }
    return offset;
}

static bool checksum_holds(FILE *stream, const EntryHeader *header)
{
    uint8_t buffer[16 << 10];
    uLong checksum = crc32(0, NULL, 0);
    for (size_t left = header->entry.stored_size, size; left; left -= size) {
        size = MIN(left, sizeof buffer);
        if (fread(buffer, size, 1, stream) != 1)
            return false;
        checksum = crc32(checksum, buffer, size);
    }
    return header->checksum == 0 || checksum == header->checksum;
}

static void skip_entry(Scanner *scanner, off_t offset, const EntryHeader *header, const char *cause)
{
    const char *path = scanner->archive->path;
    if (++scanner->archive->damaged_entries > MOST_COMPLAINTS)
        return;
    if (header)
        scanner->complain("%s: skipped entry " LOG_HASH " at byte %jd: %s", path, header->entry.hash,
                          (intmax_t)offset, cause);
    else
        scanner->complain("%s: skipped the entry at byte %jd: %s", path, (intmax_t)offset, cause);
}

static bool is_pipeline(uint32_t tag)
{
    return tag == FOZ_GRAPHICS_PIPELINE || tag == FOZ_COMPUTE_PIPELINE || tag == FOZ_RAY_TRACING_PIPELINE;
}

static bool is_needed(uint32_t tag)
{
    return tag == FOZ_APPLICATION || (tag >= FOZ_SET_LAYOUT && tag <= FOZ_RENDER_PASS) || is_pipeline(tag);
}

/* The stream is at `offset`. Returns where the next entry starts, and leaves the stream there. */
static off_t scan_entry(Scanner *scanner, off_t offset)
{
    uint8_t bytes[ENTRY_HEADER_SIZE];
    if (fread(bytes, sizeof bytes, 1, scanner->stream) != 1)
        return scanner->size;
    EntryHeader header = {.entry.offset = offset + ENTRY_HEADER_SIZE};
    bool has_key = parse_header(bytes, &header);
    const FozEntry *entry = &header.entry;

    if (!has_key || entry->stored_size > MIN((off_t)LARGEST_ENTRY, scanner->size - entry->offset)) {
        off_t next = find_next_entry(scanner, offset + 1);
        bool merely_cut_off = has_key && next == scanner->size && entry->stored_size <= LARGEST_ENTRY;
        if (!merely_cut_off)
            skip_entry(scanner, offset, has_key ? &header : NULL,
                       has_key ? "its size is absurd" : "its header is damaged");
        fseeko(scanner->stream, next, SEEK_SET);
        return next;
    }

    if (!checksum_holds(scanner->stream, &header))
        skip_entry(scanner, offset, &header, "its checksum is wrong");
    else if (!has_known_storage(&header))
        skip_entry(scanner, offset, &header, "its compression is unknown");
    else if (entry->size > LARGEST_ENTRY ||
             (entry->compressed && entry->size / BEST_ZLIB_RATIO > entry->stored_size))
        skip_entry(scanner, offset, &header, "its size when inflated is absurd");
    else if (is_needed(entry->tag) && entry->stored_size) /* Steam's lists of hashes have no payloads */
        list_add(scanner->pool, &scanner->archive->entries, *entry);
    return entry->offset + entry->stored_size;
}

static int compare_keys(const void *first, const void *second)
{
    const FozEntry *a = first, *b = second;
    return a->tag != b->tag ? ORDER(a->tag, b->tag) : ORDER(a->hash, b->hash);
}

static int compare_offsets(const void *first, const void *second)
{
    const FozEntry *a = first, *b = second;
    return ORDER(a->offset, b->offset);
}

static int compare_keys_then_offsets(const void *first, const void *second)
{
    int order = compare_keys(first, second);
    return order ? order : compare_offsets(first, second);
}

/* Of two entries with one key, the first wins. */
static void sort_entries(Foz *archive)
{
    list_sort(&archive->entries, compare_keys_then_offsets);
    size_t kept = 0;
    list_foreach (FozEntry, entry, &archive->entries) {
        if (!kept || compare_keys(entry, &archive->entries.items[kept - 1]) != 0)
            archive->entries.items[kept++] = *entry;
    }
    archive->entries.count = kept;
}

static void list_pipelines(LogPool *pool, Foz *archive)
{
    bool has_pipelines = false;
    list_foreach (FozEntry, entry, &archive->entries)
        has_pipelines |= is_pipeline(entry->tag);
    list_foreach (FozEntry, entry, &archive->entries) {
        if (has_pipelines ? is_pipeline(entry->tag) : entry->tag == FOZ_MODULE)
            list_add(pool, &archive->pipelines, *entry);
    }
    list_sort(&archive->pipelines, compare_offsets);
}

static void read_features(Foz *archive)
{
    if (!archive->entries.count || archive->entries.items[0].tag != FOZ_APPLICATION)
        return;
    LogPool pool = {0};
    FozPayload payload;
    VkrefitError error;
    if (foz_read(&pool, archive, &archive->entries.items[0], &payload, &error)) {
        json_object *features = json_object_object_get(payload.root, "physicalDeviceFeatures");
        archive->robust_buffer_access = json_flag(features, "robustBufferAccess");
        json_object_put(payload.root);
    }
    log_pool_release(&pool);
}

static bool check_file_header(Scanner *scanner)
{
    const char *path = scanner->archive->path;
    uint8_t header[FILE_HEADER_SIZE];
    if (fread(header, sizeof header, 1, scanner->stream) != 1 || memcmp(header, MAGIC, strlen(MAGIC)) != 0) {
        scanner->complain("%s: not a Fossilize archive", path);
        return false;
    }
    unsigned version = header[FILE_HEADER_SIZE - 1];
    if (version != 5 && version != 6) {
        scanner->complain("%s: Fossilize format %u is not supported, only 5 and 6", path, version);
        return false;
    }
    return true;
}

bool foz_is_archive(const char *path)
{
    /* Looking into a pipe would use it up. */
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    char start[sizeof MAGIC - 1];
    bool is_archive = fread(start, sizeof start, 1, stream) == 1 && memcmp(start, MAGIC, sizeof start) == 0;
    fclose(stream);
    return is_archive;
}

Foz *foz_open(LogPool *pool, const char *path, void (*complain)(const char *format, ...))
{
    Foz *archive = pool_new(pool, Foz);
    *archive = (Foz){pool_string(pool, path), .next = archive};
    Scanner scanner = {pool, archive, fopen(path, "rbe"), .complain = complain};
    if (!scanner.stream) {
        complain("%s: %s", path, strerror(errno));
        return NULL;
    }
    struct stat status;
    scanner.size = fstat(fileno(scanner.stream), &status) == 0 ? status.st_size : 0;
    bool readable = check_file_header(&scanner);
    for (off_t offset = FILE_HEADER_SIZE; readable && offset < scanner.size;)
        offset = scan_entry(&scanner, offset);
    if (readable && ferror(scanner.stream)) {
        complain("%s: %s", path, strerror(errno));
        readable = false;
    }
    fclose(scanner.stream);
    if (!readable)
        return NULL;

    if (archive->damaged_entries > MOST_COMPLAINTS)
        complain("%s: skipped %zu more entries", path, archive->damaged_entries - MOST_COMPLAINTS);
    sort_entries(archive);
    list_pipelines(pool, archive);
    read_features(archive);
    return archive;
}

const FozEntry *foz_find(const Foz *archive, FozTag tag, uint64_t hash)
{
    FozEntry key = {.hash = hash, .tag = tag};
    if (!archive->entries.count)
        return NULL;
    return bsearch(&key, archive->entries.items, archive->entries.count, sizeof key, compare_keys);
}

/* Adds a NUL, which `size` does not count. */
static uint8_t *read_bytes(LogPool *pool, const Foz *archive, const FozEntry *entry, size_t *size)
{
    uint8_t *stored = pool_array(pool, uint8_t, entry->stored_size + 1);
    FILE *stream = fopen(archive->path, "rbe");
    bool read = stream && fseeko(stream, entry->offset, SEEK_SET) == 0 &&
                fread(stored, 1, entry->stored_size, stream) == entry->stored_size;
    if (stream)
        fclose(stream);
    *size = entry->stored_size;
    if (!read || !entry->compressed)
        return read ? stored : NULL;

    uint8_t *inflated = pool_array(pool, uint8_t, entry->size + 1);
    uLongf inflated_size = entry->size;
    int result = uncompress(inflated, &inflated_size, stored, entry->stored_size);
    *size = inflated_size;
    return result == Z_OK ? inflated : NULL;
}

bool foz_read(LogPool *pool, const Foz *archive, const FozEntry *entry, FozPayload *payload,
              VkrefitError *error)
{
    size_t size;
    const uint8_t *bytes = read_bytes(pool, archive, entry, &size);
    if (!bytes)
        return log_fail(error, "entry " LOG_HASH " cannot be read and inflated", entry->hash);
    size_t json_size = MIN(strlen((const char *)bytes) + 1, size);
    *payload = (FozPayload){json_tokener_parse((const char *)bytes), bytes + json_size, size - json_size};
    return payload->root || log_fail(error, "entry " LOG_HASH " does not hold JSON", entry->hash);
}
