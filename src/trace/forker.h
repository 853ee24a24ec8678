// The process that forks the tracers.
//
// A child that is forked while other threads run may find a lock held for ever, such as malloc's or
// memory_intern's. So one process is forked before there are threads, and it forks all the others.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define FORKER_MESSAGE_MAX 32768

// Runs in a new process, which is our own child. It is given a copy of the descriptor and of the
// message, and has no other descriptor open and all signals blocked.
typedef void forker_job(int fd, const char *message, size_t length);

// Call this before any thread is started. Sets errno if it fails.
bool forker_start(forker_job *job);

// Any thread may call this. `ends` are a pair of sockets, and the job gets the first. Returns -1
// with errno set if it fails.
pid_t forker_fork(const int ends[2], const void *message, size_t length);
