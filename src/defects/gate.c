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

bool gate_is_surely_new(const struct gate *gate, const struct finding *finding) {
    return !best_match_of_both(gate, finding);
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
    bool has_new = false;
    LIST_EACH (finding, &defect->findings) {
        (*finding)->is_known = best_match_of_both(gate, *finding) > MATCH_KEY;
        defect->shown = has_new || (*finding)->is_known ? defect->shown : *finding;
        has_new |= !(*finding)->is_known;
    }
    return has_new;
}

static void judge(struct gate *gate, struct defect *defect, const struct known_entry *excuse,
                  bool is_in_baseline) {
    if (excuse || is_in_baseline) {
        LIST_EACH (finding, &defect->findings)
            (*finding)->is_known = true;
        defect->comment = excuse ? excuse->comment : NULL;
        defect->standing = excuse ? standing_by(excuse, defect) : DEFECT_IN_BASELINE;
    } else if (find_new_findings(gate, defect)) {
        defect->standing = gate->is_on ? DEFECT_NEW : DEFECT_UNJUDGED;
        gate->new_count++;
    } else {
        defect->standing = DEFECT_KNOWN;
    }
}

static const char *hint_of(const struct known_entry *entry) {
    FREED char *title = known_title(entry);
    FREED char *hint =
        entry->is_for_inputs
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
                defect->hint = defect->hint ? defect->hint : hint_of(entry);
                is_seen = true;
            }
        if (!is_seen)
            LIST_ADD(&gate->unseen, entry);
    }
}

void gate_judge(struct gate *gate, defect_list *defects) {
    FREED const struct known_entry **excuses = match_all(&gate->known, defects);
    FREED const struct known_entry **in_baseline = match_all(&gate->baseline, defects);
    for (size_t i = 0; i < defects->count; i++)
        judge(gate, &defects->items[i], excuses[i], in_baseline[i]);
    list_unseen(gate, &gate->known, defects);
    list_unseen(gate, &gate->baseline, defects);
}

void gate_free(struct gate *gate) {
    known_free(&gate->known);
    known_free(&gate->baseline);
    free(gate->unseen.items);
}
