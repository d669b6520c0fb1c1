/* JSON, and the model's reader and writer. */
#include "record/format.h"
#include "record/tune.h"
#include "support/support.h"

#include <string.h>

static const Json *parse(const char *text, JsonError *error)
{
    return json_parse(test_arena(), test_format("%s", text), strlen(text), error);
}

TEST(numbers_keep_all_their_bits)
{
    const Json *numbers =
        parse("[18446744073709551615, 9007199254740993, -1, 1.5, 18446744073709551616]", NULL);
    assert_true(json_item(numbers, 0)->whole == UINT64_MAX);
    assert_true(json_item(numbers, 1)->whole == (UINT64_C(1) << 53) + 1);
    for (size_t i = 2; i < 5; i++)
        assert_false(json_is_whole(json_item(numbers, i)));
}

TEST(a_line_that_is_cut_off_differs_from_a_damaged_one)
{
    JsonError error;
    assert_null(parse("{\"a\": [1, \"b", &error));
    assert_true(error.is_cut_off);
    assert_null(parse("{\"a\": ]}", &error));
    assert_false(error.is_cut_off);
    assert_null(parse("{} {}", &error));

    char *deep = memset(arena_array(test_arena(), char, 200001), '[', 100000);
    memset(deep + 100000, ']', 100000);
    assert_null(parse(deep, NULL));
}

TEST(any_bytes_become_valid_text)
{
    JsonWriter writer;
    json_begin(&writer, test_arena());
    json_open_object(&writer, NULL);
    json_put_text(&writer, "name", "\"\\\n\x01 \xc3\xa9 \xff \xed\xa0\x80");
    json_close_object(&writer);
    const char *line = json_end(&writer, NULL);
    assert_true(json_is_utf8(line));
    assert_null(strchr(line, '\n'));
    assert_string_equal(json_text(parse(line, NULL), "name"),
                        "\"\\\n\x01 \xc3\xa9 \xef\xbf\xbd \xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
}

/* Every field, in the writer's order. One that the reader forgets does not come back. */
static const char whole_record[] =
    "{'format':1,'pipeline':'00000000000000a1','kind':'graphics','source':'a.foz','name':'sky','library':"
    "true,"
    "'stages':[{'stage':'vertex','entry':'\xef\xbf\xbd','entry_bytes':[255],'module':'00000000000000b1','"
    "name':'v',"
    "'status':'optimized','substituted':true,'not_substituted':'why','replacement':'00000000000000b2',"
    "'library':'00000000000000a2','file':{'path':'a.hlsl','language':'hlsl','compiler':'dxc','stage':'vertex'"
    ","
    "'entry':'VS','target_env':'vulkan1.3','macros':['A=1'],'include_folders':['lib']},"
    "'tuning':{'target':'a660','variant':'plain','reason':'why',"
    "'instructions':{'before':8,'after':6},'gain_percent':25,'for_later':true},"
    "'specialization':[[7,'ffffffffffffffff']],'keep_specialization':true,"
    "'required_subgroup_size':32,'validator_message':'odd','unimproved':'so','source_file':'v.vert','"
    "fingerprint':'0f','"
    "instructions':{'before':9,'"
    "after':8},"
    "'rules':{'r':1},'time_us':{'validate':1,'optimize':2},'targets':{'a660':{'status':'ok','time_us':3,"
    "'subgroup_size':64,'hash':'00000000000000c1','stats':{'Loops':1},'cost':5,'limited_by':'texture',"
    "'evidence':'e','cycles':{'cost':41,'limited_by':'interpolation','evidence':'f','shortest':{'total':3,"
    "'arithmetic':3},'longest':{'total':41,'arithmetic':8,'interpolation':31,'waiting':2,'fixed':7},"
    "'assumed_loop_count':9,'assumed_loops':[{'stage':'vertex','file':'a.vert','line':4,'function':'main',"
    "'function_id':5,'block':6,'trips':8}]},'remarks':[{'kind':'discard','stage':'vertex',"
    "'file':'a.vert','line':4,'message':'m'}],"
    "'rules':{'s':2},'listing':'end','binning':{'status':'unsupported'"
    ",'reason':'no','time_us'"
    ":4}},"
    "'navi21':{'status':'ok','time_us':0,'merged_into':'geometry'}},'cached':true},"
    "{'stage':'fragment','status':'unsupported','substituted':false,'reason':'no code'}],"
    "'link':true,'device':{'api_version':4206592,'features':['relaxed_block_layout']},"
    "'state':{'bindings':[[1,2,6,1]],'attributes':[[0,3,103,8,24,1],[1,4,103,0,8,1,0]],'color_formats':[97,0,"
    "9],"
    "'unused_channels':[8],'samples':4,'alpha_to_coverage':true,'sample_shading':true,'single_view':true,"
    "'view_mask':3,'primitive_vertices':2,'patch_control_points':255,'late_attributes':true,'depth':'read'},"
    "'create_info':'00000000000000d1','application':'00000000000000d2',"
    "'settings':{'math':'fast','targets':'a660','rules':['/no/such.rules'],'disable_rules':'r',"
    "'disable_passes':'p','options':'o'}}";

static const char *with_double_quotes(const char *text)
{
    char *copy = test_format("%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

TEST(a_record_comes_back_whole)
{
    const char *line = with_double_quotes(whole_record);
    RecordPipeline pipeline;
    assert_true(record_read(&(RecordReader){.arena = test_arena()}, parse(line, NULL), &pipeline,
                            &(VkrefitError){0}));
    assert_string_equal(record_write(test_arena(), &pipeline, NULL), line);
}

TEST(events_come_back_whole)
{
    static const char *const lines[] = {
        "{'format':1,'event':'process','program':'p','pid':1,'run':'r','started':'s','settings_file':'f',"
        "'validator':'v','version':'0','settings':{'math':'exact','targets':'none','rules':[],'mode':'log'}}",
        "{'format':1,'event':'device','name':'n','vendor_id':1,'device_id':2,'driver':'d','driver_version':'"
        "v',"
        "'driver_number':3}",
        "{'format':1,'event':'submission','number':7,'frame':0,'passes':[{'label':'a','width':4,'height':2,"
        "'work':[{'pipeline':'00000000000000a1','labels':['a > b'],'draws':1,'dispatches':2,'stages':[{"
        "'stage':'fragment','invocations':18446744073709551615,'waves':2,'helpers':3,'subgroup_size':8,"
        "'upper_bound':'u','estimate':true,'blocks':[[5,1,12],[9,2,4,11]]}]}]}]}",
        "{'format':1,'event':'name','module':'00000000000000b1','name':'n'}",
        "{'format':1,'event':'summary','pipelines':1,'substituted':2,'passed_through':3,'pending':4,'ended':'"
        "e'}",
    };
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        const char *line = with_double_quotes(lines[i]);
        RecordEvent event = record_read_event(&(RecordReader){.arena = test_arena()}, parse(line, NULL));
        assert_string_equal(record_write_event(test_arena(), &event, NULL), line);
    }
}

TEST(damage_is_named)
{
    const char *line = with_double_quotes("{'pipeline':'1','stages':[],'state':{'bindings':[[1,2,'x',4]]}}");
    RecordPipeline pipeline;
    VkrefitError error;
    assert_false(record_read(&(RecordReader){.arena = test_arena()}, parse(line, NULL), &pipeline, &error));
    assert_non_null(strstr(error.message, "\"bindings\""));
}

TEST(fewer_instructions_never_win_at_the_price_of_waves_or_spills)
{
    const RecordScore holder[] = {{100, 16, 0, 0}, {50, 16, 2, 0}};
    assert_true(record_compare_scores((RecordScore[]){{101, 16, 0, 0}, {48, 16, 2, 0}}, holder, 2) < 0);
    assert_true(record_compare_scores((RecordScore[]){{100, 20, 0, 0}, {50, 16, 2, 0}}, holder, 2) < 0);
    assert_true(record_compare_scores((RecordScore[]){{98, 16, 0, 3}, {50, 16, 2, 0}}, holder, 2) > 0);
    assert_true(record_compare_scores(holder, holder, 2) == 0);
    assert_true(record_compare_scores((RecordScore[]){{10, 12, 0, 0}, {10, 20, 2, 0}}, holder, 2) > 0);
    assert_true(record_compare_scores((RecordScore[]){{10, 16, 1, 0}, {10, 16, 0, 0}}, holder, 2) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_instructions_never_win_at_the_price_of_waves_or_spills),
        cmocka_unit_test(numbers_keep_all_their_bits),
        cmocka_unit_test(a_line_that_is_cut_off_differs_from_a_damaged_one),
        cmocka_unit_test(any_bytes_become_valid_text),
        cmocka_unit_test(a_record_comes_back_whole),
        cmocka_unit_test(events_come_back_whole),
        cmocka_unit_test(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
