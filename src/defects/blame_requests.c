// Which requests a finding of bytes is blamed on. A request's place reaches from the allocator out
// to the function that chose its size, and for a repeated request on to the loop that repeats it.
#include <string.h>

#include "binary/flow.h"
#include "binary/frames.h"
#include "core/budget.h"
#include "core/text.h"
#include "defects/blame.h"
#include "defects/buffers.h"

#define HELPER_SIZE_MAX 1024 // bytes of code
#define WRAPPER_SIZE_MAX 320 // where the code can't be decoded
#define GUESSED_FRAMES_MAX 8

// What is known of a request while its stack is followed outwards.
struct request {
    unsigned size_arguments; // of the call that the next frame is in
    bool is_new;             // by operator new
    const struct symbol *callee;
    // What the last frame made of the size: a constant, or at least partly data of its own.
    bool is_constant;
    bool is_foreign;
};

static struct request request_of(const struct site *site) {
    struct symbol *const *frames = site->trace.frames.items;
    const char *call = site->call;
    bool is_by_new = frames[0]->linker_name && text_after(frames[0]->linker_name, "_Zn");
    // The request may come from a method of the runtime, such as resize. Its first argument is the
    // container, so the size is the second.
    bool is_by_method = frames[is_by_new] && frames_is_runtime(frames[is_by_new]);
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

// Whether a caller uses the result of the function at `index`. A function that returns nothing may
// still leave a block's address in the register for results, so only its callers show whether it
// returns the block.
static bool is_result_read(const struct chain *chain, size_t index) {
    while (index--) {
        enum flow_use use = flow_of(chain->frames[index].symbol)->use;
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

// Whether this frame only passes on a size that its caller chose. It also moves `request` out to
// that caller. A large function that takes only a factor from its caller, such as the number of
// channels, and the rest from the input, is no wrapper.
static bool is_wrapper(const struct chain_frame *frame, struct request *request) {
    const struct flow *flow = flow_of(frame->symbol);
    const struct step *step = step_of(frame, STEP_INSTRUCTION);
    bool is_small = step->code->size <= HELPER_SIZE_MAX;
    unsigned origins = 0;
    request->size_arguments |= arguments_of_unseen_callee(frame->symbol, request->callee);
    request->callee = frame->symbol;
    for (size_t i = 0; i < COUNT_OF(flow->sources); i++)
        origins |= request->size_arguments >> i & 1 ? flow->sources[i] : 0;
    request->is_constant = flow->is_known && !origins;
    request->is_foreign = origins & FLOW_FOREIGN;
    // In a stripped program the code of std::vector has no name, and passes sizes by reference.
    if (request->is_new && !step->function && is_small && !(origins & FLOW_ARGUMENTS))
        origins |= flow->used & FLOW_ARGUMENT(2);
    request->size_arguments = origins & FLOW_ARGUMENTS;
    if (step_sounds_like_allocator(step->function))
        return true;
    if (!flow->is_known)
        return step->code->size <= WRAPPER_SIZE_MAX;
    return request->size_arguments && (is_small || !(origins & FLOW_FOREIGN));
}

// A decoder may pass each count to a callback from several places, one for each width of number.
// The defect is in the callback, which trusts the count, so those places must not tell findings
// apart. An allocator that is called through a pointer doesn't count as a callback.
static bool is_callback(const struct chain *chain, size_t index) {
    const struct chain_frame *frame = &chain->frames[index];
    return code_instruction_at(frame[-1].symbol).is_callback &&
           !step_sounds_like_allocator(step_of(frame, STEP_INSTRUCTION)->function) &&
           !(flow_of(frame->symbol)->returns_result && is_result_read(chain, index));
}

// A runtime that is seen only at its system calls may make several for one request.
static bool is_repeated(const struct site *site) {
    return site->largest < site->bytes / 4 * 3 && strcmp(site->call, RECORD_CALL_UNSEEN) != 0;
}

// Whether this is the outermost of the functions that were compiled into one.
static bool is_compiled(const struct chain *chain, size_t index) {
    return !index || chain->frames[index - 1].symbol != chain->frames[index].symbol;
}

static bool repeats(const struct chain_frame *frame) {
    return frame->is_recursive || code_is_in_loop(frame->symbol);
}

// The index of the outermost frame that has a say in the size. If that frame only passes a
// constant, and a function further in has added data of its own, the index is that function's.
static size_t find_chooser(struct chain *chain, const struct site *site) {
    struct request request = request_of(site);
    size_t foreign = 0;
    for (size_t last = chain->depth; last--;) {
        if (!is_compiled(chain, last))
            continue;
        if (!is_wrapper(&chain->frames[last], &request) || !last)
            return request.is_constant && foreign ? foreign : last;
        if (is_callback(chain, last)) {
            chain->frames[last - 1].is_whole_function = true;
            return last - 1;
        }
        bool is_allocator =
            step_sounds_like_allocator(step_of(&chain->frames[last], STEP_INSTRUCTION)->function);
        foreign = request.is_foreign && !is_allocator ? last : foreign;
    }
    return 0;
}

// Go's constructors and containers, as in "image::NewRGBA" and "bytes::Buffer::Write".
static bool sounds_like_go_helper(const char *function) {
    static const char *const packages[] = {
        "bytes::", "strings::", "slices::", "reflect::", "bufio::", "io::"};
    return text_starts_with_any(function, packages, COUNT_OF(packages)) ||
           strstr(function, "::New");
}

// In Go, and in a static program that is stripped, we don't know which register has the size. So
// this skips the functions whose names sound like allocators. It also skips frames without a name,
// which may be libc's, up to a limit.
static size_t guess_chooser(const struct chain *chain) {
    size_t last = chain->depth - 1;
    for (; last && chain->depth - last < GUESSED_FRAMES_MAX; last--) {
        const char *function = step_of(&chain->frames[last], STEP_INSTRUCTION)->function;
        if (function && !step_sounds_like_allocator(function) && !sounds_like_go_helper(function))
            break;
    }
    return last;
}

static void add_site(struct signature *signature, const struct site *site) {
    struct chain chain;
    chain_follow(&site->trace, SIZE_MAX, &chain);
    size_t chooser = !chain.depth                              ? 0
                     : !strcmp(site->call, RECORD_CALL_UNSEEN) ? guess_chooser(&chain)
                                                               : find_chooser(&chain, site);
    size_t last = chooser;
    while (last && is_repeated(site) &&
           (!is_compiled(&chain, last) || !repeats(&chain.frames[last])))
        last--;
    signature_add_route(signature, &chain, chain.depth - last, STEP_INSTRUCTION, STEP_INSTRUCTION,
                        site->bytes);
    signature->routes.items[signature->routes.count - 1].sized =
        is_repeated(site) ? chain.depth - chooser : 0;
}

// The place with the most bytes names the defect. But if several buffers are sized by one count,
// the first of them does: with a larger count the budget trips before the others are requested, and
// the name must not depend on that.
static size_t choose_main_route(const struct signature *signature) {
    const struct route *routes = signature->routes.items;
    size_t heaviest = 0;
    for (size_t i = 0; i < signature->routes.count; i++) {
        double lead = signature_weight_at(signature, &routes[i]) -
                      signature_weight_at(signature, &routes[heaviest]);
        // Of one place's requests the largest is the buffer. A smaller one may be the allocator's
        // own bookkeeping, whose size says nothing about the count.
        if (lead > 0 || (lead == 0 && routes[i].weight > routes[heaviest].weight))
            heaviest = i;
    }
    for (size_t i = 0; i < heaviest; i++)
        if (buffers_share_count(&routes[i], &routes[heaviest]))
            return i;
    return heaviest;
}

static int compare_order(const void *a, const void *b) {
    return COMPARE(((const struct site *)a)->order, ((const struct site *)b)->order);
}

static bool is_in_go(const struct trace *trace) {
    return trace->frames.count && frames_first_own(trace)->is_go;
}

struct place blame_requests(const struct evidence *evidence, struct signature *signature) {
    LIST(struct site) sites = {0};
    uint64_t request = evidence->finding.request;
    bool has_request = false;
    LIST_EACH (site, &evidence->sites) {
        LIST_ADD(&sites, *site);
        has_request |= site->largest >= request;
    }
    // The table of sites may have been full, and the C API samples none.
    if (!sites.count || (!has_request && request > evidence->finding.before))
        LIST_ADD(&sites, {evidence->trace, request, request,
                          is_in_go(&evidence->trace) ? RECORD_CALL_UNSEEN : evidence->finding.call,
                          SIZE_MAX});
    LIST_SORT(&sites, compare_order);
    LIST_EACH (site, &sites)
        add_site(signature, site);
    signature->main_route = choose_main_route(signature);
    free(sites.items);
    const struct route *route = &signature->routes.items[signature->main_route];
    // Wrappers such as xmalloc are left out of the place, because another build may have no frame
    // for them.
    size_t first = 0;
    while (first + 1 < route->inside &&
           step_sounds_like_allocator(route->steps.items[first]->function))
        first++;
    return place_of_route(route, first);
}
