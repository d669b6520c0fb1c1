#include "cli/command.h"
#include "cli/solver.h"
#include "log/read/jobs.h"
#include "log/report/escape.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    EXIT_DISPROVED = 1,
    EXIT_UNPROVED = 3,
    DEFAULT_TIMEOUT = 60,
    /* Each job parses the files again, so a large file gets several rules a job. */
    MOST_JOBS = 1024,
};

typedef struct {
    const VkrefitRuleFile *files;
    size_t file_count;
    Strings only, except;
    uint32_t timeout, threads;
    FILE *stream;

    Strings names; /* of the rules to prove */
    size_t next_rule;
    size_t verdicts[VKREFIT_DISPROVED + 1];
} Session;

typedef struct {
    const Session *session;
    size_t first, end; /* in session->names */
    size_t seen;
    char *output;
    LogPool pool;
    LIST(VkrefitProof) proofs;
} Job;

static bool matches_any(Strings patterns, const char *name)
{
    list_foreach (const char *, pattern, &patterns) {
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_chosen(const Session *session, const char *name)
{
    return (!session->only.count || matches_any(session->only, name)) && !matches_any(session->except, name);
}

/* ---- One job ---- */

static bool select_for_job(void *user, const char *rule)
{
    Job *job = user;
    if (!is_chosen(job->session, rule))
        return false;
    size_t place = job->seen++;
    return place >= job->first && place < job->end;
}

static const char *solve(void *user, const char *script)
{
    Job *job = user;
    free(job->output);
    job->output = solver_run(script, job->session->timeout);
    if (job->output || errno == ETIMEDOUT)
        return job->output;
    return pool_format(&job->pool, "cannot run z3: %s", strerror(errno));
}

static void keep_proof(void *user, const VkrefitProof *proof)
{
    Job *job = user;
    VkrefitProof copy = {pool_string(&job->pool, proof->rule), pool_string(&job->pool, proof->file),
                         proof->line, proof->verdict, pool_string(&job->pool, proof->detail)};
    list_add(&job->pool, &job->proofs, copy);
}

static void *next_job(void *context)
{
    Session *session = context;
    if (session->next_rule >= session->names.count)
        return NULL;
    Job *job = pool_require(calloc(1, sizeof *job));
    job->session = session;
    job->first = session->next_rule;
    job->end = session->next_rule += session->names.count / MOST_JOBS + 1;
    return job;
}

static void work(void *context, void *job)
{
    const Session *session = context;
    VkrefitProveInfo info = {session->files, session->file_count, select_for_job, solve, keep_proof, job};
    VkrefitError error;
    if (!vkrefit_prove(&info, &error))
        command_fail("%s", error.message);
}

static void finish(void *context, void *finished)
{
    static const char *const words[] = {"proved", "tested", "unproved", "FALSE"};
    Session *session = context;
    Job *job = finished;
    list_foreach (VkrefitProof, proof, &job->proofs) {
        session->verdicts[proof->verdict]++;
        escape_print_lines(session->stream,
                           pool_format(&job->pool, "%s:%u: %s: %s%s%s\n",
                                       escape_line(&job->pool, proof->file), proof->line, proof->rule,
                                       words[proof->verdict], proof->detail ? ": " : "",
                                       proof->detail ? proof->detail : ""));
    }
    fflush(session->stream);
    free(job->output);
    log_pool_release(&job->pool);
    free(job);
}

/* ---- The command ---- */

static bool note_name(void *user, const char *rule)
{
    Session *session = user;
    if (is_chosen(session, rule))
        list_add(command_pool(), &session->names, pool_string(command_pool(), rule));
    return false;
}

static void list_rules(Session *session)
{
    VkrefitProveInfo info = {session->files, session->file_count, .select = note_name, .user = session};
    VkrefitError error;
    if (!vkrefit_prove(&info, &error))
        command_fail("%s", error.message);
    list_foreach (const char *, pattern, &session->only) {
        bool is_used = false;
        list_foreach (const char *, name, &session->names)
            is_used |= fnmatch(*pattern, *name, 0) == 0;
        if (!is_used)
            command_fail("there is no rule '%s' to prove", *pattern);
    }
}

static bool solver_is_there(void)
{
    char *output = solver_run("", DEFAULT_TIMEOUT);
    bool is_there = output || errno == ETIMEDOUT;
    if (!is_there)
        command_error("cannot run z3, so nothing is proved: %s (on Debian and Ubuntu: apt install z3)",
                      strerror(errno));
    free(output);
    return is_there;
}

static int prove(Session *session)
{
    if (!session->timeout)
        command_fail("--timeout must be at least 1 second");
    list_rules(session);
    if (!solver_is_there())
        return EXIT_UNPROVED;
    jobs_run(&(Jobs){next_job, work, finish, session, session->threads});

    static const char *const words[] = {"proved", "with weaker evidence", "unproved", "false"};
    fprintf(session->stream, "%zu rule%s", session->names.count, session->names.count == 1 ? "" : "s");
    const char *before = ": ";
    for (size_t verdict = 0; verdict < COUNT_OF(words); verdict++) {
        if (session->verdicts[verdict]) {
            fprintf(session->stream, "%s%zu %s", before, session->verdicts[verdict], words[verdict]);
            before = ", ";
        }
    }
    fputc('\n', session->stream);
    if (session->verdicts[VKREFIT_DISPROVED])
        return EXIT_DISPROVED;
    return session->verdicts[VKREFIT_UNPROVED] ? EXIT_UNPROVED : EXIT_SUCCESS;
}

int command_prove_files(const VkrefitRuleFile *files, size_t count, uint32_t timeout_seconds)
{
    return prove(
        &(Session){.files = files, .file_count = count, .timeout = timeout_seconds, .stream = stderr});
}

int command_prove(int argc, char **argv)
{
    Session session = {.timeout = DEFAULT_TIMEOUT, .stream = stdout};
    const Option options[] = {
        {"timeout", "SECONDS", "give z3 so long for each query (default 60)", .number = &session.timeout},
        {"only", "NAMES", "prove just these rules; * and ? match as in file names", .names = &session.only},
        {"except", "NAMES", "leave these rules out", .names = &session.except},
        {"jobs", "N", "run N solvers at once (default: one for each core)", .number = &session.threads,
         .letter = 'j'},
        {0},
    };
    const Command command = {
        "prove [OPTIONS] [FILE...]",
        "Proves each rule of the files, or each built-in rule, at each bit size with z3.\n\n"
        "The exit status is 0 if all hold, 1 if one is false, 2 if a file does not parse, and 3 if one stays "
        "unproved or z3 is missing.",
        {options},
        .most_operands = SIZE_MAX,
    };
    Strings paths = command_parse(&command, argc, argv);
    VkrefitRuleFile *files = pool_array(command_pool(), VkrefitRuleFile, paths.count + 1);
    for (size_t i = 0; i < paths.count; i++)
        files[i] = command_read_rules(paths.items[i]);
    session.files = files;
    session.file_count = paths.count;
    return prove(&session);
}
