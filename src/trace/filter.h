// The seccomp filter that stops a target at the system calls that the tracer has to see.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

// It is made once, and kept. Returns NULL with errno set if it can't be.
const struct sock_fprog *filter_get(bool watches_depth);

// For this process and all that it starts. It only makes system calls, and sets errno if they fail.
bool filter_install(const struct sock_fprog *filter);
