// What patterns are made from: seeds, cut into tokens, and the words of dictionaries.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "probe/mends.h"

#define STOCK_SEED_MAX ((size_t)256 << 10) // bytes; the rest of a seed is left out
#define STOCK_BYTES_MAX ((size_t)32 << 20) // of all seeds; later ones are left out
#define STOCK_DICTIONARY_MAX ((size_t)1 << 20)

#define STOCK_WORD_MAX 4096 // in a folder of words

struct span {
    const char *text;
    size_t length;
};
typedef LIST(struct span) span_list;
typedef LIST(span_list) span_lists;

// A token is a run of letters and digits, or any one other byte.
struct seed {
    char *data;
    size_t size;
    LIST(uint32_t) starts;    // of each token, and then the size
    const char *extension;    // as in struct pattern
    struct envelope envelope; // that `data` was in
    bool is_binary;
    size_t focus_first; // the tokens that are new in a scouted seed
    size_t focus_end;
};
typedef LIST(struct seed) seed_list;

// Pieces that the target treats alike when they are repeated.
struct piece_class {
    uint64_t signature;
    span_list pieces;
};

struct stock {
    seed_list seeds;
    seed_list scouted; // see grow/scout.h
    size_t bytes;
    span_list words; // of the dictionaries
    LIST(struct piece_class) classes;

    // The target's own.
    span_list operands;
    span_lists strings; // for each file that has any
    span_list expressions;

    string_list texts; // which hold all words
};

// What stock_add_seed has to say of a file.
struct stock_receipt {
    bool is_left_out;  // for want of room
    bool is_too_large; // it inflates past STREAMS_CONTENT_MAX, so only the file itself is a seed
    size_t closed;     // streams for which the test refused every envelope
    size_t rigid;      // others, in which it refused some small changes without exception
};

// The content of each deflate stream in the file is a seed too. `test` is as for mends_find. An
// empty file is left out.
struct stock_receipt stock_add_seed(struct stock *stock, const char *data, size_t size,
                                    const char *extension, mends_test *test, void *context);

// Adds a copy, whose bytes from `start` to `end` are new, if there is room.
void stock_add_scouted(struct stock *stock, const struct seed *seed, size_t start, size_t end);

// Adds a copy to one of the stock's lists.
void stock_add_word(struct stock *stock, span_list *list, struct span word);

void stock_classify(struct stock *stock, struct span piece, uint64_t signature);

bool stock_is_binary(const char *data, size_t size);

// In AFL++'s format: name="text" on each line, or a folder with a file for each word. The second
// takes over `text`.
bool stock_read_dictionary(struct stock *stock, const char *path);
bool stock_parse_dictionary(struct stock *stock, const char *path, char *text, size_t length);

static inline size_t stock_token_count(const struct seed *seed) {
    return seed->starts.count - 1;
}

// The tokens from `first` up to, but not with, `end`.
struct span stock_tokens(const struct seed *seed, size_t first, size_t end);
bool stock_is_word(const struct seed *seed, size_t token);

void stock_free(struct stock *stock);
