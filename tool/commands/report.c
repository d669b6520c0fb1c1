#include "base/messages.h"
#include "base/paths.h"
#include "commands/commands.h"
#include "commands/presentation.h"
#include "input/log_folder.h"
#include "input/protect.h"
#include "work/pricing.h"

static const char description[] =
    "With one log or capture folder, lists the costliest pipelines for each target and what limits them. "
    "With two, compares them. Of a folder, the last run is shown. A LOG of - is standard input. "
    "Counts are static, but for a profile's.\n\n"
    "With --fail-on or --budgets it is a gate: the exit status is 1 if a condition holds or a stage has lost "
    "its figures, and 2 if it cannot tell, as when the logs are not whole or hardly line up.";

int command_report(int argc, char **argv)
{
    Presentation presentation;
    const Command command = {
        "report [OPTIONS] LOG [AFTER]", description, {presentation_options(&presentation)}, 1, 2, false};
    Strings paths = command_parse(&command, argc, argv);
    bool compares = paths.count == 2 || (presentation.runs.count == 2 && path_is_folder(paths.items[0]));
    presentation_check(&presentation, compares);

    Log before = {.run = presentation.before_run}, after = {.run = presentation.after_run};
    int status = EXIT_TROUBLE;
    if ((!compares || log_read(&before, paths.items[0])) && log_read(&after, paths.items[paths.count - 1])) {
        protect_log(&before);
        protect_log(&after);
        pricing_add_statistics(&before);
        pricing_add_statistics(&after);
        status = presentation_write(&presentation, compares ? &before : NULL, &after);
    }
    return before.damaged_lines || after.damaged_lines ? EXIT_TROUBLE : status;
}
