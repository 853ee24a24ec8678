// A growth in words and in JSON, and its files.
#pragma once

#include "growth/study.h"
#include "output/json.h"

// "time grows as n^2.0", or what happens instead. It also serves a curve that shows no defect.
char *account_summary(const struct growth *growth);

// The pattern, with long texts cut short.
char *account_pattern(const struct growth *growth);

// docs/growth.md lists its keys.
json_t *account_json(const struct growth *growth);

// Writes NAME.pattern; and if it has an input, NAME.input and NAME.growth.json. It sets the
// paths. `tag` ends the name.
bool account_save(struct growth *growth, const char *folder, const char *tag, bool is_confirmed);
