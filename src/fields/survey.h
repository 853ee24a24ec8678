// Which parts of a file are worth trying byte by byte. A whole block is ruled out in one run if
// changing all of it changes no request.
#pragma once

#include "fields/lab.h"

struct block;

struct survey {
    struct lab *lab;
    LIST(struct block) blocks; // in order of offset, and covering the file
};

struct survey survey_start(struct lab *lab);

// The most promising few bytes that it hasn't yet given out. False if none that matter are left, or
// if finding them would take the lab past `runs_max`.
bool survey_next(struct survey *survey, size_t runs_max, struct span *span);

// Puts back the blocks that were ruled out in the first `head` or last `tail` bytes. A parser that
// rejects a file may request just what it does for a good one, and then the survey is blind.
void survey_reopen(struct survey *survey, size_t head, size_t tail);

// How many bytes were neither ruled out nor given out, and where the first of them is.
size_t survey_left_out(const struct survey *survey, size_t *first);

void survey_free(struct survey *survey);
