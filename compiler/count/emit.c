/* Writes the counting code. A probe adds to private variables, which flush.c adds to memory in the end. */
#include "count/emitter.h"

enum {
    FIRST_SPEC_ID = 1024,
    MOST_FLUSHED_PROBES = 1 << 16, /* a driver inlines the flush at each discard */
};

/* ---- Declarations ---- */

static uint32_t free_spec_ids(const CountModule *module)
{
    Bitset taken = bitset_new(module->arena, 2 * module->bound + 2);
    count_foreach (instruction, module->words + SPIRV_HEADER_WORDS, module->end) {
        if (spirv_opcode(instruction) == SpvOpDecorate && instruction[2] == SpvDecorationSpecId &&
            instruction[3] - FIRST_SPEC_ID < taken.size)
            bitset_add(&taken, instruction[3] - FIRST_SPEC_ID);
    }
    uint32_t first = 0;
    while (first + 2 < taken.size && (bitset_has(&taken, first) || bitset_has(&taken, first + 1)))
        first += 2;
    return FIRST_SPEC_ID + first;
}

static void declare_features(Emitter *emitter)
{
    builder_add_extension(&emitter->builder, "SPV_KHR_physical_storage_buffer");
    PUT(capabilities, Capability, SpvCapabilityPhysicalStorageBufferAddresses);
    if (emitter->info->has_64_bit_atomics)
        PUT(capabilities, Capability, SpvCapabilityInt64Atomics);
    if (emitter->info->has_64_bit_atomics)
        PUT(capabilities, Capability, SpvCapabilityInt64);
    if (emitter->info->has_subgroups) {
        PUT(capabilities, Capability, SpvCapabilityGroupNonUniform);
        PUT(capabilities, Capability, SpvCapabilityGroupNonUniformBallot);
        PUT(capabilities, Capability, SpvCapabilityGroupNonUniformArithmetic);
    }
}

static void declare_types(Emitter *emitter)
{
    emitter->void_type = builder_share(&emitter->builder, SpvOpTypeVoid, 0, NULL, 0);
    emitter->bool_type = builder_share(&emitter->builder, SpvOpTypeBool, 0, NULL, 0);
    emitter->uint_type = TYPE(Int, 32, 0);
    emitter->ballot_type = TYPE(Vector, emitter->uint_type, 4);
    emitter->counter_type = emitter->info->has_64_bit_atomics ? TYPE(Int, 64, 0) : emitter->uint_type;
    emitter->subgroup_scope = constant(emitter, SpvScopeSubgroup);

    bool has_memory_model = count_has_capability(emitter->module, SpvCapabilityVulkanMemoryModel);
    if (!has_memory_model && emitter->info->lacks_device_scope)
        failure_raise(emitter->builder.arena->failure, VKREFIT_UNSUPPORTED,
                      "the game uses vulkanMemoryModel, and the device lacks vulkanMemoryModelDeviceScope");
    emitter->atomic_scope = constant(emitter, has_memory_model ? SpvScopeQueueFamily : SpvScopeDevice);
}

/* A VkrefitCounterMemory. Without 64-bit atomics, its counters are pairs of words. */
static void declare_memory(Emitter *emitter)
{
    uint32_t counters = GLOBAL(TypeRuntimeArray, 0, emitter->counter_type);
    uint32_t memory = GLOBAL(TypeStruct, 0, emitter->uint_type, emitter->uint_type, counters);
    PUT(decorations, Decorate, counters, SpvDecorationArrayStride, emitter->info->has_64_bit_atomics ? 8 : 4);
    PUT(decorations, Decorate, memory, SpvDecorationBlock);
    for (uint32_t member = 0; member <= MEMBER_COUNTERS; member++)
        PUT(decorations, MemberDecorate, memory, member, SpvDecorationOffset, 4 * member);
    emitter->memory_pointer_type = TYPE(Pointer, SpvStorageClassPhysicalStorageBuffer, memory);

    uint32_t words[2];
    emitter->layout->address_id = free_spec_ids(emitter->module);
    for (uint32_t i = 0; i < ARRAY_SIZE(words); i++) {
        words[i] = GLOBAL(SpecConstant, emitter->uint_type, 0);
        PUT(decorations, Decorate, words[i], SpvDecorationSpecId, emitter->layout->address_id + i);
    }
    emitter->address = GLOBAL(SpecConstantComposite, TYPE(Vector, emitter->uint_type, 2), words[0], words[1]);
}

static uint32_t declare_variable(Emitter *emitter, bool is_needed)
{
    return is_needed ? builder_add_variable(&emitter->builder, SpvStorageClassPrivate, emitter->uint_type,
                                            constant(emitter, 0))
                     : 0;
}

static uint32_t count_discards(const CountModule *module)
{
    uint32_t count = 0;
    array_foreach (CountFunction *const, function, &module->reached) {
        count_foreach_live (instruction, module, *function)
            count += count_is_stop(instruction) && spirv_opcode(instruction) != SpvOpEmitMeshTasksEXT;
    }
    return count;
}

/* A wave that ends all at once can tell then how often it ran such blocks. Else they must choose who tells.
 */
static void declare_tallies(Emitter *emitter, const CountPlan *plan)
{
    Arena *arena = emitter->builder.arena;
    uint32_t discards = count_discards(emitter->module);
    if ((uint64_t)discards * plan->probes.count > MOST_FLUSHED_PROBES)
        failure_raise(arena->failure, VKREFIT_UNSUPPORTED,
                      "%u counted blocks at each of %u discards are too much code", plan->probes.count,
                      discards);
    emitter->is_counting = builder_add_variable(&emitter->builder, SpvStorageClassPrivate, emitter->bool_type,
                                                boolean(emitter, true));
    emitter->tally_of = arena_array(arena, const Tally *, emitter->module->bound);
    array_foreach (const CountProbe, probe, &plan->probes) {
        bool chooses =
            probe->waves != VKREFIT_NO_VALUE && (discards || !(probe->runs_once || probe->repeats_in_step));
        Tally tally = {probe,
                       .runs = declare_variable(emitter, !chooses || probe->invocations != VKREFIT_NO_VALUE)};
        tally.runs_as_first = declare_variable(emitter, chooses);
        array_push(arena, &emitter->tallies, tally);
    }
    array_foreach (const Tally, tally, &emitter->tallies)
        emitter->tally_of[tally->probe->label] = tally;
    CountProbe helpers = {.invocations = plan->layout.helpers, .waves = VKREFIT_NO_VALUE, .runs_once = true};
    emitter->helpers =
        (Tally){arena_copy(arena, &helpers, 1, sizeof helpers),
                .runs = declare_variable(emitter, helpers.invocations != VKREFIT_NO_VALUE && discards)};
}

/* ---- The game's functions ---- */

static uint32_t ballot_of_counting(Emitter *emitter)
{
    uint32_t counts = emitter->is_fragment ? VALUE(Load, bool, emitter->is_counting) : boolean(emitter, true);
    return VALUE(GroupNonUniformBallot, ballot, emitter->subgroup_scope, counts);
}

/* OpGroupNonUniformElect may choose a helper, whose variables are lost. */
static uint32_t is_first(Emitter *emitter, uint32_t ballot)
{
    uint32_t rank = count_bits(emitter, SpvGroupOperationExclusiveScan, ballot);
    return VALUE(IEqual, bool, rank, constant(emitter, 0));
}

static void increase(Emitter *emitter, const Tally *tally, uint32_t variable, uint32_t amount)
{
    if (!tally->probe->runs_once)
        amount = VALUE(IAdd, uint, VALUE(Load, uint, variable), amount);
    PUT(code, Store, variable, amount);
}

static void emit_probe(Emitter *emitter, const Tally *tally)
{
    uint32_t zero = constant(emitter, 0), one = constant(emitter, 1);
    if (tally->runs)
        increase(emitter, tally, tally->runs, one);
    if (tally->runs_as_first)
        increase(emitter, tally, tally->runs_as_first,
                 VALUE(Select, uint, is_first(emitter, ballot_of_counting(emitter)), one, zero));
}

static bool must_lead_block(SpvOp opcode)
{
    return opcode == SpvOpPhi || opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR ||
           opcode == SpvOpLine || opcode == SpvOpNoLine;
}

static void copy_function(Emitter *emitter, const CountFunction *function, uint32_t id)
{
    const uint32_t *header = function->first;
    PUT(code, Function, header[1], id, header[3], header[4]);
    const Tally *pending = NULL;
    bool is_live = false;
    count_foreach (instruction, header + spirv_length(header), function->end + 1) {
        SpvOp opcode = spirv_opcode(instruction);
        if (pending && !must_lead_block(opcode)) {
            emit_probe(emitter, pending);
            pending = NULL;
        }
        if (opcode == SpvOpLabel) {
            pending = emitter->tally_of[instruction[1]];
            is_live = bitset_has(&emitter->module->live, instruction[1]);
        }
        if (is_live && count_is_stop(instruction))
            VALUE(FunctionCall, void, emitter->flush);
        builder_copy(&emitter->builder, &emitter->builder.code, instruction);
    }
}

/* ---- Our functions ---- */

static uint32_t is_helper(Emitter *emitter)
{
    if (count_has_capability(emitter->module, SpvCapabilityDemoteToHelperInvocation))
        return builder_define(&emitter->builder, &emitter->builder.code, SpvOpIsHelperInvocationEXT,
                              emitter->bool_type, NULL, 0);
    uint32_t variable = count_find_builtin(emitter->module, SpvBuiltInHelperInvocation);
    if (!variable) {
        variable = builder_add_variable(&emitter->builder, SpvStorageClassInput, emitter->bool_type, 0);
        PUT(decorations, Decorate, variable, SpvDecorationBuiltIn, SpvBuiltInHelperInvocation);
    }
    return VALUE(Load, bool, variable);
}

static void note_helpers(Emitter *emitter)
{
    uint32_t counting = ballot_of_counting(emitter), helpers = count_helpers(emitter, counting);
    uint32_t tells = is_first(emitter, counting);
    PUT(code, Store, emitter->helpers.runs, VALUE(Select, uint, tells, helpers, constant(emitter, 0)));
}

/* Invocations that return early meet the others again here, and flush with them. */
static void emit_entry_point(Emitter *emitter, uint32_t games)
{
    begin_function(emitter, emitter->module->entry.instruction[2], emitter->void_type, NULL, 0);
    if (emitter->is_fragment)
        PUT(code, Store, emitter->is_counting, VALUE(LogicalNot, bool, is_helper(emitter)));
    if (emitter->helpers.runs)
        note_helpers(emitter);
    VALUE(FunctionCall, void, games);
    VALUE(FunctionCall, void, emitter->flush);
    end_function(emitter, 0);
}

static void emit_functions(Emitter *emitter)
{
    const CountModule *module = emitter->module;
    uint32_t entry = module->entry.instruction[2];
    /* Such a task shader never returns. */
    uint32_t games =
        module->entry.instruction[1] == SpvExecutionModelTaskEXT ? entry : emitter->builder.bound++;
    emitter->flush = emitter->builder.bound++;
    count_foreach (instruction, module->words + SPIRV_HEADER_WORDS, module->end) {
        if (spirv_opcode(instruction) == SpvOpFunction)
            copy_function(emitter, module->functions[instruction[2]],
                          instruction[2] == entry ? games : instruction[2]);
    }
    emit_flush(emitter);
    if (games != entry)
        emit_entry_point(emitter, games);
}

SpirvModule count_emit(const CountModule *module, CountPlan *plan, const VkrefitInstrumentInfo *info)
{
    Emitter *emitter = &(Emitter){builder_start(module), module, info, &plan->layout,
                                  .is_fragment = module->entry.stage == VKREFIT_STAGE_FRAGMENT};
    declare_features(emitter);
    declare_types(emitter);
    declare_memory(emitter);
    declare_tallies(emitter, plan);
    emit_functions(emitter);

    /* A write to memory makes the tests late, unless the shader asks otherwise. */
    bool asks_for_early_tests = emitter->is_fragment &&
                                !count_has_mode(module, SpvExecutionModeEarlyFragmentTests) &&
                                !count_has_mode(module, SpvExecutionModeEarlyAndLateFragmentTestsAMD);
    if (asks_for_early_tests)
        PUT(modes, ExecutionMode, module->entry.instruction[2], SpvExecutionModeEarlyFragmentTests);
    uint32_t modes_offset = 0;
    SpirvModule output = builder_finish(&emitter->builder, &modes_offset);
    plan->layout.early_tests_offset = asks_for_early_tests ? modes_offset : 0;
    return output;
}
