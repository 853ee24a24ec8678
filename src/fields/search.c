// Which bytes of an input decide how much is allocated.
#include "fields/search.h"

#include <ctype.h>
#include <math.h>

#include "core/budget.h"
#include "fields/bits.h"

#define TAME_ENOUGH 256 // times less than the finding requested

static uint32_t largest_site(const struct observation *observation) {
    const struct site_bytes *largest = observation->sites.items;
    LIST_EACH (site, &observation->sites)
        largest = site->bytes > largest->bytes ? site : largest;
    return largest ? largest->key : 0;
}

static bool lower_byte(struct lab *lab, size_t offset, uint32_t site) {
    unsigned byte = lab->base[offset];
    const unsigned lower[] = {isdigit((int)byte) ? '0' : byte >> 4, byte & 0x80 ? 0x80 : byte / 2};
    for (size_t i = 0; i < COUNT_OF(lower); i++) {
        double bytes =
            lower[i] == byte ? 0 : observation_bytes(lab_try_byte(lab, offset, lower[i]), site);
        if (bytes > 0 && bytes < 0.7 * observation_bytes(&lab->baseline, site)) {
            lab_adopt(lab);
            return true;
        }
    }
    return false;
}

uint32_t search_tame(struct lab *lab) {
    uint32_t site = largest_site(&lab->baseline);
    double enough = observation_bytes(&lab->baseline, site) / TAME_ENOUGH;
    for (size_t offset = 0; offset < lab->size && lab->runs < lab->runs_max / 2;
         offset = lab_next_offset(lab, offset))
        while ((lab->baseline.is_over_budget || observation_bytes(&lab->baseline, site) > enough) &&
               !bits_taken(lab, offset) && lower_byte(lab, offset, site))
            continue;
    return site;
}

static const struct observation *try_adding(struct lab *lab, const struct field *field,
                                            uint64_t amount) {
    return lab_try(lab, &(struct change){*field, field_get(field, lab->base) + amount}, 1);
}

// Adds `step`, and then four and sixteen times that. Each of these changes the field's length at
// some point, which no fixed-width integer would take for the same steady growth.
static bool grows_steadily(struct lab *lab, struct field *field, uint64_t step, double most_ratio) {
    const struct observation *seen = try_adding(lab, field, 4 * step);
    if (!field->site)
        field->site = lab_lead_site(lab, seen);
    double middle = lab_growth(lab, seen, field->site);
    if (middle <= 0)
        return false;
    double low = lab_growth(lab, try_adding(lab, field, step), field->site);
    field->unit = middle / (double)(4 * step);
    if (middle < 3.2 * low || middle > most_ratio * low)
        return false;
    seen = try_adding(lab, field, 16 * step);
    double high = lab_growth(lab, seen, field->site);
    return high <= 0 ? field->kind == FIELD_DECIMAL
                     : (high > 3.2 * middle || seen->is_over_budget) && high < most_ratio * middle;
}

static bool find_decimal(struct lab *lab, size_t offset, struct field *field) {
    if (offset && isdigit(lab->base[offset - 1]))
        return false;
    *field = field_at(FIELD_DECIMAL, lab->base, lab->size, offset);
    return field->length &&
           grows_steadily(lab, field, budget_max(field_get(field, lab->base) / 4, 16), 17);
}

static bool find_varint(struct lab *lab, size_t offset, uint32_t site, struct field *field) {
    for (enum field_kind kind = FIELD_VARINT; kind <= FIELD_VARINT_BIG; kind++) {
        *field = field_at(kind, lab->base, lab->size, offset);
        field->site = site;
        if (field->length &&
            grows_steadily(lab, field, (uint64_t)64 << 7 * (field->length - 1), 4.8))
            return true;
    }
    return false;
}

// Equal steps of an exponent, which may have a mantissa or flags below it, give growing steps.
static bool find_exponent(struct lab *lab, size_t offset, uint32_t site, struct field *field) {
    unsigned byte = lab->base[offset];
    for (unsigned step = 1; step <= 16 && byte + 3 * step < 256; step *= 2) {
        double bytes[4] = {observation_bytes(&lab->baseline, site)};
        unsigned i = 1;
        for (; i < 4; i++) {
            bytes[i] = observation_bytes(lab_try_byte(lab, offset, byte + i * step), site);
            if (bytes[i] <= bytes[i - 1] ||
                (i > 1 && bytes[i] - bytes[i - 1] < 1.9 * (bytes[i - 1] - bytes[i - 2])))
                break;
        }
        if (i < 4)
            continue;
        *field = (struct field){FIELD_EXPONENT,
                                offset,
                                1,
                                0,
                                8,
                                site,
                                step / log2((bytes[3] - bytes[2]) / (bytes[2] - bytes[1]))};
        return true;
    }
    return false;
}

// Returns whether the byte holds any field. Two bit fields may meet in it.
static bool explain(struct bits *bits, size_t offset) {
    struct lab *lab = bits->lab;
    for (size_t known = lab->fields.count;;) {
        unsigned count;
        uint32_t site = bits_best_site(bits, offset, &count);
        struct field field;
        bool is_whole = !bits_taken(lab, offset);
        if (!site || !((is_whole && ((count < 5 && find_exponent(lab, offset, site, &field)) ||
                                     find_varint(lab, offset, site, &field))) ||
                       bits_find_integer(bits, offset, site, &field)))
            return lab->fields.count > known;
        LIST_ADD(&lab->fields, field);
    }
}

// A parser that rejects an input often requests something on its way out. That is the same for
// many bytes, so it is looked into only once.
struct scan {
    struct bits bits;
    LIST(struct site_bytes) dead_ends;
};

static void scan_byte(struct scan *scan, size_t offset, bool is_second_pass) {
    struct lab *lab = scan->bits.lab;
    struct field field;
    if (!is_second_pass && !bits_taken(lab, offset) && find_decimal(lab, offset, &field))
        LIST_ADD(&lab->fields, field);
    unsigned byte = lab->base[offset];
    unsigned clear = ~(byte | bits_taken(lab, offset)) & 0xff;
    // First the lowest bit that is clear; then a high one, which rounding is less likely to hide.
    unsigned bit = !is_second_pass ? clear & -clear
                   : clear & 0x40  ? 0x40
                   : clear & 0x20  ? 0x20
                                   : clear & 0x80;
    if (!bit)
        return;
    const struct observation *seen = lab_try_byte(lab, offset, byte | bit);
    struct site_bytes lead = {lab_lead_site(lab, seen), 0};
    lead.bytes = observation_bytes(seen, lead.key);
    LIST_EACH (dead_end, &scan->dead_ends)
        if (dead_end->key == lead.key && dead_end->bytes == lead.bytes)
            return;
    if (lead.key && !explain(&scan->bits, offset))
        LIST_ADD(&scan->dead_ends, lead);
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const struct field *)a)->offset, ((const struct field *)b)->offset);
}

size_t search_fields(struct lab *lab) {
    struct scan scan = {.bits = {.lab = lab}};
    size_t runs_max = lab->runs_max - lab->runs_max / 5; // the rest are for pushing
    size_t reached = 0;
    lab_find_noise(lab);
    for (; reached < lab->size && lab->runs < runs_max && !lab_is_spent(lab);
         reached = lab_next_offset(lab, reached))
        scan_byte(&scan, reached, false);
    for (size_t offset = 0; offset < lab->size && lab->runs < runs_max && !lab_is_spent(lab);
         offset = lab_next_offset(lab, offset))
        scan_byte(&scan, offset, true);
    bits_free(&scan.bits);
    free(scan.dead_ends.items);
    LIST_SORT(&lab->fields, compare_places);
    return reached;
}
