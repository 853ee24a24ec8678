// The search: threads that try patterns, and keep one for each defect.
#pragma once

#include <pthread.h>

#include "base/pace.h"
#include "grow/dice.h"
#include "grow/growth.h"
#include "grow/scout.h"

#define SEARCH_PATTERNS_LEAST 100 // which a search must try before its silence means anything

// A piece whose repetition has led to nothing new. Patterns that hold it are tried less often.
struct dull_piece {
    char *text;
    size_t length;
    unsigned strikes;
};

struct search {
    const struct target *target; // prepared
    const char *folder;          // for the findings' files
    unsigned jobs;
    unsigned kinds; // what counts as a finding; see SIZES_ANY

    // If it is set, it says whether the search is to end with this defect.
    bool (*is_last)(void *context, const struct finding *finding);
    void *context; // also for `restock`
    struct stock stock;
    struct dice dice;

    // For a campaign.
    struct pace *pace;
    // If it is set, it is called now and then to add seeds. Calls don't overlap.
    void (*restock)(void *context, struct stock *stock);

    _Atomic uint64_t executions;
    _Atomic uint64_t patterns; // that it has tried
    _Atomic bool is_called_off;
    _Atomic bool has_failed; // which has been said
    growth_list found;       // read these two only after search_finish
    result_list unconfirmed; // the patterns that couldn't be judged

    // The rest is search.c's own.
    pthread_mutex_t lock;
    growth_list suspicions; // that wait to be confirmed; each has its finding's id claimed
    bool is_confirming;
    pthread_mutex_t cores; // as in struct runner
    LIST(pthread_t) threads;
    _Atomic size_t found_count;
    _Atomic bool is_ending;
    _Atomic bool is_cut_short;
    uint64_t started_ns;
    uint64_t restocked_ns;
    unsigned char *tried; // a bit for each hash
    struct scout scout;
    _Atomic bool has_read_scripts;
    LIST(const char *) claims;
    LIST(struct dull_piece) dull;
};

// Before anything else, once the first members are set.
void search_open(struct search *search);

// Saves a growth that has been confirmed and takes it over, if it has a defect that is new.
void search_keep(struct search *search, struct growth *growth);

struct runner search_open_runner(struct search *search, bool wants_server);

void search_start(struct search *search);
// Whether it has ended by itself.
bool search_is_over(const struct search *search);
// Waits for what is being confirmed, until this time of the machine's clock.
void search_finish(struct search *search, uint64_t deadline_ns);

void search_free(struct search *search);
