// Walks a stack, and makes a sample of it.
#include "trace/unwind.h"

#include <string.h>

#include "base/machine.h"
#include "core/text.h"
#include "trace/caller.h"
#include "trace/job.h"
#include "trace/modules.h"

#define ALLOCATOR_FRAMES_MAX 12

static uint64_t spent_ns;

uint64_t unwind_spent_ns(void) {
    return spent_ns;
}

static void note_state(struct stack *stack, const struct cpu_frame *frame) {
    static const uint8_t kept[] = {3, 6, 12, 13, 14, 15};
#define NUMBER_OF(name, number) number,
    static const uint8_t scratch[] = {RECORD_SCRATCH_REGISTERS(NUMBER_OF)};
    uintptr_t *state = &stack->states[stack->depth - 1];
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        *state = sample_mix(*state, frame->registers[kept[i]]);
    for (size_t i = 0; stack->depth == 1 && i < COUNT_OF(scratch); i++)
        stack->scratch[i] = frame->registers[scratch[i]];
}

// Only the caller's frame shows whether a function had a frame pointer.
static void note_locals(struct stack *stack, const struct cpu_frame *frame,
                        const struct cpu_frame *caller) {
    uint64_t base = frame->registers[CPU_FP];
    uintptr_t *hash = &stack->locals[stack->depth - 1];
    uint64_t word;
    if (frame->is_interrupted || base + 16 != caller->registers[CPU_SP])
        return;
    for (uint64_t i = 1; i <= STACK_LOCALS_MAX && base - 8 * i >= frame->registers[CPU_SP]; i++)
        if (modules_read(base - 8 * i, &word, sizeof word))
            *hash = sample_mix(*hash, word);
}

static void walk(struct cpu_frame frame, struct stack *stack, unsigned most) {
    for (bool goes_on = true; goes_on && stack->depth < STACK_FRAMES_MAX;) {
        if ((stack->recursion.is_cut = !most--))
            break;
        struct cpu_frame caller = frame;
        goes_on = caller_find(&caller);
        if (sample_add_frame(stack, caller_address(&frame))) {
            note_state(stack, &frame);
            note_locals(stack, &frame, &caller);
        }
        frame = caller;
    }
    sample_find_recursion(stack);
}

// libc has each of its functions under several names, as __libc_malloc_impl is for malloc.
static const char *allocator_named(const char *symbol) {
    static const char *const prefixes[] = {"", "__", "__libc_", "__simple_", "default_", "_mid_"};
    static const char *const names[] = {
        "malloc",        "calloc", "realloc", "reallocarray", "memalign", "posix_memalign",
        "aligned_alloc", "mmap",   "mremap",  "mprotect",     "sbrk",     "brk"};
    for (size_t i = 0; symbol && i < COUNT_OF(prefixes) * COUNT_OF(names); i++) {
        const char *name = names[i % COUNT_OF(names)];
        const char *rest = text_after(symbol, prefixes[i / COUNT_OF(names)]);
        rest = rest ? text_after(rest, name) : NULL;
        if (rest && (!*rest || *rest == '.' || !strcmp(rest, "_impl") || !strcmp(rest, "64") ||
                     !strcmp(rest, "2")))
            return name;
    }
    return NULL;
}

// Moves to the caller of the outermost of those functions.
static const char *leave_allocator(struct cpu_frame *start) {
    const char *called = RECORD_CALL_UNSEEN;
    struct cpu_frame frame = *start;
    for (int i = 0;
         i < ALLOCATOR_FRAMES_MAX && modules_code_at(caller_address(&frame)) < MODULES_GO; i++) {
        const char *name = allocator_named(modules_function_name(caller_address(&frame)));
        if (!caller_find(&frame))
            break;
        if (name) {
            called = name;
            *start = frame;
        }
    }
    return called;
}

static const char *capture(const struct task *task, struct stack *stack, unsigned most,
                           bool is_request) {
    uint64_t started_ns = machine_now_ns();
    const char *called = RECORD_CALL_UNSEEN;
    struct cpu_frame frame = {.is_interrupted = true};
    struct cpu cpu;
    *stack = (struct stack){0};
    job.record->is_held = true;
    if (cpu_read(task->id, &cpu)) {
        memcpy(frame.registers, cpu.registers, sizeof frame.registers);
        modules_open(task);
        if (is_request)
            called = leave_allocator(&frame);
        walk(frame, stack, most);
    }
    job.record->is_held = false;
    spent_ns += machine_now_ns() - started_ns;
    return called;
}

void unwind_anywhere(const struct task *task, struct stack *stack, unsigned most) {
    capture(task, stack, most, false);
}

const char *unwind_request(const struct task *task, struct stack *stack, unsigned most) {
    return capture(task, stack, most, true);
}

bool unwind_is_go_overhead(const struct stack *stack) {
    bool has_runtime = false;
    for (unsigned i = 0; i < stack->depth; i++) {
        if (modules_code_at(stack->frames[i]) == MODULES_GO)
            return false;
        has_runtime |= modules_code_at(stack->frames[i]) == MODULES_GO_RUNTIME;
    }
    return has_runtime;
}

void unwind_store(struct record_stack *stored, const struct stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++) {
        uint64_t offset;
        const char *path = modules_locate(stack->frames[i], &offset);
        stored->frames[i] =
            path ? record_tag(record_index_of(job.record, path, RECORD_PATH_MODULE), offset)
                 : record_tag(RECORD_NO_MODULE, stack->frames[i]);
    }
    sample_store_shape(stored, stack);
}
