// All that a triage has measured. Its files are made from this alone, so that the ledgers of
// shards can be merged to the same result.
#pragma once

#include "analysis/outcome.h"
#include "reports/json.h"
#include "targets/afl_folder.h"

#define LEDGER_SHARDS_MAX 100000
// A key in a shard's header: a hash of the inputs' names and of the program.
#define LEDGER_DIGEST "digest"

struct ledger_row {
    char *path;
    const char *verdict; // interned
    const char *id;      // of its failure, interned; NULL if it is no finding
    char *message;
    json_t *details; // for the smallest input of each failure: its stack and how to replay it
    uint64_t size;
    uint64_t used[RECORD_KINDS];
    uint64_t allowed[RECORD_KINDS];
};

struct ledger {
    json_t *header; // the part of summary.json that no input changes
    LIST(struct ledger_row) rows;
    uint64_t *edge_times; // for each edge, when it was first covered, in ms + 1; or 0
    size_t edge_count;
    coverage_list plot; // AFL++'s own figures, for a target whose edges can't be read
};

// For struct batch.
void ledger_note_edges(void *ledger, const struct result *result);

// `replay_command` returns a new string.
void ledger_add_results(struct ledger *ledger, const result_list *results,
                        const struct settings *settings,
                        char *(*replay_command)(const void *context, const char *input),
                        const void *context);

// For qsort: by failure, and within each the smallest input first.
int ledger_compare_by_failure(const void *a, const void *b);

// A shard is OUT/shards/I-of-N.json. Merging says which are missing, or not of one triage.
bool ledger_save_shard(const struct ledger *ledger, const char *folder, unsigned index,
                       unsigned count);
bool ledger_merge_shards(struct ledger *ledger, const char *folder);

void ledger_free(struct ledger *ledger);
