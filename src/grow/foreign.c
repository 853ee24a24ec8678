// Shapes whose pieces no seed need have: marks, and the target's own strings.
#include "grow/maker.h"

static const char marks[] = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \t\n\r";

static struct span pick_mark(const struct maker *maker) {
    return (struct span){marks + dice_below(maker->dice, sizeof marks - 1), 1};
}

// What may follow a piece before the next one starts.
static struct span pick_ending(const struct maker *maker) {
    static const struct span endings[] = {{"", 0},   {"a", 1},  {" ", 1},
                                          {"a ", 2}, {"\n", 1}, {"a\n", 2}};
    return endings[dice_below(maker->dice, COUNT_OF(endings))];
}

// "(" × n. There are few of these, so they are soon used up.
void foreign_make_mark(const struct maker *maker) {
    maker_add_span(maker, 1, pick_mark(maker));
}

// Returns the token at which the seed goes on, after it has added what comes before.
static size_t add_context(const struct maker *maker) {
    size_t at = dice_below(maker->dice, maker->token_count);
    if (dice_one_in(maker->dice, 2))
        return maker->token_count;
    at = dice_one_in(maker->dice, 3) ? maker_lines_from(maker, at, 0).first : at;
    maker_add(maker, 0, 0, at);
    return at;
}

// "![" × n or "*a " × n, alone or in the midst of the seed.
void foreign_make_marks(const struct maker *maker) {
    size_t rest = add_context(maker);
    maker_add_span(maker, 1, pick_mark(maker));
    if (dice_one_in(maker->dice, 2))
        maker_add_span(maker, 1,
                       dice_one_in(maker->dice, 3) ? pick_ending(maker) : pick_mark(maker));
    maker_add(maker, 0, rest, maker->token_count);
}

// A string with an ending; or in place of a word of the seed, in a part that is repeated.
void foreign_make_string(const struct maker *maker) {
    const struct stock *stock = maker->stock;
    if (!stock->strings.count)
        return;
    struct span string = stock->strings.items[dice_below(maker->dice, stock->strings.count)];
    if (dice_one_in(maker->dice, 2)) {
        size_t rest = add_context(maker);
        maker_add_span(maker, 1, string);
        maker_add_span(maker, 1, pick_ending(maker));
        maker_add(maker, 0, rest, maker->token_count);
        return;
    }
    struct range part = maker_pick_range(maker);
    size_t word = part.first;
    while (word + 1 < part.end &&
           (!stock_is_word(maker->seed, word) || dice_one_in(maker->dice, 3)))
        word++;
    maker_add(maker, 0, 0, part.first);
    maker_add(maker, 1, part.first, word);
    maker_add_span(maker, 1, string);
    maker_add(maker, 1, word + 1, part.end);
    maker_add(maker, 0, part.end, maker->token_count);
}
