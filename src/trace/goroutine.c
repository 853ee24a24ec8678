// The frames of Go's code.
//
// Go asks the kernel for memory on a system stack. The frame pointers usually lead from there back
// to the goroutine. Where they end, as when a goroutine's stack has to grow, the runtime's own
// records lead there.
#include "trace/goroutine.h"

#include "trace/epilogue.h"
#include "trace/modules.h"

#define CPU_GOROUTINE 14 // r14 points to the running one
#define THREAD_WORDS 48  // the thread's record names its goroutine within these

// How the runtime's record of a goroutine begins, from Go 1.17 on.
struct goroutine {
    struct span stack;
    uint64_t unused[4];
    uint64_t thread;
    uint64_t saved_sp;
    uint64_t saved_pc;
    uint64_t self;
    uint64_t saved_words[4]; // the frame pointer is one of the last two, by the version
};

static bool follow_frame_pointer(struct cpu_frame *frame) {
    uint64_t base = frame->registers[CPU_FP];
    uint64_t saved[2];
    if (!modules_read(base, saved, sizeof saved) || saved[0] == base)
        return false;
    frame->registers[CPU_FP] = saved[0];
    frame->registers[CPU_PC] = saved[1];
    frame->registers[CPU_SP] = base + sizeof saved;
    return true;
}

// Moves from the system stack to the goroutine that the thread was running. The runtime's record of
// a thread begins with the system stack's own goroutine. Where it has the running one depends on
// Go's version, so we look for a goroutine that points back to this thread.
static bool leave_system_stack(struct cpu_frame *frame) {
    uint64_t *registers = frame->registers;
    struct goroutine system;
    struct goroutine found;
    uint64_t words[THREAD_WORDS];
    if (!modules_read(registers[CPU_GOROUTINE], &system, sizeof system) ||
        !modules_read(system.thread, words, sizeof words) || words[0] != registers[CPU_GOROUTINE] ||
        !span_holds(system.stack, registers[CPU_SP]))
        return false;
    for (size_t i = 1; i < THREAD_WORDS; i++)
        if (words[i] != words[0] && modules_read(words[i], &found, sizeof found) &&
            found.self == words[i] && found.thread == system.thread &&
            span_holds(found.stack, found.saved_sp)) {
            registers[CPU_GOROUTINE] = words[i];
            registers[CPU_SP] = found.saved_sp;
            registers[CPU_PC] = found.saved_pc;
            registers[CPU_FP] =
                found.saved_words[span_holds(found.stack, found.saved_words[2]) ? 2 : 3];
            return frame->is_interrupted = true;
        }
    return false;
}

// A function that was interrupted may not have set its frame pointer. If it never returns either,
// its caller's address is still on top of the stack.
bool goroutine_step_out(struct cpu_frame *frame) {
    bool was_interrupted = frame->is_interrupted;
    frame->is_interrupted = false;
    return (was_interrupted &&
            (epilogue_follow(frame->registers) || epilogue_guess(frame->registers, 1))) ||
           follow_frame_pointer(frame) || leave_system_stack(frame);
}
