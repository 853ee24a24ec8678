// Whether two requests of one execution are for the same count, as an image's planes are.
#pragma once

#include "defects/signature.h"

// Whether they are in one function, or one is in a function that the other's calls.
bool buffers_are_neighbours(const struct route *a, const struct route *b);

// For two single requests, of which `first` came first.
bool buffers_share_count(const struct route *first, const struct route *second);
