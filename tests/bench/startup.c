// startup COUNT PROGRAM [VARIABLE=VALUE]...: runs it COUNT times, and prints the median in ns.
#include <spawn.h>
#include <sys/wait.h>

#include "../targets/target.h"

static int compare(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv) {
    static long times[10000];
    size_t count = argc > 2 ? number(argv[1]) : 0;
    for (size_t i = 0; i < count; i++) {
        struct timespec start;
        struct timespec end;
        pid_t child;
        clock_gettime(CLOCK_MONOTONIC, &start);
        if (posix_spawn(&child, argv[2], NULL, NULL, (char *[]){argv[2], NULL}, argv + 3))
            return 1;
        waitpid(child, NULL, 0);
        clock_gettime(CLOCK_MONOTONIC, &end);
        times[i] = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
    }
    qsort(times, count, sizeof *times, compare);
    printf("%ld\n", times[count / 2]);
    return 0;
}
