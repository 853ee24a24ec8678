// startup COUNT BASELINE PROGRAM [VARIABLE=VALUE]...: runs the baseline without the variables and
// the program with them, in turn and on one core. Prints, in ns, the medians of the baseline and of
// what the program took beyond it.
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>

#include "../targets/target.h"

#define COUNT_MAX 10000

static long run_ns(char *program, char **environment) {
    struct timespec start;
    struct timespec end;
    pid_t child;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environment))
        exit(1);
    waitpid(child, NULL, 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv) {
    static long baseline[COUNT_MAX];
    static long extra[COUNT_MAX];
    size_t count = argc > 3 ? number(argv[1]) % COUNT_MAX : 0;
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    sched_setaffinity(0, sizeof core, &core);
    for (size_t i = 0; i < count; i++) {
        baseline[i] = run_ns(argv[2], argv + argc);
        extra[i] = run_ns(argv[3], argv + 4) - baseline[i];
    }
    qsort(baseline, count, sizeof *baseline, compare);
    qsort(extra, count, sizeof *extra, compare);
    printf("%ld %ld\n", baseline[count / 2], extra[count / 2]);
    return 0;
}
