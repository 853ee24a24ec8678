// A container reader for the examples. Its 512-byte header has a count of 4-byte table entries,
// which it trusts unless it is compiled with -DFIXED.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <fuzzbudget.h>

enum { HEADER_SIZE = 512, COUNT_OFFSET = 44 };

struct container {
    const uint8_t *data;
    size_t size;
    uint32_t *table;
};

static void read_container(void *argument) {
    struct container *container = (struct container *)argument;
    uint32_t count;
    if (container->size < HEADER_SIZE)
        return;
    memcpy(&count, container->data + COUNT_OFFSET, sizeof count);
#ifdef FIXED
    if (count > (container->size - HEADER_SIZE) / sizeof *container->table)
        return;
#endif
    // After a near miss this runs a second time.
    free(container->table);
    container->table = (uint32_t *)malloc(count * sizeof *container->table);
}

// 1 MiB + 16 bytes per input byte, and 1 s + 1 s per MiB.
static const fuzzbudget_budget budget = {"readContainer", 1 << 20, 16, 1000000000, 1000000000};
