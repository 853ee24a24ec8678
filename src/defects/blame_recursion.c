// Which recursion a stack that is too deep is blamed on. Each function of the cycle is a route, and
// two cycles with a function in common are one defect: a limit in that function ends both.
#include "binary/frames.h"
#include "binary/symbols.h"
#include "defects/blame.h"

// The compiler may inline a function of the target's, such as a destructor, into a template of the
// runtime.
static bool is_own(const struct symbol *symbol, const struct source_line *line) {
    bool is_in_template = symbol->has_own_lines && line->file &&
                          frames_is_runtime_line(&symbol->lines.items[symbol->lines.count - 1]);
    return !frames_is_runtime_line(line) && (is_in_template || !frames_is_runtime(symbol));
}

static void add_function(struct signature *signature, const struct symbol *symbol,
                         const struct source_line *line) {
    if (!is_own(symbol, line))
        return;
    struct chain chain = {1, {{.symbol = symbol, .line = line}}};
    signature_add_route(signature, &chain, 1, STEP_FUNCTION, STEP_FUNCTION, 1);
}

static bool is_on_stack(const struct trace *trace, const char *module, uint64_t start) {
    LIST_EACH (frame, &trace->frames)
        if ((*frame)->module == module && (*frame)->function_start == start &&
            trace->recursion.frames >> (frame - trace->frames.items) & 1)
            return true;
    return false;
}

// A function that only picks another and jumps to it, as parse_value may, leaves no frame but is
// part of the cycle. It is found as the target of the frame's call.
static void add_unseen_callee(struct signature *signature, const struct trace *trace,
                              const struct symbol *frame) {
    uint64_t target = code_instruction_at(frame).target;
    if (!target || is_on_stack(trace, frame->module, target) ||
        !code_of(frame->module, target)->size)
        return;
    const struct symbol *callee = symbols_get(frame->module, target);
    symbols_resolve();
    add_function(signature, callee, &callee->lines.items[callee->lines.count - 1]);
}

// Names the defect after this function, if it is in the cycle.
static void name_after(struct signature *signature, const struct symbol *symbol,
                       const struct source_line *line) {
    const struct step *step =
        step_of(&(struct chain_frame){.symbol = symbol, .line = line}, STEP_FUNCTION);
    LIST_EACH (route, &signature->routes)
        if (step_is_same_function(step, route->steps.items[0]))
            signature->main_route = (size_t)(route - signature->routes.items);
}

// The best name is that of a function which the recursion passes through whatever the input nests.
// That is a callee without a frame if there is one, and otherwise the first function of the cycle
// to be called.
struct place blame_recursion(const struct cause *cause, struct signature *signature) {
    const struct trace *trace = cause->trace;
    for (size_t i = trace->frames.count; i--;)
        if (trace->recursion.frames >> i & 1)
            add_unseen_callee(signature, trace, trace->frames.items[i]);
    size_t unseen_count = signature->routes.count;
    for (size_t i = trace->frames.count; i--;) {
        const struct symbol *symbol = trace->frames.items[i];
        size_t innermost = symbol->has_own_lines ? 0 : symbol->lines.count - 1;
        for (size_t j = symbol->lines.count; trace->recursion.frames >> i & 1 && j-- > innermost;)
            add_function(signature, symbol, &symbol->lines.items[j]);
    }
    if (!signature->routes.count)
        add_function(signature, cause->frames->symbol, cause->frames->line);
    if (!unseen_count)
        name_after(signature, cause->frames->symbol, cause->frames->line);
    // The first call may have been inlined into a caller.
    for (size_t i = trace->cycle_end; !unseen_count && i < trace->frames.count; i++)
        LIST_EACH (line, &trace->frames.items[i]->lines)
            name_after(signature, trace->frames.items[i], line);
    return place_of_route(&signature->routes.items[signature->main_route], 0);
}
