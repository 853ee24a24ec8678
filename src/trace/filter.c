// The seccomp filter.
#include "trace/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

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

// Returns 0, or an error's number negated, as libseccomp does.
static int export_to(int fd, bool watches_depth) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    // A 32-bit child is noticed at its exec, and goes on unguarded.
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    for (const struct rule *rule = rules; !result && rule < rules + COUNT_OF(rules); rule++)
        if (watches_depth || !rule->is_for_depth)
            result = seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), rule->call,
                                            rule->condition.op != 0, &rule->condition);
    if (!result)
        result = seccomp_export_bpf(filter, fd);
    seccomp_release(filter);
    return result;
}

const struct sock_fprog *filter_get(bool watches_depth) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sock_filter instructions[2][BPF_MAXINSNS];
    static struct sock_fprog programs[2];
    struct sock_fprog *program = &programs[watches_depth];
    pthread_mutex_lock(&lock);
    int fd = program->len ? -1 : memfd_create("filter", MFD_CLOEXEC);
    if (fd >= 0) {
        int error = -export_to(fd, watches_depth);
        program->filter = instructions[watches_depth];
        ssize_t size = error ? 0 : pread(fd, program->filter, sizeof *instructions, 0);
        program->len = size > 0 ? (unsigned short)((size_t)size / sizeof *program->filter) : 0;
        close(fd);
        errno = error;
    }
    bool is_made = program->len;
    pthread_mutex_unlock(&lock);
    return is_made ? program : NULL;
}

// Without the flag, some kernels turn speculation off for the target, which would make it slower.
// gVisor doesn't know it.
bool filter_install(const struct sock_fprog *filter) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, filter) ==
                0 ||
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) == 0);
}
