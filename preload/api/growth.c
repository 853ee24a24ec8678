// The C API's check of growth: cost rises no faster than a given power of the input's size.
#include <inttypes.h>

#include "api/api.h"
#include "core/budget.h"
#include "core/message.h"
#include "core/slope.h"
#include "process/config.h"
#include "process/output.h"
#include "report/trip.h"
#include "sys/kernel.h"
#include "sys/next.h"

// Each step raises n by only an eighth. A parser can't be stopped once it has been called, and
// after a larger step an exponential one might never return.
#define STEP_DIVISOR 8
#define READINGS_MAX 200
#define WINDOW_MIN 4
#define WINDOW_MAX 16
#define SPAN 16          // from the least cost in a window to the largest
#define WIDE_SPAN 1000   // of the window for the verdict, which no cache can bend as far
#define APART 1.8        // two readings in it are this far apart, in size or in cost
#define TOLERANCE 0.15   // of the exponent, for noise, caches and n log n
#define RETRIES 2        // of a window that seems too steep
#define PATIENCE 20      // times the usual time, for a parser that is slow from the start
#define KINDS 2          // RESOURCE_BYTES and RESOURCE_TIME
#define LEAST_BYTES 4096 // a smaller cost is lost in rounding or noise
#define LEAST_NS (100 * UNITS_US)

struct reading {
    size_t count;
    size_t size;
    uint64_t used[KINDS];
};

struct ladder {
    const fuzzbudget_growth *growth;
    char *buffer;
    size_t capacity;
    size_t size; // of the input that is in the buffer
    struct reading readings[READINGS_MAX];
    size_t count;
};

struct window {
    struct reading *readings[WINDOW_MAX]; // the largest first
    struct slope_point points[WINDOW_MAX];
    size_t count;
};

static void parse(void *argument) {
    const struct ladder *ladder = argument;
    ladder->growth->parse(ladder->buffer, ladder->size, ladder->growth->context);
}

// The process's clock is brought up to date only when a thread's is read.
static uint64_t cpu_ns(void) {
    kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

// Keeps the least of each cost. Returns false if the input doesn't fit.
static bool measure(struct ladder *ladder, struct reading *reading) {
    const fuzzbudget_growth *growth = ladder->growth;
    reading->size = ladder->size =
        growth->generate(reading->count, ladder->buffer, ladder->capacity, growth->context);
    if (ladder->size > ladder->capacity)
        return false;
    ladder->buffer[ladder->size] = '\0';
    uint64_t started_ns = cpu_ns();
    uint64_t bytes = fuzzbudget_measure(parse, ladder).bytes;
    reading->used[RESOURCE_TIME] = budget_min(reading->used[RESOURCE_TIME], cpu_ns() - started_ns);
    reading->used[RESOURCE_BYTES] = budget_min(reading->used[RESOURCE_BYTES], bytes);
    return true;
}

static bool spans(const struct window *window, double span) {
    return window->count >= WINDOW_MIN &&
           window->points->cost >= span * window->points[window->count - 1].cost;
}

// Picks the readings to fit a line to, from the largest down, until their costs are `span` times
// apart. The first input's cost is taken off each, so that a fixed cost doesn't flatten the line.
static struct window window_of(struct ladder *ladder, enum resource kind, double span) {
    const struct reading *base = ladder->readings;
    uint64_t least =
        kind == RESOURCE_TIME ? budget_max(LEAST_NS, base->used[kind] / 4) : LEAST_BYTES;
    struct window window = {.count = 0};
    for (size_t i = ladder->count; i-- > 1 && window.count < WINDOW_MAX && !spans(&window, span);) {
        struct reading *reading = &ladder->readings[i];
        struct slope_point point = {(double)budget_subtract(reading->size, base->size),
                                    (double)budget_subtract(reading->used[kind], base->used[kind])};
        const struct slope_point *above = window.count ? &window.points[window.count - 1] : NULL;
        if (point.cost < (double)least || point.size < 1)
            break;
        if (!above || point.size * APART <= above->size ||
            (point.size < above->size && point.cost * APART <= above->cost)) {
            window.readings[window.count] = reading;
            window.points[window.count++] = point;
        }
    }
    return window;
}

// Returns false if the parser became too slow before there were enough readings to judge by.
static bool climb(struct ladder *ladder) {
    uint64_t enough_ns =
        ladder->growth->time_ns ? ladder->growth->time_ns : FUZZBUDGET_GROWTH_TIME_NS;
    for (size_t count = 1; ladder->count < READINGS_MAX && count <= ladder->capacity;
         count += 1 + count / STEP_DIVISOR) {
        struct reading *reading = &ladder->readings[ladder->count];
        *reading = (struct reading){count, 0, {BUDGET_NONE, BUDGET_NONE}};
        for (int runs = count == 1 ? 1 + RETRIES : 1; runs--;)
            if (!measure(ladder, reading))
                return true;
        ladder->count++;
        struct window window = window_of(ladder, RESOURCE_TIME, SPAN);
        uint64_t time_ns = reading->used[RESOURCE_TIME];
        // The climb ends here only if the slope is acceptable. A steep one is followed further,
        // because a rise that comes from outgrowing the caches levels off again.
        if (time_ns >= enough_ns && spans(&window, SPAN) &&
            slope_fit(window.points, window.count) <= ladder->growth->exponent)
            return true;
        if (time_ns / PATIENCE >= enough_ns)
            return spans(&window, SPAN);
    }
    return true;
}

static bool is_too_steep(const struct window *window, double most) {
    return spans(window, SPAN) &&
           slope_without_jump(window->points, window->count) > most + TOLERANCE;
}

// Noise only ever adds time, so a window that looks steep is measured again.
static struct window settled_window(struct ladder *ladder, enum resource kind) {
    struct window window = window_of(ladder, kind, kind == RESOURCE_TIME ? WIDE_SPAN : SPAN);
    for (int i = 0; i < RETRIES && kind == RESOURCE_TIME && window.count > 1 &&
                    slope_fit(window.points, window.count) > ladder->growth->exponent;
         i++) {
        for (size_t j = 0; j < window.count; j++)
            measure(ladder, window.readings[j]);
        window = window_of(ladder, kind, WIDE_SPAN);
    }
    return window;
}

static void add_number(struct text *text, double number) {
    uint64_t hundredths = (uint64_t)(number * 100 + 0.5);
    text_format(text, "%" PRIu64 ".%02" PRIu64, hundredths / 100, hundredths % 100);
}

static void explain(struct text *text, const struct window *window, enum resource kind,
                    double most) {
    text_format(text, ": %s grows as size^", resources[kind].verdict);
    add_number(text, slope_without_jump(window->points, window->count));
    text_add(text, ", and at most size^");
    add_number(text, most);
    text_add(text, " is allowed (");
    for (size_t i = WINDOW_MIN; i--;)
        text_format(text, "%s at %s%s",
                    resource_format_used(kind, window->readings[i]->used[kind]).text,
                    units_size(window->readings[i]->size).text, i ? ", " : ")");
}

// Returns whether it passes. Otherwise the reason is added to `text`.
static bool judge(struct ladder *ladder, double exponents[KINDS], struct text *text) {
    bool is_measured = climb(ladder);
    const struct reading *top = &ladder->readings[ladder->count ? ladder->count - 1 : 0];
    size_t before = text->length;
    for (enum resource kind = 0; kind < KINDS; kind++) {
        struct window window = settled_window(ladder, kind);
        exponents[kind] =
            spans(&window, SPAN) ? slope_without_jump(window.points, window.count) : 0;
        if (text->length == before && is_too_steep(&window, ladder->growth->exponent))
            explain(text, &window, kind, ladder->growth->exponent);
    }
    if (text->length == before && !is_measured)
        text_format(text, ": took %s at %s, with no curve that leads there",
                    units_duration(top->used[RESOURCE_TIME]).text, units_size(top->size).text);
    else if (text->length == before && top->size < ladder->readings->size + SPAN)
        text_add(text, ": the generator's inputs don't grow with n, or don't fit size_max");
    ladder->size = top->size;
    return text->length == before;
}

bool fuzzbudget_check_growth(const fuzzbudget_growth *growth, fuzzbudget_growth_result *result) {
    if (!(growth->exponent >= 1))
        output_abort("fuzzbudget_check_growth takes an exponent of 1 or more; 1.5 tells linear "
                     "from quadratic");
    struct ladder ladder = {
        .growth = growth, .capacity = growth->size_max ? growth->size_max : FUZZBUDGET_GROWTH_SIZE};
    ladder.buffer = NEXT(mmap)(NULL, ladder.capacity + 1, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ladder.buffer == MAP_FAILED)
        output_abort("fuzzbudget_check_growth has no memory for an input of size_max bytes");
    fuzzbudget_growth_result own;
    fuzzbudget_growth_result *found = result ? result : &own;
    struct text text = TEXT_IN(found->message);
    double exponents[KINDS];
    message_add_name(&text, growth->what ? growth->what : config->what);
    bool has_passed = judge(&ladder, exponents, &text);
    NEXT(munmap)(ladder.buffer, ladder.capacity + 1);
    found->bytes_exponent = exponents[RESOURCE_BYTES];
    found->time_exponent = exponents[RESOURCE_TIME];
    found->size = ladder.size;
    if (has_passed) {
        found->message[0] = '\0';
        return true;
    }
    trip_has_happened = true;
    if (!result) {
        text_add(&text, "\n");
        output_report(&text);
    }
    return false;
}
