// Reads callgrind's files. Valgrind's manual has the format, under "Callgrind Format
// Specification".
#include "run/tally.h"

#include <string.h>

#include "core/budget.h"
#include "core/text.h"

struct reader {
    LIST(struct named_module {
        uint64_t number;
        const char *path;
    })
    modules;
    const char *module;
    const char *callee_module; // for the next call only
    struct tally_row call;     // whose position and cost are on the next line
};

// "(3) /path" gives a module a number, and "(3)" alone refers to it.
static const char *read_module(struct reader *reader, const char *text) {
    char *end;
    uint64_t number = strtoull(text + (*text == '('), &end, 10);
    const char *path = text_after(end, ") ");
    if (path)
        LIST_ADD(&reader->modules, {number, memory_intern(*path == '/' ? path : "")});
    LIST_EACH (module, &reader->modules)
        if (module->number == number)
            return module->path;
    return memory_intern("");
}

static void read_line(struct reader *reader, const char *line, tally *rows) {
    const char *rest;
    char *end;
    if (text_after(line, "0x")) {
        struct tally_row row = reader->call;
        row.at = (struct tally_address){reader->module, strtoull(line, &end, 16)};
        row.steps = strtoull(end, NULL, 10);
        LIST_ADD(rows, row);
        reader->call = (struct tally_row){0};
    } else if ((rest = text_after(line, "ob="))) {
        reader->module = read_module(reader, rest);
    } else if ((rest = text_after(line, "cob="))) {
        reader->callee_module = read_module(reader, rest);
    } else if ((rest = text_after(line, "calls="))) {
        reader->call.calls = strtoull(rest, &end, 10);
        reader->call.callee =
            (struct tally_address){reader->callee_module ? reader->callee_module : reader->module,
                                   strtoull(end, NULL, 16)};
        reader->callee_module = NULL;
    }
}

bool tally_parse(tally *rows, char *text) {
    struct reader reader = {.module = memory_intern("")};
    bool is_whole = false;
    for (const char *line; (line = strsep(&text, "\n"));) {
        read_line(&reader, line, rows);
        is_whole = *line ? text_after(line, "totals:") != NULL : is_whole;
    }
    free(reader.modules.items);
    return is_whole;
}

// Modules go by name, so that the order is the same in every run.
int tally_compare_addresses(const struct tally_address *a, const struct tally_address *b) {
    return a->module == b->module     ? COMPARE(a->offset, b->offset)
           : !a->module || !b->module ? COMPARE(!b->module, !a->module)
                                      : strcmp(a->module, b->module);
}

int tally_compare_rows(const void *a, const void *b) {
    const struct tally_address *first = a;
    const struct tally_address *second = b;
    int order = tally_compare_addresses(first, second);
    return order ? order : tally_compare_addresses(first + 1, second + 1);
}

void tally_settle(tally *rows) {
    LIST_SORT(rows, tally_compare_rows);
    tally settled = {0};
    LIST_EACH (row, rows) {
        struct tally_row *last = settled.count ? &settled.items[settled.count - 1] : NULL;
        if (!last || tally_compare_rows(last, row)) {
            LIST_ADD(&settled, *row);
            continue;
        }
        last->steps = budget_add(last->steps, row->steps);
        last->calls = budget_add(last->calls, row->calls);
    }
    free(rows->items);
    *rows = settled;
}

uint64_t tally_total(const tally *rows) {
    uint64_t total = 0;
    LIST_EACH (row, rows)
        total = budget_add(total, row->callee.module ? 0 : row->steps);
    return total;
}
