// From a finding's evidence to its signature.
#include "defects/blame.h"

// A crash or a hang has one stack, and its five frames are the place.
static struct place blame_stack(const struct outcome *outcome, struct signature *signature) {
    struct cause cause = cause_of(outcome);
    if (cause.depth && cause.frames->is_whole_function)
        return blame_recursion(&cause, signature);
    struct chain chain = {.depth = cause.depth};
    for (size_t i = 0; i < cause.depth; i++)
        chain.frames[cause.depth - 1 - i] = cause.frames[i];
    signature_add_route(signature, &chain, cause.depth, STEP_INSTRUCTION, STEP_INSTRUCTION, 1);
    return place_of_route(signature->routes.items, 0);
}

struct signature *blame_finding(const struct outcome *outcome) {
    struct signature *signature = memory_zeroed(1, sizeof *signature);
    signature->type = memory_intern(outcome_type(outcome));
    struct place place =
        outcome->verdict == VERDICT_BYTES  ? blame_requests(outcome->evidence, signature)
        : outcome->verdict == VERDICT_TIME ? blame_loops(outcome->evidence, signature)
                                           : blame_stack(outcome, signature);
    signature->place = place_format(&place);
    signature->id = place_id(signature->type, &place);
    free(place.steps.items);
    return signature;
}
