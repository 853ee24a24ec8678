// Experiments on one input.
#include "probe/experiment.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "core/budget.h"

#define TEXT_LENGTH_MIN 64 // fewer bytes may all be printable by chance

static int compare_keys(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool experiment_is_spent(const struct experiment *experiment) {
    return experiment->runs + experiment->runs_kept >= experiment->runs_max;
}

unsigned experiment_bits_taken(const struct experiment *experiment, size_t offset) {
    LIST_EACH (checksum, &experiment->structure.checksums)
        if (field_overlaps(&checksum->place, offset, 1))
            return 0xff;
    unsigned taken = 0;
    LIST_EACH (field, &experiment->fields) {
        if (offset - field->offset >= field->length)
            continue;
        size_t below = 8 * (field->kind == FIELD_BIG ? field->offset + field->length - 1 - offset
                                                     : offset - field->offset);
        for (unsigned bit = 0; bit < 8; bit++)
            if (field->kind > FIELD_BIG || below + bit - field->shift < field->bits)
                taken |= 1U << bit;
    }
    return taken;
}

bool experiment_is_idle(const struct experiment *experiment, size_t offset) {
    LIST_EACH (span, &experiment->idle)
        if (offset >= span->start && offset < span->end)
            return true;
    return false;
}

bool experiment_is_text(const struct experiment *experiment, struct range span) {
    for (size_t i = span.start; i < span.end; i++)
        if (!isprint(experiment->base[i]) && !isspace(experiment->base[i]))
            return false;
    return span.end - span.start >= TEXT_LENGTH_MIN;
}

bool experiment_is_unexplained(const struct experiment *experiment, size_t offset) {
    LIST_EACH (unexplained, &experiment->unexplained)
        if (unexplained->offset == offset)
            return true;
    return false;
}

void experiment_build(struct experiment *experiment, const struct change *changes, size_t count) {
    memcpy(experiment->last, experiment->base, experiment->size);
    experiment->last_size =
        edits_apply(&experiment->structure, changes, count, experiment->last, experiment->size);
}

const struct observation *experiment_run(struct experiment *experiment) {
    struct observation *seen = &experiment->seen;
    free(seen->sites.items);
    *seen = (struct observation){0};
    if (experiment_is_spent(experiment))
        return seen;
    experiment->runs++;
    const struct profile *profile = experiment->run(experiment->context, experiment->last,
                                                    experiment->last_size, &seen->status);
    if (!profile) {
        experiment->runs_max = 0;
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
    return seen;
}

const struct observation *experiment_try(struct experiment *experiment,
                                         const struct change *changes, size_t count) {
    if (!experiment_is_spent(experiment))
        experiment_build(experiment, changes, count);
    const struct observation *seen = experiment_run(experiment);
    if (seen->is_over_budget && count == 1 && !experiment->stray.field.length &&
        !experiment->baseline.is_over_budget)
        experiment->stray = *changes;
    return seen;
}

const struct observation *experiment_try_byte(struct experiment *experiment, size_t offset,
                                              unsigned value) {
    return experiment_try(experiment,
                          &(struct change){field_of_bytes(FIELD_LITTLE, offset, 1), value}, 1);
}

void observation_copy(struct observation *to, const struct observation *from) {
    free(to->sites.items);
    *to = *from;
    to->sites.items = NULL;
    to->sites.count = 0;
    LIST_EACH (site, &from->sites)
        LIST_ADD(&to->sites, *site);
}

void experiment_adopt(struct experiment *experiment) {
    memcpy(experiment->base, experiment->last, experiment->size);
    observation_copy(&experiment->baseline, &experiment->seen);
}

bool experiment_start(struct experiment *experiment, const uint8_t *data, size_t size) {
    experiment->base = memory_copy(data, size);
    experiment->size = size;
    experiment->head = experiment->runs_max * 3 / 8 + 1;
    experiment->tail = experiment->runs_max / 16;
    experiment->last = memory_zeroed(size + EDITS_GROWTH_MAX, 1);
    observation_copy(&experiment->baseline, experiment_try(experiment, NULL, 0));
    return experiment->runs_max;
}

void experiment_find_checksums(struct experiment *experiment) {
    experiment->structure.checksums =
        checksums_find(experiment->base, experiment->size, experiment->head, experiment->tail);
}

void experiment_find_noise(struct experiment *experiment) {
    const struct observation *both[] = {experiment_try(experiment, NULL, 0), &experiment->baseline};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        LIST_EACH (site, &both[i]->sites)
            if (experiment_growth(experiment, both[0], site->key) != 0)
                LIST_ADD(&experiment->noisy, site->key);
    LIST_SORT(&experiment->noisy, compare_keys);
}

void experiment_free(struct experiment *experiment) {
    free(experiment->base);
    free(experiment->last);
    free(experiment->structure.checksums.items);
    free(experiment->baseline.sites.items);
    free(experiment->seen.sites.items);
    free(experiment->noisy.items);
    free(experiment->structure.links.items);
    free(experiment->idle.items);
    free(experiment->fields.items);
    free(experiment->unexplained.items);
}

double observation_bytes(const struct observation *observation, uint32_t site) {
    const struct site_bytes *found =
        observation->sites.count ? bsearch(&site, observation->sites.items,
                                           observation->sites.count, sizeof *found, compare_keys)
                                 : NULL;
    return found ? found->bytes : 0;
}

double experiment_growth(const struct experiment *experiment, const struct observation *observation,
                         uint32_t site) {
    return observation_bytes(observation, site) - observation_bytes(&experiment->baseline, site);
}

static bool is_noisy(const struct experiment *experiment, uint32_t site) {
    return experiment->noisy.count && bsearch(&site, experiment->noisy.items,
                                              experiment->noisy.count, sizeof site, compare_keys);
}

uint32_t experiment_lead_site_from(const struct experiment *experiment,
                                   const struct observation *before,
                                   const struct observation *after) {
    uint32_t lead = 0;
    double most = 0;
    LIST_EACH (site, &after->sites) {
        double growth = site->bytes - observation_bytes(before, site->key);
        if (growth > most && !is_noisy(experiment, site->key)) {
            most = growth;
            lead = site->key;
        }
    }
    return lead;
}

uint32_t experiment_lead_site(const struct experiment *experiment,
                              const struct observation *observation) {
    return experiment_lead_site_from(experiment, &experiment->baseline, observation);
}

double experiment_bytes_of(const struct experiment *experiment,
                           const struct observation *observation, const struct change *change) {
    const struct field *field = &change->field;
    double expected = field->unit * (double)change->value;
    double bytes = observation_bytes(observation, field->site);
    if (field_length_for(field, experiment->base, change->value) == field->length)
        return bytes;
    LIST_EACH (site, &observation->sites) {
        double growth = experiment_growth(experiment, observation, site->key);
        if (bytes < 0.75 * expected && fabs(growth - expected) < 0.1 * expected)
            bytes += growth;
    }
    return bytes;
}

bool experiment_is_as_baseline(const struct experiment *experiment,
                               const struct observation *observation) {
    return observation->status == experiment->baseline.status &&
           !experiment_lead_site(experiment, observation) &&
           !experiment_lead_site_from(experiment, observation, &experiment->baseline);
}

uint64_t experiment_effect(const struct experiment *experiment,
                           const struct observation *observation) {
    uint64_t hash = hash_bytes(HASH_START, &observation->status, sizeof observation->status);
    LIST_EACH (site, &observation->sites)
        if (!is_noisy(experiment, site->key))
            hash = hash_bytes(hash, &site->key, sizeof site->key);
    return hash;
}
