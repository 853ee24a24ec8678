// Which recursion a stack that is too deep is blamed on. The place is the function through which
// the cycle is entered, because a limit there ends it, whatever the input nests.
#include "binary/runtime.h"
#include "core/budget.h"
#include "defects/blame.h"

// The compiler may inline a function of the target's, such as a destructor, into a template of the
// runtime.
static bool is_own(const struct frame *frame) {
    const struct symbol *symbol = frame->symbol;
    bool is_in_template = symbol->has_own_lines && frame->file &&
                          runtime_has_line(&symbol->lines.items[symbol->lines.count - 1]);
    return (symbol->has_own_lines || frame_is_compiled(frame)) &&
           !runtime_has_line(&symbol->lines.items[frame->depth]) &&
           (is_in_template || !runtime_has(symbol));
}

static bool is_in_cycle(const struct trace *trace, size_t level) {
    return trace->recursion.frames >> (trace->frames.count - level) & 1;
}

static const struct frame *find_function(const frame_list *frames, const struct frame *wanted) {
    LIST_EACH (frame, frames)
        if (frame->module == wanted->module &&
            (frame->function && frame->symbol->has_own_lines
                 ? frame->function == wanted->function
                 : frame->symbol->function_start == wanted->symbol->function_start))
            return frame;
    return NULL;
}

// The functions of the cycle, the first to be called first. One that only picks another and jumps
// to it, as parse_value may, leaves no frame. Every turn passes through it, so it comes before all.
// Returns whether there is such a one.
static bool list_cycle(const struct trace *trace, const frame_list *all, frame_list *cycle) {
    frame_list seen = {0};
    for (size_t i = all->count; i--;)
        if (is_in_cycle(trace, all->items[i].level))
            LIST_ADD(&seen, all->items[i]);
    struct frame unseen;
    LIST_EACH (frame, &seen)
        if (frame_of_unseen_callee(frame->symbol, NULL, &unseen) &&
            !find_function(&seen, &unseen) && !find_function(cycle, &unseen))
            LIST_ADD(cycle, unseen);
    bool has_unseen = cycle->count;
    LIST_EACH (frame, &seen)
        if (is_own(frame) && !find_function(cycle, frame))
            LIST_ADD(cycle, *frame);
    free(seen.items);
    return has_unseen;
}

// The stack may run out at any point of a turn, so the entry is found from the outside. Its first
// call may have been inlined into a caller.
static const struct frame *find_entry(const struct trace *trace, const frame_list *all,
                                      const frame_list *cycle) {
    for (size_t i = all->count; i--;) {
        size_t index = trace->frames.count - all->items[i].level;
        const struct frame *entry = index >= trace->cycle_end || index == trace->cycle_frame
                                        ? find_function(cycle, &all->items[i])
                                        : NULL;
        if (entry)
            return entry;
    }
    return cycle->items;
}

// Each function of the cycle gets a path, with the recursion's callers behind it.
static void add_function(struct blame *blame, struct frame function, const frame_list *cycle,
                         const frame_list *own, size_t callers_level) {
    frame_list frames = {0};
    frame_identify(&function, CODE_WHOLE);
    LIST_ADD(&frames, function);
    LIST_EACH (caller, own)
        if (caller->level <= callers_level && !find_function(cycle, caller))
            LIST_ADD(&frames, *caller);
    blame_add_path(blame, frames, 1, 1);
}

// A budget of stack that is found broken only at the end has no cycle to blame.
void blame_recursion(const struct evidence *evidence, struct blame *blame) {
    const struct trace *trace = &evidence->trace;
    if (!trace->repeats || (evidence->finding.notes & RECORD_NOTE_AT_END))
        return;
    frame_list all = frame_list_all(trace);
    frame_list own = frame_list_own(trace);
    size_t callers_level = budget_subtract(trace->frames.count, trace->cycle_end);
    frame_list cycle = {0};
    bool has_unseen = list_cycle(trace, &all, &cycle);
    // A recursion of the runtime's, as in a regular expression, is its caller's.
    LIST_EACH (caller, &own)
        if (!cycle.count && caller->level <= callers_level + 1)
            LIST_ADD(&cycle, *caller);
    const struct frame *entry = has_unseen ? cycle.items : find_entry(trace, &all, &cycle);
    if (entry) {
        add_function(blame, *entry, &cycle, &own, callers_level);
        blame_add_to_place(blame, blame->paths.items->frames.items);
    }
    LIST_EACH (function, &cycle)
        if (function != entry)
            add_function(blame, *function, &cycle, &own, callers_level);
    blame->is_about_function = true;
    free(all.items);
    free(own.items);
    free(cycle.items);
}
