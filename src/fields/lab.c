// Experiments on one input.
#include "fields/lab.h"

#include <string.h>

#include "core/budget.h"

static int compare_keys(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int compare_offsets_downwards(const void *a, const void *b) {
    return COMPARE(((const struct change *)b)->field.offset,
                   ((const struct change *)a)->field.offset);
}

bool lab_is_spent(const struct lab *lab) {
    return lab->runs >= lab->runs_max;
}

// From the end, so that a field which grows doesn't move those still to be set.
static void apply(struct lab *lab, const struct change *changes, size_t count) {
    struct change sorted[LAB_CHANGES_MAX];
    for (size_t i = 0; i < count; i++)
        sorted[i] = changes[i];
    qsort(sorted, count, sizeof *sorted, compare_offsets_downwards);
    checksum_list checksums = {0};
    LIST_EACH (checksum, &lab->checksums)
        LIST_ADD(&checksums, *checksum);
    memcpy(lab->last, lab->base, lab->last_size = lab->size);
    for (const struct change *change = sorted; change < sorted + count; change++) {
        size_t size = field_set(&change->field, lab->last, lab->last_size, change->value);
        checksums_shift(&checksums, change->field.offset, size - lab->last_size);
        lab->last_size = size;
    }
    checksums_repair(&checksums, lab->last);
    free(checksums.items);
}

const struct observation *lab_try(struct lab *lab, const struct change *changes, size_t count) {
    struct observation *seen = &lab->seen;
    free(seen->sites.items);
    *seen = (struct observation){0};
    if (lab_is_spent(lab))
        return seen;
    apply(lab, changes, count);
    lab->runs++;
    const struct profile *profile = lab->run(lab->context, lab->last, lab->last_size);
    if (!profile) {
        lab->runs_max = 0;
        return seen;
    }
    for (const struct profile_site *site = profile->sites;
         site < profile->sites + PROFILE_SITES_MAX; site++)
        if (site->key) {
            LIST_ADD(&seen->sites, {site->key, (double)site->bytes});
            seen->total += (double)site->bytes;
        }
    LIST_SORT(&seen->sites, compare_keys);
    seen->is_over_budget = profile->is_over_budget;
    if (seen->is_over_budget && count == 1 && !lab->stray.field.length &&
        !lab->baseline.is_over_budget)
        lab->stray = *changes;
    return seen;
}

const struct observation *lab_try_byte(struct lab *lab, size_t offset, unsigned value) {
    return lab_try(lab, &(struct change){field_of_bits(FIELD_LITTLE, offset, 0, 7), value}, 1);
}

void observation_copy(struct observation *to, const struct observation *from) {
    free(to->sites.items);
    *to = (struct observation){.total = from->total, .is_over_budget = from->is_over_budget};
    LIST_EACH (site, &from->sites)
        LIST_ADD(&to->sites, *site);
}

void lab_adopt(struct lab *lab) {
    memcpy(lab->base, lab->last, lab->size);
    observation_copy(&lab->baseline, &lab->seen);
}

// Size fields are nearly always in a header or a trailer. Under half of the runs go to scanning
// them.
bool lab_start(struct lab *lab, const uint8_t *data, size_t size) {
    lab->base = memory_copy(data, size);
    lab->size = size;
    lab->head = lab->runs_max * 3 / 8 + 1;
    lab->tail = lab->runs_max / 16;
    lab->last = memory_zeroed(size + LAB_CHANGES_MAX * FIELD_TEXT_MAX, 1);
    observation_copy(&lab->baseline, lab_try(lab, NULL, 0));
    return lab->runs_max;
}

void lab_find_checksums(struct lab *lab) {
    lab->checksums = checksums_find(lab->base, lab->size, lab->head, lab->tail);
}

void lab_find_noise(struct lab *lab) {
    const struct observation *again = lab_try(lab, NULL, 0);
    LIST_EACH (site, &again->sites)
        if (lab_growth(lab, again, site->key) != 0)
            LIST_ADD(&lab->noisy, site->key);
}

size_t lab_next_offset(const struct lab *lab, size_t offset) {
    return offset + 1 == lab->head ? budget_max(lab->head, budget_subtract(lab->size, lab->tail))
                                   : offset + 1;
}

void lab_free(struct lab *lab) {
    free(lab->base);
    free(lab->last);
    free(lab->checksums.items);
    free(lab->baseline.sites.items);
    free(lab->seen.sites.items);
    free(lab->noisy.items);
    free(lab->fields.items);
}

double observation_bytes(const struct observation *observation, uint32_t site) {
    const struct site_bytes *found =
        observation->sites.count ? bsearch(&site, observation->sites.items,
                                           observation->sites.count, sizeof *found, compare_keys)
                                 : NULL;
    return found ? found->bytes : 0;
}

double lab_growth(const struct lab *lab, const struct observation *observation, uint32_t site) {
    return observation_bytes(observation, site) - observation_bytes(&lab->baseline, site);
}

uint32_t lab_lead_site(const struct lab *lab, const struct observation *observation) {
    uint32_t lead = 0;
    double most = 0;
    LIST_EACH (site, &observation->sites) {
        double growth = lab_growth(lab, observation, site->key);
        if (growth > most &&
            !(lab->noisy.count && bsearch(&site->key, lab->noisy.items, lab->noisy.count,
                                          sizeof site->key, compare_keys))) {
            most = growth;
            lead = site->key;
        }
    }
    return lead;
}
