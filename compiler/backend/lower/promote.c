/* Takes variables out of memory again, once optimizing has shown that nothing reads them
 * or, for scratch and constant data, that their indices are constant. Runs before offsets are folded, while
 * the constant offset of an access still lies in its variable. */
#include "backend/lower/passes.h"
#include "ir/facts.h"

typedef struct {
    uint8_t read_words; /* see touched_words() */
    bool needs_memory;
} Verdict;

/* The variables of one space. */
typedef struct {
    const Words *starts;
    Verdict *verdicts;
} Variables;

static Variables list_variables(const Lowering *lowering, const Words *starts)
{
    /* Blocks with an explicit layout have no start, and count as one. */
    return (Variables){starts, arena_array(lowering->shader->scratch, Verdict, MAX(starts->count, 1))};
}

uint32_t lower_variable_at(const Words *starts, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = starts->count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (starts->items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* NULL for all other instructions. */
static Verdict *find_verdict(const Variables *shared, const Variables *scratch, const IrValue *instruction,
                             LowerAccess *access)
{
    if (!lower_is_access(lower_id(instruction)))
        return NULL;
    *access = lower_access(instruction);
    if (access->space != LOWER_SPACE_SHARED && access->space != LOWER_SPACE_SCRATCH)
        return NULL;
    const Variables *variables = access->space == LOWER_SPACE_SHARED ? shared : scratch;
    return &variables->verdicts[lower_variable_at(variables->starts, access->constant_offset)];
}

/* The words that the access may touch in any row of four, which tells the components of vectors apart. */
static unsigned touched_words(IrFactsCache *cache, const LowerAccess *access)
{
    IrFacts facts = ir_value_facts(cache, access->offset);
    unsigned words = 0;
    for (uint32_t offset = 0; offset < 16; offset++) {
        bool is_possible = !(offset & facts.zeros) && !(~offset & facts.ones & 15);
        for (uint32_t byte = 0; is_possible && byte < access->size * access->count; byte++)
            words |= 1 << (offset + access->constant_offset + byte) / 4 % 4;
    }
    return words;
}

static bool is_constant_word(const Lowering *lowering, const LowerAccess *access)
{
    return access->space == LOWER_SPACE_SCRATCH && access->size == 4 && access->offset->op == IR_CONSTANT &&
           access->offset->bits + access->constant_offset < lowering->scratch_size;
}

static void promote(const Lowering *lowering, IrValue *instruction, const LowerAccess *access,
                    IrValue **words)
{
    IrBuilder builder = ir_builder_before(instruction);
    IrValue **word = &words[(access->offset->bits + access->constant_offset) / 4];
    if (!*word)
        *word = ir_local_variable(lowering->function, access->offset->type);
    ir_replace(instruction, access->id == LOWER_LOAD ? ir_load(&builder, *word)
                                                     : ir_store(&builder, *word, access->data[0]));
}

/* Gives back the memory of the last variables, where they are gone. */
static void shrink(const Variables *variables, uint32_t *size)
{
    const Verdict *verdicts = variables->verdicts;
    for (uint32_t i = variables->starts->count;
         i-- > 0 && !(verdicts[i].read_words && verdicts[i].needs_memory);)
        *size = variables->starts->items[i];
}

static bool fold_constant_data(const Lowering *lowering, IrValue *instruction)
{
    if (lower_id(instruction) != LOWER_LOAD)
        return false;
    LowerAccess access = lower_access(instruction);
    uint64_t word = (access.offset->bits + access.constant_offset) / 4;
    if (access.space != LOWER_SPACE_CONSTANT || access.offset->op != IR_CONSTANT ||
        word >= lowering->constant_data.count)
        return false;
    ir_replace(instruction,
               ir_constant(lowering->shader, instruction->type, lowering->constant_data.items[word]));
    return true;
}

bool lower_promote_memory(Lowering *lowering)
{
    if (!lowering->shared_size && !lowering->scratch_size && !lowering->constant_data.count)
        return false;
    Arena *arena = lowering->shader->scratch;
    Variables shared = list_variables(lowering, &lowering->shared_starts),
              scratch = list_variables(lowering, &lowering->scratch_starts);
    IrFactsCache facts = {.arena = arena};
    IrValues accesses = {0};
    LowerAccess access;
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            Verdict *verdict = find_verdict(&shared, &scratch, instruction, &access);
            if (!verdict) {
                progress |= fold_constant_data(lowering, instruction);
                continue;
            }
            if (access.id != LOWER_STORE)
                verdict->read_words |= touched_words(&facts, &access);
            verdict->needs_memory |= !is_constant_word(lowering, &access);
            array_push(arena, &accesses, instruction);
        }
    }

    IrValue **words = arena_array(arena, IrValue *, lowering->scratch_size / 4 + 1);
    for (uint32_t i = 0; i < accesses.count; i++) {
        const Verdict *verdict = find_verdict(&shared, &scratch, accesses.items[i], &access);
        bool is_needed = access.id != LOWER_STORE || verdict->read_words & touched_words(&facts, &access);
        if (!is_needed)
            ir_remove(accesses.items[i]);
        else if (!verdict->needs_memory)
            promote(lowering, accesses.items[i], &access, words);
        progress |= !is_needed || !verdict->needs_memory;
    }
    shrink(&shared, &lowering->shared_size);
    shrink(&scratch, &lowering->scratch_size);
    return progress;
}
