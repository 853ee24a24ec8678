// Tells each request's call site to whoever hunts: a profile, or the fork server's coverage.
#pragma once

#include <stdint.h>

#include "../next.h"

// False unless someone may be listening, and then nothing else here need be called.
extern HIDDEN bool sites_are_watched;

// `coverage` is a map of 64 KiB, or NULL.
void sites_start(unsigned char *coverage);

// For the meter's slow path. Returns the most that the next lease may be.
uint64_t sites_note(uint64_t epoch, uint64_t size);
void sites_note_trip(void);
