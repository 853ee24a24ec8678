// The registers and the memory of a thread that is stopped.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#if defined(__x86_64__)
#define CPU_IS_SUPPORTED true
#else
#define CPU_IS_SUPPORTED false
#endif

#define CPU_PAGE UINT64_C(4096)

// By their numbers in DWARF.
enum { CPU_FP = 6, CPU_SP = 7, CPU_PC = 16, CPU_REGISTERS };

struct cpu_call {
    long number;
    uint64_t arguments[6];
};

struct cpu {
    uint64_t registers[CPU_REGISTERS];
    struct cpu_call call; // if it is stopped in a system call
    uint64_t result;      // if it is stopped after one
    bool is_32_bit;
};

// False if the thread has been killed meanwhile.
bool cpu_read(pid_t thread, struct cpu *cpu);

// Has the system call that it is about to make return this, and do nothing.
void cpu_skip_call(pid_t thread, uint64_t result);

bool cpu_read_memory(pid_t thread, uint64_t address, void *buffer, size_t length);
