// What a process takes from the kernel.
#include "trace/gauge.h"

#include <errno.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "binary/program.h"
#include "trace/breach.h"
#include "trace/job.h"
#include "trace/requests.h"

#define ERROR_LEAST ((uint64_t)-4095) // a system call's results from here up are errors

static uint64_t total;

static uint64_t in_pages(uint64_t length) {
    return budget_add(length, CPU_PAGE - 1) / CPU_PAGE * CPU_PAGE;
}

static void set_total(uint64_t bytes) {
    struct record *record = &job.record->record;
    record->sums[RESOURCE_BYTES] = record_tag(record->epoch, total = bytes);
}

// A sanitizer maps terabytes as it starts, which is no finding. This is for a program that the
// target runs: a target that has a sanitizer itself has been refused before now.
static bool gives_up_on_sanitizer(const struct task *task) {
    struct image *image = &task->process->image;
    if (breach_is_given(RESOURCE_BYTES) || !program_has_sanitizer(image->program))
        return false;
    job_warn("%s is NOT guarded: --trace can't tell its sanitizer's memory from its own; leave "
             "--trace out",
             image->program);
    image->is_guarded = false;
    return true;
}

// Returns whether the request is granted. If not, the call returns `refusal`.
static bool charge(struct task *task, const char *call, uint64_t size, uint64_t refusal) {
    struct record_finding finding = {
        .kind = RESOURCE_BYTES, .used = budget_add(total, size), .request = size, .before = total};
    bool is_over = size && job_is_over_budget(RESOURCE_BYTES, finding.used);
    if (!size || (is_over && gives_up_on_sanitizer(task)))
        return true;
    requests_note(task, size, finding.used);
    if (is_over) {
        snprintf(finding.call, sizeof finding.call, "%s", call);
        job.record->profile.is_over_budget = true;
        breach_give(task, finding);
    }
    if (is_over && job.settings.action == SETTINGS_FAIL) {
        cpu_skip_call(task->id, refusal);
        return false;
    }
    set_total(finding.used);
    return true;
}

static enum mapping kind_at(struct image *image, uint64_t address) {
    enum mapping kind = 0;
    while (kind < MAPPING_CHARGED && !ranges_overlap(&image->mappings[kind], address, 1))
        kind++;
    return kind;
}

static void forget(struct image *image, uint64_t address, uint64_t length) {
    for (enum mapping kind = 0; kind < MAPPING_CHARGED; kind++)
        ranges_remove(&image->mappings[kind], address, length);
}

static void remember(struct image *image, enum mapping kind, uint64_t address, uint64_t length) {
    forget(image, address, length);
    if (kind == MAPPING_CHARGED)
        return;
    ranges_add(&image->mappings[kind], address, length);
    if (image->mappings[kind].overflowed && kind != MAPPING_STACK)
        job_warn("more than %u reservations or file mappings are open at once, so some growth by "
                 "mprotect and mremap is not counted",
                 RANGES_MAX);
}

static bool is_anonymous(const struct task *task) {
    const uint64_t *arguments = task->call.arguments;
    if (arguments[3] & MAP_ANONYMOUS)
        return true;
    // Most mappings of files can be told without a look at the descriptor.
    if ((arguments[3] & MAP_SHARED) || (arguments[2] && !(arguments[2] & PROT_WRITE)))
        return false;
    FREED char *path = memory_format("/proc/%d/fd/%d", task->id, (int)arguments[4]);
    struct stat status;
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

static enum mapping kind_of_mmap(const struct task *task) {
    const uint64_t *arguments = task->call.arguments;
    // The loader puts a library's static arrays over the end of its file's mapping.
    bool is_static_data =
        (arguments[3] & MAP_FIXED) && kind_at(&task->process->image, arguments[0]) == MAPPING_FILE;
    if (is_static_data || !is_anonymous(task))
        return MAPPING_FILE;
    if (arguments[3] & (MAP_STACK | MAP_GROWSDOWN))
        return MAPPING_STACK;
    return arguments[2] & PROT_WRITE ? MAPPING_CHARGED : MAPPING_RESERVED;
}

static bool before_mmap(struct task *task) {
    struct image *image = &task->process->image;
    const uint64_t *arguments = task->call.arguments;
    enum mapping kind = kind_of_mmap(task);
    if (arguments[2] & PROT_EXEC)
        image->are_modules_known = false;
    if (kind == MAPPING_CHARGED && !charge(task, "mmap", in_pages(arguments[1]), (uint64_t)-ENOMEM))
        return false;
    if (!(arguments[3] & MAP_FIXED))
        return kind != MAPPING_CHARGED;
    remember(image, kind, arguments[0], arguments[1]);
    return false;
}

// An old length of 0 asks for a second view of shared pages, which is no growth.
static bool before_mremap(struct task *task) {
    struct image *image = &task->process->image;
    const uint64_t *arguments = task->call.arguments;
    if (kind_at(image, arguments[0]) != MAPPING_CHARGED)
        return true;
    if (arguments[1] && !image->mappings[MAPPING_FILE].overflowed &&
        !image->mappings[MAPPING_RESERVED].overflowed)
        charge(task, "mremap", budget_subtract(in_pages(arguments[2]), in_pages(arguments[1])),
               (uint64_t)-ENOMEM);
    return false;
}

static void before_mprotect(struct task *task) {
    struct ranges *reservations = &task->process->image.mappings[MAPPING_RESERVED];
    const uint64_t *arguments = task->call.arguments;
    uint64_t fresh = ranges_overlap(reservations, arguments[0], in_pages(arguments[1]));
    if (!fresh || !charge(task, "mprotect", fresh, (uint64_t)-ENOMEM))
        return;
    ranges_remove(reservations, arguments[0], arguments[1]);
    task->opened = (struct span){arguments[0], arguments[0] + arguments[1]};
    task->opened_bytes = fresh;
}

// Only a break above the highest so far is charged, so a heap that shrinks and grows again is
// charged once. A program's first brk only asks where the break is, and we need its result. To
// refuse a call we return the highest break, since libc takes any break below the one that it
// wanted for a failure.
static bool before_brk(struct task *task) {
    uint64_t *highest = &task->process->image.highest_break;
    uint64_t wanted = task->call.arguments[0];
    if (*highest && wanted > *highest && charge(task, "brk", wanted - *highest, *highest))
        *highest = wanted;
    return !*highest;
}

static bool before_call(struct task *task) {
    switch (task->call.number) {
    case SYS_mmap:
        return before_mmap(task);
    case SYS_mremap:
        return before_mremap(task);
    case SYS_brk:
        return before_brk(task);
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        before_mprotect(task);
        return false;
    case SYS_shmget:
        if ((key_t)task->call.arguments[0] == IPC_PRIVATE || (task->call.arguments[2] & IPC_CREAT))
            charge(task, "shmget", in_pages(task->call.arguments[1]), (uint64_t)-ENOMEM);
        return false;
    case SYS_munmap:
        forget(&task->process->image, task->call.arguments[0], task->call.arguments[1]);
        return false;
    default:
        return false;
    }
}

static void after_call(struct task *task, uint64_t result) {
    struct image *image = &task->process->image;
    const uint64_t *arguments = task->call.arguments;
    if (result >= ERROR_LEAST)
        return;
    if (task->call.number == SYS_brk) {
        image->highest_break = result;
    } else if (task->call.number == SYS_mmap) {
        remember(image, kind_of_mmap(task), result, arguments[1]);
    } else if (task->call.number == SYS_mremap) {
        enum mapping kind = kind_at(image, arguments[0]);
        forget(image, arguments[0], arguments[1]);
        remember(image, kind, result, arguments[2]);
    }
}

// glibc maps a thread's stack with MAP_STACK, so it is never charged. musl doesn't, but makes it
// writable just before the thread starts, so that charge is given back here.
bool heap_note_thread(struct task *creator, uint64_t stack_pointer) {
    struct ranges *stacks = &creator->process->image.mappings[MAPPING_STACK];
    struct span opened = creator->opened;
    if (span_holds(opened, stack_pointer)) {
        ranges_add(stacks, opened.low, opened.high - opened.low);
        set_total(budget_subtract(total, creator->opened_bytes));
    }
    creator->opened = (struct span){0};
    return ranges_overlap(stacks, stack_pointer, 1);
}

// The allowance may have shrunk since the last request, if a file has turned out to be an output.
static void judge(struct task *task) {
    breach_judge(task, RESOURCE_BYTES, total, RECORD_NOTE_AT_END);
}

const struct gauge heap_gauge = {
    .before_call = before_call, .after_call = after_call, .judge = judge};
