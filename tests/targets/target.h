// What the test targets share. None of them touches a large block.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define NOINLINE __attribute__((noinline, unused))

// Keeps the compiler from removing a request.
static inline void *keep(void *block) {
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static inline void request(size_t size) {
    free(keep(malloc(size)));
}

static inline bool is(const char *word, const char *expected) {
    return word && !strcmp(word, expected);
}

static inline size_t number(const char *word) {
    return word ? (size_t)strtoull(word, NULL, 0) : 0;
}

// Uses this much of the calling thread's CPU time, most of it in its own code.
static inline void work_for_us(size_t duration_us) {
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 20000; i++)
            keep(NULL);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000LL + (now.tv_nsec - start.tv_nsec) / 1000 <
             (long long)duration_us);
}

// Exported, so that the library's stack names it.
__attribute__((noreturn)) void spin_forever(void);
NOINLINE void spin_forever(void) { // NOLINT(misc-definitions-in-headers)
    for (;;)
        keep(NULL);
}

// "bytes" and "time" break that budget; anything else is a harmless amount of both.
static inline void misbehave(const char *how) {
    if (is(how, "bytes"))
        request(GIB);
    else if (is(how, "time"))
        spin_forever();
    request(1000);
}
