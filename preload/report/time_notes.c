// What a report can say of where the time went.
#include "report/time_notes.h"

#include <link.h>
#include <string.h>
#include <sys/resource.h>

#include "core/budget.h"
#include "process/config.h"
#include "sys/environment.h"
#include "sys/kernel.h"
#include "sys/proc.h"

// The kernel gives out fresh memory faster than this, so a slower rate had another cause.
#define TOUCHED_BYTES_PER_SECOND_MIN (50 * BUDGET_MIB)

LARGE static struct rusage usage_at_start;

void time_notes_start_counting(void) {
    KERNEL_CALL(SYS_getrusage, RUSAGE_SELF, (long)&usage_at_start);
}

void time_notes_forget(void) {
    usage_at_start = (struct rusage){0};
}

static uint64_t nanoseconds_in(struct timeval time) {
    return (uint64_t)time.tv_sec * UNITS_SECOND + (uint64_t)time.tv_usec * UNITS_US;
}

static bool has_spinning_openmp(void) {
    const char *policy = environment_get("OMP_WAIT_POLICY");
    if (proc_has_one_thread() || (policy && text_starts_with_word(policy, "passive")) ||
        _r_debug.r_state != RT_CONSISTENT)
        return false;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (strstr(map->l_name, "/libgomp") || strstr(map->l_name, "/libomp") ||
            strstr(map->l_name, "/libiomp"))
            return true;
    return false;
}

void time_notes_add(struct record_finding *finding) {
    if (config->clock == SETTINGS_CPU && has_spinning_openmp())
        finding->notes |= RECORD_NOTE_OPENMP;
    struct rusage now;
    const struct rusage *before = &usage_at_start;
    if (KERNEL_CALL(SYS_getrusage, RUSAGE_SELF, (long)&now) != 0)
        return;
    uint64_t kernel_ns = nanoseconds_in(now.ru_stime) - nanoseconds_in(before->ru_stime);
    uint64_t faults = (uint64_t)(now.ru_minflt - before->ru_minflt);
    // A huge page is only one fault, so faults can understate the memory that was touched. The
    // growth of the peak shows it, but is believed only if it is large, because a small peak may be
    // inherited.
    uint64_t peak_growth = (uint64_t)(now.ru_maxrss - before->ru_maxrss) * 1024;
    uint64_t touched = budget_max(faults * 4096, peak_growth > 64 * BUDGET_MIB ? peak_growth : 0);
    if (2 * kernel_ns > finding->used &&
        touched > kernel_ns / UNITS_MS * TOUCHED_BYTES_PER_SECOND_MIN / 1000) {
        finding->page_faults = faults;
        finding->kernel_ns = budget_min(kernel_ns, finding->used);
    }
}
