// Has the kernel refuse a target's writes. This needs no namespace, so it also works in Docker.
#pragma once

#include <linux/filter.h>

#include "base/memory.h"

// A ruleset that allows writes only to these files and folders, and to devices such as /dev/null;
// or -1 if the kernel has no Landlock.
int landlock_make_rules(const string_list *writable);

// Landlock lets a file's mode, owner, times and attributes be changed. Under this seccomp filter
// those calls succeed and do nothing. NULL if there can be none.
const struct sock_fprog *landlock_filter(void);
