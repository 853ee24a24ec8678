// What the shapes of grow/candidates.h are made with: pieces of one seed, picked at random.
#pragma once

#include "grow/candidates.h"

#define SHORT_TOKENS 4
#define LONG_TOKENS 16
#define REACH_TOKENS 256 // how far a token's next use is looked for

struct maker {
    const struct stock *stock;
    const struct seed *seed;
    struct dice *dice;
    struct pattern *pattern;
    size_t token_count;
};

struct range {
    size_t first; // tokens
    size_t end;
};

// These add to the pattern.
void maker_add_span(const struct maker *maker, unsigned pump, struct span span);
void maker_add(const struct maker *maker, unsigned pump, size_t first, size_t end);

bool maker_is_same_token(const struct maker *maker, size_t a, size_t b);
// Returns the token itself if it doesn't come again.
size_t maker_next_use(const struct maker *maker, size_t token);
// The token's line, and those that follow it.
struct range maker_lines_from(const struct maker *maker, size_t token, size_t lines);

// In a scouted seed, these pick from around its new part.
size_t maker_any_token(const struct maker *maker);
size_t maker_pick_token(const struct maker *maker);
struct range maker_range_from(const struct maker *maker, size_t first, size_t most);
struct range maker_pick_item(const struct maker *maker);
struct range maker_pick_range(const struct maker *maker);
// A few tokens of the seed, or a word of the dictionary.
struct span maker_pick_piece(const struct maker *maker, size_t most);
// One or two tokens. A word at the end is cut to one letter, so that many picks come out the same.
struct span maker_pick_shortest(const struct maker *maker);

// The shapes of grow/foreign.c, whose pieces no seed need have.
void foreign_make_mark(const struct maker *maker);
void foreign_make_pair(const struct maker *maker);
void foreign_make_marks(const struct maker *maker);
void foreign_make_marked_piece(const struct maker *maker);
void foreign_make_extension(const struct maker *maker);
void foreign_make_word(const struct maker *maker);
void foreign_make_match(const struct maker *maker);

// The shapes of grow/linked.c, in which lines depend on each other.
void linked_make_chain(const struct maker *maker);
void linked_make_table(const struct maker *maker);
void linked_make_stairs(const struct maker *maker);
