// Whether two requests are for the same count. Sizes that are made from one count stand in a simple
// ratio, such as 3 to 4, which two counts seldom do by chance.
#include "defects/buffers.h"

#include <math.h>

#define TERM_MAX 8      // of a ratio such as 3 to 4
#define MULTIPLE_MAX 64 // of one such as 1 to 24
#define PADDING 0.002   // the share by which headers and rounding may put it off
#define NEIGHBOUR_RATIO_MAX 9
#define ROUND_DIGITS 4 // binary

static bool is_in_or_under(const struct route *route, const struct step *function) {
    for (size_t i = route->inside - 1; i <= route->inside && i < route->steps.count; i++)
        if (step_shares_function(route->steps.items[i], function))
            return true;
    return false;
}

bool buffers_are_neighbours(const struct route *a, const struct route *b) {
    return a->inside && b->inside &&
           (is_in_or_under(a, b->steps.items[b->inside - 1]) ||
            is_in_or_under(b, a->steps.items[a->inside - 1]));
}

static bool is_simple(double ratio) {
    for (int below = 1; below <= TERM_MAX; below++) {
        double above = round(ratio * below);
        if (above <= (below == 1 ? MULTIPLE_MAX : TERM_MAX) &&
            fabs(ratio * below - above) <= PADDING * above)
            return true;
    }
    return false;
}

// Whether a size has only a few significant binary digits. Fixed buffers have such sizes, and so
// have the numbers that fuzzers try first, so a simple ratio between them proves nothing.
static bool is_round(uint64_t size) {
    double digits = ldexp((double)size, ROUND_DIGITS - 1 - ilogb((double)size));
    return fabs(digits - round(digits)) <= PADDING * digits;
}

bool buffers_share_count(const struct route *first, const struct route *second) {
    if (first->sized || second->sized)
        return false;
    double ratio = (double)second->weight / (double)first->weight;
    bool is_in_proportion = is_simple(ratio < 1 ? 1 / ratio : ratio);
    // Equal sizes prove nothing either, because a fuzzer copies one field's value into another.
    bool is_equal = fabs(ratio - 1) <= PADDING;
    return (is_in_proportion && !is_equal && !is_round(first->weight)) ||
           (buffers_are_neighbours(first, second) &&
            ratio <= (is_in_proportion ? NEIGHBOUR_RATIO_MAX : 2));
}
