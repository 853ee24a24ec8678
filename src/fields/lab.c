// Experiments on one input.
#include "fields/lab.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "basics/hash.h"
#include "core/budget.h"

#define TEXT_LENGTH_MIN 64 // fewer bytes may all be printable by chance

static int compare_keys(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

bool lab_is_spent(const struct lab *lab) {
    return lab->runs + lab->runs_kept >= lab->runs_max;
}

unsigned lab_bits_taken(const struct lab *lab, size_t offset) {
    LIST_EACH (checksum, &lab->structure.checksums)
        if (offset - checksum->place < 4)
            return 0xff;
    unsigned taken = 0;
    LIST_EACH (field, &lab->fields) {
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

bool lab_is_idle(const struct lab *lab, size_t offset) {
    LIST_EACH (span, &lab->idle)
        if (offset >= span->start && offset < span->end)
            return true;
    return false;
}

bool lab_is_text(const struct lab *lab, struct range span) {
    for (size_t i = span.start; i < span.end; i++)
        if (!isprint(lab->base[i]) && !isspace(lab->base[i]))
            return false;
    return span.end - span.start >= TEXT_LENGTH_MIN;
}

bool lab_is_riddle(const struct lab *lab, size_t offset) {
    LIST_EACH (riddle, &lab->riddles)
        if (riddle->offset == offset)
            return true;
    return false;
}

void lab_build(struct lab *lab, const struct change *changes, size_t count) {
    memcpy(lab->last, lab->base, lab->size);
    lab->last_size = edits_apply(&lab->structure, changes, count, lab->last, lab->size);
}

const struct observation *lab_run(struct lab *lab) {
    struct observation *seen = &lab->seen;
    free(seen->sites.items);
    *seen = (struct observation){0};
    if (lab_is_spent(lab))
        return seen;
    lab->runs++;
    const struct profile *profile =
        lab->run(lab->context, lab->last, lab->last_size, &seen->status);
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
    return seen;
}

const struct observation *lab_try(struct lab *lab, const struct change *changes, size_t count) {
    if (!lab_is_spent(lab))
        lab_build(lab, changes, count);
    const struct observation *seen = lab_run(lab);
    if (seen->is_over_budget && count == 1 && !lab->stray.field.length &&
        !lab->baseline.is_over_budget)
        lab->stray = *changes;
    return seen;
}

const struct observation *lab_try_byte(struct lab *lab, size_t offset, unsigned value) {
    return lab_try(lab, &(struct change){field_of_bytes(FIELD_LITTLE, offset, 1), value}, 1);
}

void observation_copy(struct observation *to, const struct observation *from) {
    free(to->sites.items);
    *to = *from;
    to->sites.items = NULL;
    to->sites.count = 0;
    LIST_EACH (site, &from->sites)
        LIST_ADD(&to->sites, *site);
}

void lab_adopt(struct lab *lab) {
    memcpy(lab->base, lab->last, lab->size);
    observation_copy(&lab->baseline, &lab->seen);
}

bool lab_start(struct lab *lab, const uint8_t *data, size_t size) {
    lab->base = memory_copy(data, size);
    lab->size = size;
    lab->head = lab->runs_max * 3 / 8 + 1;
    lab->tail = lab->runs_max / 16;
    lab->last = memory_zeroed(size + EDITS_GROWTH_MAX, 1);
    observation_copy(&lab->baseline, lab_try(lab, NULL, 0));
    return lab->runs_max;
}

void lab_find_checksums(struct lab *lab) {
    lab->structure.checksums = checksums_find(lab->base, lab->size, lab->head, lab->tail);
}

void lab_find_noise(struct lab *lab) {
    const struct observation *both[] = {lab_try(lab, NULL, 0), &lab->baseline};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        LIST_EACH (site, &both[i]->sites)
            if (lab_growth(lab, both[0], site->key) != 0)
                LIST_ADD(&lab->noisy, site->key);
    LIST_SORT(&lab->noisy, compare_keys);
}

void lab_free(struct lab *lab) {
    free(lab->base);
    free(lab->last);
    free(lab->structure.checksums.items);
    free(lab->baseline.sites.items);
    free(lab->seen.sites.items);
    free(lab->noisy.items);
    free(lab->structure.links.items);
    free(lab->idle.items);
    free(lab->fields.items);
    free(lab->riddles.items);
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

static bool is_noisy(const struct lab *lab, uint32_t site) {
    return lab->noisy.count &&
           bsearch(&site, lab->noisy.items, lab->noisy.count, sizeof site, compare_keys);
}

uint32_t lab_lead_site_from(const struct lab *lab, const struct observation *before,
                            const struct observation *after) {
    uint32_t lead = 0;
    double most = 0;
    LIST_EACH (site, &after->sites) {
        double growth = site->bytes - observation_bytes(before, site->key);
        if (growth > most && !is_noisy(lab, site->key)) {
            most = growth;
            lead = site->key;
        }
    }
    return lead;
}

uint32_t lab_lead_site(const struct lab *lab, const struct observation *observation) {
    return lab_lead_site_from(lab, &lab->baseline, observation);
}

double lab_bytes_of(const struct lab *lab, const struct observation *observation,
                    const struct change *change) {
    const struct field *field = &change->field;
    double expected = field->unit * (double)change->value;
    double bytes = observation_bytes(observation, field->site);
    if (field_length_for(field, lab->base, change->value) == field->length)
        return bytes;
    LIST_EACH (site, &observation->sites) {
        double growth = lab_growth(lab, observation, site->key);
        if (bytes < 0.75 * expected && fabs(growth - expected) < 0.1 * expected)
            bytes += growth;
    }
    return bytes;
}

bool lab_is_as_baseline(const struct lab *lab, const struct observation *observation) {
    return observation->status == lab->baseline.status && !lab_lead_site(lab, observation) &&
           !lab_lead_site_from(lab, observation, &lab->baseline);
}

uint64_t lab_effect(const struct lab *lab, const struct observation *observation) {
    uint64_t hash = hash_bytes(HASH_START, &observation->status, sizeof observation->status);
    LIST_EACH (site, &observation->sites)
        if (!is_noisy(lab, site->key))
            hash = hash_bytes(hash, &site->key, sizeof site->key);
    return hash;
}
