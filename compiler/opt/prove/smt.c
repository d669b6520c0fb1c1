/* The opcode table's operations as SMT-LIB terms. */
#include "ir/float_bits.h"
#include "opt/prove/prove.h"

#include <inttypes.h>

static void write_float_format(Text *text, unsigned size)
{
    unsigned digits = ir_float_fraction_bits(size) + 1;
    text_format(text, "%u %u", size - digits, digits);
}

static void write_placeholder(Text *text, char letter, const IrEvaluation *operation, unsigned bit)
{
    switch (letter) {
    case 'N': text_format(text, "%u", operation->size); break;
    case 'n': text_format(text, "%u", operation->size - 1); break;
    case 'D': text_format(text, "%u", 2 * operation->size - 1); break;
    case 'R': text_format(text, "%u", operation->result_size); break;
    case 'r': text_format(text, "%u", operation->result_size - 1); break;
    case 'F': write_float_format(text, operation->size); break;
    case 'G': write_float_format(text, operation->result_size); break;
    default: text_format(text, "%u", bit); break;
    }
}

/* See ir/opcode_table.h for the notation. */
static void expand(Text *text, const char *template, const IrEvaluation *operation)
{
    const char *repeated = template;
    unsigned bit = 0;
    for (const char *next = template; *next; next++) {
        if (*next == '$') {
            write_placeholder(text, *++next, operation, bit);
        } else if (*next == '[') {
            repeated = next;
            bit = 0;
        } else if (*next != ']') {
            text_append(text, next, 1);
        } else if (++bit < operation->size) {
            next = repeated;
        }
    }
}

void smt_write_prelude(Text *text, const uint8_t *modes)
{
    for (unsigned size = 16; size <= 64; size *= 2) {
        IrEvaluation sizes = {.size = size};
        expand(text,
               "(define-fun flush$N ((x Float$N)) Float$N "
               "(ite (fp.isSubnormal x) (ite (fp.isNegative x) (_ -zero $F) (_ +zero $F)) x))\n"
               "(define-fun step$N ((x Float$N)) Float$N ",
               &sizes);
        expand(text, modes[size / 32] & IR_FLOAT_FLUSH_DENORMALS ? "(flush$N x))\n" : "x)\n", &sizes);
    }
}

void smt_write_constant(Text *text, RuleType type, uint64_t bits)
{
    if (type.kind == IR_TYPE_FLOAT)
        expand(text, "((_ to_fp $F) ", &(IrEvaluation){.size = type.size});
    text_format(text, "(_ bv%" PRIu64 " %u)%s", bits, type.size, type.kind == IR_TYPE_FLOAT ? ")" : "");
}

const char *smt_operand(Arena *arena, const IrEvaluation *operation, unsigned index, const char *term)
{
    if (!ir_op_is_float(operation->op) || ir_op_table[operation->op].operands[index] != 'f' ||
        !(operation->mode & IR_FLOAT_FLUSH_DENORMALS))
        return term;
    Text flushed = {.arena = arena};
    text_format(&flushed, "(flush%u %s)", operation->size, term);
    return text_string(&flushed);
}

/* Opens a `let` that binds the operands. */
static void bind_operands(Text *text, const IrEvaluation *operation, const char *const *operands)
{
    const IrOpInfo *info = &ir_op_table[operation->op];
    text_format(text, "(let ((rm %s)", operation->result_mode & IR_FLOAT_ROUND_TO_ZERO ? "RTZ" : "RNE");
    for (unsigned i = 0; i < info->operand_count; i++)
        text_format(text, " (%c %s)", 'a' + i, operands[i]);
}

void smt_write_value(Text *text, const IrEvaluation *operation, const char *const *operands)
{
    const IrOpInfo *info = &ir_op_table[operation->op];
    /* A flushed operand stays so when only its sign changes. Not flushing again saves z3 minutes. */
    bool only_signs = operation->op == IR_FNEG || operation->op == IR_FABS;
    bool flushes =
        ir_op_is_float(operation->op) && !only_signs && operation->result_mode & IR_FLOAT_FLUSH_DENORMALS;
    bind_operands(text, operation, operands);
    text_format(text, ") ");
    expand(text, info->result == 'b' ? "(ite " : flushes ? "(flush$R " : "", operation);
    expand(text, info->smt, operation);
    text_format(text, "%s)", info->result == 'b' ? " #b1 #b0)" : flushes ? ")" : "");
}

void smt_write_defined(Text *text, const IrEvaluation *operation, const char *const *operands)
{
    const char *condition = ir_op_table[operation->op].smt_defined;
    if (!condition) {
        text_format(text, "true");
        return;
    }
    bind_operands(text, operation, operands);
    text_format(text, ") ");
    expand(text, condition, operation);
    text_format(text, ")");
}
