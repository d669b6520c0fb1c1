#include "mutation.h"

#include "spirv/grammar.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Arena *arena;
    uint64_t *seed;
    uint32_t bound, declaration_count;
    ARRAY(uint32_t *) instructions;
} Mutator;

static uint32_t below(Mutator *mutator, uint32_t limit)
{
    return test_random(mutator->seed) % limit;
}

/* Declarations are few, and every use depends on them. */
static uint32_t **choose_instruction(Mutator *mutator)
{
    uint32_t **chosen;
    unsigned tries = 8;
    do {
        uint32_t limit = below(mutator, 2) ? mutator->declaration_count : mutator->instructions.count;
        chosen = &mutator->instructions.items[below(mutator, MAX(limit, 1))];
    } while (spirv_opcode(*chosen) <= SpvOpLine && --tries);
    return chosen;
}

static uint32_t result_of(const uint32_t *instruction)
{
    const SpirvInstruction *info = spirv_find_instruction(spirv_opcode(instruction));
    bool has_result = info && info->has_result && spirv_length(instruction) > 1U + info->has_type;
    return has_result ? instruction[1 + info->has_type] : 0;
}

/* An id that the same opcode defines is the likeliest to pass for `id`. */
static uint32_t similar_id(Mutator *mutator, uint32_t id)
{
    SpvOp opcode = SpvOpNop;
    for (uint32_t i = 0; i < mutator->instructions.count; i++) {
        if (result_of(mutator->instructions.items[i]) == id)
            opcode = spirv_opcode(mutator->instructions.items[i]);
    }
    for (uint32_t i = 0, seen = 0; i < mutator->instructions.count; i++) {
        if (spirv_opcode(mutator->instructions.items[i]) == opcode && !below(mutator, ++seen))
            id = result_of(mutator->instructions.items[i]);
    }
    return id;
}

static uint32_t other_word(Mutator *mutator, uint32_t word)
{
    static const uint32_t extremes[] = {0, 1, 8, 16, 32, 64, 0x10000, INT32_MAX, 1U << 31, UINT32_MAX};
    switch (below(mutator, 8)) {
    case 0: return word + below(mutator, 7) - 3;
    case 1: return word ^ 1U << below(mutator, 32);
    case 2: return extremes[below(mutator, ARRAY_SIZE(extremes))];
    case 3: return below(mutator, 48);
    case 4: return below(mutator, mutator->bound + 1);
    default: return similar_id(mutator, word);
    }
}

/* A storage class changes in the variables and in the pointer types at once, or nothing would accept it. */
static void replace_storage_class(Mutator *mutator, SpvStorageClass from, SpvStorageClass to)
{
    for (uint32_t i = 0; i < mutator->instructions.count; i++) {
        uint32_t *instruction = mutator->instructions.items[i];
        SpvOp opcode = spirv_opcode(instruction);
        uint32_t word = opcode == SpvOpVariable ? 3 : opcode == SpvOpTypePointer ? 2 : 0;
        if (word && word < spirv_length(instruction) && instruction[word] == from)
            instruction[word] = to;
    }
}

static void resize(Mutator *mutator, uint32_t **slot, uint32_t length)
{
    uint32_t *resized = arena_array(mutator->arena, uint32_t, length);
    resized[length - 1] = other_word(mutator, (*slot)[spirv_length(*slot) - 1]);
    memcpy(resized, *slot, MIN(length, spirv_length(*slot)) * sizeof *resized);
    resized[0] = length << SpvWordCountShift | spirv_opcode(*slot);
    *slot = resized;
}

static void set_opcode(uint32_t *instruction, uint32_t opcode)
{
    instruction[0] = (instruction[0] & ~SpvOpCodeMask) | (opcode & SpvOpCodeMask);
}

/* Moves the code to another stage, without what would give that away at once. */
static void restage(Mutator *mutator)
{
    static const SpvExecutionModel models[] = {SpvExecutionModelVertex, SpvExecutionModelFragment,
                                               SpvExecutionModelGLCompute};
    SpvExecutionModel model = models[below(mutator, ARRAY_SIZE(models))];
    for (uint32_t i = 0; i < mutator->instructions.count; i++) {
        uint32_t **slot = &mutator->instructions.items[i], *instruction = *slot;
        if (spirv_length(instruction) < 3)
            continue;
        if (spirv_opcode(instruction) == SpvOpEntryPoint) {
            instruction[1] = model;
        } else if (spirv_opcode(instruction) == SpvOpExecutionMode && model == SpvExecutionModelGLCompute) {
            uint32_t mode[] = {6 << SpvWordCountShift | SpvOpExecutionMode,
                               instruction[1],
                               SpvExecutionModeLocalSize,
                               8,
                               8,
                               1};
            *slot = arena_copy(mutator->arena, mode, 1, sizeof mode);
        } else if (spirv_opcode(instruction) == SpvOpExecutionMode) {
            set_opcode(instruction, SpvOpNop);
        } else if (spirv_opcode(instruction) == SpvOpDecorate && instruction[2] == SpvDecorationBuiltIn) {
            instruction[2] = SpvDecorationLocation;
        }
    }
    if (model == SpvExecutionModelGLCompute) {
        replace_storage_class(mutator, SpvStorageClassInput, SpvStorageClassPrivate);
        replace_storage_class(mutator, SpvStorageClassOutput, SpvStorageClassWorkgroup);
    } else {
        replace_storage_class(mutator, SpvStorageClassWorkgroup, SpvStorageClassOutput);
    }
}

/* Adds any decoration of the grammar to what `target` defines. */
static void decorate(Mutator *mutator, const uint32_t *target)
{
    SpirvRange kinds = spirv_find_kind("Decoration")->enumerants;
    const SpirvEnumerant *kind =
        &spirv_enumerants[kinds.first + below(mutator, below(mutator, 4) ? 48 : kinds.count)];
    bool is_member = spirv_opcode(target) == SpvOpTypeStruct && spirv_length(target) > 2 && below(mutator, 4);
    uint32_t length = 3 + is_member + kind->parameters.count;
    uint32_t *decoration = arena_array(mutator->arena, uint32_t, length), *next = decoration;
    *next++ = length << SpvWordCountShift | (is_member ? SpvOpMemberDecorate : SpvOpDecorate);
    *next++ = result_of(target);
    if (is_member)
        *next++ = below(mutator, spirv_length(target) - 2);
    *next++ = kind->value;
    while (next < decoration + length)
        *next++ = other_word(mutator, 0);
    array_push(mutator->arena, &mutator->instructions, decoration);
}

static void damage(Mutator *mutator)
{
    uint32_t **slot = choose_instruction(mutator), **other = choose_instruction(mutator);
    uint32_t *instruction = *slot, length = spirv_length(instruction);
    switch (below(mutator, 20)) {
    case 0: set_opcode(instruction, spirv_opcode(instruction) + below(mutator, 9) - 4); break;
    case 1: set_opcode(instruction, spirv_opcode(*other)); break;
    case 2:
        resize(mutator, slot, 1);
        set_opcode(*slot, SpvOpNop);
        break;
    case 3:
        other = slot > mutator->instructions.items ? slot - 1 : slot;
        /* fall through */
    case 4:
        *slot = *other;
        *other = instruction;
        break;
    case 5: *other = instruction; break;
    case 6:
        resize(mutator, slot, below(mutator, 2) ? MAX(length - 1, 1) : MIN(length + 1, UINT16_MAX));
        break;
    case 7: {
        SpvStorageClass from = below(mutator, SpvStorageClassStorageBuffer + 1);
        replace_storage_class(mutator, from, below(mutator, SpvStorageClassStorageBuffer + 1));
        break;
    }
    case 8: restage(mutator); break;
    case 9:
    case 10:
    case 11: decorate(mutator, instruction); break;
    default:
        if (length > 1) {
            uint32_t *word = &instruction[1 + below(mutator, length - 1)];
            *word = other_word(mutator, *word);
        }
    }
}

Words mutate(Arena *arena, SpirvModule module, uint64_t *seed)
{
    uint32_t *words = arena_copy(arena, module.words, module.word_count, sizeof *words);
    Mutator mutator = {.arena = arena, .seed = seed, .bound = words[3]};
    for (uint32_t at = SPIRV_HEADER_WORDS; at < module.word_count; at += spirv_length(&words[at])) {
        if (spirv_opcode(&words[at]) == SpvOpFunction && !mutator.declaration_count)
            mutator.declaration_count = mutator.instructions.count;
        array_push(arena, &mutator.instructions, &words[at]);
    }
    for (uint32_t faults = below(&mutator, 2) ? 1 : 1 + below(&mutator, 3); faults; faults--)
        damage(&mutator);

    Words mutant = {0};
    for (uint32_t i = 0; i < SPIRV_HEADER_WORDS; i++)
        array_push(arena, &mutant, words[i]);
    for (uint32_t i = 0; i < mutator.instructions.count; i++) {
        const uint32_t *instruction = mutator.instructions.items[i];
        for (uint32_t j = 0; spirv_opcode(instruction) != SpvOpNop && j < spirv_length(instruction); j++)
            array_push(arena, &mutant, instruction[j]);
    }
    return mutant;
}

MutantFate mutant_fate(const VkrefitCompiler *compiler, Words mutant, VkrefitError *error)
{
    VkrefitStageInfo stage = {.code = mutant.items, .code_size = mutant.count * sizeof *mutant.items};
    VkrefitPipeline *pipeline =
        vkrefit_optimize(compiler, &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
    const VkrefitStageResult *result = vkrefit_stage_result(pipeline, 0);
    MutantFate fate = MUTANT_FAULT;
    if (result->status == VKREFIT_OK)
        fate = result->validator_message ? MUTANT_TOLERATED : MUTANT_VALID;
    else if (result->status == VKREFIT_FAILED)
        snprintf(error->message, sizeof error->message, "%s", result->reason);
    else
        fate = result->status == VKREFIT_INVALID ? MUTANT_INVALID : MUTANT_UNSUPPORTED;

    for (size_t i = 0; result->status == VKREFIT_OK && vkrefit_target_name(i); i++) {
        const char *target = vkrefit_target_name(i);
        VkrefitProgram *program = vkrefit_generate(
            pipeline, &(VkrefitGenerateInfo){.target = target, .listing = true, .source_lines = true});
        if (program->status == VKREFIT_FAILED || program->status == VKREFIT_INVALID) {
            snprintf(error->message, sizeof error->message, "%s, of a %s module: %s", target,
                     result->validator_message ? "tolerated" : "valid", program->reason);
            fate = MUTANT_FAULT;
        }
        vkrefit_program_destroy(program);
    }
    vkrefit_pipeline_destroy(pipeline);
    return fate;
}
