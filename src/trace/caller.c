// From one frame to its caller's, in the way that suits the code.
#include "trace/caller.h"

#include "trace/epilogue.h"
#include "trace/goroutine.h"
#include "trace/modules.h"

#define GUESS_WORDS 64

bool caller_find(struct cpu_frame *frame) {
    uint64_t address = caller_address(frame);
    enum modules_code code = modules_code_at(address);
    bool has_stepped;
    if (code >= MODULES_GO) {
        has_stepped = goroutine_step_out(frame);
    } else {
        has_stepped = code == MODULES_BARE ? epilogue_follow(frame->registers) ||
                                                 epilogue_guess(frame->registers, GUESS_WORDS)
                                           : modules_follow_table(address, frame->registers);
        frame->is_interrupted = code == MODULES_SIGNAL_RETURN;
    }
    return has_stepped && frame->registers[CPU_PC];
}
