// Which findings are one defect. The purest finding of each defect becomes its seed, and the others
// are compared only with seeds. So an input that has two defects at once can't join them into one.
#include "defects/grouping.h"

#include <float.h>
#include <string.h>

#include "base/hash.h"
#include "defects/buffers.h"

// A place counts as present in another finding if it has a tenth of the share there.
#define PRESENT 0.1
#define SAMPLES_MIN 100 // with fewer, a place may be missing by chance
#define ALIKE 0.75

typedef LIST(const struct signature *) signature_list;

// The share of a finding that a seed must account for. Samples of time are noisier than bytes, so
// less is asked of them. For a recursion, one function in common is enough.
static double share_needed(const struct signature *signature) {
    return signature_is_recursion(signature)           ? DBL_MIN
           : signature_is_of(signature, RESOURCE_TIME) ? 0.5
                                                       : ALIKE;
}

static bool is_sparse(const struct signature *signature) {
    return signature_is_of(signature, RESOURCE_TIME) && signature_weight(signature) < SAMPLES_MIN;
}

static double share_at(const struct signature *signature, const struct route *route) {
    return signature_weight_at(signature, route) / signature_weight(signature);
}

static const struct route *main_of(const struct signature *signature) {
    return &signature->routes.items[signature->main_route];
}

// Whether a route of `own` is in `other` too, with a share that is large enough to count. For
// bytes, the place that names `other` counts however small it is, because it may be the first and
// smallest of several buffers for one count.
static bool is_present(const struct signature *own, const struct route *route,
                       const struct signature *other) {
    double share = share_at(other, route);
    return share > 0 && (is_sparse(own) || signature_is_recursion(own) ||
                         share >= PRESENT * share_at(own, route) ||
                         (signature_is_of(own, RESOURCE_BYTES) &&
                          signature_is_same_place(route, main_of(other))));
}

static bool must_be_accounted_for(const struct signature *own, const struct route *route) {
    return signature_is_of(own, RESOURCE_BYTES) && share_at(own, route) >= SIGNATURE_SIGNIFICANT;
}

// The share of one finding that is present in another; 0 if a significant request is missing.
static double share_present(const struct signature *own, const struct signature *other) {
    double weight = 0;
    LIST_EACH (route, &own->routes)
        if (is_present(own, route, other))
            weight += (double)route->weight;
        else if (must_be_accounted_for(own, route))
            return 0;
    return weight / signature_weight(own);
}

static bool contains(const struct signature *finding, const struct signature *seed) {
    return finding->type == seed->type &&
           (is_sparse(finding) ? share_present(finding, seed) : share_present(seed, finding)) >=
               share_needed(seed);
}

// Whether the seed's defect explains this route of the finding. An input with a smaller count runs
// further before it trips, so it has routes that the seed lacks or has little of. Two kinds are
// explained: the next buffer for the same count, and what the program requests for any input.
static bool explains(const struct signature *seed, const struct signature *finding,
                     const struct route *route) {
    if (is_present(finding, route, seed))
        return true;
    if (!signature_is_of(seed, RESOURCE_BYTES))
        return false;
    LIST_EACH (other, &finding->routes)
        if (signature_is_same_place(other, main_of(seed)) &&
            (route->sized ? buffers_are_neighbours(other, route)
                          : buffers_share_count(other, route)))
            return true;
    return 2 * signature_weight_at(seed, route) >= signature_weight_at(finding, route);
}

// The seed whose defect this is, or NULL. Several may explain it together, and then the one with
// the largest part in it gets it.
static const struct signature *find_seed(const signature_list *seeds,
                                         const struct signature *finding) {
    FREED bool *is_explained = memory_zeroed(finding->routes.count, sizeof *is_explained);
    const struct signature *best = NULL;
    double most = -1;
    LIST_EACH (seed, seeds) {
        if (!contains(finding, *seed))
            continue;
        double weight = 0;
        for (size_t i = 0; i < finding->routes.count; i++) {
            const struct route *route = &finding->routes.items[i];
            is_explained[i] |= explains(*seed, finding, route);
            weight += is_present(finding, route, *seed) ? (double)route->weight : 0;
        }
        best = weight > most ? *seed : best;
        most = weight > most ? weight : most;
    }
    double weight = 0;
    for (size_t i = 0; best && i < finding->routes.count; i++)
        if (is_explained[i])
            weight += (double)finding->routes.items[i].weight;
        else if (must_be_accounted_for(finding, &finding->routes.items[i]))
            return NULL;
    return weight >= share_needed(finding) * signature_weight(finding) ? best : NULL;
}

bool grouping_is_same(const struct signature *a, const struct signature *b) {
    return find_seed(&(signature_list){&a, 1}, b) || find_seed(&(signature_list){&b, 1}, a);
}

// Purity is the chance that two of a finding's bytes, or two of its samples, are from one place. It
// is lowered for a finding with few samples, which makes a poor seed. It is lowered a little for a
// repeated request, so that a finding with the same request alone is preferred.
static double purity_of(const struct signature *signature) {
    double sum = 0;
    LIST_EACH (route, &signature->routes)
        sum += (double)route->weight * share_at(signature, route);
    return sum / signature_weight(signature) - is_sparse(signature) -
           (main_of(signature)->sized ? PRESENT : 0);
}

struct candidate {
    struct grouping_member *member;
    double purity;
};

static int compare_purest_first(const void *a, const void *b) {
    const struct candidate *first = a;
    const struct candidate *second = b;
    int order = COMPARE(second->purity, first->purity);
    return order ? order : COMPARE(first->member, second->member);
}

// The signature that names the seed's defect. Which finding of time is the purest is up to chance,
// and a name should be steady. So for time it is that of the smallest input that is much like the
// seed.
static const struct signature *choose_name(const struct grouping_member *members, size_t count,
                                           const struct signature *seed) {
    for (size_t i = 0; i < count && signature_is_of(seed, RESOURCE_TIME); i++) {
        const struct signature *other = members[i].signature;
        if (members[i].defect == seed && !is_sparse(other) && share_present(other, seed) >= ALIKE &&
            share_present(seed, other) >= ALIKE)
            return other;
    }
    return seed;
}

// Two defects get the same place, and so the same id, if they differ only in routes that are too
// light to be named. The later one's id is then hashed again.
static const char *unused_id(const struct grouping_member *members, size_t count, const char *id) {
    for (size_t i = 0; i < count; i++)
        if (members[i].id && members[i].id == id)
            return unused_id(members, count, hash_id(hash_bytes(HASH_START, id, strlen(id))));
    return id;
}

void grouping_assign(struct grouping_member *members, size_t count) {
    LIST(struct candidate) candidates = {0};
    for (size_t i = 0; i < count; i++) {
        members[i].id = NULL;
        LIST_ADD(&candidates, {&members[i], purity_of(members[i].signature)});
    }
    LIST_SORT(&candidates, compare_purest_first);
    signature_list seeds = {0};
    LIST_EACH (candidate, &candidates) {
        struct grouping_member *member = candidate->member;
        member->defect = find_seed(&seeds, member->signature);
        if (!member->defect)
            LIST_ADD(&seeds, member->defect = member->signature);
    }
    for (size_t i = 0; i < count; i++) {
        const struct signature *seed = members[i].defect;
        if (members[i].id)
            continue;
        const struct signature *name = choose_name(members, count, seed);
        const char *id = unused_id(members, count, name->id);
        for (size_t j = i; j < count; j++)
            if (!members[j].id && members[j].defect == seed)
                members[j] = (struct grouping_member){members[j].signature, name, id};
    }
    free(candidates.items);
    free(seeds.items);
}
