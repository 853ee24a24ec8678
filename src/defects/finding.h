// A finding is one way in which one input failed. It holds all that is reported or compared, so it
// needs neither the execution's outcome nor the binary afterwards.
#pragma once

#include "binary/calls.h"
#include "defects/blame.h"
#include "defects/order.h"

#define FINDING_TRACE_MAX 5
#define FINDING_START_MAX 256

// A mark is twelve digits by which a known defect remembers an input. The first eight are of the
// input alone.
#define MARK_INPUT_DIGITS 8
enum mark {
    MARK_CONTENT, // of its bytes, and of how it failed: the library, and the size that it requested
    MARK_PATTERN, // of the pattern that made it
    MARK_NAME,    // of its file's name, which is all that a baseline of an earlier release has
    MARKS
};

// The constant strings are interned.
struct finding {
    const char *type;
    const char *id; // a hash of the type and the key, so it is the same for one defect's findings
    struct blame blame;
    struct frame culprit; // the frame of its place that a headline names; or zeroes
    const char *doubt;    // why findings with this id may be several defects; or NULL
    bool is_converted;    // from a file of an earlier release, which wrote places in another way

    // The same finding as a known line may have it: by the clock's samples where this one has
    // counted steps, or by its interpreter's frames where this one has a script's. May be NULL.
    struct finding *alias;

    // Of a pattern's finding.
    struct order order;
    const char *steps;  // what its counted steps show; or NULL
    const char *nature; // of a finding that `grow` was given: endless, super-linear or costly

    char *path;
    const char *marks[MARKS]; // each may be NULL
    uint64_t size;            // BUDGET_NONE if it isn't known
    uint64_t found_ms;        // how far into a campaign; BUDGET_NONE for a copy of another's input

    char *message;
    uint64_t used[RESOURCES];
    uint64_t allowed[RESOURCES];
    uint64_t resident_peak;
    bool was_stopped;    // so it might have used more
    bool is_one_request; // that makes up most of its bytes
    frame_list stack;
    frame_list trace; // the five frames of Zeugma's format, with offsets written into their names
    bool has_cycle;   // it is a stack that has grown too deep
    struct cycle cycle;

    // These are set only for a finding that is shown, or is the worst of its defect.
    char *replay;
    const char *source_line;       // the culprit's; these three may be NULL
    const char *builds;            // of the program, and the modules in its place
    const char *plain_command;     // that shows it without fuzzbudget
    char *start;                   // the input's first bytes, in hexadecimal
    struct growth_summary *growth; // one allocation; see grow/summary.h

    struct finding *next;        // of the same execution or pattern
    const struct defect *defect; // once they are grouped
    bool is_known;
};
typedef LIST(struct finding *) finding_list;

// Of this outcome alone, and not of those that follow it. Any thread may call it.
struct finding *finding_of(const struct outcome *outcome, const struct settings *settings);

// Gives a result a finding for each way in which its input failed.
void finding_make_all(struct result *result, const struct settings *settings);

// Of time, for a place where counted steps grow. See blame_steps.
struct finding *finding_of_steps(const struct trace *trace, struct code_range range);

// Sets the path, and the marks of the file.
void finding_set_input(struct finding *finding, const char *path);
const char *finding_mark_of_name(const char *path);

// The finding that stands for an input: the first that isn't known, or else the first. NULL for a
// pass. It moves `outcome` on to that finding's.
const struct finding *finding_foremost(const struct result *result, const struct outcome **outcome);

// RESOURCES for a crash or a hang.
enum resource finding_resource(const struct finding *finding);

// The second also frees those that follow it.
void finding_free(struct finding *finding);
void finding_free_all(struct finding *finding);
