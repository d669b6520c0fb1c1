/* Inserts s_waitcnt.
 *
 * The chip does not track the results of memory instructions; it only counts those outstanding (the ISA
 * guide, "Data Dependency Resolution"). Vector loads finish in order, and so do accesses to shared memory, so
 * a wait can leave later ones running. Scalar loads finish in any order. An export reads its VGPRs and exec
 * late. */
#include "amd/program.h"

#include <string.h>

enum { NEWEST = 63 };

/* For each register, 0 if nothing is pending, else NEWEST less the number of later instructions on the same
 * counter, but at least 1. So where paths meet, the greater number is the stricter. */
typedef struct {
    uint8_t vector_loads[AMD_VGPR_COUNT];
    uint8_t shared_loads[AMD_VGPR_COUNT];
    uint8_t scalar_loads[AMD_ZERO];
    uint8_t exported[AMD_VGPR_COUNT];
    /* Whether anything of the kind may be outstanding, with or without a result. */
    uint8_t has_vector_load, has_vector_store, has_shared_access, has_export;
    uint8_t padding[12]; /* to whole vectors, so that the compiler vectorizes join() */
} Pending;

static const AmdWait no_wait = {AMD_MAX_VM_COUNT, AMD_MAX_EXPORT_COUNT, AMD_MAX_LGKM_COUNT};

static void lower_count(uint8_t *count, uint8_t pending)
{
    if (pending)
        *count = MIN(*count, NEWEST - pending);
}

static void wait_for_range(const Pending *pending, AmdWait *wait, MachineOperand range, bool is_write)
{
    for (unsigned reg = range.reg; reg < range.reg + range.size; reg++) {
        if (range.file == AMD_SCALAR_FILE) {
            lower_count(&wait->lgkm, pending->scalar_loads[reg]);
            continue;
        }
        lower_count(&wait->vm, pending->vector_loads[reg]);
        lower_count(&wait->lgkm, pending->shared_loads[reg]);
        if (is_write)
            lower_count(&wait->export, pending->exported[reg]);
    }
}

static AmdWait needed_wait(const Pending *pending, const MachineInstruction *instruction)
{
    AmdWait wait = no_wait;
    machine_foreach_operand (operand, instruction) {
        if (machine_is_register(operand))
            wait_for_range(pending, &wait, *operand, false);
    }
    machine_foreach_definition (definition, instruction)
        wait_for_range(pending, &wait, machine_register(definition->file, definition->reg, definition->size),
                       true);
    if (instruction->writes & AMD_ORDER_EXEC && pending->has_export)
        wait.export = 0;
    if (amd_opcode(instruction) == AMD_FENCE) {
        unsigned order = amd_fields(instruction)->immediate;
        if (order & AMD_ORDER_SHARED && pending->has_shared_access)
            wait.lgkm = 0;
        if (order & AMD_ORDER_MEMORY && pending->has_vector_load)
            wait.vm = 0;
    }
    return wait;
}

/* Loads that were issued together arrive together, so one wait may as well serve the next few readers. */
static AmdWait with_next_readers(const Pending *pending, const MachineInstruction *instruction, AmdWait wait)
{
    enum { READERS = 3, LOADS = 2 };
    AmdWait own = wait;
    for (unsigned i = 0;
         i < READERS && (instruction = instruction->next) && amd_is_vector_alu(amd_format(instruction));
         i++) {
        AmdWait next = needed_wait(pending, instruction);
        if (own.vm != no_wait.vm && next.vm + LOADS >= own.vm)
            wait.vm = MIN(wait.vm, next.vm);
        if (own.lgkm != no_wait.lgkm && next.lgkm + LOADS >= own.lgkm)
            wait.lgkm = MIN(wait.lgkm, next.lgkm);
    }
    return wait;
}

static void finish_older(uint8_t *registers, unsigned count)
{
    uint8_t newest_finished = NEWEST - count;
    for (unsigned reg = 0; reg < AMD_VGPR_COUNT; reg++)
        registers[reg] = registers[reg] <= newest_finished ? 0 : registers[reg];
}

static void apply_wait(Pending *pending, AmdWait wait)
{
    if (wait.vm != no_wait.vm)
        finish_older(pending->vector_loads, wait.vm);
    if (wait.lgkm != no_wait.lgkm)
        finish_older(pending->shared_loads, wait.lgkm);
    if (wait.vm == 0)
        pending->has_vector_load = false;
    if (wait.lgkm == 0) {
        memset(pending->scalar_loads, 0, sizeof pending->scalar_loads);
        pending->has_shared_access = false;
    }
    if (wait.export == 0) {
        memset(pending->exported, 0, sizeof pending->exported);
        pending->has_export = false;
    }
}

static void age(uint8_t *registers)
{
    for (unsigned reg = 0; reg < AMD_VGPR_COUNT; reg++)
        registers[reg] -= registers[reg] > 1;
}

static void await_result(uint8_t *registers, const MachineInstruction *instruction)
{
    if (instruction->definition_count)
        memset(registers + instruction->definitions[0].reg, NEWEST, instruction->definitions[0].size);
}

static void issue(Pending *pending, const MachineInstruction *instruction)
{
    AmdFormat format = amd_format(instruction);
    if (format == AMD_SMEM) {
        await_result(pending->scalar_loads, instruction);
    } else if (format == AMD_DS) {
        age(pending->shared_loads);
        await_result(pending->shared_loads, instruction);
        pending->has_shared_access = true;
    } else if (amd_is_vector_memory(format) && instruction->definition_count) {
        age(pending->vector_loads);
        await_result(pending->vector_loads, instruction);
        pending->has_vector_load = true;
    } else if (amd_is_vector_memory(format) && instruction->operand_count) {
        pending->has_vector_store = true; /* these have a counter of their own */
    } else if (format == AMD_EXP_FORMAT) {
        machine_foreach_operand (operand, instruction) {
            if (machine_is_register(operand))
                pending->exported[operand->reg] = NEWEST;
        }
        pending->has_export = true;
    }
}

static void insert_wait(MachineInstruction *instruction, AmdWait wait)
{
    if (!instruction->previous || amd_opcode(instruction->previous) != AMD_S_WAITCNT) {
        MachineBuilder builder = machine_before(instruction);
        amd_fields(amd_emit_immediate(&builder, AMD_S_WAITCNT, 0))->wait = no_wait;
    }
    AmdWait *old = &amd_fields(instruction->previous)->wait;
    *old = (AmdWait){MIN(old->vm, wait.vm), MIN(old->export, wait.export), MIN(old->lgkm, wait.lgkm)};
}

static void transfer(void *context, MachineBlock *block, void *state)
{
    (void)context;
    Pending *pending = state;
    machine_foreach_instruction (instruction, block) {
        unsigned opcode = amd_opcode(instruction);
        if (opcode == AMD_S_WAITCNT)
            apply_wait(pending, amd_fields(instruction)->wait);
        if (opcode == AMD_S_WAITCNT_VSCNT)
            pending->has_vector_store = false;
        AmdWait wait = needed_wait(pending, instruction);
        if (wait.vm != no_wait.vm || wait.export != no_wait.export || wait.lgkm != no_wait.lgkm) {
            wait = with_next_readers(pending, instruction, wait);
            insert_wait(instruction, wait);
            apply_wait(pending, wait);
        }
        if (opcode == AMD_FENCE && amd_fields(instruction)->immediate & AMD_ORDER_MEMORY &&
            pending->has_vector_store) {
            MachineBuilder builder = machine_before(instruction);
            amd_emit_list(&builder, AMD_S_WAITCNT_VSCNT, amd_sgpr(AMD_NULL, 1), NULL, 0);
            pending->has_vector_store = false;
        }
        issue(pending, instruction);
    }
}

static bool join(void *context, void *restrict state, const void *restrict incoming)
{
    (void)context;
    uint8_t *bytes = state, changes = 0;
    const uint8_t *others = incoming;
    for (size_t i = 0; i < sizeof(Pending); i++) {
        uint8_t stricter = MAX(bytes[i], others[i]);
        changes |= stricter ^ bytes[i];
        bytes[i] = stricter;
    }
    return changes;
}

void amd_insert_waits(AmdProgram *program)
{
    machine_flow_forward(program->machine,
                         &(MachineFlow){.state_size = sizeof(Pending), .transfer = transfer, .join = join});
    machine_foreach_block (block, program->machine) {
        machine_foreach_instruction_safe (instruction, block) {
            if (amd_opcode(instruction) == AMD_FENCE)
                machine_remove(instruction);
        }
    }
}
