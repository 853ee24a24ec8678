// Finds integers by flipping bits. A bit's weight is the number of bytes that setting it adds to a
// site's requests. A chain is a run of bits whose weights double. It is the part of an integer that
// shows; the functions named true_low and true_high then work out where the integer really ends.
#include "probe/bits.h"

#include <math.h>

#define CHAIN_MIN 3
#define GAP_MAX 3

struct flip {
    size_t position;
    struct observation observation;
};

// `low` and `high` count bits from bit 0 of the byte at `base`, in the byte order of `kind`.
struct chain {
    enum field_kind kind;
    size_t base;
    uint32_t site;
    long low;
    long high;
    unsigned count;
    double unit; // the weight that bit 0 would have, worked out from the highest bit that ran to
                 // the end
};

static bool is_free(const struct experiment *experiment, size_t position) {
    return position / 8 < experiment->size &&
           !(experiment_bits_taken(experiment, position / 8) >> position % 8 & 1);
}

static bool is_set(const struct experiment *experiment, size_t position) {
    return experiment->base[position / 8] >> position % 8 & 1;
}

static const struct observation *flipped(struct bits *bits, size_t position) {
    LIST_EACH (flip, &bits->flips)
        if ((*flip)->position == position)
            return &(*flip)->observation;
    struct flip *flip = memory_zeroed(1, sizeof *flip);
    flip->position = position;
    observation_copy(&flip->observation, experiment_try_byte(bits->experiment, position / 8,
                                                             bits->experiment->base[position / 8] ^
                                                                 1U << position % 8));
    LIST_ADD(&bits->flips, flip);
    return &flip->observation;
}

// The bit's weight, or 0 if the parser doesn't reach the site once the bit is flipped.
static double weight_of(struct bits *bits, size_t position, uint32_t site) {
    if (!is_free(bits->experiment, position))
        return 0;
    const struct observation *observation = flipped(bits, position);
    double growth = observation_bytes(observation, site) > 0
                        ? experiment_growth(bits->experiment, observation, site)
                        : 0;
    return is_set(bits->experiment, position) ? -growth : growth;
}

// Whether the weight about doubles with each of `steps` bits. It may also grow four times, as it
// does when a field is squared. If the budget stopped the run, only part of the growth showed, so
// any rise counts.
static bool doubles(double lower, double upper, long steps, bool was_stopped) {
    double ratio = lower > 0 && upper > 0 ? pow(upper / lower, 1 / (double)steps) : 0;
    return ratio > (was_stopped ? 1 : 1.6) && ratio < 4.2;
}

// Lengthens the chain in one direction, across gaps of up to GAP_MAX bits. Gaps come from bits that
// are already set: clearing one may make the value too small for the parser to accept.
static void extend(struct bits *bits, struct chain *chain, long direction, long limit) {
    long *end = direction > 0 ? &chain->high : &chain->low;
    for (long index = *end + direction;
         index != limit && labs(index - *end) <= GAP_MAX && chain->high - chain->low < 63;
         index += direction) {
        size_t position = field_bit(chain->kind, chain->base, index);
        if (!is_free(bits->experiment, position) ||
            (direction > 0 &&
             flipped(bits, field_bit(chain->kind, chain->base, *end))->is_over_budget))
            return;
        double here = weight_of(bits, position, chain->site);
        double there = weight_of(bits, field_bit(chain->kind, chain->base, *end), chain->site);
        bool was_stopped = flipped(bits, position)->is_over_budget;
        if (direction > 0 ? doubles(there, here, index - *end, was_stopped)
                          : doubles(here, there, *end - index, false)) {
            *end = index;
            chain->count++;
            if (direction > 0 && !was_stopped)
                chain->unit = ldexp(here, (int)-index);
        } else if (!is_set(bits->experiment, position) || here > there) {
            return;
        }
    }
}

static struct chain best_in_byte(struct bits *bits, size_t offset, uint32_t site) {
    struct chain best = {0};
    for (long bit = 0; bit < 8; bit++) {
        double weight = weight_of(bits, 8 * offset + (size_t)bit, site);
        struct chain chain = {FIELD_LITTLE, offset, site, bit, bit, 1, ldexp(weight, (int)-bit)};
        if (weight <= 0)
            continue;
        extend(bits, &chain, 1, 8);
        if (chain.count > best.count)
            best = chain;
    }
    return best;
}

uint32_t bits_best_site(struct bits *bits, size_t offset, unsigned *count) {
    struct chain best = {0};
    for (size_t position = 8 * offset; position < 8 * offset + 8; position++) {
        uint32_t site = is_free(bits->experiment, position)
                            ? experiment_lead_site(bits->experiment, flipped(bits, position))
                            : 0;
        struct chain chain = site ? best_in_byte(bits, offset, site) : best;
        if (chain.count > best.count || (chain.count == best.count && chain.unit > best.unit))
            best = chain;
    }
    *count = best.count;
    return best.site;
}

// Whether the bits from `low` up to the chain belong to its integer. If they do, setting them all
// raises the site's bytes, but by little more than the weight of the chain's lowest bit.
static bool is_low_part(struct experiment *experiment, const struct chain *chain, long low) {
    struct field below = field_of_bits(chain->kind, chain->base, low, chain->low - 1);
    double none =
        observation_bytes(experiment_try(experiment, &(struct change){below, 0}, 1), chain->site);
    double all = observation_bytes(
        experiment_try(experiment, &(struct change){below, field_max(&below)}, 1), chain->site);
    return all > none && (none == 0 || all - none < 4.2 * ldexp(chain->unit, (int)chain->low));
}

// Where the integer starts. Its low bits may have no weight singly, because the parser rounds sizes
// or takes small blocks from a pool. Flags that share the byte have no weight either. Setting all
// the bits at once tells the two apart, since flags still change nothing then.
static long true_low(struct bits *bits, const struct chain *chain) {
    struct experiment *experiment = bits->experiment;
    long low = chain->low & ~7L;
    double least = weight_of(bits, field_bit(chain->kind, chain->base, chain->low), chain->site);
    for (long index = low; index < chain->low; index++) {
        size_t position = field_bit(chain->kind, chain->base, index);
        if (!is_free(experiment, position) || weight_of(bits, position, chain->site) > 1.5 * least)
            return chain->low;
    }
    // The integer may start up to two bytes lower. Go down while its value would be 0, which a real
    // size seldom is, or while the next byte is one that raised the site in an unexplained way.
    for (long lower = low; lower >= low - 16 && chain->high - lower < 64 &&
                           is_free(experiment, field_bit(chain->kind, chain->base, lower));
         lower -= 8) {
        struct field field = field_of_bits(chain->kind, chain->base, lower, chain->high);
        if (!field_get(&field, experiment->base) ||
            experiment_is_unexplained(experiment,
                                      field_bit(chain->kind, chain->base, lower - 8) / 8))
            continue;
        if (lower < low && is_low_part(experiment, chain, lower))
            return lower;
        break;
    }
    return low == chain->low || observation_bytes(&experiment->baseline, chain->site) == 0 ||
                   is_low_part(experiment, chain, low)
               ? low
               : chain->low;
}

// Whether a bit above the chain is the integer's own, and failed to double only because the budget
// or a cap in the parser cut the request short. A bit of the next field would weigh far less.
static bool is_cut_short(struct bits *bits, const struct chain *chain, size_t position) {
    double weight = weight_of(bits, position, chain->site);
    return weight > 0 && (flipped(bits, position)->is_over_budget ||
                          weight > 0.9 * ldexp(chain->unit, (int)chain->high));
}

static bool is_of_next_field(struct bits *bits, const struct chain *chain, size_t position) {
    return weight_of(bits, position, chain->site) > 0 && !is_cut_short(bits, chain, position);
}

// Where the integer ends. Its high bits show no weight, because the parser or the budget refuses
// such values. An integer that starts on a byte is taken to be 8, 16, 32 or 64 bits wide, provided
// that the bits up to there are clear.
static long true_high(struct bits *bits, const struct chain *chain, long low) {
    long width = 8;
    while (width <= chain->high - low)
        width *= 2;
    for (; width < 64; width *= 2) {
        size_t next = field_bit(chain->kind, chain->base, low + width);
        if (!is_free(bits->experiment, next) || is_set(bits->experiment, next) ||
            !is_cut_short(bits, chain, next))
            break;
    }
    long high = chain->high;
    while (low % 8 == 0 && high + 1 < low + width) {
        size_t position = field_bit(chain->kind, chain->base, high + 1);
        if (!is_free(bits->experiment, position) || is_set(bits->experiment, position))
            break;
        high++;
    }
    // The bits above are another field's, if they move the same site.
    size_t above = field_bit(chain->kind, chain->base, chain->high + 1);
    bool is_shared = is_of_next_field(bits, chain, above);
    long whole_bytes = ((high + 1) & ~7L) - 1;
    return is_shared || whole_bytes < chain->high ? chain->high : whole_bytes;
}

// Whether flipping the bit leaves the site as it was, which shows that it isn't part of the
// integer.
static bool is_idle(struct bits *bits, size_t position, uint32_t site) {
    return experiment_growth(bits->experiment, flipped(bits, position), site) == 0;
}

// An ordinary integer looks like a bit field if its low bits are rounded away, or must be 0. It is
// taken for the ordinary one unless the bits around it show otherwise. Those above must be clear,
// and must either be refused or lie so high that they overflow. Those below must not be worth more
// than the field's own lowest.
static void prefer_whole_bytes(struct bits *bits, const struct chain *chain, long *low,
                               long *high) {
    struct experiment *experiment = bits->experiment;
    long start = *low & ~7L;
    long width = 16;
    while (width <= *high - start)
        width *= 2;
    if (*high - start < 8 || width > 64 || (*low == start && *high % 8 == 7))
        return;
    double least = ldexp(chain->unit, (int)chain->low);
    for (long index = start; index < start + width; index++) {
        size_t position = field_bit(chain->kind, chain->base, index);
        if (!is_free(experiment, position) ||
            (index < *low && weight_of(bits, position, chain->site) > 1.5 * least) ||
            (index > *high && is_set(experiment, position)))
            return;
    }
    size_t above = field_bit(chain->kind, chain->base, chain->high + 1);
    if (chain->high + 1 < start + width && chain->high - start < 27 &&
        (is_idle(bits, above, chain->site) || is_of_next_field(bits, chain, above)))
        return;
    *low = start;
    *high = start + width - 1;
}

bool bits_is_packed(struct bits *bits, size_t offset, uint32_t site) {
    for (size_t position = 8 * offset; position < 8 * offset + 8; position++)
        if (weight_of(bits, position, site) != 0)
            return true;
    return false;
}

bool bits_find_integer(struct bits *bits, size_t offset, uint32_t site, struct field *field) {
    struct chain best = best_in_byte(bits, offset, site);
    struct chain start = best;
    for (enum field_kind kind = FIELD_LITTLE; start.count && kind <= FIELD_BIG; kind++) {
        struct chain chain = start;
        chain.kind = kind;
        extend(bits, &chain, -1, -64);
        extend(bits, &chain, 1, 64);
        if (chain.count > best.count)
            best = chain;
    }
    if (best.count < CHAIN_MIN)
        return false;
    long low = true_low(bits, &best);
    long high = true_high(bits, &best, low);
    long lowest_used = low;
    prefer_whole_bytes(bits, &best, &low, &high);
    *field = field_of_bits(best.kind, offset, low, high);
    field->grain = (unsigned)(lowest_used - low);
    field->site = site;
    field->unit = ldexp(best.unit, (int)low);
    return field->bits <= 64;
}

void bits_free(struct bits *bits) {
    LIST_EACH (flip, &bits->flips) {
        free((*flip)->observation.sites.items);
        free(*flip);
    }
    free(bits->flips.items);
}
