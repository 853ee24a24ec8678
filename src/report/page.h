// The HTML report: one file that needs no network.
#pragma once

#include "core/settings.h"
#include "run/outcome.h"

// Of the campaign in `folder`, or of all that are below it. False if none can be read.
bool page_save(const char *folder, const char *path);

// The pictures of cost against size alone, for a proposed budget.
bool page_save_proposal(const char *path, const result_list *results, char *const *command,
                        const struct settings *settings);
