// An AFL++ harness, built in many ways: with or without LOOP, DEFERRED, SHARED and SELECTIVE.
// Without SHARED it reads the file named last, or standard input.
#include <fcntl.h>

#include "harness_work.h"

#ifdef EARLY_BEGIN
#include <fuzzbudget.h>
#endif

#ifdef SHARED
__AFL_FUZZ_INIT()
#endif
#ifdef SELECTIVE
__AFL_COVERAGE()
#endif

#ifdef OWN_RAISE
// Hides the boundary from any preloaded library.
int raise(int signal_number) {
    return kill(getpid(), signal_number);
}
#endif

static void run_once(const char *path) {
#ifdef SHARED
    (void)path;
    size_t size = (size_t)__AFL_FUZZ_TESTCASE_LEN;
    const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
#else
    static uint8_t data[MIB];
    int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
    size_t size = (size_t)read(fd, data, sizeof data);
    if (path)
        close(fd);
    if (path && getenv("REMOVE_INPUT"))
        unlink(path);
#endif
#ifdef SELECTIVE
    __AFL_COVERAGE_OFF();
    parse(data, size);
    __AFL_COVERAGE_ON();
#else
    parse(data, size);
#endif
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[argc - 1] : NULL;
    if (path && strchr(path, '='))
        path = strchr(path, '=') + 1;
#ifdef EARLY_BEGIN
    fuzzbudget_begin(0);
#endif
#ifdef DEFERRED
    outside_the_loop();
    fork_children(getenv("EARLY_FORK") ? 1 : 0, 64 * MIB, true);
    __AFL_INIT();
#endif
#ifdef LOOP
#ifdef SELECTIVE
    __AFL_COVERAGE_DISCARD();
#endif
    outside_the_loop();
    if (getenv("SKIP_LOOP"))
        return 0;
    unsigned rounds = getenv("ROUNDS") ? (unsigned)number(getenv("ROUNDS")) : 50;
    while (__AFL_LOOP(rounds))
        run_once(path);
    outside_the_loop();
#else
    run_once(path);
#endif
    return 0;
}
