// Prints the nanoseconds that two clock readings take, and then an empty measure and require.
#include <stdio.h>
#include <time.h>

#include <fuzzbudget.h>

enum { CALLS = 200000 };

static void nothing(void *unused) {
    (void)unused;
}

static void repeat(void *which) {
    static const fuzzbudget_budget budget = {NULL, 1000, 0, 10000000000, 0};
    struct timespec now;
    for (int i = 0; i < CALLS; i++)
        if (*(int *)which == 0)
            (void)(clock_gettime(CLOCK_MONOTONIC, &now) + clock_gettime(CLOCK_MONOTONIC, &now));
        else if (*(int *)which == 1)
            fuzzbudget_measure(nothing, NULL);
        else
            fuzzbudget_require(&budget, 0, nothing, NULL);
}

int main(void) {
    for (int which = 0; which < 3; which++)
        printf("%.1f\n", (double)fuzzbudget_measure(repeat, &which).time_ns / CALLS);
    return 0;
}
