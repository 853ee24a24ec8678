// A campaign's seeds: which of them the searches may start from.
#pragma once

#include "campaign/engine.h"
#include "campaign/triage.h"

// Copies the good seeds to a new folder, `fuzzer->seeds`, and the others to the campaign's
// findings. If `given` is NULL or has no usable seed, the campaign's own queue takes its place.
// `usable` counts the good ones that aren't empty.
bool seeds_sort(const struct triage *triage, const char *given, struct fuzzer *fuzzer,
                size_t *usable);

// With no fuzzer to do so, this keeps them as an instance's queue, for the triage and a resume.
bool seeds_keep_as_queue(const struct fuzzer *fuzzer);

bool seeds_exist(const struct fuzzer *fuzzer);
