// The resources of resources.def, and what the settings allow of each.
#pragma once

#include "core/settings.h"
#include "core/units.h"

enum resource {
#define RESOURCE(name, ...) RESOURCE_##name,
#include "core/resources.def"
    RESOURCES
};

#define EACH_RESOURCE(kind) for (enum resource kind = 0; (kind) < RESOURCES; (kind)++) // NOLINT

// A rate in bytes is per input byte, and one in nanoseconds is per MiB of input.
enum resource_unit { RESOURCE_IN_BYTES, RESOURCE_IN_NANOSECONDS };

// Arrays, not pointers: the table then needs no relocation when the library loads.
struct resource_row {
    enum setting_index floor;
    enum setting_index rate;    // SETTINGS_COUNT if there is none
    enum setting_index ceiling; // the same
    enum resource_unit unit;
    bool is_summed;   // over an execution's processes; otherwise each has the allowance to itself
    bool is_optional; // off unless it is set, and then neither measured nor shown
    int exit_status;  // of `run`

    char verdict[12];
    char type[28];      // in the summary line and in failures.json
    char libfuzzer[16]; // the nearest of libFuzzer's words
    char name[8];
    char title[16]; // of a chart
    char verb[12];  // "xz over budget ...: VERB 72 bytes"
    char noun[12];  // after those words
    char card[16];  // beside the amount on a failure's card

    // For the amount used and allowed: in JSON and CSV, and in the style of failures.json.
    char key[12];
    char allowed_key[20];
    char failure_key[12];
    char failure_allowed_key[20];

    // The least that `calibrate` proposes. Below these, a budget would trip on noise, or on an
    // input just larger than any seen.
    uint64_t least_floor;
    uint64_t least_rate;
    char safety_floor[8]; // the floor while it measures, in case the corpus holds a blow-up
};

extern const struct resource_row resources[RESOURCES];

// The resource whose floor, rate or ceiling this is, or RESOURCES.
enum resource resource_of_setting(enum setting_index index);

// Whether it is measured under these settings.
bool resource_is_on(const struct settings *settings, enum resource kind);

#define EACH_RESOURCE_ON(kind, settings) \
    EACH_RESOURCE (kind)                 \
        if (resource_is_on(settings, kind))

// What any input is allowed, and what one of this size is. BUDGET_NONE is no limit.
uint64_t resource_floor(const struct settings *settings, enum resource kind);
uint64_t resource_allowed(const struct settings *settings, enum resource kind, uint64_t input_size);

// The rate, and the number of input bytes that it is for.
uint64_t resource_rate(const struct settings *settings, enum resource kind);
uint64_t resource_rate_size(enum resource kind);

// `broken` has a bit for each budget that an execution broke. The finding is the first row's, but
// time comes last, because any other blow-up takes time too. With no bit it returns RESOURCES.
enum resource resource_to_blame(unsigned broken);

// Takes the limit out of these settings.
void resource_lift(struct settings *settings, enum resource kind);

// For people: "52.0 KiB" or "1.13s". Time is rounded up.
struct units_text resource_format_used(enum resource kind, uint64_t amount);
