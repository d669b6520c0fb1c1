/* Runs a program and the reference on several sets of inputs. */
#include "simulator/world.h"

#include "compiler.h"
#include "differential/random_shader.h"
#include "program.h"
#include "support/support.h"

#include <stdio.h>

enum { WANTED_RUNS = 2, MOST_RACE_ROUNDS = 6, MOST_INVOCATIONS = 1024, RANDOM_STATEMENTS = 30 };

typedef struct {
    const SimulatorSetup *setup;
    SpirvModule module;
    const void *program;
    uint32_t subgroup_size;

    Failure failure;
    Arena arena, scratch, run_arena;
    IrShader *shader;
    Simulation simulation;
    unsigned style;
    SimulatorResult result;
} Check;

static const Target *target_of(const SimulatorSetup *setup)
{
    return setup->unlisted ? setup->unlisted : compiler_find_target(setup->target);
}

static void read_module(void *argument)
{
    Check *check = argument;
    const Target *target = target_of(check->setup);
    VkrefitStageInfo stage = {0};
    check->shader = spirv_read_for_target(&check->arena, &check->scratch, &check->module, &stage,
                                          target ? target->descriptor_sizes : TEST_DESCRIPTOR_SIZES);
    const IrEntryPoint *entry = &check->shader->entry_points.items[0];
    const IrExecutionMode *literal = ir_find_mode(entry, SpvExecutionModeLocalSize),
                          *by_id = ir_find_mode(entry, SpvExecutionModeLocalSizeId);
    Simulation *simulation = &check->simulation;
    *simulation = (Simulation){
        .stage = entry->stage,
        .invocation_count = 1,
        .subgroup_size = check->subgroup_size,
        .workgroup_size = {1, 1, 1},
        .arena = &check->run_arena,
        .has_square_quads = ir_find_mode(entry, SpvExecutionModeDerivativeGroupQuadsKHR),
    };
    if (entry->stage != VKREFIT_STAGE_VERTEX && entry->stage != VKREFIT_STAGE_FRAGMENT &&
        entry->stage != VKREFIT_STAGE_COMPUTE)
        simulator_skip(simulation, "the harness lacks the %s stage", vkrefit_stage_name(entry->stage));
    for (unsigned axis = 0; axis < 3 && entry->stage == VKREFIT_STAGE_COMPUTE; axis++) {
        const IrValue *built_in = check->shader->workgroup_size;
        simulation->workgroup_size[axis] = built_in ? ir_lane_bits(built_in, axis)
                                           : by_id  ? by_id->operands.items[axis]->bits
                                                    : literal->literals[axis];
        simulation->invocation_count *= simulation->workgroup_size[axis];
    }
    if (simulation->invocation_count - 1 >= MOST_INVOCATIONS)
        simulator_skip(simulation, "the workgroup is too large");
}

static void run_once(void *argument)
{
    Check *check = argument;
    Simulation *simulation = &check->simulation;
    const WorldStyle *style = &world_styles[check->style];
    if (simulation->stage != VKREFIT_STAGE_COMPUTE)
        simulation->invocation_count =
            style->graphics_invocations - (simulation->stage == VKREFIT_STAGE_VERTEX ? 5 : 0);
    simulation->helpers =
        simulation->stage == VKREFIT_STAGE_FRAGMENT && style->is_displaced ? UINT64_C(0x0e00600100b00420) : 0;

    HashSet races = {0};
    unsigned rounds = 0;
    do {
        arena_reset(simulation->arena);
        simulation->world = arena_new(simulation->arena, World);
        *simulation->world =
            (World){.seed = check->setup->seed * WORLD_STYLES + check->style, .style = style};
        if (++rounds > MOST_RACE_ROUNDS)
            simulator_skip(simulation, "too many races");
    } while (!reference_run(simulation, check->shader, &races));
    if (simulation->world->has_doubtful_loop)
        simulator_skip(simulation, "a loop depends on an unknown value");

    check->setup->run(simulation, check->program);
    uint32_t compared = world_compare(simulation, "the interpreter", &check->result.unjudged);
    if (!compared)
        simulator_skip(simulation, "no result is known well enough to compare");
    if (check->setup->uses_lavapipe && !check->result.matches_lavapipe &&
        world_take_from_lavapipe(simulation, check->shader, check->module))
        check->result.matches_lavapipe = world_compare(simulation, "lavapipe", &(uint32_t){0});
    check->result.compared += compared;
}

static void take_failure(SimulatorResult *result, VkrefitStatus status, const char *prefix,
                         const char *reason)
{
    result->verdict = status == VKREFIT_FAILED ? SIMULATOR_WRONG : SIMULATOR_NOT_RUN;
    snprintf(result->detail, sizeof result->detail, "%s%.900s", prefix, reason);
}

SimulatorResult simulator_check(const SimulatorSetup *setup, SpirvModule module, const void *program,
                                uint32_t subgroup_size)
{
    Check check = {.setup = setup, .module = module, .program = program, .subgroup_size = subgroup_size};
    check.arena.failure = check.scratch.failure = check.run_arena.failure = &check.failure;
    unsigned runs = 0;
    bool is_read = failure_guard(&check.failure, read_module, &check);
    for (; is_read && check.style < WORLD_STYLES && runs < WANTED_RUNS &&
           check.failure.status != VKREFIT_FAILED;
         check.style++)
        runs += failure_guard(&check.failure, run_once, &check);
    if (!runs || check.failure.status == VKREFIT_FAILED)
        take_failure(&check.result, check.failure.status, "", check.failure.reason);
    arena_free(&check.arena);
    arena_free(&check.scratch);
    arena_free(&check.run_arena);
    return check.result;
}

SimulatorResult simulator_check_module(const SimulatorSetup *setup, SpirvModule module)
{
    if (setup->check_module)
        return setup->check_module(setup, module);
    static const VkrefitCompiler *checking;
    if (!checking)
        checking = vkrefit_compiler_create(&(VkrefitCompilerInfo){.check = true}, &(VkrefitError){0});
    VkrefitStageInfo stage = test_stage(module);
    VkrefitPipeline *pipeline = vkrefit_optimize(setup->compiler ? setup->compiler : checking,
                                                 &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
    VkrefitProgram *program = program_generate(
        pipeline, target_of(setup),
        &(VkrefitGenerateInfo){.target = setup->target, .register_limit = setup->register_limit});

    SimulatorResult result = {0};
    if (program->status == VKREFIT_OK)
        result = simulator_check(setup, module, program_job(program), program->subgroup_size);
    else
        take_failure(&result, program->status, "not compiled: ", program->reason);
    vkrefit_program_destroy(program);
    vkrefit_pipeline_destroy(pipeline);
    return result;
}

void simulator_assert_right(const SimulatorSetup *setup, const char *stage, const char *source)
{
    SimulatorResult result = simulator_check_module(setup, test_glsl(stage, source));
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s\n%s: %s", source, result.verdict == SIMULATOR_WRONG ? "wrong" : "not run",
                 result.detail);
}

void simulator_assert_random(const SimulatorSetup *setup, uint64_t first, unsigned count)
{
    for (uint64_t seed = first; seed < first + count; seed++)
        simulator_assert_right(setup, "comp", random_shader(seed, RANDOM_ALL, RANDOM_STATEMENTS));
}
