// Stack traces, by libgcc's unwinder. It is linked in, because backtrace() would load it on first
// use, and so deadlock inside malloc.
#include "sys/stack.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/auxv.h>
#include <unwind.h>

#include "core/message.h"
#include "sys/kernel.h"
#include "sys/next.h"

// Unwind tables can be wrong, as for inline assembly that pushes. The unwinder then follows a wild
// pointer or aborts, and that must cost only the rest of the stack.
static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT};
#define FAULTS (sizeof faults / sizeof *faults)
static THREAD_LOCAL void **volatile escape;
static THREAD_LOCAL volatile bool is_unwinding;

// A fault in the unwinder jumps back to `unwind`. For a fault in another thread this returns, so
// the instruction faults again and again until the target's own handler is back.
static void handle_fault(int number, siginfo_t *info, void *context) {
    if (escape)
        __builtin_longjmp(escape, 1);
    if (info->si_code > 0)
        return;
    // A signal that was sent wouldn't come again by itself, so it is queued once more. The
    // unwinding thread must also block it, or it would never get on with its work.
    if (is_unwinding)
        sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
    KERNEL_CALL(SYS_rt_tgsigqueueinfo, kernel_process_id(), kernel_thread_id(), number, (long)info);
}

// Unwinds with our handler in place for faults. The handler has SA_ONSTACK, because another thread
// that faults may have only its alternate stack left. This thread's alternate stack is turned off
// meanwhile: it may hold the frame of the tick that brought us here, which a fault would overwrite.
static void unwind(_Unwind_Trace_Fn visit, void *argument) {
    stack_t alternate;
    bool is_set_aside = KERNEL_CALL(SYS_sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE},
                                    (long)&alternate) == 0;
    struct sigaction ours = {.sa_sigaction = handle_fault,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    struct sigaction theirs[FAULTS];
    uint64_t bits = 0;
    for (size_t i = 0; i < FAULTS; i++) {
        if (kernel_sigaction(faults[i], &ours, &theirs[i]) != 0)
            theirs[i] = ours;
        bits |= KERNEL_SIGNAL_BIT(faults[i]);
    }
    void *place[5];
    is_unwinding = true;
    uint64_t mask = kernel_mask_signals(SIG_UNBLOCK, bits);
    if (!__builtin_setjmp(place)) {
        escape = place;
        _Unwind_Backtrace(visit, argument);
    }
    escape = NULL;
    kernel_mask_signals(SIG_SETMASK, mask);
    is_unwinding = false;
    for (size_t i = 0; i < FAULTS; i++)
        if (kernel_sigaction(faults[i], &theirs[i], &ours) == 0 &&
            ours.sa_sigaction != handle_fault)
            kernel_sigaction(faults[i], &ours, NULL); // another thread has just set this one
    if (is_set_aside)
        KERNEL_CALL(SYS_sigaltstack, (long)&alternate);
}

struct walk {
    struct stack *stack;
    bool skipping;
    unsigned left;
    uintptr_t interrupted_pointer; // the stack pointer of the last frame, if a signal came there
    const uintptr_t *pointer;      // the stack pointer and the frame pointer of the last frame kept
    const uintptr_t *base;
    uintptr_t last_frame;     // the frame address that the unwinder gave last
    uintptr_t stub;           // the address in a stub at which a signal came, or 0
    uintptr_t *saved_address; // where the kernel keeps that address until the handler returns
};

// The linkers lld and mold write no unwind table for the stubs through which one module calls
// another, so a walk ends there. A stub is a jump through a pointer, perhaps after an endbr64 and
// a move to r11d.
static void note_stub(struct walk *walk, uintptr_t address, ucontext_t *registers) {
#if defined(__x86_64__)
    const uint8_t *code = (const uint8_t *)address;
    // The unwinder takes its argument for a return address, and looks one byte before it.
    if (!module_span_of(address).size || _Unwind_FindEnclosingFunction((void *)(code + 1)))
        return;
    code += code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa ? 4 : 0;
    code += code[0] == 0x41 && code[1] == 0xbb ? 6 : 0;
    uintptr_t *saved = (uintptr_t *)&registers->uc_mcontext.gregs[REG_RIP];
    if (code[0] == 0xff && code[1] == 0x25 && *saved == address) {
        walk->stub = address;
        walk->saved_address = saved;
    }
#else
    (void)walk, (void)address, (void)registers;
#endif
}

// A stub leaves the stack as it is at the first instruction of any function. So the unwinder finds
// a stub's caller if it is told that the signal came at the start of this one.
static void stand_in_for_stub(void) {}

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
        hash = sample_mix(hash, _Unwind_GetGR(context, *number));
    return hash;
}

// Only the caller's context shows whether a function had a frame pointer, so this lags by a frame.
// An interrupted frame is left out: its variables may lie past the end of the stack.
static void note_locals(struct walk *walk, struct _Unwind_Context *context) {
#if defined(__x86_64__)
    const uintptr_t *pointer = (const uintptr_t *)_Unwind_GetCFA(context);
    uintptr_t *hash = &walk->stack->locals[walk->stack->depth - 1];
    if (walk->pointer && walk->base == pointer - 2)
        for (int i = 1; i <= STACK_LOCALS_MAX && walk->base - i >= walk->pointer; i++)
            hash[-1] = sample_mix(hash[-1], walk->base[-i]);
    walk->pointer = walk->interrupted_pointer ? NULL : pointer;
    walk->base = (const uintptr_t *)_Unwind_GetGR(context, 6);
#else
    (void)walk, (void)context;
#endif
}

static void note_scratch(struct stack *stack, struct _Unwind_Context *context) {
#if defined(__x86_64__)
#define NUMBER_OF(name, number) number,
    static const uint8_t numbers[] = {RECORD_SCRATCH_REGISTERS(NUMBER_OF)};
    for (size_t i = 0; i < RECORD_SCRATCH_COUNT; i++)
        stack->scratch[i] = _Unwind_GetGR(context, numbers[i]);
#else
    (void)stack, (void)context;
#endif
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    struct stack *stack = walk->stack;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    stack->recursion.is_cut = !walk->left--;
    if (!address || stack->recursion.is_cut)
        return _URC_END_OF_STACK;
    // An interrupted frame's stack pointer is kept only once its caller has been found. A wild
    // pointer leads to no caller, and so isn't mistaken for an overflow.
    if (walk->interrupted_pointer)
        stack->interrupted_pointer = walk->interrupted_pointer;
    walk->interrupted_pointer = is_interrupted ? _Unwind_GetCFA(context) : 0;
    uintptr_t frame_before = walk->last_frame;
    walk->last_frame = _Unwind_GetCFA(context);
    address -= !is_interrupted;
    if (walk->stub && address == (uintptr_t)stand_in_for_stub)
        address = walk->stub;
    walk->skipping = walk->skipping && !is_interrupted;
    if (walk->skipping || module_is_ours(address) || !sample_add_frame(stack, address))
        return _URC_NO_REASON;
    // The frame before an interrupted one is the kernel's, which holds the saved registers.
    if (is_interrupted)
        note_stub(walk, address, (ucontext_t *)frame_before);
    if (is_interrupted && stack->depth == 1)
        note_scratch(stack, context);
    note_locals(walk, context);
    stack->states[stack->depth - 1] = state_of(context);
    return stack->depth < STACK_FRAMES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_capture(struct stack *stack, bool interrupted, unsigned walk_max) {
    struct walk walk = {.stack = stack, .skipping = interrupted, .left = walk_max};
    sample_clear(stack);
    unwind(visit, &walk);
    if (walk.stub) {
        *walk.saved_address = (uintptr_t)stand_in_for_stub;
        sample_clear(stack);
        unwind(visit,
               &(struct walk){
                   .stack = stack, .skipping = interrupted, .left = walk_max, .stub = walk.stub});
        *walk.saved_address = walk.stub;
    }
    sample_find_recursion(stack);
}

struct frame_query {
    uintptr_t function;
    uintptr_t frame;
    uintptr_t last_function;
    enum stack_answer answer;
};

// The unwinder's context for a function holds the frame address of the function that it called, so
// each is compared with the function seen before it. The outermost context has an instruction
// address of 0.
static _Unwind_Reason_Code look_for_frame(struct _Unwind_Context *context, void *argument) {
    struct frame_query *query = argument;
    uintptr_t frame = _Unwind_GetCFA(context);
    if (frame == query->frame && query->last_function == query->function) {
        query->answer = STACK_PRESENT;
        return _URC_END_OF_STACK;
    }
    query->last_function = _Unwind_GetRegionStart(context);
    query->answer = _Unwind_GetIPInfo(context, &(int){0}) && frame < query->frame ? STACK_UNKNOWN
                                                                                  : STACK_ABSENT;
    return _URC_NO_REASON;
}

enum stack_answer stack_find_frame(uintptr_t function, uintptr_t frame) {
    struct frame_query query = {function, frame, 0, STACK_UNKNOWN};
    unwind(look_for_frame, &query);
    return query.answer;
}

const char *stack_path_of(const struct module *module) {
    LARGE static char executable[PATH_MAX];
    if (module->path && module->path[0])
        return module->path;
    if (!executable[0] && !kernel_read_link("/proc/self/exe", executable))
        return (const char *)getauxval(AT_EXECFN);
    return executable;
}

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *context, void *unused) {
    (void)context, (void)unused;
    return _URC_END_OF_STACK;
}

// The unwinder's first run makes a futex call.
void stack_warm_up(void) {
    _Unwind_Backtrace(stop_at_once, NULL);
    stack_path_of(&(struct module){0});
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
    message_add_recursion(text, stack->repeats);
}

void stack_add_recursion(struct text *text, const struct stack *stack) {
    struct message_call calls[STACK_FRAMES_MAX];
    size_t count = 0;
    for (unsigned step = 1; step <= stack->depth; step++) {
        unsigned i = (stack->cycle_frame + step) % stack->depth;
        struct module module;
        if (stack->recursion.frames >> i & 1)
            calls[count++] =
                (struct message_call){i, module_find(stack->frames[i], &module)
                                             ? module_function_name(&module, stack->frames[i])
                                             : NULL};
    }
    message_add_cycle(text, &stack->recursion, calls, count);
}
