#include "commands/commands.h"
#include "work/proofs.h"
#include "work/settings.h"

int command_prove(int argc, char **argv)
{
    ProofRequest request = {.timeout = PROOF_DEFAULT_TIMEOUT, .stream = stdout};
    const Option options[] = {
        {"timeout", "SECONDS", "give z3 so long for each query (default 60)", .number = &request.timeout},
        {"only", "NAMES", "prove just these rules; * and ? match as in file names", .names = &request.only},
        {"except", "NAMES", "leave these rules out", .names = &request.except},
        {"jobs", "N", "run N solvers at once (default: one for each core)", .number = &request.threads,
         .letter = 'j'},
        {0},
    };
    const Command command = {
        "prove [OPTIONS] [FILE...]",
        "Proves each rule of the files, or each built-in rule, at each bit size with z3. What z3 "
        "cannot decide is tested on many values.\n\n"
        "The exit status is 0 if all are proved or tested, 1 if one is false or can never apply, 2 if a file "
        "does not parse, and 3 if one stays unproved or z3 is missing.",
        {options},
        .most_operands = SIZE_MAX,
    };
    Strings paths = command_parse(&command, argc, argv);
    request.files = settings_read_rules(paths);
    request.file_count = paths.count;
    return proofs_run(&request);
}
