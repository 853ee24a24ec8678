// Writing new values into a copy of a file, and mending what that would break.
#include "probe/edits.h"

static int compare_offsets_downwards(const void *a, const void *b) {
    return COMPARE(((const struct change *)b)->field.offset,
                   ((const struct change *)a)->field.offset);
}

size_t edits_growth(const struct link *link, const struct change *changes, size_t count,
                    const uint8_t *data) {
    size_t growth = 0;
    for (const struct change *change = changes; change < changes + count; change++) {
        const struct field *field = &change->field;
        if (field_overlaps(field, link->field.offset, link->field.length))
            continue;
        if (field_overlaps(field, link->from, link->to - link->from))
            growth += field_length_for(field, data, change->value) - field->length;
    }
    return growth;
}

// Two integers that share only their high bytes, as in 12 00 00 00 05, can both rise a little.
static bool collide(const struct field *a, const struct field *b) {
    if (field_can_grow(a) || field_can_grow(b))
        return field_overlaps(a, b->offset, b->length);
    return field_overlaps(a, field_lowest_byte(b), 1) || field_overlaps(b, field_lowest_byte(a), 1);
}

static bool is_changed(const struct field *field, const struct change *changes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (collide(&changes[i].field, field))
            return true;
    return false;
}

// Adds a change for each link that must rise, and returns the new count. A link that rises may get
// longer itself, and so raise those around it. This repeats until none moves.
static size_t add_links(const link_list *links, struct change *edits, size_t count,
                        const uint8_t *data) {
    struct change *places[LINKS_MAX] = {0};
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < links->count && i < LINKS_MAX; i++) {
            const struct link *link = &links->items[i];
            size_t growth = edits_growth(link, edits, count, data);
            if (!growth || (!places[i] && is_changed(&link->field, edits, count)))
                continue;
            uint64_t value = field_get(&link->field, data) + growth;
            has_moved |= !places[i] || places[i]->value != value;
            places[i] = places[i] ? places[i] : &edits[count++];
            *places[i] = (struct change){link->field, value};
        }
    }
    return count;
}

size_t edits_apply(const struct structure *structure, const struct change *changes, size_t count,
                   uint8_t *data, size_t size) {
    struct change edits[CHANGES_MAX + LINKS_MAX];
    for (size_t i = 0; i < count; i++)
        edits[i] = changes[i];
    count = add_links(&structure->links, edits, count, data);
    checksum_list checksums = {0};
    LIST_EACH (checksum, &structure->checksums)
        LIST_ADD(&checksums, *checksum);
    // From the end, so that a field which grows doesn't move those still to be set.
    qsort(edits, count, sizeof *edits, compare_offsets_downwards);
    for (const struct change *edit = edits; edit < edits + count; edit++) {
        size_t new_size = field_set(&edit->field, data, size, edit->value);
        checksums_shift(&checksums, edit->field.offset, new_size - size);
        size = new_size;
    }
    checksums_repair(&checksums, data);
    free(checksums.items);
    return size;
}
