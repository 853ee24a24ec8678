// The order of a growth: how fast a cost rises with n.
#pragma once

#include <math.h>
#include <stdbool.h>

// It is n^exponent; or factor^n, if the factor is above 0. Both are 0 for what isn't a growth.
struct order {
    double exponent;
    double factor;
};

// Of a pattern that ends in a crash, a hang, an overflow or a leap. No order is higher.
#define ORDER_OF_FAILURE ((struct order){INFINITY, INFINITY})

// Of a growth that starts too late to be measured. It is neither higher nor lower than any.
#define ORDER_UNKNOWN ((struct order){INFINITY, 0})

static inline bool order_is_set(struct order order) {
    return order.exponent > 0 || order.factor > 0;
}

static inline bool order_has_curve(struct order order) {
    return order_is_set(order) && !isinf(order.exponent);
}

// Whether `a` has an exponent that is higher by 0.5, or a factor that reaches each cost at an n
// that is a fifth smaller. If either isn't set, it hasn't.
bool order_is_higher(struct order a, struct order b);

// "n^2.00", "1.62^n", "until it fails" or "at some rate", interned; NULL if it isn't set.
const char *order_format(struct order order);
// The other way. What it returns isn't set if the text is none of these.
struct order order_parse(const char *text);
