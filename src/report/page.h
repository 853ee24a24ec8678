// The HTML report: one file that needs no network.
#pragma once

#include "core/settings.h"
#include "defects/defect.h"
#include "run/target.h"

// Of the campaign in `folder`, or of all that are below it. False if none can be read.
bool page_save(const char *folder, const char *path);

// Of a search, with those of its results that can't be judged.
bool page_save_defects(const char *path, const struct target *target, const defect_list *defects,
                       const result_list *results);

// The pictures of cost against size alone, for a proposed budget.
bool page_save_proposal(const char *path, const result_list *results, char *const *command,
                        const struct settings *settings);
