// The files that the user gives to `grow`: seeds, findings to explain, and patterns to check.
#pragma once

#include "base/json.h"
#include "grow/search.h"

// Adds the ordinary files to the search's stock. Of one that is a finding already, it finds out
// whether it is a repetition that grows. What it learns of those is added to `notes`, as objects
// with a "path" and a "summary".
bool given_sort_seeds(struct search *search, struct target *target, const string_list *paths,
                      json_t *notes);

// Measures the patterns in these files and folders again. Those that still show a defect are added
// to `growths`, and there is a note for each.
bool given_check_patterns(struct target *target, const string_list *paths, growth_list *growths,
                          json_t *notes);
