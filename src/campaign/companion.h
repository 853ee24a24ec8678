// The search as a part of a campaign: it runs beside afl-fuzz, and takes its pieces from the queue.
#pragma once

#include "grow/search.h"

struct companion {
    struct search search;
    const char *campaign; // its folder
    const char *seeds;    // a folder, for as long as there is no queue
    char *folder;
    void *taken; // a tree of the paths that are in the stock
};

// It works for `percent` of the time that `jobs` instances of afl-fuzz do. It takes dictionaries
// from their arguments. The search's target and `earlier_ms` are set already, and so are the
// folders.
void companion_start(struct companion *companion, unsigned percent, unsigned jobs,
                     const string_list *afl_arguments);

// If the search has failed, it says so. That is no reason to fail the campaign.
void companion_finish(struct companion *companion);
