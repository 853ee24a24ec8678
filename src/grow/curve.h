// What a pattern costs at several sizes, and whether that shows growth. It runs nothing.
// docs/growth.md has the rule.
//
// A reading is the cost at one size. The cutoff is the smallest size at which the run didn't get to
// its end, because a limit stopped it or it crashed. A leap is a cutoff with no curve leading to
// it.
#pragma once

#include "core/slope.h"
#include "run/outcome.h"

#define CURVE_WINDOW_MAX 12

// What kind of curve is a defect.
enum curve_shape {
    CURVE_SUPER_LINEAR = 1,
    CURVE_SUPER_LINEAR_AND_NOISY,
    CURVE_ANY_RISE, // for a resource that is small and has no rate
};

// How one resource's growth is judged. The values are in core/resources.def.
struct growth_rule {
    const char *noun;
    enum curve_shape shape;
    uint64_t noise;  // a smaller cost is lost in noise or rounding
    uint64_t enough; // what the largest size must cost to be judged by
    // A run is worth a second one if it costs this much, and this much for each byte.
    uint64_t noticeable;
    double noticeable_per_byte;
    // A search keeps the machine safe with the first if the user has set no limit, and otherwise
    // with at least the second.
    uint64_t limit;
    uint64_t least_limit;
    const char *stand_in; // the floor that confirms a growth, if the user has set none
};

extern const struct growth_rule growth_rules[RESOURCES];

struct reading {
    uint64_t count; // n
    uint64_t size;
    uint64_t used[RESOURCES]; // the least of its runs
    unsigned runs;
    enum verdict verdict; // an overflow counts as VERDICT_STACK
    unsigned unmeasured;  // a bit for each resource that is missing in `used`
    uint64_t resident;    // bytes, at the peak
    uint64_t wall_ns;
};

struct curve {
    struct reading base;         // for n = 1; what it used is taken off the others
    LIST(struct reading) points; // that ran to their end, by rising n
    struct reading cutoff;       // the least n that didn't; its count is 0 if there is none
};

// The fit to the largest sizes.
struct trend {
    bool is_known; // there are enough of them, and they cost enough to be told from noise
    bool grows;
    bool is_unclear; // it is steep, but too uneven to be called growth
    double exponent; // of n
    double factor;   // for each further repetition, if the growth is exponential; otherwise 0
    const struct reading *window[CURVE_WINDOW_MAX]; // the largest first
    size_t window_count;
};

// A reading for an n that is there already lowers that one.
void curve_add(struct curve *curve, const struct reading *reading);
void curve_free(struct curve *curve);

uint64_t curve_net(const struct curve *curve, const struct reading *reading, enum resource kind);
const struct reading *curve_top(const struct curve *curve); // the base, if there are no points

struct trend curve_trend(const struct curve *curve, enum resource kind);
// A bit for each resource that grows.
unsigned curve_growing(const struct curve *curve);

// Whether larger sizes may show growth, and whether the largest so far costs enough to judge by.
bool curve_is_rising(const struct curve *curve, enum resource kind);
bool curve_is_high_enough(const struct curve *curve, enum resource kind);

// Whether so much memory is in use that the caches may explain a rise in time.
bool curve_is_heavy(const struct curve *curve);

// An n below the top one that would help the trend to be known, or 0.
uint64_t curve_missing_count(const struct curve *curve, enum resource kind);

// An n between the top and the cutoff; or 0 if they are close already.
uint64_t curve_count_before_cutoff(const struct curve *curve);

// Whether the cost leaps to the cutoff, with no curve that leads there.
bool curve_is_leap(const struct curve *curve);

// What the trend gives for another n. A cost that is lost in the noise is taken to stay as it is.
double curve_predict(const struct curve *curve, enum resource kind, uint64_t count);
