// behave STEP...: does each step in turn. Together they make a target awkward in many ways.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "behave_escapes.h"
#include "target.h"

static sigjmp_buf escape;
static volatile sig_atomic_t caught[NSIG];

static void exit_quietly(int signal_number) {
    _exit(signal_number == 0);
}

static void jump_away(int signal_number) {
    siglongjmp(escape, signal_number);
}

static void allocate_and_exit(int signal_number) {
    request(GIB); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    exit_quietly(signal_number);
}

static void count_signal(int signal_number) {
    caught[signal_number]++;
}

static void spin_in_handler(int signal_number) {
    (void)signal_number;
    spin_forever();
}

static void set_all(sighandler_t handler) {
    for (int signal_number = 1; signal_number < NSIG; signal_number++) {
        signal(signal_number, handler);
        sigaction(signal_number, &(struct sigaction){.sa_handler = handler}, NULL);
    }
}

static void use_own_timers(void) {
    signal(SIGALRM, count_signal);
    signal(SIGPROF, count_signal);
    signal(SIGURG, count_signal);
    struct itimerval often = {{0, 2000}, {0, 2000}};
    setitimer(ITIMER_REAL, &often, NULL);
    setitimer(ITIMER_PROF, &often, NULL);
    raise(SIGURG);
    while (caught[SIGALRM] < 2 || caught[SIGPROF] < 2)
        continue;
    if (caught[SIGURG] != 1 || signal(SIGURG, SIG_DFL) != count_signal)
        exit(4);
}

static bool signal_step(const char *step) {
    sigset_t all;
    sigfillset(&all);
    if (is(step, "abort-exits") || is(step, "abort-allocates"))
        signal(SIGABRT, is(step, "abort-exits") ? exit_quietly : allocate_and_exit);
    else if (is(step, "abort-jumps"))
        signal(SIGABRT, jump_away);
    else if (is(step, "block-all"))
        sigprocmask(SIG_BLOCK, &all, NULL), pthread_sigmask(SIG_SETMASK, &all, NULL);
    else if (is(step, "ignore-all") || is(step, "reset-all"))
        set_all(is(step, "ignore-all") ? SIG_IGN : SIG_DFL);
    else if (is(step, "own-timers"))
        use_own_timers();
    else if (is(step, "spin-in-handler"))
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = spin_in_handler, .sa_mask = all},
                  NULL),
            raise(SIGUSR1);
    else
        return false;
    return true;
}

static bool descriptor_step(const char *step, const char *value) {
    static char filler[4096];
    if (is(step, "close-stderr")) {
        close(STDERR_FILENO);
    } else if (is(step, "close-all")) {
        for (int fd = 0; fd < 1024; fd++)
            close(fd);
    } else if (is(step, "reuse-all")) {
        int file = open(value, O_WRONLY | O_CREAT, 0600);
        for (int fd = 0; fd < 100; fd++)
            dup2(file, fd);
    } else if (is(step, "fill-stderr")) {
        fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK);
        while (write(STDERR_FILENO, filler, sizeof filler) > 0)
            continue;
        fcntl(STDERR_FILENO, F_SETFL, 0);
    } else if (is(step, "grow-file")) {
        return ftruncate(open(value, O_WRONLY | O_CREAT, 0600), 100 * MIB) == 0;
    } else if (is(step, "chdir")) {
        return chdir("/") == 0;
    } else {
        return false;
    }
    return true;
}

// Recurses until less than 1 KiB of the main thread's stack is left, and misbehaves there.
NOINLINE static void descend(const char *bottom, const char *how) {
    char frame[64];
    if ((uintptr_t)keep(frame) > (uintptr_t)bottom + 1024)
        descend(bottom, how);
    else
        misbehave(how);
    keep(frame);
}

static void spend_stack(const char *how) {
    request(1); // binds and initialises malloc while there is room
    char *bottom = (char *)(((uintptr_t)__builtin_frame_address(0) - MIB) & ~(uintptr_t)0xffff);
    if (mmap(bottom - 4096, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        exit(2);
    *(volatile char *)bottom = 0;
    descend(bottom, how);
}

static void *misbehave_in_thread(void *how) {
    misbehave(how);
    return NULL;
}

static void *request_in_pieces(void *size) {
    for (size_t done = 0; done < (size_t)size; done += 100)
        request(100);
    return NULL;
}

static void *churn(void *unused) {
    for (;; usleep(100))
        request(64);
    return unused;
}

static void run_threads(size_t count, size_t at_once, void *(*function)(void *), void *argument) {
    pthread_t threads[8];
    for (size_t done = 0; done < count; done += at_once) {
        for (size_t i = 0; i < at_once; i++)
            pthread_create(&threads[i], NULL, function, argument);
        for (size_t i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
}

static bool thread_step(const char *step, char *value) {
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    int signal_number;
    if (is(step, "thread"))
        run_threads(1, 1, misbehave_in_thread, value);
    else if (is(step, "racing-threads"))
        run_threads(8, 8, misbehave_in_thread, value);
    else if (is(step, "short-threads"))
        run_threads(400, 8, request_in_pieces, (void *)number(value));
    else if (is(step, "background"))
        pthread_create(&thread, NULL, churn, NULL);
    else if (is(step, "sigwait"))
        pthread_create(&thread, NULL, misbehave_in_thread, value), sigwait(&all, &signal_number),
            exit(4);
    else
        return false;
    return true;
}

static void print_fate(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    dprintf(STDOUT_FILENO, "child: %s %d\n", WIFSIGNALED(status) ? "signal" : "exit",
            WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static bool process_step(const char *step, const char *value) {
    pid_t child;
    if (is(step, "fork")) {
        if ((child = fork()) == 0)
            misbehave(value), exit(0);
    } else if (is(step, "vfork")) {
        if ((child = vfork()) == 0)     // NOLINT(clang-analyzer-security.insecureAPI.vfork)
            misbehave(value), _exit(0); // NOLINT(clang-analyzer-unix.Vfork)
    } else {
        return false;
    }
    print_fate(child);
    return true;
}

static bool cost_step(const char *step, const char *value) {
    if (is(step, "bytes") || is(step, "time") || is(step, "harmless"))
        misbehave(step);
    else if (is(step, "request"))
        request(number(value));
    else if (is(step, "work-ms"))
        work_for_us(number(value) * 1000);
    else if (is(step, "sleep-ms"))
        usleep((useconds_t)number(value) * 1000);
    else if (is(step, "deep"))
        spend_stack(value);
    else if (is(step, "dlopen"))
        for (size_t i = 0; i < number(value); i++)
            dlclose(dlopen("libm.so.6", RTLD_NOW));
    else if (is(step, "say"))
        dprintf(STDOUT_FILENO, "%s\n", value);
    else if (is(step, "print-environment"))
        for (char **entry = environ; *entry; entry++)
            dprintf(STDOUT_FILENO, "%s\n", *entry);
    else if (is(step, "crash"))
        raise(SIGSEGV);
    else if (is(step, "exit"))
        exit((int)number(value));
    else
        return false;
    return true;
}

// A step is NAME or NAME=VALUE. "exec" runs this program again on the steps that follow, "child"
// leaves them to a child, and a word that is no step is left alone, so that files can be named.
static int do_steps(char **steps) {
    for (; *steps; steps++) {
        char *value = *steps;
        const char *step = strsep(&value, "=");
        if (is(step, "exec")) {
            *steps = program_invocation_name;
            execv(*steps, steps);
        }
        if (is(step, "child")) {
            print_fate(make_child(value, steps + 1));
            return 0;
        }
        (void)(cost_step(step, value) || signal_step(step) || descriptor_step(step, value) ||
               thread_step(step, value) || process_step(step, value) ||
               escape_step(step, value, steps + 1));
    }
    return 0;
}

int main(int argc, char **argv) {
    return argc < 2 || sigsetjmp(escape, 1) ? 0 : do_steps(argv + 1);
}
