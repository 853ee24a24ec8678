// The place that names a finding of time. It is followed from the outermost loop inwards, for as
// long as enough samples go one way.
#include "defects/place.h"

#define SHARE_NAMED 0.25  // of the samples: what each step of the place must hold
#define SHARE_INLINED 0.9 // of those in the function around it

// The routes that still agree with the place, as that is followed inwards from the root.
struct descent {
    const struct signature *signature;
    bool *is_left_out;
    size_t distance; // from the root
    double share;    // of the routes that agree
};

static const struct step *step_at(const struct descent *descent, size_t index) {
    const struct route *route = &descent->signature->routes.items[index];
    return descent->is_left_out[index] || descent->distance >= route->inside
               ? NULL
               : route->steps.items[route->inside - 1 - descent->distance];
}

static bool is_of(const struct step *step, const struct step *function) {
    return step && step_shares_function(step, function) && step->function == function->function;
}

enum likeness { SAME_RANGE, IN_RANGE };

static bool agrees(const struct step *step, const struct step *wanted, enum likeness likeness) {
    return is_of(step, wanted) && (likeness == IN_RANGE ? step_lies_in(step, wanted->range)
                                                        : step_has_range(step, wanted->range));
}

static double share_of(const struct descent *descent, const struct step *wanted,
                       enum likeness likeness) {
    double weight = 0;
    for (size_t i = 0; i < descent->signature->routes.count; i++)
        if (agrees(step_at(descent, i), wanted, likeness))
            weight += (double)descent->signature->routes.items[i].weight;
    return weight / signature_weight(descent->signature);
}

static bool is_before(const struct step *a, const struct step *b) {
    int order = COMPARE(a->range.high - a->range.low, b->range.high - b->range.low);
    return order ? order < 0 : a->start + a->range.low < b->start + b->range.low;
}

// Finds a call or an innermost loop that holds enough of the samples, or with IN_RANGE a function,
// and returns its share. Of several it takes the shortest and not the heaviest, because two that
// weigh about the same would take turns from run to run. If none holds enough, it takes the
// heaviest.
static double find_candidate(const struct descent *descent, enum likeness likeness,
                             struct step *best) {
    double best_share = 0;
    for (size_t i = 0; i < descent->signature->routes.count; i++) {
        if (!step_at(descent, i))
            continue;
        struct step step = *step_at(descent, i);
        step.range = likeness == IN_RANGE ? STEP_WHOLE : step.range;
        double share = share_of(descent, &step, likeness);
        if (best_share < SHARE_NAMED ? share > best_share
                                     : share >= SHARE_NAMED && is_before(&step, best)) {
            best_share = share;
            *best = step;
        }
    }
    return best_share;
}

// Returns false if the samples part ways here. The place then ends, though never before its root.
static bool choose_step(struct descent *descent, struct step *chosen) {
    enum likeness likeness = SAME_RANGE;
    if (find_candidate(descent, SAME_RANGE, chosen) < SHARE_NAMED) {
        likeness = IN_RANGE;
        double most = find_candidate(descent, IN_RANGE, chosen);
        if (!chosen->code || (most < SHARE_NAMED && descent->distance))
            return false;
        LIST_EACH (loop, &chosen->code->loops) {
            struct step narrower = *chosen;
            narrower.range = *loop;
            if (share_of(descent, &narrower, IN_RANGE) >= most * 0.75) {
                *chosen = narrower;
                break;
            }
        }
    }
    // A loop's samples fall by chance in the functions that are inlined into it. So an inlined
    // function joins the place only if it holds nearly all of them, which shows that the loop is
    // its own.
    double share = share_of(descent, chosen, likeness);
    if (descent->distance && step_shares_function(chosen, chosen - 1) &&
        share < SHARE_INLINED * descent->share)
        return false;
    descent->share = share;
    for (size_t i = 0; i < descent->signature->routes.count; i++)
        descent->is_left_out[i] = !agrees(step_at(descent, i), chosen, likeness);
    return true;
}

struct place place_of_samples(struct signature *signature) {
    FREED bool *is_left_out = memory_zeroed(signature->routes.count, sizeof *is_left_out);
    struct descent descent = {signature, is_left_out, 0, 1};
    struct step inwards[CHAIN_FRAMES_MAX + 1] = {0};
    while (choose_step(&descent, &inwards[descent.distance]))
        descent.distance++;
    while (is_left_out[signature->main_route])
        signature->main_route++;
    struct place place = {0};
    while (descent.distance--)
        place_add(&place, &inwards[descent.distance]);
    return place;
}
