// One function on a stack.
#include "defects/step.h"

#include <ctype.h>
#include <search.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/names.h"
#include "core/text.h"

#define NAME_MAX_BYTES 400

// Without brackets or operators, a name is one word whose colons come in pairs.
static bool is_name(const char *name) {
    for (const char *mark = strchr(name, '#'); mark; mark = strchr(mark + 1, '#'))
        if (mark == name || mark[-1] == ' ' || !isdigit((unsigned char)mark[1]))
            return false;
    FREED char *rest = quote_replace(name, "::", "");
    FREED char *spaced = memory_format(" %s ", name);
    return strlen(name) <= NAME_MAX_BYTES && quote_is_printable(name) && !strpbrk(name, "@?") &&
           !strstr(spaced, " < ") && !strstr(spaced, "  ") && !strcasestr(name, "+0x") &&
           (strstr(name, "operator") || (strchr(name, '<') && strchr(name, '>')) ||
            !strpbrk(rest, " :/<>(),;+\"'"));
}

// Only a name with parameters or a template can start with a result's type. Any other is left
// whole, so that a blank in it makes is_name refuse it.
static char *shorten(const char *function) {
    FREED char *visible = quote_replace(function, "(anonymous namespace)::", "");
    char *name = strpbrk(visible, ")>") ? names_bare(visible) : memory_string(visible);
    // gcc adds suffixes such as .isra.0 to the copies that it makes.
    if (is_name(name) && !strchr(name, '<'))
        name[1 + strcspn(name + 1, ".")] = '\0';
    return name;
}

const char *step_name_of(const char *function) {
    FREED char *name = shorten(function);
    FREED char *read_back = shorten(name);
    return is_name(name) && !strcmp(name, read_back) ? memory_intern(name) : NULL;
}

bool step_sounds_like_allocator(const char *function) {
    static const char *const words[] = {"alloc", "arena", "pool", "grow", "reserve", "capacity"};
    if (function && text_after(function, "hashbrown::")) // Rust's own hash tables
        return true;
    const char *last = function ? strrchr(function, ':') : NULL;
    for (size_t i = 0; function && i < COUNT_OF(words); i++)
        if (strcasestr(last ? last : function, words[i]))
            return true;
    return false;
}

static struct step make_step(const struct chain_frame *frame, enum step_extent extent) {
    const struct symbol *symbol = frame->symbol;
    uint32_t offset = (uint32_t)(symbol->offset - symbol->function_start);
    const struct code *code = code_of(symbol->module, symbol->function_start);
    struct step step = {.module = memory_intern(files_base_name(symbol->module)),
                        .start = symbol->function_start,
                        .code = code,
                        .fingerprint = code->fingerprint,
                        .offset = offset,
                        .range = {offset, offset}};
    if (extent == STEP_CALL && !chain_has_line(frame))
        step.range = code_copies_of_call(symbol);
    if (extent >= STEP_LOOP)
        step.range = extent == STEP_LOOP ? code_loop_around(symbol) : STEP_WHOLE;
    const char *function = frame->line->function;
    FREED char *of_go = function && symbol->is_go ? names_of_go(function) : NULL;
    if (function && (symbol->has_own_lines || symbol->linker_name))
        step.function = step_name_of(of_go ? of_go : function);
    if (chain_has_line(frame)) {
        step.file = memory_intern(files_base_name(frame->line->file));
        step.line = frame->line->line;
    }
    return step;
}

struct kept {
    const struct source_line *line;
    enum step_extent extent;
    struct step step;
};

static int compare(const void *a, const void *b) {
    const struct kept *first = a;
    const struct kept *second = b;
    int order = COMPARE((uintptr_t)first->line, (uintptr_t)second->line);
    return order ? order : COMPARE(first->extent, second->extent);
}

const struct step *step_of(const struct chain_frame *frame, enum step_extent extent) {
    static void *known;
    struct kept key = {.line = frame->line, .extent = extent};
    struct kept **found = tfind(&key, &known, compare);
    if (!found) {
        key.step = make_step(frame, extent);
        found = tsearch(memory_copy(&key, sizeof key), &known, compare);
    }
    return &(*found)->step;
}
