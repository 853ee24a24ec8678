// A pattern's verdict in words. All that these return is interned.
#pragma once

#include "grow/growth.h"
#include "grow/ladder.h"

// "time grows as n^2.00"
const char *wording_of_order(enum resource kind, struct order order);

// "find_key  keys.c:12   steps grow as n^2.00, 94% of the cost at 64.0 KiB"
const char *wording_of_place(const struct finding *finding, struct order order, double share,
                             uint64_t size);

// What grows, or how far nothing did.
const char *wording_of_verdict(const struct growth *growth, const struct ladder *ladder);

// Why there is no verdict: the time is in doubt, or a further run didn't fail as the first did.
const char *wording_of_doubt(const struct ladder *ladder);
const char *wording_of_unrepeated(const struct curve *curve);
