/* Reads a shader out of RADV's cache. The offsets are those of radv_shader_binary_legacy in Mesa 26.1, for 64
 * bits. With another layout the sizes disagree with the statistics, and no shader is found. */
#include "driver_binary.h"
#include "tool.h"

#include <stdio.h>

enum {
    VGPRS = 8,
    SET_SGPRS = 112,  /* a first user SGPR and a count, for each set */
    USER_SGPRS = 180, /* likewise, by radv_ud_index */
    PARAMETERS = 244, /* by varying slot */
    TOTAL_SIZE = 632,
    CODE_SIZE = 640, /* with the padding and the constant data */
    EXECUTED_SIZE = 644,
    STATISTICS_SIZE = 656,
    DATA = 664,
};

enum { SETS = 32, SLOTS = 64, UNUSED = 0xff };

static const struct {
    const char *key;
    uint16_t offset;
    uint8_t first_bit, bit_count;
} fields[] = {
    {"vgprs", VGPRS, 0, 32},          {"shared_vgprs", 12, 0, 32},
    {"shared_size", 24, 0, 32},       {"pixel_inputs", 32, 0, 32},
    {"float_mode", 36, 0, 32},        {"scratch_size", 40, 0, 32},
    {"workgroup_size", 64, 0, 32},    {"inline_push_words", 72, 0, 64},
    {"clip_distances", 308, 0, 8},    {"cull_distances", 309, 0, 8},
    {"vertex_parameters", 310, 0, 8}, {"primitive_parameters", 311, 0, 8},
    {"writes_point_size", 312, 0, 1}, {"writes_layer", 313, 0, 1},
    {"writes_viewport", 315, 0, 1},   {"writes_shading_rate", 317, 0, 1},
    {"subgroup_size", 321, 0, 8},     {"is_ngg", 324, 19, 1},
    {"is_passthrough", 324, 20, 1},   {"culls", 324, 21, 1},
    {"vertex_buffers", 344, 0, 32},   {"needs_draw_index", 358, 0, 1},
    {"input_locations", 404, 0, 32},  {"input_distances", 436, 0, 8},
    {"reads_point_coord", 438, 2, 1}, {"reads_primitive_id", 438, 3, 1},
    {"reads_viewport", 438, 4, 1},    {"reads_inner_coverage", 444, 3, 1},
    {"has_interlock", 444, 6, 1},     {"color_formats", 460, 0, 32},
    {"color_channels", 464, 0, 32},   {"reads_first_corners", 469, 0, 1},
    {"reads_workgroup_x", 484, 0, 1}, {"reads_workgroup_y", 485, 0, 1},
    {"reads_workgroup_z", 486, 0, 1}, {"reads_workgroup_info", 490, 1, 1},
    {"max_vertices", 596, 0, 32},     {"max_primitives", 600, 0, 32},
};

/* The last three mean different things in different stages. */
static const char *const user_sgprs[] = {
    [1] = "push_address",  [2] = "push_words", [3] = "set_table",      [4] = "view",
    [8] = "cull_settings", [9] = "viewport",   [10] = "shared_layout", [11] = "ngg_state",
    [12] = "queries",      [20] = "stage_0",   [21] = "stage_1",       [24] = "pixel_state",
};

static size_t find_shader(const DriverBinary *binary)
{
    for (size_t at = 0; at + DATA < binary->cache.size; at += 4) {
        uint64_t size = binary_read(binary, at + TOTAL_SIZE, 4);
        if (size >= DATA + binary_read(binary, at + CODE_SIZE, 4) && at + size <= binary->cache.size &&
            binary_read(binary, at + EXECUTED_SIZE, 4) == binary_statistic(binary, "Code size") &&
            binary_read(binary, at + VGPRS, 4) == binary_statistic(binary, "VGPRs"))
            return at;
    }
    tool_fail("this RADV keeps its shaders in another form than Mesa 26.1");
}

static void print_sgprs(const DriverBinary *binary, size_t shader)
{
    for (unsigned set = 0; set < SETS; set++) {
        if (binary_read(binary, shader + SET_SGPRS + 2 * set + 1, 1))
            printf("set %x %" PRIx64 "\n", set, binary_read(binary, shader + SET_SGPRS + 2 * set, 1));
    }
    for (size_t i = 0; i < ARRAY_SIZE(user_sgprs); i++) {
        unsigned place = binary_read(binary, shader + USER_SGPRS + 2 * i, 2);
        if (user_sgprs[i] && place >> 8)
            printf("%s %x %x\n", user_sgprs[i], place & 0xff, place >> 8);
    }
}

void print_radv_binary(const DriverBinary *binary)
{
    size_t shader = find_shader(binary);
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        uint64_t value = binary_read(binary, shader + fields[i].offset, 8) >> fields[i].first_bit &
                         UINT64_MAX >> (64 - fields[i].bit_count);
        if (value)
            printf("%s %" PRIx64 "\n", fields[i].key, value);
    }
    print_sgprs(binary, shader);
    for (unsigned slot = 0; slot < SLOTS && binary_read(binary, shader + PARAMETERS, 1); slot++) {
        unsigned parameter = binary_read(binary, shader + PARAMETERS + slot, 1);
        if (parameter != UNUSED)
            printf("parameter %x %x\n", parameter, slot);
    }
    binary_print_words(binary, "code", shader + DATA + binary_read(binary, shader + STATISTICS_SIZE, 4),
                       binary_read(binary, shader + CODE_SIZE, 4));
}
