// What happens past the budget: one thread reports, and the process dies or goes on by ACTION.
#pragma once

#include "core/record.h"
#include "sys/attributes.h"

struct trip {
    uint64_t epoch;
    enum resource kind;
    uint64_t used;
    uint64_t allowed;
    const char *call; // the request to blame, and its size; or NULL and 0
    uint64_t request;
    uint64_t before;     // what was used without it
    bool can_be_refused; // so that ACTION=fail need not abort
    bool is_interrupted; // the stack to show is the one that the running signal handler interrupted
    unsigned notes;      // for the report; see enum record_note
                         // May be NULL. Adds what else the report can say.
    void (*explain)(struct record_finding *finding);
};

// Whether any budget has been broken in this process.
extern HIDDEN _Atomic bool trip_has_happened;

// If it isn't NULL, it is called at each verdict.
extern HIDDEN void (*trip_observer)(void);

// Returns whether the verdict stood. It doesn't if the execution has ended meanwhile.
bool trip_judge(const struct trip *trip);

// Whether this execution has had a verdict for this resource, in any of its processes.
bool trip_is_reported(uint64_t epoch, enum resource kind);

// In the top process, dies if a child has died of the budget in this execution.
void trip_follow_child(uint64_t epoch);
