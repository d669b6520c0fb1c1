/* The encoder, the decoder and the listing, against known words and against Mesa's. */
#include "adreno/isa.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *print(const AdrenoInstruction *instruction)
{
    Text text = {.arena = test_arena()};
    adreno_print(&text, instruction);
    return text_string(&text);
}

static void assert_word(AdrenoInstruction instruction, uint64_t expected, const char *text)
{
    uint64_t word;
    assert_true(adreno_encode(&instruction, &word));
    assert_int_equal(word, expected);
    assert_true(adreno_decode(word, &instruction));
    assert_string_equal(print(&instruction), text);
}

static AdrenoOperand full(unsigned number)
{
    return adreno_register(number, false);
}

static void encodes_each_category(void **state)
{
    (void)state;
    AdrenoOperand not_p0_y = {.kind = OPERAND_REGISTER, .value = A6_P0 + 1, .negate = true};
    assert_word((AdrenoInstruction){A6_BR, .flags = A6_JP, .offset = -3, .sources = {not_p0_y}},
                0x08b00000fffffffd, "(jp)br !p0.y, #-3");
    assert_word((AdrenoInstruction){A6_MOV, .type = A6_F16, .source_type = A6_F32, .mode = A6_ROUND_TO_EVEN,
                                    .destination = adreno_register(5, true), .sources = {full(9)}},
                0x2084000500000009, "cov.f32f16 (even)hr1.y, r2.y");
    assert_word((AdrenoInstruction){A6_MUL_F, .nops = 2, .flags = A6_SAT, .destination = full(1),
                                    .sources = {{.kind = OPERAND_FLOAT, .value = 5},
                                                {.kind = OPERAND_CONST, .value = 6}}},
                0x4078040110062805, "(nop2) mul.f (sat)r0.y, (pi), c1.z");
    assert_word((AdrenoInstruction){A6_MAD_F32, .flags = A6_SS, .destination = full(0),
                                    .sources = {full(1), full(2), full(3)}},
                0x6381100000030001, "(ss)mad.f32 r0.x, r0.y, r0.z, r0.w");
    assert_word((AdrenoInstruction){A6_RSQ, .destination = full(2), .sources = {full(7)}}, 0x8030000200000007,
                "rsq r0.z, r1.w");
    assert_word((AdrenoInstruction){A6_SAM, .type = A6_F32, .mode = A6_TEXTURE_IMMEDIATE, .write_mask = 5,
                                    .base = 3, .texture = 2, .sampler = 1, .flags = A6_EXTENDED,
                                    .destination = full(4), .sources = {full(0)}},
                0xa0c89504c4280001, "sam.base3 (f32)(xz)r1.x, r0.x, s#1, t#2");
    assert_word((AdrenoInstruction){A6_STP, .type = A6_U32, .last_component = 1, .offset = -4092,
                                    .sources = {full(8), full(3)}},
                0xc146110402802006, "stp.u32 p[r2.x-4092], r0.w, 2");
    assert_word((AdrenoInstruction){A6_BAR, .flags = A6_FENCE_GLOBAL | A6_SY}, 0xf042000000000000,
                "(sy)bar.g");
}

static void refuses_what_does_not_fit(void **state)
{
    (void)state;
    const AdrenoInstruction misfits[] = {
        {A6_ADD_U, .destination = full(0), .sources = {full(0), adreno_immediate(1024, false)}},
        {A6_MAD_F32, .destination = full(0), .sources = {full(0), {.kind = OPERAND_CONST}, full(0)}},
        {A6_MAD_F32, .destination = full(0), .sources = {adreno_immediate(1, false), full(0), full(0)}},
        {A6_LDL, .offset = 4096, .destination = full(0), .sources = {full(0)}},
        {A6_STL, .offset = -4097, .sources = {full(0), full(0)}},
        {A6_LDIB, .flags = A6_HAS_OFFSET, .offset = 128, .destination = full(0),
         .sources = {full(0), {0}, adreno_immediate(0, false)}},
        {A6_SAM, .mode = A6_TEXTURE_IMMEDIATE, .texture = 16, .flags = A6_EXTENDED, .destination = full(0),
         .sources = {full(0)}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(misfits); i++) {
        uint64_t word;
        assert_false(adreno_encode(&misfits[i], &word));
    }
}

static void every_opcode_decodes_to_itself(void **state)
{
    (void)state;
    for (unsigned opcode = 0; opcode < A6_OPCODE_COUNT; opcode++) {
        AdrenoOperand source = full(adreno_category(opcode) ? 0 : A6_P0);
        AdrenoInstruction instruction = {opcode, .mode = 1, .destination = full(0),
                                         .sources = {source, source, source}};
        uint64_t word;
        assert_true(adreno_encode(&instruction, &word));
        assert_true(adreno_decode(word, &instruction));
        assert_int_equal(instruction.opcode, opcode);
    }
}

static FILE *open_vectors(const char *name)
{
    const char *folder = getenv("VKREFIT_ADRENO_VECTORS");
    if (!folder) {
        print_message("VKREFIT_ADRENO_VECTORS is not set\n");
        skip();
    }
    FILE *file = fopen(test_format("%s/%s", folder, name), "r");
    assert_non_null(file);
    return file;
}

/* Each line is a word that Turnip compiled, a tab, and Mesa's text for it. */
static void agrees_with_mesa(void **state)
{
    (void)state;
    FILE *file = open_vectors("vectors.tsv");
    unsigned compared = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (line[0] == '#')
            continue;
        line[strcspn(line, "\n")] = 0;
        char *text;
        uint64_t word = strtoull(line, &text, 16);
        AdrenoInstruction instruction;
        if (adreno_decode(word, &instruction)) {
            assert_word(instruction, word, text + 1);
            compared++;
        } else {
            assert_contains(text, "dp4acc"); /* the one opcode there that the table lacks */
        }
    }
    fclose(file);
    assert_true(compared > 0);
}

/* Mutated words reach fields that Turnip leaves at zero, but also bits that mean nothing. */
static void names_the_opcodes_of_mutated_words(void **state)
{
    (void)state;
    FILE *file = open_vectors("vectors-synthetic.tsv");
    unsigned decoded = 0, equal = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = 0;
        char *text;
        AdrenoInstruction instruction;
        if (line[0] == '#' || !adreno_decode(strtoull(line, &text, 16), &instruction))
            continue;
        if (instruction.opcode != A6_MOV)
            assert_contains(text, adreno_opcodes[instruction.opcode].name);
        decoded++;
        equal += !strcmp(print(&instruction), text + 1);
    }
    fclose(file);
    assert_true(decoded > 0 && equal >= decoded * 0.98);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodes_each_category),
        cmocka_unit_test(refuses_what_does_not_fit),
        cmocka_unit_test(every_opcode_decodes_to_itself),
        cmocka_unit_test(agrees_with_mesa),
        cmocka_unit_test(names_the_opcodes_of_mutated_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
