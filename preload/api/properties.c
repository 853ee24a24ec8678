// The C API's properties: a parser is frugal, quick and deterministic.
#include <inttypes.h>
#include <string.h>

#include "api/api.h"
#include "core/budget.h"
#include "core/message.h"
#include "process/config.h"
#include "process/output.h"
#include "report/trip.h"

struct run {
    const fuzzbudget_properties *properties;
    void *input;
    size_t size;
    fuzzbudget_output output;
    fuzzbudget_cost cost;
};

static void parse(void *argument) {
    struct run *run = argument;
    run->output = run->properties->parse(run->input, run->size, run->properties->context);
}

static void release(const fuzzbudget_properties *properties, fuzzbudget_output output) {
    if (output.data && properties->release)
        properties->release(output, properties->context);
}

static bool agree(const fuzzbudget_properties *properties, fuzzbudget_output first,
                  fuzzbudget_output second) {
    if (!first.data || !second.data)
        return first.data == second.data;
    if (properties->equal)
        return properties->equal(first, second, properties->context);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

// A result may hold pointers into the input. If results are compared as bytes, those must be equal,
// so both runs parse the same copy. If the caller's `equal` compares them, it may follow the
// pointers, so each run gets a copy of its own.
static bool run_twice(const fuzzbudget_properties *properties, const void *data, size_t size,
                      fuzzbudget_cost *used) {
    struct run first = {properties, fuzzbudget_exact_input(data, size), size, {0}, {0}};
    struct run second = first;
    first.cost = fuzzbudget_measure(parse, &first);
    void *saved =
        properties->equal ? NULL : fuzzbudget_exact_input(first.output.data, first.output.size);
    if (saved) {
        release(properties, first.output);
        first.output.data = saved;
    }
    if (properties->equal)
        second.input = fuzzbudget_exact_input(data, size);
    else if (data)
        memcpy(second.input, data, size);
    second.cost = fuzzbudget_measure(parse, &second);
    bool agreed = agree(properties, first.output, second.output);
    if (!saved)
        release(properties, first.output);
    release(properties, second.output);
    fuzzbudget_exact_input_free(saved, first.output.size);
    if (properties->equal)
        fuzzbudget_exact_input_free(second.input, size);
    fuzzbudget_exact_input_free(first.input, size);
    *used = (fuzzbudget_cost){budget_max(first.cost.bytes, second.cost.bytes),
                              budget_min(first.cost.time_ns, second.cost.time_ns)};
    return agreed;
}

static uint64_t or_default(uint64_t limit, uint64_t fallback) {
    return limit ? limit : fallback;
}

unsigned fuzzbudget_check_properties(const fuzzbudget_properties *properties, const void *data,
                                     size_t size, fuzzbudget_findings *findings) {
    fuzzbudget_findings own;
    fuzzbudget_findings *found = findings ? findings : &own;
    unsigned broken =
        run_twice(properties, data, size, &found->used) ? 0 : FUZZBUDGET_RESULTS_DIFFER;
    bool is_timed = size <= or_default(properties->timed_input, FUZZBUDGET_PROPERTY_TIMED_INPUT);
    const uint64_t allowed[RESOURCES] = {
        or_default(properties->bytes, FUZZBUDGET_PROPERTY_BYTES),
        is_timed ? or_default(properties->time_ns, FUZZBUDGET_PROPERTY_TIME_NS) : BUDGET_NONE};
    const char *what = properties->what ? properties->what : config->what;
    struct text text = TEXT_IN(found->message);
    for (enum resource kind = RESOURCE_BYTES; kind <= RESOURCE_TIME; kind++) {
        uint64_t used[RESOURCES] = {0};
        used[kind] = kind == RESOURCE_BYTES ? found->used.bytes : found->used.time_ns;
        if (used[kind] <= allowed[kind])
            continue;
        broken |= kind == RESOURCE_BYTES ? FUZZBUDGET_TOO_MANY_BYTES : FUZZBUDGET_TOO_SLOW;
        trip_has_happened = true;
        message_add_overrun(&text, what, size, used, allowed);
        text_add(&text, "\n");
    }
    if (broken & FUZZBUDGET_RESULTS_DIFFER) {
        message_add_name(&text, what);
        text_format(&text, " gave different results in two runs on %s %" PRIu64 "-byte input\n",
                    message_article(size), (uint64_t)size);
    }
    if (broken && !findings)
        output_report(&text);
    return broken;
}
