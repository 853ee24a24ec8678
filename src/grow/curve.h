// What a pattern costs at several sizes, and whether that shows growth. It runs nothing.
// grow/trend.h has the rule.
//
// A reading is the cost at one size. The cutoff is the smallest size at which the run didn't get to
// its end, because a limit stopped it or it crashed. A leap is a cutoff with no curve leading to
// it.
#pragma once

#include "grow/trend.h"
#include "run/outcome.h"

#define CURVE_LEAP 16 // times the cost of the size before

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
    uint64_t wall_ns;
    int status;
    bool is_overflow;
    const char *unjudged; // as in struct outcome
};

struct curve {
    struct reading base;         // for n = 1; what it used is taken off the others
    LIST(struct reading) points; // that ran to their end, by rising n
    struct reading cutoff;       // the least n that didn't; its count is 0 if there is none
};

// The four readings that a resource is judged by, in order of rising n.
struct window {
    bool is_known; // there are enough, and they cost enough to be told from noise
    const struct reading *readings[TREND_POINTS];
    struct series series;
};

// A reading for an n that is there already lowers that one.
void curve_add(struct curve *curve, const struct reading *reading);
void curve_free(struct curve *curve);

uint64_t curve_net(const struct curve *curve, const struct reading *reading, enum resource kind);
const struct reading *curve_top(const struct curve *curve); // the base, if there are no points

// The reading for this n, or NULL; and the one for the largest n up to it, or else the base.
const struct reading *curve_at(const struct curve *curve, uint64_t count);
const struct reading *curve_at_most(const struct curve *curve, uint64_t count);

struct window curve_window(const struct curve *curve, enum resource kind);
// A stack grows if it has run out.
bool curve_grows(const struct curve *curve, enum resource kind);
// A bit for each resource that grows.
unsigned curve_growing(const struct curve *curve);
// It isn't set unless the window is known.
struct order curve_order(const struct curve *curve, enum resource kind);
// Whether one of `kinds` grows or leaps. The bit above the resources' is for a crash or a hang.
bool curve_has_defect(const struct curve *curve, unsigned kinds);

// The exponent by which the cost has risen from a quarter of the top's n; 0 within the noise.
double curve_exponent(const struct curve *curve, enum resource kind);
// Whether a reading's cost stands out from the noise.
bool curve_stands_out(const struct curve *curve, const struct reading *reading, enum resource kind);

// Whether larger sizes may show growth, and whether the largest so far costs enough to judge by.
bool curve_is_rising(const struct curve *curve, enum resource kind);
bool curve_is_high_enough(const struct curve *curve, enum resource kind);

// Whether the largest size spends so long asleep that a larger one isn't worth the wait.
bool curve_waits_long(const struct curve *curve);

// An n below the top one that would help the window to be known, or 0.
uint64_t curve_missing_count(const struct curve *curve, enum resource kind);

// An n between two, or between the top and the cutoff; or 0 if they are close already.
uint64_t curve_count_between(uint64_t low, uint64_t high);
uint64_t curve_count_before_cutoff(const struct curve *curve);

// Whether the cost leaps to the cutoff, with no curve that leads there.
bool curve_is_leap(const struct curve *curve);

// The cost at another n, if it goes on from the top in this order.
double curve_predict(const struct curve *curve, enum resource kind, struct order order,
                     uint64_t count);
