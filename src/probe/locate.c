// Which bytes of an input decide how much is allocated: the order of the experiments, and the share
// of the runs that each kind gets.
#include "probe/locate.h"

#include <ctype.h>

#include "core/budget.h"
#include "probe/identify.h"
#include "probe/lengthen.h"

#define FAILURES_MAX 4
#define SHORT_LENGTH_MAX 3 // a longer integer can break a budget as it is
#define HEADER_LENGTH 64
#define RUNS_TO_PUSH 80 // about what one field takes, alone and with the others

// A parser that rejects an input often requests something on its way out, at the same few sites
// for many bytes. So a pass gives up on a site after a few bytes that it couldn't explain.
typedef LIST(struct site_bytes) dead_end_list;

struct scan {
    struct experiment *experiment;
    struct bits bits;
    struct survey survey;
    dead_end_list low_dead_ends;
    dead_end_list high_dead_ends;
    LIST(struct range) spans; // that have had the first pass
    size_t spans_done;        // that have had the second too
};

static void scan_byte(struct scan *scan, size_t offset, unsigned bit, dead_end_list *dead_ends) {
    struct experiment *experiment = scan->experiment;
    const struct observation *seen =
        experiment_try_byte(experiment, offset, experiment->base[offset] | bit);
    struct site_bytes lead = {experiment_lead_site(experiment, seen), 0};
    lead.bytes = observation_bytes(seen, lead.key);
    unsigned failures = 0;
    LIST_EACH (dead_end, dead_ends)
        failures += dead_end->key != lead.key       ? 0
                    : dead_end->bytes == lead.bytes ? FAILURES_MAX
                                                    : 1;
    if (!lead.key || failures >= FAILURES_MAX)
        return;
    size_t known = experiment->fields.count;
    // Two bit fields may meet in one byte.
    for (struct field field; identify_byte(&scan->bits, offset, &field);)
        LIST_ADD(&experiment->fields, field);
    if (experiment->fields.count > known)
        return;
    LIST_ADD(dead_ends, lead);
    struct field unexplained = field_of_bytes(FIELD_PACKED, offset, 1);
    unexplained.site = lead.key;
    if (observation_bytes(&experiment->baseline, lead.key) > 0 &&
        !experiment_is_unexplained(experiment, offset))
        LIST_ADD(&experiment->unexplained, unexplained);
}

static void first_pass(struct scan *scan, struct range span) {
    struct experiment *experiment = scan->experiment;
    struct field field;
    for (size_t offset = span.start; offset < span.end; offset++)
        if (!experiment_bits_taken(experiment, offset) &&
            (offset == span.start || !isdigit(experiment->base[offset - 1])) &&
            (identify_other_radix(experiment, offset, &field) ||
             identify_decimal(experiment, offset, &field)))
            LIST_ADD(&experiment->fields, field);
    for (size_t offset = span.start; offset < span.end; offset++) {
        unsigned clear =
            ~(experiment->base[offset] | experiment_bits_taken(experiment, offset)) & 0xff;
        if (clear)
            scan_byte(scan, offset, clear & -clear, &scan->low_dead_ends);
    }
}

// Rounding may hide a byte's lowest clear bit, but seldom a high one.
static void second_pass(struct scan *scan, struct range span) {
    struct experiment *experiment = scan->experiment;
    struct field field;
    for (size_t offset = span.start; offset < span.end; offset++)
        if (!experiment_bits_taken(experiment, offset) &&
            identify_power_of_two(experiment, offset, &field))
            LIST_ADD(&experiment->fields, field);
    for (size_t offset = span.start; offset < span.end; offset++) {
        unsigned clear =
            ~(experiment->base[offset] | experiment_bits_taken(experiment, offset)) & 0xe0;
        if (clear)
            scan_byte(scan, offset,
                      clear & 0x40   ? 0x40
                      : clear & 0x20 ? 0x20
                                     : 0x80,
                      &scan->high_dead_ends);
    }
}

// The part of the runs between now and `runs_max`, as a limit on the experiment's count.
static size_t share(const struct experiment *experiment, size_t runs_max, double part) {
    return experiment->runs + (size_t)(part * (double)budget_subtract(runs_max, experiment->runs));
}

// Once there are fields, some runs are kept for lengthening and pushing them.
static size_t scan_limit(const struct experiment *experiment) {
    return experiment->fields.count || experiment->unexplained.count
               ? experiment->runs_max / 10 * 7
               : experiment->runs_max / 10 * 9;
}

// The first pass finds more for its runs, so it gets most of them until it is done.
static void scan_all(struct scan *scan) {
    struct experiment *experiment = scan->experiment;
    for (size_t before = SIZE_MAX;
         before != experiment->runs && !experiment_is_spent(experiment);) {
        before = experiment->runs;
        size_t limit = share(experiment, scan_limit(experiment), 0.7);
        for (struct range span;
             survey_next(&scan->survey, budget_min(limit, scan_limit(experiment)), &span);) {
            first_pass(scan, span);
            LIST_ADD(&scan->spans, span);
        }
        limit = share(experiment, scan_limit(experiment), 0.6);
        while (scan->spans_done < scan->spans.count && experiment->runs < limit &&
               !experiment_is_spent(experiment))
            second_pass(scan, scan->spans.items[scan->spans_done++]);
    }
}

// Removes the fields that lie within this one, which is a better reading of their bytes.
static void add_instead(struct experiment *experiment, struct field field) {
    size_t kept = 0;
    LIST_EACH (other, &experiment->fields)
        if (!field_overlaps(other, field.offset, field.length))
            experiment->fields.items[kept++] = *other;
    experiment->fields.count = kept;
    LIST_ADD(&experiment->fields, field);
}

static int compare_units(const void *a, const void *b) {
    return COMPARE(((const struct field *)b)->unit, ((const struct field *)a)->unit);
}

// Those that cost most for each unit go first, in case the runs end.
static void lengthen_all(struct scan *scan) {
    struct experiment *experiment = scan->experiment;
    size_t limit = share(experiment, experiment->runs_max, 0.6);
    LIST(struct field) waiting = {0};
    LIST_EACH (field, &experiment->fields)
        if (field->kind != FIELD_EXPONENT && field->kind <= FIELD_DECIMAL &&
            (field_can_grow(field) || field->length <= SHORT_LENGTH_MAX))
            LIST_ADD(&waiting, *field);
    LIST_EACH (unexplained, &experiment->unexplained)
        if (!experiment_bits_taken(experiment, unexplained->offset))
            LIST_ADD(&waiting, *unexplained);
    LIST_SORT(&waiting, compare_units);
    LIST_EACH (field, &waiting) {
        if (experiment->runs < limit && lengthen_field(experiment, field)) {
            add_instead(experiment, *field);
        } else if (field->kind <= FIELD_BIG && field->length == 1 &&
                   bits_is_packed(&scan->bits, field->offset, field->site)) {
            struct field packed = field_of_bytes(FIELD_PACKED, field->offset, 1);
            packed.site = field->site;
            packed.unit = field->unit;
            add_instead(experiment, packed);
        }
    }
    free(waiting.items);
}

static bool has_wide_field(const struct experiment *experiment) {
    LIST_EACH (field, &experiment->fields)
        if (field->bits > 8)
            return true;
    return false;
}

static bool is_explained(const struct experiment *experiment, uint32_t site) {
    LIST_EACH (field, &experiment->fields)
        if (field->site == site)
            return true;
    return false;
}

// A byte that gets longer may only have spilled into a field that is known.
static void lengthen_header(struct experiment *experiment) {
    size_t limit = share(experiment, experiment->runs_max, 0.25);
    struct field field;
    for (size_t offset = 0;
         offset < budget_min(experiment->size, HEADER_LENGTH) && experiment->runs < limit; offset++)
        if (lengthen_blindly(experiment, offset, &field) && !is_explained(experiment, field.site))
            LIST_ADD(&experiment->fields, field);
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const struct field *)a)->offset, ((const struct field *)b)->offset);
}

struct left_out locate_fields(struct experiment *experiment) {
    experiment_find_noise(experiment);
    struct scan scan = {.experiment = experiment,
                        .bits = {.experiment = experiment},
                        .survey = survey_start(experiment)};
    scan_all(&scan);
    experiment->runs_kept =
        budget_min(RUNS_TO_PUSH * experiment->fields.count, experiment->runs_max / 10 * 3);
    lengthen_all(&scan);
    if (!has_wide_field(experiment))
        lengthen_header(experiment);
    size_t known = experiment->fields.count;
    survey_reopen(&scan.survey, known ? HEADER_LENGTH : experiment->head,
                  known ? 0 : experiment->tail);
    scan_all(&scan);
    if (!known)
        lengthen_all(&scan);
    experiment->runs_kept = 0;
    struct left_out left_out = survey_left_out(&scan.survey);
    survey_free(&scan.survey);
    bits_free(&scan.bits);
    free(scan.low_dead_ends.items);
    free(scan.high_dead_ends.items);
    free(scan.spans.items);
    LIST_SORT(&experiment->fields, compare_places);
    return left_out;
}
