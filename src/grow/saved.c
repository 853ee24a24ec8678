// Checks the patterns in files.
#include "grow/saved.h"

#include "base/fail.h"
#include "base/files.h"
#include "base/terminal.h"
#include "grow/check.h"
#include "grow/notation.h"
#include "grow/repetition.h"
#include "grow/summary.h"
#include "run/replay_line.h"

bool saved_read(result_list *files, growth_list *growths) {
    bool is_read = true;
    LIST_EACH (file, files) {
        struct growth growth = {.pattern_path = memory_string(file->path)};
        is_read = is_read && notation_read(&growth.pattern, file->path) &&
                  (pattern_count_adding(&growth.pattern, SIZES_ADDED_MAX) >= REPETITION_COUNT_MIN ||
                   fail("%s: n can't reach %d, because a field would overflow or the input pass %s",
                        file->path, REPETITION_COUNT_MIN, units_size_exact(SIZES_ADDED_MAX).text));
        LIST_ADD(growths, growth);
    }
    outcome_free_results(files);
    return is_read;
}

// A finding's evidence is from a run under a limit that we chose. That run's message would mislead,
// so the summary replaces it.
struct result saved_result_of(struct growth *growth, const struct target *target) {
    for (struct finding *finding = growth->finding; finding; finding = finding->next) {
        bool has_input = finding == growth->finding && growth->input_count;
        FREED char *input = files_absolute(growth->path);
        const struct curve *curve = &growth->curve;
        bool is_at_cutoff = curve->cutoff.count && isinf(finding->order.factor);
        uint64_t count = has_input      ? growth->input_count
                         : is_at_cutoff ? curve->cutoff.count
                                        : curve_top(curve)->count;
        finding->growth = summary_of(growth, finding, target);
        finding->found_ms = growth->found_ms;
        finding->size = pattern_size(&growth->pattern, count);
        finding->replay = has_input ? replay_line_for(&growth->judge, input)
                                    : replay_line_for_pattern(target, growth->pattern_path);
        free(finding->message);
        finding->message = memory_string(finding->growth->text);
    }
    struct result result = {memory_string(growth->path),
                            {.unjudged = growth->unjudged},
                            growth->finding,
                            .growth = summary_of(growth, growth->finding, target)};
    growth->finding = NULL;
    return result;
}

// One at a time, so that they don't disturb each other's times.
bool saved_check(const struct target *target, unsigned jobs, const struct gate *gate,
                 growth_list *growths, result_list *results) {
    _Atomic uint64_t executions = 0;
    struct runner runner = {.original = target, .jobs = jobs, .executions = &executions};
    bool is_well = true;
    runner_open(&runner);
    for (struct growth *growth = growths->items;
         is_well && growth < growths->items + growths->count; growth++) {
        progress_show("of the patterns measured", (uint64_t)(growth - growths->items),
                      growths->count);
        FREED char *path = memory_string(growth->pattern_path);
        if (!(is_well = check_pattern(&runner, growth, SIZES_ANY, CHECK_TO_GATE)))
            break;
        growth->path = memory_string(path);
        growth->pattern_path = memory_string(path);
        growth->input_count = 0;
        growth_mark(growth);
        if (gate->is_on && gate_is_surely_new(gate, growth->finding)) {
            check_add_samples(&runner, growth);
            growth_mark(growth);
        }
        LIST_ADD(results, saved_result_of(growth, target));
    }
    progress_clear();
    runner_close(&runner);
    return is_well;
}

void saved_free(growth_list *growths) {
    LIST_EACH (growth, growths)
        growth_free(growth);
    free(growths->items);
    *growths = (growth_list){0};
}
