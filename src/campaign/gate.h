// The gate for CI that `replay`, `triage`, `fuzz` and `grow` share: it decides which defects are
// new, and says so.
#pragma once

#include "campaign/ledger.h"
#include "defects/known.h"

// What the user has asked for. Each may be NULL.
struct gate_request {
    const char *known;
    const char *write_known;
    const char *baseline;
    const char *junit;
    bool is_quiet;
};

struct gate {
    struct gate_request request; // with absolute paths for output, since `triage` may change folder
    struct known known;
    struct known written; // what the file of --write-known holds so far
    json_t *baseline;
    bool has_read_nothing; // the command never read an input, so no absence is good news

    // Set by gate_judge. The first two are borrowed from what it is given.
    const json_t *failures;
    LIST(const struct signature *) defects;
    string_list unseen; // the known defects that didn't show
    size_t new_count;
};

// Reads the files, and finds out early whether the results can be written.
bool gate_open(struct gate *gate, const struct gate_request *request);

// False for merged shards that lack what the request needs, which has been said.
bool gate_can_judge(const struct gate *gate, const struct ledger *ledger);

// Whether nothing could excuse this defect, whatever else is found.
bool gate_is_surely_new(const struct gate *gate, const struct signature *defect);

// With --known or --baseline, sets "new" on each failure, and "comment" on those of --known.
void gate_judge(struct gate *gate, const struct ledger *ledger, json_t *failures);

// Standard output; or standard error, if one of the files goes to standard output.
FILE *gate_stream(const struct gate *gate);

// The first goes before a command's summary, and the second after it.
void gate_print_defects(FILE *out, const struct gate *gate);
void gate_print_baseline(FILE *out, const struct gate *gate);

// These do nothing unless they were asked for. JUnit gets a test for each defect.
bool gate_save_junit(const struct gate *gate, const struct ledger *ledger);
bool gate_write_known(struct gate *gate);

void gate_free(struct gate *gate);
