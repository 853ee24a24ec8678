// The calls on a trace, in words.
#include "binary/calls.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/names.h"
#include "binary/runtime.h"

#define CALLERS_SHOWN 2

char *calls_text(const struct trace *trace) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    unsigned shown = 0;
    LIST_EACH (frame, &trace->frames)
        LIST_EACH (line, &(*frame)->lines)
            if (shown <= CALLERS_SHOWN && !runtime_has(*frame) && !runtime_has_line(line)) {
                FREED char *place =
                    line->file ? memory_format("%s:%u", files_base_name(line->file), line->line)
                               : memory_format("%s+0x%" PRIx64, files_base_name((*frame)->module),
                                               (*frame)->offset);
                FREED char *name = names_without_templates(line->function ? line->function : "");
                fprintf(out, "%s%s%s(%s)", shown++ ? ", from " : "", name, *name ? " " : "", place);
            }
    FREED char *callers = memory_close(&stream);
    return quote_printable(callers);
}

static const char *name_of(const struct symbol *symbol, const struct source_line *line) {
    FREED char *name = line->function
                           ? names_bare(line->function)
                           : memory_format("%s+0x%" PRIx64, files_base_name(symbol->module),
                                           symbol->function_start);
    FREED char *printable = quote_printable(name);
    return memory_intern(printable);
}

static unsigned first_number_of(const struct trace *trace, size_t frame) {
    size_t number = 0;
    while (frame--)
        number += trace->frames.items[frame]->lines.count;
    return (unsigned)number;
}

struct cycle calls_cycle(const struct trace *trace) {
    struct cycle cycle = {.turns = trace->recursion.turns};
    for (size_t step = 1; step <= trace->frames.count; step++) {
        size_t i = (trace->cycle_frame + step) % trace->frames.count;
        const struct symbol *symbol = trace->frames.items[i];
        unsigned number = first_number_of(trace, i);
        LIST_EACH (line, &symbol->lines)
            if (trace->recursion.frames >> i & 1)
                LIST_ADD(&cycle.calls, {number++, name_of(symbol, line)});
    }
    return cycle;
}
