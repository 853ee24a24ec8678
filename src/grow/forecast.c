// Where a pattern's curve will meet the budget.
#include "grow/forecast.h"

#include "core/budget.h"

#define AFFORDABLE_NS (5 * UNITS_SECOND) // an allowance

// How much of the resource an input of this size may use. A stack that grows was followed until it
// ran out, so the depth at the cutoff is a limit too.
static double room_for(const struct curve *curve, const struct settings *settings,
                       enum resource kind, uint64_t size) {
    uint64_t room = kind == RESOURCE_STACK ? curve->cutoff.used[kind] : BUDGET_NONE;
    return (double)budget_min(resource_allowed(settings, kind, size),
                              budget_max(room, curve_top(curve)->used[kind]));
}

uint64_t forecast_count(const struct curve *curve, const struct pattern *pattern,
                        const struct settings *settings, enum resource kind, double share) {
    uint64_t most = pattern_count_max(pattern, PATTERN_INPUT_MAX);
    for (uint64_t count = 1; count <= most; count += 1 + count / 64) {
        uint64_t size = pattern_size(pattern, count);
        if (curve_predict(curve, kind, count) >= share * room_for(curve, settings, kind, size))
            return count;
    }
    return 0;
}

bool forecast_is_affordable(const struct pattern *pattern, uint64_t count,
                            const struct settings *settings, enum resource kind) {
    return kind != RESOURCE_TIME ||
           resource_allowed(settings, kind, pattern_size(pattern, count)) <=
               budget_add(resource_floor(settings, kind), AFFORDABLE_NS);
}
