// Tells each request's call site to whoever hunts: a profile, or the fork server's coverage.
#pragma once

// `coverage` is a map of 64 KiB, or NULL. A child of the input's server calls it again, since it
// has a record of its own.
void sites_start(unsigned char *coverage);
