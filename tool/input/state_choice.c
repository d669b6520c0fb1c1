#include "input/state_choice.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "drivers/worker/interface.h"
#include "drivers/worker/registry.h"
#include "record/module_words.h"
#include "record/setup.h"

#include <ctype.h>
#include <string.h>

enum { MOST_ATTRIBUTES = 32, MOST_SAMPLES = 64, MOST_VIEWS = 32, MOST_PATCH_POINTS = 32, ALL_CHANNELS = 0xf };

const Option *state_options(StateChoice *choice)
{
    const Option options[] = {
        {"color-formats", "LIST",
         "each attachment's format, such as R8G8B8A8_SRGB or none; :rgb after it writes only those channels",
         .names = &choice->color_formats},
        {"vertex-formats", "LIST",
         "each attribute's [LOCATION=]FORMAT[:BINDING[:instance]], packed in this order",
         .names = &choice->vertex_formats},
        {"bindings", "LIST",
         "descriptors that are not as the shaders imply: SET.BINDING=TYPE[:COUNT], such as "
         "0.1=uniform_buffer_dynamic",
         .names = &choice->bindings},
        {"samples", "N", "samples in a pixel", .text = &choice->samples},
        {"sample-shading", NULL, "the fragment shader runs for each of them",
         .flag = &choice->sample_shading},
        {"alpha-to-coverage", NULL, "alpha decides which are covered", .flag = &choice->alpha_to_coverage},
        {"views", "N", "views that a draw renders, such as 2 for a headset", .text = &choice->views},
        {"topology", "KIND", "what is drawn: points, lines or triangles (the default)",
         .text = &choice->topology},
        {"patch-points", "N", "control points in a patch (default 4)", .text = &choice->patch_points},
        {"depth", "USE",
         "what the depth and stencil tests do, for remarks: none, read or write (the default)",
         .text = &choice->depth},
        {"robust", NULL, "check the bounds of buffers, as robustBufferAccess does", .flag = &choice->robust},
        {0},
    };
    return arena_copy(command_arena(), options, 1, sizeof options);
}

/* ---- Reading the options ---- */

static uint32_t parse_number(const char *option, const char *text, uint32_t least, uint32_t most)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        command_fail("--%s: '%s' is not a number from %u to %u", option, text, least, most);
    return number;
}

/* By Vulkan's name in any case, with or without `prefix`. A packed format needs no _PACK32. */
static const RegistryItem *find_name(RegistryTable table, const char *prefix, const char *name)
{
    name += strncasecmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    array_foreach (const RegistryItem, item, &table) {
        const char *own = item->name + strlen(prefix);
        if (strncasecmp(own, name, strlen(name)) == 0 &&
            (!own[strlen(name)] || strncmp(own + strlen(name), "_PACK", strlen("_PACK")) == 0))
            return item;
    }
    return NULL;
}

/* The bytes of an element, by the channels in its name; 0 for depth, compressed and video formats. */
static uint32_t format_size(const RegistryItem *format)
{
    uint32_t bits = 0;
    char *end = (char *)format->name + strlen("VK_FORMAT_");
    while (*end && strchr("RGBAE", *end) && isdigit((unsigned char)end[1]))
        bits += strtoul(end + 1, &end, 10);
    return *end == '_' && !isdigit((unsigned char)end[1]) && !strstr(end, "PLANE") ? bits / 8 : 0;
}

static const RegistryItem *parse_format(const char *option, const char *name)
{
    const RegistryItem *format = find_name(registry_formats, "VK_FORMAT_", name);
    if (!format || !format_size(format))
        command_fail("--%s: '%s' is not one of Vulkan's plain colour formats, such as R8G8B8A8_UNORM or "
                     "R16G16_SFLOAT",
                     option, name);
    return format;
}

/* Between one and `most` fields. */
static VkrefitNames split_fields(const char *option, const char *text, size_t most)
{
    VkrefitNames fields = record_split(command_arena(), text, ":");
    if (!fields.count || fields.count > most)
        command_fail("--%s cannot take '%s'; --help gives its form", option, text);
    return fields;
}

static uint8_t parse_channels(const char *text)
{
    static const char channels[] = "rgba";
    uint8_t mask = 0;
    for (const char *letter = text; *letter; letter++) {
        const char *found = strchr(channels, tolower((unsigned char)*letter));
        if (!found)
            command_fail("--color-formats: '%s' is not a choice of the channels r, g, b and a", text);
        mask |= 1 << (found - channels);
    }
    return mask;
}

static void parse_color_formats(Strings texts, VkrefitState *state)
{
    if (texts.count > VKREFIT_MAX_COLOR_ATTACHMENTS)
        command_fail("--color-formats takes at most %d formats", VKREFIT_MAX_COLOR_ATTACHMENTS);
    state->has_color_formats = texts.count;
    for (size_t i = 0; i < texts.count; i++) {
        VkrefitNames fields = split_fields("color-formats", texts.items[i], 2);
        if (strcasecmp(fields.names[0], "none") != 0)
            state->color_formats[i] = parse_format("color-formats", fields.names[0])->value;
        if (fields.count > 1)
            state->unused_channels[i] = ALL_CHANNELS & ~parse_channels(fields.names[1]);
    }
}

static void parse_vertex_formats(Strings texts, VkrefitState *state)
{
    static const char option[] = "vertex-formats";
    VkrefitAttribute *attributes = arena_array(command_arena(), VkrefitAttribute, texts.count);
    uint32_t strides[MOST_ATTRIBUTES] = {0}, per_instance = 0, locations = 0, location = 0;
    for (size_t i = 0; i < texts.count; i++, location++) {
        const char *text = texts.items[i], *equals = strchr(text, '=');
        if (equals)
            location = parse_number(option, arena_string(command_arena(), text, equals - text), 0,
                                    MOST_ATTRIBUTES - 1);
        if (location >= MOST_ATTRIBUTES || locations >> location & 1)
            command_fail("--%s: location %u is given twice, or is past the last", option, location);
        locations |= 1u << location;
        VkrefitNames fields = split_fields(option, equals ? equals + 1 : text, 3);
        const RegistryItem *format = parse_format(option, fields.names[0]);
        uint32_t binding =
            fields.count > 1 ? parse_number(option, fields.names[1], 0, MOST_ATTRIBUTES - 1) : 0;
        if (fields.count > 2 && strcasecmp(fields.names[2], "instance") != 0)
            command_fail("--%s: only 'instance' may follow a binding, not '%s'", option, fields.names[2]);
        per_instance |= (uint32_t)(fields.count > 2) << binding;
        attributes[i] = (VkrefitAttribute){location, binding, format->value, .offset = strides[binding]};
        strides[binding] += round_up(format_size(format), sizeof(uint32_t));
    }
    for (size_t i = 0; i < texts.count; i++) {
        attributes[i].stride = strides[attributes[i].binding];
        attributes[i].per_instance = per_instance >> attributes[i].binding & 1;
    }
    state->attributes = attributes;
    state->attribute_count = texts.count;
}

static void parse_bindings(Strings texts, VkrefitState *state)
{
    enum { MOST = 1 << 24 };
    VkrefitBinding *bindings = arena_array(command_arena(), VkrefitBinding, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        VkrefitNames fields = record_split(command_arena(), texts.items[i], ".=:");
        const RegistryItem *type =
            fields.count == 3 || fields.count == 4
                ? find_name(registry_descriptor_types, "VK_DESCRIPTOR_TYPE_", fields.names[2])
                : NULL;
        if (!type)
            command_fail(
                "--bindings takes SET.BINDING=TYPE[:COUNT], with one of Vulkan's descriptor types, as in "
                "0.1=uniform_buffer_dynamic; not '%s'",
                texts.items[i]);
        bindings[i] = (VkrefitBinding){
            parse_number("bindings", fields.names[0], 0, MOST_ATTRIBUTES - 1),
            parse_number("bindings", fields.names[1], 0, MOST), type->value,
            .count = fields.count == 4 ? parse_number("bindings", fields.names[3], 1, MOST) : 0};
    }
    state->bindings = bindings;
    state->binding_count = texts.count;
}

static uint32_t parse_topology(const char *name)
{
    static const char *const names[] = {"points", "lines", "triangles"};
    for (uint32_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcasecmp(name, names[i]) == 0)
            return i + 1;
    }
    command_fail("--topology is points, lines or triangles, not '%s'", name);
}

void state_check_choice(StateChoice *choice)
{
    VkrefitState *state = &choice->state;
    parse_color_formats(choice->color_formats, state);
    parse_vertex_formats(choice->vertex_formats, state);
    parse_bindings(choice->bindings, state);
    state->samples = choice->samples ? parse_number("samples", choice->samples, 1, MOST_SAMPLES) : 0;
    if (state->samples & (state->samples - 1))
        command_fail("--samples takes a power of two, not %u", state->samples);
    if (choice->sample_shading && state->samples < 2)
        command_fail("--sample-shading needs --samples 2 or more");
    state->depth = record_depth_use_from_name(choice->depth);
    if (choice->depth && strcmp(choice->depth, record_depth_use_name(state->depth)) != 0)
        command_fail("--depth is none, read or write, not '%s'", choice->depth);
    state->sample_shading = choice->sample_shading;
    state->alpha_to_coverage = choice->alpha_to_coverage;
    uint32_t views = choice->views ? parse_number("views", choice->views, 1, MOST_VIEWS) : 0;
    state->single_view = views == 1;
    state->view_mask = views > 1 ? UINT32_MAX >> (MOST_VIEWS - views) : 0;
    state->primitive_vertices = choice->topology ? parse_topology(choice->topology) : 0;
    state->patch_control_points =
        choice->patch_points ? parse_number("patch-points", choice->patch_points, 1, MOST_PATCH_POINTS) : 0;
}

bool state_is_chosen(const StateChoice *choice)
{
    return record_has_state(&choice->state) || choice->robust;
}

/* ---- Giving them to a pipeline ---- */

static Interface find_interface(Arena *arena, const RecordPipeline *pipeline)
{
    Interface interface = {0};
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        VkrefitStageInfo info = stage->info;
        ModuleWords words = module_words(info.code, info.code_size);
        uint32_t *native = arena_array(arena, uint32_t, words.count);
        for (size_t i = 0; i < words.count; i++)
            native[i] = module_word(words, i);
        info.stage = module_entry_stage(arena, &info);
        info.code = native;
        info.code_size = words.count * sizeof *native;
        interface_add(arena, &interface, &info);
    }
    return interface;
}

/* A pipeline has one layout, with the descriptors of all its stages. */
static void complete_bindings(Arena *arena, Interface *interface, VkrefitState *state)
{
    for (size_t i = 0; i < state->binding_count; i++) {
        VkrefitBinding given = state->bindings[i], *same = NULL;
        array_foreach (VkrefitBinding, binding, &interface->bindings)
            same = binding->set == given.set && binding->binding == given.binding ? binding : same;
        given.count = given.count ? given.count : same ? same->count : 1;
        if (same)
            *same = given;
        else
            array_push(arena, &interface->bindings, given);
    }
    state->bindings = interface->bindings.items;
    state->binding_count = interface->bindings.count;
}

/* Those that were not given follow the others in binding 0. */
static void complete_attributes(Arena *arena, const Interface *interface, VkrefitState *state)
{
    enum { DERIVED_SIZE = 16 };
    ARRAY(VkrefitAttribute) all = {0};
    VkrefitAttribute first = {0};
    uint32_t locations = 0;
    for (size_t i = 0; i < state->attribute_count; i++) {
        array_push(arena, &all, state->attributes[i]);
        locations |= 1u << state->attributes[i].location;
        first = state->attributes[i].binding ? first : state->attributes[i];
    }
    array_foreach (const VkrefitAttribute, derived, &interface->attributes) {
        if (derived->location >= MOST_ATTRIBUTES || locations >> derived->location & 1)
            continue;
        locations |= 1u << derived->location;
        array_push(arena, &all,
                   (VkrefitAttribute){derived->location, 0, derived->format, first.stride,
                                      .per_instance = first.per_instance});
        first.stride += DERIVED_SIZE;
    }
    array_foreach (VkrefitAttribute, attribute, &all)
        attribute->stride = attribute->binding ? attribute->stride : first.stride;
    state->attributes = all.items;
    state->attribute_count = all.count;
}

uint64_t state_apply(Arena *arena, const StateChoice *choice, RecordPipeline *pipeline)
{
    if (!state_is_chosen(choice) && pipeline->stages.count == 1)
        return 0;
    VkrefitState *state = &pipeline->state;
    *state = choice->state;
    pipeline->device.features = choice->robust ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0;
    /* What a whole pipeline does not ask for, it lacks. */
    state->single_view |= pipeline->link && !state->view_mask;
    state->samples = state->samples ? state->samples : pipeline->link;

    Interface interface = find_interface(arena, pipeline);
    if (state->binding_count || pipeline->stages.count > 1)
        complete_bindings(arena, &interface, state);
    if (state->attribute_count)
        complete_attributes(arena, &interface, state);

    const uint32_t rest[] = {
        state->samples,   state->sample_shading,     state->alpha_to_coverage,    state->single_view,
        state->view_mask, state->primitive_vertices, state->patch_control_points, choice->robust,
        state->depth};
    return record_module_hash(rest, sizeof rest) ^
           record_module_hash(state->unused_channels, sizeof state->unused_channels);
}
