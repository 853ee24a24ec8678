// What a test harness does with one input: WORK in the environment, with an AMOUNT.
// OUTSIDE=bytes or time makes set-up and teardown costly.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target.h"

static inline void outside_the_loop(void) {
    if (is(getenv("OUTSIDE"), "time"))
        work_for_us(150000);
    for (int i = 0; is(getenv("OUTSIDE"), "bytes") && i < 64; i++)
        request(MIB);
}

static void *request_in_thread(void *size) {
    for (int i = 0; i < 10; i++)
        request((size_t)size / 10);
    return NULL;
}

// Requests `amount` in two halves, around something that only looks like a boundary.
static void fake_a_boundary(const char *work, size_t amount) {
    static int word;
    request(amount / 2);
    if (is(work, "futex"))
        syscall(SYS_futex, &word, FUTEX_WAKE, 1, NULL, NULL, 0);
    else
        raise(SIGSTOP);
    request(amount / 2);
}

static void fork_children(int count, size_t amount, bool awaited) {
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            usleep(awaited ? 0 : 200000);
            request(amount);
            _exit(0);
        }
        if (awaited)
            waitpid(child, NULL, 0);
    }
}

// An input is bad if its first byte is odd, which a fuzzer finds at once.
NOINLINE static void parse(const uint8_t *data, size_t size) {
    const char *work = getenv("WORK");
    size_t amount = number(getenv("AMOUNT"));
    bool is_bad = size > 0 && data[0] % 2;
    pthread_t thread;
    if (is(work, "per-byte"))
        request(size * amount);
    else if (is(work, "fixed"))
        request(amount);
    else if (is(work, "us"))
        work_for_us(amount);
    else if (is(work, "thread") &&
             !pthread_create(&thread, NULL, request_in_thread, (void *)amount))
        pthread_join(thread, NULL);
    else if (!is_bad)
        request(100);
    else if (is(work, "futex") || is(work, "stop"))
        fake_a_boundary(work, amount);
    else if (is(work, "children") || is(work, "straggler"))
        fork_children(is(work, "children") ? 3 : 1, amount, is(work, "children"));
    else if (is(work, "system"))
        keep((void *)(intptr_t)system(getenv("COMMAND"))); // NOLINT(cert-env33-c)
    else
        misbehave(work);
}
