#include "profiler.h"

#include <stdio.h>

#define SEPARATOR " > "

static size_t end_of(const LabelStack *stack, uint32_t depth)
{
    return depth ? stack->ends[MIN(depth, ARRAY_SIZE(stack->ends)) - 1] : 0;
}

static void push_part(LabelStack *stack, const char *name, size_t length)
{
    size_t end = end_of(stack, stack->depth++);
    if (stack->depth > ARRAY_SIZE(stack->ends))
        return;
    if (length)
        snprintf(stack->path + end, sizeof stack->path - end, "%s%.*s", end ? SEPARATOR : "", (int)length,
                 name);
    stack->ends[stack->depth - 1] = strlen(stack->path);
}

void labels_push(LabelStack *stack, const char *name)
{
    push_part(stack, name, name ? strnlen(name, sizeof stack->path) : 0);
}

bool labels_pop(LabelStack *stack)
{
    if (!stack->depth)
        return false;
    stack->path[end_of(stack, --stack->depth)] = '\0';
    return true;
}

void labels_push_all(LabelStack *stack, const LabelStack *inner)
{
    for (uint32_t depth = 0; depth < inner->depth; depth++) {
        size_t start = end_of(inner, depth), end = end_of(inner, depth + 1);
        start = start ? MIN(start + strlen(SEPARATOR), end) : 0;
        push_part(stack, inner->path + start, end - start);
    }
}

const char *labels_join(Arena *arena, const char *outer, const char *inner)
{
    bool has_outer = outer && *outer, has_inner = inner && *inner;
    if (has_outer && has_inner)
        return arena_format(arena, "%s" SEPARATOR "%s", outer, inner);
    return arena_text(arena, has_outer ? outer : has_inner ? inner : NULL);
}
