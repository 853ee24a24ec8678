// Which parts of a file are worth trying byte by byte.
//
// Blocks that matter are halved until they are small. Where every byte matters, as in compressed
// data, the runs aren't enough for that, and the order decides what is found. Fields lie near four
// kinds of landmark: the file's start, its end, an odd record among many that are alike, and a
// place where the effect of a change alters. That last is where a parser has read a header and made
// its requests: damage before it prevents them, and damage after it doesn't.
#include "probe/survey.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/budget.h"

#define LEAF_LENGTH 8
#define SAMPLE_LENGTH 64    // the least from which to tell compressed data
#define DENSE_VALUES_MIN 48 // of different values in a sample; random bytes have about 57
#define DENSE_LENGTH_MIN 256
#define DENSE_PENALTY 16
#define DENSE_DISTANCE_MAX 32 // from a landmark, beyond which compressed data is left alone
#define END_PENALTY 4
#define GROWTH_BONUS 8

enum state { BLOCK_MATTERS, BLOCK_RULED_OUT, BLOCK_REOPENED, BLOCK_GIVEN_OUT };

struct block {
    struct range span;
    enum state state;
    uint64_t effect; // experiment_effect of changing it; 0 if that had none
    bool has_grown;  // changing it raised a request
    bool is_dense;
    bool is_text;
};

static bool is_dense_sample(const uint8_t *data, size_t end) {
    bool has_value[256] = {0};
    unsigned values = 0;
    for (size_t i = budget_subtract(end, SAMPLE_LENGTH); i < end; i++) {
        values += !has_value[data[i]];
        has_value[data[i]] = true;
    }
    return values >= DENSE_VALUES_MIN;
}

// Whether all of it looks compressed, and the parser decodes it. Data that the parser skips may
// look the same, with a few bytes that matter hidden in it, so two bytes are tried by themselves.
static bool is_dense(struct experiment *experiment, struct range span) {
    for (size_t end = span.end; end > span.start; end = budget_subtract(end, SAMPLE_LENGTH))
        if (!is_dense_sample(experiment->base, end))
            return false;
    for (size_t third = 1; third < 3; third++) {
        size_t offset = span.start + (span.end - span.start) / 3 * third;
        if (experiment_is_as_baseline(
                experiment,
                experiment_try_byte(experiment, offset, experiment->base[offset] ^ 0x55)))
            return false;
    }
    return true;
}

static bool is_opaque(const struct block *block) {
    return block->is_dense && !block->has_grown;
}

// In text only the digits are changed, which leaves its syntax whole.
static struct block try_block(const struct survey *survey, struct range span,
                              const struct block *parent) {
    struct experiment *experiment = survey->experiment;
    struct block block = {.span = span,
                          .state = BLOCK_RULED_OUT,
                          .is_text = parent->is_text || experiment_is_text(experiment, span)};
    experiment_build(experiment, NULL, 0);
    for (uint8_t *byte = experiment->last + span.start; byte < experiment->last + span.end; byte++)
        *byte = !block.is_text ? *byte ^ 0x55 : *byte == '9' ? '4' : isdigit(*byte) ? '9' : *byte;
    if (!memcmp(experiment->last + span.start, experiment->base + span.start,
                span.end - span.start))
        return block;
    checksums_repair(&experiment->structure.checksums, experiment->last);
    const struct observation *seen = experiment_run(experiment);
    if (experiment_is_as_baseline(experiment, seen)) {
        LIST_ADD(&experiment->idle, span);
        return block;
    }
    block.has_grown =
        observation_bytes(&experiment->baseline, experiment_lead_site(experiment, seen)) > 0 ||
        seen->is_over_budget > experiment->baseline.is_over_budget;
    block.state = BLOCK_MATTERS;
    block.effect = 2 * experiment_effect(experiment, seen) + block.has_grown;
    bool is_in_table = span.end > survey->records.start && span.start < survey->records.end;
    block.is_dense =
        parent->is_dense ||
        (!is_in_table && span.end - span.start >= DENSE_LENGTH_MIN && is_dense(experiment, span));
    return block;
}

struct survey survey_start(struct experiment *experiment) {
    struct survey survey = {.experiment = experiment,
                            .opaque_steps_left = experiment->runs_max / 32};
    experiment->idle.count = 0;
    if (experiment->size > experiment->head)
        survey.records = records_find(experiment->base, experiment->size);
    if (experiment->size)
        LIST_ADD(&survey.blocks,
                 {.span = {0, experiment->size}, .state = BLOCK_MATTERS, .effect = 1});
    return survey;
}

// What makes a record odd, such as its tag, comes before its fields.
static uint64_t distance_from_odd(size_t offset, struct range span) {
    return offset < span.start ? span.start - offset
                               : END_PENALTY * budget_subtract(offset, span.end);
}

// A long block costs less for each of its bytes, so it is worth halving further from a landmark.
static struct block *most_promising(struct survey *survey) {
    struct block *best = NULL;
    double least = INFINITY;
    uint64_t next_effect = 0;
    size_t landmark = 0;
    for (size_t i = survey->blocks.count; i--;) {
        struct block *block = &survey->blocks.items[i];
        struct range span = block->span;
        if (block->effect && block->effect != next_effect) {
            next_effect = block->effect;
            landmark = span.end;
        }
        if (block->state != BLOCK_MATTERS && block->state != BLOCK_REOPENED)
            continue;
        uint64_t distance =
            budget_min(span.start, END_PENALTY * (survey->experiment->size - span.end));
        if (block->effect)
            distance = budget_min(distance, landmark - span.end + LEAF_LENGTH);
        for (size_t odd = 0; odd < survey->records.odd_count; odd++)
            distance = budget_min(distance, distance_from_odd(survey->records.odd[odd], span));
        if (is_opaque(block) && (distance > DENSE_DISTANCE_MAX || !survey->opaque_steps_left))
            continue;
        double cost = (double)(distance + LEAF_LENGTH) * (block->is_dense ? DENSE_PENALTY : 1) /
                      (block->has_grown ? GROWTH_BONUS : 1) /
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
static bool is_small(const struct experiment *experiment, struct range span) {
    return span.end - span.start <= LEAF_LENGTH || experiment->size <= experiment->runs_max / 16;
}

bool survey_next(struct survey *survey, size_t runs_max, struct range *span) {
    struct experiment *experiment = survey->experiment;
    for (struct block *block; experiment->runs < runs_max && !experiment_is_spent(experiment) &&
                              (block = most_promising(survey));) {
        *span = block->span;
        survey->opaque_steps_left -= is_opaque(block);
        if (is_small(experiment, *span)) {
            block->state = BLOCK_GIVEN_OUT;
            return true;
        }
        size_t leaves = (span->end - span->start + LEAF_LENGTH - 1) / LEAF_LENGTH;
        size_t middle = span->start + leaves / 2 * LEAF_LENGTH;
        struct block first = *block;
        struct block second = *block;
        first.span.end = second.span.start = middle;
        if (block->state == BLOCK_MATTERS) {
            first = try_block(survey, first.span, block);
            second = try_block(survey, second.span, block);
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
    size_t tail_start = budget_subtract(survey->experiment->size, tail);
    cut_at(survey, head);
    cut_at(survey, tail_start);
    LIST_EACH (block, &survey->blocks)
        if (block->state == BLOCK_RULED_OUT &&
            (block->span.end <= head || block->span.start >= tail_start))
            block->state = BLOCK_REOPENED;
}

struct left_out survey_left_out(const struct survey *survey) {
    struct left_out left_out = {.records = survey->records.count};
    LIST_EACH (block, &survey->blocks) {
        size_t length = block->state == BLOCK_MATTERS ? block->span.end - block->span.start : 0;
        left_out.first = left_out.count ? left_out.first : block->span.start;
        *(is_opaque(block) ? &left_out.compressed : &left_out.count) += length;
    }
    return left_out;
}

void survey_free(struct survey *survey) {
    free(survey->blocks.items);
}
