#include "run/libfuzzer.h"

#include "base/environment.h"
#include "campaign/libfuzzer_log.h"
#include "unit.h"

static struct libfuzzer_log log_of(const char *const *lines) {
    struct libfuzzer_log log = {0};
    for (; *lines; lines++)
        libfuzzer_log_note_line(&log, *lines);
    return log;
}
#define LOG_OF(...) log_of((const char *const[]){__VA_ARGS__, NULL})

TEST(progress_is_read_from_the_lines_of_status) {
    struct libfuzzer_log log = LOG_OF("INFO: Seed: 7 cov: 999\n", "#4\tpulse  cov: 3 ft: 4\n");
    assert_false(log.has_run_corpus);
    assert_int_equal(log.edges, 3);
    log = LOG_OF("#9\tINITED cov: 28 ft: 29\n", "#512\tNEW    cov: 31 ft: 40\n",
                 "stat::number_of_executed_units: 600\n");
    assert_true(log.has_run_corpus);
    assert_int_equal(log.edges, 31);
    assert_int_equal(log.executions, 600);
}

TEST(only_the_offsets_of_the_first_stack_are_hashed) {
    uint64_t hash = LOG_OF("    #0 0x5501 (/a+0x10)\n", "    #1 0x5502 (/a+0x20)\n").stack_hash;
    assert_int_equal(hash, LOG_OF("    #0 0x7701 in f (/a+0x10)\n", "    #1 0x7702 (/a+0x20)\n",
                                  "\n", "    #0 0x1 (/b+0x30)\n")
                               .stack_hash);
    assert_int_not_equal(hash,
                         LOG_OF("    #0 0x1 (/a+0x20)\n", "    #1 0x2 (/a+0x10)\n").stack_hash);
}

// Whatever else the command holds, a flag that was set reads back, and the harness's words stay
// last.
TEST(a_flag_that_is_set_is_the_one_that_counts) {
    static char *const parts[] = {"-runs=1", "-runs=2", "-runs_x=3", "--runs=4", "-runs",
                                  "@@",      "",        "-",         "-dict=a=b"};
    for (int round = 0; round < 1000; round++) {
        string_list words = environment_copy((char *[]){"fuzzer", NULL});
        for (uint64_t count = random_bits() % 6; count > 0; count--)
            LIST_ADD(&words, memory_string(parts[random_bits() % COUNT_OF(parts)]));
        LIST_ADD(&words, memory_string("-ignore_remaining_args=1"));
        LIST_ADD(&words, memory_string("-runs=8"));
        libfuzzer_set_flag(&words, "runs", "9");
        libfuzzer_default_flag(&words, "runs", "10");
        assert_string_equal(libfuzzer_flag(words.items, "runs"), "9");
        libfuzzer_set_flag(&words, "runs", NULL);
        assert_null(libfuzzer_flag(words.items, "runs"));
        assert_string_equal(words.items[words.count - 2], "-ignore_remaining_args=1");
        assert_string_equal(words.items[words.count - 1], "-runs=8");
        assert_null(words.items[words.count]);
        strings_free(&words);
    }
}

RUN(T(progress_is_read_from_the_lines_of_status), T(only_the_offsets_of_the_first_stack_are_hashed),
    T(a_flag_that_is_set_is_the_one_that_counts))
