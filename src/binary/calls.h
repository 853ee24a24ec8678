// The calls on a trace, in words. Its symbols must have been resolved.
#pragma once

#include "binary/symbols.h"
#include "core/message.h"

// "xmalloc (util.c:9), from read_rows (image.c:88)": the first few of the target's own frames.
char *calls_text(const struct trace *trace);

// The cycle of calls in a stack that has grown too deep.
struct cycle {
    uint64_t turns;
    LIST(struct message_call) calls; // in the order that message_add_cycle takes
};

struct cycle calls_cycle(const struct trace *trace);
