// Finds deflate streams, by trying to inflate from each offset.
#include "probe/streams.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "base/fail.h"
#include "core/budget.h"
#include "core/units.h"

#define CRC_BEFORE 512 // how far from a bare stream its checksum may lie, as in front of a name
#define CRC_AFTER 16
#define LENGTH_BEFORE 12
// Bytes that tries in vain may inflate, for each byte of the file. Ordinary files need about five.
#define WASTE_PER_BYTE 64

struct scan {
    struct streams *streams;
    z_stream zlib;
    size_t room;  // for contents
    size_t waste; // what is left for tries in vain
    uint8_t scratch[16384];
};

static enum envelope_kind kind_at(const uint8_t *at, size_t size) {
    return size < 3                                                ? ENVELOPE_NONE
           : !memcmp(at, "\x1f\x8b\x08", 3)                        ? ENVELOPE_GZIP
           : (at[0] & 0x8f) == 8 && (at[0] << 8 | at[1]) % 31 == 0 ? ENVELOPE_ZLIB
                                                                   : ENVELOPE_NONE;
}

static bool holds(const struct streams *streams, size_t start, size_t end, uint32_t value) {
    const uint32_t forms[] = {htole32(value), htobe32(value)};
    size_t length = budget_min(end, streams->size) - start;
    return memmem(streams->data + start, length, &forms[0], 4) ||
           memmem(streams->data + start, length, &forms[1], 4);
}

// Many bytes inflate by chance, and a bare stream has no checksum of its own to tell by.
static bool is_vouched_for(const struct streams *streams, const struct stream *stream) {
    size_t length = stream->end - stream->start;
    return stream->kind != ENVELOPE_DEFLATE ||
           holds(streams, budget_subtract(stream->start, CRC_BEFORE), stream->start, stream->crc) ||
           holds(streams, stream->end, stream->end + CRC_AFTER, stream->crc) ||
           (stream->content_size > length &&
            (length == streams->size ||
             holds(streams, budget_subtract(stream->start, LENGTH_BEFORE), stream->start,
                   (uint32_t)length)));
}

static bool try_stream(struct scan *scan, enum envelope_kind kind, size_t start) {
    struct streams *streams = scan->streams;
    z_stream *zlib = &scan->zlib;
    if (!kind || inflateReset2(zlib, envelope_bits(kind)) != Z_OK)
        return false;
    zlib->next_in = (Bytef *)streams->data + start;
    zlib->avail_in = (uInt)(streams->size - start);
    uLong crc = 0;
    int result = Z_OK;
    while (result == Z_OK && zlib->total_out <= scan->room) {
        zlib->next_out = scan->scratch;
        zlib->avail_out = sizeof scan->scratch;
        result = inflate(zlib, Z_NO_FLUSH);
        crc = crc32(crc, scan->scratch, (uInt)(zlib->next_out - scan->scratch));
    }
    struct stream stream = {kind, start, start + zlib->total_in, zlib->total_out, (uint32_t)crc};
    streams->is_too_large = stream.content_size > scan->room;
    if (result != Z_STREAM_END || !stream.content_size || !is_vouched_for(streams, &stream)) {
        scan->waste = budget_subtract(scan->waste, zlib->total_in + zlib->total_out);
        return false;
    }
    scan->room = budget_subtract(scan->room, stream.content_size);
    LIST_ADD(&streams->list, stream);
    return true;
}

struct streams streams_find(const void *data, size_t size) {
    struct streams streams = {data, size, {0}, false};
    FREED struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->streams = &streams;
    scan->room = STREAMS_CONTENT_MAX;
    scan->waste = WASTE_PER_BYTE * size + BUDGET_MIB;
    if (inflateInit(&scan->zlib) != Z_OK)
        abort(); // for want of memory
    for (size_t at = 0; at < size && scan->waste && !streams.is_too_large;) {
        bool is_found = try_stream(scan, kind_at(streams.data + at, size - at), at) ||
                        (!streams.is_too_large && try_stream(scan, ENVELOPE_DEFLATE, at));
        at = is_found ? streams.list.items[streams.list.count - 1].end : at + 1;
    }
    inflateEnd(&scan->zlib);
    streams.list.count = streams.is_too_large ? 0 : streams.list.count;
    return streams;
}

void *streams_inflate(const struct streams *streams, const struct stream *stream, size_t most) {
    size_t size = budget_min(stream->content_size, most);
    uint8_t *content = memory_zeroed(size + 1, 1);
    z_stream zlib = {.next_in = (Bytef *)streams->data + stream->start,
                     .avail_in = (uInt)(stream->end - stream->start),
                     .next_out = content,
                     .avail_out = (uInt)size};
    if (inflateInit2(&zlib, envelope_bits(stream->kind)) != Z_OK)
        abort();
    inflate(&zlib, Z_FINISH);
    inflateEnd(&zlib);
    return content;
}

bool streams_refuse(const char *path) {
    return fail(
        "%s inflates to more than %s, which is all that a search takes; give a smaller file", path,
        units_size_exact(STREAMS_CONTENT_MAX).text);
}
