// The registers and the memory of a thread that is stopped.
#include "trace/cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/memory.h"

#if defined(__x86_64__)
#define CODE_SEGMENT_32 0x23

bool cpu_read(pid_t thread, struct cpu *cpu) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread, 0, &r) != 0)
        return false;
    *cpu = (struct cpu){.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                      r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                        .call = {(long)r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}},
                        .result = r.rax,
                        .is_32_bit = r.cs == CODE_SEGMENT_32};
    return true;
}

void cpu_skip_call(pid_t thread, uint64_t result) {
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, orig_rax), -1L);
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), result);
}
#else
// launch_obstacle refuses --trace here, so these are never called.
bool cpu_read(pid_t thread, struct cpu *cpu) {
    (void)thread, (void)cpu;
    return false;
}

void cpu_skip_call(pid_t thread, uint64_t result) {
    (void)thread, (void)result;
}
#endif

// gVisor may lack the quicker way.
bool cpu_read_memory(pid_t thread, uint64_t address, void *buffer, size_t length) {
    ssize_t count = process_vm_readv(thread, &(struct iovec){buffer, length}, 1,
                                     &(struct iovec){(void *)(uintptr_t)address, length}, 1, 0);
    if (count < 0 && errno == ENOSYS) {
        FREED char *path = memory_format("/proc/%d/mem", thread);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        count = pread(fd, buffer, length, (off_t)address);
        close(fd);
    }
    return count == (ssize_t)length;
}
