// A harness for our own readers. The input's first byte picks one, and the rest is its file.
#include <string.h>
#include <unistd.h>

#include "base/budget_file.h"
#include "base/files.h"
#include "base/period.h"
#include "binary/symbols.h"
#include "campaign/afl_folder.h"
#include "campaign/campaign_file.h"
#include "campaign/folder.h"
#include "campaign/libfuzzer_log.h"
#include "campaign/shards.h"
#include "core/budget.h"
#include "grow/candidates.h"
#include "grow/expression.h"
#include "grow/literals.h"
#include "grow/notation.h"
#include "grow/repetition.h"
#include "probe/records.h"
#include "report/failures.h"
#include "report/outcome_text.h"
#include "report/page.h"
#include "run/channel.h"

static FILE *sink;

static void read_setting(char *text) {
    struct settings settings;
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        settings_set(&settings, &settings_table[i], text);
    period_parse(text, &(uint64_t){0});
    afl_folder_time_of(text);
    afl_folder_is_finding(text);
}

// The record is large and mostly empty, so the input is a list of places and values.
static void read_record(const uint8_t *data, size_t size) {
    FREED struct record_supervised *shared = memory_zeroed(1, sizeof *shared);
    struct settings settings;
    settings_set_defaults(&settings);
    shared->trips[size % 2].state = size % 3 ? RECORD_READY : RECORD_FREE;
    shared->crash.state = RECORD_READY;
    void *const parts[] = {
        shared,        shared->trips,      &shared->trips[1], &shared->crash, &shared->sample_count,
        shared->sites, &shared->overshoot, shared->paths};
    for (size_t i = 0; i + 3 <= size; i += 3)
        ((uint8_t *)parts[data[i] % COUNT_OF(parts)])[data[i] / 64 * 256 + data[i + 1]] =
            data[i + 2];
    struct outcome outcome = {0};
    channel_read(shared, &settings, &(struct ending){.what = "target"}, &outcome);
    symbols_resolve();
    outcome_print(sink, &outcome, &settings);
    json_decref(outcome_json("path", &outcome, &settings));
    if (outcome.verdict != VERDICT_OK)
        finding_free(finding_of(&outcome, &settings));
    outcome_free(&outcome);
}

static void read_afl_folder(void) {
    string_list command = {0};
    coverage_list points = {0};
    afl_folder_command(".", &command);
    afl_folder_add_plot(".", &points);
    libfuzzer_log_read(&(struct libfuzzer_log){0}, "plot_data");
    afl_folder_statistic(".", "run_time");
    strings_free(&command);
    free(points.items);
}

static void read_results(void) {
    struct campaign_file campaign = {0};
    campaign_file_read(".", &campaign);
    campaign_file_free(&campaign);
    struct pipeline pipeline = {.out = sink, .gate.is_on = true};
    struct folder_facts facts = {0};
    defect_list baseline = {0};
    if (failures_read("failures.json", &baseline, &pipeline.gate.baseline) &&
        shards_merge(".", &facts, &pipeline.results)) {
        pipeline_judge(&pipeline);
        pipeline_print_defects(&pipeline);
        folder_print_summary(&facts, &pipeline);
    }
    defects_free(&baseline);
    folder_free_facts(&facts);
    pipeline_free(&pipeline);
    page_save(".", "/dev/null");
}

static void read_known(char *text, size_t length) {
    struct known known = {0};
    if (known_parse(&known, "file", text, length))
        known_write(sink, &known, &(defect_list){0});
    known_free(&known);
}

static void read_pattern(char *text, size_t length) {
    struct pattern pattern;
    if (notation_parse(&pattern, "file", text, length)) {
        notation_write(sink, &pattern, NULL);
        free(pattern_render(&pattern, pattern_count_adding(&pattern, 1000), &length));
    }
    pattern_free(&pattern);
}

static void sample_literal(void *dice, const char *text, size_t length, bool is_expression) {
    if (is_expression && length <= EXPRESSION_LENGTH_MAX)
        expression_sample(text, length, dice);
}

// As a dictionary, as a script, as a seed, and as a finding.
static void read_for_grow(const char *data, size_t size) {
    struct stock stock = {0};
    struct pattern pattern;
    stock_parse_dictionary(&stock, "file", memory_copy(data, size), size);
    stock_add_seed(&stock, data, size, NULL, NULL, NULL);
    struct dice dice = {size};
    FREED char *source = memory_copy(data, size);
    literals_each(source, size, size % 2, sample_literal, &dice);
    records_find((const uint8_t *)data, size);
    for (int i = 0; stock.seeds.count && i < 8; i++) {
        pattern = candidates_make(&stock, &dice, false);
        pattern_free(&pattern);
    }
    stock_free(&stock);
    if (repetition_find(data, size, &pattern))
        pattern_free(&pattern);
}

static void read_input(void) {
    static const char *const files[] = {"cmdline",       "plot_data",          "fuzzer_stats",
                                        "campaign.json", "shards/1-of-1.json", "summary.json",
                                        "failures.json", "coverage.csv",       "inputs.csv"};
    static const char summary[] = "{\"configuration\": {\"testClassName\": \"S\", \"duration\": "
                                  "9}, \"frameworkClassName\": \"F\"}";
    static const char *const usual[] = {
        "", "", "", "", "", summary, "[]", "time, covered_branches\n0, 1\n", ""};
    size_t size;
    FREED char *input = files_read("/dev/stdin", BUDGET_MIB, &size);
    if (!input || !size)
        return;
    size_t which = (size_t)(input[0] & 15);
    for (size_t i = 0; i < COUNT_OF(files) && which < COUNT_OF(files); i++)
        files_write(files[i], i == which ? input + 1 : usual[i],
                    i == which ? size - 1 : strlen(usual[i]));
    if (which < 3)
        read_afl_folder();
    else if (which < COUNT_OF(files))
        read_results();
    else if (which == 9)
        read_setting(input + 1);
    else if (which == 10)
        budget_parse(&(struct budget){0}, "file", input + 1, size - 1);
    else if (which == 12)
        read_known(input + 1, size - 1);
    else if (which == 13)
        read_pattern(input + 1, size - 1);
    else if (which == 14)
        read_for_grow(input + 1, size - 1);
    else
        read_record((const uint8_t *)input + 1, size - 1);
}

int main(void) {
    FREED char *scratch = files_temporary_folder();
    if (!scratch || chdir(scratch) != 0 || !files_make_folder("shards"))
        return 1;
    sink = fopen("/dev/null", "w");
    while (__AFL_LOOP(1000))
        read_input();
    files_remove_tree(scratch);
    return 0;
}
