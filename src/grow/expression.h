// Texts that a regular expression matches, more or less. It reads the syntax that Python,
// JavaScript and Perl share, and takes anything else as it comes.
#pragma once

#include "grow/dice.h"

#define EXPRESSION_LENGTH_MAX 4096

struct expression_sample {
    char text[128]; // what doesn't fit is left off
    size_t length;
    // One turn of one of the loops that have no upper bound; empty if it went through none.
    size_t loop_start;
    size_t loop_end;
};

// The expression has at most EXPRESSION_LENGTH_MAX bytes.
struct expression_sample expression_sample(const char *expression, size_t length,
                                           struct dice *dice);
