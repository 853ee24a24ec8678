// Has the kernel refuse a target's writes.
#include "run/landlock.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"

// These came with versions 2 and 3, so older headers lack them.
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)

#define ACCESS_TO_FILE (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
// All from removing a folder to making a symbolic link.
#define ACCESS_TO_FOLDER (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - LANDLOCK_ACCESS_FS_REMOVE_DIR)

static void allow(int ruleset, const char *path, uint64_t access) {
    struct landlock_path_beneath_attr rule = {files_is_folder("%s", path) ? access
                                                                          : access & ACCESS_TO_FILE,
                                              open(path, O_PATH | O_CLOEXEC)};
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

int landlock_make_rules(const string_list *writable) {
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/urandom",
                                          "/dev/tty",  "/dev/ptmx", "/dev/pts",  "/proc"};
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct landlock_ruleset_attr rules = {.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE |
                                                               ACCESS_TO_FOLDER |
                                                               (version > 1 ? ACCESS_REFER : 0) |
                                                               (version > 2 ? ACCESS_TRUNCATE : 0)};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    for (size_t i = 0; ruleset >= 0 && i < COUNT_OF(devices); i++)
        allow(ruleset, devices[i], rules.handled_access_fs & ACCESS_TO_FILE);
    for (size_t i = 0; ruleset >= 0 && i < writable->count; i++)
        allow(ruleset, writable->items[i], rules.handled_access_fs);
    return ruleset;
}

#define CALL_FCHMODAT2 452 // older headers lack it
#define SKIP(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO)
#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#define SKIP_OLDER_CALLS                                                                   \
    SKIP(SYS_chmod), SKIP(SYS_chown), SKIP(SYS_lchown), SKIP(SYS_utime), SKIP(SYS_utimes), \
        SKIP(SYS_futimesat),
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#define SKIP_OLDER_CALLS
#endif

const struct sock_fprog *landlock_filter(void) {
    static struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        SKIP(SYS_fchmod),
        SKIP(SYS_fchmodat),
        SKIP(CALL_FCHMODAT2),
        SKIP(SYS_fchown),
        SKIP(SYS_fchownat),
        SKIP(SYS_utimensat),
        SKIP(SYS_setxattr),
        SKIP(SYS_lsetxattr),
        SKIP(SYS_fsetxattr),
        SKIP(SYS_removexattr),
        SKIP(SYS_lremovexattr),
        SKIP(SYS_fremovexattr),
        SKIP_OLDER_CALLS BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    static const struct sock_fprog program = {COUNT_OF(rules), rules};
    uint32_t action = SECCOMP_RET_ERRNO;
    return syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0 ? &program : NULL;
}
