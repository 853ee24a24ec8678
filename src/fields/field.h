// A number in a file: where it is, how it is written, and what it does to a call site's requests.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FIELD_TEXT_MAX 20 // the most bytes that any field takes

enum field_kind {
    FIELD_LITTLE, // bits, least significant first
    FIELD_BIG,
    FIELD_EXPONENT, // one byte
    FIELD_VARINT,   // seven bits a byte, least significant first
    FIELD_VARINT_BIG,
    FIELD_DECIMAL,
};

struct field {
    enum field_kind kind;
    size_t offset;  // of its first byte
    size_t length;  // in bytes
    unsigned shift; // the bits below it in its least significant byte
    unsigned bits;
    uint32_t site;
    double unit; // bytes for each unit; or for an exponent, the units that double them
};

// The bit at `index` above bit 0 of byte `base`, in a byte order: 8 × its byte + its bit.
// It is out of range if it would be before the file's start.
size_t field_bit(enum field_kind kind, size_t base, long index);

// A field of bits from `low` to `high`, as indices of that kind.
struct field field_of_bits(enum field_kind kind, size_t base, long low, long high);

// A varint or a decimal that starts at `offset`; with a length of 0 if there is none.
struct field field_at(enum field_kind kind, const uint8_t *data, size_t size, size_t offset);

uint64_t field_max(const struct field *field);
uint64_t field_get(const struct field *field, const uint8_t *data);

// Returns the new size. `data` must have room for FIELD_TEXT_MAX more bytes.
size_t field_set(const struct field *field, uint8_t *data, size_t size, uint64_t value);

// "bytes 16-19, big-endian u32 = 16: about 48 bytes per unit", as a new string.
char *field_describe(const struct field *field, const uint8_t *data);
const char *field_kind_name(enum field_kind kind);
