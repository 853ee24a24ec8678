// An envelope is a deflate stream with the file around it. It can be closed on any other content.
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "probe/field.h"

enum envelope_kind {
    ENVELOPE_NONE,
    ENVELOPE_ZLIB,
    ENVELOPE_GZIP,
    ENVELOPE_DEFLATE,
    ENVELOPE_KINDS
};
extern const char *const envelope_names[ENVELOPE_KINDS];

// A mend is a number in the file that has to follow the stream.
enum mend_kind {
    MEND_SPAN, // a length or an offset, which rises as the file gets longer from `start` to `end`
    MEND_SIZE, // of the content
    MEND_CRC,  // of the content; or of the file from `start` to `end`, if those differ
    MEND_KINDS
};

struct mend {
    enum mend_kind kind;
    struct field place;
    size_t start;
    size_t end;
};
typedef LIST(struct mend) mend_list;

struct envelope {
    enum envelope_kind kind;
    uint8_t *file; // NULL if the stream is all of it
    size_t size;
    size_t start; // of the stream
    size_t end;
    mend_list mends; // in order of offset, and apart from each other and from the stream
};

// zlib's windowBits for such a stream.
int envelope_bits(enum envelope_kind kind);

// The file for this content, as a new buffer. It updates `size`. The second doesn't compress.
void *envelope_close(const struct envelope *envelope, const void *content, size_t *size);
void *envelope_close_stored(const struct envelope *envelope, const void *content, size_t *size);

struct envelope envelope_copy(const struct envelope *envelope);
void envelope_free(struct envelope *envelope);
