// A defect's place as one line of text.
#include "defects/place.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/quote.h"

#define STEPS_WRITTEN_MAX 6
#define NAMING_LOOP_MAX 256 // bytes; which of the larger loops holds most samples is up to chance
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SHARE_ALONE 0.7
#define SHARE_MIN 0.15 // well below what a written place held, so that sampling can't tip it

// Of a long place, the innermost steps and the outermost are kept.
void place_add(struct place *place, const struct step *step) {
    if (place->steps.count == STEPS_WRITTEN_MAX)
        place->steps.count--;
    bool is_pinned = !place->steps.count ||
                     !step_shares_function(&place->steps.items[place->steps.count - 1].step, step);
    if (is_pinned || step->function)
        LIST_ADD(&place->steps, {*step, is_pinned});
}

struct place place_of_route(const struct route *route, size_t first) {
    struct place place = {0};
    for (size_t i = first; i < route->inside; i++)
        place_add(&place, route->steps.items[i]);
    return place;
}

static void print_pin(FILE *out, const struct step *step) {
    if (!step_is_whole(step))
        fprintf(out, "+0x%" PRIx32, step->range.low);
    if (!step_is_whole(step) && !step_is_instruction(step))
        fprintf(out, "-0x%" PRIx32, step->range.high);
    fprintf(out, "@%08" PRIx32, step->fingerprint);
}

char *place_format(const struct place *place) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    LIST_EACH (part, &place->steps) {
        fprintf(out, "%s%s", part == place->steps.items ? "" : " < ",
                part->step.function ? part->step.function : "?");
        if (part->is_pinned)
            print_pin(out, &part->step);
    }
    return memory_close(&stream);
}

const char *place_id(const char *type, const struct place *place) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    fputs(type, out);
    LIST_EACH (part, &place->steps) {
        const struct step *step = &part->step;
        if (step->function)
            fprintf(out, "\n%s", step->function);
        else
            fprintf(out, "\n%08" PRIx32, step->fingerprint);
        if (step->line && step_is_instruction(step))
            fprintf(out, " %s:%u", step->file, step->line);
        else if (part->is_pinned && step->range.high - step->range.low < NAMING_LOOP_MAX)
            print_pin(out, step);
    }
    FREED char *text = memory_close(&stream);
    return hash_id(hash_bytes(HASH_START, text, strlen(text)));
}

// Reads `prefix` and up to eight digits, if they are next.
static bool read_number(const char **at, const char *prefix, uint32_t *number) {
    size_t length = strlen(prefix);
    size_t digits = strncasecmp(*at, prefix, length) ? 0 : strspn(*at + length, HEX_DIGITS);
    if (!digits || digits > 8)
        return false;
    *number = (uint32_t)strtoul(*at + length, NULL, 16);
    *at += length + digits;
    return true;
}

static bool parse_pin(const char *at, struct step *step) {
    struct code_range *range = &step->range;
    if (read_number(&at, "+0x", &range->low) && !read_number(&at, "-0x", &range->high))
        range->high = range->low;
    return read_number(&at, "@", &step->fingerprint) && !*at && range->low <= range->high;
}

static char *parse_step(char *text, struct place *place) {
    struct place_step part = {.step.range = STEP_WHOLE};
    char *pin = strcasestr(text, "+0x");
    pin = pin ? pin : strchr(text, '@');
    part.is_pinned = pin;
    if (pin && !parse_pin(pin, &part.step))
        return memory_format("'%.80s' isn't as in +0x1c@5e1f09c2; copy it whole, or leave it out",
                             pin);
    if (pin)
        *pin = '\0';
    if (!(pin && !strcmp(text, "?")) && !(part.step.function = step_name_of(text)))
        return memory_format("'%.80s' isn't a function's name; a place is as in 'read_rows < "
                             "load_image', without files or lines, and a comment starts with #",
                             text);
    if (place->steps.count == PLACE_STEPS_MAX)
        return memory_format("a place has at most %d functions", PLACE_STEPS_MAX);
    LIST_ADD(&place->steps, part);
    return NULL;
}

char *place_parse(const char *text, struct place *place) {
    *place = (struct place){0};
    FREED char *copy = quote_replace(text, "\t", " ");
    char *problem = NULL;
    for (char *at = *copy ? copy : NULL, *next; at && !problem; at = next) {
        char *end = strstr(at, " < ");
        next = end ? end + strlen(" < ") : NULL;
        for (end = end ? end : strchr(at, '\0'); end > at && end[-1] == ' ';)
            end--;
        *end = '\0';
        problem = parse_step(at + strspn(at, " "), place);
    }
    return problem;
}

// Compilers and people may leave out the namespace.
static bool is_same_name(const char *a, const char *b) {
    if (!a || !b)
        return false;
    const char *longer = strlen(a) > strlen(b) ? a : b;
    const char *shorter = longer == a ? b : a;
    size_t extra = strlen(longer) - strlen(shorter);
    return !strcmp(longer + extra, shorter) && (!extra || longer[extra - 1] == ':');
}

// How many parts from this one on are the step's compiled function, if its code is unchanged.
static size_t count_pinned(const struct place *place, size_t first, const struct step *step) {
    const struct place_step *parts = place->steps.items;
    if (!parts[first].is_pinned || parts[first].step.fingerprint != step->fingerprint)
        return 0;
    bool is_named_so = !step->function || !parts[first].step.function;
    size_t end = first;
    do
        is_named_so |= is_same_name(parts[end++].step.function, step->function);
    while (end < place->steps.count && !parts[end].is_pinned);
    return is_named_so ? end - first : 0;
}

// The functions must come in order, and the first within the route's place. Others may lie between.
static enum place_match match_route(const struct place *place, const struct route *route) {
    enum place_match match = PLACE_EXACTLY;
    size_t done = 0;
    for (size_t i = 0; done < place->steps.count && i < (done ? route->steps.count : route->inside);
         i++) {
        const struct step *step = route->steps.items[i];
        const struct step *wanted = &place->steps.items[done].step;
        size_t pinned = count_pinned(place, done, step);
        if (pinned) {
            done += step_lies_in(step, wanted->range) ? pinned : 0;
        } else if (is_same_name(wanted->function, step->function)) {
            done++;
            match = PLACE_BY_NAME;
        }
    }
    return done == place->steps.count && !done == !route->inside ? match : PLACE_ELSEWHERE;
}

// A pin on a function's outer loop was written when the samples were spread all over that loop. If
// one of its inner loops now takes most of the time alone, that is another defect, and the pin must
// not excuse it.
static bool is_too_wide(const struct place *place, const struct signature *signature) {
    const struct route *route = &signature->routes.items[signature->main_route];
    LIST_EACH (step, &route->steps)
        if (place->steps.count && count_pinned(place, 0, *step) &&
            step_lies_in(*step, place->steps.items->step.range))
            return !step_has_range(*step, place->steps.items->step.range) &&
                   signature_is_of(signature, RESOURCE_TIME) &&
                   signature_weight_at(signature, route) >
                       SHARE_ALONE * signature_weight(signature);
    return false;
}

// Whether the place is a call in the very loop whose own code now has most samples. How the samples
// divide between a loop and a quick function that it calls differs widely from run to run.
static bool is_call_in_main_loop(const struct place *place, const struct signature *signature) {
    const struct route *route = &signature->routes.items[signature->main_route];
    const struct step *loop = route->inside ? route->steps.items[0] : NULL;
    if (!loop || !loop->code || !signature_is_of(signature, RESOURCE_TIME))
        return false;
    LIST_EACH (part, &place->steps)
        LIST_EACH (around, &loop->code->loops)
            if (part->is_pinned && part->step.fingerprint == loop->fingerprint &&
                around->low <= part->step.range.low && part->step.range.high <= around->high)
                return step_has_range(loop, *around);
    return false;
}

enum place_match place_match(const struct place *place, const struct signature *signature) {
    // A finding always matches its own place. That needs a test of its own, because samples may be
    // spread so thinly that the place holds less of them than is asked for below.
    FREED char *text = place_format(place);
    if (!strcmp(text, signature->place))
        return PLACE_EXACTLY;
    if (is_too_wide(place, signature))
        return PLACE_ELSEWHERE;
    double weights[PLACE_EXACTLY + 1] = {0};
    double least =
        (signature_is_of(signature, RESOURCE_TIME) ? SHARE_MIN : 0.5) * signature_weight(signature);
    // Two kinds of route are enough to match whatever they weigh: the one that names a defect of
    // bytes, which may be the smallest of several buffers, and any function of a recursion.
    for (size_t i = 0; i < signature->routes.count; i++)
        weights[match_route(place, &signature->routes.items[i])] +=
            signature_is_recursion(signature) ||
                    (i == signature->main_route && signature_is_of(signature, RESOURCE_BYTES))
                ? least
                : (double)signature->routes.items[i].weight;
    if (weights[PLACE_EXACTLY] > 0 && is_call_in_main_loop(place, signature))
        return PLACE_EXACTLY;
    return weights[PLACE_EXACTLY] >= least                            ? PLACE_EXACTLY
           : weights[PLACE_EXACTLY] + weights[PLACE_BY_NAME] >= least ? PLACE_BY_NAME
                                                                      : PLACE_ELSEWHERE;
}
