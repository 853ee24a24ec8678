// Integers of any width, order and alignment, found by what flipping each bit does: in an integer,
// each bit moves a site's bytes twice as far as the bit below it.
#pragma once

#include "probe/experiment.h"

struct flip;

struct bits {
    struct experiment *experiment;
    LIST(struct flip *) flips; // each is run once
};

// The site that the most bits of this byte move in that way, or 0; and how many do.
uint32_t bits_best_site(struct bits *bits, size_t offset, unsigned *count);

// An integer that has a free bit in this byte, and moves that site. False if there is none.
bool bits_find_integer(struct bits *bits, size_t offset, uint32_t site, struct field *field);

// Whether bits of this byte that belong to no field move that site.
bool bits_is_packed(struct bits *bits, size_t offset, uint32_t site);

void bits_free(struct bits *bits);
