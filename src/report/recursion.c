// The cycle of calls in a stack that has grown too deep.
#include "report/recursion.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/names.h"
#include "core/message.h"

typedef LIST(struct message_call) call_list;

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

// In the order that message_add_cycle takes.
static call_list calls_of(const struct trace *trace) {
    call_list calls = {0};
    for (size_t step = 1; step <= trace->frames.count; step++) {
        size_t i = (trace->cycle_frame + step) % trace->frames.count;
        const struct symbol *symbol = trace->frames.items[i];
        unsigned number = first_number_of(trace, i);
        LIST_EACH (line, &symbol->lines)
            if (trace->recursion.frames >> i & 1)
                LIST_ADD(&calls, {number++, name_of(symbol, line)});
    }
    return calls;
}

void recursion_print(FILE *out, const struct trace *trace) {
    call_list calls = calls_of(trace);
    char buffer[8192];
    struct text text = TEXT_IN(buffer);
    message_add_cycle(&text, &trace->recursion, calls.items, calls.count);
    fprintf(out, "%s%s", buffer, text.truncated ? "\n" : "");
    free(calls.items);
}

json_t *recursion_json(const struct trace *trace) {
    call_list calls = calls_of(trace);
    json_t *functions = json_array();
    LIST_EACH (call, &calls)
        json_array_insert_new(functions, 0, json_text(call->name));
    free(calls.items);
    return json_pack("{sI so}", "turns", (json_int_t)trace->recursion.turns, "functions",
                     functions);
}
