// The work that `triage` and `fuzz` share: from saved inputs to a campaign's files.
#pragma once

#include "commands/command.h"
#include "reports/campaign_file.h"
#include "reports/json.h"

// Both commands have these options, and number their own from OPTION_TRIAGE_END.
enum {
    OPTION_BASELINE = OPTION_OWN + 1,
    OPTION_COVERAGE_BUILD,
    OPTION_SUBJECT,
    OPTION_LABEL,
    OPTION_TRIAGE_END
};

// clang-format off
#define TRIAGE_OPTIONS                                                                             \
    {"baseline", OPTION_BASELINE, "FILE", 0,                                                       \
     "Exit 1 only for failures that aren't in this failures.json", 0},                             \
    {"coverage-build", OPTION_COVERAGE_BUILD, "PROGRAM", 0,                                        \
     "Also write source-coverage.csv, from this source-coverage build of the target", 0},          \
    {"subject", OPTION_SUBJECT, "NAME", 0, "What was fuzzed, for the report", 0},                  \
    {"label", OPTION_LABEL, "NAME", 0, "The configuration, by which the report compares", 0}
// clang-format on

struct triage {
    struct options *options;
    struct campaign_file campaign; // what is known of it
    string_list paths;             // absolute
    char *folder;                  // for the output; absolute
    json_t *baseline;
    char *coverage_build;
    unsigned shard; // from 1; or 0 for all inputs
    unsigned shards;
};

// Reads the shared options, and finds out early whether they are good.
bool triage_start(struct triage *triage, const char *folder);

// These return the exit status. The first needs the target prepared.
int triage_run(struct triage *triage);
int triage_merge(struct triage *triage);

void triage_free(struct triage *triage);
