// A throw-away copy of this process.
#include "scripts/copy.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "process/shared_record.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"

#define TICK_US 4000
#define TICKS_MAX 50

void copy_end(void) {
    kernel_exit(0);
}

static void end_at_signal(int number) {
    (void)number;
    copy_end();
}

static void (*on_tick)(void);

// It must be able to interrupt itself, in case `on_tick` never returns.
static void count_tick(int number) {
    static unsigned ticks;
    (void)number;
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(SIGPROF));
    if (++ticks > TICKS_MAX)
        copy_end();
    if (on_tick)
        on_tick();
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ALLOW_IF(value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// The copy may go on with the target's code for a moment. It ends at the first system call that
// could touch a file or another process, or wait for a thread that it doesn't have. A write only
// comes back with nothing written, since a script that writes too much is nearly always on its way
// to one.
static bool shut_in(void) {
    static const struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW_IF(SYS_mmap),
        ALLOW_IF(SYS_munmap),
        ALLOW_IF(SYS_mremap),
        ALLOW_IF(SYS_mprotect),
        ALLOW_IF(SYS_madvise),
        ALLOW_IF(SYS_brk),
        ALLOW_IF(SYS_faccessat),
        ALLOW_IF(SYS_clock_gettime),
        ALLOW_IF(SYS_getpid),
        ALLOW_IF(SYS_gettid),
        ALLOW_IF(SYS_rt_sigprocmask),
        ALLOW_IF(SYS_rt_sigreturn),
        ALLOW_IF(SYS_timer_settime), // it has no timer, but a tick's handler ends with this
        ALLOW_IF(SYS_exit_group),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 3),
        LOAD(args[1]),
        ALLOW_IF(FUTEX_WAKE_PRIVATE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    const struct sock_fprog program = {sizeof rules / sizeof *rules, (struct sock_filter *)rules};
    return KERNEL_CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
           KERNEL_CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&program) == 0;
}

// From here on the library neither counts nor reports.
static void enter_copy(void) {
    static const int endings[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    LARGE static struct record private_record;
    static _Atomic uint32_t private_call;
    kernel_show_calls_in(&private_call);
    private_record = *shared_record;
    shared_record = &private_record;
    supervisor_record = NULL;
    state_step(EVENT_STOP);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        signals_seize(endings[i], end_at_signal);
    const struct itimerval limit = {{0, TICK_US}, {0, TICK_US}};
    signals_seize(SIGPROF, count_tick);
    if (KERNEL_CALL(SYS_setitimer, ITIMER_PROF, (long)&limit) != 0 || !shut_in())
        copy_end();
}

// With no signal for its end, neither a handler nor a wait of the target's sees it.
bool copy_make(void (*tick)(void)) {
    on_tick = tick;
    proc_fork_all_memory();
    long child = KERNEL_CALL(SYS_clone, 0);
    if (child == 0)
        enter_copy();
    for (int waited_ms = 0; child > 0 && KERNEL_CALL(SYS_wait4, child, 0, __WALL | WNOHANG) == 0;
         waited_ms++) {
        if (waited_ms == COPY_WAIT_MS)
            KERNEL_CALL(SYS_kill, child, SIGKILL);
        kernel_sleep_a_millisecond();
    }
    return child == 0;
}
