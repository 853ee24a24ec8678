// The library's own system calls.
#include "sys/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "core/budget.h"
#include "core/units.h"
#include "sys/next.h"

#ifdef SYS_fstatat64
#define SYS_STAT_AT SYS_fstatat64
#else
#define SYS_STAT_AT SYS_newfstatat
#endif

#define WAIT_MAX_NS (UNITS_SECOND * 3600 * 24 * 365) // fits a 32-bit time_t

// Inside the kernel's first descriptor table, and above the numbers that scripts pick.
#define SPARE_FD_MIN 57

static _Atomic uint64_t bytes_written;
static _Atomic uint32_t unwatched_call;
static _Atomic uint32_t *shown_call = &unwatched_call;

void kernel_show_calls_in(_Atomic uint32_t *word) {
    shown_call = word;
}

static void show_call(long number) {
    atomic_store_explicit(shown_call, (uint32_t)(number + 1), memory_order_relaxed);
}

static bool begin_call(long number, const long *arguments) {
    if (!seccomp_allows(number, arguments)) {
        errno = EPERM;
        return false;
    }
    show_call(number);
    return true;
}

static long end_call(long result) {
    show_call(-1);
    return result;
}

long kernel_call(long number, const long arguments[SECCOMP_ARGUMENTS]) {
    if (!begin_call(number, arguments))
        return -1;
    return end_call(NEXT(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                  arguments[4], arguments[5]));
}

pid_t kernel_process_id(void) {
    static pid_t last_known;
    pid_t pid = (pid_t)KERNEL_CALL(SYS_getpid, 0);
    return pid > 0 ? (last_known = pid) : last_known;
}

pid_t kernel_thread_id(void) {
    return (pid_t)KERNEL_CALL(SYS_gettid, 0);
}

void kernel_exit(int status) {
    NEXT(_exit)(status);
    __builtin_unreachable();
}

int kernel_open(const char *path, int flags) {
    return (int)KERNEL_CALL(SYS_openat, AT_FDCWD, (long)path, flags | O_CLOEXEC | O_LARGEFILE,
                            0666);
}

ssize_t kernel_read(int fd, void *buffer, size_t capacity) {
    return KERNEL_CALL(SYS_read, fd, (long)buffer, (long)capacity);
}

// The bytes are counted first, so that a tick never finds them written and not yet known as ours.
ssize_t kernel_write(int fd, const void *data, size_t length) {
    bytes_written += length;
    ssize_t written = KERNEL_CALL(SYS_write, fd, (long)data, (long)length);
    bytes_written -= length - (written > 0 ? (size_t)written : 0);
    return written;
}

uint64_t kernel_bytes_written(void) {
    return bytes_written;
}

int kernel_copy_out_of_the_way(int fd) {
    return (int)KERNEL_CALL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, SPARE_FD_MIN);
}

void kernel_close(int fd) {
    if (fd >= 0)
        KERNEL_CALL(SYS_close, fd);
}

bool kernel_stat(const char *path, struct stat64 *status) {
    return KERNEL_CALL(SYS_STAT_AT, AT_FDCWD, (long)path, (long)status) == 0;
}

bool kernel_fstat(int fd, struct stat64 *status) {
    return KERNEL_CALL(SYS_STAT_AT, fd, (long)"", (long)status, AT_EMPTY_PATH) == 0;
}

bool kernel_read_link(const char *link, char *path) {
    long length = KERNEL_CALL(SYS_readlinkat, AT_FDCWD, (long)link, (long)path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static uint64_t nanoseconds_in(struct timespec time) {
    return (uint64_t)time.tv_sec * UNITS_SECOND + (uint64_t)time.tv_nsec;
}

// libc reads the wall clock without a system call where it can.
uint64_t kernel_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    if (clock != CLOCK_MONOTONIC)
        KERNEL_CALL(SYS_clock_gettime, clock, (long)&now);
    else if (KERNEL_ALLOWS(SYS_clock_gettime, clock))
        clock_gettime(clock, &now);
    else
        return kernel_coarse_ns();
    return nanoseconds_in(now);
}

uint64_t kernel_coarse_ns(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return nanoseconds_in(now);
}

static struct timespec timespec_of(uint64_t duration_ns) {
    duration_ns = budget_min(duration_ns, WAIT_MAX_NS);
    return (struct timespec){(time_t)(duration_ns / UNITS_SECOND),
                             (long)(duration_ns % UNITS_SECOND)};
}

void kernel_sleep_a_millisecond(void) {
    struct timespec duration = timespec_of(UNITS_MS);
    KERNEL_CALL(SYS_nanosleep, (long)&duration);
}

int kernel_make_timer(clockid_t clock, pid_t thread, int number, int value) {
    struct sigevent event = {.sigev_notify = thread ? SIGEV_THREAD_ID : SIGEV_SIGNAL,
                             .sigev_signo = number,
                             .sigev_value.sival_int = value};
    event._sigev_un._tid = thread;
    int id = -1;
    return KERNEL_CALL(SYS_timer_create, clock, (long)&event, (long)&id) == 0 ? id : -1;
}

void kernel_arm_timer(int id, uint64_t first_ns, uint64_t interval_ns) {
    struct itimerspec when = {timespec_of(interval_ns), timespec_of(first_ns)};
    KERNEL_CALL(SYS_timer_settime, id, 0, (long)&when);
}

bool kernel_timer_is_running(int id) {
    struct itimerspec left;
    return KERNEL_CALL(SYS_timer_gettime, id, (long)&left) == 0 && nanoseconds_in(left.it_value);
}

// This goes through libc, which knows how a handler returns on each architecture.
int kernel_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!begin_call(SYS_rt_sigaction, (const long[SECCOMP_ARGUMENTS]){number}))
        return -1;
    return (int)end_call(NEXT(sigaction)(number, action, old));
}

uint64_t kernel_mask_signals(int how, uint64_t mask) {
    uint64_t old = 0;
    KERNEL_CALL(SYS_rt_sigprocmask, how, (long)&mask, (long)&old, sizeof mask);
    return old;
}
