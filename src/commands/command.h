// What the commands share: their common options, and how they end.
#pragma once

#include "base/terminal.h"
#include "campaign/triage.h"
#include "run/batch.h"

// What every command has.
struct options {
    struct target target; // its command is NULL if none was given
    string_list paths;
    struct budget flags; // only the settings that were given as flags
    const char *budget_file;
};

// One of a command's own options. Exactly one of the pointers is set, and its type says how the
// argument is read.
struct own_option {
    const char *name;
    char letter; // or 0
    const char *argument;
    const char *help;
    bool *is_on;
    const char **text;
    const char **output;   // like `text`, for a file that is replaced
    string_list *list;     // for an option that may be repeated
    uint64_t *duration_ns; // 90s, or ISO 8601
    unsigned *number;      // from `least` to `most`
    unsigned least;
    unsigned most;
};

// clang-format off
#define OPTION_JOBS(variable) \
    {"jobs", 'j', "N", "Run N inputs at once (default: one for each core)", \
     .number = (variable), .least = 1, .most = BATCH_JOBS_MAX}
#define OPTION_JSON(variable) \
    {"json", 0, "FILE", "Also write the result as JSON", .output = (variable)}

// For `replay`, `triage` and `fuzz`; `request` is a struct pipeline_request.
#define OPTIONS_OF_GATE(request) \
    {"known", 0, "FILE", "Exit 1 only for defects that this file doesn't list", \
     .text = &(request).known}, \
    {"write-known", 0, "FILE", "Add the defects that were found to this file", \
     .text = &(request).write_known}, \
    {"baseline", 0, "FILE", "Exit 1 only for defects that aren't in this failures.json", \
     .text = &(request).baseline}, \
    {"junit", 0, "FILE", "Also write the result as JUnit XML", .output = &(request).junit}, \
    {"quiet", 'q', NULL, "Print only the findings and the summary", .is_on = &terminal_is_quiet}

// For `triage` and `fuzz`; `request` is a struct triage_request.
#define OPTIONS_OF_TRIAGE(request) \
    OPTIONS_OF_GATE((request).pipeline), \
    {"coverage-build", 0, "PROGRAM", \
     "Also write source-coverage.csv, from this source-coverage build of the target", \
     .text = &(request).coverage_build}, \
    {"subject", 0, "NAME", "What was fuzzed, for the report", .text = &(request).subject}, \
    {"label", 0, "NAME", "The configuration, by which the report compares", \
     .text = &(request).label}
// clang-format on

enum command_shape {
    SHAPE_COMMAND,             // the first word that isn't an option starts the target's command
    SHAPE_PATHS_AND_COMMAND,   // paths, then -- and the command
    SHAPE_OPTIONS_AND_COMMAND, // no paths
    SHAPE_PATHS_MAYBE_COMMAND,
    SHAPE_PATHS, // no target, and so no budget
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;
    const char *help; // what follows \v comes after the options
    enum command_shape shape;
    const struct own_option *options;    // ended by one with no name; or NULL
    int (*run)(struct options *options); // returns the exit status
};

extern const struct command command_run, command_replay, command_calibrate, command_fuzz,
    command_triage, command_minimize, command_probe, command_grow, command_report;

// Ends the program after --help, or on bad usage.
bool command_parse(const struct command *command, int argc, char **argv, struct options *options);

// If `path` is in a campaign's folder, takes that campaign's limits and crash status. It beats the
// variables, but not --budget or a flag.
bool command_adopt_budget(struct options *options, const char *path);

bool command_parse_number(const char *flag, const char *text, unsigned least, unsigned most,
                          unsigned *number);

// The exit status after something has failed.
int command_failure(const struct options *options);

// Standard output; or standard error if `file`, which the user named for output, is that.
FILE *command_results_stream(const char *file);
