// All that a triage has measured. Its files are made from this alone, so that the ledgers of
// shards can be merged to the same result.
#pragma once

#include "base/json.h"
#include "campaign/afl_folder.h"
#include "defects/signature.h"
#include "run/outcome.h"
#include "run/target.h"

struct ledger_row {
    char *path;
    const char *verdict;            // interned
    const char *failure_id;         // by its five frames; interned; NULL if it is no finding
    struct signature *signature;    // NULL in a shard of release 0.1.0
    const char *id;                 // of its defect, once they are grouped; interned
    const struct signature *defect; // the one that stands for that
    char *message;
    json_t *details; // for the smallest input of each defect: its stack and how to replay it
    uint64_t size;
    uint64_t resident_peak; // 0 in a shard of release 0.1.0
    uint64_t used[RESOURCES];
    uint64_t allowed[RESOURCES];
};

struct ledger {
    json_t *header; // the part of summary.json that no input changes
    LIST(struct ledger_row) rows;
    uint64_t *edge_times; // for each edge, when it was first covered, in ms + 1; or 0
    size_t edge_count;
    coverage_list plot; // AFL++'s own figures, for a target whose edges can't be read
};

// `time` is as in `edge_times`. The second is for struct batch.
void ledger_note_edge(struct ledger *ledger, size_t edge, uint64_t time);
void ledger_note_edges(void *ledger, const struct result *result);

// A shard keeps the details of every finding, because the merge may group them otherwise.
enum ledger_extent { LEDGER_FINDINGS, LEDGER_INPUTS, LEDGER_SHARD };

// Fills an empty ledger, and groups it.
void ledger_add_results(struct ledger *ledger, const result_list *results,
                        const struct target *target, enum ledger_extent extent);

// Sets each finding's `id` and `defect`. The rows keep their order.
void ledger_group(struct ledger *ledger);

// The signature that stands for a defect, or NULL.
const struct signature *ledger_defect(const struct ledger *ledger, const char *id);

// For qsort: by defect, and within each the smallest input first.
int ledger_compare_by_defect(const void *a, const void *b);

void ledger_free(struct ledger *ledger);
