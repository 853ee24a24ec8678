// What a test harness does with one input: WORK in the environment, with an AMOUNT.
// OUTSIDE=bytes, time, output or stack makes set-up and teardown costly.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "depth.h"

static inline void outside_the_loop(void) {
    if (getenv("BLOCK_SIGNALS"))
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL, 8);
    if (is(getenv("OUTSIDE"), "sleep"))
        usleep(1500000);
    if (is(getenv("OUTSIDE"), "time"))
        work_for_us(150000);
    for (int i = 0; is(getenv("OUTSIDE"), "bytes") && i < 64; i++)
        request(MIB);
    if (is(getenv("OUTSIDE"), "output"))
        write_to_null(MIB);
    if (is(getenv("OUTSIDE"), "stack"))
        recurse(MIB);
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

// As heap corruption does: no input fails when it is run alone.
static void fail_after_earlier_inputs(const char *work, int signal_number, size_t count) {
    if (count > 1 && is(work, "late-crash"))
        raise(signal_number);
    else if (count > 1)
        request(GIB);
}

// With IN_CHILD, half of the output is a child's.
static void write_or_recurse(const char *work, size_t amount) {
    if (is(work, "stack")) {
        recurse(amount);
        return;
    }
    pid_t child = getenv("IN_CHILD") ? fork() : -1;
    write_to_null(child < 0 ? amount : (amount + (child == 0)) / 2);
    if (child == 0)
        _exit(0);
    if (child > 0)
        waitpid(child, NULL, 0);
}

// An input is bad if its first byte is odd, which a fuzzer finds at once.
NOINLINE static void parse(const uint8_t *data, size_t size) {
    const char *work = getenv("WORK");
    size_t amount = number(getenv("AMOUNT"));
    bool is_bad = size > 0 && data[0] % 2;
    pthread_t thread;
    static size_t count;
    count++;
    if (is(work, "per-byte"))
        request(size * amount);
    else if (is(work, "fixed"))
        request(amount);
    else if (is(work, "output") || is(work, "stack"))
        write_or_recurse(work, is_bad ? number(getenv("BAD_AMOUNT")) : amount);
    else if (is(work, "us") || (is(work, "slow") && is_bad))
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
    else if (is(work, "exit"))
        exit((int)amount);
    else if (is(work, "late-crash") || is(work, "late-bytes"))
        fail_after_earlier_inputs(work, (int)amount, count);
    else if (is(work, "system"))
        keep((void *)(intptr_t)system(getenv("COMMAND"))); // NOLINT(cert-env33-c)
    else
        misbehave(work);
}
