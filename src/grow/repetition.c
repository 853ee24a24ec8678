// From an input back to a pattern. Numbers that count up are allowed for, by looking for periods in
// a copy in which each run of digits is one 0.
#include "grow/repetition.h"

#include <ctype.h>
#include <string.h>

#include "core/budget.h"

#define PROBES 64         // places at which a period is looked for
#define RUNS_MAX 4        // that become pumps
#define COUNT_SLACK 2     // records that a count in front may have more than the run
#define HEADER_BYTES 4096 // before the first run, where such a count is looked for

struct view {
    const char *data;
    size_t size;
    char *folded;
    size_t length;
    uint32_t *origins; // for each folded byte and the end, the offset in `data`
};

// In folded bytes.
struct run {
    size_t start;
    size_t period;
    size_t count;
};

static size_t end_of(const struct run *run) {
    return run->start + run->period * run->count;
}

static void fold(struct view *view, bool folds_digits) {
    view->length = 0;
    for (size_t at = 0; at < view->size; at++) {
        bool is_digit = folds_digits && isdigit((unsigned char)view->data[at]);
        if (is_digit && at && isdigit((unsigned char)view->data[at - 1]))
            continue;
        view->origins[view->length] = (uint32_t)at;
        view->folded[view->length++] = (char)(is_digit ? '0' : view->data[at]);
    }
    view->origins[view->length] = (uint32_t)view->size;
}

// The longest run around `at` that lies between `low` and `high`; its count is 0 if there is none.
static struct run run_around(const struct view *view, size_t at, size_t low, size_t high) {
    const char *text = view->folded;
    struct run best = {0};
    for (size_t period = 1; period <= REPETITION_UNIT_MAX && at + period < high; period++) {
        if (best.count && period % best.period == 0 && best.period * best.count > 2 * period)
            continue;
        size_t start = at;
        size_t end = at;
        while (end + period < high && text[end] == text[end + period])
            end++;
        while (start > low && text[start - 1] == text[start - 1 + period])
            start--;
        struct run run = {start, period, (end - start) / period + 1};
        if (run.count >= REPETITION_COUNT_MIN && run.count * period > best.count * best.period)
            best = run;
    }
    return best;
}

typedef LIST(struct run) run_list;

static int compare_longest_first(const void *a, const void *b) {
    const struct run *first = a;
    const struct run *second = b;
    return COMPARE(second->period * second->count, first->period * first->count);
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct run *)a)->start, ((const struct run *)b)->start);
}

// Returns how many of the input's bytes they cover.
static size_t find_runs(const struct view *view, run_list *runs) {
    size_t low = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t at = view->length * probe / PROBES;
        struct run run = at < low ? (struct run){0} : run_around(view, at, low, view->length);
        if (run.count && run.period * run.count >= view->length / PROBES) {
            LIST_ADD(runs, run);
            low = end_of(&run);
        }
    }
    LIST_SORT(runs, compare_longest_first);
    runs->count = budget_min(runs->count, RUNS_MAX);
    LIST_SORT(runs, compare_starts);
    size_t covered = 0;
    LIST_EACH (run, runs)
        covered += view->origins[end_of(run)] - view->origins[run->start];
    return covered;
}

static void add_original(struct pattern *pattern, unsigned pump, const struct view *view,
                         size_t start, size_t end) {
    pattern_add_text(pattern, pump, view->data + view->origins[start],
                     view->origins[end] - view->origins[start]);
}

// One pump's unit holds `times` periods. Digits that differ in the next period are a counter.
static void add_unit(struct pattern *pattern, unsigned pump, const struct view *view,
                     const struct run *run, size_t times) {
    for (size_t at = run->start; at < run->start + times * run->period; at++) {
        bool is_number = view->folded[at] == '0';
        uint64_t value = is_number ? strtoull(view->data + view->origins[at], NULL, 10) : 0;
        if (is_number && value <= UINT32_MAX &&
            value != strtoull(view->data + view->origins[at + run->period], NULL, 10))
            pattern_add_number(
                pattern, pump,
                (struct pattern_number){PATTERN_DECIMAL, true, (uint32_t)times, (int64_t)value});
        else
            add_original(pattern, pump, view, at, at + 1);
    }
}

// Adds the bytes before the first run. A field in them that holds its count will follow n.
static void add_header(struct pattern *pattern, const char *header, size_t size, uint64_t count) {
    size_t skipped = budget_subtract(size, HEADER_BYTES);
    for (enum pattern_encoding encoding = PATTERN_ENCODINGS - 1; encoding > PATTERN_TEXT;
         encoding--)
        for (int64_t offset = -COUNT_SLACK; offset <= COUNT_SLACK; offset++) {
            char bytes[PATTERN_NUMBER_MAX];
            size_t length = pattern_encode(encoding, count + offset, bytes);
            const char *field = memmem(header + skipped, size - skipped, bytes, length);
            if (!field || length < 2)
                continue;
            pattern_add_text(pattern, 0, header, (size_t)(field - header));
            pattern_add_number(pattern, 0, (struct pattern_number){encoding, false, 1, offset});
            pattern_add_text(pattern, 0, field + length, (size_t)(header + size - field) - length);
            return;
        }
    pattern_add_text(pattern, 0, header, size);
}

// All pumps share one n, which is the least of the runs' counts. So a run with twice that count
// gets two of its periods as the unit that is repeated.
static uint64_t build(struct pattern *pattern, const struct view *view, const run_list *runs) {
    size_t count = SIZE_MAX;
    LIST_EACH (run, runs)
        count = budget_min(count, run->count);
    add_header(pattern, view->data, view->origins[runs->items->start], count);
    LIST_EACH (run, runs) {
        size_t times = budget_min((run->count + count / 2) / count, REPETITION_COUNT_MIN - 1);
        add_unit(pattern, (unsigned)(run - runs->items) + 1, view, run, times);
        add_original(pattern, 0, view, end_of(run), run[1].count ? run[1].start : view->length);
    }
    return count;
}

uint64_t repetition_find(const char *data, size_t size, struct pattern *pattern) {
    FREED char *folded = memory_zeroed(size + 1, 1);
    FREED uint32_t *origins = memory_zeroed(size + 1, sizeof *origins);
    FREED char *terminated = memory_copy(data, size);
    struct view view = {terminated, size, folded, 0, origins};
    *pattern = (struct pattern){0};
    uint64_t count = 0;
    // Folding hides a run of digits, so the second try goes without.
    for (int folds = 1; folds >= 0 && !count; folds--) {
        run_list runs = {0};
        fold(&view, folds);
        if (2 * find_runs(&view, &runs) > size && runs.items) {
            runs.items[runs.count] = (struct run){0};
            count = build(pattern, &view, &runs);
        }
        free(runs.items);
    }
    return count;
}
