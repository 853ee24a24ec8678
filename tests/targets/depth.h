// A recursion of two functions that goes as deep as it is told, and output of a given size.
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "target.h"

// Exported, so that the library's stack names them.
void parse_value(uintptr_t lowest);
void parse_array(uintptr_t lowest);

NOINLINE void parse_array(uintptr_t lowest) { // NOLINT(misc-*)
    parse_value(lowest);
    keep(NULL);
}

NOINLINE void parse_value(uintptr_t lowest) { // NOLINT(misc-*)
    if ((uintptr_t)__builtin_frame_address(0) > lowest)
        parse_array(lowest);
    keep(NULL);
}

static inline void recurse(size_t depth) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    parse_value(depth < frame ? frame - depth : 0);
}

static inline void write_to(int fd, size_t amount) {
    static const char block[4096];
    for (ssize_t written = 0; amount && written >= 0; amount -= (size_t)written)
        written = write(fd, block, amount < sizeof block ? amount : sizeof block);
}

static inline void write_to_null(size_t amount) {
    int fd = open("/dev/null", O_WRONLY);
    write_to(fd, amount);
    close(fd);
}
