// A pattern: a recipe for inputs of any size, in which some pieces are repeated n times.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "core/resources.h"
#include "probe/envelope.h"

#define PATTERN_INPUT_MAX ((size_t)64 << 20) // bytes

enum pattern_encoding {
    PATTERN_TEXT, // not a number
    PATTERN_DECIMAL,
    PATTERN_VARINT,
    PATTERN_U8,
    PATTERN_U16LE,
    PATTERN_U16BE,
    PATTERN_U32LE,
    PATTERN_U32BE,
    PATTERN_U64LE,
    PATTERN_U64BE,
    PATTERN_ENCODINGS
};

struct pattern_encoding_row {
    const char *name;
    unsigned width; // 0 if it varies
    bool is_big_endian;
};
extern const struct pattern_encoding_row pattern_encodings[PATTERN_ENCODINGS];

// Its value is factor × n + offset, or the same of i, which counts the repetitions from 0.
struct pattern_number {
    enum pattern_encoding encoding;
    bool is_of_index;
    uint32_t factor;
    int64_t offset;
};

struct pattern_piece {
    unsigned pump; // neighbours with the same one are repeated together; 0 is not repeated
    struct pattern_number number;
    char *text;
    size_t length;
    // The text comes i times in repetition i. Its pump is then repeated only as often as the square
    // root of n, so that the input's size still goes with n.
    bool is_stair;
};

struct pattern {
    LIST(struct pattern_piece) pieces;
    const char *extension; // of the input's name, as ".png"; interned, or NULL
    struct envelope envelope;
    bool is_cut; // it is one text, and n is how many of its bytes are kept
};

// Text is joined to any text before it in the same pump, and empty text is left out.
void pattern_add_text(struct pattern *pattern, unsigned pump, const char *text, size_t length);
void pattern_add_stair(struct pattern *pattern, unsigned pump, const char *text, size_t length);
void pattern_add_number(struct pattern *pattern, unsigned pump, struct pattern_number number);
void pattern_add_piece(struct pattern *pattern, const struct pattern_piece *piece);

struct pattern pattern_copy(const struct pattern *pattern);
void pattern_free(struct pattern *pattern);

bool pattern_repeats(const struct pattern *pattern);
bool pattern_has_stairs(const struct pattern *pattern, unsigned pump);
uint64_t pattern_hash(const struct pattern *pattern);

// The input for n = `count`, which is at most pattern_count_max. The other two leave out the
// envelope.
char *pattern_render(const struct pattern *pattern, uint64_t count, size_t *size);
char *pattern_content(const struct pattern *pattern, uint64_t count, size_t *size);
size_t pattern_size(const struct pattern *pattern, uint64_t count);

// The largest n that fits its fields, and keeps the input within `size` bytes. At least 1.
uint64_t pattern_count_max(const struct pattern *pattern, size_t size);
// The same for repetitions that add about this many bytes.
uint64_t pattern_count_adding(const struct pattern *pattern, size_t added);

// Writes at most PATTERN_NUMBER_MAX bytes, and returns how many.
#define PATTERN_NUMBER_MAX 20
size_t pattern_encode(enum pattern_encoding encoding, uint64_t value, char *out);
