// A file that is one deflate stream.
#include "grow/envelope.h"

#include <zlib.h>

#include "base/memory.h"

#define WINDOW_BITS 15
#define MEMORY_LEVEL 8

const char *const envelope_names[ENVELOPES] = {"", "zlib", "gzip"};

static int bits_for(enum envelope envelope) {
    return WINDOW_BITS + (envelope == ENVELOPE_GZIP ? 16 : 0);
}

enum envelope envelope_open(const char *data, size_t size, char *content, size_t capacity,
                            size_t *length) {
    for (enum envelope envelope = ENVELOPE_ZLIB; envelope < ENVELOPES; envelope++) {
        z_stream stream = {.next_in = (Bytef *)data,
                           .avail_in = (uInt)size,
                           .next_out = (Bytef *)content,
                           .avail_out = (uInt)capacity};
        if (inflateInit2(&stream, bits_for(envelope)) != Z_OK)
            break;
        int result = inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
        *length = stream.total_out + (result != Z_STREAM_END);
        if (result == Z_STREAM_END || (result == Z_BUF_ERROR && !stream.avail_out))
            return envelope;
    }
    return ENVELOPE_NONE;
}

char *envelope_close(enum envelope envelope, const char *content, size_t *size) {
    z_stream stream = {.next_in = (Bytef *)content, .avail_in = (uInt)*size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, bits_for(envelope), MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); // for want of memory
    stream.avail_out = (uInt)deflateBound(&stream, *size);
    char *data = memory_zeroed(stream.avail_out + 1, 1);
    stream.next_out = (Bytef *)data;
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    *size = stream.total_out;
    return data;
}
