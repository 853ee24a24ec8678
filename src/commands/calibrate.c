// fuzzbudget calibrate: proposes a budget from a corpus of good files.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/fit.h"
#include "basics/fail.h"
#include "basics/files.h"
#include "basics/quote.h"
#include "basics/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "page/page.h"
#include "reports/finding.h"
#include "targets/corpus.h"

#define HEADROOM_DEFAULT 3
#define OUTLIER_FACTOR 10
#define OUTLIERS_SHOWN 10

enum { OPTION_HEADROOM = OPTION_OWN, OPTION_HTML };

static const struct argp_option own_options[] = {
    {"output", 'o', "FILE", 0, "Write the budget to FILE, for --budget or for a shell to source",
     0},
    {"headroom", OPTION_HEADROOM, "N", 0, "Allow N times what the corpus needs (default: 3)", 0},
    {"html", OPTION_HTML, "FILE", 0, "Also draw the inputs and the budget, as a page", 0},
    OPTION_JOBS_ENTRY,
    {0},
};

// One of the two budgets. Amounts are rounded up in `unit`s; a rate is per `rate_size` bytes.
struct dimension {
    const char *title;
    enum record_kind kind;
    enum setting_index floor_setting;
    enum setting_index rate_setting;
    double unit;
    double rate_size;
    double rate_unit;
    const char *unit_name;
    const char *rate_unit_name;
    // Below these, a budget would trip on noise, or on an input just larger than any seen.
    double floor_min;
    double rate_min;
    struct units_text (*format)(uint64_t amount);
};

static const struct dimension dimensions[] = {
    {"Bytes", RECORD_BYTES, SETTING_INDEX_bytes, SETTING_INDEX_bytes_per_byte, 1024, 1, 1, "K", "",
     64 * 1024, 2, units_size},
    {"Time", RECORD_TIME, SETTING_INDEX_time_ns, SETTING_INDEX_time_per_mib_ns, UNITS_MS,
     BUDGET_MIB, UNITS_MS, "ms", "ms", 50 * UNITS_MS, 20 * UNITS_MS, units_duration_up},
};

struct calibration {
    FILE *out;
    unsigned headroom;
    LIST(const struct result *) good;
    struct budget proposal;
};

static void print_input(const struct calibration *calibration, const struct dimension *dimension,
                        size_t index) {
    const struct result *result = calibration->good.items[index];
    FREED char *path = quote_printable(result->path);
    fprintf(calibration->out, "%s (%" PRIu64 " bytes, used %s)\n", path, result->outcome.size,
            dimension->format(result->outcome.used[dimension->kind]).text);
}

static void print_outliers(const struct calibration *calibration, const struct dimension *dimension,
                           const struct fit_point *points) {
    struct fit typical = fit_typical(points, calibration->good.count);
    size_t count = 0;
    for (size_t i = 0; i < calibration->good.count; i++) {
        double factor = points[i].used / fmax(typical.floor + typical.rate * points[i].size, 1);
        if (factor < OUTLIER_FACTOR || points[i].used < dimension->floor_min ||
            count++ >= OUTLIERS_SHOWN)
            continue;
        fprintf(calibration->out, "  outlier, %.0f times what is typical for its size: ", factor);
        print_input(calibration, dimension, i);
    }
    if (count)
        fprintf(calibration->out,
                "  %zu outlier%s may be a blow-up already. The budget covers every input, so "
                "remove what is bad and calibrate again.\n",
                count, plural(count));
}

static void propose(struct calibration *calibration, const struct dimension *dimension) {
    size_t count = calibration->good.count;
    FREED struct fit_point *points = memory_zeroed(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &calibration->good.items[i]->outcome;
        points[i] =
            (struct fit_point){(double)outcome->size, (double)outcome->used[dimension->kind]};
    }
    bool has_spread = fit_has_spread(points, count);
    struct fit fit = has_spread ? fit_envelope(points, count) : fit_flat(points, count);
    double rate = fit.rate * dimension->rate_size * calibration->headroom;
    FREED char *floor_text =
        memory_format("%.0f%s",
                      fit_round_up(fmax(fit.floor * calibration->headroom, dimension->floor_min) /
                                   dimension->unit),
                      dimension->unit_name);
    FREED char *rate_text =
        has_spread
            ? memory_format("%.0f%s",
                            fit_round_up(fmax(rate, dimension->rate_min) / dimension->rate_unit),
                            dimension->rate_unit_name)
            : memory_string(settings_table[dimension->rate_setting].fallback);
    budget_force(&calibration->proposal, dimension->floor_setting, floor_text);
    budget_force(&calibration->proposal, dimension->rate_setting, rate_text);

    FILE *out = calibration->out;
    fprintf(out, "\n%s: %s + %s per %s\n  floor set by ", dimension->title, floor_text, rate_text,
            dimension->kind == RECORD_BYTES ? "input byte" : "MiB of input");
    if (fit.floor * calibration->headroom < dimension->floor_min)
        fprintf(out, "the least that is proposed, ahead of ");
    print_input(calibration, dimension, fit.floor_point);
    if (!has_spread) {
        fputs("  rate left at its default: the inputs' sizes are too alike to fit one\n", out);
    } else if (rate < dimension->rate_min) {
        fputs("  rate is the least that is proposed: the cost hardly grows with the size\n", out);
    } else {
        fputs("  rate set by ", out);
        print_input(calibration, dimension, fit.rate_point);
    }
    print_outliers(calibration, dimension, points);
    if (!has_spread && dimension->kind == RECORD_TIME)
        tell("the inputs' sizes are too alike to fit a rate; add some that are at least four times "
             "larger");
}

static bool save(const struct calibration *calibration, const struct options *options) {
    struct files_output output;
    if (!files_create(&output, options->output))
        return false;
    FREED char *command = quote_command(options->target.command);
    fprintf(output.file, "# Calibrated on %zu input%s, with %u times headroom, for: %s\n",
            calibration->good.count, plural(calibration->good.count), calibration->headroom,
            command);
    budget_write(output.file, &calibration->proposal);
    return files_commit(&output);
}

// The budget flags are a safety limit here, in case the corpus holds a blow-up.
static void widen_defaults(struct budget *budget, const struct budget *flags) {
    if (!flags->given[SETTING_INDEX_bytes])
        budget_force(budget, SETTING_INDEX_bytes, "4G");
    if (!flags->given[SETTING_INDEX_time_ns])
        budget_force(budget, SETTING_INDEX_time_ns, "10s");
    const enum setting_index others[] = {SETTING_INDEX_bytes_per_byte, SETTING_INDEX_bytes_max,
                                         SETTING_INDEX_time_per_mib_ns};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!flags->given[others[i]])
            budget_force(budget, others[i], settings_table[others[i]].fallback);
}

static bool calibrate(struct options *options, result_list *results,
                      struct calibration *calibration) {
    const char *headroom = OWN(options, OPTION_HEADROOM);
    const char *page = OWN(options, OPTION_HTML);
    const struct settings *settings = &options->target.budget.settings;
    widen_defaults(&options->target.budget, &options->flags);
    if ((headroom &&
         !command_parse_number("--headroom", headroom, 1, 1000, &calibration->headroom)) ||
        !files_can_create(options->output) || !files_can_create(page) ||
        !corpus_add_all(results, &options->paths) || !command_run_batch(options, false, results))
        return false;
    size_t rejected = 0;
    LIST_EACH (result, results) {
        FREED char *headline = finding_headline(&result->outcome, settings);
        if (result->outcome.verdict == VERDICT_OK)
            LIST_ADD(&calibration->good, result);
        else
            tell("left out %s, an outlier past the safety limit or a crash: %s", result->path,
                 headline);
        rejected += result->outcome.verdict == VERDICT_OK && result->outcome.status;
    }
    if (!calibration->good.count)
        return fail("no input ran to its end, so there is nothing to calibrate on");
    if (rejected)
        tell("the command exited non-zero on %zu of the inputs; those may have cost less than a "
             "good file does",
             rejected);

    fprintf(calibration->out,
            "Measured %zu input%s. The budget allows at least %u times what each one used.\n",
            calibration->good.count, plural(calibration->good.count), calibration->headroom);
    for (size_t i = 0; i < COUNT_OF(dimensions); i++)
        propose(calibration, &dimensions[i]);
    if (settings->clock == SETTINGS_WALL)
        budget_force(&calibration->proposal, SETTING_INDEX_clock, "wall");
    fputc('\n', calibration->out);
    budget_write(calibration->out, &calibration->proposal);
    return (!options->output || save(calibration, options)) &&
           (!page || page_save_proposal(page, results, options->target.command,
                                        &calibration->proposal.settings));
}

static int run(struct options *options) {
    result_list results = {0};
    struct calibration calibration = {.out = command_results_stream(options->output),
                                      .headroom = HEADROOM_DEFAULT};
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
    "Measures COMMAND on good inputs, and proposes a floor and a rate for bytes and for time. "
    "Here the budget flags only set a safety limit, by default with floors of 4G and 10s.\v"
    "Example:\n  fuzzbudget calibrate -o parser.budget corpus/ -- ./parser @@\n"
    "  fuzzbudget replay --budget parser.budget new/ -- ./parser @@",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
