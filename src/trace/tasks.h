// The threads and the processes that are traced.
#pragma once

#include <time.h>

#include "base/memory.h"
#include "core/ranges.h"
#include "core/sample.h"
#include "trace/cpu.h"

struct span {
    uint64_t low;
    uint64_t high; // the first address after it
};

// All but the last are free, and so have to be remembered.
enum mapping {
    MAPPING_RESERVED, // anonymous, and never yet writable
    MAPPING_FILE,
    MAPPING_STACK, // made for a thread
    MAPPING_CHARGED
};

// What a fork copies, and an exec begins anew.
struct image {
    const char *program; // its path, interned; NULL before the first exec
    bool is_guarded;     // false before that too, and for a 32-bit program
    bool is_depth_guarded;
    struct ranges *mappings;   // a set for each free kind
    uint64_t highest_break;    // 0 until the program has asked for its break
    bool are_modules_known;    // to modules.c
    struct span main_stack;    // what was on it before the program began
    uint64_t true_stack_limit; // RLIMIT_STACK as the program has it, while ours is lower; or 0
};

struct process {
    pid_t pid;
    struct image image;
    clockid_t cpu_clock;
    uint64_t started_ns;     // on the budget's clock
    uint64_t next_sample_ns; // of time used
    bool has_announced_end;  // a thread of it was seen on its way out
    bool has_crashed;
    struct clock_samples *samples; // see clocks.c
};

struct task {
    pid_t id;
    struct process *process;
    struct cpu_call call;   // the last one that the filter stopped
    struct span opened;     // the last reservation that it made writable
    uint64_t opened_bytes;  // what that was charged
    uint64_t stack_start;   // where its depth counts from; 0 if that isn't judged
    bool has_lifted_limit;  // of the stack, for the length of `call`
    uint64_t written;       // so far, by the kernel's count
    int last_signal;        // that was passed on to it
    struct stack *overflow; // where it was when its stack ran out, if it has
};

typedef LIST(struct task *) task_list;
extern task_list tasks;

// The first thread of each process stands for it. It is the last to be removed.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_PROCESS(leader)   \
    LIST_EACH (leader, &tasks) \
        if ((*leader)->id == (*leader)->process->pid)
// NOLINTEND(bugprone-macro-parentheses)

// NULL if it is none of ours yet.
struct task *tasks_find(pid_t id);
// A thread of `process`; or with NULL, the first thread of a new process.
struct task *tasks_add(pid_t id, struct process *process);
void tasks_remove(struct task *task);

// Replaces its image by a copy of this one, or with NULL by an empty one.
void tasks_set_image(struct process *process, const struct image *original);

// The name for a report.
const char *tasks_name(const struct task *task);

// Stops the thread unless it is stopped already, and returns whether it stopped within a moment.
// The tracer's loop sees that stop later, and resumes the thread.
bool tasks_halt(const struct task *task);

static inline bool span_holds(struct span span, uint64_t address) {
    return address >= span.low && address < span.high;
}
