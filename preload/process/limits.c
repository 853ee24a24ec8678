// What this process allows of each resource.
#include "process/limits.h"

#include "core/budget.h"
#include "core/message.h"
#include "process/config.h"
#include "process/input.h"
#include "process/output.h"
#include "process/shared_record.h"

static uint64_t floors[RESOURCES]; // BUDGET_NONE for a limit that is off or lifted

unsigned limits_are_on;

void limits_start(void) {
    EACH_RESOURCE (kind) {
        floors[kind] = resource_floor(config, kind);
        limits_are_on |= (unsigned)resource_is_on(config, kind) << kind;
    }
}

void limits_lift(enum resource kind) {
    floors[kind] = BUDGET_NONE;
}

uint64_t limits_floor(enum resource kind) {
    return floors[kind];
}

static uint64_t allowed_for(enum resource kind, uint64_t size) {
    return floors[kind] == BUDGET_NONE ? BUDGET_NONE : resource_allowed(config, kind, size);
}

uint64_t limits_allowed(uint64_t epoch, enum resource kind) {
    return allowed_for(kind, input_size(epoch));
}

uint64_t limits_bound(uint64_t epoch, enum resource kind, uint64_t used) {
    if (used <= floors[kind])
        return floors[kind];
    uint64_t allowed = limits_allowed(epoch, kind);
    if (used <= allowed || shared_record->reported_epoch[kind] == epoch)
        return allowed;
    input_await_whole_size();
    return limits_allowed(epoch, kind);
}

void limits_warn_of_several_files(const uint64_t used[RESOURCES]) {
    const struct record_input *input = &shared_record->input;
    uint64_t size = budget_add(input->smallest_size, shared_record->piped_size);
    EACH_RESOURCE (kind)
        if (used[kind] > allowed_for(kind, size))
            output_warn(OUTPUT_SEVERAL_FILES, MESSAGE_SEVERAL_FILES, config->what, input->name);
}

static struct settings enforced_settings(void) {
    struct settings settings = *config;
    EACH_RESOURCE (kind)
        if (floors[kind] == BUDGET_NONE)
            resource_lift(&settings, kind);
    return settings;
}

void limits_note_budget(void) {
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    struct settings settings = enforced_settings();
    message_add_budget(&text, &settings);
    output_note("guarding %s; %s", config->what, buffer);
}

void limits_note_usage(uint64_t epoch, const uint64_t used[RESOURCES]) {
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    struct settings settings = enforced_settings();
    message_add_usage(&text, &settings, used, &shared_record->input, input_size(epoch));
    output_note("%s %s", config->what, buffer);
}
