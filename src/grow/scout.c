// Runs small inputs to learn the target's words, and which inputs reach new code.
#include "grow/scout.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "core/budget.h"
#include "grow/candidates.h"
#include "grow/vocabulary.h"

#define SEEN_BITS (1U << 24)
#define DRAWS_MAX 32
#define OPERANDS_PER_RUN 64

struct sighting {
    struct seed input; // with no tokens
    struct outcome outcome;
    struct profile profile;
    struct words words;
};

static bool is_new(struct scout *scout, char kind, const void *data, size_t length) {
    if (!scout->seen)
        scout->seen = memory_zeroed(SEEN_BITS / 8, 1);
    uint64_t hash = hash_bytes(hash_bytes(HASH_START, &kind, 1), data, length);
    size_t bit = (hash ^ hash >> 32) % SEEN_BITS;
    bool was_seen = scout->seen[bit / 8] >> bit % 8 & 1;
    scout->seen[bit / 8] |= (uint8_t)(1U << bit % 8);
    return !was_seen;
}

static bool has_new_behaviour(struct scout *scout, const struct sighting *sighting) {
    const struct outcome *outcome = &sighting->outcome;
    bool has_new = false;
    for (uint32_t edge = 0; edge < outcome->edge_count; edge++)
        if (outcome->edges[edge / 8] >> edge % 8 & 1)
            has_new |= is_new(scout, 'e', &edge, sizeof edge);
    for (size_t i = 0; i < PROFILE_SITES_MAX && !outcome->edge_count; i++) {
        uint32_t key = sighting->profile.sites[i].key;
        has_new |= key && is_new(scout, 's', &key, sizeof key);
    }
    return has_new;
}

// A text that was compared with the start of a token is followed by whatever came next in the
// input. The word takes the place of that token alone.
static void add_with_word(struct stock *stock, const struct seed *input, const char *at,
                          size_t length, struct span word) {
    size_t start = (size_t)(at - input->data);
    size_t end = start;
    while (end < input->size && isalnum((unsigned char)input->data[end]))
        end++;
    end = input->is_binary ? start + length : end;
    struct seed seed = *input;
    seed.size = input->size - (end - start) + word.length;
    FREED char *data = seed.data = memory_zeroed(seed.size + 1, 1);
    memcpy(mempcpy(mempcpy(data, input->data, start), word.text, word.length), input->data + end,
           input->size - end);
    stock_add_scouted(stock, &seed, start, start + word.length);
}

static const char *find_in(const struct seed *input, struct span text) {
    return text.length ? memmem(input->data, input->size, text.text, text.length) : NULL;
}

// A word is an operand that the input lacks, and that was compared with a part of the input. A pair
// counts only when it is first seen, because one that comes with any input has no part of it.
static void take_operands(struct scout *scout, const struct sighting *sighting) {
    const struct seed *input = &sighting->input;
    size_t count = budget_min(sighting->words.pair_count, WORDS_PAIRS_MAX);
    for (size_t i = 0, taken = 0; i < count && taken < OPERANDS_PER_RUN; i++) {
        const struct words_pair *pair = &sighting->words.pairs[i];
        struct span sides[2];
        for (int side = 0; side < 2; side++)
            sides[side] =
                (struct span){pair->texts[side], budget_min(pair->lengths[side], WORDS_LENGTH_MAX)};
        if (!is_new(scout, 'c', pair, sizeof *pair))
            continue;
        int own = !find_in(input, sides[0]);
        const char *at = find_in(input, sides[own]);
        struct span word = sides[!own];
        if (!at || !word.length || find_in(input, word) ||
            !is_new(scout, 'w', word.text, word.length))
            continue;
        stock_add_word(scout->stock, &scout->stock->operands, word);
        add_with_word(scout->stock, input, at, sides[own].length, word);
        taken++;
    }
}

static struct sighting *sight(struct runner *runner, const struct pattern *pattern,
                              enum words_wish wish) {
    struct sighting *sighting = memory_zeroed(1, sizeof *sighting);
    sighting->words.wish = wish;
    sighting->input = (struct seed){.extension = pattern->extension, .envelope = pattern->envelope};
    sighting->input.data = pattern_content(pattern, 2, &sighting->input.size);
    sighting->input.is_binary = stock_is_binary(sighting->input.data, sighting->input.size);
    runner_scout(runner, pattern, 2, &sighting->profile, &sighting->words, &sighting->outcome);
    return sighting;
}

static void forget(struct sighting *sighting) {
    outcome_free(&sighting->outcome);
    free(sighting->input.data);
    free(sighting);
}

static struct pattern pattern_of(const struct seed *seed) {
    struct pattern pattern = {.extension = seed->extension,
                              .envelope = envelope_copy(&seed->envelope)};
    pattern_add_text(&pattern, 0, seed->data, seed->size);
    return pattern;
}

void scout_scripts(struct scout *scout, struct runner *runner) {
    pthread_mutex_lock(scout->lock);
    const struct seed *seed = scout->stock->seeds.items;
    struct pattern pattern = seed ? pattern_of(seed) : (struct pattern){0};
    pthread_mutex_unlock(scout->lock);
    struct sighting *sighting = sight(runner, &pattern, WORDS_FILES);
    const char *files = sighting->words.files;
    sighting->words.files[sizeof sighting->words.files - 1] = '\0';
    pthread_mutex_lock(scout->lock);
    for (const char *path = files; path < files + sizeof sighting->words.files && *path;
         path += strlen(path) + 1)
        if (is_new(scout, 'f', path, strlen(path)))
            vocabulary_add_script(scout->stock, path);
    pthread_mutex_unlock(scout->lock);
    forget(sighting);
    pattern_free(&pattern);
}

// Where the first piece that is repeated lies at n = 2.
static void find_new_part(const struct pattern *pattern, size_t *start, size_t *end) {
    struct pattern before = *pattern;
    before.pieces.count = 0;
    while (before.pieces.count < pattern->pieces.count &&
           !pattern->pieces.items[before.pieces.count].pump)
        before.pieces.count++;
    *start = pattern_size(&before, 2);
    before.pieces.count += before.pieces.count < pattern->pieces.count;
    *end = pattern_size(&before, 2);
}

static bool is_fruitful(struct scout *scout, struct runner *runner, const struct pattern *pattern) {
    struct sighting *sighting = sight(runner, pattern, WORDS_OPERANDS);
    size_t start;
    size_t end;
    find_new_part(pattern, &start, &end);
    pthread_mutex_lock(scout->lock);
    bool has_new = sighting->outcome.verdict == VERDICT_OK && has_new_behaviour(scout, sighting);
    if (has_new && start < end)
        stock_add_scouted(scout->stock, &sighting->input, start, end);
    take_operands(scout, sighting);
    pthread_mutex_unlock(scout->lock);
    forget(sighting);
    return has_new && start < end;
}

static struct pattern draw(struct scout *scout) {
    const struct stock *stock = scout->stock;
    if (scout->seeds_done < stock->seeds.count)
        return pattern_of(&stock->seeds.items[scout->seeds_done++]);
    struct pattern pattern = {0};
    for (int draws = 0; draws < DRAWS_MAX && stock->seeds.count; draws++) {
        pattern = candidates_make(stock, &scout->dice, true);
        if (is_new(scout, 'p', &(uint64_t){pattern_hash(&pattern)}, sizeof(uint64_t)))
            break;
        pattern_free(&pattern);
    }
    return pattern;
}

struct pattern scout_once(struct scout *scout, struct runner *runner) {
    pthread_mutex_lock(scout->lock);
    struct pattern pattern = draw(scout);
    pthread_mutex_unlock(scout->lock);
    if (!pattern.pieces.count || !is_fruitful(scout, runner, &pattern))
        pattern_free(&pattern);
    return pattern;
}

void scout_free(struct scout *scout) {
    free(scout->seen);
}
