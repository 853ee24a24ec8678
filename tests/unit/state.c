#include "process/state.h"

#include <pthread.h>

#include "private_record.h"
#include "unit.h"

// One letter for each phase, in the order of enum phase.
static const char letters[] = "OSUBPR";

static void go_to(enum phase phase) {
    static const enum event ways[PHASES][2] = {
        [PHASE_OFF] = {EVENT_STOP, EVENT_STOP},      [PHASE_SERVER] = {EVENT_STOP, EVENT_SERVE},
        [PHASE_SETUP] = {EVENT_STOP, EVENT_AWAIT},   [PHASE_BETWEEN] = {EVENT_BEGIN, EVENT_END},
        [PHASE_PAUSED] = {EVENT_BEGIN, EVENT_PAUSE}, [PHASE_RUNNING] = {EVENT_STOP, EVENT_BEGIN}};
    state_step(ways[phase][0]);
    state_step(ways[phase][1]);
    assert_int_equal(state_phase(), phase);
}

TEST(takes_the_steps_of_the_diagram_and_no_others) {
    // Where each event leads from each phase; a dash if it is refused.
    static const char *const expected[EVENTS] = {
        [EVENT_SERVE] = "S-----", [EVENT_AWAIT] = "UU----", [EVENT_ENTER] = "--B---",
        [EVENT_BEGIN] = "RRRRRR", [EVENT_NEXT] = "---R--",  [EVENT_END] = "----BB",
        [EVENT_PAUSE] = "-----P", [EVENT_STOP] = "-OOOOO"};
    for (enum event event = 0; event < EVENTS; event++)
        for (enum phase from = 0; from < PHASES; from++) {
            go_to(from);
            bool is_taken = state_step(event);
            assert_int_equal(is_taken ? letters[state_phase()] : '-', expected[event][from]);
            assert_true(is_taken || state_phase() == from);
            assert_int_equal(state_epoch() != 0, state_phase() == PHASE_RUNNING);
        }
}

TEST(each_execution_has_a_new_epoch_and_empty_sums) {
    state_set_top(true);
    for (uint64_t last = 0; last < 70000;) { // past the 16 bits of a tag
        if (!state_step(random_bits() % EVENTS) || state_phase() != PHASE_RUNNING)
            continue;
        assert_true(state_epoch() > last);
        last = state_epoch();
        assert_int_equal(record.sums[RESOURCE_BYTES], record_tag(last, 0));
        assert_int_equal(record.input_size, record_tag(last, 0));
        record.sums[RESOURCE_BYTES] = record.input_size = record_tag(last, 7);
    }
}

TEST(a_child_is_in_an_execution_until_the_top_process_moves_on) {
    state_set_top(false);
    uint64_t epoch = ++record.epoch;
    state_join(epoch);
    state_step(EVENT_STOP);
    assert_int_equal(record.epoch, epoch);
    state_join(epoch);
    assert_int_equal(state_epoch(), epoch);
    record.epoch++;
    assert_int_equal(state_epoch(), 0);
    assert_int_equal(state_last_epoch(), epoch);
}

TEST(the_top_process_retires_the_epoch_as_it_stops) {
    state_set_top(true);
    go_to(PHASE_RUNNING);
    uint64_t epoch = state_epoch();
    state_step(EVENT_STOP);
    assert_int_not_equal(record.epoch, epoch);
}

static void *try_to_enter(void *count) {
    *(_Atomic int *)count += state_step(EVENT_ENTER);
    return NULL;
}

TEST(one_of_several_threads_takes_a_step) {
    for (int round = 0; round < 100; round++) {
        pthread_t threads[4];
        _Atomic int count = 0;
        go_to(PHASE_SETUP);
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, try_to_enter, (void *)&count);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
        assert_int_equal(count, 1);
    }
}

static void *go_round(void *is_done) {
    for (int i = 0; i < 300000; i++) {
        state_step(EVENT_END);
        state_step(EVENT_NEXT);
    }
    *(_Atomic bool *)is_done = true;
    return NULL;
}

TEST(a_loop_never_looks_over_to_another_thread) {
    _Atomic bool is_done = false;
    bool has_looked_over = false;
    pthread_t thread;
    state_set_top(true);
    go_to(PHASE_RUNNING);
    pthread_create(&thread, NULL, go_round, (void *)&is_done);
    while (!is_done)
        has_looked_over |= state_is_over();
    pthread_join(thread, NULL);
    assert_false(has_looked_over);
    state_step(EVENT_STOP);
    assert_true(state_is_over());
}

RUN(T(takes_the_steps_of_the_diagram_and_no_others),
    T(each_execution_has_a_new_epoch_and_empty_sums),
    T(a_child_is_in_an_execution_until_the_top_process_moves_on),
    T(the_top_process_retires_the_epoch_as_it_stops), T(one_of_several_threads_takes_a_step),
    T(a_loop_never_looks_over_to_another_thread))
