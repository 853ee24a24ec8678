// The lengths and offsets that must rise when a field gets longer.
#include "probe/links.h"

#include <ctype.h>
#include <math.h>

#include "core/budget.h"

#define NEAR_FIELD 32768 // candidates are sought this far from the field, and from the file's ends
#define NEAR_END 4096
#define HEADER_MAX 16 // bytes before a length that it may count too, or after it that it may not
#define SIBLINGS_MAX 64
#define BELIEF_MIN (-4)
#define BELIEF_IF_HARMLESS (-1.5) // a lenient length is needed, and a wrong one does little harm
#define BELIEF_SURE 2
#define GROWTH_USUAL 8 // the most bytes by which a field gets longer before the budget breaks

struct end {
    size_t offset;
    size_t source; // the lowest byte of the length that gave it, which it is no evidence for
};

struct inquiry {
    const struct experiment *experiment;
    const struct field *field;
    uint32_t codes;        // as in links_find_candidates
    LIST(struct end) ends; // of the file, and of what probably encloses the field
};

// Where the bytes that it counts would start. Text has a separator before them.
static size_t body_of(const struct field *number) {
    return number->offset + number->length + (number->kind == FIELD_DECIMAL);
}

static bool is_an_end(const struct inquiry *inquiry, const struct field *number, uint64_t offset) {
    LIST_EACH (end, &inquiry->ends)
        if (end->offset == offset && end->source != field_lowest_byte(number))
            return true;
    return false;
}

// Whether more records of this one's shape, each with a tag of `gap` bytes, fill the space from
// `offset` exactly to a known end.
static bool has_siblings(const struct inquiry *inquiry, const struct field *length, uint64_t offset,
                         size_t gap) {
    const struct experiment *experiment = inquiry->experiment;
    for (unsigned count = 0; count < SIBLINGS_MAX && offset + gap < experiment->size; count++) {
        struct field next =
            field_moved(length, experiment->base, experiment->size, (size_t)offset + gap);
        uint64_t value = next.length ? field_get(&next, experiment->base) : UINT64_MAX;
        // An empty record counts only with a tag, or any run of zeros would pass for records.
        if (value > experiment->size || (!value && (!gap || !experiment->base[offset])))
            return false;
        offset = body_of(&next) + value;
        if (is_an_end(inquiry, length, offset))
            return true;
    }
    return false;
}

static bool is_wide(const struct field *number) {
    return number->kind <= FIELD_BIG && number->length > 1;
}

// How much the number's being so small says, since any byte is small but few runs of four are. A
// format seldom has two kinds of varint, and a letter is more often a tag than a length.
static double belief_from_form(const struct inquiry *inquiry, const struct field *number) {
    const uint8_t *first = inquiry->experiment->base + number->offset;
    double belief = number->kind == FIELD_DECIMAL ? -0.5
                    : !is_wide(number)            ? (number->length > 1 ? -1.6 : -2.4)
                    : number->length == 2         ? -0.7
                    : number->length == 3         ? 0.8
                                                  : 1.5;
    if (number->length > 1 && number->length < 4)
        belief -= 0.4 * log(fmax((double)inquiry->experiment->size / 256, 1));
    if (number->code)
        belief -= inquiry->codes >> (number->code - prefix_codes) & 1 ? 1.3 : 2.6;
    if (experiment_is_idle(inquiry->experiment, number->offset))
        belief -= 3;
    if (isalpha(*first) && !is_wide(number))
        belief -= number->offset && isalpha(first[-1]) ? 1.8 : 1;
    return belief;
}

// How much the place where it would end says, for a number before the field.
static double belief_from_end(struct inquiry *inquiry, const struct field *number, uint64_t value,
                              uint64_t *end) {
    const struct field *field = inquiry->field;
    *end = body_of(number) + value;
    if ((*end > field->offset && is_an_end(inquiry, number, *end)) ||
        *end == field->offset + field->length || *end == body_of(field))
        return 4.5;
    for (size_t gap = 0; gap <= 8 && *end > field->offset; gap = gap ? 2 * gap : 1)
        if (has_siblings(inquiry, number, *end, gap))
            return 4;
    // It may count from its own start, from the file's, or from after a tag or a separator.
    const uint64_t others[] = {number->offset + value, value, *end + 1, *end + 2, *end + 4};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] > field->offset && is_an_end(inquiry, number, others[i])) {
            *end = others[i];
            return 2;
        }
    return *end > field->offset
               ? (*end <= inquiry->experiment->size || value > field->offset ? 0 : -1)
           : *end + 4 > field->offset ? -1
                                      : -3;
}

// Readings that share a lowest byte are mended alike, so only the likeliest of them is kept.
static void add_candidate(struct candidates *candidates, struct candidate candidate) {
    for (size_t i = candidates->list.count; i-- && i + 16 > candidates->list.count;) {
        struct candidate *other = &candidates->list.items[i];
        if (field_lowest_byte(&other->link.field) == field_lowest_byte(&candidate.link.field)) {
            *other = candidate.belief > other->belief ? candidate : *other;
            return;
        }
    }
    LIST_ADD(&candidates->list, candidate);
}

static void consider(struct candidates *candidates, struct inquiry *inquiry, struct field number) {
    const struct experiment *experiment = inquiry->experiment;
    const struct field *field = inquiry->field;
    size_t after = number.offset + number.length;
    if (!number.length || after > experiment->size ||
        field_overlaps(field, number.offset, number.length) ||
        experiment_bits_taken(experiment, field_lowest_byte(&number)))
        return;
    uint64_t value = field_get(&number, experiment->base);
    if (!value || value > experiment->size)
        return;
    struct candidate candidate = {
        {number, 0, field->offset + 1}, belief_from_form(inquiry, &number), false, false};
    if (number.offset < field->offset) {
        uint64_t end;
        if (after + value + HEADER_MAX <= field->offset)
            return;
        candidate.link.from = after;
        double evidence = belief_from_end(inquiry, &number, value, &end);
        candidate.belief += evidence;
        if (evidence > 0 && candidate.belief > 0 && !is_an_end(inquiry, &number, end))
            LIST_ADD(&inquiry->ends, {(size_t)end, field_lowest_byte(&number)});
    } else {
        // After the field, it is an offset that points past it, or a length that reaches back.
        if (value <= field->offset && value < number.offset - field->offset)
            return;
        candidate.belief += value == experiment->size || value == number.offset ? 2
                            : value > field->offset                             ? -1
                                                                                : -2;
    }
    if (candidate.belief > BELIEF_MIN)
        add_candidate(candidates, candidate);
}

static void consider_all_at(struct candidates *candidates, struct inquiry *inquiry, size_t offset) {
    const struct experiment *experiment = inquiry->experiment;
    for (size_t length = 4; length > 1; length--)
        for (enum field_kind kind = FIELD_LITTLE; kind <= FIELD_BIG; kind++)
            if (length != 3 || offset < inquiry->field->offset)
                consider(candidates, inquiry, field_of_bytes(kind, offset, length));
    for (struct field number = {0};
         field_next_reading(&number, experiment->base, experiment->size, offset);)
        consider(candidates, inquiry, number);
}

// Two numbers that share a byte can't both be links, and a format seldom has two byte orders.
static void weigh_rivals(struct candidates *candidates) {
    const struct field *leader = NULL;
    LIST_EACH (candidate, &candidates->list) {
        const struct field *number = &candidate->link.field;
        for (const struct candidate *rival = candidates->list.items; rival < candidate; rival++)
            if (!rival->is_harmless && rival->belief > 0 &&
                field_overlaps(&rival->link.field, number->offset, number->length)) {
                candidate->belief -= rival->belief;
                candidate->is_harmless = false;
            }
        if (leader && is_wide(number) && leader->kind != number->kind)
            candidate->belief -= 1.2;
        if (!leader && is_wide(number) && !candidate->is_harmless && candidate->belief > 0)
            leader = number;
    }
}

static int compare_beliefs(const void *a, const void *b) {
    return COMPARE(((const struct candidate *)b)->belief, ((const struct candidate *)a)->belief);
}

static double certainty(const struct candidate *candidate) {
    return candidate->is_harmless ? INFINITY : fabs(candidate->belief);
}

static int compare_certainty(const void *a, const void *b) {
    return COMPARE(certainty(a), certainty(b));
}

static double surprise(const struct candidates *candidates, unsigned guess) {
    double sum = 0;
    for (unsigned i = 0; i < UNSURE_MAX; i++)
        sum += guess >> i & 1 ? certainty(&candidates->list.items[i]) : 0;
    return sum;
}

static int compare_guesses(const void *a, const void *b, void *candidates) {
    return COMPARE(surprise(candidates, *(const uint16_t *)a),
                   surprise(candidates, *(const uint16_t *)b));
}

static void find_candidates(struct candidates *candidates, const struct field *field,
                            uint32_t codes) {
    const struct experiment *experiment = candidates->experiment;
    struct inquiry inquiry = {experiment, field, codes, {0}};
    LIST_ADD(&inquiry.ends, {experiment->size, SIZE_MAX});
    LIST_EACH (checksum, &experiment->structure.checksums)
        LIST_ADD(&inquiry.ends, {checksum->end, SIZE_MAX});
    for (size_t offset = 0; offset < experiment->size; offset++)
        if (offset < NEAR_END || offset + NEAR_END >= experiment->size ||
            (offset + NEAR_FIELD > field->offset && offset < field->offset + NEAR_FIELD))
            consider_all_at(candidates, &inquiry, offset);
    free(inquiry.ends.items);
    LIST_SORT(&candidates->list, compare_beliefs);
    candidates->list.count = budget_min(candidates->list.count, CANDIDATES_MAX);
}

// A harmless candidate is always mended, in case the parser is lenient about it. That isn't safe if
// mending would make it longer, and so move what follows. Such a one is doubted instead.
static void try_raising(struct experiment *experiment, struct candidate *candidate,
                        const struct change *accepted, double bytes) {
    const struct field *number = &candidate->link.field;
    uint64_t value = field_get(number, experiment->base);
    uint64_t room = field_max_in_place(number) - value;
    const struct change changes[] = {*accepted, {*number, value + budget_min(room, 2)}};
    if (observation_bytes(experiment_try(experiment, changes, 2), accepted->field.site) != bytes)
        return;
    candidate->is_harmless = room >= GROWTH_USUAL;
    candidate->belief -= room && !candidate->is_harmless ? BELIEF_SURE : 0;
}

void links_find_candidates(struct candidates *candidates, struct experiment *experiment,
                           const struct change *accepted, uint32_t codes) {
    *candidates = (struct candidates){.experiment = experiment,
                                      .known_count = experiment->structure.links.count};
    find_candidates(candidates, &accepted->field, codes);
    double bytes = observation_bytes(experiment_try(experiment, accepted, 1), accepted->field.site);
    LIST_EACH (candidate, &candidates->list)
        if (candidate->belief > (is_wide(&candidate->link.field) ? BELIEF_IF_HARMLESS : 0))
            try_raising(experiment, candidate, accepted, bytes);
    weigh_rivals(candidates);
    LIST_SORT(&candidates->list, compare_certainty);
    size_t doubts = 0;
    LIST_EACH (candidate, &candidates->list)
        doubts += !candidate->is_harmless;
    while (candidates->guess_count < 1U << budget_min(doubts, UNSURE_MAX)) {
        candidates->guesses[candidates->guess_count] = (uint16_t)candidates->guess_count;
        candidates->guess_count++;
    }
    qsort_r(candidates->guesses, candidates->guess_count, sizeof *candidates->guesses,
            compare_guesses, candidates);
}

static void use_chosen(struct candidates *candidates) {
    link_list *links = &candidates->experiment->structure.links;
    links->count = candidates->known_count;
    LIST_EACH (candidate, &candidates->list)
        if (candidate->is_chosen && links->count < LINKS_MAX)
            LIST_ADD(links, candidate->link);
}

bool links_guess(struct candidates *candidates, size_t index) {
    if (index >= candidates->guess_count)
        return false;
    for (size_t i = 0; i < candidates->list.count; i++) {
        struct candidate *candidate = &candidates->list.items[i];
        bool is_reversed = i < UNSURE_MAX && candidates->guesses[index] >> i & 1;
        candidate->is_chosen = candidate->is_harmless || (candidate->belief > 0) != is_reversed;
    }
    use_chosen(candidates);
    return true;
}

// A length around two fields is found for each of them, and becomes one link that spans both.
static void merge_repeats(link_list *links) {
    size_t kept = 0;
    LIST_EACH (link, links) {
        struct link *same = links->items;
        while (same < links->items + kept &&
               field_lowest_byte(&same->field) != field_lowest_byte(&link->field))
            same++;
        if (same == links->items + kept)
            links->items[kept++] = *link;
        same->from = budget_min(same->from, link->from);
        same->to = budget_max(same->to, link->to);
    }
    links->count = kept;
}

// Whether each change requests the same as it did, and the target exits as well as it did.
static bool does_as_well(struct experiment *experiment, const struct change *changes,
                         const struct observation *was) {
    for (size_t i = 0; i < 2; i++) {
        const struct observation *seen = experiment_try(experiment, &changes[i], 1);
        if (experiment_bytes_of(experiment, seen, &changes[i]) !=
                experiment_bytes_of(experiment, &was[i], &changes[i]) ||
            (seen->status && !was[i].status))
            return false;
    }
    return true;
}

void links_keep(struct candidates *candidates, const struct change lengthened[2]) {
    struct experiment *experiment = candidates->experiment;
    struct observation was[2] = {0};
    for (size_t i = 0; i < 2; i++)
        observation_copy(&was[i], experiment_try(experiment, &lengthened[i], 1));
    LIST_EACH (candidate, &candidates->list) {
        if (!candidate->is_chosen || (candidate->belief >= BELIEF_SURE && !candidate->is_harmless))
            continue;
        candidate->is_chosen = false;
        use_chosen(candidates);
        candidate->is_chosen = !does_as_well(experiment, lengthened, was);
    }
    use_chosen(candidates);
    merge_repeats(&experiment->structure.links);
    free(was[0].sites.items);
    free(was[1].sites.items);
    free(candidates->list.items);
}

void links_drop(struct candidates *candidates) {
    candidates->experiment->structure.links.count = candidates->known_count;
    free(candidates->list.items);
}
