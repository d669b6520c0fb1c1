#include "adreno/adreno.h"

#include "adreno/assess.h"
#include "adreno/generator.h"

/* The chip has no instruction for these, so they are lowered in the end whatever the options say. */
#define NEEDED_OPTIONS                                                                                       \
    (OPT_BIT(LOWER_FLRP16) | OPT_BIT(LOWER_FLRP32) | OPT_BIT(LOWER_FDIV) | OPT_BIT(LOWER_FPOW) |             \
     OPT_BIT(LOWER_FFRACT) | OPT_BIT(LOWER_BIT_FIELDS) | OPT_BIT(LOWER_MUL_HIGH) | OPT_BIT(MACHINE_CODE))

#define OPTIONS                                                                                              \
    (NEEDED_OPTIONS | OPT_BIT(LOWER_FFMA16) | OPT_BIT(LOWER_FFMA32) | OPT_BIT(FUSE_FFMA16) |                 \
     OPT_BIT(FUSE_FFMA32) | OPT_BIT(UNFUSED_FFMA) | OPT_BIT(LOWER_IMUL) | OPT_BIT(HAS_MUL24))

#define DESCRIPTOR_SIZES                                                                                     \
    {                                                                                                        \
        ADRENO_DESCRIPTOR_SIZE, ADRENO_DESCRIPTOR_SIZE, ADRENO_DESCRIPTOR_SIZE                               \
    }

/* Conversions have a choice of rounding; arithmetic has none. */
static void check_float_mode(IrShader *shader, const IrValue *value)
{
    const IrType *type = value->type->kind == IR_TYPE_FLOAT ? value->type : ir_operand(value, 0)->type;
    unsigned mode = ir_float_mode(shader, type->bit_size);
    if (type->bit_size == 32 && mode & IR_FLOAT_KEEP_DENORMALS)
        ir_unsupported(shader, "32-bit denormals (DenormPreserve)");
    if (mode & IR_FLOAT_ROUND_TO_ZERO && type == value->type && value->op != IR_F2F)
        ir_unsupported(shader, "%u-bit arithmetic that rounds toward zero (RoundingModeRTZ)", type->bit_size);
}

static void check_float_modes(const Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (value, block) {
            if (ir_op_is_arithmetic(value->op) && ir_op_is_float(value->op))
                check_float_mode(lowering->shader, value);
        }
    }
}

static AdrenoGenerator *begin(BackendJob *job)
{
    IrShader *shader = job->shader;
    uint32_t size = job->required_subgroup_size;
    bool has_size = size == ADRENO_WAVE_SIZE || size == 2 * ADRENO_WAVE_SIZE;
    LowerOptions options = {
        .subgroup_size = has_size ? size : 0,
        .ballot_words = 4,
        .has_int16 = true,
        .relaxed_to_16_bits = opt_pass_is_enabled(job->optimizer, "adreno_relaxed_precision") &&
                              !(ir_float_mode(shader, 16) & IR_FLOAT_ROUND_TO_ZERO),
        .has_constant_data = true,
        .uniform_rows = true,
        .heap_unit = ADRENO_DESCRIPTOR_SIZE,
        .rotation_spans = 2 * ADRENO_WAVE_SIZE,
        .wrapping_spaces = 1 << LOWER_SPACE_SHARED | 1 << LOWER_SPACE_SCRATCH,
        .select_array_limit = 16,
    };
    AdrenoGenerator *generator = arena_new(shader->arena, AdrenoGenerator);
    *generator = (AdrenoGenerator){job, shader, shader->arena, job->target->chip,
                                   .lowering = lower_begin(job, &options)};

    Lowering *lowering = generator->lowering;
    if (size && !has_size)
        lower_waive_subgroup_size(lowering);
    if (lowering->shared_size > ADRENO_SHARED_MEMORY)
        ir_unsupported(shader, "%u bytes of shared memory: the chip has %d", lowering->shared_size,
                       ADRENO_SHARED_MEMORY);
    job->launch = generator->launch = arena_new(shader->arena, AdrenoLaunch);
    generator->launch->chip = generator->chip;
    if (lowering->stage == VKREFIT_STAGE_COMPUTE) {
        const uint32_t *extent = lowering->workgroup_size;
        generator->launch->footprint = (AdrenoFootprint){
            .shared_size = lowering->shared_size, .workgroup_fibers = extent[0] * extent[1] * extent[2]};
    }
    return generator;
}

static bool has_integer_multiply(const IrFunction *function)
{
    ir_foreach_block (block, function) {
        ir_foreach_instruction (value, block) {
            if (value->op == IR_IMUL && value->type->bit_size == 32)
                return true;
        }
    }
    return false;
}

/* Integer multiplies are lowered last, to catch those that addressing makes. The main phase cleans up after
 * that, but it also splits multiply-adds, so the late phase has to follow it. */
static void optimize(AdrenoGenerator *generator)
{
    IrShader *shader = generator->shader;
    Optimizer *optimizer = generator->job->optimizer;
    OptOptions options = (optimizer->options | NEEDED_OPTIONS) & ~OPT_BIT(HAS_LEGACY_MULTIPLY);
    optimizer->options = options & ~OPT_BIT(LOWER_IMUL);
    lower_optimize(generator->lowering);
    bool progress = adreno_lower_subgroups(generator);
    progress |= adreno_prepare(generator);
    progress |= adreno_flatten_invariant_branches(generator);

    optimizer->options = options;
    bool multiplies = options & OPT_BIT(LOWER_IMUL) && has_integer_multiply(generator->lowering->function);
    bool fuses_too_early = multiplies && !adreno_pass_is_enabled(generator, "adreno_fuse_again");
    if (fuses_too_early)
        opt_late(shader, optimizer);
    if (multiplies)
        opt_lower(shader, optimizer);
    else if (progress)
        opt_main(shader, optimizer);
    if (!fuses_too_early)
        opt_late(shader, optimizer);
    lower_finish(generator->lowering);
    check_float_modes(generator->lowering);
    generator->launch->constant_data = generator->lowering->constant_data;
}

static void compile(BackendJob *job)
{
    AdrenoGenerator *generator = begin(job);
    optimize(generator);
    adreno_place_varyings(generator);
    adreno_plan_consts(generator);

    MachineProgram *body = adreno_select_main(generator), *preamble = NULL;
    adreno_allocate_main(generator, body);
    adreno_record_ports(generator, body);
    if (generator->has_preamble) {
        preamble = adreno_select_preamble(generator);
        adreno_allocate_preamble(generator, preamble, body);
    }

    AdrenoCode code = adreno_flatten(generator, preamble, body);
    adreno_mark_last_uses(generator, &code);
    adreno_insert_waits(generator, &code);
    adreno_mark_join_points(generator, &code);
    adreno_end_helpers(generator, &code);
    if (adreno_pass_is_enabled(generator, "adreno_repeats"))
        adreno_fold_repeats(&code);

    const uint32_t *locations = adreno_assemble(generator, &code);
    adreno_count_statistics(generator);
    if (job->request->listing)
        adreno_write_listing(generator, locations);
}

static void generate(BackendPipeline *pipeline)
{
    pipeline->add_other_stages(pipeline, compile);
}

static const PASS(void) passes[] = {
    {PASS_OPTIONAL("adreno_relaxed_precision")}, {PASS_OPTIONAL("adreno_fuse_again")},
    {PASS_OPTIONAL("adreno_preamble")},          {PASS_OPTIONAL("adreno_promote_uniforms")},
    {PASS_OPTIONAL("adreno_prefetch")},          {PASS_OPTIONAL("adreno_modifiers")},
    {PASS_OPTIONAL("adreno_predication")},       {PASS_OPTIONAL("adreno_repeats")},
};

static const AdrenoChip a660 = {
    .register_budget = 64,
    .has_scalar_alu = true,
    .has_16_bit_storage = true,
    .has_buffer_offsets = true,
    .has_three_way_add = true,
    .has_fiber_id = true,
    .nops_after_else = 5,
    .nops_after_prede = 7,
};

static const AdrenoChip a630 = {.register_budget = 96};

const Target adreno_a660 = {"a660",   OPTIONS,          PASS_LIST(passes), &a660,
                            generate, DESCRIPTOR_SIZES, &adreno_family,    adreno_assess};
const Target adreno_a630 = {"a630",   OPTIONS,          PASS_LIST(passes), &a630,
                            generate, DESCRIPTOR_SIZES, &adreno_family,    adreno_assess};
