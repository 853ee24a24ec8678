// A file that is one deflate stream. A pattern pumps what is inside, and its size is that
// content's.
#pragma once

#include <stddef.h>

enum envelope { ENVELOPE_NONE, ENVELOPE_ZLIB, ENVELOPE_GZIP, ENVELOPES };
extern const char *const envelope_names[ENVELOPES];

// Inflates the file into `content`. Returns ENVELOPE_NONE if it is no such stream. `length` comes
// out above `capacity` if the content doesn't fit.
enum envelope envelope_open(const char *data, size_t size, char *content, size_t capacity,
                            size_t *length);

// The file for this content, as a new buffer. It updates `size`.
char *envelope_close(enum envelope envelope, const char *content, size_t *size);
