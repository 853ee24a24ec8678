#include "defects/known.h"

#include "evidence.h"

static bool parse(struct known *known, const char *text) {
    FREED char *copy = memory_string(text);
    *known = (struct known){0};
    FILE *real_stderr = stderr;
    stderr = fopen("/dev/null", "w");
    bool is_parsed = known_parse(known, "test", copy, strlen(copy));
    fclose(stderr);
    stderr = real_stderr;
    return is_parsed;
}

// A bit for each defect that the text excuses.
static unsigned excused(const char *text, struct signature *const *defects, size_t count) {
    struct known known;
    const struct known_entry *excuses[8];
    assert_true(parse(&known, text));
    known_match(&known, (const struct signature *const *)defects, count, excuses);
    unsigned bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (unsigned)(excuses[i] != NULL) << i;
    known_free(&known);
    return bits;
}

static char *rewritten(const char *text, struct signature *const *defects, size_t count) {
    struct known known;
    struct memory_stream stream;
    assert_true(parse(&known, text));
    known_write(memory_open(&stream), &known, (const struct signature *const *)defects, count);
    known_free(&known);
    return memory_close(&stream);
}

TEST(a_line_written_for_a_recorded_finding_excuses_its_defect_and_no_other) {
    finding_list all = {0};
    for (size_t i = 0; i < COUNT_OF(recordings); i++)
        read_recording(recordings[i], &all);
    LIST_EACH (first, &all) {
        FREED char *text = rewritten("", &first->signature, 1);
        LIST_EACH (second, &all)
            if (excused(text, &second->signature, 1) != (first->defect == second->defect))
                fail_msg("%s against %s", text, second->signature->place);
    }
    free_findings(&all);
}

TEST(lines_as_people_type_them) {
    struct signature *defect = made_up(RESOURCE_TIME, "f1:800", 0);
    const char *same[] = {"time f",
                          "\xef\xbb\xbf# note\r\n\r\n  TIME-BUDGET-EXCEEDED\tf  # why\r\n",
                          "#\rtime f()\r",
                          "time void space::f<int, 2>(char const*) const",
                          "time f.isra.0#note",
                          "time f+0X1@00000066 "};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(excused(same[i], &defect, 1), 1);
    const char *others[] = {"", "time", "allocation f", "time ff", "time f < g", "time f+0x2@66"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(excused(others[i], &defect, 1), 0);
    const char *bad[] = {"f",          "slow f",          "time-budget f", "time f g",
                         "time f<g",   "time f < ",       "time f.c:12",   "time src/f.c",
                         "time f+0x1", "time ?",          "time f@xyz",    "time f, g",
                         "[{}]",       "time f+0x2-0x1@1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct known known;
        if (parse(&known, bad[i]))
            fail_msg("%s was accepted", bad[i]);
        known_free(&known);
    }
    signature_free(defect);
}

TEST(one_line_excuses_one_defect_and_a_pin_says_which) {
    struct signature *defects[] = {made_up(RESOURCE_BYTES, "f1:9", 0),
                                   made_up(RESOURCE_BYTES, "f2:9", 0)};
    assert_int_equal(excused("allocation f", defects, 2), 1);
    assert_int_equal(excused("allocation f\nallocation f", defects, 2), 3);
    assert_int_equal(excused("allocation f+0x2@66", defects, 2), 2);
    assert_int_equal(excused("allocation f+0x2@66", defects, 1), 0);
    assert_int_equal(excused("allocation f\nallocation f+0x1@66", defects, 2), 3);
    assert_int_equal(excused("allocation f+0x7@1234", defects, 2), 1);
    signature_free(defects[0]);
    signature_free(defects[1]);
}

TEST(writing_again_keeps_what_people_wrote_and_renews_pins) {
    struct signature *defects[] = {made_up(RESOURCE_BYTES, "f3:9", 0x100),
                                   made_up(RESOURCE_BYTES, "g1:9", 0x100),
                                   made_up(RESOURCE_BYTES, "h1:9", 0x100)};
    FREED char *text =
        rewritten("# ours\n\nallocation f+0x1@66 # why\n time gone\nallocation g", defects, 3);
    assert_string_equal(text,
                        "# ours\n\nallocation-budget-exceeded f+0x3@00000166  # why\n time gone\n"
                        "allocation g\nallocation-budget-exceeded h+0x1@00000168\n");
    FREED char *again = rewritten(text, defects, 3);
    assert_string_equal(again, text);
    for (size_t i = 0; i < COUNT_OF(defects); i++)
        signature_free(defects[i]);
}

TEST(a_pinned_call_still_fits_when_the_loop_around_it_takes_most_samples) {
    // The loop at 3 to 5 lies in that at 1 to 9, whose own code has most samples.
    struct code_range loops[] = {{3, 5}, {1, 9}};
    struct code code = {.loops = {loops, COUNT_OF(loops)}};
    struct signature *defect = made_up(RESOURCE_TIME, "f1:760 f2:20 f4:20", 0);
    defect->own_steps->range = loops[1];
    defect->own_steps->code = &code;
    assert_int_equal(excused("time f+0x2@66", &defect, 1), 1);
    assert_int_equal(excused("time f+0x4@66", &defect, 1), 0); // a call in the inner loop
    assert_int_equal(excused("time f+0x7@66", &defect, 1), 0); // a call with no sample
    signature_free(defect);
}

TEST(any_name_that_is_written_reads_back) {
    struct signature *defect = made_up(RESOURCE_TIME, "f1:800", 0);
    for (int i = 0; i < 30000; i++) {
        char name[10];
        random_text(name, sizeof name, "aa1::<>() #.@+{&");
        defect->own_steps->function = step_name_of(name);
        struct place place = place_of_route(defect->routes.items, 0);
        free(defect->place);
        defect->place = place_format(&place);
        free(place.steps.items);
        FREED char *text = rewritten("", &defect, 1);
        struct known known;
        if (!parse(&known, text) || !excused(text, &defect, 1))
            fail_msg("'%s' gave %s", name, text);
        known_free(&known);
    }
    signature_free(defect);
}

RUN(T(a_line_written_for_a_recorded_finding_excuses_its_defect_and_no_other),
    T(lines_as_people_type_them), T(one_line_excuses_one_defect_and_a_pin_says_which),
    T(writing_again_keeps_what_people_wrote_and_renews_pins),
    T(a_pinned_call_still_fits_when_the_loop_around_it_takes_most_samples),
    T(any_name_that_is_written_reads_back))
