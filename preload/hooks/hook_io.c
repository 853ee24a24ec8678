// read and write, on the descriptors by which a harness talks to its fuzzer.
//
// These are hooks for every program, because a sanitizer looks up the functions behind its own
// before our constructor runs. For any other descriptor they only compare and jump.
#include "engines/afl_server.h"
#include "engines/honggfuzz.h"
#include "process/fuzzer.h"
#include "sys/next.h"

COLD static ssize_t write_status(const void *data, size_t length) {
    uint32_t word;
    if (afl_server_rewrite_status && length == sizeof word) {
        __builtin_memcpy(&word, data, sizeof word);
        word = afl_server_rewrite_status(word);
        data = &word;
    }
    return NEXT(write)(FUZZER_STATUS_FD, data, length);
}

COLD static ssize_t write_to_honggfuzz(const void *data, size_t length) {
    honggfuzz_before_write(length);
    return NEXT(write)(HONGGFUZZ_CONTROL_FD, data, length);
}

EXPORT ssize_t write(int fd, const void *data, size_t length) {
    return fd == HONGGFUZZ_CONTROL_FD ? write_to_honggfuzz(data, length)
           : fd == FUZZER_STATUS_FD   ? write_status(data, length)
                                      : NEXT(write)(fd, data, length);
}

COLD static ssize_t read_from_honggfuzz(void *buffer, size_t capacity) {
    ssize_t length = NEXT(read)(HONGGFUZZ_CONTROL_FD, buffer, capacity);
    honggfuzz_after_read(buffer, length);
    return length;
}

EXPORT ssize_t read(int fd, void *buffer, size_t capacity) {
    return fd == HONGGFUZZ_CONTROL_FD ? read_from_honggfuzz(buffer, capacity)
                                      : NEXT(read)(fd, buffer, capacity);
}
