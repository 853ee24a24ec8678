// Shapes in which lines depend on each other: chains of references, tables, and stairs.
#include <ctype.h>

#include "core/budget.h"
#include "grow/maker.h"

#define PICK_TRIES 32
#define DEFINITION_LINES_MAX 4

// A name that is defined at its first use, and a later use with the marks around it.
struct chain {
    size_t name;
    struct range reference;
    size_t use;
    size_t values[2]; // the words of the definition that become references; they may be one
};

static size_t pick_word(const struct maker *maker, struct range range) {
    size_t token = range.first;
    for (int tries = 0; tries < PICK_TRIES && (!tries || !stock_is_word(maker->seed, token));
         tries++)
        token = range.first + dice_below(maker->dice, range.end - range.first);
    return token;
}

static bool pick_name(const struct maker *maker, struct chain *chain) {
    for (int tries = 0; tries < PICK_TRIES; tries++) {
        chain->use = pick_word(maker, (struct range){0, maker->token_count});
        chain->name = budget_subtract(chain->use, REACH_TOKENS);
        while (!maker_is_same_token(maker, chain->name, chain->use))
            chain->name++;
        if (stock_is_word(maker->seed, chain->use) &&
            maker_lines_from(maker, chain->name, 1).end <= chain->use)
            return true;
    }
    return false;
}

static bool is_mark(const struct maker *maker, size_t token) {
    return token < maker->token_count &&
           ispunct((unsigned char)*stock_tokens(maker->seed, token, token + 1).text);
}

// Any word but the name itself.
static size_t pick_value(const struct maker *maker, const struct chain *chain,
                         struct range definition) {
    size_t value = chain->name;
    for (int tries = 0; tries < PICK_TRIES && maker_is_same_token(maker, value, chain->name);
         tries++)
        value = pick_word(maker, (struct range){chain->name, definition.end});
    return value;
}

// Adds the tokens, with a number after the name wherever that comes.
static void add_numbered(const struct maker *maker, unsigned pump, struct range range, size_t name,
                         struct pattern_number number) {
    for (size_t token = range.first; token < range.end; token++) {
        maker_add(maker, pump, token, token + 1);
        if (maker_is_same_token(maker, token, name) && number.factor)
            pattern_add_number(maker->pattern, pump, number);
        else if (maker_is_same_token(maker, token, name))
            maker_add_span(maker, pump, (struct span){"0", 1});
    }
}

// Definition i + 1 uses definition i twice, and the rest of the seed uses the last one.
void linked_make_chain(const struct maker *maker) {
    static const struct span joints[] = {{"", 0}, {"", 0}, {" ", 1}, {" ", 1}, {",", 1}, {"+", 1}};
    struct chain chain;
    if (!pick_name(maker, &chain))
        return;
    struct range definition =
        maker_lines_from(maker, chain.name, 1 + dice_below(maker->dice, DEFINITION_LINES_MAX));
    definition.end = budget_min(definition.end, maker_lines_from(maker, chain.use, 0).first);
    chain.reference = (struct range){chain.use, chain.use + 1};
    while (is_mark(maker, chain.reference.first - 1) && !dice_one_in(maker->dice, 8))
        chain.reference.first--;
    while (is_mark(maker, chain.reference.end) && dice_one_in(maker->dice, 2))
        chain.reference.end++;
    chain.values[0] = pick_value(maker, &chain, definition);
    chain.values[1] =
        dice_one_in(maker->dice, 3) ? chain.values[0] : pick_value(maker, &chain, definition);
    add_numbered(maker, 0, (struct range){0, definition.end}, chain.name,
                 (struct pattern_number){0});
    for (size_t token = definition.first; token < definition.end; token++) {
        unsigned references = (token == chain.values[0]) + (token == chain.values[1]);
        // A word that is a reference already keeps its marks.
        struct range reference = references == 1 &&
                                         maker_is_same_token(maker, token - 1, chain.use - 1) &&
                                         is_mark(maker, token - 1)
                                     ? (struct range){chain.use, chain.use + 1}
                                     : chain.reference;
        if (!references)
            add_numbered(maker, 1, (struct range){token, token + 1}, chain.name,
                         (struct pattern_number){PATTERN_DECIMAL, true, 1, 1});
        while (references--) {
            add_numbered(maker, 1, reference, chain.name,
                         (struct pattern_number){PATTERN_DECIMAL, true, 1, 0});
            if (references)
                maker_add_span(maker, 1, joints[dice_below(maker->dice, COUNT_OF(joints))]);
        }
    }
    add_numbered(maker, 0, (struct range){definition.end, maker->token_count}, chain.name,
                 (struct pattern_number){PATTERN_DECIMAL, false, 1, 0});
}

// Adds a line with one cell repeated, which reaches from a use of the separator to the next.
static bool add_widened(const struct maker *maker, unsigned pump, struct range line,
                        size_t separator) {
    size_t first = line.first;
    while (first < line.end && !maker_is_same_token(maker, first, separator))
        first++;
    if (first == line.end)
        return false;
    size_t end = maker_next_use(maker, first);
    struct range cell = end > first && end < line.end ? (struct range){first, end}
                                                      : (struct range){line.first, first + 1};
    maker_add(maker, 0, line.first, cell.first);
    maker_add(maker, pump, cell.first, cell.end);
    maker_add(maker, 0, cell.end, line.end);
    return true;
}

// One or two lines get many cells, and many short rows follow.
void linked_make_table(const struct maker *maker) {
    size_t separator = maker_pick_token(maker);
    struct range line = maker_lines_from(maker, separator, 1);
    maker_add(maker, 0, 0, line.first);
    add_widened(maker, 1, line, separator);
    struct range next = maker_lines_from(maker, line.end, 1);
    if (!dice_one_in(maker->dice, 4) && add_widened(maker, 2, next, separator))
        next = maker_lines_from(maker, next.end, 1);
    bool is_short = next.first == next.end || dice_one_in(maker->dice, 2);
    maker_add_span(maker, 3,
                   is_short ? (struct span){"a\n", 2}
                            : stock_tokens(maker->seed, next.first, next.end));
}

// A line whose start gets longer each time, as in ever deeper indentation.
void linked_make_stairs(const struct maker *maker) {
    struct range line = maker_lines_from(maker, maker_any_token(maker), 1);
    struct span step = dice_one_in(maker->dice, 3)
                           ? maker_pick_shortest(maker)
                           : (struct span){"    ", 1U << dice_below(maker->dice, 3)};
    if (dice_one_in(maker->dice, 2))
        maker_add(maker, 0, 0, line.first);
    pattern_add_stair(maker->pattern, 1, step.text, step.length);
    maker_add(maker, 1, line.first, line.end);
}
