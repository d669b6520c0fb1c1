/* A parsed rule, as the index, the matcher and the prover see it. docs/rules.md has the syntax. */
#pragma once

#include "opt/rules.h"

enum {
    RULE_MAX_NODES = 160,
    RULE_MAX_COMMUTATIVE = 12, /* in a pattern, each of which doubles the ways to match it */
    RULE_MAX_CONDITIONS = 8,
    RULE_FLOAT_MODES = IR_FLOAT_FLUSH_DENORMALS | IR_FLOAT_ROUND_TO_ZERO,
};

typedef enum {
    RULE_OPERATION,
    RULE_VARIABLE,
    /* Literals. */
    RULE_INTEGER, /* also true and false */
    RULE_FLOAT,
    RULE_INT_MIN,
    RULE_INT_MAX,
    RULE_BITS, /* the rule's size */
    RULE_TOP_BIT,
} RuleForm;

typedef enum {
    RULE_GUARD_ONCE = 1 << 0,
    RULE_GUARD_CONST = 1 << 1,
    RULE_GUARD_VARYING = 1 << 2,
    RULE_GUARD_UNSATURATED = 1 << 3,
} RuleGuard;

/* A set of sizes is the sum of its members; a set of kinds has one bit for each IrTypeKind. */
enum {
    RULE_FLOAT_SIZES = 16 | 32 | 64,
    RULE_INT_SIZES = 8 | RULE_FLOAT_SIZES,
    RULE_ALL_SIZES = 1 | RULE_INT_SIZES,
    RULE_KIND_BOOL = 1 << IR_TYPE_BOOL,
    RULE_KIND_INT = 1 << IR_TYPE_INT,
    RULE_KIND_FLOAT = 1 << IR_TYPE_FLOAT,
    RULE_ALL_KINDS = RULE_KIND_BOOL | RULE_KIND_INT | RULE_KIND_FLOAT,
};

/* Nodes refer to each other by their place in the rule. */
typedef struct {
    uint8_t form; /* RuleForm */
    uint8_t op;   /* IrOp */
    uint8_t operands[IR_MAX_ARITHMETIC_OPERANDS];
    uint8_t guards;       /* RuleGuard bits */
    uint8_t kinds, sizes; /* that it may have */
    /* The first node with the same kind, the same size, and the same value. */
    uint8_t kind_leader, size_leader, first_equal;
    uint32_t column;
    union {
        const char *name;
        uint64_t integer; /* sign-extended */
        double number;
    };
} RuleNode;

typedef struct {
    const char *name; /* first, as the key of a set */
    const char *file;
    uint32_t line;
    uint32_t index;
    uint32_t counter; /* the index of the last rule of this name */
    RulePhase phase;

    /* Each after its operands: the pattern's nodes, the replacement's, then the conditions'. */
    RuleNode *nodes;
    uint8_t node_count;
    uint8_t pattern, replacement; /* the roots */
    uint8_t conditions[RULE_MAX_CONDITIONS], condition_count;
    const char *condition_texts[RULE_MAX_CONDITIONS];
    const uint8_t *preorder; /* the pattern's nodes, each before its operands */
    uint8_t sizing;          /* the node whose size is the rule's */

    uint8_t needs; /* IrFreedom bits */
    uint8_t modes; /* those of RULE_FLOAT_MODES in which it holds too */
    bool is_required;
    bool has_float_arithmetic;
    OptOptions if_set[3], if_clear[3]; /* by the rule's size: 16, 32, 64 */
} Rule;

typedef ARRAY(Rule *) Rules;
typedef struct RuleIndex RuleIndex;

struct RuleSet {
    Rules rules;
    uint32_t user_rule_count;                  /* they come first */
    RuleIndex *user_indexes[RULE_PHASE_COUNT]; /* NULL where the user has no rule */
    RuleIndex *built_in_indexes[RULE_PHASE_COUNT];
};

extern const VkrefitRuleFile rules_built_in_files[];
extern const size_t rules_built_in_file_count;

/* Appends the file's rules, or raises VKREFIT_INVALID. */
void rules_parse(Arena *arena, const VkrefitRuleFile *file, Rules *rules);
/* The same for several files, without the built-in ones. */
Rules rules_parse_files(Arena *arena, const VkrefitRuleFile *files, size_t file_count);
_Noreturn void rule_error(Arena *arena, const Rule *rule, uint32_t column, const char *format, ...)
    PRINTF_LIKE(4);
/* Narrows the nodes' kinds and sizes, and fills in what follows from them. */
void rule_infer_types(Arena *arena, Rule *rule);

static inline bool rule_node_is_literal(const RuleNode *node)
{
    return node->form >= RULE_INTEGER;
}

/* Whether the node is a variable's first mention. */
static inline bool rule_declares_variable(const Rule *rule, unsigned node)
{
    return rule->nodes[node].form == RULE_VARIABLE && rule->nodes[node].first_equal == node;
}

/* A condition's first node. */
static inline unsigned rule_condition_start(const Rule *rule, unsigned condition)
{
    return (condition ? rule->conditions[condition - 1] : rule->replacement) + 1;
}

/* As they are written in a clause. */
const char *rule_freedom_names(Arena *arena, unsigned bits);
const char *rule_option_name(OptOption option);

uint64_t rule_literal_bits(const RuleNode *literal, unsigned size, unsigned rule_size);

/* A node's type in one use of a rule. */
typedef struct {
    uint8_t kind; /* IrTypeKind */
    uint8_t size;
} RuleType;

/* Given the types of the pattern's nodes, fills in the others'. Returns false if the rule excludes them. */
bool rule_complete_types(const Rule *rule, RuleType *types);

/* Of a literal, given the types of all nodes. */
static inline uint64_t rule_node_bits(const Rule *rule, const RuleType *types, unsigned node)
{
    return rule_literal_bits(&rule->nodes[node], types[node].size, types[rule->sizing].size);
}

/* Whether the node converts a type to itself. That is never an instruction, so it copies bits. */
static inline bool rule_node_is_idle_conversion(const Rule *rule, const RuleType *types, unsigned index)
{
    const RuleNode *node = &rule->nodes[index];
    RuleType source = types[node->operands[0]];
    return node->form == RULE_OPERATION && ir_op_is_conversion(node->op) &&
           source.kind == types[index].kind && source.size == types[index].size;
}

/* Of `modes`, which are those for 16, 32 and 64 bits. */
static inline unsigned rule_type_mode(RuleType type, const uint8_t *modes)
{
    return type.kind == IR_TYPE_FLOAT ? modes[type.size / 32] : 0;
}

/* ---- What a rule does (shape.c) ---- */

bool rule_op_rounds(IrOp op);
unsigned rule_count_operations(const Rule *rule, unsigned first, unsigned last, IrOp op);
bool rule_pattern_has_float_arithmetic(const Rule *rule);
/* Whether the replacement makes a multiply-add where there was none, or a multiplication out of one. */
bool rule_fuses_or_splits(const Rule *rule);
/* Whether the replacement does float arithmetic on a variable that reaches the pattern's result without. */
bool rule_computes_with_moved_bits(const Rule *rule);
