/* Settings, from each of their sources. */
#include "suites.h"

#include <ctype.h>
#include <locale.h>

#define FILE_NAME "vk_layer_settings.txt"

static const char *setting(Outcome outcome, const char *name)
{
    return at(events(outcome, "process"), test_format("/0/settings/%s", name));
}

static const char *announcement(void)
{
    return test_format("vkrefit: reading settings from %s\n", scratch_path(FILE_NAME));
}

static void game_with_its_own_settings(void)
{
    const char *targets[] = {"a660", "navi21"};
    const VkLayerSettingEXT settings[] = {
        {LAYER_NAME, "mode", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &(const char *){"substitute"}},
        {LAYER_NAME, "math", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &(const char *){"fast"}},
        {LAYER_NAME, "targets", VK_LAYER_SETTING_TYPE_STRING_EXT, 2, targets},
        {LAYER_NAME, "quiet", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &(VkBool32){true}},
        {LAYER_NAME, "cache_mib", VK_LAYER_SETTING_TYPE_UINT32_EXT, 1, &(uint32_t){0}},
        {LAYER_NAME, "substitute_skip", VK_LAYER_SETTING_TYPE_UINT64_EXT, 1, &shaders.other_compute.hash},
        {"VK_LAYER_other", "mode", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &(const char *){"other"}},
    };
    VkLayerSettingsCreateInfoEXT info = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, NULL,
                                         ARRAY_SIZE(settings), settings};
    Game game = game_start((GameInfo){.instance_chain = &info});
    make_compute(game, shaders.compute, 0);
    make_compute(game, shaders.other_compute, 0);
    game_end(game, 2);
}

TEST(the_environment_beats_the_file_which_beats_the_game)
{
    set_variable("VKREFIT_QUIET", NULL);
    Outcome outcome = launch(game_with_its_own_settings);
    assert_string_equal(outcome.errors, "");
    assert_string_equal(setting(outcome, "math"), "fast");
    assert_at(outcome.records, "/0/stages/0/substituted", "true");
    assert_at(outcome.records, "/1/stages/0/substituted", "false");
    assert_string_not_equal(at(outcome.records, "/0/stages/0/targets/navi21"), "absent");
    assert_int_equal(scratch_find(".cache/vkrefit/results").count, 0);

    scratch_write_text(FILE_NAME, "refit_recompiler.math = exact\nrefit_recompiler.targets = a660\n");
    set_variable("VKREFIT_TARGETS", "none");
    outcome = launch(game_with_its_own_settings);
    assert_string_equal(setting(outcome, "mode"), "substitute");
    assert_string_equal(setting(outcome, "math"), "exact");
    assert_at(outcome.records, "/0/stages/0/targets", "{}");
}

TEST(the_file_is_found_in_each_of_its_places)
{
    scratch_write_text(FILE_NAME, "refit_recompiler.targets = none");
    assert_string_equal(setting(launch(compute_game), "targets"), "none");
    scratch_write_text(".local/share/vulkan/settings.d/" FILE_NAME, "refit_recompiler.targets = a660");
    assert_string_equal(setting(launch(compute_game), "targets"), "a660");
    scratch_write_text("named/" FILE_NAME, "refit_recompiler.targets = navi21");
    set_variable("VK_LAYER_SETTINGS_PATH", "named");
    assert_string_equal(setting(launch(compute_game), "targets"), "navi21");
    set_variable("VK_LAYER_SETTINGS_PATH", "named/" FILE_NAME);
    assert_string_equal(setting(launch(compute_game), "targets"), "navi21");
}

TEST(a_file_as_people_write_it_reads_like_a_clean_one)
{
    set_variable("VKREFIT_DIR", NULL);
    scratch_write_text(FILE_NAME, "\xef\xbb\xbfrefit_recompiler.mode=Substitute\r\n"
                                  "\r\n"
                                  "# refit_recompiler.targets = none\r\n"
                                  "khronos_validation.mode = other\r\n"
                                  "\trefit_recompiler.math  =  \"fast\"  # why not\r\n"
                                  "refit_recompiler.rules = \r\n"
                                  "refit_recompiler.dir = ~/capture");
    Outcome outcome = launch(compute_game);
    assert_string_equal(outcome.errors, announcement());
    assert_at(events(outcome, "process"), "/0/settings_file", scratch_path(FILE_NAME));
    assert_string_equal(setting(outcome, "mode"), "substitute");
    assert_string_equal(setting(outcome, "math"), "fast");
    assert_string_equal(setting(outcome, "targets"), "navi21,a660");

    scratch_write_text(FILE_NAME, "# old\rrefit_recompiler.math = fast\rrefit_recompiler.dir = ~/capture\r");
    assert_string_equal(setting(launch(compute_game), "math"), "fast");
}

static void assert_one_line(const char *part)
{
    Outcome outcome = launch(compute_game);
    assert_count(outcome.errors, "\n", 1 + test_count(outcome.errors, announcement()));
    assert_contains(outcome.errors, part);
    assert_at(outcome.records, "/0/stages/0/status", "optimized");
}

TEST(a_mistake_in_the_file_is_named)
{
    scratch_write_text(FILE_NAME, "\r\nrefit_recompiler.mood = log\n");
    assert_one_line(FILE_NAME ":2: refit_recompiler.mood: there is no such setting");
    scratch_write_text(FILE_NAME, "refit_recompiler.mode log\n");
    assert_one_line("KEY = VALUE");
    scratch_write(FILE_NAME, "\xff\xfer\0e\0", 6);
    assert_one_line("UTF-16");
}

TEST(a_bad_setting_costs_one_line_and_leaves_the_others_in_force)
{
    scratch_write_text("broken.rules", "mine: (fmul a\n");
    const char *const mistakes[][3] = {
        {"VKREFIT_MODE", "sub\nstitute", "not log, substitute or profile"},
        {"VKREFIT_MATH", "quick", "quick"},
        {"VKREFIT_TARGETS", "navi21,voodoo", "voodoo"},
        {"VKREFIT_RULES", "missing.rules", "missing.rules: No such file"},
        {"VKREFIT_RULES", "broken.rules", "broken.rules:1"},
        {"VKREFIT_DISABLE_RULES", "no_such_rule", "no_such_rule"},
        {"VKREFIT_DISABLE_PASSES", "no_such_pass", "no_such_pass"},
        {"VKREFIT_OPTIONS", "no_such_option=1", "no_such_option"},
        {"VKREFIT_SUBSTITUTE_ONLY", "12,xyz,pqr", "xyz"},
        {"VKREFIT_REPLACE_DIR", "missing", "not a folder"},
        {"VKREFIT_QUEUE_MIB", "1,5", "whole number"},
        {"VKREFIT_EXECUTABLE_PROPERTIES", "maybe", "maybe"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        set_variable(mistakes[i][0], mistakes[i][1]);
        assert_one_line(mistakes[i][2]);
        set_variable(mistakes[i][0], NULL);
    }
    set_variable("VKREFIT_TARGETS", "none");
    set_variable("VKREFIT_RULES", "missing.rules");
    assert_at(launch(compute_game).records, "/0/stages/0/targets", "{}");
}

static void game_with_decimal_commas(void)
{
    /* No longer than needed, since glibc's newlocale() leaks while it is set. */
    set_variable("LOCPATH", scratch_path(""));
    assert_non_null(setlocale(LC_NUMERIC, "commas"));
    set_variable("LOCPATH", NULL);
    assert_string_equal(test_format("%.1f", 1.5), "1,5");
    graphics_game();
}

TEST(rules_and_logs_ignore_the_games_locale)
{
    scratch_write_text("commas.source",
                       "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    /* It warns of the categories that are left out, and writes the locale all the same. */
    const char *command = test_format("localedef -c -i %s %s 2>/dev/null", scratch_path("commas.source"),
                                      scratch_path("commas"));
    if (system(command) < 0 || scratch_find("commas/LC_NUMERIC").count == 0)
        skip();
    scratch_write_text("one.rules", "mine: (fmul a 1.5) => (fmul a 2.5)\n");
    scratch_write_text("two.rules", "other: (fmul a 7.5) => a\n");
    set_variable("VKREFIT_RULES", "one.rules:two.rules");
    Outcome outcome = launch(game_with_decimal_commas);
    assert_at(outcome.records, "/0/stages/1/rules/mine", "1");
}

TEST(each_setting_in_the_manifest_is_known_and_its_default_is_accepted)
{
    const Json *settings = find(read_json(LAYER_MANIFEST), "/layer/features/settings");
    assert_true(json_length(settings) > 0);
    const char *text = "";
    json_foreach (item, settings) {
        char *variable = test_format("VKREFIT_%s", at(item, "/key"));
        for (char *next = variable; *next; next++)
            *next = (char)toupper(*next);
        assert_at(item, "/env", variable);
        text = test_format("%srefit_recompiler.%s = %s\n", text, at(item, "/key"), at(item, "/default"));
    }
    scratch_write_text(FILE_NAME, text);
    assert_string_equal(launch(compute_game).errors, announcement());
}

TEST(a_file_with_nothing_of_ours_is_not_mentioned)
{
    scratch_write_text(FILE_NAME, "khronos_validation.mode = other\n");
    assert_string_equal(launch(compute_game).errors, "");
}

TEST(variables_may_be_spelled_as_for_khronos_layers)
{
    set_variable("VK_RECOMPILER_TARGETS", "a630");
    assert_string_equal(setting(launch(compute_game), "targets"), "a630");
    set_variable("VK_REFIT_RECOMPILER_TARGETS", "a660");
    assert_string_equal(setting(launch(compute_game), "targets"), "a660");
    set_variable("VKREFIT_TARGETS", "none");
    assert_string_equal(setting(launch(compute_game), "targets"), "none");
}

static const char *substituted_with(const char *variable, const char *list)
{
    set_variable(variable, list);
    const char *substituted = at(launch(compute_game).records, "/0/stages/0/substituted");
    set_variable(variable, NULL);
    return substituted;
}

TEST(a_hash_may_be_cut_short_and_an_empty_choice_is_none)
{
    set_variable("VKREFIT_MODE", "substitute");
    const char *hash = hash_text(shaders.compute.hash), *other = hash_text(~shaders.compute.hash);
    assert_string_equal(substituted_with("VKREFIT_SUBSTITUTE_SKIP", test_format("%.8s", hash)), "false");
    assert_string_equal(substituted_with("VKREFIT_SUBSTITUTE_SKIP", test_format("%.8s", other)), "true");
    const char *nested = test_format("%.8s,0x%.2s,%.5s0,%.5sf", other, hash, hash, hash);
    assert_string_equal(substituted_with("VKREFIT_SUBSTITUTE_ONLY", nested), "true");
    assert_string_equal(substituted_with("VKREFIT_SUBSTITUTE_ONLY", ""), "false");
}

int test_settings(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(the_environment_beats_the_file_which_beats_the_game),
        LAYER_TEST(the_file_is_found_in_each_of_its_places),
        LAYER_TEST(a_file_as_people_write_it_reads_like_a_clean_one),
        LAYER_TEST(a_mistake_in_the_file_is_named),
        LAYER_TEST(a_bad_setting_costs_one_line_and_leaves_the_others_in_force),
        LAYER_TEST(rules_and_logs_ignore_the_games_locale),
        LAYER_TEST(each_setting_in_the_manifest_is_known_and_its_default_is_accepted),
        LAYER_TEST(a_file_with_nothing_of_ours_is_not_mentioned),
        LAYER_TEST(variables_may_be_spelled_as_for_khronos_layers),
        LAYER_TEST(a_hash_may_be_cut_short_and_an_empty_choice_is_none),
    };
    return cmocka_run_group_tests_name("settings", tests, NULL, NULL);
}
