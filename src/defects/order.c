// The order of a growth.
#include "defects/order.h"

#include <string.h>

#include "base/memory.h"

#define FAILURE_TEXT "until it fails"
#define UNKNOWN_TEXT "at some rate"

bool order_is_higher(struct order a, struct order b) {
    if (!(order_has_curve(a) || a.factor > 0) || !order_has_curve(b))
        return false;
    return b.factor > 0 ? a.factor >= pow(b.factor, 1.25)
                        : a.factor > 0 || a.exponent >= b.exponent + 0.5;
}

const char *order_format(struct order order) {
    if (!order_has_curve(order))
        return !order_is_set(order) ? NULL : order.factor > 0 ? FAILURE_TEXT : UNKNOWN_TEXT;
    FREED char *text = order.factor > 0
                           ? memory_format("%.*f^n", order.factor < 1.1 ? 4 : 2, order.factor)
                           : memory_format("n^%.2f", order.exponent);
    return memory_intern(text);
}

struct order order_parse(const char *text) {
    if (!strcasecmp(text, FAILURE_TEXT))
        return ORDER_OF_FAILURE;
    if (!strcasecmp(text, UNKNOWN_TEXT))
        return ORDER_UNKNOWN;
    bool is_power = !strncasecmp(text, "n^", 2);
    const char *digits = text + (is_power ? 2 : 0);
    char *end;
    double number = strtod(digits, &end);
    if (end != digits + strspn(digits, "0123456789.") ||
        strcasecmp(end, is_power ? "" : "^n") != 0 || isinf(number))
        return (struct order){0};
    return is_power ? (struct order){.exponent = number} : (struct order){.factor = number};
}
