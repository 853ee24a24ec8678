// Runs the target's seccomp filters, which are classic BPF programs, on a call of our own.
#include "sys/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#include "sys/next.h"

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define ARCHITECTURE AUDIT_ARCH_I386
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define ARCHITECTURE 0 // a filter that checks it then refuses every call, which is the safe side
#endif

#define FILTERS_MAX 16

LARGE static struct sock_filter programs[FILTERS_MAX][BPF_MAXINSNS];
static unsigned short lengths[FILTERS_MAX];
static _Atomic unsigned count;
static bool is_strict; // also when there are more filters than can be kept

void seccomp_add_filter(const struct sock_fprog *program) {
    if (!program || count == FILTERS_MAX) {
        is_strict = true;
    } else if (program->len && program->len <= BPF_MAXINSNS) {
        memcpy(programs[count], program->filter, program->len * sizeof *program->filter);
        lengths[count] = program->len;
        count++;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_AND:
        return a & b;
    case BPF_OR:
        return a | b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t a, uint32_t b) {
    unsigned test = BPF_OP(step->code);
    bool is_true = test == BPF_JEQ   ? a == b
                   : test == BPF_JGT ? a > b
                   : test == BPF_JGE ? a >= b
                                     : (a & b) != 0;
    return test == BPF_JA ? step->k : is_true ? step->jt : step->jf;
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call,
                     const uint32_t *memory) {
    uint32_t word = step->k;
    if (BPF_MODE(step->code) == BPF_ABS && step->k <= sizeof *call - sizeof word)
        memcpy(&word, (const char *)call + step->k, sizeof word);
    return BPF_MODE(step->code) == BPF_MEM   ? memory[step->k % BPF_MEMWORDS]
           : BPF_MODE(step->code) == BPF_LEN ? sizeof *call
                                             : word;
}

// Jumps only go forwards, so this ends.
static uint32_t run(const struct sock_filter *program, unsigned length,
                    const struct seccomp_data *call) {
    uint32_t a = 0;
    uint32_t x = 0;
    uint32_t memory[BPF_MEMWORDS] = {0};
    for (uint64_t at = 0; at < length; at++) {
        const struct sock_filter *step = &program[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
        unsigned class = BPF_CLASS(step->code);
        if (class == BPF_RET)
            return BPF_RVAL(step->code) == BPF_A ? a : step->k;
        if (class == BPF_JMP)
            at += jump_length(step, a, operand);
        else if (class == BPF_ALU)
            a = calculate(BPF_OP(step->code), a, operand);
        else if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &a : &x) = load(step, call, memory);
        else if (class == BPF_ST || class == BPF_STX)
            memory[step->k % BPF_MEMWORDS] = class == BPF_ST ? a : x;
        else if (BPF_MISCOP(step->code) == BPF_TAX)
            x = a;
        else
            a = x;
    }
    return SECCOMP_RET_KILL;
}

bool seccomp_would_allow(const struct sock_fprog *program, long number,
                         const long arguments[SECCOMP_ARGUMENTS]) {
    if (!program)
        return number == SYS_read || number == SYS_write;
    struct seccomp_data call = {.nr = (int)number, .arch = ARCHITECTURE};
    for (unsigned i = 0; i < SECCOMP_ARGUMENTS; i++)
        call.args[i] = (unsigned long)arguments[i];
    uint32_t action = run(program->filter, program->len, &call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool seccomp_allows(long number, const long arguments[SECCOMP_ARGUMENTS]) {
    for (unsigned i = 0; i < count; i++)
        if (!seccomp_would_allow(&(struct sock_fprog){lengths[i], programs[i]}, number, arguments))
            return false;
    return !is_strict || seccomp_would_allow(NULL, number, arguments);
}
