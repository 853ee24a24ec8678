// The files that the user gives to `grow`: seeds, and findings to explain.
#pragma once

#include "grow/search.h"
#include "grow/summary.h"

// What was learnt of a file that is a finding already.
struct note {
    char *path;
    char *text;
    struct growth_summary *growth; // may be NULL
    bool is_defect;                // it leads to a growth
};
typedef LIST(struct note) note_list;

// Adds the ordinary files to the search's stock. The others are added to `findings`, with a note
// for each, and the nature of their defects is found out. The search keeps any growth that
// they lead to.
bool given_sort_seeds(struct search *search, struct target *target, const string_list *paths,
                      note_list *notes, result_list *findings);
