// The lines of a report, around its stack. The library and the command line both print them.
#pragma once

#include "record.h"
#include "settings.h"

// "allocation-budget-exceeded" or "time-budget-exceeded"
const char *message_type(enum record_kind kind);

// A name, cut short so that the numbers after it fit the C API's messages.
void message_add_name(struct text *text, const char *name);

// The C API's form of the line below, with each part that broke.
void message_add_overrun(struct text *text, const char *what, uint64_t input_size,
                         const uint64_t used[RECORD_KINDS], const uint64_t allowed[RECORD_KINDS]);

// "xz over budget for a 72-byte input: allocated ... (budget ...)", without a newline.
void message_add_headline(struct text *text, const struct record_finding *finding,
                          const struct record_input *input, const struct settings *settings);

// Everything before the stack, and everything after it.
void message_add_head(struct text *text, const struct record_finding *finding,
                      const struct record_input *input, const struct settings *settings);
void message_add_tail(struct text *text, const struct record_finding *finding,
                      const struct settings *settings);

// The two lines of VERBOSE, without a prefix or a newline.
void message_add_budget(struct text *text, const struct settings *settings);
void message_add_usage(struct text *text, const struct settings *settings, uint64_t bytes,
                       uint64_t elapsed_ns, const struct record_input *input, uint64_t input_size);
