// How often each instruction of a program ran, as Valgrind's callgrind writes it down.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct tally_address {
    const char *module; // interned; "" for code that is in no file
    uint64_t offset;
};

// An instruction, or the calls that it made of one function. A step is one instruction that ran.
struct tally_row {
    struct tally_address at;
    struct tally_address callee; // its module is NULL in the row of the instruction itself
    uint64_t steps;              // of calls: all that they took, until they returned
    uint64_t calls;
};
typedef LIST(struct tally_row) tally;

// Adds the rows of one of callgrind's files, which has absolute positions of instructions and no
// lines. It changes `text`. Returns false unless the file is whole.
bool tally_parse(tally *rows, char *text);

// Sorts the rows, and adds up those of one instruction and callee.
void tally_settle(tally *rows);

int tally_compare_addresses(const struct tally_address *a, const struct tally_address *b);
// For qsort and bsearch, on rows or on what starts with their two addresses.
int tally_compare_rows(const void *a, const void *b);

uint64_t tally_total(const tally *rows);
