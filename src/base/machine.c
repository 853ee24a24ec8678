// The machine's clock and cores.
#include "base/machine.h"

#include <sched.h>
#include <time.h>

#include "core/units.h"

uint64_t machine_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UNITS_SECOND + (uint64_t)now.tv_nsec;
}

unsigned machine_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}
