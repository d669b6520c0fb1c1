/* The container, as Fossilize's fossilize_db.cpp lays it out: a header, then entries with no index. */
#include "base/arenas.h"
#include "base/messages.h"
#include "input/foz.h"
#include "record/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define MAGIC "\201FOSSILIZEDB"

enum {
    FILE_HEADER_SIZE = 16,
    TAG_DIGITS = 24,
    KEY_DIGITS = 40,
    ENTRY_HEADER_SIZE = 56,
    STORED_RAW = 1,
    STORED_ZLIB = 2,
    BEST_ZLIB_RATIO = 1032, /* zlib's technical details */
    LARGEST_ENTRY = 256 << 20,
    LARGEST_NOTE = 32, /* a time or a module identifier; no object's JSON is as short */
};

typedef struct {
    Arena *arena;
    Foz *archive;
    FILE *stream;
    off_t size;
    z_stream inflater;
    bool has_notes;
    void (*complain)(const char *format, ...);
} Scanner;

typedef struct {
    FozEntry entry;
    uint32_t storage, checksum;
    char start[64]; /* of the payload, inflated */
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

static void keep_start(Scanner *scanner, EntryHeader *header, uint8_t *stored, size_t size)
{
    if (!header->entry.compressed) {
        memcpy(header->start, stored, MIN(size, sizeof header->start - 1));
        return;
    }
    inflateReset(&scanner->inflater);
    scanner->inflater.next_in = stored;
    scanner->inflater.avail_in = size;
    scanner->inflater.next_out = (uint8_t *)header->start;
    scanner->inflater.avail_out = sizeof header->start - 1;
    inflate(&scanner->inflater, Z_SYNC_FLUSH);
}

/* Returns whether its checksum holds. */
static bool read_payload(Scanner *scanner, EntryHeader *header)
{
    uint8_t buffer[16 << 10];
    uLong checksum = crc32(0, NULL, 0);
    for (size_t left = header->entry.stored_size, size; left; left -= size) {
        size = MIN(left, sizeof buffer);
        if (fread(buffer, size, 1, scanner->stream) != 1)
            return false;
        if (left == header->entry.stored_size)
            keep_start(scanner, header, buffer, size);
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
        scanner->complain("%s: skipped entry " HASH_FORMAT " at byte %jd: %s", path, header->entry.hash,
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
    return tag <= FOZ_RENDER_PASS || is_pipeline(tag);
}

/* Whether the JSON has "GROUP":{" in it. */
static bool starts_group(const char *json, const char *group)
{
    const char *name = strstr(json, group);
    int length = 0;
    if (name)
        sscanf(name + strlen(group), "\" : { \"%n", &length);
    return length > 0;
}

/* No checksum covers a key, so the payload has the last word on what an entry is. */
static void check_tag(Scanner *scanner, off_t offset, EntryHeader *header)
{
    const FozKind *kind = foz_kinds;
    while (kind->noun && !starts_group(header->start, state_group(kind->type)))
        kind++;
    if (!kind->noun || kind->tag == header->entry.tag)
        return;
    if (++scanner->archive->damaged_entries <= MOST_COMPLAINTS)
        scanner->complain("%s: the tag of entry " HASH_FORMAT
                          " at byte %jd is damaged; reading it as the %s that it holds",
                          scanner->archive->path, header->entry.hash, (intmax_t)offset, kind->noun);
    header->entry.tag = kind->tag;
}

/* Under an object's key, Steam's other archives hold nothing, the time of its last use, or an identifier. */
static void add_entry(Scanner *scanner, off_t offset, EntryHeader *header)
{
    if ((header->entry.compressed ? header->entry.size : header->entry.stored_size) <= LARGEST_NOTE) {
        scanner->has_notes = true;
        return;
    }
    check_tag(scanner, offset, header);
    if (is_needed(header->entry.tag))
        array_push(scanner->arena, &scanner->archive->entries, header->entry);
}

/* Mesa's shader cache and Proton's videos use the container too, with a hash where we expect a tag's zeros.
 */
static bool has_foreign_keys(Scanner *scanner)
{
    char key[KEY_DIGITS + 1] = {0};
    bool read = fread(key, KEY_DIGITS, 1, scanner->stream) == 1;
    fseeko(scanner->stream, FILE_HEADER_SIZE, SEEK_SET);
    size_t not_zero = 0;
    for (size_t i = 0; i < TAG_DIGITS - 2; i++)
        not_zero += key[i] != '0';
    return read && strspn(key, "0123456789abcdefABCDEF") == KEY_DIGITS && not_zero > 4;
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

    if (!read_payload(scanner, &header))
        skip_entry(scanner, offset, &header, "its checksum is wrong");
    else if (!has_known_storage(&header))
        skip_entry(scanner, offset, &header, "its compression is unknown");
    else if (entry->size > LARGEST_ENTRY ||
             (entry->compressed && entry->size / BEST_ZLIB_RATIO > entry->stored_size))
        skip_entry(scanner, offset, &header, "its size when inflated is absurd");
    else
        add_entry(scanner, offset, &header);
    return entry->offset + entry->stored_size;
}

static int compare_offsets(const void *first, const void *second)
{
    const FozEntry *a = first, *b = second;
    return ORDER(a->offset, b->offset);
}

static int compare_keys_then_offsets(const void *first, const void *second)
{
    int order = foz_compare_keys(first, second);
    return order ? order : compare_offsets(first, second);
}

/* Of two entries with one key, the first wins. */
static void sort_entries(Foz *archive)
{
    array_sort(&archive->entries, compare_keys_then_offsets);
    size_t kept = 0;
    array_foreach (FozEntry, entry, &archive->entries) {
        if (!kept || foz_compare_keys(entry, &archive->entries.items[kept - 1]) != 0)
            archive->entries.items[kept++] = *entry;
    }
    archive->entries.count = kept;
}

static void list_pipelines(Arena *arena, Foz *archive)
{
    bool has_pipelines = false;
    array_foreach (FozEntry, entry, &archive->entries)
        has_pipelines |= is_pipeline(entry->tag);
    array_foreach (FozEntry, entry, &archive->entries) {
        if (has_pipelines ? is_pipeline(entry->tag) : entry->tag == FOZ_MODULE)
            array_push(arena, &archive->pipelines, *entry);
    }
    array_sort(&archive->pipelines, compare_offsets);
}

static void read_features(Foz *archive)
{
    if (!archive->entries.count || archive->entries.items[0].tag != FOZ_APPLICATION)
        return;
    Arena arena = TOOL_ARENA;
    FozPayload payload;
    VkrefitError error;
    if (foz_read(&arena, archive, &archive->entries.items[0], &payload, &error)) {
        const Json *features = json_member(payload.root, "physicalDeviceFeatures");
        archive->has_application = true;
        archive->robust_buffer_access =
            json_number(features, "robustBufferAccess") || json_flag(features, "robustBufferAccess");
    }
    arena_free(&arena);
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

Foz *foz_open(Arena *arena, const char *path, void (*complain)(const char *format, ...))
{
    Foz *archive = arena_new(arena, Foz);
    *archive = (Foz){arena_text(arena, path), .next = archive};
    Scanner scanner = {arena, archive, fopen(path, "rbe"), .complain = complain};
    if (!scanner.stream) {
        complain("%s: %s", path, strerror(errno));
        return NULL;
    }
    struct stat status;
    scanner.size = fstat(fileno(scanner.stream), &status) == 0 ? status.st_size : 0;
    bool readable = check_file_header(&scanner);
    if (readable && has_foreign_keys(&scanner))
        archive->other_purpose = "it is a driver's or another program's cache in the same container";
    require(inflateInit(&scanner.inflater) == Z_OK ? archive : NULL);
    for (off_t offset = FILE_HEADER_SIZE; readable && !archive->other_purpose && offset < scanner.size;)
        offset = scan_entry(&scanner, offset);
    inflateEnd(&scanner.inflater);
    if (readable && ferror(scanner.stream)) {
        complain("%s: %s", path, strerror(errno));
        readable = false;
    }
    fclose(scanner.stream);
    if (!readable)
        return NULL;

    if (archive->damaged_entries > MOST_COMPLAINTS)
        complain("%s: %zu more entries are damaged", path, archive->damaged_entries - MOST_COMPLAINTS);
    sort_entries(archive);
    list_pipelines(arena, archive);
    read_features(archive);
    if (!archive->pipelines.count && scanner.has_notes)
        archive->other_purpose = "it holds only notes on another archive's entries";
    else if (scanner.size == FILE_HEADER_SIZE)
        archive->other_purpose = "it is empty";
    return archive;
}
