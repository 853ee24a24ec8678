// Tells the few records of a long table that are unlike those before them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RECORDS_ODD_MAX 8

struct records {
    size_t count;                // of all that were found
    size_t start;                // of the first
    size_t end;                  // of the last
    size_t odd[RECORDS_ODD_MAX]; // the offsets of the most surprising bytes
    size_t odd_count;
};

struct records records_find(const uint8_t *data, size_t size);
