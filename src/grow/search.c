// The search: each thread draws a pattern, screens it, and follows it up if it seems to grow.
#include "grow/search.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/period.h"
#include "core/budget.h"
#include "defects/match.h"
#include "grow/candidates.h"
#include "grow/check.h"
#include "grow/notation.h"
#include "grow/summary.h"
#include "grow/vocabulary.h"
#include "run/stage.h"

#define TRIED_BITS (1U << 24)
#define DRAWS_MAX 200 // after which one that has been tried will do
#define SIZE_FIRST 16384.0
#define SIZE_LEAST 512.0
#define SIZE_MOST 32768.0
#define LARGE_ONE_IN 16 // a screening at eight times the size finds the weaker curves
#define HUGE_ONE_IN 256 // and one at 64 times, what starts only in a large input
#define SCOUTING_PART 6 // of the time that a thread's runs take
#define SHORT_PIECE_MAX 4
#define SCOUTS_IN_A_ROW 4
#define DULL_MAX 256
#define DULL_PART 24
#define STRIKES_OF_DEFECT 4 // its pattern is shrunk, so that piece is what the defect needs
#define SHRINK_NS (2 * UNITS_SECOND)
#define RESTOCK_NS UNITS_SECOND
#define NAP_US 10000

static uint64_t elapsed_ms(const struct search *search) {
    return (search->pace ? search->pace->earlier_ms : 0) +
           (machine_now_ns() - search->started_ns) / UNITS_MS + 1;
}

void search_open(struct search *search) {
    pthread_mutex_init(&search->lock, NULL);
    pthread_mutex_init(&search->cores, NULL);
    search->tried = memory_zeroed(TRIED_BITS / 8, 1);
    search->scout =
        (struct scout){.stock = &search->stock, .lock = &search->lock, .dice = search->dice};
    search->started_ns = machine_now_ns();
}

struct runner search_open_runner(struct search *search, bool wants_server) {
    struct runner runner = {.original = search->target,
                            .jobs = search->jobs,
                            .cores = &search->cores,
                            .wants_server = wants_server,
                            .is_called_off = &search->is_called_off,
                            .executions = &search->executions};
    runner_open(&runner);
    return runner;
}

// A dull piece is beside the point in a pump that is much longer.
static struct dull_piece *find_dull(const struct search *search, const struct pattern *pattern) {
    size_t repeated = pattern_size(pattern, 1) - pattern_size(pattern, 0);
    LIST_EACH (dull, &search->dull)
        LIST_EACH (piece, &pattern->pieces)
            if (piece->pump && piece->text && repeated <= DULL_PART * dull->length &&
                memmem(piece->text, piece->length, dull->text, dull->length))
                return dull;
    return NULL;
}

static void note_dull(struct search *search, const struct pattern *pattern, unsigned strikes) {
    pthread_mutex_lock(&search->lock);
    struct dull_piece *dull = find_dull(search, pattern);
    const struct pattern_piece *piece = pattern->pieces.items;
    while (piece < pattern->pieces.items + pattern->pieces.count && !(piece->pump && piece->text))
        piece++;
    if (dull)
        dull->strikes += strikes;
    else if (piece->text && search->dull.count < DULL_MAX)
        LIST_ADD(&search->dull, {memory_copy(piece->text, piece->length), piece->length, strikes});
    pthread_mutex_unlock(&search->lock);
}

static bool is_worth_trying(struct search *search, const struct pattern *pattern) {
    const struct dull_piece *dull = find_dull(search, pattern);
    if (dull && !dice_one_in(&search->dice, budget_min((size_t)dull->strikes * dull->strikes, 64)))
        return false;
    uint64_t hash = pattern_hash(pattern);
    size_t bit = (hash ^ hash >> 32) % TRIED_BITS;
    bool is_new = !(search->tried[bit / 8] >> bit % 8 & 1);
    search->tried[bit / 8] |= (unsigned char)(1U << bit % 8);
    return is_new;
}

// It is empty while there is no seed.
static struct pattern draw(struct search *search) {
    struct pattern pattern = {0};
    pthread_mutex_lock(&search->lock);
    if (search->restock && machine_now_ns() - search->restocked_ns > RESTOCK_NS) {
        search->restock(search->context, &search->stock);
        search->restocked_ns = machine_now_ns();
    }
    for (int draws = 0; search->stock.seeds.count && draws < DRAWS_MAX; draws++) {
        pattern_free(&pattern);
        pattern = candidates_make(&search->stock, &search->dice, false);
        if (is_worth_trying(search, &pattern))
            break;
    }
    pthread_mutex_unlock(&search->lock);
    return pattern;
}

// A thread claims a defect's id, so that no other works on it too. Returns the id; or NULL if
// another has it already.
static const char *claim(struct search *search, const char *id) {
    pthread_mutex_lock(&search->lock);
    LIST_EACH (earlier, &search->claims)
        id = *earlier == id ? NULL : id;
    if (id)
        LIST_ADD(&search->claims, id);
    pthread_mutex_unlock(&search->lock);
    return id;
}

static void give_up_claim(struct search *search, const char *id) {
    pthread_mutex_lock(&search->lock);
    LIST_EACH (earlier, &search->claims)
        *earlier = *earlier == id ? NULL : *earlier;
    pthread_mutex_unlock(&search->lock);
}

static void announce(const struct growth *growth) {
    FREED char *pattern = notation_format(&growth->pattern, SUMMARY_TEXT_MAX);
    inform("found after %s: %s, for %s", period_format(growth->found_ms).text, growth->text,
           pattern);
}

static bool has_found(const struct search *search, const struct finding *finding) {
    LIST_EACH (earlier, &search->found)
        for (const struct finding *other = earlier->finding; other; other = other->next)
            if ((other->id == finding->id && !order_is_higher(finding->order, other->order)) ||
                match_is_of_growth(finding, other))
                return true;
    return false;
}

// Keeps a confirmed growth if it has a new defect. Its claim didn't settle that, because counted
// steps give it other ids than the clock's samples did.
static void keep(struct search *search, struct growth *growth) {
    pthread_mutex_lock(&search->lock);
    bool is_new = false;
    for (const struct finding *finding = growth->finding; finding; finding = finding->next)
        is_new |= !search->is_called_off && !has_found(search, finding);
    growth->found_ms = elapsed_ms(search);
    // A campaign's report takes the time from the name, as it does for AFL++'s files.
    FREED char *tag = memory_format(",time:%" PRIu64, growth->found_ms);
    if (is_new &&
        !summary_save(growth, search->target, search->folder, search->restock ? tag : "")) {
        search->has_failed = search->is_called_off = true;
        announce(growth);
    } else if (is_new) {
        announce(growth);
        if (search->pace)
            pace_note_find(search->pace);
        growth_mark(growth);
        search->is_called_off =
            search->is_last && search->is_last(search->context, growth->finding);
        LIST_ADD(&search->found, *growth);
        *growth = (struct growth){0};
        search->found_count++;
    }
    pthread_mutex_unlock(&search->lock);
}

static void keep_unconfirmed(struct search *search, struct growth *growth) {
    const char *reason = growth->unjudged
                             ? growth->unjudged
                             : "the search ended before it was confirmed; grow --check measures it";
    growth->input_count = 0;
    if (!summary_save(growth, search->target, search->folder, "")) {
        search->has_failed = true;
        return;
    }
    tell("%s may grow: %s", growth->path, reason);
    pthread_mutex_lock(&search->lock);
    LIST_ADD(&search->unconfirmed, {memory_string(growth->path), .outcome = {.unjudged = reason}});
    pthread_mutex_unlock(&search->lock);
}

// Shrinks the pattern. The first try asks only that it still grows, which is quick but may end at
// another defect. That is accepted if nobody has claimed the other defect; otherwise a careful try
// follows. Returns the claim that goes with the growth afterwards.
static const char *shorten(struct search *search, struct runner *runner, struct growth *growth,
                           const char *claimed) {
    struct growth shorter;
    for (int is_careful = 0; is_careful < 2 && !search->is_ending; is_careful++) {
        if (!growth_shrink(runner, growth, is_careful, SHRINK_NS + 100 * growth->curve.base.wall_ns,
                           &shorter))
            break;
        const char *own =
            claimed == shorter.finding->id ? claimed : claim(search, shorter.finding->id);
        growth_free(own ? growth : &shorter);
        if (!own)
            continue;
        *growth = shorter;
        if (own != claimed)
            give_up_claim(search, claimed);
        return own;
    }
    return claimed;
}

static bool is_found_already(struct search *search, const struct growth *growth) {
    pthread_mutex_lock(&search->lock);
    bool is_found = has_found(search, growth->finding);
    pthread_mutex_unlock(&search->lock);
    return is_found;
}

// Returns whether the claim stands.
static bool confirm(struct search *search, struct runner *runner, struct growth *growth) {
    if (is_found_already(search, growth))
        return true;
    bool is_checked = check_pattern(runner, growth, search->kinds, CHECK_TO_CONFIRM);
    if (is_checked && growth->finding)
        keep(search, growth);
    else if (is_checked ? growth->unjudged != NULL : interrupt_signal() || search->is_cut_short)
        keep_unconfirmed(search, growth);
    else
        return false;
    return true;
}

static struct order order_of(const struct growth *growth) {
    return growth->kind < RESOURCES ? curve_order(&growth->curve, growth->kind) : (struct order){0};
}

// Takes the steepest of those that wait. The caller is the one who confirms, until there is none.
static bool take_suspicion(struct search *search, struct growth *growth) {
    pthread_mutex_lock(&search->lock);
    struct growth *best = search->suspicions.items;
    LIST_EACH (other, &search->suspicions)
        best = order_is_higher(order_of(other), order_of(best)) ? other : best;
    bool has_one = search->is_confirming = search->suspicions.count;
    if (has_one) {
        *growth = *best;
        memmove(best, best + 1,
                (size_t)(search->suspicions.items + search->suspicions.count-- - best) *
                    sizeof *best);
    }
    pthread_mutex_unlock(&search->lock);
    return has_one;
}

static void confirm_all(struct search *search, struct runner *runner) {
    for (struct growth growth; take_suspicion(search, &growth); growth_free(&growth)) {
        if (is_found_already(search, &growth))
            continue;
        const char *claimed = shorten(search, runner, &growth, growth.finding->id);
        note_dull(search, &growth.pattern, STRIKES_OF_DEFECT);
        if (!confirm(search, runner, &growth))
            give_up_claim(search, claimed);
    }
}

// Goes on from a curve that suggests a defect, and may take it over. One thread confirms while the
// others search, because one defect often turns out to be the next one's too.
static void follow(struct search *search, struct runner *runner, struct growth *growth) {
    growth->measured_ms = elapsed_ms(search);
    bool is_new = growth_name(runner, growth) && !is_found_already(search, growth) &&
                  claim(search, growth->finding->id);
    note_dull(search, &growth->pattern, 1);
    if (!is_new)
        return;
    pthread_mutex_lock(&search->lock);
    LIST_ADD(&search->suspicions, *growth);
    *growth = (struct growth){0};
    bool is_ours = !search->is_confirming;
    search->is_confirming = true;
    pthread_mutex_unlock(&search->lock);
    if (is_ours)
        confirm_all(search, runner);
}

void search_keep(struct search *search, struct growth *growth) {
    growth->measured_ms = elapsed_ms(search);
    keep(search, growth);
}

static void classify(struct search *search, const struct pattern *pattern,
                     const struct screening *screening) {
    const struct pattern_piece *piece = pattern->pieces.items;
    pthread_mutex_lock(&search->lock);
    if (pattern->pieces.count == 1 && piece->text && piece->length <= SHORT_PIECE_MAX &&
        screening->count)
        stock_classify(&search->stock, (struct span){piece->text, piece->length},
                       screening->signature);
    pthread_mutex_unlock(&search->lock);
}

// It takes the pattern over, and returns the size for the next: about a fifth of the screenings
// should be slow.
static double try_one(struct search *search, struct runner *runner, struct pattern pattern,
                      double size, unsigned tries) {
    struct growth growth = {.pattern = pattern};
    size_t factor = tries % HUGE_ONE_IN == 0 ? 64 : tries % LARGE_ONE_IN == 0 ? 8 : 1;
    if (!growth.pattern.pieces.count) {
        usleep(NAP_US);
        return size;
    }
    struct screening screening =
        sizes_screen(runner, &growth.pattern, (size_t)size * factor, search->kinds);
    search->patterns += !screening.is_unjudged;
    classify(search, &growth.pattern, &screening);
    if (screening.kinds &&
        sizes_climb(runner, &growth.pattern, &screening, search->kinds, &growth.curve) &&
        growth_suspect(&growth, search->kinds))
        follow(search, runner, &growth);
    growth_free(&growth);
    size *= factor > 1 ? 1 : screening.is_slow ? 0.8 : 1.05;
    return size < SIZE_LEAST ? SIZE_LEAST : size > SIZE_MOST ? SIZE_MOST : size;
}

static void *work(void *argument) {
    struct search *search = argument;
    struct runner runner = search_open_runner(search, true);
    uint64_t rested_ns = 0;
    uint64_t scouting_ns = 0;
    double size = SIZE_FIRST;
    if (!atomic_exchange(&search->has_read_scripts, true))
        scout_scripts(&search->scout, &runner);
    for (unsigned tries = 0; !search->is_ending && !runner_is_over(&runner);) {
        if (search->pace && !pace_keep(search->pace, &rested_ns))
            break;
        struct pattern pattern = {0};
        for (int i = 0; i < SCOUTS_IN_A_ROW && !pattern.pieces.count &&
                        SCOUTING_PART * scouting_ns < runner.busy_ns;
             i++) {
            uint64_t before_ns = runner.busy_ns;
            pattern = scout_once(&search->scout, &runner);
            scouting_ns += runner.busy_ns - before_ns;
        }
        size =
            try_one(search, &runner, pattern.pieces.count ? pattern : draw(search), size, ++tries);
    }
    if (runner.has_failed)
        search->has_failed = search->is_called_off = true;
    runner_close(&runner);
    return NULL;
}

void search_start(struct search *search) {
    room_share_among(search->jobs);
    vocabulary_add_program(&search->stock, search->target);
    pthread_t thread;
    while (search->threads.count < search->jobs && pthread_create(&thread, NULL, work, search) == 0)
        LIST_ADD(&search->threads, thread);
    if (!search->threads.count)
        search->has_failed = search->is_called_off = !fail("can't start a thread for the search");
}

bool search_is_over(const struct search *search) {
    return search->is_called_off || interrupt_signal() || interrupt_has_broken_pipe();
}

void search_finish(struct search *search, uint64_t deadline_ns) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (time_t)(budget_subtract(deadline_ns, machine_now_ns()) / UNITS_SECOND);
    search->is_ending = true;
    LIST_EACH (thread, &search->threads)
        if (pthread_timedjoin_np(*thread, NULL, &deadline) != 0) {
            search->is_cut_short = true;
            search->is_called_off = true;
            pthread_join(*thread, NULL);
        }
}

void search_free(struct search *search) {
    LIST_EACH (growth, &search->found)
        growth_free(growth);
    LIST_EACH (dull, &search->dull)
        free(dull->text);
    free(search->found.items);
    outcome_free_results(&search->unconfirmed);
    free(search->suspicions.items);
    free(search->claims.items);
    free(search->dull.items);
    free(search->threads.items);
    free(search->tried);
    scout_free(&search->scout);
    stock_free(&search->stock);
}
