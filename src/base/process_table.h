// The machine's processes, as /proc lists them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"
#include "core/process_stat.h"

typedef LIST(struct process_stat) process_list;

process_list process_table_read(void);
process_list process_table_threads(pid_t pid);

// Those that `is_root` picks, and all their descendants. It leaves out zombies.
process_list process_table_descendants(bool (*is_root)(const struct process_stat *, const void *),
                                       const void *context);

bool process_table_environment_has(pid_t pid, const char *string);

// The number on the line "KEY: 123" of /proc/PID/FILE. It says nothing if there is none.
bool process_table_number(pid_t pid, const char *file, const char *key, uint64_t *number);
