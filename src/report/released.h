// Converts what earlier releases stored to today's form, as it is read. Nothing else knows of their
// formats. A file of known defects needs no conversion, because its notation has only grown.
//
// Release 0.1.0, like Zeugma, has five frames and no place. Release 0.2.0 has places without source
// lines. Neither has marks, so their inputs are remembered by name.
#pragma once

#include "base/json.h"
#include "defects/known.h"

// For an entry of failures.json that has been read as today's, as has the last entry of `known`.
// That may be NULL. An entry that is today's is left as it is.
void released_convert_failure(const json_t *object, const struct defect *defect,
                              struct known *known);

// The finding in a row of a shard of version 1; or NULL if it isn't whole. `rows` are all of that
// shard's.
struct finding *released_finding_of_row(const json_t *row, const json_t *rows);
