// fuzzbudget calibrate: proposes a budget from a corpus of good files.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "report/fit.h"
#include "report/outcome_text.h"
#include "report/page.h"
#include "run/corpus.h"

#define HEADROOM_DEFAULT 3
#define OUTLIER_FACTOR 10
#define OUTLIERS_SHOWN 10
#define NOISE_LEAST_NS 2e6

static struct {
    const char *output;
    unsigned headroom;
    bool all;
    const char *page;
    unsigned jobs;
} own = {.headroom = HEADROOM_DEFAULT};

static const struct own_option own_options[] = {
    {"output", 'o', "FILE", "Write the budget to FILE, for --budget or for a shell to source",
     .output = &own.output},
    {"headroom", 0, "N", "Allow N times what the corpus needs (default: 3)",
     .number = &own.headroom, .least = 1, .most = 1000},
    {"all", 0, NULL,
     "Turn on the budgets for bytes written and stack depth, which are otherwise comments",
     .is_on = &own.all},
    {"html", 0, "FILE", "Also draw the inputs and the budget, as a page", .output = &own.page},
    OPTION_JOBS(&own.jobs),
    {0},
};

struct calibration {
    FILE *out;
    LIST(const struct result *) good;
    struct budget proposal;
};

static void print_input(const struct calibration *calibration, enum resource kind, size_t index) {
    const struct result *result = calibration->good.items[index];
    FREED char *path = quote_printable(result->path);
    fprintf(calibration->out, "%s (%" PRIu64 " bytes, used %s)\n", path, result->outcome.size,
            resource_format_used(kind, result->outcome.used[kind]).text);
}

static void print_outliers(const struct calibration *calibration, enum resource kind,
                           const struct fit_point *points) {
    struct fit typical = fit_typical(points, calibration->good.count);
    size_t count = 0;
    for (size_t i = 0; i < calibration->good.count; i++) {
        double factor = points[i].used / fmax(typical.floor + typical.rate * points[i].size, 1);
        if (factor < OUTLIER_FACTOR || points[i].used < (double)resources[kind].least_floor ||
            count++ >= OUTLIERS_SHOWN)
            continue;
        fprintf(calibration->out, "  outlier, %.0f times what is typical for its size: ", factor);
        print_input(calibration, kind, i);
    }
    if (count)
        fprintf(calibration->out,
                "  %zu outlier%s may be a blow-up already. The budget covers every input, so "
                "remove what is bad and calibrate again.\n",
                count, plural(count));
}

struct unit {
    double size;
    const char *name;
};
static const struct unit bytes = {1, ""}, kibibytes = {1024, "K"}, milliseconds = {UNITS_MS, "ms"};

// As a setting's value.
static char *round_up(double amount, struct unit unit) {
    return memory_format("%.0f%s", fit_round_up(amount / unit.size), unit.name);
}

// `fit` is NULL if there is none.
static void explain_rate(const struct calibration *calibration, enum resource kind,
                         const struct fit *fit, double rate) {
    FILE *out = calibration->out;
    if (!fit) {
        fputs("  rate left at its default: the inputs' sizes are too alike to fit one\n", out);
    } else if (rate < (double)resources[kind].least_rate) {
        fputs("  rate is the least that is proposed: the cost hardly grows with the size\n", out);
    } else {
        fputs("  rate set by ", out);
        print_input(calibration, kind, fit->rate_point);
    }
}

// Times that differ by less than this may differ by chance.
static double noise_ns(const struct fit_point *points, size_t count) {
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, points[i].used);
    return fmax(NOISE_LEAST_NS, least / 2);
}

// If time doesn't rise with size, a real rate may still be hidden in the noise. So we propose the
// highest rate that every input's time leaves room for, but never more than the default.
static void bound_rate(struct fit *fit, const struct fit_point *points, size_t count) {
    struct settings defaults;
    settings_set_defaults(&defaults);
    fit->rate = (double)defaults.time_per_mib_ns / (double)BUDGET_MIB / own.headroom;
    for (size_t i = 0; i < count; i++)
        fit->rate = fmin(fit->rate, points[i].used / fmax(points[i].size, 1));
}

static void propose(struct calibration *calibration, enum resource kind) {
    size_t count = calibration->good.count;
    FREED struct fit_point *points = memory_zeroed(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &calibration->good.items[i]->outcome;
        points[i] = (struct fit_point){(double)outcome->size, (double)outcome->used[kind]};
    }
    const struct resource_row *row = &resources[kind];
    bool has_rate = row->rate < SETTINGS_COUNT;
    bool has_spread = has_rate && fit_has_spread(points, count);
    bool is_time = row->unit == RESOURCE_IN_NANOSECONDS;
    struct fit fit = has_spread ? fit_envelope(points, count, is_time ? noise_ns(points, count) : 0)
                                : fit_flat(points, count);
    bool is_too_quick = has_spread && is_time && fit.rate <= 0;
    if (is_too_quick)
        bound_rate(&fit, points, count);
    double rate = fit.rate * (double)resource_rate_size(kind) * own.headroom;
    FREED char *floor_text = round_up(fmax(fit.floor * own.headroom, (double)row->least_floor),
                                      is_time ? milliseconds : kibibytes);
    budget_force(&calibration->proposal, row->floor, floor_text);
    FILE *out = calibration->out;
    if (has_rate) {
        FREED char *rate_text = has_spread ? round_up(fmax(rate, (double)row->least_rate),
                                                      is_time ? milliseconds : bytes)
                                           : memory_string(settings_table[row->rate].fallback);
        budget_force(&calibration->proposal, row->rate, rate_text);
        fprintf(out, "\n%s: %s + %s per %s\n  floor set by ", row->name, floor_text, rate_text,
                is_time ? "MiB of input" : "input byte");
    } else {
        fprintf(out, "\n%s: %s in each thread\n  set by ", row->name, floor_text);
    }
    if (fit.floor * own.headroom < (double)resources[kind].least_floor)
        fprintf(out, "the least that is proposed, ahead of ");
    print_input(calibration, kind, fit.floor_point);
    if (is_too_quick && rate >= (double)row->least_rate)
        fputs("  rate is the most that noise could hide: the inputs are too small or too quick to "
              "show one\n",
              out);
    else if (has_rate)
        explain_rate(calibration, kind, has_spread ? &fit : NULL, rate);
    print_outliers(calibration, kind, points);
    if (!has_spread && kind == RESOURCE_TIME)
        tell("the inputs' sizes are too alike to fit a rate; add some that are at least four times "
             "larger");
}

// Whether a good input would be a finding under the commands' default for this resource.
static bool exceeds_default(const struct calibration *calibration, enum resource kind) {
    struct budget usual = {0};
    settings_set_defaults(&usual.settings);
    struct settings defaults = target_settings(&usual);
    LIST_EACH (result, &calibration->good)
        if ((*result)->outcome.used[kind] >
            resource_allowed(&defaults, kind, (*result)->outcome.size))
            return true;
    return false;
}

static bool is_left_off(const struct calibration *calibration, enum resource kind) {
    return !own.all && kind < RESOURCES && resources[kind].is_optional &&
           !exceeds_default(calibration, kind);
}

static bool save_page(const struct calibration *calibration, const result_list *results,
                      char *const *command) {
    struct settings settings = calibration->proposal.settings;
    EACH_RESOURCE (kind)
        if (is_left_off(calibration, kind))
            settings_set(&settings, &settings_table[resources[kind].floor], "none");
    return page_save_proposal(own.page, results, command, &settings);
}

static void write_proposal(FILE *out, const struct calibration *calibration) {
    struct budget active = calibration->proposal;
    struct budget commented = {0};
    bool has_comments = false;
    for (enum setting_index i = 0; i < SETTINGS_COUNT; i++) {
        if (active.given[i] && is_left_off(calibration, resource_of_setting(i))) {
            commented.given[i] = active.given[i];
            active.given[i] = NULL;
            has_comments = true;
        }
    }
    budget_write(out, &active, "");
    if (has_comments)
        fputs("# To use these, remove the #, or calibrate with --all.\n", out);
    budget_write(out, &commented, "# ");
}

static bool save(const struct calibration *calibration, const struct options *options) {
    struct files_output output;
    if (!files_create(&output, own.output))
        return false;
    FREED char *command = quote_command(options->target.command);
    fprintf(output.file, "# Calibrated on %zu input%s, with %u times headroom, for: %s\n",
            calibration->good.count, plural(calibration->good.count), own.headroom, command);
    write_proposal(output.file, calibration);
    return files_commit(&output);
}

// The budget flags are a safety limit here, in case the corpus holds a blow-up.
static void widen_defaults(struct budget *budget, const struct budget *flags) {
    EACH_RESOURCE (kind) {
        const struct resource_row *row = &resources[kind];
        const enum setting_index indices[] = {row->floor, row->rate, row->ceiling};
        for (size_t i = 0; i < COUNT_OF(indices); i++)
            if (indices[i] < SETTINGS_COUNT && !flags->given[indices[i]])
                budget_force(budget, indices[i],
                             i ? settings_table[indices[i]].fallback : row->safety_floor);
    }
}

static bool calibrate(struct options *options, result_list *results,
                      struct calibration *calibration) {
    struct batch batch = {.target = &options->target, .jobs = own.jobs};
    const struct settings *settings = &options->target.budget.settings;
    widen_defaults(&options->target.budget, &options->flags);
    options->target.optional_kinds = own.all ? 0 : target_unsure_kinds(batch.target);
    if (!files_can_create(own.output) || !files_can_create(own.page) ||
        !corpus_add_all(results, &options->paths) || !batch_prepare(batch.target) ||
        !batch_run(&batch, results) || !batch_is_judged(results))
        return false;
    size_t rejected = 0;
    unsigned unmeasured = 0;
    LIST_EACH (result, results) {
        FREED char *headline = outcome_headline(&result->outcome, settings);
        if (result->outcome.verdict == VERDICT_OK)
            LIST_ADD(&calibration->good, result);
        else
            tell("left out %s, an outlier past the safety limit or a crash: %s", result->path,
                 headline);
        unmeasured |= result->outcome.unmeasured_kinds;
        rejected += result->outcome.verdict == VERDICT_OK && result->outcome.status;
    }
    if (!calibration->good.count)
        return fail("no input ran to its end, so there is nothing to calibrate on");
    if (rejected && rejected < results->count)
        tell("the command exited non-zero on %zu of the inputs; those may have cost less than a "
             "good file does",
             rejected);

    fprintf(calibration->out,
            "Measured %zu input%s. The budget allows at least %u times what each one used.\n",
            calibration->good.count, plural(calibration->good.count), own.headroom);
    EACH_RESOURCE_ON (kind, settings) {
        if (unmeasured >> kind & 1)
            fprintf(calibration->out,
                    "\n%s: no proposal, because it can't be measured in this target\n",
                    resources[kind].name);
        else
            propose(calibration, kind);
    }
    if (settings->clock == SETTINGS_WALL)
        budget_force(&calibration->proposal, SETTING_INDEX_clock, "wall");
    fputc('\n', calibration->out);
    write_proposal(calibration->out, calibration);
    return (!own.output || save(calibration, options)) &&
           (!own.page || save_page(calibration, results, options->target.command));
}

static int run(struct options *options) {
    result_list results = {0};
    struct calibration calibration = {.out = command_results_stream(own.output)};
    settings_set_defaults(&calibration.proposal.settings);
    bool is_done = calibrate(options, &results, &calibration);
    free(calibration.good.items);
    outcome_free_results(&results);
    return is_done ? STATUS_CLEAN : command_failure(options);
}

const struct command command_calibrate = {
    "calibrate",
    "Propose a budget from a corpus of good files",
    "PATH... -- COMMAND...",
    "Measures COMMAND on good inputs, and proposes a budget for bytes requested, time, bytes "
    "written and stack depth. "
    "Here the budget flags only set a safety limit, by default with floors of 4G, 10s, 4G and 1G.\v"
    "Example:\n  fuzzbudget calibrate -o parser.budget corpus/ -- ./parser @@\n"
    "  fuzzbudget replay --budget parser.budget new/ -- ./parser @@",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
