// Known defects, and the file that lists them: on each line a type, a place and perhaps a comment.
#pragma once

#include "defects/place.h"

#define KNOWN_FILE_MAX (1U << 20)

struct known_entry {
    const char *type; // these three are interned
    const char *text; // the place as it was written
    const char *comment;
    struct place place;
    size_t line; // its index in `lines`
    // Set by known_match.
    const struct signature *seen;
    bool has_changed; // it has a pin, but was recognised only by names
};

struct known {
    LIST(struct known_entry) entries;
    string_list lines; // all of the file's
};

bool known_read(struct known *known, const char *path);
// The same for text that is in memory, which it changes.
bool known_parse(struct known *known, const char *path, char *text, size_t length);

// Returns NULL, or what is wrong with the place as a new string.
char *known_add(struct known *known, const char *type, const char *place, const char *comment);

// For each defect, the entry that excuses it or NULL. A signature may be NULL.
void known_match(struct known *known, const struct signature *const *defects, size_t count,
                 const struct known_entry **excuses);

// Writes the file's lines again, with pins brought up to date and the other defects added.
// Returns how many were added.
size_t known_write(FILE *out, struct known *known, const struct signature *const *defects,
                   size_t count);

void known_free(struct known *known);
