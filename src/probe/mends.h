// Which numbers of a file have to follow one of its streams.
#pragma once

#include "probe/streams.h"

// Whether the target takes this file as it took the original.
typedef bool mends_test(void *context, const void *data, size_t size);

// Guesses at the stream's envelope, and has `test` try each guess on the same content in a stream
// of another length. If it refuses all, the envelope's kind is ENVELOPE_NONE. With no test, the
// first guess stands.
struct envelope mends_find(const struct streams *streams, const struct stream *stream,
                           mends_test *test, void *context);
