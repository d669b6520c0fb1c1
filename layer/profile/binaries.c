/* The driver's binary of a counted shader object holds an address of this run, so the game must never get it.
 * It gets its own SPIR-V instead, wrapped. A driver that meets that without us refuses it as incompatible. */
#include "counters.h"

#include <xxhash.h>

static const char magic[64] = "vkrefit: a shader object's SPIR-V, from a profile";

/* The code, the map entries, the data and the entry point's name follow. */
typedef struct {
    char magic[sizeof magic];
    uint64_t checksum; /* of all that follows it */
    uint32_t code_size, entry_count, data_size, name_size;
} Header;

typedef struct {
    uint32_t id, offset, size;
} Entry;

static uint64_t size_of(const Header *header)
{
    return sizeof *header + (uint64_t)header->code_size + (uint64_t)header->entry_count * sizeof(Entry) +
           header->data_size + header->name_size;
}

static uint64_t checksum_of(const void *binary, size_t size)
{
    size_t start = offsetof(Header, code_size);
    return XXH3_64bits((const char *)binary + start, size - start);
}

Blob *binaries_wrap(const VkShaderCreateInfoEXT *info)
{
    const VkSpecializationInfo *constants =
        info->pSpecializationInfo ? info->pSpecializationInfo : &(const VkSpecializationInfo){0};
    Header header = {.code_size = info->codeSize,
                     .entry_count = constants->mapEntryCount,
                     .data_size = constants->dataSize,
                     .name_size = strlen(info->pName)};
    memcpy(header.magic, magic, sizeof magic);
    Blob *binary = blob_create(NULL, size_of(&header));
    if (!binary)
        return NULL;
    char *next = mempcpy(mempcpy(binary->words, &header, sizeof header), info->pCode, header.code_size);
    for (uint32_t i = 0; i < header.entry_count; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        next = mempcpy(next, &(Entry){entry->constantID, entry->offset, entry->size}, sizeof(Entry));
    }
    if (header.data_size)
        next = mempcpy(next, constants->pData, header.data_size);
    memcpy(next, info->pName, header.name_size);
    structure_store((char *)binary->words + offsetof(Header, checksum), sizeof header.checksum,
                    checksum_of(binary->words, binary->size));
    return binary;
}

static void unwrap(Arena *arena, VkShaderCreateInfoEXT *info)
{
    Header header;
    if (info->codeType != VK_SHADER_CODE_TYPE_BINARY_EXT || info->codeSize < sizeof header)
        return;
    memcpy(&header, info->pCode, sizeof header);
    if (memcmp(header.magic, magic, sizeof magic) != 0 || size_of(&header) != info->codeSize ||
        header.checksum != checksum_of(info->pCode, info->codeSize))
        return;
    const char *code = (const char *)info->pCode + sizeof header, *next = code + header.code_size;
    VkSpecializationInfo *constants = arena_new(arena, VkSpecializationInfo);
    VkSpecializationMapEntry *entries = arena_array(arena, VkSpecializationMapEntry, header.entry_count);
    if (arena->exhausted)
        return;
    for (uint32_t i = 0; i < header.entry_count; i++, next += sizeof(Entry)) {
        Entry entry;
        memcpy(&entry, next, sizeof entry);
        entries[i] = (VkSpecializationMapEntry){entry.id, entry.offset, entry.size};
    }
    *constants = (VkSpecializationInfo){header.entry_count, entries, header.data_size, next};
    info->codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT;
    info->pCode = code;
    info->codeSize = header.code_size;
    info->pSpecializationInfo = constants;
    info->pName = arena_string(arena, next + header.data_size, header.name_size);
}

const VkShaderCreateInfoEXT *binaries_unwrap(Arena *arena, const VkShaderCreateInfoEXT *infos, uint32_t count)
{
    VkShaderCreateInfoEXT *copies = arena_copy(arena, infos, count, sizeof *copies);
    for (uint32_t i = 0; copies && i < count; i++) {
        unwrap(arena, &copies[i]);
        /* Linked shaders must be made and bound together, which would rule out a twin with early tests. */
        copies[i].flags &= ~VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    }
    return arena->exhausted ? NULL : copies;
}

bool binaries_answer(const Created *shader, size_t *size, void *data, VkResult *result)
{
    const Blob *binary = shader && shader->profiled ? shader->profiled->binary : NULL;
    if (!binary)
        return false;
    bool fits = !data || *size >= binary->size;
    if (data && fits)
        memcpy(data, binary->words, binary->size);
    *size = fits ? binary->size : 0;
    *result = fits ? VK_SUCCESS : VK_INCOMPLETE;
    return true;
}
