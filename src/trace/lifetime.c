// The beginnings and ends of threads, processes and programs.
#include "trace/lifetime.h"

#include <linux/sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process_table.h"
#include "binary/program.h"
#include "trace/breach.h"
#include "trace/gauge.h"
#include "trace/job.h"

struct early_task {
    pid_t id;
    pid_t parent;
};
static LIST(struct early_task) early_tasks;

static pid_t read_id(pid_t id, const char *key) {
    uint64_t other = 0;
    process_table_number(id, "status", key, &other);
    return (pid_t)other;
}

static unsigned long event_message(const struct task *task) {
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task->id, 0, &message);
    return message;
}

// The tracer's loop waits with WNOWAIT, so it would be told of the same stop again. This consumes
// the stop.
static void take_stop(pid_t id) {
    waitid(P_PID, (id_t)id, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
}

void lifetime_hold(pid_t id) {
    take_stop(id);
    LIST_ADD(&early_tasks, {id, read_id(id, "PPid")});
}

// It stops again at once, and the tracer's loop then sees whether job control wants it to stay so.
static void release(pid_t id) {
    LIST_EACH (early, &early_tasks)
        if (early->id == id) {
            ptrace(PTRACE_INTERRUPT, id, 0, 0);
            ptrace(PTRACE_CONT, id, 0, 0);
            *early = early_tasks.items[--early_tasks.count];
            return;
        }
}

// The new task's stack comes from its creator's call, which clone3 takes in a structure.
static uint64_t stack_given_by(const struct task *creator) {
    struct cpu cpu;
    struct clone_args arguments;
    if (!cpu_read(creator->id, &cpu))
        return 0;
    if (cpu.call.number == SYS_clone3 &&
        cpu_read_memory(creator->id, cpu.call.arguments[0], &arguments, CLONE_ARGS_SIZE_VER0))
        return arguments.stack + arguments.stack_size;
    return cpu.call.number == SYS_clone ? cpu.call.arguments[1] : 0;
}

// If the new task has been killed and waited for by now, it has no entry in /proc.
void lifetime_spawn(struct task *creator) {
    pid_t id = (pid_t)event_message(creator);
    bool is_thread = read_id(id, "Tgid") == creator->process->pid;
    uint64_t stack = stack_given_by(creator);
    bool has_own_mapping = stack && heap_note_thread(creator, stack - 1);
    release(id);
    if (read_id(id, "TracerPid") != getpid())
        return;
    struct task *task = tasks_add(id, is_thread ? creator->process : NULL);
    if (is_thread) {
        depth_start_thread(task, stack - 1, has_own_mapping);
        return;
    }
    task->stack_start = stack ? 0 : creator->stack_start;
    tasks_set_image(task->process, &creator->process->image);
    clocks_start(task->process);
}

// A thread that execs takes the first thread's id, and that one vanishes without a word. The
// kernel refuses requests for that id until the stop has been waited for.
void lifetime_exec(struct task *task) {
    take_stop(task->id);
    job_note_program(task->id);
    struct process *process = task->process;
    struct task *former = tasks_find((pid_t)event_message(task));
    if (former && former != task) {
        task->written = former->written;
        tasks_remove(former);
    }
    struct cpu cpu;
    if (!cpu_read(task->id, &cpu))
        return;
    writes_gauge.look(task); // what was written so far is charged to the program before
    if (!process->image.program)
        clocks_start(process);
    FREED char *link = memory_format("/proc/%d/exe", task->id);
    FREED char *path = realpath(link, NULL);
    tasks_set_image(process, NULL);
    process->image.program = memory_intern(path ? path : link);
    process->image.is_guarded = !cpu.is_32_bit;
    process->has_announced_end = task->has_lifted_limit = false;
    if (cpu.is_32_bit || program_gains_privileges(link))
        job_warn("%s is NOT guarded: %s", process->image.program,
                 cpu.is_32_bit ? "--trace can't follow a 32-bit program"
                               : "it is setuid, setgid or has file capabilities, and under --trace "
                                 "it runs without them");
    depth_start_program(task, cpu.registers[CPU_SP]);
}

static bool is_crash(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

// All threads end with the status of a crash, but only one had its signal.
void lifetime_exit(struct task *task) {
    struct process *process = task->process;
    int status = (int)event_message(task);
    if (!process->image.program)
        return;
    process->has_announced_end = true;
    process->has_crashed |= WIFSIGNALED(status) && is_crash(WTERMSIG(status));
    if (process->has_crashed && task->last_signal == WTERMSIG(status))
        breach_note_crash(task, task->last_signal);
    breach_note_resident_peak(task);
    EACH_GAUGE (gauge, judge)
        (*gauge)->judge(task);
}

// A process that is killed in the middle of a fork never tells us of its child. That child would be
// held for ever, so it is killed too.
void lifetime_end(struct task *task) {
    LIST_EACH (early, &early_tasks)
        if (early->parent == task->id && read_id(early->id, "TracerPid") == getpid())
            kill(early->id, SIGKILL);
    if (task->process->image.program && task->id == task->process->pid)
        EACH_GAUGE (gauge, finish)
            (*gauge)->finish(task);
    if (task->id == (pid_t)job.record->record.top_pid)
        job.record->concluded = true;
    tasks_remove(task);
}
