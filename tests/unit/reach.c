#include <regex.h>

#include "base/memory.h"
#include "grow/expression.h"
#include "grow/literals.h"
#include "probe/records.h"
#include "unit.h"

static void list_literal(void *out, const char *text, size_t length, bool is_expression) {
    fprintf(out, "%c<%.*s>", is_expression ? 'e' : 's', (int)length, text);
}

static void assert_literals(const char *source, bool is_javascript, const char *expected) {
    struct memory_stream stream;
    FREED char *copy = memory_string(source);
    literals_each(copy, strlen(copy), is_javascript, list_literal, memory_open(&stream));
    FREED char *found = memory_close(&stream);
    assert_string_equal(found, expected);
}

TEST(a_scripts_strings_and_expressions_are_found_and_its_comments_are_not) {
    assert_literals("# it's\nx = 'a\\n' + b\"#c\" + r'\\d' + '[a-z]+'\n", false,
                    "s<a\n>s<#c>e<\\d>e<[a-z]+>");
    assert_literals("p = r'''\n  [ a]+  # blanks\n  \\ b'''", false, "e<[ a]+\\ b>");
    assert_literals("// it's\na = b / c / d; /* 'no' */ e(/[/]x\\//g, `t`); return /y/", true,
                    "e<[/]x\\/>s<t>e<y>");
}

// glibc's own matcher is the judge, so these keep to the syntax that it shares.
TEST(a_sample_matches_however_often_its_loop_goes_round) {
    static const char *const expressions[] = {"^a(b|cd)*e$", "^\\([^)]*\\)$",
                                              "^x{2,}[0-9a-f]+(\\.y?)+$", "^\\s*(\\w+=[^;]*;)+$"};
    struct dice dice = {1};
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        regex_t compiled;
        assert_int_equal(regcomp(&compiled, expressions[i], REG_EXTENDED), 0);
        for (int round = 0; round < 200; round++) {
            struct expression_sample sample =
                expression_sample(expressions[i], strlen(expressions[i]), &dice);
            assert_true(sample.loop_start < sample.loop_end);
            FREED char *text = memory_format("%.*s%.*s", (int)sample.loop_end, sample.text,
                                             (int)(sample.length - sample.loop_start),
                                             sample.text + sample.loop_start);
            if (regexec(&compiled, text, 0, NULL, 0) != 0)
                fail_msg("%s doesn't match '%s'", expressions[i], text);
        }
        regfree(&compiled);
    }
}

static void sample_literal(void *dice, const char *text, size_t length, bool is_expression) {
    (void)is_expression;
    FREED char *alone = memory_zeroed(length + !length, 1);
    struct expression_sample sample = expression_sample(memcpy(alone, text, length), length, dice);
    assert_true(sample.loop_start <= sample.loop_end && sample.loop_end <= sample.length);
}

TEST(any_text_can_be_read_as_a_script_and_as_an_expression) {
    static const char alphabet[] = "'\"`/\\\\()[]{}|*+?^$<=!:,-#\n 1xur";
    struct dice dice = {1};
    for (int round = 0; round < 20000; round++) {
        size_t size = random_bits() % 60;
        FREED char *source = memory_zeroed(size + 1, 1);
        for (size_t i = 0; i < size; i++)
            source[i] = alphabet[random_bits() % (sizeof alphabet - 1)];
        sample_literal(&dice, source, size, true);
        literals_each(source, size, round % 2, sample_literal, &dice);
    }
}

// Records have a tag, perhaps a length, and random bytes.
TEST(the_one_record_with_a_rare_tag_is_odd) {
    for (size_t width = 0; width <= 4; width = width ? 2 * width : 1) {
        FREED uint8_t *data = memory_zeroed(40000, 1);
        size_t size = 37;
        size_t odd = 0;
        for (int record = 0; record < 1000; record++) {
            size_t length = width ? 4 + random_bits() % 12 : 14;
            odd = record == 613 ? size : odd;
            data[size++] = (uint8_t)(record == 613 ? 9 : 1 + random_bits() % 3);
            data[size] = width ? (uint8_t)length : 0;
            for (size += width + !width; length--;)
                data[size++] = (uint8_t)random_bits();
        }
        struct records records = records_find(data, size);
        assert_in_range(records.count, 900, 1100);
        bool is_found = false;
        for (size_t i = 0; i < records.odd_count; i++)
            is_found |= records.odd[i] == odd;
        assert_true(is_found);
    }
}

RUN(T(a_scripts_strings_and_expressions_are_found_and_its_comments_are_not),
    T(a_sample_matches_however_often_its_loop_goes_round),
    T(any_text_can_be_read_as_a_script_and_as_an_expression),
    T(the_one_record_with_a_rare_tag_is_odd))
