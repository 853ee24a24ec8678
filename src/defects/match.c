// Which line of the known defects excuses which defect.
#include "defects/match.h"

#include <string.h>

#include "base/files.h"
#include "binary/binary.h"
#include "binary/debug_info.h"
#include "binary/names.h"
#include "core/budget.h"
#include "defects/place.h"

// Of a finding's cost. It is well below what a place holds when it is written, so that sampling
// can't tip it.
#define SHARE_PRESENT 0.15

static bool has_same_code(const struct frame *wanted, const struct frame *frame) {
    const struct pin *a = &wanted->pin;
    const struct pin *b = &frame->pin;
    return a->is_set && b->is_set && a->fingerprint == b->fingerprint &&
           (!a->twin.count || !b->twin.count || !memcmp(&a->twin, &b->twin, sizeof a->twin));
}

static const char *last_word_of(const char *name) {
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

// A function in another file is the same one only if the earlier file no longer has it.
static bool is_namesake(const struct frame *wanted, const struct frame *frame) {
    return wanted->source && frame->source && wanted->source != frame->source &&
           (frame_is_of_script(frame) || !frame->module || !files_exists("%s", frame->module) ||
            debug_info_has_function(frame->module, last_word_of(wanted->name), wanted->source));
}

// A frame that has only an offset is from a stripped program's baseline without places.
static bool is_same_function(const struct frame *wanted, const struct frame *frame) {
    if (wanted->name && frame->name)
        return names_are_same(wanted->name, frame->name) && !is_namesake(wanted, frame);
    return has_same_code(wanted, frame) ||
           (wanted->offset && (wanted->offset == frame->offset ||
                               (frame->symbol && wanted->offset == frame->symbol->function_start)));
}

// How a place compares with a stack, frame by frame.
struct comparison {
    size_t done;      // of the place's frames
    bool has_lines;   // all were compared by source lines
    bool is_as_built; // all have the same code, and know as much of it
};

// The frames of a place from `first` on that were compiled into one function.
static size_t count_compiled_together(const frame_list *place, size_t first) {
    size_t end = first + 1;
    while (end < place->count && place->items[end].is_inlined_into)
        end++;
    return end - first;
}

// A build may keep no record of the functions that it inlined at a call. So if a stack ends in a
// function that the first frames of a place were inlined into, the place is compared from there on.
static size_t first_comparable(const frame_list *place, const struct path *path) {
    for (size_t i = 0;
         path && path->frames.count && place->count && i < count_compiled_together(place, 0); i++)
        if (is_same_function(&place->items[i], path->frames.items))
            return i;
    return 0;
}

// Frames are compared by what both know: source lines, or else unchanged code, or else names. A
// frame without lines stands for all that was inlined there.
static void compare_frame(const frame_list *place, const struct frame *frame,
                          struct comparison *comparison) {
    const struct frame *wanted = &place->items[comparison->done];
    bool is_same_code = has_same_code(wanted, frame);
    bool has_lines = wanted->source && frame->source;
    size_t count = is_same_code && !frame->source && !wanted->is_inlined_into
                       ? count_compiled_together(place, comparison->done)
                       : 1;
    if (!is_same_function(wanted + count - 1, frame) ||
        (has_lines ? !code_ranges_overlap(wanted->lines, frame->lines)
                   : is_same_code && !code_ranges_overlap(wanted->pin.range, frame->pin.range)))
        return;
    comparison->done += count;
    comparison->has_lines &= has_lines;
    comparison->is_as_built &=
        is_same_code && wanted->source == frame->source && !wanted->name == !frame->name;
}

// If the code that a line was written for is still in the program, then other code is another
// function, whatever its name.
static bool is_beside_pinned_code(const struct frame *wanted, const struct path *path) {
    LIST_EACH (frame, &path->frames)
        if (has_same_code(wanted, frame))
            return false;
    const char *module = path->frames.count ? path->frames.items->module : NULL;
    return wanted->pin.is_set && wanted->name && module && files_exists("%s", module) &&
           code_count_in_module(module, wanted->pin.fingerprint) == 1;
}

// The functions must come in order, and the first must belong to the defect. Others may lie
// between. A line that --write-known wrote for this very code has had its chance with the key.
static enum match compare_path(const struct known_entry *entry, const struct finding *finding,
                               const struct path *path) {
    size_t first = first_comparable(&entry->place, path);
    struct comparison comparison = {first, true, true};
    for (size_t i = 0; comparison.done < entry->place.count &&
                       i < (comparison.done > first ? path->frames.count : path->inside);
         i++)
        compare_frame(&entry->place, &path->frames.items[i], &comparison);
    bool is_of_today = entry->marks.count && !entry->is_converted && !finding->is_converted &&
                       order_is_set(entry->order) == order_is_set(finding->order) &&
                       (finding->steps || !order_is_set(finding->order));
    return comparison.done == first || comparison.done < entry->place.count ||
                   (is_of_today && comparison.is_as_built) ||
                   is_beside_pinned_code(entry->place.items, path)
               ? MATCH_NONE
           : comparison.has_lines ? MATCH_LINES
                                  : MATCH_NAMES;
}

static enum match compare_paths(const struct known_entry *entry, const struct finding *finding) {
    double share = 0;
    enum match least = MATCH_LINES;
    LIST_EACH (path, &finding->blame.paths) {
        enum match match = compare_path(entry, finding, path);
        share += match ? path->share : 0;
        least = match && match < least ? match : least;
    }
    return share >= SHARE_PRESENT ? least : MATCH_NONE;
}

// How many frames of a path may be a place's first. A crash is in its innermost function, and the
// others are only the way there.
static size_t count_at_fault(const struct finding *finding, const struct path *path) {
    size_t innermost = path->frames.count ? count_compiled_together(&path->frames, 0) : 0;
    return finding_resource(finding) == RESOURCES && !finding->blame.is_about_function
               ? innermost
               : budget_max(innermost, path->inside);
}

// Whether a function has a part in the finding: the same part, if its code is unchanged.
static bool is_involved(const struct frame *wanted, const struct finding *finding, bool is_first) {
    double share = 0;
    LIST_EACH (path, &finding->blame.paths)
        LIST_EACH (frame, &path->frames)
            if ((!is_first || frame < path->frames.items + count_at_fault(finding, path)) &&
                is_same_function(wanted, frame) &&
                (!has_same_code(wanted, frame) ||
                 code_ranges_overlap(wanted->pin.range, frame->pin.range))) {
                share += path->share;
                break;
            }
    return share >= SHARE_PRESENT;
}

static bool has_name(const char *module, const struct frame *wanted) {
    const char *word = last_word_of(wanted->name);
    return binary_has_function(module, word) || debug_info_has_function(module, word, NULL);
}

// A twin's number changes when another is added, so one with this pin is the same only if the count
// is.
static bool has_code(const char *module, const struct frame *wanted) {
    uint32_t count = code_count_in_module(module, wanted->pin.fingerprint);
    return wanted->pin.twin.count ? count == wanted->pin.twin.count || count == UINT32_MAX : count;
}

static bool is_in_program(const struct frame *wanted, const struct finding *finding,
                          bool (*has)(const char *module, const struct frame *wanted)) {
    const struct path *path = finding->blame.paths.items;
    for (size_t i = 0; path && i < path->frames.count; i++) {
        const char *module = path->frames.items[i].module;
        if (!module || ((!i || module != path->frames.items[i - 1].module) && has(module, wanted)))
            return true;
    }
    return false;
}

// If a function is still in the program but has no part in the finding, its defect has been fixed
// and the input has run into another.
static bool may_have_moved(const struct frame *wanted, const struct finding *finding,
                           bool is_first) {
    return is_involved(wanted, finding, is_first) ||
           !is_in_program(wanted, finding, wanted->name ? has_name : has_code);
}

// With MARK_INPUT_DIGITS, it doesn't matter how the input failed.
static bool remembers(const struct known_entry *entry, const struct finding *finding,
                      size_t digits) {
    LIST_EACH (mark, &entry->marks)
        for (enum mark kind = 0; kind < MARKS; kind++)
            if (finding->marks[kind] && !strncmp(*mark, finding->marks[kind], digits))
                return true;
    return false;
}

// A sanitizer has names of its own for what is otherwise a signal, such as null-deref.
static bool is_of_sanitizer(const char *type) {
    return strchr(type, '-') && !strcasestr(type, "budget") &&
           strcasecmp(type, OUTCOME_OVERFLOW_TYPE) != 0;
}

static bool has_same_type(const struct known_entry *entry, const struct finding *finding) {
    bool has_place = entry->place.count && !entry->is_for_inputs && !finding->doubt;
    return !strcasecmp(entry->type, finding->type) ||
           (has_place && !strcasecmp(entry->type, "SIGSEGV") && is_of_sanitizer(finding->type)) ||
           (has_place && !strcmp(finding->type, "SIGSEGV") && is_of_sanitizer(entry->type));
}

static bool has_same_pins(const frame_list *wanted, const frame_list *place) {
    for (size_t i = 0; i < wanted->count && i < place->count; i++)
        if (wanted->items[i].pin.is_set && !has_same_code(&wanted->items[i], &place->items[i]))
            return false;
    return true;
}

static enum match match_place(const struct known_entry *entry, const struct finding *finding) {
    const frame_list *place = &entry->place;
    if (!has_same_type(entry, finding))
        return MATCH_NONE;
    bool is_remembered = remembers(entry, finding, SIZE_MAX);
    if (entry->is_for_inputs || (finding->doubt && entry->marks.count))
        return is_remembered ? MATCH_EXACT : MATCH_NONE;
    // A bare name is no key, though a finding of release 0.1.0 has nothing more.
    bool has_key = !place->count || place->items->source || place->items->pin.is_set;
    if (has_key && place_key(place) == place_key(&finding->blame.place))
        return is_remembered || has_same_pins(place, &finding->blame.place) ? MATCH_EXACT
                                                                            : MATCH_KEY;
    enum match match = compare_paths(entry, finding);
    if (!is_remembered || !place->count)
        return match;
    const struct frame *first = &place->items[first_comparable(place, finding->blame.paths.items)];
    return match == MATCH_LINES ? MATCH_INPUT
           : may_have_moved(first, finding, true) &&
                   may_have_moved(&place->items[place->count - 1], finding, false)
               ? MATCH_MOVED
               : match;
}

enum match match_finding(const struct known_entry *entry, const struct finding *finding) {
    if (order_is_higher(finding->order, entry->order))
        return MATCH_NONE;
    enum match own = match_place(entry, finding);
    // A line that has a place of its own must not excuse an input for having been seen before.
    bool has_alias =
        finding->alias && !(finding->alias->doubt && entry->marks.count && !entry->is_for_inputs);
    enum match alias = has_alias && !own ? match_place(entry, finding->alias) : MATCH_NONE;
    return own ? own : order_is_set(entry->order) && alias == MATCH_MOVED ? MATCH_NONE : alias;
}

bool match_lacks_order(const struct known_entry *entry, const struct defect *defect) {
    return !order_is_set(entry->order) && order_is_set(defect->shown->order);
}

bool match_is_of_growth(const struct finding *finding, const struct finding *growth) {
    return growth->steps && !growth->doubt && !order_is_set(finding->order) &&
           finding->type == growth->type &&
           compare_paths(&(struct known_entry){.place = growth->blame.place}, finding);
}

void match_join_growths(const finding_list *findings) {
    finding_list growths = {0};
    LIST_EACH (finding, findings)
        if ((*finding)->steps)
            LIST_ADD(&growths, *finding);
    LIST_EACH (finding, findings)
        LIST_EACH (growth, &growths)
            if (match_is_of_growth(*finding, *growth)) {
                (*finding)->id = (*growth)->id;
                break;
            }
    free(growths.items);
}

struct matching {
    struct known *known;
    const defect_list *defects;
    const struct known_entry **excuses;
    enum match *matches; // for each defect, those of all entries
    bool *is_tried;
};

static void note_match(struct known_entry *entry, const struct defect *defect, enum match match) {
    if (match > entry->match) {
        entry->match = match;
        entry->defect = defect;
    }
}

// Fills the defect's row of `matches`. A finding that only its input can excuse needs a line of its
// own. Any other is excused together with the rest of its defect.
static void match_defect(struct matching *matching, size_t index) {
    const struct defect *defect = &matching->defects->items[index];
    size_t count = matching->known->entries.count;
    const struct known_entry **excuse = &matching->excuses[index];
    const struct known_entry *of_input = NULL;
    enum match *row = &matching->matches[index * count];
    enum match best = MATCH_KEY;
    size_t listed = 0;
    LIST_EACH (finding, &defect->findings) {
        bool is_listed = false;
        for (size_t i = 0; i < count; i++) {
            struct known_entry *entry = &matching->known->entries.items[i];
            bool is_for_input = entry->is_for_inputs || ((*finding)->doubt && entry->marks.count);
            // A pattern may show several defects, so remembering it doesn't make a line fit two.
            bool is_for_one = !is_for_input && order_is_set(entry->order);
            enum match match = (is_for_input || row[i] < MATCH_EXACT) &&
                                       !order_is_higher(defect->shown->order, entry->order)
                                   ? match_finding(entry, *finding)
                                   : MATCH_NONE;
            if (match > MATCH_KEY && !is_for_one)
                note_match(entry, defect, match);
            is_listed |= is_for_input && match;
            of_input = is_for_input && match && !of_input ? entry : of_input;
            row[i] = !is_for_input && match > row[i] ? match : row[i];
            if (row[i] > best && !(is_for_one && order_is_set(defect->shown->order))) {
                best = row[i];
                *excuse = entry;
            }
        }
        listed += is_listed;
    }
    if (!*excuse && listed == defect->findings.count)
        *excuse = of_input;
}

// An entry whose own defect hasn't been seen for sure excuses one defect that it fits, and no
// second. This is a bipartite matching: if the entry is taken, its defect may move to another.
static bool match_one_each(struct matching *matching, size_t index, enum match least) {
    size_t count = matching->known->entries.count;
    for (size_t i = 0; i < count; i++) {
        struct known_entry *entry = &matching->known->entries.items[i];
        enum match match = matching->matches[index * count + i];
        if (match < least || entry->match > MATCH_KEY || matching->is_tried[i])
            continue;
        matching->is_tried[i] = true;
        if (entry->defect &&
            !match_one_each(matching, (size_t)(entry->defect - matching->defects->items), least))
            continue;
        matching->excuses[index] = entry;
        entry->defect = &matching->defects->items[index];
        entry->match = match;
        return true;
    }
    return false;
}

const struct known_entry **match_all(struct known *known, const defect_list *defects) {
    size_t count = known->entries.count;
    FREED enum match *matches = memory_zeroed(defects->count * count, sizeof *matches);
    FREED bool *is_tried = memory_zeroed(count, sizeof *is_tried);
    struct matching matching = {known, defects, memory_zeroed(defects->count, sizeof(void *)),
                                matches, is_tried};
    LIST_EACH (entry, &known->entries) {
        entry->defect = NULL;
        entry->match = MATCH_NONE;
    }
    for (size_t i = 0; i < defects->count; i++)
        match_defect(&matching, i);
    for (enum match least = MATCH_EXACT; least > MATCH_NONE; least--)
        for (size_t i = 0; i < defects->count; i++) {
            memset(is_tried, 0, count);
            if (!matching.excuses[i])
                match_one_each(&matching, i, least);
        }
    // Two lines may be for one defect, as if they were written for two builds.
    for (size_t i = 0; i < defects->count * count; i++)
        if (!known->entries.items[i % count].defect && matches[i] > MATCH_NAMES)
            note_match(&known->entries.items[i % count], &defects->items[i / count], matches[i]);
    return matching.excuses;
}

bool match_is_still_there(const struct known_entry *entry) {
    if (entry->match != MATCH_MOVED)
        return false;
    LIST_EACH (path, &entry->defect->shown->blame.paths)
        LIST_EACH (frame, &path->frames)
            if (is_same_function(entry->place.items, frame) &&
                has_same_code(entry->place.items, frame) &&
                entry->defect->shown->blame.is_about_function)
                return true;
    return false;
}

static bool differs_only_in_callers_lines(const frame_list *wanted, const frame_list *place) {
    bool is_alike = wanted->count == place->count && wanted->items->source &&
                    code_ranges_overlap(wanted->items->lines, place->items->lines) &&
                    !has_same_pins(wanted, place);
    for (size_t i = 0; is_alike && i < wanted->count; i++)
        is_alike = is_same_function(&wanted->items[i], &place->items[i]);
    return is_alike;
}

// An entry is surely another defect only if none of its inputs fails, and its function is in the
// program as it was.
bool match_may_be_related(const struct known_entry *entry, const struct defect *defect) {
    const struct frame *first = entry->place.items;
    const struct finding *shown = defect->shown;
    LIST_EACH (finding, &defect->findings)
        if (!entry->defect && remembers(entry, *finding, MARK_INPUT_DIGITS))
            return true;
    if (!has_same_type(entry, shown))
        return false;
    LIST_EACH (finding, &defect->findings)
        if (match_finding(entry, *finding) || compare_paths(entry, *finding))
            return true;
    if (first && !entry->defect &&
        differs_only_in_callers_lines(&entry->place, &shown->blame.place))
        return true;
    if (!first || shown->doubt)
        return !first && shown->doubt;
    return !entry->defect && ((first->name && !is_in_program(first, shown, has_name)) ||
                              (first->pin.is_set && !is_in_program(first, shown, has_code)));
}
