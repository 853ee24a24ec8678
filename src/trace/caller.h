// From one frame to its caller's.
#pragma once

#include "trace/cpu.h"

struct cpu_frame {
    uint64_t registers[CPU_REGISTERS];
    bool is_interrupted; // it was stopped at an instruction, and isn't waiting for a call to return
};

// An address inside the instruction that the frame is at.
static inline uint64_t caller_address(const struct cpu_frame *frame) {
    return frame->registers[CPU_PC] - !frame->is_interrupted;
}

// False at the end of the stack, or if the caller can't be found.
bool caller_find(struct cpu_frame *frame);
