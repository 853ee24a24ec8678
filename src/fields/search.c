// Which bytes of an input decide how much is allocated.
#include "fields/search.h"

#include <ctype.h>
#include <math.h>

#include "core/budget.h"
#include "fields/bits.h"

#define TAME_ENOUGH 256 // times less than the finding requested
#define TAME_VALUE 16
#define FAILURES_MAX 4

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

// A loop of small requests is stopped at the budget however large its count is, so no one byte
// seems to matter. This makes a whole integer small at once.
static void lower_integer(struct lab *lab, size_t offset, uint32_t site) {
    for (size_t length = 2; length <= 8 && offset + length <= lab->size; length *= 2)
        for (enum field_kind kind = FIELD_LITTLE; kind <= FIELD_BIG; kind++) {
            struct change change = {{kind, offset, length, 0, 8 * (unsigned)length, 0, 0},
                                    TAME_VALUE};
            const struct observation *seen =
                lab->baseline.is_over_budget && field_get(&change.field, lab->base) > 255
                    ? lab_try(lab, &change, 1)
                    : NULL;
            if (seen && !seen->is_over_budget && observation_bytes(seen, site) > 0)
                lab_adopt(lab);
        }
}

uint32_t search_tame(struct lab *lab) {
    uint32_t site = largest_site(&lab->baseline);
    double enough = observation_bytes(&lab->baseline, site) / TAME_ENOUGH;
    for (size_t offset = 0; offset < lab->size && lab->runs < lab->runs_max / 3;
         offset = lab_next_offset(lab, offset))
        while ((lab->baseline.is_over_budget || observation_bytes(&lab->baseline, site) > enough) &&
               !bits_taken(lab, offset) && lower_byte(lab, offset, site))
            continue;
    for (size_t offset = 0; offset < lab->size && lab->runs < lab->runs_max / 3 * 2;
         offset = lab_next_offset(lab, offset))
        lower_integer(lab, offset, site);
    return site;
}

static const struct observation *try_adding(struct lab *lab, const struct field *field,
                                            uint64_t amount) {
    return lab_try(lab, &(struct change){*field, field_get(field, lab->base) + amount}, 1);
}

// Adds `step`, and four and sixteen times that, and looks for a site that grows in proportion. The
// field's length changes on the way, which no fixed-width integer would take so steadily.
static bool grows_steadily(struct lab *lab, struct field *field, uint64_t step, double most_ratio) {
    struct observation middle = {0};
    observation_copy(&middle, try_adding(lab, field, 4 * step));
    const struct observation *low =
        lab_lead_site(lab, &middle) ? try_adding(lab, field, step) : NULL;
    double most = 0;
    for (size_t i = 0; low && i < middle.sites.count; i++) {
        uint32_t site = middle.sites.items[i].key;
        double growth = lab_growth(lab, &middle, site);
        if (growth > most && growth > 3.2 * lab_growth(lab, low, site) &&
            growth < most_ratio * lab_growth(lab, low, site)) {
            most = growth;
            field->site = site;
        }
    }
    free(middle.sites.items);
    field->unit = most / (double)(4 * step);
    const struct observation *seen = most > 0 ? try_adding(lab, field, 16 * step) : NULL;
    double high = seen ? lab_growth(lab, seen, field->site) : 0;
    return seen &&
           (high <= 0 ? field->kind == FIELD_DECIMAL
                      : (high > 3.2 * most || seen->is_over_budget) && high < most_ratio * most);
}

static bool find_decimal(struct lab *lab, size_t offset, struct field *field) {
    if (offset && isdigit(lab->base[offset - 1]))
        return false;
    *field = field_at(FIELD_DECIMAL, lab->base, lab->size, offset);
    return field->length &&
           grows_steadily(lab, field, budget_max(field_get(field, lab->base) / 4, 16), 17);
}

static bool find_varint(struct lab *lab, size_t offset, struct field *field) {
    for (enum field_kind kind = FIELD_VARINT; kind <= FIELD_VARINT_BIG; kind++) {
        *field = field_at(kind, lab->base, lab->size, offset);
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

static bool is_alone(const struct lab *lab, const struct field *field, size_t offset) {
    if (field->offset > offset || field->offset + field->length > lab->size)
        return false;
    for (size_t i = field->offset; i < field->offset + field->length; i++)
        if (bits_taken(lab, i) || (i != offset && lab->base[i]))
            return false;
    return true;
}

// A u32 that must be a power of two refuses every flip, but not a shift. Of the places that it
// could have, the right one makes a unit cost about a byte or more.
static bool find_power_of_two(struct lab *lab, size_t offset, struct field *field) {
    unsigned byte = lab->base[offset];
    if (__builtin_popcount(byte) != 1)
        return false;
    for (long place = 0; place < 8; place++) {
        long low = -8 * (3 - place / 2);
        *field = field_of_bits(place % 2 ? FIELD_BIG : FIELD_LITTLE, offset, low, low + 31);
        uint64_t value = is_alone(lab, field, offset) ? field_get(field, lab->base) : 0;
        const struct observation *seen = value >= 256 ? try_adding(lab, field, value) : NULL;
        if (!seen || !(field->site = lab_lead_site(lab, seen)))
            continue;
        field->unit = lab_growth(lab, seen, field->site) / (double)value;
        uint64_t next_byte = value / byte * 256 - value;
        if (field->unit > 0.9 &&
            fabs(lab_growth(lab, try_adding(lab, field, next_byte), field->site) /
                     (double)next_byte / field->unit -
                 1) < 0.2)
            return true;
    }
    return false;
}

static bool identify(struct bits *bits, size_t offset, struct field *field) {
    struct lab *lab = bits->lab;
    unsigned count;
    uint32_t site = bits_best_site(bits, offset, &count);
    bool is_whole = !bits_taken(lab, offset);
    if (!site || (is_whole && count < 5 && find_exponent(lab, offset, site, field)))
        return site;
    bool is_integer = bits_find_integer(bits, offset, site, field);
    struct field varint;
    if ((is_integer && field->bits > 8) || !is_whole || !find_varint(lab, offset, &varint))
        return is_integer;
    *field = varint;
    return true;
}

// A parser that rejects an input often requests something on its way out, at the same few sites
// for many bytes. So a pass gives up on a site after a few bytes that it couldn't explain.
struct scan {
    struct bits bits;
    LIST(struct site_bytes) dead_ends;
};

static void scan_byte(struct scan *scan, size_t offset, unsigned bit) {
    struct lab *lab = scan->bits.lab;
    const struct observation *seen = lab_try_byte(lab, offset, lab->base[offset] | bit);
    struct site_bytes lead = {lab_lead_site(lab, seen), 0};
    lead.bytes = observation_bytes(seen, lead.key);
    unsigned failures = 0;
    LIST_EACH (dead_end, &scan->dead_ends)
        failures += dead_end->key != lead.key       ? 0
                    : dead_end->bytes == lead.bytes ? FAILURES_MAX
                                                    : 1;
    if (!lead.key || failures >= FAILURES_MAX)
        return;
    size_t known = lab->fields.count;
    // Two bit fields may meet in one byte.
    for (struct field field; identify(&scan->bits, offset, &field);)
        LIST_ADD(&lab->fields, field);
    if (lab->fields.count == known)
        LIST_ADD(&scan->dead_ends, lead);
}

// The cheap passes come first. Rounding may hide a byte's lowest clear bit, but seldom a high one.
enum pass { PASS_DECIMAL, PASS_LOW_BIT, PASS_POWER_OF_TWO, PASS_HIGH_BIT, PASSES };

static void scan_at(struct scan *scan, enum pass pass, size_t offset) {
    struct lab *lab = scan->bits.lab;
    unsigned taken = bits_taken(lab, offset);
    unsigned clear = ~(lab->base[offset] | taken) & 0xff;
    struct field field;
    if (!taken && (pass == PASS_DECIMAL
                       ? find_decimal(lab, offset, &field)
                       : pass == PASS_POWER_OF_TWO && find_power_of_two(lab, offset, &field)))
        LIST_ADD(&lab->fields, field);
    else if (pass == PASS_LOW_BIT && clear)
        scan_byte(scan, offset, clear & -clear);
    else if (pass == PASS_HIGH_BIT && clear & 0xe0)
        scan_byte(scan, offset, clear & 0x40 ? 0x40 : clear & 0x20 ? 0x20 : 0x80);
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const struct field *)a)->offset, ((const struct field *)b)->offset);
}

size_t search_fields(struct lab *lab) {
    struct scan scan = {.bits = {.lab = lab}};
    size_t runs_max = lab->runs_max - lab->runs_max / 5; // the rest are for pushing
    size_t reached = 0;
    lab_find_noise(lab);
    for (enum pass pass = PASS_DECIMAL; pass < PASSES; pass++) {
        size_t limit = pass == PASS_DECIMAL ? lab->runs + runs_max / 4 : runs_max;
        size_t offset = 0;
        for (; offset < lab->size && lab->runs < limit && !lab_is_spent(lab);
             offset = lab_next_offset(lab, offset))
            scan_at(&scan, pass, offset);
        reached = pass == PASS_LOW_BIT ? offset : reached;
        scan.dead_ends.count = 0;
    }
    bits_free(&scan.bits);
    free(scan.dead_ends.items);
    LIST_SORT(&lab->fields, compare_places);
    return reached;
}
