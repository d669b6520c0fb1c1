/* Finds the functions that a rejected module needs, and puts their blocks in order. */
#include "spirv/repair_draft.h"

/* ---- Blocks ---- */

typedef struct {
    uint32_t first, end; /* in the body */
    Words targets;       /* labels that are still to be visited, the last one first */
    bool is_visited;
} Block;

typedef ARRAY(Block) Blocks;

static void add_targets(Draft *draft, Block *block, const uint32_t *instruction)
{
    uint32_t first = 1, end = spirv_length(instruction), step = 1;
    switch (spirv_opcode(instruction)) {
    case SpvOpBranch:
    case SpvOpSelectionMerge: end = 2; break;
    case SpvOpLoopMerge: end = 3; break;
    case SpvOpBranchConditional: first = 2, end = 4; break;
    case SpvOpSwitch: first = 2, step = draft_case_words(draft, instruction); break;
    default: return;
    }
    for (uint32_t i = first; i < end; i += step)
        array_push(draft->arena, &block->targets, draft_word(instruction, i));
}

static Blocks find_blocks(Draft *draft, const DraftInstructions *body)
{
    Blocks blocks = {0};
    for (uint32_t i = 0; i + 1 < body->count; i++) {
        const uint32_t *instruction = body->items[i];
        if (spirv_opcode(instruction) == SpvOpLabel) {
            array_push(draft->arena, &blocks, (Block){.first = i});
            draft->ids[instruction[1]].block = blocks.count;
        }
        if (blocks.count) {
            blocks.items[blocks.count - 1].end = i + 1;
            add_targets(draft, &blocks.items[blocks.count - 1], instruction);
        }
    }
    return blocks;
}

static Words find_post_order(Draft *draft, Blocks *blocks)
{
    Words order = {0}, stack = {0};
    array_push(draft->arena, &stack, 0);
    blocks->items[0].is_visited = true;
    while (stack.count) {
        Words *targets = &blocks->items[stack.items[stack.count - 1]].targets;
        if (!targets->count) {
            uint32_t finished = array_pop(&stack);
            array_push(draft->arena, &order, finished);
            continue;
        }
        uint32_t label = array_pop(targets);
        uint32_t index = (label < draft->bound ? draft->ids[label].block : 0) - 1;
        if (index < blocks->count && !blocks->items[index].is_visited) {
            blocks->items[index].is_visited = true;
            array_push(draft->arena, &stack, index);
        }
    }
    return order;
}

static void emit_range(Draft *draft, const DraftInstructions *body, uint32_t first, uint32_t end,
                       bool variables)
{
    for (uint32_t i = first; i < end; i++) {
        if ((spirv_opcode(body->items[i]) == SpvOpVariable) == variables)
            draft_emit(draft, body->items[i]);
    }
}

/* Variables come first, and each block after those that dominate it. */
static void emit_function(Draft *draft, const DraftInstructions *body)
{
    Blocks blocks = find_blocks(draft, body);
    if (!blocks.count)
        draft_refuse(draft, "a function has no body");
    Words order = find_post_order(draft, &blocks);
    emit_range(draft, body, 0, ++blocks.items[0].first, false);
    emit_range(draft, body, 0, body->count, true);
    while (order.count) {
        const Block *block = &blocks.items[array_pop(&order)];
        emit_range(draft, body, block->first, block->end, false);
    }
    for (uint32_t i = 0; i < blocks.count; i++) {
        if (!blocks.items[i].is_visited)
            emit_range(draft, body, blocks.items[i].first, blocks.items[i].end, false);
    }
    draft_emit(draft, body->items[body->count - 1]);
}

/* ---- Calls ---- */

typedef struct {
    DraftId *function;
    Words callees; /* still to be visited */
} Frame;

static Words mark_uses(Draft *draft, const DraftInstructions *instructions)
{
    Words functions = {0};
    draft_foreach (instruction, instructions) {
        if (draft_is_debug(draft, instruction))
            continue;
        const bool *is_id = draft_id_words(draft, instruction);
        for (uint32_t i = 1; i < spirv_length(instruction); i++) {
            if (is_id[i] && draft->ids[instruction[i]].body)
                array_push(draft->arena, &functions, instruction[i]);
            else if (is_id[i])
                draft->ids[instruction[i]].is_used = true;
        }
    }
    return functions;
}

static Frame enter_function(Draft *draft, DraftId *function)
{
    function->is_used = function->is_running = true;
    emit_function(draft, function->body);
    return (Frame){function, mark_uses(draft, function->body)};
}

void draft_repair_functions(Draft *draft)
{
    if (!draft_find(draft, draft->entry[2], SpvOpFunction))
        draft_refuse(draft, "the entry point is no function");
    mark_uses(draft, &draft->sections[DRAFT_GLOBALS]);
    ARRAY(Frame) stack = {0};
    array_push(draft->arena, &stack, enter_function(draft, &draft->ids[draft->entry[2]]));
    while (stack.count) {
        Frame *top = &stack.items[stack.count - 1];
        if (!top->callees.count) {
            array_pop(&stack).function->is_running = false;
            continue;
        }
        DraftId *callee = &draft->ids[array_pop(&top->callees)];
        if (callee->is_running)
            draft_refuse(draft, "a function is recursive");
        if (!callee->is_used)
            array_push(draft->arena, &stack, enter_function(draft, callee));
    }
}
