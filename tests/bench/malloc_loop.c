// malloc_loop COUNT THREADS: each thread calls malloc(32) and free COUNT times.
// Prints the nanoseconds that took, and the resident memory in KiB.
#include <pthread.h>

#include "../targets/target.h"

static void *loop(void *count) {
    for (size_t i = 0; i < (size_t)count; i++)
        request(32);
    return NULL;
}

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv) {
    void *count = (void *)number(argv[1]);
    bool second = argc > 2 && number(argv[2]) > 1;
    pthread_t thread;
    long long start = now_ns();
    if (second)
        pthread_create(&thread, NULL, loop, count);
    loop(count);
    if (second)
        pthread_join(thread, NULL);
    printf("%lld ", now_ns() - start);

    char line[256];
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    while (rollup && fgets(line, sizeof line, rollup))
        if (!strncmp(line, "Rss:", 4))
            printf("%zu\n", number(line + 4));
    return 0;
}
