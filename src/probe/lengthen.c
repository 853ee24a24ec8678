// Numbers that are as long as their value needs.
#include "probe/lengthen.h"

#include <math.h>

#include "core/budget.h"
#include "probe/links.h"

#define READINGS_MAX 32
#define START_BEFORE_MAX 4 // bytes by which a reading may start before the bits that were found
#define EFFORT 48          // the nth reading is tried with the likeliest EFFORT / n sets of links
#define EFFORT_AFTER 6     // more sets, once one has worked in part
#define STEPS 4
#define FIRST_STEP 5.3 // not round, so that codes which spell round numbers alike differ
#define STEP 16.3
#define BLIND_VALUE 20000 // past the small blocks of any pool

// A way to read a field, and a value of its present length that the parser accepts.
struct reading {
    struct change accepted;
    double bytes; // that the site then requests
};

static double bytes_for(struct experiment *experiment, const struct field *field, uint64_t value) {
    return observation_bytes(experiment_try(experiment, &(struct change){*field, value}, 1),
                             field->site);
}

bool lengthen_carries(struct experiment *experiment, struct field *field) {
    uint64_t radix = field->kind == FIELD_DECIMAL ? 10 : 128;
    uint64_t value = field_get(field, experiment->base);
    uint64_t step = radix;
    while (step <= value / radix)
        step *= radix;
    uint64_t low = budget_max(value / step, 1) * step + value % 2;
    low -= low + step > field_max_in_place(field) ? step : 0;
    struct observation before = {0};
    observation_copy(&before, experiment_try(experiment, &(struct change){*field, low}, 1));
    const struct observation *after =
        experiment_try(experiment, &(struct change){*field, low + step}, 1);
    field->site = experiment_lead_site_from(experiment, &before, after);
    double start = observation_bytes(&before, field->site);
    double growth = observation_bytes(after, field->site) - start;
    free(before.sites.items);
    field->unit = growth / (double)step;
    if (!field->site || start == 0)
        return false;
    // Just below the carry the lower bytes are full, and must be worth nearly the whole step. The
    // lowest of them must count too, or it isn't the field's.
    double share = (bytes_for(experiment, field, low + step - 2) - start) / growth;
    return share > 0.7 && share < 1.1 &&
           (step == radix || bytes_for(experiment, field, low + radix - 2) > start);
}

// Whether half of the accepted value costs about a half or a quarter as much, as it wouldn't if the
// byte packed an exponent. Such a byte may follow one step by chance.
static bool is_smooth(struct experiment *experiment, const struct reading *reading) {
    const struct field *field = &reading->accepted.field;
    uint64_t from = reading->accepted.value;
    for (uint64_t half = from / 2 - 2; half <= from / 2 + 2; half += 2)
        if (bytes_for(experiment, field, field_raised(field, from, (double)half)) <
            0.12 * reading->bytes)
            return false;
    return true;
}

// How many of STEPS ever larger values request what the short ones predict, in proportion or as a
// square. Breaking the budget counts for all the steps that are left.
static unsigned steps_followed(struct experiment *experiment, const struct reading *reading) {
    const struct field *field = &reading->accepted.field;
    uint64_t from = reading->accepted.value;
    uint64_t value = field_max_in_place(field);
    for (unsigned step = 0; step < STEPS; step++) {
        value =
            field_raised(field, from, (double)budget_max(value, from) * (step ? STEP : FIRST_STEP));
        struct change change = {*field, value};
        const struct observation *seen = experiment_try(experiment, &change, 1);
        double growth = experiment_bytes_of(experiment, seen, &change) - reading->bytes;
        double line = growth / (field->unit * (double)(value - from));
        double square = growth / reading->bytes / pow((double)value / (double)from, 2);
        // A run that was stopped shows only a part of its growth.
        if (seen->is_over_budget && line > (step ? 0.05 : 0.15) && line < 2.1)
            return step || is_smooth(experiment, reading) ? STEPS : 0;
        if (!(line > 0.75 && line < 2.1) && !(line > 1 && square > 0.5 && square < 2.1))
            return step != 1 || is_smooth(experiment, reading) ? step : 0;
        if (seen->is_over_budget || value == field_max(field) || value + 1 == field_max(field))
            return STEPS;
    }
    return STEPS;
}

// The largest value of the present length must raise the request, or the parser's own limit is
// lower and a longer field would be no use.
static bool try_in_place(struct experiment *experiment, struct field field,
                         struct reading *reading) {
    uint64_t value = field_get(&field, experiment->base);
    uint64_t most = field_max_in_place(&field);
    most -= (most ^ value) & 1;
    double bytes = bytes_for(experiment, &field, most);
    bool is_enough = experiment->seen.is_over_budget;
    uint64_t other = value > most / 2 ? (most / 4 | 1) ^ (~most & 1) : value;
    double less = other == value ? observation_bytes(&experiment->baseline, field.site)
                                 : bytes_for(experiment, &field, other);
    field.unit = (bytes - less) / (double)(most - other);
    *reading = (struct reading){{field, most}, bytes};
    return bytes > less && !is_enough;
}

static bool is_free_around(const struct experiment *experiment, const struct field *reading,
                           const struct field *found) {
    for (size_t i = reading->offset; i < reading->offset + reading->length; i++)
        if (!field_overlaps(found, i, 1) && experiment_bits_taken(experiment, i) &&
            reading->kind != FIELD_DECIMAL)
            return false;
    return true;
}

static size_t list_readings(struct experiment *experiment, const struct field *found,
                            struct reading *readings) {
    if (field_can_grow(found))
        return try_in_place(experiment, *found, readings);
    size_t count = 0;
    for (size_t back = 0; back <= START_BEFORE_MAX && back <= found->offset; back++)
        for (struct field field = {.site = found->site};
             count < READINGS_MAX &&
             field_next_reading(&field, experiment->base, experiment->size, found->offset - back);)
            if (field.offset + field.length >= found->offset + found->length &&
                (field.length <= found->length + 1 || field.kind == FIELD_DECIMAL) &&
                is_free_around(experiment, &field, found))
                count += try_in_place(experiment, field, &readings[count]);
    return count;
}

// The reading that has gone furthest so far, and the guess of links that it needed.
struct best {
    const struct reading *reading;
    unsigned steps;
    size_t guess;
};

// Different codes agree on some lengths, and wrong links can suit one length by chance. So the
// search goes on until a reading has followed all the steps.
static void try_readings(struct experiment *experiment, const struct reading *readings,
                         size_t count, size_t guess, struct best *best) {
    for (size_t i = 0; i < count && best->steps < STEPS; i++) {
        unsigned steps = steps_followed(experiment, &readings[i]);
        if (steps > best->steps)
            *best = (struct best){&readings[i], steps, guess};
    }
}

// Replaces `best` if a reading does better with links, and then leaves those in the experiment.
static void try_with_links(struct experiment *experiment, const struct reading *readings,
                           size_t count, struct best *best) {
    struct candidates candidates;
    unsigned steps_without = best->steps;
    uint32_t codes = 0;
    for (size_t i = 0; i < count; i++)
        if (readings[i].accepted.field.code)
            codes |= 1U << (readings[i].accepted.field.code - prefix_codes);
    links_find_candidates(&candidates, experiment, &readings->accepted, codes);
    for (size_t guess = 0, effort = EFFORT;
         best->steps < STEPS && guess < effort && links_guess(&candidates, guess); guess++) {
        try_readings(experiment, readings, budget_min(count, EFFORT / (guess + 1)), guess, best);
        effort = best->steps ? budget_min(effort, best->guess + EFFORT_AFTER) : effort;
    }
    if (best->steps == steps_without) {
        links_drop(&candidates);
        return;
    }
    const struct change *accepted = &best->reading->accepted;
    const struct field *field = &accepted->field;
    double first = (double)field_max_in_place(field) * FIRST_STEP;
    double last = first * pow(STEP, best->steps - 1);
    links_guess(&candidates, best->guess);
    links_keep(&candidates,
               (struct change[]){{*field, field_raised(field, accepted->value, first)},
                                 {*field, field_raised(field, accepted->value, last)}});
}

// Whether the field is a whole byte that acts as a plain number up to this value.
static bool is_plain_up_to(struct experiment *experiment, const struct field *field,
                           uint64_t value) {
    double rise = (double)value - (double)field_get(field, experiment->base);
    if (field->bits != 8 || rise <= 0)
        return false;
    double growth =
        bytes_for(experiment, field, value) - observation_bytes(&experiment->baseline, field->site);
    return fabs(growth - rise * field->unit) <= 0.1 * rise * field->unit;
}

// Drops the readings that start at a plain byte, and would need a second byte for one of its
// values. They could seem right, by spilling into a neighbour that multiplies it. Returns how many
// are left.
static size_t drop_if_plain(struct experiment *experiment, const struct field *field,
                            struct reading *readings, size_t count) {
    static const uint64_t values[] = {255, 144, 100}; // the lower ones, for a parser with a limit
    uint64_t most = 0;
    for (size_t i = 0; count && !most && i < COUNT_OF(values); i++)
        most = is_plain_up_to(experiment, field, values[i]) ? values[i] : 0;
    // Before a byte of 1, a varint reads the same as a plain byte.
    bool may_be_varint =
        field->offset + 1 < experiment->size && experiment->base[field->offset + 1] == 1;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct field *reading = &readings[i].accepted.field;
        if (reading->offset < field->offset || field_max_in_place(reading) >= most ||
            (may_be_varint && reading->kind == FIELD_VARINT))
            readings[kept++] = readings[i];
    }
    return kept;
}

// One step may be chance, for a byte that fitted no line to begin with. A binary number in a text
// file is so unlikely that it must follow them all.
static unsigned steps_needed(const struct experiment *experiment, const struct field *found,
                             const struct field *reading) {
    if (reading->kind != FIELD_DECIMAL &&
        experiment_is_text(experiment, (struct range){0, experiment->size}))
        return STEPS;
    return found->kind == FIELD_PACKED ? 2 : 1;
}

bool lengthen_field(struct experiment *experiment, struct field *field) {
    struct reading readings[READINGS_MAX];
    size_t count =
        drop_if_plain(experiment, field, readings, list_readings(experiment, field, readings));
    struct best best = {0};
    try_readings(experiment, readings, count, 0, &best);
    if (best.steps < STEPS && count)
        try_with_links(experiment, readings, count, &best);
    bool is_found =
        best.steps && best.steps >= steps_needed(experiment, field, &best.reading->accepted.field);
    if (is_found)
        *field = best.reading->accepted.field;
    return is_found;
}

bool lengthen_blindly(struct experiment *experiment, size_t offset, struct field *field) {
    for (*field = (struct field){0};
         field_next_reading(field, experiment->base, experiment->size, offset);) {
        if (field_max_in_place(field) >= BLIND_VALUE || field->kind == FIELD_DECIMAL ||
            !is_free_around(experiment, field, &(struct field){0}))
            continue;
        uint64_t before = field_get(field, experiment->base);
        uint64_t value = field_raised(field, before, BLIND_VALUE);
        const struct observation *seen =
            experiment_try(experiment, &(struct change){*field, value}, 1);
        field->site = experiment_lead_site(experiment, seen);
        field->unit = experiment_growth(experiment, seen, field->site) / (double)(value - before);
        struct reading reading = {{*field, value}, observation_bytes(seen, field->site)};
        if (field->unit > 0.4 && steps_followed(experiment, &reading) == STEPS)
            return true;
    }
    return false;
}
