// Frames with names, made from traces.
#include "binary/frame.h"

#include <ctype.h>
#include <search.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/debug_info.h"
#include "binary/names.h"
#include "binary/runtime.h"

static struct frame frame_at(const struct symbol *symbol, size_t depth, size_t level) {
    const struct source_line *line = &symbol->lines.items[depth];
    return (struct frame){line->function, line->file,       line->line,     symbol->module,
                          symbol->offset, .symbol = symbol, .depth = depth, .level = level};
}

frame_list frame_list_all(const struct trace *trace) {
    frame_list frames = {0};
    for (size_t i = 0; i < trace->frames.count; i++)
        for (size_t depth = 0; depth < trace->frames.items[i]->lines.count; depth++)
            LIST_ADD(&frames, frame_at(trace->frames.items[i], depth, trace->frames.count - i));
    return frames;
}

bool frame_is_compiled(const struct frame *frame) {
    return frame->depth + 1 == frame->symbol->lines.count;
}

static bool is_same_function(const struct frame *a, const struct frame *b) {
    if (a->module != b->module)
        return false;
    if (a->symbol->has_own_lines && a->function && b->function)
        return a->function == b->function && a->file == b->file;
    return a->symbol->function_start == b->symbol->function_start;
}

// An outermost frame that has no name and calls the runtime is the _start of a stripped program.
static bool is_start(const struct trace *trace, size_t index) {
    return index && index + 1 == trace->frames.count && !trace->frames.items[index]->linker_name &&
           runtime_has(trace->frames.items[index - 1]);
}

// The frames are followed from the outside. If a function comes again, this is recursion, and the
// new frame replaces the earlier one and all that came after it. Inlined functions count only if
// the module itself has their lines, because another machine may lack a separate debug package.
frame_list frame_list_own(const struct trace *trace) {
    static __thread struct frame inwards[FRAMES_MAX];
    size_t count = 0;
    size_t first = runtime_count_reporting(trace);
    for (size_t i = trace->frames.count; i-- > first;) {
        const struct symbol *symbol = trace->frames.items[i];
        // Frames inside a recursion vary with the input.
        if ((trace->repeats && i > trace->cycle_frame && i < trace->cycle_end) ||
            is_start(trace, i) || runtime_has(symbol))
            continue;
        size_t innermost = symbol->has_own_lines ? 0 : symbol->lines.count - 1;
        for (size_t depth = symbol->lines.count; depth-- > innermost;) {
            struct frame frame = frame_at(symbol, depth, trace->frames.count - i);
            if (runtime_has_line(&symbol->lines.items[depth]))
                continue;
            size_t earlier = 0;
            while (earlier < count && !is_same_function(&inwards[earlier], &frame))
                earlier++;
            frame.is_recursive = earlier < count || (trace->repeats && i == trace->cycle_frame);
            count = earlier;
            if (count < FRAMES_MAX)
                inwards[count++] = frame;
        }
    }
    frame_list frames = {0};
    while (count)
        LIST_ADD(&frames, inwards[--count]);
    return frames;
}

bool frame_of_unseen_callee(const struct symbol *caller, const struct symbol *callee,
                            struct frame *frame) {
    struct code_instruction call = code_instruction_at(caller);
    if (!call.is_call || !call.target || !code_of(caller->module, call.target)->size ||
        (callee && callee->module == caller->module && callee->function_start == call.target))
        return false;
    const struct symbol *symbol = symbols_get(caller->module, call.target);
    symbols_resolve();
    *frame = frame_at(symbol, symbol->lines.count - 1, 0);
    return !runtime_has(symbol);
}

// Widens `lines` to those of the frame's function that a loop has instructions from. Returns
// whether most of its instructions are from there.
static bool add_lines_of_loop(const struct frame *frame, const struct code *code,
                              struct code_range loop, struct code_range *lines) {
    LIST(const struct symbol *) symbols = {0};
    LIST_EACH (instruction, &code->instructions)
        if (instruction->offset >= loop.low && instruction->offset <= loop.high)
            LIST_ADD(&symbols, symbols_get(code->module, code->start + instruction->offset));
    symbols_resolve();
    size_t height = frame->symbol->lines.count - frame->depth;
    size_t inside = 0;
    LIST_EACH (symbol, &symbols) {
        size_t count = (*symbol)->lines.count;
        const struct source_line *line =
            count < height ? NULL : &(*symbol)->lines.items[count - height];
        if (!line || line->function != frame->function)
            continue;
        inside++;
        if (line->line && line->file == frame->file) {
            lines->low = line->line < lines->low ? line->line : lines->low;
            lines->high = line->line > lines->high ? line->line : lines->high;
        }
    }
    free(symbols.items);
    return height == 1 || 2 * inside > symbols.count;
}

bool frame_is_source_letter(char letter) {
    return isalnum((unsigned char)letter) || letter & 0x80 || (letter && strchr("-_./", letter));
}

static const char *source_for_place(const char *file) {
    FREED char *source = memory_string(file);
    bool is_text = quote_is_printable(source);
    for (char *at = source; *at; at++)
        if (!frame_is_source_letter(*at) || (*at & 0x80 && !is_text))
            *at = '_';
    return memory_intern(source);
}

static void set_lines(struct frame *frame, struct code_range lines, bool is_whole) {
    unsigned first = debug_info_first_line(frame->symbol, frame->depth);
    if (!frame->name || !frame->file || !first ||
        (!is_whole && (lines.low < first || lines.low > lines.high)))
        return;
    frame->source = source_for_place(files_base_name(frame->file));
    frame->lines =
        is_whole ? CODE_WHOLE : (struct code_range){lines.low - first, lines.high - first};
}

static bool work_out_identity(struct frame *frame) {
    const struct symbol *symbol = frame->symbol;
    if (symbol->script_name) {
        // A source with no dot would be read back as the function's parameters.
        FREED char *file = memory_format("%s%s", symbol->script_source,
                                         strchr(symbol->script_source, '.') ? "" : ".");
        *frame = (struct frame){.symbol = symbol,
                                .pin.range = frame->pin.range,
                                .name = symbol->script_name,
                                .source = source_for_place(file),
                                .lines = CODE_WHOLE};
        return true;
    }
    const struct code *code = code_of(symbol->module, symbol->function_start);
    struct code_range range = frame->pin.range;
    FREED char *of_go = frame->function && symbol->is_go ? names_of_go(frame->function) : NULL;
    if (frame->function && (symbol->has_own_lines || symbol->linker_name))
        frame->name = names_plain(of_go ? of_go : frame->function);
    frame->pin = (struct pin){true, code->fingerprint,
                              frame->name ? (struct code_twin){0} : code_twin_of(code), range};
    if (!symbol->has_own_lines)
        return true;
    bool is_whole = range.high == UINT32_MAX;
    bool is_loop = !is_whole && range.low != range.high;
    struct code_range lines = {is_loop ? UINT32_MAX : frame->line, is_loop ? 0 : frame->line};
    bool is_inside = !is_loop || add_lines_of_loop(frame, code, range, &lines);
    set_lines(frame, lines, is_whole);
    if (frame->source && frame->name)
        frame->namesakes = debug_info_earlier_namesakes(symbol, frame->depth);
    return is_inside;
}

struct identity {
    struct frame frame;
    bool is_inside;
};

static int compare_identities(const void *a, const void *b) {
    const struct frame *first = a;
    const struct frame *second = b;
    int order = COMPARE((uintptr_t)first->symbol, (uintptr_t)second->symbol);
    order = order ? order : COMPARE(first->depth, second->depth);
    return order ? order : memcmp(&first->pin.range, &second->pin.range, sizeof first->pin.range);
}

// Each identity is worked out once, because reading DWARF is slow.
bool frame_identify(struct frame *frame, struct code_range range) {
    static void *known;
    struct identity key = {frame_at(frame->symbol, frame->depth, 0), false};
    key.frame.pin.range = range;
    struct identity **found = tfind(&key, &known, compare_identities);
    if (!found) {
        key.is_inside = work_out_identity(&key.frame);
        found = tsearch(memory_copy(&key, sizeof key), &known, compare_identities);
    }
    const struct frame *identified = &(*found)->frame;
    frame->name = identified->name;
    frame->source = identified->source;
    frame->lines = identified->lines;
    frame->namesakes = identified->namesakes;
    frame->pin = identified->pin;
    return (*found)->is_inside;
}

struct code_range frame_instruction(const struct frame *frame) {
    uint32_t offset = (uint32_t)(frame->offset - frame->symbol->function_start);
    return frame->symbol->has_own_lines ? (struct code_range){offset, offset}
                                        : code_copies_of_call(frame->symbol);
}

char *frame_text(const struct frame *frame) {
    const char *where = frame->file ? frame->file : frame->module ? frame->module : "";
    FREED char *name = names_without_templates(frame->function ? frame->function : "");
    FREED char *text = frame->line
                           ? memory_format("%s (%s:%u)", name, files_base_name(where), frame->line)
                           : memory_format("%s (%s)", name, files_base_name(where));
    return quote_printable(text);
}
