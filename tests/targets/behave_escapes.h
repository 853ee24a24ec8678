// Steps of `behave` by which a target slips out of the library's sight, or trips over it.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int do_steps(char **steps);

// libc's own function, which no preloaded library sees.
static void *unhooked(const char *name) {
    return dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), name);
}

static void lose_signal(const char *how) {
    __typeof__(syscall) *raw = unhooked("syscall");
    if (is(how, "sigignore"))
        sigignore(SIGURG);
    else if (is(how, "sigblock"))
        sigblock(-1), sigsetmask(-1);
    else if (is(how, "sigset"))
        sigset(SIGURG, SIG_IGN), sigset(SIGURG, SIG_HOLD), sighold(SIGURG);
    else if (is(how, "sysv"))
        sysv_signal(SIGURG, SIG_IGN), ssignal(SIGURG, SIG_IGN);
    else
        raw(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL, 8);
}

static int do_steps_in_clone(void *steps) {
    return do_steps(steps);
}

// The child does the remaining steps.
static pid_t make_child(const char *how, char **rest) {
    static char stack[256 * 1024];
    pid_t (*quiet_fork)(void) = dlsym(RTLD_DEFAULT, "_Fork");
    pid_t (*unseen_fork)(void) = unhooked("_Fork");
    pid_t child = is(how, "_Fork")     ? quiet_fork()
                  : is(how, "syscall") ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                  : is(how, "unseen")  ? unseen_fork()
                                       : clone(do_steps_in_clone, stack + sizeof stack,
                                               SIGCHLD | (is(how, "shared") ? CLONE_VM : 0), rest);
    if (child == 0)
        _exit(do_steps(rest));
    return child;
}

static void run_program(const char *how, char **words) {
    if (is(how, "execl"))
        execl(words[0], words[0], words[1], NULL);
    else if (is(how, "execlp"))
        execlp(words[0], words[0], words[1], NULL);
    else if (is(how, "execle"))
        execle(words[0], words[0], words[1], NULL, environ);
    else if (is(how, "execvpe"))
        execvpe(words[0], words, environ);
    else if (is(how, "fexecve"))
        fexecve(open(words[0], O_RDONLY), words, environ);
    else if (is(how, "syscall"))
        syscall(SYS_execve, words[0], words, environ);
    else if (is(how, "system"))
        exit(system(words[0]) != 0); // NOLINT(cert-env33-c)
    else if (is(how, "popen"))
        exit(pclose(popen(words[0], "w")) != 0); // NOLINT(cert-env33-c)
    exit(2);
}

// Allows what a small parser needs, and nothing that tells the time or handles a signal.
static void enter_sandbox(const char *how) {
#define ALLOW(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        ALLOW(SYS_read),
        ALLOW(SYS_write),
        ALLOW(SYS_brk),
        ALLOW(SYS_exit_group),
        ALLOW(SYS_clock_nanosleep),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    __typeof__(syscall) *call = is(how, "unseen") ? unhooked("syscall") : (void *)syscall;
    request(1);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (is(how, "prctl") ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
                         : call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program))
        exit(2);
}

// Its inline assembly pushes, so the unwinder takes a wild value for the return address.
NOINLINE static void spin_with_wrong_table(void) {
#if defined(__x86_64__)
    __asm__ volatile("push $8\n push $8\n mov $1000000, %%ecx\n"
                     "1: dec %%ecx\n jnz 1b\n add $16, %%rsp" ::
                         : "rcx", "cc");
#endif
}

static void work_with_wrong_table(size_t duration_ms) {
    for (clock_t start = clock(); clock() - start < (clock_t)duration_ms * 1000;)
        spin_with_wrong_table();
}

static volatile sig_atomic_t urgent_count;

static void count_urgent(int signal_number) {
    urgent_count += signal_number == SIGURG;
}

// As Python's subprocess does it: the child of vfork resets every handler.
static void keep_handler_across_vfork(void) {
    signal(SIGURG, count_urgent);
    if (vfork() == 0)                      // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        signal(SIGURG, SIG_DFL), _exit(0); // NOLINT(clang-analyzer-unix.Vfork)
    wait(NULL);
    raise(SIGURG);
    if (urgent_count != 1)
        exit(4);
}

// The child sends SIGURG until the read has ended, and after ten seconds lets it succeed.
static void expect_interrupted_read(void) {
    int ends[2];
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_urgent}, NULL);
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    for (int i = 0; child == 0 && i < 1000; i++)
        kill(getppid(), SIGURG), usleep(10000);
    if (child == 0)
        _exit(write(ends[1], "", 1) != 1);
    bool is_interrupted = read(ends[0], &(char){0}, 1) < 0 && errno == EINTR;
    kill(child, SIGKILL);
    if (!is_interrupted)
        exit(4);
}

static void touch_slowly(size_t size) {
    volatile char *block = malloc(size);
    for (size_t at = 0; at < size; at += 4096) {
        block[at] = 1;
        if (at % MIB == 0)
            usleep(20000);
    }
    free((void *)block);
}

static void touch_uncounted(size_t size) {
    __typeof__(mmap) *raw = unhooked("mmap");
    memset(raw(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
}

static void *touch_stack(void *size) {
    keep(memset(__builtin_alloca((size_t)size), 1, (size_t)size));
    return NULL;
}

static void touch_stack_of_thread(size_t size) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size + MIB);
    if (pthread_create(&thread, &attributes, touch_stack, (void *)size) != 0)
        exit(2);
    pthread_join(thread, NULL);
}

NOINLINE static void recurse(size_t depth) { // NOLINT(misc-no-recursion)
    if (depth)
        recurse(depth - 1);
    keep(NULL);
}

// One small block, whose pages are given back each time round.
__attribute__((noreturn)) static void fault_forever(void) {
    char *block = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (;; madvise(block, MIB, MADV_DONTNEED))
        for (size_t at = 0; at < MIB; at += 4096)
            block[at] = 1;
}

static bool escape_step(const char *step, const char *value, char **rest) {
    if (is(step, "lose-signal"))
        lose_signal(value);
    else if (is(step, "run"))
        run_program(value, rest);
    else if (is(step, "clearenv"))
        clearenv();
    else if (is(step, "daemon"))
        return daemon(1, 1) == 0;
    else if (is(step, "sandbox"))
        enter_sandbox(value);
    else if (is(step, "count"))
        for (size_t i = number(value); i; i--)
            keep(NULL);
    else if (is(step, "wrong-table-ms"))
        work_with_wrong_table(number(value));
    else if (is(step, "cancel"))
        pthread_cancel(pthread_self());
    else if (is(step, "vfork-resets"))
        keep_handler_across_vfork();
    else if (is(step, "urgent-interrupts"))
        expect_interrupted_read();
    else if (is(step, "touch-slowly"))
        touch_slowly(number(value));
    else if (is(step, "touch-uncounted"))
        touch_uncounted(number(value));
    else if (is(step, "touch-stack"))
        touch_stack((void *)number(value));
    else if (is(step, "touch-thread-stack"))
        touch_stack_of_thread(number(value));
    else if (is(step, "recurse"))
        recurse(number(value));
    else if (is(step, "page-faults"))
        fault_forever();
    else if (is(step, "_exit"))
        _exit((int)number(value));
    else if (is(step, "quick_exit"))
        quick_exit((int)number(value));
    else
        return false;
    return true;
}
