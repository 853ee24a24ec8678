// recurse WHERE DEPTH: uses about DEPTH bytes of stack, in one of many places. Prints "done".
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>

#include "depth.h"

static size_t depth;

static void *descend(void *blocks_signals) {
    sigset_t all;
    sigfillset(&all);
    if (blocks_signals)
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    recurse(depth);
    return NULL;
}

static void descend_at_exit(void *unused) {
    descend(unused);
}

static void *set_key(void *unused) {
    static pthread_key_t key;
    pthread_key_create(&key, descend_at_exit);
    pthread_setspecific(key, &key);
    return unused;
}

static void *give_up_signal_stack(void *unused) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return descend(unused);
}

static void in_thread(void *(*function)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

static int descend_c11(void *unused) {
    descend(unused);
    return 42;
}

static void in_threads(int count, const pthread_attr_t *attributes, void *blocks_signals) {
    pthread_t threads[8];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], attributes, descend, blocks_signals);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

// The memory must be whole again once the thread has ended.
static void on_given_stack(void) {
    size_t size = 2 * MIB;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory, size);
    in_threads(1, &attributes, NULL);
    memory[4096] = 1;
}

__attribute__((noreturn)) static void *descend_and_stay(void *is_done) {
    recurse(depth);
    __atomic_store_n((bool *)is_done, true, __ATOMIC_SEQ_CST);
    for (;;)
        pause();
}

static void in_lasting_thread(void) {
    static bool is_done;
    pthread_create(&(pthread_t){0}, NULL, descend_and_stay, &is_done);
    while (!__atomic_load_n(&is_done, __ATOMIC_SEQ_CST))
        usleep(1000);
}

static void run_coroutine(int a, int b, int c, int d, int e, int f, int g, int h) {
    printf("arguments %d%d%d%d%d%d%d%d\n", a, b, c, d, e, f, g, h);
    recurse(depth / 2);
}

static void in_coroutine(void) {
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(depth), .ss_size = depth};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, (void (*)(void))run_coroutine, 8, 1, 2, 3, 4, 5, 6, 7, 8);
    swapcontext(&caller, &coroutine);
}

// As a garbage collector's write barrier does.
static char *barrier;
static void lower_barrier(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    if (info->si_addr != barrier)
        abort();
    mprotect(barrier, 1, PROT_READ | PROT_WRITE);
}

static void with_own_handler(void) {
    static char signal_stack[64 * 1024];
    struct sigaction action = {.sa_sigaction = lower_barrier, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction old;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &action, &old);
    barrier = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)barrier = 1;
    printf("the barrier works, over %s\n", old.sa_handler == SIG_DFL ? "the default" : "a handler");
    recurse(depth);
}

NOINLINE static void with_large_frame(void) {
    *(volatile char *)keep(alloca(depth)) = 1;
}

static void with_larger_stack(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = 2 * depth;
    setrlimit(RLIMIT_STACK, &limit);
    recurse(depth);
}

NOINLINE static void crash_at_depth(unsigned left) { // NOLINT(misc-no-recursion)
    if (left)
        crash_at_depth(left - 1);
    else
        *(volatile char *)keep(NULL) = 1;
    keep(NULL);
}

int main(int argc, char **argv) {
    const char *where = argv[1];
    depth = argc > 2 ? number(argv[2]) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    thrd_t thread;
    int result;
    if (is(where, "main"))
        recurse(depth);
    else if (is(where, "thread") || is(where, "blocking-thread"))
        in_threads(1, NULL, is(where, "thread") ? NULL : argv);
    else if (is(where, "threads"))
        in_threads(8, NULL, NULL);
    else if (is(where, "c11-thread") && thrd_create(&thread, descend_c11, NULL) == thrd_success)
        return thrd_join(thread, &result) != thrd_success || result != 42 || puts("done") < 0;
    else if (is(where, "key-destructor"))
        in_thread(set_key);
    else if (is(where, "no-signal-stack"))
        in_thread(give_up_signal_stack);
    else if (is(where, "given-stack"))
        on_given_stack();
    else if (is(where, "lasting-thread"))
        in_lasting_thread();
    else if (is(where, "coroutine"))
        in_coroutine();
    else if (is(where, "handler"))
        with_own_handler();
    else if (is(where, "frame"))
        with_large_frame();
    else if (is(where, "enlarged"))
        with_larger_stack();
    else if (is(where, "null"))
        crash_at_depth((unsigned)depth);
    else if (is(where, "scan"))
        keep((void *)(uintptr_t)((volatile char *)__builtin_frame_address(0))[-(long)depth]);
    for (int i = 0; is(where, "many-threads") && i < 200; i++)
        in_threads(8, NULL, NULL);
    puts("done");
    return 0;
}
