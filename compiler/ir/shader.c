#include "ir/ir.h"

IrShader *ir_new_shader(Arena *arena, Arena *scratch)
{
    IrShader *shader = arena_new(arena, IrShader);
    shader->arena = arena;
    shader->scratch = scratch;
    shader->source = ir_new_source(arena);
    return shader;
}

IrFunction *ir_new_function(IrShader *shader, const IrType *return_type)
{
    IrFunction *function = arena_new(shader->arena, IrFunction);
    function->shader = shader;
    function->index = shader->function_count++;
    function->return_type = return_type;
    function->next = shader->functions;
    if (function->next)
        function->next->previous = function;
    shader->functions = function;
    return function;
}

void ir_remove_function(IrFunction *function)
{
    ir_foreach_block (block, function) {
        ir_foreach_instruction_safe (instruction, block)
            ir_remove(instruction);
    }
    function->blocks.count = 0;
    /* `next` stays, so that a loop over the functions can go on. */
    *(function->previous ? &function->previous->next : &function->shader->functions) = function->next;
    if (function->next)
        function->next->previous = function->previous;
}

bool ir_has_capability(const IrShader *shader, SpvCapability capability)
{
    for (uint32_t i = 0; i < shader->capabilities.count; i++) {
        if (shader->capabilities.items[i] == capability)
            return true;
    }
    return false;
}

const IrExecutionMode *ir_find_mode(const IrEntryPoint *entry, SpvExecutionMode mode)
{
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        if (entry->modes.items[i].mode == mode)
            return &entry->modes.items[i];
    }
    return NULL;
}
