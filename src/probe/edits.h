// Writing new values into a copy of a file, and mending what that would break.
#pragma once

#include "probe/checksums.h"
#include "probe/field.h"

#define CHANGES_MAX 64
#define LINKS_MAX 128
#define EDITS_GROWTH_MAX ((CHANGES_MAX + LINKS_MAX) * FIELD_TEXT_MAX)

struct change {
    struct field field;
    uint64_t value;
};

// A length or an offset. It rises by as much as the fields between `from` and `to` get longer.
struct link {
    struct field field;
    size_t from;
    size_t to;
};
typedef LIST(struct link) link_list;

// What a file says about itself.
struct structure {
    link_list links;
    checksum_list checksums;
};

// Makes the changes in `data`, which must have room for EDITS_GROWTH_MAX more bytes, and mends the
// structure to agree with them. Returns the new size.
size_t edits_apply(const struct structure *structure, const struct change *changes, size_t count,
                   uint8_t *data, size_t size);

// By how much the link's value must rise for these changes.
size_t edits_growth(const struct link *link, const struct change *changes, size_t count,
                    const uint8_t *data);
