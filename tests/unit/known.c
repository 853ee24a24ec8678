#include "defects/gate.h"

#include "binary/names.h"
#include "defects/place.h"
#include "report/failures.h"
#include "unit.h"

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

// A finding of allocation for each place, which is also its whole stack. They stay in that order.
static defect_list made_up(const char *const *places) {
    finding_list findings = {0};
    for (; *places; places++) {
        FREED char *id = memory_format("%zu", findings.count);
        json_t *object =
            json_pack("{ss ss s{ss} ss ss s[[f i s []]]}", "id", id, "place", *places, "failure",
                      "type", resources[RESOURCE_BYTES].type, "smallestInput", id, "mark",
                      "0123456789ab", "paths", 1.0, 1, *places);
        LIST_ADD(&findings, failures_finding_from(object));
        assert_non_null(findings.items[findings.count - 1]);
        json_decref(object);
    }
    return defects_group(&findings);
}
#define MADE_UP(...) made_up((const char *[]){__VA_ARGS__, NULL})

// A bit for each defect that the text excuses.
static unsigned excused(const char *text, defect_list *defects) {
    struct gate gate = {.is_on = true};
    assert_true(parse(&gate.known, text));
    gate_judge(&gate, defects);
    unsigned bits = 0;
    for (size_t i = 0; i < defects->count; i++)
        bits |= (unsigned)defect_is_excused(&defects->items[i]) << i;
    gate_free(&gate);
    return bits;
}

static char *rewritten(const char *text, const defect_list *defects) {
    struct known known;
    struct memory_stream stream;
    assert_true(parse(&known, text));
    known_write(memory_open(&stream), &known, defects);
    known_free(&known);
    return memory_close(&stream);
}

static defect_list recorded(const json_t *item) {
    finding_list findings = {0};
    LIST_ADD(&findings, failures_finding_from(json_object_get(item, "finding")));
    assert_non_null(findings.items[0]);
    return defects_group(&findings);
}

static bool agree(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

// The files in recorded/ hold findings from `triage --shard`, of Debian 12's builds of those
// libraries, and of three builds of stb_image. Each is labelled with the defect that its input was
// built to show.
TEST(a_line_written_for_a_recorded_finding_excuses_its_defect_and_no_other) {
    static const char *const names[] = {"libcbor", "stb_image", "md4c", "discount"};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        FREED char *path = memory_format("tests/unit/recorded/%s.json", names[n]);
        json_t *all = json_read(path);
        assert_true(json_array_size(all) >= 4);
        size_t i;
        size_t j;
        json_t *first;
        json_t *second;
        json_array_foreach (all, i, first)
            json_array_foreach (all, j, second) {
                defect_list known = recorded(first);
                defect_list found = recorded(second);
                FREED char *text = rewritten("", &known);
                bool is_same = agree(first, second, "defect");
                if (excused(text, &found) != is_same ||
                    (agree(first, second, "build") &&
                     (known.items->shown->id == found.items->shown->id) != is_same))
                    fail_msg("%s against %s", text, place_key(&found.items->shown->blame.place));
                defects_free(&known);
                defects_free(&found);
            }
        json_decref(all);
    }
}

TEST(lines_as_people_type_them) {
    defect_list defect = MADE_UP("f+0x1@00000066 (f.c+2)");
    const char *same[] = {"allocation f",
                          "\xef\xbb\xbf# note\r\n\r\n  ALLOCATION-BUDGET-EXCEEDED\tf  # why\r\n",
                          "#\rallocation f()\r",
                          "allocation void space::f<int, 2>(char const*) const",
                          "allocation f.isra.0#note",
                          "allocation f+0X1@00000066 ",
                          "allocation f  (f.c+2)",
                          "allocation f (f.c)",
                          "allocation [Only Inputs:  0123456789AB\t]"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(excused(same[i], &defect), 1);
    const char *others[] = {"",
                            "allocation",
                            "time f",
                            "allocation ff",
                            "allocation f < g",
                            "allocation f+0x2@66",
                            "allocation f (f.c+3)",
                            "allocation f (g.c+2)",
                            "allocation f [only inputs: 0123456789ac]"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(excused(others[i], &defect), 0);
    const char *bad[] = {"f",
                         "slow f",
                         "time-budget f",
                         "time f g",
                         "time f<g",
                         "time f < ",
                         "time f.c:12",
                         "time src/f.c",
                         "time f+0x1",
                         "time ?",
                         "time f@xyz",
                         "time f, g",
                         "[{}]",
                         "time f+0x2-0x1@1",
                         "time ?@1/2",
                         "time f (f.c:12)",
                         "time f [inputs: 12]",
                         "time f [inputs: 0123456789ab",
                         "time [only inputs:]"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct known known;
        if (parse(&known, bad[i]))
            fail_msg("%s was accepted", bad[i]);
        known_free(&known);
    }
    defects_free(&defect);
}

TEST(by_names_one_line_excuses_one_defect_and_a_pin_says_which) {
    defect_list defects = MADE_UP("f+0x1@00000066 < g+0x5@00000067", "f+0x2@00000066");
    assert_int_equal(excused("allocation f", &defects), 1);
    assert_int_equal(excused("allocation f\nallocation f", &defects), 3);
    assert_int_equal(excused("allocation f\nallocation f < g", &defects), 3);
    assert_int_equal(excused("allocation f+0x2@66", &defects), 2);
    assert_int_equal(excused("allocation f+0x3@66", &defects), 0);
    assert_int_equal(excused("allocation f\nallocation f+0x1@66", &defects), 3);
    assert_int_equal(excused("allocation f+0x7@1234", &defects), 1);
    assert_int_equal(excused("allocation g", &defects), 0);
    defects_free(&defects);
}

TEST(twins_are_told_apart_unless_the_line_is_of_a_release_that_did_not_count_them) {
    defect_list defects = MADE_UP("?+0x1@00000066/1of2", "?+0x1@00000066/2of2");
    assert_int_equal(excused("allocation ?+0x1@66/2of2", &defects), 2);
    assert_int_equal(excused("allocation ?+0x1@66/1of1", &defects), 0);
    assert_int_equal(excused("allocation ?+0x1@66", &defects), 1);
    defects_free(&defects);
}

TEST(writing_again_keeps_what_people_wrote_and_renews_pins) {
    defect_list defects = MADE_UP("f+0x3@00000166", "g+0x1@00000167", "h+0x1@00000168");
    FREED char *text =
        rewritten("# ours\n\nallocation f+0x1@66 # why\n time gone\nallocation g", &defects);
    assert_string_equal(
        text, "# ours\n\nallocation-budget-exceeded f+0x3@00000166 [inputs: 0123456789ab]  # why\n "
              "time gone\n"
              "allocation g\nallocation-budget-exceeded h+0x1@00000168 [inputs: 0123456789ab]\n");
    FREED char *again = rewritten(text, &defects);
    assert_string_equal(again, text);
    defects_free(&defects);
}

TEST(any_name_that_is_written_reads_back) {
    defect_list defect = MADE_UP("f+0x1@00000066 (f.c+2)");
    struct frame *frame = defect.items->shown->blame.place.items;
    for (int i = 0; i < 30000; i++) {
        char name[10];
        random_text(name, sizeof name, "aa1::<>() #.@+{&[");
        frame->name = names_plain(name);
        frame->source = frame->name && i % 2 ? memory_intern("f.c") : NULL;
        FREED char *text = rewritten("", &defect);
        struct known known;
        if (!parse(&known, text) ||
            place_key(&known.entries.items->place) != place_key(&defect.items->shown->blame.place))
            fail_msg("'%s' gave %s", name, text);
        known_free(&known);
    }
    defects_free(&defect);
}

RUN(T(a_line_written_for_a_recorded_finding_excuses_its_defect_and_no_other),
    T(lines_as_people_type_them), T(by_names_one_line_excuses_one_defect_and_a_pin_says_which),
    T(twins_are_told_apart_unless_the_line_is_of_a_release_that_did_not_count_them),
    T(writing_again_keeps_what_people_wrote_and_renews_pins),
    T(any_name_that_is_written_reads_back))
