// How the library's functions and variables are linked.
#pragma once

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
// For a buffer that is seldom touched. These are linked last, so that the small variables share a
// page or two: page faults are most of what starting costs.
#define LARGE __attribute__((section(".bss.zz_large")))
#define COLD __attribute__((cold, noinline))
// The default model calls __tls_get_addr, which is slow and may allocate.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
