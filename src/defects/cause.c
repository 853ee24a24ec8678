// A finding's type and five frames.
#include "defects/cause.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "binary/frames.h"
#include "core/budget.h"

#define OVERFLOW_REPEATS 1000 // a crash under this many recursive frames is the recursion's
#define BURST_MIN 100         // samples; and a loop shows in one of this many

static bool is_same_place(const struct chain_frame *a, const struct chain_frame *b) {
    return chain_has_line(a) ? a->line->line == b->line->line : a->symbol == b->symbol;
}

static uint64_t hash_string(uint64_t hash, const char *string, size_t length) {
    return hash_bytes(hash_bytes(hash, string, length), "", 1);
}

// The names of inlined functions are left out of the hash, because the two symbolizers disagree on
// them.
static uint64_t hash_frame(uint64_t hash, const struct chain_frame *frame) {
    const struct symbol *symbol = frame->symbol;
    const char *name =
        chain_has_line(frame) && (!frame->is_whole_function || chain_is_inlined(frame))
            ? files_base_name(frame->line->file)
            : symbol->linker_name;
    uint64_t number = name ? 0 : symbol->function_start;
    if (!frame->is_whole_function)
        number +=
            chain_has_line(frame) ? frame->line->line : symbol->offset - symbol->function_start;
    char digits[24];
    hash = hash_string(hash, digits, (size_t)sprintf(digits, "%" PRIu64, number));
    return name ? hash_string(hash, name, strlen(name)) : hash;
}

// The executable's name is left out, so that a renamed copy gives the same ids.
static struct cause make_cause(const char *type, const struct trace *trace,
                               const struct chain *chain) {
    struct cause cause = {
        .type = type, .trace = trace, .depth = budget_min(chain->depth, CAUSE_FRAMES_MAX)};
    uint64_t hash = hash_string(HASH_START, type, strlen(type));
    for (size_t i = 0; i < cause.depth; i++) {
        cause.frames[i] = chain->frames[chain->depth - 1 - i];
        const char *module = files_base_name(cause.frames[i].symbol->module);
        const char *suffix = strstr(module, ".so");
        suffix = suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
        hash = hash_frame(hash_string(hash, module, suffix ? (size_t)(suffix - module) : 0),
                          &cause.frames[i]);
    }
    cause.id = hash_id(hash);
    return cause;
}

static struct cause cause_at(const char *type, const struct trace *trace) {
    struct chain chain;
    chain_follow(trace, SIZE_MAX, &chain);
    return make_cause(type, trace, &chain);
}

// A single request is the cause if it is larger than all earlier ones together. Otherwise the site
// with the most bytes is. Of the sites that come close to the most, the one with the lowest id is
// taken, so that the chance of sampling can't swap them.
static struct cause cause_of_bytes(const char *type, const struct evidence *evidence) {
    size_t count = evidence->sites.count;
    if (!count || evidence->finding.request > evidence->finding.before)
        return cause_at(type, &evidence->trace);
    FREED struct cause *causes = memory_zeroed(count, sizeof *causes);
    FREED uint64_t *totals = memory_zeroed(count, sizeof *totals);
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        causes[i] = cause_at(type, &evidence->sites.items[i].trace);
        size_t first = 0;
        while (causes[first].id != causes[i].id)
            first++;
        totals[first] = budget_add(totals[first], evidence->sites.items[i].bytes);
        most = budget_max(most, totals[first]);
    }
    size_t chosen = count;
    for (size_t i = 0; i < count; i++)
        if (totals[i] >= most / 4 * 3 &&
            (chosen == count || strcmp(causes[i].id, causes[chosen].id) < 0))
            chosen = i;
    return causes[chosen % count];
}

// The burst's most common stack, if nine samples in ten have its outermost frame; or NULL. The
// others are then strays, for which unwinding failed, as it can while an exception is delivered.
static const struct trace *find_norm(const struct evidence *evidence) {
    const struct burst_stack *commonest = evidence->burst.items;
    uint64_t strays = 0;
    LIST_EACH (stack, &evidence->burst)
        commonest = stack->count > commonest->count ? stack : commonest;
    LIST_EACH (stack, &evidence->burst)
        if (frames_at_level(&stack->trace, 1) != frames_at_level(&commonest->trace, 1))
            strays += stack->count;
    return commonest && strays < evidence->burst_count / 10 ? &commonest->trace : NULL;
}

const struct trace *cause_sound_trace(const struct evidence *evidence) {
    const struct trace *norm = find_norm(evidence);
    bool is_stray = norm && frames_at_level(norm, 1) != frames_at_level(&evidence->trace, 1);
    return is_stray ? norm : &evidence->trace;
}

// A frame's loop is going round if its registers change between most samples, or if the burst keeps
// finding the frame outside the function that it calls. A stray seems to have left every frame, so
// it is passed over.
size_t cause_depth_of_loop(const struct evidence *evidence) {
    unsigned least_still = find_norm(evidence) ? 1 : 0;
    uint64_t returns = 0;
    for (size_t depth = 1 + least_still; depth <= RECORD_FRAMES_MAX; depth++) {
        size_t count = 0;
        size_t moved = 0;
        LIST_EACH (sample, &evidence->samples) {
            count += sample->still >= least_still;
            moved += sample->still >= least_still && sample->still < depth;
        }
        returns += evidence->burst_returns[depth - 1];
        if (2 * moved > count ||
            (evidence->burst_count >= BURST_MIN && returns * BURST_MIN >= evidence->burst_count))
            return depth;
    }
    return SIZE_MAX;
}

// How many outer frames of chains[chosen] the other chains have too. One sample that differs is
// forgiven in two cases: if there is a burst, which would have shown a real loop there, and if the
// function is inlined, where no burst could show one.
static size_t shared_depth(const struct chain *chains, size_t count, size_t chosen,
                           bool has_burst) {
    const struct chain *chain = &chains[chosen];
    size_t depth = 0;
    for (; depth < chain->depth; depth++) {
        const struct chain_frame *frame = &chain->frames[depth];
        size_t strays = 0;
        for (const struct chain *other = chains; other < chains + count; other++)
            strays += depth >= other->depth ||
                      !chain_is_same_function(frame, &other->frames[depth]) ||
                      (depth && !is_same_place(frame - 1, &other->frames[depth - 1]));
        if (strays > ((has_burst || chain_is_inlined(frame)) && count > 4 ? 1 : 0))
            break;
    }
    return depth;
}

static struct cause cause_of_time(const char *type, const struct evidence *evidence) {
    size_t count = evidence->samples.count + 1;
    size_t most = cause_depth_of_loop(evidence);
    FREED struct chain *chains = memory_zeroed(count, sizeof *chains);
    for (size_t i = 0; i < count; i++)
        chain_follow(i ? &evidence->samples.items[i - 1] : &evidence->trace, most, &chains[i]);
    bool has_burst = evidence->burst_count >= BURST_MIN;
    size_t chosen = count > 1 && shared_depth(chains, count, 1, has_burst) >
                                     shared_depth(chains, count, 0, has_burst);
    size_t depth = shared_depth(chains, count, chosen, has_burst);
    struct chain *chain = &chains[chosen];
    if (depth)
        chain->depth = depth;
    else
        chain_follow(&evidence->trace, SIZE_MAX, chain);
    if (chain->depth)
        chain->frames[chain->depth - 1].is_whole_function = true;
    return make_cause(type, &evidence->trace, chain);
}

// The stack may run out at any point of the recursion, so the cause is the function through which
// the recursion was entered.
static struct cause cause_of_overflow(const char *type, const struct trace *trace) {
    struct chain chain;
    chain_follow(trace, budget_subtract(trace->frames.count, trace->cycle_end) + 1, &chain);
    while (chain.depth && chain_is_inlined(&chain.frames[chain.depth - 1]))
        chain.depth--;
    if (chain.depth)
        chain.frames[chain.depth - 1].is_whole_function = true;
    return make_cause(type, trace, &chain);
}

struct cause cause_of(const struct outcome *outcome) {
    const char *type = outcome_type(outcome);
    const struct evidence *evidence = outcome->evidence;
    if (!evidence)
        return make_cause(type, NULL, &(struct chain){0});
    if (outcome->verdict == VERDICT_BYTES)
        return cause_of_bytes(type, evidence);
    if (outcome->verdict == VERDICT_TIME)
        return cause_of_time(type, evidence);
    // These excesses are found at a tick or as the execution ends, where the stack says nothing of
    // the cause. So the cause has no frames.
    if (outcome->verdict == VERDICT_WRITTEN ||
        (outcome->verdict == VERDICT_STACK && !outcome_is_too_deep(outcome)))
        return make_cause(type, &evidence->trace, &(struct chain){0});
    // An overflow's id is made from its signal, as those in baselines of release 0.1.0 are.
    const char *hashed =
        outcome->verdict == VERDICT_CRASH ? outcome_plain_crash_type(outcome) : type;
    bool is_recursion =
        outcome_is_too_deep(outcome)
            ? evidence->trace.repeats
            : evidence->signal == SIGSEGV && evidence->trace.repeats >= OVERFLOW_REPEATS;
    struct cause cause = is_recursion ? cause_of_overflow(hashed, &evidence->trace)
                                      : cause_at(hashed, &evidence->trace);
    cause.type = type;
    return cause;
}
