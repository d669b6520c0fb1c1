/* The listing: a disassembly of the encoded words, with labels and comments. */
#include "amd/program.h"

#include <stdio.h>

static void describe_argument(Text *text, const AmdArgument *argument)
{
    static const char *const kinds[] = {
        "scratch base",   "driver table",   "descriptor set", "push constants", "push constant word", NULL,
        "primitive mask", "workgroup info", "scratch offset", "ancillary",      "first corners"};
    static const char *const values[LOWER_SYSTEM_VALUE_COUNT] = {
        [LOWER_VERTEX_INDEX] = "vertex",
        [LOWER_INSTANCE_INDEX] = "instance",
        [LOWER_BASE_VERTEX] = "base vertex",
        [LOWER_BASE_INSTANCE] = "base instance",
        [LOWER_DRAW_INDEX] = "draw",
        [LOWER_VIEW_INDEX] = "view",
        [LOWER_HEAP_ADDRESS] = "heap address",
        [LOWER_LAST_VERTEX] = "last vertex",
        [LOWER_FRAG_COORD] = "position",
        [LOWER_FRONT_FACING] = "facing",
        [LOWER_SAMPLE_MASK_IN] = "coverage",
        [LOWER_FULLY_COVERED] = "inner coverage",
        [LOWER_PERSPECTIVE_CENTER] = "perspective center",
        [LOWER_PERSPECTIVE_CENTROID] = "perspective centroid",
        [LOWER_PERSPECTIVE_SAMPLE] = "perspective sample",
        [LOWER_LINEAR_CENTER] = "linear center",
        [LOWER_LINEAR_CENTROID] = "linear centroid",
        [LOWER_LINEAR_SAMPLE] = "linear sample",
        [LOWER_LOCAL_ID] = "local id",
        [LOWER_WORKGROUP_ID] = "workgroup id",
        [LOWER_WORKGROUP_COUNT] = "workgroup count",
    };
    bool is_value = argument->kind == AMD_ARGUMENT_SYSTEM_VALUE;
    if (argument->size == 2)
        text_format(text, "; s[%u:%u]: ", argument->reg, argument->reg + 1);
    else
        text_format(text, "; %c%u: ", argument->reg >= AMD_VGPR ? 'v' : 's', argument->reg % AMD_VGPR);
    text_format(text, "%s", is_value ? values[argument->index] : kinds[argument->kind]);
    if (argument->kind == AMD_ARGUMENT_SET || argument->kind == AMD_ARGUMENT_PUSH_WORD)
        text_format(text, " %u", argument->index);
    else if (is_value && (argument->index == LOWER_FRAG_COORD || argument->index >= LOWER_PERSPECTIVE_CENTER))
        text_format(text, " %c", "xyzw"[argument->component]);
    text_format(text, "\n");
}

void amd_write_listing(AmdProgram *program)
{
    BackendJob *job = program->job;
    const AmdPlacement *placements = program->placements.items;
    Text text = {.arena = program->machine->arena};
    text_format(&text, "; %s shader for gfx1030, wave64\n", vkrefit_stage_name(program->lowering->stage));
    for (uint32_t i = 0; i < program->launch.arguments.count; i++)
        describe_argument(&text, &program->launch.arguments.items[i]);

    /* Labels are numbered in order; 0 is none. */
    uint32_t *labels = arena_array(text.arena, uint32_t, job->code.count), label_count = 0;
    for (uint32_t i = 0; i < program->placements.count; i++) {
        if (placements[i].target)
            labels[placements[i].target->offset] = 1;
    }
    for (uint32_t offset = 0; offset < job->code.count; offset++)
        labels[offset] = labels[offset] ? ++label_count : 0;

    MachineSourceQuoter quoter = {.job = job, .comment = "; "};
    for (const AmdPlacement *placement = placements; placement < placements + program->placements.count;
         placement++) {
        char label[16];
        if (labels[placement->offset])
            text_format(&text, "BB%u:\n", labels[placement->offset]);
        if (placement->target)
            snprintf(label, sizeof label, "BB%u", labels[placement->target->offset]);
        machine_quote_source(&quoter, &text, placement->instruction->location);
        AmdInstruction instruction = amd_decode_placed(program, placement);
        text_format(&text, "    ");
        amd_print_instruction(&text, &instruction, placement->target ? label : NULL);
        if (placement->target && instruction.opcode == AMD_S_SETPC_B64)
            text_format(&text, " ; %s", label);
        text_format(&text, "\n");
    }
    job->listing = text_string(&text);
}
