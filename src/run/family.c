// The processes of one execution, seen from outside.
#include "run/family.h"

#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "core/budget.h"
#include "core/text.h"
#include "run/relay.h"

struct execution_marks {
    pid_t top;
    char *variable; // without its epoch
    pid_t tracer;
};

static bool is_marked(pid_t pid, const struct execution_marks *marks) {
    uint64_t tracer;
    if (!marks->tracer)
        return process_table_environment_has(pid, marks->variable);
    return process_table_number(pid, "status", "TracerPid", &tracer) &&
           tracer == (uint64_t)marks->tracer;
}

static bool is_root(const struct process_stat *process, const void *context) {
    const struct execution_marks *marks = context;
    return process->pid == marks->top || process->session == marks->top ||
           (process->parent == getpid() && is_marked(process->pid, marks));
}

process_list family_list(pid_t top, const struct channel *channel) {
    FREED char *variable = memory_string(channel->variable);
    *strrchr(variable, ':') = '\0';
    return process_table_descendants(is_root,
                                     &(struct execution_marks){top, variable, channel->tracer});
}

static bool any_thread(const process_list *family,
                       bool (*test)(pid_t process, const struct process_stat *thread)) {
    bool is_found = false;
    LIST_EACH (process, family) {
        process_list threads = process_table_threads(process->pid);
        LIST_EACH (thread, &threads)
            is_found = is_found || test(process->pid, thread);
        free(threads.items);
    }
    return is_found;
}

// One that waits for its tracer is at work too.
static bool is_running(pid_t process, const struct process_stat *thread) {
    (void)process;
    return thread->state == 'R' || thread->state == 'D' || thread->state == 't';
}

bool family_is_busy(const process_list *family) {
    return any_thread(family, is_running);
}

uint64_t family_most_cpu_ns(const process_list *family) {
    uint64_t most_ns = 0;
    LIST_EACH (process, family)
        most_ns = budget_max(most_ns, process->cpu_ns);
    return most_ns;
}

uint64_t family_resident_bytes(const process_list *family) {
    uint64_t pages = 0;
    LIST_EACH (process, family)
        pages += process->resident_pages;
    return pages * (uint64_t)getpagesize();
}

static bool is_among(long number, const long *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static bool is_terminal(const char *link) {
    char path[32] = "";
    return readlink(link, path, sizeof path - 1) > 0 &&
           (text_after(path, "/dev/tty") || text_after(path, "/dev/pts/"));
}

// /proc/PID/task/TID/syscall has the number of the call that a thread sleeps in, and its arguments.
// What a poll waits for can't be seen there, so it is taken to be input if input is awaited.
static bool waits_for_input(pid_t process, const struct process_stat *thread) {
    static const long reads[] = {SYS_read, SYS_readv, SYS_splice, SYS_tee};
    static const long polls[] = {
#ifdef SYS_poll
        SYS_poll,  SYS_select,   SYS_epoll_wait,
#endif
        SYS_ppoll, SYS_pselect6, SYS_epoll_pwait};
    if (thread->state != 'S')
        return thread->state == 'T' || thread->state == 't';
    FREED char *path = memory_format("/proc/%d/task/%d/syscall", process, thread->pid);
    char line[64] = "";
    char *rest;
    if (!files_read_start(path, line, sizeof line - 1))
        return relay_is_awaited();
    long number = strtol(line, &rest, 10);
    unsigned long first = strtoul(rest, NULL, 16);
    if (rest != line && is_among(number, polls, COUNT_OF(polls)))
        return first && (relay_is_awaited() || isatty(STDIN_FILENO));
    FREED char *link = memory_format("/proc/%d/fd/%lu", process, first);
    return rest != line && is_among(number, reads, COUNT_OF(reads)) &&
           (is_terminal(link) || relay_is_starved_at(link) || files_are_same(link, "/dev/stdin"));
}

static bool is_output_full(void) {
    struct pollfd outputs[] = {{STDOUT_FILENO, POLLOUT, 0}, {STDERR_FILENO, POLLOUT, 0}};
    return poll(outputs, COUNT_OF(outputs), 0) < (int)COUNT_OF(outputs);
}

bool family_waits_for_others(const process_list *family) {
    return is_output_full() || any_thread(family, waits_for_input);
}
