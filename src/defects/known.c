// Known defects, and the file that lists them.
#include "defects/known.h"

#include <ctype.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/quote.h"
#include "defects/match.h"
#include "defects/place.h"

#define MARKS_KEPT 8 // one is enough to follow a defect that has moved
#define MARK_DIGITS 12
#define BLANKS " \t"
#define TYPE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
#define HEADING                                                                     \
    "# Known defects, for fuzzbudget's --known. Each line is a type and a place,\n" \
    "# with the innermost function first. A comment may follow, after a #.\n"

// Sanitizers have names of their own for crashes, so not every mistake can be caught.
static const char *type_named(const char *word) {
    EACH_RESOURCE (kind)
        if (!strcasecmp(word, resources[kind].type) || !strcasecmp(word, resources[kind].verdict))
            return resources[kind].type;
    bool is_crash = !strncasecmp(word, "SIG", 3) || strchr(word, '-') ||
                    !strpbrk(word, "abcdefghijklmnopqrstuvwxyz");
    bool is_other = !strcasecmp(word, outcome_verdict_name(VERDICT_HANG)) ||
                    !strcasecmp(word, outcome_verdict_name(VERDICT_STATUS_DIFFERS));
    return isalpha((unsigned char)*word) && !word[strspn(word, TYPE_LETTERS)] &&
                   !strcasestr(word, "budget") && !strcasestr(word, "exceeded") &&
                   (is_crash || is_other)
               ? word
               : NULL;
}

static char *trim(char *text) {
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text + strspn(text, BLANKS);
}

// Cuts "[inputs: ...]" off the place, if it has that. Returns NULL, or what is wrong as a new
// string.
static char *parse_marks(char *place, struct known_entry *entry) {
    char *only = strcasestr(place, "[only inputs:");
    char *open = only ? only : strcasestr(place, "[inputs:");
    if (!open)
        return NULL;
    entry->is_for_inputs = only;
    char *at = strchr(open, ':') + 1;
    *open = '\0';
    for (; strspn(at += strspn(at, BLANKS), "0123456789abcdefABCDEF") == MARK_DIGITS;
         at += MARK_DIGITS) {
        FREED char *mark = memory_format("%012llx", strtoull(at, NULL, 16));
        LIST_ADD(&entry->marks, memory_intern(mark));
    }
    return entry->marks.count && !strcmp(trim(at), "]")
               ? NULL
               : memory_string("the inputs aren't as in [inputs: 5e1f09c2a41c]; copy them whole, "
                               "or leave them out");
}

// The same for "[grows: ...]", which may stand before or after the inputs.
static char *parse_order(char *place, struct known_entry *entry) {
    char *open = strcasestr(place, "[grows:");
    char *close = open ? strchr(open, ']') : NULL;
    if (close) {
        *close = '\0';
        entry->order = order_parse(trim(strchr(open, ':') + 1));
        memmove(open, close + 1, strlen(close + 1) + 1);
    }
    return !open || order_is_set(entry->order)
               ? NULL
               : memory_string("the growth isn't as in [grows: n^2], [grows: 1.6^n] or [grows: "
                               "until it fails]");
}

static bool parse_line(void *context, const char *where, char *line) {
    struct known *known = context;
    LIST_ADD(&known->lines, memory_string(line));
    // A name of Rust's may hold a #, as in {closure#0}.
    char *comment = strchr(line, '#');
    while (comment && comment > line && !strchr(BLANKS, comment[-1]) &&
           isdigit((unsigned char)comment[1]))
        comment = strchr(comment + 1, '#');
    if (comment)
        *comment++ = '\0';
    char *word = trim(line);
    char *place = word + strcspn(word, BLANKS);
    if (!*word)
        return true;
    if (*place)
        *place++ = '\0';
    if (*word == '[' || *word == '{')
        return fail("%s: this is JSON; a failures.json goes with --baseline", where);
    if (!type_named(word))
        return fail("%s: '%.80s' isn't a type; a line starts with one such as %s, %s or SIGSEGV",
                    where, word, resources[RESOURCE_BYTES].type, resources[RESOURCE_TIME].type);
    struct known_entry entry = {.type = memory_intern(type_named(word)),
                                .comment = memory_intern(comment ? trim(comment) : ""),
                                .line = known->lines.count - 1};
    FREED char *problem = parse_order(place, &entry);
    problem = problem ? problem : parse_marks(place, &entry);
    problem = problem ? problem : place_parse(trim(place), &entry.place);
    LIST_ADD(&known->entries, entry);
    return !problem || fail("%s: %s", where, problem);
}

bool known_parse(struct known *known, const char *path, char *text, size_t length) {
    return lines_read(path, text, length, parse_line, known);
}

bool known_read(struct known *known, const char *path) {
    size_t length;
    FREED char *text = files_read(path, KNOWN_FILE_MAX, &length);
    return text && known_parse(known, path, text, length);
}

static void add_mark(struct known_entry *entry, const char *mark) {
    LIST_EACH (earlier, &entry->marks)
        if (*earlier == mark)
            return;
    if (mark && (entry->is_for_inputs || entry->marks.count < MARKS_KEPT))
        LIST_ADD(&entry->marks, mark);
}

struct known_entry known_entry_of(const struct defect *defect) {
    const struct finding *shown = defect->shown;
    struct known_entry entry = {shown->type, shown->blame.place, .is_for_inputs = shown->doubt,
                                .comment = "", .order = shown->order};
    LIST_EACH (finding, &defect->findings) {
        const char *const *marks = (*finding)->marks;
        add_mark(&entry, marks[MARK_PATTERN]);
        add_mark(&entry, marks[MARK_CONTENT]);
        if (shown->doubt && !marks[MARK_PATTERN] && !marks[MARK_CONTENT])
            add_mark(&entry, marks[MARK_NAME]);
    }
    return entry;
}

static char *format(const struct known_entry *entry, bool is_whole) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    FREED char *place = place_format(&entry->place);
    fprintf(out, "%s%s%s", entry->type, *place ? " " : "",
            is_whole ? place : place_key(&entry->place));
    if (order_is_set(entry->order))
        fprintf(out, " [grows: %s]", order_format(entry->order));
    if (is_whole && entry->marks.count) {
        fputs(entry->is_for_inputs ? " [only inputs:" : " [inputs:", out);
        LIST_EACH (mark, &entry->marks)
            fprintf(out, " %s", *mark);
        fputc(']', out);
    }
    if (*entry->comment)
        fprintf(out, "  # %s", entry->comment);
    return memory_close(&stream);
}

char *known_title(const struct known_entry *entry) {
    FREED char *title = format(entry, false);
    return quote_printable(title);
}

// A line that remembers nothing, and has no pin, was written by hand and is left as it is.
static bool is_ours(const struct known_entry *entry) {
    return entry->marks.count || (entry->place.count && entry->place.items->pin.is_set) ||
           strstr(entry->comment, BLAME_DOUBT_ENDING);
}

// `earlier` is the line that this one replaces, or NULL.
static void write_entry(FILE *out, const struct defect *defect, const struct known_entry *earlier) {
    struct known_entry entry = known_entry_of(defect);
    const struct frame *frame = entry.place.items;
    FREED char *module =
        quote_printable(frame && frame->module ? files_base_name(frame->module) : "");
    FREED char *stripped = memory_format("in %s, which is stripped", module);
    entry.comment = earlier                            ? earlier->comment
                    : defect->shown->doubt             ? defect->shown->doubt
                    : frame && *module && !frame->name ? stripped
                                                       : "";
    for (size_t i = 0; earlier && i < earlier->marks.count; i++)
        add_mark(&entry, earlier->marks.items[i]);
    FREED char *line = format(&entry, true);
    fprintf(out, "%s\n", line);
    free(entry.marks.items);
}

// The defect that a line is written anew for, or NULL if it stays as it is. A line for certain
// inputs gains the other inputs that fail at its place.
static const struct defect *renewed_for(const struct known_entry *entry,
                                        const defect_list *defects) {
    // An input alone doesn't show the place or the order of a growth.
    if (!entry || !is_ours(entry) || match_is_still_there(entry) ||
        (order_is_set(entry->order) &&
         !(entry->defect && order_is_set(entry->defect->shown->order))))
        return NULL;
    LIST_EACH (defect, defects)
        if (!entry->defect && entry->is_for_inputs && defect->shown->doubt &&
            !strcasecmp(entry->type, defect->shown->type) &&
            place_key(&entry->place) == place_key(&defect->shown->blame.place))
            return defect;
    return entry->defect;
}

size_t known_write(FILE *out, struct known *known, const defect_list *defects) {
    FREED const struct known_entry **excuses = match_all(known, defects);
    FREED bool *is_written = memory_zeroed(defects->count, sizeof *is_written);
    if (!known->lines.count)
        fputs(HEADING, out);
    for (size_t line = 0, next = 0; line < known->lines.count; line++) {
        bool has_entry = next < known->entries.count && known->entries.items[next].line == line;
        const struct known_entry *entry = has_entry ? &known->entries.items[next++] : NULL;
        const struct defect *defect = renewed_for(entry, defects);
        if (defect && !is_written[defect - defects->items]) {
            write_entry(out, defect, entry);
            is_written[defect - defects->items] = true;
        } else {
            fprintf(out, "%s\n", known->lines.items[line]);
        }
    }
    size_t added = 0;
    for (size_t i = 0; i < defects->count; i++)
        if (!is_written[i] && (!excuses[i] || is_ours(excuses[i]) ||
                               match_lacks_order(excuses[i], &defects->items[i]))) {
            write_entry(out, &defects->items[i], NULL);
            added++;
        }
    return added;
}

void known_free(struct known *known) {
    LIST_EACH (entry, &known->entries) {
        free(entry->place.items);
        free(entry->marks.items);
    }
    free(known->entries.items);
    strings_free(&known->lines);
}
