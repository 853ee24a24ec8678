// The lines of a report, around its stack. The first line and the summary are interface.
#include "core/message.h"

#include <inttypes.h>

#include "core/budget.h"
#include "core/units.h"

static const char *clock_name(const struct settings *settings) {
    return settings->clock == SETTINGS_CPU ? "CPU" : "wall time";
}

const char *message_article(uint64_t number) {
    while (number >= 1000)
        number /= 1000;
    bool is_an =
        number == 8 || number == 11 || number == 18 || number / 10 == 8 || number / 100 == 8;
    return is_an ? "an" : "a";
}

static void add_input_size(struct text *text, const struct record_input *input, uint64_t size) {
    if (input->source == RECORD_SOURCE_UNKNOWN)
        text_add(text, "an input of unknown size");
    else
        text_format(text, "%s %" PRIu64 "-byte input", message_article(size), size);
}

void message_add_name(struct text *text, const char *name) {
    char buffer[100];
    struct text cut = TEXT_IN(buffer);
    text_format(&cut, "%s", name);
    text_add(text, buffer);
}

static void add_exact(struct text *text, uint64_t bytes) {
    if (bytes == BUDGET_NONE)
        text_add(text, "none");
    else
        text_format(text, "%" PRIu64, bytes);
}

// "72 bytes (budget 64)" or "1.13s of CPU (budget 1.05s)". Without settings the clock isn't named.
static void add_amounts(struct text *text, enum resource kind, uint64_t used, uint64_t allowed,
                        const struct settings *settings) {
    if (resources[kind].unit == RESOURCE_IN_BYTES) {
        text_format(text, "%" PRIu64 " bytes%s (budget ", used, resources[kind].noun);
        add_exact(text, allowed);
        text_add(text, ")");
    } else {
        text_format(text, "%s%s%s (budget %s)", units_duration_up(used).text,
                    settings ? " of " : "", settings ? clock_name(settings) : "",
                    units_duration(allowed).text);
    }
}

void message_add_overrun(struct text *text, const char *what, uint64_t input_size,
                         const uint64_t used[RESOURCES], const uint64_t allowed[RESOURCES]) {
    message_add_name(text, what);
    text_format(text, " over budget for %s %" PRIu64 "-byte input: ", message_article(input_size),
                input_size);
    const char *joint = "";
    EACH_RESOURCE (kind)
        if (used[kind] > allowed[kind]) {
            text_format(text, "%s%s ", joint, resources[kind].verb);
            add_amounts(text, kind, used[kind], allowed[kind], NULL);
            joint = " and ";
        }
}

const char *message_zero_time_note(const uint64_t used[RESOURCES],
                                   const uint64_t allowed[RESOURCES]) {
    if (allowed[RESOURCE_TIME] || !used[RESOURCE_TIME])
        return NULL;
    return "  note:    time_ns is 0, which allows no time; set it, or use FUZZBUDGET_NO_LIMIT";
}

void message_add_headline(struct text *text, const struct record_finding *finding,
                          const struct record_input *input, const struct settings *settings) {
    if (finding->of_call) {
        message_add_overrun(text, finding->what, finding->input_size, finding->call_used,
                            finding->call_allowed);
        return;
    }
    text_format(text, "%s over budget for ", finding->what);
    add_input_size(text, input, finding->input_size);
    text_format(text, ": %s ", resources[finding->kind].verb);
    add_amounts(text, finding->kind, finding->used, finding->allowed, settings);
}

static bool has_ceiling(const struct resource_row *row, const struct settings *settings) {
    return row->ceiling < SETTINGS_COUNT && settings_number(settings, row->ceiling) != BUDGET_NONE;
}

static void add_formula(struct text *text, enum resource kind, const struct settings *settings) {
    const struct resource_row *row = &resources[kind];
    uint64_t floor = settings_number(settings, row->floor);
    uint64_t rate = resource_rate(settings, kind);
    if (row->rate == SETTINGS_COUNT)
        text_format(text, "%s in each thread", units_size_exact(floor).text);
    else if (row->unit == RESOURCE_IN_NANOSECONDS)
        text_format(text, "%s + %s per MiB of input", units_duration(floor).text,
                    units_duration(rate).text);
    else if (rate == BUDGET_NONE)
        text_format(text, "%s + any amount per input byte", units_size_exact(floor).text);
    else
        text_format(text, "%s + %" PRIu64 " per input byte", units_size_exact(floor).text, rate);
    if (has_ceiling(row, settings))
        text_format(text, ", at most %s",
                    units_size_exact(settings_number(settings, row->ceiling)).text);
}

static void add_variables(struct text *text, const struct resource_row *row,
                          const struct settings *settings) {
    text_format(text, " (" SETTINGS_PREFIX "%s", settings_table[row->floor].name);
    if (row->rate < SETTINGS_COUNT)
        text_format(text, ", " SETTINGS_PREFIX "%s", settings_table[row->rate].name);
    if (has_ceiling(row, settings))
        text_format(text, ", " SETTINGS_PREFIX "%s", settings_table[row->ceiling].name);
    text_add(text, ")");
}

static void add_source(struct text *text, const struct record_input *input) {
    switch (input->source) {
    case RECORD_SOURCE_INPUT_SIZE:
        text_add(text, "sized by FUZZBUDGET_INPUT_SIZE");
        return;
    case RECORD_SOURCE_BEGIN:
        text_add(text, "sized by fuzzbudget_begin");
        return;
    case RECORD_SOURCE_EXEC:
        text_add(text, "that of the program which this process ran before");
        return;
    case RECORD_SOURCE_LIBFUZZER:
        text_add(text, "libFuzzer's test case");
        return;
    case RECORD_SOURCE_HONGGFUZZ:
        text_add(text, "honggfuzz's test case");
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
    const struct resource_row *row = &resources[finding->kind];
    text_format(text, "==%u==ERROR: libFuzzer: %s", finding->pid, row->libfuzzer);
    if (row->unit == RESOURCE_IN_BYTES)
        text_format(text, " (fuzzbudget: %" PRIu64 " bytes; limit %" PRIu64 ")\n", finding->used,
                    finding->allowed);
    else
        text_format(text, " after %" PRIu64 " seconds\n",
                    budget_add(finding->used, UNITS_SECOND - 1) / UNITS_SECOND);
}

static void add_notes(struct text *text, const struct record_finding *finding) {
    if (finding->notes & RECORD_NOTE_WHOLE_HARNESS)
        text_add(text, "  note:    this persistent harness was charged for its whole run; "
                       "FUZZBUDGET_LOOP_ONLY=1 charges its loop alone, as AFL++ does\n");
    if (finding->notes & RECORD_NOTE_FIRST_CALL)
        text_add(text, "  note:    this was the harness's first call; work that is done only once "
                       "isn't charged if it is in LLVMFuzzerInitialize\n");
    if (finding->notes & RECORD_NOTE_AT_END)
        text_format(text,
                    "  note:    this was found as the execution ended, so the stack may not "
                    "show the %s\n",
                    finding->kind == RESOURCE_TIME ? "slow code" : "cause");
    if (finding->notes & RECORD_NOTE_FROM_OUTSIDE)
        text_add(text, "  note:    this was found from outside the target, so there is no stack\n");
    if (finding->notes & RECORD_NOTE_OPENMP)
        text_add(text, "  note:    OpenMP's idle threads spin, and that counts as CPU time; "
                       "OMP_WAIT_POLICY=passive leaves it out\n");
    if (finding->page_faults)
        text_format(text,
                    "  note:    the kernel took %s of it, with %" PRIu64
                    " page faults; the cost is in touching fresh memory\n",
                    units_duration(finding->kernel_ns).text, finding->page_faults);
}

void message_add_error(struct text *text, const struct record_finding *finding,
                       const struct record_input *input, const struct settings *settings) {
    text_format(text, "==%u==ERROR: fuzzbudget: ", finding->pid);
    message_add_headline(text, finding, input, settings);
    text_add(text, "\n");
    if (settings->format == SETTINGS_LIBFUZZER)
        add_libfuzzer_error(text, finding);
}

void message_add_head(struct text *text, const struct record_finding *finding,
                      const struct record_input *input, const struct settings *settings) {
    message_add_error(text, finding, input, settings);
    if (finding->call[0])
        text_format(text, "  request: %s(%s), on top of %s\n", finding->call,
                    units_size(finding->request).text, units_size(finding->before).text);
    else if (finding->kind == RESOURCE_BYTES)
        text_add(text, "  request: none; earlier requests were found to add up to too much\n");
    if (finding->of_call) {
        text_add(text, "  budget:  given to fuzzbudget_require\n");
        const char *note = message_zero_time_note(finding->call_used, finding->call_allowed);
        if (note)
            text_format(text, "%s\n", note);
        return;
    }
    text_add(text, "  budget:  ");
    add_formula(text, finding->kind, settings);
    add_variables(text, &resources[finding->kind], settings);
    text_add(text, "\n  input:   ");
    add_source(text, input);
    text_add(text, "\n");
    add_notes(text, finding);
}

// The line starts with an empty one, because CASR reads every line up to the first empty one as a
// frame.
void message_add_recursion(struct text *text, unsigned repeats) {
    if (repeats)
        text_format(text, "\n    and %u recursive frames\n", repeats);
}

// From the outside in, as the calls are made.
void message_add_cycle(struct text *text, const struct record_recursion *recursion,
                       const struct message_call *calls, size_t count) {
    if (!recursion->turns) {
        text_add(text, "\n    recursion: none was found; a frame is large, or is code that can't "
                       "be unwound, such as a JIT's\n");
        return;
    }
    text_format(text, "    recursion: %s%u turns of", recursion->is_cut ? "at least " : "",
                recursion->turns);
    for (size_t i = count; i-- > 0;)
        text_format(text, " #%u%s%s%s", calls[i].number, calls[i].name ? " " : "",
                    calls[i].name ? calls[i].name : "", i ? " ->" : "");
    text_add(text, "\n");
}

void message_add_tail(struct text *text, const struct record_finding *finding,
                      const struct settings *settings) {
    text_add(text, "\n");
    if (finding->kind == RESOURCE_BYTES && finding->resident_peak)
        text_format(text, "  memory:  %s requested, and %s resident at the peak\n\n",
                    units_size(finding->used).text, units_size(finding->resident_peak).text);
    if (settings->format == SETTINGS_LIBFUZZER)
        text_format(text, "SUMMARY: libFuzzer: %s\n", resources[finding->kind].libfuzzer);
    text_format(text, "SUMMARY: fuzzbudget: %s\n", resources[finding->kind].type);
}

bool message_tells_of_gap(const char *warning) {
    static const char phrases[][20] = {"not guarded", "not counted", "not limited",
                                       "nothing was guarded"};
    for (; *warning; warning++)
        for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
            if (text_starts_with_word(warning, phrases[i]))
                return true;
    return false;
}

void message_add_budget(struct text *text, const struct settings *settings) {
    EACH_RESOURCE_ON (kind, settings) {
        text_format(text, "%s of %s: ", kind ? ";" : "budget",
                    kind == RESOURCE_TIME    ? clock_name(settings)
                    : kind == RESOURCE_BYTES ? resources[kind].key
                                             : resources[kind].verdict);
        add_formula(text, kind, settings);
    }
}

void message_add_usage(struct text *text, const struct settings *settings,
                       const uint64_t used[RESOURCES], const struct record_input *input,
                       uint64_t input_size) {
    EACH_RESOURCE_ON (kind, settings) {
        text_add(text, kind ? " and " : "used ");
        add_amounts(text, kind, used[kind], resource_allowed(settings, kind, input_size), settings);
    }
    text_add(text, " for ");
    add_input_size(text, input, input_size);
}
