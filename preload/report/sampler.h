// Stacks sampled along the way, for a supervisor: where the bytes went, and where the time did.
// The request that trips, or the instruction that the timer hits, is often not the culprit.
#pragma once

#include <stdint.h>

// From the meter's slow path. Returns the most that the next lease may be.
uint64_t sampler_note_request(const char *call, uint64_t spent, uint64_t size, uint64_t allowed);

// How long until the next tick is wanted, and what to do at one. Sampling starts at half the
// allowance, so that a harmless input is never unwound from a signal handler.
uint64_t sampler_wait_ns(uint64_t elapsed_ns, uint64_t allowed_ns);
void sampler_note_tick(uint64_t elapsed_ns, uint64_t allowed_ns);

// Copies the samples of time to the record. It is called exclusively.
void sampler_store_ticks(void);

// Sixteen samples can't tell a loop that spends 95% of its time in a callee from that callee's own.
// So an execution that goes on past its time is sampled in a burst. This runs in the signal
// handler.
void sampler_start_burst(void);
