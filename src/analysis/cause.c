// What tells one failure from another.
#include "analysis/cause.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/frames.h"
#include "basics/files.h"
#include "basics/hash.h"
#include "core/budget.h"

#define OVERFLOW_REPEATS 1000 // a crash under this many recursive frames is the recursion's
#define PATH_FRAMES_MAX 256
#define BURST_MIN 100 // samples; and a loop shows in one of this many

// The target's own frames, outermost first.
struct path {
    size_t depth;
    struct cause_frame frames[PATH_FRAMES_MAX];
};

static bool is_inlined(const struct cause_frame *frame) {
    return frame->line != &frame->symbol->lines.items[frame->symbol->lines.count - 1];
}

static bool is_same_function(const struct cause_frame *a, const struct cause_frame *b) {
    if (a->symbol->module != b->symbol->module)
        return false;
    if (a->symbol->has_own_lines && a->line->function && b->line->function)
        return a->line->function == b->line->function && a->line->file == b->line->file;
    return a->symbol->function_start == b->symbol->function_start;
}

static bool has_line(const struct cause_frame *frame) {
    return frame->symbol->has_own_lines && frame->line->file && frame->line->line;
}

static bool is_same_place(const struct cause_frame *a, const struct cause_frame *b) {
    return has_line(a) ? a->line->line == b->line->line : a->symbol == b->symbol;
}

// A function that is on the path already takes the place of that call and of all since.
static void push(struct path *path, struct cause_frame frame) {
    for (size_t i = 0; i < path->depth; i++)
        if (is_same_function(&path->frames[i], &frame))
            path->depth = i;
    if (path->depth < PATH_FRAMES_MAX)
        path->frames[path->depth++] = frame;
}

// Follows at most `most` frames from the outside, stepping over the inside of a recursion.
// Lines from a separate debug package are ignored: another machine may not have it.
static void follow(const struct trace *trace, size_t most, struct path *path) {
    path->depth = 0;
    for (size_t i = trace->frames.count; i-- > 0 && most;) {
        if (trace->repeats && i > trace->cycle_frame && i < trace->cycle_end)
            continue;
        most--;
        const struct symbol *symbol = trace->frames.items[i];
        // _start, in a stripped program.
        if (i && i + 1 == trace->frames.count && !symbol->linker_name &&
            frames_is_runtime(trace->frames.items[i - 1]))
            continue;
        size_t innermost = symbol->has_own_lines ? 0 : symbol->lines.count - 1;
        for (size_t j = symbol->lines.count; !frames_is_runtime(symbol) && j-- > innermost;)
            if (!frames_is_runtime_line(&symbol->lines.items[j]))
                push(path, (struct cause_frame){symbol, &symbol->lines.items[j], false});
    }
}

static uint64_t hash_string(uint64_t hash, const char *string, size_t length) {
    return hash_bytes(hash_bytes(hash, string, length), "", 1);
}

// Not the names of inlined functions, on which the symbolizers disagree.
static uint64_t hash_frame(uint64_t hash, const struct cause_frame *frame) {
    const struct symbol *symbol = frame->symbol;
    const char *name = has_line(frame) && (!frame->is_whole_function || is_inlined(frame))
                           ? files_base_name(frame->line->file)
                           : symbol->linker_name;
    uint64_t number = name ? 0 : symbol->function_start;
    if (!frame->is_whole_function)
        number += has_line(frame) ? frame->line->line : symbol->offset - symbol->function_start;
    char digits[24];
    hash = hash_string(hash, digits, (size_t)sprintf(digits, "%" PRIu64, number));
    return name ? hash_string(hash, name, strlen(name)) : hash;
}

// The executable's name is left out, so that a renamed copy gives the same ids.
static struct cause make_cause(const char *type, const struct trace *trace,
                               const struct path *path) {
    struct cause cause = {
        .type = type, .trace = trace, .depth = budget_min(path->depth, CAUSE_FRAMES_MAX)};
    uint64_t hash = hash_string(HASH_START, type, strlen(type));
    for (size_t i = 0; i < cause.depth; i++) {
        cause.frames[i] = path->frames[path->depth - 1 - i];
        const char *module = files_base_name(cause.frames[i].symbol->module);
        const char *suffix = strstr(module, ".so");
        suffix = suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
        hash = hash_frame(hash_string(hash, module, suffix ? (size_t)(suffix - module) : 0),
                          &cause.frames[i]);
    }
    char id[16];
    snprintf(id, sizeof id, "%012" PRIx64, (hash ^ hash >> 48) & RECORD_VALUE_MAX);
    cause.id = memory_intern(id);
    return cause;
}

static struct cause cause_at(const char *type, const struct trace *trace) {
    struct path path;
    follow(trace, SIZE_MAX, &path);
    return make_cause(type, trace, &path);
}

// Sites that come close to the largest are told apart by id, so that sampling can't swap them.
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

// How many frames, from the outside, reach the one whose loop is going round: its registers
// change between most samples, or the burst keeps finding it outside its callee.
static size_t depth_of_loop(const struct evidence *evidence) {
    size_t count = evidence->samples.count;
    uint64_t returns = 0;
    for (size_t depth = 1; depth <= RECORD_FRAMES_MAX; depth++) {
        size_t moved = 0;
        LIST_EACH (sample, &evidence->samples)
            moved += sample->still < depth;
        returns += evidence->burst_returns[depth - 1];
        if (2 * moved > count ||
            (evidence->burst_count >= BURST_MIN && returns * BURST_MIN >= evidence->burst_count))
            return depth;
    }
    return SIZE_MAX;
}

// The frames of paths[chosen] that the others have too. One stray sample is forgiven if the burst
// would have shown a loop there, or if it can't, because the function is inlined.
static size_t shared_depth(const struct path *paths, size_t count, size_t chosen, bool has_burst) {
    const struct path *path = &paths[chosen];
    size_t depth = 0;
    for (; depth < path->depth; depth++) {
        const struct cause_frame *frame = &path->frames[depth];
        size_t strays = 0;
        for (const struct path *other = paths; other < paths + count; other++)
            strays += depth >= other->depth || !is_same_function(frame, &other->frames[depth]) ||
                      (depth && !is_same_place(frame - 1, &other->frames[depth - 1]));
        if (strays > ((has_burst || is_inlined(frame)) && count > 4 ? 1 : 0))
            break;
    }
    return depth;
}

static struct cause cause_of_time(const char *type, const struct evidence *evidence) {
    size_t count = evidence->samples.count + 1;
    size_t most = depth_of_loop(evidence);
    FREED struct path *paths = memory_zeroed(count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        follow(i ? &evidence->samples.items[i - 1] : &evidence->trace, most, &paths[i]);
    bool has_burst = evidence->burst_count >= BURST_MIN;
    size_t chosen = count > 1 && shared_depth(paths, count, 1, has_burst) >
                                     shared_depth(paths, count, 0, has_burst);
    size_t depth = shared_depth(paths, count, chosen, has_burst);
    struct path *path = &paths[chosen];
    if (depth)
        path->depth = depth;
    else
        follow(&evidence->trace, SIZE_MAX, path);
    if (path->depth)
        path->frames[path->depth - 1].is_whole_function = true;
    return make_cause(type, &evidence->trace, path);
}

// The stack runs out at any point of the recursion, so its entry stands for it.
static struct cause cause_of_overflow(const char *type, const struct trace *trace) {
    struct path path;
    follow(trace, budget_subtract(trace->frames.count, trace->cycle_end) + 1, &path);
    while (path.depth && is_inlined(&path.frames[path.depth - 1]))
        path.depth--;
    if (path.depth)
        path.frames[path.depth - 1].is_whole_function = true;
    return make_cause(type, trace, &path);
}

struct cause cause_of(const struct outcome *outcome) {
    const char *type = outcome_type(outcome);
    const struct evidence *evidence = outcome->evidence;
    if (!evidence)
        return make_cause(type, NULL, &(struct path){0});
    if (outcome->verdict == VERDICT_BYTES)
        return cause_of_bytes(type, evidence);
    if (outcome->verdict == VERDICT_TIME)
        return cause_of_time(type, evidence);
    if (evidence->trace.repeats >= OVERFLOW_REPEATS &&
        (evidence->signal == SIGSEGV || !strcmp(type, "stack-overflow")))
        return cause_of_overflow(type, &evidence->trace);
    return cause_at(type, &evidence->trace);
}
