/* A rejected module while it is repaired. Nothing in it is trusted until draft_check_skeleton() has passed.
 */
#pragma once

#include "spirv/grammar.h"
#include "spirv/spirv.h"

typedef ARRAY(uint32_t *) DraftInstructions;

/* In the order of a module. */
typedef enum {
    DRAFT_CAPABILITIES,
    DRAFT_EXTENSIONS,
    DRAFT_IMPORTS,
    DRAFT_MEMORY_MODEL,
    DRAFT_ENTRY_POINTS,
    DRAFT_MODES,
    DRAFT_STRINGS,
    DRAFT_SOURCES, /* and names */
    DRAFT_DECORATIONS,
    DRAFT_CHECKED_DECORATIONS, /* groups, and those with ids: the skeleton keeps them all */
    DRAFT_GLOBALS,
    DRAFT_CODE,
    DRAFT_SECTION_COUNT,
} DraftSection;

typedef struct {
    uint32_t *definition;
    DraftInstructions *body; /* of a function, from OpFunction to OpFunctionEnd */
    uint32_t replacement;    /* the equal type that stands for this one, or 0 */
    uint32_t block;          /* of a label: 1 + its place among the blocks of its function */
    uint32_t last_mention;   /* of a label, as a word of the phi at hand */
    uint32_t stand_in;       /* of a pointer type: a variable for the skeleton to pass to functions */
    bool is_used;            /* by the entry point */
    bool is_running;         /* a function that the walk over the calls has entered and not left */
    bool is_distinct;        /* a pointer type that is announced or has a stride */
} DraftId;

typedef struct {
    Arena *arena;
    uint32_t *header;
    DraftId *ids;
    uint32_t bound, new_bound; /* ids from `bound` on are ours, and have no DraftId */
    bool *is_id;               /* room for the longest instruction */
    uint32_t *entry;
    uint32_t untyped_pointers[2]; /* our types, to a buffer and to shared memory; 0 until needed */
    DraftInstructions sections[DRAFT_SECTION_COUNT];
} Draft;

#define draft_refuse(draft, ...) failure_raise((draft)->arena->failure, VKREFIT_INVALID, __VA_ARGS__)

#define draft_foreach(instruction, list)                                                                     \
    for (uint32_t instruction##_index = 0, *instruction;                                                     \
         instruction##_index < (list)->count && (instruction = (list)->items[instruction##_index]);          \
         instruction##_index++)

/* 0, which is no id, past the end or without an instruction. */
static inline uint32_t draft_word(const uint32_t *instruction, uint32_t index)
{
    return instruction && index < spirv_length(instruction) ? instruction[index] : 0;
}

/* NULL if there is none. */
static inline uint32_t *draft_definition(const Draft *draft, uint32_t id)
{
    return id < draft->bound ? draft->ids[id].definition : NULL;
}

/* The same, and NULL too if it has another opcode. */
static inline uint32_t *draft_find(const Draft *draft, uint32_t id, SpvOp opcode)
{
    uint32_t *definition = draft_definition(draft, id);
    return definition && spirv_opcode(definition) == opcode ? definition : NULL;
}

static inline bool draft_is_variable(const uint32_t *instruction)
{
    return spirv_opcode(instruction) == SpvOpVariable || spirv_opcode(instruction) == SpvOpUntypedVariableKHR;
}

static inline void draft_emit(Draft *draft, uint32_t *instruction)
{
    array_push(draft->arena, &draft->sections[DRAFT_CODE], instruction);
}

/* repair_draft.c */
/* 0 unless `id` is a value. */
uint32_t draft_type_of(const Draft *draft, uint32_t id);
/* The words of each case of an OpSwitch: its literal and its label. */
uint32_t draft_case_words(const Draft *draft, const uint32_t *instruction);
/* Lines, and the instructions of a debug set. */
bool draft_is_debug(const Draft *draft, const uint32_t *instruction);
/* Which words are a result type or an id operand, the labels of a switch aside. Valid until the next call. */
const bool *draft_id_words(Draft *draft, const uint32_t *instruction);
uint32_t *draft_instruction(Draft *draft, SpvOp opcode, const uint32_t *operands, uint32_t count);
#define DRAFT_NEW(draft, opcode, ...)                                                                        \
    draft_instruction(draft, opcode, (uint32_t[]){__VA_ARGS__}, ARRAY_SIZE(((uint32_t[]){__VA_ARGS__})))
/* Adds an instruction to a set, unless one is there with the same opcode and the same words from `first` up
 * to `end`. Returns the one that is in the set. */
uint32_t *draft_intern(Draft *draft, HashSet *set, uint32_t *instruction, uint32_t first, uint32_t end);
/* Leaves one of each set of equal types, arrays and structs aside. */
void draft_merge_types(Draft *draft);
/* Where the entry point's list of variables starts. */
uint32_t draft_interface_word(const Draft *draft);
/* Leaves one entry point, which lists the global variables that are used or are ours. */
void draft_list_interface(Draft *draft);
SpirvModule draft_join(const Draft *draft, Arena *arena);

/* repair_functions.c: fills DRAFT_CODE with what the entry point calls, and marks the ids that it uses. */
void draft_repair_functions(Draft *draft);

/* repair_instructions.c */
void draft_repair_instructions(Draft *draft);

/* repair_features.c: replaces the capabilities, extensions and memory model by those of every skeleton. */
void draft_grant_features(Draft *draft);

/* repair_skeleton.c: has SPIRV-Tools judge the draft, which it spoils. */
void draft_check_skeleton(Draft *draft);
