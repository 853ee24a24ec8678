// What AFL++ leaves in its output folder. Any of it may be missing or half-written.
#pragma once

#include "report/overview.h"

// afl-fuzz -n can't resume, so each such process gets a folder that names when it started.
#define AFL_BLIND_FOLDER "blind-%u-from-%" PRIu64

// Adds the folder of each afl-fuzz process that is at or just below `path`.
void afl_folder_find_instances(const char *path, string_list *instances);

// When a saved input was found, in ms: 0 if its name doesn't say, and BUDGET_NONE for a copy from
// another instance.
uint64_t afl_folder_time_of(const char *input);
// Whether it was saved as a crash or a hang.
bool afl_folder_is_finding(const char *input);
// Whether it was saved as a crash by the instance's last run. A resume moves the earlier ones.
bool afl_folder_is_latest_crash(const char *input);

// A number in fuzzer_stats, or 0.
uint64_t afl_folder_statistic(const char *instance, const char *name);

// The command that was fuzzed. False if it can't be read, which has been said.
bool afl_folder_command(const char *instance, string_list *command);

// Adds the whole rows of plot_data.
void afl_folder_add_plot(const char *instance, coverage_list *points);

// How many inputs are in its queue, crashes or hangs.
size_t afl_folder_count(const char *instance, const char *kind);
