// Stacks sampled along the way, for a supervisor: where the bytes went, and where the time did.
// The request that trips, or the instruction that the timer hits, is often not the culprit.
#pragma once

#include <stdint.h>

// From the meter's slow path. Returns the most that the next lease may be.
uint64_t sampler_note_request(const char *call, uint64_t spent, uint64_t size, uint64_t allowed);

// For each tick of the timer. sample_wait_ns says when the next one is wanted.
void sampler_note_tick(uint64_t elapsed_ns, uint64_t allowed_ns);

// Copies the samples of time to the record. It is called exclusively.
void sampler_store_ticks(void);

// For each tick past the allowance. The first starts the burst of core/sample.h. This runs in the
// signal handler.
void sampler_note_late_tick(uint64_t elapsed_ns, uint64_t allowed_ns);
