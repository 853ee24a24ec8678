// Chooses how a finding is blamed, and blames a crash or a hang.
#include "defects/blame.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "binary/runtime.h"
#include "core/budget.h"
#include "defects/place.h"
#include "run/script.h"

#define CRASH_FRAMES 5
#define OVERFLOW_REPEATS 1000 // a crash under this many recursive frames is the recursion's

// What is known of machine code is kept in tables that have no lock of their own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void (*const blamers[])(const struct evidence *, struct blame *) = {
#define RESOURCE(name, gauge, tracer_gauge, blamer, ...) blamer,
#include "core/resources.def"
};

void blame_add_path(struct blame *blame, frame_list frames, size_t inside, double share) {
    struct path path = {.share = share};
    for (size_t i = 0; i < frames.count; i++) {
        struct frame frame = frames.items[i];
        const struct symbol *next = i ? frames.items[i - 1].symbol : NULL;
        struct frame unseen;
        if (next != frame.symbol && (!frame.pin.is_set || frame.pin.range.high != UINT32_MAX) &&
            frame_of_unseen_callee(frame.symbol, next, &unseen)) {
            frame_identify(&unseen, CODE_WHOLE);
            LIST_ADD(&path.frames, unseen);
        }
        if (!frame.pin.is_set)
            frame_identify(&frame, frame_instruction(&frame));
        frame.is_inlined_into = i && next == frame.symbol;
        LIST_ADD(&path.frames, frame);
        path.inside = i < inside ? path.frames.count : path.inside;
    }
    free(frames.items);
    LIST_ADD(&blame->paths, path);
}

// Of a long place, the innermost frames and the outermost are kept.
void blame_add_to_place(struct blame *blame, const struct frame *frame) {
    frame_list *place = &blame->place;
    place->count -= place->count == PLACE_FRAMES_MAX;
    struct frame added = *frame;
    added.is_inlined_into = place->count && place->items[place->count - 1].symbol == frame->symbol;
    if (added.name || !added.is_inlined_into)
        LIST_ADD(place, added);
}

void blame_nothing(const struct evidence *evidence, struct blame *blame) {
    (void)evidence, (void)blame;
}

static void blame_stack(const struct evidence *evidence, struct blame *blame) {
    frame_list frames = frame_list_own(&evidence->trace);
    size_t inside = budget_min(frames.count, CRASH_FRAMES);
    for (size_t i = 0; i < inside; i++) {
        frame_identify(&frames.items[i], frame_instruction(&frames.items[i]));
        blame_add_to_place(blame, &frames.items[i]);
    }
    blame_add_path(blame, frames, inside, 1);
}

static void blame_evidence(const struct outcome *outcome, struct blame *blame) {
    const struct evidence *evidence = outcome->evidence;
    enum resource kind = outcome_resource_of(outcome->verdict);
    if (evidence->native) {
        blame_script(evidence, blame);
        // The stack is shown, but it is chance what a script was doing as its output was noticed.
        if (kind < RESOURCES && blamers[kind] == blame_nothing)
            blame->place.items[--blame->place.count] = (struct frame){0};
    } else if (outcome_is_too_deep(outcome) ||
               (evidence->signal == SIGSEGV && evidence->trace.repeats >= OVERFLOW_REPEATS)) {
        (evidence->trace.repeats ? blame_recursion : blame_stack)(evidence, blame);
    } else {
        (kind < RESOURCES ? blamers[kind] : blame_stack)(evidence, blame);
    }
}

struct blame blame_outcome(const struct outcome *outcome) {
    struct blame blame = {0};
    pthread_mutex_lock(&lock);
    if (outcome->evidence)
        blame_evidence(outcome, &blame);
    pthread_mutex_unlock(&lock);
    return blame;
}

// A source line is a place by itself, wherever the compiler has inlined its function.
struct blame blame_steps(const struct trace *trace, struct code_range range) {
    struct blame blame = {0};
    frame_list path = {0};
    pthread_mutex_lock(&lock);
    frame_list frames = frame_list_own(trace);
    LIST_EACH (frame, &frames) {
        bool is_innermost = frame->symbol == trace->frames.items[0];
        if (is_innermost && !frame_identify(frame, range) && !path.count &&
            frame[1].symbol == frame->symbol)
            continue;
        LIST_ADD(&path, *frame);
        if (is_innermost && !(blame.place.count && blame.place.items->source))
            blame_add_to_place(&blame, frame);
    }
    blame_add_path(&blame, path, blame.place.count, 1);
    pthread_mutex_unlock(&lock);
    free(frames.items);
    return blame;
}

void blame_free(struct blame *blame) {
    LIST_EACH (path, &blame->paths)
        free(path->frames.items);
    free(blame->paths.items);
    free(blame->place.items);
}

const char *blame_doubt(const struct blame *blame) {
    if (!blame->place.count)
        return "no stack tells where it is, " BLAME_DOUBT_ENDING;
    if (frame_is_of_script(blame->place.items) &&
        !strcmp(blame->place.items->name, SCRIPT_TOP_LEVEL))
        return "the code is in no function that has a name, " BLAME_DOUBT_ENDING;
    LIST_EACH (frame, &blame->place)
        if (!frame->module || frame_is_of_script(frame) || !runtime_is_interpreter(frame->module))
            return NULL;
    return "the frames are only an interpreter's, " BLAME_DOUBT_ENDING;
}
