// What one execution of a target came to. Running targets makes these; all else only reads them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "basics/memory.h"
#include "core/record.h"

// A place in the source. Each part is NULL or 0 where it isn't known.
struct source_line {
    const char *function;
    const char *file;
    unsigned line;
};

// There is one for each address, however many stacks hold it. See targets/symbols.h.
struct symbol {
    const char *module; // interned; "" if the address was in none
    uint64_t offset;

    bool has_own_lines;             // the module itself has them, not a separate debug package
    const char *linker_name;        // mangled, from the module's own symbol table
    uint64_t function_start;        // an offset, found without names too; or `offset`
    LIST(struct source_line) lines; // the innermost inlined function first; one at least
};

struct trace {
    LIST(struct symbol *) frames;
    unsigned repeats;     // recursive frames that were left out
    unsigned cycle_frame; // these three as in struct record_stack
    unsigned cycle_end;
    unsigned still;
};

struct site {
    struct trace trace;
    uint64_t bytes;
};

enum verdict {
    VERDICT_OK,
    VERDICT_BYTES,
    VERDICT_TIME,
    VERDICT_HANG,
    VERDICT_CRASH,
    VERDICT_STATUS_DIFFERS,
    VERDICT_OUTPUT_DIFFERS,
    VERDICT_BOTH_DIFFER,
    VERDICTS
};

// Kept only for a finding, so that a large corpus takes little memory.
struct evidence {
    struct record_finding finding; // for bytes and time
    struct record_input input;
    char sanitizer_error[56]; // for a crash
    int signal;
    uint64_t waited_ns; // for a hang
    struct trace trace;
    LIST(struct site) sites; // most bytes first
    LIST(struct trace) samples;
    uint32_t burst_count; // these two as in the record
    uint32_t burst_returns[RECORD_FRAMES_MAX + 1];
};

struct outcome {
    enum verdict verdict;
    int status; // as from wait
    bool size_is_known;
    bool was_near_miss; // it broke the budget once, and not when measured again
    uint64_t size;
    uint64_t used[RECORD_KINDS];
    uint64_t allowed[RECORD_KINDS];
    uint64_t output_hash;
    struct evidence *evidence;
    uint32_t edge_count; // of the target's map, if coverage was asked for
    uint8_t *edges;      // a bit for each
};

// An input file and its outcome.
struct result {
    char *path;
    struct outcome outcome;
};
typedef LIST(struct result) result_list;

// "ok", "allocation", "time", "hang", "crash" or "nondeterministic"
const char *outcome_verdict_name(enum verdict verdict);

// The failure's type: "allocation-budget-exceeded", "hang", "SIGSEGV", "heap-buffer-overflow".
const char *outcome_type(const struct outcome *outcome);

// What was used over what was allowed: of one budget, and the larger of the two.
double outcome_share_of(const struct outcome *outcome, enum record_kind kind);
double outcome_share(const struct outcome *outcome);

// For qsort on results: findings first, and then by share.
int outcome_compare_worst_first(const void *a, const void *b);
int outcome_compare_paths(const void *a, const void *b);

size_t outcome_count_findings(const result_list *results);

void outcome_free(struct outcome *outcome);
void outcome_free_results(result_list *results);
