// The deflate streams of a file, found with no knowledge of its format.
#pragma once

#include "probe/envelope.h"

#define STREAMS_CONTENT_MAX ((size_t)64 << 20) // of all that are in one file

struct stream {
    enum envelope_kind kind;
    size_t start;
    size_t end;
    size_t content_size; // above 0
    uint32_t crc;        // of the content
};

struct streams {
    const uint8_t *data; // the file, which the caller keeps
    size_t size;
    LIST(struct stream) list; // in order of offset
    bool is_too_large;        // they inflate past the limit, and the list is empty
};

struct streams streams_find(const void *data, size_t size);

// The first `most` bytes of a stream's content, as a new buffer.
void *streams_inflate(const struct streams *streams, const struct stream *stream, size_t most);

// Says why a file that is too large is refused, and returns false.
bool streams_refuse(const char *path);
