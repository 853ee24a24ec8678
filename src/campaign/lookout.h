// Replays a campaign's findings while it runs. Each defect is then told as it is found, and the
// triage at the end has little left to do.
#pragma once

#include <pthread.h>

#include "run/target.h"

struct lookout {
    struct target *target;
    const char *folder;  // the campaign's
    uint64_t earlier_ms; // what it found before then isn't told again

    // The rest is lookout.c's own.
    pthread_t thread;
    bool has_thread;
    _Atomic bool is_over;
    void *seen; // a tree of the files
    LIST(const char *) ids;
};

void lookout_start(struct lookout *lookout);
void lookout_stop(struct lookout *lookout);

// Gives a result its outcome, if that is a finding of the file as it is now.
void lookout_hand_over(struct lookout *lookout, struct result *result);
void lookout_free(struct lookout *lookout);
