// The seccomp filter.
#include "tracing/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "basics/memory.h"

struct rule {
    int call;
    bool is_for_depth;
    struct scmp_arg_cmp condition; // none if its `op` is 0
};

// Arguments of type int, whose upper halves may hold anything.
#define IS(argument, value) \
    { argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value }

static const struct rule rules[] = {
    {SCMP_SYS(brk), false, {0}},
    {SCMP_SYS(mmap), false, {0}},
    {SCMP_SYS(mremap), false, {0}},
    {SCMP_SYS(shmget), false, {0}},
    {SCMP_SYS(munmap), false, {0}},
    {SCMP_SYS(mprotect), false, {2, SCMP_CMP_MASKED_EQ, PROT_WRITE, PROT_WRITE}},
    {SCMP_SYS(pkey_mprotect), false, {2, SCMP_CMP_MASKED_EQ, PROT_WRITE, PROT_WRITE}},
    // depth.c says why it needs these.
    {SCMP_SYS(madvise), true, IS(2, MADV_DONTNEED)},
    {SCMP_SYS(getrlimit), true, IS(0, RLIMIT_STACK)},
    {SCMP_SYS(setrlimit), true, IS(0, RLIMIT_STACK)},
    {SCMP_SYS(prlimit64), true, IS(1, RLIMIT_STACK)},
    {SCMP_SYS(execve), true, {0}},
    {SCMP_SYS(execveat), true, {0}},
};

bool filter_install(bool watches_depth) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    // A 32-bit child is noticed at its exec, and goes on unguarded.
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    // Some kernels otherwise turn speculation off for the target, which would make it slower.
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    for (const struct rule *rule = rules; !result && rule < rules + COUNT_OF(rules); rule++)
        if (watches_depth || !rule->is_for_depth)
            result = seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), rule->call,
                                            rule->condition.op != 0, &rule->condition);
    if (!result)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return !result;
}
