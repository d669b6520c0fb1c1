/* What the steps of match_logs() share. */
#pragma once

#include "report/groups.h"
#include "report/match.h"

/* ---- match_files.c ---- */

typedef struct SourceFile {
    const char *path;
    uint64_t content;
    struct SourceFile *counterpart;
    bool is_guess;
} SourceFile;

typedef struct {
    HashSet by_path;
    ARRAY(SourceFile *) list;
    const char *root; /* the folder that all are in, with its slash */
} SourceTree;

SourceFile *match_add_file(Arena *arena, SourceTree *tree, const char *path, uint64_t content);
/* Gives files their counterparts, across moved and renamed folders. */
void match_files(Arena *arena, SourceTree trees[2]);

/* ---- match.c ---- */

/* What may differ between pipelines with the same shaders. Each is a bit. */
typedef enum {
    FACET_SHAPE = 1, /* its kind, stages and entry points */
    FACET_SPECIALIZATION = 2,
    FACET_LAYOUT = 4,
    FACET_FORMATS = 8,
    FACET_OTHER_STATE = 16,
    FACET_ALL = 31,
    FACET_MAIN = FACET_ALL & ~FACET_OTHER_STATE, /* which the logs of every release have */
} Facet;

typedef struct Candidate {
    const RecordPipeline *pipeline;
    Side side;
    SourceFile *file;    /* NULL unless it has a file to itself */
    uint64_t name, stem; /* of its debug name, with and without the hashes in that; 0 if it has none */
    uint64_t shape;
    struct Candidate *partner;
    MatchKind kind;
} Candidate;

typedef ARRAY(Candidate) Candidates;

uint64_t match_facet_key(const Candidate *candidate, Facet facets);

/* ---- match_edits.c ---- */

/* Works out which modules that only the earlier log has became which that only the later has, from the
 * pipelines that still lack a partner. */
HashSet match_edits(Arena *arena, Candidates candidates);
/* The later hash of either form of an edited module; 0 for any other module. */
uint64_t match_edited_module(const HashSet *edits, uint64_t hash);
