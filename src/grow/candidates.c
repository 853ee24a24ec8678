// Guesses at patterns: each shape of them, and how often it is tried.
#include "grow/candidates.h"

#include "core/budget.h"
#include "grow/maker.h"

#define SCOUTED_ONE_IN 4

// "[" × n
static void make_alone(const struct maker *maker) {
    maker_add_span(
        maker, 1,
        maker_pick_piece(maker, dice_one_in(maker->dice, 4) ? LONG_TOKENS : SHORT_TOKENS));
}

// "[" × n or "*a" × n. There are few of these, so they are soon used up and leave room for the
// rest.
static void make_shortest(const struct maker *maker) {
    maker_add_span(maker, 1, maker_pick_shortest(maker));
}

// Most pieces are plain text to the target. So each class of pieces is as likely as any other.
static struct span pick_for_pair(const struct maker *maker) {
    const struct stock *stock = maker->stock;
    if (!stock->classes.count || dice_one_in(maker->dice, 8))
        return maker_pick_shortest(maker);
    const span_list *pieces =
        &stock->classes.items[dice_below(maker->dice, stock->classes.count)].pieces;
    return pieces->items[dice_few(maker->dice, pieces->count) - 1];
}

// One piece builds a deep or a long structure, and the other has the target go through it. The
// letter gives that structure some content.
static void make_shortest_pair(const struct maker *maker) {
    maker_add_span(maker, 1, pick_for_pair(maker));
    maker_add_span(maker, 0, (struct span){"a", 1});
    maker_add_span(maker, 2, pick_for_pair(maker));
}

// The cost of two pumps goes by their product, which is largest if each has half of the input.
static void add_as_long_as(const struct maker *maker, unsigned pump, struct span span,
                           struct span other) {
    for (size_t length = 0; length < other.length; length += span.length)
        maker_add_span(maker, pump, span);
}

// The tokens from `first` to `end`, with the part repeated if it is among them.
static void add_with_repeated(const struct maker *maker, size_t first, size_t end,
                              struct range part) {
    if (part.first < first || part.end > end)
        part = (struct range){end, end};
    maker_add(maker, 0, first, part.first);
    maker_add(maker, 2, part.first, part.end);
    maker_add(maker, 0, part.end, end);
}

// A long value, and many copies of the lines before or after its own, which may refer to it.
static void make_long_word(const struct maker *maker) {
    size_t word = maker_any_token(maker);
    while (word + 1 < maker->token_count && !stock_is_word(maker->seed, word))
        word++;
    struct range line = maker_lines_from(maker, word, 1);
    struct range uses = {line.end, budget_min(line.end + REACH_TOKENS, maker->token_count)};
    if (dice_one_in(maker->dice, 2))
        uses = (struct range){budget_subtract(line.first, REACH_TOKENS), line.first};
    add_with_repeated(maker, 0, word, uses);
    add_as_long_as(maker, 1, stock_tokens(maker->seed, word, word + 1),
                   stock_tokens(maker->seed, uses.first, uses.end));
    add_with_repeated(maker, word + 1, maker->token_count, uses);
}

// "[" × n "a" "]" × n
static void make_pair_alone(const struct maker *maker) {
    maker_add_span(maker, 1, maker_pick_piece(maker, SHORT_TOKENS));
    if (dice_one_in(maker->dice, 2))
        maker_add_span(maker, 0, maker_pick_piece(maker, SHORT_TOKENS));
    maker_add_span(maker, 2, maker_pick_piece(maker, SHORT_TOKENS));
}

// The seed, with a part of it repeated. A third of them never get to their end.
static void make_in_place(const struct maker *maker) {
    struct range range = maker_pick_range(maker);
    maker_add(maker, 0, 0, range.first);
    maker_add(maker, 1, range.first, range.end);
    if (!dice_one_in(maker->dice, 3))
        maker_add(maker, 0, range.end, maker->token_count);
}

// The same with a number after one word, wherever that comes in the part, so that names differ.
static void make_numbered(const struct maker *maker) {
    struct range range =
        dice_one_in(maker->dice, 3) ? maker_pick_range(maker) : maker_pick_item(maker);
    size_t name = range.first;
    if (dice_one_in(maker->dice, 3))
        name += dice_below(maker->dice, range.end - range.first);
    while (name + 1 < range.end && !stock_is_word(maker->seed, name))
        name++;
    maker_add(maker, 0, 0, range.first);
    for (size_t token = range.first; token < range.end; token++) {
        maker_add(maker, 1, token, token + 1);
        if (token == name ||
            (stock_is_word(maker->seed, name) && maker_is_same_token(maker, name, token)))
            pattern_add_number(maker->pattern, 1,
                               (struct pattern_number){PATTERN_DECIMAL, true, 1, 0});
    }
    maker_add(maker, 0, range.end, maker->token_count);
}

static void add_two(const struct maker *maker, struct range a, struct range b) {
    struct range first = a.first <= b.first ? a : b;
    struct range second = a.first <= b.first ? b : a;
    second.first = budget_max(second.first, first.end);
    second.end = budget_max(second.end, second.first);
    maker_add(maker, 0, 0, first.first);
    maker_add(maker, 1, first.first, first.end);
    maker_add(maker, 0, first.end, second.first);
    maker_add(maker, 2, second.first, second.end);
    maker_add(maker, 0, second.end, maker->token_count);
}

// Any two parts, such as a long definition and many uses of it.
static void make_pair_in_place(const struct maker *maker) {
    struct range first = maker_pick_range(maker);
    add_two(maker, first, maker_pick_range(maker));
}

// What comes before a part and what comes after it, which nests that part ever deeper.
static void make_nested(const struct maker *maker) {
    struct range opening = maker_range_from(maker, maker_pick_token(maker), LONG_TOKENS / 2);
    size_t start = opening.end + dice_few(maker->dice, LONG_TOKENS) - 1;
    add_two(maker, opening,
            maker_range_from(maker, budget_min(start, maker->token_count), SHORT_TOKENS + 2));
}

// Pieces that no seed has side by side, alone or in the midst of one.
static void make_mixed(const struct maker *maker) {
    bool is_alone = dice_one_in(maker->dice, 2);
    size_t at = dice_below(maker->dice, maker->token_count + 1);
    maker_add(maker, 0, 0, is_alone ? 0 : at);
    if (dice_one_in(maker->dice, 4))
        maker_add_span(maker, 0, maker_pick_piece(maker, SHORT_TOKENS));
    for (size_t count = 1 + dice_below(maker->dice, 3); count--;)
        maker_add_span(maker, 1, maker_pick_piece(maker, 2));
    if (is_alone && dice_one_in(maker->dice, 3))
        maker_add_span(maker, 0, maker_pick_piece(maker, 2));
    maker_add(maker, 0, is_alone ? maker->token_count : at, maker->token_count);
}

static void make_records(const struct maker *maker) {
    candidates_of_records(maker->pattern, maker->seed, maker->dice);
}

enum purpose { FOR_TEXT, FOR_BINARY, FOR_SCOUTING, PURPOSES };

// clang-format off
static const struct {
    void (*make)(const struct maker *maker);
    unsigned weights[PURPOSES];
} shapes[] = {
    {make_shortest,             {600, 2,  0}},
    {make_shortest_pair,        {90,  2,  0}},
    {make_alone,                {16,  4,  0}},
    {make_pair_alone,           {40,  2,  0}},
    {make_in_place,             {16,  14, 0}},
    {make_numbered,             {16,  2,  0}},
    {make_nested,               {10,  6,  0}},
    {make_mixed,                {12,  6,  1}},
    {make_pair_in_place,        {13,  6,  0}},
    {make_records,              {3,   60, 0}},
    {make_long_word,            {10,  1,  0}},
    {foreign_make_mark,         {60,  1,  400}},
    {foreign_make_pair,         {60,  1,  2}},
    {foreign_make_marks,        {16,  1,  4}},
    {foreign_make_marked_piece, {12,  0,  1}},
    {foreign_make_extension,    {4,   1,  48}},
    {foreign_make_word,         {16,  3,  4}},
    {foreign_make_match,        {40,  1,  2}},
    {linked_make_chain,         {48,  0,  0}},
    {linked_make_table,         {12,  0,  0}},
    {linked_make_stairs,        {6,   0,  0}},
};
// clang-format on

static size_t pick_shape(enum purpose purpose, struct dice *dice) {
    size_t total = 0;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        total += shapes[shape].weights[purpose];
    size_t shape = 0;
    for (size_t roll = dice_below(dice, total); roll >= shapes[shape].weights[purpose];)
        roll -= shapes[shape++].weights[purpose];
    return shape;
}

// The latest scouted seeds have been tried least.
static const struct seed *pick_seed(const struct stock *stock, struct dice *dice,
                                    bool is_for_scouting) {
    if (stock->scouted.count && dice_one_in(dice, is_for_scouting ? 2 : SCOUTED_ONE_IN))
        return &stock->scouted.items[stock->scouted.count - dice_few(dice, stock->scouted.count)];
    return &stock->seeds.items[dice_below(dice, stock->seeds.count)];
}

struct pattern candidates_make(const struct stock *stock, struct dice *dice, bool is_for_scouting) {
    struct pattern pattern = {0};
    while (!pattern_repeats(&pattern)) {
        const struct seed *seed = pick_seed(stock, dice, is_for_scouting);
        pattern_free(&pattern);
        pattern.extension = seed->extension;
        pattern.envelope = envelope_copy(&seed->envelope);
        shapes[pick_shape(is_for_scouting   ? FOR_SCOUTING
                          : seed->is_binary ? FOR_BINARY
                                            : FOR_TEXT,
                          dice)]
            .make(&(struct maker){stock, seed, dice, &pattern, stock_token_count(seed)});
    }
    return pattern;
}
