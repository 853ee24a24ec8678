// The threads and the processes that are traced.
#include "trace/tasks.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/machine.h"
#include "trace/job.h"

// A thread doesn't stop while it waits for a disk, or for the child of its vfork.
#define STOP_WAIT_NS (300 * UNITS_MS)
#define MAPPINGS_SIZE (MAPPING_CHARGED * sizeof(struct ranges))

task_list tasks;

struct task *tasks_find(pid_t id) {
    LIST_EACH (task, &tasks)
        if ((*task)->id == id)
            return *task;
    return NULL;
}

struct task *tasks_add(pid_t id, struct process *process) {
    if (!process) {
        process = memory_zeroed(1, sizeof *process);
        process->pid = id;
        clock_getcpuclockid(id, &process->cpu_clock);
    }
    struct task *task = memory_copy(&(struct task){.id = id, .process = process}, sizeof *task);
    LIST_ADD(&tasks, task);
    return task;
}

void tasks_remove(struct task *task) {
    bool has_siblings = false;
    size_t kept = 0;
    LIST_EACH (other, &tasks)
        if (*other != task) {
            has_siblings |= (*other)->process == task->process;
            tasks.items[kept++] = *other;
        }
    tasks.items[tasks.count = kept] = NULL;
    if (!has_siblings) {
        munmap(task->process->image.mappings, MAPPINGS_SIZE);
        free(task->process->samples);
        free(task->process);
    }
    free(task->overflow);
    free(task);
}

// The sets are large and nearly empty, so only the part that is in use is ever touched.
void tasks_set_image(struct process *process, const struct image *original) {
    struct ranges *sets =
        mmap(NULL, MAPPINGS_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sets == MAP_FAILED)
        _exit(SETTINGS_EXIT_STATUS);
    for (enum mapping kind = 0; original && kind < MAPPING_CHARGED; kind++) {
        const struct ranges *set = &original->mappings[kind];
        memcpy(&sets[kind], set, offsetof(struct ranges, slots) + set->used * sizeof *set->slots);
    }
    if (process->image.mappings)
        munmap(process->image.mappings, MAPPINGS_SIZE);
    process->image = original ? *original : (struct image){0};
    process->image.mappings = sets;
    process->image.are_modules_known = false;
}

// As in the library it is the first argument's, which tells busybox's programs apart.
const char *tasks_name(const struct task *task) {
    if (job.settings.what)
        return job.settings.what;
    char first[1024] = "";
    FREED char *path = memory_format("/proc/%d/cmdline", task->id);
    files_read_start(path, first, sizeof first - 1);
    return memory_intern(files_base_name(*first ? first : task->process->image.program));
}

// The wait is bounded by the tracer's own alarm, which interrupts waitid. The tracer's loop sets
// the alarm anew after it has gone off.
static bool await_stop(pid_t id) {
    uint64_t deadline_ns = machine_now_ns() + STOP_WAIT_NS;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 100}}, NULL);
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)id, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0)
        if (errno != EINTR || machine_now_ns() > deadline_ns)
            return false;
    return info.si_code == CLD_TRAPPED;
}

// Only a thread that is stopped lets its registers be read.
bool tasks_halt(const struct task *task) {
    return cpu_read(task->id, &(struct cpu){0}) ||
           (ptrace(PTRACE_INTERRUPT, task->id, 0, 0) == 0 && await_stop(task->id));
}
