#include "defects/grouping.h"

#include "evidence.h"

static void assert_grouped_as_labelled(const struct finding *findings, size_t count) {
    FREED struct grouping_member *members = memory_zeroed(count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i].signature = findings[i].signature;
    grouping_assign(members, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if ((members[i].id == members[j].id) != (findings[i].defect == findings[j].defect))
                fail_msg("%s at %s, and %s at %s", findings[i].defect, findings[i].signature->place,
                         findings[j].defect, findings[j].signature->place);
}

TEST(recorded_findings_group_as_labelled_in_any_selection_and_order) {
    finding_list all = {0};
    for (size_t i = 0; i < COUNT_OF(recordings); i++)
        read_recording(recordings[i], &all);
    assert_grouped_as_labelled(all.items, all.count);
    for (int round = 0; round < 100; round++) {
        for (size_t i = all.count; i > 1; i--) {
            size_t other = random_bits() % i;
            struct finding swapped = all.items[i - 1];
            all.items[i - 1] = all.items[other];
            all.items[other] = swapped;
        }
        assert_grouped_as_labelled(all.items, 2 + random_bits() % 12);
    }
    free_findings(&all);
}

// Each text is a letter for its defect, a blank, and routes as for made_up.
static void assert_groups(enum resource kind, const char *const *texts) {
    finding_list findings = {0};
    for (; *texts; texts++)
        LIST_ADD(&findings, {memory_intern((char[]){**texts, '\0'}), made_up(kind, *texts + 2, 0)});
    assert_grouped_as_labelled(findings.items, findings.count);
    free_findings(&findings);
}
#define GROUPS(kind, ...) assert_groups(RESOURCE_##kind, (const char *[]){__VA_ARGS__, NULL})

TEST(an_input_with_two_defects_does_not_join_them) {
    GROUPS(BYTES, "A f1:60 f2:40", "A f1:900", "B f2:900");
    GROUPS(BYTES, "B f1:40 g1:60", "A f1:900", "B g1:900");
    GROUPS(TIME, "A f1:450 f2:350", "A f1:800", "B f2:800");
}

TEST(what_every_input_requests_neither_joins_nor_splits) {
    GROUPS(BYTES, "A i1:80 f1:21", "B i1:80 g1:21");
    GROUPS(BYTES, "A f1:80 f2:21", "B f1:80 f3:21");
    GROUPS(BYTES, "A i1:80 f1:21", "A i1:80 f1:90000", "B i1:80 g1:90000");
}

TEST(a_second_request_elsewhere_is_not_hidden) {
    GROUPS(BYTES, "A f1:900", "B f1:50 g1:50");
    GROUPS(BYTES, "A f1:900", "B f1:5 f2:95");
    GROUPS(TIME, "A f1:800", "B f1:200 f2:600");
}

TEST(buffers_are_for_one_count_if_their_sizes_stand_in_a_simple_ratio) {
    GROUPS(BYTES, "A f1:75000000", "A f1:3630000 g1:4840001", "A f1:363000 g1:8712000");
    GROUPS(BYTES, "A f1:75000000", "B f1:3630000 g1:4900000");
    GROUPS(BYTES, "A f1:75000000", "B f1:1048576 g1:4194304");
    GROUPS(BYTES, "A f1:75000000", "A f1:1048576 f2:4194304");
    GROUPS(BYTES, "A f1:75000000", "B f1:3600000 f2:24000000");
}

TEST(a_few_samples_join_the_loop_that_they_are_from) {
    GROUPS(TIME, "A f3:1", "A f1:300 f2:300 f3:200", "B g1:5 f1:1");
}

TEST(a_signature_survives_json_and_a_damaged_one_is_refused) {
    finding_list findings = {0};
    read_recording("md4c", &findings);
    json_t *object = signature_json(findings.items->signature);
    struct signature *copy = signature_from_json(object);
    json_t *again = signature_json(copy);
    assert_true(json_equal(object, again));
    json_array_remove(json_object_get(object, "steps"), 0);
    assert_null(signature_from_json(object));
    json_decref(object);
    json_decref(again);
    signature_free(copy);
    free_findings(&findings);
}

RUN(T(recorded_findings_group_as_labelled_in_any_selection_and_order),
    T(an_input_with_two_defects_does_not_join_them),
    T(what_every_input_requests_neither_joins_nor_splits),
    T(a_second_request_elsewhere_is_not_hidden),
    T(buffers_are_for_one_count_if_their_sizes_stand_in_a_simple_ratio),
    T(a_few_samples_join_the_loop_that_they_are_from),
    T(a_signature_survives_json_and_a_damaged_one_is_refused))
