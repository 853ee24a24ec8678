// What one execution of a target came to. Running targets makes these; all else only reads them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "binary/symbols.h"

struct site {
    struct trace trace;
    uint64_t bytes;
    uint64_t largest; // of its requests
    const char *call; // interned, as "realloc"
    size_t order;     // in which the sites were first sampled
};

// A stack that the burst found this many times.
struct burst_stack {
    struct trace trace;
    unsigned count;
};

enum verdict {
    VERDICT_OK,
#define RESOURCE(name, ...) VERDICT_##name,
#include "core/resources.def"
    VERDICT_HANG,
    VERDICT_CRASH,
    VERDICT_STATUS_DIFFERS,
    VERDICT_OUTPUT_DIFFERS,
    VERDICT_BOTH_DIFFER,
    VERDICTS
};

// Kept only for a finding, so that a large corpus takes little memory.
struct evidence {
    struct record_finding finding; // for a broken budget
    struct record_input input;
    char sanitizer_error[56]; // for a crash
    int signal;               // 0 for an exit status that stands for a crash
    bool is_overflow;         // the crash was for want of stack
    uint64_t waited_ns;       // for a hang
    struct trace trace;
    LIST(struct site) sites; // most bytes first
    LIST(struct trace) samples;
    LIST(struct burst_stack) burst;
    // If the frames are a script's: its samples, each with the amount that it stands for as
    // `bytes`, and the evidence as it was without them.
    LIST(struct site) script_samples;
    struct evidence *native;
    bool was_script_asked;
    uint32_t burst_count; // these two as in the record
    uint32_t burst_returns[RECORD_FRAMES_MAX + 1];
};

struct outcome {
    enum verdict verdict;
    const char *unjudged; // with VERDICT_OK: why that is no pass; interned, or NULL
    int status;           // as from wait
    bool size_is_known;
    bool was_near_miss; // it broke the budget once, and not when measured again
    bool is_incomplete; // no finding, but part of the execution went unseen or was cut short
    bool was_stopped;   // for a broken budget
    bool was_traced;
    bool was_forked; // and not started afresh; see run/screen.h
    bool has_read_input;
    unsigned unmeasured_kinds; // of the target's optional_kinds
    uint64_t size;
    uint64_t wall_ns;
    uint64_t cpu_ns; // by the kernel, with what no budget is charged for
    uint32_t top_pid;
    uint64_t used[RESOURCES];
    uint64_t allowed[RESOURCES];
    uint64_t resident_peak; // of the process that had the most
    uint64_t output_hash;
    uint64_t output_size;
    struct evidence *evidence;
    uint32_t edge_count; // of the target's map, if coverage was asked for
    uint8_t *edges;      // a bit for each
    // What else went wrong, if the execution went on past a broken budget; or NULL.
    struct outcome *next;
};

#define OUTCOME_TRACED_NOTE \
    "--trace counts the pages by which the heap grows, and not the churn inside it"

// An input file and its outcome.
struct result {
    char *path;
    struct outcome outcome;
    struct finding *finding; // its first, once defects/finding.h has made that; or NULL
    // If the file is a pattern, this tells of it, and the outcome only says if that is unjudged.
    struct growth_summary *growth;
    bool is_judged; // already, so a batch leaves it alone
};
typedef LIST(struct result) result_list;

static inline enum verdict outcome_verdict_for(enum resource kind) {
    return (enum verdict)(VERDICT_OK + 1 + kind);
}

// The resource whose budget this verdict says was broken, or RESOURCES.
static inline enum resource outcome_resource_of(enum verdict verdict) {
    return verdict > VERDICT_OK && verdict < VERDICT_HANG ? (enum resource)(verdict - 1)
                                                          : RESOURCES;
}

static inline bool outcome_has_passed(const struct outcome *outcome) {
    return outcome->verdict == VERDICT_OK && !outcome->unjudged;
}

static inline bool outcome_breaks_budget(const struct outcome *outcome) {
    return outcome_resource_of(outcome->verdict) < RESOURCES;
}

// "ok", a resource's verdict, "hang", "crash" or "nondeterministic"
const char *outcome_verdict_name(enum verdict verdict);
// The same, or OUTCOME_UNJUDGED.
const char *outcome_label(const struct outcome *outcome);
#define OUTCOME_UNJUDGED "unjudged"
// The other way, in either case; VERDICTS if there is none of that name.
enum verdict outcome_verdict_named(const char *name);

// The failure's type: "allocation-budget-exceeded", "hang", "SIGSEGV", "heap-buffer-overflow".
const char *outcome_type(const struct outcome *outcome);
#define OUTCOME_OVERFLOW_TYPE "stack-overflow" // as sanitizers call it

// What went wrong, in one line.
char *outcome_headline(const struct outcome *outcome, const struct settings *settings);
// The same, with how far it got if it was let go on past its budget.
char *outcome_headline_and_reach(const struct outcome *outcome, const struct settings *settings);

// Whether it has a stack that tells of its cause, unlike one from the end of the execution.
bool outcome_has_place(const struct outcome *outcome);

// Whether it is a stack that has grown too deep, with a trace to show why.
bool outcome_is_too_deep(const struct outcome *outcome);

// What was used over what was allowed: of one budget, and the largest of all.
double outcome_share_of(const struct outcome *outcome, enum resource kind);
double outcome_share(const struct outcome *outcome);

// Whether a finding is so far past its budget that it will also be one on a faster machine, or with
// another path or environment. That can show only if the execution was run with an overshoot of
// OUTCOME_MARGIN_OVERSHOOT or more.
#define OUTCOME_MARGIN_OVERSHOOT 2
bool outcome_has_margin(const struct outcome *outcome);

// For qsort on results: findings first, and then by share.
int outcome_compare_worst_first(const void *a, const void *b);
int outcome_compare_paths(const void *a, const void *b);

size_t outcome_count_findings(const result_list *results);
size_t outcome_count_unjudged(const result_list *results);

void outcome_free(struct outcome *outcome);
void outcome_free_results(result_list *results);
