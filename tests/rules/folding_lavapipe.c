/* The opcode table's values must be those of a driver. Each operation is spelled in GLSL, apart from the
 * reader, and runs on 32-bit operands that the driver's compiler cannot see. */
#include "differential/lavapipe.h"
#include "ir/float_bits.h"
#include "operation.h"
#include "suites.h"

#include <inttypes.h>
#include <math.h>

enum { CASES = 256, GROUP_SIZE = 64 };

/* a, b, c, d are the operands as bits, x, y, z as floats, and sa, sb as signed integers. */
static const struct {
    IrOp op;
    const char *glsl;
} spellings[] = {
    {IR_FADD, "x + y"},
    {IR_FSUB, "x - y"},
    {IR_FMUL, "x * y"},
    {IR_FDIV, "x / y"},
    {IR_FFMA, "fma(x, y, z)"},
    {IR_FNEG, "-x"},
    {IR_FABS, "abs(x)"},
    {IR_FSAT, "clamp(x, 0.0, 1.0)"},
    {IR_FMIN, "min(x, y)"},
    {IR_FMAX, "max(x, y)"},
    {IR_FSIGN, "sign(x)"},
    {IR_FFLOOR, "floor(x)"},
    {IR_FCEIL, "ceil(x)"},
    {IR_FTRUNC, "trunc(x)"},
    {IR_FROUND_EVEN, "roundEven(x)"},
    {IR_FFRACT, "fract(x)"},
    {IR_FMOD, "mod(x, y)"},
    {IR_FLRP, "mix(x, y, z)"},
    {IR_FSQRT, "sqrt(x)"},
    {IR_FRSQ, "inversesqrt(x)"},
    {IR_FEXP, "exp(x)"},
    {IR_FLOG, "log(x)"},
    {IR_FEXP2, "exp2(x)"},
    {IR_FLOG2, "log2(x)"},
    {IR_FPOW, "pow(x, y)"},
    {IR_FSIN, "sin(x)"},
    {IR_FCOS, "cos(x)"},
    {IR_FEQ, "x == y"},
    {IR_FNEU, "x != y"},
    {IR_FLT, "x < y"},
    {IR_FGE, "x >= y"},
    {IR_IADD, "a + b"},
    {IR_ISUB, "a - b"},
    {IR_IMUL, "a * b"},
    {IR_INEG, "-sa"},
    {IR_IABS, "abs(sa)"},
    {IR_ISIGN, "sign(sa)"},
    {IR_UDIV, "a / b"},
    {IR_IDIV, "sa / sb"},
    {IR_UMOD, "a % b"},
    {IR_IMOD, "sa % sb"},
    {IR_IREM, "sa - sa / sb * sb"},
    {IR_IMIN, "min(sa, sb)"},
    {IR_IMAX, "max(sa, sb)"},
    {IR_UMIN, "min(a, b)"},
    {IR_UMAX, "max(a, b)"},
    {IR_IAND, "a & b"},
    {IR_IOR, "a | b"},
    {IR_IXOR, "a ^ b"},
    {IR_INOT, "~a"},
    {IR_ISHL, "a << b"},
    {IR_ISHR, "sa >> b"},
    {IR_USHR, "a >> b"},
    {IR_IEQ, "a == b"},
    {IR_INE, "a != b"},
    {IR_ILT, "sa < sb"},
    {IR_IGE, "sa >= sb"},
    {IR_ULT, "a < b"},
    {IR_UGE, "a >= b"},
    {IR_UBFE, "bitfieldExtract(a, sb, int(c))"},
    {IR_IBFE, "bitfieldExtract(sa, sb, int(c))"},
    {IR_BFI, "bitfieldInsert(a, b, int(c), int(d))"},
    {IR_BIT_REVERSE, "bitfieldReverse(a)"},
    {IR_BIT_COUNT, "bitCount(a)"},
    {IR_FIND_LSB, "findLSB(a)"},
    {IR_UFIND_MSB, "findMSB(a)"},
    {IR_IFIND_MSB, "findMSB(sa)"},
    {IR_BCSEL, "a != 0 ? b : c"},
    {IR_F2I, "int(x)"},
    {IR_F2U, "uint(x)"},
    {IR_I2F, "float(sa)"},
    {IR_U2F, "float(a)"},
    {IR_FRCP, "1.0 / x"},
    {IR_UMUL_HIGH, "high(a, b)"},
    {IR_IMUL_HIGH, "high(sa, sb)"},
};

static SpirvModule build_shader(void)
{
    Text source = {.arena = test_arena()};
    text_format(&source,
                "layout(local_size_x = %d) in;\n"
                "layout(binding = 0) buffer In { uvec4 operands[]; };\n"
                "layout(binding = 1) buffer Out { uint results[]; };\n"
                "uint bits(float v) { return floatBitsToUint(v); }\n"
                "uint bits(uint v) { return v; }\n"
                "uint bits(int v) { return uint(v); }\n"
                "uint bits(bool v) { return uint(v); }\n"
                "uint high(uint p, uint q) { uint h, l; umulExtended(p, q, h, l); return h; }\n"
                "int high(int p, int q) { int h, l; imulExtended(p, q, h, l); return h; }\n"
                "void main() {\n",
                GROUP_SIZE);
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        text_format(&source,
                    "{ uint i = gl_GlobalInvocationID.x + %zu; uvec4 o = operands[i];\n"
                    "  uint a = o.x, b = o.y, c = o.z, d = o.w; int sa = int(a), sb = int(b);\n"
                    "  float x = uintBitsToFloat(a), y = uintBitsToFloat(b), z = uintBitsToFloat(c);\n"
                    "  results[i] = bits(%s); }\n",
                    i * CASES, spellings[i].glsl);
    text_format(&source, "}\n");
    return test_glsl("comp", source.items);
}

static bool is_loose(IrOp op)
{
    return ir_op_has(op, IR_OP_APPROXIMATE) || op == IR_FFMA || op == IR_FFRACT;
}

/* Vulkan lets a device flush denormals, and bounds approximations only near zero. */
static bool has_known_result(const Operation *operation)
{
    const IrEvaluation *evaluation = &operation->evaluation;
    for (unsigned i = 0; i < ir_op_operand_count(evaluation->op); i++) {
        double value = ir_float_from_bits(evaluation->operands[i], 32);
        if (operation->operands[i].kind == IR_TYPE_FLOAT &&
            (ir_float_flush(evaluation->operands[i], 32) != evaluation->operands[i] ||
             (is_loose(evaluation->op) && !(fabs(value) < 8 && fabs(value) > 0.01))))
            return false;
    }
    /* Before VK_KHR_maintenance8, OpSMod of a negative number is undefined. */
    if (evaluation->op == IR_IMOD && (evaluation->operands[0] | evaluation->operands[1]) >> 31)
        return false;
    uint64_t result;
    return ir_evaluate(evaluation, &result) &&
           (operation->result.kind != IR_TYPE_FLOAT || ir_float_flush(result, 32) == result);
}

static Operation draw(uint64_t *seed, IrOp op)
{
    Operation operation;
    do {
        operation = random_operation(seed, op);
        operation.evaluation.mode = operation.evaluation.result_mode = 0;
    } while (operation.evaluation.size != 32 || (ir_op_is_conversion(op) && operation.result.size != 32) ||
             !has_known_result(&operation));
    return operation;
}

/* Without SignedZeroInfNanPreserve a device need not keep the sign of a zero. */
static bool agree(const Operation *operation, uint64_t folded, uint32_t computed)
{
    if (operation->result.kind != IR_TYPE_FLOAT)
        return folded == computed;
    double expected = ir_float_from_bits(folded, 32), actual = ir_float_from_bits(computed, 32);
    double tolerance = is_loose(operation->evaluation.op) ? 1e-4 * MAX(1, fabs(expected)) : 0;
    return expected == actual || isnan(expected) || fabs(expected - actual) <= tolerance;
}

TEST(folding_agrees_with_lavapipe)
{
    if (!lavapipe_is_available()) {
        print_message("lavapipe is not installed\n");
        skip();
    }
    Arena *arena = test_arena();
    size_t count = ARRAY_SIZE(spellings) * CASES;
    Operation *cases = arena_array(arena, Operation, count);
    uint32_t *operands = arena_array(arena, uint32_t, 4 * count),
             *results = arena_array(arena, uint32_t, count);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        cases[i] = draw(&seed, spellings[i / CASES].op);
        for (unsigned operand = 0; operand < 4; operand++)
            operands[4 * i + operand] = cases[i].evaluation.operands[operand];
    }
    LavapipeBuffer buffers[] = {{operands, 4 * count * sizeof *operands, false},
                                {results, count * sizeof *results, false}};
    lavapipe_run(build_shader(), buffers, ARRAY_SIZE(buffers), CASES / GROUP_SIZE);

    unsigned wrong = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t folded;
        ir_evaluate(&cases[i].evaluation, &folded);
        if (!agree(&cases[i], folded, results[i]) && wrong++ < 40)
            print_error("%s is 0x%" PRIx64 ", but 0x%x on lavapipe\n",
                        describe_operation(&cases[i].evaluation), folded, results[i]);
    }
    assert_int_equal(wrong, 0);
}

int test_folding_against_lavapipe(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(folding_agrees_with_lavapipe)};
    return cmocka_run_group_tests_name("folding against lavapipe", tests, NULL, NULL);
}
