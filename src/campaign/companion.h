// The searches that run beside a campaign's fuzzer: `probe` on the seeds, and `grow` on those and
// on the fuzzer's queue.
#pragma once

#include "campaign/engine.h"
#include "campaign/prober.h"
#include "grow/search.h"

struct companion {
    const struct fuzzer *fuzzer; // if it has no engine, the searches get its cores
    unsigned percent; // of the fuzzer's time, for a search that has stopped finding things
    bool is_eager;    // it takes a core for as long as it does find things
    bool grows;
    bool probes;

    // The rest is companion.c's own.
    struct search search;
    struct pace grow_pace;
    struct pace probe_pace;
    pthread_t prober;
    _Atomic bool has_probing_ended;
    bool has_probing_failed;
    size_t probed;
    size_t seed_count;
    char *folder;
    void *taken; // a tree of the paths that are in the stock
};

// It takes dictionaries from the fuzzer's arguments.
void companion_start(struct companion *companion);

// Whether one of the searches still has work.
bool companion_is_searching(const struct companion *companion);

// The searches try nothing new after the first, and the second waits for them until the deadline.
// It adds a warning for each thing that keeps their silence from being a pass.
void companion_stop(struct companion *companion);
void companion_finish(struct companion *companion, uint64_t deadline_ns, string_list *doubts);
