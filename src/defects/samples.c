// The samples of a finding of time.
#include "defects/samples.h"

#include "binary/code.h"
#include "binary/runtime.h"
#include "core/budget.h"

#define BURST_MIN 100 // samples; and a loop shows in one of this many

typedef LIST(const struct trace *) trace_list;

static size_t shared_levels(const struct trace *a, const struct trace *b) {
    size_t levels = 0;
    while (symbols_at_level(a, levels + 1) &&
           symbols_at_level(a, levels + 1) == symbols_at_level(b, levels + 1))
        levels++;
    return levels;
}

// The time may run out just after the slow loop has ended, so the last stack can mislead and the
// ticks before it decide. Returns the number of outer frames that most ticks share, and sets
// `usual` to a tick that has them.
static size_t find_usual(const trace_list *ticks, const struct trace **usual) {
    size_t levels = 0;
    LIST_EACH (tick, ticks)
        for (bool is_usual = true; is_usual;) {
            size_t count = 0;
            LIST_EACH (other, ticks)
                count += shared_levels(*tick, *other) > levels;
            is_usual = 2 * count > ticks->count;
            if (is_usual) {
                levels++;
                *usual = *tick;
            }
        }
    return levels;
}

// The outermost level whose variables change between most ticks. A callee can change its caller's
// variables through a pointer, so a level counts only if its call is in a loop.
static size_t level_of_changing_locals(const trace_list *ticks, const struct trace *usual,
                                       size_t levels) {
    size_t level = 1;
    for (; level <= levels; level++) {
        size_t changed = 0;
        LIST_EACH (tick, ticks)
            changed += (*tick)->changed_locals >> (level - 1) & 1;
        if (2 * changed > ticks->count && code_is_in_loop(symbols_at_level(usual, level)))
            break;
    }
    return level;
}

// gcc keeps a loop's counter in any register that it knows the callee to leave alone. If one of
// those changes, the nearest loop around the callee is going round.
static size_t level_of_changing_registers(const trace_list *ticks, const struct trace *usual) {
    const struct symbol *leaf = usual->frames.count ? usual->frames.items[0] : NULL;
    unsigned spared = leaf ? ~code_of(leaf->module, leaf->function_start)->written : 0;
    size_t changed = 0;
    LIST_EACH (tick, ticks)
        changed += ((*tick)->changed_registers & spared) && (*tick)->frames.count &&
                   (*tick)->frames.items[0]->function_start == leaf->function_start;
    for (size_t i = 1; 2 * changed > ticks->count && i < usual->frames.count; i++)
        if (code_is_in_loop(usual->frames.items[i]))
            return usual->frames.count - i;
    return SIZE_MAX;
}

// The burst's most common stack, if nine samples in ten have its outermost frame; or NULL. The
// others are then strays, for which unwinding failed, as it can while an exception is delivered.
static const struct trace *find_norm(const struct evidence *evidence) {
    const struct burst_stack *commonest = evidence->burst.items;
    uint64_t strays = 0;
    LIST_EACH (stack, &evidence->burst)
        commonest = stack->count > commonest->count ? stack : commonest;
    LIST_EACH (stack, &evidence->burst)
        if (symbols_at_level(&stack->trace, 1) != symbols_at_level(&commonest->trace, 1))
            strays += stack->count;
    return commonest && strays < evidence->burst_count / 10 ? &commonest->trace : NULL;
}

// The stack of the trip, or a usual one if unwinding happened to fail there.
static const struct trace *sound_trace(const struct evidence *evidence) {
    const struct trace *norm = find_norm(evidence);
    bool is_stray = norm && symbols_at_level(norm, 1) != symbols_at_level(&evidence->trace, 1);
    return is_stray ? norm : &evidence->trace;
}

// A frame's loop is going round if its registers change between most samples, or if the burst keeps
// finding the frame outside the function that it calls. A stray seems to have left every frame, so
// it is passed over.
static size_t level_of_movement(const struct evidence *evidence, bool trusts_burst) {
    unsigned least_still = find_norm(evidence) ? 1 : 0;
    uint64_t returns = 0;
    for (size_t depth = 1 + least_still; depth <= RECORD_FRAMES_MAX; depth++) {
        size_t count = 0;
        size_t moved = 0;
        LIST_EACH (sample, &evidence->samples) {
            count += sample->still >= least_still;
            moved += sample->still >= least_still && sample->still < depth;
        }
        returns += trusts_burst ? evidence->burst_returns[depth - 1] : 0;
        if (2 * moved > count ||
            (evidence->burst_count >= BURST_MIN && returns * BURST_MIN >= evidence->burst_count))
            return depth;
    }
    return SIZE_MAX;
}

static const struct code *function_of(const struct trace *trace) {
    const struct symbol *own = runtime_first_own(trace);
    return own ? code_of(own->module, own->function_start) : NULL;
}

// The time may run out in lesser work before or after the slow loop. So the burst counts only if
// the function that it found most often has enough of the ticks too.
static bool is_burst_usual(const struct evidence *evidence, const trace_list *ticks) {
    const struct code *functions[RECORD_BURST_MAX];
    const struct code *commonest = NULL;
    size_t most = 0;
    for (size_t i = 0; i < evidence->burst.count; i++) {
        functions[i] = function_of(&evidence->burst.items[i].trace);
        size_t count = 0;
        for (size_t j = 0; j <= i; j++)
            count += functions[j] == functions[i] ? evidence->burst.items[j].count : 0;
        commonest = count > most ? functions[i] : commonest;
        most = budget_max(most, count);
    }
    size_t found = 0;
    LIST_EACH (tick, ticks)
        found += function_of(*tick) == commonest;
    return (double)found >= SAMPLES_SHARE_OF_PLACE * (double)ticks->count;
}

struct samples samples_of_whole_run(const struct evidence *evidence) {
    struct samples samples = {.root_level = SIZE_MAX};
    LIST_EACH (tick, &evidence->samples)
        LIST_ADD(&samples.stacks, {*tick, 1});
    return samples;
}

struct samples samples_of_usual_work(const struct evidence *evidence) {
    const struct trace *trace = sound_trace(evidence);
    // A tick that shares no outer frame with the trip's stack was of another thread, which may only
    // have been waiting, and is left out. A stack that was cut short has lost its outer frames, so
    // it is kept.
    trace_list ticks = {0};
    LIST_EACH (tick, &evidence->samples)
        if (!trace->frames.count || shared_levels(tick, trace) ||
            tick->frames.count == RECORD_FRAMES_MAX || tick->recursion.is_cut)
            LIST_ADD(&ticks, tick);
    bool trusts_burst = is_burst_usual(evidence, &ticks);
    const struct trace *usual = trace;
    size_t levels = ticks.count > 2 ? find_usual(&ticks, &usual) : usual->frames.count;
    size_t root_level = budget_min(level_of_movement(evidence, trusts_burst),
                                   level_of_changing_locals(&ticks, usual, levels));
    root_level = budget_min(root_level, level_of_changing_registers(&ticks, usual));
    struct samples samples = {.root_level = root_level};
    LIST_ADD(&ticks, trace);
    LIST_EACH (tick, &ticks)
        if (shared_levels(*tick, usual) + 1 >= budget_min(root_level, levels))
            LIST_ADD(&samples.stacks, {**tick, 1});
    LIST_EACH (stack, &evidence->burst)
        if (trusts_burst &&
            shared_levels(&stack->trace, usual) + 1 >= budget_min(root_level, levels))
            LIST_ADD(&samples.stacks, *stack);
    free(ticks.items);
    return samples;
}
