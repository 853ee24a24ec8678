// Which function of a script a finding is blamed on: the innermost that most of the cost was under.
#include "core/budget.h"
#include "defects/blame.h"

static bool is_same_function(const struct frame *a, const struct frame *b) {
    return a->name == b->name && a->source == b->source;
}

// Its index, or the path's length if it isn't there.
static size_t find(const struct path *path, const struct frame *function) {
    size_t index = 0;
    while (index < path->frames.count && !is_same_function(&path->frames.items[index], function))
        index++;
    return index;
}

static double share_under(const struct blame *blame, const struct frame *function) {
    double share = 0;
    LIST_EACH (path, &blame->paths)
        share += find(path, function) < path->frames.count ? path->share : 0;
    return share;
}

// The share of the paths whose innermost call of this function is at this frame's line.
static double share_at_line(const struct blame *blame, const struct frame *frame) {
    double share = 0;
    LIST_EACH (path, &blame->paths)
        share += path->frames.items[find(path, frame)].symbol == frame->symbol ? path->share : 0;
    return share;
}

// Any two functions that each hold most of the cost are on one path together, where one is further
// in. Of that function's lines, the one with most of the cost is chosen.
static const struct path *choose(const struct blame *blame, const struct frame **chosen) {
    const struct path *best = blame->paths.items;
    *chosen = &best->frames.items[best->frames.count - 1];
    bool has_majority = false;
    LIST_EACH (path, &blame->paths) {
        const struct frame *frame = path->frames.items;
        while (frame->symbol && share_under(blame, frame) <= 0.5)
            frame++;
        size_t earlier = find(path, *chosen);
        if (frame->symbol &&
            (!has_majority ||
             (is_same_function(frame, *chosen)
                  ? share_at_line(blame, frame) > share_at_line(blame, *chosen)
                  : earlier < path->frames.count && frame < path->frames.items + earlier))) {
            best = path;
            *chosen = frame;
            has_majority = true;
        }
    }
    return best;
}

// The samples may split otherwise in another run, so a known line may name any function that they
// found further in, or beside the place.
void blame_script(const struct evidence *evidence, struct blame *blame) {
    double total = 0;
    LIST_EACH (sample, &evidence->script_samples)
        total += (double)sample->bytes;
    LIST_EACH (sample, &evidence->script_samples) {
        struct path path = {frame_list_all(&sample->trace), 0, (double)sample->bytes / total};
        LIST_EACH (frame, &path.frames)
            frame_identify(frame, CODE_WHOLE);
        LIST_ADD(&blame->paths, path);
    }
    const struct frame *place;
    struct path *best = (struct path *)choose(blame, &place);
    blame_add_to_place(blame, place);
    LIST_EACH (path, &blame->paths)
        path->inside = budget_min(find(path, place) + 1, path->frames.count);
    struct path first = blame->paths.items[0];
    blame->paths.items[0] = *best;
    *best = first;
}
