// What a run tells a search about the target's words: what it compared, and which files it opened.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define WORDS_LENGTH_MAX 32 // of an operand; the rest is left off
#define WORDS_PAIRS_MAX 2048

enum words_wish { WORDS_NONE, WORDS_OPERANDS, WORDS_FILES };

struct words_pair {
    uint8_t lengths[2];
    char texts[2][WORDS_LENGTH_MAX];
};

// The counts go on rising when there is no more room.
struct words {
    uint32_t wish; // set by the reader
    _Atomic uint32_t pair_count;
    _Atomic uint32_t files_length;
    uint32_t reserved;
    union {
        struct words_pair pairs[WORDS_PAIRS_MAX];
        char files[WORDS_PAIRS_MAX * sizeof(struct words_pair)]; // paths, each with its NUL
    };
};
