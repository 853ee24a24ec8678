// A command to guard, and the environment that guards it.
#pragma once

#include "base/budget_file.h"
#include "base/environment.h"
#include "run/guard.h"

#define TARGET_NOT_EXECUTABLE 126
#define TARGET_NOT_FOUND 127
// The bare library has no such limit, because it would slow a fuzzer down.
#define TARGET_WRITTEN_DEFAULT "256M"

struct target {
    char **command; // may hold @@
    struct budget budget;
    const char *library;          // NULL for the one beside this program
    uint64_t hang_after_ns;       // 0 for ten times the time allowance
    const char *hang_after_given; // the same as the user wrote it, or NULL
    const struct guard *guard;    // if it is NULL, target_prepare chooses one that preloads
    string_list writable;         // real paths, where its writes aren't thrown away
    bool allows_unguarded;
    bool is_unguarded_given; // by the user; `fuzz` also allows it for its own triage
    bool is_for_inputs;      // of a batch; otherwise it is a command to be run as it is
    unsigned optional_kinds; // a bit for each resource that is measured only if it can be
    int crash_status; // an exit status that stands for a crash, as AFL_CRASH_EXITCODE does; or 0

    // Set by target_prepare.
    char *path;
    bool takes_path; // has @@, or is given its input as if it had
    bool has_asan;   // known only for a libFuzzer binary
    int error_status;
    string_list environment;

    _Atomic bool changes_input; // it has been seen to
};

// The budget's settings, with the defaults that the commands add.
struct settings target_settings(const struct budget *budget);

// Finds the program and the library, and checks that the one can be guarded by the other.
// Afterwards only target_set can change a setting.
bool target_prepare(struct target *target);
struct target target_copy(const struct target *prepared);
// For a value that is known to be good; or NULL, for the default.
void target_set(struct target *target, enum setting_index index, const char *value);
// The same for a resource's floor. A time is rounded up by a few per cent.
void target_set_floor(struct target *target, enum resource kind, uint64_t limit);
void target_free(struct target *target);

// The command with @@ replaced, and with what its guard adds. The size may be 0 if it isn't known.
string_list target_arguments(const struct target *target, const char *input, uint64_t input_size);

// With `as_fuzzed`, an error aborts and a leak is none, as under AFL++.
void target_add_asan_options(string_list *environment, const struct target *target,
                             uint64_t input_size, bool as_fuzzed);
// The same, and with `as_fuzzed` also for the other sanitizers, for which afl-fuzz has its own.
void target_add_sanitizer_options(string_list *environment, const struct target *target,
                                  uint64_t input_size, bool as_fuzzed);

// A bit for each resource that can't be measured in every target.
unsigned target_unsure_kinds(const struct target *target);

// Whether afl-cc compiled it.
bool target_is_instrumented(const struct target *target);
