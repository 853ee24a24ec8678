// Pushes fields until the budget breaks. They rise in steps and in turn, because a parser's limits
// are on each field or on their product, and the least values that do it are the likeliest to pass.
#include <math.h>

#include "core/budget.h"
#include "fields/search.h"

#define PAIRED_MAX 6 // of the fields that got furthest alone

// After a refusal a field goes on with the next of these.
static const double factors[] = {16, 4, 2, 1.4, 1.1, 1.03, 1.005, 1.0005};

struct climber {
    struct field field;
    double reach; // the total that it got to alone; INFINITY if it broke the budget
};

static uint64_t raised(const struct change *change, double factor) {
    const struct field *field = &change->field;
    double value = field->kind == FIELD_EXPONENT
                       ? (double)change->value + floor(field->unit * log2(factor) + 0.01)
                       : ceil(fmax((double)change->value, 1) * factor);
    return value >= (double)field_max(field) ? field_max(field) : (uint64_t)value;
}

static bool note_finding(struct lab *lab, const struct change *changes, size_t count) {
    return !lab->note_finding ||
           lab->note_finding(lab->context, lab->last, lab->last_size, changes, count);
}

// Returns the total that it got to.
static double climb(struct lab *lab, const struct climber *const *climbers, size_t count) {
    struct change changes[LAB_CHANGES_MAX];
    size_t refusals[LAB_CHANGES_MAX] = {0};
    struct observation best = {0};
    observation_copy(&best, &lab->baseline);
    for (size_t i = 0; i < count; i++)
        changes[i] = (struct change){climbers[i]->field, field_get(&climbers[i]->field, lab->base)};
    for (size_t turn = 0, finished = 0;
         finished < count && isfinite(best.total) && !lab_is_spent(lab); turn++) {
        size_t i = turn % count;
        if (refusals[i] == COUNT_OF(factors))
            continue;
        uint32_t site = changes[i].field.site;
        uint64_t before = changes[i].value;
        changes[i].value = raised(&changes[i], factors[refusals[i]]);
        const struct observation *seen =
            changes[i].value > before ? lab_try(lab, changes, count) : NULL;
        // While it is small, a rise may not show yet.
        bool is_accepted =
            seen && (observation_bytes(seen, site) > observation_bytes(&best, site) ||
                     (changes[i].value < 4096 &&
                      observation_bytes(seen, site) == observation_bytes(&best, site)));
        if (seen && seen->is_over_budget && note_finding(lab, changes, count)) {
            best.total = INFINITY;
        } else if (is_accepted) {
            observation_copy(&best, seen);
        } else {
            changes[i].value = before;
            finished += ++refusals[i] == COUNT_OF(factors);
        }
    }
    free(best.sites.items);
    return best.total;
}

static int compare_reach(const void *a, const void *b) {
    return COMPARE(((const struct climber *)b)->reach, ((const struct climber *)a)->reach);
}

void search_push(struct lab *lab) {
    LIST(struct climber) climbers = {0};
    bool has_found = false;
    LIST_EACH (field, &lab->fields) {
        struct climber climber = {*field, 0};
        climber.reach = climb(lab, (const struct climber *[]){&climber}, 1);
        if (isfinite(climber.reach))
            LIST_ADD(&climbers, climber);
        else
            has_found = true;
    }
    LIST_SORT(&climbers, compare_reach);
    const struct climber *best[LAB_CHANGES_MAX];
    size_t count = budget_min(climbers.count, LAB_CHANGES_MAX);
    for (size_t j = 0; j < count; j++) {
        best[j] = &climbers.items[j];
        for (size_t i = 0; i < j && j < PAIRED_MAX; i++)
            has_found |= isinf(climb(lab, (const struct climber *[]){best[i], best[j]}, 2));
    }
    if (!has_found && count > 2)
        has_found = isinf(climb(lab, best, count));
    // The search itself may have broken the budget, with a byte that it couldn't explain.
    struct change stray = lab->stray;
    if (!has_found && stray.field.length && lab->note_finding &&
        lab_try(lab, &stray, 1)->is_over_budget)
        note_finding(lab, &stray, 1);
    free(climbers.items);
}
