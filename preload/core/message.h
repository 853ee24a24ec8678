// The lines of a report, around its stack. The library and the command line both print them.
#pragma once

#include "core/record.h"
#include "core/settings.h"

// A name, cut short so that the numbers after it fit the C API's messages.
void message_add_name(struct text *text, const char *name);

// "a" or "an", as the number is read aloud: "an 11,000-byte input", but "a 1,100-byte input".
const char *message_article(uint64_t number);

// The C API's form of the line below, with each part that broke.
void message_add_overrun(struct text *text, const char *what, uint64_t input_size,
                         const uint64_t used[RESOURCES], const uint64_t allowed[RESOURCES]);

// A line, without its newline, for a call of the C API that broke a time limit of zero; or NULL.
// No call can keep to that limit, so the field was most likely left out of an initializer.
const char *message_zero_time_note(const uint64_t used[RESOURCES],
                                   const uint64_t allowed[RESOURCES]);

// "xz over budget for a 72-byte input: allocated ... (budget ...)", without a newline.
void message_add_headline(struct text *text, const struct record_finding *finding,
                          const struct record_input *input, const struct settings *settings);

// The report's first line, and with FORMAT=libfuzzer its second.
void message_add_error(struct text *text, const struct record_finding *finding,
                       const struct record_input *input, const struct settings *settings);

// Everything before the stack, and everything after it.
void message_add_head(struct text *text, const struct record_finding *finding,
                      const struct record_input *input, const struct settings *settings);
// For a finding of depth. The calls are those of the cycle, innermost first. The last is the one
// through which the recursion was entered, so that it reads the same wherever the stack ran out.
struct message_call {
    unsigned number;  // of its frame in the report
    const char *name; // or NULL
};
void message_add_cycle(struct text *text, const struct record_recursion *recursion,
                       const struct message_call *calls, size_t count);
void message_add_tail(struct text *text, const struct record_finding *finding,
                      const struct settings *settings);

// What follows a stack from which this many recursive frames were left out.
void message_add_recursion(struct text *text, unsigned repeats);

// Whether a warning of the library's says that part of an execution goes unseen. It goes by the
// words, because under AFL++ the log is all that the command line has.
bool message_tells_of_gap(const char *warning);

// The two lines of VERBOSE, without a prefix or a newline.
void message_add_budget(struct text *text, const struct settings *settings);
void message_add_usage(struct text *text, const struct settings *settings,
                       const uint64_t used[RESOURCES], const struct record_input *input,
                       uint64_t input_size);

// A warning, for the program's name and the first file's.
#define MESSAGE_SEVERAL_FILES                                                           \
    "%s is within budget only because several files were counted as its input (%s and " \
    "more); if one is an output or a script, name the input with --input or FUZZBUDGET_INPUT"
