// Finds the numbers that describe a stream, by their values alone.
#include "probe/mends.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "core/budget.h"

#define HEADER_MAX 128 // between a stream and the start of a chunk around it
#define NEIGHBOURS 16  // bytes on either side of a number that belong to the same record
#define GUESSES_MAX 12

struct inquiry {
    const struct streams *streams;
    const struct stream *stream;
    enum field_kind order; // of the bytes
    mend_list mends;
};

static bool reads(const struct inquiry *inquiry, size_t offset, uint64_t value) {
    struct field number = field_of_bytes(inquiry->order, offset, 4);
    return offset + 4 <= inquiry->streams->size &&
           field_get(&number, inquiry->streams->data) == value;
}

// A directory's entry has the checksum beside the sizes, and a header is next to its stream.
static size_t distance_to(const struct inquiry *inquiry, const struct stream *stream,
                          size_t offset) {
    for (size_t at = budget_subtract(offset, NEIGHBOURS); at < offset + NEIGHBOURS; at++)
        if (reads(inquiry, at, stream->crc))
            return 0;
    return offset < stream->start ? stream->start - offset : offset - stream->end + 1;
}

// Which stream the number gives a size of, if any. Several may have that size.
static const struct stream *owner_of(const struct inquiry *inquiry, size_t offset, uint64_t value) {
    const struct stream *owner = NULL;
    LIST_EACH (stream, &inquiry->streams->list)
        if ((value == stream->end - stream->start || value == stream->content_size) &&
            (!owner || distance_to(inquiry, stream, offset) < distance_to(inquiry, owner, offset)))
            owner = stream;
    return owner;
}

// Whether something starts or ends there. A record often starts as the file does, and in text it
// starts a line.
static bool is_boundary(const struct inquiry *inquiry, const struct field *number,
                        uint64_t offset) {
    const struct streams *streams = inquiry->streams;
    if (offset < inquiry->stream->end || offset > streams->size)
        return false;
    const uint8_t *at = streams->data + offset;
    bool is_it = offset == streams->size ||
                 (number->kind == FIELD_DECIMAL
                      ? at[-1] == '\n' || at[-1] == '\r'
                      : offset + 2 <= streams->size && !memcmp(at, streams->data, 2));
    LIST_EACH (stream, &streams->list)
        is_it |= offset == stream->start || offset == stream->end;
    return is_it;
}

// A length counts from the number's end, from its start, or from after a tag.
static bool reaches_past(const struct inquiry *inquiry, const struct field *number,
                         uint64_t value) {
    size_t after = number->offset + number->length;
    const size_t starts[] = {after, number->offset, after + 4};
    for (size_t i = 0; i < COUNT_OF(starts) && after <= inquiry->stream->start; i++)
        if (starts[i] + value == inquiry->streams->size ||
            starts[i] + value == inquiry->stream->end)
            return true;
    return false;
}

static bool is_crc_of_chunk(const struct inquiry *inquiry, struct mend *mend, uint64_t value) {
    const struct stream *stream = inquiry->stream;
    const uint8_t *data = inquiry->streams->data;
    mend->end = mend->place.offset;
    bool is_of_file = mend->end + 4 == inquiry->streams->size;
    if (mend->end != stream->end && !is_of_file)
        return false;
    uLong rest = crc32_z(0, data + stream->start, mend->end - stream->start);
    for (mend->start = 0; mend->start <= stream->start; mend->start++)
        if ((mend->start < NEIGHBOURS || mend->start + HEADER_MAX >= stream->start) &&
            value == crc32_combine(crc32_z(0, data + mend->start, stream->start - mend->start),
                                   rest, (z_off_t)(mend->end - stream->start)))
            return true;
    return false;
}

// If the two sizes are equal, the packed one is taken to come first.
static bool is_content_size(const struct inquiry *inquiry, const struct field *number,
                            uint64_t value) {
    const struct stream *stream = inquiry->stream;
    const struct mend *last =
        inquiry->mends.count ? &inquiry->mends.items[inquiry->mends.count - 1] : NULL;
    return value != stream->end - stream->start ||
           (value == stream->content_size && last && last->kind == MEND_SPAN &&
            last->place.offset + last->place.length == number->offset);
}

// Returns whether the number says anything of any stream.
static bool consider(struct inquiry *inquiry, struct field number) {
    const struct stream *stream = inquiry->stream;
    uint64_t value = field_get(&number, inquiry->streams->data);
    const struct stream *owner = value ? owner_of(inquiry, number.offset, value) : NULL;
    struct mend span = {MEND_SPAN, number, stream->start, stream->end};
    struct mend crc = {MEND_CRC, number, 0, 0};
    bool may_be_crc = number.kind == inquiry->order && number.length == 4;
    if (may_be_crc && (value == stream->crc || is_crc_of_chunk(inquiry, &crc, value)))
        LIST_ADD(&inquiry->mends, crc);
    else if (owner == stream)
        LIST_ADD(&inquiry->mends, is_content_size(inquiry, &number, value)
                                      ? (struct mend){MEND_SIZE, number, 0, 0}
                                      : span);
    else if (!owner && reaches_past(inquiry, &number, value))
        LIST_ADD(&inquiry->mends, span);
    else if (is_boundary(inquiry, &number, value) &&
             (!owner || distance_to(inquiry, owner, number.offset) > HEADER_MAX))
        LIST_ADD(&inquiry->mends, {MEND_SPAN, number, 0, (size_t)value});
    else
        return owner;
    return true;
}

static void consider_between(struct inquiry *inquiry, size_t start, size_t end) {
    for (size_t at = start; at < end;) {
        struct field text = field_at(FIELD_DECIMAL, inquiry->streams->data, end, at);
        at += at + 4 <= end && consider(inquiry, field_of_bytes(inquiry->order, at, 4)) ? 4
              : text.length > 1 && consider(inquiry, text) ? text.length
                                                           : 1;
    }
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const struct mend *)a)->place.offset, ((const struct mend *)b)->place.offset);
}

static bool has_length(const struct inquiry *inquiry) {
    LIST_EACH (mend, &inquiry->mends)
        if (mend->kind == MEND_SPAN && mend->start == inquiry->stream->start)
            return true;
    return false;
}

// Shorter numbers are often right by chance, so they count only in the stream's own header, and
// only if nothing else gives its length.
static void consider_short(struct inquiry *inquiry, size_t start) {
    size_t end = inquiry->stream->start;
    LIST_EACH (mend, &inquiry->mends)
        if (mend->place.offset < end)
            start = budget_max(start, mend->place.offset + mend->place.length);
    for (size_t at = budget_max(start, budget_subtract(end, NEIGHBOURS / 2)); at < end;) {
        struct field varint = field_at(FIELD_VARINT, inquiry->streams->data, end, at);
        at += at + 2 <= end && consider(inquiry, field_of_bytes(inquiry->order, at, 2)) ? 2
              : varint.length && consider(inquiry, varint) ? varint.length
                                                           : 1;
    }
    LIST_SORT(&inquiry->mends, compare_places);
}

static mend_list guess(const struct streams *streams, const struct stream *stream,
                       enum field_kind order) {
    struct inquiry inquiry = {streams, stream, order, {0}};
    size_t start = 0;
    LIST_EACH (other, &streams->list) {
        consider_between(&inquiry, start, other->start);
        start = other->end;
    }
    consider_between(&inquiry, start, streams->size);
    if (!has_length(&inquiry))
        consider_short(&inquiry, stream > streams->list.items ? stream[-1].end : 0);
    return inquiry.mends;
}

// The guesses are all that was found in either order of bytes, and then the same without one.
static mend_list mends_of_guess(const mend_list orders[2], size_t index) {
    mend_list mends = {0};
    LIST_EACH (mend, &orders[index % 2])
        if ((size_t)(mend - orders[index % 2].items) + 1 != index / 2)
            LIST_ADD(&mends, *mend);
    return mends;
}

struct envelope mends_find(const struct streams *streams, const struct stream *stream,
                           mends_test *test, void *context) {
    if (stream->end - stream->start == streams->size)
        return (struct envelope){.kind = stream->kind};
    mend_list little = guess(streams, stream, FIELD_LITTLE);
    mend_list big = guess(streams, stream, FIELD_BIG);
    const mend_list orders[] = {big.count > little.count ? big : little,
                                big.count > little.count ? little : big};
    struct envelope envelope = {stream->kind,  memory_copy(streams->data, streams->size),
                                streams->size, stream->start,
                                stream->end,   {0}};
    FREED void *content = test ? streams_inflate(streams, stream, SIZE_MAX) : NULL;
    bool is_accepted = false;
    for (size_t i = 0; !is_accepted && i < 2 * budget_min(orders[0].count + 1, GUESSES_MAX); i++) {
        free(envelope.mends.items);
        envelope.mends = mends_of_guess(orders, i);
        size_t size = stream->content_size;
        FREED void *data = test ? envelope_close_stored(&envelope, content, &size) : NULL;
        is_accepted = !test || test(context, data, size);
    }
    free(little.items);
    free(big.items);
    if (!is_accepted)
        envelope_free(&envelope);
    return envelope;
}
