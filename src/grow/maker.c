// Pieces of one seed, picked at random.
#include "grow/maker.h"

#include <string.h>

#include "core/budget.h"

void maker_add_span(const struct maker *maker, unsigned pump, struct span span) {
    pattern_add_text(maker->pattern, pump, span.text, span.length);
}

void maker_add(const struct maker *maker, unsigned pump, size_t first, size_t end) {
    maker_add_span(maker, pump, stock_tokens(maker->seed, first, end));
}

bool maker_is_same_token(const struct maker *maker, size_t a, size_t b) {
    struct span first = stock_tokens(maker->seed, a, a + 1);
    struct span second = stock_tokens(maker->seed, b, b + 1);
    return first.length == second.length && !memcmp(first.text, second.text, first.length);
}

size_t maker_next_use(const struct maker *maker, size_t token) {
    for (size_t i = token + 1; i < budget_min(maker->token_count, token + REACH_TOKENS); i++)
        if (maker_is_same_token(maker, token, i))
            return i;
    return token;
}

size_t maker_any_token(const struct maker *maker) {
    const struct seed *seed = maker->seed;
    if (!seed->focus_end)
        return dice_below(maker->dice, maker->token_count);
    size_t first = budget_subtract(seed->focus_first, dice_few(maker->dice, SHORT_TOKENS) - 1);
    return first + dice_few(maker->dice, seed->focus_end - first) - 1;
}

// Structure is in the punctuation, so that is where most pieces start.
size_t maker_pick_token(const struct maker *maker) {
    size_t token = 0;
    for (int tries = 0; tries < 3; tries++) {
        token = maker_any_token(maker);
        if (!stock_is_word(maker->seed, token) &&
            *stock_tokens(maker->seed, token, token).text != ' ')
            break;
    }
    return token;
}

struct range maker_range_from(const struct maker *maker, size_t first, size_t most) {
    return (struct range){first,
                          budget_min(first + dice_few(maker->dice, most), maker->token_count)};
}

struct range maker_lines_from(const struct maker *maker, size_t token, size_t lines) {
    const struct seed *seed = maker->seed;
    struct range range = {token, token};
    while (range.first && seed->data[seed->starts.items[range.first] - 1] != '\n')
        range.first--;
    while (lines && range.end < maker->token_count)
        lines -= seed->data[seed->starts.items[range.end++]] == '\n';
    return range;
}

static struct range pick_lines(const struct maker *maker) {
    size_t token = maker_any_token(maker);
    return maker_lines_from(maker, token, dice_few(maker->dice, 3));
}

// An item of a list ends where its first token comes again.
struct range maker_pick_item(const struct maker *maker) {
    size_t first = maker_any_token(maker);
    size_t end = first;
    for (size_t uses = dice_few(maker->dice, 3); uses--;)
        end = maker_next_use(maker, end);
    return end > first ? (struct range){first, end} : maker_range_from(maker, first, LONG_TOKENS);
}

struct range maker_pick_range(const struct maker *maker) {
    switch (dice_below(maker->dice, 6)) {
    case 0:
        return pick_lines(maker);
    case 1:
        return maker_range_from(maker, maker_pick_token(maker), LONG_TOKENS);
    case 2:
    case 3:
        return maker_range_from(maker, maker_pick_token(maker), SHORT_TOKENS);
    default:
        return maker_pick_item(maker);
    }
}

struct span maker_pick_piece(const struct maker *maker, size_t most) {
    if (maker->stock->words.count && dice_one_in(maker->dice, 3))
        return maker->stock->words.items[dice_below(maker->dice, maker->stock->words.count)];
    struct range range = maker_range_from(maker, maker_pick_token(maker), most);
    return stock_tokens(maker->seed, range.first, range.end);
}

struct span maker_pick_shortest(const struct maker *maker) {
    struct range range = maker_range_from(maker, maker_pick_token(maker), 2);
    struct span piece = stock_tokens(maker->seed, range.first, range.end);
    if (stock_is_word(maker->seed, range.end - 1))
        piece.length -= stock_tokens(maker->seed, range.end - 1, range.end).length - 1;
    return piece;
}
