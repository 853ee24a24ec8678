// Guesses at patterns for a format that says how many records follow, or how long they are.
#include "grow/candidates.h"

#include <ctype.h>
#include <string.h>

#include "core/budget.h"

#define FIELD_TRIES 200
#define HEADER_BYTES 64 // where half of the fields are looked for
#define RECORD_BYTES_MAX 48
#define GAP_BYTES_MAX 16
#define FIELDS_MAX 4
#define LENGTH_TRIES 8

struct counter {
    size_t start;
    size_t end;
    uint64_t value;
    struct pattern_number number; // what takes its place
};

// False if these bytes can't be a count or a length of what follows.
static bool read_field(const struct seed *seed, size_t start, enum pattern_encoding encoding,
                       struct counter *field) {
    const struct pattern_encoding_row *row = &pattern_encodings[encoding];
    const unsigned char *bytes = (const unsigned char *)seed->data + start;
    size_t width = encoding == PATTERN_DECIMAL  ? strspn(seed->data + start, "0123456789")
                   : encoding == PATTERN_VARINT ? 1U + (*bytes >> 7)
                                                : row->width;
    if (start + width >= seed->size || (encoding == PATTERN_DECIMAL && start && isdigit(bytes[-1])))
        return false;
    uint64_t value = encoding == PATTERN_DECIMAL ? strtoull(seed->data + start, NULL, 10) : 0;
    for (size_t i = 0; encoding != PATTERN_DECIMAL && i < width; i++) {
        unsigned char byte = bytes[row->is_big_endian ? i : width - 1 - i];
        value = encoding == PATTERN_VARINT ? value << 7 | (byte & 0x7f) : value << 8 | byte;
    }
    *field = (struct counter){start, start + width, value, {.encoding = encoding}};
    return width && value && value <= seed->size;
}

// Whether a 16-bit field may be half of a 32-bit one. If we took it for 16 bits, n couldn't pass
// 65535.
static bool may_be_wider(const struct seed *seed, const struct counter *field) {
    enum pattern_encoding encoding = field->number.encoding;
    const char *data = seed->data;
    return encoding == PATTERN_U16LE
               ? field->end + 2 <= seed->size && !data[field->end] && !data[field->end + 1]
               : encoding == PATTERN_U16BE && field->start >= 2 && !data[field->start - 1] &&
                     !data[field->start - 2];
}

// Picks a field that ends by offset `before`. Fields of one byte aren't tried, because they can't
// count far enough to show any growth.
static bool pick_field(const struct seed *seed, struct dice *dice, size_t before,
                       struct counter *field) {
    static const enum pattern_encoding encodings[] = {
        PATTERN_U32LE, PATTERN_U32BE, PATTERN_U32LE, PATTERN_U32BE,  PATTERN_U16LE,
        PATTERN_U16BE, PATTERN_U64LE, PATTERN_U64BE, PATTERN_VARINT, PATTERN_DECIMAL};
    enum pattern_encoding encoding =
        seed->is_binary ? encodings[dice_below(dice, COUNT_OF(encodings))] : PATTERN_DECIMAL;
    size_t reach = dice_one_in(dice, 2) ? budget_min(before, HEADER_BYTES) : before;
    for (int tries = 0; tries < FIELD_TRIES; tries++)
        if (read_field(seed, dice_below(dice, reach), encoding, field) && field->end <= before)
            return !may_be_wider(seed, field) || dice_one_in(dice, 8);
    return false;
}

// The records may share the rest evenly, give their own lengths, or be lines.
static size_t pick_length(const struct seed *seed, struct dice *dice, size_t start,
                          uint64_t count) {
    size_t rest = seed->size - start;
    const char *newline = memchr(seed->data + start, '\n', rest);
    switch (dice_below(dice, 6)) {
    case 0:
    case 1:
        return rest / count;
    case 2:
        return budget_subtract(rest, dice_few(dice, GAP_BYTES_MAX)) / count;
    case 3:
        if (!seed->is_binary && newline)
            return (size_t)(newline + 1 - seed->data) - start;
        size_t at = budget_min(start + dice_few(dice, 8) - 1, seed->size - 1);
        return at - start + (unsigned char)seed->data[at] + dice_few(dice, 8);
    default:
        return dice_few(dice, RECORD_BYTES_MAX);
    }
}

// The one record becomes n of them, and each adds `step` to the field.
static void follow_records(struct counter *field, size_t step) {
    field->number.factor = (uint32_t)step;
    field->number.offset = (int64_t)field->value - (int64_t)step;
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct counter *)a)->start, ((const struct counter *)b)->start);
}

// Adds the seed's bytes from `start` to `end`, with those fields replaced that don't overlap.
static void add_with_fields(struct pattern *pattern, unsigned pump, const struct seed *seed,
                            size_t start, size_t end, struct counter *fields, size_t count) {
    qsort(fields, count, sizeof *fields, compare_starts);
    for (const struct counter *field = fields; field < fields + count; field++)
        if (field->start >= start && field->end <= end) {
            pattern_add_text(pattern, pump, seed->data + start, field->start - start);
            pattern_add_number(pattern, pump, field->number);
            start = field->end;
        }
    pattern_add_text(pattern, pump, seed->data + start, end - start);
}

// Picks a place in the record for a counter, so that the records differ. A parser may merge equal
// records, or find each at its first look, and then nothing grows.
static struct counter pick_key(const struct seed *seed, struct dice *dice, size_t start,
                               size_t length) {
    static const enum pattern_encoding encodings[] = {PATTERN_U16LE, PATTERN_U16BE, PATTERN_U32LE,
                                                      PATTERN_U32BE};
    enum pattern_encoding encoding =
        seed->is_binary ? encodings[dice_below(dice, COUNT_OF(encodings))] : PATTERN_DECIMAL;
    size_t at = start + dice_few(dice, length) - 1;
    return (struct counter){at, at + pattern_encodings[encoding].width, 0, {encoding, true, 1, 0}};
}

// A chunk has a tag, its length, that many bytes and perhaps a checksum or padding.
static bool pick_chunk(const struct seed *seed, struct dice *dice, size_t *start, size_t *length) {
    static const size_t tags[] = {0, 1, 2, 4, 4};
    struct counter field;
    size_t tag = tags[dice_below(dice, COUNT_OF(tags))];
    if (!pick_field(seed, dice, seed->size, &field) || field.start < tag)
        return false;
    size_t extras[] = {0, 0, 0, field.value % 2, 4, 8};
    *start = field.start - tag;
    *length = field.end + field.value + extras[dice_below(dice, COUNT_OF(extras))] - *start;
    return true;
}

static bool pick_counted(const struct seed *seed, struct dice *dice, struct counter *count,
                         size_t *start, size_t *length) {
    if (!pick_field(seed, dice, seed->size, count))
        return false;
    *start = count->end;
    if (dice_one_in(dice, 2))
        *start += dice_few(dice, dice_one_in(dice, 4) ? seed->size - *start : GAP_BYTES_MAX);
    *length = *start < seed->size ? pick_length(seed, dice, *start, count->value) : 0;
    follow_records(count, *length <= count->value && dice_one_in(dice, 3) ? *length : 1);
    return true;
}

static bool overlaps(const struct counter *field, const struct counter *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (field->start < others[i].end && others[i].start < field->end)
            return true;
    return false;
}

// Adds the fields that may be lengths of something around the record, because those must grow with
// it. A length that reaches exactly to the file's end is hardly chance, and is always taken.
// Returns the new number of fields.
static size_t add_lengths(const struct seed *seed, struct dice *dice, size_t start, size_t length,
                          struct counter *fields, size_t count) {
    for (int tries = 0; start && tries < LENGTH_TRIES && count < FIELDS_MAX; tries++) {
        struct counter *field = &fields[count];
        if (!pick_field(seed, dice, start, field) || overlaps(field, fields, count))
            continue;
        bool ends_with_file = field->end + field->value == seed->size || field->value == seed->size;
        if (field->end + field->value >= start + length &&
            dice_one_in(dice, ends_with_file ? 1 : 8))
            follow_records(&fields[count++], length);
    }
    return count;
}

void candidates_of_records(struct pattern *pattern, const struct seed *seed, struct dice *dice) {
    struct counter fields[FIELDS_MAX];
    size_t start;
    size_t length;
    bool is_chunk = seed->is_binary && dice_one_in(dice, 2);
    if (!(is_chunk ? pick_chunk(seed, dice, &start, &length)
                   : pick_counted(seed, dice, fields, &start, &length)) ||
        !length || start + length > seed->size)
        return;
    size_t count = !is_chunk;
    if (is_chunk && start && dice_one_in(dice, 3) && pick_field(seed, dice, start, fields))
        follow_records(&fields[count++], 1);
    count = add_lengths(seed, dice, start, length, fields, count);
    struct counter key = pick_key(seed, dice, start, length);
    add_with_fields(pattern, 0, seed, 0, start, fields, count);
    add_with_fields(pattern, 1, seed, start, start + length, &key, dice_below(dice, 2));
    pattern_add_text(pattern, 0, seed->data + start + length, seed->size - start - length);
}
