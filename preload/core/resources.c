// The resources of resources.def, and what the settings allow of each.
#include "core/resources.h"

#include "core/budget.h"

const struct resource_row resources[RESOURCES] = {
#define RESOURCE(name, gauge, tracer_gauge, blamer, growth, ...) {__VA_ARGS__},
#include "core/resources.def"
};

static uint64_t number_or(const struct settings *settings, enum setting_index index,
                          uint64_t fallback) {
    return index < SETTINGS_COUNT ? settings_number(settings, index) : fallback;
}

uint64_t resource_floor(const struct settings *settings, enum resource kind) {
    return budget_min(settings_number(settings, resources[kind].floor),
                      number_or(settings, resources[kind].ceiling, BUDGET_NONE));
}

enum resource resource_of_setting(enum setting_index index) {
    EACH_RESOURCE (kind)
        if (index == resources[kind].floor || index == resources[kind].rate ||
            index == resources[kind].ceiling)
            return kind;
    return RESOURCES;
}

bool resource_is_on(const struct settings *settings, enum resource kind) {
    return !resources[kind].is_optional || resource_floor(settings, kind) != BUDGET_NONE;
}

uint64_t resource_rate(const struct settings *settings, enum resource kind) {
    return number_or(settings, resources[kind].rate, 0);
}

uint64_t resource_rate_size(enum resource kind) {
    return resources[kind].unit == RESOURCE_IN_BYTES ? 1 : BUDGET_MIB;
}

uint64_t resource_allowed(const struct settings *settings, enum resource kind,
                          uint64_t input_size) {
    const struct resource_row *row = &resources[kind];
    uint64_t floor = settings_number(settings, row->floor);
    uint64_t rate = resource_rate(settings, kind);
    return budget_min(row->unit == RESOURCE_IN_BYTES ? budget_bytes(floor, rate, input_size)
                                                     : budget_time_ns(floor, rate, input_size),
                      number_or(settings, row->ceiling, BUDGET_NONE));
}

enum resource resource_to_blame(unsigned broken) {
    EACH_RESOURCE (kind)
        if (broken >> kind & 1 && kind != RESOURCE_TIME)
            return kind;
    return broken ? RESOURCE_TIME : RESOURCES;
}

void resource_lift(struct settings *settings, enum resource kind) {
    settings_set_number(settings, resources[kind].floor, BUDGET_NONE);
    if (resources[kind].ceiling < SETTINGS_COUNT)
        settings_set_number(settings, resources[kind].ceiling, BUDGET_NONE);
}

struct units_text resource_format_used(enum resource kind, uint64_t amount) {
    return resources[kind].unit == RESOURCE_IN_BYTES ? units_size(amount)
                                                     : units_duration_up(amount);
}
