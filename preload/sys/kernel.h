// The library's own system calls. They all go through here, for two reasons:
//
// - libc's open, read, write and poll are cancellation points. A thread with a pending
//   pthread_cancel would end in the middle of a report.
// - A call that the target's seccomp filter forbids would kill the target. Here it isn't made, and
//   fails with EPERM.
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

#include "sys/seccomp.h"

// KERNEL_CALL(SYS_close, fd): the arguments that are left out are 0.
#define KERNEL_CALL(number, ...) kernel_call(number, (const long[SECCOMP_ARGUMENTS]){__VA_ARGS__})
#define KERNEL_ALLOWS(number, ...) \
    seccomp_allows(number, (const long[SECCOMP_ARGUMENTS]){__VA_ARGS__})
long kernel_call(long number, const long arguments[SECCOMP_ARGUMENTS]);

// From now on this word holds the number + 1 of a call that is under way, and otherwise 0. If a
// filter that we haven't seen kills the process, the word shows whose call that was.
void kernel_show_calls_in(_Atomic uint32_t *word);

// The last known value if it can't be asked for.
pid_t kernel_process_id(void);
pid_t kernel_thread_id(void);
__attribute__((noreturn)) void kernel_exit(int status);

// O_CLOEXEC is added to the flags.
int kernel_open(const char *path, int flags);
ssize_t kernel_read(int fd, void *buffer, size_t capacity);
ssize_t kernel_write(int fd, const void *data, size_t length);
uint64_t kernel_bytes_written(void); // by kernel_write, in all
// A copy of the descriptor, for the library to keep. The target is unlikely to want its number.
int kernel_copy_out_of_the_way(int fd);
void kernel_close(int fd);
bool kernel_stat(const char *path, struct stat64 *status);
bool kernel_fstat(int fd, struct stat64 *status);
static inline bool kernel_is_same_file(const struct stat64 *a, const struct stat64 *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Adds the NUL. `path` has PATH_MAX bytes.
bool kernel_read_link(const char *link, char *path);

// 0 if the clock can't be read.
uint64_t kernel_clock_ns(clockid_t clock);
// Wall time that lags by up to KERNEL_COARSE_LAG_NS. Reading it takes no system call.
uint64_t kernel_coarse_ns(void);
#define KERNEL_COARSE_LAG_NS UINT64_C(20000000)
void kernel_sleep_a_millisecond(void);

// A POSIX timer that sends this signal and value to `thread`, or to the process if that is 0.
// Returns its id, or -1.
int kernel_make_timer(clockid_t clock, pid_t thread, int number, int value);
// With 0 for `first_ns` it is stopped.
void kernel_arm_timer(int id, uint64_t first_ns, uint64_t interval_ns);
bool kernel_timer_is_running(int id);

// The real disposition, past our own hook.
int kernel_sigaction(int number, const struct sigaction *action, struct sigaction *old);

// Masks are the kernel's own 64 bits: glibc's would take 128 bytes of the target's stack each.
#define KERNEL_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
// Returns the mask as it was.
uint64_t kernel_mask_signals(int how, uint64_t mask);
