// Which loop a finding of time is blamed on. The place reaches from wherever a sample landed out to
// the outermost function whose loop is going round.
#include <string.h>

#include "binary/frames.h"
#include "core/budget.h"
#include "defects/blame.h"

#define HELPER_SIZE_MAX 1024 // bytes of code

typedef LIST(const struct trace *) trace_list;

static size_t shared_levels(const struct trace *a, const struct trace *b) {
    size_t levels = 0;
    while (frames_at_level(a, levels + 1) &&
           frames_at_level(a, levels + 1) == frames_at_level(b, levels + 1))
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
        if (2 * changed > ticks->count && code_is_in_loop(frames_at_level(usual, level)))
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

// Removes the frames that only lead to the slow code. A small function such as list_find is only as
// slow as its callers make it, so they stay in the place. Once the functions further in add up to
// much code, only the callers that loop or recurse stay.
static void drop_passages(struct chain *chain) {
    size_t kept = chain->depth;
    uint64_t inner_size = 0;
    bool is_kept = true;
    struct chain_frame inner = {0};
    for (size_t i = chain->depth; i--;) {
        struct chain_frame frame = chain->frames[i];
        if (frame.symbol != inner.symbol) {
            const struct code *code = code_of(frame.symbol->module, frame.symbol->function_start);
            is_kept = inner_size <= HELPER_SIZE_MAX || frame.level + 1 != inner.level ||
                      frame.is_recursive || !code->instructions.count ||
                      code_is_in_loop(frame.symbol);
            inner_size += code->size;
        }
        if (is_kept)
            chain->frames[--kept] = frame;
        inner = frame;
    }
    chain->depth -= kept;
    memmove(chain->frames, chain->frames + kept, chain->depth * sizeof *chain->frames);
}

// A function without a loop can't be slow by itself. It is chance whether a sample lands there, in
// a stub, or in the loop that makes the call, so all of them count for that loop. Returns whether
// the chain now ends in the code that the sample counts for.
static bool end_at_loop(struct chain *chain, const struct trace *trace) {
    if (!chain->depth)
        return false;
    size_t level = trace->frames.count - trace->frames.items[0]->is_stub;
    for (size_t depth = chain->depth; depth && chain->frames[depth - 1].level == level; level--) {
        const struct symbol *symbol = chain->frames[depth - 1].symbol;
        const struct code *code = code_of(symbol->module, symbol->function_start);
        if (level < trace->frames.count && code_is_in_loop(symbol)) {
            chain->depth = depth;
            return true;
        }
        if (code->loops.count || !code->instructions.count)
            break;
        while (depth && chain->frames[depth - 1].level == level)
            depth--;
    }
    return chain->frames[chain->depth - 1].level == trace->frames.count;
}

// A recursion is one frame of a chain, and stands for all levels from its first call on.
static size_t first_level_of(const struct chain *chain, size_t index) {
    const struct chain_frame *frame = &chain->frames[index];
    return frame->is_recursive ? budget_min(frame[-1].level + 1, frame->level) : frame->level;
}

// If the loop is the runtime's, as in qsort, the place ends at the function that called that.
static void add_sample(struct signature *signature, const struct trace *trace, size_t root_level,
                       unsigned count) {
    struct chain chain;
    chain_follow(trace, SIZE_MAX, &chain);
    bool is_interpreted =
        chain.depth && frames_is_interpreter(chain.frames[chain.depth - 1].symbol->module);
    // In an interpreter the place within a function follows the data, not the script.
    enum step_extent innermost = STEP_FUNCTION;
    enum step_extent callers = STEP_FUNCTION;
    if (!is_interpreted) {
        innermost = end_at_loop(&chain, trace) ? STEP_LOOP : STEP_CALL;
        callers = STEP_CALL;
        drop_passages(&chain);
    }
    size_t root = 0;
    for (size_t i = 1; i < chain.depth && first_level_of(&chain, i) <= root_level; i++)
        if (chain.frames[i].level != chain.frames[root].level)
            root = i;
    signature_add_route(signature, &chain, chain.depth - root, innermost, callers, count);
}

struct place blame_loops(const struct evidence *evidence, struct signature *signature) {
    const struct trace *trace = cause_sound_trace(evidence);
    // A tick that shares no outer frame with the trip's stack was of another thread, which may only
    // have been waiting, and is left out. A stack that was cut short has lost its outer frames, so
    // it is kept.
    trace_list ticks = {0};
    LIST_EACH (tick, &evidence->samples)
        if (!trace->frames.count || shared_levels(tick, trace) ||
            tick->frames.count == RECORD_FRAMES_MAX || tick->recursion.is_cut)
            LIST_ADD(&ticks, tick);
    const struct trace *usual = trace;
    size_t levels = ticks.count > 2 ? find_usual(&ticks, &usual) : usual->frames.count;
    size_t root_level =
        budget_min(cause_depth_of_loop(evidence), level_of_changing_locals(&ticks, usual, levels));
    root_level = budget_min(root_level, level_of_changing_registers(&ticks, usual));
    LIST_ADD(&ticks, trace);
    LIST_EACH (tick, &ticks)
        if (shared_levels(*tick, usual) + 1 >= root_level)
            add_sample(signature, *tick, root_level, 1);
    LIST_EACH (stack, &evidence->burst)
        if (shared_levels(&stack->trace, usual) + 1 >= root_level)
            add_sample(signature, &stack->trace, root_level, stack->count);
    free(ticks.items);
    return place_of_samples(signature);
}
