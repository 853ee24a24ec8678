// Stack traces, by libgcc's unwinder. It is linked in, because backtrace() would load it on first
// use, and so deadlock inside malloc.
#include "stack.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include "next.h"

struct walk {
    struct stack *stack;
    struct module_span library;
    bool skipping;
    unsigned left;
};

static uintptr_t state_of(struct _Unwind_Context *context) {
#if defined(__x86_64__)
    static const int saved[] = {3, 6, 12, 13, 14, 15, 0};
#elif defined(__aarch64__)
    static const int saved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 0};
#else
    static const int saved[] = {0};
#endif
    uintptr_t hash = 0;
    for (const int *number = saved; *number; number++)
        hash = hash * 1000003 + _Unwind_GetGR(context, *number);
    return hash;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    struct stack *stack = walk->stack;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    if (!address || !walk->left--)
        return _URC_END_OF_STACK;
    address -= !is_interrupted;
    walk->skipping = walk->skipping && !is_interrupted;
    if (walk->skipping || module_span_holds(walk->library, address))
        return _URC_NO_REASON;
    for (unsigned i = 0; i < stack->depth; i++)
        if (stack->frames[i] == address) {
            stack->repeats++;
            stack->cycle_frame = (uint16_t)i;
            stack->cycle_end = (uint16_t)stack->depth;
            return _URC_NO_REASON;
        }
    stack->states[stack->depth] = state_of(context);
    stack->frames[stack->depth++] = address;
    return stack->depth < STACK_FRAMES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_capture(struct stack *stack, bool interrupted, unsigned walk_max) {
    stack->depth = stack->repeats = 0;
    _Unwind_Backtrace(
        visit, &(struct walk){stack, module_span_of((uintptr_t)visit), interrupted, walk_max});
}

struct search {
    uintptr_t function;
    uintptr_t frame;
    uintptr_t last_function;
    enum stack_answer answer;
};

// A context holds the frame address of the function that it called. The last has address 0.
static _Unwind_Reason_Code look_for_frame(struct _Unwind_Context *context, void *argument) {
    struct search *search = argument;
    uintptr_t frame = _Unwind_GetCFA(context);
    if (frame == search->frame && search->last_function == search->function) {
        search->answer = STACK_PRESENT;
        return _URC_END_OF_STACK;
    }
    search->last_function = _Unwind_GetRegionStart(context);
    search->answer = _Unwind_GetIPInfo(context, &(int){0}) && frame < search->frame ? STACK_UNKNOWN
                                                                                    : STACK_ABSENT;
    return _URC_NO_REASON;
}

enum stack_answer stack_find_frame(uintptr_t function, uintptr_t frame) {
    struct search search = {function, frame, 0, STACK_UNKNOWN};
    _Unwind_Backtrace(look_for_frame, &search);
    return search.answer;
}

const char *stack_path_of(const struct module *module) {
    LARGE static char executable[PATH_MAX];
    if (module->path && module->path[0])
        return module->path;
    if (!executable[0] && readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        return (const char *)getauxval(AT_EXECFN);
    return executable;
}

void stack_add_lines(struct text *text, const struct stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++) {
        uintptr_t address = stack->frames[i];
        text_format(text, "    #%u 0x%" PRIxPTR, i, address);
        struct module module;
        if (!module_find(address, &module)) {
            text_add(text, " (<unknown module>)\n");
            continue;
        }
        const char *name = module_function_name(&module, address);
        if (name)
            text_format(text, " in %s", name);
        text_format(text, " (%s+0x%" PRIxPTR ")\n", stack_path_of(&module), address - module.base);
    }
    if (stack->repeats)
        text_format(text, "    and %u recursive frames\n", stack->repeats);
}
