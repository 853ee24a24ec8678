// Our end of the fork server that starts where a target first waits for its input
// (preload/hunt/input_server.c).
//
// A fork needn't do what a new process would, so run/service.h and run/screen.h compare the two.
#pragma once

#include "run/channel.h"
#include "run/room.h"
#include "run/target.h"

#define SERVER_SLOW_START_NS (5 * UNITS_MS) // of CPU; a quicker start-up is hardly worth sparing

struct server {
    struct channel channel;
    pid_t pid;        // 0 if there is none
    int writer;       // keeps its standard input open
    bool has_written; // to the room, as it started; that has been undone
    struct room *room;
    unsigned rebuilds; // of that, when it was started
};

// Serves executions of this thread that have this `input`. Returns NULL; or why it can't, to follow
// "because".
const char *server_start(struct server *server, const struct target *target, const char *input);

// What it was charged before it stopped to wait.
uint64_t server_startup(const struct server *server, enum resource kind);

// A new top process for the execution that has this channel; or -1. `input` is the path
// in the room. Of the settings only TIME may change.
pid_t server_fork(struct server *server, const struct target *target, const struct channel *channel,
                  const char *input, uint64_t input_size);

void server_stop(struct server *server);
