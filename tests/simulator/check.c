/* Runs a program and the reference on several sets of inputs. */
#include "simulator/world.h"

#include "compiler.h"
#include "differential/random_shader.h"
#include "program.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>

enum { WANTED_RUNS = 2, MOST_RACE_ROUNDS = 6, MOST_INVOCATIONS = 1024, RANDOM_STATEMENTS = 30 };
enum { MOST_STAGES = 5, PATCH_SIZE = 4, MOST_PRIMITIVES = 23, FEW_PRIMITIVES = 3 };

typedef struct {
    SpirvModule module;
    const void *program; /* NULL if it is merged into a later one */
    uint32_t subgroup_size;
    const BackendJob *copy;
} CheckedStage;

/* One stage, or a row that starts with a draw's stages or a mesh shader and may end in a fragment shader. */
typedef struct {
    const SimulatorSetup *setup;
    const CheckedStage *given;
    size_t count;
    bool ignores_varyings;

    Failure failure;
    Arena arena, scratch, run_arena;
    ReferenceStage stages[MOST_STAGES];
    size_t draw_stages; /* the first so many run together */
    unsigned style;
    SimulatorResult result;
} Check;

static const Target *target_of(const SimulatorSetup *setup)
{
    return setup->unlisted ? setup->unlisted : compiler_find_target(setup->target);
}

static bool has_workgroup(VkrefitStage stage)
{
    return stage == VKREFIT_STAGE_COMPUTE || stage == VKREFIT_STAGE_TASK || stage == VKREFIT_STAGE_MESH;
}

static void read_stage(Check *check, const CheckedStage *given, ReferenceStage *stage)
{
    const Target *target = target_of(check->setup);
    stage->shader =
        spirv_read_for_target(&check->arena, &check->scratch, &given->module, &(VkrefitStageInfo){0},
                              target ? target->descriptor_sizes : TEST_DESCRIPTOR_SIZES);
    stage->modes = modes_find(stage->shader);
    const IrEntryPoint *entry = &stage->shader->entry_points.items[0];
    const IrExecutionMode *literal = ir_find_mode(entry, SpvExecutionModeLocalSize),
                          *by_id = ir_find_mode(entry, SpvExecutionModeLocalSizeId);
    Simulation *simulation = &stage->simulation;
    *simulation = (Simulation){
        .stage = entry->stage,
        .invocation_count = 1,
        .subgroup_size = given->subgroup_size,
        .workgroup_size = {1, 1, 1},
        .arena = &check->run_arena,
        .observer = check->setup->observer,
        .has_square_quads = ir_find_mode(entry, SpvExecutionModeDerivativeGroupQuadsKHR),
    };
    if (entry->stage > VKREFIT_STAGE_COMPUTE)
        simulator_skip(simulation, "the harness lacks the %s stage", vkrefit_stage_name(entry->stage));
    for (unsigned axis = 0; axis < 3 && has_workgroup(entry->stage); axis++) {
        const IrValue *built_in = stage->shader->workgroup_size;
        simulation->workgroup_size[axis] = built_in ? ir_lane_bits(built_in, axis)
                                           : by_id  ? by_id->operands.items[axis]->bits
                                                    : literal->literals[axis];
        simulation->invocation_count *= simulation->workgroup_size[axis];
    }
    if (simulation->invocation_count - 1 >= MOST_INVOCATIONS)
        simulator_skip(simulation, "the workgroup is too large");
}

/* The vertices of what a stage reads, given the stage before it. */
static uint32_t input_vertices(const Check *check, const ReferenceStage *stage)
{
    uint32_t points = check->setup->state.patch_control_points;
    if (stage->simulation.stage == VKREFIT_STAGE_GEOMETRY)
        return stage->modes.input_vertices;
    if (stage->simulation.stage == VKREFIT_STAGE_TESS_EVALUATION && stage->modes.output_vertices)
        return stage->modes.output_vertices;
    return points && points != VKREFIT_DYNAMIC ? points : PATCH_SIZE;
}

static void connect_stage(Check *check, ReferenceStage *stage, ReferenceStage *before)
{
    VkrefitStage kind = stage->simulation.stage;
    if (kind < VKREFIT_STAGE_TESS_CONTROL || kind > VKREFIT_STAGE_GEOMETRY)
        return;
    stage->producer = before ? before->simulation.stage : VKREFIT_STAGE_ANY;
    if (stage->producer == VKREFIT_STAGE_TESS_CONTROL)
        before->modes = modes_join_tessellation(before->modes, &stage->modes);
    if (kind != VKREFIT_STAGE_GEOMETRY)
        stage->modes = modes_join_tessellation(
            stage->modes, stage->producer == VKREFIT_STAGE_TESS_CONTROL ? &before->modes : NULL);
    stage->input_vertices = input_vertices(check, stage);
    stage->primitives_per_id = 1;
    if (stage->producer != VKREFIT_STAGE_TESS_EVALUATION)
        return;
    if (stage->input_vertices != before->modes.primitive_vertices)
        simulator_skip(&stage->simulation, "the geometry shader does not take what the tessellator makes");
    stage->primitives_per_id = SIMULATOR_TESS_POINTS / stage->input_vertices;
}

static void read_stages(void *argument)
{
    Check *check = argument;
    bool is_draw = false;
    size_t before_fragments = 0;
    for (size_t i = 0; i < check->count; i++) {
        ReferenceStage *stage = &check->stages[i];
        read_stage(check, &check->given[i], stage);
        connect_stage(check, stage, i ? stage - 1 : NULL);
        before_fragments += stage->simulation.stage != VKREFIT_STAGE_FRAGMENT;
        is_draw |=
            stage->input_vertices || ir_find_mode(&stage->shader->entry_points.items[0], SpvExecutionModeXfb);
    }
    check->draw_stages = is_draw ? before_fragments : 0;
    if (check->draw_stages && !check->setup->run_stages)
        simulator_skip(&check->stages->simulation, "the target's simulator runs no draws");
    for (size_t i = 0; i < check->count; i++) {
        ReferenceStage *stage = &check->stages[i];
        stage->is_last = i + 1 >= before_fragments;
        stage->feeds_rasterizer =
            i + 1 == before_fragments && stage->simulation.stage != VKREFIT_STAGE_TESS_CONTROL;
        stage->knows_lanes = i >= check->draw_stages;
        stage->lanes_per_primitive =
            stage->simulation.stage == VKREFIT_STAGE_TESS_EVALUATION ? SIMULATOR_TESS_POINTS
            : stage->simulation.stage == VKREFIT_STAGE_GEOMETRY      ? stage->modes.invocations
                                                                     : stage->modes.output_vertices;
        if (stage->input_vertices && !stage->lanes_per_primitive)
            simulator_skip(&stage->simulation, "no stage gives the size of a patch");
    }
}

static SimulatorDraw choose_draw(const Check *check, const WorldStyle *style)
{
    const ReferenceStage *first = check->stages, *reader = first->input_vertices ? first : first + 1;
    uint32_t topology = check->setup->state.primitive_vertices;
    return (SimulatorDraw){
        .first = first->simulation.stage,
        .primitive_count =
            style->graphics_invocations == 64 && !style->is_displaced ? MOST_PRIMITIVES : FEW_PRIMITIVES,
        .primitive_vertices = reader < first + check->draw_stages       ? reader->input_vertices
                              : topology && topology != VKREFIT_DYNAMIC ? topology
                                                                        : 3,
    };
}

static void size_stage(Check *check, ReferenceStage *stage, const WorldStyle *style)
{
    Simulation *simulation = &stage->simulation;
    uint32_t views = check->setup->state.view_mask;
    simulation->view = !views ? 0 : style->is_displaced ? 31 - __builtin_clz(views) : __builtin_ctz(views);
    simulation->helpers =
        simulation->stage == VKREFIT_STAGE_FRAGMENT && style->is_displaced ? UINT64_C(0x0e00600100b00420) : 0;
    if (stage < check->stages + check->draw_stages) {
        simulation->draw = choose_draw(check, style);
        simulation->invocation_count =
            simulation->draw.primitive_count * (stage->input_vertices
                                                    ? stage->primitives_per_id * stage->lanes_per_primitive
                                                    : simulation->draw.primitive_vertices);
    } else if (!has_workgroup(simulation->stage)) {
        simulation->invocation_count =
            style->graphics_invocations - (simulation->stage == VKREFIT_STAGE_VERTEX ? 5 : 0);
    }
}

/* Returns false if it must run again. */
static bool run_reference(Check *check, const WorldStyle *style, HashSet *races)
{
    arena_reset(&check->run_arena);
    if (check->setup->observer)
        check->setup->observer->start(check->setup->observer);
    World *world = arena_new(&check->run_arena, World);
    *world = (World){.seed = check->setup->seed * WORLD_STYLES + check->style,
                     .style = style,
                     .state = &check->setup->state,
                     .is_robust = check->setup->is_robust,
                     .trusts_atomics = check->setup->trusts_atomics,
                     .ignores_varyings = check->ignores_varyings};
    const ReferenceStage *last = &check->stages[check->count - 1];
    if (check->count > 1 && last->simulation.stage == VKREFIT_STAGE_FRAGMENT) {
        world->corners =
            last[-1].simulation.stage == VKREFIT_STAGE_GEOMETRY ? last[-1].modes.primitive_vertices : 3;
        world->ignores_varyings = true;
    }
    bool is_settled = true;
    for (size_t i = 0; i < check->count; i++) {
        check->stages[i].simulation.world = world;
        size_stage(check, &check->stages[i], style);
        is_settled &= reference_run(&check->stages[i], races);
    }
    return is_settled;
}

static void run_machine(Check *check)
{
    const BackendJob *jobs[VKREFIT_STAGE_COUNT] = {0};
    for (size_t i = 0; i < check->count; i++) {
        Simulation *simulation = &check->stages[i].simulation;
        jobs[simulation->stage] = check->given[i].program;
        jobs[SIMULATOR_COPY_SHADER] = check->given[i].copy;
        if (i + 1 == check->draw_stages)
            check->setup->run_stages(simulation, jobs);
        else if (i >= check->draw_stages)
            check->setup->run(simulation, check->given[i].program);
    }
}

static bool take_from_lavapipe(Check *check, Simulation *simulation)
{
    if (!check->draw_stages)
        return world_take_from_lavapipe(simulation, check->stages->shader, check->given->module);
    SpirvModule modules[MOST_STAGES];
    for (size_t i = 0; i < check->draw_stages; i++)
        modules[i] = check->given[i].module;
    return world_take_draw_from_lavapipe(check->stages, modules, check->draw_stages);
}

static void run_once(void *argument)
{
    Check *check = argument;
    Simulation *simulation = &check->stages[check->count - 1].simulation;
    HashSet races = {0};
    for (unsigned rounds = 1; !run_reference(check, &world_styles[check->style], &races); rounds++) {
        if (rounds == MOST_RACE_ROUNDS)
            simulator_skip(simulation, "too many races");
    }
    if (simulation->world->has_doubtful_loop)
        simulator_skip(simulation, "a loop depends on an unknown value");

    run_machine(check);
    uint32_t compared = world_compare(simulation, "the interpreter", &check->result.unjudged);
    if (!compared)
        simulator_skip(simulation, "no result is known well enough to compare");
    if (check->setup->uses_lavapipe && !check->result.matches_lavapipe &&
        take_from_lavapipe(check, simulation))
        check->result.matches_lavapipe = world_compare(simulation, "lavapipe", &(uint32_t){0});
    check->result.compared += compared;
    SimulatorObserver *observer = simulation->world->has_doubtful_branch ? NULL : check->setup->observer;
    for (size_t i = 0; observer && i < check->count; i++) {
        if (check->given[i].program)
            observer->finish(observer, check->given[i].program);
    }
}

static void take_failure(SimulatorResult *result, VkrefitStatus status, const char *prefix,
                         const char *reason)
{
    result->verdict = status == VKREFIT_FAILED ? SIMULATOR_WRONG : SIMULATOR_NOT_RUN;
    snprintf(result->detail, sizeof result->detail, "%s%.900s", prefix, reason);
}

static SimulatorResult check_row(const SimulatorSetup *setup, const CheckedStage *stages, size_t count,
                                 bool ignores_varyings)
{
    Check check = {.setup = setup, .given = stages, .count = count, .ignores_varyings = ignores_varyings};
    check.arena.failure = check.scratch.failure = check.run_arena.failure = &check.failure;
    unsigned runs = 0;
    bool is_read = failure_guard(&check.failure, read_stages, &check);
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

SimulatorResult simulator_check(const SimulatorSetup *setup, SpirvModule module, const void *program,
                                uint32_t subgroup_size)
{
    return check_row(setup, &(CheckedStage){module, program, subgroup_size, NULL}, 1, false);
}

/* A further run changes the verdict only if it is wrong. */
static void add_result(SimulatorResult *total, SimulatorResult part)
{
    uint32_t compared = total->compared + part.compared, unjudged = total->unjudged + part.unjudged;
    if (total->verdict != SIMULATOR_WRONG && part.verdict == SIMULATOR_WRONG)
        *total = part;
    total->compared = compared;
    total->unjudged = unjudged;
}

static SimulatorResult check_programs(const SimulatorSetup *setup, const SpirvModule *modules, size_t count,
                                      const VkrefitPipeline *pipeline, const VkrefitPrograms *programs)
{
    SimulatorResult result = {0};
    array_foreach (const VkrefitProgram, program, programs) {
        if (program->status != VKREFIT_OK) {
            take_failure(&result, program->status, "not compiled: ", program->reason);
            return result;
        }
    }
    CheckedStage stages[MOST_STAGES];
    for (size_t i = 0; i < count; i++)
        stages[i] =
            (CheckedStage){modules[i], programs_job(programs, i), programs->items[i].subgroup_size, NULL};
    /* A copy shader is a part of its stage, and no other way of running it. */
    bool has_copy = count < programs->count && strcmp(programs->items[count].variant, "copy") == 0;
    if (has_copy)
        stages[programs->items[count].stage_index].copy = programs_job(programs, count);
    /* A mesh shader's payload is made up, so a task shader runs apart. */
    size_t first = count > 1 && vkrefit_stage_result(pipeline, 0)->stage == VKREFIT_STAGE_TASK;
    result = check_row(setup, stages + first, count - first, false);
    if (first)
        add_result(&result, check_row(setup, stages, 1, false));
    for (size_t i = count + has_copy; i < programs->count; i++) {
        const VkrefitProgram *variant = &programs->items[i];
        CheckedStage *stage = &stages[variant->stage_index];
        *stage = (CheckedStage){stage->module, programs_job(programs, i), variant->subgroup_size, NULL};
        add_result(&result, check_row(setup, stages + first, variant->stage_index + 1 - first, true));
    }
    return result;
}

SimulatorResult simulator_check_pipeline(const SimulatorSetup *setup, const SpirvModule *modules,
                                         size_t count)
{
    if (setup->check_module && count == 1)
        return setup->check_module(setup, *modules);
    if (setup->check_module || count > MOST_STAGES)
        return (SimulatorResult){.verdict = SIMULATOR_NOT_RUN, .detail = "not compiled: too many stages"};
    static const VkrefitCompiler *checking;
    if (!checking)
        checking = vkrefit_compiler_create(&(VkrefitCompilerInfo){.check = true}, &(VkrefitError){0});
    VkrefitStageInfo stages[MOST_STAGES];
    for (size_t i = 0; i < count; i++)
        stages[i] = test_stage(modules[i]);
    /* Without a fragment shader, linking would leave no varying to compare. */
    bool links = count > 1 && spirv_find_entry_point(&modules[count - 1], &stages[count - 1]).stage ==
                                  VKREFIT_STAGE_FRAGMENT;
    VkrefitPipeline *pipeline = vkrefit_optimize(
        setup->compiler ? setup->compiler : checking,
        &(VkrefitPipelineInfo){.stages = stages,
                               .stage_count = count,
                               .device.features = setup->is_robust ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0,
                               .state = setup->state,
                               .link = links});
    VkrefitPrograms *programs = program_generate_jobs(
        pipeline, target_of(setup),
        &(VkrefitGenerateInfo){.target = setup->target, .register_limit = setup->register_limit});
    SimulatorResult result = check_programs(setup, modules, count, pipeline, programs);
    vkrefit_programs_destroy(programs);
    vkrefit_pipeline_destroy(pipeline);
    return result;
}

SimulatorResult simulator_check_module(const SimulatorSetup *setup, SpirvModule module)
{
    return simulator_check_pipeline(setup, &module, 1);
}

void simulator_assert_pipeline(const SimulatorSetup *setup, const char *const *stages_and_sources)
{
    SpirvModule modules[MOST_STAGES];
    const char *sources = "";
    size_t count = 0;
    for (const char *const *next = stages_and_sources; *next && count < MOST_STAGES; next += 2) {
        modules[count++] = test_glsl(next[0], next[1]);
        sources = test_format("%s%s\n", sources, next[1]);
    }
    SimulatorResult result = simulator_check_pipeline(setup, modules, count);
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s%s: %s", sources, result.verdict == SIMULATOR_WRONG ? "wrong" : "not run", result.detail);
}

void simulator_assert_right(const SimulatorSetup *setup, const char *stage, const char *source)
{
    simulator_assert_pipeline(setup, (const char *const[]){stage, source, NULL});
}

void simulator_assert_random(const SimulatorSetup *setup, uint64_t first, unsigned count)
{
    for (uint64_t seed = first; seed < first + count; seed++)
        simulator_assert_right(setup, "comp", random_shader(seed, RANDOM_ALL, RANDOM_STATEMENTS));
}
