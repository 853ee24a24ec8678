// What kind of field a byte belongs to. Each of these returns false if it is none of theirs.
#pragma once

#include "probe/bits.h"

// For a byte that is known to raise a request: an exponent, a varint or an integer.
bool identify_byte(struct bits *bits, size_t offset, struct field *field);

// These three can't be found by flipping a bit, so they are tried on bytes that showed nothing.
bool identify_decimal(struct experiment *experiment, size_t offset, struct field *field);
bool identify_other_radix(struct experiment *experiment, size_t offset, struct field *field);
bool identify_power_of_two(struct experiment *experiment, size_t offset, struct field *field);
