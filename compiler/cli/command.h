/* How a command declares and reads its arguments, and how it complains. */
#pragma once

#include "log/read/memory.h"
#include "vkrefit.h"

enum {
    EXIT_BAD_INPUT = 1, /* the work was done, but an input was bad or a limit was passed */
    EXIT_TROUBLE = 2,   /* the work could not be done as asked */
};

/* Exactly one of the destinations is set. A list of options ends with a zeroed one. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls the value; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    uint32_t *number;
    Strings *texts; /* the option may be repeated */
    Strings *names; /* the same, and each value is split at commas */
    char letter;
} Option;

typedef struct {
    const char *usage; /* after "vkrefit ", such as "prove [OPTIONS] [FILE]" */
    const char *description;
    const Option *options[3];
    size_t least_operands, most_operands;
    bool operands_end_options; /* the operands are another program's command line */
} Command;

/* Fills the options' destinations and returns the operands. argv[0] is the command's name. Exits after
 * --help, and with EXIT_TROUBLE on a mistake. */
Strings command_parse(const Command *command, int argc, char **argv);

/* Memory that lasts as long as the program; for the main thread. */
LogPool *command_pool(void);

/* One line on standard error, after "vkrefit: ". Control characters in it are escaped. */
void command_error(const char *format, ...) FORMAT_AT(1);
/* The same, then exits with EXIT_TROUBLE. */
_Noreturn void command_fail(const char *format, ...) FORMAT_AT(1);

/* Reads a rule file into command_pool(), or fails. */
VkrefitRuleFile command_read_rules(const char *path);

int command_compile(int argc, char **argv);
int command_disasm(int argc, char **argv);
int command_opt(int argc, char **argv);
int command_prove(int argc, char **argv);
int command_report(int argc, char **argv);
int command_run(int argc, char **argv);
int command_show(int argc, char **argv);
int command_try(int argc, char **argv);

/* Proves every rule in `files` as `vkrefit prove` does, printing to standard error, and returns its status.
 */
int command_prove_files(const VkrefitRuleFile *files, size_t count, uint32_t timeout_seconds);
