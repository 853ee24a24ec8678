// A parser that is slow to start, and notes each start in the file STARTS. An input that begins
// with 'b' requests 1 GiB. HABIT names something that it does, by which a fork of it could go
// wrong.
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target.h"

static const char *habit;
static const char *input = "";
static pid_t starter;
static char own_mark;
static char *mark = &own_mark; // an input that begins with 'm' sets it, and it hides the blow-up
static int table = -1;
static int ends[2];

static void start(void) {
    habit = getenv("HABIT");
    starter = getpid();
    const char *starts = getenv("STARTS");
    if (!starts)
        abort();
    (void)!write(open(starts, O_WRONLY | O_APPEND), "\n", 1);
    while (clock() < CLOCKS_PER_SEC / 100)
        continue;
    request(MIB);
    if (is(habit, "shares"))
        mark = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (is(habit, "writes"))
        mkdir("scratch", 0700);
    if (is(habit, "reads"))
        table = open(starts, O_RDONLY);
    if (is(habit, "lists"))
        table = open(".", O_RDONLY);
    if (is(habit, "pipes") && pipe2(ends, O_NONBLOCK) != 0)
        abort();
    if (is(habit, "connects"))
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    if (is(habit, "times"))
        timer_create(CLOCK_MONOTONIC, NULL, &(timer_t){0});
    if (is(habit, "rings"))
        alarm(1000);
}

static size_t size_of_neighbours(void) {
    size_t total = 0;
    for (int i = 100; i < 125; i++) {
        char path[4096];
        struct stat status = {0};
        snprintf(path, sizeof path, "%s/%d", dirname(strdupa(input)), i);
        stat(path, &status);
        total += (size_t)status.st_size;
    }
    return total;
}

static bool gives_up(void) {
    char start[4096];
    return *mark || (is(habit, "reads") && read(table, start, sizeof start) <= 0) ||
           (is(habit, "lists") && getdents64(table, start, sizeof start) <= 0) ||
           (is(habit, "pipes") && ioctl(ends[0], FIONREAD, start) == 0 && *start) ||
           (is(habit, "rings") && !alarm(0)) ||
           (is(habit, "includes") && size_of_neighbours() != number(getenv("AMOUNT"))) ||
           (is(habit, "writes") && access("scratch", F_OK) != 0) ||
           (is(habit, "idles") && getpid() != starter);
}

static void parse(int first) {
    if (gives_up())
        return;
    *mark = (char)(first == 'm');
    if (is(habit, "pipes") && *mark)
        (void)!write(ends[1], "", 1);
    request(first == 'b' ? GIB : first == 'w' ? 8 * MIB : 1);
}

#ifdef HARNESS
int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    (void)argc, (void)argv;
    start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // This blow-up needs every byte of its input.
    parse(is(habit, "whole") && size == 111 ? 'b' : size ? data[0] : 0);
    return 0;
}
#else
int main(int argc, char **argv) {
    start();
    input = argv[argc - 1];
    struct stat status = {0};
    if (is(habit, "measures") && stat(argv[1], &status) == 0)
        request((size_t)status.st_size);
    char first = 0;
    (void)!read(argc > 1 ? open(argv[1], O_RDONLY) : STDIN_FILENO, &first,
                !is(habit, "measures") || status.st_size);
    char index[4096];
    snprintf(index, sizeof index, "%s.idx", input);
    if ((!is(habit, "by-ending") || strstr(index, ".tar.gz")) &&
        (!is(habit, "indexed") || access(index, F_OK) == 0))
        parse(first);
    return 0;
}
#endif
