// A finding's signature.
#include "defects/signature.h"

#include <string.h>

#include "binary/frames.h"
#include "core/budget.h"

void signature_free(struct signature *signature) {
    if (!signature)
        return;
    LIST_EACH (route, &signature->routes)
        free(route->steps.items);
    free(signature->routes.items);
    free(signature->place);
    free(signature->own_steps);
    free(signature);
}

void signature_add_route(struct signature *signature, const struct chain *chain, size_t inside,
                         enum step_extent innermost, enum step_extent callers, uint64_t weight) {
    struct route route = {.inside = inside,
                          .weight = budget_max(budget_min(weight, RECORD_VALUE_MAX), 1)};
    for (size_t i = chain->depth; i--;) {
        bool is_innermost = chain->frames[i].symbol == chain->frames[chain->depth - 1].symbol;
        LIST_ADD(&route.steps,
                 step_of(&chain->frames[i], chain->frames[i].is_whole_function ? STEP_FUNCTION
                                            : is_innermost                     ? innermost
                                                                               : callers));
    }
    LIST_ADD(&signature->routes, route);
}

bool signature_is_of(const struct signature *signature, enum resource kind) {
    return !strcmp(signature->type, resources[kind].type);
}

bool signature_is_recursion(const struct signature *signature) {
    const struct route *route = signature->routes.items;
    return route->inside && step_is_whole(route->steps.items[0]) &&
           !signature_is_of(signature, RESOURCE_TIME);
}

double signature_weight(const struct signature *signature) {
    double weight = 0;
    LIST_EACH (route, &signature->routes)
        weight += (double)route->weight;
    return weight;
}

// A compiler may copy a call, as when it unrolls a loop. The copies have one line.
static bool is_same_step(const struct step *a, const struct step *b) {
    if (step_is_instruction(a) && step_is_instruction(b) && a->line)
        return a->module == b->module && a->file == b->file && a->line == b->line &&
               a->function == b->function;
    if (step_is_whole(a) && step_is_whole(b) && step_is_same_function(a, b))
        return true;
    return step_shares_function(a, b) && step_has_range(a, b->range);
}

// Within a loop it doesn't matter which inlined function was running.
static size_t index_after(const struct route *route, size_t index) {
    const struct step *step = route->steps.items[index++];
    while (!step_is_instruction(step) && index < route->steps.count &&
           step_shares_frame(step, route->steps.items[index]))
        index++;
    return index;
}

// How far out a place reaches can depend on the input, so the routes are compared as far as the
// longer place goes. There is one exception. If a request is repeated in one route and alone in the
// other, the request itself is the defect, and the loop around it is left out.
bool signature_is_same_place(const struct route *a, const struct route *b) {
    size_t reach_a = a->sized && !b->sized ? a->sized : a->inside;
    size_t reach_b = b->sized && !a->sized ? b->sized : b->inside;
    for (size_t i = 0, j = 0;
         i < a->steps.count && j < b->steps.count && (i < reach_a || j < reach_b);
         i = index_after(a, i), j = index_after(b, j))
        if (!is_same_step(a->steps.items[i], b->steps.items[j]))
            return false;
    return !a->steps.count == !b->steps.count;
}

double signature_weight_at(const struct signature *signature, const struct route *route) {
    double weight = 0;
    LIST_EACH (own, &signature->routes)
        weight += signature_is_same_place(own, route) ? (double)own->weight : 0;
    return weight;
}

const char *signature_doubt(const struct signature *signature) {
    const struct route *route = &signature->routes.items[signature->main_route];
    if (!route->inside)
        return "no stack tells where it is, so this group may hold several defects";
    for (size_t i = 0; i < route->inside; i++)
        if (!frames_is_interpreter(route->steps.items[i]->module))
            return NULL;
    return "the frames are only an interpreter's, so this group may hold several defects";
}
