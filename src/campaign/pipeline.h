// The one way from inputs that have run to a command's result, for `replay`, `triage`, `fuzz` and
// `grow`: findings, then defects, then the gate, and then the output and the exit status.
#pragma once

#include "defects/gate.h"
#include "run/target.h"

enum status {
    STATUS_CLEAN = 0,
    STATUS_FOUND = 1,
    STATUS_FAILED = SETTINGS_EXIT_STATUS,
};

// What the user has asked for. Each may be NULL.
struct pipeline_request {
    const char *known;
    const char *write_known;
    const char *baseline;
    const char *junit;
    const char *json; // which the command writes itself
};

struct pipeline {
    struct pipeline_request
        request;                 // with absolute paths for output, since `triage` may change folder
    const struct target *target; // NULL for shards that are merged
    const char *program;         // for JUnit; the target's name if it is NULL
    bool has_test_for_each_input; // in JUnit; otherwise each defect has one
    struct gate gate;
    bool has_saved_junit;
    LIST(const char *) passed; // the marks of what has passed

    result_list results;
    defect_list defects; // they own the results' findings, once those are judged
    FILE *out;           // standard output, unless one of the files goes there
};

// Reads the files, and finds out early whether the results can be written.
bool pipeline_open(struct pipeline *pipeline, const struct pipeline_request *request,
                   const struct target *target);

// For a part of the work that is no input, and that has given neither a finding nor a pass.
void pipeline_cannot_judge(struct pipeline *pipeline, const char *what, const char *reason);

// Makes the findings of those results that have none yet, groups them, and judges the defects.
void pipeline_judge(struct pipeline *pipeline);
// Gives a finding its replay line and the like. pipeline_judge does so for those that are shown.
void pipeline_describe(const struct pipeline *pipeline, struct finding *finding);

// This goes before the command's own summary.
void pipeline_print_defects(struct pipeline *pipeline);

// Gives the status: found if a defect is new, clean if all else has passed, and otherwise failed.
// It writes the files that were asked for. `is_saved` says whether the command has saved its own.
enum status pipeline_finish(struct pipeline *pipeline, bool is_saved);

// If the command has failed before its JUnit was written, this writes one with the error.
void pipeline_free(struct pipeline *pipeline);
