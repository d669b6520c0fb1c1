/* A copy of a private array loads all of it and then stores all of it. If no register file could hold that
 * much, this loads each piece again just before it is stored, and leaves the first loads dead. */
#include "backend/lower/passes.h"

enum {
    LARGEST_HELD = 960, /* bytes of an array that is left alone */
    BATCH = 8,          /* stores whose loads go together, and so share a wait */
};

/* The note of a load from scratch is its position. */
typedef struct {
    const Lowering *lowering;
    uint32_t *last_stores;    /* by variable: a position */
    uint32_t last_wild_store; /* that may have gone anywhere */
    IrValue *batch_start;
    uint32_t batch_position, batch_size;
} Streamer;

static bool is_scratch(const IrValue *instruction, LowerIntrinsic id)
{
    return lower_id(instruction) == id && lower_access(instruction).space == LOWER_SPACE_SCRATCH;
}

static uint32_t last_byte(const LowerAccess *access)
{
    return access->size * access->count - 1;
}

/* A merged access may reach from one variable into the next. */
static uint32_t variable_of(const Streamer *streamer, const LowerAccess *access, uint32_t byte)
{
    return lower_variable_at(&streamer->lowering->scratch_starts,
                             access->constant_offset + (uint32_t)access->offset->bits + byte);
}

static bool can_load_again(const Streamer *streamer, const IrValue *load)
{
    if (load->block != streamer->batch_start->block || !is_scratch(load, LOWER_LOAD) ||
        load->note.number > streamer->batch_position)
        return false;
    LowerAccess access = lower_access(load);
    if (access.offset->op != IR_CONSTANT)
        return false;
    const Words *starts = &streamer->lowering->scratch_starts;
    uint32_t variable = variable_of(streamer, &access, 0);
    uint32_t end =
        variable + 1 < starts->count ? starts->items[variable + 1] : streamer->lowering->scratch_size;
    return end > starts->items[variable] + LARGEST_HELD &&
           variable == variable_of(streamer, &access, last_byte(&access)) &&
           load->note.number > MAX(streamer->last_stores[variable], streamer->last_wild_store);
}

static bool load_data_again(const Streamer *streamer, IrValue *store)
{
    IrValue *original = NULL, *copy = NULL;
    for (uint32_t i = 0; i < store->operand_count; i++) {
        IrValue *data = ir_operand(store, i), *load = data->op == IR_EXTRACT ? ir_operand(data, 0) : data;
        if (!can_load_again(streamer, load))
            continue;
        if (load != original) {
            original = load;
            copy = ir_clone_value(streamer->lowering->shader, load);
            copy->note.number = UINT32_MAX;
            ir_insert(store->block, streamer->batch_start, copy);
        }
        IrBuilder builder = ir_builder_before(streamer->batch_start);
        ir_set_operand(store, i, data == load ? copy : ir_extract(&builder, copy, data->member));
    }
    return copy;
}

static bool visit_store(Streamer *streamer, IrValue *store, uint32_t position)
{
    if (!streamer->batch_size++) {
        streamer->batch_start = store;
        streamer->batch_position = position;
    }
    bool is_copy = load_data_again(streamer, store);
    if (!is_copy || streamer->batch_size == BATCH)
        streamer->batch_size = 0;
    LowerAccess access = lower_access(store);
    const Words *starts = &streamer->lowering->scratch_starts;
    if (access.offset->op == IR_CONSTANT) {
        streamer->last_stores[variable_of(streamer, &access, 0)] = position;
        streamer->last_stores[variable_of(streamer, &access, last_byte(&access))] = position;
    } else if (access.limit != UINT32_MAX) {
        uint32_t last = lower_variable_at(starts, access.limit - 1);
        streamer->last_stores[last] = position;
        streamer->last_stores[MIN(last, lower_variable_at(starts, access.constant_offset))] = position;
    } else {
        streamer->last_wild_store = position;
    }
    return is_copy;
}

bool lower_stream_copies(Lowering *lowering)
{
    if (lowering->scratch_size <= LARGEST_HELD)
        return false;
    Streamer streamer = {lowering, .last_stores = arena_array(lowering->shader->scratch, uint32_t,
                                                              lowering->scratch_starts.count)};
    uint32_t position = 0;
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        streamer.batch_size = 0;
        ir_foreach_instruction (instruction, block) {
            instruction->note.number = ++position;
            if (is_scratch(instruction, LOWER_STORE))
                progress |= visit_store(&streamer, instruction, position);
        }
    }
    return progress;
}
