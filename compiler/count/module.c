/* Looking into a module. */
#include "count/count.h"

#include <string.h>

/* 0 if it has none. */
static uint32_t result_of(const uint32_t *instruction)
{
    const SpirvInstruction *info = spirv_find_instruction(spirv_opcode(instruction));
    uint32_t at = 1 + info->has_type;
    return info->has_result && at < spirv_length(instruction) ? instruction[at] : 0;
}

/* ---- Debug information ---- */

static bool names_member(const Bitset *ids, const uint32_t *instruction, uint32_t word)
{
    return word < spirv_length(instruction) && instruction[word] < ids->size &&
           bitset_has(ids, instruction[word]);
}

static bool is_debug_definition(const Bitset *dropped, const uint32_t *instruction)
{
    if (spirv_opcode(instruction) != SpvOpExtInstImport)
        return spirv_is_extended(spirv_opcode(instruction)) && names_member(dropped, instruction, 3);
    const char *name = spirv_string_at(instruction, 2);
    return name && spirv_is_debug_set(name);
}

SpirvModule count_strip_debug_information(Arena *arena, const SpirvModule *module)
{
    const uint32_t *first = module->words + SPIRV_HEADER_WORDS, *end = module->words + module->word_count;
    Bitset dropped = bitset_new(arena, module->words[3]);
    count_foreach (instruction, first, end) {
        if (is_debug_definition(&dropped, instruction) && result_of(instruction) < dropped.size)
            bitset_add(&dropped, result_of(instruction));
    }
    uint32_t *words = arena_array(arena, uint32_t, module->word_count);
    uint32_t *next = mempcpy(words, module->words, SPIRV_HEADER_WORDS * sizeof *words);
    count_foreach (instruction, first, end) {
        bool is_its_name = spirv_opcode(instruction) == SpvOpName && names_member(&dropped, instruction, 1);
        if (!is_its_name && !is_debug_definition(&dropped, instruction))
            next = mempcpy(next, instruction, spirv_length(instruction) * sizeof *words);
    }
    return (SpirvModule){.words = words, .word_count = next - words};
}

/* ---- Blocks ---- */

static bool starts_or_ends_body(const uint32_t *instruction)
{
    return spirv_opcode(instruction) == SpvOpLabel || spirv_opcode(instruction) == SpvOpFunctionEnd;
}

static void add_cases(const CountModule *module, const uint32_t *branch, CountDecision decision,
                      Words *labels)
{
    uint32_t width = count_type_of(module, branch[1])[2], literal_words = width > 32 ? 2 : 1,
             otherwise = branch[2];
    if (!decision.is_constant)
        array_push(module->arena, labels, otherwise);
    for (const uint32_t *row = branch + 3; row < branch + spirv_length(branch); row += literal_words + 1) {
        uint64_t literal = row[0] | (uint64_t)row[literal_words - 1] << 32;
        if (!decision.is_constant || !((literal ^ decision.bits) << (64 - width)))
            array_push(module->arena, labels, row[literal_words]);
    }
    if (!labels->count)
        array_push(module->arena, labels, otherwise);
}

Words count_successors(const CountModule *module, uint32_t label)
{
    CountDecision decision = module->decisions ? module->decisions[label] : (CountDecision){0};
    Words labels = {0};
    const uint32_t *instruction = module->definitions[label];
    while (!starts_or_ends_body(instruction += spirv_length(instruction))) {
        SpvOp opcode = spirv_opcode(instruction);
        if (opcode == SpvOpBranch)
            array_push(module->arena, &labels, instruction[1]);
        for (unsigned side = 0; opcode == SpvOpBranchConditional && side < 2; side++) {
            if (!decision.is_constant || decision.bits != side)
                array_push(module->arena, &labels, instruction[2 + side]);
        }
        if (opcode == SpvOpSwitch)
            add_cases(module, instruction, decision, &labels);
    }
    return labels;
}

const uint32_t *count_skip_dead(const CountModule *module, const uint32_t *instruction)
{
    while (spirv_opcode(instruction) == SpvOpLabel && !bitset_has(&module->live, instruction[1])) {
        do
            instruction += spirv_length(instruction);
        while (!starts_or_ends_body(instruction));
    }
    return instruction;
}

static void find_live_blocks(CountModule *module, const CountFunction *function)
{
    const uint32_t *first = function->first;
    while (!starts_or_ends_body(first))
        first += spirv_length(first);
    Words pending = {0};
    if (first != function->end)
        array_push(module->arena, &pending, first[1]);
    while (pending.count) {
        uint32_t label = array_pop(&pending);
        Words successors = bitset_add(&module->live, label) ? count_successors(module, label) : (Words){0};
        array_foreach (const uint32_t, successor, &successors)
            array_push(module->arena, &pending, *successor);
    }
}

/* ---- Functions ---- */

bool count_is_stop(const uint32_t *instruction)
{
    SpvOp opcode = spirv_opcode(instruction);
    return opcode == SpvOpKill || opcode == SpvOpTerminateInvocation ||
           opcode == SpvOpDemoteToHelperInvocation || opcode == SpvOpEmitMeshTasksEXT;
}

static void find_definitions(CountModule *module)
{
    CountFunction *function = NULL;
    count_foreach (instruction, module->words + SPIRV_HEADER_WORDS, module->end) {
        uint32_t id = result_of(instruction);
        if (id >= module->bound)
            failure_raise(module->arena->failure, VKREFIT_INVALID, "id %u is out of bounds", id);
        module->definitions[id] = instruction;
        if (spirv_opcode(instruction) == SpvOpFunction) {
            function = module->functions[id] = arena_new(module->arena, CountFunction);
            function->first = instruction;
        } else if (spirv_opcode(instruction) == SpvOpFunctionEnd && function) {
            function->end = instruction;
        }
    }
}

static void follow_calls(CountModule *module)
{
    typedef struct {
        CountFunction *function;
        const uint32_t *at;
    } Visit;
    ARRAY(Visit) path = {0};
    CountFunction *entry = module->functions[module->entry.instruction[2]];
    find_live_blocks(module, entry);
    array_push(module->arena, &path, (Visit){entry, entry->first});
    while (path.count) {
        Visit *visit = &path.items[path.count - 1];
        if (visit->at == visit->function->end) {
            array_push(module->arena, &module->reached, array_pop(&path).function);
            continue;
        }
        bool is_call = spirv_opcode(visit->at) == SpvOpFunctionCall;
        CountFunction *callee = is_call ? module->functions[visit->at[3]] : NULL;
        if (callee && !callee->is_reached) {
            callee->is_reached = true;
            find_live_blocks(module, callee);
            array_push(module->arena, &path, (Visit){callee, callee->first});
            continue;
        }
        if (callee)
            callee->call_sites++;
        visit->function->can_stop |= callee ? callee->can_stop : count_is_stop(visit->at);
        visit->at = count_skip_dead(module, visit->at + spirv_length(visit->at));
    }
    entry->is_reached = true;
}

CountModule count_read_module(Arena *arena, const SpirvModule *source, const VkrefitStageInfo *stage,
                              const CountDecision *decisions)
{
    CountModule module = {
        .arena = arena,
        .words = source->words,
        .end = source->words + source->word_count,
        .bound = source->words[3],
        .entry = spirv_find_entry_point(source, stage),
        .definitions = arena_array(arena, const uint32_t *, source->words[3]),
        .functions = arena_array(arena, CountFunction *, source->words[3]),
        .decisions = decisions,
        .live = bitset_new(arena, source->words[3]),
    };
    if (!module.entry.name)
        failure_raise(arena->failure, VKREFIT_INVALID, "the module lacks the entry point");
    find_definitions(&module);
    follow_calls(&module);
    return module;
}

/* ---- Questions ---- */

const uint32_t *count_type_of(const CountModule *module, uint32_t value)
{
    return module->definitions[module->definitions[value][1]];
}

#define foreach_global(instruction, module)                                                                  \
    for (const uint32_t *instruction = (module)->words + SPIRV_HEADER_WORDS;                                 \
         spirv_opcode(instruction) != SpvOpFunction; instruction += spirv_length(instruction))

bool count_has_capability(const CountModule *module, SpvCapability capability)
{
    foreach_global (instruction, module) {
        if (spirv_opcode(instruction) == SpvOpCapability && instruction[1] == capability)
            return true;
    }
    return false;
}

bool count_has_mode(const CountModule *module, SpvExecutionMode mode)
{
    foreach_global (instruction, module) {
        if (spirv_opcode(instruction) == SpvOpExecutionMode &&
            instruction[1] == module->entry.instruction[2] && instruction[2] == mode)
            return true;
    }
    return false;
}

uint32_t count_find_builtin(const CountModule *module, SpvBuiltIn builtin)
{
    const uint32_t *entry = module->entry.instruction;
    Bitset interface = bitset_new(module->arena, module->bound);
    for (uint32_t i = 3 + spirv_string_words(strlen(module->entry.name)); i < spirv_length(entry); i++)
        bitset_add(&interface, entry[i]);
    /* Only the sample mask can be both, and its input tells nothing. */
    bool is_output = builtin == SpvBuiltInSampleMask;
    foreach_global (instruction, module) {
        if (spirv_opcode(instruction) == SpvOpDecorate && instruction[2] == SpvDecorationBuiltIn &&
            instruction[3] == builtin && bitset_has(&interface, instruction[1]) &&
            (!is_output || module->definitions[instruction[1]][3] == SpvStorageClassOutput))
            return instruction[1];
    }
    return 0;
}
