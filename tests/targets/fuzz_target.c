// A harness for libFuzzer and honggfuzz. harness_work.h says what it does; MUTATOR gives it a
// custom mutator that is costly, and MARKS has it call fuzzbudget_begin.
#include <malloc.h>

#include "harness_work.h"

#ifdef MARKS
#include <fuzzbudget.h>
#endif

int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    (void)argc, (void)argv;
    outside_the_loop();
    return 0;
}

#ifdef MUTATOR
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    (void)seed;
    request(8 * MIB);
    write_to_null(100);
    return LLVMFuzzerMutate(data, size, size_max);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t size_max, unsigned seed) {
    (void)second, (void)second_size, (void)seed;
    request(8 * MIB);
    memcpy(out, first, first_size < size_max ? first_size : size_max);
    return first_size < size_max ? first_size : size_max;
}
#endif

NOINLINE void read_rows(void) {
    request(GIB);
    keep(NULL);
}

NOINLINE void read_palette(void) {
    request(2 * GIB);
    keep(NULL);
}

// Each is a frame of its own, as the layers of a C++ container are without optimisation.
#define WRAPPER(name, call)           \
    NOINLINE static void name(void) { \
        call();                       \
        keep(NULL);                   \
    }
WRAPPER(wrap_1, read_rows)
WRAPPER(wrap_2, wrap_1)
WRAPPER(wrap_3, wrap_2)
WRAPPER(wrap_4, wrap_3)
WRAPPER(wrap_5, wrap_4)
WRAPPER(wrap_6, wrap_5)
WRAPPER(wrap_7, wrap_6)
WRAPPER(read_names, wrap_7)

NOINLINE static void read_values(void) {
    keep(NULL);
    wrap_7();
    keep(keep(NULL));
}

static void request_bit_by_bit(size_t total) {
    for (; total > 100; total -= 100)
        request(100);
    request(total);
}

// Most of its time is spent with the allocator's lock held. With AMOUNT=0 it never asks for memory.
NOINLINE static void spin_in_allocator(bool requests) {
    for (void *block = keep(malloc(100000));;) {
        malloc_trim(0);
        if (requests)
            block = keep(realloc(block, 100000));
        for (int i = 0; i < 20; i++)
            keep(NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *work = getenv("WORK");
    bool is_bad = size && data[0] % 2;
#ifdef MARKS
    request(64 * MIB);
    fuzzbudget_begin(size);
#endif
    if (is(work, "two") && is_bad && data[0] & 2)
        read_rows();
    else if (is(work, "two") && is_bad)
        read_palette();
    else if (is(work, "wrapped") && is_bad)
        (data[0] & 2 ? read_names : read_values)();
    else if (is(work, "allocator") && is_bad)
        spin_in_allocator(number(getenv("AMOUNT")));
    else if (is(work, "sized"))
        request_bit_by_bit(number(getenv("AMOUNT")) + (size >= 100));
    else if (is(work, "_exit") && is_bad)
        _exit(0);
    else if (is(work, "huge") && is_bad)
        request(SIZE_MAX / 4);
    else if (is(work, "segv") && is_bad)
        *(volatile int *)keep(NULL) = 0;
    else if (is(work, "overflow") && is_bad)
        return data[size];
    else
        parse(data, size);
#ifdef MARKS
    fuzzbudget_end();
#endif
    return 0;
}
