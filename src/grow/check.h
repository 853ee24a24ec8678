// The verdict on one pattern, with a finding for each place and each resource that grows.
#pragma once

#include "grow/growth.h"

enum check_purpose {
    CHECK_TO_GATE,
    // The clock has raised a suspicion. It may dismiss it again, and an input is wanted as proof.
    CHECK_TO_CONFIRM,
};

// Measures the growth's pattern afresh, and sets the members that growth.h lists for it. Only
// `kinds` count as findings. Returns false if the runner is over.
bool check_pattern(struct runner *runner, struct growth *growth, unsigned kinds,
                   enum check_purpose purpose);

// Gives a counted growth the place that the clock's samples show too, which may be the one that a
// known line has. A suspicion that is confirmed has that already.
void check_add_samples(struct runner *runner, const struct growth *growth);
