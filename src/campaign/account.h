// Tells what probing a file shows, as lines in `probe->out` and as JSON in `probe->result`. It runs
// nothing. The functions are in the order in which the prober calls them.
#pragma once

#include "campaign/prober.h"
#include "probe/streams.h"

// Returns whether experiments can tell anything about the file.
bool account_of_file(const struct probe *probe, size_t size);

// `trace` is the stack of the request that the field decides.
void account_of_field(const struct probe *probe, const struct field *field,
                      const struct trace *trace, const uint8_t *original, bool is_at_fault);
void account_of_finding(const struct probe *probe, const char *path, const struct outcome *outcome,
                        const struct change *changes, size_t count);
void account_of_push(const struct probe *probe, const struct push *push);

// What an experiment didn't find, and what it didn't try.
void account_of_gaps(const struct probe *probe, struct left_out left_out);

// Before the experiment on a stream's content, once the probe's envelope is set.
void account_of_stream(const struct probe *probe, const struct stream *stream);

void account_of_effort(const struct probe *probe, size_t streams_left_out);
