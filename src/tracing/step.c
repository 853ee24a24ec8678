// From one frame to its caller's, in the way that suits the code.
#include "tracing/step.h"

#include "tracing/epilogue.h"
#include "tracing/modules.h"

// Go asks the kernel for memory on a stack of its own. Its frame pointers lead from there back to
// the goroutine that wants it.
static bool follow_frame_pointer(struct frame *frame) {
    uint64_t base = frame->registers[CPU_FP];
    uint64_t saved[2];
    if (!modules_read(base, saved, sizeof saved) || saved[0] == base)
        return false;
    frame->registers[CPU_FP] = saved[0];
    frame->registers[CPU_PC] = saved[1];
    frame->registers[CPU_SP] = base + sizeof saved;
    return true;
}

// A Go function that calls no other may not have set its frame pointer.
bool step_out(struct frame *frame) {
    uint64_t address = step_address(frame);
    enum modules_table table = modules_table_for(address);
    bool has_stepped;
    if (table != MODULES_NO_TABLE)
        has_stepped = modules_follow_table(address, frame->registers);
    else if (modules_is_go(address))
        has_stepped = (frame->is_interrupted && epilogue_follow(frame->registers)) ||
                      follow_frame_pointer(frame);
    else
        has_stepped = epilogue_follow(frame->registers) || epilogue_guess(frame->registers);
    frame->is_interrupted = table == MODULES_TABLE_OF_SIGNAL;
    return has_stepped && frame->registers[CPU_PC];
}
