#include "work/proofs.h"

#include "base/arenas.h"
#include "base/escape.h"
#include "base/jobs.h"
#include "base/messages.h"
#include "work/solver.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum {
    EXIT_DISPROVED = 1,
    EXIT_UNPROVED = 3,
    /* Each job parses the files again, so a large file gets several rules a job. */
    MOST_JOBS = 1024,
};

typedef struct {
    const ProofRequest *request;
    Strings names; /* of the rules to prove */
    size_t rules_per_job;
    size_t verdicts[VKREFIT_INAPPLICABLE + 1];
} Session;

typedef struct {
    const Session *session;
    size_t first, end; /* in session->names */
    size_t seen;
    Arena *arena;
    Arena output; /* of the last query */
    ARRAY(VkrefitProof) proofs;
} Job;

static bool matches_any(Strings patterns, const char *name)
{
    array_foreach (const char *, pattern, &patterns) {
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_chosen(const Session *session, const char *name)
{
    return (!session->request->only.count || matches_any(session->request->only, name)) &&
           !matches_any(session->request->except, name);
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
    arena_reset(&job->output);
    const char *output = solver_run(&job->output, script, job->session->request->timeout);
    if (output || errno == ETIMEDOUT)
        return output;
    return arena_format(job->arena, "cannot run z3: %s", strerror(errno));
}

static void keep_proof(void *user, const VkrefitProof *proof)
{
    Job *job = user;
    VkrefitProof copy = {arena_text(job->arena, proof->rule), arena_text(job->arena, proof->file),
                         proof->line, proof->verdict, arena_text(job->arena, proof->detail)};
    array_push(job->arena, &job->proofs, copy);
}

static void *work(void *context, size_t index, Arena *arena)
{
    const Session *session = context;
    Job *job = arena_new(arena, Job);
    *job = (Job){session, index * session->rules_per_job, (index + 1) * session->rules_per_job,
                 .arena = arena, .output = TOOL_ARENA};
    VkrefitProveInfo info = {
        session->request->files, session->request->file_count, select_for_job, solve, keep_proof, job};
    VkrefitError error;
    if (!vkrefit_prove(&info, &error))
        command_fail("%s", error.message);
    arena_free(&job->output);
    return job;
}

static bool finish(void *context, void *finished)
{
    static const char *const words[] = {"proved", "tested", "unproved", "FALSE", "never applicable"};
    Session *session = context;
    Job *job = finished;
    array_foreach (VkrefitProof, proof, &job->proofs) {
        session->verdicts[proof->verdict]++;
        escape_print_lines(session->request->stream,
                           arena_format(job->arena, "%s:%u: %s: %s%s%s\n",
                                        escape_line(job->arena, proof->file), proof->line, proof->rule,
                                        words[proof->verdict], proof->detail ? ": " : "",
                                        proof->detail ? proof->detail : ""));
    }
    fflush(session->request->stream);
    return true;
}

/* ---- All jobs ---- */

static bool note_name(void *user, const char *rule)
{
    Session *session = user;
    if (is_chosen(session, rule))
        array_push(command_arena(), &session->names, arena_text(command_arena(), rule));
    return false;
}

static void list_rules(Session *session)
{
    VkrefitProveInfo info = {session->request->files, session->request->file_count, .select = note_name,
                             .user = session};
    VkrefitError error;
    if (!vkrefit_prove(&info, &error))
        command_fail("%s", error.message);
    array_foreach (const char *, pattern, &session->request->only) {
        bool is_used = false;
        array_foreach (const char *, name, &session->names)
            is_used |= fnmatch(*pattern, *name, 0) == 0;
        if (!is_used)
            command_fail("there is no rule '%s' to prove", *pattern);
    }
}

static bool solver_is_there(void)
{
    bool is_there = solver_run(command_arena(), "", PROOF_DEFAULT_TIMEOUT) || errno == ETIMEDOUT;
    if (!is_there)
        command_error("cannot run z3, so nothing is proved: %s (install the package z3; on Debian and "
                      "Ubuntu: apt install z3)",
                      strerror(errno));
    return is_there;
}

static void print_totals(const Session *session, FILE *stream)
{
    static const char *const words[] = {"proved", "tested", "unproved", "false", "never applicable"};
    fprintf(stream, "%u rule%s", session->names.count, session->names.count == 1 ? "" : "s");
    const char *before = ": ";
    for (size_t verdict = 0; verdict < ARRAY_SIZE(words); verdict++) {
        if (session->verdicts[verdict]) {
            fprintf(stream, "%s%zu %s", before, session->verdicts[verdict], words[verdict]);
            before = ", ";
        }
    }
    fputc('\n', stream);
}

int proofs_run(const ProofRequest *request)
{
    if (!request->timeout)
        command_fail("--timeout must be at least 1 second");
    Session session = {.request = request};
    list_rules(&session);
    if (!solver_is_there())
        return EXIT_UNPROVED;
    session.rules_per_job = session.names.count / MOST_JOBS + 1;
    size_t job_count = (session.names.count + session.rules_per_job - 1) / session.rules_per_job;
    jobs_run(&(Jobs){job_count, work, finish, &session, request->threads});
    print_totals(&session, request->stream);
    if (session.verdicts[VKREFIT_DISPROVED] || session.verdicts[VKREFIT_INAPPLICABLE])
        return EXIT_DISPROVED;
    return session.verdicts[VKREFIT_UNPROVED] ? EXIT_UNPROVED : EXIT_SUCCESS;
}
