#include "base/arenas.h"
#include "base/escape.h"
#include "base/jobs.h"
#include "base/options.h"
#include "commands/commands.h"
#include "drivers/mesa.h"
#include "drivers/target.h"

#include <stdio.h>
#include <string.h>

static const char description[] = "Lists the targets: our own generators, and the real drivers that can be "
                                  "started here. It says how to get "
                                  "the rest.";

typedef struct {
    const char *name, *products;
    const char *driver; /* its name and version, if it starts */
    const char *device;
} Row;

typedef struct {
    Row *rows;
    size_t count, finished;
    const char *device_problem;
} Survey;

typedef struct {
    const RecordDriver *driver;
    VkrefitError error;
} Probe;

static void *probe(void *context, size_t index, Arena *arena)
{
    Probe *result = arena_new(arena, Probe);
    DriverTarget *target =
        driver_target_open(arena, ((Survey *)context)->rows[index].name, NULL, &result->error);
    if (target) {
        result->driver = driver_target_identity(target);
        driver_target_rest(target);
    }
    return result;
}

static bool note_probe(void *context, void *result)
{
    Arena *arena = command_arena();
    Survey *survey = context;
    const Probe *found = result;
    Row *row = &survey->rows[survey->finished++];
    if (found->driver) {
        row->driver = escape_line(arena, record_driver_title(arena, found->driver));
        row->device = escape_line(arena, found->driver->device);
    } else if (!row->products) {
        survey->device_problem = escape_line(arena, strchr(found->error.message, ' ') + 1);
    }
    return true;
}

static void print_generators(void)
{
    puts("Our generators, which predict the driver and need none:");
    for (size_t i = 0; vkrefit_target_name(i); i++)
        printf("  %-24s%s\n", vkrefit_target_name(i), vkrefit_target_description(vkrefit_target_name(i)));
}

static void print_device(const Survey *survey)
{
    const Row *row = survey->rows;
    puts("\nThe device at hand:");
    if (row->driver)
        printf("  %-24s%s (%s)\n", row->name, row->device, row->driver);
    else
        printf("  %-24snot available: %s\n", row->name, survey->device_problem);
}

static void print_mesa(const Survey *survey)
{
    const char *heading = "";
    Strings missing = {0};
    for (const Row *row = survey->rows + 1; row < survey->rows + survey->count; row++) {
        if (!row->driver) {
            array_push(command_arena(), &missing, row->name);
            continue;
        }
        if (strcmp(heading, row->driver) != 0)
            printf("\nWith no GPU, from %s:\n", heading = row->driver);
        printf("  %-24s%s\n", row->name, row->products);
    }
    if (!missing.count)
        return;
    MesaPlace place;
    VkrefitError error;
    printf("\nNot available here:");
    for (size_t i = 0; i < missing.count; i++)
        printf("%s%s", i % 5 ? " " : "\n  ", missing.items[i]);
    if (!mesa_locate(command_arena(), &place, &error))
        printf("\n%s\n", escape_line(command_arena(), error.message));
    else
        printf("\nTo get them, " MESA_ADVICE ". It needs no root.\n");
}

int command_targets(int argc, char **argv)
{
    command_parse(&(Command){"targets", description, {(Option[]){{0}}}, 0, 0, false}, argc, argv);
    Arena *arena = command_arena();
    ARRAY(Row) rows = {0};
    array_push(arena, &rows, (Row){.name = RECORD_DEVICE_TARGET});
    for (const MesaChip *chip = mesa_chips; chip->name; chip++)
        array_push(
            arena, &rows,
            (Row){arena_format(arena, "%s:%s", chip->driver->name, chip->name), .products = chip->products});
    Survey survey = {rows.items, .count = rows.count};
    jobs_run(&(Jobs){survey.count, probe, note_probe, &survey, 0});
    print_generators();
    print_device(&survey);
    print_mesa(&survey);
    return EXIT_SUCCESS;
}
