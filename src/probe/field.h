// A number in a file: where it is, how it is written, and what it does to a call site's requests.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "probe/prefixed.h"

#define FIELD_TEXT_MAX 20 // the most bytes that any field takes

enum field_kind {
    FIELD_LITTLE, // bits, least significant first
    FIELD_BIG,
    FIELD_EXPONENT, // one byte
    FIELD_PACKED,   // one byte, with several things in it that move the same site
    // The kinds from here on get longer as their value needs.
    FIELD_VARINT, // seven bits a byte, least significant first
    FIELD_VARINT_BIG,
    FIELD_PREFIXED, // its first byte gives its length
    FIELD_DECIMAL,
    FIELD_OCTAL,
    FIELD_HEXADECIMAL,
};

struct field {
    enum field_kind kind;
    size_t offset;  // of its first byte
    size_t length;  // in bytes
    unsigned shift; // the bits below it in its least significant byte
    unsigned bits;
    uint32_t site;
    double unit;    // bytes for each unit; or for an exponent, the units that double them
    unsigned grain; // low bits that are left alone, as they may be flags, a sign or an alignment
    const struct prefix_code *code; // for FIELD_PREFIXED
};

// The bit at `index` above bit 0 of byte `base`, in a byte order: 8 × its byte + its bit.
// It is out of range if it would be before the file's start.
size_t field_bit(enum field_kind kind, size_t base, long index);

// A field of bits from `low` to `high`, as indices of that kind.
struct field field_of_bits(enum field_kind kind, size_t base, long low, long high);

// An integer of whole bytes.
struct field field_of_bytes(enum field_kind kind, size_t offset, size_t length);

// A varint of seven bits a byte, or a number in text, that starts at `offset`; with a length of 0
// if there is none.
struct field field_at(enum field_kind kind, const uint8_t *data, size_t size, size_t offset);

// A field that is written like this one, at another offset; with a length of 0 if there is none.
struct field field_moved(const struct field *field, const uint8_t *data, size_t size,
                         size_t offset);

// Steps through the ways to read the bytes at `offset` as a number that can get longer. `field`
// starts out zeroed, but for a site, which is kept. False after the last.
bool field_next_reading(struct field *field, const uint8_t *data, size_t size, size_t offset);

// The base of a number that is written as text; otherwise 0.
unsigned field_radix(enum field_kind kind);
bool field_can_grow(const struct field *field);
bool field_overlaps(const struct field *field, size_t offset, size_t length);
size_t field_lowest_byte(const struct field *field); // the offset of its least significant byte

uint64_t field_max(const struct field *field);
uint64_t field_max_in_place(const struct field *field);
size_t field_length_for(const struct field *field, const uint8_t *data, uint64_t value);

// The least value from `wanted` up that has the same grain bits as `value`, or else the largest.
uint64_t field_raised(const struct field *field, uint64_t value, double wanted);

uint64_t field_get(const struct field *field, const uint8_t *data);

// Returns the new size. `data` must have room for FIELD_TEXT_MAX more bytes.
size_t field_set(const struct field *field, uint8_t *data, size_t size, uint64_t value);

// "bytes 16-19, big-endian u32 = 16: about 48 bytes per unit", as a new string.
char *field_describe(const struct field *field, const uint8_t *data);
const char *field_encoding(const struct field *field);
