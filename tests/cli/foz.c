/* Archives written here byte by byte. The reader does not look into modules, so these are a few words. */
#include "input/foz.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { STORED_SIZE = 40, STORAGE = 44, CHECKSUM = 48, INFLATED_SIZE = 52, PAYLOAD = 56 };

static uint8_t bytes[1 << 14];
static size_t size;
static const char *complaints;

static void collect(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    complaints = test_format("%s%s\n", complaints, line);
}

static int begin_archive(void **state)
{
    (void)state;
    size = 16;
    memcpy(bytes, "\201FOSSILIZEDB\0\0\0\6", size + 1);
    return 0;
}

static void set_word(size_t at, uint32_t word)
{
    for (size_t i = 0; i < sizeof word; i++)
        bytes[at + i] = word >> 8 * i;
}

/* In `text`, ' stands for a quote and | for the NUL before the binary part. Returns where the entry starts.
 */
static size_t add_entry(FozTag tag, uint64_t hash, const char *text)
{
    size_t start = size, length = strlen(text);
    uint8_t *payload = arena_array(test_arena(), uint8_t, length);
    for (size_t i = 0; i < length; i++)
        payload[i] = text[i] == '\'' ? '"' : text[i] == '|' ? 0 : text[i];
    uint8_t *stored = bytes + start + PAYLOAD;
    uLongf stored_size = sizeof bytes - start - PAYLOAD;
    assert_int_equal(compress(stored, &stored_size, payload, length), Z_OK);
    sprintf((char *)bytes + start, "%024x" HASH_FORMAT, tag, hash);
    set_word(start + STORED_SIZE, stored_size);
    set_word(start + STORAGE, 2);
    set_word(start + CHECKSUM, crc32(0, stored, stored_size));
    set_word(start + INFLATED_SIZE, length);
    size += PAYLOAD + stored_size;
    return start;
}

static size_t add_object(FozTag tag, const char *group, uint64_t hash, const char *members)
{
    return add_entry(tag, hash, test_format("{'%s':{'" HASH_FORMAT "':{%s}}}", group, hash, members));
}

/* Its words are 1 and 300. */
static size_t add_module(uint64_t hash)
{
    return add_entry(FOZ_MODULE, hash,
                     test_format("{'shaderModules':{'" HASH_FORMAT
                                 "':{'varintOffset':1,'varintSize':3,'codeSize':8}}}|x\1\254\2",
                                 hash));
}

static size_t add_compute(uint64_t hash, const char *members)
{
    return add_object(FOZ_COMPUTE_PIPELINE, "computePipelines", hash,
                      test_format("'stage':{'stage':32,'module':'1'%s}", members));
}

static Foz *open_archive(void)
{
    int file = memfd_create("archive", 0);
    assert_int_equal(write(file, bytes, size), size);
    complaints = "";
    return foz_open(test_arena(), test_format("/proc/self/fd/%d", file), collect);
}

static RecordPipeline load(const Foz *archive, size_t index)
{
    assert_true(index < archive->pipelines.count);
    RecordPipeline pipeline;
    VkrefitError error;
    if (!foz_load_pipeline(test_arena(), archive, &archive->pipelines.items[index], &pipeline, &error))
        fail_msg("%s", error.message);
    return pipeline;
}

TEST(loads_stages_specialization_and_state)
{
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 0xabc,
               "'layout':'3','renderPass':'5','subpass':1,'stages':[{'stage':1,'module':'1','name':'vs'},"
               "{'stage':16,'module':'2','name':'ps','specializationInfo':{'data':'AQIDBAU=','mapEntries':"
               "[{'constantID':7,'offset':1,'size':4}]}}],'vertexInputState':{'attributes':"
               "[{'location':2,'binding':1,'offset':8,'format':103}],'bindings':[{'binding':1,'stride':20,'"
               "inputRate':1}],'pNext':[{'sType':1000190001,'vertexBindingDivisorCount':1,"
               "'vertexBindingDivisors':[{'binding':1,'divisor':3}]}]}");
    add_module(1);
    add_object(FOZ_MODULE, "shaderModules", 2, "'code':'AwIjBw=='");
    add_object(FOZ_PIPELINE_LAYOUT, "pipelineLayouts", 3, "'setLayouts':['0','4']");
    add_object(FOZ_SET_LAYOUT, "setLayouts", 4,
               "'bindings':[{'binding':5,'descriptorType':6,'descriptorCount':7},"
               "{'binding':6,'descriptorType':0,'descriptorCount':2,'immutableSamplers':['6','6']}]");
    add_object(FOZ_SAMPLER, "samplers", 6, "'minFilter':1");
    add_object(FOZ_RENDER_PASS, "renderPasses2", 5,
               "'attachments':[{'format':44},{'format':97}],'subpasses':[{},{'colorAttachments':"
               "[{'attachment':4294967295},{'attachment':1}]}]");
    add_entry(FOZ_APPLICATION, 9, "{'physicalDeviceFeatures':{'robustBufferAccess':1}}");

    RecordPipeline pipeline = load(open_archive(), 0);
    assert_string_equal(complaints, "");
    assert_int_equal(pipeline.hash, 0xabc);
    assert_true(pipeline.link && pipeline.stages.count == 2);
    assert_int_equal(pipeline.device.features, VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS);
    assert_memory_equal(pipeline.stages.items[0].info.code, ((uint32_t[]){1, 300}), 8);
    assert_memory_equal(pipeline.stages.items[1].info.code, "\3\2\43\7", 4);
    assert_int_equal(pipeline.stages.items[1].info.stage, VKREFIT_STAGE_FRAGMENT);
    assert_string_equal(pipeline.stages.items[1].info.entry, "ps");
    assert_int_equal(pipeline.stages.items[1].info.specializations[0].id, 7);
    assert_int_equal(pipeline.stages.items[1].info.specializations[0].bits, 0x05040302);
    const VkrefitBinding *bindings = pipeline.state.bindings;
    assert_memory_equal(bindings, ((uint32_t[]){1, 5, 6, 7}), 16);
    assert_true(!bindings[0].has_sampler && bindings[1].has_sampler && bindings[1].sampler[1] == 1);
    const VkrefitAttribute *attribute = pipeline.state.attributes;
    assert_true(attribute->location == 2 && attribute->format == 103 && attribute->stride == 20 &&
                attribute->per_instance && attribute->has_divisor && attribute->divisor == 3);
    assert_memory_equal(pipeline.state.color_formats, ((uint32_t[]){0, 97, 0}), 12);
}

TEST(a_linked_pipeline_has_its_libraries_stages)
{
    const char *links = "'pNext':[{'sType':1000290000,'libraries':[%s]}]";
    add_module(1);
    add_object(
        FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 10,
        "'pNext':[{'sType':1000470005,'flags':2048},{'sType':1000320002,'flags':2},{'sType':1000044002}],"
        "'stages':[{'stage':1,'module':'1'}]");
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 11,
               "'flags':2048,'pNext':[{'sType':1000320002,'flags':8},"
               "{'sType':1000044002,'colorAttachmentFormats':[37]}]");
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 12, test_format(links, "'a','b'"));
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 13,
               test_format(links, "'d','d','d','d','d','d','d','d'"));
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 14,
               test_format("'flags':1024,%s", test_format(links, "'b','a'")));
    const Foz *archive = open_archive();
    assert_true(load(archive, 4).link);
    RecordPipeline library = load(archive, 0);
    assert_true(library.library && !library.link && !library.state.has_color_formats);
    RecordPipeline linked = load(archive, 2);
    assert_true(!linked.link && linked.stages.count == 1 && linked.stages.items[0].library == 10);
    assert_int_equal(linked.state.color_formats[0], 37);

    VkrefitError error;
    assert_false(foz_load_pipeline(test_arena(), archive, &archive->pipelines.items[3], &linked, &error));
    assert_contains(error.message, "contain one another");
}

TEST(a_cut_off_entry_is_ordinary_and_the_first_key_wins)
{
    add_module(1);
    add_compute(5, ",'name':'first'");
    add_compute(5, ",'name':'second'");
    size_t last = add_compute(6, "");
    for (size--; size >= last; size -= 7) {
        const Foz *archive = open_archive();
        assert_string_equal(complaints, "");
        assert_int_equal(archive->pipelines.count, 1);
        assert_string_equal(load(archive, 0).stages.items[0].info.entry, "first");
    }
}

TEST(a_damaged_entry_costs_only_itself)
{
    static const struct {
        size_t field;
        uint32_t value;
        const char *complaint;
    } damages[] = {
        {CHECKSUM, 1, "checksum"},        {PAYLOAD + 4, 0, "checksum"}, {STORED_SIZE, 0xfffffff0, "absurd"},
        {STORED_SIZE, 1 << 20, "absurd"}, {STORAGE, 9, "compression"},  {INFLATED_SIZE, 1 << 27, "absurd"},
        {4, 0x21212121, "header"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
        begin_archive(state);
        add_module(1);
        set_word(add_compute(5, "") + damages[i].field, damages[i].value);
        set_word(add_compute(6, "") + CHECKSUM, 0);
        const Foz *archive = open_archive();
        assert_count(complaints, damages[i].complaint, 1);
        assert_int_equal(archive->pipelines.count, 1);
        assert_int_equal(load(archive, 0).hash, 6);
    }
}

TEST(a_module_may_be_in_another_archive)
{
    add_compute(5, "");
    Foz *pipelines = open_archive();
    assert_contains(load(pipelines, 0).stages.items[0].skipped, "missing");

    begin_archive(state);
    add_module(1);
    Foz *modules = open_archive();
    assert_int_equal(load(modules, 0).stages.items[0].info.code_size, 8);
    pipelines->next = modules;
    modules->next = pipelines;
    assert_int_equal(load(pipelines, 0).stages.items[0].info.code_size, 8);
}

TEST(sizes_within_an_entry_are_checked)
{
    add_entry(FOZ_MODULE, 1,
              "{'shaderModules':{'0000000000000001':{'varintSize':1,'codeSize':4000000000}}}|\1");
    add_compute(5, "");
    add_compute(
        6, ",'specializationInfo':{'data':'AQID','mapEntries':[{'offset':2,'size':18446744073709551615}]}");
    const Foz *archive = open_archive();
    assert_contains(load(archive, 0).stages.items[0].skipped, "absurd");
    assert_contains(load(archive, 1).stages.items[0].skipped, "outside its data");
}

TEST(a_newer_version_is_refused_by_name)
{
    bytes[15] = 7;
    assert_null(open_archive());
    assert_contains(complaints, "format 7");
}

TEST(missing_state_is_named)
{
    add_module(1);
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 2,
               "'renderPass':'77','stages':[{'stage':16,'module':'1'}]");
    add_object(FOZ_PIPELINE_LAYOUT, "pipelineLayouts", 3, "'setLayouts':['88']");
    add_object(FOZ_COMPUTE_PIPELINE, "computePipelines", 4, "'layout':'3','stage':{'stage':32,'module':'1'}");
    const Foz *archive = open_archive();
    assert_contains(load(archive, 0).stages.items[0].skipped, "render pass 0000000000000077 is missing");
    assert_contains(load(archive, 1).stages.items[0].skipped, "set layout 0000000000000088 is missing");
}

TEST(a_damaged_tag_is_named_and_loses_nothing)
{
    for (const char *digit = "0148f"; *digit; digit++) {
        begin_archive(state);
        add_module(1);
        bytes[add_compute(5, "") + 23] = *digit;
        const Foz *archive = open_archive();
        assert_contains(complaints, "tag");
        assert_int_equal(load(archive, 0).hash, 5);
    }
}

TEST(state_that_changes_code_is_read_as_the_layer_reads_it)
{
    add_module(1);
    add_compute(2, ",'pNext':[{'sType':1000068000,'storageBuffers':2,'uniformBuffers':1}]");
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 3,
               "'stages':[{'stage':16,'module':'1'}],'pNext':[{'sType':1000044002,'colorAttachmentFormats':["
               "37,37,37]}],"
               "'multisampleState':{'rasterizationSamples':4,'sampleShadingEnable':1,'minSampleShading':0.5},"
               "'colorBlendState':{'attachments':[{'colorWriteMask':0},{'colorWriteMask':7},"
               "{'colorWriteMask':1,'blendEnable':1,'srcColorBlendFactor':6}]}");
    const Foz *archive = open_archive();
    assert_int_equal(load(archive, 0).device.features, VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS);
    VkrefitState read = load(archive, 1).state;
    assert_memory_equal(read.unused_channels, ((uint8_t[]){15, 8, 6}), 3);
    assert_true(read.samples == 4 && read.sample_shading && read.single_view && !read.alpha_to_coverage);
}

TEST(a_dynamic_vertex_input_is_late)
{
    add_module(1);
    const char *given = "'stages':[{'stage':1,'module':'1'}],'vertexInputState':{}";
    add_object(FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 2, given);
    add_object(
        FOZ_GRAPHICS_PIPELINE, "graphicsPipelines", 3,
        test_format("%s,'dynamicState':{'dynamicState':[%d]}", given, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT));
    const Foz *archive = open_archive();
    assert_false(load(archive, 0).state.late_attributes);
    assert_true(load(archive, 1).state.late_attributes);
}

TEST(what_steam_keeps_beside_archives_is_no_damage)
{
    add_entry(FOZ_MODULE, 1, "{a time}");
    const Foz *archive = open_archive();
    assert_string_equal(complaints, "");
    assert_true(archive->other_purpose && !archive->entries.count);

    begin_archive(state);
    memset(bytes + add_module(1), 'e', 24);
    archive = open_archive();
    assert_string_equal(complaints, "");
    assert_true(archive->other_purpose && !archive->entries.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(loads_stages_specialization_and_state, begin_archive),
        cmocka_unit_test_setup(a_linked_pipeline_has_its_libraries_stages, begin_archive),
        cmocka_unit_test_setup(a_cut_off_entry_is_ordinary_and_the_first_key_wins, begin_archive),
        cmocka_unit_test_setup(a_damaged_entry_costs_only_itself, begin_archive),
        cmocka_unit_test_setup(a_module_may_be_in_another_archive, begin_archive),
        cmocka_unit_test_setup(sizes_within_an_entry_are_checked, begin_archive),
        cmocka_unit_test_setup(missing_state_is_named, begin_archive),
        cmocka_unit_test_setup(a_damaged_tag_is_named_and_loses_nothing, begin_archive),
        cmocka_unit_test_setup(state_that_changes_code_is_read_as_the_layer_reads_it, begin_archive),
        cmocka_unit_test_setup(a_dynamic_vertex_input_is_late, begin_archive),
        cmocka_unit_test_setup(what_steam_keeps_beside_archives_is_no_damage, begin_archive),
        cmocka_unit_test_setup(a_newer_version_is_refused_by_name, begin_archive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
