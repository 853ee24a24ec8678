// The gate for CI.
#include "defects/gate.h"

#include "defects/match.h"

static enum match best_match(const struct known *known, const struct finding *finding) {
    enum match best = MATCH_NONE;
    LIST_EACH (entry, &known->entries) {
        enum match match = match_finding(entry, finding);
        best = match > best ? match : best;
    }
    return best;
}

static enum match best_match_of_both(const struct gate *gate, const struct finding *finding) {
    enum match known = best_match(&gate->known, finding);
    enum match baseline = best_match(&gate->baseline, finding);
    return known > baseline ? known : baseline;
}

static bool has_line_for(const struct known *known, const struct finding *finding,
                         bool with_order) {
    LIST_EACH (entry, &known->entries) {
        struct known_entry any_order = *entry;
        any_order.order = order_is_set(entry->order) ? ORDER_OF_FAILURE : entry->order;
        if (order_is_set(entry->order) == with_order && match_finding(&any_order, finding))
            return true;
    }
    return false;
}

static bool gate_has_line_for(const struct gate *gate, const struct finding *finding,
                              bool with_order) {
    return has_line_for(&gate->known, finding, with_order) ||
           has_line_for(&gate->baseline, finding, with_order);
}

bool gate_is_surely_new(const struct gate *gate, const struct finding *findings) {
    bool has_new = false;
    bool is_excused = false;
    bool has_order = false;
    for (const struct finding *finding = findings; finding; finding = finding->next) {
        has_new |= !best_match_of_both(gate, finding);
        is_excused |= gate_has_line_for(gate, finding, false);
        has_order |= gate_has_line_for(gate, finding, true);
    }
    return has_new && (has_order || !is_excused);
}

// A line without an order was written from an input, by hand or by an earlier release, and then a
// pattern had only one finding. So it stands for all of the pattern's, until one has a line with an
// order.
static bool is_of_known_pattern(const struct gate *gate, const struct finding *finding) {
    const char *mark = finding->marks[MARK_PATTERN];
    bool is_excused = false;
    LIST_EACH (defect, gate->defects)
        LIST_EACH (other, &defect->findings)
            if (mark && (*other)->marks[MARK_PATTERN] == mark) {
                if (gate_has_line_for(gate, *other, true))
                    return false;
                is_excused |= defect->standing == DEFECT_NO_ORDER;
            }
    return is_excused;
}

// A line that was typed by hand is meant to be compared by names.
static enum standing standing_by(const struct known_entry *entry, const struct defect *defect) {
    enum match match = MATCH_NONE;
    LIST_EACH (finding, &defect->findings) {
        enum match own = match < MATCH_EXACT ? match_finding(entry, *finding) : MATCH_NONE;
        match = own > match ? own : match;
    }
    return match == MATCH_MOVED                                     ? DEFECT_MOVED
           : match == MATCH_NAMES && entry->place.items->pin.is_set ? DEFECT_BY_NAMES
                                                                    : DEFECT_KNOWN;
}

// Some inputs of a group that may hold several defects can be known while others are new. A new one
// is then shown. Returns whether there is any.
static bool find_new_findings(const struct gate *gate, struct defect *defect) {
    struct finding *new = NULL;
    LIST_EACH (each, &defect->findings) {
        struct finding *finding = *each;
        bool may_be_alone = finding->doubt || !order_is_set(finding->order);
        finding->is_known = (may_be_alone && best_match_of_both(gate, finding) > MATCH_KEY) ||
                            is_of_known_pattern(gate, finding);
        if (!finding->is_known && (!new || finding == defect->shown))
            new = finding;
    }
    defect->shown = new ? new : defect->shown;
    return new;
}

static void excuse(struct defect *defect, const struct known_entry *line,
                   const struct known_entry *in_baseline) {
    LIST_EACH (finding, &defect->findings)
        (*finding)->is_known = true;
    defect->comment = line ? line->comment : NULL;
    defect->standing = match_lacks_order(line ? line : in_baseline, defect) ? DEFECT_NO_ORDER
                       : line ? standing_by(line, defect)
                              : DEFECT_IN_BASELINE;
}

static void judge_rest(struct gate *gate, struct defect *defect) {
    bool is_new = find_new_findings(gate, defect);
    gate->new_count += is_new;
    defect->standing = !is_new ? DEFECT_KNOWN : gate->is_on ? DEFECT_NEW : DEFECT_UNJUDGED;
}

static const char *hint_of(const struct known_entry *entry, const struct defect *defect) {
    FREED char *title = known_title(entry);
    FREED char *hint =
        order_is_higher(defect->shown->order, entry->order)
            ? memory_format("it grows faster than the known '%s'", title)
        : entry->is_for_inputs
            ? memory_string("a known line is for this group, but it excuses only the inputs that "
                            "it was written from")
            : memory_format("probably related to the known '%s'%s", title,
                            entry->defect
                                ? ", which excuses only one defect; either may be the new one"
                                : "");
    return memory_intern(hint);
}

// An entry that a new defect may be related to isn't called gone. It is named beside that defect.
static void list_unseen(struct gate *gate, const struct known *known, const defect_list *defects) {
    for (size_t i = 0; i < known->entries.count; i++) {
        const struct known_entry *entry = &known->entries.items[i];
        bool is_seen = entry->is_alias || entry->defect;
        for (const struct known_entry *alias = entry + 1; alias->is_alias; alias++)
            is_seen |= alias->defect != NULL;
        LIST_EACH (defect, defects)
            if (defect->standing == DEFECT_NEW && match_may_be_related(entry, defect)) {
                defect->hint = defect->hint ? defect->hint : hint_of(entry, defect);
                is_seen = true;
            }
        if (!is_seen)
            LIST_ADD(&gate->unseen, entry);
    }
}

void gate_judge(struct gate *gate, defect_list *defects) {
    FREED const struct known_entry **excuses = match_all(&gate->known, defects);
    FREED const struct known_entry **in_baseline = match_all(&gate->baseline, defects);
    gate->defects = defects;
    for (size_t i = 0; i < defects->count; i++)
        if (excuses[i] || in_baseline[i])
            excuse(&defects->items[i], excuses[i], in_baseline[i]);
    for (size_t i = 0; i < defects->count; i++)
        if (!excuses[i] && !in_baseline[i])
            judge_rest(gate, &defects->items[i]);
    list_unseen(gate, &gate->known, defects);
    list_unseen(gate, &gate->baseline, defects);
}

void gate_free(struct gate *gate) {
    known_free(&gate->known);
    known_free(&gate->baseline);
    free(gate->unseen.items);
}
