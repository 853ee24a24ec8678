// The engine of a process that may become AFL++'s fork server. Each child that it serves is an
// execution, or runs a persistent loop.
#pragma once

#include "engines/afl/runtime.h"

void afl_server_start(enum afl_harness harness, char **argv);

// For just before a fork: whether it is the fork server's.
bool afl_server_is_forking(void);

// If it is set, each word that the fork server tells afl-fuzz goes through this.
extern uint32_t (*afl_server_rewrite_status)(uint32_t word);
