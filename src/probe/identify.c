// What kind of field a byte belongs to.
#include "probe/identify.h"

#include <ctype.h>
#include <math.h>

#include "core/budget.h"
#include "probe/lengthen.h"

#define RATIO_MAX 17    // between the growths for one step and for four, if the field is squared
#define FACTOR_SPREAD 3 // between the factors by which an exponent's steps grow

static const struct observation *try_adding(struct experiment *experiment,
                                            const struct field *field, uint64_t amount) {
    return experiment_try(experiment,
                          &(struct change){*field, field_get(field, experiment->base) + amount}, 1);
}

// Adds `step`, and four and sixteen times that, and looks for a site that grows in proportion. The
// field's length changes on the way, which no fixed-width integer would take so steadily.
static bool grows_steadily(struct experiment *experiment, struct field *field, uint64_t step) {
    struct observation middle = {0};
    observation_copy(&middle, try_adding(experiment, field, 4 * step));
    const struct observation *low =
        experiment_lead_site(experiment, &middle) ? try_adding(experiment, field, step) : NULL;
    double most = 0;
    for (size_t i = 0; low && i < middle.sites.count; i++) {
        uint32_t site = middle.sites.items[i].key;
        double growth = experiment_growth(experiment, &middle, site);
        if (growth > most && growth > 3.2 * experiment_growth(experiment, low, site) &&
            growth < RATIO_MAX * experiment_growth(experiment, low, site)) {
            most = growth;
            field->site = site;
        }
    }
    free(middle.sites.items);
    field->unit = most / (double)(4 * step);
    const struct observation *seen = most > 0 ? try_adding(experiment, field, 16 * step) : NULL;
    double high = seen ? experiment_growth(experiment, seen, field->site) : 0;
    return seen &&
           (high <= 0 || ((high > 3.2 * most || seen->is_over_budget) && high < RATIO_MAX * most));
}

// A digit raises a site up to '9', and no further.
static bool is_digit(struct experiment *experiment, struct field *field) {
    struct observation low = {0};
    observation_copy(&low, experiment_try_byte(experiment, field->offset, '2'));
    const struct observation *high = experiment_try_byte(experiment, field->offset, '9');
    field->site = experiment_lead_site_from(experiment, &low, high);
    double most = observation_bytes(high, field->site);
    double least = observation_bytes(&low, field->site);
    free(low.sites.items);
    field->unit = (most - least) / ('9' - '2');
    return least > 0 && observation_bytes(experiment_try_byte(experiment, field->offset, '9' + 2),
                                          field->site) <= most;
}

// If a length encloses it, the parser refuses more digits until that is mended. Then only the
// digits that it has can show what it is.
bool identify_decimal(struct experiment *experiment, size_t offset, struct field *field) {
    while (offset && isdigit(experiment->base[offset]) && isdigit(experiment->base[offset - 1]))
        offset--;
    *field = field_at(FIELD_DECIMAL, experiment->base, experiment->size, offset);
    if (!field->length)
        return false;
    uint64_t value = field_get(field, experiment->base);
    uint64_t step = budget_max(value / 4, 16);
    if (grows_steadily(experiment, field, step))
        return true;
    if (value + 4 * step <= field_max_in_place(field) ||
        experiment_is_as_baseline(experiment, &experiment->seen))
        return false;
    return field->length > 1 ? lengthen_carries(experiment, field) : is_digit(experiment, field);
}

// Read in the wrong radix, a number is refused, or each further digit costs more or less for a
// unit.
static bool has_radix(struct experiment *experiment, struct field *field) {
    uint64_t step = budget_max(field_get(field, experiment->base), 1024) | 0x1ff;
    if (!grows_steadily(experiment, field, step))
        return false;
    const struct observation *seen = try_adding(experiment, field, 1021 * step);
    double unit = experiment_growth(experiment, seen, field->site) / (1021 * (double)step);
    return unit <= 0 || fabs(unit / field->unit - 1) < 0.2;
}

// The values that has_radix tries may all lack letters, which a decimal reader would stop at.
static bool reads_letters(struct experiment *experiment, const struct field *field) {
    uint64_t value = 0xfff;
    while (value <= field_get(field, experiment->base) && value < UINT64_MAX)
        value = value << 4 | 0xf;
    return experiment_growth(experiment,
                             experiment_try(experiment, &(struct change){*field, value}, 1),
                             field->site) > 0;
}

// Digits with a zero in front may be octal. Those, and digits among letters, may be hexadecimal.
bool identify_other_radix(struct experiment *experiment, size_t offset, struct field *field) {
    const uint8_t *data = experiment->base;
    size_t digits = field_at(FIELD_DECIMAL, data, experiment->size, offset).length;
    bool is_padded = digits > 1 && data[offset] == '0';
    *field = field_at(FIELD_OCTAL, data, experiment->size, offset);
    if (is_padded && field->length == digits && has_radix(experiment, field))
        return true;
    while (digits && offset && isxdigit(data[offset - 1]) &&
           !experiment_bits_taken(experiment, offset - 1))
        offset--;
    *field = field_at(FIELD_HEXADECIMAL, data, experiment->size, offset);
    return digits && (is_padded || field->length > digits) && field->length &&
           has_radix(experiment, field) && reads_letters(experiment, field);
}

// A varint of several bytes, which may start before `offset`. The longest reading is tried first.
static bool find_varint(struct experiment *experiment, size_t offset, struct field *field) {
    size_t start = offset;
    while (start && offset - start < 4 && experiment->base[start - 1] & 0x80 &&
           !experiment_bits_taken(experiment, start - 1))
        start--;
    for (; start <= offset; start++)
        for (enum field_kind kind = FIELD_VARINT; kind <= FIELD_VARINT_BIG; kind++) {
            *field = field_at(kind, experiment->base, experiment->size, start);
            if (field->length > 1 &&
                !experiment_bits_taken(experiment, start + field->length - 1) &&
                lengthen_carries(experiment, field))
                return true;
        }
    return false;
}

// Equal steps of an exponent, which may have a mantissa or flags below it, give growing steps.
static bool find_exponent(struct experiment *experiment, size_t offset, uint32_t site,
                          struct field *field) {
    unsigned byte = experiment->base[offset];
    for (unsigned step = 1; step <= 16 && byte + 3 * step < 256; step *= 2) {
        double bytes[4] = {observation_bytes(&experiment->baseline, site)};
        unsigned i = 1;
        for (; i < 4; i++) {
            bytes[i] =
                observation_bytes(experiment_try_byte(experiment, offset, byte + i * step), site);
            if (bytes[i] <= bytes[i - 1] ||
                (i > 1 && bytes[i] - bytes[i - 1] < 1.9 * (bytes[i - 1] - bytes[i - 2])))
                break;
        }
        if (i < 4)
            continue;
        // A length that shifts the parser onto other bytes gives growing steps too, but wild ones.
        double factor = (bytes[3] - bytes[2]) / (bytes[2] - bytes[1]);
        if (factor > FACTOR_SPREAD * (bytes[2] - bytes[1]) / (bytes[1] - bytes[0]))
            continue;
        *field = field_of_bytes(FIELD_EXPONENT, offset, 1);
        field->site = site;
        field->unit = step / log2(factor);
        return true;
    }
    return false;
}

static bool is_alone(const struct experiment *experiment, const struct field *field,
                     size_t offset) {
    if (field->offset > offset || field->offset + field->length > experiment->size)
        return false;
    for (size_t i = field->offset; i < field->offset + field->length; i++)
        if (experiment_bits_taken(experiment, i) || (i != offset && experiment->base[i]))
            return false;
    return true;
}

// A u32 that must be a power of two refuses every flip, but not a shift. Of the places that it
// could have, the right one makes a unit cost about a byte or more.
bool identify_power_of_two(struct experiment *experiment, size_t offset, struct field *field) {
    unsigned byte = experiment->base[offset];
    if (__builtin_popcount(byte) != 1)
        return false;
    for (long place = 0; place < 8; place++) {
        long low = -8 * (3 - place / 2);
        *field = field_of_bits(place % 2 ? FIELD_BIG : FIELD_LITTLE, offset, low, low + 31);
        uint64_t value =
            is_alone(experiment, field, offset) ? field_get(field, experiment->base) : 0;
        const struct observation *seen = value >= 256 ? try_adding(experiment, field, value) : NULL;
        if (!seen || !(field->site = experiment_lead_site(experiment, seen)))
            continue;
        field->unit = experiment_growth(experiment, seen, field->site) / (double)value;
        uint64_t next_byte = value / byte * 256 - value;
        if (field->unit > 0.9 &&
            fabs(experiment_growth(experiment, try_adding(experiment, field, next_byte),
                                   field->site) /
                     (double)next_byte / field->unit -
                 1) < 0.2)
            return true;
    }
    return false;
}

bool identify_byte(struct bits *bits, size_t offset, struct field *field) {
    struct experiment *experiment = bits->experiment;
    bool is_whole = !experiment_bits_taken(experiment, offset);
    if (is_whole && find_varint(experiment, offset, field))
        return true;
    unsigned count;
    uint32_t site = bits_best_site(bits, offset, &count);
    return site && ((is_whole && count < 5 && find_exponent(experiment, offset, site, field)) ||
                    bits_find_integer(bits, offset, site, field));
}
