// FORK_SERVER: a fork server for a binary that has none, with allocation sites as its coverage.
#pragma once

#define FORK_SERVER_MAP_SIZE 65536

// Returns in each child, or at once if afl-fuzz isn't listening.
void fork_server_run(void);
