// The side channel: our end of the record that the library writes to (core/record.h).
// The target can write anything there, so nothing in it is trusted to be in range.
#pragma once

#include "analysis/outcome.h"
#include "core/settings.h"

struct channel {
    struct record_supervised *shared;
    char variable[96]; // the value of RECORD_VARIABLE that leads to it
};

bool channel_open(struct channel *channel);
void channel_close(struct channel *channel);

// As far as it is known by now.
uint64_t channel_input_size(const struct record_supervised *shared);

// Completes an outcome whose status, and whose used time according to the kernel, are set.
// `waited_ns` isn't 0 if it was stopped as a hang.
void channel_read(const struct record_supervised *shared, const struct settings *settings,
                  uint64_t waited_ns, struct outcome *outcome);

// The path in an entry, interned; NULL if it has none.
const char *channel_path(const struct record_supervised *shared, size_t index);

struct trace channel_stack(const struct record_supervised *shared,
                           const struct record_stack *stack);
