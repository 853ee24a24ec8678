// From a finding's evidence to its signature. Its symbols must have been resolved.
#pragma once

#include "defects/cause.h"
#include "defects/place.h"

// For signature_free.
struct signature *blame_finding(const struct outcome *outcome);

// The parts of that for bytes, time and depth. Each adds the routes, and returns the place.
struct place blame_requests(const struct evidence *evidence, struct signature *signature);
struct place blame_loops(const struct evidence *evidence, struct signature *signature);
struct place blame_recursion(const struct cause *cause, struct signature *signature);
