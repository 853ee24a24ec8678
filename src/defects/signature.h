// A finding's signature: the stacks that its bytes or its time came from, and how much from each.
// Findings are grouped by comparing these. docs/defects.md has the rules.
#pragma once

#include "defects/step.h"

// A route with less of the weight than this may be chance.
#define SIGNATURE_SIGNIFICANT 0.1

// One stack. Its inner steps are the defect's place, and the others are only the way there.
struct route {
    LIST(const struct step *) steps; // the innermost first
    size_t inside;                   // how many are the place
    size_t sized;    // for a repeated request, how many would be without the loop around it; else 0
    uint64_t weight; // bytes, or samples
};

struct signature {
    const char *type; // interned
    LIST(struct route) routes;
    size_t main_route;      // the one that names the defect
    char *place;            // as defects/place.h writes it
    const char *id;         // a hash of the type and the place; interned
    struct step *own_steps; // if it was read from JSON
};

void signature_free(struct signature *signature);

// Adds a route of the chain's frames, of which the innermost `inside` are the place. One extent is
// for the innermost compiled function, and one for its callers.
void signature_add_route(struct signature *signature, const struct chain *chain, size_t inside,
                         enum step_extent innermost, enum step_extent callers, uint64_t weight);

bool signature_is_of(const struct signature *signature, enum resource kind);
bool signature_is_recursion(const struct signature *signature);
double signature_weight(const struct signature *signature);

bool signature_is_same_place(const struct route *a, const struct route *b);

// The weight of the routes that are at the same place as this one.
double signature_weight_at(const struct signature *signature, const struct route *route);

// Why findings with this signature may be several defects; or NULL.
const char *signature_doubt(const struct signature *signature);
