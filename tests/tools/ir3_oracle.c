/* with-driver a660 ir3-oracle dis <WORDS
 *
 * Mesa's Adreno disassembler as a filter: reads a 64-bit hexadecimal word from the start of each line, and
 * prints "word<TAB>text". Branch targets are relative, Mesa's remarks follow a ';', and an unknown word is
 * "(unknown)".
 *
 * Turnip replaces a compiled shader by $IR3_SHADER_OVERRIDE_PATH/HASH.asm. So this compiles an empty shader
 * to learn its hash, puts the words there, compiles again and reads the pipeline's listing. */
#include "tool.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_WORDS = 16384 }; /* Mesa keeps the size of code in 16 bits */

static const uint32_t empty_shader[] = {
    0x07230203, 0x10000,    0,       5,       0, 0x20011, 1, 0x3000e, 0, 1,       0x5000f, 5,
    1,          0x6e69616d, 0,       0x60010, 1, 17,      1, 1,       1, 0x20013, 2,       0x30021,
    3,          2,          0x50036, 2,       1, 0,       3, 0x200f8, 4, 0x100fd, 0x10038,
};

static char folder[] = "/tmp/ir3-oracle-XXXXXX", path[128];

static void clean_up(void)
{
    unlink(path);
    rmdir(folder);
}

/* Returns the listing, to be freed. */
static char *compile(VkDevice device)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
    };
    VkPipelineCacheCreateInfo cache_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof empty_shader,
                                       .pCode = empty_shader};
    VkPipelineCache fresh_cache;
    VkPipeline pipeline;
    REQUIRE(vkCreatePipelineCache(device, &cache_info, NULL, &fresh_cache) == VK_SUCCESS);
    REQUIRE(vkCreatePipelineLayout(device, &layout, NULL, &info.layout) == VK_SUCCESS);
    REQUIRE(vkCreateShaderModule(device, &module, NULL, &info.stage.module) == VK_SUCCESS);
    REQUIRE(vkCreateComputePipelines(device, fresh_cache, 1, &info, NULL, &pipeline) == VK_SUCCESS);

    VkPipelineExecutableInternalRepresentationKHR texts[TOOL_MAX_TEXTS];
    char *turnips_listing = NULL;
    for (uint32_t i = 0, count = tool_get_texts(device, pipeline, 0, texts); i < count; i++) {
        if (!turnips_listing && strncmp(texts[i].pData, "Native code", strlen("Native code")) == 0)
            turnips_listing = texts[i].pData;
        else
            free(texts[i].pData);
    }
    REQUIRE(turnips_listing);
    return turnips_listing;
}

/* Mesa names a branch target after its index; this makes it relative again. */
static void print_instruction(uint64_t word, char *text, long index)
{
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    printf("%016" PRIx64 "\t", word);
    char *label = strstr(text, "#l") ? strstr(text, "#l") : strstr(text, "#fxn"), *rest;
    if (!label) {
        puts(strncmp(text, "raw 0x", strlen("raw 0x")) == 0 ? "(unknown)" : text);
        return;
    }
    long target = strtol(label + strcspn(label, "-0123456789"), &rest, 10);
    printf("%.*s#%ld%s\n", (int)(label - text), text, target - index, rest);
}

static long read_batch(uint64_t *words)
{
    char *line = NULL;
    size_t size = 0;
    long count = 0;
    while (count < BATCH_WORDS && getline(&line, &size, stdin) > 0) {
        char *end;
        words[count] = strtoull(line, &end, 16);
        REQUIRE(end != line || strchr("#;\n", line[0]));
        count += end != line;
    }
    free(line);
    return count;
}

static void disassemble(VkDevice device, const uint64_t *words, long count)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    for (long i = 0; i < count; i++)
        fprintf(file, "raw 0x%016" PRIx64 "\n", words[i]);
    REQUIRE(fclose(file) == 0);

    char *listing = compile(device);
    long index = 0;
    strtok(listing, "\n");
    for (char *line = strtok(NULL, "\n"); line && index < count; line = strtok(NULL, "\n")) {
        if (line[0] != ';' && line[0] != '@' && line[strlen(line) - 1] != ':') {
            print_instruction(words[index], line, index);
            index++;
        }
    }
    REQUIRE(index == count);
    free(listing);
}

int main(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], "dis") != 0) {
        fprintf(stderr, "usage: ir3-oracle dis <WORDS\n");
        return TOOL_CANNOT_RUN;
    }
    REQUIRE(mkdtemp(folder));
    atexit(clean_up);
    setenv("IR3_SHADER_OVERRIDE_PATH", folder, 1);
    setenv("MESA_LOG_FILE", "/dev/null", 0); /* Mesa would log every listing as well */
    VkDevice device = tool_open_device()->handle;

    char *listing = compile(device), hash[65];
    const char *mention = strstr(listing, "with blake3 ");
    REQUIRE(mention && sscanf(mention, "with blake3 %64[0-9a-f]", hash) == 1);
    snprintf(path, sizeof path, "%s/%s.asm", folder, hash);
    free(listing);

    static uint64_t words[BATCH_WORDS];
    for (long count = read_batch(words); count; count = read_batch(words))
        disassemble(device, words, count);
    return 0;
}
