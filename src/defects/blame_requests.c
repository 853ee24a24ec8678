// Which request a finding of bytes is blamed on. It is the call site that requested most. Its place
// reaches from there out to the function that chose the size, and for a repeated request on to the
// loop that repeats it.
#include <string.h>

#include "binary/flow.h"
#include "binary/runtime.h"
#include "core/budget.h"
#include "core/text.h"
#include "defects/blame.h"
#include "defects/place.h"

#define HELPER_SIZE_MAX 1024 // bytes of code
#define WRAPPER_SIZE_MAX 320 // where the code can't be decoded
#define GUESSED_FRAMES_MAX 8
// Small requests are sampled 256 times. Two sites that request the same then differ by less than
// this in 99 runs of 100.
#define SAMPLED_TIE 0.7

// What is known of a request while its stack is followed outwards.
struct request {
    unsigned size_arguments; // of the call that the next frame is in
    bool is_new;             // by operator new
    const struct symbol *callee;
    // What the last frame made of the size: a constant, or at least partly data of its own.
    bool is_constant;
    bool is_foreign;
};

// A site, with its frames.
struct candidate {
    const struct site *site;
    frame_list frames;
    size_t first; // the place is the frames from `first` to `last`
    size_t last;
    bool has_fixed_size;
    const char *key;
    double bytes; // of all sites with this key
};

static struct request request_of(const struct site *site) {
    struct symbol *const *frames = site->trace.frames.items;
    const char *call = site->call;
    bool is_by_new = frames[0]->linker_name && text_after(frames[0]->linker_name, "_Zn");
    // The request may come from a method of the runtime, such as resize. Its first argument is the
    // container, so the size is the second.
    bool is_by_method = frames[is_by_new] && runtime_has(frames[is_by_new]);
    unsigned arguments = FLOW_ARGUMENT(1);
    if (!strcmp(call, "posix_memalign") || !strcmp(call, "mremap"))
        arguments = FLOW_ARGUMENT(3);
    if (is_by_method || text_after(call, "realloc") || text_after(call, "aligned") ||
        !strcmp(call, "memalign") || !strcmp(call, "mmap"))
        arguments = FLOW_ARGUMENT(2);
    else if (!strcmp(call, "calloc"))
        arguments |= FLOW_ARGUMENT(2);
    return (struct request){.size_arguments = arguments,
                            .is_new = is_by_new || !strcmp(call, "operator new"),
                            .callee = frames[0]};
}

// Whether this is the outermost of the frames that were compiled into one function.
static bool ends_function(const frame_list *frames, size_t index) {
    return index + 1 == frames->count ||
           frames->items[index + 1].symbol != frames->items[index].symbol;
}

// Whether the function at `index` returns the block, as xmalloc does. One that returns nothing may
// still leave its address in the register for results, so only the callers show that.
static bool returns_block(const frame_list *frames, size_t index) {
    if (!flow_of(frames->items[index].symbol)->returns_result)
        return false;
    while (++index < frames->count) {
        enum flow_use use = flow_of(frames->items[index].symbol)->use;
        if (use != FLOW_LEFT)
            return use == FLOW_READ;
    }
    return false;
}

// A wrapper that ends by jumping to malloc leaves no frame, and its size may be any of its
// arguments.
static unsigned arguments_of_unseen_callee(const struct symbol *frame, const struct symbol *inner) {
    uint64_t target = code_instruction_at(frame).target;
    return !target || (inner->module == frame->module && inner->function_start == target)
               ? 0
               : flow_arguments_used(code_of(frame->module, target));
}

// Whether this function only passes on a size that its caller chose. It also moves `request` out to
// that caller. A large function that takes only a factor from its caller, such as the number of
// channels, and the rest from the input, is no wrapper.
static bool is_wrapper(const struct symbol *symbol, struct request *request) {
    const struct flow *flow = flow_of(symbol);
    uint32_t size = code_of(symbol->module, symbol->function_start)->size;
    bool is_small = size <= HELPER_SIZE_MAX;
    unsigned origins = 0;
    request->size_arguments |= arguments_of_unseen_callee(symbol, request->callee);
    request->callee = symbol;
    for (size_t i = 0; i < COUNT_OF(flow->sources); i++)
        origins |= request->size_arguments >> i & 1 ? flow->sources[i] : 0;
    request->is_constant = flow->is_known && !origins;
    request->is_foreign = origins & FLOW_FOREIGN;
    // In a stripped program the code of std::vector has no name, and passes sizes by reference.
    if (request->is_new && !symbol->linker_name && is_small && !(origins & FLOW_ARGUMENTS))
        origins |= flow->used & FLOW_ARGUMENT(2);
    request->size_arguments = origins & FLOW_ARGUMENTS;
    if (!flow->is_known)
        return size <= WRAPPER_SIZE_MAX;
    return request->size_arguments && (is_small || !(origins & FLOW_FOREIGN));
}

// Sets `last` to the outermost frame that has a say in the size, and `first` to the one after the
// wrappers that return the block. Those are left out, because another build may have no frame for
// them.
static void follow_size(struct candidate *candidate) {
    frame_list *frames = &candidate->frames;
    struct request request = request_of(candidate->site);
    size_t foreign = SIZE_MAX;
    bool is_passed_back = true;
    for (size_t i = 0; i < frames->count; i++) {
        if (!ends_function(frames, i))
            continue;
        candidate->last = i;
        if (!is_wrapper(frames->items[i].symbol, &request) || i + 1 == frames->count)
            break;
        bool is_allocator = returns_block(frames, i);
        is_passed_back &= is_allocator;
        candidate->first = is_passed_back ? i + 1 : candidate->first;
        // A decoder may pass each count to a callback from several places, one for each width of
        // number. The defect is in the callback, which trusts the count.
        if (!is_allocator && code_instruction_at(frames->items[i + 1].symbol).is_callback)
            return;
        foreign = request.is_foreign && !is_allocator ? i : foreign;
    }
    // If the last frame only passes a constant, one further in that adds data of its own decides.
    candidate->has_fixed_size = request.is_constant && foreign == SIZE_MAX;
    if (request.is_constant && foreign != SIZE_MAX)
        candidate->last = foreign;
}

// The containers and constructors of Go's own library, as in "bytes.(*Buffer).Write" and
// "image.NewRGBA".
static bool is_helper_of_go(const struct frame *frame) {
    static const char *const packages[] = {"bytes.", "strings.", "slices.",  "reflect.",
                                           "bufio.", "io.",      "image.New"};
    return frame->symbol->is_go &&
           text_starts_with_any(frame->function, packages, COUNT_OF(packages));
}

// In Go, and in a static program that is stripped, we don't know which register has the size. So
// the place goes on past Go's helpers, and past frames without a name, which may be libc's.
static void guess_size(struct candidate *candidate) {
    const struct frame *frames = candidate->frames.items;
    size_t last = 0;
    while (last + 1 < budget_min(candidate->frames.count, GUESSED_FRAMES_MAX) &&
           (!frames[last].function || is_helper_of_go(&frames[last])))
        last++;
    candidate->last = last;
}

// A runtime that is seen only at its system calls may make several for one request.
static bool is_repeated(const struct site *site) {
    return site->largest < site->bytes / 4 * 3 && strcmp(site->call, RECORD_CALL_UNSEEN) != 0;
}

static bool repeats(const frame_list *frames, size_t index) {
    const struct frame *frame = &frames->items[index];
    return ends_function(frames, index) && (frame->is_recursive || code_is_in_loop(frame->symbol));
}

static void set_place(struct blame *blame, struct candidate *candidate) {
    for (size_t i = candidate->first; i <= candidate->last && i < candidate->frames.count; i++) {
        struct frame *frame = &candidate->frames.items[i];
        frame_identify(frame, frame_instruction(frame));
        blame_add_to_place(blame, frame);
    }
}

static struct candidate candidate_of(const struct site *site) {
    struct candidate candidate = {.site = site, .frames = frame_list_own(&site->trace)};
    if (candidate.frames.count)
        (strcmp(site->call, RECORD_CALL_UNSEEN) ? follow_size : guess_size)(&candidate);
    while (is_repeated(site) && candidate.last + 1 < candidate.frames.count &&
           !repeats(&candidate.frames, candidate.last))
        candidate.last++;
    struct blame own = {0};
    set_place(&own, &candidate);
    candidate.key = place_key(&own.place);
    blame_free(&own);
    return candidate;
}

// A single request of a fixed size, such as a buffer that every input gets, is blamed only if it is
// the one that broke the budget.
static double bytes_to_blame(const struct candidate *candidate, uint64_t last_request) {
    const struct site *site = candidate->site;
    return candidate->has_fixed_size && !is_repeated(site) && site->largest != last_request
               ? 0
               : (double)site->bytes;
}

// Of single requests with the same size the first is chosen, because a larger count breaks the
// budget there. Of repeated ones that sampling can't tell apart, it is the one with the lowest key.
static struct candidate *choose(struct candidate *candidates, size_t count) {
    struct candidate *heaviest = candidates;
    for (struct candidate *other = candidates; other < candidates + count; other++) {
        int order = COMPARE(other->bytes, heaviest->bytes);
        if (order > 0 ||
            (!order && other->key != heaviest->key && other->site->order < heaviest->site->order))
            heaviest = other;
    }
    struct candidate *chosen = heaviest;
    for (struct candidate *other = candidates; other < candidates + count; other++)
        if (is_repeated(heaviest->site) && is_repeated(other->site) &&
            other->bytes >= SAMPLED_TIE * heaviest->bytes && strcmp(other->key, chosen->key) < 0)
            chosen = other;
    return chosen;
}

void blame_requests(const struct evidence *evidence, struct blame *blame) {
    const struct record_finding *finding = &evidence->finding;
    const struct symbol *first = runtime_first_own(&evidence->trace);
    struct site last = {evidence->trace, finding->request, finding->request,
                        first && first->is_go ? RECORD_CALL_UNSEEN : finding->call, SIZE_MAX};
    LIST(struct candidate) candidates = {0};
    bool has_last = false;
    LIST_EACH (site, &evidence->sites) {
        LIST_ADD(&candidates, candidate_of(site));
        has_last |= site->largest >= finding->request;
    }
    // The table of sites may have been full, and the C API samples none.
    if (!candidates.count || (!has_last && finding->request > finding->before))
        LIST_ADD(&candidates, candidate_of(&last));
    LIST_EACH (candidate, &candidates)
        LIST_EACH (other, &candidates)
            candidate->bytes +=
                other->key == candidate->key ? bytes_to_blame(other, finding->request) : 0;
    struct candidate *chosen = choose(candidates.items, candidates.count);
    set_place(blame, chosen);
    blame->trace = chosen->site == &last ? NULL : &chosen->site->trace;
    blame->request = is_repeated(chosen->site) ? 0 : chosen->site->largest;
    blame_add_path(blame, chosen->frames, chosen->last + 1, 1);
    LIST_EACH (candidate, &candidates)
        if (candidate != chosen)
            free(candidate->frames.items);
    free(candidates.items);
}
