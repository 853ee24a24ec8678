// What a sanitizer in this process says and does.
#include "sys/sanitizer.h"

#include <string.h>

#include "sys/exclusive.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/stack.h"

static int (*get_ownership)(const void *);
static size_t (*get_allocated_size)(const void *);
static int (*report_present)(void);
static const char *(*get_report_description)(void);
static bool is_refusing;

static const char granting_names[][24] = {"malloc",        "calloc",   "realloc", "posix_memalign",
                                          "aligned_alloc", "memalign", "_Znwm",   "_Znam"};
#define GRANTING_FUNCTIONS (sizeof granting_names / sizeof *granting_names)
LARGE static uintptr_t granting_functions[GRANTING_FUNCTIONS];
// Whether a time verdict waits for this thread's request, and whether that has come since.
static THREAD_LOCAL enum { NOT_WAITING, WAITING, HAS_WAITED } verdict_wait;

void sanitizer_start(void) {
    get_ownership = module_lookup("__sanitizer_get_ownership");
    get_allocated_size = module_lookup("__sanitizer_get_allocated_size");
    report_present = module_lookup("__asan_report_present");
    get_report_description = module_lookup("__asan_get_report_description");
}

bool sanitizer_is_present(void) {
    return get_ownership && get_allocated_size;
}

size_t sanitizer_block_size(void *block) {
    return get_ownership(block) ? get_allocated_size(block) : SIZE_MAX;
}

bool sanitizer_is_reporting(void) {
    return report_present && report_present() && !is_refusing;
}

const char *sanitizer_error(void) {
    return sanitizer_is_reporting() && get_report_description ? get_report_description() : "";
}

void sanitizer_set_refusing(bool is_refusing_now) {
    is_refusing = is_refusing_now;
}

bool sanitizer_is_refusing(void) {
    return is_refusing;
}

// Newer sanitizers export a function as a trampoline to one with a longer name.
uintptr_t sanitizer_find_interceptor(const char *name) {
    char buffer[48];
    struct text longer = TEXT_IN(buffer);
    text_format(&longer, "___interceptor_%s", name);
    void *interceptor = module_lookup(buffer);
    return (uintptr_t)(interceptor ? interceptor : module_lookup(name));
}

// How many of the innermost frames belong to a request that the sanitizer is granting.
static unsigned count_granting_frames(const struct stack *stack) {
    for (size_t i = 0; i < GRANTING_FUNCTIONS; i++) {
        struct module_span code = module_function_span(granting_functions[i]);
        for (unsigned depth = 0; depth < stack->depth; depth++)
            if (module_span_holds(code, stack->frames[depth]))
                return depth + 1;
    }
    return 0;
}

void sanitizer_drop_own_frames(struct stack *stack) {
    unsigned count = count_granting_frames(stack);
    stack->depth -= count;
    memmove(stack->frames, stack->frames + count, stack->depth * sizeof *stack->frames);
}

static bool has_granting_frame(const void *unused) {
    LARGE static struct stack stack;
    (void)unused;
    stack_capture(&stack, true, STACK_FRAMES_MAX);
    return count_granting_frames(&stack);
}

void sanitizer_watch_granting(void) {
    for (size_t i = 0; i < GRANTING_FUNCTIONS; i++)
        granting_functions[i] = sanitizer_find_interceptor(granting_names[i]);
}

void sanitizer_note_granted(void) {
    if (verdict_wait == WAITING)
        verdict_wait = HAS_WAITED;
}

bool sanitizer_is_granting(void) {
    bool waits = granting_functions[0] && verdict_wait != HAS_WAITED &&
                 exclusive_run(has_granting_frame, NULL);
    verdict_wait = waits ? WAITING : NOT_WAITING;
    return waits;
}

static bool is_called_as_symbolizer(const char *program, char **argv) {
    bool is_llvm = text_after(program, "llvm-symbolizer");
    if (!is_llvm && strcmp(program, "addr2line") != 0)
        return false;
    for (; *argv; argv++)
        if (is_llvm ? text_after(*argv, "--default-arch=") != NULL
                    : !strcmp(*argv, "-iCfe") || !strcmp(*argv, "-Cfe"))
            return true;
    return false;
}

// Users type the same arguments, so the parent must hold a sanitizer, as a library or linked in.
bool sanitizer_is_symbolizer(const char *program, char **argv) {
    if (!is_called_as_symbolizer(program, argv))
        return false;
    pid_t parent = (pid_t)KERNEL_CALL(SYS_getppid, 0);
    return proc_file_contains(parent, "maps", "san.so") ||
           proc_file_contains(parent, "maps", "libclang_rt.") ||
           proc_file_contains(parent, "exe", "external_symbolizer_path");
}
