// Known defects, and the file that lists them.
#include "defects/known.h"

#include <ctype.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/quote.h"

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

char *known_add(struct known *known, const char *type, const char *place, const char *comment) {
    struct known_entry entry = {.type = memory_intern(type),
                                .text = memory_intern(place),
                                .comment = memory_intern(comment),
                                .line = known->lines.count - 1};
    char *problem = place_parse(place, &entry.place);
    if (problem)
        free(entry.place.steps.items);
    else
        LIST_ADD(&known->entries, entry);
    return problem;
}

static char *trim(char *text) {
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text + strspn(text, BLANKS);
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
    FREED char *problem =
        known_add(known, type_named(word), trim(place), comment ? trim(comment) : "");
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

static bool has_pin(const struct place *place) {
    LIST_EACH (part, &place->steps)
        if (part->is_pinned)
            return true;
    return false;
}

struct matching {
    struct known *known;
    const struct signature *const *defects;
    const struct known_entry **excuses;
    size_t count;
    enum place_match *matches; // for each defect, those of all entries
    bool *is_tried;
};

// Each entry excuses only one defect, so that a second defect in the same function is new. This is
// a bipartite matching: if the entry that fits is taken, we try to move its defect to another entry
// that fits it equally well.
static bool find_excuse(struct matching *matching, size_t defect, enum place_match match) {
    struct known_entry *entries = matching->known->entries.items;
    size_t count = entries ? matching->known->entries.count : 0;
    for (size_t i = 0; i < count; i++) {
        if (matching->matches[defect * count + i] != match || matching->is_tried[i])
            continue;
        matching->is_tried[i] = true;
        size_t holder = 0;
        while (holder < matching->count && matching->excuses[holder] != &entries[i])
            holder++;
        if (holder < matching->count &&
            !find_excuse(matching, holder, matching->matches[holder * count + i]))
            continue;
        matching->excuses[defect] = &entries[i];
        entries[i].seen = matching->defects[defect];
        entries[i].has_changed = match == PLACE_BY_NAME && has_pin(&entries[i].place);
        return true;
    }
    return false;
}

// Findings of one request can fall into two groups, if their inputs differ in what else they
// request. Both then have the same place, and the entry that excuses one excuses the other too.
static const struct known_entry *find_same_request(const struct known *known,
                                                   const struct signature *defect) {
    LIST_EACH (entry, &known->entries)
        if (entry->seen && entry->seen->id == defect->id &&
            signature_is_of(defect, RESOURCE_BYTES) && !strchr(defect->place, '?') &&
            !strcmp(entry->seen->place, defect->place))
            return entry;
    return NULL;
}

void known_match(struct known *known, const struct signature *const *defects, size_t count,
                 const struct known_entry **excuses) {
    size_t width = known->entries.count;
    FREED enum place_match *matches = memory_zeroed(count * width + 1, sizeof *matches);
    FREED bool *is_tried = memory_zeroed(width + 1, sizeof *is_tried);
    struct matching matching = {known, defects, excuses, count, matches, is_tried};
    for (size_t i = 0; i < count; i++) {
        excuses[i] = NULL;
        for (size_t j = 0; defects[i] && j < width; j++)
            if (!strcasecmp(known->entries.items[j].type, defects[i]->type))
                matches[i * width + j] = place_match(&known->entries.items[j].place, defects[i]);
    }
    for (enum place_match match = PLACE_EXACTLY; match > PLACE_ELSEWHERE; match--)
        for (size_t i = 0; i < count; i++) {
            memset(is_tried, 0, width);
            if (!excuses[i])
                find_excuse(&matching, i, match);
        }
    for (size_t i = 0; i < count; i++)
        if (!excuses[i] && defects[i])
            excuses[i] = find_same_request(known, defects[i]);
}

static void write_entry(FILE *out, const struct signature *defect, const char *comment) {
    fprintf(out, "%s%s%s%s%s\n", defect->type, *defect->place ? " " : "", defect->place,
            *comment ? "  # " : "", comment);
}

size_t known_write(FILE *out, struct known *known, const struct signature *const *defects,
                   size_t count) {
    FREED const struct known_entry **excuses = memory_zeroed(count + 1, sizeof(void *));
    known_match(known, defects, count, excuses);
    if (!known->lines.count)
        fputs(HEADING, out);
    for (size_t line = 0, next = 0; line < known->lines.count; line++) {
        bool has_entry = next < known->entries.count && known->entries.items[next].line == line;
        const struct known_entry *entry = has_entry ? &known->entries.items[next++] : NULL;
        if (entry && entry->has_changed)
            write_entry(out, entry->seen, entry->comment);
        else
            fprintf(out, "%s\n", known->lines.items[line]);
    }
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        if (excuses[i] || !defects[i])
            continue;
        const struct route *route = &defects[i]->routes.items[defects[i]->main_route];
        FREED char *module = quote_printable(route->inside ? route->steps.items[0]->module : "");
        FREED char *stripped = memory_format("in %s, which is stripped", module);
        const char *doubt = signature_doubt(defects[i]);
        write_entry(out, defects[i], doubt ? doubt : *defects[i]->place == '?' ? stripped : "");
        added++;
    }
    return added;
}

void known_free(struct known *known) {
    LIST_EACH (entry, &known->entries)
        free(entry->place.steps.items);
    free(known->entries.items);
    strings_free(&known->lines);
}
