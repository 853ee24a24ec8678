// A growth in words and in JSON, and its files.
#pragma once

#include "base/json.h"
#include "grow/growth.h"

// "time grows as n^2.0", or what happens instead. It also serves a curve that shows no defect.
char *summary_text(const struct growth *growth);

// The pattern, with long texts cut short.
char *summary_pattern(const struct growth *growth);

// docs/growth.md lists its keys.
json_t *summary_json(const struct growth *growth);

// Writes NAME.pattern; and if it has an input, NAME.input and NAME.growth.json. It sets the
// paths. `tag` ends the name.
bool summary_save(struct growth *growth, const char *folder, const char *tag, bool is_confirmed);
