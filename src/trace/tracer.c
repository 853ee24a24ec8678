// The tracer's loop.
#include "trace/tracer.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/machine.h"
#include "core/message.h"
#include "core/segment.h"
#include "trace/breach.h"
#include "trace/gauge.h"
#include "trace/job.h"
#include "trace/lifetime.h"
#include "trace/unwind.h"

#define AFTER_CALL (SIGTRAP | 0x80)
#define OVERFLOW_REACH (64 * 1024) // a fault this near the stack pointer is for want of stack

const struct gauge *const gauges[RESOURCES] = {
#define RESOURCE(name, library_gauge, gauge, ...) &(gauge),
#include "core/resources.def"
};

static volatile sig_atomic_t is_look_due;

static void note_alarm(int number) {
    (void)number;
    is_look_due = true;
}

// It goes on ringing, in case the first ring comes just before we begin to wait.
static void set_alarm(uint64_t wait_ns) {
    uint64_t wait_us = budget_min(wait_ns, UNITS_SECOND - 1) / UNITS_US;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, (suseconds_t)wait_us}}, NULL);
    is_look_due = false;
}

static void look_at_all(void) {
    uint64_t wait_ns = BUDGET_NONE;
    EACH_GAUGE (gauge, look)
        LIST_EACH (task, &tasks)
            wait_ns = budget_min(wait_ns, (*gauge)->look(*task));
    set_alarm(wait_ns);
}

// Returns whether the call's end has to be seen too.
static bool begin_call(struct task *task) {
    struct cpu cpu;
    if (!task->process->image.is_guarded || !cpu_read(task->id, &cpu))
        return false;
    task->call = cpu.call;
    bool wants_result = false;
    EACH_GAUGE (gauge, before_call)
        wants_result |= (*gauge)->before_call(task);
    return wants_result;
}

static void end_call(struct task *task) {
    struct cpu cpu;
    if (!cpu_read(task->id, &cpu))
        return;
    EACH_GAUGE (gauge, after_call)
        (*gauge)->after_call(task, cpu.result);
}

// The program may handle the fault and abort, as Rust's does. By then its stack shows only that.
static void note_overflow(struct task *task, const siginfo_t *fault, uint64_t stack_pointer) {
    uint64_t distance = (uintptr_t)fault->si_addr - stack_pointer;
    if (fault->si_code <= 0 || distance + OVERFLOW_REACH > 2 * OVERFLOW_REACH || task->overflow)
        return;
    task->overflow = memory_zeroed(1, sizeof *task->overflow);
    unwind_anywhere(task, task->overflow, STACK_WALK_ALL);
}

// Returns the signal that the task is to get, or 0.
static int inspect_signal(struct task *task, int number) {
    siginfo_t info;
    struct cpu cpu;
    if ((number != SIGSEGV && number != RECORD_SIGNAL) ||
        ptrace(PTRACE_GETSIGINFO, task->id, 0, &info) != 0 || !cpu_read(task->id, &cpu))
        return number;
    if (number == RECORD_SIGNAL) {
        if (info.si_code != SI_QUEUE || info.si_int != RECORD_SIGNAL_HANG)
            return number;
        breach_note_crash(task, 0);
        return 0;
    }
    if (depth_claims_fault(task, &info, cpu.registers[CPU_SP]))
        return 0;
    if (!job.is_over)
        note_overflow(task, &info, cpu.registers[CPU_SP]);
    return number;
}

static void handle_stop(pid_t id, int event, int number) {
    struct task *task = tasks_find(id);
    if (!task && event == PTRACE_EVENT_STOP && !job.is_over) {
        lifetime_hold(id);
        return;
    }
    enum __ptrace_request request = PTRACE_CONT;
    int passed = 0;
    if (job.is_over || !task)
        kill(id, SIGKILL); // it is dying, or has begun after the others were killed
    else if (event == PTRACE_EVENT_SECCOMP)
        request = begin_call(task) ? PTRACE_SYSCALL : PTRACE_CONT;
    else if (event == PTRACE_EVENT_STOP) // by job control, unless it is a SIGTRAP of ours
        request = number == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN;
    else if (event == PTRACE_EVENT_EXEC)
        lifetime_exec(task);
    else if (event == PTRACE_EVENT_EXIT)
        lifetime_exit(task);
    else if (event)
        lifetime_spawn(task);
    else if (number == AFTER_CALL)
        end_call(task);
    else
        passed = task->last_signal = inspect_signal(task, number);
    ptrace(request, id, 0, passed);
    if (event == PTRACE_EVENT_EXEC || event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK ||
        event == PTRACE_EVENT_VFORK)
        is_look_due = true;
}

static void warn_of_several_files(const char *name) {
    const struct record *record = &job.record->record;
    const struct record_input *input = &record->input;
    bool has_stdin = input->stdin_is_file && record->pipe_state == RECORD_PIPE_NONE;
    uint64_t size = budget_add(input->smallest_size, record->piped_size);
    bool is_near = false;
    EACH_RESOURCE (kind) {
        if (breach_is_given(kind))
            return;
        uint64_t used = budget_max(job.record->used[kind], record_value(record->sums[kind]));
        is_near |= used > resource_allowed(&job.settings, kind, size);
    }
    if (is_near && input->source == RECORD_SOURCE_FILES && input->named_files + has_stdin > 1)
        job_warn(MESSAGE_SEVERAL_FILES, name, input->name);
}

// A process's parent hears of its end only once we have waited for it. For the last one we let go
// of the record first, by which the command line knows that nothing is left.
static void handle_end(pid_t id) {
    struct task *task = tasks_find(id);
    if (task && id == (pid_t)job.record->record.top_pid && task->process->image.program)
        warn_of_several_files(tasks_name(task));
    if (task)
        lifetime_end(task);
    if (!tasks.count)
        segment_detach(job.record);
    waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOHANG | __WALL);
}

// WNOWAIT leaves a process that has ended to be measured. A stop ends when the task is resumed.
// gVisor's waitid tells of a stop as if signal 127 had killed the task. Its waitpid gets it right.
static bool is_garbled_stop(const siginfo_t *info) {
    return info->si_code == CLD_STOPPED || (info->si_code != CLD_EXITED && info->si_status == 127);
}

void tracer_run(pid_t top) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_alarm}, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    job.record->record.top_pid = (uint32_t)top;
    tasks_add(top, NULL);
    while (tasks.count) {
        siginfo_t info;
        int status;
        if (is_look_due)
            look_at_all();
        if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0) {
            if (errno != EINTR)
                return;
        } else if (info.si_code == CLD_TRAPPED) {
            handle_stop(info.si_pid, info.si_status >> 8, info.si_status & 0xff);
        } else if (is_garbled_stop(&info) && waitpid(info.si_pid, &status, __WALL) > 0) {
            handle_stop(info.si_pid, status >> 16, WSTOPSIG(status));
        } else {
            handle_end(info.si_pid);
        }
    }
}
