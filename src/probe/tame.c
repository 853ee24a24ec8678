// Makes a finding harmless, so that there is room to experiment on it.
#include <ctype.h>

#include "core/budget.h"
#include "probe/locate.h"

#define TAME_ENOUGH 256 // times less than the finding requested
#define TAME_VALUE 16

static uint32_t largest_site(const struct observation *observation) {
    const struct site_bytes *largest = observation->sites.items;
    LIST_EACH (site, &observation->sites)
        largest = site->bytes > largest->bytes ? site : largest;
    return largest ? largest->key : 0;
}

static bool adopt_if_lower(struct experiment *experiment, const struct observation *seen,
                           uint32_t site) {
    double bytes = observation_bytes(seen, site);
    bool is_lower = bytes > 0 && bytes < 0.7 * observation_bytes(&experiment->baseline, site);
    if (is_lower)
        experiment_adopt(experiment);
    return is_lower;
}

// A varint is lowered whole if it can be, because lowering one of its bytes may end it early.
static bool lower_byte(struct experiment *experiment, size_t offset, uint32_t site) {
    struct change varint = {field_at(FIELD_VARINT, experiment->base, experiment->size, offset),
                            TAME_VALUE};
    if (varint.field.length > 2 && field_get(&varint.field, experiment->base) > 255 &&
        adopt_if_lower(experiment, experiment_try(experiment, &varint, 1), site))
        return true;
    unsigned byte = experiment->base[offset];
    const unsigned lower[] = {isdigit((int)byte) ? '0' : byte >> 4, byte & 0x80 ? 0x80 : byte / 2};
    for (size_t i = 0; i < COUNT_OF(lower); i++)
        if (lower[i] != byte &&
            adopt_if_lower(experiment, experiment_try_byte(experiment, offset, lower[i]), site))
            return true;
    return false;
}

// A loop of small requests is stopped at the budget however large its count is, so no one byte
// seems to matter. This makes a whole integer small at once.
static void lower_integer(struct experiment *experiment, size_t offset, uint32_t site) {
    for (size_t length = 2; length <= 8 && offset + length <= experiment->size; length *= 2)
        for (enum field_kind kind = FIELD_LITTLE; kind <= FIELD_BIG; kind++) {
            struct change change = {field_of_bytes(kind, offset, length), TAME_VALUE};
            const struct observation *seen =
                experiment->baseline.is_over_budget &&
                        field_get(&change.field, experiment->base) > 255
                    ? experiment_try(experiment, &change, 1)
                    : NULL;
            if (seen && !seen->is_over_budget && observation_bytes(seen, site) > 0)
                experiment_adopt(experiment);
        }
}

static bool is_wild(const struct experiment *experiment, uint32_t site, double enough) {
    return experiment->baseline.is_over_budget ||
           observation_bytes(&experiment->baseline, site) > enough;
}

uint32_t locate_tame(struct experiment *experiment) {
    uint32_t site = largest_site(&experiment->baseline);
    double enough = observation_bytes(&experiment->baseline, site) / TAME_ENOUGH;
    size_t runs_max = experiment->runs_max / 3;
    experiment_find_noise(experiment);
    struct survey survey = survey_start(experiment);
    for (unsigned round = 0; round < 2; round++) {
        for (struct range span;
             is_wild(experiment, site, enough) && survey_next(&survey, runs_max, &span);)
            for (size_t offset = span.start; offset < span.end; offset++)
                while (is_wild(experiment, site, enough) &&
                       !experiment_bits_taken(experiment, offset) &&
                       lower_byte(experiment, offset, site))
                    continue;
        survey_reopen(&survey, experiment->head, experiment->tail);
    }
    survey_free(&survey);
    for (size_t offset = 0; offset < experiment->size && experiment->runs < 2 * runs_max; offset++)
        if (offset < experiment->head || offset + experiment->tail >= experiment->size)
            lower_integer(experiment, offset, site);
    return site;
}
