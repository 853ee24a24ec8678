// The target's own functions on a stack.
#include "defects/chain.h"

#include "binary/frames.h"

bool chain_is_inlined(const struct chain_frame *frame) {
    return frame->line != &frame->symbol->lines.items[frame->symbol->lines.count - 1];
}

bool chain_is_same_function(const struct chain_frame *a, const struct chain_frame *b) {
    if (a->symbol->module != b->symbol->module)
        return false;
    if (a->symbol->has_own_lines && a->line->function && b->line->function)
        return a->line->function == b->line->function && a->line->file == b->line->file;
    return a->symbol->function_start == b->symbol->function_start;
}

bool chain_has_line(const struct chain_frame *frame) {
    return frame->symbol->has_own_lines && frame->line->file && frame->line->line;
}

// If the function is on the chain already, this is recursion. The new frame then replaces the
// earlier one and all frames after it.
static void push(struct chain *chain, struct chain_frame frame) {
    for (size_t i = 0; i < chain->depth; i++)
        if (chain_is_same_function(&chain->frames[i], &frame)) {
            chain->depth = i;
            frame.is_recursive = true;
        }
    if (chain->depth < CHAIN_FRAMES_MAX)
        chain->frames[chain->depth++] = frame;
}

void chain_follow(const struct trace *trace, size_t most, struct chain *chain) {
    chain->depth = 0;
    size_t first = frames_count_reporting(trace);
    for (size_t i = trace->frames.count; i-- > first && most;) {
        // Frames inside a recursion are skipped, because they vary with the input.
        if (trace->repeats && i > trace->cycle_frame && i < trace->cycle_end)
            continue;
        most--;
        const struct symbol *symbol = trace->frames.items[i];
        // An outermost frame that has no name and calls the runtime is the _start of a stripped
        // program.
        if (i && i + 1 == trace->frames.count && !symbol->linker_name &&
            frames_is_runtime(trace->frames.items[i - 1]))
            continue;
        size_t innermost = symbol->has_own_lines ? 0 : symbol->lines.count - 1;
        for (size_t j = symbol->lines.count; !frames_is_runtime(symbol) && j-- > innermost;)
            if (!frames_is_runtime_line(&symbol->lines.items[j]))
                push(chain,
                     (struct chain_frame){symbol, &symbol->lines.items[j], trace->frames.count - i,
                                          trace->repeats && i == trace->cycle_frame, false});
    }
}
