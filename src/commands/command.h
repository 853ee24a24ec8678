// What the commands share: their common options, and how they end.
#pragma once

#include <argp.h>

#include "targets/batch.h"

enum status {
    STATUS_CLEAN = 0,
    STATUS_FOUND = 1,
    STATUS_TIME = 70, // these two as in libFuzzer
    STATUS_BYTES = 71,
    STATUS_FAILED = SETTINGS_EXIT_STATUS,
};

struct options {
    struct target target; // its command is NULL if none was given
    string_list paths;
    unsigned jobs; // 0 if not given
    const char *json;
    const char *output;

    // A command's own options, by key from OPTION_OWN up: the argument, "" for a switch, or NULL.
    const char *own[16];
    string_list repeated; // every argument of OPTION_REPEATED

    struct budget flags; // only the settings that were given as flags
    const char *budget_file;
};

enum { OPTION_JSON = 256, OPTION_REPEATED, OPTION_OWN };
#define OWN(options, key) ((options)->own[(key)-OPTION_OWN])

// For a command's table of options.
#define OPTION_JOBS_ENTRY \
    { "jobs", 'j', "N", 0, "Run N inputs at once (default: one for each core)", 0 }
#define OPTION_JSON_ENTRY \
    { "json", OPTION_JSON, "FILE", 0, "Also write the result as JSON", 0 }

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
    const struct argp_option *options;
    int (*run)(struct options *options); // returns the exit status
};

extern const struct command command_run, command_replay, command_calibrate, command_fuzz,
    command_triage, command_minimize, command_probe, command_report;

// Ends the program after --help, or on bad usage.
bool command_parse(const struct command *command, int argc, char **argv, struct options *options);

// If `path` is in a campaign's folder, takes that campaign's budget. It beats the variables, but
// not --budget or a flag.
bool command_adopt_budget(struct options *options, const char *path);

bool command_parse_number(const char *flag, const char *text, unsigned least, unsigned most,
                          unsigned *number);

// Takes 90s, or ISO 8601. It leaves `duration_ns` alone if `text` is NULL.
bool command_parse_duration(const char *text, uint64_t *duration_ns);

// Prepares the target, and runs every result's path through it.
bool command_run_batch(struct options *options, bool twice, result_list *results);
struct batch command_batch(struct options *options);

// The exit status after something has failed.
int command_failure(const struct options *options);

// Standard output; or standard error if `file`, which the user named for output, is that.
FILE *command_results_stream(const char *file);
