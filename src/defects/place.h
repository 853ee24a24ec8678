// A defect's place as one line of text, and whether a finding is there.
//
//     hash_name+0x10-0x2b@5e1f09c2 < find_duplicates+0x36@a41c77d0
//
// The innermost function comes first. What follows a name pins the place within the function: an
// offset or a range of them, and the fingerprint of the code that they refer to. If that code has
// changed, or there is no pin, the name alone counts. A function without a name is a question mark.
#pragma once

#include "defects/signature.h"

#define PLACE_STEPS_MAX 64 // in what is read

struct place_step {
    struct step step; // one that was read has only a function, a fingerprint and a range
    bool is_pinned;   // if not, after one that is, it is a function which that was inlined into
};

struct place {
    LIST(struct place_step) steps;
};

// Adds a step on the outside.
void place_add(struct place *place, const struct step *step);
// The route's place, without its innermost `first` steps.
struct place place_of_route(const struct route *route, size_t first);
// For a finding of time. It also sets the main route.
struct place place_of_samples(struct signature *signature);

char *place_format(const struct place *place);
// Returns NULL, or what is wrong as a new string. The caller frees the steps either way.
char *place_parse(const char *text, struct place *place);

// Twelve digits, interned. Where there are lines, those of a request are the same in every build.
const char *place_id(const char *type, const struct place *place);

enum place_match {
    PLACE_ELSEWHERE,
    PLACE_BY_NAME, // the functions are right, but no pin tells which defect in them is meant
    PLACE_EXACTLY,
};

enum place_match place_match(const struct place *place, const struct signature *signature);
