// Guesses at patterns: each shape of them, and how often it is tried.
#include "grow/candidates.h"

#include <string.h>

#include "core/budget.h"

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

static void add_span(const struct maker *maker, unsigned pump, struct span span) {
    pattern_add_text(maker->pattern, pump, span.text, span.length);
}

static void add(const struct maker *maker, unsigned pump, size_t first, size_t end) {
    add_span(maker, pump, stock_tokens(maker->seed, first, end));
}

static bool is_same_token(const struct maker *maker, size_t a, size_t b) {
    struct span first = stock_tokens(maker->seed, a, a + 1);
    struct span second = stock_tokens(maker->seed, b, b + 1);
    return first.length == second.length && !memcmp(first.text, second.text, first.length);
}

// Returns the token itself if it doesn't come again.
static size_t next_use(const struct maker *maker, size_t token) {
    for (size_t i = token + 1; i < budget_min(maker->token_count, token + REACH_TOKENS); i++)
        if (is_same_token(maker, token, i))
            return i;
    return token;
}

// Structure is in the punctuation, so that is where most pieces start.
static size_t pick_token(const struct maker *maker) {
    size_t token = 0;
    for (int tries = 0; tries < 3; tries++) {
        token = dice_below(maker->dice, maker->token_count);
        if (!stock_is_word(maker->seed, token) &&
            *stock_tokens(maker->seed, token, token).text != ' ')
            break;
    }
    return token;
}

static struct range range_from(const struct maker *maker, size_t first, size_t most) {
    return (struct range){first,
                          budget_min(first + dice_few(maker->dice, most), maker->token_count)};
}

// The token's line, and those that follow it.
static struct range lines_from(const struct maker *maker, size_t token, size_t lines) {
    const struct seed *seed = maker->seed;
    struct range range = {token, token};
    while (range.first && seed->data[seed->starts.items[range.first] - 1] != '\n')
        range.first--;
    while (lines && range.end < maker->token_count)
        lines -= seed->data[seed->starts.items[range.end++]] == '\n';
    return range;
}

static struct range pick_lines(const struct maker *maker) {
    size_t token = dice_below(maker->dice, maker->token_count);
    return lines_from(maker, token, dice_few(maker->dice, 3));
}

// An item of a list ends where its first token comes again.
static struct range pick_item(const struct maker *maker) {
    size_t first = dice_below(maker->dice, maker->token_count);
    size_t end = first;
    for (size_t uses = dice_few(maker->dice, 3); uses--;)
        end = next_use(maker, end);
    return end > first ? (struct range){first, end} : range_from(maker, first, LONG_TOKENS);
}

static struct range pick_range(const struct maker *maker) {
    switch (dice_below(maker->dice, 6)) {
    case 0:
        return pick_lines(maker);
    case 1:
        return range_from(maker, pick_token(maker), LONG_TOKENS);
    case 2:
    case 3:
        return range_from(maker, pick_token(maker), SHORT_TOKENS);
    default:
        return pick_item(maker);
    }
}

// A few tokens of the seed, or a word of the dictionary.
static struct span pick_piece(const struct maker *maker, size_t most) {
    if (maker->stock->words.count && dice_one_in(maker->dice, 3))
        return maker->stock->words.items[dice_below(maker->dice, maker->stock->words.count)];
    struct range range = range_from(maker, pick_token(maker), most);
    return stock_tokens(maker->seed, range.first, range.end);
}

// One or two tokens. A word at the end is cut to one letter, so that many picks come out the same.
static struct span pick_shortest(const struct maker *maker) {
    struct range range = range_from(maker, pick_token(maker), 2);
    struct span piece = stock_tokens(maker->seed, range.first, range.end);
    if (stock_is_word(maker->seed, range.end - 1))
        piece.length -= stock_tokens(maker->seed, range.end - 1, range.end).length - 1;
    return piece;
}

// "[" × n
static void make_alone(const struct maker *maker) {
    add_span(maker, 1, pick_piece(maker, dice_one_in(maker->dice, 4) ? LONG_TOKENS : SHORT_TOKENS));
}

// "[" × n or "*a" × n. There are few of these, so they are soon used up and leave room for the
// rest.
static void make_shortest(const struct maker *maker) {
    add_span(maker, 1, pick_shortest(maker));
}

// One piece builds a deep or a long structure, and the other has the target go through it. The
// letter gives that structure some content.
static void make_shortest_pair(const struct maker *maker) {
    add_span(maker, 1, pick_shortest(maker));
    add_span(maker, 0, (struct span){"a", 1});
    add_span(maker, 2, pick_shortest(maker));
}

// The cost of two pumps goes by their product, which is largest if each has half of the input.
static void add_as_long_as(const struct maker *maker, unsigned pump, struct span span,
                           struct span other) {
    for (size_t length = 0; length < other.length; length += span.length)
        add_span(maker, pump, span);
}

// The tokens from `first` to `end`, with the part repeated if it is among them.
static void add_with_repeated(const struct maker *maker, size_t first, size_t end,
                              struct range part) {
    if (part.first < first || part.end > end)
        part = (struct range){end, end};
    add(maker, 0, first, part.first);
    add(maker, 2, part.first, part.end);
    add(maker, 0, part.end, end);
}

// A long value, and many copies of the lines before or after its own, which may refer to it.
static void make_long_word(const struct maker *maker) {
    size_t word = dice_below(maker->dice, maker->token_count);
    while (word + 1 < maker->token_count && !stock_is_word(maker->seed, word))
        word++;
    struct range line = lines_from(maker, word, 1);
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
    add_span(maker, 1, pick_piece(maker, SHORT_TOKENS));
    if (dice_one_in(maker->dice, 2))
        add_span(maker, 0, pick_piece(maker, SHORT_TOKENS));
    add_span(maker, 2, pick_piece(maker, SHORT_TOKENS));
}

// The seed, with a part of it repeated. A third of them never get to their end.
static void make_in_place(const struct maker *maker) {
    struct range range = pick_range(maker);
    add(maker, 0, 0, range.first);
    add(maker, 1, range.first, range.end);
    if (!dice_one_in(maker->dice, 3))
        add(maker, 0, range.end, maker->token_count);
}

// The same with a number after one word, wherever that comes in the part, so that names differ.
static void make_numbered(const struct maker *maker) {
    struct range range = dice_one_in(maker->dice, 3) ? pick_range(maker) : pick_item(maker);
    size_t name = range.first;
    if (dice_one_in(maker->dice, 3))
        name += dice_below(maker->dice, range.end - range.first);
    while (name + 1 < range.end && !stock_is_word(maker->seed, name))
        name++;
    add(maker, 0, 0, range.first);
    for (size_t token = range.first; token < range.end; token++) {
        add(maker, 1, token, token + 1);
        if (token == name ||
            (stock_is_word(maker->seed, name) && is_same_token(maker, name, token)))
            pattern_add_number(maker->pattern, 1,
                               (struct pattern_number){PATTERN_DECIMAL, true, 1, 0});
    }
    add(maker, 0, range.end, maker->token_count);
}

static void add_two(const struct maker *maker, struct range a, struct range b) {
    struct range first = a.first <= b.first ? a : b;
    struct range second = a.first <= b.first ? b : a;
    second.first = budget_max(second.first, first.end);
    second.end = budget_max(second.end, second.first);
    add(maker, 0, 0, first.first);
    add(maker, 1, first.first, first.end);
    add(maker, 0, first.end, second.first);
    add(maker, 2, second.first, second.end);
    add(maker, 0, second.end, maker->token_count);
}

// Any two parts, such as a long definition and many uses of it.
static void make_pair_in_place(const struct maker *maker) {
    struct range first = pick_range(maker);
    add_two(maker, first, pick_range(maker));
}

// What comes before a part and what comes after it, which nests that part ever deeper.
static void make_nested(const struct maker *maker) {
    struct range opening = range_from(maker, pick_token(maker), LONG_TOKENS / 2);
    size_t start = opening.end + dice_few(maker->dice, LONG_TOKENS) - 1;
    add_two(maker, opening,
            range_from(maker, budget_min(start, maker->token_count), SHORT_TOKENS + 2));
}

// Pieces that no seed has side by side, alone or in the midst of one.
static void make_mixed(const struct maker *maker) {
    bool is_alone = dice_one_in(maker->dice, 2);
    size_t at = dice_below(maker->dice, maker->token_count + 1);
    add(maker, 0, 0, is_alone ? 0 : at);
    if (dice_one_in(maker->dice, 4))
        add_span(maker, 0, pick_piece(maker, SHORT_TOKENS));
    for (size_t count = 1 + dice_below(maker->dice, 3); count--;)
        add_span(maker, 1, pick_piece(maker, 2));
    if (is_alone && dice_one_in(maker->dice, 3))
        add_span(maker, 0, pick_piece(maker, 2));
    add(maker, 0, is_alone ? maker->token_count : at, maker->token_count);
}

static void make_records(const struct maker *maker) {
    candidates_of_records(maker->pattern, maker->seed, maker->dice);
}

static const struct {
    void (*make)(const struct maker *maker);
    unsigned weights[2]; // for text, and for a binary seed
} shapes[] = {
    {make_shortest, {600, 2}},  {make_shortest_pair, {90, 2}}, {make_alone, {16, 4}},
    {make_pair_alone, {40, 2}}, {make_in_place, {16, 14}},     {make_numbered, {16, 2}},
    {make_nested, {10, 6}},     {make_mixed, {12, 6}},         {make_pair_in_place, {13, 6}},
    {make_records, {3, 60}},    {make_long_word, {10, 1}}};

static size_t pick_shape(bool is_binary, struct dice *dice) {
    size_t total = 0;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        total += shapes[shape].weights[is_binary];
    size_t shape = 0;
    for (size_t roll = dice_below(dice, total); roll >= shapes[shape].weights[is_binary];)
        roll -= shapes[shape++].weights[is_binary];
    return shape;
}

struct pattern candidates_make(const struct stock *stock, struct dice *dice) {
    struct pattern pattern = {0};
    while (!pattern_repeats(&pattern)) {
        const struct seed *seed = &stock->seeds.items[dice_below(dice, stock->seeds.count)];
        pattern_free(&pattern);
        pattern.extension = seed->extension;
        shapes[pick_shape(seed->is_binary, dice)].make(
            &(struct maker){stock, seed, dice, &pattern, stock_token_count(seed)});
    }
    return pattern;
}
