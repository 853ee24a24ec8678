#include "run/tally.h"

#include "unit.h"

static const char example[] = "positions: instr\nevents: Ir\nsummary: 99\n\n"
                              "ob=(1) /bin/a (b)\nfn=(1) main\n0x10 3\n"
                              "cob=(2) /lib/c.so\ncfn=(2) copy\ncalls=2 0x500 \n0x10 80\n"
                              "cfn=(3) own\ncalls=1 0x40 \n0x14 7\n0x10 4\n\n"
                              "ob=(2)\nfn=(2)\n0x500 80\n\nob=(3) ???\n0x4000 5\n\ntotals: 92\n";

static void assert_row(const struct tally_row *row, const char *module, uint64_t offset,
                       const char *callee, uint64_t steps) {
    assert_string_equal(row->at.module, module);
    assert_int_equal(row->at.offset, offset);
    assert_ptr_equal(row->callee.module, callee ? memory_intern(callee) : NULL);
    assert_int_equal(row->steps, steps);
}

TEST(rows_are_added_up_and_calls_follow_their_instruction) {
    tally rows = {0};
    FREED char *text = memory_string(example);
    assert_true(tally_parse(&rows, text));
    tally_settle(&rows);
    assert_int_equal(rows.count, 5);
    assert_row(&rows.items[0], "", 0x4000, NULL, 5);
    assert_row(&rows.items[1], "/bin/a (b)", 0x10, NULL, 7);
    assert_row(&rows.items[2], "/bin/a (b)", 0x10, "/lib/c.so", 80);
    assert_row(&rows.items[3], "/bin/a (b)", 0x14, "/bin/a (b)", 7);
    assert_row(&rows.items[4], "/lib/c.so", 0x500, NULL, 80);
    assert_int_equal(rows.items[2].calls, 2);
    assert_int_equal(tally_total(&rows), 92);
    free(rows.items);
}

TEST(a_file_that_is_cut_short_or_garbled_is_not_whole) {
    for (int round = 0; round < 3000; round++) {
        tally rows = {0};
        size_t length = random_bits() % (size_t)(strstr(example, "totals") - example);
        FREED char *text = memory_copy(example, length);
        for (int i = 0; length && i < round % 4; i++)
            text[random_bits() % length] = "()=x0 \n9"[random_bits() % 8];
        assert_false(tally_parse(&rows, text));
        tally_settle(&rows);
        for (size_t i = 1; i < rows.count; i++)
            assert_true(tally_compare_rows(&rows.items[i - 1], &rows.items[i]) < 0);
        free(rows.items);
    }
}

RUN(T(rows_are_added_up_and_calls_follow_their_instruction),
    T(a_file_that_is_cut_short_or_garbled_is_not_whole))
