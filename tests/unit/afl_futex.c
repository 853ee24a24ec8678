#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engines/afl/futex.h"
#include "unit.h"

static _Atomic uint32_t word;
static _Atomic int iterations_seen;

static void await_done(void) {
    for (uint32_t value; (value = word) != AFL_FUTEX_DONE;)
        syscall(SYS_futex, &word, FUTEX_WAIT, value, NULL, NULL, 0);
    iterations_seen++;
}

static void await_hold(void) {
    while (word != AFL_FUTEX_IDLE)
        usleep(100);
}

static void *fuzzer_that_looks_late(void *unused) {
    await_hold();
    await_done();
    return unused;
}

static void *fuzzer_that_saw_done(void *unused) {
    await_hold();
    word = AFL_FUTEX_RUN;
    await_done();
    return unused;
}

static pthread_t start(void *(*fuzzer)(void *)) {
    pthread_t thread;
    word = AFL_FUTEX_DONE;
    iterations_seen = 0;
    pthread_create(&thread, NULL, fuzzer, NULL);
    return thread;
}

static void wake_and_join(pthread_t thread) {
    syscall(SYS_futex, &word, FUTEX_WAKE, 1, NULL, NULL, 0);
    pthread_join(thread, NULL);
}

TEST(holds_a_fuzzer_that_has_not_looked) {
    pthread_t thread = start(fuzzer_that_looks_late);
    assert_true(afl_futex_hold(&word));
    assert_true(afl_futex_hold(&word));
    assert_int_equal(iterations_seen, 0);
    afl_futex_release(&word);
    wake_and_join(thread);
    assert_int_equal(iterations_seen, 1);
}

TEST(lets_go_of_a_fuzzer_that_has_gone_on) {
    pthread_t thread = start(fuzzer_that_saw_done);
    assert_false(afl_futex_hold(&word));
    assert_false(afl_futex_hold(&word));
    afl_futex_release(&word);
    assert_int_equal(word, AFL_FUTEX_RUN);
    word = AFL_FUTEX_DONE;
    wake_and_join(thread);
}

RUN(T(holds_a_fuzzer_that_has_not_looked), T(lets_go_of_a_fuzzer_that_has_gone_on))
