// One way in which one input failed.
#include "defects/finding.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "binary/runtime.h"
#include "core/budget.h"
#include "defects/place.h"
#include "run/script.h"

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

// Without a line, an offset tells two calls apart.
static struct frame frame_for_trace(struct frame frame, bool is_whole) {
    uint64_t start = frame.symbol->function_start;
    FREED char *name = !frame.function
                           ? memory_format("0x%" PRIx64, is_whole ? start : frame.offset)
                       : frame.line || is_whole
                           ? memory_string(frame.function)
                           : memory_format("%s+0x%" PRIx64, frame.function, frame.offset - start);
    return (struct frame){memory_intern(name), frame.file, is_whole ? 0 : frame.line,
                          .module = frame.module};
}

// That of a loop or a recursion starts at the outermost function of its place. Functions that left
// no frame are left out, as they are of any stack.
static frame_list trace_of(const struct blame *blame) {
    frame_list trace = {0};
    const struct path *path =
        blame->paths.count && blame->paths.items->inside ? blame->paths.items : NULL;
    size_t first = path && blame->is_about_function ? budget_subtract(path->inside, 1) : 0;
    for (size_t i = first; path && i < path->frames.count && trace.count < FINDING_TRACE_MAX; i++) {
        bool is_whole = blame->is_about_function && i == first;
        if (is_whole || path->frames.items[i].level)
            LIST_ADD(&trace, frame_for_trace(path->frames.items[i], is_whole));
    }
    return trace;
}

// As in xmalloc and stbi__malloc_mad3, but not in parse_allocation_table.
static bool is_named_as_allocator(const struct frame *frame) {
    for (const char *at = frame->name; at && (at = strcasestr(at, "alloc")); at++)
        if (!islower((unsigned char)at[strlen("alloc")]))
            return true;
    return false;
}

// A place keeps a wrapper of malloc if that was inlined, but nobody wants to be sent there.
static struct frame culprit_in(const frame_list *place) {
    size_t i = 0;
    while (i + 1 < place->count && is_named_as_allocator(&place->items[i]))
        i++;
    return place->count ? place->items[i] : (struct frame){0};
}

static struct finding *finding_at(const char *type, struct blame blame) {
    struct finding *finding = memory_zeroed(1, sizeof *finding);
    finding->type = memory_intern(type);
    finding->blame = blame;
    finding->id = hash_id(hash_text(hash_text(HASH_START, type), place_key(&blame.place)));
    finding->doubt = blame_doubt(&blame);
    finding->trace = trace_of(&blame);
    finding->culprit = culprit_in(&blame.place);
    return finding;
}

struct finding *finding_of_steps(const struct trace *trace, struct code_range range) {
    symbols_resolve();
    struct finding *finding = finding_at(resources[RESOURCE_TIME].type, blame_steps(trace, range));
    finding->stack = frame_list_all(trace);
    return finding;
}

static struct finding *finding_as_it_is(const struct outcome *outcome,
                                        const struct settings *settings) {
    symbols_resolve();
    struct finding *finding = finding_at(outcome_type(outcome), blame_outcome(outcome));
    finding->size = outcome->size;
    finding->message = outcome_headline(outcome, settings);
    memcpy(finding->used, outcome->used, sizeof finding->used);
    memcpy(finding->allowed, outcome->allowed, sizeof finding->allowed);
    finding->resident_peak = outcome->resident_peak;
    finding->was_stopped = outcome->was_stopped;
    finding->is_one_request =
        outcome->verdict == VERDICT_BYTES &&
        outcome->evidence->finding.request > outcome->used[RESOURCE_BYTES] / 10 * 9;
    if (outcome->evidence)
        finding->stack =
            frame_list_all(finding->blame.trace ? finding->blame.trace : &outcome->evidence->trace);
    finding->blame.trace = NULL;
    finding->has_cycle = outcome_is_too_deep(outcome);
    if (finding->has_cycle)
        finding->cycle = calls_cycle(&outcome->evidence->trace);
    return finding;
}

static bool is_in_extension(const struct finding *native) {
    const struct frame *inner = native->blame.place.items;
    return !native->doubt && !runtime_is_interpreter(inner->module);
}

// A defect in a C extension is that extension's, whichever line of the script has called it.
struct finding *finding_of(const struct outcome *outcome, const struct settings *settings) {
    struct finding *finding = finding_as_it_is(outcome, settings);
    const char *gap = script_gap(outcome);
    if (gap && finding->doubt) {
        FREED char *doubt = memory_format("%s: %s", gap, finding->doubt);
        finding->doubt = memory_intern(doubt);
    }
    if (!outcome->evidence || !outcome->evidence->native)
        return finding;
    struct outcome without_script = *outcome;
    without_script.evidence = outcome->evidence->native;
    struct finding *native = finding_as_it_is(&without_script, settings);
    if (!is_in_extension(native)) {
        finding->alias = native;
        return finding;
    }
    frame_list own = native->stack;
    native->stack = finding->stack;
    finding->stack = own;
    while (native->trace.count > 1 &&
           (native->trace.count > FINDING_TRACE_MAX - 2 ||
            runtime_is_interpreter(native->trace.items[native->trace.count - 1].module)))
        native->trace.count--;
    LIST_EACH (frame, &finding->trace)
        if (native->trace.count < FINDING_TRACE_MAX)
            LIST_ADD(&native->trace, *frame);
    finding_free(finding);
    return native;
}

const char *finding_mark_of_name(const char *path) {
    return hash_id(hash_text(~HASH_START, files_base_name(path)));
}

// An executable's name is left out, and so is a library's version.
static uint64_t add_manner(uint64_t hash, const struct blame *blame) {
    const char *module = files_base_name(blame->place.items->module);
    const char *suffix = strstr(module, ".so");
    hash = hash_bytes(hash, module, suffix ? (size_t)(suffix - module) : 0);
    return blame->request ? hash_bytes(hash, &blame->request, sizeof blame->request) : hash;
}

void finding_set_input(struct finding *finding, const char *path) {
    uint64_t hash = HASH_START;
    free(finding->path);
    finding->path = memory_string(path);
    if (finding->alias)
        finding_set_input(finding->alias, path);
    finding->marks[MARK_NAME] = finding_mark_of_name(path);
    if (!files_hash(path, &hash))
        return;
    FREED char *mark = memory_format(
        "%.*s%s", MARK_INPUT_DIGITS, hash_id(hash),
        hash_id(finding->doubt ? hash : add_manner(hash, &finding->blame)) + MARK_INPUT_DIGITS);
    finding->marks[MARK_CONTENT] = memory_intern(mark);
}

void finding_make_all(struct result *result, const struct settings *settings) {
    struct finding **next = &result->finding;
    for (const struct outcome *outcome = &result->outcome;
         outcome && outcome->verdict != VERDICT_OK;
         outcome = outcome->next, next = &(*next)->next) {
        *next = finding_of(outcome, settings);
        finding_set_input(*next, result->path);
    }
}

const struct finding *finding_foremost(const struct result *result,
                                       const struct outcome **outcome) {
    const struct outcome *own = &result->outcome;
    for (const struct finding *finding = result->finding; finding; finding = finding->next) {
        if (!finding->is_known) {
            *outcome = own;
            return finding;
        }
        own = own->next ? own->next : own;
    }
    return result->finding;
}

enum resource finding_resource(const struct finding *finding) {
    enum resource kind = 0;
    while (kind < RESOURCES && strcmp(finding->type, resources[kind].type) != 0)
        kind++;
    return kind;
}

void finding_free(struct finding *finding) {
    if (!finding)
        return;
    blame_free(&finding->blame);
    free(finding->path);
    free(finding->message);
    free(finding->stack.items);
    free(finding->trace.items);
    free(finding->cycle.calls.items);
    free(finding->replay);
    free(finding->start);
    free(finding->growth);
    finding_free(finding->alias);
    free(finding);
}

void finding_free_all(struct finding *finding) {
    for (struct finding *next; finding; finding = next) {
        next = finding->next;
        finding_free(finding);
    }
}
