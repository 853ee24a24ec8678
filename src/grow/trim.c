// Shortens a pattern: first by whole pumps and pieces, and then byte by byte.
#include "grow/trim.h"

#include <string.h>

// A piece that is taken out stays in the list, as an empty text.
struct trimming {
    struct pattern pattern;
    trim_test *test;
    void *context;
    struct pattern_piece *current; // whose text is being shortened
    bool has_changed;
    bool is_stopped;
};

static enum shrink_answer try_as_it_is(struct trimming *trimming) {
    struct pattern tidy = pattern_copy(&trimming->pattern);
    enum shrink_answer answer = trimming->is_stopped ? SHRINK_STOP
                                : !pattern_repeats(&tidy)
                                    ? SHRINK_REJECTED
                                    : trimming->test(trimming->context, &tidy);
    trimming->has_changed |= answer == SHRINK_ACCEPTED;
    trimming->is_stopped = answer == SHRINK_STOP;
    pattern_free(&tidy);
    return answer;
}

enum cut { CUT_ONE_PIECE, CUT_PUMP, CUT_REPETITION };

// CUT_PUMP takes out every piece that has the same pump as `chosen`. If `chosen` isn't repeated,
// those are all the pieces that aren't. CUT_REPETITION keeps the pump's pieces, but only once.
static void try_cut(struct trimming *trimming, const struct pattern_piece *chosen, enum cut cut) {
    struct pattern *pattern = &trimming->pattern;
    size_t size = pattern->pieces.count * sizeof *chosen;
    FREED struct pattern_piece *before = memory_copy(pattern->pieces.items, size);
    unsigned pump = chosen->pump;
    bool differs = false;
    LIST_EACH (piece, &pattern->pieces) {
        if (cut == CUT_ONE_PIECE ? piece != chosen : piece->pump != pump)
            continue;
        differs |= piece->length || piece->number.encoding;
        if (cut == CUT_REPETITION && !piece->number.is_of_index)
            piece->pump = 0;
        else
            *piece = (struct pattern_piece){.pump = piece->pump, .text = piece->text};
    }
    if (!differs || try_as_it_is(trimming) != SHRINK_ACCEPTED)
        memcpy(pattern->pieces.items, before, size);
}

static enum shrink_answer try_text(void *context, const char *text, size_t length) {
    struct trimming *trimming = context;
    struct pattern_piece before = *trimming->current;
    trimming->current->text = (char *)text;
    trimming->current->length = length;
    enum shrink_answer answer = try_as_it_is(trimming);
    *trimming->current = before;
    return answer;
}

static void shorten_texts(struct trimming *trimming, bool are_repeated) {
    LIST_EACH (piece, &trimming->pattern.pieces)
        if (piece->length && !piece->pump == !are_repeated) {
            trimming->current = piece;
            piece->length = shrink(piece->text, piece->length, try_text, trimming);
        }
}

static void go_through(struct trimming *trimming) {
    unsigned seen = 0; // a bit for each pump, as far as they go
    LIST_EACH (piece, &trimming->pattern.pieces) {
        unsigned bit = 1U << piece->pump % 32;
        if (!(seen & bit))
            try_cut(trimming, piece, CUT_PUMP);
        if (!(seen & bit) && piece->pump)
            try_cut(trimming, piece, CUT_REPETITION);
        seen |= bit;
    }
    LIST_EACH (piece, &trimming->pattern.pieces)
        try_cut(trimming, piece, CUT_ONE_PIECE);
    shorten_texts(trimming, true);
    shorten_texts(trimming, false);
}

struct pattern trim(const struct pattern *pattern, trim_test *test, void *context) {
    struct trimming trimming = {pattern_copy(pattern), test, context, NULL, true, false};
    while (trimming.has_changed && !trimming.is_stopped) {
        trimming.has_changed = false;
        go_through(&trimming);
        struct pattern tidy = pattern_copy(&trimming.pattern);
        pattern_free(&trimming.pattern);
        trimming.pattern = tidy;
    }
    return trimming.pattern;
}
