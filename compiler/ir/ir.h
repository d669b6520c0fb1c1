/* The SSA IR that all three outputs are made from: shaders, functions, blocks and values. */
#pragma once

#include "ir/opcodes.h"
#include "ir/origin.h"
#include "ir/type.h"
#include "util/hash_set.h"

typedef struct IrBlock IrBlock;
typedef struct IrFunction IrFunction;

typedef enum {
    IR_FLAG_NO_CONTRACTION = 1 << 0,
    IR_FLAG_RELAXED = 1 << 1,
    IR_FLAG_NON_UNIFORM = 1 << 2,
    IR_FLAG_PINNED = 1 << 3,    /* must keep its float arithmetic: see opt_pin_arithmetic() */
    IR_FLAG_IN_BOUNDS = 1 << 4, /* OpInBoundsAccessChain */
    IR_FLAG_VOLATILE = 1 << 5,  /* an access that must stay, or a variable whose every access must */
    IR_FLAG_READ_ONLY = 1 << 6, /* a variable that nothing can change while the shader runs */
    IR_FLAG_COHERENT = 1 << 7,  /* an access to memory that may be decorated Coherent or Volatile */
} IrFlag;

/* What the module lets a compiler assume of one float instruction, as in SPIR-V's fast-math mode. */
typedef enum {
    IR_FREEDOM_NNAN = 1 << 0,
    IR_FREEDOM_NINF = 1 << 1,
    IR_FREEDOM_NSZ = 1 << 2,
    IR_FREEDOM_RECIP = 1 << 3,
    IR_FREEDOM_CONTRACT = 1 << 4,
    IR_FREEDOM_REASSOC = 1 << 5,
    IR_FREEDOM_ALL = (1 << 6) - 1,
    /* For the writer of a module with SPV_KHR_float_controls2; no rule needs them. */
    IR_FREEDOM_REORDER = 1 << 6,    /* AllowReassoc, which is less than a rule's `reassoc` */
    IR_FREEDOM_BY_DEFAULT = 1 << 7, /* the instruction has no fast-math mode of its own */
} IrFreedom;

/* An instruction with none of these may be removed, merged with its equal and run speculatively. */
typedef enum {
    IR_EFFECT_READS = 1 << 0,      /* depends on memory or state that may change */
    IR_EFFECT_WRITES = 1 << 1,     /* has a side effect: stays, and in order with all that reads or writes */
    IR_EFFECT_CONVERGENT = 1 << 2, /* depends on which invocations run it: stays in its control flow */
    IR_EFFECT_GUARDED = 1 << 3,    /* may fault or be costly, so must not run where it did not */
    IR_EFFECT_ANY = (1 << 4) - 1,
} IrEffect;

typedef struct {
    const char *name;
    uint8_t effects; /* IrEffect bits */
    uint16_t id;     /* for the table's owner */
} IrIntrinsicInfo;

enum { IR_INTRINSIC_LITERALS = 8 };

/* An operation of the code generators. Two are equal if all of this and their operands are. */
typedef struct {
    const IrIntrinsicInfo *info;
    uint32_t literals[IR_INTRINSIC_LITERALS];
} IrIntrinsic;

typedef struct IrUse {
    IrValue *value;
    IrValue *user;
    struct IrUse *next, **link; /* in value->uses */
} IrUse;

/* A constant, variable, parameter or instruction. */
struct IrValue {
    uint16_t op;      /* IrOp */
    uint8_t flags;    /* IrFlag bits */
    uint8_t freedoms; /* IrFreedom bits */
    uint32_t index;   /* below shader->value_count, never reused: the key of a pass's side tables */
    uint32_t origin;  /* in shader->source */
    uint32_t operand_count;
    IrUse *operands;
    IrUse *uses;
    const IrType *type; /* signless; void if there is no result */
    IrBlock *block;     /* NULL outside blocks, and once removed */
    IrValue *previous, *next;
    union {
        uint64_t bits; /* zero-extended; a boolean is 0 or 1 */
        uint32_t member;
        const IrSpirvForm *spirv;
        const IrIntrinsic *intrinsic;
        IrFunction *function;
        const uint64_t *cases;
        const IrType *named_type; /* also an untyped variable's data type, or NULL */
        const char *string;
    };
    /* `type` with the module's sign. Binding for opaque instructions and parameters, else a hint or NULL. */
    const IrType *declared_type;
    const IrAnnotations *annotations; /* beyond `flags` and `freedoms`, or NULL, as for all arithmetic */
    /* A pass's own; garbage when the pass starts. */
    union {
        uint32_t number;
        IrValue *value;
        void *data;
    } note;
};

typedef ARRAY(IrValue *) IrValues;
typedef ARRAY(IrBlock *) IrBlocks;

typedef enum { IR_NO_CONSTRUCT, IR_SELECTION, IR_LOOP } IrConstruct;

/* Phis, then other instructions, then one terminator. Control flow obeys SPIR-V's structure rules, except
 * that unreachable blocks are left out: a header's `merge` or `continue_target` is then NULL. */
struct IrBlock {
    IrFunction *function;
    IrValue *first, *last;
    IrBlocks successors;   /* a switch may name a block twice; a branch does not */
    IrBlocks predecessors; /* each once */
    uint32_t origin;       /* in shader->source: says how often the block runs */

    IrConstruct construct; /* that this block heads */
    IrBlock *merge, *continue_target;
    Words control; /* the selection or loop control mask and its literals; empty for None */

    /* From ir_order_blocks(). */
    uint32_t index;        /* in function->blocks */
    IrBlock *dominator;    /* immediate; NULL for the first block */
    uint32_t enter, leave; /* a block dominates those whose interval lies within its own */
    IrBlock *header;       /* of the innermost construct around this block; not a header's own */
    IrBlock *loop;         /* likewise, of the innermost loop */
    bool in_continue;      /* inside the continue construct of some loop */
};

struct IrFunction {
    IrShader *shader;
    IrFunction *previous, *next;
    uint32_t index;
    IrBlocks blocks; /* the entry is first, and has no predecessor */
    bool is_ordered; /* cleared by every change to blocks or edges */
    IrValues parameters;
    const IrType *return_type; /* as declared */
    uint32_t control;
    const IrAnnotations *annotations;
};

typedef struct {
    SpvExecutionMode mode;
    uint32_t literal_count;
    const uint32_t *literals;
    IrValues operands; /* of OpExecutionModeId */
} IrExecutionMode;

typedef struct {
    IrValue *variable;
    int32_t member; /* of a block, or IR_NO_MEMBER */
} IrInput;

typedef ARRAY(IrInput) IrInputs;

typedef struct {
    VkrefitStage stage;
    SpvExecutionModel model;
    const char *name;
    IrFunction *function;
    IrValues interface; /* the writer skips those that have left shader->variables */
    ARRAY(IrExecutionMode) modes;
    IrInputs sample_inputs; /* those whose use switches sample shading on: the writer keeps a read of each */
} IrEntryPoint;

struct IrShader {
    Arena *arena;
    Arena *scratch; /* a pass's own; reset between passes */

    ARRAY(IrEntryPoint) entry_points; /* one, unless the caller kept them all */
    IrFunction *functions;
    IrValues variables;          /* global; all are written, used or not */
    IrValues open_constants;     /* specialization constants, each after those that it needs */
    IrValues reflection;         /* non-semantic instructions outside functions */
    IrValue *workgroup_size;     /* the constant decorated WorkgroupSize, or NULL */
    uint8_t float_modes[3];      /* see ir_float_mode() */
    uint8_t default_freedoms[3]; /* of instructions on floats of 16, 32 and 64 bits */
    bool has_fast_math_defaults; /* they come from FPFastMathDefault, and not from Vulkan */
    bool has_is_nan, has_is_inf; /* the module had OpIsNan or OpIsInf, so the writer keeps one */

    uint32_t version, generator;
    SpvAddressingModel addressing_model;
    SpvMemoryModel memory_model;
    uint32_t handle_bits; /* from OpSamplerImageAddressingModeNV, or 0 */
    Words capabilities;
    ARRAY(const char *) extensions;
    uint32_t source_language, source_version;
    IrSource source;

    uint32_t value_count, type_count, function_count;
    HashSet interned_types, interned_values;
    const IrType *basic_types[IR_TYPE_FLOAT + 1][4][IR_MAX_LANES];
};

#define ir_fail(shader, status, ...) failure_raise((shader)->arena->failure, status, __VA_ARGS__)
#define ir_unsupported(shader, ...) ir_fail(shader, VKREFIT_UNSUPPORTED, __VA_ARGS__)
#define ir_internal_error(shader, ...) ir_fail(shader, VKREFIT_FAILED, "internal error: " __VA_ARGS__)

/* ---- Shaders and functions ---- */

IrShader *ir_new_shader(Arena *arena, Arena *scratch);
IrFunction *ir_new_function(IrShader *shader, const IrType *return_type);
/* The function must have no caller left. */
void ir_remove_function(IrFunction *function);
bool ir_has_capability(const IrShader *shader, SpvCapability capability);
const IrExecutionMode *ir_find_mode(const IrEntryPoint *entry, SpvExecutionMode mode);

/* IrFloatMode bits for floats of 16, 32 or 64 bits. */
static inline unsigned ir_float_mode(const IrShader *shader, unsigned bit_size)
{
    return shader->float_modes[bit_size / 32];
}

/* ---- Constants: equal ones are one value ---- */

/* A scalar, or a vector with `bits` in each lane. Excess high bits are dropped. */
IrValue *ir_constant(IrShader *shader, const IrType *type, uint64_t bits);
IrValue *ir_float_constant(IrShader *shader, const IrType *type, double value);
/* Each member is a closed constant; a vector's undefined lanes become zero. */
IrValue *ir_composite_constant(IrShader *shader, const IrType *type, IrValue *const *members);
IrValue *ir_zero(IrShader *shader, const IrType *type);
IrValue *ir_undefined(IrShader *shader, const IrType *type);

/* ---- Values ---- */

/* A value in no block, whose operands are still NULL. */
IrValue *ir_new_value(IrShader *shader, IrOp op, const IrType *type, uint32_t operand_count);
/* A copy in no block, with the same operands. */
IrValue *ir_clone_value(IrShader *shader, const IrValue *original);
void ir_set_operand(IrValue *user, uint32_t index, IrValue *value);
/* For the functions of cfg.h, which keep phis in step with edges. */
void ir_append_phi_operand(IrShader *shader, IrValue *phi, IrValue *value);
/* Puts `instruction` in front of `before`, or last in `block` if that is NULL. */
void ir_insert(IrBlock *block, IrValue *before, IrValue *instruction);
/* Takes an instruction out of its block, operands intact, so that it can be inserted elsewhere. */
void ir_unlink(IrValue *instruction);
/* Unlinks an instruction and gives up its operands. For terminators see ir_remove_terminator(). */
void ir_remove(IrValue *instruction);
void ir_replace_uses(IrValue *value, IrValue *replacement);
/* ir_replace_uses(), then ir_remove(). */
void ir_replace(IrValue *instruction, IrValue *replacement);

/* IrEffect bits. */
unsigned ir_effects(const IrValue *instruction);
/* What a chain of IR_ACCESS and IR_COPY starts from: often an IR_VARIABLE. */
IrValue *ir_pointer_root(IrValue *pointer);
/* The scalar that is in every lane of a constant or constructed vector, or NULL. A scalar gives itself. */
IrValue *ir_splat_source(IrValue *value);

static inline IrValue *ir_operand(const IrValue *value, uint32_t index)
{
    return value->operands[index].value;
}

static inline bool ir_has_one_use(const IrValue *value)
{
    return value->uses && !value->uses->next;
}

/* Whether it may be a member of a composite constant. An open specialization constant may not. */
static inline bool ir_is_closed_constant(const IrValue *value)
{
    return value->op == IR_CONSTANT || value->op == IR_NULL || value->op == IR_UNDEFINED;
}

/* Of a constant scalar (any lane) or vector. */
static inline uint64_t ir_lane_bits(const IrValue *constant, unsigned lane)
{
    return constant->operand_count ? ir_operand(constant, lane)->bits : constant->bits;
}

static inline bool ir_is_constant(const IrValue *value, uint64_t bits)
{
    return value->op == IR_CONSTANT && value->bits == bits;
}

/* `number` is a GLSLstd450. */
static inline bool ir_is_glsl(const IrValue *value, uint32_t number)
{
    return value->op == IR_SPIRV && value->spirv->is_glsl && value->spirv->set_opcode == number;
}

static inline bool ir_is_spirv(const IrValue *value, SpvOp opcode)
{
    return (value->op == IR_SPIRV || value->op == IR_EXIT) && value->spirv->opcode == opcode;
}

/* Its operands are the base's type, the base, in the last two forms an element, and the indices. */
static inline bool ir_is_untyped_access(const IrValue *value)
{
    return ir_is_spirv(value, SpvOpUntypedAccessChainKHR) ||
           ir_is_spirv(value, SpvOpUntypedInBoundsAccessChainKHR) ||
           ir_is_spirv(value, SpvOpUntypedPtrAccessChainKHR) ||
           ir_is_spirv(value, SpvOpUntypedInBoundsPtrAccessChainKHR);
}

/* What a variable holds; void for an untyped one that does not say, such as a descriptor heap. */
static inline const IrType *ir_variable_type(const IrValue *variable)
{
    return variable->named_type ? variable->named_type : variable->type->element;
}

/* ---- Iteration ---- */

#define ir_foreach_function(function, shader)                                                                \
    for (IrFunction *function = (shader)->functions; function; function = function->next)

static inline IrBlock *ir_block_at(const IrFunction *function, uint32_t index)
{
    return index < function->blocks.count ? function->blocks.items[index] : NULL;
}

/* Also visits blocks that are added on the way. */
#define ir_foreach_block(block, owner)                                                                       \
    for (IrBlock *block = ir_block_at(owner, 0); block; block = ir_block_at(owner, block->index + 1))

#define ir_foreach_block_reverse(block, owner)                                                               \
    for (IrBlock *block = ir_block_at(owner, (owner)->blocks.count - 1); block;                              \
         block = ir_block_at(owner, block->index - 1))

#define ir_foreach_instruction(instruction, block)                                                           \
    for (IrValue *instruction = (block)->first; instruction; instruction = instruction->next)

/* In the loops below, the current item (and no later one) may be removed or changed. */
#define IR_FOREACH_SAFE(Type, item, start, step, condition)                                                  \
    for (Type *item = (start), *item##_following;                                                            \
         item && (condition) && (item##_following = item->step, true); item = item##_following)

#define ir_foreach_instruction_safe(instruction, block)                                                      \
    IR_FOREACH_SAFE(IrValue, instruction, (block)->first, next, true)
#define ir_foreach_instruction_reverse(instruction, block)                                                   \
    IR_FOREACH_SAFE(IrValue, instruction, (block)->last, previous, true)
#define ir_foreach_phi(phi, block) IR_FOREACH_SAFE(IrValue, phi, (block)->first, next, phi->op == IR_PHI)
#define ir_foreach_use(use, used) IR_FOREACH_SAFE(IrUse, use, (used)->uses, next, true)
