// Deflates a content into its file, and mends the numbers around it.
#include "probe/envelope.h"

#include <string.h>
#include <zlib.h>

#define WINDOW_BITS 15
#define MEMORY_LEVEL 8

const char *const envelope_names[ENVELOPE_KINDS] = {"", "zlib", "gzip", "deflate"};

int envelope_bits(enum envelope_kind kind) {
    return kind == ENVELOPE_DEFLATE ? -WINDOW_BITS : WINDOW_BITS + (kind == ENVELOPE_GZIP ? 16 : 0);
}

static uint8_t *pack(enum envelope_kind kind, int level, const void *content, size_t *size) {
    z_stream stream = {.next_in = (Bytef *)content, .avail_in = (uInt)*size};
    if (deflateInit2(&stream, level, Z_DEFLATED, envelope_bits(kind), MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); // for want of memory
    stream.avail_out = (uInt)deflateBound(&stream, *size);
    uint8_t *data = stream.next_out = memory_zeroed(stream.avail_out + 1, 1);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    *size = stream.total_out;
    return data;
}

// The parts of the file that change their length. A sum wraps round if the stream gets shorter.
struct shift {
    size_t offset;
    size_t growth;
};
typedef LIST(struct shift) shift_list;

static size_t moved(const shift_list *shifts, size_t offset) {
    size_t result = offset;
    LIST_EACH (shift, shifts)
        result += shift->offset < offset ? shift->growth : 0;
    return result;
}

static uint64_t value_of(const struct envelope *envelope, const struct mend *mend,
                         const shift_list *shifts, size_t content_size) {
    uint64_t value = mend->kind == MEND_SIZE ? content_size
                                             : field_get(&mend->place, envelope->file) +
                                                   (moved(shifts, mend->end) - mend->end) -
                                                   (moved(shifts, mend->start) - mend->start);
    return value & field_max(&mend->place);
}

// A number in text that gets longer raises the spans around it, which may get longer in turn.
static shift_list find_shifts(const struct envelope *envelope, size_t packed_size,
                              size_t content_size) {
    shift_list shifts = {0};
    LIST_ADD(&shifts, {envelope->start, packed_size - (envelope->end - envelope->start)});
    FREED size_t *growths = memory_zeroed(envelope->mends.count, sizeof *growths);
    for (size_t known = 0; known != shifts.count;) {
        known = shifts.count;
        LIST_EACH (mend, &envelope->mends) {
            size_t *before = &growths[mend - envelope->mends.items];
            size_t growth = field_length_for(&mend->place, envelope->file,
                                             value_of(envelope, mend, &shifts, content_size)) -
                            mend->place.length;
            if (growth > *before) {
                LIST_ADD(&shifts, {mend->place.offset, growth - *before});
                *before = growth;
            }
        }
    }
    return shifts;
}

static void *close_at(const struct envelope *envelope, int level, const void *content,
                      size_t *size) {
    size_t content_size = *size;
    uint8_t *stream = pack(envelope->kind, level, content, size);
    if (!envelope->file)
        return stream;
    size_t packed_size = *size;
    shift_list shifts = find_shifts(envelope, packed_size, content_size);
    *size = envelope->size - (envelope->end - envelope->start) + packed_size;
    uint8_t *data = memory_zeroed(*size + (envelope->mends.count + 1) * FIELD_TEXT_MAX, 1);
    memcpy(mempcpy(mempcpy(data, envelope->file, envelope->start), stream, packed_size),
           envelope->file + envelope->end, envelope->size - envelope->end);
    free(stream);
    // From the end, so that a number which gets longer doesn't move those still to be set.
    for (size_t i = envelope->mends.count; i--;) {
        const struct mend *mend = &envelope->mends.items[i];
        struct field place = mend->place;
        place.offset += place.offset > envelope->start ? shifts.items->growth : 0;
        if (mend->kind != MEND_CRC)
            *size = field_set(&place, data, *size, value_of(envelope, mend, &shifts, content_size));
    }
    // A checksum of a range comes after those that it covers.
    LIST_EACH (mend, &envelope->mends) {
        struct field place = mend->place;
        size_t start = moved(&shifts, mend->start);
        size_t end = moved(&shifts, mend->end);
        place.offset = moved(&shifts, place.offset);
        if (mend->kind == MEND_CRC && end <= *size && place.offset + place.length <= *size)
            field_set(&place, data, *size,
                      start < end ? crc32_z(0, data + start, end - start)
                                  : crc32_z(0, content, content_size));
    }
    free(shifts.items);
    return data;
}

void *envelope_close(const struct envelope *envelope, const void *content, size_t *size) {
    return close_at(envelope, Z_BEST_SPEED, content, size);
}

void *envelope_close_stored(const struct envelope *envelope, const void *content, size_t *size) {
    return close_at(envelope, Z_NO_COMPRESSION, content, size);
}

struct envelope envelope_copy(const struct envelope *envelope) {
    struct envelope copy = *envelope;
    copy.file = envelope->file ? memory_copy(envelope->file, envelope->size) : NULL;
    copy.mends = (mend_list){0};
    LIST_EACH (mend, &envelope->mends)
        LIST_ADD(&copy.mends, *mend);
    return copy;
}

void envelope_free(struct envelope *envelope) {
    free(envelope->file);
    free(envelope->mends.items);
    *envelope = (struct envelope){0};
}
