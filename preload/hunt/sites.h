// Tells each request's call site to whoever hunts: a profile, or the fork server's coverage.
#pragma once

// `coverage` is a map of 64 KiB, or NULL.
void sites_start(unsigned char *coverage);

// For a fork server's child, which has a record of its own. The server must have had a profile.
void sites_follow_record(void);
