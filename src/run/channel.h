// The side channel: our end of the record that the library writes to (core/record.h).
// The target can write anything there, so nothing in it is trusted to be in range.
#pragma once

#include <sys/resource.h>

#include "core/settings.h"
#include "run/outcome.h"

struct channel {
    struct record_supervised *shared;
    int segment;
    char variable[96]; // the value of RECORD_VARIABLE that leads to it
    pid_t tracer;      // the process that writes to it under --trace; otherwise 0
};

bool channel_open(struct channel *channel);
void channel_close(struct channel *channel);

// Making and removing a record takes about a tenth of a quick execution. So a thread that runs many
// does both while it waits for the target: channel_set_aside takes the place of channel_close, and
// channel_work_ahead closes that channel and gets the next ready for channel_open.
void channel_set_aside(struct channel *channel);
void channel_work_ahead(void);
// For the end of such a thread.
void channel_finish_thread(void);

// Whether any process but ours has the record, and whether a program that was started has yet to
// join it.
bool channel_is_attached(const struct channel *channel);
bool channel_is_owed_answer(const struct record_supervised *shared);

// What was seen of an execution from outside.
struct ending {
    const char *what; // the name for a report
    int status;       // as from wait
    struct rusage usage;
    uint64_t wall_ns;
    uint64_t hung_ns; // these two as in struct watch
    uint64_t runaway_ns;
    const char *left_running; // a process's name, or NULL
    int crash_status;         // as in struct target
    bool foreground;
    bool is_untimed;
    bool was_too_large;   // it was killed for what it had resident, past its budget of bytes
    bool has_lost_tracer; // it died, and the target with it
    bool has_shrunk;      // the input has turned out smaller than the library took it to be
};

void channel_read(const struct record_supervised *shared, const struct settings *settings,
                  const struct ending *ending, struct outcome *outcome);

// The path in an entry, interned; NULL if it has none.
const char *channel_path(const struct record_supervised *shared, size_t index);

struct trace channel_stack(const struct record_supervised *shared,
                           const struct record_stack *stack);
