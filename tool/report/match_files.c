/* Finds the file that each file of an earlier tree has become. A few files that are easy to recognize suggest
 * how folders have moved; the moves that explain most files then carry the others along. */
#include "report/match_parts.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

/* Of one folder. It bounds the work. */
#define MOST_MOVES 4

/* Replaces the start of a path. Each is empty or ends in a slash. */
typedef struct {
    const char *from, *to;
    bool is_root, keeps_folder;
    size_t votes, explained;
} Move;

typedef ARRAY(Move) Moves;

typedef struct {
    Arena *arena;
    SourceTree *trees;
    Moves moves;
    Text path;
} Aligner;

SourceFile *match_add_file(Arena *arena, SourceTree *tree, const char *path, uint64_t content)
{
    HashSlot *slot = hash_set_text_slot(arena, &tree->by_path, path);
    if (!slot->item) {
        slot->item = arena_copy(arena, &(SourceFile){path, .content = content}, 1, sizeof(SourceFile));
        array_push(arena, &tree->list, slot->item);
    }
    return slot->item;
}

static void join(SourceFile *before, SourceFile *after, bool is_guess)
{
    before->counterpart = after;
    after->counterpart = before;
    before->is_guess = after->is_guess = is_guess;
}

/* The files that lack a counterpart. */
static Members find_open(Aligner *aligner, bool by_name, bool by_content)
{
    Members members = {0};
    for (Side side = BEFORE; side <= AFTER; side++) {
        array_foreach (SourceFile *, item, &aligner->trees[side].list) {
            SourceFile *file = *item;
            if (!file->counterpart)
                groups_add(
                    aligner->arena, &members,
                    (Member){key_text(by_content ? file->content : 0, by_name ? basename(file->path) : NULL),
                             side, .item = file});
        }
    }
    return members;
}

/* ---- Suggesting moves ---- */

/* The start of the name that ends at `end`, which is after its slash or at the path's end. */
static const char *previous_name(const char *path, const char *end)
{
    const char *slash = end > path ? memrchr(path, '/', end - 1 - path) : NULL;
    return slash ? slash + 1 : path;
}

static void suggest(Aligner *aligner, const Group *pair)
{
    const char *from = ((SourceFile *)group_item(pair, BEFORE, 0))->path, *from_end = basename(from);
    const char *to = ((SourceFile *)group_item(pair, AFTER, 0))->path, *to_end = basename(to);
    bool keeps_folder = false;
    while (from_end > from && to_end > to) {
        const char *a = previous_name(from, from_end), *b = previous_name(to, to_end);
        if (from_end - a != to_end - b || memcmp(a, b, from_end - a) != 0)
            break;
        from_end = a;
        to_end = b;
        keeps_folder = true;
    }
    array_push(aligner->arena, &aligner->moves,
               (Move){arena_string(aligner->arena, from, from_end - from),
                      arena_string(aligner->arena, to, to_end - to), .keeps_folder = keeps_folder,
                      .votes = 1});
}

/* A member's key covers its path from the place that its rank gives, counted from 1; at first its name. */
static void add_folder_to_keys(Aligner *aligner, const Group *group, Members *members)
{
    for (Side side = BEFORE; side <= AFTER; side++) {
        array_foreach (const Member, member, &group->sides[side]) {
            const char *path = ((SourceFile *)member->item)->path;
            const char *end = member->rank ? path + member->rank - 1 : basename(path);
            const char *name = previous_name(path, end);
            if (name < end)
                groups_add(aligner->arena, members,
                           (Member){key_number(member->key, record_module_hash(name, end - name)), side,
                                    name - path + 1, .item = member->item});
        }
    }
}

/* From the files that the end of their path, or their name and content, tell from all others. */
static void suggest_moves(Aligner *aligner)
{
    for (Members members = find_open(aligner, true, false); members.count;) {
        Members ambiguous = {0};
        for (Group group = {0}; groups_next(&members, &group);) {
            if (group_is_pair(&group))
                suggest(aligner, &group);
            else
                add_folder_to_keys(aligner, &group, &ambiguous);
        }
        members = ambiguous;
    }
    Members unchanged = find_open(aligner, true, true);
    for (Group group = {0}; groups_next(&unchanged, &group);) {
        if (group_is_pair(&group))
            suggest(aligner, &group);
    }
}

static int compare_folders(const void *first, const void *second)
{
    const Move *a = first, *b = second;
    int order = strcmp(a->from, b->from);
    return order ? order : strcmp(a->to, b->to);
}

static int compare_votes(const void *first, const void *second)
{
    const Move *a = first, *b = second;
    if (strcmp(a->from, b->from) != 0)
        return compare_folders(a, b);
    if (a->is_root != b->is_root)
        return ORDER(b->is_root, a->is_root);
    return a->votes != b->votes ? ORDER(b->votes, a->votes) : compare_folders(a, b);
}

/* Leaves each move once, and of each folder's those with most votes. */
static void count_votes(Moves *moves)
{
    size_t count = 0;
    array_sort(moves, compare_folders);
    array_foreach (Move, move, moves) {
        Move *last = count ? &moves->items[count - 1] : NULL;
        if (last && compare_folders(last, move) == 0) {
            last->votes += move->votes;
            last->is_root |= move->is_root;
            last->keeps_folder |= move->keeps_folder;
        } else {
            moves->items[count++] = *move;
        }
    }
    moves->count = count;
    count = 0;
    array_sort(moves, compare_votes);
    array_foreach (Move, move, moves) {
        if (count < MOST_MOVES || strcmp(moves->items[count - MOST_MOVES].from, move->from) != 0)
            moves->items[count++] = *move;
    }
    moves->count = count;
}

/* ---- Making them ---- */

typedef enum { COUNT_ONLY, JOIN, JOIN_AS_GUESS } Action;

/* Returns how many open files the move takes to an open file. The earlier tree is sorted by path. */
static size_t follow(Aligner *aligner, const Move *move, Action action)
{
    SourceFile **files = aligner->trees[BEFORE].list.items;
    size_t count = aligner->trees[BEFORE].list.count, at = 0, length = strlen(move->from), explained = 0;
    for (size_t end = count; at < end;) {
        size_t middle = (at + end) / 2;
        if (strcmp(files[middle]->path, move->from) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < count && strncmp(files[at]->path, move->from, length) == 0; at++) {
        if (files[at]->counterpart)
            continue;
        aligner->path.count = 0;
        text_format(&aligner->path, "%s%s", move->to, files[at]->path + length);
        SourceFile *moved = hash_set_find_text(&aligner->trees[AFTER].by_path, text_string(&aligner->path));
        if (!moved || moved->counterpart)
            continue;
        explained++;
        if (action != COUNT_ONLY)
            join(files[at], moved, action == JOIN_AS_GUESS);
    }
    return explained;
}

static int compare_merits(const void *first, const void *second)
{
    const Move *a = first, *b = second;
    if (a->explained != b->explained)
        return ORDER(b->explained, a->explained);
    return strlen(a->from) != strlen(b->from) ? ORDER(strlen(a->from), strlen(b->from)) : compare_votes(a, b);
}

static void make_moves(Aligner *aligner)
{
    SourceTree *trees = aligner->trees;
    aligner->moves.count = 0;
    array_push(aligner->arena, &aligner->moves,
               (Move){trees[BEFORE].root, trees[AFTER].root, .is_root = true});
    suggest_moves(aligner);
    count_votes(&aligner->moves);
    array_foreach (Move, move, &aligner->moves)
        move->explained = follow(aligner, move, COUNT_ONLY);
    array_sort(&aligner->moves, compare_merits);
    array_foreach (Move, move, &aligner->moves) {
        /* One equal name counts for less than equal content. */
        if (move->explained > 1 || move->is_root || move->keeps_folder)
            follow(aligner, move, 2 * move->explained > trees[BEFORE].list.count ? JOIN : JOIN_AS_GUESS);
    }
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp((*(SourceFile *const *)first)->path, (*(SourceFile *const *)second)->path);
}

void match_files(Arena *arena, SourceTree trees[2])
{
    Aligner aligner = {arena, trees, .path.arena = arena};
    array_sort(&trees[BEFORE].list, compare_paths);
    follow(&aligner, &(Move){"", .to = ""}, JOIN);
    /* With the checkout's own move made, more files stand out. */
    make_moves(&aligner);
    make_moves(&aligner);

    Members members = find_open(&aligner, false, true);
    for (Group group = {0}; groups_next(&members, &group);) {
        for (size_t i = 0; i < MIN(group.sides[BEFORE].count, group.sides[AFTER].count); i++)
            join(group_item(&group, BEFORE, i), group_item(&group, AFTER, i), false);
    }
    members = find_open(&aligner, true, false);
    for (Group group = {0}; groups_next(&members, &group);) {
        if (group_is_pair(&group))
            join(group_item(&group, BEFORE, 0), group_item(&group, AFTER, 0), true);
    }
}
