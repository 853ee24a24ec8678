// The budget of stack depth.
//
// The main thread's stack grows on demand, so a lower RLIMIT_STACK stops it at the limit. The true
// value is put back around each call that could show or inherit ours.
//
// No other thread's stack can be cut short from outside. There the pages that have been used tell
// the depth afterwards. libc gives those back just before the thread ends, by madvise or munmap.
#include "trace/gauge.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary/program.h"
#include "trace/breach.h"
#include "trace/job.h"

#define PAGE_IS_IN_USE (UINT64_C(3) << 62) // in /proc/PID/pagemap: present, or swapped out
#define SIGNAL_FRAME_MAX (16 * 1024)
#define BELOW_POINTER_MAX (64 * 1024) // how far below its stack pointer code may reach

static struct span find_mapping(pid_t thread, uint64_t address) {
    FREED char *path = memory_format("/proc/%d/maps", thread);
    FREED char *line = NULL;
    size_t capacity = 0;
    struct span span = {0};
    FILE *maps = fopen(path, "re");
    while (maps && !span_holds(span, address) && getline(&line, &capacity, maps) > 0) {
        char *rest;
        span.low = strtoull(line, &rest, 16);
        span.high = strtoull(rest + 1, NULL, 16);
    }
    if (maps)
        fclose(maps);
    return span_holds(span, address) ? span : (struct span){0};
}

static void give_up(struct task *task, const char *cause) {
    if (!record_excuses_gap(job.record, RESOURCE_STACK))
        job_warn("stack depth is NOT limited in %s, because %s", tasks_name(task), cause);
}

static void lift_limit(const struct task *task) {
    struct image *image = &task->process->image;
    struct rlimit limit;
    if (image->true_stack_limit && prlimit(task->id, RLIMIT_STACK, NULL, &limit) == 0)
        prlimit(task->id, RLIMIT_STACK, &(struct rlimit){image->true_stack_limit, limit.rlim_max},
                NULL);
    image->true_stack_limit = 0;
}

// The kernel's limit counts the arguments and the environment too.
static void lower_limit(const struct task *task) {
    struct image *image = &task->process->image;
    uint64_t above = image->main_stack.high - image->main_stack.low;
    uint64_t ours = budget_add(job.settings.stack_bytes, above + CPU_PAGE - 1);
    struct rlimit limit;
    if (!image->true_stack_limit && !breach_is_given(RESOURCE_STACK) &&
        prlimit(task->id, RLIMIT_STACK, NULL, &limit) == 0 && ours < limit.rlim_cur &&
        prlimit(task->id, RLIMIT_STACK, &(struct rlimit){ours, limit.rlim_max}, NULL) == 0)
        image->true_stack_limit = limit.rlim_cur;
}

void depth_start_program(struct task *task, uint64_t stack_pointer) {
    struct image *image = &task->process->image;
    task->stack_start = 0;
    if (!resource_is_on(&job.settings, RESOURCE_STACK) || !image->is_guarded)
        return;
    image->main_stack = (struct span){stack_pointer, find_mapping(task->id, stack_pointer).high};
    if (program_is_go(image->program)) {
        give_up(task, "Go keeps its stacks on the heap, where they count as bytes");
    } else if (!image->main_stack.high) {
        give_up(task, "/proc/PID/maps can't be read");
    } else {
        image->is_depth_guarded = true;
        task->stack_start = stack_pointer;
        lower_limit(task);
    }
}

void depth_start_thread(struct task *task, uint64_t stack_pointer, bool has_own_mapping) {
    if (!task->process->image.is_depth_guarded)
        return;
    if (has_own_mapping)
        task->stack_start = stack_pointer;
    else
        give_up(task, "a thread runs on a stack that the program has made itself");
}

// The kernel may fill a page that nobody has touched, as part of a huge one.
static bool is_written(const struct task *task, uint64_t page) {
    static const char zeros[CPU_PAGE];
    char bytes[CPU_PAGE];
    return cpu_read_memory(task->id, page, bytes, CPU_PAGE) && memcmp(bytes, zeros, CPU_PAGE) != 0;
}

// Returns `span.high` if there is none.
static uint64_t lowest_written_page(const struct task *task, int pagemap, struct span span) {
    uint64_t entries[1024];
    for (uint64_t page = span.low; page < span.high;) {
        ssize_t length = pread(pagemap, entries, sizeof entries, (off_t)(page / CPU_PAGE * 8));
        if (length < 8)
            break;
        for (ssize_t i = 0; i < length / 8 && page < span.high; i++, page += CPU_PAGE)
            if ((entries[i] & PAGE_IS_IN_USE) && is_written(task, page))
                return page;
    }
    return span.high;
}

// Of the lowest page only one byte is known to have been used, so the verdict is never early.
static void measure(struct task *task, uint32_t notes) {
    if (!task->stack_start || job.is_over)
        return;
    struct span used = {find_mapping(task->id, task->stack_start).low, task->stack_start};
    FREED char *path = memory_format("/proc/%d/pagemap", task->id);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0 && cpu_read(task->id, &(struct cpu){0}))
        give_up(task, "/proc/PID/pagemap can't be read");
    uint64_t lowest = used.low ? lowest_written_page(task, pagemap, used) : used.high;
    close(pagemap);
    breach_judge(task, RESOURCE_STACK, budget_subtract(used.high, lowest + CPU_PAGE - 1), notes);
}

// Measures how deep it has ever been, and judges that.
static void judge_ever(struct task *task) {
    measure(task, RECORD_NOTE_AT_END);
}

static bool before_call(struct task *task) {
    const struct cpu_call *call = &task->call;
    if (!task->process->image.is_depth_guarded)
        return false;
    if (call->number == SYS_madvise || call->number == SYS_munmap) {
        // glibc spares the few pages that the thread still needs.
        uint64_t end = call->arguments[0] + call->arguments[1];
        if (call->arguments[0] < task->stack_start && end + BELOW_POINTER_MAX > task->stack_start &&
            task->id != task->process->pid)
            judge_ever(task);
        return false;
    }
    bool is_exec = call->number == SYS_execve || call->number == SYS_execveat;
    if (!is_exec && call->number != SYS_prlimit64 && call->number != SYS_getrlimit &&
        call->number != SYS_setrlimit)
        return false;
    if (is_exec)
        judge_ever(task);
    lift_limit(task);
    task->has_lifted_limit = true;
    return true;
}

static void after_call(struct task *task, uint64_t result) {
    (void)result;
    if (task->has_lifted_limit)
        lower_limit(task);
    task->has_lifted_limit = false;
}

// When the kernel finds no room on the stack for a signal's frame, it sends a SIGSEGV with no
// address. The address is then estimated from the stack pointer.
bool depth_claims_fault(struct task *task, const siginfo_t *fault, uint64_t stack_pointer) {
    const struct image *image = &task->process->image;
    uint64_t address =
        fault->si_code == SI_KERNEL ? stack_pointer - SIGNAL_FRAME_MAX : (uintptr_t)fault->si_addr;
    uint64_t depth = budget_subtract(task->stack_start, address);
    bool is_past_limit = task->stack_start && fault->si_code > 0 &&
                         depth > job.settings.stack_bytes &&
                         address + BELOW_POINTER_MAX >= stack_pointer;
    if (!is_past_limit)
        return false;
    if (task->stack_start != image->main_stack.low || !image->true_stack_limit) {
        measure(task, 0);
        return false;
    }
    if (image->main_stack.high - address > image->true_stack_limit)
        return false;
    breach_judge(task, RESOURCE_STACK, depth, 0);
    lift_limit(task);
    return true;
}

const struct gauge depth_gauge = {
    .before_call = before_call, .after_call = after_call, .judge = judge_ever};
