// The lines of a report, around its stack. The first line and the summary are interface.
#include "message.h"

#include <inttypes.h>

#include "budget.h"
#include "units.h"

const char *message_type(enum record_kind kind) {
    return kind == RECORD_BYTES ? "allocation-budget-exceeded" : "time-budget-exceeded";
}

static const char *clock_name(const struct settings *settings) {
    return settings->clock == SETTINGS_CPU ? "CPU" : "wall time";
}

static void add_input_size(struct text *text, const struct record_input *input, uint64_t size) {
    if (input->source == RECORD_SOURCE_UNKNOWN)
        text_add(text, "an input of unknown size");
    else
        text_format(text, "a %" PRIu64 "-byte input", size);
}

void message_add_name(struct text *text, const char *name) {
    char buffer[100];
    struct text cut = TEXT_IN(buffer);
    text_format(&cut, "%s", name);
    text_add(text, buffer);
}

static void add_allocated(struct text *text, uint64_t used, uint64_t allowed) {
    text_format(text, "allocated %" PRIu64 " bytes (budget %" PRIu64 ")", used, allowed);
}

void message_add_overrun(struct text *text, const char *what, uint64_t input_size,
                         const uint64_t used[RECORD_KINDS], const uint64_t allowed[RECORD_KINDS]) {
    bool bytes = used[RECORD_BYTES] > allowed[RECORD_BYTES];
    message_add_name(text, what);
    text_format(text, " over budget for a %" PRIu64 "-byte input: ", input_size);
    if (bytes)
        add_allocated(text, used[RECORD_BYTES], allowed[RECORD_BYTES]);
    if (used[RECORD_TIME] > allowed[RECORD_TIME])
        text_format(text, "%stook %s (budget %s)", bytes ? " and " : "",
                    units_duration_up(used[RECORD_TIME]).text,
                    units_duration(allowed[RECORD_TIME]).text);
}

void message_add_headline(struct text *text, const struct record_finding *finding,
                          const struct record_input *input, const struct settings *settings) {
    if (finding->of_call) {
        uint64_t used[] = {finding->other_used, finding->other_used};
        uint64_t allowed[] = {finding->other_allowed, finding->other_allowed};
        used[finding->kind] = finding->used;
        allowed[finding->kind] = finding->allowed;
        message_add_overrun(text, finding->what, finding->input_size, used, allowed);
        return;
    }
    text_format(text, "%s over budget for ", finding->what);
    add_input_size(text, input, finding->input_size);
    text_add(text, ": ");
    if (finding->kind == RECORD_BYTES)
        add_allocated(text, finding->used, finding->allowed);
    else
        text_format(text, "took %s of %s (budget %s)", units_duration_up(finding->used).text,
                    clock_name(settings), units_duration(finding->allowed).text);
}

static void add_bytes_formula(struct text *text, const struct settings *settings) {
    text_format(text, "%s + ", units_size_exact(settings->bytes).text);
    if (settings->bytes_per_byte == BUDGET_NONE)
        text_add(text, "any amount per input byte");
    else
        text_format(text, "%" PRIu64 " per input byte", settings->bytes_per_byte);
    if (settings->bytes_max != BUDGET_NONE)
        text_format(text, ", at most %s", units_size_exact(settings->bytes_max).text);
}

static void add_time_formula(struct text *text, const struct settings *settings) {
    text_format(text, "%s + %s per MiB of input", units_duration(settings->time_ns).text,
                units_duration(settings->time_per_mib_ns).text);
}

static void add_source(struct text *text, const struct record_input *input) {
    switch (input->source) {
    case RECORD_SOURCE_INPUT_SIZE:
        text_add(text, "sized by FUZZBUDGET_INPUT_SIZE");
        return;
    case RECORD_SOURCE_BEGIN:
        text_add(text, "sized by fuzzbudget_begin");
        return;
    case RECORD_SOURCE_INPUT:
        text_format(text, "%s", input->name);
        return;
    case RECORD_SOURCE_AFL_MEMORY:
        text_add(text, "AFL++'s test case, in shared memory");
        return;
    case RECORD_SOURCE_AFL_FILE:
        text_format(text, "AFL++'s test case, in %s",
                    input->named_files ? input->name : "standard input");
        return;
    case RECORD_SOURCE_FILES:
        if (input->named_files > 1)
            text_format(text, "%s and %u more, named on the command line", input->name,
                        input->named_files - 1);
        else if (input->named_files)
            text_format(text, "%s, named on the command line", input->name);
        if (input->stdin_is_file)
            text_format(text, "%sthe file on standard input", input->named_files ? ", and " : "");
        if (!input->stdin_is_pipe)
            return;
        break;
    default:
        text_add(text, "size unknown, so the floor alone applies");
    }
    if (input->stdin_is_pipe)
        text_add(text, "; standard input is a pipe, which has no size");
    text_add(text, "\n           To supply it, redirect a file with <, or set FUZZBUDGET_INPUT or "
                   "FUZZBUDGET_INPUT_SIZE.");
}

static void add_libfuzzer_error(struct text *text, const struct record_finding *finding) {
    text_format(text, "==%u==ERROR: libFuzzer: ", finding->pid);
    if (finding->kind == RECORD_BYTES)
        text_format(text, "out-of-memory (fuzzbudget: %" PRIu64 " bytes; limit %" PRIu64 ")\n",
                    finding->used, finding->allowed);
    else
        text_format(text, "timeout after %" PRIu64 " seconds\n",
                    budget_add(finding->used, UNITS_SECOND - 1) / UNITS_SECOND);
}

void message_add_head(struct text *text, const struct record_finding *finding,
                      const struct record_input *input, const struct settings *settings) {
    text_format(text, "==%u==ERROR: fuzzbudget: ", finding->pid);
    message_add_headline(text, finding, input, settings);
    text_add(text, "\n");
    if (settings->format == SETTINGS_LIBFUZZER)
        add_libfuzzer_error(text, finding);
    if (finding->call[0])
        text_format(text, "  request: %s(%s), on top of %s\n", finding->call,
                    units_size(finding->request).text, units_size(finding->before).text);
    else if (finding->kind == RECORD_BYTES)
        text_add(text, "  request: none; earlier requests were found to add up to too much\n");
    if (finding->of_call) {
        text_add(text, "  budget:  given to fuzzbudget_require\n");
        return;
    }
    text_add(text, "  budget:  ");
    if (finding->kind == RECORD_BYTES) {
        add_bytes_formula(text, settings);
        text_format(text, " (FUZZBUDGET_BYTES, FUZZBUDGET_BYTES_PER_BYTE%s)",
                    settings->bytes_max == BUDGET_NONE ? "" : ", FUZZBUDGET_BYTES_MAX");
    } else {
        add_time_formula(text, settings);
        text_add(text, " (FUZZBUDGET_TIME, FUZZBUDGET_TIME_PER_MIB)");
    }
    text_add(text, "\n  input:   ");
    add_source(text, input);
    text_add(text, "\n");
    if (finding->whole_harness)
        text_add(text, "  note:    this persistent harness was charged for its whole run; "
                       "FUZZBUDGET_LOOP_ONLY=1 charges its loop alone, as AFL++ does\n");
}

void message_add_tail(struct text *text, const struct record_finding *finding,
                      const struct settings *settings) {
    text_add(text, "\n");
    if (settings->format == SETTINGS_LIBFUZZER)
        text_format(text, "SUMMARY: libFuzzer: %s\n",
                    finding->kind == RECORD_BYTES ? "out-of-memory" : "timeout");
    text_format(text, "SUMMARY: fuzzbudget: %s\n", message_type(finding->kind));
}

void message_add_budget(struct text *text, const struct settings *settings) {
    text_add(text, "budget of bytes: ");
    add_bytes_formula(text, settings);
    text_format(text, "; of %s: ", clock_name(settings));
    add_time_formula(text, settings);
}

void message_add_usage(struct text *text, const struct settings *settings, uint64_t bytes,
                       uint64_t elapsed_ns, const struct record_input *input, uint64_t input_size) {
    uint64_t allowed = settings_allowed_bytes(settings, input_size);
    text_format(text, "used %" PRIu64 " bytes (budget ", bytes);
    if (allowed == BUDGET_NONE)
        text_add(text, "none");
    else
        text_format(text, "%" PRIu64, allowed);
    text_format(text, ") and %s of %s (budget %s) for ", units_duration_up(elapsed_ns).text,
                clock_name(settings),
                units_duration(settings_allowed_ns(settings, input_size)).text);
    add_input_size(text, input, input_size);
}
