#include "base/budget_file.h"

#include "base/memory.h"
#include "base/quote.h"
#include "unit.h"

static bool parse(struct budget *budget, const char *text) {
    FREED char *copy = memory_string(text);
    *budget = (struct budget){0};
    FILE *real_stderr = stderr;
    stderr = fopen("/dev/null", "w");
    bool is_parsed = budget_parse(budget, "test", copy, strlen(copy));
    fclose(stderr);
    stderr = real_stderr;
    return is_parsed;
}

TEST(lines_as_people_type_them) {
    const char *same[] = {"FUZZBUDGET_BYTES=1536", " export\tFUZZBUDGET_BYTES = 1.5 kib # note\r\n",
                          "\xef\xbb\xbf#\rFUZZBUDGET_BYTES='1536'\r",
                          "FUZZBUDGET_BYTES=1\nFUZZBUDGET_BYTES=\"1.5K\"  \n\n"};
    struct budget budget;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(parse(&budget, same[i]));
        assert_int_equal(budget.settings.bytes, 1536);
    }
    const char *bad[] = {"BYTES=1", "FUZZBUDGET_BYTES",     "FUZZBUDGET_BYTES='1",
                         "=1",      "FUZZBUDGET_BYTES=1#2", "FUZZBUDGET_BYTES: 1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse(&budget, bad[i]));
}

TEST(what_is_written_reads_back) {
    for (int i = 0; i < 3000; i++) {
        char what[12];
        random_text(what, sizeof what, "a '\"\\#$=");
        struct budget budget = {0};
        budget_force(&budget, SETTING_INDEX_what, what);
        struct memory_stream stream;
        budget_write(memory_open(&stream), &budget, "");
        FREED char *text = memory_close(&stream);
        assert_true(parse(&budget, text));
        assert_string_equal(budget.given[SETTING_INDEX_what], what);
    }
}

TEST(any_text_becomes_printable) {
    for (int i = 0; i < 20000; i++) {
        char text[10];
        random_text(text, sizeof text, "a\n\x7f\xc3\xa9\xe2\x82\xed\xa0\xf4\x90\xc0\x80\xff");
        FREED char *printable = quote_printable(text);
        assert_true(quote_is_printable(printable));
        assert_int_equal(quote_is_printable(text), !strcmp(text, printable));
    }
    assert_true(quote_is_printable("é€😀"));
    assert_false(quote_is_printable("\xed\xa0\x80"));
}

RUN(T(lines_as_people_type_them), T(what_is_written_reads_back), T(any_text_becomes_printable))
