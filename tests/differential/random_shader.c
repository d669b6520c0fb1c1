#include "differential/random_shader.h"

#include "support/support.h"
#include "util/text.h"

#include <ctype.h>

enum { FUNCTIONS = 3, DEEPEST_STATEMENT = 4, DEEPEST_EXPRESSION = 2 };

typedef struct {
    Text text;
    uint64_t state;
    unsigned features;
    unsigned function; /* may call those before it; FUNCTIONS is main() */
    int statements_left;
    unsigned calls_left;
    unsigned depth, loops;
    bool can_break;
} Generator;

static unsigned pick(Generator *generator, unsigned count)
{
    return test_random(&generator->state) % count;
}

static bool chance(Generator *generator, unsigned feature, unsigned one_in)
{
    return (generator->features & feature) == feature && pick(generator, one_in) == 0;
}

#define PICK(generator, choices) ((choices)[pick(generator, ARRAY_SIZE(choices))])

/* ---- Expressions ---- */

static void expand(Generator *generator, const char *pattern, unsigned depth);

static void write_place(Generator *generator, unsigned depth)
{
    static const char *const plain[] = {"a", "b", "c", "a", "b", "c", "global", "v[#]", "v.y"};
    static const char *const aggregate[] = {"pair.first",     "pair.rest[#]",  "pair.rest[U & 3u]",
                                            "table[#]",       "table[U & 3u]", "v[U & 3u]",
                                            "pair.vector[#]", "other.first",   "global_table[U & 3u]"};
    expand(generator,
           chance(generator, RANDOM_AGGREGATES, 4) ? PICK(generator, aggregate) : PICK(generator, plain),
           MIN(depth, 1));
}

static void write_leaf(Generator *generator)
{
    static const char *const leaves[] = {
        "#u", "#u", "0u", "255u", "0x80000000u", "0xffffffffu", "16u", "uniforms[#].z", "id"};
    if (generator->loops && pick(generator, 4) == 0)
        text_format(&generator->text, "i%u", pick(generator, generator->loops));
    else if (pick(generator, 3))
        expand(generator, PICK(generator, ((const char *[]){"a", "b", "c", "v.x", "v.w", "global"})), 0);
    else
        expand(generator, PICK(generator, leaves), 0);
}

static void write_integer(Generator *generator, unsigned depth)
{
    static const char *const operations[] = {
        "(U + U)",
        "(U + U)",
        "(U - U)",
        "(U * U)",
        "(U & U)",
        "(U | U)",
        "(U ^ U)",
        "(~U)",
        "(0u - U)",
        "(U << (U & 31u))",
        "(U >> (U & 31u))",
        "(U << #u)",
        "uint(int(U) >> #)",
        "min(U, U)",
        "uint(max(int(U), int(U)))",
        "(B ? U : U)",
        "uint(B)",
        "uint(bitCount(U))",
        "bitfieldExtract(U, #, 9)",
        "uint(findMSB(U))",
        "V[#]",
        "P",
        "P",
        "inputs[U & 255u]",
        "outputs[id * 8u + 7u]",
    };
    static const char *const divisions[] = {"(U / (U | 1u))", "(U % (U | 1u))", "(U / 7u)", "(U % 12u)",
                                            "uint(int(U) / 5)"};
    if (!depth || pick(generator, 5) == 0) {
        write_leaf(generator);
    } else if (generator->function && generator->calls_left && chance(generator, RANDOM_CALLS, 10)) {
        generator->calls_left--;
        text_format(&generator->text, "function%u", pick(generator, generator->function));
        expand(generator, "(U, P, v)", depth);
    } else if (chance(generator, RANDOM_FLOATS, 12)) {
        expand(generator, "uint(int(F))", depth);
    } else {
        expand(generator,
               chance(generator, RANDOM_DIVISION, 16) ? PICK(generator, divisions)
                                                      : PICK(generator, operations),
               depth);
    }
}

/* Leaves are at most 32 in size, so two levels of products stay exact. */
static const char *float_pattern(Generator *generator, unsigned depth)
{
    static const char *const leaves[] = {"x", "y", "x", "y", "#.0", "-1.0", "float(c & 31u)"};
    static const char *const operations[] = {
        "(F + F)",      "(F - F)",        "(F * F)",    "(-(F))",
        "abs(F)",       "min(F, F)",      "max(F, F)",  "clamp(F, 0.0, 1.0)",
        "fma(F, F, x)", "floor(F * 0.5)", "(B ? F : F)"};
    return depth ? PICK(generator, operations) : PICK(generator, leaves);
}

static const char *boolean_pattern(Generator *generator, unsigned depth)
{
    static const char *const leaves[] = {"((a & 4u) == 0u)", "(b < c)", "(uniforms[#].x < 9u)", "flag",
                                         "(id > 20u)"};
    static const char *const operations[] = {
        "(U < U)", "((U & 3u) == #u)", "((U & 1u) != 0u)", "(int(U) >= int(U))", "(B && B)", "(B || B)",
        "(!B)",    "(B != B)",         "(#u < two)",       "any(lessThan(V, V))"};
    static const char *const floats[] = {"(F < F)", "(F >= F)", "(F == 0.0 || F == 0.0)", "(F != F)"};
    if (!depth)
        return PICK(generator, leaves);
    return chance(generator, RANDOM_FLOATS, 6) ? PICK(generator, floats) : PICK(generator, operations);
}

static const char *vector_pattern(Generator *generator, unsigned depth)
{
    static const char *const leaves[] = {"v", "v.wzyx", "v.xxzy", "uniforms[#]", "uvec4(#, #, #, 9)"};
    static const char *const operations[] = {
        "(V + V)",           "(V * U)",         "(V ^ V)",  "max(V, V)",
        "uvec4(U, U, V.xw)", "uvec4(V.zyx, U)", "uvec4(U)", "mix(V, V, equal(V, V))"};
    return depth ? PICK(generator, operations) : PICK(generator, leaves);
}

/* Writes `pattern`, with something random for each capital that stands alone: U is an integer, F a float, B a
 * boolean, V a vector and P a place that holds an integer. # is a digit from 0 to 3. */
static void expand(Generator *generator, const char *pattern, unsigned depth)
{
    unsigned inner = depth ? depth - 1 : 0;
    for (const char *at = pattern; *at; at++) {
        bool is_in_name = (at > pattern && isalpha((unsigned char)at[-1])) || isupper((unsigned char)at[1]);
        switch (is_in_name ? 0 : *at) {
        case 'U': write_integer(generator, inner); break;
        case 'F': expand(generator, float_pattern(generator, inner), inner); break;
        case 'B': expand(generator, boolean_pattern(generator, inner), inner); break;
        case 'V': expand(generator, vector_pattern(generator, inner), inner); break;
        case 'P': write_place(generator, inner); break;
        case '#': text_format(&generator->text, "%u", pick(generator, 4)); break;
        default: text_append(&generator->text, at, 1);
        }
    }
}

/* ---- Statements ---- */

static void write_line(Generator *generator, const char *pattern)
{
    text_format(&generator->text, "%*s", 4 + 4 * generator->depth, "");
    expand(generator, pattern, DEEPEST_EXPRESSION + 1);
    text_append(&generator->text, "\n", 1);
}

static const char *return_line(const Generator *generator)
{
    return generator->function < FUNCTIONS ? "return U ^ a ^ c;" : "{ FINISH; return; }";
}

static void write_statement(Generator *generator);

static void write_block(Generator *generator, bool may_leave)
{
    generator->depth++;
    for (unsigned count = pick(generator, 4); count > 0; count--)
        write_statement(generator);
    if (may_leave && chance(generator, RANDOM_RETURNS, generator->function < FUNCTIONS ? 3 : 12))
        write_line(generator, return_line(generator));
    else if (may_leave && generator->can_break && pick(generator, 4) == 0)
        write_line(generator, "break;");
    else if (may_leave && generator->loops && pick(generator, 6) == 0)
        write_line(generator, "continue;");
    generator->depth--;
}

static void write_if(Generator *generator)
{
    write_line(generator, "if (B) {");
    write_block(generator, true);
    if (pick(generator, 2)) {
        write_line(generator, "} else {");
        write_block(generator, true);
    }
    write_line(generator, "}");
}

static void write_switch(Generator *generator)
{
    bool could_break = generator->can_break;
    generator->can_break = true;
    write_line(generator, pick(generator, 4) ? "switch (U & 7u) {" : "switch (two) {");
    unsigned cases = 1 + pick(generator, 4), fallback = pick(generator, 2 * cases), value = 0;
    for (unsigned i = 0; i < cases; i++) {
        value += pick(generator, 4) == 0;
        if (pick(generator, 4) == 0)
            write_line(generator, test_format("case %uu:", value++));
        write_line(generator, i == fallback ? "default:" : test_format("case %uu:", value++));
        bool falls_through = i + 1 < cases && pick(generator, 3) == 0;
        if (pick(generator, 6)) {
            write_line(generator, i == fallback ? "    a++;" : "    b++;");
            write_block(generator, !falls_through);
        }
        if (!falls_through)
            write_line(generator, "    break;");
    }
    write_line(generator, "}");
    generator->can_break = could_break;
}

static void write_loop(Generator *generator)
{
    /* @ is the counter. */
    static const char *const shapes[][2] = {
        {"for (uint @ = 0u; @ < #u; @++) {", "}"},
        {"for (uint @ = 4u; @ > two; @--) {", "}"},
        {"for (uint @ = 0u; @ < (U & 3u); @++) {", "}"},
        {"for (uint @ = 0u; @ < 3u; @++, a += U) {", "}"},
        {"for (uint @ = 0u;;) { if (++@ > 3u) break;", "}"},
        {"{ uint @ = 0u; do {", "} while (++@ < #u); }"},
        {"{ uint @ = 0u; do {", "} while (++@ < 3u && B); }"},
        {"{ uint @ = 0u; do {", "} while (false); }"},
    };
    const char *const *shape = PICK(generator, shapes);
    bool could_break = generator->can_break;
    for (unsigned part = 0; part < 2; part++) {
        Text line = {.arena = test_arena()};
        for (const char *at = shape[part]; *at; at++)
            *at == '@' ? text_format(&line, "i%u", generator->loops) : text_append(&line, at, 1);
        write_line(generator, text_string(&line));
        if (part == 1)
            break;
        generator->loops++;
        generator->can_break = true;
        write_statement(generator);
        write_block(generator, pick(generator, 4) == 0);
        generator->loops--;
    }
    generator->can_break = could_break;
}

static void write_statement(Generator *generator)
{
    static const char *const plain[] = {
        "P = U;",  "P += U;",      "P ^= U;",   "P += U;",
        "v += V;", "v.zx = V.xy;", "flag = B;", "outputs[id * 8u + 7u] += U;"};
    static const char *const floats[] = {"x = clamp(F, -32.0, 32.0);", "y = clamp(F, -32.0, 32.0);"};
    static const char *const aggregates[] = {"other = pair;", "if (B) pair = other;", "pair.rest = table;",
                                             "table = uint[4](U, b, c, #u);", "pair.vector = V;"};
    bool can_nest = generator->statements_left-- > 0 && generator->depth < DEEPEST_STATEMENT;
    if (can_nest && pick(generator, generator->depth ? 3 : 4) == 0)
        write_if(generator);
    else if (can_nest && generator->loops < 2 && chance(generator, RANDOM_LOOPS, 5))
        write_loop(generator);
    else if (can_nest && chance(generator, RANDOM_SWITCHES, 9))
        write_switch(generator);
    else if (chance(generator, RANDOM_SUBGROUPS, 3))
        write_line(generator, "global = global * 257u + subgroupBallot(true).x;");
    else if (chance(generator, RANDOM_FLOATS, 7))
        write_line(generator, PICK(generator, floats));
    else
        write_line(generator, chance(generator, RANDOM_AGGREGATES, 8) ? PICK(generator, aggregates)
                                                                      : PICK(generator, plain));
}

/* ---- The shader ---- */

static const char preamble[] =
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) readonly buffer Inputs { uint inputs[256]; };\n"
    "layout(binding = 1) buffer Outputs { uint outputs[512]; };\n"
    "layout(binding = 2) uniform Uniforms { uvec4 uniforms[4]; };\n"
    "struct Pair { uint first; uint rest[4]; uvec4 vector; };\n"
    "uint global = 5u, global_table[4] = uint[4](1u, 2u, 3u, 4u);\n"
    "#define id gl_LocalInvocationIndex\n"
    "#define LOCALS uint two = 2u, c = inputs[id + 64u], table[4] = uint[4](a, 7u, c, b); \\\n"
    "    bool flag = (c & 8u) == 0u; float x = float(a & 15u), y = -3.0; \\\n"
    "    Pair pair = Pair(b, table, v), other = pair\n"
    "#define FINISH outputs[id * 8u] = a; outputs[id * 8u + 1u] = b; outputs[id * 8u + 2u] = c ^ global; \\\n"
    "    outputs[id * 8u + 3u] = v.x + 3u * v.y; outputs[id * 8u + 4u] = v.z + uint(flag); \\\n"
    "    outputs[id * 8u + 5u] = pair.first + pair.rest[1] + table[2] + global_table[3]; \\\n"
    "    outputs[id * 8u + 6u] = uint(int(x + 64.0 * y))\n";

static void write_function(Generator *generator, unsigned function, unsigned statements)
{
    generator->function = function;
    generator->statements_left = statements;
    generator->calls_left = function < FUNCTIONS ? 1 : 2 + statements / 8;
    if (function < FUNCTIONS)
        text_format(&generator->text, "uint function%u(uint a, inout uint b, uvec4 v)\n{\n", function);
    else
        text_format(&generator->text, "void main()\n{\n    uint a = inputs[id], b = inputs[id + 128u];\n"
                                      "    uvec4 v = uvec4(a, b, id, 1u);\n");
    write_line(generator, "LOCALS;");
    while (generator->statements_left > 0)
        write_statement(generator);
    write_line(generator, return_line(generator));
    text_format(&generator->text, "}\n");
}

const char *random_shader(uint64_t seed, unsigned features, unsigned statements)
{
    Generator generator = {.text = {.arena = test_arena()}, .state = seed, .features = features};
    const char *extensions =
        features & RANDOM_SUBGROUPS ? "#extension GL_KHR_shader_subgroup_ballot : require\n" : "";
    text_format(&generator.text, "#version 460\n%s%s", extensions, preamble);
    for (unsigned function = 0; features & RANDOM_CALLS && function < FUNCTIONS; function++)
        write_function(&generator, function, MIN(statements / 5, 12));
    write_function(&generator, FUNCTIONS, features & RANDOM_CALLS ? statements / 2 : statements);
    return text_string(&generator.text);
}

void random_words(uint64_t seed, uint32_t *words, unsigned count)
{
    static const uint32_t extremes[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0xffff, 0x10000, 0xffffff};
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = test_random(&seed);
        if (bits >> 62 == 0)
            words[i] = bits % 16;
        else
            words[i] = bits >> 61 == 2 ? extremes[bits % ARRAY_SIZE(extremes)] : (uint32_t)bits;
    }
}
