// Pushes fields until the budget breaks. They rise in steps and in turn, because a parser's limits
// are on each field or on their product, and the least values that do it are the likeliest to pass.
#include <math.h>

#include "core/budget.h"
#include "probe/locate.h"

#define PAIRED_MAX 6 // of the fields that got furthest alone

// After a refusal a field goes on with the next of these.
static const double factors[] = {16, 4, 2, 1.4, 1.1, 1.03, 1.005, 1.0005};

static uint64_t raised(const struct change *change, double factor) {
    const struct field *field = &change->field;
    return field_raised(field, change->value,
                        field->kind == FIELD_EXPONENT
                            ? (double)change->value + floor(field->unit * log2(factor) + 0.01)
                            : fmax((double)change->value, 1) * factor);
}

static bool note_finding(struct experiment *experiment, const struct change *changes,
                         size_t count) {
    return !experiment->note_finding ||
           experiment->note_finding(experiment->context, experiment->last, experiment->last_size,
                                    changes, count);
}

// Judges the last run. While the value is small, a rise may not show yet.
static bool is_accepted(const struct experiment *experiment, const struct change *change,
                        double best_bytes) {
    double bytes = experiment_bytes_of(experiment, &experiment->seen, change);
    return bytes > best_bytes || (change->value < 4096 && bytes == best_bytes);
}

// A byte that stops at 127 is most likely a varint that couldn't be lengthened.
static bool needs_another_byte(const struct experiment *experiment, const struct change *change,
                               uint64_t before) {
    const struct field *field = &change->field;
    return field_can_grow(field) ? field_length_for(field, experiment->base, change->value) >
                                       field_length_for(field, experiment->base, before)
                                 : field->length == 1 && before == 127;
}

static enum stop why_refused(const struct experiment *experiment, const struct change *change,
                             uint64_t before, double best_bytes) {
    return experiment_is_spent(experiment)                                            ? STOP_RUNS
           : experiment->seen.is_over_budget                                          ? STOP_NARROW
           : experiment_bytes_of(experiment, &experiment->seen, change) == best_bytes ? STOP_LEVEL
           : needs_another_byte(experiment, change, before)                           ? STOP_LENGTH
                                                            : STOP_REFUSED;
}

// Raises the fields from the file's own values, except that a byte which was swept stays at its
// best. Returns how far the last of them got.
static struct reach climb(struct experiment *experiment, const struct reach *const *fields,
                          size_t count) {
    struct change changes[CHANGES_MAX];
    size_t refusals[CHANGES_MAX] = {0};
    size_t finished = 0;
    for (size_t i = 0; i < count; i++) {
        changes[i] = fields[i]->change;
        if (fields[i]->stop == STOP_SWEPT)
            refusals[i] = COUNT_OF(factors), finished++;
        else
            changes[i].value = field_get(&changes[i].field, experiment->base);
    }
    struct observation best = {0};
    observation_copy(&best,
                     finished ? experiment_try(experiment, changes, count) : &experiment->baseline);
    enum stop stop =
        best.is_over_budget && note_finding(experiment, changes, count) ? STOP_FINDING : STOP_FULL;
    for (size_t turn = 0;
         finished < count && stop != STOP_FINDING && !experiment_is_spent(experiment); turn++) {
        size_t i = turn % count;
        if (refusals[i] == COUNT_OF(factors))
            continue;
        double bytes = experiment_bytes_of(experiment, &best, &changes[i]);
        uint64_t before = changes[i].value;
        changes[i].value = raised(&changes[i], factors[refusals[i]]);
        const struct observation *seen =
            changes[i].value > before ? experiment_try(experiment, changes, count) : NULL;
        if (seen && seen->is_over_budget && note_finding(experiment, changes, count)) {
            observation_copy(&best, seen);
            stop = STOP_FINDING;
        } else if (seen && is_accepted(experiment, &changes[i], bytes)) {
            observation_copy(&best, seen);
            stop = seen->is_over_budget ? STOP_NARROW : STOP_FULL;
        } else {
            stop = seen ? why_refused(experiment, &changes[i], before, bytes) : stop;
            changes[i].value = before;
            finished += ++refusals[i] == COUNT_OF(factors);
        }
    }
    free(best.sites.items);
    return (struct reach){changes[count - 1], best.total,
                          finished < count && stop != STOP_FINDING ? STOP_RUNS : stop};
}

// Tries every value of a byte, in an order that spreads the first tries over the whole range.
static void sweep(struct experiment *experiment, struct reach *reach) {
    struct change change = {field_of_bytes(FIELD_PACKED, reach->change.field.offset, 1), 0};
    change.field.site = reach->change.field.site;
    struct reach best = {change, 0, STOP_SWEPT};
    for (unsigned i = 0; i < 256 && best.stop == STOP_SWEPT; i++) {
        change.value = (255 + 157 * i) % 256;
        const struct observation *seen = experiment_try(experiment, &change, 1);
        if (seen->total > best.total)
            best = (struct reach){change, seen->total, STOP_SWEPT};
        if (seen->is_over_budget && note_finding(experiment, &change, 1))
            best = (struct reach){change, seen->total, STOP_FINDING};
        else if (experiment_is_spent(experiment))
            best.stop = STOP_RUNS;
    }
    if (best.total > reach->total || best.stop == STOP_FINDING)
        *reach = best;
}

static int compare_totals(const void *a, const void *b) {
    return COMPARE(((const struct reach *)b)->total, ((const struct reach *)a)->total);
}

static bool climb_together(struct experiment *experiment, struct push *push,
                           const struct reach *const *fields, size_t count) {
    struct reach reach = climb(experiment, fields, count);
    push->total = fmax(push->total, reach.total);
    return reach.stop == STOP_FINDING;
}

// In pairs, and then all at once if nothing has broken the budget. Returns whether anything has.
static bool combine(struct experiment *experiment, struct push *push) {
    const struct reach *best[CHANGES_MAX];
    size_t count = 0;
    bool has_found = false;
    LIST_SORT(&push->reaches, compare_totals);
    LIST_EACH (reach, &push->reaches)
        if (reach->stop == STOP_FINDING)
            has_found = true;
        else if (count < CHANGES_MAX)
            best[count++] = reach;
    for (size_t j = 0; j < count && j < PAIRED_MAX; j++)
        for (size_t i = 0; i < j; i++)
            has_found |=
                climb_together(experiment, push, (const struct reach *[]){best[i], best[j]}, 2);
    return has_found || (count > 2 && climb_together(experiment, push, best, count));
}

// A byte may pack an exponent with a mantissa, or index a table, so that its highest value isn't
// its costliest. Returns whether any byte did better than it had.
static bool sweep_all(struct experiment *experiment, struct push *push) {
    LIST_EACH (unexplained, &experiment->unexplained)
        if (!experiment_bits_taken(experiment, unexplained->offset))
            LIST_ADD(&push->reaches, {{*unexplained, experiment->base[unexplained->offset]},
                                      experiment->baseline.total,
                                      STOP_RUNS});
    bool has_improved = false;
    // The bytes that are known to be packed go first.
    for (int is_first = 1; is_first >= 0; is_first--)
        LIST_EACH (reach, &push->reaches) {
            const struct field *field = &reach->change.field;
            bool is_plain =
                field->kind <= FIELD_BIG && field->bits == 8 && reach->stop == STOP_FULL;
            if (field->length > 1 || field_can_grow(field) || is_plain ||
                reach->stop == STOP_SWEPT || (field->kind == FIELD_PACKED) != is_first)
                continue;
            double before = reach->total;
            sweep(experiment, reach);
            if (reach->stop == STOP_FINDING)
                return true;
            has_improved |= reach->total > before;
        }
    return has_improved;
}

static bool has_finding(const struct push *push) {
    LIST_EACH (reach, &push->reaches)
        if (reach->stop == STOP_FINDING)
            return true;
    return false;
}

// Each of many records may have the same field. The runs should go to the other sites first.
static bool has_earlier_twin(const struct experiment *experiment, const struct field *field) {
    const struct field *first = experiment->fields.items;
    while (first->site != field->site)
        first++;
    return first != field;
}

struct push locate_push(struct experiment *experiment) {
    struct push push = {0};
    for (int is_repeat = 0; is_repeat < 2; is_repeat++)
        LIST_EACH (field, &experiment->fields)
            if (has_earlier_twin(experiment, field) == is_repeat)
                LIST_ADD(&push.reaches,
                         climb(experiment,
                               (const struct reach *[]){&(struct reach){.change.field = *field}},
                               1));
    if (combine(experiment, &push))
        return push;
    // The search itself may have broken the budget, with a byte that it couldn't explain.
    struct change stray = experiment->stray;
    if (stray.field.length && experiment->note_finding &&
        experiment_try(experiment, &stray, 1)->is_over_budget &&
        note_finding(experiment, &stray, 1))
        return push;
    if (sweep_all(experiment, &push) && !has_finding(&push))
        combine(experiment, &push);
    return push;
}
