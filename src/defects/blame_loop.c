// Which loop a finding of time is blamed on. The place is followed from the outermost loop that is
// going round, which is called the root, inwards for as long as enough samples go one way.
#include "binary/runtime.h"
#include "core/budget.h"
#include "defects/blame.h"
#include "defects/samples.h"

#define HELPER_SIZE_MAX 1024 // bytes of code
#define SHARE_OF_PATH 0.02   // a path with less isn't kept

// One compiled function of a sample: frames.items[first] and the frames that it was inlined into.
struct function {
    size_t first;
    const struct code *code;
    uint32_t offset;
};

struct sample {
    frame_list frames;
    size_t inside;                   // how many of them reach to the root
    LIST(struct function) functions; // those that may be in the place, the root first
    double share;
    bool is_left_out; // it doesn't agree with the place so far
};
typedef LIST(struct sample) sample_list;

static bool repeats(const struct frame *frame) {
    return frame->is_recursive || code_is_in_loop(frame->symbol);
}

static bool is_interpreted(const struct frame *frame) {
    return runtime_is_interpreter(frame->module);
}

// How many frames reach to the root. A recursion is one frame, and stands for all levels from its
// first call on. If the root is the runtime's, as in qsort, they reach to the function that called
// that.
static size_t count_inside(const frame_list *frames, size_t root_level) {
    size_t inside = frames->count;
    for (size_t i = frames->count; i-- > 1;) {
        const struct frame *callee = &frames->items[i - 1];
        size_t level =
            callee->is_recursive ? budget_min(callee[1].level + 1, callee->level) : callee->level;
        if (level > root_level)
            break;
        inside = callee->level != callee[1].level ? i : inside;
    }
    return inside;
}

// A function can't be slow outside a loop. It is chance whether a sample lands there, in a stub, or
// in the loop that makes the call, so all of them count for that loop. A function that is in a call
// of the runtime may be slow without a loop of its own.
static size_t first_that_counts(const frame_list *frames, const struct trace *trace) {
    size_t level = trace->frames.count - trace->frames.items[0]->is_stub;
    if (frames->items->level < level || is_interpreted(frames->items))
        return 0;
    for (size_t i = 0; i < frames->count; i++)
        if (repeats(&frames->items[i])) {
            while (i && frames->items[i - 1].symbol == frames->items[i].symbol)
                i--;
            return i;
        }
    return 0;
}

// A small function such as list_find is only as slow as its callers make it, so they may be in the
// place. Once the functions further in add up to much code, only callers that loop or recurse may,
// and the others are just one of the ways there.
static void list_functions(struct sample *sample, size_t first) {
    const struct frame *frames = sample->frames.items;
    LIST(struct function) outwards = {0};
    uint64_t inner_size = 0;
    for (size_t i = first; i < budget_max(sample->inside, first + 1); i++) {
        const struct symbol *symbol = frames[i].symbol;
        if (i > first && symbol == frames[i - 1].symbol)
            continue;
        const struct code *code = code_of(symbol->module, symbol->function_start);
        if (inner_size <= HELPER_SIZE_MAX || frames[i].level + 1 != frames[i - 1].level ||
            !code->instructions.count || repeats(&frames[i]))
            LIST_ADD(&outwards, {i, code, (uint32_t)(symbol->offset - code->start)});
        inner_size += code->size;
        // An interpreter's callers follow the script's nesting, not its defect.
        if (is_interpreted(frames))
            break;
    }
    while (outwards.count)
        LIST_ADD(&sample->functions, outwards.items[--outwards.count]);
    free(outwards.items);
}

// It frees the stacks.
static sample_list list_samples(struct samples samples) {
    sample_list list = {0};
    double total = 0;
    LIST_EACH (stack, &samples.stacks) {
        struct sample sample = {.frames = frame_list_own(&stack->trace), .share = stack->count};
        if (!sample.frames.count)
            continue;
        sample.inside = count_inside(&sample.frames, samples.root_level);
        list_functions(&sample, first_that_counts(&sample.frames, &stack->trace));
        total += sample.share;
        LIST_ADD(&list, sample);
    }
    LIST_EACH (sample, &list)
        sample->share /= total;
    free(samples.stacks.items);
    return list;
}

// A part of a function, so many functions in from the root: a call, a loop, or all of it.
struct part {
    size_t distance;
    const struct code *code;
    struct code_range range;
    bool is_call; // only samples that go on into a callee count for it
    double share;
    const struct sample *example;
};

static bool is_in(const struct sample *sample, const struct part *part) {
    if (sample->is_left_out || part->distance + part->is_call >= sample->functions.count)
        return false;
    const struct function *function = &sample->functions.items[part->distance];
    return function->code == part->code &&
           code_ranges_overlap(part->range,
                               (struct code_range){function->offset, function->offset});
}

// Of the parts that hold enough samples, the shortest is best, and not the heaviest: two that weigh
// about the same would take turns from run to run. If none holds enough, the heaviest is.
static void consider(const sample_list *samples, struct part part, struct part *best) {
    LIST_EACH (sample, samples)
        part.share += is_in(sample, &part) ? sample->share : 0;
    int order = COMPARE(part.range.high - part.range.low, best->range.high - best->range.low);
    if (!order && best->code)
        order = COMPARE(part.code->start + part.range.low, best->code->start + best->range.low);
    if (best->share < SAMPLES_SHARE_OF_PLACE ? part.share > best->share
                                             : part.share >= SAMPLES_SHARE_OF_PLACE && order < 0)
        *best = part;
}

static struct part choose_part(const sample_list *samples, size_t distance) {
    struct part best = {0};
    LIST_EACH (sample, samples) {
        if (sample->is_left_out || distance >= sample->functions.count)
            continue;
        const struct function *function = &sample->functions.items[distance];
        const struct frame *frame = &sample->frames.items[function->first];
        struct part part = {distance, function->code, CODE_WHOLE, .example = sample};
        consider(samples, part, &best);
        // In an interpreter the place within a function follows the data, not the script.
        if (is_interpreted(frame))
            continue;
        LIST_EACH (loop, &function->code->loops) {
            part.range = *loop;
            if (is_in(sample, &part))
                consider(samples, part, &best);
        }
        part.range = frame_instruction(frame);
        part.is_call = true;
        if (is_in(sample, &part))
            consider(samples, part, &best);
    }
    return best;
}

// Adds the frames of a part, innermost first. Those of a loop are taken at its last jump, and those
// of a whole function at its start, because samples land by chance in what is inlined there.
static void add_part(frame_list *frames, const struct part *part) {
    const struct function *function = &part->example->functions.items[part->distance];
    const struct frame *sampled = &part->example->frames.items[function->first];
    bool is_whole = part->range.high == UINT32_MAX;
    struct symbol *symbol = symbols_get(
        sampled->module,
        part->is_call || is_whole ? sampled->offset : part->code->start + part->range.high);
    symbols_resolve();
    frame_list own = frame_list_own(&(struct trace){.frames = {&symbol, 1}});
    size_t before = frames->count;
    LIST_EACH (frame, &own) {
        bool is_outermost = frame == own.items + own.count - 1;
        if ((frame_identify(frame, part->range) && !is_whole) || is_outermost ||
            frames->count > before)
            LIST_ADD(frames, *frame);
    }
    free(own.items);
}

// Leaves out the samples that aren't at the place.
static void follow_place(sample_list *samples, struct blame *blame) {
    LIST(struct part) parts = {0};
    for (;;) {
        struct part part = choose_part(samples, parts.count);
        if (!part.code || (parts.count && part.share < SAMPLES_SHARE_OF_PLACE))
            break;
        LIST_EACH (sample, samples)
            sample->is_left_out = !is_in(sample, &part);
        LIST_ADD(&parts, part);
    }
    frame_list frames = {0};
    while (parts.count)
        add_part(&frames, &parts.items[--parts.count]);
    LIST_EACH (frame, &frames)
        blame_add_to_place(blame, frame);
    free(frames.items);
    free(parts.items);
}

static struct part innermost_loop(const struct sample *sample) {
    size_t distance = sample->functions.count - 1;
    const struct function *function = &sample->functions.items[distance];
    const struct frame *frame = &sample->frames.items[function->first];
    return (struct part){distance, function->code,
                         is_interpreted(frame) ? CODE_WHOLE : code_loop_around(frame->symbol),
                         .example = sample};
}

// The index of the first frame outside a sample's innermost function that counts.
static size_t first_caller(const struct sample *sample) {
    size_t first = sample->functions.items[sample->functions.count - 1].first;
    size_t i = first;
    while (i < sample->frames.count &&
           sample->frames.items[i].symbol == sample->frames.items[first].symbol)
        i++;
    return i;
}

static bool have_one_path(const struct sample *a, const struct sample *b) {
    struct part loop = innermost_loop(a);
    struct part other = innermost_loop(b);
    size_t i = first_caller(a);
    size_t j = first_caller(b);
    while (i < a->frames.count && j < b->frames.count &&
           a->frames.items[i].symbol == b->frames.items[j].symbol)
        i++, j++;
    return loop.code == other.code && loop.range.low == other.range.low &&
           loop.range.high == other.range.high && i == a->frames.count && j == b->frames.count;
}

static void add_path(struct blame *blame, const struct sample *sample, bool is_of_defect) {
    frame_list frames = {0};
    struct part loop = innermost_loop(sample);
    add_part(&frames, &loop);
    size_t inside = frames.count + budget_subtract(sample->inside, first_caller(sample));
    for (size_t i = first_caller(sample); i < sample->frames.count; i++)
        LIST_ADD(&frames, sample->frames.items[i]);
    blame_add_path(blame, frames, is_of_defect ? inside : 0, sample->share);
}

static int compare_at_place_first(const void *a, const void *b) {
    const struct sample *first = a;
    const struct sample *second = b;
    int order = COMPARE(first->is_left_out, second->is_left_out);
    return order ? order : COMPARE(second->share, first->share);
}

// Adds a path for the samples that have one, and frees them.
static void add_paths(struct blame *blame, sample_list *samples, bool are_of_defect) {
    LIST_EACH (sample, samples) {
        for (struct sample *later = sample + 1;
             sample->share > 0 && later < samples->items + samples->count; later++)
            if (have_one_path(sample, later)) {
                sample->share += later->share;
                later->share = 0;
            }
        if (are_of_defect ? !blame->paths.count || sample->share >= SHARE_OF_PATH
                          : sample->share > 1.0 / RECORD_SAMPLES_MAX)
            add_path(blame, sample, are_of_defect);
        free(sample->frames.items);
        free(sample->functions.items);
    }
    free(samples->items);
}

// An input may run through several slow loops, one after the other. Which of them takes most of the
// time until it is stopped depends on the machine's speed, so the others get paths too.
void blame_loop(const struct evidence *evidence, struct blame *blame) {
    sample_list samples = list_samples(samples_of_usual_work(evidence));
    follow_place(&samples, blame);
    LIST_SORT(&samples, compare_at_place_first);
    add_paths(blame, &samples, true);
    samples = list_samples(samples_of_whole_run(evidence));
    // However long the run, a share is of the time that the ticks before the trip cover.
    LIST_EACH (sample, &samples)
        sample->share = 1.0 / RECORD_SAMPLES_MAX;
    add_paths(blame, &samples, false);
    blame->is_about_function = true;
}
