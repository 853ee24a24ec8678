// Which line of the known defects excuses which defect.
//
// A line excuses the defect whose key equals its own. All the rest is for a line whose place can't
// be a key of this build, because it was typed by hand or because the code has changed.
#pragma once

#include "defects/known.h"

enum match match_finding(const struct known_entry *entry, const struct finding *finding);

// For each defect, the entry that excuses all its findings, or NULL. The caller frees the array.
// It sets `defect` and `match` in the entries.
const struct known_entry **match_all(struct known *known, const defect_list *defects);

// Whether the entry says nothing of growth, though the defect that it excuses is a pattern's.
bool match_lacks_order(const struct known_entry *entry, const struct defect *defect);

// Whether the clock's samples show that a finding's time went to this counted growth's place.
bool match_is_of_growth(const struct finding *finding, const struct finding *growth);
// Gives each such finding the id of its growth.
void match_join_growths(const finding_list *findings);

// For an entry that has been matched: whether its input showed another place this time, though its
// own is unchanged. That is so for an input with several slow loops.
bool match_is_still_there(const struct known_entry *entry);

// Whether a new defect may be this entry's in a form that isn't recognised.
bool match_may_be_related(const struct known_entry *entry, const struct defect *defect);
