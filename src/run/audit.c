// Checks what the library saw of an execution against the kernel's own figures.
// The margins are wide, because a false alarm is worse than a late one.
#include "run/audit.h"

#include "core/budget.h"
#include "core/units.h"

// After the library's last look, a process still runs destructors and gives its memory back.
#define EXIT_NS (5 * UNITS_MS)
#define EXIT_SHARE_OF_RUN 2 // a half

// An allocator may take this many times what small requests ask for.
#define RESIDENT_PER_REQUESTED 8
// For huge pages, and libraries that are loaded later.
#define RESIDENT_SLACK (64 * BUDGET_MIB)

uint64_t audit_cpu_ns(const struct rusage *usage) {
    return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * UNITS_SECOND +
           (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * UNITS_US;
}

// Each process has the allowance to itself, also one that was killed or never guarded.
uint64_t audit_unseen_ns(const struct record_supervised *shared, const struct rusage *usage,
                         const struct outcome *outcome) {
    uint64_t silent = budget_subtract(shared->processes, shared->ended);
    for (size_t i = 0; i < RECORD_PATHS_MAX && shared->paths[i].state != RECORD_FREE; i++)
        silent += shared->paths[i].unanswered;
    uint64_t unseen_ns = budget_subtract(audit_cpu_ns(usage), shared->seen_ns);
    uint64_t margin_ns = shared->seen_ns / EXIT_SHARE_OF_RUN + shared->processes * EXIT_NS;
    uint64_t allowed_ns = budget_multiply(outcome->allowed[RESOURCE_TIME], budget_max(silent, 1));
    return !shared->is_partial && unseen_ns > budget_add(allowed_ns, margin_ns) ? unseen_ns : 0;
}

// The kernel starts a child's peak from its parent's, which is ours. So this returns 0 unless the
// child's peak is higher than ours, and thus really its own.
static uint64_t own_peak_of(const struct rusage *usage) {
    struct rusage ours;
    return getrusage(RUSAGE_SELF, &ours) == 0 && usage->ru_maxrss > ours.ru_maxrss
               ? (uint64_t)usage->ru_maxrss * 1024
               : 0;
}

uint64_t audit_resident_peak(const struct record_supervised *shared, const struct rusage *usage) {
    return shared->resident_peak ? budget_max(shared->resident_peak, own_peak_of(usage))
                                 : (uint64_t)usage->ru_maxrss * 1024;
}

uint64_t audit_unseen_peak(const struct record_supervised *shared, const struct rusage *usage,
                           const struct outcome *outcome) {
    uint64_t peak = own_peak_of(usage);
    uint64_t explained =
        budget_add(budget_multiply(outcome->used[RESOURCE_BYTES], RESIDENT_PER_REQUESTED),
                   budget_add(shared->mapped_bytes, RESIDENT_SLACK));
    return !shared->is_partial && peak > budget_add(explained, outcome->allowed[RESOURCE_BYTES])
               ? peak
               : 0;
}
