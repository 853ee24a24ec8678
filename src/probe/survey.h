// Which parts of a file are worth trying byte by byte. A whole block is ruled out in one run if
// changing all of it changes no request.
#pragma once

#include "probe/experiment.h"
#include "probe/records.h"

struct block;

struct survey {
    struct experiment *experiment;
    LIST(struct block) blocks; // in order of offset, and covering the file
    struct records records;
    size_t opaque_steps_left; // damage to compressed data has many effects, all false landmarks
};

struct survey survey_start(struct experiment *experiment);

// The most promising few bytes that it hasn't yet given out. False if none that matter are left, or
// if finding them would take the experiment past `runs_max`.
bool survey_next(struct survey *survey, size_t runs_max, struct range *span);

// Puts back the blocks that were ruled out in the first `head` or last `tail` bytes. A parser that
// rejects a file may request just what it does for a good one, and then the survey is blind.
void survey_reopen(struct survey *survey, size_t head, size_t tail);

// The bytes that matter to the parser, but weren't given out.
struct left_out {
    size_t compressed; // they look so, and changing them in blocks raised no request
    size_t count;      // of the others
    size_t first;
    size_t records; // that the file was cut into, of which the odd ones were tried first
};

struct left_out survey_left_out(const struct survey *survey);

void survey_free(struct survey *survey);
