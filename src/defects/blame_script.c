// Which function of a script a finding is blamed on: the innermost that most of the cost was under.
#include "core/budget.h"
#include "defects/blame.h"

// It is well above a half, so that two functions that share the cost don't take turns as the place.
#define SHARE_OF_PLACE 0.7
// How far samples may differ from run to run.
#define SHARE_LEEWAY 0.2

struct sample {
    frame_list frames;
    double share;
};
typedef LIST(struct sample) sample_list;

// Its innermost call; or the zeroed frame at the end, if it isn't there.
static const struct frame *find(const struct sample *sample, const struct frame *function) {
    const struct frame *frame = sample->frames.items;
    while (frame->symbol && (frame->name != function->name || frame->source != function->source))
        frame++;
    return frame;
}

// With `is_at_line`, only the samples count that have the function at this frame's line.
static double share_under(const sample_list *samples, const struct frame *function,
                          bool is_at_line) {
    double share = 0;
    LIST_EACH (sample, samples) {
        const struct symbol *symbol = find(sample, function)->symbol;
        share += symbol && (!is_at_line || symbol == function->symbol) ? sample->share : 0;
    }
    return share;
}

// The innermost frame with at least this share; or else the outermost.
static const struct frame *first_with(const sample_list *samples, const struct sample *sample,
                                      double share) {
    const struct frame *frame = sample->frames.items;
    while (frame[1].symbol && share_under(samples, frame, false) < share)
        frame++;
    return frame;
}

// The sample that leads furthest in, and of those the one at the line with most of the cost.
static const struct sample *choose(const sample_list *samples) {
    const struct sample *best = samples->items;
    LIST_EACH (sample, samples) {
        const struct frame *own = first_with(samples, sample, SHARE_OF_PLACE);
        const struct frame *earlier = first_with(samples, best, SHARE_OF_PLACE);
        const struct frame *here = find(sample, earlier);
        if (here == own ? share_under(samples, own, true) > share_under(samples, earlier, true)
            : here->symbol
                ? own < here
                : share_under(samples, earlier, false) < share_under(samples, own, false))
            best = sample;
    }
    return best;
}

static void add_path(struct blame *blame, const struct frame *first, size_t inside, double share) {
    struct path path = {.inside = inside, .share = share};
    for (const struct frame *frame = first; frame->symbol; frame++)
        LIST_ADD(&path.frames, *frame);
    LIST_ADD(&blame->paths, path);
}

// Each path starts at a function that could be the place
// in another run, so that a known line for it still fits.
void blame_script(const struct evidence *evidence, struct blame *blame) {
    sample_list samples = {0};
    double total = 0;
    LIST_EACH (site, &evidence->script_samples)
        total += (double)site->bytes;
    LIST_EACH (site, &evidence->script_samples) {
        struct sample sample = {frame_list_all(&site->trace), (double)site->bytes / total};
        LIST_EACH (frame, &sample.frames)
            frame_identify(frame, CODE_WHOLE);
        LIST_ADD(&samples, sample);
    }
    const struct sample *best = choose(&samples);
    const struct frame *place = first_with(&samples, best, SHARE_OF_PLACE);
    blame_add_to_place(blame, place);
    add_path(blame, place, 1, 1);
    LIST_EACH (sample, &samples) {
        const struct frame *inner = first_with(&samples, sample, SHARE_OF_PLACE - SHARE_LEEWAY);
        if (find(sample, place)->symbol && inner < find(sample, place))
            add_path(blame, inner, 1, 1);
    }
    add_path(blame, first_with(&samples, best, SHARE_OF_PLACE + SHARE_LEEWAY), 1, 1);
    LIST_EACH (sample, &samples)
        free(sample->frames.items);
    free(samples.items);
}
