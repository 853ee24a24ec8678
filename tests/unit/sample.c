#include "core/sample.h"

#include "unit.h"

TEST(variables_count_as_changed_only_against_a_stack_with_the_same_outer_frame) {
    struct stack before = {.depth = 2, .frames = {0x10, 0x20}, .locals = {1, 1}, .scratch = {1}};
    struct stack now = {.depth = 2, .frames = {0x10, 0x20}, .locals = {2, 1}, .scratch = {2}};
    sample_compare(&now, &before);
    assert_int_equal(now.changed_locals, 2);
    assert_int_equal(now.changed_registers, 1);
    before.frames[1] = 0x30;
    sample_compare(&now, &before);
    assert_int_equal(now.changed_locals, 0);
    assert_int_equal(now.changed_registers, 0);
}

RUN(T(variables_count_as_changed_only_against_a_stack_with_the_same_outer_frame))
