/* Reads a shader's interface from Turnip's listing, and finds in its cache what the listing lacks. */
#include "driver_binary.h"
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NULL after the last. */
static const char *next_line(const char *text)
{
    text = strchr(text, '\n');
    return text && text[1] ? text + 1 : NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The number after the first `label` from `text` on. */
static unsigned number_after(const char *text, const char *label, int base)
{
    const char *found = strstr(text, label);
    REQUIRE(found);
    return strtoul(found + strlen(label), NULL, base);
}

/* Of "r1.z", "hr1.z" or "c1.z". */
static unsigned register_number(const char *name)
{
    char *end;
    unsigned row = strtoul(name + 1 + (*name == 'h'), &end, 10);
    return 4 * row + strcspn("xyzw", (char[]){end[1], 0});
}

/* Whether the words from `start` on are zero just where the listing has a plain nop, and its `end` is one. */
static bool matches_listing(const DriverBinary *binary, size_t start)
{
    enum { END = 6, OPCODE_BIT = 55, CATEGORY_AND_OPCODE = 0x1cf };
    for (const char *line = binary->program->listing; (line = next_line(line));) {
        if (strchr(";@\n", *line) || line[strcspn(line, "\n") - 1] == ':')
            continue;
        uint64_t word = binary_read(binary, start, 8);
        bool is_end = starts_with(line + strcspn(line, "\n") - strlen("end"), "end\n");
        if (!word != starts_with(line, "nop\n") ||
            is_end != ((word >> OPCODE_BIT & CATEGORY_AND_OPCODE) == END))
            return false;
        start += 8;
    }
    return true;
}

/* A variant's ir3_info has the size of its binary, the offset of the constant data, and then in 16 bits the
 * two statistics. */
static void print_code(const DriverBinary *binary)
{
    uint32_t words = binary_statistic(binary, "Code size");
    uint32_t counts = (uint16_t)words | binary_statistic(binary, "Instruction Count") << 16;
    size_t info = 0, code;
    while (info < binary->cache.size &&
           (binary_read(binary, info + 8, 4) != counts || binary_read(binary, info, 4) < 4 * words))
        info++;
    for (code = info; code < binary->cache.size && !matches_listing(binary, code);)
        code++;
    if (code >= binary->cache.size)
        tool_fail("this Turnip keeps its shaders in another form than Mesa 26.1");
    size_t constants = binary_read(binary, info + 4, 4);
    binary_print_words(binary, "code", code, 4 * words);
    if (constants)
        binary_print_words(binary, "constant_data", code + constants,
                           binary_read(binary, info, 4) - constants);
}

/* Only its ir3_sampler_prefetch names the sets. */
static void print_prefetch(const DriverBinary *binary, const char *line)
{
    const char *name = line + strlen("@tex(");
    uint64_t varying = number_after(line, "src=", 10), mask = number_after(line, "wrmask=", 16),
             sampler = number_after(line, "samp=", 10), texture = number_after(line, " tex=", 10),
             reg = register_number(name);
    size_t at = 0;
    while (at < binary->cache.size &&
           (binary_read(binary, at, 2) != (varying | 1 << 8) ||
            binary_read(binary, at + 4, 6) != (sampler | texture << 16 | reg << 32 | mask << 40)))
        at++;
    REQUIRE(at < binary->cache.size);
    printf("prefetch %x %x %x %x %x %x %x %x\n", (unsigned)reg, *name == 'h', (unsigned)mask,
           (unsigned)varying, (unsigned)binary_read(binary, at + 3, 1), (unsigned)texture,
           (unsigned)binary_read(binary, at + 2, 1), (unsigned)sampler);
}

/* Each is "REGISTER (NAME ...)". */
static void print_ports(const char *line, bool is_input)
{
    const char *end = strchr(line, '\n');
    for (const char *open = line; (open = strchr(open + 1, '(')) && open < end;) {
        const char *reg = open - 1;
        while (reg[-1] != ' ')
            reg--;
        printf("%s %x %x", is_input ? "input" : "output", register_number(reg), *reg == 'h');
        if (is_input)
            printf(" %x %x", number_after(open, "cm=", 16), number_after(open, "il=", 10));
        printf(" %.*s\n", (int)strcspn(open + 1, " )"), open + 1);
    }
}

static void print_line(const DriverBinary *binary, const char *line)
{
    const char *after_stage = line + strcspn(line, ":\n");
    if (starts_with(line, ";   push_consts ") || starts_with(line, ";   driver_params ")) {
        printf("%.*s %x %x\n", (int)strcspn(line + 4, " "), line + 4, 4 * number_after(line, " c", 10),
               4 * number_after(line, "(", 10));
    } else if (starts_with(line, "@const(")) {
        printf("literals %x", register_number(line + strlen("@const(")));
        for (unsigned i = 0; i < 4; i++, line = strstr(line, "0x") + 1)
            printf(" %x", number_after(line, "0x", 16));
        putchar('\n');
    } else if (starts_with(line, "@tex(")) {
        print_prefetch(binary, line);
    } else if (starts_with(after_stage, ": inputs:") || starts_with(after_stage, ": outputs:")) {
        print_ports(line, starts_with(after_stage, ": inputs:"));
    }
}

void print_turnip_binary(const DriverBinary *binary)
{
    const char *listing = binary->program->listing;
    uint64_t halves = binary_statistic(binary, "Half-registers used");
    printf("subgroup_size %x\n", 64 << number_after(listing, " max_waves, ", 10));
    printf("registers %" PRIx64 "\n", MAX(binary_statistic(binary, "Registers used"), (halves + 1) / 2));
    printf("has_early_preamble %" PRIx64 "\n", binary_statistic(binary, "Early preamble"));
    for (const char *line = listing; (line = next_line(line));)
        print_line(binary, line);
    print_code(binary);
}
