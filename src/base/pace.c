// Gives a search of a campaign its time.
#include "base/pace.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "base/machine.h"
#include "core/budget.h"
#include "core/units.h"

#define NAP_NS (10 * UNITS_MS)

uint64_t pace_note_find(struct pace *pace) {
    uint64_t elapsed_ns = machine_now_ns() - pace->started_ns;
    pace->found_ns = elapsed_ns;
    return pace->earlier_ms + elapsed_ns / UNITS_MS + 1;
}

bool pace_keep(const struct pace *pace, uint64_t *rested_ns) {
    uint64_t now_ns = machine_now_ns();
    uint64_t eager_until_ns = pace->started_ns + pace->found_ns + pace->eager_ns;
    uint64_t worked_ns =
        *rested_ns ? budget_subtract(now_ns, budget_max(*rested_ns, eager_until_ns)) : 0;
    uint64_t end_ns = now_ns + (uint64_t)((double)worked_ns * (1 / pace->share - 1));
    for (; now_ns < end_ns && !pace->is_over && !interrupt_signal(); now_ns = machine_now_ns())
        usleep((useconds_t)(budget_min(end_ns - now_ns, NAP_NS) / UNITS_US));
    *rested_ns = now_ns;
    return !pace->is_over;
}
