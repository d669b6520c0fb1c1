/* The plan from which control_flow.c rebuilds a function. */
#pragma once

#include "backend/lower/passes.h"

typedef struct Edge {
    struct Edge *next;
    IrBlock *source; /* a new block */
} Edge;

/* Of an old block, or of the function's end. */
typedef struct Node {
    IrBlock *block;
    struct Node *loop; /* the innermost that repeats; not a header's own */
    bool repeats;      /* the target of a back edge */
    bool is_label;
    uint32_t way_count;                      /* forward edges to here */
    struct Node *labels, *labels_after_loop; /* the latest first */
    struct Node *next_label, *parent;

    /* For the limit on nesting. */
    struct Node
        *top; /* the outermost label around it in its loop, or else the start of the loop or function */
    uint32_t depth, open_count;

    IrBlock *start;         /* the new block in which its code begins */
    uint32_t falling_count; /* edges that were falling then */
    Edge *edges;
    IrValue *flag;

    /* Of a loop. */
    IrBlock *header, *body;
    uint32_t break_count, return_count;
} Node;

/* Turns phis into variables and switches into branches. Returns a Node for each block, in the scratch arena.
 */
Node *lower_plan_control_flow(Lowering *lowering);
