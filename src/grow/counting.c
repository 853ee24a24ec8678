// Chooses the sizes at which a pattern's steps are counted, and counts them.
#include "grow/counting.h"

#include <pthread.h>

#include "core/budget.h"
#include "grow/sizes.h"
#include "run/execute.h"
#include "run/valgrind.h"

// Valgrind counts about 100 million steps in a second.
#define STEPS_OF_FIRST 4e7
#define STEPS_OF_HIGHER 1e9
#define SPACING 4
// A copy by `rep movsb` counts a step for each byte, and no machine copies faster than this.
#define STEPS_PER_NS_MOST 256

static const tally *tally_at(const struct counting *counting, uint64_t count) {
    LIST_EACH (counted, &counting->counted)
        if (counted->count == count)
            return &counted->rows;
    return NULL;
}

static void *count_in_thread(void *run) {
    valgrind_count(run);
    execute_finish_thread();
    return NULL;
}

// Returns false if the input isn't known to be safe to run without a budget.
static bool prepare(struct counting *counting, uint64_t count, struct valgrind_run *run) {
    struct runner *runner = counting->runner;
    struct reading reading;
    if (!curve_at(counting->curve, count) &&
        runner_read(runner, counting->pattern, count, runner->start_ns + UNITS_SECOND, &reading))
        curve_add(counting->curve, &reading);
    const struct reading *native = curve_at(counting->curve, count);
    if (!native)
        return false;
    *run = (struct valgrind_run){runner->original, runner_template(runner, counting->pattern),
                                 .status = native->status, .is_called_off = runner->is_called_off};
    run->content.data = pattern_render(counting->pattern, count, &run->content.size);
    return true;
}

// Counts at up to four sizes, side by side if it may. Returns whether it could.
static bool count_at(struct counting *counting, const uint64_t *counts, size_t number) {
    struct valgrind_run runs[TREND_POINTS] = {0};
    pthread_t threads[TREND_POINTS];
    bool has_thread[TREND_POINTS] = {0};
    for (size_t i = 0; i < number && !counting->obstacle; i++)
        if (!tally_at(counting, counts[i]) && !prepare(counting, counts[i], &runs[i]))
            counting->obstacle = "even its small inputs fail";
    pthread_mutex_t *cores = counting->runner->cores;
    if (cores)
        pthread_mutex_lock(cores);
    for (size_t i = 0; i < number && !counting->obstacle; i++)
        if (runs[i].target)
            has_thread[i] = counting->runner->jobs > 1 &&
                            pthread_create(&threads[i], NULL, count_in_thread, &runs[i]) == 0;
    for (size_t i = 0; i < number; i++) {
        if (has_thread[i])
            pthread_join(threads[i], NULL);
        else if (runs[i].target && !counting->obstacle)
            valgrind_count(&runs[i]);
        if (runs[i].target)
            LIST_ADD(&counting->counted, {counts[i], runs[i].rows});
        counting->obstacle = counting->obstacle ? counting->obstacle : runs[i].obstacle;
        free((void *)runs[i].content.data);
    }
    if (cores)
        pthread_mutex_unlock(cores);
    return !counting->obstacle;
}

static void keep_places(struct counting *counting,
                        bool (*is_kept)(const struct counting *, const struct steps_place *)) {
    struct steps kept = {.others = counting->steps.others};
    LIST_EACH (place, &counting->steps.places)
        if (is_kept(counting, place))
            LIST_ADD(&kept.places, *place);
        else
            free(place->trace.frames.items);
    free(counting->steps.places.items);
    counting->steps = kept;
}

// The collisions in a large table that is still nearly empty grow too, but never come to much.
static bool would_take_over(const struct counting *counting, const struct steps_place *place) {
    uint64_t most = pattern_count_adding(counting->pattern, SIZES_ADDED_MAX);
    return steps_of_place(place, most) > steps_of_others(&counting->steps, most);
}

static bool may_go_on(const struct counting *counting, const struct steps_place *place) {
    const struct reading *top = curve_top(counting->curve);
    return top->count <= counting->top || steps_of_place(place, top->count) <=
                                              STEPS_PER_NS_MOST * (double)top->used[RESOURCE_TIME];
}

void counting_drop_ended(struct counting *counting) {
    keep_places(counting, may_go_on);
}

static void analyse(struct counting *counting, const uint64_t counts[TREND_POINTS]) {
    if (!count_at(counting, counts, TREND_POINTS))
        return;
    const tally *tallies[TREND_POINTS];
    struct series totals;
    for (int i = 0; i < TREND_POINTS; i++) {
        tallies[i] = tally_at(counting, counts[i]);
        totals.counts[i] = (double)counts[i];
        totals.costs[i] = (double)tally_total(tallies[i]);
    }
    steps_free(&counting->steps);
    counting->steps = steps_analyse(tallies, counts);
    counting->top = counts[TREND_POINTS - 1];
    counting->is_steep = trend_ends_steeply(&totals);
    keep_places(counting, would_take_over);
    counting_drop_ended(counting);
}

// The largest power of two up to which every size is quick.
static uint64_t largest_quick(const struct curve *curve) {
    uint64_t count = 1;
    for (const struct reading *next; count < COUNTING_COUNT_MAX &&
                                     (next = curve_at(curve, 2 * count)) &&
                                     curve_net(curve, next, RESOURCE_TIME) <= COUNTING_QUICK_NS;)
        count *= 2;
    return count;
}

// It starts with n = 16 and 64, and adds two larger sizes at a time while they promise to be quick.
// A slow start-up is paid in any case, so until there are four sizes it makes room for more steps.
static uint64_t choose_top(struct counting *counting, uint64_t most) {
    uint64_t last[2] = {16, 64};
    while (count_at(counting, last, 2)) {
        const tally *tallies[] = {tally_at(counting, last[0]), tally_at(counting, last[1])};
        double steps = STEPS_OF_FIRST + (counting->counted.count < TREND_POINTS ? 2.0 : 0) *
                                            (double)tally_total(*tallies);
        uint64_t top = last[1];
        while (top < SPACING * SPACING * last[1] && SPACING * top <= most &&
               steps_forecast(tallies, last, SPACING * top) <= steps)
            top *= SPACING;
        if (top < SPACING * SPACING * last[1])
            return top;
        last[0] = top / SPACING;
        last[1] = top;
    }
    return 0;
}

// What is slow already at n = 64 is too steep to be followed by factors.
void counting_start(struct counting *counting) {
    if (counting->has_started)
        return;
    counting->has_started = true;
    uint64_t most = largest_quick(counting->curve);
    if (!counting->obstacle && most < TREND_POINTS)
        counting->obstacle = "even its small inputs are too slow for that";
    uint64_t top = most < 64 ? most : choose_top(counting, most);
    uint64_t counts[TREND_POINTS];
    for (uint64_t i = TREND_POINTS, count = top; i--; count /= SPACING)
        counts[i] = most < 64 ? most / TREND_POINTS * (i + 1) : count;
    analyse(counting, counts);
}

static bool is_worse(const struct steps *now, const struct steps *before) {
    return now->places.count > before->places.count ||
           (now->places.count &&
            order_is_higher(now->places.items->order, before->places.items->order));
}

// It starts from the last size that took a tenth of what is quick, because smaller ones add little.
// A run's time is its best guide to its steps here, since the growth may start with this very size.
void counting_go_higher(struct counting *counting) {
    const struct curve *curve = counting->curve;
    bool has_started = counting->has_started;
    counting_start(counting);
    if (!has_started && counting->steps.places.count)
        return;
    struct steps before = counting->steps;
    counting->steps = (struct steps){0};
    for (uint64_t count = 2 * counting->top;
         !counting->obstacle && !is_worse(&counting->steps, &before); count *= 2) {
        const struct reading *reading = curve_at(curve, count);
        const struct reading *next = curve_at(curve, 2 * count);
        const struct reading *counted = curve_at(curve, counting->top);
        if (!reading || !counted ||
            (double)tally_total(tally_at(counting, counting->top)) *
                    (double)reading->used[RESOURCE_TIME] >
                STEPS_OF_HIGHER * (double)counted->used[RESOURCE_TIME])
            break;
        if (!next || curve_net(curve, next, RESOURCE_TIME) >= COUNTING_QUICK_NS / 10)
            analyse(counting, (uint64_t[]){count / 8, count / 4, count / 2, count});
    }
    bool keeps_earlier = !is_worse(&counting->steps, &before);
    steps_free(keeps_earlier ? &counting->steps : &before);
    counting->steps = keeps_earlier ? before : counting->steps;
}

void counting_free(struct counting *counting) {
    LIST_EACH (counted, &counting->counted)
        free(counted->rows.items);
    free(counting->counted.items);
    steps_free(&counting->steps);
}
