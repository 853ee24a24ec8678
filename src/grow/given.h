// The files that the user gives to `grow`: seeds, findings to explain, and patterns to check.
#pragma once

#include "grow/search.h"
#include "grow/summary.h"

// What was learnt of one file.
struct note {
    char *path;
    char *text;
    struct growth_summary *growth; // may be NULL
    bool is_defect;
    const char *mark; // of a pattern that was checked; or NULL
};
typedef LIST(struct note) note_list;

// Adds the ordinary files to the search's stock. Of one that is a finding already, it finds out
// whether it is a repetition that grows. What it learns of those is added to `notes`. One that
// leads to no growth is added to `findings`.
bool given_sort_seeds(struct search *search, struct target *target, const string_list *paths,
                      note_list *notes, result_list *findings);

// Measures the patterns in these files and folders again. Those that still show a defect are added
// to `growths`, and there is a note for each.
bool given_check_patterns(struct target *target, const string_list *paths, growth_list *growths,
                          note_list *notes);
