// cmocka, and a seeded generator for property tests.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(...)                                          \
    int main(void) {                                      \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
#define T cmocka_unit_test

static inline uint64_t random_bits(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

// Of every magnitude.
static inline uint64_t random_number(void) {
    uint64_t shift = random_bits() % 64;
    return random_bits() >> shift;
}

static inline void random_text(char *buffer, size_t capacity, const char *alphabet) {
    size_t length = random_bits() % capacity;
    for (size_t i = 0; i < length; i++)
        buffer[i] = alphabet[random_bits() % strlen(alphabet)];
    buffer[length] = '\0';
}
