// Which parts of a file are worth trying byte by byte.
//
// Blocks that matter are halved until they are small. Where every byte matters, as in compressed
// data, the runs aren't enough for that, and the order decides what is found. Fields lie near three
// kinds of landmark: the file's start, its end, and a place where the effect of a change alters.
// That last is where a parser has read a header and made its requests: damage before it prevents
// them, and damage after it doesn't.
#include "fields/survey.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"

#define LEAF_LENGTH 8
#define SAMPLE_LENGTH 64    // the least from which to tell text, or compressed data
#define DENSE_VALUES_MIN 48 // of different values in a sample; random bytes have about 57
#define DENSE_PENALTY 16
#define END_PENALTY 4
#define GROWTH_BONUS 8

enum state { BLOCK_MATTERS, BLOCK_RULED_OUT, BLOCK_REOPENED, BLOCK_GIVEN_OUT };

struct block {
    struct span span;
    enum state state;
    uint64_t effect; // lab_effect of changing it; 0 if that had none
    double penalty;
    bool is_text;
};

static bool is_text(const uint8_t *data, struct span span) {
    for (size_t i = span.start; i < span.end; i++)
        if (!isprint(data[i]) && !isspace(data[i]))
            return false;
    return span.end - span.start >= SAMPLE_LENGTH;
}

static bool is_dense(const uint8_t *data, size_t end) {
    bool has_value[256] = {0};
    unsigned values = 0;
    for (size_t i = budget_subtract(end, SAMPLE_LENGTH); i < end; i++) {
        values += !has_value[data[i]];
        has_value[data[i]] = true;
    }
    return values >= DENSE_VALUES_MIN;
}

// In text only the digits are changed, which leaves its syntax whole.
static struct block try_block(struct lab *lab, struct span span, bool is_within_text) {
    struct block block = {span, BLOCK_RULED_OUT, 0,
                          is_dense(lab->base, span.end) ? DENSE_PENALTY : 1,
                          is_within_text || is_text(lab->base, span)};
    lab_build(lab, NULL, 0);
    for (uint8_t *byte = lab->last + span.start; byte < lab->last + span.end; byte++)
        *byte = !block.is_text ? *byte ^ 0x55 : *byte == '9' ? '4' : isdigit(*byte) ? '9' : *byte;
    if (!memcmp(lab->last + span.start, lab->base + span.start, span.end - span.start))
        return block;
    checksums_repair(&lab->structure.checksums, lab->last);
    const struct observation *seen = lab_run(lab);
    if (lab_is_as_baseline(lab, seen)) {
        LIST_ADD(&lab->idle, span);
        return block;
    }
    bool has_grown = observation_bytes(&lab->baseline, lab_lead_site(lab, seen)) > 0 ||
                     seen->is_over_budget > lab->baseline.is_over_budget;
    block.state = BLOCK_MATTERS;
    block.effect = 2 * lab_effect(lab, seen) + has_grown;
    block.penalty /= has_grown ? GROWTH_BONUS : 1;
    return block;
}

struct survey survey_start(struct lab *lab) {
    struct survey survey = {.lab = lab};
    lab->idle.count = 0;
    if (lab->size)
        LIST_ADD(&survey.blocks, {{0, lab->size}, BLOCK_MATTERS, 1, 1, false});
    return survey;
}

// A long block costs less for each of its bytes, so it is worth halving further from a landmark.
static struct block *most_promising(struct survey *survey) {
    struct block *best = NULL;
    double least = INFINITY;
    uint64_t next_effect = 0;
    size_t landmark = 0;
    for (size_t i = survey->blocks.count; i--;) {
        struct block *block = &survey->blocks.items[i];
        struct span span = block->span;
        if (block->effect && block->effect != next_effect) {
            next_effect = block->effect;
            landmark = span.end;
        }
        if (block->state != BLOCK_MATTERS && block->state != BLOCK_REOPENED)
            continue;
        uint64_t distance = budget_min(span.start, END_PENALTY * (survey->lab->size - span.end));
        if (block->effect)
            distance = budget_min(distance, landmark - span.end + LEAF_LENGTH);
        double cost = (double)(distance + LEAF_LENGTH) * block->penalty /
                      sqrt((double)budget_max(span.end - span.start, LEAF_LENGTH));
        if (cost <= least) {
            least = cost;
            best = block;
        }
    }
    return best;
}

// Replaces a block with two.
static void divide(struct survey *survey, size_t index, struct block first, struct block second) {
    LIST_ADD(&survey->blocks, second);
    struct block *block = &survey->blocks.items[index];
    memmove(block + 2, block + 1, (survey->blocks.count - index - 2) * sizeof *block);
    block[0] = first;
    block[1] = second;
}

// A block that the survey's runs would be wasted on.
static bool is_small(const struct lab *lab, struct span span) {
    return span.end - span.start <= LEAF_LENGTH || lab->size <= lab->runs_max / 16;
}

bool survey_next(struct survey *survey, size_t runs_max, struct span *span) {
    struct lab *lab = survey->lab;
    for (struct block *block;
         lab->runs < runs_max && !lab_is_spent(lab) && (block = most_promising(survey));) {
        *span = block->span;
        if (is_small(lab, *span)) {
            block->state = BLOCK_GIVEN_OUT;
            return true;
        }
        size_t leaves = (span->end - span->start + LEAF_LENGTH - 1) / LEAF_LENGTH;
        size_t middle = span->start + leaves / 2 * LEAF_LENGTH;
        struct block first = *block;
        struct block second = *block;
        first.span.end = second.span.start = middle;
        if (block->state == BLOCK_MATTERS) {
            first = try_block(lab, first.span, block->is_text);
            second = try_block(lab, second.span, block->is_text);
        }
        divide(survey, (size_t)(block - survey->blocks.items), first, second);
    }
    return false;
}

static void cut_at(struct survey *survey, size_t offset) {
    for (size_t i = 0; i < survey->blocks.count; i++) {
        struct block first = survey->blocks.items[i];
        struct block second = first;
        if (first.state != BLOCK_RULED_OUT || offset <= first.span.start ||
            offset >= first.span.end)
            continue;
        first.span.end = second.span.start = offset;
        divide(survey, i, first, second);
    }
}

void survey_reopen(struct survey *survey, size_t head, size_t tail) {
    size_t tail_start = budget_subtract(survey->lab->size, tail);
    cut_at(survey, head);
    cut_at(survey, tail_start);
    LIST_EACH (block, &survey->blocks)
        if (block->state == BLOCK_RULED_OUT &&
            (block->span.end <= head || block->span.start >= tail_start))
            block->state = BLOCK_REOPENED;
}

size_t survey_left_out(const struct survey *survey, size_t *first) {
    size_t count = 0;
    LIST_EACH (block, &survey->blocks)
        if (block->state == BLOCK_MATTERS) {
            *first = count ? *first : block->span.start;
            count += block->span.end - block->span.start;
        }
    return count;
}

void survey_free(struct survey *survey) {
    free(survey->blocks.items);
}
