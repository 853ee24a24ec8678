// What a sanitizer in this process says and does.
#include "sys/sanitizer.h"

#include <string.h>

#include "sys/exclusive.h"
#include "sys/executable.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/stack.h"

static int (*get_ownership)(const void *);
static size_t (*get_allocated_size)(const void *);
static int (*report_present)(void);
static const char *(*get_report_description)(void);
static bool is_refusing;
static bool is_unexported;

static const char granting_names[][24] = {"malloc",        "calloc",   "realloc", "posix_memalign",
                                          "aligned_alloc", "memalign", "_Znwm",   "_Znam"};
#define GRANTING_FUNCTIONS (sizeof granting_names / sizeof *granting_names)
LARGE static struct module_span granting_functions[GRANTING_FUNCTIONS];
// Whether a time verdict waits for this thread's request, and whether that has come since.
static THREAD_LOCAL enum { NOT_WAITING, WAITING, HAS_WAITED } verdict_wait;

static struct module_span find(const char *name) {
    struct executable_symbol symbol = {name, module_lookup(name), module_symbol_size(name)};
    if (!symbol.address && is_unexported)
        executable_find_symbols(&symbol, 1);
    return (struct module_span){(uintptr_t)symbol.address, symbol.size};
}

void *sanitizer_lookup(const char *name) {
    return (void *)find(name).start;
}

// rustc exports only the functions that stand in for libc's, and drops many of the others.
void sanitizer_start(void) {
    is_unexported =
        !module_lookup("__sanitizer_get_ownership") && module_executable_imports("dlvsym");
    get_ownership = sanitizer_lookup("__sanitizer_get_ownership");
    get_allocated_size = sanitizer_lookup("__sanitizer_get_allocated_size");
    if (!get_allocated_size && is_unexported &&
        sanitizer_lookup("__sanitizer_install_malloc_and_free_hooks") &&
        !module_is_ours((uintptr_t)module_lookup("malloc")))
        get_allocated_size = module_lookup("malloc_usable_size");
    report_present = sanitizer_lookup("__asan_report_present");
    get_report_description = sanitizer_lookup("__asan_get_report_description");
}

bool sanitizer_is_present(void) {
    return get_allocated_size;
}

size_t sanitizer_block_size(void *block) {
    return !get_ownership || get_ownership(block) ? get_allocated_size(block) : SIZE_MAX;
}

void sanitizer_use_true_stack(void) {
    int *has_fake_stack = sanitizer_lookup("__asan_option_detect_stack_use_after_return");
    if (has_fake_stack)
        *has_fake_stack = 0;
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
struct module_span sanitizer_find_interceptor(const char *name) {
    char buffer[48];
    struct text longer = TEXT_IN(buffer);
    text_format(&longer, "___interceptor_%s", name);
    struct module_span interceptor = find(buffer);
    return interceptor.start ? interceptor : find(name);
}

// How many of the innermost frames belong to a request that the sanitizer is granting.
static unsigned count_granting_frames(const struct stack *stack) {
    for (size_t i = 0; i < GRANTING_FUNCTIONS; i++) {
        for (unsigned depth = 0; depth < stack->depth; depth++)
            if (module_span_holds(granting_functions[i], stack->frames[depth]))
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
    bool waits = granting_functions[0].start && verdict_wait != HAS_WAITED &&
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
