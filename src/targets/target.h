// A command to guard, and the environment that guards it.
#pragma once

#include "basics/budget_file.h"
#include "basics/environment.h"

#define TARGET_NOT_EXECUTABLE 126
#define TARGET_NOT_FOUND 127

struct target {
    char **command; // may hold @@
    struct budget budget;
    const char *library;    // NULL for the one beside this program
    uint64_t hang_after_ns; // 0 for ten times the time allowance
    bool allows_unguarded;

    // Set by target_prepare.
    char *path;
    bool takes_path; // has @@
    int error_status;
    string_list environment;
};

// Finds the program and the library, and checks that the one can be guarded by the other.
// The settings can't be changed afterwards.
bool target_prepare(struct target *target);
void target_free(struct target *target);

// The command with @@ replaced.
string_list target_arguments(const struct target *target, const char *input);

// With `as_fuzzed`, an error aborts and a leak is none, as under AFL++.
void target_add_asan_options(string_list *environment, const struct target *target,
                             uint64_t input_size, bool as_fuzzed);

// A line for a shell that runs this input with `fuzzbudget run`, from any folder.
char *target_replay_command(const struct target *target, const char *input);

// Whether afl-cc compiled it.
bool target_is_instrumented(const struct target *target);

// A file installed with this program: beside it in the build folder, or in its lib folder.
char *target_find_installed(const char *name);
