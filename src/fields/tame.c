// Makes a finding harmless, so that there is room to experiment on it.
#include <ctype.h>

#include "core/budget.h"
#include "fields/search.h"

#define TAME_ENOUGH 256 // times less than the finding requested
#define TAME_VALUE 16

static uint32_t largest_site(const struct observation *observation) {
    const struct site_bytes *largest = observation->sites.items;
    LIST_EACH (site, &observation->sites)
        largest = site->bytes > largest->bytes ? site : largest;
    return largest ? largest->key : 0;
}

static bool adopt_if_lower(struct lab *lab, const struct observation *seen, uint32_t site) {
    double bytes = observation_bytes(seen, site);
    bool is_lower = bytes > 0 && bytes < 0.7 * observation_bytes(&lab->baseline, site);
    if (is_lower)
        lab_adopt(lab);
    return is_lower;
}

// A varint is lowered whole if it can be, because lowering one of its bytes may end it early.
static bool lower_byte(struct lab *lab, size_t offset, uint32_t site) {
    struct change varint = {field_at(FIELD_VARINT, lab->base, lab->size, offset), TAME_VALUE};
    if (varint.field.length > 2 && field_get(&varint.field, lab->base) > 255 &&
        adopt_if_lower(lab, lab_try(lab, &varint, 1), site))
        return true;
    unsigned byte = lab->base[offset];
    const unsigned lower[] = {isdigit((int)byte) ? '0' : byte >> 4, byte & 0x80 ? 0x80 : byte / 2};
    for (size_t i = 0; i < COUNT_OF(lower); i++)
        if (lower[i] != byte && adopt_if_lower(lab, lab_try_byte(lab, offset, lower[i]), site))
            return true;
    return false;
}

// A loop of small requests is stopped at the budget however large its count is, so no one byte
// seems to matter. This makes a whole integer small at once.
static void lower_integer(struct lab *lab, size_t offset, uint32_t site) {
    for (size_t length = 2; length <= 8 && offset + length <= lab->size; length *= 2)
        for (enum field_kind kind = FIELD_LITTLE; kind <= FIELD_BIG; kind++) {
            struct change change = {field_of_bytes(kind, offset, length), TAME_VALUE};
            const struct observation *seen =
                lab->baseline.is_over_budget && field_get(&change.field, lab->base) > 255
                    ? lab_try(lab, &change, 1)
                    : NULL;
            if (seen && !seen->is_over_budget && observation_bytes(seen, site) > 0)
                lab_adopt(lab);
        }
}

static bool is_wild(const struct lab *lab, uint32_t site, double enough) {
    return lab->baseline.is_over_budget || observation_bytes(&lab->baseline, site) > enough;
}

uint32_t search_tame(struct lab *lab) {
    uint32_t site = largest_site(&lab->baseline);
    double enough = observation_bytes(&lab->baseline, site) / TAME_ENOUGH;
    size_t runs_max = lab->runs_max / 3;
    lab_find_noise(lab);
    struct survey survey = survey_start(lab);
    for (unsigned round = 0; round < 2; round++) {
        for (struct range span;
             is_wild(lab, site, enough) && survey_next(&survey, runs_max, &span);)
            for (size_t offset = span.start; offset < span.end; offset++)
                while (is_wild(lab, site, enough) && !lab_bits_taken(lab, offset) &&
                       lower_byte(lab, offset, site))
                    continue;
        survey_reopen(&survey, lab->head, lab->tail);
    }
    survey_free(&survey);
    for (size_t offset = 0; offset < lab->size && lab->runs < 2 * runs_max; offset++)
        if (offset < lab->head || offset + lab->tail >= lab->size)
            lower_integer(lab, offset, site);
    return site;
}
