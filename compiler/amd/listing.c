/* The listing: a disassembly of the encoded words, with labels and comments. */
#include "amd/program.h"

static void describe_argument(Text *text, const AmdArgument *argument)
{
    static const char *const kinds[] = {
        [AMD_ARGUMENT_SCRATCH_BASE] = "scratch base",
        [AMD_ARGUMENT_TABLE] = "driver table",
        [AMD_ARGUMENT_SET] = "descriptor set",
        [AMD_ARGUMENT_SET_TABLE] = "descriptor sets",
        [AMD_ARGUMENT_PUSH_ADDRESS] = "push constants",
        [AMD_ARGUMENT_DYNAMIC_BUFFERS] = "dynamic buffers",
        [AMD_ARGUMENT_VERTEX_BUFFERS] = "vertex buffers",
        [AMD_ARGUMENT_PUSH_WORD] = "push constant word",
        [AMD_ARGUMENT_FEEDBACK_BUFFERS] = "feedback buffers",
        [AMD_ARGUMENT_FEEDBACK_STATE] = "feedback state",
        [AMD_ARGUMENT_QUERIES] = "query counters",
        [AMD_ARGUMENT_STATE] = "draw state",
        [AMD_ARGUMENT_CULL_SETTINGS] = "culling settings",
        [AMD_ARGUMENT_VIEWPORT] = "viewport word",
        [AMD_ARGUMENT_RING_ENTRY] = "task ring entry",
        [AMD_ARGUMENT_GROUP_INFO] = "group info",
        [AMD_ARGUMENT_WAVE_INFO] = "wave info",
        [AMD_ARGUMENT_HULL_WAVE] = "wave number",
        [AMD_ARGUMENT_PATCH_OFFSET] = "patch ring offset or mesh workgroup id",
        [AMD_ARGUMENT_LEVELS_OFFSET] = "level ring offset",
        [AMD_ARGUMENT_ATTRIBUTE_OFFSET] = "attribute ring offset",
        [AMD_ARGUMENT_EMITTED_OFFSET] = "vertex ring offset",
        [AMD_ARGUMENT_FEEDBACK_INFO] = "feedback info",
        [AMD_ARGUMENT_FEEDBACK_VERTEX] = "first feedback vertex",
        [AMD_ARGUMENT_FEEDBACK_OFFSET] = "offset in feedback buffer",
        [AMD_ARGUMENT_VERTICES] = "vertices word",
        [AMD_ARGUMENT_INVOCATION] = "invocation",
        [AMD_ARGUMENT_PATCH_ID] = "patch id",
        [AMD_ARGUMENT_PATCH_IN_GROUP] = "patch in workgroup",
        [AMD_ARGUMENT_HULL_IDS] = "patch in workgroup and invocation",
        [AMD_ARGUMENT_THREAD] = "thread",
        [AMD_ARGUMENT_PRIMITIVE_MASK] = "primitive mask",
        [AMD_ARGUMENT_WORKGROUP_INFO] = "workgroup info",
        [AMD_ARGUMENT_SCRATCH_OFFSET] = "scratch offset",
        [AMD_ARGUMENT_ANCILLARY] = "ancillary",
        [AMD_ARGUMENT_COLLISION] = "overlapped waves",
        [AMD_ARGUMENT_FIRST_CORNERS] = "first corners",
    };
    static const struct {
        const char *name;
        bool is_vector;
    } values[LOWER_SYSTEM_VALUE_COUNT] = {
        [LOWER_VERTEX_INDEX] = {"vertex", false},
        [LOWER_INSTANCE_INDEX] = {"instance", false},
        [LOWER_BASE_VERTEX] = {"base vertex", false},
        [LOWER_BASE_INSTANCE] = {"base instance", false},
        [LOWER_DRAW_INDEX] = {"draw", false},
        [LOWER_VIEW_INDEX] = {"view", false},
        [LOWER_HEAP_ADDRESS] = {"heap address", false},
        [LOWER_LAST_VERTEX] = {"last vertex", false},
        [LOWER_FRAG_COORD] = {"position", true},
        [LOWER_FRONT_FACING] = {"facing", false},
        [LOWER_SAMPLE_MASK_IN] = {"coverage", false},
        [LOWER_FULLY_COVERED] = {"inner coverage", false},
        [LOWER_PERSPECTIVE_CENTER] = {"perspective center", true},
        [LOWER_PERSPECTIVE_CENTROID] = {"perspective centroid", true},
        [LOWER_PERSPECTIVE_SAMPLE] = {"perspective sample", true},
        [LOWER_LINEAR_CENTER] = {"linear center", true},
        [LOWER_LINEAR_CENTROID] = {"linear centroid", true},
        [LOWER_LINEAR_SAMPLE] = {"linear sample", true},
        [LOWER_PRIMITIVE_ID] = {"primitive id", false},
        [LOWER_PATCH_VERTICES] = {"patch vertices", false},
        [LOWER_TESS_COORD] = {"tessellation coordinate", true},
        [LOWER_LOCAL_ID] = {"local id", true},
        [LOWER_WORKGROUP_ID] = {"workgroup id", true},
        [LOWER_WORKGROUP_COUNT] = {"workgroup count", true},
    };
    bool is_value = argument->kind == AMD_ARGUMENT_SYSTEM_VALUE;
    if (argument->size == 2)
        text_format(text, "; s[%u:%u]: ", argument->reg, argument->reg + 1);
    else
        text_format(text, "; %c%u: ", argument->reg >= AMD_VGPR ? 'v' : 's', argument->reg % AMD_VGPR);
    text_format(text, "%s", is_value ? values[argument->index].name : kinds[argument->kind]);
    if (argument->kind == AMD_ARGUMENT_SET || argument->kind == AMD_ARGUMENT_PUSH_WORD ||
        argument->kind == AMD_ARGUMENT_VIEWPORT || argument->kind == AMD_ARGUMENT_FEEDBACK_OFFSET ||
        argument->kind == AMD_ARGUMENT_VERTICES)
        text_format(text, " %u", argument->index);
    else if (is_value && values[argument->index].is_vector)
        text_format(text, " %c", "xyzw"[argument->component]);
    text_format(text, "\n");
}

static void print_entry(Text *text, const BackendJob *job, const CodeEntry *entry, const char *label)
{
    const AmdProgram *program = amd_program(job->machine);
    AmdInstruction instruction;
    amd_decode_entry(program, entry, &instruction);
    text_format(text, "    ");
    amd_print_instruction(text, program->chip->generation, &instruction, label);
    if (label && instruction.opcode == AMD_S_SETPC_B64)
        text_format(text, " ; %s", label);
}

void amd_write_listing(AmdProgram *program)
{
    if (!program->job->request->listing)
        return;
    Text text = {.arena = program->machine->arena};
    text_format(&text, "; %s shader for %s, wave%u\n", vkrefit_stage_name(program->lowering->stage),
                program->chip->processor, program->wave_size);
    array_foreach (const AmdArgument, argument, &program->launch.arguments)
        describe_argument(&text, argument);
    code_write_listing(program->job, &text, print_entry);
}
