// Varints whose first byte says how long they are. Each family is a row of a table.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One length of a family. `values` first bytes announce it: `first`, and others at every `stride`
// above that. Which of them it is makes part of the value, and `bytes` more bytes hold the rest.
struct prefix_form {
    uint8_t first;
    uint8_t values;
    uint8_t bytes;
    uint8_t stride;
};

struct prefix_code {
    const char *name;
    struct prefix_form forms[9]; // shortest first, and ending with one that has no values
    bool is_little_endian;
    bool is_signed;    // the top bit of the value must stay clear
    uint8_t type_bits; // of the first byte: they say what is counted, and are left alone
};

// The commonest come first, and the last has no name.
extern const struct prefix_code prefix_codes[];

// The length that this first byte announces, or 0 if it announces none.
size_t prefixed_length(const struct prefix_code *code, uint8_t first);

// The value of the `length` bytes at `data`, or 0 if they announce another length.
uint64_t prefixed_get(const struct prefix_code *code, const uint8_t *data, size_t length);

// The largest value that fits in at most `length` bytes.
uint64_t prefixed_max(const struct prefix_code *code, size_t length);

// Writes the shortest form that holds `value` and is no shorter than the one that `first` starts.
// Returns its length, which is at most 9.
size_t prefixed_spell(const struct prefix_code *code, uint8_t first, uint64_t value, uint8_t *text);
