// Shapes whose pieces no seed need have: marks, and the target's own words.
#include "grow/expression.h"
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

// "![" × n or "*a " × n
void foreign_make_pair(const struct maker *maker) {
    maker_add_span(maker, 1, pick_mark(maker));
    maker_add_span(maker, 1, dice_one_in(maker->dice, 4) ? pick_ending(maker) : pick_mark(maker));
}

// Adds the seed up to some place. Returns the token at which it goes on.
static size_t add_start(const struct maker *maker) {
    size_t at = maker_any_token(maker);
    at = dice_one_in(maker->dice, 3) ? maker_lines_from(maker, at, 0).first : at;
    maker_add(maker, 0, 0, at);
    return at;
}

// The same, or else none of the seed.
static size_t add_context(const struct maker *maker) {
    return dice_one_in(maker->dice, 2) ? maker->token_count : add_start(maker);
}

// Either of those in the midst of the seed.
void foreign_make_marks(const struct maker *maker) {
    size_t rest = add_start(maker);
    (dice_one_in(maker->dice, 3) ? foreign_make_pair : foreign_make_mark)(maker);
    maker_add(maker, 0, rest, maker->token_count);
}

// A mark may turn a piece of the seed into something else, as ! turns a link into an image.
void foreign_make_marked_piece(const struct maker *maker) {
    maker_add_span(maker, 1, pick_mark(maker));
    maker_add_span(maker, 1, maker_pick_piece(maker, 2 * SHORT_TOKENS));
}

// The new part of a scouted seed, with one more mark in it.
void foreign_make_extension(const struct maker *maker) {
    const struct seed *seed = maker->seed;
    if (!seed->focus_end)
        return;
    size_t at =
        seed->focus_end + 1 - dice_few(maker->dice, seed->focus_end - seed->focus_first + 1);
    maker_add(maker, 0, 0, seed->focus_first);
    maker_add(maker, 1, seed->focus_first, at);
    maker_add_span(maker, 1, pick_mark(maker));
    maker_add(maker, 1, at, seed->focus_end);
    maker_add(maker, 0, seed->focus_end, maker->token_count);
}

// A word with an ending; or in place of a word of the seed, in a part that is repeated.
static void add_word(const struct maker *maker, struct span word) {
    if (dice_one_in(maker->dice, 2)) {
        size_t rest = add_context(maker);
        maker_add_span(maker, 1, word);
        maker_add_span(maker, 1, pick_ending(maker));
        maker_add(maker, 0, rest, maker->token_count);
        return;
    }
    struct range part = maker_pick_range(maker);
    size_t old = part.first;
    while (old + 1 < part.end && (!stock_is_word(maker->seed, old) || dice_one_in(maker->dice, 3)))
        old++;
    maker_add(maker, 0, 0, part.first);
    maker_add(maker, 1, part.first, old);
    maker_add_span(maker, 1, word);
    maker_add(maker, 1, old + 1, part.end);
    maker_add(maker, 0, part.end, maker->token_count);
}

static struct span pick_from(const struct maker *maker, const span_list *list) {
    return list->items[dice_below(maker->dice, list->count)];
}

// Each file is as likely as any other, so that a large library doesn't drown the parser's own
// words.
static struct span pick_from_any(const struct maker *maker, const span_lists *lists) {
    return pick_from(maker, &lists->items[dice_below(maker->dice, lists->count)]);
}

void foreign_make_word(const struct maker *maker) {
    const struct stock *stock = maker->stock;
    if (stock->operands.count && (!stock->strings.count || dice_one_in(maker->dice, 3)))
        add_word(maker, pick_from(maker, &stock->operands));
    else if (stock->strings.count)
        add_word(maker, pick_from_any(maker, &stock->strings));
}

// A match that fails late is what costs: one loop goes round n times before a wrong ending, or n
// matches start and none ends.
void foreign_make_match(const struct maker *maker) {
    if (!maker->stock->expressions.count)
        return;
    struct span expression = pick_from(maker, &maker->stock->expressions);
    struct expression_sample sample =
        expression_sample(expression.text, expression.length, maker->dice);
    if (sample.loop_start == sample.loop_end || dice_one_in(maker->dice, 8)) {
        add_word(maker, (struct span){sample.text, sample.length});
        return;
    }
    size_t rest = add_context(maker);
    if (sample.loop_start && dice_one_in(maker->dice, 3)) {
        maker_add_span(maker, 1,
                       (struct span){sample.text, dice_one_in(maker->dice, 2) ? sample.loop_start
                                                                              : sample.loop_end});
    } else {
        maker_add_span(maker, 0,
                       sample.loop_start ? (struct span){sample.text, sample.loop_start}
                                         : (struct span){"a", dice_below(maker->dice, 2)});
        maker_add_span(
            maker, 1,
            (struct span){sample.text + sample.loop_start, sample.loop_end - sample.loop_start});
        maker_add_span(maker, 0,
                       dice_one_in(maker->dice, 2) ? pick_mark(maker) : pick_ending(maker));
    }
    maker_add(maker, 0, rest, maker->token_count);
}
