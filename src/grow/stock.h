// What patterns are made from: seeds, cut into tokens, and the words of dictionaries.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "grow/envelope.h"

#define STOCK_SEED_MAX ((size_t)256 << 10) // bytes; the rest of a seed is left out
#define STOCK_BYTES_MAX ((size_t)32 << 20) // of all seeds; later ones are left out
#define STOCK_DICTIONARY_MAX ((size_t)1 << 20)

#define STOCK_WORD_MAX 4096 // in a folder of words

struct span {
    const char *text;
    size_t length;
};

// A token is a run of letters and digits, or any one other byte.
struct seed {
    char *data;
    size_t size;
    LIST(uint32_t) starts;  // of each token, and then the size
    const char *extension;  // as in struct pattern
    enum envelope envelope; // that `data` was in
    bool is_binary;
};

struct stock {
    LIST(struct seed) seeds;
    size_t bytes;
    LIST(struct span) words;
    LIST(struct span) strings; // of the target
    string_list dictionaries;  // which hold both
};

// Returns false if there is no room for it. An empty one is left out. Of a deflate stream, the
// content is the seed.
bool stock_add_seed(struct stock *stock, const char *data, size_t size, const char *extension);

// Whether it is a deflate stream whose content is above STOCK_SEED_MAX.
bool stock_inflates_too_far(const char *data, size_t size);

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
