// Shortens a string of bytes, by removing ever smaller blocks from the end to the start.
#include "base/shrink.h"

#include <string.h>

#include "base/memory.h"

// Below this, every length of block is tried and not only the halves. A short record may have any
// length, and removing only part of one spoils all that follow.
#define EVERY_LENGTH_BELOW 8

size_t shrink(char *data, size_t size, shrink_test *test, void *context) {
    FREED char *candidate = memory_zeroed(size + 1, 1);
    for (size_t before = 0; before != size;) {
        before = size;
        for (size_t block = size; block; block = block > 2 * EVERY_LENGTH_BELOW ? block / 2
                                                 : block > EVERY_LENGTH_BELOW   ? EVERY_LENGTH_BELOW
                                                                                : block - 1)
            for (size_t end = size; end >= block;) {
                memcpy(candidate, data, end - block);
                memcpy(candidate + end - block, data + end, size - end);
                enum shrink_answer answer = test(context, candidate, size - block);
                if (answer == SHRINK_STOP)
                    return size;
                if (answer == SHRINK_ACCEPTED)
                    memcpy(data, candidate, size -= block);
                // Blocks at every offset are affordable only once little is left.
                end -= answer == SHRINK_ACCEPTED || size > 64 ? block : 1;
            }
    }
    return size;
}
