// Questions put to /proc, safe in a signal handler.
#include "sys/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "core/text.h"
#include "sys/kernel.h"

static pid_t read_pid(const char *digits) {
    return (pid_t)text_read_number(&digits, 10);
}

static int open_of(pid_t pid, const char *name) {
    char buffer[32];
    struct text path = TEXT_IN(buffer);
    text_format(&path, "/proc/%u/%s", (unsigned)pid, name);
    return kernel_open(buffer, O_RDONLY);
}

// Reads the start of the file as a string, which is empty if that fails, and closes the file.
static void read_and_close(int fd, char *text, size_t capacity) {
    ssize_t length = fd < 0 ? 0 : kernel_read(fd, text, capacity - 1);
    kernel_close(fd);
    text[length > 0 ? length : 0] = '\0';
}

struct process_stat proc_status(pid_t pid) {
    char line[PROCESS_STAT_MAX];
    read_and_close(open_of(pid, "stat"), line, sizeof line);
    return process_stat_parse(line);
}

bool proc_file_contains(pid_t pid, const char *name, const char *string) {
    char buffer[16384];
    size_t overlap = strlen(string);
    memset(buffer, 0, overlap);
    int fd = open_of(pid, name);
    bool found = false;
    for (ssize_t length;
         !found && (length = kernel_read(fd, buffer + overlap, sizeof buffer - overlap)) > 0;) {
        found = memmem(buffer, overlap + (size_t)length, string, overlap);
        memmove(buffer, buffer + length, overlap);
    }
    kernel_close(fd);
    return found;
}

uint64_t proc_resident_peak(void) {
    char lines[4096];
    read_and_close(kernel_open("/proc/self/status", O_RDONLY), lines, sizeof lines);
    const char *line = strstr(lines, "\nVmHWM:");
    if (!line)
        return 0;
    const char *digits = line + strcspn(line, "0123456789");
    return text_read_number(&digits, 10) * 1024;
}

bool proc_has_one_thread(void) {
    extern char __libc_single_threaded __attribute__((weak));
    return &__libc_single_threaded && __libc_single_threaded;
}

// The kernel's encoding of a thread's CPU clock, which pthread_getcpuclockid makes from a handle.
static uint64_t cpu_ns_of(pid_t thread) {
    return kernel_clock_ns((clockid_t)(~(unsigned)thread << 3 | 6));
}

void proc_each_other_thread(void (*visit)(pid_t thread, void *context), void *context) {
    int fd = kernel_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    pid_t self = kernel_thread_id();
    _Alignas(struct dirent64) char buffer[1024];
    long length;
    while (fd >= 0 && (length = KERNEL_CALL(SYS_getdents64, fd, (long)buffer, sizeof buffer)) > 0)
        for (long at = 0; at < length; at += ((struct dirent64 *)(buffer + at))->d_reclen) {
            pid_t thread = read_pid(((struct dirent64 *)(buffer + at))->d_name);
            if (thread && thread != self)
                visit(thread, context);
        }
    kernel_close(fd);
}

struct busiest {
    pid_t thread;
    uint64_t used_ns;
};

static void proc_compare_thread(pid_t thread, void *context) {
    struct busiest *busiest = context;
    uint64_t used_ns = cpu_ns_of(thread);
    if (used_ns > busiest->used_ns && proc_status(thread).state == 'R')
        *busiest = (struct busiest){thread, used_ns};
}

pid_t proc_busier_thread(unsigned divisor) {
    struct busiest busiest = {0, cpu_ns_of(kernel_thread_id()) / divisor};
    proc_each_other_thread(proc_compare_thread, &busiest);
    return busiest.thread;
}

// Each line of the list starts with a mapping's two addresses, in hexadecimal with a dash between.
void proc_fork_all_memory(void) {
    char buffer[2048];
    char start[40];
    struct text line = TEXT_IN(start);
    int fd = kernel_open("/proc/self/maps", O_RDONLY);
    for (ssize_t length; (length = kernel_read(fd, buffer, sizeof buffer)) > 0;)
        for (ssize_t i = 0; i < length; i++) {
            text_add_bytes(&line, buffer + i, 1);
            if (buffer[i] != '\n')
                continue;
            const char *at = start;
            uint64_t low = text_read_number(&at, 16);
            at++;
            KERNEL_CALL(SYS_madvise, (long)low, (long)(text_read_number(&at, 16) - low),
                        MADV_DOFORK);
            line = TEXT_IN(start);
        }
    kernel_close(fd);
}
