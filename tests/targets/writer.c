// writer HOW AMOUNT [FILE]: writes exactly AMOUNT bytes to standard output, in one of many ways.
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "depth.h"

static size_t amount;
static size_t at_exit;

static void print(size_t count) {
    while (count--)
        putchar('x');
}

__attribute__((destructor)) static void print_at_exit(void) {
    print(at_exit);
}

static void *write_quarter(void *unused) {
    write_to(STDOUT_FILENO, amount / 4);
    return unused;
}

static void in_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, write_quarter, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

// Each generation writes a quarter, and the last two quarters are one child's.
static void in_descendants(void) {
    for (int generation = 0; generation < 3; generation++) {
        write_quarter(NULL);
        if (fork() != 0) {
            wait(NULL);
            return;
        }
    }
    write_quarter(NULL);
}

// The kernel reaps these itself, so the parent's count never has them.
static void in_unawaited_children(void) {
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 2; i++)
        if (fork() == 0) {
            write_quarter(NULL);
            exit(0);
        }
    wait(NULL);
    write_to(STDOUT_FILENO, amount - amount / 4 * 2);
}

static void after_closing_descriptors(void) {
    for (int fd = 3; fd < 100; fd++)
        dup2(STDIN_FILENO, fd);
    write_to(STDOUT_FILENO, amount);
}

int main(int argc, char **argv) {
    const char *how = argv[1];
    amount = argc > 2 ? number(argv[2]) : 0;
    char half[32];
    snprintf(half, sizeof half, "%zu", amount / 2);
    if (is(how, "threads") || is(how, "descendants"))
        write_to(STDOUT_FILENO, amount % 4);
    if (is(how, "write"))
        write_to(STDOUT_FILENO, amount);
    else if (is(how, "writev"))
        keep((void *)writev(STDOUT_FILENO, &(struct iovec){calloc(1, amount), amount}, 1));
    else if (is(how, "stdio"))
        print(amount);
    else if (is(how, "destructor"))
        at_exit = amount;
    else if (is(how, "threads"))
        in_threads();
    else if (is(how, "descendants"))
        in_descendants();
    else if (is(how, "unawaited"))
        in_unawaited_children();
    else if (is(how, "closing"))
        after_closing_descriptors();
    if (is(how, "without-descriptors"))
        after_closing_descriptors();
    if (is(how, "without-descriptors") || is(how, "no-more-descriptors"))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (is(how, "no-more-descriptors"))
        write_to(STDOUT_FILENO, amount);
    if (is(how, "exec")) {
        write_to(STDOUT_FILENO, amount - amount / 2);
        execl(argv[0], argv[0], "stdio", half, NULL);
    }
    if (is(how, "_exit")) {
        write_to(STDOUT_FILENO, amount);
        _exit(0);
    }
    if (is(how, "after-report")) {
        request(GIB);
        write_to(STDOUT_FILENO, amount);
    }
    // Slowly enough that the test's disk is safe, even if nothing stops it.
    for (int i = 0; is(how, "slowly") && i < 20000; i++) {
        write_to(STDOUT_FILENO, 1000);
        work_for_us(200);
    }
    return 0;
}
