// The stacks of a script, in place of its interpreter's.
#include "run/script.h"

#include <ctype.h>
#include <string.h>

#include "binary/names.h"
#include "binary/runtime.h"
#include "core/budget.h"

struct script_frame {
    struct source_line line;
    const char *shared;
    const char *name; // for a place; NULL if the function has none
};

// "Parser.parse.<locals>.<listcomp>" gives "Parser::parse". Whether a comprehension has a frame of
// its own depends on the interpreter's version.
static const char *name_for_place(const char *function) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    FREED char *copy = memory_string(function);
    char *rest = copy;
    for (const char *word; (word = strsep(&rest, "."));) {
        if (*word && *word != '<' && ftell(out))
            fputs("::", out);
        for (const char *at = *word == '<' ? "" : word; *at; at++)
            fputc(isalnum((unsigned char)*at) || *at == '$' || *at & 0x80 ? *at : '_', out);
    }
    FREED char *name = memory_close(&stream);
    return *name ? names_plain(name) : NULL;
}

// The target can write anything there.
static size_t read_frames(const struct record_script_stack *stack, struct script_frame *frames) {
    FREED char *text = memory_copy(stack->frames, budget_min(stack->length, sizeof stack->frames));
    char *rest = text;
    size_t count = 0;
    for (char *line; count < RECORD_FRAMES_MAX && (line = strsep(&rest, "\n"));) {
        const char *number = strsep(&line, "\t");
        const char *function = strsep(&line, "\t");
        const char *shared = strsep(&line, "\t");
        if (line && *line && *shared)
            frames[count++] =
                (struct script_frame){{memory_intern(*function ? function : "<anonymous>"),
                                       memory_intern(line), (unsigned)strtoul(number, NULL, 10)},
                                      memory_intern(shared),
                                      name_for_place(function)};
    }
    return count;
}

// A function without a name counts as the next one out in its file.
static void add_frames(const struct record_script_stack *stack, struct trace *trace) {
    struct script_frame frames[RECORD_FRAMES_MAX];
    size_t count = read_frames(stack, frames);
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        for (size_t outer = i; !name && outer < count; outer++)
            name = frames[outer].line.file == frames[i].line.file ? frames[outer].name : NULL;
        LIST_ADD(&trace->frames, symbols_of_script(frames[i].line, frames[i].shared,
                                                   name ? name : memory_intern(SCRIPT_TOP_LEVEL)));
    }
}

// The frames that the interpreter has called are kept, if any is an extension's. libuv is Node's
// own.
static struct trace join(const struct trace *native, const struct trace *script) {
    struct trace trace = {0};
    size_t inner = 0;
    bool has_extension = false;
    for (; inner < native->frames.count; inner++) {
        const char *module = native->frames.items[inner]->module;
        if (!*module || runtime_is_interpreter(module))
            break;
        has_extension |= !runtime_has_module(module) && !strstr(module, "/libuv.so");
    }
    for (size_t i = 0; has_extension && i < inner; i++)
        LIST_ADD(&trace.frames, native->frames.items[i]);
    LIST_EACH (frame, &script->frames)
        LIST_ADD(&trace.frames, *frame);
    return trace;
}

static size_t count_of(const struct record_scripts *scripts) {
    return budget_min(scripts->count, RECORD_SCRIPT_SAMPLES_MAX);
}

void script_replace_evidence(const struct record_scripts *scripts, unsigned occasion,
                             struct evidence **evidence) {
    struct evidence *native = *evidence;
    struct evidence own = {.finding = native->finding,
                           .input = native->input,
                           .signal = native->signal,
                           .is_overflow = native->is_overflow,
                           .waited_ns = native->waited_ns,
                           .native = native};
    memcpy(own.sanitizer_error, native->sanitizer_error, sizeof own.sanitizer_error);
    for (size_t i = 0; i < count_of(scripts); i++) {
        const struct record_script_stack *stack = &scripts->stacks[i];
        struct site sample = {.bytes = budget_max(stack->weight, 1)};
        if (stack->occasion != occasion)
            continue;
        native->was_script_asked = true;
        add_frames(stack, &sample.trace);
        if (sample.trace.frames.count)
            LIST_ADD(&own.script_samples, sample);
    }
    if (!own.script_samples.count)
        return;
    own.trace = join(&native->trace, &own.script_samples.items->trace);
    *evidence = memory_copy(&own, sizeof own);
}

void script_replace_trace(const struct record_scripts *scripts, unsigned occasion,
                          struct trace *trace) {
    struct trace script = {0};
    for (size_t i = count_of(scripts); i-- && !script.frames.count;)
        if (scripts->stacks[i].occasion == occasion)
            add_frames(&scripts->stacks[i], &script);
    if (!script.frames.count)
        return;
    struct trace joined = join(trace, &script);
    free(trace->frames.items);
    free(script.frames.items);
    *trace = joined;
}

const char *script_gap(const struct outcome *outcome) {
    const struct evidence *evidence = outcome->evidence;
    if (!evidence || evidence->native)
        return NULL;
    if (evidence->was_script_asked)
        return "the interpreter didn't say where its script was";
    LIST_EACH (frame, &evidence->trace.frames)
        if ((!*(*frame)->module || runtime_is_interpreter((*frame)->module)) &&
            outcome_has_place(outcome))
            return outcome->was_traced ? "--trace can't ask an interpreter where its script is"
                                       : "only CPython and Node can be asked where a script is";
    return NULL;
}
