// Questions put to /proc, safe in a signal handler.
#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/text.h"
#include "next.h"
#include "timer.h"

static pid_t read_pid(const char *digits) {
    pid_t pid = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++)
        pid = pid * 10 + (*digits - '0');
    return pid;
}

struct proc_status proc_status(pid_t pid) {
    char buffer[128];
    struct text path = TEXT_IN(buffer);
    text_format(&path, "/proc/%u/stat", (unsigned)pid);
    int fd = open(buffer, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct proc_status){0};
    ssize_t length = read(fd, buffer, sizeof buffer - 1);
    close(fd);
    buffer[length > 0 ? length : 0] = '\0';
    // "PID (NAME) STATE PARENT ...", where the name may hold any character.
    const char *name_end = strrchr(buffer, ')');
    if (!name_end || strlen(name_end) < 5)
        return (struct proc_status){0};
    return (struct proc_status){name_end[2] == 'R', read_pid(name_end + 4)};
}

// The kernel's encoding of a thread's CPU clock, which pthread_getcpuclockid makes from a handle.
static uint64_t cpu_ns_of(pid_t thread) {
    return timer_read_ns((clockid_t)(~(unsigned)thread << 3 | 6));
}

pid_t proc_busier_thread(void) {
    int fd = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    pid_t self = (pid_t)NEXT(syscall)(SYS_gettid);
    pid_t busiest = 0;
    // The caller may have been asleep when the signal came, so its own past counts for less.
    uint64_t most_ns = cpu_ns_of(self) / 4;
    _Alignas(struct dirent64) char buffer[1024];
    long length;
    while ((length = NEXT(syscall)(SYS_getdents64, fd, buffer, sizeof buffer)) > 0)
        for (long at = 0; at < length; at += ((struct dirent64 *)(buffer + at))->d_reclen) {
            pid_t thread = read_pid(((struct dirent64 *)(buffer + at))->d_name);
            uint64_t used_ns = thread && thread != self ? cpu_ns_of(thread) : 0;
            if (used_ns > most_ns && proc_status(thread).is_running) {
                most_ns = used_ns;
                busiest = thread;
            }
        }
    close(fd);
    return busiest;
}
