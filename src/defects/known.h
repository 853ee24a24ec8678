// Known defects, and the file that lists them. A line has a type and a place, and perhaps the order
// of a growth, the marks of the inputs that it was written from, and a comment:
//
//     allocation-budget-exceeded read_table+0xc@fac732cf (table.c+2) [inputs: 5e1f09c2a41c]  # why
//     time-budget-exceeded find_key (keys.c+3) [grows: n^2.00]
//     output-budget-exceeded [only inputs: 9be0c2d4117f 03aa41c77d0e]
#pragma once

#include "defects/defect.h"

#define KNOWN_FILE_MAX (1U << 20)

// How a line fits a finding, from the least sure to the surest. defects/match.h decides.
enum match {
    MATCH_NONE,
    MATCH_NAMES, // its functions are on the stack, but that can't tell two defects in them apart
    MATCH_LINES, // they are there at the same source lines, in another build
    MATCH_KEY,   // it has the same key, in other code
    // Those above may be chance, as when a new defect takes an old one's line. These three aren't.
    MATCH_MOVED, // an input that it remembers fails in the same way
    MATCH_INPUT, // and also at the same source lines
    MATCH_EXACT, // it has the same key, and the same code or a remembered input
};

// The strings are interned.
struct known_entry {
    const char *type;
    frame_list place;
    LIST(const char *) marks;
    bool is_for_inputs; // it excuses only those that it has marks of
    bool is_converted;  // from a baseline of an earlier release
    bool is_alias;      // it is another reading of the entry before it
    const char *comment;
    struct order order;
    size_t line; // its index in `lines`

    // Set by match_all: the defect that it fits best, or NULL.
    const struct defect *defect;
    enum match match;
};

struct known {
    LIST(struct known_entry) entries;
    string_list lines; // all of the file's
};

bool known_read(struct known *known, const char *path);
// The same for text that is in memory, which it changes.
bool known_parse(struct known *known, const char *path, char *text, size_t length);

// The entry that would be written for a defect. It borrows the place.
struct known_entry known_entry_of(const struct defect *defect);

// The type, the place without its marks, and the comment. It is safe to print.
char *known_title(const struct known_entry *entry);

// Writes the file's lines again, with those that --write-known wrote brought up to date and the
// other defects added. Returns how many were added.
size_t known_write(FILE *out, struct known *known, const defect_list *defects);

void known_free(struct known *known);
