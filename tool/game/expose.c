/* The folders and their order are those of "Linux Layer Discovery" in the loader's LoaderLayerInterface.md.
 * Of two manifests with one name, loader 1.3.239 takes the last, and later ones take the first and warn.
 * VK_IMPLICIT_LAYER_PATH, which replaces the search, is read from 1.3.296 on. */
#include "game/expose.h"

#include "base/arenas.h"
#include "base/environment.h"
#include "base/messages.h"
#include "base/paths.h"
#include "base/strings.h"
#include "record/files.h"
#include "record/json.h"
#include "record/setup.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>

#define LAYER_NAME "VK_LAYER_REFIT_recompiler"
#define LARGEST_MANIFEST ((size_t)16 << 20)
#define DATA_DIRS environment_get("XDG_DATA_DIRS", "/usr/local/share:/usr/share")
#define CONFIG_DIRS environment_get("XDG_CONFIG_DIRS", "/etc/xdg")

typedef struct {
    const char *folder;             /* below each of the standard places */
    const char *replacing, *adding; /* variables */
} LayerKind;

static const LayerKind implicit_layers = {"vulkan/implicit_layer.d", "VK_IMPLICIT_LAYER_PATH",
                                          "VK_ADD_IMPLICIT_LAYER_PATH"};
static const LayerKind explicit_layers = {"vulkan/explicit_layer.d", "VK_LAYER_PATH", "VK_ADD_LAYER_PATH"};

/* What a list of folders and manifests holds. */
typedef struct {
    Strings ours;   /* manifests of this layer */
    Strings others; /* the same list without them */
} Survey;

static void add_places(Strings *places, const char *list, const char *below)
{
    VkrefitNames names = record_split(command_arena(), list, ":");
    for (size_t i = 0; i < names.count; i++) {
        const char *place =
            below ? arena_format(command_arena(), "%s/%s", names.names[i], below) : names.names[i];
        strings_add_once(command_arena(), places, place);
    }
}

static const char *in_home(const char *variable, const char *fallback)
{
    const char *home = environment_get("HOME", NULL);
    return environment_get(variable, home ? arena_format(command_arena(), "%s/%s", home, fallback) : NULL);
}

static void add_standard_places(Strings *places, const LayerKind *kind)
{
    const char *const lists[] = {in_home("XDG_CONFIG_HOME", ".config"), CONFIG_DIRS, "/etc",
                                 in_home("XDG_DATA_HOME", ".local/share"), DATA_DIRS};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        add_places(places, lists[i], kind->folder);
}

static Strings searched_places(const LayerKind *kind)
{
    Strings places = {0};
    const char *replacement = getenv(kind->replacing);
    add_places(&places, replacement ? replacement : getenv(kind->adding), NULL);
    if (!replacement)
        add_standard_places(&places, kind);
    return places;
}

static bool describes_our_layer(const char *path)
{
    Arena arena = TOOL_ARENA;
    size_t size;
    VkrefitError error;
    char *text = file_read(&arena, path, LARGEST_MANIFEST, &size, &error);
    const Json *manifest = text ? json_parse(&arena, text, size, NULL) : NULL;
    const char *name = json_text(json_member(manifest, "layer"), "name");
    bool is_ours = name && strcmp(name, LAYER_NAME) == 0;
    arena_free(&arena);
    return is_ours;
}

/* In the order in which the loader reads them, which decides the order of layers. */
static Strings list_manifests(const char *place)
{
    Strings paths = {0};
    DIR *folder = opendir(place);
    if (!folder && errno == ENOTDIR)
        array_push(command_arena(), &paths, place);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (fnmatch("*.json", entry->d_name, 0) == 0)
            array_push(command_arena(), &paths, arena_format(command_arena(), "%s/%s", place, entry->d_name));
    }
    if (folder)
        closedir(folder);
    return paths;
}

static Survey survey_places(Strings places)
{
    Survey survey = {0};
    for (size_t i = 0; i < places.count; i++) {
        Strings manifests = list_manifests(places.items[i]), kept = {0};
        for (size_t j = 0; j < manifests.count; j++) {
            Strings *list = describes_our_layer(manifests.items[j]) ? &survey.ours : &kept;
            array_push(command_arena(), list, manifests.items[j]);
        }
        if (kept.count == manifests.count)
            kept = strings_of(&places.items[i], 1);
        for (size_t j = 0; j < kept.count; j++)
            array_push(command_arena(), &survey.others, kept.items[j]);
    }
    return survey;
}

static Strings manifests_beside(const char *share, const LayerKind *kind)
{
    const char *folder = arena_format(command_arena(), "%s/%s", share, kind->folder);
    return survey_places(strings_of(&folder, 1)).ours;
}

static size_t count_among(Strings files, Strings wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++) {
        for (size_t j = 0; j < wanted.count; j++)
            count += path_is_same_file(files.items[i], wanted.items[j]);
    }
    return count;
}

static void replace_search(const LayerKind *kind, Strings first, Strings rest)
{
    Arena *arena = command_arena();
    environment_set(kind->replacing,
                    arena_format(arena, "%s%s%s", strings_join(arena, first, ":"),
                                 first.count && rest.count ? ":" : "", strings_join(arena, rest, ":")));
}

/* In the build tree and in an installation alike. */
static const char *find_share_folder(void)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        command_fail("/proc/self/exe: %s", strerror(errno));
    const char *share = arena_format(command_arena(), "%s/share", dirname(dirname(command)));
    free(command);
    if (strchr(share, ':'))
        command_fail("%s: the Vulkan loader cannot search a folder with a colon in its name", share);
    return share;
}

/* The search is replaced only where it must be, since a game's script may still want to extend it. */
static void expose_implicit(const char *share, Strings own)
{
    Strings standard = {0};
    add_standard_places(&standard, &implicit_layers);
    Strings installed = survey_places(standard).ours;
    size_t own_installed = count_among(installed, own);
    Survey searched = survey_places(searched_places(&implicit_layers));
    if (getenv(implicit_layers.replacing) || searched.ours.count > own_installed)
        replace_search(&implicit_layers, own, searched.others);

    /* For the older loaders ours comes last, and against a rival also first. They skip a spelling that they
     * have met. */
    Arena *arena = command_arena();
    if (installed.count > own_installed) {
        environment_set("XDG_CONFIG_DIRS", arena_format(arena, "%s/.:%s", share, CONFIG_DIRS));
        environment_set("XDG_DATA_DIRS", arena_format(arena, "%s:%s/./.", DATA_DIRS, share));
    } else if (!own_installed) {
        environment_set("XDG_DATA_DIRS", arena_format(arena, "%s:%s", DATA_DIRS, share));
    }
}

static void hide_explicit_rivals(const char *share)
{
    Survey searched = survey_places(searched_places(&explicit_layers));
    if (searched.ours.count > count_among(searched.ours, manifests_beside(share, &explicit_layers)))
        replace_search(&explicit_layers, (Strings){0}, searched.others);
}

void expose_layer(void)
{
    const char *share = find_share_folder();
    Strings own = manifests_beside(share, &implicit_layers);
    if (!own.count)
        command_fail("the layer is not installed beside this command: %s/%s has no manifest for it", share,
                     implicit_layers.folder);
    hide_explicit_rivals(share);
    expose_implicit(share, own);
    environment_set("VKREFIT", "1");
}
